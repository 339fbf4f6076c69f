//! Files of chains: tables, edge lists, Matrix Market and Graphviz.
//!
#![cfg_attr(feature = "csv", doc = include_str!("../../docs/files.md"))]

mod convert;
mod disk;
pub mod draws;
mod edges;
mod flaw;
mod graphviz;
mod label;
mod market;
mod number;
mod rates;
mod sums;
#[cfg(feature = "csv")]
mod table;
mod transitions;

pub use convert::ToTransitions;
pub use disk::Format;
pub use edges::{parse_edges, read_edges};
pub use flaw::FileFlaw;
#[cfg(feature = "plot")]
pub(crate) use label::is_unprintable;
pub use market::{parse_matrix_market, read_matrix_market};
pub use sums::Rescaling;
#[cfg(feature = "csv")]
pub use table::{parse_table, read_table};
pub use transitions::Transitions;

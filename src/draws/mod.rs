//! Stored draws and what they say: moments, quantiles and whether the chains have converged.
//!
#![cfg_attr(feature = "csv", doc = include_str!("../../docs/draws.md"))]

mod dependence;
mod derived;
mod diagnostics;
mod histogram;
mod interval;
mod merge;
mod mixing;
mod moments;
mod names;
mod record;
mod stored;
mod summary;
mod tally;
mod verdict;

#[cfg(any(feature = "csv", feature = "plot"))]
pub(crate) use derived::matching;
pub use histogram::Histogram;
pub(crate) use moments::Running;
pub use moments::{Moments, ParameterMoments};
pub(crate) use record::bad_row;
pub use record::{Record, Row};
pub use stored::Draws;
pub use summary::{ParameterSummary, Summary};
pub use tally::Tally;
pub use verdict::{Flaw, Verdict};

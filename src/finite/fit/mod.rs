//! Fitting a chain to observed sequences, event logs and tables.
//!
#![doc = include_str!("../../../docs/fitting.md")]

mod batch;
mod beta;
mod connected;
mod counter;
mod counts;
mod estimate;
mod generator;
mod histories;
mod interval;
mod labelled;
mod likelihood;
mod posterior;
mod rates;
mod reversible;
mod rows;

pub use counts::TransitionCounts;
pub use estimate::NeverLeft;
pub use generator::{Embedding, Repair};
#[cfg(feature = "csv")]
pub(crate) use histories::Events;
pub use histories::Histories;
pub use interval::Interval;
pub use posterior::{Posterior, PriorCounts};
pub use rates::RateCounts;

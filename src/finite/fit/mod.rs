//! Fitting a chain to observed sequences.
//!
#![doc = include_str!("../../../docs/fitting.md")]

mod batch;
mod beta;
mod counter;
mod counts;
mod estimate;
mod interval;
mod labelled;
mod likelihood;
mod posterior;
mod rows;

pub use counts::TransitionCounts;
pub use estimate::NeverLeft;
pub use interval::Interval;
pub use posterior::{Posterior, PriorCounts};

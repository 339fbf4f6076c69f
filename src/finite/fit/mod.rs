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

pub use common::*;
pub use interval::Interval;
pub use posterior::Posterior;

/// The part that the prelude exports.
pub(crate) mod common {
    pub use super::counts::TransitionCounts;
    pub use super::estimate::NeverLeft;
    pub use super::posterior::PriorCounts;
}

//! Chains that move at any instant, at given rates.
//!
#![doc = include_str!("../../../docs/continuous.md")]

mod chain;
mod construct;
mod questions;
mod simulate;

pub use common::*;
pub use simulate::Stay;

/// The part that the prelude exports.
pub(crate) mod common {
    pub use super::chain::ContinuousChain;
}

//! Chains that move at any instant, at given rates.
//!
#![doc = include_str!("../../../docs/continuous.md")]

mod chain;
mod questions;
mod simulate;

pub use chain::ContinuousChain;
pub use simulate::Stay;

//! How fast a chain converges.
//!
#![doc = include_str!("../../../docs/convergence.md")]

mod class;
mod eigenvalues;
mod gap;
mod inverse;

pub use common::*;

/// The part that the prelude exports.
pub(crate) mod common {
    pub use super::eigenvalues::Eigenvalue;
}

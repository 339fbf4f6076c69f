//! How fast a chain converges.
//!
#![doc = include_str!("../../../docs/convergence.md")]

mod class;
mod eigenvalues;
mod gap;
mod inverse;

pub use eigenvalues::Eigenvalue;

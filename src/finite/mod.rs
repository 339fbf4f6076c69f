//! Chains with finitely many states, solved exactly.
//!
#![doc = include_str!("../../docs/finite.md")]

mod alias;
mod balance;
mod bridge;
mod chain;
mod check;
mod classes;
pub mod continuous;
mod derived;
mod distribution;
mod elimination;
mod evolve;
pub mod fit;
mod guaranteed;
mod iteration;
mod matrix;
pub mod named;
mod pagerank;
mod passage;
mod probabilities;
mod simulate;
mod solver;
pub mod spectrum;
mod stationary;
mod storage;
mod structure;
mod weights;

pub use common::*;
pub use evolve::Distributions;
pub use solver::{Method, Progress, Solution};
pub use storage::StoredMatrix;
pub use structure::{Class, Structure};

pub use crate::support::monitor::Stop;

/// The part that the prelude exports.
pub(crate) mod common {
    pub use super::chain::MarkovChain;
    pub use super::distribution::{PointMass, StateDistribution, UniformStates, VisitCounts};
    pub use super::guaranteed::Guaranteed;
    pub use super::matrix::{FnMatrix, TransitionMatrix};
    pub use super::pagerank::{Dangling, PageRank};
    pub use super::probabilities::{Guarantee, Probabilities};
    pub use super::solver::Solver;
    pub use super::{continuous::common::*, fit::common::*, named::common::*, spectrum::common::*};
}

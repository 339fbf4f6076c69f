//! The questions of a chain in steps, one a file. None chooses a solver.
//!
//! A question is a method of `MarkovChain` that begins with a `SolveWatch`, which gives it the
//! options of `using`. A line in `questions.rs` gives it to continuous and named chains.

mod absorption;
mod all_pairs;
mod anchored;
mod asymptotic_variance;
mod censor;
mod entropy;
mod evolve;
mod exact_kernels;
mod hitting;
mod kemeny;
mod limit;
mod lumping;
mod mixing_time;
mod questions;
mod reversibility;
mod rewards;
mod sensitivity;
mod stationary;
mod transforms;

pub use self::evolve::Distributions;

pub(crate) use self::evolve::checked_start;
pub(crate) use self::questions::for_each_question;
pub(crate) use self::reversibility::pairs_balance;

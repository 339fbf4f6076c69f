//! Ways to draw from a [`TargetDensity`](crate::target::TargetDensity).
//!
//! [`Auto`] is the one to try first. It and most others are Markov chains: each is a [`Sampler`], for
//! [`Run`](crate::run::Run) to drive. [`Rejection`], [`Importance`] and [`tempering::Smc`] give
//! independent or weighted draws.

mod adapt;
mod auto;
mod constrained;
mod finite;
mod gibbs;
mod hamiltonian;
mod identity;
mod importance;
mod metropolis;
mod normal;
mod pareto;
mod position;
mod proposal;
mod random_walk;
mod rejection;
mod report;
mod rng;
mod sampler;
mod slice;
mod spread;
pub mod tempering;
#[cfg(test)]
mod tests;
mod weighted;

pub use auto::{Auto, WithGradient, WithoutGradient};
pub use constrained::Constrained;
pub use gibbs::{Conditional, Coordinates, Gibbs};
pub use hamiltonian::{Hmc, Nuts};
pub use identity::Identity;
pub use importance::Importance;
pub use metropolis::MetropolisHastings;
pub use random_walk::RandomWalkMH;
pub use rejection::{Accepted, Rejection};
pub use report::Report;

pub use rng::ChainRng;
pub use sampler::{Chain, Sampler, Steps, Tuning, Warmup};
pub use slice::Slice;
pub use weighted::{Estimate, Weighted};

//! Ways to draw from a [`TargetDensity`](crate::target::TargetDensity).
//!
//! [`Auto`] is the one to try first. It and most others are Markov chains: each is a [`Sampler`], for
//! [`Run`](crate::run::Run) to drive. [`Rejection`], [`Importance`] and [`tempering::Smc`] give
//! independent or weighted draws.

#[macro_use]
mod core;

mod adapt;
mod adaptive_metropolis;
mod auto;
mod constrained;
mod finite;
mod gibbs;
mod hamiltonian;
mod independent;
mod local;
mod metropolis;
pub mod modes;
mod slice;
pub mod tempering;
#[cfg(test)]
mod tests;
mod transport;

pub use self::adaptive_metropolis::RandomWalkMH;
pub use self::auto::{Auto, WithGradient, WithoutGradient};
pub use self::constrained::Constrained;
#[cfg(feature = "serde")]
pub(crate) use self::core::try_start;
pub use self::core::{Chain, ChainRng, Identity, Report, Sampler, Steps, Tuning, Warmup};
pub use self::gibbs::{Conditional, Coordinates, Gibbs};
pub use self::hamiltonian::{Hmc, Nuts};
pub use self::independent::{Accepted, Importance, Rejection, Weighted};
pub use self::local::LocalMetropolis;
pub use self::metropolis::MetropolisHastings;
pub use self::slice::Slice;
pub use crate::draws::Estimate;

//! Iterations that prove their error: one loop of refinement, its proofs, and two preconditioners.

mod certificate;
mod coarsen;
mod coarsest;
mod entrywise;
mod equilibrium;
mod l1;
mod moves;
mod multilevel;
mod own_push;
mod preconditioner;
mod refine;
mod rows;
mod substochastic;
mod tail;
mod tiles;

pub(crate) use self::equilibrium::EquilibriumIteration;
pub(crate) use self::own_push::by_own_push;
pub(crate) use self::refine::{Proof, Standing, correction, refine};
pub(crate) use self::substochastic::{SubstochasticIteration, restarting};

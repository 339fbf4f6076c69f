//! Elimination without subtraction: one dense kernel, and a tree of fronts for sparse chains.

mod all_pairs;
mod equilibrium;
mod factors;
mod front;
mod fronts;
pub(super) mod gth;
mod multifrontal;
mod substochastic;
mod triangular;

pub(crate) use self::all_pairs::{allow_all_pairs, pair_earnings};
pub(crate) use self::equilibrium::{Masses, eliminate_equilibrium};
pub(crate) use self::factors::{Factors, one_front};
pub(crate) use self::fronts::Fronts;
pub(crate) use self::multifrontal::EliminatedTree;
pub(crate) use self::substochastic::Factorisation;

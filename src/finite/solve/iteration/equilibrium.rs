//! The equilibrium of an irreducible chain, by an iteration that proves its error.

use std::ops::Range;

use super::certificate::Balance;
use super::l1::MassRefinement;
use super::moves::most_moves;
use super::multilevel::Multilevel;
use super::preconditioner::Jacobi;
use super::steps::{ChainMoves, allow_iteration};
use crate::error::Result;
use crate::finite::model::{Guarantee, Sparse, Subchain};
use crate::finite::solve::problem::{Accuracy, SolveWatch};
use crate::linalg::double::Double;
use crate::linalg::vector::{in_chunks, normalise};
use crate::support::memory;

/// The L1 error of the row totals, and of rounding and normalising the answer.
pub(super) const FINAL_ROUNDING: f64 = 1e-13;

/// The cycles that multilevel aggregation may take for each tenfold gain.
pub(super) const MULTILEVEL_PATIENCE: usize = 40;

/// Masses that balance a chain's weights, as far as is known.
pub(crate) struct MassEstimate {
    pub(super) masses: Vec<Double>,
    /// A proved bound on the L1 error of their probabilities, before those are rounded.
    pub(super) bound: f64,
}

impl MassEstimate {
    pub(super) fn of(masses: &[f64]) -> Self {
        Self { masses: memory::collected(masses.iter().map(|&mass| mass.into())), bound: 2.0 }
    }

    /// The same masses with state `i` taken from state `sources[i]`.
    pub fn reordered(&self, sources: &[u32]) -> Self {
        let masses = memory::collected(sources.iter().map(|&source| self.masses[source as usize]));
        Self { masses, bound: self.bound }
    }
}

/// What an iteration needs to know besides the moves, in their order of the states.
pub(crate) struct EquilibriumIteration<'a> {
    /// Each node's total weight, self-loop included.
    pub totals: Vec<f64>,
    /// The nodes that are hubs, and so hold no probability.
    pub hubs: Vec<usize>,
    pub accuracy: Accuracy,
    pub watch: &'a SolveWatch<'a>,
}

impl<'a> EquilibriumIteration<'a> {
    /// For the members of `chain` in the given order.
    pub fn new(
        chain: Subchain<'_>,
        members: impl Iterator<Item = usize> + Clone,
        accuracy: Accuracy,
        watch: &'a SolveWatch<'a>,
    ) -> Self {
        let nodes = members.map(|member| chain.node(member));
        let totals = memory::collected(nodes.clone().map(|node| chain.weights.totals[node]));
        let hubs = nodes.enumerate().filter(|&(_, node)| node >= chain.weights.states);
        Self { totals, hubs: hubs.map(|(position, _)| position).collect(), accuracy, watch }
    }

    /// The total of the masses as probabilities.
    pub(super) fn mass(&self, masses: &[Double]) -> f64 {
        let of_states = |nodes: Range<usize>| {
            let states = nodes.filter(|node| self.hubs.binary_search(node).is_err());
            states.map(|state| masses[state].high * self.totals[state]).sum::<f64>()
        };
        in_chunks(masses.len(), of_states).into_iter().sum()
    }

    /// The probabilities, and what is proved of them.
    pub fn outcome(&self, estimate: &MassEstimate, is_certified: bool) -> (Vec<f64>, Guarantee) {
        let times = estimate.masses.iter().zip(&self.totals).map(|(mass, total)| mass.high * total);
        let mut probabilities = memory::collected(times);
        self.hubs.iter().for_each(|&hub| probabilities[hub] = 0.0);
        normalise(&mut probabilities);
        if probabilities.iter().any(|probability| !probability.is_finite()) {
            probabilities = self.totals.iter().map(|_| 1.0).collect();
            self.hubs.iter().for_each(|&hub| probabilities[hub] = 0.0);
            normalise(&mut probabilities);
            return (probabilities, Guarantee::L1(2.0));
        }
        let bound = Guarantee::L1((estimate.bound + FINAL_ROUNDING).min(2.0));
        (
            probabilities,
            if is_certified && self.accuracy.is_entrywise { Guarantee::Entrywise } else { bound },
        )
    }

    /// Iterates with steps of the chain itself, of which `patience` may go to each tenfold gain. A
    /// matrix that is not stored stays so. Returns whether the estimate is certified.
    pub fn by_steps(
        &self,
        chain: Subchain<'_>,
        patience: usize,
        estimate: &mut Option<MassEstimate>,
    ) -> Result<bool> {
        let (moves, most_moves) = ChainMoves::new(chain, self.watch)?;
        let balance = &Balance::new(&moves, &self.totals, most_moves);
        let estimate = estimate.get_or_insert_with(|| equal_flows(&balance.leaving));
        MassRefinement { problem: self, balance, preconditioner: Jacobi::new(balance), patience }
            .run(estimate)
    }

    /// Iterates by multilevel aggregation. Returns whether the estimate is certified.
    pub fn by_levels(&self, moves: &Sparse, estimate: &mut Option<MassEstimate>) -> Result<bool> {
        allow_iteration(moves.rows(), 36.0 * moves.targets.len() as f64, self.watch)?;
        let balance = &Balance::new(moves, &self.totals, most_moves(moves, moves.rows()));
        let start = estimate.take().unwrap_or_else(|| equal_flows(&balance.leaving));
        let mut masses = memory::collected(start.masses.into_iter().map(|mass| mass.high));
        let preconditioner = Multilevel::new(moves, &mut masses);
        let estimate = estimate.insert(MassEstimate::of(&masses));
        drop(masses);
        MassRefinement { problem: self, balance, preconditioner, patience: MULTILEVEL_PATIENCE }
            .run(estimate)
    }
}

/// The masses of a guess at the probabilities of a chain's states, if it gives `chain` any.
pub(crate) fn guessed(chain: Subchain<'_>, guess: &[f64]) -> Option<MassEstimate> {
    let weights = chain.weights;
    let mut masses = memory::collected((0..chain.len()).map(|member| {
        guess.get(chain.node(member)).map_or(0.0, |time| time / weights.totals[chain.node(member)])
    }));
    let first_hub = chain.states();
    for from in (0..first_hub).filter(|_| first_hub < chain.len()) {
        chain.for_each(from, |to, weight| {
            masses[to] += if to >= first_hub { masses[from] * weight } else { 0.0 };
        });
    }
    masses.iter().any(|&mass| mass > 0.0).then(|| MassEstimate::of(&masses))
}

/// The guess that each state is left equally often.
pub(super) fn equal_flows(leaving: &[Double]) -> MassEstimate {
    let least = leaving.iter().fold(f64::INFINITY, |least, leaving| least.min(leaving.high));
    let masses = memory::collected(leaving.iter().map(|leaving| (least / leaving.high).into()));
    MassEstimate { masses, bound: 2.0 }
}

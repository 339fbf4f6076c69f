//! The equilibrium of an irreducible chain, by an iteration that proves its error.

mod certificate;
mod coarsen;
mod entrywise;
pub(super) mod leaky;
mod moves;
mod multilevel;
mod preconditioner;
mod refine;
mod tiles;

use std::ops::Range;

use self::certificate::Balance;
use self::moves::{ByRows, Dense, Moves};
use self::multilevel::Multilevel;
use self::preconditioner::Jacobi;
use self::refine::Refinement;
use self::tiles::Tiles;
use super::probabilities::Guarantee;
use super::solver::Watch;
use super::storage::Sparse;
use super::weights::{Source, Subchain};
use crate::error::Result;
use crate::linalg::double::Double;
use crate::linalg::vector::{in_chunks, normalise};
use crate::support::memory;

/// The L1 error of the row totals, and of rounding and normalising the answer.
const FINAL_ROUNDING: f64 = 1e-13;

/// The most vectors of `f64` that an iteration holds at once.
const VECTORS: f64 = 32.0;

/// The cycles that multilevel aggregation may take for each tenfold gain.
const MULTILEVEL_PATIENCE: usize = 40;

/// Masses that balance a chain's weights, as far as is known.
pub(super) struct Estimate {
    masses: Vec<Double>,
    /// A proved bound on the L1 error of their probabilities, before those are rounded.
    bound: f64,
}

impl Estimate {
    fn of(masses: &[f64]) -> Self {
        Self { masses: memory::collected(masses.iter().map(|&mass| mass.into())), bound: 2.0 }
    }

    /// The same masses with state `i` taken from state `sources[i]`.
    pub fn reordered(&self, sources: &[u32]) -> Self {
        let masses = memory::collected(sources.iter().map(|&source| self.masses[source as usize]));
        Self { masses, bound: self.bound }
    }
}

/// What an iteration needs to know besides the moves, in their order of the states.
pub(super) struct Problem<'a> {
    /// Each node's total weight, self-loop included.
    pub totals: Vec<f64>,
    /// The nodes that are hubs, and so hold no probability.
    pub hubs: Vec<usize>,
    pub watch: &'a Watch<'a>,
}

impl<'a> Problem<'a> {
    /// For the members of `chain` in the given order.
    pub fn new(
        chain: Subchain<'_>,
        members: impl Iterator<Item = usize> + Clone,
        watch: &'a Watch<'a>,
    ) -> Self {
        let nodes = members.map(|member| chain.node(member));
        let totals = memory::collected(nodes.clone().map(|node| chain.weights.totals[node]));
        let hubs = nodes.enumerate().filter(|&(_, node)| node >= chain.weights.states);
        Self { totals, hubs: hubs.map(|(position, _)| position).collect(), watch }
    }

    /// The total of the masses as probabilities.
    fn mass(&self, masses: &[Double]) -> f64 {
        let of_states = |nodes: Range<usize>| {
            let states = nodes.filter(|node| self.hubs.binary_search(node).is_err());
            states.map(|state| masses[state].high * self.totals[state]).sum::<f64>()
        };
        in_chunks(masses.len(), of_states).into_iter().sum()
    }

    /// The probabilities, and what is proved of them.
    pub fn outcome(&self, estimate: &Estimate, is_certified: bool) -> (Vec<f64>, Guarantee) {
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
            if is_certified && self.watch.solver.entrywise { Guarantee::Entrywise } else { bound },
        )
    }

    fn allow(&self, matrices: f64, entries: usize) -> Result<()> {
        let bytes = 8.0 * VECTORS * self.totals.len() as f64 + 12.0 * matrices * entries as f64;
        self.watch.allow("the iteration", bytes)
    }

    /// Iterates with steps of the chain itself, of which `patience` may go to each tenfold gain. A
    /// matrix that is not stored stays so. Returns whether the estimate is certified.
    pub fn by_steps(
        &self,
        chain: Subchain<'_>,
        patience: usize,
        estimate: &mut Option<Estimate>,
    ) -> Result<bool> {
        self.allow(0.0, 0)?;
        let (states, entries, totals) = (chain.len(), chain.weights.entries, &self.totals);
        match (chain.weights.dense(), chain.weights.source) {
            (Some(weights), _) if chain.part.is_none() => self.by_steps_on(
                &Balance::new(&Dense { weights, states }, totals, 2 * states),
                patience,
                estimate,
            ),
            // Rounding is far from mattering where steps succeed, so a crude count of moves will do.
            (None, Source::Stored(_)) if self.allow(1.0, entries).is_ok() => self.by_steps_on(
                &Balance::new(&Tiles::new(chain), totals, entries),
                patience,
                estimate,
            ),
            _ => {
                let most_moves = most_moves(&chain, states);
                self.by_steps_on(&Balance::new(&chain, totals, most_moves), patience, estimate)
            }
        }
    }

    fn by_steps_on(
        &self,
        balance: &Balance<'_, impl Moves>,
        patience: usize,
        estimate: &mut Option<Estimate>,
    ) -> Result<bool> {
        let estimate = estimate.get_or_insert_with(|| equal_flows(&balance.leaving));
        Refinement { problem: self, balance, preconditioner: Jacobi::new(balance), patience }
            .run(estimate)
    }

    /// Iterates by multilevel aggregation. Returns whether the estimate is certified.
    pub fn by_levels(&self, moves: &Sparse, estimate: &mut Option<Estimate>) -> Result<bool> {
        self.allow(3.0, moves.targets.len())?;
        let balance = &Balance::new(moves, &self.totals, most_moves(moves, moves.rows()));
        let start = estimate.take().unwrap_or_else(|| equal_flows(&balance.leaving));
        let mut masses = memory::collected(start.masses.into_iter().map(|mass| mass.high));
        let preconditioner = Multilevel::new(moves, &mut masses);
        let estimate = estimate.insert(Estimate::of(&masses));
        drop(masses);
        Refinement { problem: self, balance, preconditioner, patience: MULTILEVEL_PATIENCE }
            .run(estimate)
    }
}

/// The masses of a guess at the probabilities of a chain's states, if it gives `chain` any.
pub(super) fn guessed(chain: Subchain<'_>, guess: &[f64]) -> Option<Estimate> {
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
    masses.iter().any(|&mass| mass > 0.0).then(|| Estimate::of(&masses))
}

/// The most moves into and out of one state.
fn most_moves(moves: &impl ByRows, states: usize) -> usize {
    let mut counts = memory::filled(0_usize, states);
    for from in 0..states {
        moves.for_each_move(from, |to, _| {
            counts[from] += 1;
            counts[to] += 1;
        });
    }
    counts.into_iter().max().unwrap_or(0)
}

/// The guess that each state is left equally often.
fn equal_flows(leaving: &[Double]) -> Estimate {
    let least = leaving.iter().fold(f64::INFINITY, |least, leaving| least.min(leaving.high));
    let masses = memory::collected(leaving.iter().map(|leaving| (least / leaving.high).into()));
    Estimate { masses, bound: 2.0 }
}

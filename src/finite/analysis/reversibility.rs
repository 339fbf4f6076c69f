//! Reversibility and detailed balance.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use crate::error::{Error, Result};
use crate::finite::graph::Classes;
use crate::finite::model::{
    MarkovChain, RowAccumulator, Sparse, StateDistribution, TransitionMatrix, Weights,
};
use crate::finite::solve::{Expect, SolveWatch, Work, exact_equilibria};
use crate::linalg::scalar::Scalar;
use crate::linalg::wide::Wide;
use crate::support::memory;

/// How far apart, relatively, two flows may be in a chain that is called reversible.
const REVERSIBLE_TOLERANCE: f64 = 1e-9;

const COLUMNS: &str = "the columns of the chain";

/// What an entry takes while the columns are sorted.
const COLUMN_BYTES: f64 = 28.0;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// Whether the flow from each state to each other equals the flow back, πᵢ Pᵢⱼ = πⱼ Pⱼᵢ, within
    /// a relative `tolerance`. If so, `distribution` is stationary. It takes time and memory
    /// linear in the entries.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`], the errors of [`Probabilities::new`](crate::finite::Probabilities::new),
    /// and [`Error::InvalidValue`] for a tolerance outside [0, 1).
    pub fn is_in_detailed_balance(
        &self,
        distribution: &impl StateDistribution,
        tolerance: f64,
    ) -> Result<bool> {
        Error::check_length("the distribution", self.states(), distribution.states())?;
        let allowed = (0.0..1.0).contains(&tolerance);
        Error::check_setting("the tolerance", tolerance, allowed, "at least 0 and below 1")?;
        let masses = distribution.to_probabilities()?.iter().map(|&mass| mass.into()).collect();
        self.balances(masses, tolerance)
    }

    /// Whether the chain in equilibrium looks the same run backwards: each closed class is in
    /// detailed balance, to a relative 1e-9.
    ///
    /// Kolmogorov's criterion usually decides in linear time: the masses that balance a tree of moves must
    /// balance the other moves too. A chain that nearly meets it, or has hubs, costs an equilibrium with
    /// entrywise accuracy.
    ///
    /// # Errors
    ///
    /// As [`stationary`](Self::stationary), for each class.
    pub fn is_reversible(&self) -> Result<bool> {
        let watch = &SolveWatch::of(self, "deciding reversibility", Work::Stationary)?;
        if self.weights().dense().is_none() {
            watch.allow(COLUMNS, COLUMN_BYTES * self.weights().entries as f64)?;
        }
        watch.look_among(0)?;
        if self.hubs() == 0 {
            let Some(masses) = masses_along_trees(self.weights())? else { return Ok(false) };
            if self.balances(masses.clone(), REVERSIBLE_TOLERANCE)? {
                return Ok(true);
            }
            // One move takes all that is amiss round a cycle, where the equilibrium would share it out.
            let of_a_cycle = -(-2.0 * REVERSIBLE_TOLERANCE * self.states() as f64).exp_m1();
            if !self.balances(masses, of_a_cycle)? {
                return Ok(false);
            }
        }
        self.balances(exact_equilibria(self.weights(), Expect::Any, watch)?, REVERSIBLE_TOLERANCE)
    }

    fn balances(&self, mut masses: Vec<Wide>, tolerance: f64) -> Result<bool> {
        let weights = self.weights();
        masses.resize(weights.nodes(), Wide::ZERO);
        for from in (0..weights.states).filter(|_| self.hubs() > 0) {
            let per_weight = masses[from] / weights.totals[from].into();
            weights.for_each(from, |to, weight| {
                if to >= weights.states {
                    masses[to] = masses[to] + per_weight * weight.into();
                }
            });
        }
        let is_balanced = pairs_balance(weights, &masses, tolerance)?;
        if is_balanced || self.hubs() == 0 {
            return Ok(is_balanced);
        }
        // A hub's flows may still make up for the others'. That is rare, so this ends early.
        let [mut unit, mut row, mut column] = [(); 3].map(|()| vec![0.0; weights.states]);
        Ok((0..weights.states).filter(|&i| masses[i] > Wide::ZERO).all(|i| {
            unit[i] = 1.0;
            self.push(&unit, &mut row);
            self.average(&unit, &mut column);
            unit[i] = 0.0;
            (0..weights.states).all(|j| {
                are_level(masses[i] * row[j].into(), masses[j] * column[j].into(), tolerance)
            })
        }))
    }
}

fn are_level(forth: Wide, back: Wide, tolerance: f64) -> bool {
    let least = Wide::from(1.0 - tolerance);
    forth >= back * least && back >= forth * least
}

/// Whether the flows both ways between each two nodes agree to a relative `tolerance`.
pub(crate) fn pairs_balance(weights: Weights<'_>, masses: &[Wide], tolerance: f64) -> Result<bool> {
    let outcome = for_each_pair(weights, |i, j, forth, back| {
        match are_level(masses[i] * forth.into(), masses[j] * back.into(), tolerance) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    })?;
    Ok(outcome.is_continue())
}

/// Masses that balance a tree of moves in each closed class, unless one of those cannot be undone.
fn masses_along_trees(weights: Weights<'_>) -> Result<Option<Vec<Wide>>> {
    let roots = match Classes::of(weights) {
        Classes::One => vec![0],
        Classes::Several(partition) => {
            partition.closed_classes(weights).map(|class| class.node(0)).collect()
        }
    };
    let (mut masses, mut pairs) = (vec![Wide::ZERO; weights.states], RowsAndColumns::new(weights)?);
    roots.iter().for_each(|&root| masses[root] = 1.0.into());
    let (mut unreached, mut pending) = (weights.states - roots.len(), VecDeque::from(roots));
    while let Some(i) = pending.pop_front().filter(|_| unreached > 0) {
        let outcome = pairs.for_each_from(i, |j, forth, back| {
            if forth == 0.0 || back == 0.0 {
                return ControlFlow::Break(());
            } else if masses[j] == Wide::ZERO {
                masses[j] = masses[i] * forth.into() / back.into();
                pending.push_back(j);
                unreached -= 1;
            }
            ControlFlow::Continue(())
        });
        if outcome.is_break() {
            return Ok(None);
        }
    }
    Ok(Some(masses))
}

/// Visits `(i, j, Pᵢⱼ, Pⱼᵢ)` for each positive Pᵢⱼ between nodes, row by row, with repeats added.
pub(super) fn for_each_pair<B>(
    weights: Weights<'_>,
    mut visit: impl FnMut(usize, usize, f64, f64) -> ControlFlow<B>,
) -> Result<ControlFlow<B>> {
    let mut pairs = RowsAndColumns::new(weights)?;
    Ok((0..weights.nodes())
        .try_for_each(|i| pairs.for_each_from(i, |j, forth, back| visit(i, j, forth, back))))
}

/// Reads a row together with its column.
struct RowsAndColumns<'a> {
    weights: Weights<'a>,
    /// `None` for a dense chain.
    columns: Option<Sparse>,
    forth: RowAccumulator<f64>,
    back: Vec<f64>,
}

impl<'a> RowsAndColumns<'a> {
    fn new(weights: Weights<'a>) -> Result<Self> {
        let columns = weights.dense().is_none().then(|| columns(weights)).transpose()?;
        let (forth, back) = (RowAccumulator::new(weights.nodes()), vec![0.0; weights.nodes()]);
        Ok(Self { weights, columns, forth, back })
    }

    /// Visits `(j, Pᵢⱼ, Pⱼᵢ)`. After a break, no other row may be read.
    fn for_each_from<B>(
        &mut self,
        i: usize,
        mut visit: impl FnMut(usize, f64, f64) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let Self { weights, columns, forth, back } = self;
        let (nodes, totals) = (weights.nodes(), weights.totals);
        weights.for_each(i, |j, weight| forth.add(j, weight));
        forth
            .used
            .iter()
            .for_each(|&j| back[j] = weights.dense().map_or(0.0, |all| all[j * nodes + i]));
        columns.iter().flat_map(|columns| columns.row(i)).for_each(|(j, weight)| back[j] += weight);
        back[i] = forth.sums[i];
        forth.drain().try_for_each(|(j, weight)| visit(j, weight / totals[i], back[j] / totals[j]))
    }
}

fn columns(weights: Weights<'_>) -> Result<Sparse> {
    memory::check(COLUMNS, COLUMN_BYTES * weights.entries as f64)?;
    let mut listed = Sparse::with_capacity(0, weights.entries);
    let mut targets = memory::reserved(weights.entries);
    for from in 0..weights.nodes() {
        weights.for_each(from, |to, weight| {
            listed.add(from, weight);
            targets.push(to as u32);
        });
    }
    Ok(listed.grouped_by(&targets, weights.nodes()))
}

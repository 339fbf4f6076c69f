//! Equilibria: the closed classes first, then a solver for each.

use super::chain::MarkovChain;
use super::classes::Classes;
use super::matrix::TransitionMatrix;
use super::probabilities::{Guarantee, Probabilities};
use super::solver::{self, Found, Shape, Solution, Solver, Watch};
use super::weights::{Subchain, Weights};
use crate::error::{Error, Result};
use crate::linalg::{scalar::Scalar, wide::Wide};
use crate::support::memory;

const TOLERANCE: f64 = 1e-9;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// The equilibrium: the one distribution that a step leaves unchanged.
    ///
    /// A periodic chain has one too, as the share of time spent in each state, and transient states
    /// get zero. Where elimination is cheap, every entry is right to about 12 digits. Otherwise an
    /// iteration proves an L1 error of at most 1e-9. The result's `guarantee()` says which.
    ///
    /// Elimination takes O(n³) for a dense chain and O(n^1.5) for a plane grid. An iteration takes
    /// some tens to hundreds of passes over the entries.
    ///
    /// # Errors
    ///
    /// [`Error::SeveralEquilibria`] when there is more than one closed class, [`Error::Unsolved`]
    /// when an iteration proves too little and elimination does not fit, and [`Error::TooLarge`]
    /// when neither fits.
    pub fn stationary(&self) -> Result<Probabilities> {
        self.stationary_with(&Solver::new()).map(|solution| solution.probabilities)
    }

    /// As [`stationary`](Self::stationary), with options, and with the method that was used.
    ///
    /// # Errors
    ///
    /// As `stationary`; [`Error::Unsolved`] also when stopped; and an error for a bad option.
    pub fn stationary_with(&self, solver: &Solver<'_>) -> Result<Solution> {
        solution(self.weights(), &Watch::new(solver, self.states(), TOLERANCE)?)
    }

    /// The natural logarithm of each entry of the equilibrium, always with entrywise accuracy, and
    /// even where the entry is below the range of `f64`. Transient states get minus infinity.
    ///
    /// # Errors
    ///
    /// As [`stationary`](Self::stationary).
    pub fn stationary_ln(&self) -> Result<Vec<f64>> {
        Ok(self.exact_equilibrium()?.into_iter().take(self.states()).map(Wide::ln).collect())
    }

    /// The equilibrium of each closed class, in the order of their smallest states. Every
    /// stationary distribution is a mixture of these.
    ///
    /// # Errors
    ///
    /// As [`stationary`](Self::stationary) for each class, and [`Error::TooLarge`] when n numbers
    /// for each cannot fit in memory.
    pub fn stationary_distributions(&self) -> Result<Vec<Probabilities>> {
        let (watch, mut all) = (Watch::plain(TOLERANCE), Vec::new());
        for_each_equilibrium(self.weights(), &watch, Expect::AVectorEach, |class, found| {
            all.push(probabilities(class, found));
        })?;
        Ok(all)
    }

    /// The one equilibrium, for each node, right entry by entry.
    pub(super) fn exact_equilibrium(&self) -> Result<Vec<Wide>> {
        let mut all = vec![Wide::ZERO; self.weights().nodes()];
        self.for_each_exact_equilibrium(Expect::One, |class, masses| {
            masses
                .into_iter()
                .enumerate()
                .for_each(|(member, mass)| all[class.node(member)] = mass);
        })?;
        Ok(all)
    }

    /// Visits each closed class with its members' probabilities and what is proved of them.
    pub(super) fn for_each_equilibrium(
        &self,
        mut visit: impl FnMut(Subchain<'_>, Vec<f64>, Guarantee),
    ) -> Result<()> {
        let watch = Watch::plain(TOLERANCE);
        for_each_equilibrium(self.weights(), &watch, Expect::Any, |class, found| {
            visit(class, found.masses.into_plain(), found.guarantee);
        })
    }

    /// Visits each closed class with its members' probabilities, right entry by entry.
    pub(super) fn for_each_exact_equilibrium(
        &self,
        expect: Expect,
        mut visit: impl FnMut(Subchain<'_>, Vec<Wide>),
    ) -> Result<()> {
        let solver = Solver::new().entrywise();
        let watch = Watch::new(&solver, self.states(), TOLERANCE)?;
        for_each_equilibrium(self.weights(), &watch, expect, |class, found| {
            visit(class, found.masses.into_wide());
        })
    }
}

/// How many closed classes a caller can take.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expect {
    One,
    /// As many as leave room for n numbers each.
    AVectorEach,
    Any,
}

pub(super) fn solution(weights: Weights<'_>, watch: &Watch<'_>) -> Result<Solution> {
    let mut only = None;
    for_each_equilibrium(weights, watch, Expect::One, |class, found| {
        let (method, steps) = (found.method, watch.steps());
        only = Some(Solution { probabilities: probabilities(class, found), method, steps });
    })?;
    Ok(only.expect("a finite chain has a closed class"))
}

fn probabilities(class: Subchain<'_>, found: Found) -> Probabilities {
    Probabilities::trusted(class.spread(found.masses.into_plain(), 0.0))
        .with_guarantee(found.guarantee)
}

fn for_each_equilibrium(
    weights: Weights<'_>,
    watch: &Watch<'_>,
    expect: Expect,
    mut visit: impl FnMut(Subchain<'_>, Found),
) -> Result<()> {
    let mut solve_if_irreducible = |chain: Subchain<'_>| -> Result<bool> {
        let Some(shape) = Shape::of(chain, watch) else { return Ok(false) };
        visit(chain, solver::solve(chain, shape, watch)?);
        Ok(true)
    };
    // Most chains are irreducible, and showing that is cheaper than finding classes.
    if solve_if_irreducible(Subchain { weights, part: None })? {
        return Ok(());
    }
    let Classes::Several(partition) = Classes::of(weights) else {
        unreachable!("a matrix gives the same rows each time");
    };
    let closed: Vec<Subchain> = partition.closed_classes(weights).collect();
    if expect == Expect::One && closed.len() > 1 {
        let states = |class: &Subchain| {
            let nodes = (0..class.len()).map(|member| class.node(member));
            nodes.filter(|&node| node < weights.states).collect()
        };
        return Err(Error::SeveralEquilibria { classes: closed.iter().map(states).collect() });
    } else if expect == Expect::AVectorEach {
        memory::check(
            "a vector for each closed class",
            8.0 * closed.len() as f64 * weights.states as f64,
        )?;
    }
    closed.into_iter().try_for_each(|class| solve_if_irreducible(class).map(drop))
}

//! Chooses how to find an equilibrium, from the chain's structure and the predicted cost.
//!
//! Elimination comes first where it is cheap, since it gets every entry right. Otherwise steps of
//! the chain itself are tried if it may mix fast, then multilevel aggregation, and then elimination
//! after all, if that fits.

mod layout;
mod settings;
mod shallow;
mod shape;
mod watch;

pub(super) use self::layout::Layout;
pub use self::settings::{Method, Progress, Solution, Solver};
pub(super) use self::shape::{Shape, allow_copy};
use self::shape::{is_narrow, must_stay_unstored};
pub(super) use self::watch::Watch;
use super::elimination::{self, Fronts, Masses};
use super::iteration::{Estimate, Problem, guessed};
use super::probabilities::{Guarantee, Probabilities};
use super::storage::Sparse;
use super::weights::Subchain;
use crate::error::{Error, Result};
use crate::linalg::vector::normalise;
use crate::support::memory;
use crate::support::monitor::Stop;

/// A dense chain of this many states is eliminated in a few milliseconds.
const CHEAP_DENSE: usize = 1000;

/// Elimination takes about as long as an iteration at this many multiplications for each move.
const MULTIPLICATIONS_A_MOVE: f64 = 5e4;
const CHEAP_MULTIPLICATIONS: f64 = 1e9;

/// Fewer moves than this are ordered in seconds, however they fill in.
const QUICK_TO_ORDER: usize = 4_000_000;

/// The steps that may go to each tenfold gain when there is a stronger method to turn to.
const PATIENCE: usize = 40;

/// The probabilities of a class's members.
pub(super) struct Found {
    pub masses: Masses,
    pub guarantee: Guarantee,
    pub method: Method,
}

/// The equilibrium of an irreducible chain.
pub(super) fn solve(chain: Subchain<'_>, shape: Shape, watch: &Watch<'_>) -> Result<Found> {
    let mut search = Search { chain, watch, estimate: None, has_iterated: false };
    let outcome = search.run(shape);
    match (outcome, search.estimate.filter(|_| search.has_iterated)) {
        (Err(Error::Unsolved { reason, .. }), Some(estimate)) => {
            Err(unsolved(chain, watch, &estimate, reason))
        }
        (Err(Error::TooLarge { .. }), Some(estimate)) => {
            Err(unsolved(chain, watch, &estimate, Stop::Stalled))
        }
        (outcome, _) => outcome,
    }
}

fn unsolved(chain: Subchain<'_>, watch: &Watch<'_>, estimate: &Estimate, reason: Stop) -> Error {
    let (masses, guarantee) = Problem::new(chain, 0..chain.len(), watch).outcome(estimate, false);
    let bound = if let Guarantee::L1(bound) = guarantee { bound } else { 2.0 };
    let best = Probabilities::trusted(chain.spread(masses, 0.0)).with_guarantee(guarantee);
    Error::Unsolved { reason, bound, best: Some(Box::new(best)) }
}

/// One chain's way through the methods.
struct Search<'a> {
    chain: Subchain<'a>,
    watch: &'a Watch<'a>,
    /// The best masses so far, in the order of the chain's members.
    estimate: Option<Estimate>,
    has_iterated: bool,
}

impl Search<'_> {
    fn run(&mut self, shape: Shape) -> Result<Found> {
        let (chain, method) = (self.chain, self.watch.solver.method);
        let may_iterate = method != Some(Method::Elimination) && chain.len() > 1;
        let must_iterate = may_iterate && method.is_some();
        self.estimate = self.watch.solver.guess.and_then(|guess| guessed(chain, guess));

        let patience = match &shape {
            Shape::Full if must_iterate => Some(PATIENCE),
            Shape::Full
                if self.watch.allow("", elimination::bytes_of_one_front(chain)).is_err() =>
            {
                Some(PATIENCE)
            }
            // Elimination takes as long as a step for every 60 states, and 20 tenfold gains are needed.
            Shape::Full => is_worth_iterating_densely(chain).then(|| 2 + chain.len() / 1200),
            Shape::Shallow if must_stay_unstored(chain) => Some(5 * PATIENCE),
            Shape::Shallow => Some(PATIENCE),
            Shape::Unstored(layout) => Some(5 * PATIENCE + 4 * layout.depth),
            Shape::Local(..) => None,
        };
        if let Some(patience) = patience.filter(|_| may_iterate) {
            let problem = Problem::new(chain, 0..chain.len(), self.watch);
            let outcome = problem.by_steps(chain, patience, &mut self.estimate);
            if let Some(found) = self.conclude(outcome)? {
                return Ok(found);
            }
        }

        let (layout, moves) = match shape {
            Shape::Full if !must_iterate => {
                return eliminated(elimination::of_one_front(chain, self.watch));
            }
            Shape::Local(layout, moves) => (layout, moves),
            _ if must_iterate && must_stay_unstored(chain) => return Err(stalled()),
            other => {
                let layout = if let Shape::Unstored(layout) = other {
                    Some(layout)
                } else {
                    Layout::of(chain)
                };
                let layout = layout.expect("the chain is irreducible");
                allow_copy(&layout, self.watch)?;
                let moves = layout.copy(chain);
                (layout, moves)
            }
        };
        self.run_on_copy(&layout, &moves, may_iterate, must_iterate)
    }

    fn run_on_copy(
        &mut self,
        layout: &Layout,
        moves: &Sparse,
        may_iterate: bool,
        must_iterate: bool,
    ) -> Result<Found> {
        let (chain, watch) = (self.chain, self.watch);
        let plan = || Fronts::new(moves, layout.widest, watch);
        let eliminate = |fronts: &Fronts| {
            eliminated(elimination::of_fronts(chain, fronts, &layout.places, watch))
        };

        let width = width(layout, moves);
        if !must_iterate {
            let fronts = cheap_plan(layout, width, may_iterate, plan);
            match fronts.map(|fronts| eliminate(&fronts)) {
                None | Some(Err(Error::TooLarge { .. })) => {}
                Some(outcome) => return outcome,
            }
        }
        if may_iterate {
            let problem =
                Problem::new(chain, layout.members.iter().map(|&member| member as usize), watch);
            let mut estimate =
                self.estimate.take().map(|estimate| estimate.reordered(&layout.members));
            let outcome = problem.by_levels(moves, &mut estimate);
            self.estimate = estimate.map(|estimate| estimate.reordered(&layout.places));
            if let Some(found) = self.conclude(outcome)? {
                return Ok(found);
            }
        }
        if must_iterate {
            return Err(stalled());
        }
        refuse_hopeless_elimination(moves, width)?;
        eliminate(&plan()?)
    }

    /// The answer, if an iteration certified it. One that had no room leaves the next method to try.
    fn conclude(&mut self, certified: Result<bool>) -> Result<Option<Found>> {
        if let Err(error @ Error::TooLarge { .. }) = certified {
            return if self.watch.solver.method.is_some() { Err(error) } else { Ok(None) };
        }
        self.has_iterated = true;
        let (true, Some(estimate)) = (certified?, &self.estimate) else { return Ok(None) };
        let problem = Problem::new(self.chain, 0..self.chain.len(), self.watch);
        let (masses, guarantee) = problem.outcome(estimate, true);
        Ok(Some(Found { masses: Masses::Plain(masses), guarantee, method: Method::Iteration }))
    }
}

/// About how many states cut the chain in two.
pub(super) fn width(layout: &Layout, moves: &Sparse) -> usize {
    if is_narrow(layout.widest, moves.rows()) {
        return layout.widest;
    }
    layout.widest.min(layout::states_on_crossings(moves))
}

/// The `plan` of an elimination, if the chain is narrow and that costs no more than an iteration.
pub(super) fn cheap_plan(
    layout: &Layout,
    width: usize,
    may_iterate: bool,
    plan: impl FnOnce() -> Result<Fronts>,
) -> Option<Fronts> {
    let budget = CHEAP_MULTIPLICATIONS.max(MULTIPLICATIONS_A_MOVE * layout.moves() as f64);
    let fronts = is_narrow(width, layout.members.len()).then(plan)?.ok()?;
    (!may_iterate || fronts.multiplications() <= budget).then_some(fronts)
}

/// Ordering a large chain that fills in completely takes minutes, only to show that it cannot fit.
/// Its width tells at once, unless that comes from a few states with very many moves.
pub(super) fn refuse_hopeless_elimination(moves: &Sparse, width: usize) -> Result<()> {
    let has_hub = (0..moves.rows()).any(|state| moves.span(state).len().pow(2) > moves.rows());
    if moves.targets.len() < QUICK_TO_ORDER || has_hub {
        return Ok(());
    }
    memory::check("sparse elimination, by the width of the chain,", (width as f64).powi(2))
}

fn eliminated(masses: Result<Masses>) -> Result<Found> {
    Ok(Found { masses: masses?, guarantee: Guarantee::Entrywise, method: Method::Elimination })
}

fn stalled() -> Error {
    Error::Unsolved { reason: Stop::Stalled, bound: 2.0, best: None }
}

pub(super) fn is_worth_iterating_densely(chain: Subchain<'_>) -> bool {
    chain.len() > CHEAP_DENSE && rows_overlap(chain)
}

/// Whether a few scattered rows each share some of their moves with the next, as the rows of a chain
/// that mixes in a few steps must.
fn rows_overlap(chain: Subchain<'_>) -> bool {
    let row = |sample: usize| {
        let mut row = memory::filled(0.0, chain.len());
        chain.for_each(sample * 7919 % chain.len(), |to, weight| row[to] += weight);
        normalise(&mut row);
        row
    };
    (0..12).all(|sample| {
        row(sample).into_iter().zip(row(sample + 1)).map(|(a, b)| a.min(b)).sum::<f64>() > 0.01
    })
}

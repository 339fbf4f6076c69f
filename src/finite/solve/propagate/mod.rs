//! Carries a distribution forwards through time, or values backwards, and bounds the error.
//!
//! Single steps and squaring never subtract, so every entry keeps its relative accuracy. Where the
//! rates of a continuous chain make both slow, a Krylov method proves a bound on the norm instead.

mod decay;
mod horizon;
mod mixing;
mod settling;
mod squaring;
mod stepper;
mod steps;
mod stiff;

pub(crate) use self::horizon::Horizon;
use self::horizon::{NEGLIGIBLE, NEVER};
pub(crate) use self::stepper::Stepper;
use super::problem::{Side, SolveWatch};
use crate::error::{Error, Result};
use crate::finite::model::{MarkovChain, RowSource, TransitionMatrix, Weights};
use crate::support::sort;

// Work is counted in the entries that steps read, each of which takes about half a nanosecond.

/// Work that is not worth saving at the price of the small entries' digits.
const QUICK: f64 = 4e8;

/// Work that is worth spending on chances that a bound on the norm says nothing about.
const WORTH_SMALL_VALUES: f64 = 1e10;

/// Some minutes.
const MOST_WORK: f64 = 1e12;

/// The most error in the norm, unless the caller sets another or only single steps are possible.
const TOLERANCE: f64 = 1e-9;

/// What is carried through time.
pub(crate) struct Course<'a> {
    /// `Left` takes a distribution forwards. `Right` gives each start its mean of some values later.
    pub side: Side,
    /// Probabilities, or values that are at most one in size.
    pub start: &'a [f64],
    /// Whether to average over all the time before a horizon.
    pub is_averaged: bool,
    /// Finds a vector that a step leaves unchanged, and that the start may settle to.
    pub limit: &'a dyn Fn() -> Result<Carried>,
}

/// A vector at a horizon.
pub(crate) struct Carried {
    pub values: Vec<f64>,
    /// The error of each entry, as a share of what it would be if the start had no signs.
    pub rounding: f64,
    /// Any further error: in L1 for a distribution, and otherwise in each entry.
    pub lost: f64,
}

pub(crate) struct Propagator<'a, 'w> {
    pub weights: Weights<'a>,
    chain: &'a dyn RowSource,
    /// For each node, whether the chain is held there. Stops go with values that are zero elsewhere.
    stops: Option<&'a [bool]>,
    pub watch: &'w SolveWatch<'w>,
}

impl<'a, 'w> Propagator<'a, 'w> {
    pub fn new(chain: &'a MarkovChain<impl TransitionMatrix>, watch: &'w SolveWatch<'w>) -> Self {
        Self { weights: chain.weights(), chain, stops: None, watch }
    }

    pub fn stopped_at(self, stops: &'a [bool]) -> Self {
        Self { stops: Some(stops), ..self }
    }

    /// The most error in the norm that a shortcut may leave.
    pub fn tolerance(&self) -> f64 {
        self.watch.solver.tolerance.unwrap_or(TOLERANCE)
    }

    fn is_stop(&self, state: usize) -> bool {
        self.stops.is_some_and(|stops| stops[state])
    }

    /// The vector at each of the `horizons`, which may come in any order.
    pub fn carry(&self, course: &Course<'_>, horizons: &[Horizon]) -> Result<Vec<Carried>> {
        let vectors = (horizons.len() + 4) as f64;
        self.watch.allow("a vector for each time", 8.0 * vectors * self.weights.states as f64)?;
        let mut later: Vec<usize> = (0..horizons.len()).collect();
        later.retain(|&index| !matches!(horizons[index], Horizon::Steps(0)));
        sort::by(&mut later, |&a, &b| horizons[a].mean().ln().total_cmp(&horizons[b].mean().ln()));
        let ascending: Vec<Horizon> = later.iter().map(|&index| horizons[index]).collect();
        let mut all: Vec<Option<Carried>> = horizons.iter().map(|_| None).collect();
        if !later.is_empty() {
            let carried = self.by_cheapest_method(course, &ascending, true)?;
            later.iter().zip(carried).for_each(|(&index, one)| all[index] = Some(one));
        }
        let unmoved = || Carried { values: course.start.to_vec(), rounding: 0.0, lost: 0.0 };
        Ok(all.into_iter().map(|one| one.unwrap_or_else(unmoved)).collect())
    }

    /// The one choice between the methods, for ascending `horizons`.
    fn by_cheapest_method(
        &self,
        course: &Course<'_>,
        horizons: &[Horizon],
        may_decay: bool,
    ) -> Result<Vec<Carried>> {
        let (solver, weights, last) =
            (self.watch.solver, self.weights, horizons[horizons.len() - 1]);
        let work = |rarity| last.counts(rarity)[1] * weights.step_cost();
        // Longer Poisson tails keep the digits of tiny entries, which is often all that values are.
        let keeps_digits = solver.entrywise
            || course.side == Side::Right
            || weights.may_square()
            || work(NEVER) <= QUICK.max(1.5 * work(NEGLIGIBLE));
        let rarity = if keeps_digits { NEVER } else { NEGLIGIBLE };
        let stepping = self.stepping(course.side, rarity);
        let (stepping_work, is_allowed) = (work(rarity), stepping.is_allowed(last));
        let products = horizons.iter().map(|horizon| f64::from(horizon.products())).sum();
        let squaring_work = (self.squaring_work(products))
            .filter(|&work| solver.method.is_none() && (work < stepping_work || !is_allowed));

        let exact_work = squaring_work.unwrap_or(stepping_work);
        if may_decay
            && exact_work > QUICK
            && squaring_work.is_none()
            && solver.method.is_none()
            && let Some(decay) = stepping.decay(course, last)?
        {
            let (early, late) =
                horizons.split_at(horizons.partition_point(|&at| !stepping.is_after(&decay, at)));
            let mut all = if early.is_empty() {
                Vec::new()
            } else {
                self.by_cheapest_method(course, early, false)?
            };
            all.extend(late.iter().map(|&at| stepping.extrapolated(&decay, at)));
            return Ok(all);
        }
        let may_solve =
            matches!(last, Horizon::Poisson(_)) && solver.method.is_none() && !solver.entrywise;
        if may_solve && exact_work > QUICK {
            let budget = |steps: f64| (0.5 * exact_work).min(steps * weights.step_cost());
            let shortcut = match stepping.carry(course, horizons, budget(stiff::SETTLING_RIVAL)) {
                Err(Error::TooLarge { .. } | Error::Unsupported { .. }) => {
                    self.by_krylov(course, horizons, 2.0 * budget(stiff::RIVAL))?
                }
                settled => Some(settled?),
            };
            let is_enough = |carried: &Vec<Carried>| {
                exact_work > WORTH_SMALL_VALUES || !self.has_unknown_values(course, carried)
            };
            if let Some(carried) = shortcut.filter(is_enough) {
                return Ok(carried);
            }
        }
        if squaring_work.is_some() {
            return horizons.iter().map(|&horizon| self.by_squaring(course, horizon)).collect();
        }
        match stepping.carry(course, horizons, MOST_WORK) {
            Err(refusal @ (Error::TooLarge { .. } | Error::Unsupported { .. })) if may_solve => {
                self.by_krylov(course, horizons, MOST_WORK)?.ok_or(refusal)
            }
            outcome => outcome,
        }
    }

    /// Whether some value is too small for its bound to vouch for four digits.
    fn has_unknown_values(&self, course: &Course<'_>, carried: &[Carried]) -> bool {
        let is_unknown = |one: &Carried| {
            let mut values = one.values.iter().enumerate();
            values.any(|(state, value)| value.abs() < 1e4 * one.lost && !self.is_stop(state))
        };
        course.side == Side::Right && carried.iter().any(is_unknown)
    }
}

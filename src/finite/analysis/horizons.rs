//! Questions with a time horizon, answered for every start at once.

use super::hitting::{TARGETS, chances, committor_stops};
use super::rewards::{REWARDS, average_rewards};
#[cfg(doc)]
use crate::Error;
use crate::error::Result;
use crate::finite::graph::nearest_first;
use crate::finite::model::{
    Guarantee, Guaranteed, MarkovChain, Sparse, StoredMatrix, TransitionMatrix, Weights, check,
};
use crate::finite::solve::{Carried, Course, Horizon, Passage, Propagator, Side, SolveWatch, Work};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::largest_size;
use crate::linalg::wide::Wide;

/// The error of a limit counts three times in that of a chain that has settled to it.
pub(super) const LIMIT_SHARE: f64 = 0.1;

/// Putting the states in order of their distance from the targets takes about a quarter of this many steps.
const STEPS_WORTH_ORDERING: f64 = 128.0;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// From each state, the chance of being in `targets` at some step from 0 to `steps`: bounded
    /// reachability, or the unreliability of a system that fails there.
    ///
    /// This and the other questions with a horizon cost what [`evolve`](Self::evolve) does. A tiny
    /// chance keeps its digits, unless the result's `guarantee()` is an absolute bound.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let market = MarkovChain::from_rows([[0.7, 0.3], [0.4, 0.6]])?;
    /// assert!((market.hitting_probabilities_within(&[1], 2)?[0] - 0.51).abs() < 1e-14);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Empty`], [`Error::NoSuchState`], and [`Error::TooLarge`] as for `evolve`.
    #[doc(alias = "bounded_reachability", alias = "unreliability")]
    pub fn hitting_probabilities_within(
        &self,
        targets: &[usize],
        steps: u64,
    ) -> Result<Guaranteed<Vec<f64>>> {
        self.hitting_time_distribution(targets, &[steps]).map(only)
    }

    /// From each state, the chance of being in `targets` within `steps`, and before `avoided`.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// // A loan is current, late or in default. It defaults within two months, never having been late.
    /// let loan = MarkovChain::from_rows([[0.9, 0.09, 0.01], [0.5, 0.3, 0.2], [0.0, 0.0, 1.0]])?;
    /// assert!((loan.committor_within(&[2], &[1], 2)?[0] - 0.019).abs() < 1e-15);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`hitting_probabilities_within`](Self::hitting_probabilities_within) and
    /// [`committor`](Self::committor).
    #[doc(alias = "bounded_until", alias = "reach_avoid")]
    pub fn committor_within(
        &self,
        targets: &[usize],
        avoided: &[usize],
        steps: u64,
    ) -> Result<Guaranteed<Vec<f64>>> {
        self.chances_within(targets, Some(avoided), &[Horizon::Steps(steps)]).map(only)
    }

    /// The distribution function of the first-passage time to `targets`: for each of some numbers of
    /// `steps`, the [chances of being there by then](Self::hitting_probabilities_within), in one pass.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let market = MarkovChain::from_rows([[0.7, 0.3], [0.4, 0.6]])?;
    /// let by_then = market.hitting_time_distribution(&[1], &[0, 1, 2])?;
    /// assert!((by_then[2][0] - by_then[1][0] - 0.21).abs() < 1e-15); // exactly at step 2
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `hitting_probabilities_within`.
    #[doc(alias = "first_passage_time_distribution", alias = "phase_type", alias = "survival")]
    pub fn hitting_time_distribution(
        &self,
        targets: &[usize],
        steps: &[u64],
    ) -> Result<Vec<Guaranteed<Vec<f64>>>> {
        self.chances_within(targets, None, &in_steps(steps))
    }

    /// From each state, the mean sum of `rewards` over the first `steps` steps, which are 0 to `steps` − 1.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let market = MarkovChain::from_rows([[0.7, 0.3], [0.4, 0.6]])?;
    /// assert!((market.cumulative_rewards(&[1.0, 0.0], 2)?[0] - 1.7).abs() < 1e-14);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`], [`Error::InvalidValue`] for a reward that is not finite, and
    /// [`Error::TooLarge`] as for [`evolve`](Self::evolve).
    #[doc(alias = "finite_horizon")]
    pub fn cumulative_rewards(&self, rewards: &[f64], steps: u64) -> Result<Guaranteed<Vec<f64>>> {
        self.rewards_by(rewards, Horizon::Steps(steps), Some(steps as f64))
    }

    /// From each state, the mean entry of `rewards` for the state after exactly `steps` steps.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let market = MarkovChain::from_rows([[0.7, 0.3], [0.4, 0.6]])?;
    /// assert!((market.instantaneous_rewards(&[10.0, 0.0], 2)?[0] - 6.1).abs() < 1e-14);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`cumulative_rewards`](Self::cumulative_rewards).
    pub fn instantaneous_rewards(
        &self,
        rewards: &[f64],
        steps: u64,
    ) -> Result<Guaranteed<Vec<f64>>> {
        self.rewards_by(rewards, Horizon::Steps(steps), None)
    }

    pub(crate) fn chances_within(
        &self,
        targets: &[usize],
        avoided: Option<&[usize]>,
        horizons: &[Horizon],
    ) -> Result<Vec<Guaranteed<Vec<f64>>>> {
        let watch = &SolveWatch::of(self, "finding the hitting probabilities", Work::Evolution)?;
        let targets = self.weights().marked(targets, TARGETS)?;
        let stops = match avoided {
            Some(avoided) => committor_stops(self.weights(), &targets, avoided)?,
            None => targets.clone(),
        };
        let Some((lumped, places)) =
            with_stops_lumped(self.weights(), &targets, &stops, horizons, watch)
        else {
            return chances_within(Propagator::new(self, watch), &targets, &stops, horizons);
        };
        let first = |count| Vec::from_iter((0..lumped.states()).map(|state| state < count));
        watch.allow("a vector for each time", 8.0 * (horizons.len() * places.len()) as f64)?;
        let found =
            chances_within(Propagator::new(&lumped, watch), &first(1), &first(2), horizons)?;
        let spread = |few: Guaranteed<Vec<f64>>| {
            Guaranteed::new(
                places.iter().map(|&place| few[place as usize]).collect(),
                few.guarantee(),
            )
        };
        Ok(found.into_iter().map(spread).collect())
    }

    /// The mean reward at a `horizon`, or else the total until then, which is this `duration`.
    pub(crate) fn rewards_by(
        &self,
        rewards: &[f64],
        horizon: Horizon,
        duration: Option<f64>,
    ) -> Result<Guaranteed<Vec<f64>>> {
        let watch = &SolveWatch::of(self, "finding the rewards", Work::Evolution)?;
        rewards_by(Propagator::new(self, watch), rewards, horizon, duration)
    }
}

pub(super) fn in_steps(steps: &[u64]) -> Vec<Horizon> {
    steps.iter().copied().map(Horizon::Steps).collect()
}

/// The answer for the only horizon that was asked about.
pub(crate) fn only<T>(mut answers: Vec<T>) -> T {
    answers.pop().expect("each horizon has an answer")
}

/// The chain with all `targets` as state 0 and all other `stops` as state 1, and each state's place in it.
/// Most states of a reliability model have failed. For a long horizon the others are put in the order in
/// which the chances spread, so that a step changes few blocks, and those that reach no target are stops
/// too. It is `None` unless this saves much on a sparse chain.
fn with_stops_lumped(
    weights: Weights<'_>,
    targets: &[bool],
    stops: &[bool],
    horizons: &[Horizon],
    watch: &SolveWatch<'_>,
) -> Option<(MarkovChain, Vec<u32>)> {
    let open = || (0..weights.states).filter(|&state| !stops[state]);
    let sparse = weights.sparse().filter(|_| weights.nodes() == weights.states)?;
    let is_long = horizons.iter().any(|horizon| horizon.mean() >= STEPS_WORTH_ORDERING.into());
    let orders = is_long && !weights.may_square();
    (orders || 4 * open().count() < 3 * weights.states).then_some(())?;
    let entries = 2 + open().map(|state| sparse.span(state).len()).sum::<usize>();
    watch.allow("", 32.0 * entries as f64).ok()?;
    let kept = if orders {
        nearest_first(sparse, targets, stops)
    } else {
        open().map(|state| state as u32).collect()
    };
    let mut places: Vec<u32> = targets.iter().map(|&is_target| u32::from(!is_target)).collect();
    kept.iter().zip(2..).for_each(|(&state, place)| places[state as usize] = place);
    let mut rows = Sparse::with_capacity(2 + kept.len(), entries);
    for stop in [0, 1] {
        rows.add(stop, 1.0);
        rows.end_row();
    }
    for &state in &kept {
        sparse.row(state as usize).for_each(|(to, weight)| rows.add(places[to] as usize, weight));
        rows.end_row();
    }
    Some((MarkovChain::new(StoredMatrix::with_hubs(rows, 0)).ok()?, places))
}

fn chances_within<'a>(
    propagator: Propagator<'a, '_>,
    targets: &[bool],
    stops: &'a [bool],
    horizons: &[Horizon],
) -> Result<Vec<Guaranteed<Vec<f64>>>> {
    let (weights, watch) = (propagator.weights, propagator.watch);
    let start: Vec<f64> =
        targets[..weights.states].iter().map(|&is_target| is_target.into()).collect();
    let limit = &|| {
        let passage = Passage::new(weights, stops, watch);
        chances(passage, weights.states, 1, |stop| targets[stop].then_some(0)).map(as_limit)
    };
    let course = Course { side: Side::Right, start: &start, is_averaged: false, limit };
    let answer = |mut carried: Carried| {
        let known = carried.values.iter_mut().zip(&start).zip(stops);
        known.filter(|(_, is_stop)| **is_stop).for_each(|((value, &start), _)| *value = start);
        guaranteed(carried, &start, 1.0.into(), watch)
    };
    propagator.stopped_at(stops).carry(&course, horizons)?.into_iter().map(answer).collect()
}

fn rewards_by(
    propagator: Propagator<'_, '_>,
    rewards: &[f64],
    horizon: Horizon,
    duration: Option<f64>,
) -> Result<Guaranteed<Vec<f64>>> {
    let (weights, watch) = (propagator.weights, propagator.watch);
    let largest = Wide::from(check::values(REWARDS, rewards, weights.states)?);
    if largest == Wide::ZERO {
        return Ok(Guaranteed::new(rewards.to_vec(), Guarantee::Entrywise));
    }
    let unit = largest.magnitude() * 2.0.into();
    let start: Vec<f64> =
        rewards.iter().map(|&reward| times(reward, Wide::from(1.0) / unit)).collect();
    let limit = &|| {
        average_rewards(weights, &start, LIMIT_SHARE * propagator.tolerance(), watch).map(as_limit)
    };
    let course =
        Course { side: Side::Right, start: &start, is_averaged: duration.is_some(), limit };
    let carried = only(propagator.carry(&course, &[horizon])?);
    guaranteed(carried, &start, unit * duration.unwrap_or(1.0).into(), watch)
}

fn as_limit(values: Guaranteed<Vec<f64>>) -> Carried {
    Carried {
        lost: values.guarantee().at_most(largest_size(&values)),
        rounding: 0.0,
        values: values.into_values(),
    }
}

/// A `value` of either sign times a `factor`, which stays finite.
pub(crate) fn times(value: f64, factor: Wide) -> f64 {
    if value.is_finite() {
        (Wide::from(value.abs()) * factor).saturated().copysign(value)
    } else {
        value
    }
}

/// The means of the values in `start`, measured in this `unit`.
fn guaranteed(
    Carried { mut values, rounding, lost }: Carried,
    start: &[f64],
    unit: Wide,
    watch: &SolveWatch<'_>,
) -> Result<Guaranteed<Vec<f64>>> {
    let [least, most] = [f64::min, f64::max].map(|pick| start.iter().copied().fold(start[0], pick));
    let has_one_sign = least >= 0.0 || most <= 0.0;
    let size = largest_size(if has_one_sign { &values } else { start });
    values.iter_mut().for_each(|value| *value = times(value.clamp(least, most), unit));
    let guarantee = if lost == 0.0 && (has_one_sign || rounding == 0.0) {
        Guarantee::of_rounding(rounding)
    } else {
        Guarantee::Absolute(times(lost + rounding * size, unit))
    };
    Ok(Guaranteed::new(values, watch.vouch(guarantee)?))
}

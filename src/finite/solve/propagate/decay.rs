//! Notices that the chances of arriving at a target have come to fall by one factor at each step.
//!
//! Let d be each start's chance of arriving in exactly the next step. No entry of P is negative, so once
//! αd ≤ Pd ≤ βd, the same holds at every later step (Collatz and Wielandt). The rest of the horizon is
//! then a geometric series. A chain that seldom fails gets there as fast as it mixes, long before it
//! settles, and every entry keeps its digits.

use super::settling::STEPS_A_LIMIT;
use super::steps::{LEAST, LIFT, STEPS_A_FLUSH, STEPS_A_LOOK, Stepping, flush};
use super::{Carried, Course, Horizon, Propagator, Stepper, TOLERANCE};
use crate::error::Result;
use crate::finite::model::WeightSource;
use crate::finite::solve::problem::Side;
use crate::linalg::vector::update;

/// The chances may fall by at most this share a step. The series then also sums, to within 1e-70, the
/// Poisson counts that are fewer than the steps taken, which are at most half of their mean.
const FASTEST_FALL: f64 = 1.0 / 16.0;

/// The share of a horizon's steps that is spent before the trend must show that the rest will do. It
/// is what a chain with no one rate of decay loses, and was chosen by hand.
const TRIAL_SHARE: f64 = 1.0 / 16.0;

/// A shorter trial shows no trend.
const SHORTEST_TRIAL: f64 = 2.0 * STEPS_A_LOOK as f64;

/// The chances of having reached a target after `steps`, from which on the `arrivals` in a step lose
/// the share `fall` in each. Both vectors are held times [`LIFT`].
pub(super) struct Decay {
    steps: f64,
    reached: Vec<f64>,
    arrivals: Vec<f64>,
    fall: f64,
}

impl Stepping<'_, '_, '_> {
    /// The decay of a course that starts from its targets, if that sets in well before the `last` horizon.
    pub fn decay(&self, course: &Course<'_>, last: Horizon) -> Result<Option<Decay>> {
        let Propagator { weights, chain, stops, watch } = *self.propagator;
        let [least, most] = last.counts(self.rarity);
        let trial = (TRIAL_SHARE * least).min(STEPS_A_LIMIT as f64);
        let is_suited = matches!(weights.source, WeightSource::Stored(_))
            && trial >= SHORTEST_TRIAL
            && most * self.step_rounding <= TOLERANCE
            && self.is_allowed(last);
        let Some(stops) = stops.filter(|_| is_suited) else { return Ok(None) };
        let stepper = Stepper::new((chain, weights), (Side::Right, stops), most, watch);
        let mut reached = Vec::from_iter(course.start.iter().map(|value| value * LIFT));
        let (mut arrivals, mut next, mut changed) = (reached.clone(), reached.clone(), Vec::new());
        stepper.step(&reached, &mut arrivals);
        // Only targets have a start, and they keep it exactly.
        update(&mut arrivals, &reached, |after, before| after - before);

        // A step's own error is at most half of its `step_rounding`, which leaves room for this spread.
        let (allowed, mut earlier) = (0.5 * self.step_rounding, (0.0, f64::INFINITY));
        for count in 0..(least / 2.0) as u64 {
            watch.step()?;
            stepper.step_on(&arrivals, &mut next, &mut changed);
            if count.is_multiple_of(STEPS_A_LOOK) {
                let (steps, [low, high]) = (count as f64, ratios(&next, &arrivals));
                let (spread, fall) = (high / low - 1.0, 1.0 - (low + high) / 2.0);
                if spread <= allowed {
                    let decay = Decay { steps, reached, arrivals, fall };
                    return Ok((fall <= FASTEST_FALL).then_some(decay));
                } else if steps >= 1.5 * earlier.0 {
                    // The rate at which the spread has shrunk tells roughly when it will have gone.
                    let (then, before) = std::mem::replace(&mut earlier, (steps, spread));
                    let rate = (before / spread).ln().max(0.0) / (steps - then);
                    let is_in_time = (spread / allowed).ln() <= rate * (least - steps);
                    if steps >= trial && !(is_in_time && spread.is_finite()) {
                        break;
                    }
                }
            }
            update(&mut reached, &arrivals, |sum, term| sum + term);
            std::mem::swap(&mut arrivals, &mut next);
            if count.is_multiple_of(STEPS_A_FLUSH) {
                flush(&mut arrivals);
            }
        }
        Ok(None)
    }

    /// Whether a `horizon` is late enough for the `decay`, as the last one is.
    pub fn is_after(&self, decay: &Decay, horizon: Horizon) -> bool {
        horizon.counts(self.rarity)[0] >= (2.0 * decay.steps).max(SHORTEST_TRIAL / TRIAL_SHARE)
    }

    /// What single steps would give at such a `horizon`, with their bound.
    pub fn extrapolated(&self, decay: &Decay, horizon: Horizon) -> Carried {
        let Decay { steps, fall, .. } = *decay;
        let (most, mean) = (horizon.counts(self.rarity)[1], horizon.mean().to_f64());
        // The logarithm of the mean of (1 − fall) to the power of the steps that remain.
        let ln_left = match horizon {
            Horizon::Steps(_) => (mean - steps) * (-fall).ln_1p(),
            Horizon::Poisson(_) => -mean * fall - steps * (-fall).ln_1p(),
        };
        let series = if fall == 0.0 { mean - steps } else { -ln_left.exp_m1() / fall };
        let mut values = decay.reached.clone();
        update(&mut values, &decay.arrivals, |sum, term| (sum + series * term) / LIFT);
        Carried { values, rounding: most * self.step_rounding, lost: 0.0 }
    }
}

/// The least and the greatest ratio of an entry `after` a step to that `before`, or ones if all are nothing.
fn ratios(after: &[f64], before: &[f64]) -> [f64; 2] {
    let pairs = after.iter().zip(before).filter(|&(after, before)| after.max(*before) >= LEAST);
    let ratios = pairs.map(|(after, before)| [after / before; 2]);
    ratios.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([1.0; 2])
}

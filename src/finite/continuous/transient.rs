//! The distribution at a given time: that after a Poisson number of ticks. Nothing is subtracted.

use std::f64::consts::LN_2;

use super::chain::ContinuousChain;
use crate::error::{Error, Result};
use crate::finite::evolve::MOST_WORK;
use crate::finite::weights::Weights;
use crate::finite::{Guarantee, MarkovChain, Probabilities, StateDistribution, TransitionMatrix};
use crate::linalg::powers::{rescale_rows, times};
use crate::linalg::vector::{add_scaled, normalise, scale};
use crate::linalg::wide::Wide;
use crate::support::memory;

/// Probabilities are held times this, 2⁵⁰⁰, so that one which underflows is below 1e-458.
const ONE: f64 = f64::from_bits((1023 + 500) << 52);

/// Minus the logarithm of a chance that is lost in the rounding of 1e-300, and in that of 1.
const NEVER: f64 = 730.0;
const NEGLIGIBLE: f64 = 40.0;

/// Over this many ticks, rounding may add up to more than an entrywise guarantee allows.
const FEW_TICKS: f64 = 4096.0;

/// The most L1 error that is returned.
const TOLERANCE: f64 = 1e-9;

impl ContinuousChain {
    /// The distribution at `time`, from `start` at time 0.
    ///
    /// With Λ the largest exit rate, it costs O(Λt × entries) by uniformisation, or O(n³ log Λt) by
    /// squaring where that is less and the chain is dense or has at most 2,048 states. The result's
    /// `guarantee()` is entrywise after squaring, however stiff the rates, and a bound on the L1
    /// error after a long or large uniformisation.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let decay = ContinuousChain::from_rates(2, [(0, 1, 1.0)])?;
    /// let left = decay.evolve(&PointMass::new(2, 0)?, 50.0)?[0];
    /// assert!((left / (-50.0_f64).exp() - 1.0).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`MarkovChain::distributions`] for the start, [`Error::InvalidValue`] for a time that is
    /// negative or not finite, [`Error::TooLarge`] when uniformisation would exceed 10¹²
    /// multiplications, and [`Error::Undetermined`] when Λt is above about 1e430.
    pub fn evolve(&self, start: &impl StateDistribution, time: f64) -> Result<Probabilities> {
        Error::check_length("the start", self.states(), start.states())?;
        self.evolved(start.to_probabilities()?, time)
    }

    fn evolved(&self, start: Probabilities, time: f64) -> Result<Probabilities> {
        check_time(time)?;
        if time == 0.0 || self.exit_rates.iter().all(|&rate| rate == 0.0) {
            return Ok(start);
        }
        let (weights, mean) = (self.ticks.weights(), self.clock * time.into());
        let rarity = if weights.may_square() { NEVER } else { NEGLIGIBLE };
        let (ticks, plan) = (most_ticks(mean, rarity).to_f64(), Plan::new(mean));
        let stepping = ticks * weights.step_cost();
        let squaring = f64::from(plan.terms + plan.squarings) * weights.product_cost();

        let (mut values, error) = if weights.may_square() && squaring < stepping {
            plan.run(weights, mean, &start)?
        } else if stepping <= MOST_WORK {
            let is_entrywise = rarity == NEVER && ticks <= FEW_TICKS;
            let error = 4.0 * (-rarity).exp() + 1e-13 + 2.0 * f64::EPSILON * ticks;
            let values = uniformise(&self.ticks, mean.to_f64(), rarity, &start);
            (values, if is_entrywise { 0.0 } else { error })
        } else {
            return Err(Error::TooLarge {
                what: "following a large chain for so many of its shortest stays (`limit` gives the long run)",
                needed: stepping,
                limit: MOST_WORK,
                unit: "multiplications",
            });
        };
        normalise(&mut values);
        let guarantee = if error > 0.0 {
            Guarantee::L1(error + start.guarantee().l1_bound())
        } else {
            start.guarantee()
        };
        Ok(Probabilities::trusted(values).with_guarantee(guarantee))
    }
}

pub(super) fn check_time(time: f64) -> Result<()> {
    let allowed = (0.0..f64::INFINITY).contains(&time);
    Error::check_setting("the time", time, allowed, "finite and not negative")
}

/// A count that a Poisson variable exceeds with a chance below exp(−`rarity`), by Bernstein's
/// inequality.
fn most_ticks(mean: Wide, rarity: f64) -> Wide {
    let spread = (2.0 * rarity).sqrt() * mean.saturated().sqrt();
    mean + (spread + 2.0 * rarity / 3.0 + 1.0).into()
}

/// Sums the distributions after each number of ticks, times its Poisson weight, leaving out two
/// tails that have chances below exp(−`rarity`). The result is not normalised.
fn uniformise(chain: &MarkovChain, mean: f64, rarity: f64, start: &[f64]) -> Vec<f64> {
    let first = (mean - (2.0 * rarity * mean).sqrt()).max(0.0) as usize;
    let (mode, last) = (mean as usize, most_ticks(mean.into(), rarity).to_f64() as usize);
    // Outwards from the mode, since exp(−mean) itself may underflow.
    let mut chances = vec![ONE; last + 1 - first];
    for count in (first..mode).rev() {
        chances[count - first] = chances[count + 1 - first] * ((count + 1) as f64 / mean);
    }
    for count in mode + 1..=last {
        chances[count - first] = chances[count - 1 - first] * (mean / count as f64);
    }
    // Past the mode they fall ever faster, so those dropped here add up to less than one tail.
    let least = (ONE.ln() - rarity).exp() / last as f64;
    while chances.pop_if(|chance| *chance < least).is_some() {}

    let (mut current, mut next, mut sum) = (start.to_vec(), start.to_vec(), vec![0.0; start.len()]);
    scale(&mut current, ONE / 1e20);
    for count in 0..first + chances.len() {
        if count > 0 {
            chain.push(&current, &mut next);
            std::mem::swap(&mut current, &mut next);
            // Subnormal numbers are slow, and the edge of a spreading distribution is full of them.
            current.iter_mut().for_each(|mass| *mass = if *mass < 1e-200 { 0.0 } else { *mass });
        }
        if count >= first {
            add_scaled(&mut sum, chances[count - first], &current);
        }
    }
    sum
}

/// Time is cut into 2^`squarings` pieces, in each of which at most `terms` ticks are counted.
struct Plan {
    terms: u32,
    squarings: u32,
}

impl Plan {
    /// Of K ticks among N pieces, more than m fall in one with a chance below Kᵐ⁺¹ / (Nᵐ (m + 1)!),
    /// wherever they lead. So that bounds the relative error of every entry.
    fn new(mean: Wide) -> Self {
        let (ln_ticks, mut ln_factorial) = (most_ticks(mean, NEVER).ln(), 0.0);
        let plans = (1..=64).map(|terms| {
            let m = f64::from(terms);
            ln_factorial += (m + 1.0).ln();
            let ln_pieces = ((m + 1.0) * ln_ticks - ln_factorial + NEGLIGIBLE) / m;
            Self { terms, squarings: (ln_pieces.max(ln_ticks) / LN_2).ceil() as u32 }
        });
        plans.min_by_key(|plan| plan.terms + plan.squarings).expect("there are plans")
    }

    /// The distribution, not normalised, and a bound on its L1 error unless every entry is right.
    fn run(&self, weights: Weights<'_>, mean: Wide, start: &[f64]) -> Result<(Vec<f64>, f64)> {
        let size = weights.states;
        memory::check("the powers of a matrix", 24.0 * (size as f64).powi(2))?;
        let pieces = (0..self.squarings).fold(Wide::from(1.0), |pieces, _| pieces + pieces);
        // Each squaring doubles what underflow has lost so far.
        let each = Wide::from(f64::MIN_POSITIVE * 256.0 * size as f64) / ONE.into();
        let lost = (pieces * each).to_f64();
        if lost > TOLERANCE {
            let reason = format!(
                "the time is 1e{:.0} of the shortest mean stays; `limit` gives the long run",
                mean.ln() / std::f64::consts::LN_10
            );
            return Err(Error::Undetermined { what: "the distribution", reason });
        }

        let (mut tick, mut power) = (vec![0.0; size * size], vec![0.0; size * size]);
        for (from, row) in tick.chunks_exact_mut(size).enumerate() {
            let factor = mean / pieces * ONE.into() / weights.totals[from].into();
            weights.for_each(from, |to, weight| row[to] += (factor * weight.into()).to_f64());
        }
        power.iter_mut().step_by(size + 1).for_each(|entry| *entry = ONE);
        for term in (1..=self.terms).rev() {
            power = times(&tick, &power, size);
            scale(&mut power, 1.0 / (ONE * f64::from(term)));
            power.iter_mut().step_by(size + 1).for_each(|entry| *entry += ONE);
        }
        // With rows rescaled, the rounding of a chance near one does not double at each squaring.
        for _ in 0..self.squarings {
            rescale_rows(&mut power, size, ONE, f64::MIN_POSITIVE);
            power = times(&power, &power, size);
        }
        rescale_rows(&mut power, size, ONE, f64::MIN_POSITIVE);
        let values = times(start, &power, size);
        let is_entrywise = values.iter().all(|value| lost <= 1e-14 * (value / ONE).max(1e-300));
        Ok((values, if is_entrywise { 0.0 } else { lost + 1e-12 }))
    }
}

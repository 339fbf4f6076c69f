//! What a chain earns: on average in the long run, and discounted.

use super::total;
use crate::error::{Error, Result};
use crate::finite::graph::closed_class_numbers;
use crate::finite::model::{Guarantee, Guaranteed, MarkovChain, TransitionMatrix, check};
use crate::finite::solve::{
    Accuracy, Expect, Passage, ROUNDING, SolveWatch, Uncertainty, Work, for_each_equilibrium,
};
use crate::linalg::scalar::Scalar;

use crate::linalg::wide::Wide;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// From each state, the long-run mean reward a step, when each visit to a state earns its entry
    /// of `rewards`. With one closed class it is the same from all.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`], [`Error::InvalidValue`] for a reward that is not finite, and as
    /// [`limit`](Self::limit).
    pub fn average_rewards(&self, rewards: &[f64]) -> Result<Guaranteed<Vec<f64>>> {
        let (weights, scale) = (self.weights(), check::values(REWARDS, rewards, self.states())?);
        let watch = &SolveWatch::of(self, "finding the average rewards", Work::Stationary)?;
        let (mut gains, mut bound, accuracy) =
            (Vec::new(), 0.0_f64, Accuracy::USUAL.unless_set(watch.solver));
        for_each_equilibrium(weights, Expect::Any, accuracy, watch, &mut |class, found| {
            let shares = found.masses.into_plain();
            let terms =
                (0..class.states()).map(|member| shares[member] * rewards[class.node(member)]);
            gains.push(total(terms).clamp(-scale, scale));
            bound = bound.max(found.guarantee.l1_bound());
        })?;
        let mixed = if has_both_signs(rewards) { ROUNDING } else { 0.0 };
        let of_gains = Uncertainty { absolute: (bound + mixed) * scale, ..Uncertainty::NONE };
        if let [gain] = gains[..] {
            let guarantee = watch.vouch(of_gains.guarantee(&[gain.abs()]))?;
            return Ok(Guaranteed::new(vec![gain; weights.states], guarantee));
        }
        let classes = closed_class_numbers(weights).0;
        let mut passage = Passage::until_closed(weights, &classes, watch);
        let mut parts = passage.table(2)?;
        let prize = |stop: usize| classes[stop].map(|class| by_sign(gains[class as usize]));
        let uncertainty = passage.solve_right(&mut parts, prize, Wide::ZERO)? + of_gains;
        net(&parts[..2 * weights.states], uncertainty, watch)
    }

    /// From each state, the mean of r₀ + γ r₁ + γ² r₂ + …, where γ is the `discount` and rₜ is the
    /// entry of `rewards` for the state at step t.
    ///
    /// ```
    /// use ergodic::{ndarray::array, prelude::*};
    ///
    /// // A customer pays 10 a month, and leaves for good with chance 0.1.
    /// let customer = MarkovChain::from_rows(array![[0.9, 0.1], [0.0, 1.0]])?;
    /// let worth = customer.discounted_rewards(&[10.0, 0.0], 0.99)?;
    /// assert!((worth[0] - 10.0 / (1.0 - 0.9 * 0.99)).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`average_rewards`](Self::average_rewards), and [`Error::InvalidValue`] unless the
    /// discount is 0, or at least 1e-100 and below 1.
    pub fn discounted_rewards(
        &self,
        rewards: &[f64],
        discount: f64,
    ) -> Result<Guaranteed<Vec<f64>>> {
        let watch = &SolveWatch::of(self, "finding the discounted rewards", Work::Passage)?;
        check::values(REWARDS, rewards, self.states())?;
        let usable = discount == 0.0 || (1e-100..1.0).contains(&discount);
        let expected = "0, or at least 1e-100 and below 1";
        Error::check_setting("the discount", discount, usable, expected)?;
        if discount == 0.0 {
            return Ok(Guaranteed::new(rewards.to_vec(), Guarantee::Entrywise));
        }
        let endless = Passage::new(self.weights(), &vec![false; self.weights().nodes()], watch);
        let (parts, uncertainty) =
            signed_sums(&mut endless.discounted(discount), rewards, discount)?;
        net(&parts[..2 * rewards.len()], uncertainty, watch)
    }
}

const REWARDS: &str = "the list of rewards";

fn has_both_signs(values: &[f64]) -> bool {
    values.iter().any(|&value| value > 0.0) && values.iter().any(|&value| value < 0.0)
}

/// Gains go in column 0 and losses in column 1, so that neither is ever subtracted from.
pub(super) fn by_sign(value: f64) -> (usize, Wide) {
    (usize::from(value < 0.0), value.abs().into())
}

/// Gains less losses.
fn net(
    parts: &[Wide],
    mut uncertainty: Uncertainty,
    watch: &SolveWatch<'_>,
) -> Result<Guaranteed<Vec<f64>>> {
    let pairs = || parts.as_chunks::<2>().0.iter().map(|&[gain, loss]| (gain, loss));
    let sizes: Vec<f64> = pairs().map(|(gain, loss)| (gain + loss).saturated()).collect();
    if pairs().any(|(gain, loss)| gain > Wide::ZERO && loss > Wide::ZERO) {
        uncertainty.absolute = uncertainty.absolute.max(f64::MIN_POSITIVE);
    }
    let signed = |(gain, loss): (Wide, Wide)| {
        gain.distance(loss).saturated() * if gain < loss { -1.0 } else { 1.0 }
    };
    Ok(Guaranteed::new(pairs().map(signed).collect(), watch.vouch(uncertainty.guarantee(&sizes))?))
}

/// The gains and the losses from each node, for `rewards` over `divisor` at each step.
pub(super) fn signed_sums(
    passage: &mut Passage<'_>,
    rewards: &[f64],
    divisor: f64,
) -> Result<(Vec<Wide>, Uncertainty)> {
    let mut parts = passage.table(2)?;
    for (parts, &reward) in parts.chunks_exact_mut(2).zip(rewards) {
        let (sign, size) = by_sign(reward);
        parts[sign] = size / divisor.into();
    }
    let uncertainty = passage.solve_right(&mut parts, |_| None, Wide::ZERO)?;
    Ok((parts, uncertainty))
}

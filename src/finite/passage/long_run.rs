//! The long run of any chain: where it goes, what it earns, and how surely.

use super::absorption::{closed_classes, masses_of};
use super::uncertainty::ROUNDING;
use super::{Passage, TIGHT, Uncertainty};
use crate::error::{Error, Result};
use crate::finite::chain::MarkovChain;
use crate::finite::check;
use crate::finite::distribution::StateDistribution;
use crate::finite::guaranteed::Guaranteed;
use crate::finite::matrix::TransitionMatrix;
use crate::finite::probabilities::{Guarantee, Probabilities};
use crate::linalg::vector::{normalise, pairwise_sum};
use crate::linalg::{scalar::Scalar, wide::Wide};

impl<M: TransitionMatrix> MarkovChain<M> {
    /// The long-run share of time in each state from `start`, for any chain. Where the distribution
    /// settles, this is where; on a periodic class it is the average over a period.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let fork = [(0, 1, 0.25), (0, 2, 0.75), (1, 1, 1.0), (2, 3, 1.0), (3, 2, 1.0)];
    /// let limit = MarkovChain::from_transitions(4, fork)?.limit(&PointMass::new(4, 0)?)?;
    /// assert_eq!(limit.as_slice(), [0.0, 0.25, 0.375, 0.375]);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`expected_visits`](Self::expected_visits), and as [`stationary`](Self::stationary) for
    /// each closed class.
    pub fn limit(&self, start: &impl StateDistribution) -> Result<Probabilities> {
        let weights = self.weights();
        let mut arrivals = masses_of(weights, start)?;
        let (classes, count) = closed_classes(weights);
        if count == 1 {
            return self.stationary();
        }
        let misplaced = Passage::until_closed(weights, &classes).visit(&mut arrivals)?.misplaced;
        let (mut limit, mut bound) =
            (vec![0.0; weights.states], 2.0 * misplaced + start.guarantee().l1_bound());
        self.for_each_equilibrium(|class, shares, guarantee| {
            let arrived: Vec<Wide> =
                (0..class.len()).map(|member| arrivals[class.node(member)]).collect();
            let mass = pairwise_sum(&arrived).to_f64();
            (0..class.states())
                .for_each(|member| limit[class.node(member)] = mass * shares[member]);
            bound += mass * guarantee.l1_bound();
        })?;
        normalise(&mut limit);
        let guarantee =
            if bound > 0.0 { Guarantee::L1(bound + ROUNDING) } else { Guarantee::Entrywise };
        Ok(Probabilities::trusted(limit).with_guarantee(guarantee))
    }

    /// From each state, the long-run mean reward a step, when each visit to a state earns its entry
    /// of `rewards`. With one closed class it is the same from all.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`], [`Error::InvalidValue`] for a reward that is not finite, and as
    /// [`limit`](Self::limit).
    pub fn average_rewards(&self, rewards: &[f64]) -> Result<Guaranteed<Vec<f64>>> {
        let (weights, scale) = (self.weights(), check::values(REWARDS, rewards, self.states())?);
        let (mut gains, mut bound) = (Vec::new(), 0.0_f64);
        self.for_each_equilibrium(|class, shares, guarantee| {
            let terms: Vec<f64> = (0..class.states())
                .map(|member| shares[member] * rewards[class.node(member)])
                .collect();
            gains.push(pairwise_sum(&terms).clamp(-scale, scale));
            bound = bound.max(guarantee.l1_bound());
        })?;
        let mixed = if has_both_signs(rewards) { ROUNDING } else { 0.0 };
        let of_gains = Uncertainty { absolute: (bound + mixed) * scale, ..Uncertainty::NONE };
        if let [gain] = gains[..] {
            return Ok(Guaranteed::new(
                vec![gain; weights.states],
                of_gains.guarantee(&[gain.abs()]),
            ));
        }
        let classes = closed_classes(weights).0;
        let mut passage = Passage::until_closed(weights, &classes);
        let mut parts = passage.table(2)?;
        let prize = |stop: usize| classes[stop].map(|class| by_sign(gains[class as usize]));
        let uncertainty = passage.earn(&mut parts, prize, Wide::ZERO)? + of_gains;
        Ok(net(&parts[..2 * weights.states], uncertainty))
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
        check::values(REWARDS, rewards, self.states())?;
        let usable = discount == 0.0 || (1e-100..1.0).contains(&discount);
        Error::check_setting(
            "the discount",
            discount,
            usable,
            "0, or at least 1e-100 and below 1",
        )?;
        if discount == 0.0 {
            return Ok(Guaranteed::new(rewards.to_vec(), Guarantee::Entrywise));
        }
        let mut passage = Passage::new(self.weights(), &vec![false; self.weights().nodes()]);
        passage.order.ending = (1.0 - discount) / discount;
        let (parts, uncertainty) = passage.signed_sums(rewards, discount)?;
        Ok(net(&parts[..2 * rewards.len()], uncertainty))
    }

    /// The equilibrium, right entry by entry, and the chain stopped at its likeliest state.
    fn anchored(&self) -> Result<(Vec<Wide>, Passage<'_>)> {
        let shares = self.exact_equilibrium()?;
        let anchor = (0..self.states())
            .fold(0, |best, state| if shares[state] > shares[best] { state } else { best });
        let stops: Vec<bool> = (0..shares.len()).map(|node| node == anchor).collect();
        let mut passage = Passage::new(self.weights(), &stops);
        // The answers are differences of terms that can be n times as large.
        passage.tolerance = TIGHT;
        Ok((shares, passage))
    }

    /// Kemeny's constant: the mean steps to a state drawn from the equilibrium, with 0 for being
    /// there already. It is the same from every start.
    ///
    /// It always eliminates, at about four times the cost of an equilibrium, and may lose log₁₀ n
    /// of that one's digits. Beyond the range of `f64` it is `f64::MAX`.
    ///
    /// # Errors
    ///
    /// [`Error::NotIrreducible`], and [`Error::TooLarge`] when elimination does not fit.
    pub fn kemeny_constant(&self) -> Result<f64> {
        self.check_irreducible("Kemeny's constant")?;
        let (shares, mut passage) = self.anchored()?;
        // The visits to j from itself before the anchor are πⱼ times the round trip between them.
        let round_trips = passage.trace()?;
        let inward: Vec<Wide> =
            passage.times()?.0.into_iter().zip(shares).map(|(time, share)| time * share).collect();
        Ok(round_trips.distance(pairwise_sum(&inward)).saturated())
    }

    /// How fast each entry of the equilibrium changes as the chance of moving `from` one state `to`
    /// another rises, and that of staying put falls. Any other change to the row is a sum of these.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchState`], and as [`stationary`](Self::stationary) when it must be right entry
    /// by entry.
    pub fn sensitivity(&self, from: usize, to: usize) -> Result<Guaranteed<Vec<f64>>> {
        check::transition(from, to, 0.0, self.states())?;
        let (shares, mut passage) = self.anchored()?;
        // The flow that is diverted makes the visits that follow `to`, in place of those of `from`.
        let (mut slopes, mut bound) = (vec![0.0; self.states()], 0.0);
        for (start, sign) in [(to, 1.0), (from, -1.0)] {
            let mut visits = passage.table(1)?;
            visits[start] = shares[from];
            let uncertainty = passage.visit(&mut visits)?;
            visits[passage.order.nodes[0] as usize] = Wide::ZERO;
            let time = pairwise_sum(&visits[..self.states()]);
            let name = "the sensitivity";
            Error::check_setting(
                name,
                time.to_f64(),
                time.to_f64() < 1e300,
                "within the range of f64",
            )?;
            for ((slope, visits), &share) in slopes.iter_mut().zip(visits).zip(&shares) {
                *slope += sign * (visits.to_f64() - (time * share).to_f64());
            }
            bound += 2.0 * uncertainty.at_most(time.to_f64());
        }
        Ok(Guaranteed::new(slopes, Guarantee::L1(bound)))
    }

    /// The limit of t times the variance of the average of `values` over t steps. Divided by their
    /// variance in equilibrium, it is the steps that one effective draw takes.
    ///
    /// ```
    /// use ergodic::{ndarray::array, prelude::*};
    ///
    /// let sticky = MarkovChain::from_rows(array![[0.9, 0.1], [0.1, 0.9]])?;
    /// assert!((sticky.asymptotic_variance(&[-1.0, 1.0])? - 9.0).abs() < 1e-13);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`average_rewards`](Self::average_rewards) for the values, and as
    /// [`stationary`](Self::stationary) when it must be right entry by entry.
    pub fn asymptotic_variance(&self, values: &[f64]) -> Result<f64> {
        check::values("the list of values", values, self.states())?;
        let (shares, mut passage) = self.anchored()?;
        // Taken from the likeliest state's value, a mean that is nearly that one keeps its digits.
        let likeliest = values[passage.order.nodes[0] as usize];
        let mut centred: Vec<f64> =
            values.iter().map(|value| value / 4.0 - likeliest / 4.0).collect();
        let terms: Vec<f64> =
            centred.iter().zip(&shares).map(|(value, share)| value * share.to_f64()).collect();
        let mean = pairwise_sum(&terms);
        centred.iter_mut().for_each(|value| *value -= mean);

        // With g the sum of f until the anchor, the variance is the mean of 2fg − f².
        let (sums, mut parts) = (passage.signed_sums(&centred, 1.0)?.0, [vec![], vec![]]);
        for ((value, sums), share) in centred.into_iter().zip(sums.chunks_exact(2)).zip(shares) {
            let (sign, size) = by_sign(value);
            parts[0].push(share * size * (sums[sign] + sums[sign]));
            parts[1].push(share * size * (sums[1 - sign] + sums[1 - sign] + size));
        }
        let [gains, losses] = parts.map(|terms| pairwise_sum(&terms));
        Ok(if gains > losses { (gains.distance(losses) * 16.0.into()).saturated() } else { 0.0 })
    }
}

const REWARDS: &str = "the list of rewards";

fn has_both_signs(values: &[f64]) -> bool {
    values.iter().any(|&value| value > 0.0) && values.iter().any(|&value| value < 0.0)
}

/// Gains go in column 0 and losses in column 1, so that neither is ever subtracted from.
fn by_sign(value: f64) -> (usize, Wide) {
    (usize::from(value < 0.0), value.abs().into())
}

/// Gains less losses.
fn net(parts: &[Wide], mut uncertainty: Uncertainty) -> Guaranteed<Vec<f64>> {
    let pairs = || parts.as_chunks::<2>().0.iter().map(|&[gain, loss]| (gain, loss));
    let sizes: Vec<f64> = pairs().map(|(gain, loss)| (gain + loss).saturated()).collect();
    if pairs().any(|(gain, loss)| gain > Wide::ZERO && loss > Wide::ZERO) {
        uncertainty.absolute = uncertainty.absolute.max(f64::MIN_POSITIVE);
    }
    let signed = |(gain, loss): (Wide, Wide)| {
        gain.distance(loss).saturated() * if gain < loss { -1.0 } else { 1.0 }
    };
    Guaranteed::new(pairs().map(signed).collect(), uncertainty.guarantee(&sizes))
}

impl Passage<'_> {
    /// The gains and the losses from each node, for `rewards` over `divisor` at each step.
    fn signed_sums(&mut self, rewards: &[f64], divisor: f64) -> Result<(Vec<Wide>, Uncertainty)> {
        let mut parts = self.table(2)?;
        for (parts, &reward) in parts.chunks_exact_mut(2).zip(rewards) {
            let (sign, size) = by_sign(reward);
            parts[sign] = size / divisor.into();
        }
        let uncertainty = self.earn(&mut parts, |_| None, Wide::ZERO)?;
        Ok((parts, uncertainty))
    }
}

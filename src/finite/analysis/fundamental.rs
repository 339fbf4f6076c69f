//! The questions that the fundamental matrix answers: Kemeny's constant, the sensitivity of the
//! equilibrium, and the variance in the central limit theorem for an average along a path.

use super::rewards::{by_sign, signed_sums};
use super::total;
use crate::error::{Error, Result};
use crate::finite::model::{Guarantee, Guaranteed, MarkovChain, TransitionMatrix, Weights, check};
use crate::finite::solve::{Expect, Passage, SolveWatch, TIGHT, Work, exact_equilibria};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::pairwise_sum;
use crate::linalg::wide::Wide;

/// A chain stopped at its likeliest state, which stands in for its fundamental matrix.
struct Anchored<'a> {
    /// The equilibrium, right entry by entry.
    shares: Vec<Wide>,
    anchor: usize,
    passage: Passage<'a>,
}

impl<'a> Anchored<'a> {
    fn new(weights: Weights<'a>, watch: &'a SolveWatch<'a>) -> Result<Self> {
        let shares = exact_equilibria(weights, Expect::One, watch)?;
        let anchor = Wide::position_of_largest(&shares[..weights.states]);
        let stops: Vec<bool> = (0..shares.len()).map(|node| node == anchor).collect();
        // The answers are differences of terms that can be n times as large.
        Ok(Self { shares, anchor, passage: Passage::new(weights, &stops, watch).within(TIGHT) })
    }
}

impl<M: TransitionMatrix> MarkovChain<M> {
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
        let watch = &SolveWatch::of(self, "finding Kemeny's constant", Work::Stationary)?;
        watch.require_elimination()?;
        self.check_irreducible("Kemeny's constant")?;
        let Anchored { shares, mut passage, .. } = Anchored::new(self.weights(), watch)?;
        // The visits to j from itself before the anchor are πⱼ times the round trip between them.
        let round_trips = passage.trace()?;
        let inward = passage.times()?.0.into_iter().zip(shares).map(|(time, share)| time * share);
        Ok(round_trips.distance(total(inward)).saturated())
    }

    /// How fast each entry of the equilibrium changes as the chance of moving `from` one state `to`
    /// another rises, and that of staying put falls. Any other change to the row is a sum of these.
    ///
    /// ```
    /// use ergodic::{ndarray::array, prelude::*};
    ///
    /// // The share of state 1 is p / (p + 0.4), where p is the chance of moving there.
    /// let market = MarkovChain::from_rows(array![[0.7, 0.3], [0.4, 0.6]])?;
    /// assert!((market.sensitivity(0, 1)?[1] - 0.4 / 0.49).abs() < 1e-14);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchState`], and as [`stationary`](Self::stationary) when it must be right entry
    /// by entry.
    pub fn sensitivity(&self, from: usize, to: usize) -> Result<Guaranteed<Vec<f64>>> {
        check::transition(from, to, 0.0, self.states())?;
        let watch = &SolveWatch::of(self, "finding the sensitivity", Work::Stationary)?;
        let Anchored { shares, anchor, mut passage } = Anchored::new(self.weights(), watch)?;
        // The flow that is diverted makes the visits that follow `to`, in place of those of `from`.
        let (mut slopes, mut bound) = (vec![0.0; self.states()], 0.0);
        for (start, sign) in [(to, 1.0), (from, -1.0)] {
            let mut visits = passage.table(1)?;
            visits[start] = shares[from];
            let uncertainty = passage.solve_left(&mut visits)?;
            visits[anchor] = Wide::ZERO;
            let time = pairwise_sum(&visits[..self.states()]);
            let steps = time.to_f64();
            Error::check_setting(
                "the sensitivity",
                steps,
                steps < 1e300,
                "within the range of f64",
            )?;
            for ((slope, visits), &share) in slopes.iter_mut().zip(visits).zip(&shares) {
                *slope += sign * (visits.to_f64() - (time * share).to_f64());
            }
            bound += 2.0 * uncertainty.at_most(steps);
        }
        Ok(Guaranteed::new(slopes, watch.vouch(Guarantee::L1(bound))?))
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
        let watch = &SolveWatch::of(self, "finding the asymptotic variance", Work::Stationary)?;
        let Anchored { shares, anchor, mut passage } = Anchored::new(self.weights(), watch)?;
        // Taken from the likeliest state's value, a mean that is nearly that one keeps its digits.
        let likeliest = values[anchor];
        let mut centred: Vec<f64> =
            values.iter().map(|value| value / 4.0 - likeliest / 4.0).collect();
        let mean = total(centred.iter().zip(&shares).map(|(value, share)| value * share.to_f64()));
        centred.iter_mut().for_each(|value| *value -= mean);

        // With g the sum of f until the anchor, the variance is the mean of 2fg − f².
        let (sums, mut parts) = (signed_sums(&mut passage, &centred, 1.0)?.0, [vec![], vec![]]);
        for ((value, sums), share) in centred.into_iter().zip(sums.chunks_exact(2)).zip(shares) {
            let (sign, size) = by_sign(value);
            parts[0].push(share * size * (sums[sign] + sums[sign]));
            parts[1].push(share * size * (sums[1 - sign] + sums[1 - sign] + size));
        }
        let [gains, losses] = parts.map(|terms| pairwise_sum(&terms));
        Ok(if gains > losses { (gains.distance(losses) * 16.0.into()).saturated() } else { 0.0 })
    }
}

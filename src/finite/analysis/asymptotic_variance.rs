//! The variance in the central limit theorem for an average along a path.

use super::anchored::Anchored;
use super::rewards::{by_sign, signed_sums};
use crate::error::Result;
use crate::finite::model::{MarkovChain, TransitionMatrix, check};
use crate::finite::solve::{SolveWatch, Work};
use crate::linalg::vector::pairwise_sum;

impl<M: TransitionMatrix> MarkovChain<M> {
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
        let terms: Vec<f64> =
            centred.iter().zip(&shares).map(|(value, share)| value * share.to_f64()).collect();
        let mean = pairwise_sum(&terms);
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

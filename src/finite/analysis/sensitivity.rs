//! How the stationary distribution responds to a change of one probability.

use super::anchored::Anchored;
use crate::error::{Error, Result};
use crate::finite::model::{Guarantee, Guaranteed, MarkovChain, TransitionMatrix, check};
use crate::finite::solve::{SolveWatch, Work};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::pairwise_sum;
use crate::linalg::wide::Wide;

impl<M: TransitionMatrix> MarkovChain<M> {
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
        Ok(Guaranteed::new(slopes, watch.vouch(Guarantee::L1(bound))?))
    }
}

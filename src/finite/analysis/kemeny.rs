//! Kemeny's constant.

use super::anchored::Anchored;
#[cfg(doc)]
use crate::Error;
use crate::error::Result;
use crate::finite::model::{MarkovChain, TransitionMatrix};
use crate::finite::solve::{SolveWatch, Work};
use crate::linalg::vector::pairwise_sum;
use crate::linalg::wide::Wide;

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
        let inward: Vec<Wide> =
            passage.times()?.0.into_iter().zip(shares).map(|(time, share)| time * share).collect();
        Ok(round_trips.distance(pairwise_sum(&inward)).saturated())
    }
}

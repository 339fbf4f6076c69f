//! The distribution after some steps.

use crate::error::{Error, Result};
use crate::finite::model::{
    Guarantee, MarkovChain, Probabilities, StateDistribution, TransitionMatrix,
};
use crate::finite::solve::{Horizon, Propagator, SolveWatch, Work};
use crate::linalg::vector::normalise;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// The distribution `steps` steps after `start`.
    ///
    /// It costs O(steps × entries), or O(n³ log steps) by repeated squaring where that is less and
    /// the chain is dense or has at most 2,048 states. Each power is rescaled, so nothing drifts.
    /// After thousands of single steps, or fewer where many moves lead to one state, the result's
    /// `guarantee()` is a relative bound that allows for their rounding.
    ///
    /// ```
    /// use ergodic::{ndarray::array, prelude::*};
    ///
    /// let flip = MarkovChain::from_rows(array![[0.0, 1.0], [1.0, 0.0]])?;
    /// assert_eq!(flip.evolve(&PointMass::new(2, 0)?, 1_000_000_000_001)?[1], 1.0);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`distributions`](Self::distributions), and [`Error::TooLarge`] when the work would
    /// exceed 10¹² multiplications outside a matrix product.
    pub fn evolve(&self, start: &impl StateDistribution, steps: u64) -> Result<Probabilities> {
        let watch = &SolveWatch::of(self, "evolving the distribution", Work::Evolution)?;
        let start = checked_start(self.states(), start)?;
        Propagator::new(self, watch).evolve(start, Horizon::Steps(steps))
    }

    /// The endless sequence of distributions: `start` itself, then one step later, and so on. Each
    /// costs one pass over the entries.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`] when `start` has another number of states, and the errors of
    /// [`Probabilities::new`] when it is not a distribution.
    pub fn distributions(&self, start: &impl StateDistribution) -> Result<Distributions<'_, M>> {
        let current = checked_start(self.states(), start)?.into_vec();
        let (spare, rounding) = (current.clone(), self.weights().step_rounding());
        Ok(Distributions {
            chain: self,
            current,
            spare,
            start: start.guarantee(),
            rounding,
            taken: 0,
        })
    }
}

/// The probabilities of a `start` for a chain with so many `states`.
pub(crate) fn checked_start(
    states: usize,
    start: &impl StateDistribution,
) -> Result<Probabilities> {
    Error::check_length("the start", states, start.states())?;
    start.to_probabilities()
}

/// The successive distributions of a chain. See [`MarkovChain::distributions`].
#[derive(Clone, Debug)]
pub struct Distributions<'a, M: TransitionMatrix> {
    chain: &'a MarkovChain<M>,
    current: Vec<f64>,
    spare: Vec<f64>,
    start: Guarantee,
    /// The relative error that a step may add.
    rounding: f64,
    taken: u64,
}

impl<M: TransitionMatrix> Iterator for Distributions<'_, M> {
    type Item = Probabilities;

    fn next(&mut self) -> Option<Probabilities> {
        let mut guarantee = self.start;
        if self.taken > 0 {
            self.chain.push(&self.current, &mut self.spare);
            std::mem::swap(&mut self.current, &mut self.spare);
            normalise(&mut self.current);
            guarantee = guarantee.after_steps(self.taken as f64 * self.rounding, 0.0);
        }
        self.taken += 1;
        Some(Probabilities::trusted(self.current.clone()).with_guarantee(guarantee))
    }
}

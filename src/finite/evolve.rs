//! The distribution after some steps.

use super::chain::MarkovChain;
use super::distribution::StateDistribution;
use super::matrix::TransitionMatrix;
use super::probabilities::{Guarantee, Probabilities};
use super::weights::Weights;
use crate::error::{Error, Result};
use crate::linalg::powers::chances_times;
use crate::linalg::vector::normalise;
use crate::support::memory;

/// The most states for which the powers of a sparse matrix may be formed: two arrays of 32 MiB.
pub(super) const MOST_SQUARED: usize = 2048;

/// How many multiplications of a matrix product take as long as one entry of a step.
const PRODUCT_SPEED: f64 = 32.0;

/// Steps times entries: about a quarter of an hour.
pub(super) const MOST_WORK: f64 = 1e12;

/// What stepping and squaring cost, in entries read.
impl Weights<'_> {
    pub(super) fn step_cost(&self) -> f64 {
        (self.entries + self.states + 16) as f64
    }

    pub(super) fn product_cost(&self) -> f64 {
        let states = self.states as f64;
        states.powi(3) / PRODUCT_SPEED + 4.0 * states.powi(2) + 256.0
    }

    /// Whether n² numbers are few, or no more than the chain has anyway.
    pub(super) fn may_square(&self) -> bool {
        self.states <= MOST_SQUARED || self.entries as f64 >= (self.states as f64).powi(2) / 32.0
    }
}

impl<M: TransitionMatrix> MarkovChain<M> {
    /// The distribution `steps` steps after `start`.
    ///
    /// It costs O(steps × entries), or O(n³ log steps) by repeated squaring where that is less and
    /// the chain is dense or has at most 2,048 states. Each power is rescaled, so nothing drifts.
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
        let mut sequence = self.distributions(start)?;
        let (states, weights) = (self.states(), self.weights());
        let stepping = steps as f64 * weights.step_cost();
        let squaring = weights.product_cost() * f64::from(u64::BITS - steps.leading_zeros());
        if squaring < stepping && weights.may_square() {
            memory::check("the powers of a matrix", 16.0 * (states as f64).powi(2))?;
            let matrix = self.to_array()?.into_raw_vec_and_offset().0;
            apply_power(matrix, steps, &mut sequence.current);
        } else if stepping > MOST_WORK {
            return Err(Error::TooLarge {
                what: "stepping this chain so far (`stationary()` gives the long run)",
                needed: stepping,
                limit: MOST_WORK,
                unit: "multiplications",
            });
        } else {
            (0..steps).for_each(|_| sequence.advance());
        }
        Ok(Probabilities::trusted(sequence.current).with_guarantee(sequence.guarantee))
    }

    /// The endless sequence of distributions: `start` itself, then one step later, and so on. Each
    /// costs one pass over the entries.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`] when `start` has another number of states, and the errors of
    /// [`Probabilities::new`] when it is not a distribution.
    pub fn distributions(&self, start: &impl StateDistribution) -> Result<Distributions<'_, M>> {
        Error::check_length("the start", self.states(), start.states())?;
        Ok(Distributions {
            chain: self,
            current: start.to_probabilities()?.into_vec(),
            next: vec![0.0; self.states()],
            // A step never increases an L1 distance.
            guarantee: start.guarantee(),
            started: false,
        })
    }
}

fn apply_power(mut power: Vec<f64>, mut steps: u64, distribution: &mut Vec<f64>) {
    let states = distribution.len();
    while steps > 0 {
        if steps % 2 == 1 {
            *distribution = chances_times(distribution, &power, states, 0.0);
        }
        steps /= 2;
        if steps > 0 {
            power = chances_times(&power, &power, states, 0.0);
        }
    }
}

/// The successive distributions of a chain. See [`MarkovChain::distributions`].
#[derive(Clone, Debug)]
pub struct Distributions<'a, M: TransitionMatrix> {
    chain: &'a MarkovChain<M>,
    current: Vec<f64>,
    next: Vec<f64>,
    guarantee: Guarantee,
    started: bool,
}

impl<M: TransitionMatrix> Distributions<'_, M> {
    fn advance(&mut self) {
        self.chain.push(&self.current, &mut self.next);
        normalise(&mut self.next);
        std::mem::swap(&mut self.current, &mut self.next);
    }
}

impl<M: TransitionMatrix> Iterator for Distributions<'_, M> {
    type Item = Probabilities;

    fn next(&mut self) -> Option<Probabilities> {
        if std::mem::replace(&mut self.started, true) {
            self.advance();
        }
        Some(Probabilities::trusted(self.current.clone()).with_guarantee(self.guarantee))
    }
}

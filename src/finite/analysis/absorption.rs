//! Where a chain ends up, how long that takes, and what it visits on the way.

use ndarray::Array2;

use super::evolve::checked_start;
use super::hitting::{TARGETS, at_most_one};
#[cfg(doc)]
use crate::Error;
use crate::error::Result;
use crate::finite::graph::closed_class_numbers;
use crate::finite::model::{
    Guarantee, Guaranteed, MarkovChain, Probabilities, StateDistribution, TransitionMatrix, Weights,
};
use crate::finite::solve::{Passage, ROUNDING, SolveWatch, Uncertainty, Work};
use crate::linalg::scalar::Scalar;
use crate::linalg::wide::Wide;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// The chance of ending in each closed class: a row for each state, and a column for each of
    /// [`closed_classes`](crate::finite::Structure::closed_classes).
    ///
    /// It costs one factorisation and a solve for each class. For one start, [`limit`](Self::limit)
    /// needs a single solve.
    ///
    /// ```
    /// use ergodic::{ndarray::array, prelude::*};
    ///
    /// let loan = MarkovChain::from_rows(array![[0.9, 0.08, 0.02], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])?;
    /// assert!((loan.absorption_probabilities()?[[0, 1]] - 0.2).abs() < 1e-15);
    /// assert!((loan.absorption_times()?[0] - 10.0).abs() < 1e-14);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] when the table cannot fit in memory, or when an iteration proves too
    /// little and elimination does not fit.
    pub fn absorption_probabilities(&self) -> Result<Guaranteed<Array2<f64>>> {
        let watch = &SolveWatch::of(self, "finding the absorption probabilities", Work::Passage)?;
        let (classes, count) = closed_class_numbers(self.weights());
        let mut passage = Passage::until_closed(self.weights(), &classes, watch);
        let mut chances = passage.table(count)?;
        let prize = |stop: usize| classes[stop].map(|class| (class as usize, 1.0.into()));
        let uncertainty = passage.solve_right(&mut chances, prize, Wide::ZERO)?;
        let chances = uncertainty.of(at_most_one(&mut chances[..self.states() * count]));
        let guarantee = chances.guarantee();
        let table = Array2::from_shape_vec((self.states(), count), chances.into_values());
        Ok(Guaranteed::new(table.expect("the sizes agree"), guarantee))
    }

    /// From each state, the mean number of steps until the chain is in a closed class.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] when an iteration proves too little and elimination does not fit.
    pub fn absorption_times(&self) -> Result<Guaranteed<Vec<f64>>> {
        let watch = &SolveWatch::of(self, "finding the absorption times", Work::Passage)?;
        let classes = closed_class_numbers(self.weights()).0;
        let (times, uncertainty) =
            Passage::until_closed(self.weights(), &classes, watch).times()?;
        Ok(uncertainty.of(&times[..self.states()]))
    }

    /// The mean number of times that each state is ever visited from `start`, which counts as a
    /// visit. It is infinite in the closed classes that can be reached. From one state, this is a row
    /// of the fundamental matrix.
    ///
    /// # Errors
    ///
    /// As [`absorption_times`](Self::absorption_times), and as
    /// [`distributions`](Self::distributions) for the start.
    #[doc(alias = "fundamental_matrix")]
    pub fn expected_visits(&self, start: &impl StateDistribution) -> Result<Guaranteed<Vec<f64>>> {
        visits(self, start, &vec![false; self.weights().nodes()])
    }

    /// As [`expected_visits`](Self::expected_visits), until the chain is in `targets`. Those get 0.
    ///
    /// # Errors
    ///
    /// As `expected_visits` and [`hitting_probabilities`](Self::hitting_probabilities).
    pub fn expected_visits_before(
        &self,
        start: &impl StateDistribution,
        targets: &[usize],
    ) -> Result<Guaranteed<Vec<f64>>> {
        visits(self, start, &self.weights().marked(targets, TARGETS)?)
    }
}

fn visits(
    chain: &MarkovChain<impl TransitionMatrix>,
    start: &impl StateDistribution,
    stops: &[bool],
) -> Result<Guaranteed<Vec<f64>>> {
    let (weights, watch) =
        (chain.weights(), &SolveWatch::of(chain, "finding the expected visits", Work::Passage)?);
    let mut visits = node_masses(weights, &checked_start(weights.states, start)?);
    let uncertainty = Passage::new(weights, stops, watch).solve_left(&mut visits)?;
    let counted =
        |(visits, &is_stop): (&Wide, &bool)| if is_stop { 0.0 } else { visits.saturated() };
    let visits: Vec<f64> = visits[..weights.states].iter().zip(stops).map(counted).collect();
    let total: f64 = visits.iter().filter(|visits| visits.is_finite()).sum();
    let bound = Guarantee::L1(uncertainty.absolute + ROUNDING * total);
    Ok(Guaranteed::new(
        visits,
        if uncertainty == Uncertainty::NONE { Guarantee::Entrywise } else { bound },
    ))
}

/// The probabilities of `start`, for each node.
pub(super) fn node_masses(weights: Weights<'_>, start: &Probabilities) -> Vec<Wide> {
    (0..weights.nodes()).map(|node| start.probability(node).into()).collect()
}

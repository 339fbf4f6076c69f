//! Where a chain ends up, how long that takes, and what it visits on the way.

use ndarray::Array2;

use super::hitting::{TARGETS, at_most_one, marked};
use super::uncertainty::ROUNDING;
use super::{Passage, Uncertainty};
use crate::error::{Error, Result};
use crate::finite::chain::MarkovChain;
use crate::finite::classes::Classes;
use crate::finite::distribution::StateDistribution;
use crate::finite::guaranteed::Guaranteed;
use crate::finite::matrix::TransitionMatrix;
use crate::finite::probabilities::Guarantee;
use crate::finite::weights::Weights;
use crate::linalg::{scalar::Scalar, wide::Wide};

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
        let (classes, count) = closed_classes(self.weights());
        let mut passage = Passage::until_closed(self.weights(), &classes);
        let mut chances = passage.table(count)?;
        let prize = |stop: usize| classes[stop].map(|class| (class as usize, 1.0.into()));
        let uncertainty = passage.earn(&mut chances, prize, Wide::ZERO)?;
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
        let classes = closed_classes(self.weights()).0;
        let (times, uncertainty) = Passage::until_closed(self.weights(), &classes).times()?;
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
    pub fn expected_visits(&self, start: &impl StateDistribution) -> Result<Guaranteed<Vec<f64>>> {
        visits(self.weights(), start, &vec![false; self.weights().nodes()])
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
        visits(self.weights(), start, &marked(self.weights(), targets, TARGETS)?)
    }
}

fn visits(
    weights: Weights<'_>,
    start: &impl StateDistribution,
    stops: &[bool],
) -> Result<Guaranteed<Vec<f64>>> {
    let mut visits = masses_of(weights, start)?;
    let uncertainty = Passage::new(weights, stops).visit(&mut visits)?;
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
pub(super) fn masses_of(weights: Weights<'_>, start: &impl StateDistribution) -> Result<Vec<Wide>> {
    Error::check_length("the start", weights.states, start.states())?;
    let mut masses: Vec<Wide> = start.to_probabilities()?.iter().map(|&mass| mass.into()).collect();
    masses.resize(weights.nodes(), Wide::ZERO);
    Ok(masses)
}

/// The closed class of each node that is in one, and how many there are.
pub(super) fn closed_classes(weights: Weights<'_>) -> (Vec<Option<u32>>, usize) {
    let Classes::Several(partition) = Classes::of(weights) else {
        return (vec![Some(0); weights.nodes()], 1);
    };
    let (mut classes, mut count) = (vec![None; weights.nodes()], 0);
    for class in partition.closed_classes(weights) {
        (0..class.len()).for_each(|member| classes[class.node(member)] = Some(count as u32));
        count += 1;
    }
    (classes, count)
}

impl<'a> Passage<'a> {
    pub(super) fn until_closed(weights: Weights<'a>, classes: &[Option<u32>]) -> Self {
        Self::new(weights, &classes.iter().map(Option::is_some).collect::<Vec<_>>())
    }
}

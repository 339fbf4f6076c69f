//! The long run from a given start, for any chain.

use super::absorption::node_masses;
use super::evolve::checked_start;
use crate::error::Result;
use crate::finite::graph::closed_class_numbers;
use crate::finite::model::{
    Guarantee, MarkovChain, Probabilities, StateDistribution, TransitionMatrix, Weights,
};
use crate::finite::solve::{
    Accuracy, Expect, Passage, ROUNDING, SolveWatch, Work, for_each_equilibrium, only_equilibrium,
};
use crate::linalg::vector::{normalise, pairwise_sum};
use crate::linalg::wide::Wide;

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
        let watch = &SolveWatch::of(self, "finding the limit", Work::Stationary)?;
        limit_from(self.weights(), &checked_start(self.states(), start)?, watch)
    }
}

pub(super) fn limit_from(
    weights: Weights<'_>,
    start: &Probabilities,
    watch: &SolveWatch<'_>,
) -> Result<Probabilities> {
    let ((classes, count), accuracy) =
        (closed_class_numbers(weights), Accuracy::USUAL.unless_set(watch.solver));
    if count == 1 {
        return Ok(only_equilibrium(weights, accuracy, watch)?.probabilities);
    }
    let mut arrivals = node_masses(weights, start);
    let misplaced =
        Passage::until_closed(weights, &classes, watch).solve_left(&mut arrivals)?.misplaced;
    let (mut limit, mut bound) =
        (vec![0.0; weights.states], 2.0 * misplaced + start.guarantee().l1_bound());
    for_each_equilibrium(weights, Expect::Any, accuracy, watch, &mut |class, found| {
        let shares = found.masses.into_plain();
        let arrived: Vec<Wide> =
            (0..class.len()).map(|member| arrivals[class.node(member)]).collect();
        let mass = pairwise_sum(&arrived).to_f64();
        (0..class.states()).for_each(|member| limit[class.node(member)] = mass * shares[member]);
        bound += mass * found.guarantee.l1_bound();
    })?;
    normalise(&mut limit);
    let guarantee =
        if bound > 0.0 { Guarantee::L1(bound + ROUNDING) } else { Guarantee::Entrywise };
    Ok(Probabilities::trusted(limit).with_guarantee(watch.vouch(guarantee)?))
}

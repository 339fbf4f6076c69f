//! `ContinuousChain`, its rates and its jump chain.

use std::fmt;
use std::sync::{Arc, OnceLock};

use ndarray::Array2;

use crate::error::{Place, Result};
use crate::finite::model::{
    MarkovChain, Solver, StoredMatrix, TransitionMatrix, Using, check, square_of_zeros,
};
use crate::linalg::wide::Wide;

/// A checked Markov chain in continuous time, on the states `0..states()`.
///
/// Any positive rate is a transition, and rates are kept exactly. They may span 336 orders of
/// magnitude. Building takes time and memory in proportion to the entries.
///
/// ```
/// use ergodic::prelude::*;
///
/// // A machine fails once a year, and is repaired in four months.
/// let machine = ContinuousChain::from_rates(2, [(0, 1, 1.0), (1, 0, 3.0)])?;
/// assert!((machine.stationary()?[0] - 0.75).abs() < 1e-15);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "CTMC")]
pub struct ContinuousChain<M = StoredMatrix> {
    /// The chain seen at the ticks of a Poisson clock. Its weights between states are the rates.
    pub(super) ticks: MarkovChain<M>,
    /// The power of two in which those weights measure a rate.
    pub(super) unit: Wide,
    /// The ticks in a unit of time.
    pub(super) clock: Wide,
    pub(super) exit_rates: Arc<[f64]>,
    pub(super) jumps: Arc<OnceLock<MarkovChain>>,
}

impl<M: TransitionMatrix> ContinuousChain<M> {
    /// The same chain, borrowed, with every question answered under the options of `solver`, as by
    /// [`MarkovChain::using`].
    pub fn using<'a>(&'a self, solver: &'a Solver<'a>) -> ContinuousChain<Using<'a, M>> {
        let (exit_rates, jumps) = (Arc::clone(&self.exit_rates), Arc::clone(&self.jumps));
        ContinuousChain {
            ticks: self.ticks.using(solver),
            unit: self.unit,
            clock: self.clock,
            exit_rates,
            jumps,
        }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.exit_rates.len()
    }

    /// The total rate of leaving each state: one over the mean length of a stay.
    pub fn exit_rates(&self) -> &[f64] {
        &self.exit_rates
    }

    /// Calls `visit(to, rate)` for the rates out of a state. Repeats add.
    ///
    /// # Errors
    ///
    /// [`NoSuchState`](crate::Error::NoSuchState).
    pub fn for_each_rate(&self, from: usize, mut visit: impl FnMut(usize, f64)) -> Result<()> {
        check::state(from, self.states(), || Place::Named("the origin"))?;
        self.ticks.weights().for_each(from, |to, weight| {
            if to != from {
                visit(to, (self.unit * weight.into()).to_f64());
            }
        });
        Ok(())
    }

    /// The rate from one state to another, in time linear in the row. To itself it is 0.
    ///
    /// # Errors
    ///
    /// [`NoSuchState`](crate::Error::NoSuchState).
    pub fn rate(&self, from: usize, to: usize) -> Result<f64> {
        check::transition(from, to, 0.0, self.states())?;
        let mut rate = 0.0;
        self.for_each_rate(from, |next, part| rate += if next == to { part } else { 0.0 })?;
        Ok(rate)
    }

    /// The full generator, with rows that sum to zero.
    ///
    /// # Errors
    ///
    /// [`TooLarge`](crate::Error::TooLarge) when n² numbers cannot fit in memory.
    pub fn to_generator(&self) -> Result<Array2<f64>> {
        let mut generator = square_of_zeros("a dense generator", self.states())?;
        for (from, mut row) in generator.outer_iter_mut().enumerate() {
            row[from] -= self.exit_rates[from];
            self.for_each_rate(from, |to, rate| row[to] += rate)?;
        }
        Ok(generator)
    }

    /// The chain of the states visited, without their times. A state that is never left leads to
    /// itself, and no other does. It is built on first use, and kept.
    pub fn jump_chain(&self) -> &MarkovChain {
        self.jumps.get_or_init(|| {
            let (weights, mut jumps) = (self.ticks.weights(), Vec::new());
            for (from, &rate) in self.exit_rates.iter().enumerate() {
                weights.for_each(from, |to, weight| {
                    jumps.extend((to != from || rate == 0.0).then_some((from, to, weight)));
                });
            }
            MarkovChain::from_transition_weights(self.states(), jumps)
                .expect("each row has a weight, and is only scaled up")
        })
    }
}

impl<M: TransitionMatrix> fmt::Debug for ContinuousChain<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContinuousChain")
            .field("states", &self.states())
            .field("rates", &(self.ticks.weights().entries - self.states()))
            .finish_non_exhaustive()
    }
}

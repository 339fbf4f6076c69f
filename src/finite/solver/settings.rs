//! What a caller can ask of the search for an equilibrium, and what it reports.

use std::fmt;
use std::ops::ControlFlow;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::finite::probabilities::Probabilities;

type Callback<'a> = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync + 'a;

/// The options of `stationary_with`, on a [`MarkovChain`](crate::finite::MarkovChain) or a
/// [`PageRank`](crate::finite::PageRank). Setters never fail: a bad setting is an error when the
/// work starts.
///
/// ```
/// use ergodic::{finite::Method, ndarray::array, prelude::*};
///
/// let market = MarkovChain::from_rows(array![[0.7, 0.3], [0.4, 0.6]])?;
/// let solver = Solver::new().method(Method::Iteration).tolerance(1e-11);
/// let solution = market.stationary_with(&solver)?;
/// assert_eq!(solution.method, Method::Iteration);
/// assert!(matches!(solution.probabilities.guarantee(), Guarantee::L1(bound) if bound <= 1e-11));
/// # Ok::<(), ergodic::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Solver<'a> {
    pub(in crate::finite) method: Option<Method>,
    pub(in crate::finite) tolerance: Option<f64>,
    pub(in crate::finite) entrywise: bool,
    pub(in crate::finite) guess: Option<&'a Probabilities>,
    pub(super) memory_limit: Option<usize>,
    pub(super) time_limit: Option<Duration>,
    pub(super) progress: Option<std::sync::Arc<Callback<'a>>>,
}

impl<'a> Solver<'a> {
    /// The options of plain `stationary()`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses this method and no other. By default elimination is used where it is cheap, and where
    /// iteration fails.
    pub fn method(self, method: Method) -> Self {
        Self { method: Some(method), ..self }
    }

    /// The most L1 error that an iteration may leave, from 1e-12 to 1. The default is 1e-9, and
    /// 1e-10 for PageRank.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Demands [`Guarantee::Entrywise`](crate::finite::Guarantee::Entrywise). An iteration gives it
    /// by proving each entry to 1e-13 of itself, where it can, which takes about twice as long.
    pub fn entrywise(self) -> Self {
        Self { entrywise: true, ..self }
    }

    /// Starts an iteration here, as from the equilibrium of a similar chain.
    pub fn guess(self, guess: &'a Probabilities) -> Self {
        Self { guess: Some(guess), ..self }
    }

    /// Rules out any method that is predicted to need more bytes than this, beyond the chain's own.
    /// The default is the machine's memory.
    pub fn memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    /// Stops at the first look at the clock after this long. Looks come after each pass over the
    /// matrix or block of an elimination; ordering a sparse chain is not interrupted.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Calls `report` at each look at the clock, from any thread. `ControlFlow::Break` cancels.
    pub fn progress(self, report: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'a) -> Self {
        Self { progress: Some(std::sync::Arc::new(report)), ..self }
    }

    pub(super) fn check(&self, states: usize) -> Result<()> {
        if let Some(tolerance) = self.tolerance {
            let allowed = (1e-12..=1.0).contains(&tolerance);
            Error::check_setting("the tolerance", tolerance, allowed, "from 1e-12 to 1")?;
        }
        Error::check_length("the guess", states, self.guess.map_or(states, |guess| guess.len()))
    }
}

impl fmt::Debug for Solver<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver")
            .field("method", &self.method)
            .field("tolerance", &self.tolerance)
            .field("entrywise", &self.entrywise)
            .field("memory_limit", &self.memory_limit)
            .field("time_limit", &self.time_limit)
            .finish_non_exhaustive()
    }
}

/// A way to find an equilibrium.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Elimination without subtraction, which gets every entry right.
    Elimination,
    /// An iteration that proves a bound on its error.
    Iteration,
}

/// An equilibrium, and how it was found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The equilibrium. Its `guarantee()` is the accuracy reached.
    pub probabilities: Probabilities,
    /// The method that gave it.
    pub method: Method,
    /// The steps of iteration taken, each one or a few passes over the matrix.
    pub steps: usize,
}

/// How far a solver has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The method at work.
    pub method: Method,
    /// The time since the start.
    pub elapsed: Duration,
    /// The steps of iteration taken.
    pub steps: usize,
    /// The latest proved bound on the L1 error, which is 2 until there is one.
    pub bound: f64,
}

//! Holds one solve to its limits, and reports its progress.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::time::Instant;

use super::settings::{Method, Progress, Solver};
use crate::error::{Error, Result};
use crate::support::memory;
use crate::support::monitor::Stop;

pub(in crate::finite) struct Watch<'a> {
    pub solver: &'a Solver<'a>,
    pub tolerance: f64,
    /// `None` when nobody is looking at the clock.
    began: Option<Instant>,
    steps: AtomicUsize,
    bound: AtomicU64,
    stop: OnceLock<Stop>,
}

impl<'a> Watch<'a> {
    pub fn new(solver: &'a Solver<'a>, states: usize, default_tolerance: f64) -> Result<Self> {
        solver.check(states).map(|()| Self::unchecked(solver, default_tolerance))
    }

    /// For a question that takes no options.
    pub fn plain(tolerance: f64) -> Self {
        static DEFAULT: LazyLock<Solver<'static>> = LazyLock::new(Solver::new);
        Self::unchecked(&DEFAULT, tolerance)
    }

    fn unchecked(solver: &'a Solver<'a>, default_tolerance: f64) -> Self {
        Self {
            solver,
            tolerance: solver.tolerance.unwrap_or(default_tolerance),
            began: (solver.time_limit.is_some() || solver.progress.is_some()).then(Instant::now),
            steps: AtomicUsize::new(0),
            bound: AtomicU64::new(2.0_f64.to_bits()),
            stop: OnceLock::new(),
        }
    }

    pub fn allow(&self, what: &'static str, bytes: f64) -> Result<()> {
        match self.solver.memory_limit {
            Some(limit) if bytes > limit as f64 => {
                Err(Error::TooLarge { what, needed: bytes, limit: limit as f64, unit: "bytes" })
            }
            _ => memory::check(what, bytes),
        }
    }

    pub fn note_bound(&self, bound: f64) {
        self.bound.store(bound.to_bits(), Relaxed);
    }

    pub fn steps(&self) -> usize {
        self.steps.load(Relaxed)
    }

    /// Counts a step of iteration, and fails if that must be the last.
    pub fn step(&self) -> Result<()> {
        self.steps.fetch_add(1, Relaxed);
        self.goes_on(Method::Iteration);
        self.check()
    }

    /// Looks at the clock and asks the caller. Once false, it stays false.
    pub fn goes_on(&self, method: Method) -> bool {
        let Some(began) = self.began.filter(|_| !self.has_stopped()) else {
            return !self.has_stopped();
        };
        let (elapsed, bound) = (began.elapsed(), f64::from_bits(self.bound.load(Relaxed)));
        let progress = Progress { method, elapsed, steps: self.steps(), bound };
        if self.solver.progress.as_ref().is_some_and(|report| report(progress).is_break()) {
            self.stop.get_or_init(|| Stop::Cancelled);
        } else if self.solver.time_limit.is_some_and(|limit| elapsed >= limit) {
            self.stop.get_or_init(|| Stop::TimeLimit);
        }
        !self.has_stopped()
    }

    pub fn has_stopped(&self) -> bool {
        self.stop.get().is_some()
    }

    /// Fails if the work was stopped, in which case its results mean nothing.
    pub fn check(&self) -> Result<()> {
        self.stop
            .get()
            .map_or(Ok(()), |&reason| Err(Error::Unsolved { reason, bound: 2.0, best: None }))
    }
}

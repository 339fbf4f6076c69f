//! One run of one sampler, and the judge that all share.

use std::cell::OnceCell;

use ergodic::prelude::*;

use crate::Result;
use crate::cache::Cache;
use crate::ideal::Tuned;
use crate::models::{Model, Reference};

pub const CHAINS: usize = 4;

/// The chance of calling a right answer wrong, if its errors are normal.
const FALSE_ALARM: f64 = 1e-3;

/// With fewer effective draws a chain, Monte Carlo errors are too rough to check an answer by.
const FEWEST_EFFECTIVE: f64 = 12.5;

pub type Sample = fn(&Task, u64) -> Result<Outcome>;

#[derive(Clone, Copy)]
pub struct Contestant {
    pub name: &'static str,
    /// Runs with a seed. A peer that is left out of the build has `None`.
    pub sample: Option<Sample>,
}

impl Contestant {
    pub fn run(&self, task: &Task, seed: u64) -> Result<Outcome> {
        self.sample.ok_or_else(|| Cache::lacks(self.name))?(task, seed)
    }

    /// The figures of an earlier run, or else of a new one.
    pub fn recall(
        &self,
        cache: &mut Cache,
        model: &str,
        task: &Task,
        seed: u64,
    ) -> Result<Outcome> {
        let run =
            || self.run(task, seed).map(|run| (run.seconds, run.evaluations, run.ess, run.right));
        let (seconds, evaluations, ess, right) =
            cache.recall((self.name, model, seed), |_| true, run)?;
        Ok(Outcome { seconds, evaluations, ess, right, ..Outcome::default() })
    }
}

/// A model, and how many draws each chain is to keep.
pub struct Task {
    pub model: Model,
    pub reference: Reference,
    pub draws: usize,
    /// Whether to time short runs again.
    pub timed: bool,
    /// Whether to count the warm-up apart, which takes a second run.
    pub detailed: bool,
    pub ideal_walk: OnceCell<Tuned>,
}

#[derive(Clone, Default)]
pub struct Outcome {
    pub seconds: f64,
    /// Warm-up included.
    pub evaluations: f64,
    pub warmup_evaluations: f64,
    pub divergences: f64,
    /// The smallest bulk or tail ESS of any coordinate.
    pub ess: f64,
    /// The worst mean or sd, in Monte Carlo errors, and which it is.
    pub miss: f64,
    pub worst: String,
    pub right: bool,
    pub converged: bool,
    pub note: String,
}

impl Outcome {
    /// A sampler that gives up has no right answer.
    pub fn failed(error: impl ToString) -> Self {
        Self { note: error.to_string(), ..Self::default() }
    }

    pub fn ess_a_second(&self) -> f64 {
        if self.right { self.ess / self.seconds } else { 0.0 }
    }

    pub fn ess_in_1000_evaluations(&self) -> f64 {
        if self.right { 1e3 * self.ess / self.evaluations } else { 0.0 }
    }
}

impl Task {
    pub fn new(name: &str, draws: usize) -> Self {
        let model = Model::named(name);
        let (reference, ideal_walk) = (model.reference(), OnceCell::new());
        Self { model, reference, draws, timed: false, detailed: false, ideal_walk }
    }

    /// Judges draws of the coordinates, which cost `evaluations`.
    pub fn judge(&self, draws: &Draws, evaluations: u64) -> Outcome {
        let summary = draws.summary();
        let ess = summary.parameters().iter().map(|of| of.ess().unwrap_or(0.0));
        let ess = ess.fold(f64::INFINITY, f64::min);
        let miss = match self.model.quantities(draws.view()) {
            Ok(quantities) => self.reference.worst_miss(&quantities),
            Err(error) => return Outcome::failed(error),
        };
        Outcome {
            evaluations: evaluations as f64,
            ess,
            miss: miss.errors,
            worst: miss.to_string(),
            right: miss.errors < self.reference.tolerance(FALSE_ALARM)
                && ess >= FEWEST_EFFECTIVE * draws.tallies().len() as f64,
            converged: summary.verdict().converged(),
            ..Outcome::default()
        }
    }

    /// The result of `work` and its time: the best of three, unless they would take over 0.3 s.
    pub fn time<T>(&self, work: impl Fn() -> T) -> (T, f64) {
        let once = || {
            let start = std::time::Instant::now();
            (work(), start.elapsed().as_secs_f64())
        };
        let (result, seconds) = once();
        let repeats = if self.timed && seconds < 0.1 { 2 } else { 0 };
        (result, (0..repeats).map(|_| once().1).fold(seconds, f64::min))
    }
}

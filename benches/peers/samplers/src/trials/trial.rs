//! One run of one sampler on one hard target, timed in CPU seconds so that a busy machine will do.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use cpu_time::ProcessTime;
use ergodic::prelude::*;
use serde::{Deserialize, Serialize};

use crate::hard::{Score, Target};
use crate::{Options, Result};

/// A sampler.
pub struct Entrant {
    pub name: &'static str,
    pub suits: fn(&Target) -> bool,
    /// A peer that is left out of the build has `None`.
    pub sample: Option<fn(&Trial) -> Answer>,
}

/// `&Trial` is the target's density, counted.
pub struct Trial<'a> {
    pub target: &'a Target,
    pub seed: u64,
    /// The length of our chains, if it is fixed.
    pub draws: Option<usize>,
    pub clock: Clock,
    evaluations: AtomicU64,
}

#[derive(Clone, Copy)]
pub struct Clock {
    wall: Instant,
    cpu: ProcessTime,
    limit: f64,
}

/// What a sampler hands in. Scoring comes after the clock has stopped.
pub enum Answer {
    Passed(Box<dyn FnOnce(&Target) -> Score>),
    Refused(String),
    Late,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Right,
    Refused,
    Late,
    Wrong,
}

/// A trial's result. Only a run that passed has an ESS and errors.
#[derive(Serialize, Deserialize)]
pub struct Mark {
    pub ending: Ending,
    pub seconds: f64,
    /// Warm-up, probes and search included.
    pub evaluations: f64,
    pub ess: f64,
    pub errors: f64,
    /// The worst estimate, or the reason for a refusal.
    pub note: String,
}

impl Entrant {
    pub fn run(&self, target: &Target, seed: u64, options: &Options) -> Result<Mark> {
        let sample = self.sample.ok_or_else(|| crate::cache::Cache::lacks(self.name))?;
        let clock = Clock { wall: Instant::now(), cpu: ProcessTime::now(), limit: options.limit };
        let trial = Trial { target, seed, draws: options.draws, clock, evaluations: 0.into() };
        let (answer, seconds) = (sample(&trial), clock.seconds());
        let (ending, Score { ess, errors, worst }) = match answer {
            Answer::Passed(score) => {
                let score = score(target);
                (if score.is_right() { Ending::Right } else { Ending::Wrong }, score)
            }
            Answer::Refused(worst) => (Ending::Refused, Score { worst, ..Score::default() }),
            Answer::Late => (Ending::Late, Score::default()),
        };
        // JSON has no infinity.
        let (evaluations, errors) = (trial.evaluations.into_inner() as f64, errors.min(1e6));
        Ok(Mark { ending, seconds, evaluations, ess, errors, note: worst })
    }
}

impl Clock {
    fn seconds(self) -> f64 {
        self.cpu.elapsed().as_secs_f64()
    }

    pub fn is_late(self) -> bool {
        // The wall clock is far cheaper to read, and on one thread it is never behind.
        self.wall.elapsed().as_secs_f64() > self.limit && self.seconds() > self.limit
    }
}

impl Answer {
    pub fn passed(draws: Draws) -> Self {
        Self::Passed(Box::new(move |target| Score::of(&draws, target)))
    }
}

impl Trial<'_> {
    /// One thread does all the work, so the count needs no lock.
    fn count(&self) {
        self.evaluations.store(self.evaluations.load(Relaxed) + 1, Relaxed);
    }
}

impl TargetDensity<[f64]> for &Trial<'_> {
    fn log_density(&self, x: &[f64]) -> f64 {
        self.count();
        self.target.log_density(x)
    }
}

impl GradientDensity for &Trial<'_> {
    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.count();
        self.target.log_density_and_gradient(x, gradient)
    }
}

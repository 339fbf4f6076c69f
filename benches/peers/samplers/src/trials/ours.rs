//! Our samplers, with their default settings.

use std::ops::ControlFlow;

use ergodic::Error;
use ergodic::prelude::*;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::trial::{Answer, Entrant, Trial};
use crate::hard::{Score, Target};

macro_rules! chains {
    ($name:literal, $new:path, $suits:expr) => {
        Entrant { name: $name, suits: $suits, sample: Some(|trial| sample(&$new(trial), trial)) }
    };
}

pub const OURS: [Entrant; 8] = [
    chains!("Auto::with_gradient", Auto::with_gradient, |_| true),
    chains!("Auto::new", Auto::new, |target| target.dimension <= 110),
    chains!("Nuts", Nuts::new, |_| true),
    chains!("Hmc", Hmc::new, |_| true),
    chains!("RandomWalkMH", RandomWalkMH::new, |target| target.dimension <= 30),
    chains!("Slice", Slice::new, |target| target.dimension <= 30),
    chains!("ParallelTempering", ParallelTempering::new, |target| target.cover.is_some()),
    Entrant { name: "Smc", suits: |target| target.cover.is_some(), sample: Some(smc) },
];

fn sample<S>(sampler: &S, trial: &Trial) -> Answer
where
    S: Sampler<Point = Vec<f64>, State: Send> + Sync,
{
    let (clock, start) = (trial.clock, trial.target.start());
    let run = Run::new().seed(trial.seed).threads(1).progress(move |_| {
        if clock.is_late() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let checked = |draws: Draws| draws.check().map(|()| draws);
    let result = match trial.draws {
        Some(draws) => run.draws(draws).sample(sampler, start).and_then(checked),
        None => run.sample(sampler, start),
    };
    result.map_or_else(failed, Answer::passed)
}

fn failed(error: Error) -> Answer {
    match error {
        Error::Interrupted { .. } => Answer::Late,
        _ => Answer::Refused(error.to_string()),
    }
}

/// `Smc` starts from a normal that covers the modes.
fn smc(trial: &Trial) -> Answer {
    let sd = trial.target.cover.expect("only targets with a cover suit Smc");
    let log_prior = |x: &[f64]| -0.5 * x.iter().map(|x| (x / sd).powi(2)).sum::<f64>();
    let draw = |x: &mut [f64], rng: &mut ChainRng| {
        x.fill_with(|| sd * rng.sample::<f64, _>(StandardNormal))
    };
    let prior = Prior::new(trial.target.dimension, draw, log_prior);
    let smc = Smc::new(prior, |x: &[f64]| trial.log_density(x) - log_prior(x));
    let clock = trial.clock;
    let smc = smc.progress(move |_| {
        if clock.is_late() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    smc.seed(trial.seed).threads(1).sample().map_or_else(failed, |found| {
        Answer::Passed(Box::new(move |target| {
            score(found.particles().ess(), target, |of| match found.expectation(of) {
                Ok(estimate) => (estimate.value, estimate.standard_error),
                Err(_) => (f64::NAN, f64::NAN),
            })
        }))
    })
}

type Quantity<'a> = &'a dyn Fn(&[f64]) -> f64;

/// Scores particles, by the value and the standard error that they `expect` of each quantity.
fn score(ess: f64, target: &Target, expect: impl Fn(Quantity) -> (f64, f64)) -> Score {
    let mut score = Score { ess, ..Score::default() };
    let mut compare = |name: &str, of: Quantity, [true_mean, true_sd]: [f64; 2]| {
        let (mean, error) = expect(of);
        let (variance, its_error) = expect(&|x| (of(x) - mean).powi(2));
        let sd = variance.sqrt();
        score.ess = score.ess.min(variance / (error * error));
        score.compare(format_args!("mean {name}"), mean, true_mean, error);
        score.compare(format_args!("sd {name}"), sd, true_sd, 0.5 * its_error / sd);
    };
    for (i, moments) in target.coordinates.iter().enumerate() {
        compare(&format!("x[{i}]"), &|x| x[i], *moments);
    }
    target.quantities.iter().for_each(|(name, of, moments)| compare(name, of, *moments));
    for (name, event, p) in &target.events {
        let (share, error) = expect(&|x| f64::from(event(x)));
        score.compare(name, share, *p, error.max((p * (1.0 - p) / score.ess).sqrt()));
    }
    score
}

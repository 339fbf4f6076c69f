//! Our samplers, with their default settings.

use ergodic::prelude::*;

use crate::Result;
use crate::outcome::{CHAINS, Contestant, Outcome, Task};

pub const AUTO_GRADIENT: Contestant = Contestant {
    name: "Auto::with_gradient",
    sample: Some(|task, seed| sample(&Auto::with_gradient(&task.model), task, seed)),
};

pub const AUTO: Contestant = Contestant {
    name: "Auto::new",
    sample: Some(|task, seed| sample(&Auto::new(&task.model), task, seed)),
};

pub const NUTS: Contestant = Contestant {
    name: "Nuts",
    sample: Some(|task, seed| sample(&Nuts::new(&task.model), task, seed)),
};

fn sample<S>(sampler: &S, task: &Task, seed: u64) -> Result<Outcome>
where
    S: Sampler<Point = Vec<f64>, State: Send> + Sync,
{
    let starts = Starts::each(task.model.starts(CHAINS, seed));
    let run = |draws| Run::new().draws(draws).seed(seed).threads(1).sample(sampler, starts.clone());
    let (draws, seconds) = match task.time(|| run(task.draws)) {
        (Ok(draws), seconds) => (draws, seconds),
        (Err(error), _) => return Ok(Outcome::failed(error)),
    };
    // The same seed repeats the warm-up.
    let warmup = task.detailed.then(|| run(1).ok()).flatten();
    Ok(Outcome {
        seconds,
        warmup_evaluations: warmup.map_or(0.0, |draws| draws.tally().evaluations as f64),
        divergences: draws.tally().divergences as f64,
        note: draws.description().unwrap_or_default().to_owned(),
        ..task.judge(&draws, draws.tally().evaluations)
    })
}

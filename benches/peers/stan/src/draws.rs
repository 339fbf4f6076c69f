//! The race for effective draws a CPU second.

use cpu_time::ProcessTime;
use ergodic::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cache::Cache;
use crate::cmdstan::Program;
use crate::command::Late;
use crate::posteriors::model;
use crate::table::{figure, geometric_mean, header, median, row};
use crate::{Posterior, Result, data};

/// The ESS of independent draws. A pilot is stopped when even this could not make it the best.
const DRAWS: f64 = 4_000.0;

/// Stan tries its dense metric for at most so many quantities. Its warm-up is too short for more.
const DENSE: usize = 100;

/// The chance that right answers to one model are called too far apart.
const FALSE_ALARM: f64 = 1e-3;

/// What one run gave.
#[derive(Serialize, Deserialize)]
struct Outcome {
    seconds: f64,
    ess: f64,
    converged: bool,
    /// Each quantity's mean and sd, and their Monte Carlo errors if they have any.
    moments: Vec<(String, [f64; 2], [Option<f64>; 2])>,
}

impl Outcome {
    fn new(draws: &Draws, seconds: f64) -> Self {
        let summary = draws.summary();
        let moments = summary.parameters().iter();
        Self {
            seconds,
            ess: summary.min_ess().unwrap_or(0.0),
            converged: summary.verdict().converged(),
            moments: moments
                .map(|of| (of.name.clone(), [of.mean, of.sd], [of.mcse_mean, of.mcse_sd]))
                .collect(),
        }
    }

    fn rate(&self) -> f64 {
        self.ess / self.seconds
    }
}

/// The runs of Stan's best form and metric, and their names. A pilot with a seed of its own picks them.
fn stan(
    (model, quantities): Posterior,
    seeds: u64,
    cache: &mut Cache,
) -> Result<(String, Vec<Outcome>)> {
    let mut run = |metric, program: &Program, seed, limit| {
        let sample = || match program.sample(metric, seed, quantities, limit) {
            Ok((draws, seconds)) => Ok(Some(Outcome::new(&draws, seconds))),
            Err(error) if error.is::<Late>() => Ok(None),
            Err(error) => Err(error),
        };
        cache.recall((metric, &program.form, seed), |_| true, sample)
    };
    let (forms, mut best, mut rate, mut size) = (Program::forms(model)?, None, 0.0, 0);
    for metric in ["diag_e", "dense_e"] {
        for program in &forms {
            if (metric == "diag_e" || size <= DENSE)
                && let Some(pilot) = run(metric, program, 0, DRAWS / rate)?
                && pilot.rate() > rate
            {
                (best, rate, size) = (Some((metric, program)), pilot.rate(), pilot.moments.len());
            }
        }
    }
    let (metric, program) = best.ok_or("no pilot gave draws")?;
    let runs = (1..=seeds).map(|seed| Ok(run(metric, program, seed, f64::INFINITY)?.ok_or(Late)?));
    let form = program.form.split_once('-').map_or("plain", |(_, form)| form);
    Ok((format!("{form}, {metric}"), runs.collect::<Result<_>>()?))
}

/// One run on one thread, from the data as JSON values to the draws. One that fails has no effective draws.
fn ours((name, quantities): Posterior, data: &Value, seed: u64, verbose: bool) -> Result<Outcome> {
    let start = ProcessTime::now();
    let fit = Run::new().draws(1_000).threads(1).seed(seed).fit(&model(name, data)?);
    let seconds = start.elapsed().as_secs_f64();
    let draws = match fit {
        Ok(draws) => draws.select(quantities)?,
        Err(error) => {
            eprintln!("{name}, seed {seed}: {error}");
            return Ok(Outcome { seconds, ess: 0.0, converged: false, moments: Vec::new() });
        }
    };
    let outcome = Outcome::new(&draws, seconds);
    if verbose {
        let (evaluations, sampler) = (draws.tally().evaluations, draws.description().unwrap_or(""));
        eprintln!(
            "{name}, seed {seed}: ESS {:.0} from {evaluations} gradients in {seconds:.4} s. {sampler}",
            outcome.ess
        );
    }
    Ok(outcome)
}

pub fn race(posteriors: &[Posterior], seeds: u64, verbose: bool, cache: &mut Cache) -> Result<()> {
    header([
        "ESS a CPU second",
        "ergodic",
        "ms",
        "Passed",
        "Stan",
        "ms",
        "Passed",
        "Its form",
        "Ratio",
        "Largest gap",
    ]);
    let mut ratios = Vec::new();
    for &posterior in posteriors {
        let (data, (form, theirs)) = (data::read(posterior.0), stan(posterior, seeds, cache)?);
        let own: Vec<_> =
            (1..=seeds).map(|seed| ours(posterior, &data, seed, verbose)).collect::<Result<_>>()?;
        let rate = |runs: &[Outcome]| median(runs.iter().map(Outcome::rate));
        let cells = |runs: &[Outcome]| {
            let passed = runs.iter().filter(|run| run.converged).count();
            let milliseconds = median(runs.iter().map(|run| 1e3 * run.seconds));
            vec![figure(rate(runs)), figure(milliseconds), passed.to_string()]
        };
        let ratio = rate(&own) / rate(&theirs);
        let verdicts = vec![form, format!("{}×", figure(ratio)), largest_gap(&own, &theirs)];
        row([vec![posterior.0.to_owned()], cells(&own), cells(&theirs), verdicts].concat());
        ratios.push(ratio);
    }
    println!("\nThe geometric mean is {}×.", figure(geometric_mean(&ratios)));
    Ok(())
}

/// The mean or sd on which the two sides differ most, over all seeds, in their Monte Carlo errors combined.
fn largest_gap(own: &[Outcome], theirs: &[Outcome]) -> String {
    let finished = |runs| Vec::from_iter(<[Outcome]>::iter(runs).filter(|run| run.ess > 0.0));
    let (own, theirs) = (finished(own), finished(theirs));
    let (Some(first), Some(other)) = (own.first(), theirs.first()) else { return String::new() };
    let quantities = &first.moments;
    assert_eq!(quantities.len(), other.moments.len());
    let gap = |(at, moment): (usize, usize)| {
        let [(own, own_error), (theirs, their_error)] = [&own, &theirs].map(|runs| {
            let (values, errors) = (
                runs.iter().map(|run| run.moments[at].1[moment]),
                runs.iter().map(|run| run.moments[at].2[moment]),
            );
            let error = errors.map(|error| error.unwrap_or(f64::INFINITY)).fold(0.0, f64::hypot);
            (values.sum::<f64>() / runs.len() as f64, error / runs.len() as f64)
        });
        ((own - theirs).abs() / own_error.hypot(their_error), at, moment)
    };
    let gaps = (0..quantities.len()).flat_map(|at| [(at, 0), (at, 1)]).map(gap);
    let (errors, at, moment) =
        gaps.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are quantities");
    // Each of n normal errors is beyond z with a chance under exp(−z²/2).
    let allowed = (2.0 * (2.0 * quantities.len() as f64 / FALSE_ALARM).ln()).sqrt();
    let verdict = if errors < allowed { "" } else { ", **too far**" };
    format!("{errors:.1} ({} {}){verdict}", ["mean", "sd"][moment], quantities[at].0)
}

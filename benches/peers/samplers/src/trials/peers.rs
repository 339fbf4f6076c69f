//! nuts-rs with its default warm-up. It has no stopping rule, so it gets a fixed one, which owes
//! nothing to our verdict.

use ergodic::ndarray::Array3;
use ergodic::prelude::*;
use nuts_rs::{Chain, DiagNutsSettings, LowRankNutsSettings, Settings, WalnutsOptions};
use rand::RngExt;

use super::trial::{Answer, Trial};
use crate::Result;
use crate::hard::Target;
use crate::outcome::CHAINS;

/// The thresholds that Vehtari and others (2021) recommend for four chains.
const R_HAT: f64 = 1.01;
const ESS: f64 = 400.0;

/// A run does not pass with more divergences than this share of its ESS. Chosen by hand.
const DIVERGENT_SHARE: f64 = 0.01;
/// With so many of them it gives up at once. Chosen by hand.
const HOPELESS: usize = 20;

const MOST_KEPT: usize = 4_000;
const MOST_STEPS: usize = 1_000_000;

pub fn diagonal(trial: &Trial) -> Answer {
    sample(&DiagNutsSettings::default(), trial)
}

pub fn low_rank(trial: &Trial) -> Answer {
    sample(&LowRankNutsSettings::default(), trial)
}

pub fn walnuts(trial: &Trial) -> Answer {
    let walnuts = Some(WalnutsOptions::default());
    sample(&DiagNutsSettings { walnuts, ..DiagNutsSettings::default() }, trial)
}

fn sample(settings: &impl Settings, trial: &Trial) -> Answer {
    let run = || -> Result<Answer> {
        let (mut rng, mut chains) = (ChainRng::new(trial.seed), vec![]);
        for index in 0..CHAINS as u64 {
            let math = crate::nuts::math(trial.target.dimension, |x, gradient| {
                gradient.fill(0.0);
                trial.log_density_and_gradient(x, gradient)
            });
            let mut chain = settings.new_chain(index, math, &mut rng)?;
            chain.set_position(&scattered(trial.target, &mut rng))?;
            for _ in 0..settings.hint_num_tune() {
                chain.draw()?;
                if trial.clock.is_late() {
                    return Ok(Answer::Late);
                }
            }
            chains.push(move || Ok(chain.draw().map(|(point, step)| (point, step.diverging))?));
        }
        until_converged(&mut chains, trial)
    };
    run().unwrap_or_else(|error| Answer::Refused(error.to_string()))
}

/// Stan's start, uniform within 2 units. The radius shrinks while walls turn the points away.
fn scattered(target: &Target, rng: &mut ChainRng) -> Vec<f64> {
    let mut points = (0..1_000).map(|tries| {
        let radius = 2.0 * 0.5_f64.powi(tries / 100);
        let parts = target.start().into_iter().zip(&target.units);
        parts.map(|(x, unit)| x + unit * rng.random_range(-radius..radius)).collect::<Vec<_>>()
    });
    points.find(|x| target.log_density(x).is_finite()).unwrap_or_else(|| target.start())
}

/// Doubles the run until it passes. A chain gives its next point, and whether the move diverged.
fn until_converged(
    chains: &mut [impl FnMut() -> Result<(Box<[f64]>, bool)>],
    trial: &Trial,
) -> Result<Answer> {
    let (mut kept, mut wanted, mut thin, mut divergences) = (vec![vec![]; CHAINS], 1_000, 1, 0);
    while wanted * thin < 2 * MOST_STEPS {
        for (chain, kept) in chains.iter_mut().zip(&mut kept) {
            for step in 1..=(wanted - kept.len()) * thin {
                let (point, diverged) = chain()?;
                divergences += usize::from(diverged);
                kept.extend(step.is_multiple_of(thin).then_some(point));
                if trial.clock.is_late() {
                    return Ok(Answer::Late);
                }
            }
        }
        let shape = (CHAINS, wanted, trial.target.dimension);
        let draws = Draws::from_array(Array3::from_shape_fn(shape, |(c, n, i)| kept[c][n][i]))?;
        let summary = draws.summary();
        let (mut ess, mut r_hat) = (f64::INFINITY, 0.0_f64);
        for parameter in summary.parameters() {
            ess = ess.min(parameter.ess().unwrap_or(0.0));
            r_hat = r_hat.max(parameter.r_hat.unwrap_or(f64::INFINITY));
        }
        let is_biased = divergences as f64 > DIVERGENT_SHARE * ess.max(ESS);
        if r_hat < R_HAT && ess >= ESS && !is_biased {
            return Ok(Answer::passed(draws));
        } else if is_biased && divergences >= HOPELESS {
            return Ok(Answer::Refused(format!("{divergences} moves diverged")));
        } else if wanted < MOST_KEPT {
            wanted *= 2;
        } else {
            thin *= 2;
            kept.iter_mut().for_each(|all| *all = all.drain(..).skip(1).step_by(2).collect());
        }
    }
    Ok(Answer::Refused("the chains did not converge".to_owned()))
}

//! A Metropolis move that scales the distance from a centre.
//!
//! A path changes the energy by about √d, so it takes many to climb out along a heavy tail and as many
//! to return. In the logarithm of the distance such a tail is short.

use std::mem::swap;

use super::leapfrog::{Dynamics, EvaluatedPoint};
use crate::error::Result;
use crate::samplers::core::{ChainRng, far_away, passes, ziggurat};
use crate::target::GradientDensity;

/// The sd of the change in the log distance. Chosen by hand: a tail of index ν spans about 1 / ν.
const STRIDE: f64 = 1.0;

pub(super) fn transition<T: GradientDensity>(
    position: &mut EvaluatedPoint,
    proposal: &mut EvaluatedPoint,
    centre: &[f64],
    Dynamics { target, metric, report }: &mut Dynamics<'_, T>,
    rng: &mut ChainRng,
) -> Result<()> {
    let log_factor = STRIDE * ziggurat::draw(rng);
    let factor = log_factor.exp();
    for ((to, from), centre) in proposal.point.iter_mut().zip(&position.point).zip(centre) {
        *to = centre + factor * (from - centre);
    }
    // It can go far beyond where any path does, so a failure there is only a rejection.
    let density =
        &|x: &[f64], gradient: &mut [f64]| target.try_log_density_and_gradient(x, gradient);
    proposal.log_density =
        far_away(density, &proposal.point, &mut proposal.gradient).unwrap_or(f64::NAN);
    report.tally.evaluations += 1;
    report.check_interrupted()?;
    let log_ratio = proposal.log_density - position.log_density + centre.len() as f64 * log_factor;
    if passes(log_ratio, rng) && proposal.gradient.iter().all(|slope| slope.is_finite()) {
        proposal.update_force(metric);
        swap(position, proposal);
    }
    Ok(())
}

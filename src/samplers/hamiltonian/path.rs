//! Transitions along a path whose length is known in advance.

use std::mem::swap;

use super::leapfrog::{Dynamics, Flight, Halt, Leap, Particle, Site};
use crate::error::Result;
use crate::samplers::ChainRng;
use crate::samplers::adapt::acceptance;
use crate::target::GradientDensity;

/// The most steps of a climb. Short paths let the scales follow the slope.
const CLIMBING_STEPS: usize = 6;

/// Proposes the end of a path of `steps` steps.
pub(super) fn transition<T: GradientDensity>(
    site: &mut Site,
    particle: &mut Particle,
    (leap, steps): (Leap, usize),
    dynamics: &mut Dynamics<'_, T>,
    rng: &mut ChainRng,
) -> Result<Flight> {
    let mut flight = particle.launch(site, rng);
    let (mut log_ratio, mut before) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
    while flight.steps < steps && flight.halt.is_none() {
        (before, log_ratio) = (log_ratio, particle.leap(leap, &mut flight, dynamics)?);
    }
    if dynamics.report.accept(log_ratio, rng) {
        swap(site, &mut particle.site);
    }
    // Shorter steps would meet the same wall, so it must not count against them.
    let of_steps = if flight.halt == Some(Halt::Wall) { before } else { log_ratio };
    flight.acceptance = acceptance(of_steps);
    Ok(flight)
}

/// Follows a path while it roughly keeps its energy, with no accept step. One that has gained much
/// density stops at the top, since its speed would carry it far out on the other side.
///
/// The particle is left at the start if the site has moved, and else at the point that was refused.
pub(super) fn climb<T: GradientDensity>(
    site: &mut Site,
    particle: &mut Particle,
    leap: Leap,
    dynamics: &mut Dynamics<'_, T>,
    rng: &mut ChainRng,
) -> Result<Flight> {
    let (start, mut flight) = (site.clone(), particle.launch(site, rng));
    let (much, mut has_moved) = (5.0 + site.point.len() as f64, false);
    while flight.steps < CLIMBING_STEPS {
        let log_ratio = particle.leap(leap, &mut flight, dynamics)?;
        let gain = particle.site.log_density - start.log_density;
        let excess = (log_ratio + 0.2 * gain.max(0.0)).min(0.0);
        let has_overshot = site.log_density - start.log_density > much
            && particle.site.log_density < site.log_density;
        flight.acceptance += if has_overshot { 1.0 } else { excess.exp() };
        if has_overshot || excess < -2.0 {
            break;
        }
        site.copy_from(&particle.site);
        has_moved = true;
    }
    if has_moved {
        particle.site = start;
    }
    flight.acceptance /= flight.steps as f64;
    Ok(flight)
}

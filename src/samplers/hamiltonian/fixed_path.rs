//! Transitions along a path whose length is known in advance.

use std::mem::swap;

use super::leapfrog::{EvaluatedPoint, Halt, Integrator, LeapfrogStep, PhasePoint, Trajectory};
use crate::error::Result;
use crate::samplers::adapt::acceptance;
use crate::samplers::core::ChainRng;
use crate::target::GradientDensity;

/// The most steps of a climb. Short paths let the scales follow the slope.
const CLIMBING_STEPS: usize = 6;

/// Proposes the end of a path of `steps` steps.
pub(super) fn transition<T: GradientDensity>(
    position: &mut EvaluatedPoint,
    phase_point: &mut PhasePoint,
    (step, steps): (LeapfrogStep, usize),
    integrator: &mut Integrator<'_, T>,
    rng: &mut ChainRng,
) -> Result<Trajectory> {
    let mut trajectory = phase_point.launch(position, rng);
    let (mut log_ratio, mut before) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
    while trajectory.steps < steps && trajectory.halt.is_none() {
        (before, log_ratio) = (log_ratio, phase_point.leapfrog(step, &mut trajectory, integrator)?);
    }
    if integrator.dynamics.report.accept(log_ratio, rng) {
        swap(position, &mut phase_point.position);
    }
    // Shorter steps would meet the same wall, so it must not count against them.
    let of_steps = if trajectory.halt == Some(Halt::Wall) { before } else { log_ratio };
    trajectory.acceptance = acceptance(of_steps);
    Ok(trajectory)
}

/// Follows a path while it roughly keeps its energy, with no accept step. One that has gained much
/// density stops at the top, since its speed would carry it far out on the other side.
///
/// `phase_point` is left at the start if `position` has moved, and else at the point refused.
pub(super) fn climb<T: GradientDensity>(
    position: &mut EvaluatedPoint,
    phase_point: &mut PhasePoint,
    step: LeapfrogStep,
    integrator: &mut Integrator<'_, T>,
    rng: &mut ChainRng,
) -> Result<Trajectory> {
    let (start, mut trajectory) = (position.clone(), phase_point.launch(position, rng));
    let (much, mut has_moved) = (5.0 + position.point.len() as f64, false);
    while trajectory.steps < CLIMBING_STEPS {
        let log_ratio = phase_point.leapfrog(step, &mut trajectory, integrator)?;
        let gain = phase_point.position.log_density - start.log_density;
        let excess = (log_ratio + 0.2 * gain.max(0.0)).min(0.0);
        let has_overshot = position.log_density - start.log_density > much
            && phase_point.position.log_density < position.log_density;
        trajectory.acceptance += if has_overshot { 1.0 } else { excess.exp() };
        if has_overshot || excess < -2.0 {
            break;
        }
        position.copy_from(&phase_point.position);
        has_moved = true;
    }
    if has_moved {
        phase_point.position = start;
    }
    trajectory.acceptance /= trajectory.steps as f64;
    Ok(trajectory)
}

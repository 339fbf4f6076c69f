//! A leapfrog step that is halved until it keeps its energy, where the curvature is too sharp for it.
//!
//! This is the deterministic form of WALNUTS: Bou-Rabee, Carpenter, Kleppe and Liu (2025), "The
//! within-orbit adaptive leapfrog no-U-turn sampler", arXiv:2506.18746. The step is taken only if the
//! way back would be halved as often. It is then reversible and keeps volume, as a plain step does.

use super::leapfrog::{Dynamics, Halt, LeapfrogStep, PhasePoint, Trajectory};
use crate::error::Result;
use crate::target::GradientDensity;

/// How far the energy may range within a step. Chosen by hand, to be rare where the step is stable.
const ENERGY_RANGE: f64 = 2.0;

/// Curvature changes the work that the force does in a step by more than it changes the energy. A
/// change of energy that is this many times the larger is a jump in the density. Chosen by hand.
const JUMP: f64 = 10.0;

/// A step that is still too long after this many has diverged. Chosen by hand.
const MOST_HALVINGS: u32 = 10;

impl PhasePoint {
    /// Takes a step in as few parts as keep the energy, and returns the energy after it. `spare` is
    /// overwritten.
    pub fn step_by_halving<T: GradientDensity>(
        &mut self,
        step: LeapfrogStep,
        spare: &mut Self,
        trajectory: &mut Trajectory,
        dynamics: &mut Dynamics<'_, T>,
    ) -> Result<Result<f64, Halt>> {
        spare.copy_from(self);
        let mut halvings = 0;
        let energy = loop {
            match self.try_in_parts(step, halvings, trajectory, dynamics)? {
                Ok(energy) => break energy,
                Err(Halt::Divergence) if halvings < MOST_HALVINGS => halvings += 1,
                Err(halt) => return Ok(Err(halt)),
            }
            trajectory.halved += usize::from(halvings == 1);
            self.copy_from(spare);
        };
        for fewer in 0..halvings {
            spare.copy_from(self);
            let back = spare.try_in_parts(step.reversed(), fewer, trajectory, dynamics)?;
            if back != Err(Halt::Divergence) {
                return Ok(Err(Halt::Irreversible));
            }
        }
        Ok(Ok(energy))
    }

    /// Stops as soon as the energy has ranged too far, a test which reads the same both ways.
    fn try_in_parts<T: GradientDensity>(
        &mut self,
        step: LeapfrogStep,
        halvings: u32,
        trajectory: &mut Trajectory,
        dynamics: &mut Dynamics<'_, T>,
    ) -> Result<Result<f64, Halt>> {
        let part = (0..halvings).fold(step, |step, _| step.halved());
        let mut energy = self.energy();
        let (mut lowest, mut highest) = (energy, energy);
        for _ in 0..1_u32 << halvings {
            let (before, work) = (energy, (halvings > 1).then(|| self.work(part)));
            energy = self.integrate(part, trajectory, dynamics)?;
            if self.has_met_a_wall(energy - lowest, dynamics) {
                return Ok(Err(Halt::Wall));
            }
            // No shorter step avoids a jump in the density, so that is left to the accept rule.
            let change = energy - before;
            if work.is_some_and(|work| change.abs() > JUMP * (self.work(part) - work).abs()) {
                (lowest, highest) = (lowest + change, highest + change);
            }
            (lowest, highest) = (lowest.min(energy), highest.max(energy));
            if highest - lowest > ENERGY_RANGE {
                return Ok(Err(Halt::Divergence));
            }
        }
        Ok(Ok(energy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samplers::core::{ChainRng, Metric, Report, ziggurat};
    use crate::samplers::hamiltonian::leapfrog::EvaluatedPoint;

    #[test]
    fn every_step_that_is_taken_can_be_retraced_and_some_cross_a_jump() -> Result<()> {
        let target = &|x: &[f64], gradient: &mut [f64]| {
            gradient[0] = -4.0 * x[0].powi(3);
            3.0 * f64::from(x[0] > 0.2) - x[0].powi(4)
        };
        let dynamics =
            &mut Dynamics { target, metric: &Metric::Identity, report: &mut Report::default() };
        let (rng, mut halved, mut refused, mut crossed) = (&mut ChainRng::new(1), 0, 0, 0);
        for step in [LeapfrogStep::plain(0.9), LeapfrogStep::turning(0.9)].repeat(500) {
            let mut start = EvaluatedPoint::unevaluated(vec![1.5 * ziggurat::draw(rng)]);
            start.log_density = target(&start.point, &mut start.gradient);
            start.update_force(dynamics.metric);
            let [mut point, mut spare] = [(); 2].map(|()| PhasePoint::at(&start));
            let mut path = point.launch(&start, rng);
            if point.step_by_halving(step, &mut spare, &mut path, dynamics)?.is_err() {
                refused += 1;
                continue;
            }
            halved += path.halved;
            crossed += usize::from((point.position.point[0] > 0.2) != (start.point[0] > 0.2));
            let back = point.step_by_halving(step.reversed(), &mut spare, &mut path, dynamics)?;
            assert!(back.is_ok_and(|energy| (energy - path.energy).abs() < 1e-6));
            assert!((point.position.point[0] - start.point[0]).abs() < 1e-9);
        }
        assert!(halved > 100 && refused > 10 && crossed > 100, "{halved} {refused} {crossed}");
        Ok(())
    }
}

//! The integrator of Hamilton's equations, with momenta in the coordinates that a metric whitens.

use crate::error::Result;
use crate::linalg::vector::{add_scaled, dot, vectorised};
use crate::samplers::core::{ChainRng, Metric, Report, shown_with_gradient, ziggurat};
use crate::target::GradientDensity;

/// A path ends when its energy has risen by this much, as in Stan.
const LOST: f64 = 1_000.0;

/// It has diverged if this much of the rise is a fall in the log density. Otherwise it was only
/// flung back from the edge of the support, where gradients grow without bound.
const DIVERGED: f64 = 100.0;

/// A point, with what the target says there.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct EvaluatedPoint {
    pub point: Vec<f64>,
    pub log_density: f64,
    pub gradient: Vec<f64>,
    /// The whitened gradient.
    force: Vec<f64>,
}

impl EvaluatedPoint {
    pub fn unevaluated(point: Vec<f64>) -> Self {
        let zeros = vec![0.0; point.len()];
        Self { point, log_density: f64::NAN, gradient: zeros.clone(), force: zeros }
    }

    /// Brings the force up to date with the gradient and the metric.
    pub fn update_force(&mut self, metric: &Metric) {
        metric.pull_back(&self.gradient, &mut self.force);
    }

    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        self.point.copy_from_slice(&other.point);
        self.gradient.copy_from_slice(&other.gradient);
        self.force.copy_from_slice(&other.force);
        self.log_density = other.log_density;
    }
}

/// A position with a momentum.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct PhasePoint {
    pub position: EvaluatedPoint,
    pub momentum: Vec<f64>,
}

/// The lengths of a step's parts: a kick, a drift and the same kick again. Any two give a map that
/// is reversible and keeps volume, so the accept step makes it exact.
#[derive(Clone, Copy, Debug)]
pub(super) struct LeapfrogStep {
    kick: f64,
    drift: f64,
}

impl LeapfrogStep {
    /// The usual leapfrog step.
    pub fn plain(size: f64) -> Self {
        Self { kick: 0.5 * size, drift: size }
    }

    /// The step that turns by `angle` with no error at all on a normal of the metric's covariance,
    /// wherever its mean is: a rotation is these three shears.
    pub fn turning(angle: f64) -> Self {
        let kick = (0.5 * angle).tan();
        Self { kick, drift: 2.0 * kick / (1.0 + kick * kick) }
    }

    pub fn reversed(self) -> Self {
        Self { kick: -self.kick, drift: -self.drift }
    }
}

/// Why a path cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Halt {
    /// It left the support, or met its edge.
    Wall,
    /// The steps are too long for the curvature there.
    Divergence,
}

/// What a transition did.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Trajectory {
    /// The energy that it set out with.
    pub energy: f64,
    pub steps: usize,
    /// How often a no-U-turn path doubled.
    pub depth: usize,
    /// The chance of acceptance that tunes the step.
    pub acceptance: f64,
    pub halt: Option<Halt>,
}

/// All that a step needs besides the phase point.
pub(super) struct Dynamics<'a, T> {
    pub target: &'a T,
    pub metric: &'a Metric,
    pub report: &'a mut Report,
}

impl PhasePoint {
    pub fn at(position: &EvaluatedPoint) -> Self {
        Self { position: position.clone(), momentum: vec![0.0; position.point.len()] }
    }

    /// Sets out from `position` with a fresh momentum.
    pub fn launch(&mut self, position: &EvaluatedPoint, rng: &mut ChainRng) -> Trajectory {
        self.position.copy_from(position);
        ziggurat::for_each(&mut self.momentum, rng, |momentum, z| *momentum = z);
        let energy = 0.5 * dot(&self.momentum, &self.momentum) - position.log_density;
        Trajectory { energy, ..Trajectory::default() }
    }

    /// Takes a step of the `trajectory` and returns how far the energy has fallen since the launch,
    /// which is the log of the accept ratio. If the trajectory halts, that is −∞.
    #[inline]
    pub fn leapfrog<T: GradientDensity>(
        &mut self,
        step: LeapfrogStep,
        trajectory: &mut Trajectory,
        Dynamics { target, metric, report }: &mut Dynamics<'_, T>,
    ) -> Result<f64> {
        self.kick_and_drift(step, metric);
        let EvaluatedPoint { point, gradient, log_density, .. } = &mut self.position;
        *log_density = report.evaluate_with_gradient(*target, point, gradient)?;
        trajectory.steps += 1;
        let log_ratio = trajectory.energy + self.position.log_density - self.kick(step, metric);
        if log_ratio > -LOST {
            return Ok(log_ratio);
        }
        trajectory.halt = Some(self.halt(trajectory.energy, *target, report));
        Ok(f64::NEG_INFINITY)
    }

    fn kick_and_drift(&mut self, step: LeapfrogStep, metric: &Metric) {
        let EvaluatedPoint { point, gradient: spare, force, .. } = &mut self.position;
        vectorised(
            #[inline(always)]
            || {
                add_scaled(&mut self.momentum, step.kick, force);
                metric.colour(&self.momentum, spare);
                add_scaled(point, step.drift, spare);
            },
        );
    }

    /// Returns the kinetic energy.
    fn kick(&mut self, step: LeapfrogStep, metric: &Metric) -> f64 {
        vectorised(
            #[inline(always)]
            || {
                metric.pull_back(&self.position.gradient, &mut self.position.force);
                add_scaled(&mut self.momentum, step.kick, &self.position.force);
                0.5 * dot(&self.momentum, &self.momentum)
            },
        )
    }

    #[cold]
    fn halt(&self, energy: f64, target: &impl GradientDensity, report: &mut Report) -> Halt {
        let EvaluatedPoint { point, log_density, gradient, .. } = &self.position;
        if !log_density.is_finite() {
            return Halt::Wall;
        }
        if gradient.iter().any(|slope| slope.is_nan()) {
            report.count_nan(&shown_with_gradient(target, point));
        }
        if energy + log_density < -DIVERGED { Halt::Divergence } else { Halt::Wall }
    }
}

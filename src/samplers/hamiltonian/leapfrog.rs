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

/// A path that passes `DIVERGED` in a step which loses this much log density has diverged too, even if
/// it goes on. One that lands near an edge like that of ln x seldom loses so much. Chosen by hand.
const PLUNGE: f64 = 15.0;

/// A step that is too long for the curvature gains about as much speed as it loses density, or more.
/// One whose kinetic energy is under this share of its error fell off a cliff. Chosen by hand.
const CLIFF: f64 = 0.01;

/// A path is barred from a place where its energy has risen by this much, since it would be accepted
/// there only one time in seven.
const BARRED: f64 = 2.0;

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
    turns: bool,
}

impl LeapfrogStep {
    /// The usual leapfrog step.
    pub fn plain(size: f64) -> Self {
        Self { kick: 0.5 * size, drift: size, turns: false }
    }

    /// The step that turns by `angle` with no error at all on a normal of the metric's covariance,
    /// wherever its mean is: a rotation is these three shears.
    pub fn turning(angle: f64) -> Self {
        Self::turning_by_kick((0.5 * angle).tan())
    }

    fn turning_by_kick(kick: f64) -> Self {
        Self { kick, drift: 2.0 * kick / (1.0 + kick * kick), turns: true }
    }

    /// The step of the same kind that goes half as far.
    pub fn halved(self) -> Self {
        if self.turns {
            Self::turning_by_kick(self.kick / (1.0 + self.kick.hypot(1.0)))
        } else {
            Self::plain(0.5 * self.drift)
        }
    }

    pub fn reversed(self) -> Self {
        Self { kick: -self.kick, drift: -self.drift, ..self }
    }
}

/// Why a path cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Halt {
    /// It left the support, or met its edge.
    Wall,
    /// The steps are too long for the curvature there.
    Divergence,
    /// A halved step would not have been halved as often on the way back.
    Irreversible,
}

/// What a transition did.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Trajectory {
    /// The energy that it set out with.
    pub energy: f64,
    pub steps: usize,
    /// How many of the steps were halved.
    pub halved: usize,
    pub gradients: usize,
    /// How often a no-U-turn path doubled.
    pub depth: usize,
    /// The chance of acceptance that tunes the step.
    pub acceptance: f64,
    pub halt: Option<Halt>,
    /// Once the energy has risen far, whether the density plunged in that step.
    plunged: Option<bool>,
    /// The highest log density at which its energy had risen by `BARRED`.
    pub barred_at: Option<f64>,
}

impl Trajectory {
    pub fn has_diverged(&self) -> bool {
        self.halt == Some(Halt::Divergence) || self.plunged == Some(true)
    }
}

/// All that a step needs besides the phase point.
pub(super) struct Dynamics<'a, T> {
    pub target: &'a T,
    pub metric: &'a Metric,
    pub report: &'a mut Report,
}

/// Takes the steps of a path. With a spare phase point, it halves those that are too long.
pub(super) struct Integrator<'a, T> {
    pub dynamics: Dynamics<'a, T>,
    pub spare: Option<&'a mut PhasePoint>,
}

impl PhasePoint {
    pub fn at(position: &EvaluatedPoint) -> Self {
        Self { position: position.clone(), momentum: vec![0.0; position.point.len()] }
    }

    /// Sets out from `position` with a fresh momentum.
    pub fn launch(&mut self, position: &EvaluatedPoint, rng: &mut ChainRng) -> Trajectory {
        self.position.copy_from(position);
        ziggurat::for_each(&mut self.momentum, rng, |momentum, z| *momentum = z);
        Trajectory { energy: self.energy(), ..Trajectory::default() }
    }

    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        self.position.copy_from(&other.position);
        self.momentum.copy_from_slice(&other.momentum);
    }

    pub fn energy(&self) -> f64 {
        0.5 * dot(&self.momentum, &self.momentum) - self.position.log_density
    }

    /// The work that the force here would do in a step at this momentum.
    pub fn work(&self, step: LeapfrogStep) -> f64 {
        step.drift.abs() * dot(&self.position.force, &self.momentum)
    }

    /// Takes a step of the `trajectory` and returns how far the energy has fallen since the launch,
    /// which is the log of the accept ratio. If the trajectory halts, that is −∞.
    #[inline]
    pub fn leapfrog<T: GradientDensity>(
        &mut self,
        step: LeapfrogStep,
        trajectory: &mut Trajectory,
        Integrator { dynamics, spare }: &mut Integrator<'_, T>,
    ) -> Result<f64> {
        trajectory.steps += 1;
        let before = self.position.log_density;
        let energy = match spare {
            Some(spare) => self.step_by_halving(step, spare, trajectory, dynamics)?,
            None => Ok(self.integrate(step, trajectory, dynamics)?),
        };
        trajectory.halt = Some(match energy.map(|energy| energy - trajectory.energy) {
            Ok(rise) if rise < LOST => {
                if rise > BARRED {
                    let level = self.position.log_density;
                    trajectory.barred_at = Some(trajectory.barred_at.unwrap_or(level).max(level));
                }
                if rise > DIVERGED && trajectory.plunged.is_none() {
                    let (fall, force) = (before - self.position.log_density, &self.position.force);
                    // An unstable step ends in a steep place. One that an edge has flung out does not.
                    let is_steep = step.kick * step.kick * dot(force, force) > fall;
                    trajectory.plunged = Some(fall > PLUNGE && is_steep);
                }
                return Ok(-rise);
            }
            Ok(rise) if self.has_met_a_wall(rise, dynamics) => Halt::Wall,
            Ok(_) if trajectory.energy + self.position.log_density < -DIVERGED => Halt::Divergence,
            Ok(_) => Halt::Wall,
            Err(halt) => halt,
        });
        Ok(f64::NEG_INFINITY)
    }

    /// Kicks, drifts and kicks, and returns the energy.
    #[inline]
    pub fn integrate<T: GradientDensity>(
        &mut self,
        step: LeapfrogStep,
        trajectory: &mut Trajectory,
        Dynamics { target, metric, report }: &mut Dynamics<'_, T>,
    ) -> Result<f64> {
        self.kick_and_drift(step, metric);
        let EvaluatedPoint { point, gradient, log_density, .. } = &mut self.position;
        *log_density = report.evaluate_with_gradient(*target, point, gradient)?;
        trajectory.gradients += 1;
        Ok(self.kick(step, metric) - self.position.log_density)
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

    /// Whether this `rise` in the energy is one that no shorter step would avoid.
    #[inline]
    pub fn has_met_a_wall<T: GradientDensity>(
        &self,
        rise: f64,
        Dynamics { target, report, .. }: &mut Dynamics<'_, T>,
    ) -> bool {
        let EvaluatedPoint { point, log_density, gradient, .. } = &self.position;
        if rise < DIVERGED {
            return false;
        }
        if !log_density.is_finite() {
            return true;
        }
        if gradient.iter().any(|slope| slope.is_nan()) {
            report.count_nan(&shown_with_gradient(*target, point));
        }
        rise.is_nan() || 0.5 * dot(&self.momentum, &self.momentum) < CLIFF * rise
    }
}

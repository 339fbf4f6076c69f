//! Chooses the path of each transition, and hands what it met to the tuner.

use std::f64::consts::{FRAC_PI_2, PI};
use std::mem::take;

use rand::RngExt;

use super::adapt::{GradientAt, MetricTuner, MoveOutcome};
use super::leapfrog::{
    Dynamics, EvaluatedPoint, Halt, Integrator, LeapfrogStep, PhasePoint, Trajectory,
};
use super::tree::NutsTree;
use super::{fixed_path, radial};
use crate::draws::{NECK_RISE, TailScan};
use crate::error::{Error, Result};
use crate::samplers::core::{
    ChainRng, Identity, Kernel, KernelOn, Report, Tuning, Warmup, check_coordinates,
    common_dimension, examine_wall, jitter, shown_with_gradient,
};
use crate::samplers::transport::scan_tails;
use crate::target::GradientDensity;

/// The defaults of Stan.
const ACCEPTANCE: f64 = 0.8;
const MAX_DEPTH: usize = 10;

/// A neck lies this far above a chain's mean log density, in standard deviations of that of a normal.
/// With about 1, the non-centred eight schools were refused. The mean is taken as known after so many
/// draws, chosen by hand.
const NECK: f64 = 2.0;
const FEWEST_LEVELS: f64 = 50.0;

/// How many statistics a step notes at most.
const STATISTICS: usize = 5;

/// How long a path is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PathLength {
    /// Until it turns back.
    NoUTurn,
    /// Uniform up to half a turn.
    Jittered,
    Steps(usize),
    /// A quarter turn if warm-up finds the target near a normal, and else until it turns back.
    Chosen,
}

/// The settings of the moves.
#[derive(Clone, Debug)]
pub(crate) struct HamiltonianKernel {
    pub(super) length: PathLength,
    pub(super) step_size: Option<f64>,
    pub(super) acceptance: Option<f64>,
    pub(super) max_depth: Option<usize>,
}

/// One chain of a Hamiltonian sampler.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct HamiltonianState {
    position: EvaluatedPoint,
    tree: NutsTree,
    /// Where a step that may be halved began.
    spare: PhasePoint,
    tuner: MetricTuner,
    /// Whether a path has diverged since warm-up.
    has_diverged: bool,
    /// How many paths have met a wall, outside warm-up.
    walls: u64,
    /// The number and the sum of its log densities since it was last tuned or moved.
    levels: (f64, f64),
}

impl HamiltonianState {
    /// Whether a place at this log density, where a path was barred, is in a neck.
    ///
    /// A step that suits a normal is at its best near the top. In a neck the curvature rises with the
    /// density, and in many dimensions the errors turn a path back long before it would diverge.
    /// Steps that halve themselves go on.
    fn is_in_a_neck(&self, level: Option<f64>) -> bool {
        let ((count, sum), dimension) = (self.levels, self.position.point.len() as f64);
        let is_high = |level| level - sum / count > NECK_RISE.max(NECK * (0.5 * dimension).sqrt());
        level.is_some_and(is_high) && count >= FEWEST_LEVELS && !self.tuner.halves_steps()
    }
}

impl EvaluatedPoint {
    fn observed(&self) -> GradientAt<'_> {
        GradientAt { point: &self.point, log_density: self.log_density, gradient: &self.gradient }
    }
}

impl HamiltonianKernel {
    pub fn new(length: PathLength) -> Self {
        Self { length, step_size: None, acceptance: None, max_depth: None }
    }

    fn acceptance(&self) -> f64 {
        self.acceptance.unwrap_or(ACCEPTANCE)
    }

    fn max_depth(&self) -> usize {
        self.max_depth.unwrap_or(MAX_DEPTH)
    }

    fn validate(&self) -> Result<()> {
        let (size, depth, rate) =
            (self.step_size.unwrap_or(1.0), self.max_depth(), self.acceptance());
        Error::check_positive("the step size", size)?;
        let usable = (1..=30).contains(&depth);
        Error::check_whole("the greatest tree depth", depth, usable, "from 1 to 30")?;
        let usable = 0.0 < rate && rate < 1.0;
        Error::check_setting("the acceptance to aim for", rate, usable, "between 0 and 1")?;
        match self.length {
            PathLength::Steps(steps) => Error::check_count("the number of leapfrog steps", steps),
            _ => Ok(()),
        }
    }

    fn evaluate(
        target: &impl GradientDensity,
        HamiltonianState { position, tuner, .. }: &mut HamiltonianState,
        report: &mut Report,
    ) -> Result<()> {
        position.log_density =
            report.evaluate_start_with_gradient(target, &position.point, &mut position.gradient)?;
        position.update_force(&tuner.metric);
        Ok(())
    }

    fn transition(
        &self,
        target: &impl GradientDensity,
        HamiltonianState { position, tree, spare, tuner, .. }: &mut HamiltonianState,
        max_depth: usize,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Trajectory> {
        let mut dynamics = Dynamics { target, metric: &tuner.metric, report };
        if let Some(centre) = tuner.radial_centre() {
            radial::transition(position, &mut spare.position, centre, &mut dynamics, rng)?;
        }
        let integrator = &mut Integrator { dynamics, spare: tuner.halves_steps().then_some(spare) };
        let step = if tuner.trusts_metric() { LeapfrogStep::turning } else { LeapfrogStep::plain };
        let (size, most) = (tuner.step_size(), 1 << max_depth);
        let path = match self.length {
            PathLength::Steps(steps) if self.step_size.is_some() => (step(size), steps),
            // A path that always had the same length could end where it began.
            PathLength::Steps(steps) => (step(size * rng.random_range(0.7..1.0)), steps),
            PathLength::Jittered => {
                let duration = PI * (1.0 - rng.random::<f64>());
                let steps = ((duration / size).ceil() as usize).min(most);
                (step(self.step_size.unwrap_or(size.min(duration / steps as f64))), steps)
            }
            PathLength::Chosen if tuner.turns_a_quarter() => {
                let (angle, steps) = quarter_turn(size, tuner.normality(), rng);
                let steps = steps.min(most);
                (step((angle / steps as f64).min(2.0 * size)), steps)
            }
            PathLength::Chosen | PathLength::NoUTurn => {
                return tree.transition(position, step(size), max_depth, integrator, rng);
            }
        };
        fixed_path::transition(position, tree.spare(), path, integrator, rng)
    }
}

impl Kernel for HamiltonianKernel {
    type Point = Vec<f64>;
    type State = HamiltonianState;

    #[inline]
    fn point(chain: &HamiltonianState) -> &Vec<f64> {
        &chain.position.point
    }

    #[inline]
    fn log_density(chain: &HamiltonianState) -> f64 {
        chain.position.log_density
    }

    fn coordinates(chain: &HamiltonianState) -> Option<&[f64]> {
        Some(&chain.position.point)
    }

    fn pool(&self, chains: &mut [&mut HamiltonianState], warmup: Warmup) -> Result<Tuning> {
        if self.step_size.is_some() || chains.is_empty() {
            return Ok(warmup.settled_by_default());
        }
        common_dimension(chains.iter().map(|chain| chain.position.point.len()))?;
        let mut tuners: Vec<_> = chains.iter_mut().map(|chain| &mut chain.tuner).collect();
        let tuning = MetricTuner::pool(&mut tuners, self.length == PathLength::Chosen, warmup)?;
        chains.iter_mut().for_each(|chain| chain.position.update_force(&chain.tuner.metric));
        Ok(tuning)
    }

    fn retune(&self, chains: &mut [&mut HamiltonianState]) -> bool {
        let has_diverged =
            chains.iter_mut().fold(false, |any, chain| any | take(&mut chain.has_diverged));
        let is_chosen = self.length == PathLength::Chosen;
        self.step_size.is_none()
            && (chains.iter_mut())
                .fold(false, |any, chain| any | chain.tuner.take_more_care(is_chosen, has_diverged))
    }

    fn describe(&self, HamiltonianState { tuner, .. }: &HamiltonianState) -> Option<String> {
        let moves = match self.length {
            PathLength::Chosen if tuner.turns_a_quarter() => "Hamiltonian quarter turns",
            PathLength::Chosen | PathLength::NoUTurn => "No-U-turn paths",
            PathLength::Jittered | PathLength::Steps(_) => "Hamiltonian paths",
        };
        let halved = if tuner.halves_steps() { ", halved where need be" } else { "" };
        let radial = tuner.radial_centre().map_or("", |_| ", with radial moves for heavy tails");
        let (size, metric) = (tuner.step_size(), &tuner.metric);
        Some(format!("{moves} in steps of {size:.3}{halved}, on {metric}{radial}."))
    }
}

impl<T: GradientDensity> KernelOn<T> for HamiltonianKernel {
    fn start(&self, target: &T, point: Vec<f64>, report: &mut Report) -> Result<HamiltonianState> {
        self.validate()?;
        check_coordinates(&point, report.chain)?;
        // The position, the scales and the tree take this many vectors, each with its header.
        let vectors = 23.0 + 3.0 * self.max_depth() as f64;
        report.reserved_statistics = STATISTICS;
        report.reserve(vectors * (8.0 * point.len() as f64 + 24.0));
        if self.step_size.is_none() {
            report.reserve(MetricTuner::peak_bytes(point.len()));
        }
        let position = EvaluatedPoint::unevaluated(point);
        // Steps that can halve themselves need no such care.
        let is_cautious = self.acceptance.is_none() && self.length != PathLength::Chosen;
        let tuner =
            MetricTuner::new(position.point.len(), self.step_size, self.acceptance(), is_cautious);
        let (tree, spare) = (NutsTree::new(&position, self.max_depth()), PhasePoint::at(&position));
        let mut chain = HamiltonianState {
            position,
            tree,
            spare,
            tuner,
            has_diverged: false,
            walls: 0,
            levels: (0.0, 0.0),
        };
        Self::evaluate(target, &mut chain, report)?;
        Ok(chain)
    }

    fn step(
        &self,
        target: &T,
        chain: &mut HamiltonianState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let trajectory = self.transition(target, chain, self.max_depth(), rng, report)?;
        if trajectory.halt == Some(Halt::Wall) {
            let HamiltonianState { position, tree, spare, walls, .. } = chain;
            *walls += 1;
            let (here, end) = ((&position.point[..], position.log_density), tree.spare());
            examine_wall(here, &end.position.point, *walls, report, |point, report| {
                let gradient = &mut spare.position.gradient;
                let log_density = report.evaluate_with_gradient(target, point, gradient)?;
                let is_nan = log_density.is_finite() && gradient.iter().any(|slope| slope.is_nan());
                report.tally.nans += u64::from(is_nan);
                Ok(log_density)
            })?;
        }
        let has_diverged = trajectory.has_diverged() || chain.is_in_a_neck(trajectory.barred_at);
        chain.levels = (chain.levels.0 + 1.0, chain.levels.1 + chain.position.log_density);
        chain.has_diverged |= has_diverged;
        report.tally.divergences += u64::from(has_diverged);
        report.tally.cut_short += u64::from(trajectory.depth == self.max_depth());
        // A run notes this too, but cannot see it inside a Gibbs sweep.
        report.note("log_density", chain.position.log_density);
        report.note("energy", trajectory.energy);
        report.note("divergent", f64::from(has_diverged));
        report.note("leapfrog_steps", trajectory.gradients as f64);
        if trajectory.depth > 0 || self.length == PathLength::NoUTurn {
            report.note("tree_depth", trajectory.depth as f64);
        }
        Ok(())
    }

    fn tune(
        &self,
        target: &T,
        chain: &mut HamiltonianState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        chain.levels = (0.0, 0.0);
        if self.step_size.is_some() {
            return self.transition(target, chain, self.max_depth(), rng, report).map(drop);
        }
        if !chain.tuner.is_approaching() {
            let max_depth = self.max_depth().min(chain.tuner.max_depth());
            let trajectory = self.transition(target, chain, max_depth, rng, report)?;
            chain.tuner.observe(chain.position.observed(), trajectory.into());
            return Ok(());
        }
        let HamiltonianState { position, tree, tuner, .. } = chain;
        tuner.begin_approach(position.observed());
        position.update_force(&tuner.metric);
        let dynamics = Dynamics { target, metric: &tuner.metric, report };
        let integrator = &mut Integrator { dynamics, spare: None };
        let (other, step) = (tree.spare(), LeapfrogStep::plain(tuner.step_size()));
        let outcome = fixed_path::climb(position, other, step, integrator, rng)?.into();
        let (here, other) = (position.observed(), other.position.observed());
        tuner.observe_climb(here, other, outcome, report.chain)?;
        position.update_force(&tuner.metric);
        Ok(())
    }

    fn move_to(
        &self,
        target: &T,
        chain: &mut HamiltonianState,
        point: &Vec<f64>,
        report: &mut Report,
    ) -> Result<()> {
        Error::check_length("the point", chain.position.point.len(), point.len())?;
        chain.position.point.copy_from_slice(point);
        chain.levels = (0.0, 0.0);
        Self::evaluate(target, chain, report)
    }

    fn spread(
        &self,
        target: &T,
        chain: &mut HamiltonianState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        if self.step_size.is_some() {
            return Ok(());
        }
        let EvaluatedPoint { point, gradient, .. } = &mut chain.position;
        jitter(point, rng, |point| {
            let log_density = report.evaluate_with_gradient(target, point, gradient)?;
            let is_usable = gradient.iter().all(|slope| slope.is_finite());
            Ok(if is_usable { log_density } else { f64::NEG_INFINITY })
        })?;
        Self::evaluate(target, chain, report)
    }

    fn scan_tails(
        &self,
        target: &T,
        chain: &HamiltonianState,
        steps: usize,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Vec<TailScan<Vec<f64>>>> {
        let density =
            &|x: &[f64], gradient: &mut [f64]| target.try_log_density_and_gradient(x, gradient);
        scan_tails((self, target), (density, true), (chain, steps), rng, report)
    }

    fn identify(&self, target: &T, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        identity.locate(point);
        identity.setting(match self.length {
            PathLength::NoUTurn => "nuts",
            PathLength::Jittered | PathLength::Steps(_) => "hmc",
            PathLength::Chosen => "auto_with_gradient",
        });
        if let PathLength::Steps(steps) = self.length {
            identity.option("steps", Some(steps));
        }
        identity.option("step_size", self.step_size);
        identity.option("acceptance", self.acceptance);
        identity.option("max_depth", self.max_depth);
        let evaluation = target.try_log_density_and_gradient(point, &mut vec![0.0; point.len()]);
        identity.screen(evaluation, &shown_with_gradient(target, point)).map(drop)
    }
}

/// The angle and the steps of a path of about a quarter turn, in steps of about `size`.
fn quarter_turn(size: f64, normality: f64, rng: &mut ChainRng) -> (f64, usize) {
    /// A little past the quarter, which offsets the correlation that rejections bring.
    const ANGLE: f64 = 1.1 * FRAC_PI_2;
    /// The share of paths that take three times the steps, to get in and out of stiff tails.
    const CAREFUL_SHARE: f64 = 0.05;

    // Off a normal, orbits are longer and of many lengths.
    let jitter = 0.5 * (1.0 - normality).sqrt() * rng.random_range(-1.0..1.0);
    let angle = ANGLE * (1.0 + jitter) / normality.sqrt();
    let steps = ((angle / size + rng.random::<f64>()) as usize).max(1);
    (angle, if rng.random_bool(CAREFUL_SHARE) { steps.saturating_mul(3) } else { steps })
}

impl From<Trajectory> for MoveOutcome {
    fn from(trajectory: Trajectory) -> Self {
        let Trajectory { acceptance, halt, steps, halved, .. } = trajectory;
        // A step that was halved was too long, however well its parts did.
        let acceptance = acceptance * (1.0 - halved as f64 / steps as f64);
        let (met_a_wall, diverged) = (halt == Some(Halt::Wall), trajectory.has_diverged());
        Self { acceptance, met_a_wall, diverged }
    }
}

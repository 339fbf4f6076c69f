//! Hamiltonian Monte Carlo: the one engine behind [`Nuts`], [`Hmc`] and `Auto::with_gradient`.

mod hmc;
mod leapfrog;
mod nuts;
mod path;
mod sampler;
mod tree;

use std::f64::consts::{FRAC_PI_2, PI};

use rand::RngExt;

pub use self::hmc::Hmc;
use self::leapfrog::{Dynamics, Flight, Halt, Leap, Site};
pub use self::nuts::Nuts;
pub(super) use self::sampler::hamiltonian_sampler;
use self::tree::Tree;
use super::adapt::{GeometryTuner, Outcome, Slope};
use super::report::{check_coordinates, common_dimension};
use super::{ChainRng, Identity, Report, Tuning, Warmup, spread};
use crate::error::{Error, Result};
use crate::support::memory;
use crate::target::GradientDensity;

/// For each coordinate of a large chain: a window of 100 points and gradients, and two copies.
const TUNING_BYTES: f64 = 4_800.0;

/// How long a path is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Length {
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
pub(super) struct Hamiltonian {
    length: Length,
    step_size: Option<f64>,
    acceptance: Option<f64>,
    max_depth: Option<usize>,
}

/// One chain of a Hamiltonian sampler.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Traveller {
    site: Site,
    tree: Tree,
    tuner: GeometryTuner,
}

impl Traveller {
    #[inline]
    pub(super) fn point(&self) -> &Vec<f64> {
        &self.site.point
    }
}

impl Site {
    fn slope(&self) -> Slope<'_> {
        Slope { point: &self.point, log_density: self.log_density, gradient: &self.gradient }
    }
}

impl Hamiltonian {
    pub(super) fn new(length: Length) -> Self {
        Self { length, step_size: None, acceptance: None, max_depth: None }
    }

    fn acceptance(&self) -> f64 {
        self.acceptance.unwrap_or(0.8)
    }

    fn max_depth(&self) -> usize {
        self.max_depth.unwrap_or(10)
    }

    pub(super) fn identify(
        &self,
        target: &impl GradientDensity,
        point: &[f64],
        identity: &mut Identity,
    ) -> Result<()> {
        identity.setting(match self.length {
            Length::NoUTurn => "nuts",
            Length::Jittered | Length::Steps(_) => "hmc",
            Length::Chosen => "auto_with_gradient",
        });
        if let Length::Steps(steps) = self.length {
            identity.option("steps", Some(steps));
        }
        identity.option("step_size", self.step_size);
        identity.option("acceptance", self.acceptance);
        identity.option("max_depth", self.max_depth);
        let evaluation = target.try_log_density_and_gradient(point, &mut vec![0.0; point.len()]);
        identity.screen(evaluation, point).map(drop)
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
            Length::Steps(steps) => Error::check_count("the number of leapfrog steps", steps),
            _ => Ok(()),
        }
    }

    pub(super) fn start(
        &self,
        target: &impl GradientDensity,
        point: Vec<f64>,
        report: &mut Report,
    ) -> Result<Traveller> {
        self.validate()?;
        check_coordinates(&point, report.chain)?;
        let site = Site::unevaluated(point);
        let tuner = GeometryTuner::new(site.point.len(), self.step_size, self.acceptance());
        let mut chain = Traveller { tree: Tree::new(&site, self.max_depth()), site, tuner };
        Self::evaluate(target, &mut chain, report)?;
        Ok(chain)
    }

    pub(super) fn move_to(
        target: &impl GradientDensity,
        chain: &mut Traveller,
        point: &[f64],
        report: &mut Report,
    ) -> Result<()> {
        Error::check_length("the point", chain.site.point.len(), point.len())?;
        chain.site.point.copy_from_slice(point);
        Self::evaluate(target, chain, report)
    }

    fn evaluate(
        target: &impl GradientDensity,
        Traveller { site, tuner, .. }: &mut Traveller,
        report: &mut Report,
    ) -> Result<()> {
        site.log_density =
            report.evaluate_start_with_gradient(target, &site.point, &mut site.gradient)?;
        site.reshape(&tuner.shape);
        Ok(())
    }

    pub(super) fn spread(
        &self,
        target: &impl GradientDensity,
        chain: &mut Traveller,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        if self.step_size.is_some() {
            return Ok(());
        }
        let Site { point, gradient, .. } = &mut chain.site;
        spread::scatter(point, rng, |point| {
            let log_density = report.evaluate_with_gradient(target, point, gradient)?;
            let is_usable = gradient.iter().all(|slope| slope.is_finite());
            Ok(if is_usable { log_density } else { f64::NEG_INFINITY })
        })?;
        Self::evaluate(target, chain, report)
    }

    pub(super) fn step(
        &self,
        target: &impl GradientDensity,
        chain: &mut Traveller,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let flight = self.fly(target, chain, self.max_depth(), rng, report)?;
        let has_diverged = flight.halt == Some(Halt::Divergence);
        report.tally.divergences += u64::from(has_diverged);
        report.tally.cut_short += u64::from(flight.depth == self.max_depth());
        report.note("log_density", chain.site.log_density);
        report.note("energy", flight.energy);
        report.note("divergent", f64::from(has_diverged));
        report.note("leapfrog_steps", flight.steps as f64);
        if flight.depth > 0 || self.length == Length::NoUTurn {
            report.note("tree_depth", flight.depth as f64);
        }
        Ok(())
    }

    fn fly(
        &self,
        target: &impl GradientDensity,
        Traveller { site, tree, tuner }: &mut Traveller,
        max_depth: usize,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Flight> {
        let dynamics = &mut Dynamics { target, shape: &tuner.shape, report };
        let leap = if tuner.trusts_shape() { Leap::turning } else { Leap::plain };
        let (size, most) = (tuner.step_size(), 1 << max_depth);
        let path = match self.length {
            Length::Steps(steps) if self.step_size.is_some() => (leap(size), steps),
            // A path that always had the same length could end where it began.
            Length::Steps(steps) => (leap(size * rng.random_range(0.7..1.0)), steps),
            Length::Jittered => {
                let duration = PI * (1.0 - rng.random::<f64>());
                let steps = ((duration / size).ceil() as usize).min(most);
                (leap(self.step_size.unwrap_or(size.min(duration / steps as f64))), steps)
            }
            Length::Chosen if tuner.turns_a_quarter() => {
                let (angle, steps) = quarter_turn(size, tuner.normality(), rng);
                let steps = steps.min(most);
                (leap((angle / steps as f64).min(2.0 * size)), steps)
            }
            Length::Chosen | Length::NoUTurn => {
                return tree.transition(site, leap(size), max_depth, dynamics, rng);
            }
        };
        path::transition(site, tree.spare(), path, dynamics, rng)
    }

    pub(super) fn tune(
        &self,
        target: &impl GradientDensity,
        chain: &mut Traveller,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        if self.step_size.is_some() {
            return self.fly(target, chain, self.max_depth(), rng, report).map(drop);
        }
        if !chain.tuner.is_approaching() {
            let max_depth = self.max_depth().min(chain.tuner.max_depth());
            let flight = self.fly(target, chain, max_depth, rng, report)?;
            chain.tuner.observe(chain.site.slope(), flight.into());
            return Ok(());
        }
        let Traveller { site, tree, tuner } = chain;
        tuner.begin_approach(site.slope());
        site.reshape(&tuner.shape);
        let dynamics = &mut Dynamics { target, shape: &tuner.shape, report };
        let other = tree.spare();
        let flight = path::climb(site, other, Leap::plain(tuner.step_size()), dynamics, rng)?;
        tuner.observe_climb(site.slope(), other.site.slope(), flight.into(), report.chain)?;
        site.reshape(&tuner.shape);
        Ok(())
    }

    pub(super) fn pool(&self, chains: &mut [&mut Traveller], warmup: Warmup) -> Result<Tuning> {
        if self.step_size.is_some() || chains.is_empty() {
            return Ok(warmup.settled_by_default());
        }
        let dimension = common_dimension(chains.iter().map(|chain| chain.site.point.len()))?;
        memory::check("warm-up", TUNING_BYTES * dimension as f64 * chains.len() as f64)?;
        let mut tuners: Vec<_> = chains.iter_mut().map(|chain| &mut chain.tuner).collect();
        let tuning = GeometryTuner::pool(&mut tuners, self.length == Length::Chosen, warmup)?;
        chains.iter_mut().for_each(|Traveller { site, tuner, .. }| site.reshape(&tuner.shape));
        Ok(tuning)
    }

    pub(super) fn describe(&self, Traveller { tuner, .. }: &Traveller) -> String {
        let moves = match self.length {
            Length::Chosen if tuner.turns_a_quarter() => "Hamiltonian quarter turns",
            Length::Chosen | Length::NoUTurn => "No-U-turn paths",
            Length::Jittered | Length::Steps(_) => "Hamiltonian paths",
        };
        format!("{moves} in steps of {:.3}, on {}.", tuner.step_size(), tuner.shape)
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

impl From<Flight> for Outcome {
    fn from(Flight { acceptance, halt, .. }: Flight) -> Self {
        let (met_a_wall, diverged) = (halt == Some(Halt::Wall), halt == Some(Halt::Divergence));
        Self { acceptance, met_a_wall, diverged }
    }
}

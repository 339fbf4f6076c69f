//! Random-walk Metropolis-Hastings with normal steps.

use std::fmt;

use super::adapt::WalkTuner;
use super::position::{Mover, Position};
use super::report::{check_coordinates, common_dimension};
use super::{Chain, ChainRng, Identity, Report, Sampler, Tuning, Warmup};
use crate::error::{Error, Result};
use crate::target::TargetDensity;

/// Proposes the current point plus a normal step, and accepts with probability min(1, p(y) / p(x)).
///
/// Unless [`step_size`](Self::step_size) is set, warm-up learns the step. It first moves one
/// coordinate at a time, at d evaluations a step, to reach the mass and find each scale between
/// 1e-300 and 1e250. It then learns the covariance, up to 100 dimensions, and the overall length.
///
/// A step costs one evaluation and O(d) time, or O(d²) with a learnt covariance. An effective draw
/// takes about 3d steps at best.
///
/// # Example
///
/// ```
/// use ergodic::prelude::*;
///
/// let narrow_and_wide = |x: &[f64]| -0.5 * ((x[0] / 1e-6).powi(2) + (x[1] / 1e6).powi(2));
/// let draws = Run::new().seed(1).sample(&RandomWalkMH::new(narrow_and_wide), vec![1.0, 1.0])?;
/// assert!((draws.summary()[1].sd / 1e6 - 1.0).abs() < 0.15);
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// Metropolis, Rosenbluth, Rosenbluth, Teller and Teller (1953), "Equation of state calculations by
/// fast computing machines", Journal of Chemical Physics 21.
#[derive(Clone)]
pub struct RandomWalkMH<T> {
    target: T,
    step_size: Option<f64>,
}

/// One chain of a [`RandomWalkMH`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Walker {
    position: Position<Vec<f64>>,
    tuner: WalkTuner,
}

impl Mover for Walker {
    #[inline(always)]
    fn propose(&mut self, rng: &mut ChainRng) {
        let (point, proposal) = self.position.split();
        self.tuner.shape.perturb(point, self.tuner.scale, proposal, rng);
    }

    #[inline]
    fn proposal(&self) -> &[f64] {
        self.position.proposal()
    }

    #[inline]
    fn decide(&mut self, log_density: f64, rng: &mut ChainRng, report: &mut Report) -> f64 {
        let log_ratio = log_density - self.position.log_density();
        self.position.decide(log_density, 0.0, rng, report);
        log_ratio
    }
}

impl<T: TargetDensity<[f64]>> RandomWalkMH<T> {
    /// A walk that tunes itself.
    pub fn new(target: T) -> Self {
        Self { target, step_size: None }
    }

    /// Fixes the step's standard deviation in every coordinate, and turns tuning off. It must be
    /// positive and finite.
    #[must_use]
    pub fn step_size(self, step_size: f64) -> Self {
        Self { step_size: Some(step_size), ..self }
    }
}

impl<T: TargetDensity<[f64]>> Sampler for RandomWalkMH<T> {
    type Point = Vec<f64>;
    type State = Walker;

    fn start(&self, point: Vec<f64>, _: &mut ChainRng, report: &mut Report) -> Result<Walker> {
        check_coordinates(&point, report.chain)?;
        let tuner = match self.step_size {
            Some(size) => {
                Error::check_positive("the step size", size)?;
                WalkTuner::fixed(size)
            }
            None => WalkTuner::new(point.len()),
        };
        let log_density = report.evaluate_start(&self.target, point.as_slice())?;
        Ok(Walker { position: Position::new(point, log_density), tuner })
    }

    #[inline]
    fn step(&self, walker: &mut Walker, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        walker.step(&self.target, rng, report).map(drop)
    }

    #[inline]
    fn point<'a>(&self, walker: &'a Walker) -> &'a Vec<f64> {
        walker.position.point()
    }

    fn tune(&self, walker: &mut Walker, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        if let Some(search) = &mut walker.tuner.search {
            return search.sweep(&self.target, &mut walker.position, rng, report);
        }
        let log_ratio = walker.step(&self.target, rng, report)?;
        if self.step_size.is_none() {
            walker.tuner.observe(log_ratio, walker.position.point());
        }
        Ok(())
    }

    fn pool(&self, walkers: &mut [&mut Walker], warmup: Warmup) -> Result<Tuning> {
        if self.step_size.is_some() || walkers.is_empty() {
            return Ok(warmup.settled_by_default());
        }
        let dimension =
            common_dimension(walkers.iter().map(|walker| walker.position.point().len()))?;
        let mut tuners: Vec<_> = walkers.iter_mut().map(|walker| &mut walker.tuner).collect();
        Ok(WalkTuner::pool(&mut tuners, dimension, warmup))
    }

    fn move_to(
        &self,
        walker: &mut Walker,
        point: &Vec<f64>,
        _: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        walker.position.restart(&self.target, point, report)
    }

    fn spread(&self, walker: &mut Walker, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        match self.step_size {
            Some(_) => Ok(()),
            None => walker.position.spread(&self.target, rng, report),
        }
    }

    fn identify(&self, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        identity.setting("random_walk");
        identity.option("step_size", self.step_size);
        identity.evaluate(&self.target, point.as_slice()).map(drop)
    }

    fn describe(&self, Walker { tuner, .. }: &Walker) -> Option<String> {
        let describe =
            || format!("A random walk, with steps of {:.3} times {}.", tuner.scale, tuner.shape);
        self.step_size.is_none().then(describe)
    }

    #[inline]
    fn step_all(&self, chains: &mut [Chain<Walker>]) -> Result<()> {
        Walker::step_all(&self.target, chains)
    }
}

impl<T> fmt::Debug for RandomWalkMH<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RandomWalkMH").field("step_size", &self.step_size).finish_non_exhaustive()
    }
}

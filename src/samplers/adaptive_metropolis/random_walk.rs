//! Random-walk Metropolis-Hastings with normal steps.

use std::fmt;

use super::adapt::ProposalTuner;
use super::proposal::MoveKind;
use crate::draws::TailScan;
use crate::error::{Error, Result};
use crate::samplers::core::{
    Chain, ChainRng, Identity, Kernel, KernelOn, Metric, MetropolisChain, Position, Report,
    Sampler, Tuning, Warmup, check_coordinates,
};
use crate::samplers::transport::scan_tails;
use crate::target::TargetDensity;

/// Proposes the current point plus a normal step, and accepts with probability min(1, p(y) / p(x)).
///
/// Unless [`step_size`](Self::step_size) is set, warm-up learns the step. It finds the mass and
/// each scale between 1e-300 and 1e250 as [`Auto::new`](crate::samplers::Auto::new) does, and at the
/// same cost. It then walks, and learns the covariance, up to 100 dimensions, and the overall length.
///
/// A step costs one evaluation and O(d) time, or O(d²) with learnt correlations. An effective draw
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
#[doc(alias("random-walk Metropolis", "adaptive Metropolis", "RWMH", "GaussianMove"))]
#[derive(Clone)]
pub struct RandomWalkMH<T> {
    target: T,
    kernel: RandomWalkKernel,
}

impl<T: TargetDensity<[f64]>> RandomWalkMH<T> {
    /// A walk that tunes itself.
    pub fn new(target: T) -> Self {
        Self { target, kernel: RandomWalkKernel { step_size: None } }
    }

    /// Fixes the step's standard deviation in every coordinate, and turns tuning off. It must be
    /// positive and finite.
    #[must_use]
    pub fn step_size(self, step_size: f64) -> Self {
        Self { kernel: RandomWalkKernel { step_size: Some(step_size) }, ..self }
    }
}

impl<T: TargetDensity<[f64]>> Sampler for RandomWalkMH<T> {
    type Point = Vec<f64>;
    type State = RandomWalkState;

    forward_sampler!(self => self.kernel.on(&self.target));
}

impl<T> fmt::Debug for RandomWalkMH<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RandomWalkMH")
            .field("step_size", &self.kernel.step_size)
            .finish_non_exhaustive()
    }
}

#[derive(Clone)]
struct RandomWalkKernel {
    step_size: Option<f64>,
}

/// One chain of a [`RandomWalkMH`], whose steps are `scale` times a draw from the `metric`.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RandomWalkState {
    position: Position<Vec<f64>>,
    metric: Metric,
    scale: f64,
    /// Absent if the step is fixed.
    tuner: Option<Box<ProposalTuner>>,
}

impl RandomWalkState {
    /// Copies the step out of the tuner, so that a proposal need not look for it there.
    fn adopt_tuning(&mut self) {
        if let Some(ProposalTuner { fit, mix, .. }) = self.tuner.as_deref() {
            (self.metric, self.scale) = (fit.affine.metric.simplified(), fit.sd * mix.stride);
        }
    }
}

impl MetropolisChain for RandomWalkState {
    #[inline(always)]
    fn propose(&mut self, rng: &mut ChainRng) {
        let (point, proposal) = self.position.split();
        self.metric.perturb(point, self.scale, proposal, rng);
    }

    #[inline]
    fn position(&self) -> &Position<Vec<f64>> {
        &self.position
    }

    #[inline]
    fn decide(&mut self, log_density: f64, rng: &mut ChainRng, report: &mut Report) -> f64 {
        let log_ratio = log_density - self.position.log_density();
        self.position.decide(log_density, 0.0, rng, report);
        log_ratio
    }
}

impl Kernel for RandomWalkKernel {
    type Point = Vec<f64>;
    type State = RandomWalkState;

    #[inline]
    fn point(chain: &RandomWalkState) -> &Vec<f64> {
        chain.position.point()
    }

    #[inline]
    fn log_density(chain: &RandomWalkState) -> f64 {
        chain.position.log_density()
    }

    fn coordinates(chain: &RandomWalkState) -> Option<&[f64]> {
        Some(chain.position.point())
    }

    fn pool(&self, chains: &mut [&mut RandomWalkState], warmup: Warmup) -> Result<Tuning> {
        let mut tuners: Vec<_> =
            chains.iter_mut().filter_map(|chain| chain.tuner.as_deref_mut()).collect();
        if tuners.is_empty() {
            return Ok(warmup.settled_by_default());
        }
        let tuning = ProposalTuner::pool(&mut tuners, warmup)?;
        chains.iter_mut().for_each(|chain| chain.adopt_tuning());
        Ok(tuning)
    }

    fn describe(&self, RandomWalkState { metric, scale, .. }: &RandomWalkState) -> Option<String> {
        let describe = || format!("A random walk, with steps of {scale:.3} times {metric}.");
        self.step_size.is_none().then(describe)
    }
}

impl<T: TargetDensity<[f64]>> KernelOn<T> for RandomWalkKernel {
    fn start(&self, target: &T, point: Vec<f64>, report: &mut Report) -> Result<RandomWalkState> {
        check_coordinates(&point, report.chain)?;
        let scale = self.step_size.unwrap_or(1.0);
        Error::check_positive("the step size", scale)?;
        let tuner = self.step_size.is_none().then(|| Box::new(ProposalTuner::new(&point, true)));
        report
            .reserve(tuner.as_ref().map_or(16.0 * point.len() as f64, |tuner| tuner.peak_bytes()));
        let log_density = report.evaluate_start(target, point.as_slice())?;
        let position = Position::new(point, log_density);
        let mut chain = RandomWalkState { position, metric: Metric::Identity, scale, tuner };
        chain.adopt_tuning();
        Ok(chain)
    }

    #[inline]
    fn step(
        &self,
        target: &T,
        chain: &mut RandomWalkState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        chain.step(target, rng, report).map(drop)
    }

    fn tune(
        &self,
        target: &T,
        chain: &mut RandomWalkState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        if let Some(tuner) = chain.tuner.as_mut().filter(|tuner| !tuner.has_fit()) {
            tuner.approach(target, &mut chain.position, rng, report)?;
            chain.adopt_tuning();
            return Ok(());
        }
        let log_ratio = chain.step(target, rng, report)?;
        if let Some(tuner) = &mut chain.tuner {
            let mean_jump = tuner.mix.stride.powi(2);
            tuner.observe(MoveKind::Walk, log_ratio, mean_jump, chain.position.point());
            chain.scale = tuner.fit.sd * tuner.mix.stride;
        }
        Ok(())
    }

    fn move_to(
        &self,
        target: &T,
        chain: &mut RandomWalkState,
        point: &Vec<f64>,
        report: &mut Report,
    ) -> Result<()> {
        chain.position.restart(target, point, report)
    }

    fn spread(
        &self,
        target: &T,
        chain: &mut RandomWalkState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        match self.step_size {
            Some(_) => Ok(()),
            None => chain.position.spread(target, rng, report),
        }
    }

    fn scan_tails(
        &self,
        target: &T,
        chain: &RandomWalkState,
        steps: usize,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Vec<TailScan<Vec<f64>>>> {
        let density = &|x: &[f64], _: &mut [f64]| target.try_log_density(x);
        scan_tails((self, target), (density, false), (chain, steps), rng, report)
    }

    fn identify(&self, target: &T, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        identity.locate(point);
        identity.setting("random_walk");
        identity.option("step_size", self.step_size);
        identity.evaluate(target, point.as_slice()).map(drop)
    }

    #[inline]
    fn step_all<Outer>(
        &self,
        target: &T,
        chains: &mut [Chain<Outer>],
        inner: impl Fn(&mut Outer) -> &mut RandomWalkState + Copy,
    ) -> Result<()> {
        RandomWalkState::step_all(target, chains, inner)
    }
}

//! [`Auto`] without gradients.

mod explorer;
mod fit;
mod layer;
mod linear;
mod mix;
mod pool;
mod student;
mod warp;
mod window;

use self::explorer::{Explorer, Stage};
use super::Auto;
use crate::error::Result;
use crate::samplers::position::Mover;
use crate::samplers::report::{check_coordinates, common_dimension};
use crate::samplers::{Chain, ChainRng, Identity, Report, Sampler, Tuning, Warmup};
use crate::target::TargetDensity;

/// Marks an [`Auto`] that needs no gradient.
#[derive(Clone, Copy, Debug)]
pub struct WithoutGradient;

impl<T: TargetDensity<[f64]>> Auto<T, WithoutGradient> {
    /// Metropolis moves from a fitted Student-t, for a density with no gradient.
    ///
    /// Each chain first climbs to the mass by Newton's method on finite differences, which also
    /// gives it a covariance. Where that meets an edge or a plateau, it moves one coordinate at a
    /// time instead. Chains that end up in the same place then pool their draws to improve the fit.
    /// Those in other modes keep their own, so that R-hat shows them.
    ///
    /// A step is one of three moves: an independent draw from the fit, a move part of the way to
    /// such a draw, or a random-walk step. Those that went furthest in warm-up are made most often.
    /// Near a normal an effective draw takes two or three steps; far from one, about as many as
    /// with [`RandomWalkMH`](crate::samplers::RandomWalkMH).
    ///
    /// A step costs one evaluation and O(d²) time. The climb, which is the first step of warm-up,
    /// costs up to 50 rounds of about d²/2 evaluations. Above 100 dimensions the fit has no
    /// correlations, a round costs about 3d evaluations, and a step's time and memory are O(d).
    ///
    /// # Example
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let gamma = |x: &[f64]| 2.0 * x[0].ln() - x[0];
    /// let draws = Run::new().seed(1).sample(&Auto::new(gamma), vec![1.0])?;
    /// assert!((draws.summary()[0].mean - 3.0).abs() < 0.4);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn new(target: T) -> Self {
        Self { target, mode: WithoutGradient }
    }
}

impl<T: TargetDensity<[f64]>> Sampler for Auto<T, WithoutGradient> {
    type Point = Vec<f64>;
    type State = Explorer;

    fn start(&self, point: Vec<f64>, _: &mut ChainRng, report: &mut Report) -> Result<Explorer> {
        check_coordinates(&point, report.chain)?;
        let log_density = report.evaluate_start(&self.target, point.as_slice())?;
        Ok(Explorer::new(point, log_density))
    }

    #[inline]
    fn step(&self, chain: &mut Explorer, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        chain.step(&self.target, rng, report).map(drop)
    }

    #[inline]
    fn point<'a>(&self, chain: &'a Explorer) -> &'a Vec<f64> {
        chain.position.point()
    }

    fn tune(&self, chain: &mut Explorer, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        chain.tune(&self.target, rng, report)
    }

    fn pool(&self, chains: &mut [&mut Explorer], warmup: Warmup) -> Result<Tuning> {
        common_dimension(chains.iter().map(|chain| chain.dimension()))?;
        Ok(pool::pool(chains, warmup))
    }

    fn move_to(
        &self,
        chain: &mut Explorer,
        point: &Vec<f64>,
        _: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        chain.position.restart(&self.target, point, report)?;
        chain.rewhiten();
        Ok(())
    }

    fn spread(&self, chain: &mut Explorer, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        chain.position.spread(&self.target, rng, report)?;
        chain.rewhiten();
        Ok(())
    }

    fn identify(&self, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        identity.setting("auto");
        identity.evaluate(&self.target, point.as_slice()).map(drop)
    }

    fn describe(&self, chain: &Explorer) -> Option<String> {
        let Stage::Learning(_) = chain.stage else {
            return Some("A random walk, since warm-up was too short for a fit.".to_owned());
        };
        let [leaps, turns, walks] = chain.mix.shares.map(|share| 100.0 * share);
        Some(format!(
            "Independent proposals ({leaps:.0}%), autoregressive ones ({turns:.0}%) and a random walk \
             ({walks:.0}%), from {}.",
            chain.fit,
        ))
    }

    #[inline]
    fn step_all(&self, chains: &mut [Chain<Explorer>]) -> Result<()> {
        Explorer::step_all(&self.target, chains)
    }
}

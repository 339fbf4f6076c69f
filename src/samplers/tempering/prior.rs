//! A reference that the caller gives.

use std::fmt;

use super::path::{Evaluation, Reference, ReferenceSource};
use crate::error::{Error, Result};
use crate::samplers::core::{ChainRng, Identity};
use crate::target::TargetDensity;

/// A distribution over real vectors that can be drawn from and has a known density. Tempering and
/// sequential Monte Carlo move from it to the posterior.
///
/// # Example
///
/// ```
/// use ergodic::prelude::*;
/// use ergodic::rand::RngExt;
///
/// let square = Prior::new(
///     2,
///     |x, rng| x.fill_with(|| rng.random_range(-1.0..1.0)),
///     |x| if x.iter().all(|x| x.abs() <= 1.0) { 0.0 } else { f64::NEG_INFINITY },
/// );
/// ```
#[derive(Clone, Copy)]
pub struct Prior<D, L> {
    pub(super) dimension: usize,
    draw: D,
    log_density: L,
}

impl<D: Fn(&mut [f64], &mut ChainRng), L: Fn(&[f64]) -> f64> Prior<D, L> {
    /// A prior over `dimension` numbers, which `draw` overwrites. Its `log_density` is needed only up
    /// to a constant, and is −∞ outside its support, where no likelihood is evaluated.
    pub fn new(dimension: usize, draw: D, log_density: L) -> Self {
        Self { dimension, draw, log_density }
    }
}

impl<D, L> fmt::Debug for Prior<D, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prior").field("dimension", &self.dimension).finish_non_exhaustive()
    }
}

impl<D: Fn(&mut [f64], &mut ChainRng), L: Fn(&[f64]) -> f64> Reference for &Prior<D, L> {
    #[inline]
    fn read(self, likelihood: &impl TargetDensity<[f64]>, point: &[f64]) -> (f64, Evaluation) {
        let prior = (self.log_density)(point);
        if !prior.is_finite() {
            return (prior, Ok(prior));
        }
        (prior, likelihood.try_log_density(point).map(|log_likelihood| prior + log_likelihood))
    }

    fn fill(self, point: &mut [f64], rng: &mut ChainRng) {
        (self.draw)(point, rng);
    }
}

impl<D: Fn(&mut [f64], &mut ChainRng), L: Fn(&[f64]) -> f64> ReferenceSource for Prior<D, L> {
    type Kept = ();

    fn start(&self, dimension: usize, is_free: bool) -> Result<()> {
        if is_free {
            return Err(Error::Unsupported {
                what: "tempering from a prior inside `Constrained`",
                reason: "the prior would be read in free coordinates; drop the constraints, and give the prior a log density of -inf outside them",
            });
        }
        Error::check_length("the start", self.dimension, dimension)
    }

    fn reference<'a>(&'a self, (): &'a ()) -> impl Reference + 'a {
        self
    }

    fn identify(
        &self,
        likelihood: &impl TargetDensity<[f64]>,
        point: &[f64],
        identity: &mut Identity,
    ) -> Result<()> {
        identity.setting("prior");
        self.start(point.len(), likelihood.natural_point(point).is_some())?;
        let (prior, posterior) = self.read(likelihood, point);
        identity.screen(Ok(prior), point)?;
        identity.screen(posterior, point)?;
        if let Some(rng) = identity.replay() {
            let mut drawn = point.to_vec();
            self.fill(&mut drawn, rng);
            identity.evaluate(&self.log_density, drawn.as_slice())?;
        }
        Ok(())
    }

    fn describe(&self) -> String {
        "the prior".to_owned()
    }
}

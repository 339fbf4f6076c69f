//! A reference that the caller gives.

use std::fmt;

use crate::error::{Error, Place, Result};
use crate::samplers::core::{ChainRng, Report};
use crate::target::{DensityError, TargetDensity};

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
    pub(crate) dimension: usize,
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

/// The log densities of a prior and of the posterior at one point.
#[derive(Clone, Copy, Debug)]
pub struct LogDensities {
    pub reference: f64,
    pub target: f64,
}

impl LogDensities {
    /// The whole path keeps to the target's support, so that any point can go to any temperature.
    #[inline]
    pub fn tempered(self, beta: f64) -> f64 {
        if beta == 1.0 || !self.target.is_finite() {
            self.target
        } else {
            (1.0 - beta) * self.reference + beta * self.target
        }
    }

    /// ln p − ln q, which is how fast that grows with β. Under a prior it is the log likelihood.
    #[inline]
    pub fn log_ratio(self) -> f64 {
        if self.target == f64::NEG_INFINITY { self.target } else { self.target - self.reference }
    }
}

/// A prior in the coordinates that a sampler moves in.
pub trait Reference: Copy {
    fn dimension(self) -> usize;

    /// The log densities of the prior and the posterior, as the caller's code gives them.
    fn read(
        self,
        likelihood: &impl TargetDensity<[f64]>,
        point: &[f64],
    ) -> (f64, Result<f64, DensityError>);

    /// Overwrites `point` with an exact draw, which may be outside the posterior's support.
    fn fill(self, point: &mut [f64], rng: &mut ChainRng) -> Result<()>;

    fn log_density(self, point: &[f64]) -> f64 {
        self.read(&|_: &[f64]| 0.0, point).0
    }

    /// The point in the caller's coordinates, if those are others.
    fn natural_point(self, _point: &[f64]) -> Option<Vec<f64>> {
        None
    }

    #[inline]
    fn evaluate(
        self,
        likelihood: &impl TargetDensity<[f64]>,
        point: &[f64],
        report: &mut Report,
    ) -> Result<LogDensities> {
        let (reference, target) = self.read(likelihood, point);
        let shown = || self.natural_point(point).unwrap_or_else(|| point.to_vec());
        Ok(LogDensities { reference, target: report.screen_lazily(target, shown)? })
    }

    /// Fills `point` and evaluates it.
    fn draw(
        self,
        likelihood: &impl TargetDensity<[f64]>,
        point: &mut [f64],
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<LogDensities> {
        self.fill(point, rng)?;
        let densities = self.evaluate(likelihood, point, report)?;
        let (what, own) = ("the prior's log density at one of its own draws", densities.reference);
        Error::check_setting(what, own, own.is_finite(), "finite")?;
        Ok(densities)
    }
}

impl<D: Fn(&mut [f64], &mut ChainRng), L: Fn(&[f64]) -> f64> Reference for &Prior<D, L> {
    fn dimension(self) -> usize {
        self.dimension
    }

    #[inline]
    fn read(
        self,
        likelihood: &impl TargetDensity<[f64]>,
        point: &[f64],
    ) -> (f64, Result<f64, DensityError>) {
        let prior = (self.log_density)(point);
        if !prior.is_finite() {
            return (prior, Ok(prior));
        }
        (prior, likelihood.try_log_density(point).map(|log_likelihood| prior + log_likelihood))
    }

    fn fill(self, point: &mut [f64], rng: &mut ChainRng) -> Result<()> {
        (self.draw)(point, rng);
        Error::check_finite(point, |index| Place::Entry("a draw from the prior", index))
    }
}

/// A search goes as far below the prior's log density at its start as this, for each dimension and for
/// four more. That is 7 sd of a normal in one dimension. Chosen by hand.
const SEARCH_DEPTH: f64 = 5.0;

/// The posterior as a search for modes reads it. It is zero far out in the prior's tails, where the
/// likelihood was never meant to be evaluated.
pub(crate) struct NearbyPosterior<'a, R, T> {
    prior: R,
    likelihood: &'a T,
    least_prior: f64,
}

impl<'a, R: Reference, T> NearbyPosterior<'a, R, T> {
    pub fn new(prior: R, likelihood: &'a T, start: &[f64]) -> Self {
        let least_prior = prior.log_density(start) - SEARCH_DEPTH * (start.len() + 4) as f64;
        Self { prior, likelihood, least_prior }
    }
}

impl<R: Reference, T: TargetDensity<[f64]>> TargetDensity<[f64]> for NearbyPosterior<'_, R, T> {
    fn log_density(&self, point: &[f64]) -> f64 {
        self.try_log_density(point).unwrap_or(f64::NAN)
    }

    fn try_log_density(&self, point: &[f64]) -> Result<f64, DensityError> {
        if self.prior.log_density(point) < self.least_prior {
            return Ok(f64::NEG_INFINITY);
        }
        self.prior.read(self.likelihood, point).1
    }

    fn natural_point(&self, point: &[f64]) -> Option<Vec<f64>> {
        self.prior.natural_point(point)
    }
}

/// A [`Prior`], or `()` where the caller has given a whole density.
pub trait OptionalPrior {
    fn prior(&self) -> Option<impl Reference>;
}

impl OptionalPrior for () {
    #[inline]
    fn prior(&self) -> Option<impl Reference> {
        None::<&Prior<fn(&mut [f64], &mut ChainRng), fn(&[f64]) -> f64>>
    }
}

impl<D: Fn(&mut [f64], &mut ChainRng), L: Fn(&[f64]) -> f64> OptionalPrior for Prior<D, L> {
    #[inline]
    fn prior(&self) -> Option<impl Reference> {
        Some(self)
    }
}

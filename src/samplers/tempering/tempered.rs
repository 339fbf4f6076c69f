//! The densities q^(1 − β) p^β between a reference q and the target p.

use std::fmt;
use std::sync::Arc;

use super::references::{LogDensities, NormalMixture, OptionalPrior, Reference};
use crate::linalg::vector::scale;
use crate::target::{DensityError, GradientDensity, TargetDensity, with_buffer};

/// The caller's density, and the prior if that density is a likelihood.
#[derive(Clone)]
#[repr(align(128))] // Every step changes the count of its `Arc`, which must not share a cache line.
pub(super) struct GivenDensity<T, R> {
    pub density: T,
    pub prior: R,
}

/// The density at one temperature, which
/// [`ParallelTempering::sampler`](super::ParallelTempering::sampler) hands to the inner sampler.
///
/// It is a [`TargetDensity`], and a [`GradientDensity`] too if the target came with a gradient.
pub struct Tempered<T, R = ()> {
    pub(super) given: Arc<GivenDensity<T, R>>,
    /// Takes the place of the prior. There is always one or the other, except at β = 1.
    pub(super) reference: Option<Arc<NormalMixture>>,
    pub(super) beta: f64,
}

impl<T: TargetDensity<[f64]>, R: OptionalPrior> TargetDensity<[f64]> for Tempered<T, R> {
    fn log_density(&self, point: &[f64]) -> f64 {
        self.try_log_density(point).unwrap_or(f64::NAN)
    }

    #[inline]
    fn try_log_density(&self, point: &[f64]) -> Result<f64, DensityError> {
        let (prior, target) = match self.given.prior.prior() {
            Some(prior) => prior.read(&self.given.density, point),
            None => (0.0, self.given.density.try_log_density(point)),
        };
        let reference = self.reference.as_ref().map_or(prior, |normals| normals.log_density(point));
        Ok(LogDensities { reference, target: target? }.tempered(self.beta))
    }

    fn natural_point(&self, point: &[f64]) -> Option<Vec<f64>> {
        self.given.density.natural_point(point)
    }
}

impl<G: GradientDensity> GradientDensity for Tempered<Differentiable<G>> {
    fn log_density_and_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.try_log_density_and_gradient(point, gradient).unwrap_or(f64::NAN)
    }

    #[inline]
    fn try_log_density_and_gradient(
        &self,
        point: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, DensityError> {
        let target = self.given.density.0.try_log_density_and_gradient(point, gradient)?;
        let Some(normals) = &self.reference else { return Ok(target) };
        // Far out, the target's gradient may have overflowed where the reference alone counts.
        if self.beta == 0.0 {
            gradient.fill(0.0)
        } else {
            scale(gradient, self.beta)
        }
        let reference = normals.add_gradient(point, 1.0 - self.beta, gradient);
        Ok(LogDensities { reference, target }.tempered(self.beta))
    }

    fn natural_point(&self, point: &[f64]) -> Option<Vec<f64>> {
        self.given.density.0.natural_point(point)
    }
}

impl<T, R> Clone for Tempered<T, R> {
    fn clone(&self) -> Self {
        Self { given: Arc::clone(&self.given), reference: self.reference.clone(), beta: self.beta }
    }
}

impl<T, R> fmt::Debug for Tempered<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tempered").field("beta", &self.beta).finish_non_exhaustive()
    }
}

/// A density with a gradient, which swaps and climbs read for its value alone.
#[derive(Clone, Debug)]
pub struct Differentiable<G>(pub(super) G);

impl<G: GradientDensity> TargetDensity<[f64]> for Differentiable<G> {
    fn log_density(&self, point: &[f64]) -> f64 {
        self.try_log_density(point).unwrap_or(f64::NAN)
    }

    fn try_log_density(&self, point: &[f64]) -> Result<f64, DensityError> {
        with_buffer(point.len(), |gradient| {
            gradient.fill(0.0);
            self.0.try_log_density_and_gradient(point, gradient)
        })
    }

    fn natural_point(&self, point: &[f64]) -> Option<Vec<f64>> {
        self.0.natural_point(point)
    }
}

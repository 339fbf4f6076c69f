//! Densities that are lent.

use std::ops::Deref;

use super::{DensityError, GradientDensity, TargetDensity};

/// Lends a density of either kind to a sampler, through `&`, `Arc`, `Box` or any other pointer.
///
/// Every method is forwarded, at no cost. A closure needs no such wrapper: `&closure` is a density.
///
/// ```
/// use ergodic::prelude::*;
/// use ergodic::target::ByRef;
///
/// struct Observations(Vec<f64>);
///
/// impl TargetDensity<[f64]> for Observations {
///     fn log_density(&self, mean: &[f64]) -> f64 {
///         self.0.iter().map(|y| -0.5 * (y - mean[0]).powi(2)).sum()
///     }
/// }
///
/// let model = Observations(vec![2.0, 4.0]);
/// let draws = Run::new().seed(1).sample(&Auto::new(ByRef(&model)), vec![0.0])?;
/// assert!((draws.summary()[0].mean - 3.0).abs() < 0.2);
/// assert_eq!(model.log_density(&[3.0]), -1.0);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "by_ref", alias = "borrow")]
pub struct ByRef<P>(pub P);

impl<X: ?Sized, P: Deref<Target: TargetDensity<X>>> TargetDensity<X> for ByRef<P> {
    #[inline]
    fn log_density(&self, x: &X) -> f64 {
        self.0.log_density(x)
    }

    #[inline]
    fn try_log_density(&self, x: &X) -> Result<f64, DensityError> {
        self.0.try_log_density(x)
    }

    #[inline]
    fn try_log_densities(&self, points: &[&X], results: &mut [Result<f64, DensityError>]) {
        self.0.try_log_densities(points, results);
    }

    fn natural_point(&self, x: &X) -> Option<Vec<f64>> {
        self.0.natural_point(x)
    }
}

impl<P: Deref<Target: GradientDensity>> GradientDensity for ByRef<P> {
    #[inline]
    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.0.log_density_and_gradient(x, gradient)
    }

    #[inline]
    fn try_log_density_and_gradient(
        &self,
        x: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, DensityError> {
        self.0.try_log_density_and_gradient(x, gradient)
    }

    fn natural_point(&self, x: &[f64]) -> Option<Vec<f64>> {
        self.0.natural_point(x)
    }
}

//! The target, as the search reads it: far from the mass, where a density was never meant to go.

use std::cell::Cell;

use crate::samplers::adaptive_metropolis::IndependenceKernel;
use crate::samplers::core::{KernelOn, Report, far_away};
use crate::samplers::hamiltonian::HamiltonianKernel;
use crate::samplers::modes::Objective;
use crate::target::{DensityError, GradientDensity, TargetDensity};

/// A log density, or why there is none.
type LevelOrFailure = Result<f64, DensityError>;

/// A kernel that moves within one mode, and how it reads a target `T`.
pub(crate) trait LocalKernel<T>: KernelOn<T> + TerrainKernel {
    const HAS_GRADIENT: bool;

    fn evaluate(target: &T, point: &[f64], gradient: &mut [f64]) -> Result<f64, DensityError>;

    fn natural_point(target: &T, point: &[f64]) -> Option<Vec<f64>>;
}

/// A kernel that the search can tune in a mode, and copy to every chain.
pub(crate) trait TerrainKernel:
    for<'a> KernelOn<Ground<'a>, Point = Vec<f64>, State: Clone>
{
}

impl<K: for<'a> KernelOn<Ground<'a>, Point = Vec<f64>, State: Clone>> TerrainKernel for K {}

impl<T: GradientDensity> LocalKernel<T> for HamiltonianKernel {
    const HAS_GRADIENT: bool = true;

    fn evaluate(target: &T, point: &[f64], gradient: &mut [f64]) -> Result<f64, DensityError> {
        target.try_log_density_and_gradient(point, gradient)
    }

    fn natural_point(target: &T, point: &[f64]) -> Option<Vec<f64>> {
        target.natural_point(point)
    }
}

impl<T: TargetDensity<[f64]>> LocalKernel<T> for IndependenceKernel {
    const HAS_GRADIENT: bool = false;

    fn evaluate(target: &T, point: &[f64], _: &mut [f64]) -> Result<f64, DensityError> {
        target.try_log_density(point)
    }

    fn natural_point(target: &T, point: &[f64]) -> Option<Vec<f64>> {
        target.natural_point(point)
    }
}

/// A log density for either kind of kernel. Its type is erased, so that they are compiled only once
/// more, however many targets there are.
pub(crate) struct Ground<'a> {
    pub density: &'a dyn Fn(&[f64], &mut [f64]) -> LevelOrFailure,
    pub natural_point: &'a dyn Fn(&[f64]) -> Option<Vec<f64>>,
}

impl TargetDensity<[f64]> for Ground<'_> {
    fn log_density(&self, point: &[f64]) -> f64 {
        self.log_density_and_gradient(point, &mut [])
    }

    fn try_log_density(&self, point: &[f64]) -> Result<f64, DensityError> {
        (self.density)(point, &mut [])
    }

    fn natural_point(&self, point: &[f64]) -> Option<Vec<f64>> {
        (self.natural_point)(point)
    }
}

impl GradientDensity for Ground<'_> {
    fn log_density_and_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        (self.density)(point, gradient).unwrap_or(f64::NAN)
    }

    fn try_log_density_and_gradient(
        &self,
        point: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, DensityError> {
        (self.density)(point, gradient)
    }

    fn natural_point(&self, point: &[f64]) -> Option<Vec<f64>> {
        (self.natural_point)(point)
    }
}

/// A target that counts as zero wherever it fails, panics or is not finite.
pub(super) struct Terrain<'a> {
    pub density: &'a dyn Fn(&[f64], &mut [f64]) -> f64,
    pub has_gradient: bool,
    pub natural_point: &'a dyn Fn(&[f64]) -> Vec<f64>,
    /// Set by a panic, until the search takes note of it.
    pub has_panicked: &'a Cell<bool>,
}

impl<'a> Terrain<'a> {
    /// Lends `work` the terrain of `target`.
    pub fn of<K: LocalKernel<T>, T, R>(target: &T, work: impl FnOnce(&Terrain<'_>) -> R) -> R {
        let has_panicked = &Cell::new(false);
        let density = &|point: &[f64], gradient: &mut [f64]| {
            let level = far_away(&|x, gradient| K::evaluate(target, x, gradient), point, gradient);
            has_panicked.set(has_panicked.get() || level.is_none());
            level.filter(|level| level.is_finite()).unwrap_or(f64::NEG_INFINITY)
        };
        let natural_point =
            &|point: &[f64]| K::natural_point(target, point).unwrap_or_else(|| point.to_vec());
        work(&Terrain { density, has_gradient: K::HAS_GRADIENT, natural_point, has_panicked })
    }

    pub fn objective(&self, report: &'a mut Report) -> Objective<'a> {
        Objective { density: self.density, has_gradient: self.has_gradient, report }
    }
}

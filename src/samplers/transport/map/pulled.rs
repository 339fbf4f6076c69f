//! The target, seen in learnt coordinates.

use std::cell::RefCell;

use super::TransportMap;
use crate::samplers::core::AnyDensity;
use crate::target::{DensityError, GradientDensity, TargetDensity};

/// The most points that are passed on in one call, which is as many as a kernel asks for.
const BATCH: usize = 4;

/// The buffers of a pass through a map.
#[derive(Clone, Debug, Default)]
pub(crate) struct Workspace {
    pub natural: Vec<f64>,
    pub(super) tape: Vec<f64>,
    batch: [Vec<f64>; BATCH],
}

/// The density of a map's learnt coordinates, Jacobian included. With no map it is the target's own.
pub(crate) struct PulledBack<'a, T> {
    target: &'a T,
    map: Option<(&'a TransportMap, RefCell<&'a mut Workspace>)>,
}

impl<'a, T> PulledBack<'a, T> {
    #[inline(always)]
    pub fn new(target: &'a T, map: Option<(&'a TransportMap, RefCell<&'a mut Workspace>)>) -> Self {
        Self { target, map }
    }

    /// `inner` is the target's own `natural_point`.
    fn shown(&self, x: &[f64], inner: impl Fn(&[f64]) -> Option<Vec<f64>>) -> Option<Vec<f64>> {
        let Some((map, _)) = &self.map else { return inner(x) };
        let mut work = Workspace::default();
        map.forward(x, &mut work);
        inner(&work.natural).or(Some(work.natural))
    }
}

impl TransportMap {
    /// Evaluates a `density` of natural points at `learnt`. The `gradient` may be empty.
    pub fn evaluate(
        &self,
        learnt: &[f64],
        gradient: &mut [f64],
        work: &mut Workspace,
        density: &AnyDensity<'_>,
    ) -> Result<f64, DensityError> {
        let log_jacobian = self.forward(learnt, work);
        if log_jacobian == f64::NEG_INFINITY {
            return Ok(log_jacobian);
        }
        let log_density = density(&work.natural, gradient)?;
        if !gradient.is_empty() {
            self.pull_back(gradient, work);
        }
        Ok(log_density + log_jacobian)
    }
}

impl<T: TargetDensity<[f64]>> TargetDensity<[f64]> for PulledBack<'_, T> {
    fn log_density(&self, x: &[f64]) -> f64 {
        self.try_log_density(x).unwrap_or(f64::NAN)
    }

    #[inline]
    fn try_log_density(&self, x: &[f64]) -> Result<f64, DensityError> {
        let Some((map, work)) = &self.map else { return self.target.try_log_density(x) };
        map.evaluate(x, &mut [], &mut work.borrow_mut(), &|x, _| self.target.try_log_density(x))
    }

    #[inline]
    fn try_log_densities(&self, points: &[&[f64]], results: &mut [Result<f64, DensityError>]) {
        let Some((map, work)) = &self.map else {
            return self.target.try_log_densities(points, results);
        };
        for (points, results) in points.chunks(BATCH).zip(results.chunks_mut(BATCH)) {
            let (mut buffers, mut log_jacobians) = (work.borrow_mut(), [0.0; BATCH]);
            for (index, point) in points.iter().enumerate() {
                log_jacobians[index] = map.forward(point, &mut buffers);
                let Workspace { natural, batch, .. } = &mut *buffers;
                std::mem::swap(natural, &mut batch[index]);
            }
            if log_jacobians.contains(&f64::NEG_INFINITY) {
                drop(buffers);
                results
                    .iter_mut()
                    .zip(points)
                    .for_each(|(result, x)| *result = self.try_log_density(x));
                continue;
            }
            self.target.try_log_densities(
                &buffers.batch.each_ref().map(Vec::as_slice)[..points.len()],
                results,
            );
            for (result, log_jacobian) in results.iter_mut().zip(log_jacobians) {
                result.iter_mut().for_each(|log_density| *log_density += log_jacobian);
            }
        }
    }

    fn natural_point(&self, x: &[f64]) -> Option<Vec<f64>> {
        self.shown(x, |x| self.target.natural_point(x))
    }
}

impl<T: GradientDensity> GradientDensity for PulledBack<'_, T> {
    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.try_log_density_and_gradient(x, gradient).unwrap_or(f64::NAN)
    }

    #[inline]
    fn try_log_density_and_gradient(
        &self,
        x: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, DensityError> {
        let density = |x: &[f64], g: &mut [f64]| self.target.try_log_density_and_gradient(x, g);
        match &self.map {
            None => density(x, gradient),
            Some((map, work)) => map.evaluate(x, gradient, &mut work.borrow_mut(), &density),
        }
    }

    fn natural_point(&self, x: &[f64]) -> Option<Vec<f64>> {
        self.shown(x, |x| self.target.natural_point(x))
    }
}

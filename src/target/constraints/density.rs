//! A constrained density, seen in free coordinates.

use std::sync::Arc;
use std::{array, fmt};

use super::Constraints;
use crate::error::Error;
use crate::target::{DensityError, GradientDensity, TargetDensity, with_buffer};

/// The most points that are passed on in one call.
const BATCH: usize = 8;

/// The density of the free coordinates, Jacobian included, that
/// [`Constrained::new`](crate::samplers::Constrained::new) hands to its sampler.
///
/// It is a [`TargetDensity`] or a [`GradientDensity`] if the density in natural units is.
#[derive(Clone)]
pub struct Unconstrained<T> {
    pub(crate) constraints: Arc<Constraints>,
    pub(crate) density: T,
}

impl<T> Unconstrained<T> {
    #[inline]
    fn check_length(&self, free: &[f64]) -> Result<(), Error> {
        Error::check_length("the free point", self.constraints.free_length(), free.len())
    }

    fn constrained(&self, free: &[f64]) -> Option<Vec<f64>> {
        self.check_length(free).ok()?;
        let mut natural = vec![0.0; self.constraints.natural_length()];
        self.constraints.constrain(free, &mut natural);
        Some(natural)
    }
}

impl<T: TargetDensity<[f64]>> TargetDensity<[f64]> for Unconstrained<T> {
    fn log_density(&self, free: &[f64]) -> f64 {
        self.try_log_density(free).unwrap_or(f64::NAN)
    }

    #[inline]
    fn try_log_density(&self, free: &[f64]) -> Result<f64, DensityError> {
        self.check_length(free)?;
        with_buffer(self.constraints.natural_length(), |natural| {
            match self.constraints.constrain(free, natural) {
                f64::NEG_INFINITY => Ok(f64::NEG_INFINITY),
                log_jacobian => Ok(self.density.try_log_density(natural)? + log_jacobian),
            }
        })
    }

    fn natural_point(&self, free: &[f64]) -> Option<Vec<f64>> {
        self.constrained(free)
    }

    fn try_log_densities(&self, points: &[&[f64]], results: &mut [Result<f64, DensityError>]) {
        let length = self.constraints.natural_length();
        for (points, results) in points.chunks(BATCH).zip(results.chunks_mut(BATCH)) {
            with_buffer(points.len() * length, |mut buffer| {
                // The points that are inside the constraints, and where each came from.
                let (mut inside, mut origins, mut count) = ([&[][..]; BATCH], [(0, 0.0); BATCH], 0);
                for (index, (free, result)) in points.iter().zip(results.iter_mut()).enumerate() {
                    let natural;
                    (natural, buffer) = buffer.split_at_mut(length);
                    *result = match self.check_length(free) {
                        Ok(()) => Ok(self.constraints.constrain(free, natural)),
                        Err(error) => Err(error.into()),
                    };
                    if let Ok(log_jacobian @ f64::MIN..) = *result {
                        (inside[count], origins[count]) = (natural, (index, log_jacobian));
                        count += 1;
                    }
                }
                let mut values: [_; BATCH] = array::from_fn(|_| Ok(f64::NAN));
                if count > 0 {
                    self.density.try_log_densities(&inside[..count], &mut values[..count]);
                }
                for (&(index, log_jacobian), value) in origins[..count].iter().zip(values) {
                    results[index] = value.map(|value| value + log_jacobian);
                }
            });
        }
    }
}

impl<T: GradientDensity> GradientDensity for Unconstrained<T> {
    fn log_density_and_gradient(&self, free: &[f64], pulled: &mut [f64]) -> f64 {
        self.try_log_density_and_gradient(free, pulled).unwrap_or(f64::NAN)
    }

    #[inline]
    fn try_log_density_and_gradient(
        &self,
        free: &[f64],
        pulled: &mut [f64],
    ) -> Result<f64, DensityError> {
        self.check_length(free)?;
        Error::check_length("the gradient", free.len(), pulled.len())?;
        let length = self.constraints.natural_length();
        with_buffer(2 * length, |buffer| {
            let (natural, gradient) = buffer.split_at_mut(length);
            let log_jacobian = self.constraints.constrain(free, natural);
            if log_jacobian == f64::NEG_INFINITY {
                return Ok(log_jacobian);
            }
            gradient.fill(0.0);
            let log_density = self.density.try_log_density_and_gradient(natural, gradient)?;
            self.constraints.pull_back(free, natural, gradient, pulled);
            Ok(log_density + log_jacobian)
        })
    }

    fn natural_point(&self, free: &[f64]) -> Option<Vec<f64>> {
        self.constrained(free)
    }
}

impl<T> fmt::Debug for Unconstrained<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Unconstrained");
        fields.field("constraints", &self.constraints).finish_non_exhaustive()
    }
}

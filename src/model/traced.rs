//! A closure over [`Real`] as a density with its gradient.

use std::fmt;
use std::sync::Arc;

use super::program::{Program, Total};
use super::trace::{Real, TraceGraph, inputs, trace};
use crate::error::{Error, Result};
use crate::target::{DensityError, GradientDensity, TargetDensity};

/// A log density with its exact gradient, from a closure that is run once.
///
/// It is a [`TargetDensity`] and a [`GradientDensity`], so every sampler takes it, with or without
/// [`Constrained`](crate::samplers::Constrained). It holds a copy of the data that the closure used,
/// and clones share that. An evaluation takes time in proportion to the operations that were traced.
///
/// ```
/// use ergodic::model::{Real, Traced};
/// use ergodic::prelude::*;
///
/// let counts = [2.0, 5.0, 3.0, 6.0];
/// let density = Traced::new(1, |x: &[Real]| counts.iter().map(|y| y * x[0] - x[0].exp()).sum())?;
/// let draws = Run::new().seed(1).sample(&Auto::with_gradient(density), vec![0.0])?;
/// assert!((draws.summary()[0].mean - 1.355).abs() < 0.05);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("autodiff", "jit", "tape"))]
pub struct Traced(Arc<Program>);

impl Traced {
    /// Traces a `log_density` of so many coordinates.
    ///
    /// # Errors
    ///
    /// - If `dimension` is 0, the trace cannot fit in memory, or vectors or matrices in it do not fit
    ///   each other.
    /// - [`Error::ForeignReal`] if the closure uses a [`Real`] of another trace or thread.
    /// - [`Error::TracePanicked`] if it panics.
    #[track_caller]
    pub fn new(dimension: usize, log_density: impl FnOnce(&[Real]) -> Real) -> Result<Self> {
        Error::check_count("the dimension", dimension)?;
        let (total, graph) = trace(|| Ok(Total::of(log_density(&inputs(dimension)))))?;
        Ok(Self::compiled(&graph, &total))
    }

    pub(super) fn compiled(graph: &TraceGraph, total: &Total) -> Self {
        Self(Arc::new(Program::of_total(graph, total)))
    }

    /// The number of coordinates. A point of another length is an error when it is evaluated.
    pub fn dimension(&self) -> usize {
        self.0.dimension()
    }

    #[inline]
    fn evaluate(&self, x: &[f64], gradient: Option<&mut [f64]>) -> Result<f64, DensityError> {
        Error::check_length("the point", self.dimension(), x.len())?;
        if let Some(gradient) = &gradient {
            Error::check_length("the gradient", x.len(), gradient.len())?;
        }
        Ok(self.0.total(x, gradient))
    }
}

impl TargetDensity<[f64]> for Traced {
    fn log_density(&self, x: &[f64]) -> f64 {
        self.try_log_density(x).unwrap_or(f64::NAN)
    }

    #[inline]
    fn try_log_density(&self, x: &[f64]) -> Result<f64, DensityError> {
        self.evaluate(x, None)
    }
}

impl GradientDensity for Traced {
    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.try_log_density_and_gradient(x, gradient).unwrap_or(f64::NAN)
    }

    #[inline]
    fn try_log_density_and_gradient(
        &self,
        x: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, DensityError> {
        self.evaluate(x, Some(gradient))
    }
}

impl fmt::Debug for Traced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Traced").field("dimension", &self.dimension()).finish_non_exhaustive()
    }
}

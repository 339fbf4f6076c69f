//! Reads a density far from the mass, where it was never meant to go.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::target::DensityError;

/// A log density below this stands for minus infinity.
const OUTSIDE: f64 = -1e200;

/// A log density of either kind. One with no gradient ignores the buffer.
pub(crate) type AnyDensity<'a> = dyn Fn(&[f64], &mut [f64]) -> Result<f64, DensityError> + 'a;

/// The log density, which is NaN if it fails or is +∞, or none if it panics. No chain is at such a
/// point, so none of those ends a run.
pub(crate) fn far_away(
    density: &AnyDensity<'_>,
    point: &[f64],
    gradient: &mut [f64],
) -> Option<f64> {
    gradient.fill(0.0);
    Some(match catch_unwind(AssertUnwindSafe(|| density(point, gradient))).ok()? {
        Ok(..=OUTSIDE) => f64::NEG_INFINITY,
        Ok(level) if level < f64::INFINITY => level,
        _ => f64::NAN,
    })
}

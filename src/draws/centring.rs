//! Takes the offset and the scale out of a series, so that sums of its products stay accurate.

use crate::linalg::vector::{sum, vectorised};

/// A power of two near `size`. As a unit it changes no digit, and keeps fourth powers within range.
pub(super) fn unit_for(size: f64) -> f64 {
    size.log2().floor().clamp(-1e3, 1e3).exp2()
}

/// Subtracts the mean and returns it. Equal values become exactly zero, whatever their size.
pub(super) fn centre(values: &mut [f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            let first = values[0];
            values.iter_mut().for_each(|value| *value -= first);
            let shift = sum(values) / values.len() as f64;
            values.iter_mut().for_each(|value| *value -= shift);
            first + shift
        },
    )
}

//! Jitters a chain off a start that it shares with others.

use rand::RngExt;

use super::ChainRng;
use crate::error::Result;

/// The reach shrinks ever faster, so this many tries span the range of `f64`.
const MOST_TRIES: i32 = 45;

/// Moves `point` as far as it can, up to 2 or its own size in each coordinate, without the
/// `log_density` falling by much more than seven sd in every coordinate would make it. If no try
/// does that, the point stays. Either way the last evaluation is at the point where it ends.
pub(crate) fn jitter(
    point: &mut [f64],
    rng: &mut ChainRng,
    mut log_density: impl FnMut(&[f64]) -> Result<f64>,
) -> Result<()> {
    let start = point.to_vec();
    let lowest = log_density(&start)? - 25.0 * (point.len() + 1) as f64;
    let mut reach = 1.0;
    for tries in 1..=MOST_TRIES {
        for (x, start) in point.iter_mut().zip(&start) {
            *x = start + reach * start.abs().clamp(2.0, 1e290) * rng.random_range(-1.0..1.0);
        }
        if log_density(point)? >= lowest {
            return Ok(());
        }
        reach *= 0.5_f64.powi(tries);
    }
    point.copy_from_slice(&start);
    log_density(point).map(drop)
}

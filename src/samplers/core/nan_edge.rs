//! Whether a NaN lies beyond the support, or cuts off mass.
//!
//! At the true edge of an unguarded density, such as that of a logarithm, the density vanishes or has a
//! pole. One that runs level into NaN has overflowed, or lacks a guard, and its mass goes on beyond.

use super::Report;
use crate::error::Result;

/// So many NaNs are examined each time that their count doubles, which makes the cost logarithmic.
const EXAMINED: u64 = 16;

/// The edge is approached in two stages of so many bisections.
const BISECTIONS: usize = 18;

/// The log density is level if the second stage changes it by less than this. It changes that of xᵃ
/// by about 12a.
const LEVEL: f64 = 0.01;

/// An edge whose log density is this far below the chain's is out of its reach. Chosen by hand.
const REACH: f64 = 2.0;

/// Looks between a chain's point and the `nan` that it has just counted, and counts the step as at
/// an edge if mass is cut off there. `evaluate` must go through the report.
#[cold]
pub(crate) fn examine_nan(
    (point, log_density): (&[f64], f64),
    nan: &[f64],
    report: &mut Report,
    mut evaluate: impl FnMut(&[f64], &mut Report) -> Result<f64>,
) -> Result<()> {
    let nans = report.tally.nans;
    let stands_for = nans.div_ceil(2 * EXAMINED).next_power_of_two();
    if !nans.is_multiple_of(stands_for) {
        return Ok(());
    }
    let (mut inside, mut outside, mut trial) = (0.0, 1.0, point.to_vec());
    let mut heights = [log_density; 2];
    for bisection in 0..2 * BISECTIONS {
        let middle = f64::midpoint(inside, outside);
        for ((trial, from), to) in trial.iter_mut().zip(point).zip(nan) {
            *trial = from + middle * (to - from);
        }
        let height = evaluate(&trial, report)?;
        if std::mem::replace(&mut report.tally.nans, nans) > nans {
            outside = middle;
        } else if height > log_density - REACH {
            inside = middle;
            heights[bisection / BISECTIONS..].fill(height);
        } else {
            return Ok(());
        }
    }
    // With no step towards the edge, nothing is known of it.
    if inside > 0.0 && (heights[1] - heights[0]).abs() < LEVEL {
        report.tally.at_edge += stands_for;
    }
    Ok(())
}

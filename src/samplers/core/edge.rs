//! Whether the edge that a move has met hides mass.
//!
//! At the true edge of an unguarded density, such as that of a logarithm, the density vanishes or has a
//! pole. One that runs level into NaN has overflowed, or lacks a guard, and its mass goes on beyond.
//! A pole hides mass only from Hamiltonian paths, whose steps are too long to stop near it.

use super::Report;
use crate::error::Result;

/// So many edges are examined each time that their count doubles, which makes the cost logarithmic.
const EXAMINED: u64 = 16;

/// The edge is approached in two stages of so many bisections.
const BISECTIONS: usize = 18;

/// The log density is level if it changes by less than this on the last approach to an edge. That
/// changes the logarithm of xᵃ by 12a or more.
const LEVEL: f64 = 0.01;

/// A rise of this much in the second stage is a pole of order above a third. Chosen by hand.
const POLE: f64 = 4.0;

/// An edge whose log density is this far below the chain's is out of its reach. Chosen by hand.
const REACH: f64 = 2.0;

/// Whether a log density runs level into NaN, given its `rise` on the last approach to an edge and
/// whether it `is_nan` beyond.
pub(crate) fn is_cut(rise: f64, is_nan: bool) -> bool {
    is_nan && rise.abs() < LEVEL
}

/// Looks between a chain's point and the `nan` that it has just counted, and counts the step as at
/// an edge if mass is cut off there. `evaluate` must go through the report.
#[cold]
pub(crate) fn examine_nan(
    here: (&[f64], f64),
    nan: &[f64],
    report: &mut Report,
    evaluate: impl FnMut(&[f64], &mut Report) -> Result<f64>,
) -> Result<()> {
    examine(here, nan, report.tally.nans, report, evaluate, is_cut)
}

/// As [`examine_nan`], for a Hamiltonian path that has met the last of so many `walls`.
#[cold]
pub(crate) fn examine_wall(
    here: (&[f64], f64),
    beyond: &[f64],
    walls: u64,
    report: &mut Report,
    evaluate: impl FnMut(&[f64], &mut Report) -> Result<f64>,
) -> Result<()> {
    let hides_mass = |rise: f64, is_nan| rise > POLE || is_cut(rise, is_nan);
    examine(here, beyond, walls, report, evaluate, hides_mass)
}

/// `hides_mass` is told how far the log density rose in the second stage, and whether the edge is of NaN.
fn examine(
    (point, log_density): (&[f64], f64),
    beyond: &[f64],
    count: u64,
    report: &mut Report,
    mut evaluate: impl FnMut(&[f64], &mut Report) -> Result<f64>,
    hides_mass: impl Fn(f64, bool) -> bool,
) -> Result<()> {
    let stands_for = count.div_ceil(2 * EXAMINED).next_power_of_two();
    if !count.is_multiple_of(stands_for) {
        return Ok(());
    }
    let (mut inside, mut outside, mut trial) = (0.0, 1.0, point.to_vec());
    let (nans, mut heights, mut is_of_nan) = (report.tally.nans, [log_density; 2], false);
    for bisection in 0..2 * BISECTIONS {
        let middle = f64::midpoint(inside, outside);
        for ((trial, from), to) in trial.iter_mut().zip(point).zip(beyond) {
            *trial = from + middle * (to - from);
        }
        let height = evaluate(&trial, report)?;
        let is_nan = std::mem::replace(&mut report.tally.nans, nans) > nans;
        if is_nan || height == f64::NEG_INFINITY {
            (outside, is_of_nan) = (middle, is_nan);
        } else if height > log_density - REACH {
            inside = middle;
            heights[bisection / BISECTIONS..].fill(height);
        } else {
            return Ok(());
        }
    }
    // With no step towards the edge, nothing is known of it.
    if inside > 0.0 && hides_mass(heights[1] - heights[0], is_of_nan) {
        report.tally.at_edge += stands_for;
    }
    Ok(())
}

//! Learns the layer that makes one coordinate normal, by quadrature along it.
//!
//! A coordinate that is independent of the others has its marginal as its density along any line.
//! That is so of a hierarchy's scale once the groups are standardised.

use std::f64::consts::{SQRT_2, TAU};

use statrs::function::erf::erfc_inv;

use super::continuation::{Curve, Knot};
use super::probe::Probe;
use crate::error::Result;
use crate::linalg::spline::Spline;
use crate::samplers::transport::map::MarginalLayer;

/// How many parallel lines are averaged.
const LINES: usize = 4;

/// Their log densities may differ by this much, where they are within `BULK` of the first knot's.
const DISAGREEMENT: f64 = 3.0;
const BULK: f64 = 3.0;

/// The error that a predicted log density may have. That of the spline is some twenty times less.
const TOLERANCE: f64 = 0.3;

/// The cells of the quadrature between two knots.
const CELLS: usize = 32;

/// The quantiles are tabulated out to this normal score, whenever it or the log of their slope has
/// changed by the spacing.
const REACH: f64 = 4.8;
const SPACING: f64 = 0.3;

/// A layer is kept if its slope changes by this factor within so many standard deviations. A driver gets
/// more, since the tail of a log scale adds to its variance until it holds under 1e-4 of the mass.
const MATERIAL: f64 = 2.0;
const NEAR: f64 = 3.0;
const NEAR_A_DRIVER: f64 = 4.0;

pub(super) fn learn(
    coordinate: usize,
    sd: f64,
    is_driver: bool,
    probe: &mut Probe<'_>,
) -> Result<Option<MarginalLayer>> {
    let (mut lines, range) = (probe.some_points(LINES), probe.range(|x| x[coordinate]));
    let start = probe.base()[coordinate];
    let mut values = |at: f64| -> Result<Option<Vec<f64>>> {
        let on_line = |line: &mut Vec<f64>| {
            line[coordinate] = at;
            probe.value(line)
        };
        lines.iter_mut().map(on_line).collect()
    };
    let Some(levels) = values(start)? else { return Ok(None) };
    let mut is_independent = true;
    let mut knot = |at: f64, predicted: Vec<f64>, _: &[f64]| {
        let Some(values) = (if is_independent { values(at)? } else { None }) else {
            return Ok(None);
        };
        let gains = values.iter().zip(&levels).map(|(value, level)| value - level);
        let mean = gains.clone().sum::<f64>() / levels.len() as f64;
        let variance = gains.map(|gain| (gain - mean).powi(2)).sum::<f64>() / levels.len() as f64;
        is_independent &= mean < -BULK || variance.sqrt() < DISAGREEMENT;
        let error = (mean - predicted[0]).abs() / TOLERANCE;
        Ok(Some(Knot { at, row: vec![mean], log_density: mean, error }))
    };
    let first = Knot { at: start, row: vec![0.0], log_density: 0.0, error: 0.0 };
    let curve = Curve::follow(first, (range, sd), &mut knot)?.filter(|_| is_independent);
    let quantiles = curve.and_then(|curve| quantiles(&curve.into_spline()));
    let near = if is_driver { NEAR_A_DRIVER } else { NEAR };
    let quantiles = quantiles.filter(|quantiles| is_material(quantiles, near));
    Ok(quantiles.map(|quantiles| MarginalLayer { coordinate, quantiles }))
}

fn is_material(quantiles: &Spline, near: f64) -> bool {
    let near = quantiles.knots().iter().filter(|score| score.abs() < near);
    let slopes = near.map(|&score| quantiles.locate(score).scalar::<1>());
    slopes.clone().fold(0.0, f64::max) > MATERIAL * slopes.fold(f64::INFINITY, f64::min)
}

/// The quantile at each normal score, of the distribution with this log density.
fn quantiles(log_density: &Spline) -> Option<Spline> {
    let edges = log_density.knots().windows(2).flat_map(|ends| {
        (0..CELLS).map(|cell| ends[0] + (ends[1] - ends[0]) * (cell as f64 / CELLS as f64))
    });
    let edges: Vec<f64> = edges.collect();
    let log = |x: f64| log_density.locate(x).scalar::<0>();
    let top = edges.iter().map(|&x| log(x)).fold(f64::NEG_INFINITY, f64::max);
    let density = |x: f64| (log(x) - top).exp();
    let simpson = |ends: &[f64]| {
        let middle = density(ends[0].midpoint(ends[1]));
        (ends[1] - ends[0]) * (density(ends[0]) + 4.0 * middle + density(ends[1])) / 6.0
    };
    let masses: Vec<f64> = edges.windows(2).map(simpson).collect();
    let (total, mut below) = (masses.iter().sum::<f64>(), 0.0);

    // Each node is a score, a quantile and a slope.
    let mut nodes: Vec<[f64; 3]> = Vec::new();
    for (&x, mass) in edges[1..].iter().zip(masses) {
        below += mass;
        let score = -SQRT_2 * erfc_inv((2.0 * below / total).min(2.0));
        let slope = total * (-0.5 * score * score).exp() / (TAU.sqrt() * density(x));
        let is_new = nodes.last().is_none_or(|&[last, _, last_slope]| {
            // Between modes the score stands still, and the map all but jumps.
            score - last > 1e-3 && (score - last).max((slope / last_slope).ln().abs()) > SPACING
        });
        if score.abs() < REACH && is_new {
            nodes.push([score, x, slope]);
        }
    }
    // A cubic rises throughout if its end slopes are under three times its mean one (Fritsch and
    // Carlson, 1980).
    for right in 1..nodes.len() {
        let secant =
            (nodes[right][1] - nodes[right - 1][1]) / (nodes[right][0] - nodes[right - 1][0]);
        nodes[right - 1..=right].iter_mut().for_each(|node| node[2] = node[2].min(2.5 * secant));
    }
    let part = |index: usize| nodes.iter().map(|node| vec![node[index]]).collect();
    (nodes.len() > 1 && nodes.iter().all(|node| node[2].is_normal() && node[2] > 0.0))
        .then(|| Spline::with_slopes(nodes.iter().map(|node| node[0]).collect(), part(1), part(2)))
}

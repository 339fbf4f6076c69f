//! Learns the layer for a few drivers together, on a grid that grows until it holds their mass.
//!
//! Once their children are standardised, the density along the drivers is their marginal. For scales
//! that is often shaped like an L: one can fall to zero only while another is high. Lines through the
//! pilot miss such an arm.

use std::collections::hash_map::{Entry, HashMap};

use super::WEAKLY_DEPENDENT;
use super::block::scattered_sign;
use super::drivers::MOST_TANGLED;
use super::probe::Probe;
use super::survey::Survey;
use crate::error::Result;
use crate::samplers::transport::map::{GridLayer, MOST_AXES, MOST_NODES};

/// The most points of a grid.
const MOST_POINTS: usize = 16_000;

/// The error of a straight log density across a cell at the top, over the square of the number of axes.
/// It may be e times as much for each so many nats below the top.
const TOLERANCE: f64 = 0.005;
const EASING: f64 = 3.0;

/// The grid ends where the log density has fallen this far, which leaves out about 1e-6 of the mass.
const VANISHED: f64 = 13.0;

/// Lower levels are raised to this far below the top, so that a cliff is only a steep slope.
const FLOOR: f64 = 60.0;

/// The narrowest cell, as a share of the first.
const NARROWEST: f64 = 0.01;

/// The log density on a grid. Its last axis runs fastest.
struct Grid {
    axes: Vec<Vec<f64>>,
    /// Measured from the top.
    levels: Vec<f64>,
}

/// The least normal of the drivers that are left, if they depend on each other and on little else.
pub(super) fn choose(survey: &Survey, is_driver: &[bool]) -> Vec<usize> {
    let is_left = |k: usize| is_driver[k] && !survey.is_standard[k];
    let mut drivers: Vec<usize> = (0..survey.columns.len()).filter(|&k| is_left(k)).collect();
    if drivers.len() > MOST_TANGLED {
        return Vec::new();
    }
    drivers.retain(|&k| {
        let outside = survey.correlations(k).filter(|&(other, _)| !is_left(other));
        outside.map(|(_, correlation)| correlation * correlation).sum::<f64>() < WEAKLY_DEPENDENT
            && survey.correlations(k).any(|(other, _)| is_left(other))
    });
    drivers.sort_by(|&a, &b| survey.nonlinearity(b).total_cmp(&survey.nonlinearity(a)));
    drivers.truncate(MOST_AXES);
    drivers
}

/// Points over which the mean log density stands for a marginal one. If one layer follows all the
/// drivers, the standardised coordinates are at 0, which is Laplace's method. Otherwise they are at ±1,
/// which gives Hutchinson's estimate of the trace that the layers miss.
fn standard_points(survey: &Survey, probe: &Probe<'_>) -> Vec<Vec<f64>> {
    let point = |side: f64| {
        let place = |i: usize| match survey.is_standard[i] {
            true => side * scattered_sign(i),
            false => probe.moments(|x| x[i])[0],
        };
        (0..survey.columns.len()).map(place).collect()
    };
    if probe.map.ends_jointly() { vec![point(0.0)] } else { vec![point(1.0), point(-1.0)] }
}

pub(super) fn learn(
    drivers: &[usize],
    survey: &Survey,
    probe: &mut Probe<'_>,
) -> Result<Option<GridLayer>> {
    let sds: Vec<f64> = drivers.iter().map(|&k| survey.columns[k].sd).collect();
    let around =
        |(&k, sd): (&usize, &f64)| [-1.0, 0.0, 1.0].map(|z| probe.base()[k] + z * sd).into();
    let mut axes: Vec<Vec<f64>> = drivers.iter().zip(&sds).map(around).collect();
    let (mut others, mut known) = (standard_points(survey, probe), HashMap::new());
    loop {
        let mut levels = Vec::new();
        for index in 0..axes.iter().map(Vec::len).product() {
            let (mut place, mut rest) = ([0.0; MOST_AXES], index);
            for (x, axis) in place.iter_mut().zip(&axes).rev() {
                (*x, rest) = (axis[rest % axis.len()], rest / axis.len());
            }
            let key = place.map(f64::to_bits);
            if let Entry::Vacant(slot) = known.entry(key) {
                let mut sum = 0.0;
                for point in &mut others {
                    drivers.iter().zip(place).for_each(|(&k, x)| point[k] = x);
                    sum += probe.value(point)?.unwrap_or(f64::NEG_INFINITY);
                }
                slot.insert(sum / others.len() as f64);
            }
            levels.push(known[&key]);
        }
        let top = levels.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        if !top.is_finite() {
            return Ok(None);
        }
        levels.iter_mut().for_each(|level| *level = (*level - top).max(-FLOOR));
        let grid = Grid { axes, levels };

        // Cells are split only once the ends are found, since until then the top may be elsewhere.
        let wider: Vec<_> = (0..sds.len()).map(|k| grid.widened(k, sds[k])).collect();
        let is_whole = wider == grid.axes;
        axes = match is_whole {
            true => (0..sds.len()).map(|k| grid.refined(k, NARROWEST * sds[k])).collect(),
            false => wider,
        };
        let is_too_large = axes.iter().map(Vec::len).product::<usize>() > MOST_POINTS
            || axes.iter().any(|axis| axis.len() > MOST_NODES || !axis.is_sorted_by(|a, b| a < b));
        if is_too_large || axes == grid.axes {
            return Ok(is_whole.then(|| GridLayer::new(drivers.to_vec(), grid.axes, grid.levels)));
        }
    }
}

impl Grid {
    /// The distance between neighbours along axis `k`, and the index of each point at its `node`.
    fn slice(&self, k: usize, node: usize) -> (usize, impl Iterator<Item = usize>) {
        let stride: usize = self.axes[k + 1..].iter().map(Vec::len).product();
        let starts = (node * stride..self.levels.len()).step_by(stride * self.axes[k].len());
        (stride, starts.flat_map(move |start| start..start + stride))
    }

    /// Axis `k`, with a cell of twice the width beyond each end that still has mass.
    fn widened(&self, k: usize, sd: f64) -> Vec<f64> {
        let (axis, last) = (&self.axes[k], self.axes[k].len() - 1);
        let [before, after] = [[0, 1], [last, last - 1]].map(|[end, inner]| {
            let step = 2.0 * (axis[end] - axis[inner]);
            let fall = VANISHED + (step.abs() / sd).ln().max(0.0);
            self.slice(k, end).1.any(|at| self.levels[at] > -fall).then_some(axis[end] + step)
        });
        before.into_iter().chain(axis.iter().copied()).chain(after).collect()
    }

    /// Axis `k`, with each cell halved across which the log density bends too much.
    fn refined(&self, k: usize, narrowest: f64) -> Vec<f64> {
        let (axis, tolerance) = (&self.axes[k], TOLERANCE * self.axes.len().pow(2) as f64);
        let mut is_split = vec![false; axis.len()];
        for node in 1..axis.len() - 1 {
            let widths = [axis[node] - axis[node - 1], axis[node + 1] - axis[node]];
            let (stride, points) = self.slice(k, node);
            for at in points {
                let (here, beside) = (self.levels[at], [at - stride, at + stride]);
                let slopes = [0, 1].map(|side| (self.levels[beside[side]] - here) / widths[side]);
                let bend = 2.0 * (slopes[0] + slopes[1]).abs() / (widths[0] + widths[1]);
                for (side, width) in widths.into_iter().enumerate() {
                    let depth = -here.max(self.levels[beside[side]]);
                    is_split[node - 1 + side] |= depth < VANISHED
                        && width > narrowest
                        && bend * width * width / 8.0 > tolerance * (depth / EASING).exp();
                }
            }
        }
        let with_middle = |node: usize| {
            let middle = is_split[node].then(|| axis[node].midpoint(axis[node + 1]));
            std::iter::once(axis[node]).chain(middle)
        };
        (0..axis.len()).flat_map(with_middle).collect()
    }
}

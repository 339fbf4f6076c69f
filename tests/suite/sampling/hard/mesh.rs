//! Quadrature in a few variables.

use std::array::from_fn;

use rand::RngExt;
use rand::rngs::StdRng;

use super::{Moments, Target, grid};

/// Cells with less than this share of the heaviest one's weight are dropped.
const NEGLIGIBLE: f64 = 1e-10;

/// A cell's extent along one axis.
#[derive(Clone, Copy)]
struct Side {
    low: f64,
    middle: f64,
    high: f64,
}

/// Divides a range into `count` equal parts, and `map`s them onto an axis.
fn axis([low, high]: [f64; 2], count: usize, map: impl Fn(f64) -> f64) -> Vec<Side> {
    let at = |i: usize, part: f64| map(low + (high - low) * (i as f64 + part) / count as f64);
    (0..count).map(|i| Side { low: at(i, 0.0), middle: at(i, 0.5), high: at(i, 1.0) }).collect()
}

fn middle<const N: usize>(sides: &[Side; N]) -> [f64; N] {
    sides.map(|side| side.middle)
}

/// A density of `N` variables by the midpoint rule.
pub struct Mesh<const N: usize> {
    /// Each with its weight.
    cells: Vec<([Side; N], f64)>,
    cumulative: Vec<f64>,
}

impl<const N: usize> Mesh<N> {
    /// For a single mode: `count` cells a side, on the part of the `ranges` that holds the mass.
    /// They widen away from the mode, so that a long neck takes few.
    pub fn around(ranges: [[f64; 2]; N], count: usize, log: impl Fn([f64; N]) -> f64) -> Self {
        let rough = Self::over(ranges, 30, &log).cells;
        let (peak, _) = rough.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let axes = from_fn(|k| {
            let (centre, width) = (peak[k].middle, peak[k].high - peak[k].low);
            let low = rough.iter().map(|(sides, _)| sides[k].low).fold(f64::MAX, f64::min);
            let high = rough.iter().map(|(sides, _)| sides[k].high).fold(f64::MIN, f64::max);
            let ends = [ranges[k][0].max(low - width), ranges[k][1].min(high + width)];
            axis(ends.map(|x| ((x - centre) / width).asinh()), count, |u| centre + width * u.sinh())
        });
        Self::on(axes, log)
    }

    pub fn over(ranges: [[f64; 2]; N], count: usize, log: impl Fn([f64; N]) -> f64) -> Self {
        Self::on(ranges.map(|range| axis(range, count, |x| x)), log)
    }

    fn on(axes: [Vec<Side>; N], log: impl Fn([f64; N]) -> f64) -> Self {
        let count = axes[0].len();
        let cell = |index: usize| {
            let sides: [Side; N] = from_fn(|k| axes[k][index / count.pow(k as u32) % count]);
            let volume: f64 = sides.iter().map(|side| side.high - side.low).product();
            (sides, log(middle(&sides)) + volume.ln())
        };
        let mut cells: Vec<_> = (0..count.pow(N as u32)).map(cell).collect();
        assert!(cells.iter().all(|(_, log)| !log.is_nan()), "the quadrature met NaN");
        let top = cells.iter().map(|cell| cell.1).fold(f64::MIN, f64::max);
        cells.iter_mut().for_each(|cell| cell.1 = (cell.1 - top).exp());
        cells.retain(|cell| cell.1 > NEGLIGIBLE);
        let (total, mut below) = (cells.iter().map(|cell| cell.1).sum::<f64>(), 0.0);
        let normalise = |(_, weight): &mut (_, f64)| {
            *weight /= total;
            below += *weight;
            below
        };
        let cumulative = cells.iter_mut().map(normalise).collect();
        Self { cells, cumulative }
    }

    /// The moments of variables whose means and variances are `given` these.
    pub fn mixed(&self, given: impl Fn([f64; N]) -> Vec<(f64, f64)>) -> Vec<Moments> {
        grid::mixed(self.cells.iter().map(|(sides, weight)| (given(middle(sides)), *weight)))
    }

    pub fn moments(&self) -> Vec<Moments> {
        self.mixed(|x| x.map(|x| (x, 0.0)).to_vec())
    }

    /// It is as exact as the moments if the event's boundary follows the cells, or has no mass near.
    pub fn probability(&self, event: impl Fn(&[f64]) -> bool) -> f64 {
        self.cells.iter().filter(|(sides, _)| event(&middle(sides))).map(|(_, weight)| weight).sum()
    }

    /// The edge of a cell with about 5% of variable `k` below it, and that probability.
    pub fn lowest(&self, k: usize) -> (f64, f64) {
        let (mut cells, mut below) = (self.cells.clone(), 0.0);
        cells.sort_by(|a, b| a.0[k].low.total_cmp(&b.0[k].low));
        let reached = cells.iter().find(|(_, weight)| {
            below += weight;
            below >= 0.05
        });
        let edge = reached.unwrap().0[k].high;
        (edge, self.probability(|x| x[k] < edge))
    }

    pub fn draw(&self, rng: &mut StdRng) -> [f64; N] {
        let level = rng.random::<f64>();
        let index = self.cumulative.partition_point(|&below| below < level);
        let (sides, _) = self.cells[index.min(self.cells.len() - 1)];
        sides.map(|side| rng.random_range(side.low..side.high))
    }

    /// The target whose `density` this mesh has integrated.
    pub fn into_target(
        self,
        density: impl Fn(&[f64], &mut [f64]) -> f64 + Send + Sync + 'static,
    ) -> Target {
        let moments = self.moments();
        Target::new(N, density, move |rng| self.draw(rng).to_vec()).coordinates(moments)
    }
}

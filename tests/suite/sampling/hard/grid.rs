//! Quadrature.

use rand::RngExt;
use rand::rngs::StdRng;

use super::Moments;

/// A density of one variable by the midpoint rule, on the part of a range that holds its mass.
pub struct Grid {
    low: f64,
    step: f64,
    weights: Vec<f64>,
    pub log_total: f64,
}

impl Grid {
    pub fn new([low, high]: [f64; 2], cells: usize, log: impl Fn(f64) -> f64) -> Self {
        let rough = Self::over(low, high, 100, &log);
        let first = rough.weights.iter().position(|&w| w > 1e-13).unwrap().saturating_sub(1);
        let last = rough.weights.iter().rposition(|&w| w > 1e-13).unwrap().min(98) + 2;
        Self::over(low + first as f64 * rough.step, low + last as f64 * rough.step, cells, &log)
    }

    fn over(low: f64, high: f64, cells: usize, log: &impl Fn(f64) -> f64) -> Self {
        let step = (high - low) / cells as f64;
        let logs: Vec<f64> = (0..cells).map(|i| log(low + (i as f64 + 0.5) * step)).collect();
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        let total: f64 = logs.iter().map(|log| (log - top).exp()).sum();
        let weights = logs.iter().map(|log| (log - top).exp() / total).collect();
        Self { low, step, weights, log_total: top + (total * step).ln() }
    }

    fn cells(&self) -> impl Iterator<Item = (f64, f64)> {
        (0..).zip(&self.weights).map(|(i, &w)| (self.low + (f64::from(i) + 0.5) * self.step, w))
    }

    pub fn mean_and_variance(&self, of: impl Fn(f64) -> f64) -> (f64, f64) {
        let mean: f64 = self.cells().map(|(x, w)| w * of(x)).sum();
        (mean, self.cells().map(|(x, w)| w * (of(x) - mean).powi(2)).sum())
    }

    /// The moments of variables whose means and variances are `given` this one.
    pub fn mixed(&self, given: impl Fn(f64) -> Vec<(f64, f64)>) -> Vec<Moments> {
        mixed(self.cells().map(|(x, w)| (given(x), w)))
    }

    /// The first edge of a cell with at least this probability below it, and that probability.
    pub fn edge_near(&self, probability: f64) -> (f64, f64) {
        let mut below = 0.0;
        let reached = self.cells().find(|(_, w)| {
            below += w;
            below >= probability
        });
        (reached.map_or(self.low, |(x, _)| x) + 0.5 * self.step, below)
    }

    pub fn draw(&self, rng: &mut StdRng) -> f64 {
        self.edge_near(rng.random()).0 - self.step * rng.random::<f64>()
    }
}

/// The moments of a mixture, from each part's means and variances and its weight.
pub fn mixed(parts: impl Iterator<Item = (Vec<(f64, f64)>, f64)>) -> Vec<Moments> {
    let mut sums = vec![];
    for (part, w) in parts {
        sums.resize(part.len(), (0.0, 0.0));
        for (sum, (mean, variance)) in sums.iter_mut().zip(part) {
            *sum = (sum.0 + w * mean, sum.1 + w * (variance + mean * mean));
        }
    }
    let moments = |(mean, square): (f64, f64)| [mean, (square - mean * mean).sqrt()];
    sums.into_iter().map(moments).collect()
}

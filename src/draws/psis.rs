//! Pareto smoothed importance sampling: a generalised Pareto distribution fitted to the largest weights.
//!
//! The fit is that of Zhang and Stephens (2009), with the tail length and weak prior of Vehtari,
//! Simpson, Gelman, Yao and Gabry (2024), "Pareto smoothed importance sampling", JMLR 25.

use crate::linalg::vector::{in_lanes, vectorised};

/// The Pareto k beyond which no feasible number of points is enough (Vehtari and others, 2024).
pub(crate) const HEAVIEST_TAIL: f64 = 0.7;

/// The fewest weights to which a tail is fitted, as in Vehtari and others.
const FEWEST: usize = 5;

/// Weights that differ by less than this are equal but for rounding.
const TIED: f64 = 1e-9;

/// The largest Pareto k for which `count` points are enough.
pub(crate) fn shape_limit(count: usize) -> f64 {
    (1.0 - (count as f64).log10().recip()).min(HEAVIEST_TAIL)
}

/// The shape k of the tail of independent weights, or `None` if fewer than five stand above the rest,
/// as when they are few or tied.
pub(crate) fn tail_shape(mut weights: Vec<f64>) -> Option<f64> {
    Some(WeightTail::split(&mut weights, 1.0)?.fit()?.shape)
}

/// The standard error of a shape `k` that was fitted to the tail of `count` weights. It is that of
/// maximum likelihood, (1 + k)/√M for a tail of M.
pub(crate) fn shape_error(k: f64, count: usize) -> f64 {
    (1.0 + k.max(0.0)) / (tail_length(count, 1.0) as f64).sqrt()
}

/// `efficiency` is the effective sample size of each weight's draw.
fn tail_length(count: usize, efficiency: f64) -> usize {
    (count as f64 / 5.0).min(3.0 * (count as f64 / efficiency).sqrt()).ceil() as usize
}

/// Weights, split at a cutoff.
pub(super) struct WeightTail<'a> {
    /// Those up to the cutoff, in no order.
    pub body: &'a [f64],
    /// Those above it, ascending.
    pub largest: &'a [f64],
    cutoff: f64,
}

/// A generalised Pareto distribution.
pub(super) struct Pareto {
    pub shape: f64,
    scale: f64,
    lowest: f64,
}

impl<'a> WeightTail<'a> {
    /// `None` if the weights, which must not be negative, are too few to have a tail.
    pub fn split(weights: &'a mut [f64], efficiency: f64) -> Option<Self> {
        let length = Some(tail_length(weights.len(), efficiency)).filter(|&it| it >= FEWEST)?;
        let rank = weights.len() - length - 1;
        let lesser = set_aside_lesser(weights, length);
        let (_, &mut cutoff, above) =
            weights[lesser..].select_nth_unstable_by_key(rank - lesser, |w| w.to_bits());
        above.sort_unstable_by_key(|weight| weight.to_bits());
        let tied = above.partition_point(|&weight| weight <= cutoff * (1.0 + TIED));
        let (body, largest) = weights.split_at(rank + 1 + tied);
        Some(Self { body, largest, cutoff })
    }

    /// `None` if ties leave too few weights above the cutoff.
    pub fn fit(&self) -> Option<Pareto> {
        let farthest = self.largest.get(FEWEST - 1..)?.last()? - self.cutoff;
        let excess = |weight: &f64| ((weight - self.cutoff) / farthest).max(1e-300);
        let excesses: Vec<f64> = self.largest.iter().map(excess).collect();
        let n = excesses.len() as f64;
        let shape = |theta: f64| sum_of_logs(-theta, &excesses) / n;

        let quartile = excesses[(n / 4.0 + 0.5) as usize - 1];
        let grid = 30 + n.sqrt() as usize;
        let profile: Vec<(f64, f64)> = (0..grid)
            .map(|j| 1.0 + (1.0 - (grid as f64 / (j as f64 + 0.5)).sqrt()) / (3.0 * quartile))
            .map(|theta| (theta, shape(theta)))
            .map(|(theta, k)| (theta, n * ((-theta / k).ln() - k - 1.0)))
            .filter(|(_, log_likelihood)| log_likelihood.is_finite())
            .collect();
        let best = profile.iter().map(|&(_, log_likelihood)| log_likelihood).reduce(f64::max)?;
        let (mut sum, mut total) = (0.0, 0.0);
        for (theta, log_likelihood) in profile {
            let likelihood = (log_likelihood - best).exp();
            sum += likelihood * theta;
            total += likelihood;
        }
        let (theta, k) = (sum / total, shape(sum / total));
        let scale = -k / theta * farthest;
        Some(Pareto { shape: (n * k + 5.0) / (n + 10.0), scale, lowest: self.cutoff })
    }
}

impl Pareto {
    /// The value that is exceeded with this `chance`.
    pub fn upper_quantile(&self, chance: f64) -> f64 {
        let (k, depth) = (self.shape, -chance.ln());
        self.lowest + self.scale * if k == 0.0 { depth } else { (k * depth).exp_m1() / k }
    }
}

/// Moves weights that are not among the largest `length` + 1 to the front, and counts them. A bar from a
/// sample finds nearly all of them in one pass, where a selection takes several.
fn set_aside_lesser(weights: &mut [f64], length: usize) -> usize {
    const STRIDE: usize = 16;
    const RUN: usize = 64;

    let mut sample = Vec::from_iter(weights.iter().step_by(STRIDE).copied());
    // Three standard errors more than the sample's share of the tail.
    let expected = length / STRIDE + 1;
    let Some(rank) = sample.len().checked_sub(expected + 3 * expected.isqrt()) else { return 0 };
    let bar = *sample.select_nth_unstable_by_key(rank, |w| w.to_bits()).1;
    let mut lesser = weights.len();
    for first in (0..weights.len()).step_by(RUN).rev() {
        let run = &weights[first..weights.len().min(first + RUN)];
        let mut are_high = vectorised(
            #[inline(always)]
            || run.iter().enumerate().fold(0, |bits, (at, &w)| bits | u64::from(w >= bar) << at),
        );
        while let Some(at) = are_high.checked_ilog2() {
            (are_high, lesser) = (are_high ^ 1 << at, lesser - 1);
            weights.swap(first + at as usize, lesser);
        }
    }
    if weights.len() - lesser > length { lesser } else { 0 }
}

/// Σ ln(1 + `slope` x) over `values` in (0, 1], with one logarithm for many of them.
fn sum_of_logs(slope: f64, values: &[f64]) -> f64 {
    /// With a slope below this, adding one would cost the terms more than three digits.
    const SLIGHT: f64 = 1e-3;

    let of_block = |block: &[f64]| {
        // All factors are on one side of 1, so a product that leaves the range stays outside.
        match in_lanes(block, 1.0, |x| 1.0 + slope * x, |a, b| a * b) {
            product if product.is_normal() && slope.abs() >= SLIGHT => product.ln(),
            _ => block.iter().map(|x| (slope * x).ln_1p()).sum(),
        }
    };
    values.chunks(128).map(of_block).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_is_that_of_a_sort_even_if_the_sample_misleads() {
        let shapes: [fn(usize) -> usize; 4] = [
            |at| at,
            |at| 5_000 - at,
            |at| at * at % 4_099,
            |at| at + 9_000 * usize::from(at % 16 == 0),
        ];
        for (count, shape) in [25, 200, 4_001].into_iter().flat_map(|n| shapes.map(|s| (n, s))) {
            let mut weights = Vec::from_iter((0..count).map(|at| shape(at) as f64));
            let mut sorted = weights.clone();
            sorted.sort_by(f64::total_cmp);
            let tail = WeightTail::split(&mut weights, 1.0).unwrap();
            assert_eq!(tail.cutoff, sorted[count - 1 - tail_length(count, 1.0)]);
            assert_eq!(tail.largest, &sorted[sorted.partition_point(|&w| w <= tail.cutoff)..]);
        }
    }

    #[test]
    fn logs_of_products_keep_their_digits_at_any_slope() {
        let values: Vec<f64> = (1..=203).map(|rank| f64::from(rank) / 203.0).collect();
        for slope in [-0.999, -1e-3, -1e-12, 1e-300, 2e-3, 1.0, 1e4, 1e9, 1e300] {
            let plain: f64 = values.iter().map(|x| (slope * x).ln_1p()).sum();
            assert!((sum_of_logs(slope, &values) / plain - 1.0).abs() < 1e-12, "slope {slope}");
        }
    }
}

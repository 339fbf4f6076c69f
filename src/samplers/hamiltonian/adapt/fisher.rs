//! Fits a normal to points and their gradients, by the least Fisher divergence.
//!
//! With A the covariance of the points and B that of the gradients, the fit is the Σ for which
//! ΣBΣ = A. It is exact for a normal from any d + 1 points in general position, however little of
//! it they cover, where A alone would need many times d independent draws.

use ndarray::{Array1, Array2, ArrayView2, Axis, aview1, s};

use super::window::GradientSample;
use crate::linalg::decompose::{cholesky, symmetric_eigen};
use crate::linalg::vector::{dot, vectorised};
use crate::samplers::core::Metric;

/// The most rows that a low-rank fit searches for directions, and the most directions.
const SEARCHED_ROWS: usize = 128;
const MOST_DIRECTIONS: usize = 32;

/// A direction is kept if its variance is off by more than this factor.
const NOTABLE: f64 = 2.0;

/// Gradients do not feel the edge of the support. B therefore gets this multiple of A⁻¹, which is
/// what they would give on a normal of the points' spread: all of it where paths meet walls, and
/// otherwise only enough to keep a scale within 100 times that spread.
pub(super) fn floor(has_walls: bool) -> f64 {
    if has_walls { 1.0 } else { 1e-8 }
}

/// The best scale of each coordinate, once the `old` metric has whitened it. That must be a metric
/// whose whitened coordinates are stretched by `scales` last.
pub(super) fn rescaled(
    sample: &GradientSample,
    old: &Metric,
    scales: &[f64],
    floor: f64,
) -> Vec<f64> {
    let mut sums = ProductSums::new(scales.len());
    sample.for_each_whitened(0..sample.len(), old, |x, g| sums.add(x, g));
    let count = sample.len() as f64;
    let fit = |((a, b), old): ((&f64, &f64), &f64)| {
        let scale = old * (a / (a * b + floor * count * count).sqrt()).sqrt();
        // A coordinate that has not moved tells nothing.
        if scale.is_normal() { scale } else { *old }
    };
    sums.xx.iter().zip(&sums.gg).zip(scales).map(fit).collect()
}

/// The best metric with correlations: dense if there are points enough, and else of low rank.
pub(super) fn correlated(
    sample: &GradientSample,
    scales: &[f64],
    old: &Metric,
    floor: f64,
) -> Option<Metric> {
    let dimension = scales.len();
    if dimension <= Metric::DENSE_LIMIT && 4 * sample.fitted >= 5 * dimension + 16 {
        let [points, gradients] = sample.to_fit(scales);
        let lower = cholesky(covariance(points.view(), gradients.view(), floor)?.view())?;
        return Metric::dense(lower * aview1(scales).insert_axis(Axis(1)));
    }
    // One long direction distorts every scale, so scales and directions are refitted in turn.
    match old {
        Metric::LowRank(metric) => {
            low_rank(sample, &rescaled(sample, old, &metric.scales, floor), floor)
        }
        _ => low_rank(sample, scales, floor),
    }
}

fn low_rank(sample: &GradientSample, scales: &[f64], floor: f64) -> Option<Metric> {
    let ([points, gradients], dimension) = (sample.to_fit(scales), scales.len());
    // On a standard normal the two cancel, so their sums lie along whatever the scales miss.
    let every = s![..;sample.fitted.div_ceil(SEARCHED_ROWS) as isize, ..];
    let misses = &points.slice(every) + &gradients.slice(every);
    let basis = leading_directions(&misses, MOST_DIRECTIONS.min(sample.fitted / 4).min(dimension))?;
    let within =
        covariance(points.dot(&basis.t()).view(), gradients.dot(&basis.t()).view(), floor)?;
    let (variances, axes) = symmetric_eigen(within.view())?;
    let is_notable = |&k: &usize| variances[k] > 0.0 && variances[k].ln().abs() > NOTABLE.ln();
    let kept: Vec<usize> = (0..variances.len()).filter(is_notable).collect();
    let sds = kept.iter().map(|&k| variances[k].sqrt()).collect();
    (!kept.is_empty())
        .then(|| Metric::low_rank(scales, axes.select(Axis(1), &kept).t().dot(&basis), sds))
}

/// Σ = R (RᵀBR + floor)^(-1/2) Rᵀ, where A = RRᵀ.
fn covariance(
    points: ArrayView2<'_, f64>,
    gradients: ArrayView2<'_, f64>,
    floor: f64,
) -> Option<Array2<f64>> {
    let count = points.nrows() as f64;
    let root = cholesky((points.t().dot(&points) / count).view())?;
    let whitened = gradients.dot(&root);
    let (values, vectors) = symmetric_eigen((whitened.t().dot(&whitened) / count).view())?;
    let half = root.dot(&vectors) * values.mapv(|value| (value.max(0.0) + floor).powf(-0.25));
    Some(half.dot(&half.t()))
}

/// Up to `most` orthonormal rows that span the most of `rows`.
fn leading_directions(rows: &Array2<f64>, most: usize) -> Option<Array2<f64>> {
    let (values, vectors) = symmetric_eigen(rows.dot(&rows.t()).view())?;
    // Rounding would leave much weaker directions short of orthogonal.
    let least = 1e-8 * values.last()?;
    let kept: Vec<usize> =
        (0..values.len()).rev().take(most).filter(|&k| values[k] > least).collect();
    let lengths: Array1<f64> = kept.iter().map(|&k| values[k].sqrt()).collect();
    (!kept.is_empty()).then(|| (vectors.select(Axis(1), &kept) / lengths).t().dot(rows))
}

/// The Fisher divergence of the held-out rows from a normal of this metric. A direction whose
/// variance is off by a factor λ adds about λ + 1/λ − 2.
pub(super) fn misfit(sample: &GradientSample, metric: &Metric) -> f64 {
    let (mut missed, mut covered) = (0.0, 0.0);
    sample.for_each_whitened(sample.fitted..sample.len(), metric, |x, g| {
        missed += x.iter().zip(g).map(|(x, g)| (x + g).powi(2)).sum::<f64>();
        covered += dot(x, g).abs() / x.len() as f64;
    });
    // Dividing by the ground covered makes short moves count like long ones.
    missed / covered.max(1e-30)
}

/// The weakest correlation of a coordinate with its part of the Newton step −Σg. It is 1 for a normal
/// of this metric, and about one over the variance that the metric leaves in that coordinate.
pub(super) fn normality(sample: &GradientSample, metric: &Metric, scales: &[f64]) -> f64 {
    let mut sums = ProductSums::new(scales.len());
    let [mut x, mut force, mut step] = [(); 3].map(|()| vec![0.0; scales.len()]);
    vectorised(
        #[inline(always)]
        || {
            for (point, gradient) in sample.rows(0..sample.len()) {
                metric.pull_back(gradient, &mut force);
                metric.colour(&force, &mut step);
                for (((x, step), point), scale) in
                    x.iter_mut().zip(&mut step).zip(point).zip(scales)
                {
                    (*x, *step) = (point / scale, *step / scale);
                }
                sums.add(&x, &step);
            }
        },
    );
    let sums = sums.xx.iter().zip(&sums.gg).zip(&sums.xg);
    // Where a slope never changes the quotient is NaN, and `max` makes it 0.
    sums.map(|((xx, gg), xg)| (-xg / (xx * gg).sqrt()).max(0.0)).fold(1.0, f64::min)
}

/// Sums of products of two vectors, coordinate by coordinate.
struct ProductSums {
    xx: Vec<f64>,
    gg: Vec<f64>,
    xg: Vec<f64>,
}

impl ProductSums {
    fn new(dimension: usize) -> Self {
        Self { xx: vec![0.0; dimension], gg: vec![0.0; dimension], xg: vec![0.0; dimension] }
    }

    #[inline(always)]
    fn add(&mut self, x: &[f64], g: &[f64]) {
        for (sums, left, right) in
            [(&mut self.xx, x, x), (&mut self.gg, g, g), (&mut self.xg, x, g)]
        {
            sums.iter_mut().zip(left).zip(right).for_each(|((sum, a), b)| *sum += a * b);
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn three_points_of_a_normal_give_its_covariance() {
        let precision = array![[1.0, -1.8], [-1.8, 4.0]] / 0.76;
        for points in [
            array![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]],
            array![[9.0, -3.0], [9.1, 4.0], [7.0, 0.5]],
        ] {
            let centred = &points - points.mean_axis(Axis(0)).unwrap();
            let fitted =
                covariance(centred.view(), (-centred.dot(&precision)).view(), 0.0).unwrap();
            assert!(
                (fitted - array![[4.0, 1.8], [1.8, 1.0]]).iter().all(|error| error.abs() < 1e-11)
            );
        }
    }
}

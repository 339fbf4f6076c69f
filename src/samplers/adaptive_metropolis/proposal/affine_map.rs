//! The centre and covariance of a fit, and the one estimator of them from draws.

use ndarray::{Array, Array1, Array2, ArrayView2, Axis, Dimension};

use super::student_t::SphericalT;
use crate::linalg::decompose::cholesky;
use crate::linalg::vector::{add_scaled, dot, vectorised};
use crate::samplers::core::Metric;

/// Above this dimension the metric stays diagonal: a random walk would need millions of steps to
/// learn a covariance, and memory should stay linear.
pub const DENSE_LIMIT: usize = 100;

/// The draws are cut into this many runs, whose disagreement measures the noise of an estimate.
const BATCHES: usize = 8;

/// In one refit no variance falls below this share of the mean variance.
const LEAST_VARIANCE: f64 = 0.02;

/// The map from z to `centre` + L z.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct AffineMap {
    pub centre: Vec<f64>,
    pub metric: Metric,
}

impl AffineMap {
    pub fn whiten(&self, point: &[f64], white: &mut [f64]) {
        white.iter_mut().zip(point).zip(&self.centre).for_each(|((z, x), centre)| *z = x - centre);
        self.metric.whiten(white);
    }

    #[inline]
    pub fn colour(&self, point: &mut [f64]) {
        vectorised(
            #[inline(always)]
            || {
                self.metric.colour_in_place(point);
                add_scaled(point, 1.0, &self.centre);
            },
        );
    }

    /// Moves towards the moments of `points`, as far as those stand out from their noise. Far points
    /// count as little as they do for `student`.
    pub fn refined(
        &self,
        points: &[&[f64]],
        student: &SphericalT,
        only_walks: bool,
    ) -> Option<Self> {
        // James and Stein allow for (p − 2) / p of the noise in p means. On the models of the tests
        // that suits a walk, while independent proposals do better with all of it.
        let share = |p: usize| if only_walks { p.saturating_sub(2) as f64 / p as f64 } else { 1.0 };
        let dimension = self.centre.len();
        let mut white = Array2::zeros((points.len() / BATCHES * BATCHES, dimension));
        let weigh = |(row, point): (&mut [f64], &&[f64])| {
            self.whiten(point, row);
            student.weight(dot(row, row))
        };
        let rows = white.as_slice_mut()?.chunks_exact_mut(dimension);
        let weights: Array1<f64> = rows.zip(points).map(weigh).collect();
        let weights = (&weights / weights.mean()?).insert_axis(Axis(1));

        let shift = shrunken(&(&white * &weights), share(dimension), |rows| rows.sum_axis(Axis(0)));
        white = (white - &shift) * weights.sqrt();
        let sd = white.pow2().mean()?.sqrt();
        white /= sd;
        let variances =
            shrunken(&(white.pow2() - 1.0), share(dimension), |rows| rows.sum_axis(Axis(0)));
        let metric = if (2..=DENSE_LIMIT).contains(&dimension) {
            let mut excess = shrunken(&white, share(dimension * (dimension - 1) / 2), |rows| {
                let mut products = rows.t().dot(&rows);
                products.diag_mut().fill(0.0);
                products
            });
            excess.diag_mut().assign(&variances);
            let identity = Array2::<f64>::eye(dimension);
            let covariance = [1.0, 0.97, 0.9, 0.7, 0.4, 0.0]
                .into_iter()
                .map(|trust| &excess * trust + &identity)
                .find(|matrix| cholesky((matrix - &identity * LEAST_VARIANCE).view()).is_some())?;
            self.metric.times_lower(cholesky(covariance.view())? * sd)?
        } else {
            let sds = variances.iter().map(|excess| sd * (1.0 + excess).max(LEAST_VARIANCE).sqrt());
            self.metric.times_diagonal(sds.collect())?
        };
        let mut centre = shift.to_vec();
        self.colour(&mut centre);
        Some(Self { centre, metric })
    }
}

/// Estimates means from their `sums` over rows, and shrinks them towards zero: all alike, as James
/// and Stein do, except that one which stands out by itself is shrunk less. The common
/// factor allows for this `share` of the noise.
fn shrunken<D: Dimension>(
    rows: &Array2<f64>,
    share: f64,
    sums: impl Fn(ArrayView2<'_, f64>) -> Array<f64, D>,
) -> Array<f64, D> {
    let (length, batches) = (rows.nrows() / BATCHES, BATCHES as f64);
    let mut means = sums(rows.view()) / rows.nrows() as f64;
    let mut noise = Array::<f64, D>::zeros(means.raw_dim());
    for batch in rows.axis_chunks_iter(Axis(0), length) {
        noise += &((sums(batch) / length as f64 - &means).pow2() / (batches * (batches - 1.0)));
    }
    let trust = |noise: f64, signal: f64| (1.0 - noise / signal).max(0.0);
    let (common, count) = (trust(share * noise.sum(), means.pow2().sum()), means.len() as f64);
    let (typical, outstanding) = (noise.sum() / count, 1.0 + 1.5 * count.ln());
    means.zip_mut_with(&noise, |mean, noise| {
        *mean *= common.max(trust(outstanding * noise.max(typical), *mean * *mean));
    });
    means
}

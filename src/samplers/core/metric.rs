//! The covariance of a fitted normal: the inverse mass matrix, or a random walk's preconditioner.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array2, Axis, aview1};

use super::{ChainRng, ziggurat};
use crate::linalg::decompose::invert_lower;
use crate::linalg::packed::Packed;
use crate::linalg::vector::{add_scaled, dot, vectorised};

/// A square root L of a covariance LLᵀ: the fitted normal of every sampler. The chains of a run
/// share one.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[doc(alias = "mass matrix")]
pub(crate) enum Metric {
    Identity,
    Diagonal(Arc<[f64]>),
    LowRank(Arc<LowRankFactor>),
    Dense(Arc<DenseFactor>),
}

/// L stretches a few orthonormal directions, and then scales each coordinate.
#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct LowRankFactor {
    pub scales: Vec<f64>,
    /// One after another.
    directions: Vec<f64>,
    stretches: Vec<f64>,
}

/// L is lower triangular.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "Array2<f64>", from = "Array2<f64>"))]
pub(crate) struct DenseFactor {
    pub lower: Array2<f64>,
    packed: Packed,
    transposed: Packed,
    inverse: Packed,
}

impl From<Array2<f64>> for DenseFactor {
    fn from(lower: Array2<f64>) -> Self {
        let (packed, transposed) = (Packed::lower(lower.view()), Packed::upper(lower.t()));
        let inverse = Packed::lower(invert_lower(lower.view()).view());
        // One layout, so that sums over it round alike before and after a checkpoint.
        Self { lower: lower.as_standard_layout().into_owned(), packed, transposed, inverse }
    }
}

impl From<DenseFactor> for Array2<f64> {
    fn from(metric: DenseFactor) -> Self {
        metric.lower
    }
}

impl LowRankFactor {
    #[inline(always)]
    fn stretch(&self, vector: &mut [f64], power: fn(f64) -> f64) {
        for (direction, &by) in self.directions.chunks_exact(vector.len()).zip(&self.stretches) {
            add_scaled(vector, (power(by) - 1.0) * dot(direction, vector), direction);
        }
    }
}

impl Metric {
    /// Beyond this dimension a dense metric costs too much to fit to gradients, to apply and to store.
    pub const DENSE_LIMIT: usize = 256;

    /// The metric of a `lower` triangular matrix, if that is finite with a positive diagonal.
    pub fn dense(lower: Array2<f64>) -> Option<Self> {
        let usable = lower.iter().all(|l| l.is_finite()) && lower.diag().iter().all(|&l| l > 0.0);
        usable.then(|| Self::Dense(Arc::new(lower.into())))
    }

    /// `directions` has orthonormal rows, one for each of `stretches`.
    pub fn low_rank(scales: &[f64], directions: Array2<f64>, stretches: Vec<f64>) -> Self {
        let (scales, directions) = (scales.to_vec(), directions.iter().copied().collect());
        Self::LowRank(Arc::new(LowRankFactor { scales, directions, stretches }))
    }

    /// In how many directions it is more than a scale for each coordinate.
    pub fn rank(&self) -> usize {
        match self {
            Self::Identity | Self::Diagonal(_) => 0,
            Self::LowRank(metric) => metric.stretches.len(),
            Self::Dense(metric) => metric.lower.nrows(),
        }
    }

    /// Sets `x` to Lz. Call it within `vectorised`.
    #[inline(always)]
    pub fn colour(&self, z: &[f64], x: &mut [f64]) {
        if let Self::Diagonal(scales) = self {
            return multiply(z, scales, x);
        }
        x.copy_from_slice(z);
        self.colour_in_place(x);
    }

    #[inline(always)]
    pub fn colour_in_place(&self, x: &mut [f64]) {
        let scale = |x: &mut [f64], by: &[f64]| x.iter_mut().zip(by).for_each(|(x, by)| *x *= by);
        match self {
            Self::Identity => {}
            Self::Diagonal(scales) => scale(x, scales),
            Self::LowRank(metric) => {
                metric.stretch(x, |by| by);
                scale(x, &metric.scales);
            }
            Self::Dense(metric) => metric.packed.apply(x),
        }
    }

    /// Sets `whitened` to Lᵀ `gradient`, the gradient in z. Call it within `vectorised`.
    #[inline(always)]
    pub fn pull_back(&self, gradient: &[f64], whitened: &mut [f64]) {
        match self {
            Self::Identity => whitened.copy_from_slice(gradient),
            Self::Diagonal(scales) => multiply(gradient, scales, whitened),
            Self::LowRank(metric) => {
                multiply(gradient, &metric.scales, whitened);
                metric.stretch(whitened, |by| by);
            }
            Self::Dense(metric) => {
                whitened.copy_from_slice(gradient);
                metric.transposed.apply(whitened);
            }
        }
    }

    /// Replaces `x` by L⁻¹x.
    pub fn whiten(&self, x: &mut [f64]) {
        let unscale = |x: &mut [f64], by: &[f64]| x.iter_mut().zip(by).for_each(|(x, by)| *x /= by);
        vectorised(
            #[inline(always)]
            || match self {
                Self::Identity => {}
                Self::Diagonal(scales) => unscale(x, scales),
                Self::LowRank(metric) => {
                    unscale(x, &metric.scales);
                    metric.stretch(x, f64::recip);
                }
                Self::Dense(metric) => metric.inverse.apply(x),
            },
        );
    }

    /// Sets `to` to `from` + `scale` L z, for a standard normal z.
    #[inline(always)]
    pub fn perturb(&self, from: &[f64], scale: f64, to: &mut [f64], rng: &mut ChainRng) {
        match self {
            Self::Identity => {
                ziggurat::for_each(to.iter_mut().zip(from), rng, |(to, x), z| *to = x + scale * z);
            }
            Self::Diagonal(sds) => {
                let coordinates = to.iter_mut().zip(from).zip(sds.iter());
                ziggurat::for_each(coordinates, rng, |((to, x), sd), z| *to = x + scale * sd * z);
            }
            Self::LowRank(_) | Self::Dense(_) => self.perturb_jointly(from, scale, to, rng),
        }
    }

    fn perturb_jointly(&self, from: &[f64], scale: f64, to: &mut [f64], rng: &mut ChainRng) {
        ziggurat::for_each(to.iter_mut(), rng, |slot, z| *slot = scale * z);
        vectorised(
            #[inline(always)]
            || {
                self.colour_in_place(to);
                add_scaled(to, 1.0, from);
            },
        );
    }

    /// L times a lower triangular `factor`. `None` if that is unusable, and for a low rank.
    pub fn times_lower(&self, factor: Array2<f64>) -> Option<Self> {
        Self::dense(match self {
            Self::Identity => factor,
            Self::Diagonal(sds) => factor * aview1(sds).insert_axis(Axis(1)),
            Self::LowRank(_) => return None,
            Self::Dense(metric) => metric.lower.dot(&factor),
        })
    }

    /// The scales alone, if the correlations are too slight to be worth O(d²) time in every step.
    pub fn simplified(&self) -> Self {
        /// The Kullback-Leibler divergence of one correlation of about ¼. Chosen by hand.
        const SLIGHT: f64 = 0.03;

        let Self::Dense(metric) = self else { return self.clone() };
        let sds = metric.lower.outer_iter().map(|row| row.fold(0.0, |sd, &l| l.hypot(sd)));
        let diagonal = Self::Diagonal(sds.collect());
        if diagonal.log_volume() - self.log_volume() < SLIGHT { diagonal } else { self.clone() }
    }

    /// Whether some coordinate is fixed by the others to within this `share` of its standard deviation.
    pub fn is_singular(&self, share: f64) -> bool {
        let Self::Dense(metric) = self else { return false };
        let mut rows = metric.lower.outer_iter().enumerate();
        rows.any(|(i, row)| row.iter().any(|entry| row[i] < share * entry.abs()))
    }

    /// The log determinant of L, or NaN for a low-rank metric.
    pub fn log_volume(&self) -> f64 {
        match self {
            Self::Identity => 0.0,
            Self::Diagonal(sds) => sds.iter().map(|sd| sd.ln()).sum(),
            Self::LowRank(_) => f64::NAN,
            Self::Dense(metric) => metric.lower.diag().ln().sum(),
        }
    }

    /// L times a diagonal matrix. `None` as for [`times_lower`](Self::times_lower).
    pub fn times_diagonal(&self, mut factors: Vec<f64>) -> Option<Self> {
        match self {
            Self::Identity => {}
            Self::Diagonal(sds) => factors.iter_mut().zip(sds.iter()).for_each(|(a, b)| *a *= b),
            Self::LowRank(_) => return None,
            Self::Dense(metric) => return Self::dense(&metric.lower * &aview1(&factors)),
        }
        factors.iter().all(|sd| sd.is_normal()).then(|| Self::Diagonal(factors.into()))
    }
}

#[inline(always)]
fn multiply(left: &[f64], right: &[f64], products: &mut [f64]) {
    products.iter_mut().zip(left).zip(right).for_each(|((product, a), b)| *product = a * b);
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Identity => f.write_str("the target's own units"),
            Self::Diagonal(_) => f.write_str("a scale for each coordinate"),
            Self::LowRank(_) => write!(f, "scales with correlations of rank {}", self.rank()),
            Self::Dense(_) => f.write_str("a dense covariance"),
        }
    }
}

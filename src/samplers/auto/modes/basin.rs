//! What the search knows of one mode: its top, its shape and its mass.

use ndarray::{Array1, Array2, Axis, aview1};

use crate::linalg::decompose::cholesky;
use crate::linalg::vector::{add_scaled, dot, scale};
use crate::samplers::core::Metric;
use crate::samplers::independent::to_shares;

/// A point this near to a top, in standard deviations, leads to that top. Two equal normals that are
/// nearer have only one.
const CORE: f64 = 2.0;

/// The curvature at a top describes the mode unless the draws spread this many times further along
/// one of its axes than along another, as in a funnel or a banana. Chosen by hand.
const MOST_DISTORTION: f64 = 8.0;

/// Draws that spread this many times further than the curvature says may span several tops.
const WIDE: f64 = 1.5;

/// The draws for each coordinate that it takes to estimate correlations. Chosen by hand.
const DRAWS_FOR_CORRELATIONS: usize = 5;

/// The degrees of freedom of the Student-t by which a mode claims points. Heavy tails soften the
/// borders between modes. Chosen by hand.
const FREEDOM: f64 = 8.0;

/// A point of a chain, and its log density.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Visit {
    pub point: Vec<f64>,
    pub level: f64,
}

/// The affine map from a standard normal to a mode: z to `centre` + `spread` L z.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Frame {
    pub centre: Vec<f64>,
    pub metric: Metric,
    pub spread: f64,
    /// Of L alone.
    log_volume: f64,
}

/// A mode.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Basin {
    pub top: Visit,
    pub frame: Frame,
    /// Up to a constant that all modes share.
    pub log_mass: f64,
    /// The Laplace estimate of that, which errs alike in modes of one shape, visited or not.
    pub log_evidence: f64,
    /// Whether the top is surely a strict maximum, and not a place on a ridge, a plateau or an edge.
    pub is_peak: bool,
    /// Whether the chains range far beyond the top, so that other tops among them need no jumps.
    pub is_wide: bool,
    /// How many scouts it has drawn, but for those sent out around itself, which prove nothing.
    pub hits: usize,
    /// Whether it was found by a climb from a chain.
    pub has_chains: bool,
}

impl Frame {
    pub fn new(centre: Vec<f64>, metric: Metric) -> Self {
        Self { centre, log_volume: metric.log_volume(), metric, spread: 1.0 }
    }

    /// The mean of `draws` and each coordinate's mean distance from it, whose square could overflow.
    /// `None` if some coordinate has not moved.
    pub fn of_scales(draws: &[Visit]) -> Option<Self> {
        let dimension = draws.first()?.point.len();
        let rows = Array2::from_shape_fn((draws.len(), dimension), |(n, i)| draws[n].point[i]);
        let centre = rows.mean_axis(Axis(0))?;
        let scales = (rows - &centre).abs().mean_axis(Axis(0))?;
        Some(Self::new(centre.to_vec(), Metric::Identity.times_diagonal(scales.to_vec())?))
    }

    /// The mean and covariance of `draws`. `None` as for [`of_scales`](Self::of_scales).
    pub fn of_moments(draws: &[Visit]) -> Option<Self> {
        let scales = Self::of_scales(draws)?;
        let (count, dimension) = (draws.len(), scales.centre.len());
        let rows = draws.iter().flat_map(|at| scales.between(&scales.centre, &at.point));
        let rows = Array2::from_shape_vec((count, dimension), rows.collect()).ok()?;
        let dense = || {
            let covariance = rows.t().dot(&rows) / count as f64;
            scales.metric.times_lower(cholesky(covariance.view())?)
        };
        let diagonal =
            || scales.metric.times_diagonal(rows.pow2().mean_axis(Axis(0))?.sqrt().to_vec());
        let is_enough = count >= DRAWS_FOR_CORRELATIONS * dimension;
        let metric = is_enough.then(dense).flatten().or_else(diagonal)?;
        Some(Self::new(scales.centre, metric))
    }

    /// Takes a difference of points into standard deviations.
    pub fn standardise(&self, mut gap: Vec<f64>) -> Vec<f64> {
        self.metric.whiten(&mut gap);
        scale(&mut gap, self.spread.recip());
        gap
    }

    /// The way from one point to another, in standard deviations.
    pub fn between(&self, from: &[f64], to: &[f64]) -> Vec<f64> {
        self.standardise(to.iter().zip(from).map(|(to, from)| to - from).collect())
    }

    pub fn squared_distance(&self, from: &[f64], to: &[f64]) -> f64 {
        let gap = self.between(from, to);
        dot(&gap, &gap)
    }

    /// The point that is `factor` times `white` standard deviations from `origin`.
    pub fn beside(&self, origin: &[f64], factor: f64, mut white: Vec<f64>) -> Vec<f64> {
        scale(&mut white, factor * self.spread);
        self.metric.colour_in_place(&mut white);
        add_scaled(&mut white, 1.0, origin);
        white
    }

    /// The point that lies in `other` as `point` does here, mirrored if `sign` is −1, and the log
    /// Jacobian of that map.
    pub fn carry(&self, point: &[f64], sign: f64, other: &Self) -> (Vec<f64>, f64) {
        let image = other.beside(&other.centre, sign, self.between(&self.centre, point));
        (image, other.log_size() - self.log_size())
    }

    fn log_size(&self) -> f64 {
        self.log_volume + self.centre.len() as f64 * self.spread.ln()
    }

    /// How strongly the mode claims `point`: the log density of a Student-t, up to a constant.
    pub fn claim(&self, point: &[f64]) -> f64 {
        let square = self.squared_distance(&self.centre, point);
        let power = 0.5 * (FREEDOM + point.len() as f64);
        // `max` also turns the NaN of an overflow into the weakest claim.
        (-self.log_size() - power * (square / FREEDOM).ln_1p()).max(f64::MIN)
    }
}

impl Basin {
    /// A mode that no chain has visited yet, whose mass is the Laplace estimate.
    pub fn at(top: Visit, metric: Metric, is_peak: bool) -> Self {
        let frame = Frame::new(top.point.clone(), metric);
        let log_mass = top.level + frame.log_volume;
        Self {
            top,
            frame,
            log_mass,
            log_evidence: log_mass,
            is_peak,
            is_wide: false,
            hits: 1,
            has_chains: false,
        }
    }

    /// Fits the frame and the mass to `draws`, whose `moments` are given. If the frame holds the
    /// curvature of a peak, it keeps that where it can: unlike the moments, that has no noise,
    /// which would make jumps fail in many dimensions.
    pub fn fit(&mut self, draws: &[Visit], moments: Frame, has_curvature: bool) {
        self.frame.spread = 1.0;
        let is_faithful = has_curvature && self.distortion(draws) < MOST_DISTORTION;
        let has_correlations = matches!(moments.metric, Metric::Dense(_));
        if !is_faithful {
            self.frame = moments;
        }
        // Medians, since the tails may be heavy. That of χ² is by Wilson and Hilferty's formula.
        let (frame, d) = (&mut self.frame, self.top.point.len() as f64);
        let typical = d * (1.0 - 2.0 / (9.0 * d)).powi(3);
        let square =
            median(draws.iter().map(|at| frame.squared_distance(&frame.centre, &at.point)));
        frame.spread = Some((square / typical).sqrt()).filter(|sd| sd.is_normal()).unwrap_or(1.0);
        let top = median(draws.iter().map(|at| at.level)) + 0.5 * typical;
        // In many dimensions a slight bend makes the frame overstate the mass by a hundred nats. If the
        // draws are as far below the top as a normal's, Laplace's estimate is much the better.
        let is_normal = has_curvature && (top - self.top.level).abs() < d.sqrt();
        self.log_mass =
            if is_normal && !has_correlations { self.log_evidence } else { top + frame.log_size() };
        self.is_wide =
            if is_faithful { frame.spread > WIDE } else { has_curvature || !self.is_peak };
    }

    fn distortion(&self, draws: &[Visit]) -> f64 {
        let mut spreads = Array1::<f64>::zeros(self.top.point.len());
        for Visit { point, .. } in draws {
            spreads += &aview1(&self.frame.between(&self.frame.centre, point)).abs();
        }
        spreads.fold(0.0, |a, &b| b.max(a)) / spreads.fold(f64::INFINITY, |a, &b| b.min(a))
    }

    /// How far below the top the log density would be at `point`, if the mode were normal.
    pub fn normal_drop(&self, point: &[f64]) -> f64 {
        0.5 * self.frame.squared_distance(&self.top.point, point) * self.frame.spread.powi(2)
    }

    /// Whether a top at `point` is this mode's own.
    pub fn covers(&self, point: &[f64]) -> bool {
        let d = point.len() as f64;
        // About the 99.9% point of χ².
        let bulk = if self.is_wide { d + 4.0 * (2.0 * d).sqrt() + 5.0 } else { CORE * CORE };
        self.frame.squared_distance(&self.frame.centre, point) < bulk
            || self.frame.squared_distance(&self.top.point, point) < CORE * CORE
    }

    /// Whether at most so many `steps` of `heading` lead from `point` to the top.
    pub fn lies_along(&self, point: &[f64], heading: &[f64], steps: f64) -> bool {
        let mut miss = self.frame.between(point, &self.top.point);
        let heading = self.frame.standardise(heading.to_vec());
        let along = (dot(&miss, &heading) / dot(&heading, &heading)).max(0.0).min(steps);
        add_scaled(&mut miss, -along, &heading);
        dot(&miss, &miss) < CORE * CORE
    }
}

/// The number of the frame that claims `point` most strongly.
pub(super) fn nearest<'a>(frames: impl Iterator<Item = &'a Frame>, point: &[f64]) -> usize {
    let claims = frames.map(|frame| frame.claim(point)).enumerate();
    claims.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(number, _)| number)
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// The exponentials of `logs`, scaled to sum to one.
pub(super) fn shares(logs: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut shares: Vec<f64> = logs.collect();
    to_shares(&mut shares);
    shares
}

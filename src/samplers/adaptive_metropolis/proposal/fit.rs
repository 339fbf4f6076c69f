//! The distribution that stands in for the target.

use std::fmt;

use rand::RngExt;

use super::affine_map::AffineMap;
use super::student_t::SphericalT;
use crate::linalg::vector::{dot, scale};
use crate::samplers::core::{ChainRng, Metric};

/// The share of independent proposals that come from heavy tails, however light the target's seem.
const DEFENCE: f64 = 0.08;
const DEFENSIVE_FREEDOM: f64 = 3.0;

/// A spherical Student-t, scaled and then given a centre and a metric.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FittedProposal {
    pub affine: AffineMap,
    pub sd: f64,
    pub body: SphericalT,
    tails: SphericalT,
}

/// A point in the coordinates in which a fit is spherical.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct WhitenedPoint {
    pub point: Vec<f64>,
    /// Its squared length.
    pub square: f64,
}

impl WhitenedPoint {
    pub fn origin(dimension: usize) -> Self {
        Self { point: vec![0.0; dimension], square: 0.0 }
    }
}

/// The factor on the variance of proposals. A chain sticks where they are too rare, while too wide
/// a fit only wastes a few, so this one gives up the same small share in any dimension.
fn widening(dimension: usize) -> f64 {
    1.0 + 0.8 / (dimension as f64 + 1.0).sqrt()
}

impl FittedProposal {
    /// The fit for a target that is taken to be normal.
    pub fn new(centre: Vec<f64>, metric: Metric) -> Self {
        let body = SphericalT::lightest(centre.len());
        Self::from_parts(AffineMap { centre, metric }, body, 1.0)
    }

    fn from_parts(affine: AffineMap, body: SphericalT, variance: f64) -> Self {
        let dimension = affine.centre.len();
        let tails = SphericalT::new(body.freedom.min(DEFENSIVE_FREEDOM), dimension);
        Self { affine, sd: (variance * widening(dimension)).sqrt(), body, tails }
    }

    pub fn whiten(&self, point: &[f64], white: &mut WhitenedPoint) {
        self.affine.whiten(point, &mut white.point);
        scale(&mut white.point, self.sd.recip());
        white.square = dot(&white.point, &white.point);
    }

    /// Finds the `point` for `white.point`, and fills in the rest of `white`.
    #[inline]
    pub fn colour(&self, white: &mut WhitenedPoint, point: &mut [f64]) {
        white.square = dot(&white.point, &white.point);
        point.iter_mut().zip(&white.point).for_each(|(x, z)| *x = self.sd * z);
        self.affine.colour(point);
    }

    /// Draws the standard deviation of an independent proposal, which is normal given that.
    #[inline]
    pub fn draw_sd(&self, rng: &mut ChainRng) -> f64 {
        if rng.random::<f64>() < DEFENCE { &self.tails } else { &self.body }.draw_sd(rng)
    }

    /// The log density of an independent proposal, from its squared whitened length.
    #[inline]
    pub fn log_density(&self, square: f64) -> f64 {
        let body = self.body.log_density(square) + ((1.0 - DEFENCE) / DEFENCE).ln();
        let tails = self.tails.log_density(square);
        body.max(tails) + (-(body - tails).abs()).exp().ln_1p()
    }

    /// A better fit to successive `points`, and the mean log likelihood that it gains.
    pub fn refined(&self, points: &[&[f64]], only_walks: bool) -> Option<(Self, f64)> {
        let best = Self::scaled_to(points, self.affine.refined(points, &self.body, only_walks)?);
        let likelihood = best.likelihood(points);
        likelihood.is_finite().then(|| (best, likelihood - self.likelihood(points)))
    }

    pub fn dimension(&self) -> usize {
        self.affine.centre.len()
    }

    /// The fit with the likeliest size and tails.
    fn scaled_to(points: &[&[f64]], affine: AffineMap) -> Self {
        let mut white = vec![0.0; affine.centre.len()];
        let square = |point: &&[f64]| {
            affine.whiten(point, &mut white);
            dot(&white, &white)
        };
        let squares: Vec<f64> = points.iter().map(square).collect();
        let (body, variance) = SphericalT::fit(&squares, affine.centre.len());
        Self::from_parts(affine, body, variance)
    }

    /// The mean log density of `points` before widening, up to a constant.
    fn likelihood(&self, points: &[&[f64]]) -> f64 {
        let (dimension, mut white) = (self.dimension(), WhitenedPoint::origin(self.dimension()));
        let log_density = |point: &&[f64]| {
            self.whiten(point, &mut white);
            self.body.log_density(white.square * widening(dimension))
        };
        let mean = points.iter().map(log_density).sum::<f64>() / points.len() as f64;
        mean - dimension as f64 * self.sd.ln() - self.affine.metric.log_volume()
    }
}

impl fmt::Display for FittedProposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (freedom, metric) = (self.body.freedom, &self.affine.metric);
        write!(f, "a Student-t with {freedom:.0} degrees of freedom and {metric}")
    }
}

//! The distribution that stands in for the target.

use std::fmt;

use ndarray::Array2;
use rand::RngExt;

use super::affine_map::{AffineMap, DENSE_LIMIT};
use super::student_t::StudentT;
use super::transport_map::TransportMap;
use crate::linalg::vector::{dot, scale};
use crate::samplers::core::{ChainRng, Metric};

/// The share of independent proposals that come from heavy tails, however light the target's seem.
const DEFENCE: f64 = 0.08;
const DEFENSIVE_FREEDOM: f64 = 3.0;

/// A transport map is fitted to at most this many points.
const MOST_POINTS: usize = 2_000;

/// A spherical Student-t, scaled, bent by a transport map, and then given a centre and a metric.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FittedProposal {
    pub affine: AffineMap,
    pub transport: TransportMap,
    pub sd: f64,
    pub body: StudentT,
    tails: StudentT,
}

/// A point in the coordinates in which a fit is spherical.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct WhitenedPoint {
    pub point: Vec<f64>,
    /// Its squared length.
    pub square: f64,
    /// Of the transport map, on the way from here to the target's units.
    pub log_jacobian: f64,
}

impl WhitenedPoint {
    pub fn origin(dimension: usize) -> Self {
        Self { point: vec![0.0; dimension], square: 0.0, log_jacobian: 0.0 }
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
        let body = StudentT::lightest(centre.len());
        Self::from_parts(AffineMap { centre, metric }, TransportMap::default(), body, 1.0)
    }

    fn from_parts(
        affine: AffineMap,
        transport: TransportMap,
        body: StudentT,
        variance: f64,
    ) -> Self {
        let dimension = affine.centre.len();
        let tails = StudentT::new(body.freedom.min(DEFENSIVE_FREEDOM), dimension);
        Self { affine, transport, sd: (variance * widening(dimension)).sqrt(), body, tails }
    }

    pub fn whiten(&self, point: &[f64], white: &mut WhitenedPoint) {
        self.affine.whiten(point, &mut white.point);
        white.log_jacobian = self.transport.straighten(&mut white.point);
        scale(&mut white.point, self.sd.recip());
        white.square = dot(&white.point, &white.point);
    }

    /// Finds the `point` for `white.point`, and fills in the rest of `white`.
    #[inline]
    pub fn colour(&self, white: &mut WhitenedPoint, point: &mut [f64]) {
        white.square = dot(&white.point, &white.point);
        point.iter_mut().zip(&white.point).for_each(|(x, z)| *x = self.sd * z);
        white.log_jacobian = self.transport.bend(point);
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

    /// A better fit to successive `points`, and the mean log likelihood that it gains. A chain
    /// that `only_walks` gets no transport map.
    pub fn refined(&self, points: &[&[f64]], only_walks: bool) -> Option<(Self, f64)> {
        let (affine, dimension) =
            (self.affine.refined(points, &self.body, only_walks)?, self.dimension());
        let mut best = Self::scaled_to(points, affine.clone(), TransportMap::default());
        let mut likelihood = best.likelihood(points);
        if !only_walks && dimension <= DENSE_LIMIT {
            let some = points.iter().step_by(points.len().div_ceil(MOST_POINTS));
            let mut white = Array2::zeros((some.len(), dimension));
            for (row, point) in white.as_slice_mut()?.chunks_exact_mut(dimension).zip(some) {
                affine.whiten(point, row);
            }
            let price = TransportMap::price(&white);
            let transport = TransportMap::fit(white.t().as_standard_layout().into_owned(), price);
            // Layers are fitted as if to a normal, so heavy tails alone can seem to call for them.
            let price = 0.5 * transport.layers() as f64 * price;
            if transport.layers() > 0 {
                let transported = Self::scaled_to(points, affine, transport);
                let gain = transported.likelihood(points) - price - likelihood;
                if gain > 0.0 {
                    (best, likelihood) = (transported, likelihood + gain);
                }
            }
        }
        likelihood.is_finite().then(|| (best, likelihood - self.likelihood(points)))
    }

    pub fn dimension(&self) -> usize {
        self.affine.centre.len()
    }

    /// The fit with the likeliest size and tails.
    fn scaled_to(points: &[&[f64]], affine: AffineMap, transport: TransportMap) -> Self {
        let mut white = vec![0.0; affine.centre.len()];
        let square = |point: &&[f64]| {
            affine.whiten(point, &mut white);
            transport.straighten(&mut white);
            dot(&white, &white)
        };
        let squares: Vec<f64> = points.iter().map(square).collect();
        let (body, variance) = StudentT::fit(&squares, affine.centre.len());
        Self::from_parts(affine, transport, body, variance)
    }

    /// The mean log density of `points` before widening, up to a constant.
    fn likelihood(&self, points: &[&[f64]]) -> f64 {
        let (dimension, mut white) = (self.dimension(), WhitenedPoint::origin(self.dimension()));
        let log_density = |point: &&[f64]| {
            self.whiten(point, &mut white);
            self.body.log_density(white.square * widening(dimension)) - white.log_jacobian
        };
        let mean = points.iter().map(log_density).sum::<f64>() / points.len() as f64;
        mean - dimension as f64 * self.sd.ln() - self.affine.metric.log_volume()
    }
}

impl fmt::Display for FittedProposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (freedom, metric) = (self.body.freedom, &self.affine.metric);
        write!(f, "a Student-t with {freedom:.0} degrees of freedom and {metric}")?;
        match self.transport.layers() {
            0 => Ok(()),
            1 => write!(f, ", bent or skewed once"),
            layers => write!(f, ", bent or skewed {layers} times"),
        }
    }
}

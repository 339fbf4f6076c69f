//! Spherical Student-t distributions, which are known by the squared length of a point.

use rand::RngExt;
use rand_distr::ChiSquared;
use statrs::function::gamma::ln_gamma;

use crate::samplers::core::ChainRng;

/// A normal whose variance is `freedom` over a chi-squared with that many degrees of freedom.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "(f64, usize)", from = "(f64, usize)"))]
pub struct SphericalT {
    pub freedom: f64,
    dimension: f64,
    log_peak: f64,
    prior: ChiSquared<f64>,
    posterior: ChiSquared<f64>,
}

impl From<(f64, usize)> for SphericalT {
    fn from((freedom, dimension): (f64, usize)) -> Self {
        Self::new(freedom, dimension)
    }
}

impl From<SphericalT> for (f64, usize) {
    fn from(student: SphericalT) -> Self {
        (student.freedom, student.dimension as usize)
    }
}

impl SphericalT {
    pub fn new(freedom: f64, dimension: usize) -> Self {
        let d = dimension as f64;
        let log_peak =
            ln_gamma(0.5 * (freedom + d)) - ln_gamma(0.5 * freedom) - 0.5 * d * freedom.ln();
        let chi_squared = |k| ChiSquared::new(k).expect("the degrees of freedom are positive");
        let (prior, posterior) = (chi_squared(freedom), chi_squared(freedom + d));
        Self { freedom, dimension: d, log_peak, prior, posterior }
    }

    /// The lightest tails that are used. They spread a draw's length a little more than a normal's.
    pub fn lightest(dimension: usize) -> Self {
        Self::new(8.0 + 3.0 * dimension as f64, dimension)
    }

    /// The likeliest distribution and variance for points with these squared lengths.
    pub fn fit(squares: &[f64], dimension: usize) -> (Self, f64) {
        let mut student = Self::lightest(dimension);
        let mut variance = squares.iter().sum::<f64>() / (squares.len() * dimension) as f64;
        let mut best = (f64::NEG_INFINITY, student.clone(), variance);
        while student.freedom >= 1.0 {
            // Expectation-maximisation, as sped up by Kent, Tyler and Vardi (1994).
            for _ in 0..6 {
                let (weights, sum) = squares.iter().fold((0.0, 0.0), |(weights, sum), square| {
                    let weight = student.weight(square / variance);
                    (weights + weight, sum + weight * square)
                });
                variance = sum / (weights * student.dimension);
            }
            let sum: f64 =
                squares.iter().map(|square| student.log_density(square / variance)).sum();
            let likelihood = sum / squares.len() as f64 - 0.5 * student.dimension * variance.ln();
            if likelihood.is_nan() || likelihood <= best.0 {
                break;
            }
            best = (likelihood, student.clone(), variance);
            student = Self::new(student.freedom / 1.5, dimension);
        }
        (best.1, best.2)
    }

    /// Up to a constant that depends on the dimension alone.
    #[inline]
    pub fn log_density(&self, square: f64) -> f64 {
        self.log_peak - 0.5 * (self.freedom + self.dimension) * (square / self.freedom).ln_1p()
    }

    /// How much a point counts in a fit: far ones count less.
    pub fn weight(&self, square: f64) -> f64 {
        (self.freedom + self.dimension) / (self.freedom + square)
    }

    /// Draws the standard deviation of the normal.
    #[inline]
    pub fn draw_sd(&self, rng: &mut ChainRng) -> f64 {
        (self.freedom / rng.sample(self.prior)).sqrt()
    }

    /// Draws it given a point that the normal gave.
    #[inline]
    pub fn draw_sd_given(&self, square: f64, rng: &mut ChainRng) -> f64 {
        ((self.freedom + square) / rng.sample(self.posterior)).sqrt()
    }
}

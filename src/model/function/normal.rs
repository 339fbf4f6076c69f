//! The normal distribution function and its logarithm.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, TAU};

use super::Slopes;

/// Below this, ten terms of the asymptotic series are right to 1e-17. Above it, nothing underflows.
const FAR_TAIL: f64 = -20.0;

pub fn erf_slope(x: f64) -> f64 {
    FRAC_2_SQRT_PI * (-x * x).exp()
}

pub fn cdf(x: f64) -> Slopes<1> {
    (0.5 * libm::erfc(-x * FRAC_1_SQRT_2), [(-0.5 * x * x).exp() / TAU.sqrt()])
}

pub fn ln_cdf(x: f64) -> Slopes<1> {
    if x < FAR_TAIL {
        // Φ(x) = φ(x)/|x| × (1 − 1/x² + 3/x⁴ − …)
        let term = |sum: f64, index: u32| 1.0 - sum * f64::from(2 * index + 1) / (x * x);
        let hazard = -x / (0..10).rev().fold(1.0, term);
        return (-0.5 * x * x - 0.5 * TAU.ln() - hazard.ln(), [hazard]);
    }
    let (tail, [density]) = cdf(-x.abs());
    if x > 0.0 {
        ((-tail).ln_1p(), [density / (1.0 - tail)])
    } else {
        (tail.ln(), [density / tail])
    }
}

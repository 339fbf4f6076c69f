//! What several families share.

use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::StandardNormal;

/// A point of the standard normal, and the probability below it.
pub const BELOW_5_PERCENT: (f64, f64) = (-1.644_853_626_951_472_7, 0.05);

pub fn normal(rng: &mut StdRng) -> f64 {
    rng.sample(StandardNormal)
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The log density, and its slope, of the logarithm `t` of a half-Cauchy variable.
pub fn log_half_cauchy(t: f64, scale: f64) -> (f64, f64) {
    let square = (2.0 * t).exp() / (scale * scale);
    (t - square.ln_1p(), 2.0 / (1.0 + square) - 1.0)
}

/// Proposes until one is accepted, with this log probability.
pub fn reject(
    rng: &mut StdRng,
    propose: impl Fn(&mut StdRng) -> f64,
    log: impl Fn(f64) -> f64,
) -> f64 {
    loop {
        let x = propose(rng);
        if rng.random::<f64>() < log(x).exp() {
            return x;
        }
    }
}

/// The logarithm of the logistic function, and its slope.
pub fn log_sigmoid(x: f64) -> (f64, f64) {
    let small = (-x.abs()).exp();
    (x.min(0.0) - small.ln_1p(), if x > 0.0 { small } else { 1.0 } / (1.0 + small))
}

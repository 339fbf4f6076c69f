//! Heavy and skewed tails.

use std::f64::consts::PI;

use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::ChiSquared;

use super::Target;
use super::math::{BELOW_5_PERCENT, dot, log_sigmoid, normal};
use super::mesh::Mesh;

/// The spherical Student-t with 3 degrees of freedom.
pub fn student3(d: usize) -> Target {
    let density = move |x: &[f64], g: &mut [f64]| {
        let (total, power) = (3.0 + dot(x, x), 3.0 + d as f64);
        g.iter_mut().zip(x).for_each(|(g, x)| *g = -power * x / total);
        -0.5 * power * total.ln()
    };
    let draw = move |rng: &mut StdRng| {
        let scale = (3.0 / rng.sample::<f64, _>(ChiSquared::new(3.0).unwrap())).sqrt();
        (0..d).map(|_| scale * normal(rng)).collect()
    };
    let cdf = |x: f64| {
        let u = x / 3_f64.sqrt();
        0.5 + (u / (1.0 + u * u) + u.atan()) / PI
    };
    Target::new(d, density, draw).levels([-4.5, -2.35, 0.0, 2.35, 4.5], cdf)
}

/// Independent standard Cauchy coordinates.
pub fn cauchy(d: usize) -> Target {
    let density = |x: &[f64], g: &mut [f64]| {
        g.iter_mut().zip(x).for_each(|(g, x)| *g = -2.0 * x / (1.0 + x * x));
        -x.iter().map(|x| 1.0 + x * x).product::<f64>().ln()
    };
    let draw =
        move |rng: &mut StdRng| (0..d).map(|_| (PI * (rng.random::<f64>() - 0.5)).tan()).collect();
    Target::new(d, density, draw).levels([-32.0, -6.3, 0.0, 6.3, 32.0], |x| 0.5 + x.atan() / PI)
}

/// A logistic regression on data that a threshold separates, with N(0, 20) priors: a wedge.
pub fn separation() -> Target {
    const DOSES: [f64; 10] = [-2.1, -1.4, -0.9, -0.3, 0.2, 0.5, 1.1, 1.6, 2.2, 3.0];
    let density = |x: &[f64], g: &mut [f64]| {
        let mut log = -(x[0] * x[0] + x[1] * x[1]) / 800.0;
        (g[0], g[1]) = (-x[0] / 400.0, -x[1] / 400.0);
        for dose in DOSES {
            let sign = (dose - 0.8).signum();
            let (fit, slope) = log_sigmoid(sign * (x[0] + x[1] * dose));
            (log, g[0], g[1]) = (log + fit, g[0] + sign * slope, g[1] + sign * slope * dose);
        }
        log
    };
    let mesh = Mesh::over([[-100.0, 10.0], [-5.0, 120.0]], 500, |x| density(&x, &mut [0.0; 2]));
    let (edge, probability) = mesh.lowest(1);
    mesh.into_target(density).event("P(tip)", probability, move |x| x[1] < edge)
}

/// Draws of a stationary AR(1) with unit variance.
fn series(d: usize, rho: f64, rng: &mut StdRng) -> Vec<f64> {
    let mut x = vec![normal(rng); d];
    (1..d).for_each(|i| x[i] = rho * x[i - 1] + (1.0 - rho * rho).sqrt() * normal(rng));
    x
}

/// That series' quadratic form xᵀQx at the values `x`. It writes Qx to `product`.
fn misfit(rho: f64, x: impl Iterator<Item = f64>, product: &mut [f64]) -> f64 {
    let (mut total, mut before) = (0.0, 0.0);
    for (i, x) in x.enumerate() {
        let shock = x - rho * before;
        product[i] = if i == 0 { shock } else { shock / (1.0 - rho * rho) };
        if i > 0 {
            product[i - 1] -= rho * product[i];
        }
        (total, before) = (total + shock * product[i], x);
    }
    total
}

/// Student's t with 4 degrees of freedom in 20 dimensions, with neighbours correlated at 0.9.
pub fn correlated_student() -> Target {
    const D: usize = 20;
    let density = |x: &[f64], g: &mut [f64]| {
        let (total, power) = (4.0 + misfit(0.9, x.iter().copied(), g), 4.0 + D as f64);
        g.iter_mut().for_each(|g| *g *= -power / total);
        -0.5 * power * total.ln()
    };
    let draw = |rng: &mut StdRng| {
        let scale = (4.0 / rng.sample::<f64, _>(ChiSquared::new(4.0).unwrap())).sqrt();
        series(D, 0.9, rng).iter().map(|x| scale * x).collect()
    };
    let cdf = |x: f64| {
        let sine = x / x.hypot(2.0);
        0.5 + 0.25 * sine * (3.0 - sine * sine)
    };
    Target::new(D, density, draw).levels([-3.7, -2.1, 0.0, 2.1, 3.7], cdf)
}

/// 8 lognormals with guards, whose logarithms have an sd of 1.5 and are correlated at 0.7.
pub fn lognormals() -> Target {
    const SD: f64 = 1.5;
    let density = |x: &[f64], g: &mut [f64]| {
        if x.iter().any(|&x| x <= 0.0) {
            return f64::NEG_INFINITY;
        }
        let misfit = misfit(0.7, x.iter().map(|x| x.ln() / SD), g);
        g.iter_mut().zip(x).for_each(|(g, x)| *g = -(*g / SD + 1.0) / x);
        -0.5 * misfit - x.iter().map(|x| x.ln()).sum::<f64>()
    };
    let draw = |rng: &mut StdRng| series(8, 0.7, rng).iter().map(|x| (SD * x).exp()).collect();
    (0..8).fold(Target::new(8, density, draw).walled(), |target, i| {
        let is_high = move |x: &[f64]| -x[i].ln() < SD * BELOW_5_PERCENT.0;
        let target = target.quantity(format!("log x[{i}]"), [0.0, SD], move |x| x[i].ln());
        target.event(format!("P(x[{i}] high)"), BELOW_5_PERCENT.1, is_high)
    })
}

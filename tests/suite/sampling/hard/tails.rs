//! Heavy tails.

use std::f64::consts::PI;

use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::ChiSquared;

use super::Target;
use super::math::{dot, normal};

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

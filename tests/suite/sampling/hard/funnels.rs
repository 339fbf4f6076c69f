//! Funnels, whose width is set by another coordinate.

use rand::rngs::StdRng;

use super::Target;
use super::math::{BELOW_5_PERCENT, dot, normal};

/// Neal's: v ~ N(0, 3), and the rest are N(0, e^(v/2)). A reflection can hide its axis.
pub fn funnel(d: usize, is_rotated: bool) -> Target {
    let turn = move |x: &mut [f64]| {
        if is_rotated {
            let shift = 2.0 * x.iter().sum::<f64>() / d as f64;
            x.iter_mut().for_each(|x| *x -= shift);
        }
    };
    let shift = move |x: &[f64]| f64::from(is_rotated) * 2.0 * x.iter().sum::<f64>() / d as f64;
    let density = move |x: &[f64], g: &mut [f64]| {
        g.copy_from_slice(x);
        turn(g);
        let (v, half) = (g[0], 0.5 * (d - 1) as f64);
        let precision = (-v).exp();
        let misfit = 0.5 * precision * dot(&g[1..], &g[1..]);
        g.iter_mut().for_each(|g| *g *= -precision);
        g[0] = misfit - half - v / 9.0;
        turn(g);
        -v * v / 18.0 - half * v - misfit
    };
    let draw = move |rng: &mut StdRng| {
        let v = 3.0 * normal(rng);
        let mut x: Vec<f64> = (0..d).map(|_| (0.5 * v).exp() * normal(rng)).collect();
        x[0] = v;
        turn(&mut x);
        x
    };
    let v = move |x: &[f64]| x[0] - shift(x);
    Target::new(d, density, draw)
        .quantity("v", [0.0, 3.0], v)
        .quantity("z[1]", [0.0, 1.0], move |x| (x[1] - shift(x)) * (-0.5 * v(x)).exp())
        .event("P(neck)", BELOW_5_PERCENT.1, move |x| v(x) < 3.0 * BELOW_5_PERCENT.0)
        .event("P(mouth)", BELOW_5_PERCENT.1, move |x| -v(x) < 3.0 * BELOW_5_PERCENT.0)
}

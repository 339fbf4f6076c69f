//! Many correlated dimensions.

use std::f64::consts::PI;

use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::Exp1;

use super::Target;
use super::math::{BELOW_5_PERCENT, dot, normal};

/// An AR(1) with coefficient 0.9, whose shocks are logarithms of exponentials.
pub fn log_gamma(d: usize) -> Target {
    const RHO: f64 = 0.9;
    let shock = |x: &[f64], i: usize| x[i] - if i > 0 { RHO * x[i - 1] } else { 0.0 };
    let density = move |x: &[f64], g: &mut [f64]| {
        let (mut log, mut later) = (0.0, 0.0);
        for i in (0..d).rev() {
            let (u, e) = (shock(x, i), shock(x, i).exp());
            (g[i], later, log) = (1.0 - e - RHO * later, 1.0 - e, log + u - e);
        }
        log
    };
    let draw = move |rng: &mut StdRng| {
        let next = |x: &mut f64, _| {
            *x = RHO * *x + rng.sample::<f64, _>(Exp1).ln();
            Some(*x)
        };
        (0..d).scan(0.0, next).collect()
    };
    let (mean, variance) = (-0.577_215_664_901_532_9, PI * PI / 6.0);
    let sum = |ratio: f64, terms: usize| (1.0 - ratio.powi(terms as i32)) / (1.0 - ratio);
    Target::new(d, density, draw)
        .coordinates((1..=d).map(|n| [mean * sum(RHO, n), (variance * sum(RHO * RHO, n)).sqrt()]))
        .quantity("shock", [mean, variance.sqrt()], move |x| shock(x, d / 2))
        .event("P(tail)", -(-(-3_f64).exp()).exp_m1(), move |x| shock(x, d / 2) < -3.0)
}

/// A normal whose kth variance is k^-1.5, along Hadamard's axes, so that no scaling helps.
pub fn power_law() -> Target {
    const D: usize = 1024;
    fn hadamard(x: &mut [f64]) {
        for half in (0..10).map(|level| 1 << level) {
            for (low, high) in x.chunks_mut(2 * half).map(|block| block.split_at_mut(half)) {
                low.iter_mut().zip(high).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
            }
        }
        x.iter_mut().for_each(|x| *x /= 32.0);
    }
    // An odd multiple shuffles the ranks, and axis 0, which is constant, gets the widest.
    let precision = |axis: usize| ((1 + axis * 389 % D) as f64).powf(1.5) / D as f64;
    let precisions: &'static [f64] = (0..D).map(precision).collect::<Vec<_>>().leak();
    let density = move |x: &[f64], g: &mut [f64]| {
        g.copy_from_slice(x);
        hadamard(g);
        g.iter_mut().zip(precisions).for_each(|(g, precision)| *g *= -precision);
        hadamard(g);
        0.5 * dot(x, g)
    };
    let draw = move |rng: &mut StdRng| {
        let mut x: Vec<f64> = precisions.iter().map(|p| normal(rng) / p.sqrt()).collect();
        hadamard(&mut x);
        x
    };
    let sd = (precisions.iter().map(|p| 1.0 / p).sum::<f64>() / D as f64).sqrt();
    let widest = |x: &[f64]| x.iter().sum::<f64>() / D as f64;
    Target::new(D, density, draw)
        .coordinates([[0.0, sd]; D])
        .quantity("widest axis", [0.0, 1.0], widest)
        .event("P(tail)", BELOW_5_PERCENT.1, move |x| widest(x) < BELOW_5_PERCENT.0)
}

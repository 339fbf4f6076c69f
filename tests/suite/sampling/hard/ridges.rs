//! Curved ridges.

use std::f64::consts::PI;

use rand::RngExt;
use rand::rngs::StdRng;

use super::Target;
use super::grid::Grid;
use super::math::{BELOW_5_PERCENT, dot, normal};

/// The hybrid Rosenbrock of Pagani, Wiegand and Nadarajah (2022): a root ~ N(1, `spread`), and arms
/// in which each value is N(the square of the one before, `width`).
pub fn rosenbrock(arms: usize, length: usize, spread: f64, width: f64) -> Target {
    let (d, parent) =
        (1 + arms * length, move |i: usize| if (i - 1).is_multiple_of(length) { 0 } else { i - 1 });
    let density = move |x: &[f64], g: &mut [f64]| {
        g[0] = (1.0 - x[0]) / (spread * spread);
        let mut log = 0.5 * g[0] * (x[0] - 1.0);
        for i in 1..d {
            let gap = x[parent(i)].powi(2) - x[i];
            let pull = gap / (width * width);
            g[i] += pull;
            g[parent(i)] -= 2.0 * x[parent(i)] * pull;
            log -= 0.5 * pull * gap;
        }
        log
    };
    let draw = move |rng: &mut StdRng| {
        let mut x = vec![1.0 + spread * normal(rng); d];
        (1..d).for_each(|i| x[i] = x[parent(i)].powi(2) + width * normal(rng));
        x
    };
    let square = 2.0 * spread.powi(4) + 4.0 * spread.powi(2) + width * width;
    Target::new(d, density, draw)
        .coordinates([[1.0, spread], [1.0 + spread * spread, square.sqrt()]])
        .quantity("last gap", [0.0, width], move |x| x[d - 1] - x[parent(d - 1)].powi(2))
        .event("P(tip)", BELOW_5_PERCENT.1, move |x| 1.0 - x[0] < spread * BELOW_5_PERCENT.0)
}

/// A circle of radius 10 and width 0.1.
pub fn ring() -> Target {
    let radii = Grid::new([5.0, 15.0], 4000, |r| r.ln() - 50.0 * (r - 10.0).powi(2));
    let (radius, variance) = radii.mean_and_variance(|r| r);
    let density = |x: &[f64], g: &mut [f64]| {
        let r = dot(x, x).sqrt();
        (0..2).for_each(|i| g[i] = 100.0 * (10.0 - r) * x[i] / r);
        -50.0 * (r - 10.0).powi(2)
    };
    let draw = move |rng: &mut StdRng| {
        let (r, angle) = (radii.draw(rng), 2.0 * PI * rng.random::<f64>());
        vec![r * angle.cos(), r * angle.sin()]
    };
    Target::new(2, density, draw)
        .coordinates([[0.0, (0.5 * (radius * radius + variance)).sqrt()]; 2])
        .quantity("radius", [radius, variance.sqrt()], |x| dot(x, x).sqrt())
        .event("P(arc)", 0.05, |x| x[1].atan2(x[0]) > 0.9 * PI)
}

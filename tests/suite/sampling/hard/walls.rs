//! Mass against the edge of the support.

use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::{Exp1, Gamma};

use super::Target;
use super::grid::Grid;
use super::math::dot;

/// Unit normals with centres from −1 to 1, cut off below 0 by a log density of −∞.
pub fn walls(d: usize) -> Target {
    let centre = move |i: usize| 2.0 * i as f64 / (d - 1) as f64 - 1.0;
    let density = move |x: &[f64], g: &mut [f64]| {
        (0..d).for_each(|i| g[i] = centre(i) - x[i]);
        if x.iter().any(|&x| x < 0.0) { f64::NEG_INFINITY } else { -0.5 * dot(g, g) }
    };
    let grid = |i| Grid::new([0.0, 12.0], 4000, |x| -0.5 * (x - centre(i)).powi(2));
    let grids: Vec<Grid> = (0..d).map(grid).collect();
    let moments = grids.iter().map(|grid| grid.mixed(|x| vec![(x, 0.0)])[0]).collect::<Vec<_>>();
    let (edge, probability) = grids[0].edge_near(0.95);
    Target::new(d, density, move |rng| grids.iter().map(|grid| grid.draw(rng)).collect())
        .walled()
        .coordinates(moments)
        .event("P(tail)", 1.0 - probability, move |x| x[0] > edge)
}

/// 8 exponential waiting times, which a guard keeps in order.
pub fn ordered() -> Target {
    const D: usize = 8;
    let density = |x: &[f64], g: &mut [f64]| {
        g.fill(-1.0);
        if x[0] > 0.0 && x.is_sorted() { -x.iter().sum::<f64>() } else { f64::NEG_INFINITY }
    };
    let draw = |rng: &mut StdRng| {
        let mut x: Vec<f64> = (0..D).map(|_| rng.sample(Exp1)).collect();
        x.sort_by(f64::total_cmp);
        x
    };
    // The gaps are independent exponentials.
    let sum = |i: usize, power| (D - i..=D).map(|rate| (rate as f64).powi(power)).sum::<f64>();
    Target::new(D, density, draw)
        .walled()
        .starting((1..=D).map(|i| 0.3 * i as f64).collect())
        .coordinates((0..D).map(|i| [sum(i, -1), sum(i, -2).sqrt()]))
        .event("P(tail)", 1.0 - (1.0 - (-5_f64).exp()).powi(D as i32), |x| x[D - 1] > 5.0)
}

/// The first 7 of 8 shares, from Jeffreys's prior and counts of which two are 0 and so make poles.
pub fn simplex() -> Target {
    const SHAPES: [f64; 8] = [12.5, 0.5, 3.5, 25.5, 1.5, 0.5, 7.5, 1.5];
    let density = |x: &[f64], g: &mut [f64]| {
        let last = 1.0 - x.iter().sum::<f64>();
        if x.iter().chain([&last]).any(|&x| x <= 0.0) {
            return f64::NEG_INFINITY;
        }
        (0..7).for_each(|i| g[i] = (SHAPES[i] - 1.0) / x[i] - (SHAPES[7] - 1.0) / last);
        x.iter().chain([&last]).zip(SHAPES).map(|(x, shape)| (shape - 1.0) * x.ln()).sum()
    };
    let draw = |rng: &mut StdRng| {
        let parts = SHAPES.map(|shape| rng.sample(Gamma::new(shape, 1.0).unwrap()));
        parts[..7].iter().map(|part| part / parts.iter().sum::<f64>()).collect()
    };
    let total: f64 = SHAPES.iter().sum();
    let moments = SHAPES.map(|a| [a / total, (a * (total - a) / (total + 1.0)).sqrt() / total]);
    // The two empty shares split their sum by the arcsine law.
    let is_near_pole =
        |x: &[f64]| x[1] < (0.025 * std::f64::consts::PI).sin().powi(2) * (x[1] + x[5]);
    Target::new(7, density, draw)
        .walled()
        .coordinates(moments.into_iter().take(7))
        .quantity("last share", moments[7], |x| 1.0 - x.iter().sum::<f64>())
        .event("P(pole)", 0.05, is_near_pole)
}

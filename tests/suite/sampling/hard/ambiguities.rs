//! Separate modes, as models give rise to them.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::curves::Curve;
use super::math::{dot, normal};
use super::mesh::Mesh;
use super::{Target, grid};

/// The posterior of a mixture's means, with N(0, 10) priors, unit sds and known `weights`. The data
/// are `clusters`, each with a centre and a size.
fn means<const K: usize>(
    weights: [f64; K],
    clusters: [(f64, usize); K],
) -> impl Fn(&[f64], &mut [f64]) -> f64 + Copy {
    let rng = &mut StdRng::seed_from_u64(17);
    let centres = clusters.into_iter().flat_map(|(centre, size)| vec![centre; size]);
    let ys: &'static [f64] = centres.map(|centre| centre + normal(rng)).collect::<Vec<_>>().leak();
    move |x, g| {
        (0..K).for_each(|k| g[k] = -x[k] / 100.0);
        let mut log = -x.iter().map(|x| x * x).sum::<f64>() / 200.0;
        for y in ys {
            let logs: [f64; K] = std::array::from_fn(|k| -0.5 * (y - x[k]).powi(2));
            let top = logs.into_iter().fold(f64::MIN, f64::max);
            let parts: [f64; K] = std::array::from_fn(|k| weights[k] * (logs[k] - top).exp());
            let total: f64 = parts.iter().sum();
            (0..K).for_each(|k| g[k] += parts[k] / total * (y - x[k]));
            log += top + total.ln();
        }
        log
    }
}

/// Two components of unequal weight, so that switching the labels costs a little.
pub fn two_labels() -> Target {
    let density = means([0.45, 0.55], [(-1.0, 12), (4.0, 18)]);
    let mesh = Mesh::over([[-4.0, 7.0]; 2], 300, |x| density(&x, &mut [0.0; 2]));
    let is_switched = |x: &[f64]| x[0] > x[1];
    let probability = mesh.probability(is_switched);
    mesh.into_target(density).event("P(switched)", probability, is_switched).covered(5.0)
}

/// Three components of equal weight: six copies of one mode.
pub fn three_labels() -> Target {
    const CLUSTERS: [(f64, usize); 3] = [(-4.0, 8), (2.0, 12), (9.0, 10)];
    let density = means([1.0; 3], CLUSTERS);
    let ranges = CLUSTERS.map(|(centre, _)| [centre - 2.8, centre + 2.8]);
    let sorted = Mesh::over(ranges, 50, |x| density(&x, &mut [0.0; 3]));
    let moments = sorted.moments();
    let any = grid::mixed(moments.iter().map(|&[mean, sd]| (vec![(mean, sd * sd)], 1.0 / 3.0)));
    let draw = move |rng: &mut StdRng| {
        let mut x = sorted.draw(rng);
        x.shuffle(rng);
        x.to_vec()
    };
    let target = Target::new(3, density, draw)
        .starting(vec![0.1, 0.3, -0.2])
        .coordinates([any[0]; 3])
        .quantity("least", moments[0], |x| x[0].min(x[1]).min(x[2]))
        .covered(7.0);
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    orders.into_iter().fold(target, |target, order| {
        target.event(format!("P({order:?})"), 1.0 / 6.0, move |x| order.map(|k| x[k]).is_sorted())
    })
}

/// The frequency and amplitude of a sine, seen at times so nearly regular that an alias fits too.
pub fn aliasing() -> Target {
    let rng = &mut StdRng::seed_from_u64(18);
    let shape = |rate: f64, time: f64| ((rate * time).sin(), time * (rate * time).cos());
    let prior = |rate: f64| (-0.5 * (rate - 3.0).powi(2), 3.0 - rate);
    Curve { prior, range: [-3.0, 9.0], shape, noise: 0.5, spread: 2.0 }
        .fit((1..=14).map(|i| f64::from(i) + 0.02 * normal(rng)), [2.0, 1.5])
        .covered(3.0)
}

/// A position from its distances to three beacons that are nearly in line, so its mirror image fits.
pub fn ranging() -> Target {
    const BEACONS: [[f64; 3]; 3] = [[-4.0, 1.0, 7.8], [0.5, 1.1, 5.2], [6.0, 1.0, 6.4]];
    const NOISE: f64 = 0.15;
    let density = |x: &[f64], g: &mut [f64]| {
        let mut log = -(x[0] * x[0] + x[1] * x[1]) / 200.0;
        (g[0], g[1]) = (-x[0] / 100.0, -x[1] / 100.0);
        for [east, north, measured] in BEACONS {
            let (east, north) = (x[0] - east, x[1] - north);
            let distance = east.hypot(north);
            let pull = (measured - distance) / (NOISE * NOISE);
            (g[0], g[1]) = (g[0] + pull * east / distance, g[1] + pull * north / distance);
            log -= 0.5 * pull * (measured - distance);
        }
        log
    };
    let mesh = Mesh::over([[0.0, 4.0], [-6.0, 8.0]], 600, |x| density(&x, &mut [0.0; 2]));
    let is_north = |x: &[f64]| x[1] > 1.0;
    let probability = mesh.probability(is_north);
    mesh.into_target(density).event("P(north)", probability, is_north).covered(6.0)
}

/// A chain of 16 values, each in a slightly tilted double well and tied to its neighbours.
pub fn double_wells() -> Target {
    const D: usize = 16;
    const TIE: f64 = 20.0;
    const CELLS: usize = 240;
    const STEP: f64 = 4.0 / CELLS as f64;
    let well = |x: f64| (0.03 * x - 2.0 * (x * x - 1.0).powi(2), 0.03 - 8.0 * x * (x * x - 1.0));
    let density = move |x: &[f64], g: &mut [f64]| {
        let mut log = 0.0;
        for i in 0..D {
            let ((depth, slope), before) = (well(x[i]), i.saturating_sub(1));
            let pull = TIE * (x[before] - x[i]);
            g[i] = slope + pull;
            g[before] -= pull;
            log += depth - 0.5 * pull * (x[before] - x[i]);
        }
        log
    };
    // The transfer matrix. `beyond[n]` is the weight of n more values on one side of each cell.
    let xs: [f64; CELLS] = std::array::from_fn(|cell| (cell as f64 + 0.5) * STEP - 2.0);
    let link = |x: f64| xs.map(|next| (well(next).0 - 0.5 * TIE * (next - x).powi(2)).exp());
    let links: Vec<_> = xs.into_iter().map(link).collect();
    let mut beyond = vec![[1.0; CELLS]];
    for n in 1..D {
        beyond.push(std::array::from_fn(|cell| dot(&links[cell], &beyond[n - 1])));
    }
    let marginal = |i: usize| {
        Mesh::over([[-2.0, 2.0]], CELLS, |[x]| {
            let cell = ((x + 2.0) / STEP) as usize;
            well(x).0 + (beyond[i][cell] * beyond[D - 1 - i][cell]).ln()
        })
    };
    let moments: Vec<_> = (0..D).map(|i| marginal(i).moments()[0]).collect();
    let (first, probability) = (marginal(0), marginal(D / 2).probability(|x| x[0] > 0.0));
    let draw = move |rng: &mut StdRng| {
        let mut x = first.draw(rng).to_vec();
        let mut cell = ((x[0] + 2.0) / STEP) as usize;
        for n in (1..D).rev() {
            let mut left = rng.random::<f64>() * beyond[n][cell];
            let reached = links[cell].iter().zip(&beyond[n - 1]).position(|(link, rest)| {
                left -= link * rest;
                left < 0.0
            });
            cell = reached.unwrap_or(cell);
            x.push(xs[cell] + STEP * rng.random_range(-0.5..0.5));
        }
        x
    };
    Target::new(D, density, draw)
        .coordinates(moments)
        .event("P(upper well)", probability, |x| x[D / 2] > 0.0)
        .covered(1.0)
}

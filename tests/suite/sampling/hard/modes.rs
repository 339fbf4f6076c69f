//! Separate modes.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Target;
use super::grid::Grid;
use super::math::{dot, normal};

/// Round normals with sds from 1 down to 1 / `ratio` and weights in the ratio 1 : 2 : 3…, placed at
/// random with the nearest two `distance` apart.
pub fn mixture(d: usize, count: usize, ratio: f64, distance: f64) -> Target {
    struct Mode {
        centre: Vec<f64>,
        sd: f64,
        weight: f64,
        log_height: f64,
    }
    let squared = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
    let rng = &mut StdRng::seed_from_u64((100 * d + count) as u64);
    let scatter = |_| {
        let mut places = vec![vec![0.0; d]; count];
        places.iter_mut().flatten().for_each(|x| *x = normal(rng));
        let pairs = (0..count).flat_map(|a| (0..a).map(move |b| (a, b)));
        (pairs.map(|(a, b)| squared(&places[a], &places[b])).fold(f64::MAX, f64::min), places)
    };
    // A close pair would push the rest far out, so many modes in the plane get several tries.
    let tries = 0..if count > 2 * d { 100 } else { 1 };
    let (nearest, places) = tries.map(scatter).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    let mode = |(k, place): (usize, &Vec<f64>)| {
        let sd = ratio.powf(-(k as f64) / (count - 1) as f64);
        let weight = (2 * (k + 1)) as f64 / (count * (count + 1)) as f64;
        let centre = place.iter().map(|x| x * distance / nearest.sqrt()).collect();
        Mode { centre, sd, weight, log_height: weight.ln() - d as f64 * sd.ln() }
    };
    let modes: &'static [Mode] = places.iter().enumerate().map(mode).collect::<Vec<_>>().leak();
    let heights = move |x: &[f64]| {
        let mut logs = [f64::NEG_INFINITY; 8];
        for (log, mode) in logs.iter_mut().zip(modes) {
            *log = mode.log_height - 0.5 * squared(x, &mode.centre) / (mode.sd * mode.sd);
        }
        (logs, logs.into_iter().fold(f64::MIN, f64::max))
    };
    let density = move |x: &[f64], g: &mut [f64]| {
        let ((logs, top), mut total) = (heights(x), 0.0);
        for (log, mode) in logs.iter().zip(modes).filter(|(log, _)| **log > top - 40.0) {
            let share = (log - top).exp();
            let pull = share / (mode.sd * mode.sd);
            g.iter_mut().zip(x).zip(&mode.centre).for_each(|((g, x), m)| *g += pull * (m - x));
            total += share;
        }
        g.iter_mut().for_each(|g| *g /= total);
        top + total.ln()
    };
    let draw = move |rng: &mut StdRng| {
        let mut left = rng.random::<f64>();
        let is_reached = |mode: &&Mode| {
            left -= mode.weight;
            left < 0.0
        };
        let mode = modes.iter().find(is_reached).unwrap_or(&modes[0]);
        mode.centre.iter().map(|m| m + mode.sd * normal(rng)).collect()
    };
    let moments = (0..d).map(|i| {
        let mean: f64 = modes.iter().map(|mode| mode.weight * mode.centre[i]).sum();
        let spread =
            |mode: &Mode| mode.weight * (mode.sd.powi(2) + (mode.centre[i] - mean).powi(2));
        [mean, modes.iter().map(spread).sum::<f64>().sqrt()]
    });
    let mut target = Target::new(d, density, draw).coordinates(moments);
    for (k, mode) in modes.iter().enumerate() {
        target = target.event(format!("P(mode {k})"), mode.weight, move |x| {
            let (logs, top) = heights(x);
            logs[k] == top
        });
    }
    target.covered(1.0 + 1.5 * distance / nearest.sqrt())
}

/// One factor (a, b…): y ~ N(ab, 0.3) with unit normal priors, so the sign of the whole is unknown.
pub fn signs() -> Target {
    const YS: [f64; 5] = [2.0, -1.5, 1.0, 2.5, -1.0];
    const NOISE: f64 = 0.09;
    let loading = |a: f64, y: f64| (a * y / (a * a + NOISE), NOISE / (a * a + NOISE));
    let grid = Grid::new([0.0, 12.0], 4000, |a| {
        let total = a * a + NOISE;
        -0.5 * (a * a + 5.0 * total.ln() + dot(&YS, &YS) / total)
    });
    let positive = grid.mixed(|a| [vec![(a, 0.0)], YS.map(|y| loading(a, y)).to_vec()].concat());
    let density = |x: &[f64], g: &mut [f64]| {
        let mut log = -0.5 * dot(x, x);
        g[0] = -x[0];
        for (i, y) in (1..).zip(YS) {
            let error = y - x[0] * x[i];
            (g[0], g[i]) = (g[0] + error * x[i] / NOISE, error * x[0] / NOISE - x[i]);
            log -= 0.5 * error * error / NOISE;
        }
        log
    };
    let draw = move |rng: &mut StdRng| {
        let a = grid.draw(rng) * if rng.random() { 1.0 } else { -1.0 };
        let loadings = YS.map(|y| loading(a, y)).map(|(m, v)| m + v.sqrt() * normal(rng));
        [a].into_iter().chain(loadings).collect()
    };
    Target::new(6, density, draw)
        .coordinates(positive.iter().map(|[mean, sd]| [0.0, mean.hypot(*sd)]))
        .quantity("|a|", positive[0], |x| x[0].abs())
        .event("P(mode 0)", 0.5, |x| x[0] > 0.0)
        .event("P(mode 1)", 0.5, |x| x[0] <= 0.0)
        .covered(2.0)
}

//! Hierarchies and fields, on simulated data.

use std::array::from_fn;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Target;
use super::groups::Groups;
use super::hyper::Belief::{Exponential, Gamma, HalfCauchy, HalfNormal};
use super::hyper::Form::{LogPrecision, LogSd, Variance};
use super::hyper::Hyper::{Coefficient, Scale};
use super::latent::Latent;
use super::latent::Noise::{Known, Unknown};
use super::math::{log_sigmoid, normal};

/// Fay and Herriot's model: surveys of 30 areas, about a regression with an unknown variance.
pub fn small_areas() -> Target {
    const AREAS: usize = 30;
    let rng = &mut StdRng::seed_from_u64(31);
    let mut model = Latent::new([Scale(Variance, HalfNormal(2.0))], AREAS + 2);
    (AREAS..AREAS + 2).for_each(|i| model.add(&[(i, 1.0)], 0.0, Known(10.0)));
    for area in 0..AREAS {
        let (income, error) = (2.0 + normal(rng), rng.random_range(0.4..1.2));
        let found = 3.0 - 0.5 * income + 0.7 * normal(rng) + error * normal(rng);
        model.add(&[(area, 1.0), (AREAS, -1.0), (AREAS + 1, -income)], 0.0, Unknown(0));
        model.add(&[(area, 1.0)], found, Known(error));
    }
    model.solve(1000)
}

/// A level and a slope at 30 times, each of which wanders by steps of unknown size.
pub fn local_trend() -> Target {
    let (rng, mut level, mut slope) = (&mut StdRng::seed_from_u64(32), 0.0, 0.2);
    let scales = [Scale(LogSd, HalfNormal(1.0)), Scale(LogSd, HalfNormal(0.3))];
    let mut model = Latent::new(scales, 60);
    model.add(&[(1, 1.0)], 0.0, Known(1.0));
    for at in (0..60).step_by(2) {
        (level, slope) = (level + slope + 0.5 * normal(rng), slope + 0.15 * normal(rng));
        model.add(&[(at, 1.0)], level + 0.5 * normal(rng), Known(0.5));
        if at > 0 {
            model.add(&[(at, 1.0), (at - 2, -1.0), (at - 1, -1.0)], 0.0, Unknown(0));
            model.add(&[(at + 1, 1.0), (at - 1, -1.0)], 0.0, Unknown(1));
        }
    }
    model.solve(100)
}

/// A regression whose slope drifts over 40 times. The drift and the noise are unknown.
pub fn drifting_slope() -> Target {
    let (rng, mut slope) = (&mut StdRng::seed_from_u64(33), 1.0);
    let mut model = Latent::new([Scale(LogSd, Exponential(0.5)); 2], 40);
    model.add(&[(0, 1.0)], 0.0, Known(3.0));
    (1..40).for_each(|time| model.add(&[(time, 1.0), (time - 1, -1.0)], 0.0, Unknown(0)));
    for time in 0..40 {
        let x = normal(rng);
        slope += 0.2 * normal(rng);
        model.add(&[(time, x)], slope * x + 0.5 * normal(rng), Unknown(1));
    }
    model.solve(100)
}

/// 6 blocks of 3 whole plots, each split in 4. The spreads of blocks, plots and subplots are unknown.
pub fn split_plot() -> Target {
    const BLOCKS: usize = 18;
    const DOSE: usize = BLOCKS + 6;
    let rng = &mut StdRng::seed_from_u64(34);
    let blocks = Scale(LogSd, HalfCauchy(1.0));
    let mut model = Latent::new([blocks, blocks, Scale(LogSd, Gamma(1.0, 0.5))], DOSE + 1);
    let effects: [f64; DOSE] = from_fn(|i| normal(rng) * if i < BLOCKS { 1.0 } else { 1.5 });
    (0..DOSE).for_each(|i| model.add(&[(i, 1.0)], 0.0, Unknown(usize::from(i >= BLOCKS))));
    model.add(&[(DOSE, 1.0)], 0.0, Known(5.0));
    for (plot, dose) in (0..4 * BLOCKS).map(|i| (i / 4, (i % 4) as f64 - 1.5)) {
        let block = BLOCKS + plot / 3;
        let crop = effects[plot] + effects[block] + 0.7 * dose + 1.3 * normal(rng);
        model.add(&[(plot, 1.0), (block, 1.0), (DOSE, dose)], crop, Unknown(2));
    }
    model.solve(60)
}

/// Noisy wavelet coefficients at three levels of 4, 8 and 16, with a scale for each level.
pub fn wavelets() -> Target {
    let rng = &mut StdRng::seed_from_u64(35);
    let mut model = Latent::new([Scale(LogPrecision, Exponential(3.0)); 3], 28);
    for at in 0..28_usize {
        let level = (at + 4).ilog2() as usize - 2;
        let signal = [4.0, 2.0, 1.0][level] * normal(rng);
        model.add(&[(at, 1.0)], 0.0, Unknown(level));
        model.add(&[(at, 1.0)], signal + normal(rng), Known(1.0));
    }
    model.solve(60)
}

/// Three tests of one ability in 30 people. The third's loading and the noise are unknown.
pub fn one_factor() -> Target {
    const OFFSET: usize = 30;
    let rng = &mut StdRng::seed_from_u64(36);
    let mut model = Latent::new([Scale(LogSd, Exponential(1.0)), Coefficient], OFFSET + 1);
    model.add(&[(OFFSET, 1.0)], 0.0, Known(3.0));
    for person in 0..OFFSET {
        let ability = normal(rng);
        let [first, second, third] = [1.0, 1.0, 0.6].map(|by| by * ability + 0.6 * normal(rng));
        model.add(&[(person, 1.0)], 0.0, Known(1.0));
        model.add(&[(person, 1.0)], first, Unknown(0));
        model.add(&[(person, 1.0)], second, Unknown(0));
        model.add_with(&[(OFFSET, 1.0)], Some((1, person, 1.0)), third, Unknown(0));
    }
    model.solve(100)
}

/// The marks of 80 pupils, each of whom spent part of their time at each of two of 14 schools.
pub fn shared_pupils() -> Target {
    const MEAN: usize = 14;
    let rng = &mut StdRng::seed_from_u64(37);
    let mut model = Latent::new([Scale(LogSd, HalfNormal(2.0)); 2], MEAN + 1);
    let effects: [f64; MEAN] = from_fn(|_| 0.8 * normal(rng));
    (0..MEAN).for_each(|school| model.add(&[(school, 1.0)], 0.0, Unknown(0)));
    model.add(&[(MEAN, 1.0)], 0.0, Known(10.0));
    for pupil in 0..80 {
        let (first, share) = (pupil % MEAN, rng.random_range(0.5..1.0));
        let second = (first + rng.random_range(1..MEAN)) % MEAN;
        let mark = 5.0 + share * effects[first] + (1.0 - share) * effects[second] + normal(rng);
        model.add(&[(first, share), (second, 1.0 - share), (MEAN, 1.0)], mark, Unknown(1));
    }
    model.solve(100)
}

/// 12 heights on a loop, from differences by two instruments of unknown precision.
pub fn levelling() -> Target {
    let rng = &mut StdRng::seed_from_u64(38);
    let mut model = Latent::new([Scale(LogPrecision, Gamma(0.5, 1e-3)); 2], 12);
    let heights: [f64; 12] = from_fn(|_| normal(rng));
    model.add(&[(0, 1.0)], heights[0], Known(0.1));
    for (instrument, error) in [0.1, 0.3].into_iter().enumerate() {
        for from in 0..12 {
            let to = (from + 1 + 2 * instrument) % 12;
            let rise = heights[to] - heights[from] + error * normal(rng);
            model.add(&[(to, 1.0), (from, -1.0)], rise, Unknown(instrument));
        }
    }
    model.solve(100)
}

/// The mean and log sd of a normal, from three values: a funnel with a mouth and no neck.
pub fn three_readings() -> Target {
    let mut model = Latent::new([Scale(LogSd, HalfNormal(3.0))], 1);
    model.add(&[(0, 1.0)], 0.0, Known(20.0));
    [4.1, 4.9, 4.4].into_iter().for_each(|value| model.add(&[(0, 1.0)], value, Unknown(0)));
    model.solve(1000)
}

/// A maximum from each of 25 rivers, with Gumbel's distribution about a normal location.
pub fn yearly_maxima() -> Target {
    let rng = &mut StdRng::seed_from_u64(39);
    let maximum = |_| (2.0 * (1.2 * normal(rng) - (-rng.random::<f64>().ln()).ln())).round() / 2.0;
    let likelihood = |y: f64, theta: f64| (theta - y - (theta - y).exp_m1(), -(theta - y).exp_m1());
    Groups { shape: |z| (-0.5 * z * z, -z), draw: normal, likelihood }
        .solve((0..25).map(maximum).collect())
}

/// The failures of 20 people before their second success. Their log odds have a hyperbolic secant
/// distribution.
pub fn attempts() -> Target {
    const FAILURES: [u8; 20] = [0, 5, 1, 0, 9, 2, 0, 1, 14, 3, 0, 2, 6, 0, 1, 4, 0, 11, 1, 2];
    let shape = |z: f64| (log_sigmoid(2.0 * z).0 - z, -z.tanh());
    let draw = |rng: &mut StdRng| (std::f64::consts::FRAC_PI_2 * rng.random::<f64>()).tan().ln();
    let likelihood = |failures: f64, theta: f64| {
        let (log, miss) = log_sigmoid(theta);
        let trials = failures + 2.0;
        (failures.ln_1p() + trials * log - failures * theta, trials * miss - failures)
    };
    Groups { shape, draw, likelihood }.solve(FAILURES.map(f64::from).to_vec())
}

/// A substance that diffuses on a ring of 20 cells for 60 steps, and is seen in one cell of 30.
pub fn space_time() -> Target {
    const CELLS: usize = 20;
    let rng = &mut StdRng::seed_from_u64(40);
    let mut model = Latent::new([], 60 * CELLS);
    (0..CELLS).for_each(|cell| model.add(&[(cell, 1.0)], 0.0, Known(1.0)));
    for at in CELLS..60 * CELLS {
        let before = |shift: usize| at - at % CELLS - CELLS + (at + shift) % CELLS;
        let terms = [(at, 1.0), (before(0), -0.6), (before(1), -0.2), (before(CELLS - 1), -0.2)];
        model.add(&terms, 0.0, Known(0.05));
        if rng.random_ratio(1, 30) {
            model.add(&[(at, 1.0)], 0.5 * normal(rng), Known(0.5));
        }
    }
    model.into_normal()
}

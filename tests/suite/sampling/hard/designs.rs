//! Studies of several designs, each with a scale that its simulated data leave uncertain.

use std::array::from_fn;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::Gamma;

use super::groups::Groups;
use super::hyper::Belief::{Exponential, HalfCauchy, HalfNormal};
use super::hyper::Form::{LogPrecision, LogSd, Sd};
use super::hyper::Hyper::Scale;
use super::latent::Latent;
use super::latent::Noise::{Known, Unknown};
use super::math::normal;
use super::{Target, uneven};

/// A table of 4 rows and 5 columns with fixed main effects, and interactions of unknown size.
pub fn interactions() -> Target {
    const CELLS: usize = 20;
    let rng = &mut StdRng::seed_from_u64(22);
    let mut model = Latent::new([Scale(LogSd, Exponential(1.0))], CELLS + 9);
    let effects: [f64; 9] = from_fn(|_| normal(rng));
    (CELLS..CELLS + 9).for_each(|main| model.add(&[(main, 1.0)], 0.0, Known(2.0)));
    for cell in 0..CELLS {
        let (row, column) = (cell / 5, 4 + cell % 5);
        let mean = effects[row] + effects[column] + 0.6 * normal(rng) + 0.5 * normal(rng);
        model.add(&[(cell, 1.0)], 0.0, Unknown(0));
        model.add(&[(cell, 1.0), (CELLS + row, 1.0), (CELLS + column, 1.0)], mean, Known(0.5));
    }
    model.solve(1000)
}

/// Four measurements of one constant that disagree, with the sd of their biases as a coordinate.
pub fn four_laboratories() -> Target {
    const RESULTS: [(f64, f64); 4] = [(9.2, 0.3), (10.4, 0.2), (10.1, 0.5), (9.7, 0.25)];
    let mut model = Latent::new([Scale(Sd, HalfNormal(2.0))], 5);
    model.add(&[(4, 1.0)], 0.0, Known(100.0));
    for (own, (result, error)) in RESULTS.into_iter().enumerate() {
        model.add(&[(own, 1.0)], 0.0, Unknown(0));
        model.add(&[(own, 1.0), (4, 1.0)], result, Known(error));
    }
    model.solve(1000).starting([vec![1.0], uneven(4, 0.0, 0.1), vec![9.0]].concat())
}

/// Seven years of a quarterly pattern that drifts: each four quarters in a row sum to nearly 0.
pub fn seasonal() -> Target {
    const LEVEL: usize = 28;
    let rng = &mut StdRng::seed_from_u64(24);
    let mut model = Latent::new([Scale(LogPrecision, Exponential(0.5))], LEVEL + 1);
    let mut pattern = vec![1.0, -0.5, 0.3];
    for time in 3..LEVEL {
        pattern.push(0.4 * normal(rng) - pattern[time - 3..].iter().sum::<f64>());
        model.add(&from_fn::<_, 4, _>(|lag| (time - lag, 1.0)), 0.0, Unknown(0));
    }
    for (time, effect) in pattern.into_iter().enumerate() {
        model.add(&[(time, 1.0), (LEVEL, 1.0)], 5.0 + effect + 0.5 * normal(rng), Known(0.5));
    }
    model.solve(1000)
}

/// A trait of 30 animals. Each but the 6 founders inherits the mean of its parents' breeding values.
pub fn pedigree() -> Target {
    const MEAN: usize = 30;
    let rng = &mut StdRng::seed_from_u64(26);
    let mut model = Latent::new([Scale(LogSd, HalfNormal(2.0)); 2], MEAN + 1);
    let mut values: Vec<f64> = Vec::new();
    model.add(&[(MEAN, 1.0)], 0.0, Known(10.0));
    for animal in 0..MEAN {
        let mut entries = vec![(animal, 1.0)];
        if animal >= 6 {
            let elders = animal / 6 * 6 - 6;
            let parents = [0, 3].map(|sex| elders + sex + rng.random_range(0..3));
            entries.extend(parents.map(|parent| (parent, -0.5)));
        }
        let inherited: f64 = entries[1..].iter().map(|&(parent, _)| 0.5 * values[parent]).sum();
        values.push(inherited + 0.6 * normal(rng));
        model.add(&entries, 0.0, Unknown(0));
        for _ in 0..1 + animal % 2 {
            let record = 4.0 + values[animal] + 0.8 * normal(rng);
            model.add(&[(animal, 1.0), (MEAN, 1.0)], record, Unknown(1));
        }
    }
    model.solve(100)
}

/// Yields from a Latin square of side 5. The spreads of the rows, columns and plots are unknown.
pub fn latin_square() -> Target {
    const VARIETIES: usize = 10;
    let rng = &mut StdRng::seed_from_u64(27);
    let mut model = Latent::new([Scale(LogSd, Exponential(1.0)); 3], VARIETIES + 5);
    let effects: [f64; VARIETIES + 5] = from_fn(|i| normal(rng) * [0.8, 0.4, 1.0][i / 5]);
    (0..VARIETIES).for_each(|i| model.add(&[(i, 1.0)], 0.0, Unknown(i / 5)));
    (VARIETIES..VARIETIES + 5).for_each(|i| model.add(&[(i, 1.0)], 0.0, Known(5.0)));
    for (row, column) in (0..25).map(|plot| (plot / 5, plot % 5)) {
        let terms = [row, 5 + column, VARIETIES + (row + column) % 5];
        let crop = terms.iter().map(|&i| effects[i]).sum::<f64>() + 0.6 * normal(rng);
        model.add(&terms.map(|i| (i, 1.0)), crop, Unknown(2));
    }
    model.solve(60)
}

/// A response to the last 10 values of an input, whose weights change by steps of unknown size.
pub fn distributed_lag() -> Target {
    const LAGS: usize = 10;
    let rng = &mut StdRng::seed_from_u64(28);
    let scales = [Scale(LogSd, HalfCauchy(0.5)), Scale(LogSd, HalfCauchy(2.0))];
    let mut model = Latent::new(scales, LAGS);
    let input: [f64; 40 + LAGS] = from_fn(|_| normal(rng));
    model.add(&[(0, 1.0)], 0.0, Known(2.0));
    (1..LAGS).for_each(|lag| model.add(&[(lag, 1.0), (lag - 1, -1.0)], 0.0, Unknown(0)));
    for past in input.windows(LAGS) {
        let row: Vec<_> = past.iter().copied().enumerate().collect();
        let signal: f64 = row.iter().map(|&(lag, x)| 0.7 * 0.75_f64.powi(lag as i32) * x).sum();
        model.add(&row, signal + normal(rng), Unknown(1));
    }
    model.solve(100)
}

/// The mean of 3 exponential lifetimes from each of 20 batches, whose log rates have a skewed
/// distribution: that of the logarithm of a gamma variable of shape 4 and mean 1, doubled.
pub fn lifetimes() -> Target {
    const MEANS: [f64; 20] = [
        0.5, 1.0, 2.0, 0.25, 1.0, 4.0, 0.5, 1.5, 1.0, 0.25, 3.0, 0.5, 2.0, 1.0, 6.0, 1.5, 0.5, 1.0,
        3.0, 2.0,
    ];
    let shape = |z: f64| (2.0 * z - 4.0 * (0.5 * z).exp_m1(), -2.0 * (0.5 * z).exp_m1());
    let draw = |rng: &mut StdRng| 2.0 * rng.sample(Gamma::new(4.0_f64, 0.25).unwrap()).ln();
    let likelihood = |mean: f64, theta: f64| {
        let log = theta + mean.ln();
        (3.0 * (log - log.exp_m1()), -3.0 * log.exp_m1())
    };
    Groups { shape, draw, likelihood }.solve(MEANS.to_vec())
}

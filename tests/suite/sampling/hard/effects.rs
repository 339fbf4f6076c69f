//! Mixed models and shrinkage, on simulated data.

use std::array::from_fn;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::hyper::Belief::{Exponential, Gamma, HalfCauchy, HalfNormal};
use super::hyper::Form::{LogSd, Precision, Sd, Variance};
use super::hyper::Hyper::Scale;
use super::latent::Latent;
use super::latent::Noise::{Known, Unknown};
use super::math::normal;
use super::{Target, uneven};

/// 10 raters each score about a third of 20 items. Both kinds of effect have an unknown spread.
pub fn crossed() -> Target {
    const MEAN: usize = 30;
    let rng = &mut StdRng::seed_from_u64(1);
    let mut model = Latent::new([Scale(LogSd, HalfNormal(1.0)); 2], MEAN + 1);
    let effects: [f64; MEAN] = from_fn(|i| normal(rng) * if i < 20 { 0.6 } else { 0.25 });
    (0..MEAN).for_each(|i| model.add(&[(i, 1.0)], 0.0, Unknown(usize::from(i >= 20))));
    model.add(&[(MEAN, 1.0)], 0.0, Known(10.0));
    for (item, rater) in (0..20).flat_map(|item| (20..MEAN).map(move |rater| (item, rater))) {
        if rng.random_bool(0.35) {
            let score = 3.0 + effects[item] + effects[rater] + normal(rng);
            model.add(&[(item, 1.0), (rater, 1.0), (MEAN, 1.0)], score, Known(1.0));
        }
    }
    model.solve(100)
}

/// 4 classes in each of 6 schools, each centred on the level above, with the sds as coordinates.
pub fn nested() -> Target {
    const MEAN: usize = 30;
    let rng = &mut StdRng::seed_from_u64(2);
    let mut model = Latent::new([Scale(Sd, Exponential(1.0)); 2], MEAN + 1);
    model.add(&[(MEAN, 1.0)], 0.0, Known(5.0));
    for school in (4..MEAN).step_by(5) {
        let level = 1.0 + 0.5 * normal(rng);
        model.add(&[(school, 1.0), (MEAN, -1.0)], 0.0, Unknown(0));
        for class in school - 4..school {
            let error = rng.random_range(0.4..1.0);
            model.add(&[(class, 1.0), (school, -1.0)], 0.0, Unknown(1));
            model.add(
                &[(class, 1.0)],
                level + 0.3 * normal(rng) + error * normal(rng),
                Known(error),
            );
        }
    }
    model.solve(100)
}

/// Reaction times, in ms, of 14 subjects on days 1 to 5. Each has an intercept and a slope.
pub fn varying_slopes() -> Target {
    const MEANS: usize = 28;
    let rng = &mut StdRng::seed_from_u64(3);
    let spreads = [Scale(LogSd, HalfCauchy(50.0)), Scale(LogSd, HalfCauchy(10.0))];
    let mut model = Latent::new(spreads, MEANS + 2);
    model.add(&[(MEANS, 1.0)], 0.0, Known(1000.0));
    model.add(&[(MEANS + 1, 1.0)], 0.0, Known(100.0));
    for own in (0..MEANS).step_by(2) {
        let (intercept, slope) = (250.0 + 25.0 * normal(rng), 10.0 + 3.0 * normal(rng));
        (0..2).for_each(|k| model.add(&[(own + k, 1.0), (MEANS + k, -1.0)], 0.0, Unknown(k)));
        for day in (1..=5).map(f64::from) {
            let time = intercept + slope * day + 25.0 * normal(rng);
            model.add(&[(own, 1.0), (own + 1, day)], time, Known(25.0));
        }
    }
    model.solve(100)
}

/// 3 yields from each of 12 batches, with the variances between and within them as coordinates.
pub fn variance_components() -> Target {
    const MEAN: usize = 12;
    let rng = &mut StdRng::seed_from_u64(4);
    let mut model = Latent::new([Scale(Variance, HalfNormal(100.0)); 2], MEAN + 1);
    model.add(&[(MEAN, 1.0)], 0.0, Known(1e4));
    for batch in 0..MEAN {
        let level = 1500.0 + 25.0 * normal(rng);
        model.add(&[(batch, 1.0), (MEAN, -1.0)], 0.0, Unknown(0));
        (0..3).for_each(|_| model.add(&[(batch, 1.0)], level + 50.0 * normal(rng), Unknown(1)));
    }
    model.solve(100).starting([vec![1000.0; 2], uneven(MEAN + 1, 1400.0, 2.0)].concat())
}

/// 25 studies about a trend in the calendar year, with the precision between them as a coordinate.
pub fn meta_regression() -> Target {
    const TREND: usize = 25;
    let rng = &mut StdRng::seed_from_u64(5);
    let mut model = Latent::new([Scale(Precision, Gamma(0.01, 0.01))], TREND + 2);
    model.add(&[(TREND, 1.0)], 0.0, Known(100.0));
    model.add(&[(TREND + 1, 1.0)], 0.0, Known(1.0));
    for study in 0..TREND {
        let (year, error) = (1990.0 + study as f64, rng.random_range(0.15..0.8));
        let effect = 0.02 * (year - 2010.0) + 0.2 * normal(rng) + error * normal(rng);
        model.add(&[(study, 1.0), (TREND, -1.0), (TREND + 1, -year)], 0.0, Unknown(0));
        model.add(&[(study, 1.0)], effect, Known(error));
    }
    model.solve(1000)
}

/// 16 groups written as μ + τz, although their data fix each to a twentieth of τ.
pub fn non_centred() -> Target {
    const MEAN: usize = 16;
    let rng = &mut StdRng::seed_from_u64(6);
    let mut model = Latent::new([Scale(LogSd, HalfNormal(5.0))], MEAN + 1);
    model.add(&[(MEAN, 1.0)], 0.0, Known(5.0));
    for z in 0..MEAN {
        model.add(&[(z, 1.0)], 0.0, Known(1.0));
        model.add_with(&[(MEAN, 1.0)], Some((0, z, 1.0)), 2.0 + 2.0 * normal(rng), Known(0.1));
    }
    model.solve(1000)
}

/// A row of a design whose columns all have the same `correlation`.
fn predictors(count: usize, correlation: f64, rng: &mut StdRng) -> Vec<(usize, f64)> {
    let shared = correlation.sqrt() * normal(rng);
    (0..count).map(|i| (i, shared + (1.0 - correlation).sqrt() * normal(rng))).collect()
}

/// 20 correlated predictors of 24 responses, with the prior's scale and the noise both unknown.
pub fn ridge_regression() -> Target {
    const COUNT: usize = 20;
    let rng = &mut StdRng::seed_from_u64(7);
    let mut model = Latent::new([Scale(LogSd, HalfCauchy(1.0)); 2], COUNT);
    let truths: [f64; COUNT] = from_fn(|_| 0.12 * normal(rng));
    (0..COUNT).for_each(|i| model.add(&[(i, 1.0)], 0.0, Unknown(0)));
    for _ in 0..24 {
        let row = predictors(COUNT, 0.5, rng);
        let signal: f64 = row.iter().map(|&(i, x)| truths[i] * x).sum();
        model.add(&row, signal + normal(rng), Unknown(1));
    }
    model.solve(100)
}

/// 6 correlated predictors in three pairs, each pair with a scale of its own. One pair matters.
pub fn local_shrinkage() -> Target {
    let rng = &mut StdRng::seed_from_u64(8);
    let mut model = Latent::new([Scale(LogSd, Exponential(1.0)); 3], 6);
    (0..6).for_each(|i| model.add(&[(i, 1.0)], 0.0, Unknown(i / 2)));
    for _ in 0..12 {
        let row = predictors(6, 0.7, rng);
        model.add(&row, 2.0 * row[0].1 - row[1].1 + 0.5 * normal(rng), Known(0.5));
    }
    model.solve(60)
}

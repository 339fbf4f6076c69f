//! Nonlinear fits with a few parameters, some of which have several modes.

use std::array::from_fn;

use ergodic::model::{Real, Traced};
use ergodic::prelude::{GradientDensity, TargetDensity};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Target;
use super::curves::Curve;
use super::math::{dot, log_sigmoid, normal};
use super::mesh::Mesh;

/// The target whose mass is within the `ranges`, with the event that `x[0]` is below `edge`. That must
/// be the edge of a cell, or have no mass near it.
fn integrated<const N: usize>(
    ranges: [[f64; 2]; N],
    edge: f64,
    log_density: impl FnOnce(&[Real]) -> Real,
) -> Target {
    let density = Traced::new(N, log_density).unwrap();
    let mesh = Mesh::over(ranges, if N == 2 { 500 } else { 100 }, |x| density.log_density(&x));
    let probability = mesh.probability(|x| x[0] < edge);
    let target = mesh.into_target(move |x, g| density.log_density_and_gradient(x, g));
    target.event("P(low)", probability, move |x| x[0] < edge)
}

/// The log density of a normal about 0, but for a constant.
fn bell(x: Real, sd: f64) -> Real {
    -0.5 * (x / sd).powi(2)
}

/// The exponent and factor of a power law, from sizes that are all about 10.
pub fn allometry() -> Target {
    let shape = |power: f64, size: f64| (size.powf(power), size.ln() * size.powf(power));
    Curve { prior: |a| (-0.5 * a * a, -a), range: [-4.0, 5.0], shape, noise: 1.0, spread: 10.0 }
        .fit((0..10).map(|i| 8.0 + 0.5 * f64::from(i)), [0.75, 2.0])
}

/// The midpoint and ceiling of a logistic growth, of which only the start has been seen.
pub fn early_growth() -> Target {
    let shape = |midpoint: f64, time: f64| {
        let (log, rest) = log_sigmoid(time - midpoint);
        (log.exp(), -log.exp() * rest)
    };
    let prior = |a: f64| (-(a - 6.0).powi(2) / 18.0, (6.0 - a) / 9.0);
    Curve { prior, range: [0.0, 14.0], shape, noise: 0.5, spread: 200.0 }
        .fit((0..9).map(|i| 0.5 * f64::from(i)), [6.0, 100.0])
}

/// The log size of a herd and the log odds of seeing an animal, from five counts.
pub fn population_size() -> Target {
    integrated([[2.0, 12.0], [-9.0, 8.0]], 4.0, |x| {
        let log_mean = x[0] - (-x[1]).softplus();
        let log_variance = log_mean - x[1].softplus();
        let misfit = |count: f64| (count - log_mean.exp()).powi(2) / log_variance.exp();
        let fit: Real = [21.0, 28.0, 24.0, 19.0, 26.0].map(misfit).into_iter().sum();
        bell(x[0] - 5.0, 1.5) + bell(x[1], 1.5) - 0.5 * (fit + 5.0 * log_variance)
    })
}

/// The log shape and log mean of a negative binomial, from counts that might be Poisson's.
pub fn overdispersion() -> Target {
    const COUNTS: [f64; 14] =
        [2.0, 0.0, 7.0, 3.0, 1.0, 11.0, 4.0, 0.0, 5.0, 2.0, 9.0, 3.0, 1.0, 6.0];
    integrated([[-5.0, 20.0], [-2.0, 7.0]], 0.0, |x| {
        let (shape, odds) = (x[0].exp(), x[1] - x[0]);
        let fit = |y: f64| {
            (shape + y).ln_gamma() - shape.ln_gamma() + y * odds - (shape + y) * odds.softplus()
        };
        bell(x[0], 3.0) + bell(x[1], 2.0) + COUNTS.map(fit).into_iter().sum::<Real>()
    })
}

/// The log slope and the median dose of a logistic response, from 4 groups of 6 animals.
pub fn dose_response() -> Target {
    const GROUPS: [(f64, f64); 4] = [(-1.5, 1.0), (-0.5, 2.0), (0.5, 4.0), (1.5, 5.0)];
    integrated([[-12.0, 4.0], [-18.0, 18.0]], -0.8, |x| {
        let fit = |(dose, deaths): (f64, f64)| {
            let odds = x[0].exp() * (dose - x[1]);
            deaths * odds - 6.0 * odds.softplus()
        };
        bell(x[0], 2.0) + bell(x[1], 3.0) + GROUPS.map(fit).into_iter().sum::<Real>()
    })
}

/// A density that falls as 1 − |x|² to the wall of the unit ball in 5 dimensions.
pub fn ball() -> Target {
    let density = |x: &[f64], g: &mut [f64]| {
        let room = 1.0 - dot(x, x);
        if room <= 0.0 {
            return f64::NEG_INFINITY;
        }
        g.iter_mut().zip(x).for_each(|(g, x)| *g = -2.0 * x / room);
        room.ln()
    };
    // It is the shadow of a uniform point on the sphere in 9 dimensions.
    let draw = |rng: &mut StdRng| {
        let x: [f64; 9] = from_fn(|_| normal(rng));
        x[..5].iter().map(|part| part / dot(&x, &x).sqrt()).collect()
    };
    let within = 3.5 * 0.95_f64.powi(5) - 2.5 * 0.95_f64.powi(7);
    let target = Target::new(5, density, draw).walled().coordinates([[0.0, 1.0 / 3.0]; 5]);
    target.event("P(rim)", 1.0 - within, |x| dot(x, x).sqrt() > 0.95)
}

/// The slope and intercept of a line with Cauchy errors, through points that lie on two lines.
pub fn two_lines() -> Target {
    let rng = &mut StdRng::seed_from_u64(41);
    let target = integrated([[-4.0, 4.0], [-8.0, 8.0]], 0.0, |x| {
        let fit = |i: u8| {
            let at = f64::from(i / 2) - 3.5;
            let y = [1.0 + at, -0.5 - 0.8 * at][usize::from(i % 2)] + 0.2 * normal(rng);
            -((y - x[0] * at - x[1]) / 0.2).powi(2).ln_1p()
        };
        bell(x[0], 2.0) + bell(x[1], 2.0) + (0..16).map(fit).sum::<Real>()
    });
    target.covered(2.0)
}

/// The log rates at which a drug is absorbed and cleared, and its log scale. The rates can swap.
pub fn flip_flop() -> Target {
    let rng = &mut StdRng::seed_from_u64(42);
    let target = integrated([[-2.2, 1.8], [-2.21, 1.79], [-0.5, 1.5]], -0.2, |x| {
        let fit = |time: f64| {
            let truth = 1.6 * ((-0.25 * time).exp() - (-2.0 * time).exp()) / 1.75;
            let [first, second] = [x[0].exp(), x[1].exp()];
            let level = x[2].exp() * ((-first * time).exp() - (-second * time).exp());
            bell(level / (second - first) - truth - 0.04 * normal(rng), 0.04)
        };
        let times = [0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0];
        bell(x[0], 1.5)
            + bell(x[1] + 0.5, 1.5)
            + bell(x[2], 1.0)
            + times.map(fit).into_iter().sum::<Real>()
    });
    target.starting(vec![0.3, -0.2, 0.1]).covered(1.5)
}

/// The coefficient and log sd of an MA(1), by Whittle's likelihood. The inverse coefficient fits as well.
pub fn moving_average() -> Target {
    let rng = &mut StdRng::seed_from_u64(43);
    let target = integrated([[-1.0, 9.0], [-2.5, 0.5]], 1.0, |x| {
        let fit = |k: u8| {
            let cosine = (f64::from(k) * std::f64::consts::PI / 121.0).cos();
            let power = -(1.25 + cosine) * rng.random::<f64>().ln();
            let log = 2.0 * x[1] + (1.0 + x[0] * (x[0] + 2.0 * cosine)).ln();
            -log - power * (-log).exp()
        };
        bell(x[0], 1.5) + bell(x[1], 1.0) + (1..=120).map(fit).sum::<Real>()
    });
    target.covered(2.0)
}

/// Three amplitudes from the squares of 9 sums of them, so that only the prior tells their sign.
pub fn intensities() -> Target {
    let rng = &mut StdRng::seed_from_u64(44);
    let target = integrated([[-2.0, 2.0]; 3], 0.0, |x| {
        let fit = |_| {
            let row: [f64; 3] = from_fn(|_| normal(rng));
            let seen = dot(&row, &[1.0, -0.6, 0.8]).powi(2) + 0.6 * normal(rng);
            bell((0..3).map(|k| row[k] * x[k]).sum::<Real>().powi(2) - seen, 0.6)
        };
        x.iter().map(|&x| bell(x - 0.3, 1.0)).sum::<Real>() + (0..9).map(fit).sum::<Real>()
    });
    target.covered(1.0)
}

/// The place and height of one spectral line, fitted to a spectrum that has two.
pub fn spectral_line() -> Target {
    let rng = &mut StdRng::seed_from_u64(45);
    let target = integrated([[-10.0, 10.0], [-3.0, 5.0]], 0.0, |x| {
        let fit = |channel: u8| {
            let at = 0.25 * f64::from(channel) - 8.0;
            let line = |centre: f64| 2.0 * (-2.0 * (at - centre).powi(2)).exp();
            let seen = line(-3.0) + line(2.5) + 0.1 * normal(rng);
            bell(x[1] * bell(at - x[0], 0.5).exp() - seen, 0.6)
        };
        bell(x[0], 4.0) + bell(x[1], 3.0) + (0..=64).map(fit).sum::<Real>()
    });
    target.covered(4.0)
}

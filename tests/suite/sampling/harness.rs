//! Checks that any sampler keeps, and reaches, a known distribution.
//!
//! Many chains are run and only the last point of each is used, so the points are independent and
//! the Dvoretzky-Kiefer-Wolfowitz-Massart inequality bounds the false alarms, at 1e-6 a comparison.

use ergodic::draws::ParameterSummary;
use ergodic::prelude::*;
use ergodic::verify::Invariance;
use rand::RngExt;
use rand_distr::StandardNormal;
use statrs::distribution::{ContinuousCDF, Normal};

/// A distribution that can be drawn from exactly.
pub trait Known {
    type Point: Clone + Send + Sync;

    fn draw(&self, rng: &mut ChainRng) -> Self::Point;

    /// Functions of a point that are each uniform on (0, 1) under this distribution.
    fn uniforms(&self, point: &Self::Point, rng: &mut ChainRng) -> Vec<f64>;
}

/// The largest distance of an empirical distribution from the truth, over the distance allowed.
/// Above 1 is a failure.
pub fn misfit<K: Known>(known: &K, points: &[K::Point]) -> f64 {
    let rng = &mut ChainRng::new(101);
    let rows: Vec<_> = points.iter().map(|point| known.uniforms(point, rng)).collect();
    Invariance::new().misfit(&rows).unwrap()
}

/// The misfit five steps after 20,000 exact draws. It sees errors of 0.02 in a probability.
pub fn drift<K: Known, S>(known: &K, sampler: &S) -> f64
where
    S: Sampler<Point = K::Point, State: Send> + Sync,
{
    drift_in(&Invariance::new(), known, sampler)
}

/// As [`drift`], with the points, steps and warm-up of `test`.
pub fn drift_in<K: Known, S>(test: &Invariance, known: &K, sampler: &S) -> f64
where
    S: Sampler<Point = K::Point, State: Send> + Sync,
{
    misfit(known, &test.ends(sampler, |rng| known.draw(rng)).unwrap())
}

/// The misfit of 2,000 chains from one start, after a warm-up and `steps` more.
pub fn remainder<K: Known, S>(known: &K, sampler: &S, start: K::Point, steps: usize) -> f64
where
    S: Sampler<Point = K::Point, State: Send> + Sync,
{
    let run = Run::new().chains(2_000).warmup(steps).thin(steps).draws(1).seed(1);
    misfit(known, &run.sample_points(sampler, start).unwrap().concat())
}

/// Asserts that `sampler` leaves `known` invariant and reaches it from `start`.
#[track_caller]
pub fn assert_samples<K: Known, S>(known: &K, sampler: &S, start: K::Point, steps: usize)
where
    S: Sampler<Point = K::Point, State: Send> + Sync,
{
    let (drift, remainder) = (drift(known, sampler), remainder(known, sampler, start, steps));
    assert!(drift <= 1.0 && remainder <= 1.0, "drift {drift}, remainder {remainder}");
}

/// Asserts a mean and sd within five Monte Carlo errors, which a normal error passes but for 6 times
/// in ten million each. The ESS must be large enough for that to mean something.
#[track_caller]
pub fn assert_moments(found: &ParameterSummary, mean: f64, sd: f64) {
    assert!(found.ess().unwrap() > 400.0, "{found:?}");
    assert!((found.mean - mean).abs() < 5.0 * found.mcse_mean.unwrap(), "{mean}: {found:?}");
    assert!((found.sd - sd).abs() < 5.0 * found.mcse_sd.unwrap(), "{sd}: {found:?}");
}

pub fn normal(rng: &mut ChainRng) -> f64 {
    rng.sample(StandardNormal)
}

pub fn normal_cdf(z: f64) -> f64 {
    Normal::standard().cdf(z)
}

pub fn standard_normal(x: &[f64]) -> f64 {
    -0.5 * x.iter().map(|x| x * x).sum::<f64>()
}

/// A distribution on the line, with its density, quantile function and distribution function.
#[derive(Clone, Copy)]
pub struct Line {
    pub log_density: fn(&[f64]) -> f64,
    pub quantile: fn(f64) -> f64,
    pub cdf: fn(f64) -> f64,
}

impl Known for Line {
    type Point = Vec<f64>;

    fn draw(&self, rng: &mut ChainRng) -> Vec<f64> {
        vec![(self.quantile)(rng.random())]
    }

    fn uniforms(&self, x: &Vec<f64>, _: &mut ChainRng) -> Vec<f64> {
        vec![(self.cdf)(x[0])]
    }
}

/// Skewed.
pub const EXPONENTIAL: Line = Line {
    log_density: |x| if x[0] > 0.0 { -x[0] } else { f64::NEG_INFINITY },
    quantile: |p| -(1.0 - p).ln(),
    cdf: |x| 1.0 - (-x).exp(),
};

/// Heavy-tailed.
pub const CAUCHY: Line = Line {
    log_density: |x| -(x[0] * x[0]).ln_1p(),
    quantile: |p| (std::f64::consts::PI * (p - 0.5)).tan(),
    cdf: |x| 0.5 + x.atan() / std::f64::consts::PI,
};

/// Bounded, with a gap: flat on (0, 0.2) and on (1.2, 3).
pub const ISLANDS: Line = Line {
    log_density: |x| f64::from((0.0..0.2).contains(&x[0]) || (1.2..3.0).contains(&x[0])).ln(),
    quantile: |p| 2.0 * p + f64::from(p > 0.1),
    cdf: |x| (x - f64::from(x > 1.0)) / 2.0,
};

/// Two standard normals with correlation 0.9.
pub struct Pair;

impl Pair {
    pub fn log_density(x: &[f64]) -> f64 {
        -(x[0] * x[0] - 1.8 * x[0] * x[1] + x[1] * x[1]) / 0.38
    }

    pub fn given(other: f64, rng: &mut ChainRng) -> f64 {
        0.9 * other + 0.19_f64.sqrt() * normal(rng)
    }
}

impl Known for Pair {
    type Point = Vec<f64>;

    fn draw(&self, rng: &mut ChainRng) -> Vec<f64> {
        let first = normal(rng);
        vec![first, Self::given(first, rng)]
    }

    fn uniforms(&self, x: &Vec<f64>, _: &mut ChainRng) -> Vec<f64> {
        [x[0], x[1], (x[0] - x[1]) / 0.2_f64.sqrt()].map(normal_cdf).to_vec()
    }
}

/// A list of points with weights.
pub struct Table<X>(pub Vec<(X, f64)>);

impl<X: Clone + PartialEq + Send + Sync> Known for Table<X> {
    type Point = X;

    fn draw(&self, rng: &mut ChainRng) -> X {
        use rand::seq::IndexedRandom;
        self.0.choose_weighted(rng, |(_, weight)| *weight).unwrap().0.clone()
    }

    fn uniforms(&self, point: &X, rng: &mut ChainRng) -> Vec<f64> {
        let index = self.0.iter().position(|(known, _)| known == point).unwrap();
        let up_to = |end: usize| self.0[..end].iter().map(|(_, weight)| weight).sum::<f64>();
        vec![(up_to(index) + rng.random::<f64>() * self.0[index].1) / up_to(self.0.len())]
    }
}

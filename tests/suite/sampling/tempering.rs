//! Parallel tempering, and the targets that it shares with sequential Monte Carlo.

mod cases;
mod inner;
mod modes;
mod particles;

use std::f64::consts::TAU;

use ergodic::Error;
use ergodic::prelude::*;

use super::harness::*;

/// Weights 0.2 at the origin and 0.8 at 40 along the first axis. The integral is 1.
fn two_modes(x: &[f64]) -> f64 {
    let near = 0.2_f64.ln() + standard_normal(x);
    let far = near + 4_f64.ln() + 40.0 * x[0] - 800.0;
    near.max(far) + (-(near - far).abs()).exp().ln_1p() - 0.5 * x.len() as f64 * TAU.ln()
}

#[allow(clippy::type_complexity)]
fn wide(
    dimension: usize,
    sd: f64,
) -> Prior<impl Fn(&mut [f64], &mut ChainRng) + Copy, impl Fn(&[f64]) -> f64 + Copy> {
    let log_density = move |x: &[f64]| x.iter().map(|x| -0.5 * (x / sd).powi(2)).sum();
    Prior::new(dimension, move |x, rng| x.fill_with(|| sd * normal(rng)), log_density)
}

#[test]
fn a_ladder_samples_skewed_heavy_tailed_and_bounded_targets() {
    for line in [EXPONENTIAL, CAUCHY, ISLANDS] {
        assert_samples(&line, &ParallelTempering::new(line.log_density), vec![0.1], 40);
    }
}

#[test]
fn a_ladder_weighs_far_modes_from_one_start_at_any_scale() {
    for (dimension, scale) in [(1, 1e-8), (1, 1e8), (3, 1.0)] {
        let sampler = ParallelTempering::new(|x: &[f64]| match x {
            [x] => two_modes(&[x / scale]),
            _ => two_modes(x),
        });
        let far = |x: &Vec<f64>| (x[0] / scale, x[0] > 20.0 * scale);
        let draws = Run::new().seed(1).sample_with(&sampler, vec![0.0; dimension], far).unwrap();
        assert_moments(&draws.summary()[0], 32.0, 257_f64.sqrt());
        assert!(draws.statistic("round_trip").unwrap().sum() > 100.0);
        assert!(draws.description().unwrap().contains("a mixture of 2 fitted"));
    }
}

#[test]
fn a_prior_or_a_longer_reach_finds_a_mode_beyond_the_default() {
    let wells = |x: &[f64]| standard_normal(&[x[0].abs() - 5_000.0]);
    let (run, sign) = (Run::new().seed(1), |x: &Vec<f64>| x[0].signum());
    let by_reach = run.sample_with(&ParallelTempering::new(wells).reach(3e4), vec![5e3], sign);
    let by_prior =
        run.sample_with(&ParallelTempering::with_prior(wide(1, 1e4), wells), vec![5e3], sign);
    for draws in [by_reach, by_prior] {
        let sign = &draws.unwrap().summary()[0];
        assert!(sign.mean.abs() < 5.0 * sign.mcse_mean.unwrap(), "{sign:?}");
    }
}

#[test]
fn a_ladder_with_a_prior_samples_the_posterior() {
    let sampler =
        ParallelTempering::with_prior(wide(1, 1.0), |x: &[f64]| -1.5 * (x[0] - 4.0).powi(2));
    assert_moments(&Run::new().seed(1).sample(&sampler, vec![0.0]).unwrap().summary()[0], 3.0, 0.5);
}

#[test]
fn a_ladder_says_what_it_chose_and_keeps_it() {
    let sampler = ParallelTempering::new(two_modes);
    let run = Run::new().seed(1);
    let [short, long] =
        [500, 1_000].map(|n| run.clone().draws(n).sample(&sampler, vec![0.0]).unwrap());
    assert_eq!(short.view(), long.view().slice(ndarray::s![.., ..500, ..]));

    assert!(long.summary().to_string().contains("temperatures, from a normal 100 times as wide"));
    let untuned = run.warmup(0).draws(10).sample(&sampler, vec![0.0]).unwrap();
    assert!(untuned.summary().to_string().contains("No tempering"));
}

#[test]
fn misuse_of_a_ladder_is_an_error() {
    let run = Run::new().seed(1);
    for reach in [0.0, f64::NAN, f64::INFINITY] {
        let sampler = ParallelTempering::new(standard_normal).reach(reach);
        assert!(matches!(run.sample(&sampler, vec![0.0]), Err(Error::InvalidValue { .. })));
    }
    let sampler = ParallelTempering::with_prior(wide(2, 1.0), standard_normal);
    assert!(matches!(run.sample(&sampler, vec![0.0]), Err(Error::LengthMismatch { .. })));
    let sweep = Gibbs::from_conditionals().sampler(sampler);
    assert!(matches!(run.sample(&sweep, vec![0.0; 2]), Err(Error::Unsupported { .. })));
    let from_prior = |likelihood| ParallelTempering::with_prior(wide(1, 1.0), likelihood);
    let sampler = Constrained::new(Constraints::new().positive(1), standard_normal, from_prior);
    assert!(matches!(run.sample(&sampler, vec![2.0]), Err(Error::Unsupported { .. })));
}

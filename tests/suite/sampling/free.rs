//! `Auto` without gradients. How it reads a density is tested with the other samplers.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ergodic::prelude::*;
use ergodic::target::DensityError;
use ergodic::verify::Invariance;
use ergodic::{Error, Result};

use super::adaptation::autoregression;
use super::harness::*;

fn ess_per_evaluation(draws: &Draws) -> f64 {
    draws.summary().min_ess().unwrap() / draws.tally().evaluations as f64
}

/// x₀ is the log of an exponential, and the others are normal about x₀² / 5, with sd exp(x₀ / 2).
struct Horn;

impl Horn {
    fn residuals(x: &[f64]) -> [f64; 2] {
        [x[1], x[2]].map(|y| (y - 0.2 * x[0] * x[0]) / (0.5 * x[0]).exp())
    }

    fn log_density(x: &[f64]) -> f64 {
        standard_normal(&Self::residuals(x)) - x[0].exp()
    }
}

impl Known for Horn {
    type Point = Vec<f64>;

    fn draw(&self, rng: &mut ChainRng) -> Vec<f64> {
        let first = EXPONENTIAL.draw(rng)[0].ln();
        let mut other = || 0.2 * first * first + (0.5 * first).exp() * normal(rng);
        vec![first, other(), other()]
    }

    fn uniforms(&self, x: &Vec<f64>, _: &mut ChainRng) -> Vec<f64> {
        let [a, b] = Self::residuals(x).map(normal_cdf);
        vec![(EXPONENTIAL.cdf)(x[0].exp()), a, b]
    }
}

#[test]
fn skewed_heavy_and_bounded_targets_are_kept_and_reached() {
    for line in [EXPONENTIAL, CAUCHY, ISLANDS] {
        // Chains on different islands first share a fit after two windows, of about 100 steps each
        // beyond the search.
        assert_samples(&line, &Auto::new(line.log_density), vec![1.5], 400);
        let tuned = Invariance::new().warmup(1_000);
        assert!(drift_in(&tuned, &line, &Auto::new(line.log_density)) <= 1.0);
        assert!(drift_in(&tuned, &line, &RandomWalkMH::new(line.log_density)) <= 1.0);
    }
    assert_samples(&Pair, &Auto::new(Pair::log_density), vec![3.0, -3.0], 30);
}

/// No fit is right here, so all three moves are made, and a fault in any ratio would show.
#[test]
fn the_tuned_moves_keep_a_curved_funnel() {
    let tuned = Invariance::new().warmup(2_000).steps(40);
    assert!(drift_in(&tuned, &Horn, &Auto::new(Horn::log_density)) <= 1.0);
}

#[test]
fn scales_far_apart_and_far_away_are_found_cheaply() {
    let cases = [([1e-8, 1e8], [0.0; 2]), ([1e-200, 1e200], [0.0; 2]), ([1.0, 1e-3], [1e9, -1e6])];
    for (sds, means) in cases {
        let target = |x: &[f64]| standard_normal(&[0, 1].map(|i| (x[i] - means[i]) / sds[i]));
        let draws =
            Run::new().draws(2_000).seed(1).sample(&Auto::new(target), vec![0.0; 2]).unwrap();
        (0..2).for_each(|i| assert_moments(&draws.summary()[i], means[i], sds[i]));
        assert!(ess_per_evaluation(&draws) > 0.3, "{}", draws.summary());
    }
}

#[test]
fn a_ridge_costs_little_more_than_a_ball() {
    // An ideal walk gets about 0.3/d effective draws an evaluation.
    for (dimension, rho) in [(2, 0.999_999_9), (10, 0.999), (30, 0.99)] {
        let (run, sampler) = (Run::new().draws(3_000).seed(1), Auto::new(autoregression(rho)));
        let draws = run.sample(&sampler, vec![3.0; dimension]).unwrap();
        draws.summary().parameters().iter().for_each(|x| assert_moments(x, 0.0, 1.0));
        assert!(ess_per_evaluation(&draws) > 0.2, "{}", draws.summary());
        assert!(draws.description().unwrap().contains("a dense covariance"));
    }
}

#[test]
fn a_ridge_with_no_top_is_learnt_from_draws() {
    let strip = |x: &[f64]| f64::from(x[0].abs() < 1.0 && (x[1] - x[0]).abs() < 1e-3).ln();
    let draws = Run::new().draws(5_000).seed(1).sample(&Auto::new(strip), vec![0.0; 2]).unwrap();
    assert_moments(&draws.summary()[0], 0.0, 3.0_f64.sqrt().recip());
    // A walk that knew the covariance would get about 0.1 a step, and one that did not 1e-6.
    assert!(draws.summary().min_ess().unwrap() > 0.1 * 20_000.0, "{}", draws.summary());
}

#[test]
fn a_funnel_is_not_climbed_to_its_neck() {
    let funnel =
        |x: &[f64]| (-x[0]).exp() * standard_normal(&x[1..]) - x[0] * x[0] / 18.0 - 4.5 * x[0];
    let run = Run::new().chains(20).warmup(1).draws(1).seed(1);
    // The top is at −40.5, and the mass within ±12.
    let points = run.sample_points(&Auto::new(funnel), vec![1.0; 10]).unwrap().concat();
    assert!(points.iter().all(|x| x[0].abs() < 12.0), "{points:?}");
}

#[test]
fn without_a_search_chains_in_far_modes_stay_there_and_each_mixes_well() {
    for (dimension, seed) in [2, 5].into_iter().flat_map(|d| (0..5).map(move |seed| (d, seed))) {
        let modes = |x: &[f64]| {
            // They differ in every coordinate, or a change of one would join them.
            let shifted: Vec<f64> = x.iter().map(|x| x - 40.0).collect();
            let narrow = standard_normal(&[shifted[0] / 0.1]) + standard_normal(&shifted[1..]);
            narrow.max(standard_normal(x) - 9.0)
        };
        let starts = Starts::each([0.5, 40.1, 39.9, -1.0].map(|x| vec![x; dimension]));
        let sampler = Auto::new(modes).search_for_modes(false);
        let draws = Run::new().draws(1_000).seed(seed).sample(&sampler, starts).unwrap();
        assert!(draws.summary()[0].r_hat.unwrap() > 1.5);
        assert!(draws.summary().to_string().starts_with("NOT converged"));
        assert!(draws.tallies().iter().all(|tally| tally.acceptance().unwrap() > 0.5));
    }
}

#[test]
fn many_dimensions_get_scales_alone() {
    let target =
        |x: &[f64]| -0.5 * (1..).zip(x).map(|(i, x)| (x / f64::from(i)).powi(2)).sum::<f64>();
    let run = Run::new().draws(1_000).seed(1);
    let draws = run.sample_with(&Auto::new(target), vec![1.0; 500], |x| [x[0], x[499]]).unwrap();
    assert_moments(&draws.summary()[0], 0.0, 1.0);
    assert_moments(&draws.summary()[1], 0.0, 500.0);
    assert!(draws.description().unwrap().contains("a scale for each coordinate"));
}

#[test]
fn warm_up_ends_on_a_target_without_a_covariance() {
    let cauchy = |x: &[f64]| -1.5 * (x[0] * x[0] + x[1] * x[1]).ln_1p();
    let draws = Run::new().draws(2_000).seed(1).sample(&Auto::new(cauchy), vec![0.0; 2]).unwrap();
    assert!(draws.warmup() < 5_000 && draws.summary().min_ess().unwrap() > 1_000.0);
}

#[test]
fn it_is_a_gibbs_block() {
    let joint = |x: &Vec<f64>| autoregression(0.7)(x);
    let sweep = Gibbs::from_conditionals()
        .block(|x: &mut Vec<f64>| &mut x[..2], joint, Auto::new)
        .block(|x: &mut Vec<f64>| &mut x[2..], joint, Auto::new);
    let draws = Run::new().draws(5_000).seed(1);
    let draws = draws.sample_with(&sweep, vec![5.0; 4], |x| [x[0], x[1] - x[2]]).unwrap();
    assert_moments(&draws.summary()[0], 0.0, 1.0);
    assert_moments(&draws.summary()[1], 0.0, 0.6_f64.sqrt());
}

#[test]
fn a_step_of_four_chains_is_one_call() {
    struct Batched<'a>(&'a AtomicUsize);

    impl TargetDensity<[f64]> for Batched<'_> {
        fn log_density(&self, x: &[f64]) -> f64 {
            standard_normal(x)
        }

        fn try_log_densities(&self, points: &[&[f64]], results: &mut [Result<f64, DensityError>]) {
            self.0.fetch_add(usize::from(points.len() == 4), Relaxed);
            results
                .iter_mut()
                .zip(points)
                .for_each(|(result, x)| *result = self.try_log_density(x));
        }
    }

    let calls = AtomicUsize::new(0);
    let run = Run::new().draws(100).threads(1).seed(1);
    run.sample(&Auto::new(Batched(&calls)), vec![0.0; 3]).unwrap();
    assert_eq!(calls.load(Relaxed), 100);
}

#[test]
fn starts_of_different_lengths_are_refused() {
    let starts = Starts::each([vec![0.0], vec![0.0; 2]]);
    let outcome = Run::new().draws(1).sample_points(&Auto::new(standard_normal), starts);
    assert!(matches!(outcome, Err(Error::LengthMismatch { .. })));
}

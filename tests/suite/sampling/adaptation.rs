//! Warm-up finds the mass, the scales and the covariance.

use ergodic::prelude::*;

use super::harness::*;

#[test]
fn scales_far_apart_are_each_found() {
    for sds in [[1e-8, 1e8], [1e-200, 1e200]] {
        let target = |x: &[f64]| standard_normal(&[x[0] / sds[0], x[1] / sds[1]]);
        let run = Run::new().draws(5_000).seed(1);
        for run in [run.clone(), run.warmup(1_000)] {
            let by_walk = run.sample(&RandomWalkMH::new(target), vec![0.0; 2]).unwrap();
            let by_gibbs = run.sample(&Gibbs::new(target), vec![0.0; 2]).unwrap();
            for summary in [by_walk.summary(), by_gibbs.summary()] {
                for (found, sd) in summary.parameters().iter().zip(sds) {
                    assert_moments(found, 0.0, sd);
                    assert!((found.sd / sd - 1.0).abs() < 0.1);
                }
            }
        }
    }
}

#[test]
fn the_mass_is_found_from_far_away() {
    let target = |x: &[f64]| standard_normal(&[x[0] - 1e9, x[1] * 1e3]);
    let run = Run::new().draws(5_000).seed(1);
    let by_walk = run.sample(&RandomWalkMH::new(target), vec![0.0, 1e6]).unwrap();
    let by_gibbs = run.sample(&Gibbs::new(target), vec![0.0, 1e6]).unwrap();
    for summary in [by_walk.summary(), by_gibbs.summary()] {
        assert_moments(&summary[0], 1e9, 1.0);
        assert_moments(&summary[1], 0.0, 1e-3);
    }
}

/// Unit variances, and correlation `rho` between neighbours.
pub fn autoregression(rho: f64) -> impl Fn(&[f64]) -> f64 + Copy {
    move |x| {
        let innovations = x.windows(2).map(|pair| (pair[1] - rho * pair[0]).powi(2));
        -0.5 * (x[0] * x[0] + innovations.sum::<f64>() / (1.0 - rho * rho))
    }
}

#[test]
fn a_learnt_covariance_makes_a_ridge_as_easy_as_a_ball() {
    // An ideal walk gets about 0.3/d effective draws a step; one that ignored the covariance would
    // get under a fiftieth of that here.
    for (dimension, rho) in [(2, 0.999_999), (10, 0.99)] {
        let run = Run::new().draws(5_000).thin(dimension).seed(1);
        let sampler = RandomWalkMH::new(autoregression(rho));
        let summary = run.sample(&sampler, vec![3.0; dimension]).unwrap().summary();
        summary.parameters().iter().for_each(|x| assert_moments(x, 0.0, 1.0));
        assert!(summary.min_ess().unwrap() > 0.1 * 20_000.0, "{summary}");
    }
}

#[test]
fn many_dimensions_get_a_diagonal_shape_and_the_usual_acceptance() {
    let target =
        |x: &[f64]| -0.5 * (1..).zip(x).map(|(i, x)| (x / f64::from(i)).powi(2)).sum::<f64>();
    let run = Run::new().draws(2_000).seed(1);
    let draws = run.sample(&RandomWalkMH::new(target), vec![0.0; 150]).unwrap();
    // Tuning on 1,000 proposals and counting on 8,000 leave a standard error of about 0.015.
    assert!((draws.tally().acceptance().unwrap() - 0.235).abs() < 0.075);
    assert!(draws.warmup() < 2_000);
}

#[test]
fn warm_up_ends_on_a_target_without_a_covariance() {
    let cauchy = |x: &[f64]| -1.5 * (x[0] * x[0] + x[1] * x[1]).ln_1p();
    let draws = Run::new().draws(100).seed(1).sample(&RandomWalkMH::new(cauchy), vec![0.0; 2]);
    assert!(draws.unwrap().warmup() < 15_000);
}

#[test]
fn only_a_walk_that_tunes_itself_spreads_its_chains_and_describes_itself() {
    let narrow = |x: &[f64]| standard_normal(&[x[0] / 1e-6]);
    let check = |sampler: RandomWalkMH<_>| {
        let (rng, report) = (&mut ChainRng::new(1), &mut Report::default());
        let mut state = sampler.start(vec![0.0], rng, report).unwrap();
        sampler.spread(&mut state, rng, report).unwrap();
        (sampler.point(&state)[0] != 0.0, sampler.describe(&state))
    };
    let (moved, description) = check(RandomWalkMH::new(narrow));
    assert!(moved && description.unwrap().starts_with("A random walk"));
    assert_eq!(check(RandomWalkMH::new(narrow).step_size(1.0)), (false, None));
}

#[test]
fn a_walk_pays_for_correlations_only_where_there_are_some() {
    for (rho, metric) in [(0.0, "a scale for each coordinate"), (0.5, "a dense covariance")] {
        let sampler = RandomWalkMH::new(autoregression(rho));
        let draws =
            Run::new().warmup(10).draws(100).seed(1).sample(&sampler, vec![1.0; 30]).unwrap();
        assert!(draws.description().unwrap().contains(metric), "{:?}", draws.description());
    }
}

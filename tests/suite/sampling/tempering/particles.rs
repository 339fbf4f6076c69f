//! Sequential Monte Carlo.
//!
//! An error over its standard error is about Student's t on 31 degrees of freedom, which passes 6
//! once in a million times.

use ergodic::samplers::Estimate;
use rand::RngExt;

use super::*;

#[track_caller]
fn assert_near(found: Estimate, exact: f64, largest_error: f64) {
    assert!(found.standard_error < largest_error, "{found}");
    assert!((found.value - exact).abs() <= 6.0 * found.standard_error, "{found}, not {exact}");
}

/// The log of the mean of exp(−|x − centre|² / 2) under N(0, sd²), in one dimension.
fn normal_evidence(centre: f64, sd: f64) -> f64 {
    -0.5 * (centre * centre / (1.0 + sd * sd) + (1.0 + sd * sd).ln())
}

#[test]
fn the_evidence_of_normal_models_matches_its_closed_form() {
    for (dimension, centre, sd) in [(1, 3.0, 1e8), (1, 8.0, 1.0), (6, 2.0, 5.0)] {
        let likelihood = |x: &[f64]| x.iter().map(|x| -0.5 * (x - centre).powi(2)).sum::<f64>();
        let found = Smc::new(wide(dimension, sd), likelihood).seed(1).sample().unwrap();
        assert_near(found.log_evidence(), dimension as f64 * normal_evidence(centre, sd), 0.1);
        assert_near(found.expectation(|x| x[0]).unwrap(), centre / (1.0 + sd.powi(-2)), 0.03);
    }
}

#[test]
fn particles_weigh_far_modes() {
    let prior = wide(3, 50.0);
    let ratio = |x: &[f64]| two_modes(x) - standard_normal(x) / 2_500.0;
    let found = Smc::new(prior, ratio).seed(1).sample().unwrap();
    assert_near(found.expectation(|x| f64::from(x[0] > 20.0)).unwrap(), 0.8, 0.02);
    assert_near(found.log_evidence(), -1.5 * (2_500.0 * TAU).ln(), 0.1);
    found.particles().check().unwrap();
}

#[test]
fn particles_reach_skewed_heavy_tailed_and_bounded_targets() {
    let heavy = |x: &[f64]| (CAUCHY.log_density)(&[x[0] / 30.0]);
    let prior = Prior::new(1, |x, rng| x[0] = 30.0 * (CAUCHY.quantile)(rng.random()), heavy);
    let pi = TAU / 2.0;
    for (line, integral) in [(EXPONENTIAL, 1.0), (CAUCHY, pi), (ISLANDS, 2.0)] {
        let found = Smc::new(prior, |x: &[f64]| (line.log_density)(x) - heavy(x)).seed(1);
        let found = found.particles(16_384).sample().unwrap();
        assert_near(found.log_evidence(), (integral / (30.0 * pi)).ln(), 0.08);
        for p in [0.05, 0.5, 0.95] {
            assert_near(found.expectation(|x| f64::from((line.cdf)(x[0]) < p)).unwrap(), p, 0.01);
        }
    }
}

/// The mean square of 200 such errors is 1.07 ± 0.12, and their mean 0 ± 0.073. The bounds are five
/// of those away.
#[test]
fn standard_errors_are_as_large_as_the_errors() {
    let likelihood = |x: &[f64]| -0.5 * (x[0] - 2.0).powi(2);
    let z = |found: Estimate, exact: f64| (found.value - exact) / found.standard_error;
    let errors = |seed| {
        let found = Smc::new(wide(1, 20.0), likelihood).particles(1_024).threads(1).seed(seed);
        let found = found.sample().unwrap();
        let mean = found.expectation(|x| x[0]).unwrap();
        (z(found.log_evidence(), normal_evidence(2.0, 20.0)), z(mean, 800.0 / 401.0))
    };
    let (evidence, mean): (Vec<f64>, Vec<f64>) = (0..200).map(errors).unzip();
    for errors in [evidence, mean] {
        let moment = |power| errors.iter().map(|z| z.powi(power)).sum::<f64>() / 200.0;
        assert!(moment(1).abs() < 0.37 && (moment(2) - 1.07).abs() < 0.6, "{errors:?}");
    }
}

#[test]
fn particles_depend_on_the_seed_and_not_on_the_threads() {
    let smc = Smc::new(wide(2, 5.0), Pair::log_density).particles(1_000);
    let first = smc.clone().sample().unwrap();
    assert_eq!(first.particles().points().len(), 1_024);
    for threads in [1, 2, 5, 64] {
        assert_eq!(smc.clone().seed(first.seed()).threads(threads).sample().unwrap(), first);
    }
    assert_ne!(smc.clone().seed(1).sample().unwrap(), smc.seed(2).sample().unwrap());
}

#[test]
fn particles_read_a_density_as_chains_do() {
    let sample =
        |likelihood: fn(&[f64]) -> f64| Smc::new(wide(1, 1.0), likelihood).seed(1).sample();
    let half = sample(|x| 0.0 * x[0].ln()).unwrap();
    assert_near(half.log_evidence(), 0.5_f64.ln(), 0.03);
    assert!(
        half.particles().tally().nans > 0 && half.particles().points().iter().all(|x| x[0] > 0.0)
    );
    assert!(half.expectation(|_| f64::NAN).is_err());
    let constant = sample(|_| -7.0).unwrap().log_evidence();
    assert!((constant.value + 7.0).abs() < 1e-14 && constant.standard_error < 1e-14);

    let spike = sample(|x| if x[0] > 2.0 { f64::INFINITY } else { 0.0 });
    assert!(matches!(spike, Err(Error::InfiniteDensity { .. })));
    assert!(matches!(sample(|_| f64::NEG_INFINITY), Err(Error::UnreliableWeights { .. })));
    assert!(matches!(sample(|x| f64::from(x[0] > 3.8).ln()), Err(Error::UnreliableWeights { .. })));
    assert!(std::panic::catch_unwind(|| sample(|_| panic!("in the likelihood"))).is_err());
}

#[test]
fn bad_settings_and_priors_are_refused() {
    let smc = |dimension| Smc::new(wide(dimension, 1.0), standard_normal);
    for bad in [smc(0), smc(1).particles(0), smc(100).particles(500), smc(1).threads(0)] {
        assert!(matches!(bad.sample(), Err(Error::InvalidCount { .. })));
    }
    for huge in [smc(usize::MAX), smc(1).particles(usize::MAX)] {
        assert!(matches!(huge.sample(), Err(Error::TooLarge { .. })));
    }
    let drawing = |value: f64| {
        let prior = Prior::new(1, move |x, _| x[0] = value, EXPONENTIAL.log_density);
        Smc::new(prior, standard_normal).sample()
    };
    assert!(matches!(drawing(-1.0), Err(Error::InvalidValue { .. })));
    assert!(matches!(drawing(f64::NAN), Err(Error::InvalidValue { .. })));
}

/// At first the narrow mode holds a dozen particles, which die out unless they move as it shrinks.
#[test]
fn a_narrow_mode_is_kept_or_the_result_is_refused() {
    let ratio = |x: &[f64]| {
        let far = 500_f64.ln() + 25.0 * standard_normal(&[x[0] - 40.0, x[1], x[2]]);
        far.max(standard_normal(x)) - standard_normal(x) / 900.0
    };
    for seed in 0..4 {
        match Smc::new(wide(3, 30.0), ratio).seed(seed).sample() {
            Ok(found) => {
                assert_near(found.expectation(|x| f64::from(x[0] > 20.0)).unwrap(), 0.8, 0.2)
            }
            Err(error) => assert!(matches!(error, Error::UnreliableWeights { .. })),
        }
    }
}

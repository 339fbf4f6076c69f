//! Sequential Monte Carlo.
//!
//! An error over its standard error is about Student's t on 31 degrees of freedom, which passes 6
//! once in a million times.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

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

#[test]
fn a_floor_that_no_particle_leaves_is_refused_and_one_that_they_do_is_harmless() {
    for floor in [-1e300, f64::MIN, -1e10, -1e4] {
        let likelihood = |x: &[f64]| if x[0].abs() < 6.0 { standard_normal(x) } else { floor };
        let sample = |sd| Smc::new(wide(1, sd), likelihood).particles(1_024).seed(1).sample();
        assert!(matches!(sample(1e9), Err(Error::UnreliableWeights { .. })), "{floor}");
        assert_near(sample(20.0).unwrap().log_evidence(), normal_evidence(0.0, 20.0), 0.2);
    }
}

/// The particles settle on noise alone, and only a few find the period. Its evidence is by quadrature.
#[test]
fn a_blind_search_for_a_period_is_right_or_refused() {
    let rng = &mut ChainRng::new(473);
    let mut observe = |_| {
        let time = 200.0 * (rng.random::<f64>() - 0.5);
        let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
        (time, 3.0 * (TAU * 0.0731 * time + 1.0).sin() + radius * (TAU * rng.random::<f64>()).cos())
    };
    let data: [(f64, f64); 20] = std::array::from_fn(&mut observe);
    let likelihood = |x: &[f64]| {
        let miss = |(time, y): &(f64, f64)| {
            let (sin, cos) = (TAU * x[0] * time).sin_cos();
            (y - x[1] * sin - x[2] * cos).powi(2)
        };
        -20.0 * x[3] - 0.5 * data.iter().map(miss).sum::<f64>() * (-2.0 * x[3]).exp()
    };
    let draw = |x: &mut [f64], rng: &mut ChainRng| {
        let (frequency, log_noise) = (rng.random_range(0.0..0.5), rng.random_range(-2.0..2.0));
        x.copy_from_slice(&[frequency, 5.0 * normal(rng), 5.0 * normal(rng), log_noise]);
    };
    let prior = Prior::new(4, draw, |x| {
        let is_inside = (0.0..0.5).contains(&x[0]) && x[3].abs() <= 2.0;
        f64::from(is_inside).ln() + standard_normal(&x[1..3]) / 25.0
    });
    for seed in 1..=5 {
        match Smc::new(prior, likelihood).particles(4_096).seed(seed).sample() {
            Ok(found) => assert_near(found.log_evidence(), -23.11, 0.5),
            Err(error) => assert!(matches!(error, Error::UnreliableWeights { .. })),
        }
    }
}

/// Half of the mass is in a mode whose basin is easy to climb, and holds next to no particle on the way.
#[test]
fn a_mode_that_the_particles_lose_is_noticed() {
    let ratio = |x: &[f64]| {
        let narrow =
            8.0 * 4_f64.ln() + standard_normal(&x.iter().map(|x| 4.0 * x).collect::<Vec<_>>());
        let broad = standard_normal(&x.iter().map(|x| x - 3.0).collect::<Vec<_>>());
        narrow.max(broad) - standard_normal(x) / 9.0
    };
    for seed in 1..=3 {
        match Smc::new(wide(8, 3.0), ratio).particles(1_024).seed(seed).sample() {
            Ok(found) => assert_near(found.expectation(|x| x[0]).unwrap(), 1.5, 0.5),
            Err(error) => assert!(matches!(error, Error::UnreliableWeights { .. })),
        }
    }
}

/// One particle in 1,000 starts in the support, which leaves most islands of 128 empty.
#[test]
fn with_no_set_number_it_takes_more_particles_until_they_are_enough() {
    let smc = Smc::new(wide(1, 1.0), |x: &[f64]| f64::from(x[0] > 3.1).ln()).seed(1);
    assert!(smc.clone().particles(4_096).sample().is_err());
    assert_near(smc.sample().unwrap().log_evidence(), normal_cdf(-3.1).ln(), 0.4);
}

#[test]
fn the_search_keeps_out_of_the_far_tails_of_the_prior() {
    let likelihood = |x: &[f64]| {
        assert!(x[0].abs() < 40.0);
        standard_normal(x)
    };
    Smc::new(wide(1, 1.0), likelihood).seed(1).sample().unwrap();
}

#[test]
fn particles_move_under_constraints_and_become_draws() {
    // Three equal shares and an angle, which the data make Dirichlet(3, 2, 1) and von Mises about π.
    let draw = |x: &mut [f64], rng: &mut ChainRng| {
        let parts = [(); 3].map(|()| -(1.0 - rng.random::<f64>()).ln());
        x[..3].copy_from_slice(&parts.map(|part| part / parts.iter().sum::<f64>()));
        x[3] = TAU * (rng.random::<f64>() - 0.5);
    };
    let likelihood = |x: &[f64]| 2.0 * x[0].ln() + x[1].ln() - 2.0 * x[3].cos();
    let smc = Smc::new(Prior::new(4, draw, |_| 0.0), likelihood).seed(1);
    let found = smc.clone().constraints(Constraints::new().simplex(3).angle(1)).sample().unwrap();
    // The Bessel function I₀(2) is 2.2795853.
    assert_near(found.log_evidence(), (2.279_585_3_f64 / 30.0).ln(), 0.05);
    let draws = found.draws().unwrap();
    assert_eq!((draws.view().dim(), draws.seed()), ((4, 1_024, 4), Some(1)));
    assert_moments(&draws.summary()[0], 0.5, (0.25_f64 / 7.0).sqrt());

    let short = smc.clone().constraints(Constraints::new().simplex(3)).sample();
    assert!(matches!(short, Err(Error::LengthMismatch { .. })));
    let error = smc.constraints(Constraints::new().positive(4)).sample().unwrap_err();
    assert!(error.to_string().starts_with("entry 3 of a draw from the prior"), "{error}");
}

#[test]
fn a_callback_hears_every_stage_and_can_stop_them_as_a_time_limit_does() {
    let smc = Smc::new(wide(1, 100.0), standard_normal).particles(1_024).seed(1);
    let heard = Arc::new(Mutex::new(Vec::new()));
    let betas = Arc::clone(&heard);
    let listening = smc.clone().progress(move |progress| {
        betas.lock().unwrap().push(progress.beta);
        ControlFlow::Continue(())
    });
    let found = listening.sample().unwrap();
    assert_eq!(found, smc.sample().unwrap());
    heard.lock().unwrap().dedup();
    assert_eq!(*heard.lock().unwrap(), found.betas());

    let cancelled = smc.progress(|at| {
        if at.beta > 0.0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert!(matches!(cancelled.sample(), Err(Error::Interrupted { .. })));
    // Left alone, its first draws would take over an hour.
    let slow = |_: &[f64]| {
        std::thread::sleep(Duration::from_millis(100));
        0.0
    };
    let limited =
        Smc::new(wide(1, 1.0), slow).particles(100_000).time_limit(Duration::from_millis(50));
    assert!(matches!(limited.sample(), Err(Error::Interrupted { .. })));
}

//! Coordinates on a circle.

use std::f64::consts::{PI, TAU};

use ergodic::prelude::*;
use ergodic::{Error, Result};

use super::harness::*;

/// Checks every sampler on exp(κ cos m(x − 3)), against the mean and sd of x by quadrature.
fn check(kappa: f64, humps: f64) {
    let density = move |x: &[f64]| kappa * (humps * (x[0] - 3.0)).cos();
    let sloped = move |x: &[f64], gradient: &mut [f64]| {
        gradient[0] = -kappa * humps * (humps * (x[0] - 3.0)).sin();
        density(x)
    };
    let grid = (0..100_000).map(|k| TAU * (f64::from(k) + 0.5) / 1e5 - PI);
    let moment = |power| grid.clone().map(|x| x.powi(power) * density(&[x]).exp()).sum::<f64>();
    let mean = moment(1) / moment(0);
    let sd = (moment(2) / moment(0) - mean * mean).sqrt();

    let (run, angle) = (Run::new().seed(1), || Constraints::new().angle(1));
    let outcomes: [Result<Draws>; 6] = [
        run.sample(&Constrained::new(angle(), density, Auto::new), vec![3.0]),
        run.sample(&Constrained::new(angle(), sloped, Auto::with_gradient), vec![3.0]),
        run.sample(&Constrained::new(angle(), sloped, Nuts::new), vec![3.0]),
        run.sample(&Constrained::new(angle(), density, RandomWalkMH::new), vec![3.0]),
        run.sample(&Constrained::new(angle(), density, Slice::new), vec![3.0]),
        run.sample(&Constrained::new(angle(), density, ParallelTempering::new), vec![3.0]),
    ];
    for draws in outcomes.map(Result::unwrap) {
        assert_moments(&draws.summary()[0], mean, sd);
        assert!(draws.view().iter().all(|x| (-PI..PI).contains(x)));
    }
}

#[test]
fn a_peak_keeps_its_mass_beyond_the_join() {
    check(20.0, 1.0);
}

#[test]
fn a_flat_density_is_proper() {
    check(0.0, 1.0);
}

#[test]
fn two_humps_are_both_sampled() {
    check(1.0, 2.0);
}

#[test]
fn a_period_has_its_own_units_among_other_constraints() {
    let density = |x: &[f64], gradient: &mut [f64]| {
        let (sin, cos) = (TAU * (x[1] - 12.0) / 24.0).sin_cos();
        gradient.copy_from_slice(&[-1.0, -1e4 * sin * TAU / 24.0, -x[2]]);
        1e4 * cos - x[0] - 0.5 * x[2] * x[2]
    };
    let constraints = Constraints::new().positive(1).periodic(1, 0.0, 24.0).free(1);
    let sampler = Constrained::new(constraints, density, |free| {
        ergodic::verify::gradient(&free, &[0.3, 1.5, -0.2, 0.7]).unwrap();
        Auto::with_gradient(free)
    });
    let summary = Run::new().seed(1).sample(&sampler, vec![1.0, -36.0, 0.0]).unwrap().summary();
    assert_moments(&summary[1], 12.0, 0.24 / TAU);
    assert_moments(&summary[2], 0.0, 1.0);
}

#[test]
fn a_period_must_have_a_length() {
    for (lower, upper) in [(1.0, 1.0), (2.0, 1.0), (0.0, f64::INFINITY), (f64::NAN, 1.0)] {
        let circle = Constraints::new().periodic(1, lower, upper);
        let outcome =
            Run::new().sample(&Constrained::new(circle, standard_normal, Slice::new), vec![1.0]);
        assert!(matches!(outcome, Err(Error::InvalidValue { .. })), "{outcome:?}");
    }
}

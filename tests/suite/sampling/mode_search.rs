//! `ModeSearch` against closed forms.

use std::f64::consts::TAU;

use ergodic::ndarray::{Array2, array};
use ergodic::prelude::*;
use ergodic::samplers::modes::Mode;
use ergodic::{Error, ModeFlaw, Result};

type Gradient = fn(&[f64], &mut [f64]) -> f64;

/// What the searches with and without the gradient find from `starts`.
fn both(
    density: impl Fn(&[f64], &mut [f64]) -> f64,
    constraints: Option<(Constraints, bool)>,
    starts: &[Vec<f64>],
) -> [Result<Vec<Mode>>; 2] {
    fn find<T>(
        search: ModeSearch<T>,
        constraints: Option<(Constraints, bool)>,
        starts: &[Vec<f64>],
    ) -> Result<Vec<Mode>> {
        match constraints {
            Some((constraints, jacobian)) => search.constraints(constraints).jacobian(jacobian),
            None => search,
        }
        .find_all(starts.to_vec())
    }
    let value = |x: &[f64]| density(x, &mut vec![0.0; x.len()]);
    [
        find(ModeSearch::with_gradient(&density), constraints.clone(), starts),
        find(ModeSearch::new(value), constraints, starts),
    ]
}

/// Asserts the documented accuracy: a thousandth of a standard deviation, and of each product of two.
#[track_caller]
fn assert_mode(found: &Mode, point: &[f64], covariance: &Array2<f64>, log_evidence: f64) {
    let sds = covariance.diag().sqrt();
    for ((i, j), entry) in covariance.indexed_iter() {
        assert!((found.point[i] - point[i]).abs() < 1e-3 * sds[i], "{found:?}");
        assert!((found.covariance[[i, j]] - entry).abs() < 1e-3 * sds[i] * sds[j], "{found:?}");
    }
    assert!((found.log_evidence - log_evidence).abs() < 1e-3 * point.len() as f64, "{found:?}");
}

#[test]
fn a_normal_is_found_in_any_units_from_far_away() {
    let cases = [([1.0, 1.0], [0.0; 2]), ([1e-8, 1e8], [3e-7, -5e9]), ([1.0, 1e-3], [1e9, -1e6])];
    for ((sds, means), rho) in cases.into_iter().flat_map(|case| [(case, 0.5), (case, 0.9999)]) {
        let normal = |x: &[f64], gradient: &mut [f64]| {
            let z = [0, 1].map(|i| (x[i] - means[i]) / sds[i]);
            let pull = [0, 1].map(|i| (rho * z[1 - i] - z[i]) / (1.0 - rho * rho));
            (0..2).for_each(|i| gradient[i] = pull[i] / sds[i]);
            0.5 * (z[0] * pull[0] + z[1] * pull[1])
        };
        let product = sds[0] * sds[1];
        let covariance = array![[sds[0].powi(2), rho * product], [rho * product, sds[1].powi(2)]];
        let log_evidence = (TAU * product * (1.0_f64 - rho * rho).sqrt()).ln();
        for modes in both(normal, None, &[vec![0.0; 2]]) {
            assert_mode(&modes.unwrap()[0], &means, &covariance, log_evidence);
        }
    }
}

#[test]
fn the_end_of_rosenbrocks_valley_is_reached() {
    let valley: Gradient = |x, gradient| {
        let gap = x[1] - x[0] * x[0];
        gradient.copy_from_slice(&[2.0 * (1.0 - x[0]) + 400.0 * gap * x[0], -200.0 * gap]);
        -(1.0 - x[0]).powi(2) - 100.0 * gap * gap
    };
    for modes in both(valley, None, &[vec![-1.2, 1.0]]) {
        let covariance = array![[0.5, 1.0], [1.0, 2.005]];
        assert_mode(&modes.unwrap()[0], &[1.0, 1.0], &covariance, (TAU / 20.0).ln());
    }
}

#[test]
fn two_hundred_skewed_coordinates_take_few_gradients() {
    let calls = std::cell::Cell::new(0);
    let log_gammas = |x: &[f64], gradient: &mut [f64]| {
        calls.set(calls.get() + 1);
        let terms = (1..).map(f64::from).zip(x).zip(gradient).map(|((shape, x), slope)| {
            *slope = shape - x.exp();
            shape * x - x.exp()
        });
        terms.sum()
    };
    let mode = ModeSearch::with_gradient(log_gammas).find(vec![0.0; 200]).unwrap();
    let shapes = ergodic::ndarray::Array1::range(1.0, 200.5, 1.0);
    let stirling = shapes.iter().map(|&a: &f64| a * a.ln() - a + 0.5 * (TAU / a).ln()).sum();
    assert_mode(&mode, &shapes.ln().to_vec(), &Array2::from_diag(&shapes.recip()), stirling);
    assert!(calls.get() < 15 * 200, "{calls:?}");
}

#[test]
fn the_jacobian_is_left_out_unless_it_is_asked_for() {
    let gamma: Gradient = |x, gradient| {
        gradient[0] = 8.0 / x[0] - 2.0;
        8.0 * x[0].ln() - 2.0 * x[0]
    };
    // The Jacobian of the logarithm adds one to the power.
    for (jacobian, power) in [(false, 8.0_f64), (true, 9.0)] {
        let (top, variance) = (power / 2.0, power / 4.0);
        let level = gamma(&[top], &mut [0.0]);
        for modes in both(gamma, Some((Constraints::new().positive(1), jacobian)), &[vec![90.0]]) {
            let mode = &modes.unwrap()[0];
            assert_mode(mode, &[top], &array![[variance]], level + 0.5 * (TAU * variance).ln());
            assert!((mode.log_density - level).abs() < 1e-3);
        }
    }
}

#[test]
fn a_simplex_has_the_covariance_of_a_multinomial() {
    let counts = [10.0, 30.0, 60.0];
    let likelihood = |p: &[f64], gradient: &mut [f64]| {
        (0..3).for_each(|i| gradient[i] = counts[i] / p[i]);
        (0..3).map(|i| counts[i] * p[i].ln()).sum()
    };
    let p = counts.map(|count| count / 100.0);
    let covariance =
        Array2::from_shape_fn((3, 3), |(i, j)| p[i] * (f64::from(i == j) - p[j]) / 100.0);
    let volume = TAU / 100.0 * (p[0] * p[1] * p[2]).sqrt();
    let simplex = Some((Constraints::new().simplex(3), false));
    for modes in both(likelihood, simplex, &[vec![0.5, 0.25, 0.25]]) {
        let log_evidence = likelihood(&p, &mut [0.0; 3]) + volume.ln();
        assert_mode(&modes.unwrap()[0], &p, &covariance, log_evidence);
    }
}

#[test]
fn many_starts_give_each_mode_once_in_order_of_evidence() {
    // The narrow mode is the higher, and the wide one the heavier.
    let modes: Gradient = |x, gradient| {
        let (centre, sd, height) = if x[0] > 0.0 { (9.0, 0.1, 1.0) } else { (-9.0, 1.0, 0.0) };
        gradient[0] = (centre - x[0]) / (sd * sd);
        height + 0.5 * gradient[0] * (x[0] - centre)
    };
    for found in both(modes, None, &[8.0, -3.0, 12.0, -20.0].map(|x| vec![x])) {
        let [wide, narrow] = &found.unwrap()[..] else { panic!() };
        assert_mode(wide, &[-9.0], &array![[1.0]], 0.5 * TAU.ln());
        assert_mode(narrow, &[9.0], &array![[0.01]], 1.0 + 0.5 * (0.01 * TAU).ln());
    }
}

#[test]
fn a_start_on_a_saddle_still_climbs() {
    let wells: Gradient = |x, gradient| {
        gradient.copy_from_slice(&[4.0 * x[0] * (1.0 - x[0] * x[0]), -x[1]]);
        -(1.0 - x[0] * x[0]).powi(2) - 0.5 * x[1] * x[1]
    };
    for modes in both(wells, None, &[vec![0.0; 2]]) {
        assert!((modes.unwrap()[0].point[0].abs() - 1.0).abs() < 1e-3);
    }
}

#[test]
fn where_there_is_no_smooth_top_the_error_says_why() {
    let slope: Gradient = |x, gradient| {
        gradient.copy_from_slice(&[1.0, -x[1]]);
        x[0] - 0.5 * x[1] * x[1]
    };
    let wall: Gradient = |x, gradient| {
        gradient.copy_from_slice(&[-1.0, -x[1]]);
        f64::from(x[0] >= 0.0).ln() - x[0] - 0.5 * x[1] * x[1]
    };
    let unused: Gradient = |x, gradient| {
        gradient[0] = -x[0];
        -0.5 * x[0] * x[0]
    };
    let kink: Gradient = |x, gradient| {
        gradient.copy_from_slice(&[-x[0].signum(), -x[1]]);
        -x[0].abs() - 0.5 * x[1] * x[1]
    };
    let cases = [
        (slope, ModeFlaw::Rising),
        (wall, ModeFlaw::Edge),
        (unused, ModeFlaw::Flat),
        (kink, ModeFlaw::NotQuadratic),
    ];
    for (density, expected) in cases {
        for outcome in both(density, None, &[vec![0.7, 0.4]]) {
            assert!(
                matches!(outcome, Err(Error::NoMode { flaw, .. }) if flaw == expected),
                "{expected:?}: {outcome:?}"
            );
        }
    }

    let ridge: Gradient = |x, gradient| {
        gradient.fill(-x[0] - x[1]);
        -0.5 * (x[0] + x[1]).powi(2)
    };
    let ring: Gradient = |x, gradient| {
        let radius = x[0].hypot(x[1]);
        (0..2).for_each(|i| gradient[i] = (5.0 - radius) * x[i] / radius);
        -0.5 * (radius - 5.0).powi(2)
    };
    let funnel: Gradient = |x, gradient| {
        let pull = x[1] * (-2.0 * x[0]).exp();
        gradient.copy_from_slice(&[pull * x[1] - 1.0, -pull]);
        -x[0] - 0.5 * pull * x[1]
    };
    let on_a_bound = Some((Constraints::new().positive(1).free(1), false));
    for (density, constraints) in [(ridge, None), (ring, None), (funnel, None), (wall, on_a_bound)]
    {
        for outcome in both(density, constraints, &[vec![0.7, 0.4]]) {
            assert!(matches!(outcome, Err(Error::NoMode { .. })), "{outcome:?}");
        }
    }
}

#[test]
fn bad_starts_are_refused_and_failures_on_the_way_are_not() {
    let search = ModeSearch::new(Fallible(|x: &[f64]| match x[0] {
        ..-9.0 => Err("too low"),
        ..0.0 => Ok(f64::NAN),
        x => Ok(0.1 * x.ln() - x),
    }));
    assert!((search.find(vec![50.0]).unwrap().point[0] - 0.1).abs() < 1e-3);
    assert!(matches!(search.find(vec![-10.0]), Err(Error::DensityFailed { .. })));
    let second = search.find_all([vec![1.0], vec![-1.0]]);
    assert!(matches!(second, Err(Error::InvalidStart { chain: 1, .. })));
    assert!(matches!(search.find(vec![f64::NAN]), Err(Error::InvalidValue { .. })));
    assert!(matches!(search.find(vec![]), Err(Error::Empty { .. })));
    assert!(matches!(search.find_all([]), Err(Error::Empty { .. })));
    assert!(matches!(
        search.find_all([vec![1.0], vec![1.0; 2]]),
        Err(Error::LengthMismatch { .. })
    ));
    let angle = search.clone().constraints(Constraints::new().angle(1));
    assert!(matches!(angle.find(vec![1.0]), Err(Error::Mismatch { .. })));
    assert!(search.find(vec![1.0; 5_000_000]).unwrap_err().to_string().contains("Laplace"));
}

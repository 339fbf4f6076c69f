//! What `Traced` promises beyond arithmetic: errors, limits, matrix nodes and threads.

use approx::assert_relative_eq;
use ergodic::model::*;
use ergodic::prelude::*;
use ergodic::{Error, verify};
use ndarray::{Array2, array};
use rand::{RngExt, SeedableRng, rngs::StdRng};

fn evaluate(density: &Traced, point: &[f64]) -> (f64, Vec<f64>) {
    let mut gradient = vec![0.0; point.len()];
    (density.log_density_and_gradient(point, &mut gradient), gradient)
}

#[test]
fn a_real_of_another_trace_is_an_error_that_gives_its_line() {
    let mut kept = None;
    Traced::new(1, |x| *kept.insert(x[0])).unwrap();
    let kept = kept.unwrap();
    let (error, line) = (Traced::new(1, |x| x[0] * kept).unwrap_err(), line!());
    assert!(matches!(error, Error::ForeignReal { site, .. } if site.line() == line), "{error}");

    let computed_between = kept.exp() + 1.0;
    let on_a_thread = |x: &[Real]| std::thread::scope(|s| s.spawn(|| x[0].exp()).join().unwrap());
    for outcome in [
        Traced::new(1, |_| kept),
        Traced::new(1, |x| x[0] + 2.0 * computed_between),
        Traced::new(1, on_a_thread),
    ] {
        assert!(matches!(outcome, Err(Error::ForeignReal { .. })));
    }
}

#[test]
fn traces_nest_and_survive_a_panic() {
    let outer = Traced::new(1, |x| {
        let square = x[0] * x[0];
        let panicked = Traced::new(1, |y| y[0].exp() + y[3]).unwrap_err();
        assert!(
            matches!(&panicked, Error::TracePanicked { message, .. } if message.contains("index"))
        );
        assert!(matches!(Traced::new(1, |y| y[0] + square), Err(Error::ForeignReal { .. })));
        // An inner density may even be evaluated within the outer one.
        let inner = Traced::new(1, |y| y[0].powi(3)).unwrap();
        let copy = inner.clone();
        let function = move |x: &[f64], y: &mut [f64]| y[0] = inner.log_density(x);
        custom(&[square], 1, function, move |x, _, by_y, by_x| {
            by_x[0] = by_y[0] * evaluate(&copy, x).1[0]
        })[0]
    });
    assert_eq!(evaluate(&outer.unwrap(), &[2.0]), (64.0, vec![192.0]));
}

#[test]
fn wrong_sizes_are_errors() {
    assert!(matches!(Traced::new(0, |_| 0.0.into()), Err(Error::InvalidCount { .. })));
    assert!(matches!(Traced::new(usize::MAX, |x| x[0]), Err(Error::TooLarge { .. })));
    let wide = Array2::<f64>::ones((2, 3));
    type Density<'a> = &'a dyn Fn(&[Real]) -> Real;
    let closures: [Density<'_>; 5] = [
        &|x| dot([1.0; 3], x),
        &|x| mat_vec(&wide, x)[1],
        &|x| cholesky(&wide)[[1, 1]] + x[0],
        &|x| solve(&wide, x)[1],
        &|x| solve_lower(&Array2::<f64>::eye(3), x)[1],
    ];
    for closure in closures {
        assert!(matches!(Traced::new(2, closure), Err(Error::LengthMismatch { .. })));
    }
    let density = Traced::new(2, |x| -x[0] * x[0]).unwrap();
    let error = Run::new().sample(&Auto::with_gradient(density), vec![0.0; 3]).unwrap_err();
    assert!(error.to_string().contains("has length 3, where 2 is needed"), "{error}");
}

#[test]
fn a_side_that_is_not_taken_leaks_nothing() {
    for rows in [1, 21, 200] {
        let density = Traced::new(2, |x| {
            let row = |row: i32| {
                let t = x[0] * f64::from(row);
                let failing =
                    custom(&[t], 1, |_, y| y[0] = f64::NAN, |_, _, _, by| by[0] = f64::NAN)[0];
                let nothing = (0.0 * x[1] * f64::from(row)).sqrt() + t.max(0.0).sqrt();
                select(t.gt(0.0), t.ln() * x[1] + failing + (t - t).recip(), t) + nothing
            };
            (1..=rows).map(row).sum()
        });
        let sum = f64::from(rows * (rows + 1) / 2);
        assert_eq!(evaluate(&density.unwrap(), &[-1.0, 3.0]), (-sum, vec![sum, 0.0]));
    }
}

#[test]
fn differences_stay_exact_and_factors_do_not_overflow() {
    let at = |x: f64, function: &dyn Fn(Real) -> Real| {
        evaluate(&Traced::new(1, |x| function(x[0])).unwrap(), &[x]).0
    };
    assert_eq!(at(1e15 + 1.0, &|x| ((x - 1e15) * 0.1).abs()), 0.1);
    assert_eq!(at(1e15, &|x| (1e-9 + (x - 1e15)).abs()), 1e-9);
    assert_relative_eq!(at(3e200, &|x| (x * 1e-200).powi(2)), 9.0, max_relative = 1e-15);
    assert_relative_eq!(at(1e-300, &|x| x * 1e200 * 1e200), 1e100, max_relative = 1e-15);
    assert_eq!(at(4e-320, &|x| x / 2e-320), 2.0);
    assert_eq!(at(4e-320, &|x| x / x.abs()), 1.0);
    assert_eq!(at(f64::NEG_INFINITY, &|x| log_sum_exp([x, x, x])), f64::NEG_INFINITY);
}

#[test]
fn matrix_nodes_invert_each_other_and_have_exact_gradients() {
    for size in [1, 2, 5, 40] {
        let mut rng = StdRng::seed_from_u64(1);
        let point: Vec<f64> = (0..size + 2).map(|_| rng.random_range(0.5..1.5)).collect();
        let kernel = |x: &[Real]| {
            Array2::from_shape_fn((size, size), |(i, j)| {
                x[0] * (-(i.abs_diff(j) as f64) * x[1]).exp() + if i == j { 0.1 } else { 0.0 }
            })
        };
        let by_factor = Traced::new(size + 2, |x| {
            let whitened = solve_lower(&cholesky(&kernel(x)), &x[2..]);
            dot(&whitened, &whitened)
        });
        let by_solving = Traced::new(size + 2, |x| dot(&x[2..], solve(&kernel(x), &x[2..])));
        let (by_factor, by_solving) = (by_factor.unwrap(), by_solving.unwrap());
        assert_relative_eq!(
            by_factor.log_density(&point),
            by_solving.log_density(&point),
            max_relative = 1e-12
        );
        verify::gradient(&by_factor, &point).unwrap();
        verify::gradient(&by_solving, &point).unwrap();
    }
    let skewed = |x: &[Real]| array![[x[0], x[1]], [x[2], x[3]]];
    let undone =
        Traced::new(4, |x| mat_vec(&skewed(x), &solve(&skewed(x), &[3.0, 7.0]))[1]).unwrap();
    let (value, gradient) = evaluate(&undone, &[0.0, 2.0, -1.0, 5.0]);
    assert!((value - 7.0).abs() < 1e-14 && gradient.iter().all(|slope| slope.abs() < 1e-14));
    assert!(undone.log_density(&[1.0, 2.0, 2.0, 4.0]).is_nan());
    let indefinite = Traced::new(4, |x| cholesky(&skewed(x))[[0, 0]]).unwrap();
    assert!(indefinite.log_density(&[1.0, 2.0, 2.0, 1.0]).is_nan());
}

/// The normal equations would keep no digit of this: the columns agree to one part in 1e8.
#[test]
fn a_long_sum_of_squares_keeps_its_accuracy() {
    let mut rng = StdRng::seed_from_u64(1);
    let rows: Vec<(f64, f64)> =
        (0..1_000).map(|_| (1e8 + rng.random::<f64>(), rng.random::<f64>())).collect();
    let traced =
        Traced::new(3, |x| rows.iter().map(|(t, y)| -((y - x[0] - x[1] * t) / x[2]).powi(2)).sum());
    let exact: f64 = rows.iter().map(|(t, y)| -((y - (t - 1e8)) / 0.5).powi(2)).sum();
    assert_relative_eq!(traced.unwrap().log_density(&[-1e8, 1.0, 0.5]), exact, max_relative = 1e-6);
}

#[test]
fn a_recursion_of_any_length_needs_no_stack() {
    let density = Traced::new(1, |x| (0..200_000).fold(x[0], |state, _| -(state * x[0]).abs()));
    assert_eq!(evaluate(&density.unwrap(), &[1.0]), (-1.0, vec![-200_001.0]));
}

#[test]
fn every_sampler_takes_it_and_threads_change_no_draw() {
    let gamma = Traced::new(11, |x| x.iter().map(|x| 2.0 * x.ln() - x).sum()).unwrap();
    let (positive, run) = (Constraints::new().positive(11), Run::new().seed(1));
    let sampler = Constrained::new(positive.clone(), gamma.clone(), Nuts::new);
    let draws = run.clone().threads(1).sample(&sampler, vec![1.0; 11]).unwrap();
    assert_eq!(draws, run.clone().threads(2).sample(&sampler, vec![1.0; 11]).unwrap());
    let sliced = run.sample(&Constrained::new(positive, gamma, Slice::new), vec![1.0; 11]).unwrap();
    for draws in [draws, sliced] {
        // Five standard errors give a false alarm once in a million.
        let first = &draws.summary()[0];
        assert!((first.mean - 3.0).abs() < 5.0 * first.mcse_mean.unwrap());
    }
}

//! Correlation and covariance matrices as constraints.

use ergodic::draws::Flaw;
use ergodic::prelude::*;
use ergodic::{Error, Place};
use rand::RngExt;
use statrs::distribution::{Beta, ChiSquared, ContinuousCDF};

use super::constraints::unconstrained;
use super::harness::*;
use super::models::math::{cholesky, dot};

const IDENTITY: [f64; 9] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];

fn log_determinant(matrix: &[f64]) -> f64 {
    let size = matrix.len().isqrt();
    let factor = cholesky(size, |i, j| matrix[i * size + j]);
    factor.iter().map(|row| 2.0 * row[row.len() - 1].ln()).sum()
}

/// Two independent 3 × 3 matrices: a Wishart with 6 degrees of freedom and a unit scale, and the
/// correlations of another, which are LKJ(2).
struct Wisharts;

impl Wisharts {
    fn log_density(x: &[f64]) -> f64 {
        log_determinant(&x[..9]) - 0.5 * (x[0] + x[4] + x[8]) + log_determinant(&x[9..])
    }

    fn correlations(x: &[f64]) -> [f64; 9] {
        std::array::from_fn(|at| x[at] / (x[at / 3 * 4] * x[at % 3 * 4]).sqrt())
    }
}

impl Known for Wisharts {
    type Point = Vec<f64>;

    fn draw(&self, rng: &mut ChainRng) -> Vec<f64> {
        let mut wishart = || -> [f64; 9] {
            let rows = [(); 6].map(|()| [(); 3].map(|()| normal(rng)));
            std::array::from_fn(|at| rows.iter().map(|row| row[at / 3] * row[at % 3]).sum())
        };
        [wishart(), Self::correlations(&wishart())].concat()
    }

    fn uniforms(&self, x: &Vec<f64>, _: &mut ChainRng) -> Vec<f64> {
        let (chi, beta) = (ChiSquared::new(6.0).unwrap(), Beta::new(2.5, 2.5).unwrap());
        let below =
            [Self::correlations(x), Self::correlations(&x[9..])].map(|r| [r[3], r[6], r[7]]);
        let correlations = below.as_flattened().iter().map(|r| beta.cdf(0.5 * (r + 1.0)));
        correlations.chain([0, 4, 8].map(|at| chi.cdf(x[at]))).collect()
    }
}

#[test]
fn wishart_and_lkj_matrices_are_kept_and_reached() {
    let constraints = Constraints::new().covariance(3).correlation(3);
    let sampler = Constrained::new(constraints, Wisharts::log_density, Gibbs::new);
    assert_samples(&Wisharts, &sampler, IDENTITY.repeat(2), 12);
}

#[test]
fn the_jacobian_is_that_of_finite_differences_with_its_constant() {
    let rng = &mut ChainRng::new(1);
    for (size, diagonal) in [(1, true), (2, false), (2, true), (5, false), (5, true)] {
        let new = if diagonal { Constraints::covariance } else { Constraints::correlation };
        let density = unconstrained(new(Constraints::new(), size), |_: &[f64]| 0.0);
        let is_variable = |at: &usize| at % size < at / size + usize::from(diagonal);
        let entries: Vec<_> = (0..size * size).filter(is_variable).collect();
        let free: Vec<f64> = entries.iter().map(|_| rng.random_range(-1.0..1.0)).collect();
        let column = |index: usize| -> Vec<f64> {
            let [up, down] = [1e-5, -1e-5].map(|step| {
                let mut moved = free.clone();
                moved[index] += step;
                TargetDensity::natural_point(&density, &moved[..]).unwrap()
            });
            entries.iter().map(|&at| (up[at] - down[at]) / 2e-5).collect()
        };
        let columns: Vec<_> = (0..free.len()).map(column).collect();
        let products = columns.iter().flat_map(|a| columns.iter().map(move |b| (a, b)));
        let gram: Vec<f64> = products.map(|(a, b)| dot(a, b)).collect();
        let (found, expected) = (density.log_density(&free[..]), 0.5 * log_determinant(&gram));
        assert!((found - expected).abs() < 1e-6, "size {size}: {found} for {expected}");
    }
}

#[test]
fn a_gradient_may_be_put_on_either_triangle_or_both() {
    for [below, above] in [[1.0, 0.0], [0.0, 1.0], [0.3, 0.7]] {
        let wavy = |x: &[f64], gradient: &mut [f64]| {
            let term = |at: usize| {
                let (i, j) = (at / 4 % 4, at % 4);
                let weight = [above, 1.0, below][(i.cmp(&j) as i8 + 1) as usize];
                let (sin, cos) = (x[at] + (i * j + i + j) as f64).sin_cos();
                gradient[at] = weight * cos;
                weight * sin
            };
            (0..32).map(term).sum::<f64>()
        };
        let density = unconstrained(Constraints::new().correlation(4).covariance(4), wavy);
        let rng = &mut ChainRng::new(1);
        for _ in 0..20 {
            let free = [(); 16].map(|()| rng.random_range(-1.5..1.5));
            ergodic::verify::gradient(&density, &free).unwrap();
        }
    }
}

#[test]
fn a_run_that_records_a_constant_diagonal_converges() {
    let flat = |_: &[f64], _: &mut [f64]| 0.0;
    let constraints = || Constraints::new().correlation(3).correlation(1).covariance(0);
    let (run, start) = (Run::new().seed(1), [&IDENTITY[..], &[1.0]].concat());
    let outcomes = [
        run.sample(&Constrained::new(constraints(), flat, Auto::with_gradient), start.clone()),
        run.sample(&Constrained::new(constraints(), |_: &[f64]| 0.0, Auto::new), start),
    ];
    for draws in outcomes.map(Result::unwrap) {
        draws.check().unwrap();
        [3, 6, 7].into_iter().for_each(|at| assert_moments(&draws.summary()[at], 0.0, 0.5));
    }
}

#[test]
fn a_start_is_kept_in_any_units() {
    let start = vec![1e-200, 0.5, -0.3e-100, 0.5, 1e200, 0.2e100, -0.3e-100, 0.2e100, 1.0];
    let still = |free| RandomWalkMH::new(free).step_size(1e-300);
    let sampler = Constrained::new(Constraints::new().covariance(3), |_: &[f64]| 0.0, still);
    let points = Run::new()
        .warmup(0)
        .draws(1)
        .seed(1)
        .sample_points(&sampler, Starts::each([start.clone()]));
    for (found, given) in points.unwrap()[0][0].iter().zip(start) {
        assert!((found / given - 1.0).abs() < 1e-12, "{found} for {given}");
    }
}

#[test]
fn a_start_that_is_no_such_matrix_is_named() {
    let constraints = Constraints::new().covariance(3).correlation(3);
    let sampler = Constrained::new(constraints, Wisharts::log_density, Gibbs::new);
    let faults: [(&[usize], f64, usize, &str); 7] = [
        (&[4], 0.0, 4, "positive, on the diagonal"),
        (&[13], 1.1, 13, "1, on the diagonal"),
        (&[6], 0.1, 6, "mirror image"),
        (&[11], 0.1, 15, "mirror image"),
        (&[5], f64::NAN, 5, "finite"),
        (&[1, 3], 1.0, 3, "positive definite"),
        (&[10, 11, 12, 14, 15, 16], -0.6, 16, "positive definite"),
    ];
    for (entries, bad, coordinate, words) in faults {
        let mut start = IDENTITY.repeat(2);
        entries.iter().for_each(|&at| start[at] = bad);
        let error = Run::new().sample(&sampler, start).unwrap_err();
        let Error::InvalidValue { place, expected, .. } = &error else { panic!("{error}") };
        assert!(
            *place == Place::Start { chain: 0, coordinate } && expected.contains(words),
            "{error}"
        );
    }
    let huge =
        Constrained::new(Constraints::new().covariance(usize::MAX), standard_normal, Gibbs::new);
    assert!(matches!(Run::new().sample(&huge, vec![1.0]), Err(Error::LengthMismatch { .. })));
}

#[test]
fn nearly_singular_matrices_still_decompose_and_fail_the_verdict() {
    // LKJ(0) has no finite integral, so the chains wander to the edge.
    let density = |x: &[f64]| {
        assert!(log_determinant(x).is_finite() && x[1] == x[3] && x[4] == 1.0, "{x:?}");
        -log_determinant(x)
    };
    let wide = |free| RandomWalkMH::new(free).step_size(1.0);
    let sampler = Constrained::new(Constraints::new().correlation(3), density, wide);
    let draws =
        Run::new().warmup(0).draws(20_000).seed(1).sample(&sampler, IDENTITY.to_vec()).unwrap();
    let is_at_edge = |flaw: &Flaw| matches!(flaw, Flaw::AtEdge { .. });
    assert!(draws.summary().verdict().flaws().iter().any(is_at_edge));
}

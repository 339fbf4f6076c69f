//! Constrained samplers keep exact distributions, and speak in natural units.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ergodic::draws::Flaw;
use ergodic::prelude::*;
use ergodic::target::{DensityError, Unconstrained};
use ergodic::{Error, Place};
use rand::RngExt;
use statrs::distribution::{Beta, ContinuousCDF, Gamma};

use super::harness::*;

/// Gamma(3, 1), Beta(2, 0.7) on (−1, 3), Dirichlet(2, 0.5, 3), three sorted normals, 5 − Exp(1),
/// and Exp(1) − 2.
struct Medley;

impl Medley {
    const START: [f64; 10] = [1.0, 0.0, 0.2, 0.3, 0.5, -1.0, 0.0, 1.0, 4.0, 0.0];

    fn constraints() -> Constraints {
        let bounded = Constraints::new().positive(1).interval(1, -1.0, 3.0);
        bounded.simplex(3).ordered(3).below(1, 5.0).above(1, -2.0)
    }

    fn log_density(x: &[f64]) -> f64 {
        let bounded = 2.0 * x[0].ln() - x[0] + (x[1] + 1.0).ln() - 0.3 * (3.0 - x[1]).ln();
        let shares = x[2].ln() - 0.5 * x[3].ln() + 2.0 * x[4].ln();
        bounded + shares + standard_normal(&x[5..8]) + x[8] - x[9]
    }
}

impl Known for Medley {
    type Point = Vec<f64>;

    fn draw(&self, rng: &mut ChainRng) -> Vec<f64> {
        let mut sorted = [(); 3].map(|()| normal(rng));
        sorted.sort_by(f64::total_cmp);
        let mut gamma = |shape: f64| rng.sample(rand_distr::Gamma::new(shape, 1.0).unwrap());
        let [rate, a, b, below, above] = [3.0, 2.0, 0.7, 1.0, 1.0].map(&mut gamma);
        let weights = [2.0, 0.5, 3.0].map(gamma);
        let shares = weights.map(|weight| weight / weights.iter().sum::<f64>());
        [&[rate, 4.0 * a / (a + b) - 1.0][..], &shares, &sorted, &[5.0 - below, above - 2.0]]
            .concat()
    }

    fn uniforms(&self, x: &Vec<f64>, _: &mut ChainRng) -> Vec<f64> {
        let beta = |a, b, x| Beta::new(a, b).unwrap().cdf(x);
        vec![
            Gamma::new(3.0, 1.0).unwrap().cdf(x[0]),
            beta(2.0, 0.7, (x[1] + 1.0) / 4.0),
            beta(2.0, 3.5, x[2]),
            beta(0.5, 5.0, x[3]),
            beta(3.0, 2.5, x[4]),
            beta(1.0, 3.0, normal_cdf(x[5])),
            beta(2.0, 2.0, normal_cdf(x[6])),
            beta(3.0, 1.0, normal_cdf(x[7])),
            (x[8] - 5.0).exp(),
            (-x[9] - 2.0).exp(),
        ]
    }
}

/// The density that a constrained sampler is given.
pub fn unconstrained<T>(constraints: Constraints, density: T) -> Unconstrained<T> {
    let mut kept = None;
    let _ = Constrained::new(constraints, density, |free| {
        kept = Some(free);
        RandomWalkMH::new(standard_normal)
    });
    kept.unwrap()
}

fn walk<T: TargetDensity<[f64]>>(
    constraints: Constraints,
    density: T,
) -> Constrained<RandomWalkMH<Unconstrained<T>>> {
    Constrained::new(constraints, density, RandomWalkMH::new)
}

#[test]
fn every_kind_keeps_and_reaches_its_exact_distribution() {
    let sampler = Constrained::new(Medley::constraints(), Medley::log_density, Gibbs::new);
    assert_samples(&Medley, &sampler, Medley::START.to_vec(), 12);
}

#[test]
fn a_gradient_in_natural_units_drives_a_hamiltonian_sampler() {
    // Gamma(3, 1) and Dirichlet(2, 3, 5).
    let density = |x: &[f64], gradient: &mut [f64]| {
        let powers = [2.0, 1.0, 2.0, 4.0];
        (0..4).for_each(|i| gradient[i] += powers[i] / x[i]);
        gradient[0] -= 1.0;
        (0..4).map(|i| powers[i] * x[i].ln()).sum::<f64>() - x[0]
    };
    let sampler = Constrained::new(Constraints::new().positive(1).simplex(3), density, Nuts::new);
    let draws = Run::new().draws(2_000).seed(1).sample(&sampler, vec![1.0, 0.2, 0.4, 0.4]).unwrap();
    let summary = draws.summary();
    assert_moments(&summary[0], 3.0, 3.0_f64.sqrt());
    for (index, mean) in [(1, 0.2), (2, 0.3), (3, 0.5)] {
        assert_moments(&summary[index], mean, f64::sqrt(mean * (1.0 - mean) / 11.0));
    }
    assert!(draws.description().is_some() && draws.statistic("energy").is_some());
}

#[test]
fn gradients_match_finite_differences() {
    let wavy = |x: &[f64], gradient: &mut [f64]| {
        gradient.iter_mut().zip(x).zip(1..).for_each(|((g, x), k)| *g += (x + f64::from(k)).cos());
        x.iter().zip(1..).map(|(x, k)| (x + f64::from(k)).sin()).sum::<f64>()
    };
    let constraints = Medley::constraints().interval(2, 1.0, 4.0).ordered_above(2, 1.0);
    let density = unconstrained(constraints.below(1, -3.0).free(1).ordered(0).simplex(2), wavy);
    let rng = &mut ChainRng::new(1);
    for _ in 0..50 {
        let (free, mut gradient) = ([(); 16].map(|()| rng.random_range(-2.0..2.0)), [0.0; 16]);
        density.log_density_and_gradient(&free, &mut gradient);
        for (index, slope) in gradient.into_iter().enumerate() {
            let [up, down] = [1e-6, -1e-6].map(|step| {
                let mut moved = free;
                moved[index] += step;
                density.log_density_and_gradient(&moved, &mut [0.0; 16])
            });
            assert!(((up - down) / 2e-6 - slope).abs() < 1e-6, "coordinate {index} of {free:?}");
        }
    }
}

#[test]
fn huge_and_tiny_intervals_keep_their_precision() {
    let cases = [
        (-1e18, 3e18, 0.5, 1.0),
        (-f64::MAX, f64::MAX, 0.0, 1e100),
        (-1e30, f64::INFINITY, 0.0, 1e-3),
        (f64::NEG_INFINITY, 1e30, 0.0, 1e-3),
        (0.0, 1e300, 1e-100, 1e-102),
        (-1e300, 0.0, -1.0, 0.01),
        (1.0, 1.0 + 1e-10, 1.0 + 5e-11, 1e-12),
        (-1e-200, 1e-200, 0.0, 1e-202),
    ];
    for (lower, upper, mean, sd) in cases {
        let density = |x: &[f64]| standard_normal(&[(x[0] - mean) / sd]);
        let sampler = walk(Constraints::new().interval(1, lower, upper), density);
        let starts = Starts::each([-1.0, 0.0, 0.5, 2.0].map(|z| vec![mean + z * sd]));
        let run = Run::new().draws(3_000).seed(1);
        let draws = run.sample_with(&sampler, starts, |x| (x[0] - mean) / sd).unwrap();
        assert_moments(&draws.summary()[0], 0.0, 1.0);
    }
}

#[test]
fn points_that_round_onto_a_boundary_are_rejected_unseen() {
    let inside = |x: &[f64]| {
        let shares = x[2..5].iter().all(|&x| 0.0 < x && x < 1.0);
        x.iter().all(|x| x.is_finite())
            && x[0] > 0.0
            && 1.0 < x[1]
            && x[1] < 2.0
            && shares
            && x[5] < x[6]
    };
    // It cancels the Jacobian, so that the chains wander to every edge.
    let density = |x: &[f64]| {
        assert!(inside(x), "{x:?}");
        let gaps = [x[0], x[1] - 1.0, 2.0 - x[1], x[2], x[3], x[4], x[6] - x[5]];
        -gaps.iter().map(|gap| gap.ln()).sum::<f64>()
    };
    let constraints = Constraints::new().positive(1).interval(1, 1.0, 2.0).simplex(3).ordered(2);
    let sampler =
        Constrained::new(constraints, density, |free| RandomWalkMH::new(free).step_size(30.0));
    let start = vec![1.0, 1.5, 0.2, 0.3, 0.5, 1.0, 2.0];
    let chains =
        Run::new().warmup(0).draws(5_000).seed(1).sample_points(&sampler, start).unwrap().concat();
    assert!(chains.iter().all(|x| inside(x)));
    assert!(chains.iter().any(|x| x[0] < 1e-300) && chains.iter().any(|x| x[0] > 1e300));
}

#[test]
fn sparse_weights_keep_the_mass_in_their_corners() {
    let dirichlet = |x: &[f64]| -0.97 * (x[0].ln() + x[1].ln());
    let sampler = walk(Constraints::new().simplex(2), dirichlet);
    let run = Run::new().draws(5_000).seed(1);
    let draws = run.sample_with(&sampler, vec![0.5; 2], |x| f64::from(x[1] < 1e-20)).unwrap();
    // Near 0 the distribution function is a power.
    let (found, share) =
        (&draws.summary()[0], Beta::new(0.03, 0.03).unwrap().cdf(1e-10) * 0.1_f64.powf(0.3));
    assert!((found.mean - share).abs() < 5.0 * found.mcse_mean.unwrap(), "{share}: {found:?}");
}

#[test]
fn a_start_that_breaks_a_constraint_is_named() {
    let sampler = walk(Medley::constraints(), Medley::log_density);
    let faults = [(0, 0.0), (1, 3.0), (1, -1.5), (3, -0.1), (4, 0.6), (6, -1.0), (7, f64::NAN)];
    for (index, bad) in faults.into_iter().chain([(8, 5.0), (9, f64::INFINITY)]) {
        let mut starts = [Medley::START.to_vec(), Medley::START.to_vec()];
        starts[1][index] = bad;
        let error = Run::new().sample(&sampler, Starts::each(starts)).unwrap_err();
        let Error::InvalidValue { place, value, .. } = error else { panic!("{error}") };
        assert_eq!(place, Place::Start { chain: 1, coordinate: index });
        assert_eq!(value.to_bits(), bad.to_bits());
    }
    let outcome = Run::new().sample(&sampler, vec![1.0; 9]);
    assert!(matches!(outcome, Err(Error::LengthMismatch { expected: 10, found: 9, .. })));
}

#[test]
fn impossible_constraints_are_refused() {
    let new = Constraints::new;
    let cases = [
        (new().interval(1, 1.0, 1.0), "a lower bound is 1.0"),
        (new().above(1, f64::NAN), "a lower bound is NaN"),
        (new().below(1, f64::NAN), "an upper bound is NaN"),
        (new().simplex(1), "the size of a simplex is 1;"),
        (new().free(usize::MAX).free(2), "the constrained start has length 1"),
    ];
    for (constraints, message) in cases {
        let error = Run::new().sample(&walk(constraints, standard_normal), vec![1.0]).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
    }
}

#[test]
fn points_in_messages_are_in_natural_units() {
    let first = |point: &str| point[1..].split([',', ']']).next().unwrap().parse::<f64>().unwrap();
    for dimension in [1, 40] {
        let sample = |beyond: f64, start: f64| {
            let density = move |x: &[f64]| if x[0] > 102.0 { beyond } else { 0.0 };
            let sampler = walk(Constraints::new().interval(dimension, 100.0, 103.0), density);
            Run::new().warmup(100).draws(10).seed(1).sample(&sampler, vec![start; dimension])
        };
        let point = sample(f64::NAN, 101.0).unwrap().tally().first_nan.unwrap();
        assert!(first(&point) > 102.0 && point.ends_with('…') == (dimension == 40), "{point}");
        let outcome = sample(f64::INFINITY, 101.0);
        assert!(
            matches!(outcome, Err(Error::InfiniteDensity { point, .. }) if first(&point) > 102.0)
        );
        let outcome = sample(f64::NAN, 102.7);
        assert!(
            matches!(outcome, Err(Error::InvalidStart { point, .. }) if first(&point) == 102.7)
        );
    }
    let flat = walk(Constraints::new().simplex(2).free(1), |_: &[f64]| 0.0);
    let outcome = Run::new().seed(1).sample(&flat, vec![0.5, 0.5, 0.0]);
    assert!(matches!(outcome, Err(Error::Unconfined { coordinate: 2, .. })));
    let flat = walk(Constraints::new().simplex(2).positive(1), |_: &[f64]| 0.0);
    let outcome = Run::new().seed(1).sample(&flat, vec![0.5, 0.5, 1.0]);
    assert!(matches!(outcome, Err(Error::Unconfined { coordinate: 2, .. })), "{outcome:?}");
}

#[test]
fn chains_are_evaluated_together_and_threads_change_nothing() {
    struct Batched<'a>(&'a AtomicUsize);

    impl TargetDensity<[f64]> for Batched<'_> {
        fn log_density(&self, x: &[f64]) -> f64 {
            Medley::log_density(x)
        }

        fn try_log_densities(&self, points: &[&[f64]], results: &mut [Result<f64, DensityError>]) {
            self.0.fetch_max(points.len(), Relaxed);
            results
                .iter_mut()
                .zip(points)
                .for_each(|(result, x)| *result = self.try_log_density(x));
        }
    }

    let widest = AtomicUsize::new(0);
    let sampler = walk(Medley::constraints(), Batched(&widest));
    let run = Run::new().chains(7).warmup(100).draws(100).seed(1);
    let on =
        |threads| run.clone().threads(threads).sample(&sampler, Medley::START.to_vec()).unwrap();
    assert_eq!(on(1), on(7));
    assert_eq!(widest.load(Relaxed), 4);
}

#[test]
fn a_constrained_sampler_is_a_gibbs_block() {
    let joint = |x: &Vec<f64>| Medley::log_density(x);
    let sweep = Gibbs::from_conditionals().block(
        |x: &mut Vec<f64>| &mut x[2..5],
        joint,
        |given| walk(Constraints::new().simplex(3), given),
    );
    let run = Run::new().draws(5_000).seed(1);
    let draws = run.sample_with(&sweep, Medley::START.to_vec(), |x| x[2]).unwrap();
    assert_moments(&draws.summary()[0], 2.0 / 5.5, (2.0 * 3.5 / 6.5_f64).sqrt() / 5.5);
}

#[test]
fn mass_beyond_the_last_numbers_fails_the_verdict() {
    let (unit, positive) =
        (Constraints::new().interval(1, 0.0, 1.0), Constraints::new().positive(1));
    let run = |constraints: &Constraints, density: fn(&[f64]) -> f64| {
        Run::new()
            .seed(1)
            .sample(&Constrained::new(constraints.clone(), density, Auto::new), vec![0.5])
    };
    let outcomes = [
        run(&unit, |x| -0.95 * (x[0].ln() + (-x[0]).ln_1p())),
        run(&unit, |x| -x[0].ln() + 9.0 * (-x[0]).ln_1p()),
        run(&positive, |x| -x[0].ln()),
        run(&positive, |x| -0.999 * x[0].ln() - 0.001 * x[0]),
    ];
    for outcome in outcomes {
        assert!(
            matches!(outcome, Err(Error::Biased { .. } | Error::Unconfined { .. })),
            "{outcome:?}"
        );
    }
    let jeffreys = run(&unit, |x| -0.5 * (x[0].ln() + (-x[0]).ln_1p())).unwrap();
    assert_moments(&jeffreys.summary()[0], 0.5, 0.125_f64.sqrt());
}

#[test]
fn ordered_coordinates_that_round_onto_each_other_fail_the_verdict() {
    // About a sixth of the gap's mass is below 1e-16.
    let density = |x: &[f64]| -0.5 * x[0] * x[0] - 0.95 * (x[1] - x[0]).ln() - (x[1] - x[0]);
    let sampler = Constrained::new(Constraints::new().ordered(2), density, Auto::new);
    let draws = Run::new().draws(4_000).seed(1).sample(&sampler, vec![1.0, 2.0]).unwrap();
    let is_at_edge = |flaw: &Flaw| matches!(flaw, Flaw::AtEdge { .. });
    assert!(draws.summary().verdict().flaws().iter().any(is_at_edge));
}

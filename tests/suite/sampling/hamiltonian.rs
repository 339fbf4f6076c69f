//! `Nuts`, `Hmc` and `Auto::with_gradient`.

use ergodic::draws::Flaw;
use ergodic::prelude::*;
use ergodic::verify::Invariance;
use ergodic::{Error, Result};
use rand::RngExt;

use super::harness::*;

type Gradient = fn(&[f64], &mut [f64]) -> f64;

fn by_all<T>(run: &Run, target: T, start: &[f64]) -> [Result<Draws>; 3]
where
    T: GradientDensity + Copy + Sync,
{
    [
        run.sample(&Auto::with_gradient(target), start.to_vec()),
        run.sample(&Nuts::new(target), start.to_vec()),
        run.sample(&Hmc::new(target), start.to_vec()),
    ]
}

fn run(draws: usize) -> Run {
    Run::new().draws(draws).seed(1)
}

fn standard(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.iter_mut().zip(x).for_each(|(g, x)| *g = -x);
    standard_normal(x)
}

fn pair(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.copy_from_slice(&[(0.9 * x[1] - x[0]) / 0.19, (0.9 * x[0] - x[1]) / 0.19]);
    Pair::log_density(x)
}

fn funnel(x: &[f64], gradient: &mut [f64]) -> f64 {
    let (precision, others) = ((-x[0]).exp(), (x.len() - 1) as f64);
    gradient.iter_mut().zip(x).for_each(|(g, x)| *g = -precision * x);
    let spread = precision * standard_normal(&x[1..]);
    gradient[0] = -x[0] / 9.0 - 0.5 * others - spread;
    -x[0] * x[0] / 18.0 - 0.5 * others * x[0] + spread
}

fn sloped(line: Line, slope: fn(f64) -> f64) -> impl Fn(&[f64], &mut [f64]) -> f64 + Copy {
    move |x, gradient| {
        gradient[0] = slope(x[0]);
        (line.log_density)(x)
    }
}

/// The logarithm of an exponential: skewed, with one tail that grows ever stiffer.
const GUMBEL: Line = Line {
    log_density: |x| x[0] - x[0].exp(),
    quantile: |p| (-(1.0 - p).ln()).ln(),
    cdf: |x| 1.0 - (-x.exp()).exp(),
};

const FLAT: Line = Line {
    log_density: |x| f64::from(x[0].abs() < 1.0).ln(),
    quantile: |p| 2.0 * p - 1.0,
    cdf: |x| 0.5 * (x + 1.0),
};

#[track_caller]
fn assert_exact<K: Known<Point = Vec<f64>> + Sync>(
    known: &K,
    target: impl GradientDensity + Copy + Sync,
) {
    let tuned = Invariance::new().points(40_000).steps(3).warmup(200);
    let misfits = [
        drift(known, &Nuts::new(target).step_size(0.7).max_depth(4)),
        drift(known, &Hmc::new(target).step_size(0.7).steps(3)),
        drift_in(&tuned, known, &Auto::with_gradient(target)),
        drift_in(&tuned, known, &Nuts::new(target).max_depth(5)),
        drift_in(&tuned, known, &Hmc::new(target)),
    ];
    assert!(misfits.iter().all(|&misfit| misfit <= 1.0), "{misfits:?}");
}

#[test]
fn skewed_bounded_and_heavy_tailed_targets_are_kept() {
    assert_exact(&Pair, pair);
    assert_exact(&GUMBEL, sloped(GUMBEL, |x| 1.0 - x.exp()));
    assert_exact(&EXPONENTIAL, sloped(EXPONENTIAL, |_| -1.0));
    assert_exact(&FLAT, sloped(FLAT, |_| 0.0));
    assert_exact(&CAUCHY, sloped(CAUCHY, |x| -2.0 * x / (1.0 + x * x)));
}

#[test]
fn chains_from_one_start_reach_a_skewed_target() {
    let target = sloped(GUMBEL, |x| 1.0 - x.exp());
    assert!(remainder(&GUMBEL, &Auto::with_gradient(target), vec![20.0], 40) <= 1.0);
}

#[test]
fn leaving_the_support_is_counted_apart_from_divergences() {
    let gamma: Gradient = |x, gradient| {
        gradient[0] = 2.0 / x[0] - 1.0;
        2.0 * x[0].ln() - x[0]
    };
    for draws in by_all(&run(10_000), gamma, &[1.0]).map(Result::unwrap) {
        assert_moments(&draws.summary()[0], 3.0, 3.0_f64.sqrt());
        assert!(draws.view().iter().all(|&x| x > 0.0));
        assert!(draws.tally().nans > 100 * draws.tally().divergences.max(1));
        draws.check().unwrap();
    }
    for draws in by_all(&run(5_000), sloped(FLAT, |_| 0.0), &[0.0]).map(Result::unwrap) {
        assert_moments(&draws.summary()[0], 0.0, 3.0_f64.sqrt().recip());
        assert_eq!(draws.tally().divergences, 0);
    }
}

#[test]
fn bad_starts_and_densities_are_named() {
    for outcome in by_all(&run(10), sloped(EXPONENTIAL, |_| -1.0), &[-5.0]) {
        assert!(
            matches!(outcome, Err(Error::InvalidStart { chain: 0, point, .. }) if point == "[-5.0]")
        );
    }
    for outcome in by_all(&run(10), sloped(CAUCHY, |x| x / x), &[0.0]) {
        let message =
            "coordinate 0 of the gradient at the start of chain 0 is NaN; it must be finite";
        assert_eq!(outcome.unwrap_err().to_string(), message);
    }
    let spike: Gradient =
        |x, gradient| if x[0] > 2.0 { f64::INFINITY } else { standard(x, gradient) };
    for outcome in by_all(&run(1_000), spike, &[0.0]) {
        assert!(matches!(outcome, Err(Error::InfiniteDensity { .. })));
    }
    for outcome in by_all(&Run::new().seed(1), |_: &[f64], _: &mut [f64]| 0.0, &[0.0]) {
        assert!(matches!(outcome, Err(Error::Unconfined { coordinate: 0, .. })), "{outcome:?}");
    }
}

#[test]
fn bad_settings_are_refused() {
    let nuts = || Nuts::new(standard);
    let bad = [
        nuts().step_size(0.0),
        nuts().step_size(f64::NAN),
        nuts().max_depth(0),
        nuts().max_depth(usize::MAX),
        nuts().acceptance(1.0),
    ];
    for sampler in bad {
        assert!(matches!(
            run(10).sample(&sampler, vec![0.0]),
            Err(Error::InvalidValue { .. } | Error::InvalidCount { .. })
        ));
    }
    assert!(run(10).sample(&Hmc::new(standard).steps(0), vec![0.0]).is_err());
}

#[test]
fn any_length_of_warm_up_runs_from_the_mode() {
    for warmup in [0, 1, 5, 19, 2_000] {
        for draws in by_all(&run(3_000).warmup(warmup), standard, &[0.0; 3]) {
            assert_moments(&draws.unwrap().summary()[2], 0.0, 1.0);
        }
    }
}

#[test]
fn no_scale_or_distance_is_favoured() {
    let (means, sds) = ([0.0, 0.0, 1e9, -3e-60], [1e-8, 1e8, 0.1, 1e-62]);
    let target = |x: &[f64], gradient: &mut [f64]| {
        let z: [f64; 4] = std::array::from_fn(|i| (x[i] - means[i]) / sds[i]);
        (0..4).for_each(|i| gradient[i] = -z[i] / sds[i]);
        standard_normal(&z)
    };
    for draws in by_all(&run(2_000), target, &[1.0; 4]) {
        let summary = draws.unwrap().summary();
        (0..4).for_each(|i| assert_moments(&summary[i], means[i], sds[i]));
    }
}

#[test]
fn the_geometry_suits_the_target() {
    // Every coordinate shares a factor of sd 2, which is one long direction.
    let factor: Gradient = |x, gradient| {
        let shared = 4.0 * x.iter().sum::<f64>() / (1.0 + 4.0 * x.len() as f64);
        gradient.iter_mut().zip(x).for_each(|(g, x)| *g = shared - x);
        0.5 * x.iter().zip(gradient).map(|(x, g)| x * *g).sum::<f64>()
    };
    let cases: [(Gradient, usize, &str, f64); 3] = [
        (standard, 30, "a scale for each coordinate", 1.0),
        (factor, 30, "a dense covariance", 5.0),
        (factor, 400, "correlations of rank", 5.0),
    ];
    for (target, dimension, geometry, variance) in cases {
        let draws = run(500).sample(&Auto::with_gradient(target), vec![1.0; dimension]).unwrap();
        let said = draws.description().unwrap();
        assert!(said.contains("quarter turns") && said.contains(geometry), "{said}");
        assert!(draws.tally().evaluations < 5 * 2_000, "{:?}", draws.tally());
        assert_moments(&draws.summary()[7], 0.0, variance.sqrt());
    }
}

#[test]
fn paths_on_a_normal_notice_that_they_have_turned() {
    let rng = &mut ChainRng::new(1);
    let start: Vec<f64> = (0..200).map(|_| normal(rng)).collect();
    for hundredths in 5..=50 {
        let sampler = Nuts::new(standard).step_size(f64::from(hundredths) / 100.0);
        let draws = run(10).chains(1).warmup(0).sample(&sampler, start.clone()).unwrap();
        assert!(draws.statistic("tree_depth").unwrap().iter().all(|&depth| depth < 9.0));
    }
}

#[test]
fn statistics_describe_each_draw() {
    let sampler = Nuts::new(standard).step_size(0.01).max_depth(3);
    let draws = run(50).warmup(0).sample(&sampler, vec![0.5; 40]).unwrap();
    let statistic = |name| draws.statistic(name).unwrap();
    assert!(statistic("tree_depth").iter().all(|&depth| depth == 3.0));
    assert_eq!(draws.tally().evaluations, statistic("leapfrog_steps").sum() as u64 + 4);
    assert_eq!(draws.tally().cut_short, 200);
    let last: Vec<f64> = (0..40).map(|i| draws.view()[[3, 49, i]]).collect();
    assert_eq!(statistic("log_density")[[3, 49]], standard_normal(&last));
    assert!(
        (&statistic("energy") + &statistic("log_density")).iter().all(|&kinetic| kinetic > 0.0)
    );
}

#[test]
fn divergences_fail_the_verdict_and_end_an_open_run() {
    let sampler = Nuts::new(funnel).step_size(0.8);
    let outcome = Run::new().seed(1).sample(&sampler, vec![0.5; 10]);
    let Err(Error::Biased { verdict, draws, .. }) = outcome else { panic!("{outcome:?}") };
    let count = draws.statistic("divergent").unwrap().sum() as u64;
    assert!(
        verdict
            .flaws()
            .iter()
            .any(|flaw| matches!(flaw, Flaw::Divergences { count: said, .. } if *said == count))
    );
    assert!(draws.summary().to_string().contains(&format!("{count} diverged")));
}

#[test]
fn pooling_hides_no_mode() {
    let modes: Gradient = |x, gradient| standard(&[x[0] - 20.0_f64.copysign(x[0])], gradient);
    let starts = Starts::each([-20.0, 20.0, 20.0, 20.0].map(|x| vec![x]));
    let sampler = Auto::with_gradient(modes).search_for_modes(false);
    let summary = run(500).sample(&sampler, starts).unwrap().summary();
    assert!(summary[0].r_hat.unwrap() > 1.3);
    assert!(summary.to_string().starts_with("NOT converged: the chains disagree"));
}

#[test]
fn chains_spread_out_from_a_shared_start() {
    // The start is well inside one mode, and a quarter of the points within reach are in the other.
    let modes: Gradient = |x, gradient| {
        let z = (x[0] - 1.0_f64.copysign(x[0])) / 0.15;
        gradient[0] = -z / 0.15;
        -0.5 * z * z
    };
    let draws = run(20).chains(64).sample(&Nuts::new(modes), vec![1.0]).unwrap();
    assert!(draws.view()[[0, 19, 0]] > 0.0 && draws.view().iter().any(|&x| x < 0.0));
}

#[test]
fn draws_do_not_depend_on_the_thread_count() {
    let start: Vec<f64> = ChainRng::new(1).random_iter().take(5).collect();
    let on =
        |threads| by_all(&run(100).chains(5).threads(threads), funnel, &start).map(Result::unwrap);
    assert_eq!(on(1), on(3));
}

//! Tempering with other inner samplers, and of points that are not real vectors.

use ergodic::Result;
use rand::RngExt;

use super::*;

#[test]
fn any_inner_sampler_weighs_far_modes() {
    let sloped = |x: &[f64], gradient: &mut [f64]| {
        let far = 1.0 / (1.0 + (800.0 - 40.0 * x[0]).exp() / 4.0);
        gradient.copy_from_slice(&[40.0 * far - x[0], -x[1]]);
        two_modes(x)
    };
    let (run, start) = (Run::new().seed(1), || vec![0.0; 2]);
    let outcomes: [Result<Draws>; 4] = [
        run.sample(&ParallelTempering::new(two_modes).sampler(RandomWalkMH::new), start()),
        run.sample(&ParallelTempering::new(two_modes).sampler(Auto::new), start()),
        run.sample(&ParallelTempering::with_gradient(sloped), start()),
        run.sample(&ParallelTempering::with_gradient(sloped).sampler(Nuts::new), start()),
    ];
    for summary in outcomes.map(|draws| draws.unwrap().summary()) {
        assert_moments(&summary[0], 32.0, 257_f64.sqrt());
        assert_moments(&summary[1], 0.0, 1.0);
    }
}

/// Flips of the spins of a `SIDE` × `SIDE` Ising model, at inverse temperature `beta`.
fn flips<const SIDE: usize>(beta: f64) -> impl Sampler<Point = Vec<i8>, State: Clone + Send> {
    LocalMetropolis::new(
        move |spins: &[i8]| beta * agreement::<SIDE>(spins),
        |_: &Vec<i8>, rng| rng.random_range(0..SIDE * SIDE),
        move |spins, &site| -2.0 * beta * bonds::<SIDE>(spins, site),
        |spins, site| spins[site] = -spins[site],
    )
    .moves(SIDE * SIDE)
}

fn bonds<const SIDE: usize>(spins: &[i8], site: usize) -> f64 {
    let at = |down, right| spins[(site / SIDE + down) % SIDE * SIDE + (site + right) % SIDE];
    f64::from(spins[site] * (at(0, 1) + at(0, SIDE - 1) + at(1, 0) + at(SIDE - 1, 0)))
}

fn agreement<const SIDE: usize>(spins: &[i8]) -> f64 {
    (0..SIDE * SIDE).map(|site| 0.5 * bonds::<SIDE>(spins, site)).sum()
}

fn magnetisation(spins: &[i8]) -> f64 {
    spins.iter().map(|&spin| f64::from(spin)).sum::<f64>() / spins.len() as f64
}

#[test]
fn a_cold_lattice_visits_both_of_its_phases() {
    let log_ratio = |spins: &[i8]| 0.6 * agreement::<16>(spins);
    let sampler = ParallelTempering::from_family(log_ratio, |beta| flips::<16>(0.6 * beta));
    let run = Run::new().warmup(1_000).draws(3_000).seed(1);
    let draws = run.sample_with(&sampler, vec![1; 256], |spins| magnetisation(spins)).unwrap();
    let found = &draws.summary()[0];
    assert!(
        found.mean.abs() < 5.0 * found.mcse_mean.unwrap() && found.mcse_mean < Some(0.15),
        "{found:?}"
    );
    // Onsager's spontaneous magnetisation is 0.9736.
    assert!((found.mean.hypot(found.sd) - 0.9736).abs() < 0.005, "{found:?}");
}

#[test]
fn a_small_lattice_matches_the_sum_over_its_states() {
    let state = |bits: u32| Vec::from_iter((0..16).map(|site| 1 - 2 * (bits >> site & 1) as i8));
    let log_ratio = |spins: &[i8]| 0.4 * agreement::<4>(spins);
    let all: Vec<f64> = (0..1 << 16).map(|bits| log_ratio(&state(bits))).collect();
    let moment = |power| all.iter().map(|v| v.powi(power) * v.exp()).sum::<f64>();
    let mean = moment(1) / moment(0);

    let run = Run::new().seed(1);
    let sampler = ParallelTempering::from_family(log_ratio, |beta| flips::<4>(0.4 * beta));
    let draws = run.sample_with(&sampler, state(0), |spins| log_ratio(spins)).unwrap();
    assert_moments(&draws.summary()[0], mean, (moment(2) / moment(0) - mean * mean).sqrt());

    let mismatched = ParallelTempering::from_family(log_ratio, flips::<4>);
    let error = run.sample_with(&mismatched, state(1), |spins| log_ratio(spins)).unwrap_err();
    assert!(error.to_string().contains("`log_ratio`"), "{error}");
}

#[cfg(feature = "serde")]
#[test]
fn a_family_of_local_moves_resumes_to_the_same_draws() -> Result<()> {
    let local = |beta: f64| {
        let change = move |x: &f64, by: &f64| beta * (x * x - (x + by).powi(2));
        let by = |_: &f64, rng: &mut ChainRng| rng.random_range(-1.0..1.0);
        LocalMetropolis::new(move |x: &f64| -beta * x * x, by, change, |x, by| *x += by)
    };
    let sampler = ParallelTempering::from_family(|x: &f64| -x * x, local);
    let (folder, run) = (tempfile::tempdir()?, |draws| Run::new().warmup(50).draws(draws).seed(1));
    let saved = |draws| {
        run(draws).prepare(&sampler, 0.5)?.sample_with_checkpoint(folder.path().join("run"))
    };
    drop(saved(10)?);
    assert_eq!(saved(20)?.into_draws(), run(20).sample(&sampler, 0.5)?);
    Ok(())
}

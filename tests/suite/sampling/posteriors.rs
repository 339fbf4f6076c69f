//! Published posteriors, and synthetic targets with known moments.
//!
//! Each run must agree with its reference, in every mean and sd, or say that it has not converged.
//! If Monte Carlo errors are normal, a correct sampler breaks that rule in one run of 100,000.

use ergodic::prelude::*;
use ergodic::{Error, verify};

use super::models::{Model, POSTERIORS, SYNTHETIC};

const FALSE_ALARM: f64 = 1e-5;
const SEEDS: u64 = 3;

/// Their curvature varies too much for one step size or one proposal, so a default run may miss a
/// part of them and refuse. It must still have found the rest.
const UNEVEN: [&str; 4] = ["gp_pois_regr", "funnel", "banana", "centred_schools"];

/// How many of a model's runs must converge.
fn needed(name: &str, seeds: u64) -> u64 {
    match name {
        _ if UNEVEN.contains(&name) => 0,
        // In about one run of twenty the chains do not all find the mass, and the verdict says so.
        "low_dim_gauss_mix" => 1,
        _ => seeds,
    }
}

fn agrees(names: &[&str], seeds: u64, draws: usize, sample: Sample) {
    for name in names {
        let refusals = refusals(name, seeds, draws, sample);
        assert!(seeds - refusals.len() as u64 >= needed(name, seeds), "{name}: {refusals:#?}");
    }
}

/// Checks each run's draws, and returns the verdicts of those that have not converged.
fn refusals(name: &str, seeds: u64, draws: usize, sample: Sample) -> Vec<String> {
    let model = &Model::named(name);
    let (reference, mut refusals) = (model.reference(), Vec::new());
    for seed in 1..=seeds {
        let (run, starts) = (Run::new().draws(draws).seed(seed), model.starts(4, seed));
        let outcome = sample(model, run, Starts::each(starts));
        let (draws, refusal) = match outcome {
            Ok(draws) => (draws.clone(), draws.check().err().map(|error| error.to_string())),
            Err(error @ (Error::BudgetSpent { .. } | Error::Biased { .. })) => {
                let refusal = Some(error.to_string());
                (error.into_draws().unwrap(), refusal)
            }
            Err(error) => panic!("{name}, seed {seed}: {error}"),
        };
        let quantities = model.quantities(draws.view()).unwrap();
        let tolerance = reference.tolerance(FALSE_ALARM);
        if refusal.is_none() {
            let miss = reference.worst_miss(&quantities);
            assert!(
                miss.errors < tolerance,
                "{name}, seed {seed}, passed but is {miss} errors off"
            );
        } else if UNEVEN.contains(&name) {
            // Leaving out up to half of the mass moves a mean by at most one sd.
            for (known, found) in reference.0.iter().zip(quantities.summary().parameters()) {
                let allowed = known.sd + tolerance * found.mcse_mean.unwrap();
                assert!(
                    (found.mean - known.mean).abs() < allowed,
                    "{name}, seed {seed}: {found:?}"
                );
            }
        }
        refusals.extend(refusal.map(|refusal| format!("seed {seed}: {refusal}")));
    }
    refusals
}

type Sample = fn(&Model, Run, Starts<Vec<f64>>) -> ergodic::Result<Draws>;

const AUTO_GRADIENT: Sample = |model, run, starts| run.sample(&Auto::with_gradient(model), starts);
const NUTS: Sample = |model, run, starts| run.sample(&Nuts::new(model), starts);

#[test]
#[ignore = "needs ERGODIC_DATA"]
fn auto_with_a_gradient_agrees_with_posteriordb() {
    agrees(&POSTERIORS, SEEDS, 2_500, AUTO_GRADIENT);
}

#[test]
#[ignore = "needs ERGODIC_DATA"]
fn nuts_agrees_with_posteriordb() {
    agrees(&POSTERIORS, SEEDS, 2_500, NUTS);
}

/// A run of a set length cannot tune again, so its first step must be short enough.
#[test]
#[ignore = "needs ERGODIC_DATA"]
fn nuts_of_a_set_length_converges_on_the_non_centred_schools() {
    let refusals = refusals("eight_schools_noncentered", 30, 2_500, NUTS);
    // At a true rate of one in 100, three or more are refused for one choice of seeds in 300.
    assert!(refusals.len() <= 2, "{refusals:#?}");
}

#[test]
#[ignore = "needs ERGODIC_DATA"]
fn auto_without_a_gradient_agrees_with_posteriordb() {
    // How long it needs varies much from seed to seed, so it chooses its own length.
    agrees(&POSTERIORS, SEEDS, 1, |model, run, starts| {
        run.until_ess(1_500.0).max_steps(100_000).sample(&Auto::new(model), starts)
    });
}

#[test]
#[ignore = "slow"]
fn auto_with_a_gradient_agrees_with_synthetic_targets() {
    agrees(&SYNTHETIC, 1, 2_000, AUTO_GRADIENT);
}

#[test]
#[ignore = "needs ERGODIC_DATA"]
fn short_steps_converge_on_uneven_curvature() {
    let careful: Sample =
        |model, run, starts| run.sample(&Nuts::new(model).acceptance(0.99), starts);
    for name in ["gp_pois_regr", "banana"] {
        assert_eq!(refusals(name, SEEDS, 5_000, careful), [""; 0], "{name}");
    }
}

/// Both forms of the density agree, and the gradient is written whole and is right.
fn check_gradient(name: &str) {
    let model = &Model::named(name);
    for x in model.starts(if model.dimension > 100 { 1 } else { 3 }, 1) {
        let mut gradient = vec![f64::NAN; x.len()];
        let value = model.log_density_and_gradient(&x, &mut gradient);
        assert!((value - model.log_density(&x)).abs() <= 1e-12 * value.abs(), "{name}");
        assert!(gradient.iter().all(|slope| slope.is_finite()), "{name}");
        verify::gradient(&model, &x).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

#[test]
fn synthetic_gradients_match_finite_differences() {
    SYNTHETIC.into_iter().for_each(check_gradient);
}

#[test]
#[ignore = "needs ERGODIC_DATA"]
fn published_gradients_match_finite_differences() {
    POSTERIORS.into_iter().for_each(check_gradient);
}

/// The centred form seldom converges, so no run would show a fault in its reference.
#[test]
#[ignore = "needs ERGODIC_DATA"]
fn quadrature_on_eight_schools_agrees_with_posteriordb() {
    let [exact, drawn] =
        ["centred_schools", "eight_schools_noncentered"].map(|name| Model::named(name).reference());
    let tolerance = drawn.tolerance(FALSE_ALARM);
    for (exact, drawn) in exact.0.iter().zip(&drawn.0) {
        assert!((exact.mean - drawn.mean).abs() < tolerance * drawn.mcse_mean, "{}", drawn.name);
        assert!((exact.sd - drawn.sd).abs() < tolerance * drawn.mcse_sd, "{}", drawn.name);
    }
}

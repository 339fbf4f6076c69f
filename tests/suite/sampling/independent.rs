//! Rejection sampling and importance resampling.

use ergodic::prelude::*;
use ergodic::{Error, Result};
use rand::RngExt;

use super::harness::*;

#[test]
fn both_reach_a_known_distribution() -> Result<()> {
    let (target, rng) = (EXPONENTIAL.log_density, &mut ChainRng::new(1));
    let draw = |rng: &mut ChainRng| CAUCHY.draw(rng);
    let accepted = Rejection::new(target, draw, CAUCHY.log_density, 0.0).sample(20_000, rng)?;
    assert!(misfit(&EXPONENTIAL, &accepted.points) <= 1.0);

    // With 100 proposals for each draw, few are picked twice and the draws are all but independent.
    let weighted = Importance::new(target, draw, CAUCHY.log_density).sample(500_000, rng)?;
    assert!(misfit(&EXPONENTIAL, &weighted.resample(5_000, rng)?) <= 1.0);
    Ok(())
}

#[test]
fn rejection_checks_its_bound_and_reports_its_waste() -> Result<()> {
    let beta = |x: &f64| (6.0 * x * (1.0 - x)).ln();
    let under = |bound: f64| Rejection::new(beta, |rng| rng.random::<f64>(), |_| 0.0, bound.ln());
    let rng = &mut ChainRng::new(1);

    let first = rng.clone().random::<f64>();
    assert!(beta(&first) > 0.01_f64.ln());
    let outcome = under(0.01).sample(10, rng);
    assert!(
        matches!(outcome, Err(Error::BoundViolated { point, .. }) if point == first.to_string())
    );
    assert!(matches!(under(1.0).sample(100, rng), Err(Error::BoundViolated { .. })));

    // Five standard errors: √(p²(1 − p)/n) and √((μ₄ − σ⁴)/n) with μ₄ = 3/560.
    let accepted = under(1.5).sample(100_000, rng)?;
    assert!((accepted.acceptance() - 2.0 / 3.0).abs() < 5.0 * 0.001_22);
    let variance = accepted.points.iter().map(|x| (x - 0.5).powi(2)).sum::<f64>() / 1e5;
    assert!((variance - 0.05).abs() < 5.0 * 0.000_17);

    let hopeless = under(1e300).max_attempts(1_000).sample(1, rng);
    assert!(matches!(hopeless, Err(Error::Undetermined { .. })));
    assert!(hopeless.unwrap_err().to_string().contains("1000 proposals in a row were rejected"));
    assert!(matches!(under(f64::NAN).sample(1, rng), Err(Error::InvalidValue { .. })));
    assert!(matches!(under(1.5).sample(usize::MAX, rng), Err(Error::TooLarge { .. })));
    Ok(())
}

#[test]
fn bad_log_weights_never_collapse_onto_one_point() -> Result<()> {
    let weigh = |logs: [f64; 3]| Weighted::new(vec![0, 1, 2], logs.to_vec());
    let error = weigh([0.0, f64::NAN, 3.0_f64.ln()]).unwrap_err();
    assert!(error.to_string().starts_with("entry 1 of the log weights is NaN"));
    assert!(weigh([f64::NEG_INFINITY; 3]).is_err() && weigh([0.0, f64::INFINITY, 0.0]).is_err());

    let weighted = weigh([-1e4, f64::NEG_INFINITY, -1e4 + 3.0_f64.ln()])?;
    approx::assert_abs_diff_eq!(weighted.weights(), &[0.25, 0.0, 0.75][..], epsilon = 1e-11);
    approx::assert_abs_diff_eq!(weighted.ess(), 1.6, epsilon = 1e-11);
    let picks = weighted.resample_anyway(10_000, &mut ChainRng::new(1))?;
    assert!(misfit(&Table(vec![(0, 1.0), (2, 3.0)]), &picks) <= 1.0);
    Ok(())
}

#[test]
fn a_nan_target_gets_no_weight_and_is_counted() -> Result<()> {
    let sampler = Importance::new(|x: &f64| x.ln(), |rng| rng.random_range(-1.0..1.0), |_| 0.0);
    let weighted = sampler.sample(1_000, &mut ChainRng::new(1))?;
    let outside = weighted.points().iter().zip(weighted.weights()).filter(|(x, _)| **x < 0.0);
    assert!(outside.clone().all(|(_, weight)| *weight == 0.0));
    assert_eq!(weighted.tally().nans, outside.count() as u64);
    Ok(())
}

#[test]
fn a_proposal_that_is_too_narrow_is_unreliable() -> Result<()> {
    let rng = &mut ChainRng::new(1);
    let narrow = Importance::new(|x: &f64| -x * x / 18.0, normal, |x| -x * x / 2.0);
    let weighted = narrow.sample(100_000, rng)?;
    // The estimate's standard error is (1 + k)/√949 = 0.06, and its mean at this size about 0.8.
    assert!((weighted.pareto_k().unwrap() - 0.8).abs() < 0.3);
    assert!(matches!(weighted.resample(10, rng), Err(Error::UnreliableWeights { .. })));
    assert!(weighted.expectation(|x| *x).is_err());
    Ok(())
}

#[test]
fn pareto_k_recovers_exact_tails() -> Result<()> {
    // The weights are evenly spaced quantiles, so only the prior's pull of 1% is left as error.
    let n = 100_000;
    for k in [0.2, 0.5, 0.9] {
        let logs = (0..n).map(|i| -k * ((i as f64 + 0.5) / n as f64).ln()).collect();
        let weighted = Weighted::new(vec![(); n], logs)?;
        assert!((weighted.pareto_k().unwrap() - k).abs() < 0.01);
        assert_eq!(weighted.check().is_ok(), k < 0.7);
    }
    let equal = Weighted::new(vec![(); n], vec![0.0; n])?;
    assert_eq!((equal.pareto_k(), equal.ess()), (None, n as f64));
    equal.check()
}

#[test]
fn equal_weights_give_the_standard_error_of_a_mean() {
    let weighted = Weighted::new((0..101).map(f64::from).collect(), vec![-3.0; 101]).unwrap();
    let estimate = weighted.expectation(|x| *x).unwrap();
    // The variance of 0 to 100, with divisor n − 1, is 101 × 102 / 12.
    assert!((estimate.value - 50.0).abs() < 1e-12);
    assert!((estimate.standard_error - 8.5_f64.sqrt()).abs() < 1e-12);
}

/// Of 200 seeds that were tried for each, no more than one passed or failed against these claims.
#[test]
fn a_heavy_tail_of_weights_or_of_terms_is_refused_and_a_light_one_is_not() {
    let passes = |sd: f64, function: fn(&f64) -> f64| {
        let sampler = Importance::new(|x: &f64| -0.5 * (x / sd).powi(2), normal, |x| -x * x / 2.0);
        let weighted = |seed| sampler.sample(10_000, &mut ChainRng::new(seed)).unwrap();
        (1..=40).filter(|&seed| weighted(seed).expectation(function).is_ok()).count()
    };
    assert!(passes(3.0, |x| x * x) <= 1);
    assert!(passes(1.0, |x| x.recip()) <= 2);
    assert!(passes(0.8, |x| x * x) >= 39);
    assert!(passes(1.0, |x| f64::from(*x > 3.0)) >= 39);
}

/// The few samples of 1,000 points that miss the tail have light weights, and an estimate near 3.
#[test]
fn a_short_sample_that_has_missed_a_heavy_tail_is_refused() {
    let sampler = Importance::new(|x: &f64| -x * x / 18.0, normal, |x| -x * x / 2.0);
    let weighted = |seed| sampler.sample(1_000, &mut ChainRng::new(seed)).unwrap();
    let passes = (1..=2_000).filter(|&seed| weighted(seed).expectation(|x| x * x).is_ok()).count();
    // At a true rate of one in 2,000, five or more pass for one choice of seeds in 270.
    assert!(passes <= 4, "{passes}");
}

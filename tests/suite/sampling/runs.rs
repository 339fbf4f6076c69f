//! Seeds, lengths, stopping and failure.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ergodic::draws::Flaw;
use ergodic::prelude::*;
use ergodic::{Error, Result};
use ndarray::{array, s};

use super::harness::*;

fn walk(step_size: f64) -> RandomWalkMH<fn(&[f64]) -> f64> {
    RandomWalkMH::new(standard_normal as fn(&[f64]) -> f64).step_size(step_size)
}

#[test]
fn different_seeds_share_no_chain_and_a_random_seed_is_told() -> Result<()> {
    let run = Run::new().chains(8).warmup(0).draws(50);
    let mut seen = HashSet::new();
    for seed in 0..4 {
        for chain in run.clone().seed(seed).sample(&walk(0.5), vec![0.0])?.view().outer_iter() {
            assert!(seen.insert(chain[[49, 0]].to_bits()));
        }
    }
    let unseeded = run.sample(&walk(1.0), vec![0.0])?;
    assert_ne!(run.sample(&walk(1.0), vec![0.0])?.seed(), unseeded.seed());
    assert_eq!(run.seed(unseeded.seed().unwrap()).sample(&walk(1.0), vec![0.0])?, unseeded);
    Ok(())
}

#[test]
fn n_steps_take_n_plus_one_evaluations() -> Result<()> {
    let calls = AtomicUsize::new(0);
    let counted = |x: &[f64]| {
        calls.fetch_add(1, Relaxed);
        standard_normal(x)
    };
    let run = Run::new().chains(1).warmup(30).draws(35).thin(2);
    let tally = run.sample(&RandomWalkMH::new(counted).step_size(1.0), vec![0.0])?.tally();
    assert_eq!((calls.into_inner(), tally.evaluations, tally.proposals), (101, 101, 70));
    Ok(())
}

#[test]
fn a_chain_is_the_same_however_it_is_read() -> Result<()> {
    let (sampler, run) = (walk(2.0), Run::new().warmup(0).seed(9));
    let whole = run.clone().draws(1_000).sample(&sampler, vec![0.0])?.into_array();
    let thinned = run.clone().draws(200).thin(5).sample(&sampler, vec![0.0])?;
    assert_eq!(thinned.view(), whole.slice(s![.., 4..;5, ..]));
    let points = run.draws(1_000).sample_points(&sampler, vec![0.0])?;
    assert_eq!(points.concat().concat(), whole.as_slice().unwrap());

    let mut steps = sampler.iter(vec![0.0], ChainRng::new(9))?;
    let mut by_hand = steps.by_ref().take(500).collect::<Result<Vec<_>>>()?;
    by_hand.extend(steps.take(500).collect::<Result<Vec<_>>>()?);
    assert_eq!(by_hand, points[0]);
    Ok(())
}

#[test]
fn a_run_without_a_length_grows_and_thins_until_it_converges() -> Result<()> {
    let grown = Run::new().seed(1).sample(&walk(0.1), vec![0.0])?;
    grown.check()?;
    assert!(grown.thin() > 1);
    let fixed = Run::new().seed(1).draws(4_000).thin(grown.thin()).sample(&walk(0.1), vec![0.0])?;
    assert_eq!(grown, fixed);
    Ok(())
}

#[test]
fn modes_far_apart_fail_the_verdict_and_the_error_holds_the_draws() -> Result<()> {
    let sampler = RandomWalkMH::new(|x: &[f64]| -0.5 * (x[0].abs() - 20.0).powi(2)).step_size(2.0);
    let starts = || Starts::each([-20.0, 20.0, -20.0, 20.0].map(|x| vec![x]));
    let draws = Run::new().draws(1_000).seed(1).sample(&sampler, starts())?;
    assert!(draws.summary()[0].r_hat.unwrap() > 1.5);
    assert!(draws.summary().to_string().starts_with("NOT converged: the chains disagree on x[0]"));
    assert!(matches!(draws.check(), Err(Error::NotConverged { .. })));

    for budget in [1, 999, 4_001, 5_000, 20_001] {
        let outcome = Run::new().max_steps(budget).seed(1).sample(&sampler, starts());
        let Err(Error::BudgetSpent { steps, verdict, draws, .. }) = outcome else { panic!() };
        // After 16,000 steps it is plain that the budget will not do.
        assert!(steps <= budget && steps + 2 * draws.thin() > budget.min(16_000));
        assert_eq!(draws.view().dim().1 * draws.thin(), steps);
        assert!(matches!(verdict.flaws(), [Flaw::ChainsDisagree { .. } | Flaw::TooShort { .. }]));
    }
    Ok(())
}

#[test]
fn a_chain_that_rejects_everything_is_an_error() {
    for run in [Run::new(), Run::new().draws(300)] {
        let outcome = run.seed(1).sample(&walk(1e12), vec![0.0]);
        assert!(matches!(outcome, Err(Error::Stuck { chain: 0, .. })));
    }
}

#[test]
fn bad_settings_are_named() {
    let refusal = |run: Run, step| run.sample(&walk(step), vec![0.0]).unwrap_err().to_string();
    for (run, start) in [
        (Run::new().draws(0), "the number of draws is 0"),
        (Run::new().chains(0), "the number of chains is 0"),
        (Run::new().threads(0), "the number of threads is 0"),
        (Run::new().thin(0), "the thinning is 0"),
        (Run::new().max_steps(0), "`max_steps` is 0"),
        (Run::new().names(["a", "b"]), "the list of names has length 2"),
        (Run::new().draws(usize::MAX), "storing the draws needs"),
        (Run::new().chains(usize::MAX), "running the chains needs"),
    ] {
        assert!(refusal(run, 1.0).starts_with(start), "{start}");
    }
    for step in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(refusal(Run::new(), step).starts_with(&format!("the step size is {step:?}")));
    }
    let from =
        |run: Run, starts: &[Vec<f64>]| run.sample(&walk(1.0), Starts::each(starts.to_vec()));
    assert!(matches!(from(Run::new(), &[]), Err(Error::Empty { .. })));
    assert!(matches!(from(Run::new().chains(2), &[vec![0.0]]), Err(Error::LengthMismatch { .. })));
    assert!(matches!(from(Run::new(), &[vec![0.0], vec![]]), Err(Error::LengthMismatch { .. })));
    let endless = Run::new().sample_points(&walk(1.0), vec![0.0]);
    assert!(matches!(endless, Err(Error::MissingSetting { setting: "draws", .. })));
}

#[test]
fn a_panic_on_any_thread_stops_the_others() {
    // The other chains would not end by themselves.
    let endless = Run::new().threads(2).draws(1).thin(usize::MAX);
    for (culprit, warmup) in [(0, 0), (3, 0), (3, usize::MAX)] {
        let sweep = Gibbs::from_conditionals().update(|(chain, steps): &mut (u8, u64), _| {
            *steps += 1;
            assert!(*chain != culprit || *steps < 100, "the caller's own words");
        });
        let starts = Starts::each((0..4).map(|chain| (chain, 0)));
        let run = endless.clone().warmup(warmup);
        let payload = catch_unwind(AssertUnwindSafe(|| run.sample(&sweep, starts))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"the caller's own words"));
    }
}

/// Counts upwards, and notes each even number.
struct Counter;

impl Sampler for Counter {
    type Point = u32;
    type State = u32;

    fn start(&self, point: u32, _: &mut ChainRng, _: &mut Report) -> Result<u32> {
        Ok(point)
    }

    fn step(&self, count: &mut u32, _: &mut ChainRng, report: &mut Report) -> Result<()> {
        *count += 1;
        if count.is_multiple_of(2) {
            report.note("even", f64::from(*count));
        }
        Ok(())
    }

    fn point<'a>(&self, count: &'a u32) -> &'a u32 {
        count
    }
}

#[test]
fn statistics_line_up_with_their_draws() -> Result<()> {
    let draws = Run::new().warmup(2).draws(3).sample(&Counter, Starts::each([0, 11]))?;
    assert_eq!(draws.parameter("x")?, array![[3.0, 4.0, 5.0], [14.0, 15.0, 16.0]]);
    assert_eq!(draws.statistic("even").unwrap(), array![[0.0, 4.0, 0.0], [14.0, 0.0, 16.0]]);
    assert_eq!(draws.statistic("odd"), None);

    let outcome = Run::new().warmup(0).max_steps(16_000).sample(&Counter, 0);
    let Err(Error::BudgetSpent { draws, .. }) = outcome else { panic!() };
    assert_eq!(draws.statistic("even").unwrap(), draws.parameter("x")?);
    Ok(())
}

#[test]
fn results_and_errors_cross_threads() {
    fn shareable<T: Send + Sync + std::fmt::Debug>() {}
    shareable::<(Draws, Summary, Run, Error, ChainRng, Weighted<f64>)>();
}

#[test]
fn a_run_goes_on_to_the_precision_asked_for() {
    let sampler = RandomWalkMH::new(standard_normal);
    let run = Run::new().draws(5).seed(1);
    let summary = |run: Run| run.sample(&sampler, vec![0.0; 2]).unwrap().summary();
    let ess = summary(run.clone().until_ess(20_000.0)).min_ess().unwrap();
    assert!((20_000.0..40_000.0).contains(&ess), "{ess}");
    let by_error = summary(run.clone().until_mcse(0.01));
    assert!(by_error.parameters().iter().all(|x| (0.007..=0.01).contains(&x.mcse_mean.unwrap())));

    let error =
        run.clone().until_mcse(1e-4).max_steps(5_000).sample(&sampler, vec![0.0]).unwrap_err();
    assert!(matches!(error, Error::BudgetSpent { steps: 5_000, .. }));
    assert!(error.to_string().contains("where 1.000e-4 was asked for"), "{error}");
    assert!(matches!(
        run.until_ess(f64::NAN).sample(&sampler, vec![0.0]),
        Err(Error::InvalidValue { .. })
    ));
}

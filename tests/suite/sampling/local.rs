//! Metropolis by local moves.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ergodic::Error;
use ergodic::prelude::*;
use rand::RngExt;

use super::harness::*;

const SPINS: usize = 50;

/// The bonds of an open chain of spins are independent, each with a mean of tanh β.
fn bonds(spins: &[i8]) -> f64 {
    spins.windows(2).map(|pair| f64::from(pair[0] * pair[1])).sum()
}

fn flip(spins: &[i8], site: usize) -> f64 {
    -2.0 * bonds(&spins[site.saturating_sub(1)..SPINS.min(site + 2)])
}

/// `stated` is the β that the changes are given for.
fn chain(beta: f64, stated: f64, moves: usize) -> impl Sampler<Point = Vec<i8>, State: Send> {
    LocalMetropolis::new(
        move |spins: &[i8]| beta * bonds(spins),
        |_: &Vec<i8>, rng| rng.random_range(0..SPINS),
        move |spins, &site| stated * flip(spins, site),
        |spins, site| spins[site] = -spins[site],
    )
    .moves(moves)
}

#[test]
fn sweeps_sample_a_chain_of_spins_and_follow_its_log_density() {
    let (sampler, mean) = (chain(0.7, 0.7, SPINS), 0.7_f64.tanh());
    let draws = Run::new().seed(1).sample_with(&sampler, vec![1; SPINS], |s| bonds(s)).unwrap();
    assert_moments(&draws.summary()[0], 49.0 * mean, (49.0 * (1.0 - mean * mean)).sqrt());

    let (rng, report) = (&mut ChainRng::new(1), &mut Report::default());
    let mut state = sampler.start(vec![1; SPINS], rng, report).unwrap();
    sampler.step(&mut state, rng, report).unwrap();
    let whole = 0.7 * bonds(sampler.point(&state));
    assert!((sampler.current_log_density(&state).unwrap() - whole).abs() < 1e-12);
    assert_eq!(report.tally().proposals, SPINS as u64);
}

#[test]
fn a_hastings_ratio_corrects_lopsided_moves() {
    let gamma = |x: &f64| 2.0 * x.ln() - x;
    let sampler = LocalMetropolis::new(
        gamma,
        |_: &f64, rng| rng.random_range(-2.0..2.0_f64),
        |x, log_factor| gamma(&(x * log_factor.exp())) - gamma(x),
        |x, log_factor| *x *= log_factor.exp(),
    )
    .log_hastings(|_, &log_factor| log_factor);
    let draws = Run::new().seed(1).sample(&sampler, 1.0).unwrap();
    assert_moments(&draws.summary()[0], 3.0, 3.0_f64.sqrt());
}

#[test]
fn steps_never_copy_the_state() {
    static COPIES: AtomicUsize = AtomicUsize::new(0);
    #[derive(Debug)]
    struct Counted(f64);
    impl Clone for Counted {
        fn clone(&self) -> Self {
            COPIES.fetch_add(1, Relaxed);
            Self(self.0)
        }
    }
    let sampler = LocalMetropolis::new(
        |_: &Counted| 0.0,
        |_: &Counted, _| (),
        |_, ()| 0.0,
        |x, ()| x.0 += 1.0,
    );
    Run::new().draws(1_000).sample_with(&sampler, Counted(0.0), |x| x.0).unwrap();
    assert!(COPIES.load(Relaxed) <= 8);
}

#[test]
fn changes_that_do_not_add_up_and_bad_values_are_errors() {
    let run = Run::new().draws(100).seed(1);
    let sample =
        |stated, moves| run.sample_with(&chain(0.7, stated, moves), vec![1; SPINS], |s| bonds(s));
    let error = sample(0.35, 1).unwrap_err();
    assert!(error.to_string().contains("sum of the moves' changes"), "{error}");
    assert!(matches!(sample(0.7, 0), Err(Error::InvalidCount { .. })));
    assert!(matches!(sample(f64::NEG_INFINITY, 1), Err(Error::InfiniteDensity { .. })));
    assert!(matches!(sample(f64::NAN, SPINS), Err(Error::Stuck { .. })));
}

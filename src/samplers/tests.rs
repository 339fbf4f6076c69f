//! What a run relies on in every sampler. Checkpoints store what `identify` gives, so none of those
//! values may ever change.

use std::cell::Cell;
use std::sync::Arc;

use rand::RngExt;

use super::tempering::{ParallelTempering, Prior};
use super::*;
use crate::error::Error;
use crate::finite::MarkovChain;
use crate::support::monitor::{Alarm, Stop};
use crate::target::Constraints;

fn normal(x: &[f64]) -> f64 {
    -0.5 * x[0] * x[0]
}

fn sloped(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient[0] = -x[0];
    normal(x)
}

fn replay<S: Sampler>(sampler: S, point: &mut S::Point) -> (String, Vec<f64>, bool) {
    let (settings, rng) = (Some(Vec::new()), Some(ChainRng::new(1)));
    let mut identity = Identity { settings, rng, ..Identity::default() };
    sampler.identify(point, &mut identity).unwrap();
    (identity.settings.unwrap().join(" "), identity.log_densities, identity.depends_on_build)
}

#[test]
fn kernels_record_explicit_settings_and_one_density() {
    fn check(sampler: impl Sampler<Point = Vec<f64>>, settings: &str) {
        let mut point = vec![2.0];
        assert_eq!(replay(sampler, &mut point), (settings.to_owned(), vec![-2.0], false));
        assert_eq!(point, [2.0]);
    }
    check(Auto::new(normal), "auto");
    check(Auto::with_gradient(sloped), "auto_with_gradient");
    check(Nuts::new(sloped).acceptance(0.9).max_depth(5), "nuts acceptance=0.9 max_depth=5");
    check(Hmc::new(sloped).step_size(0.3).steps(5), "hmc steps=5 step_size=0.3");
    check(RandomWalkMH::new(normal), "random_walk");
    check(Gibbs::new(normal).random_scan(), "gibbs random_scan slice");
    check(ParallelTempering::new(normal).reach(10.0), "parallel_tempering reach=10");
    let positive = Constrained::new(Constraints::new().positive(1), normal, Slice::new);
    check(positive, "constraints=.interval(1, 0, inf) slice");
}

#[test]
fn a_replay_runs_the_callers_own_random_functions() {
    let halve = |x: &mut f64, _: &mut ChainRng| {
        *x /= 2.0;
        0.25
    };
    let sweep = Gibbs::from_conditionals()
        .update_each(2, |x: &mut [f64; 2], index, _| x[index] += 1.0)
        .block(|x| &mut x[0], |x| normal(x), |given| MetropolisHastings::new(given, halve));
    let (mut point, settings) = ([1.0, 0.0], "gibbs update_each=2 block=1 metropolis_hastings");
    assert_eq!(replay(sweep, &mut point), (settings.to_owned(), vec![-2.0, -0.5, 0.25], false));
    assert_eq!(point, [1.0, 1.0]);

    let local = |beta: f64| {
        let change = move |_: &f64, by: &f64| -beta * by;
        LocalMetropolis::new(move |x: &f64| -beta * x, |_, _| 3.0, change, |x, by| *x += by)
            .moves(2)
    };
    let (mut point, settings) = (1.0, "parallel_tempering family local_metropolis moves=2");
    let family = ParallelTempering::from_family(|x: &f64| -x, local);
    assert_eq!(
        replay(family, &mut point),
        (settings.to_owned(), vec![-1.0, -1.0, -3.0, 0.0], false)
    );
    assert_eq!(point, 4.0);
    let (settings, values, _) = replay(ParallelTempering::with_gradient(sloped), &mut vec![2.0]);
    assert_eq!((&*settings, values), ("parallel_tempering auto_with_gradient", vec![-2.0; 2]));

    let prior = Prior::new(1, |x, _| x[0] = 3.0, |x| -x[0]);
    let (settings, values, _) =
        replay(ParallelTempering::with_prior(prior, normal), &mut vec![2.0]);
    assert_eq!((&*settings, values), ("parallel_tempering prior", vec![-2.0, -4.0, -3.0]));

    let far = |x: &mut Vec<f64>, rng: &mut ChainRng| x[0] += rng.random_range(8.0..9.0);
    let walk = |free| MetropolisHastings::<_, _, _, [f64]>::symmetric(free, far);
    let positive = Constrained::new(Constraints::new().positive(1), normal, walk);
    assert!(replay(positive.clone(), &mut vec![2.0]).2);
    assert_eq!(replay(positive, &mut vec![-2.0]).1, [f64::NEG_INFINITY]);
}

#[test]
fn a_chains_checksum_ignores_order_and_repeats() {
    let of = |entries: &[_]| {
        replay(MarkovChain::from_transitions(100, entries.iter().copied()).unwrap(), &mut 0).0
    };
    let rest = (1..100).map(|state| (state, 0, 1.0));
    let with = |first: &[_]| of(&first.iter().copied().chain(rest.clone()).collect::<Vec<_>>());
    let text = with(&[(0, 0, 0.3), (0, 1, 0.7)]);
    assert_eq!(text, "markov_chain states=100 checksum=156fe44e75c16d41");
    assert_eq!(with(&[(0, 1, 0.7), (0, 0, 0.1), (0, 0, 0.2)]), text);
    assert_ne!(with(&[(0, 0, 0.7), (0, 1, 0.3)]), text);
}

/// Each sampler is interrupted at each of its first calls of the caller's code in turn.
#[test]
fn an_interruption_ends_any_stage_at_once() {
    thread_local!(static LEFT: Cell<usize> = const { Cell::new(0) });
    fn check(sampler: impl Sampler<Point = Vec<f64>>, alarm: &Arc<Alarm>) {
        for calls in 1..300 {
            LEFT.set(calls);
            let rng = &mut ChainRng::new(1);
            let report = &mut Report { alarm: Some(Arc::clone(alarm)), ..Report::default() };
            let outcome = sampler.start(vec![0.5], rng, report).and_then(|mut state| {
                sampler.spread(&mut state, rng, report)?;
                (1..300).try_for_each(|done| {
                    sampler.tune(&mut state, rng, report)?;
                    sampler.pool(&mut [&mut state], Warmup::new(done, 0))?;
                    sampler.step(&mut state, rng, report)
                })
            });
            assert!(matches!(outcome, Err(Error::Interrupted { .. })), "{calls}: {outcome:?}");
        }
    }
    let alarm = &Arc::new(Alarm::new(|| (LEFT.get() == 0).then_some(Stop::Cancelled)));
    let call = || {
        LEFT.set(LEFT.get().checked_sub(1).expect("no call follows an interruption"));
        alarm.ring();
    };
    let smooth = |x: &[f64]| (call(), normal(x)).1;
    let flat = |x: &[f64]| (call(), if x[0].abs() < 1.0 { 0.0 } else { f64::NAN }).1;
    check(Auto::new(smooth), alarm);
    check(RandomWalkMH::new(flat), alarm);
    check(Nuts::new(|x: &[f64], gradient: &mut [f64]| (call(), sloped(x, gradient)).1), alarm);
    check(Constrained::new(Constraints::new().positive(1), flat, Gibbs::new), alarm);
    check(ParallelTempering::new(smooth), alarm);
    check(Gibbs::from_conditionals().update_each(7, |_, _, _| call()), alarm);
}

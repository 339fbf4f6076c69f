//! Watching, stopping, extending, streaming and splitting a run.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ergodic::Error;
use ergodic::finite::Stop;
use ergodic::prelude::*;
use ergodic::run::Stage;
use ndarray::{Axis, concatenate, s};
use rayon::prelude::*;

use super::harness::*;

type Gradient = fn(&[f64], &mut [f64]) -> f64;

fn nuts() -> Nuts<Gradient> {
    Nuts::new(|x, gradient| {
        gradient.iter_mut().zip(x).for_each(|(g, x)| *g = -x.powi(3));
        -0.25 * x.iter().map(|x| x.powi(4)).sum::<f64>()
    })
}

fn walk() -> RandomWalkMH<fn(&[f64]) -> f64> {
    RandomWalkMH::new(standard_normal)
}

fn run(draws: usize) -> Run {
    Run::new().draws(draws).seed(1)
}

#[track_caller]
fn assert_begins(whole: &Draws, part: &Draws) {
    assert_eq!(whole.view().slice(s![.., ..part.view().dim().1, ..]), part.view());
}

#[test]
fn an_extended_run_is_one_longer_run() {
    let sampler = nuts();
    let mut half = run(500).thin(2).prepare(&sampler, vec![1.0; 3]).unwrap().sample_open().unwrap();
    assert!(matches!(half.extend(usize::MAX), Err(Error::TooLarge { .. })));
    half.extend(0).and_then(|()| half.extend(500)).unwrap();
    let whole = half.into_draws();
    assert_eq!(whole, run(1_000).thin(2).sample(&sampler, vec![1.0; 3]).unwrap());
}

#[test]
fn a_callback_hears_each_stage_and_changes_no_draw() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&heard);
    let watched = run(300).warmup(50).progress(move |progress| {
        log.lock().unwrap().push((progress.stage, progress.expected));
        ControlFlow::Continue(())
    });
    assert_eq!(
        watched.sample(&walk(), vec![0.0]).unwrap(),
        run(300).warmup(50).sample(&walk(), vec![0.0]).unwrap()
    );
    heard.lock().unwrap().dedup();
    assert_eq!(
        *heard.lock().unwrap(),
        [(Stage::Warmup, Some(50)), (Stage::Sampling, Some(300)), (Stage::Ended, Some(300))]
    );
}

#[test]
fn a_stopped_run_keeps_its_draws() {
    // It would take hours.
    let endless = || run(1_000_000).thin(10_000).threads(1);
    let enough = |progress: ergodic::run::Progress| {
        if progress.stage == Stage::Sampling && progress.steps > 20_000 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let error = endless().progress(enough).sample(&walk(), vec![0.0]).unwrap_err();
    assert!(matches!(error, Error::Interrupted { reason: Stop::Cancelled, .. }));
    let part = error.into_draws().unwrap();
    assert_begins(
        &endless().draws(part.view().dim().1 + 1).sample(&walk(), vec![0.0]).unwrap(),
        &part,
    );

    for (limit, threads) in [(0, 1), (30, 2)] {
        let error = endless()
            .threads(threads)
            .time_limit(Duration::from_millis(limit))
            .sample(&walk(), vec![0.0])
            .unwrap_err();
        assert!(matches!(error, Error::Interrupted { reason: Stop::TimeLimit, .. }));
        assert!(limit > 0 || error.into_draws().is_none());
    }
}

#[test]
fn a_density_that_fails_hands_back_its_error_and_the_draws() {
    let calls = AtomicUsize::new(0);
    let tiring = Fallible(|x: &[f64]| {
        if calls.fetch_add(1, Relaxed) < 406 {
            Ok(standard_normal(x))
        } else {
            Err(std::fmt::Error)
        }
    });
    let run = run(1_000).warmup(0).threads(1);
    let error = run.sample(&RandomWalkMH::new(tiring).step_size(1.0), vec![0.0]).unwrap_err();
    assert!(
        matches!(&error, Error::DensityFailed { chain: 2, source, .. } if source.is::<std::fmt::Error>())
    );
    let part = error.into_draws().unwrap();
    assert_eq!(part.view().dim(), (4, 100, 1));
    assert_begins(&run.sample(&walk().step_size(1.0), vec![0.0]).unwrap(), &part);
}

#[test]
fn blocks_and_moments_are_those_of_the_stored_run() {
    let (run, sampler, start) = (run(9_000).warmup(300), walk(), vec![0.0; 70]);
    let whole = run.sample(&sampler, start.clone()).unwrap();
    let mut blocks = Vec::new();
    run.prepare(&sampler, start.clone())
        .unwrap()
        .stream(|block| {
            blocks.push(block.clone());
            Ok(())
        })
        .unwrap();
    assert!(blocks.len() >= 3 && blocks.iter().all(|block| block.view().len() < 1_050_000));
    assert_eq!(blocks.last().unwrap().tally(), whole.tally());
    assert_eq!(
        concatenate(Axis(1), &blocks.iter().map(Draws::view).collect::<Vec<_>>()).unwrap(),
        whole.view()
    );

    let moments = run.prepare(&sampler, start).unwrap().moments().unwrap();
    for (running, stored) in moments.parameters().iter().zip(whole.summary().parameters()) {
        assert!(
            (running.mean - stored.mean).abs() < 1e-12 && (running.sd - stored.sd).abs() < 1e-12
        );
    }
    assert!(moments.to_string().starts_with("NOT converged"));
}

#[test]
fn moments_of_independent_draws_have_the_right_error_at_any_scale() {
    for (offset, scale) in [(0.0, 1.0), (1e9, 1.0), (0.0, 1e200), (0.0, 1e-200)] {
        let fresh =
            Gibbs::from_conditionals().update(|x: &mut f64, rng| *x = offset + scale * normal(rng));
        let moments = run(10_000).warmup(0).prepare(&fresh, 0.0).unwrap().moments().unwrap();
        // From 128 batches the error is known to 6.3%, and this is five times that.
        assert!((moments[0].mcse_mean.unwrap() / (scale / 200.0) - 1.0).abs() < 0.32, "{moments}");
        assert!(moments.verdict().converged());
    }
    let apart = Starts::each([vec![-1e3], vec![1e3]]);
    let moments =
        run(100).warmup(0).prepare(&walk().step_size(1.0), apart).unwrap().moments().unwrap();
    assert!(moments[0].r_hat.unwrap() > 10.0);
}

#[test]
fn chains_run_apart_merge_into_the_whole_run() {
    let (run, sampler) = (run(200).chains(5), nuts());
    let part = |run: &Run, chains| run.clone().only_chains(chains).sample(&sampler, vec![1.0; 3]);
    let [first, second, third] = [0..1, 1..4, 4..5].map(|chains| part(&run, chains).unwrap());
    let merged = Draws::merge([third.clone(), first.clone(), second.clone()]).unwrap();
    assert_eq!(merged, run.sample(&sampler, vec![1.0; 3]).unwrap());

    let stranger = part(&run.clone().seed(2), 1..4).unwrap();
    for parts in [[&first, &third], [&first, &first], [&first, &stranger], [&second, &third]] {
        assert!(matches!(Draws::merge(parts.map(Draws::clone)), Err(Error::Mismatch { .. })));
    }
    assert!(matches!(part(&run, 4..6), Err(Error::InvalidCount { .. })));
    assert!(matches!(
        part(&Run::new().draws(5), 0..1),
        Err(Error::MissingSetting { setting: "seed", .. })
    ));
}

#[test]
fn an_extension_that_fails_loses_no_draw() {
    let calls = AtomicUsize::new(0);
    let tiring =
        Fallible(|_: &[f64]| (calls.fetch_add(1, Relaxed) < 406).then_some(0.0).ok_or("tired"));
    let sampler = RandomWalkMH::new(tiring).step_size(1.0);
    let mut open =
        run(50).warmup(0).threads(1).prepare(&sampler, vec![0.0]).unwrap().sample_open().unwrap();
    assert!(matches!(open.extend(500), Err(Error::DensityFailed { .. })));
    assert!(matches!(open.extend(1), Err(Error::Undetermined { .. })));
    assert_eq!(open.draws().view().dim(), (4, 100, 1));
}

#[test]
fn a_name_cannot_serve_two_parameters() {
    let outcome = run(1).names(["a", "a"]).sample(&walk(), vec![0.0; 2]);
    assert!(matches!(outcome, Err(Error::RepeatedName { name, .. }) if name == "a"));
}

#[cfg(feature = "progress-bar")]
#[test]
fn a_progress_bar_serves_run_after_run_and_changes_no_draw() {
    let plain = run(200).thin(2_000);
    let (shown, expected) =
        (plain.clone().progress_bar(), plain.sample(&walk(), vec![0.0]).unwrap());
    (0..2).for_each(|_| assert_eq!(shown.sample(&walk(), vec![0.0]).unwrap(), expected));
}

#[test]
fn many_short_extensions_give_one_long_run_and_seldom_move_the_draws() {
    let (sampler, run) = (nuts(), Run::new().warmup(50).seed(1));
    for chains in [1, 3] {
        let run = run.clone().chains(chains);
        let first = run.clone().draws(1).prepare(&sampler, vec![0.5; 2]).unwrap();
        let (mut open, mut moves) = (first.sample_open().unwrap(), 0);
        for _ in 0..200 {
            let before = open.draws().view().as_ptr();
            open.extend(3).unwrap();
            moves += usize::from(open.draws().view().as_ptr() != before);
        }
        assert!(moves <= 16, "{moves}");
        let draws = open.into_draws();
        assert!(draws.view().is_standard_layout());
        assert_eq!(draws, run.draws(601).sample(&sampler, vec![0.5; 2]).unwrap());
    }
}

#[test]
fn runs_nest_inside_rayon_and_rayon_inside_their_density() {
    let data: Vec<f64> = (0..64).map(f64::from).collect();
    // Whole numbers, so that the order of summing changes no bit.
    let density =
        |x: &[f64]| -0.5 * x[0] * x[0] + data.par_iter().map(|y| y % 2.0 - 0.5).sum::<f64>();
    let sample = |seed| {
        run(20).warmup(20).threads(4).seed(seed).sample(&Auto::new(density), vec![0.0]).unwrap()
    };
    let seeds = 0..4 * rayon::current_num_threads() as u64;
    let nested: Vec<Draws> = seeds.clone().into_par_iter().map(sample).collect();
    assert_eq!(nested, seeds.map(sample).collect::<Vec<_>>());
}

#[test]
fn chains_that_queue_for_one_worker_all_have_draws_when_they_are_stopped() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let endless = run(1_000_000).warmup(0).thin(1_000).threads(4).progress(|now| {
        if now.steps > 50_000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let error = pool.install(|| endless.sample(&walk().step_size(1.0), vec![0.0])).unwrap_err();
    assert!(error.into_draws().is_some());
}

/// The density outlasts the limit at a chosen call, so the test counts calls and times nothing.
#[test]
fn a_time_limit_holds_to_one_evaluation_in_every_stage() {
    const LIMIT: Duration = Duration::from_millis(150);
    fn check<S: Sampler<Point = Vec<f64>, State: Send> + Sync>(
        slow_call: usize,
        sampler: impl Fn(Slow) -> S,
    ) {
        let calls = Arc::new(AtomicUsize::new(0));
        let run = Run::new().seed(1).threads(1).time_limit(LIMIT);
        let outcome = run.sample(&sampler(Slow(slow_call, Arc::clone(&calls))), vec![0.1; 100]);
        assert!(matches!(outcome, Err(Error::Interrupted { reason: Stop::TimeLimit, .. })));
        assert!(
            calls.load(Relaxed) <= slow_call,
            "{calls:?} calls, where the limit passed in call {slow_call}"
        );
    }
    struct Slow(usize, Arc<AtomicUsize>);
    impl TargetDensity<[f64]> for Slow {
        fn log_density(&self, x: &[f64]) -> f64 {
            if self.1.fetch_add(1, Relaxed) + 1 == self.0 {
                std::thread::sleep(3 * LIMIT);
            }
            standard_normal(x)
        }
    }
    impl GradientDensity for Slow {
        fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
            gradient.iter_mut().zip(x).for_each(|(g, x)| *g = -x);
            self.log_density(x)
        }
    }
    std::thread::scope(|scope| {
        // The first start, spreading, and the first long step of warm-up.
        for slow_call in [1, 3, 400] {
            scope.spawn(move || check(slow_call, Auto::new));
            scope.spawn(move || check(slow_call, Nuts::new));
            scope.spawn(move || check(slow_call, Gibbs::new));
            scope.spawn(move || check(slow_call, ParallelTempering::new));
        }
    });
}

#[test]
fn a_stream_of_slow_draws_hands_over_blocks_as_it_goes() {
    let slow = Gibbs::from_conditionals().update(|x: &mut f64, rng| {
        std::thread::sleep(Duration::from_millis(5));
        *x = normal(rng);
    });
    let (chains, mut first) = (run(50_000).warmup(0).prepare(&slow, 0.0).unwrap(), 0);
    let outcome = chains.stream(|block| {
        first = block.view().dim().1;
        Err(Error::other("enough"))
    });
    // Sleeping never ends early, so no more than this fits in two seconds and a last stretch.
    assert!(matches!(outcome, Err(Error::Other { .. })) && (1..=800).contains(&first), "{first}");
}

#[test]
fn independent_draws_that_cannot_pass_are_thinned() {
    let stuck_first = Gibbs::from_conditionals().update(|x: &mut [bool; 3], rng| {
        x[1..].fill_with(|| normal(rng) > 0.0);
    });
    let error = Run::new().seed(1).max_steps(64_000).sample(&stuck_first, [true; 3]).unwrap_err();
    let draws = error.into_draws().unwrap();
    assert_eq!((draws.view().dim().1, draws.thin()), (4_000, 4));
}

#[test]
fn a_run_is_extended_in_a_smaller_pool_than_it_began_in() {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let sampler = walk();
    let mut open = pool(4).install(|| run(10).prepare(&sampler, vec![0.0])?.sample_open()).unwrap();
    pool(1).install(|| open.extend(10)).unwrap();
    assert_eq!(open.into_draws(), run(20).sample(&sampler, vec![0.0]).unwrap());
}

#[test]
fn a_time_limit_that_passes_at_the_last_draw_stops_the_judging() {
    let (calls, limit) = (AtomicUsize::new(0), Duration::from_millis(200));
    let fresh = Gibbs::from_conditionals().update(|x: &mut f64, rng| {
        if calls.fetch_add(1, Relaxed) == 999 {
            std::thread::sleep(3 * limit);
        }
        *x = normal(rng);
    });
    let error =
        Run::new().chains(1).warmup(0).seed(1).time_limit(limit).sample(&fresh, 0.0).unwrap_err();
    assert!(matches!(error, Error::Interrupted { reason: Stop::TimeLimit, .. }));
}

#[test]
fn chains_whose_warm_up_cannot_fit_are_refused_after_one_has_started() {
    let calls = AtomicUsize::new(0);
    let sampler = Auto::with_gradient(|x: &[f64], _: &mut [f64]| {
        calls.fetch_add(1, Relaxed);
        standard_normal(x)
    });
    // Each takes about 100 kB.
    let outcome = run(1).chains(100_000_000).sample(&sampler, vec![0.0; 50]);
    assert!(matches!(outcome, Err(Error::TooLarge { needed, .. }) if needed > 5e12), "{outcome:?}");
    assert_eq!(calls.into_inner(), 1);
}

/// The test runs itself again under `ulimit -v`, where a failed allocation would abort.
#[cfg(target_os = "linux")]
#[test]
fn a_limit_on_the_address_space_gives_errors() {
    const CHILD: &str = "ERGODIC_TEST_ADDRESS_SPACE";
    if std::env::var_os(CHILD).is_none() {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", "ulimit -v 1000000 && exec \"$0\" a_limit_on_the_address_space"]);
        shell.arg(std::env::current_exe().unwrap()).env(CHILD, "1").env("RAYON_NUM_THREADS", "2");
        let output = shell.output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        return assert!(
            text.contains(" 1 passed"),
            "{text}{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    let ring =
        MarkovChain::from_transitions(20_000, (0..20_000).map(|i| (i, (i + 1) % 20_000, 1.0)))
            .unwrap();
    let prior = Prior::new(50, |x, rng| x.fill_with(|| normal(rng)), standard_normal);
    let outcomes = [
        run(100_000_000).sample(&walk(), vec![0.0]).map(drop),
        // The values would fit, but not with their statistics, and no warm-up is spent to find that out.
        run(10_000_000).warmup(usize::MAX).sample(&nuts(), vec![0.0]).map(drop),
        run(100_000_000).sample_points(&walk(), vec![0.0]).map(drop),
        Smc::new(prior, standard_normal).particles(5_000_000).sample().map(drop),
        ring.to_array().map(drop),
        ring.simulate(0, 300_000_000, &mut ChainRng::new(1)).map(drop),
    ];
    for (index, outcome) in outcomes.into_iter().enumerate() {
        assert!(
            matches!(outcome, Err(Error::TooLarge { limit, .. }) if limit < 1.1e9),
            "{index}: {outcome:?}"
        );
    }
    run(1_000).sample(&nuts(), vec![0.0]).unwrap();
}

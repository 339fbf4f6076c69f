//! Answers do not depend on the threads, and nothing hangs or aborts for want of a resource.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use ergodic::finite::Method;
use ergodic::{Error, prelude::*};
use ndarray::Array2;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rayon::ThreadPoolBuilder;

use super::iteration::{coupled_expanders, tandem};

#[test]
fn answers_have_the_same_bits_on_any_number_of_threads() -> ergodic::Result<()> {
    fn answers(
        chain: &MarkovChain<impl TransitionMatrix>,
        method: Method,
    ) -> ergodic::Result<Vec<f64>> {
        let (solver, start) = (Solver::new().method(method), PointMass::new(chain.states(), 1)?);
        let chain = chain.using(&solver);
        let visits = chain.expected_visits_before(&start, &[0])?.into_values();
        Ok([chain.stationary()?.into_vec(), chain.hitting_times(&[0])?.into_values(), visits]
            .concat())
    }
    let rng = &mut StdRng::seed_from_u64(1);
    let n = 3_001;
    let row = |i| [((i + 1) % n, 0.5), (i * i % n, 0.3), ((7 * i + 3) % n, 0.2)];
    let free = MarkovChain::new(FnMatrix::new(n, |i| {
        (0..32).flat_map(move |k| row((i + k) % n).map(|(to, p)| (to, p / 32.0)))
    }))?;
    let dense = MarkovChain::from_row_weights(Array2::from_shape_fn((500, 500), |_| rng.random()))?;
    let sparse = MarkovChain::from_transition_weights(9_000, coupled_expanders(9_000, 1, 1.0).0)?;
    let queues = tandem(14, [1.1, 1.2, 1.05])?;
    let all = || -> ergodic::Result<_> {
        Ok([
            answers(&free, Method::Iteration)?,
            answers(&dense, Method::Iteration)?,
            answers(&dense, Method::Elimination)?,
            answers(&sparse, Method::Iteration)?,
            answers(&queues, Method::Iteration)?,
            answers(&queues, Method::Elimination)?,
            dense.evolve(&PointMass::new(500, 0)?, 1 << 12)?.into_vec(),
            dense.hitting_time_matrix()?.iter().copied().collect(),
        ])
    };
    let on = |threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(all);
    let alone = on(1)?;
    for threads in [2, 3, 64] {
        for (case, (found, alone)) in on(threads)?.iter().zip(&alone).enumerate() {
            assert!(found == alone, "case {case} on {threads} threads");
        }
    }
    Ok(())
}

/// Two states that jump through a hub. Once `waits` is set, reading the hub's row lets rayon run
/// other work on this thread, as any parallel call may.
struct Waiting {
    waits: AtomicBool,
}

impl TransitionMatrix for Waiting {
    fn states(&self) -> usize {
        2
    }

    fn hubs(&self) -> usize {
        1
    }

    fn transitions(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
        if from == 2 && self.waits.load(Relaxed) {
            rayon::yield_now();
        }
        visit(if from == 2 { 1 } else { 2 }, 1.0);
    }
}

#[test]
fn a_matrix_that_waits_on_rayon_can_be_simulated_inside_it() {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let matrix = Waiting { waits: AtomicBool::new(false) };
        let chain = MarkovChain::new(&matrix).unwrap();
        matrix.waits.store(true, Relaxed);
        let walk = || chain.simulate(0, 2, &mut StdRng::seed_from_u64(1)).unwrap();
        let pool = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        sender.send(pool.join(walk, walk))
    });
    let paths = receiver.recv_timeout(Duration::from_secs(60)).expect("there is no deadlock");
    assert_eq!(paths, (vec![0, 1, 1], vec![0, 1, 1]));
}

/// Runs itself again in 4 GB of address space, most of which it then takes. Each output is below that
/// limit, but above what is left.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn an_output_that_the_system_refuses_is_an_error() -> ergodic::Result<()> {
    if std::env::var_os("ERGODIC_IS_LIMITED").is_none() {
        let name = "finite::resources::an_output_that_the_system_refuses_is_an_error";
        let child = std::process::Command::new("sh")
            .args(["-c", "ulimit -v 4000000 && exec \"$0\" --exact \"$1\""])
            .args([std::env::current_exe()?.as_os_str(), name.as_ref()])
            .env("ERGODIC_IS_LIMITED", "1")
            .output()?;
        let printed = String::from_utf8_lossy(&child.stdout);
        assert!(printed.contains("1 passed"), "{}: {printed}", child.status);
        return Ok(());
    }
    let _taken = std::hint::black_box(Vec::<u8>::with_capacity(3_000_000_000));
    let (n, steps, rng) = (14_000, 200_000_000, &mut StdRng::seed_from_u64(1));
    let ring = || (0..n).map(|i| (i, (i + 1) % n, 1.0));
    let chain = MarkovChain::from_transitions(n, ring())?;
    let counts = TransitionCounts::from_path(n, &[0, 1])?;
    let posterior =
        TransitionCounts::from_path(2, &[0, 1, 0])?.posterior(PriorCounts::Everywhere(1.0))?;
    let outcomes = [
        chain.to_array().map(drop),
        chain.simulate(0, steps, rng).map(drop),
        chain.simulate_many(&[0, 1], steps / 2, rng).map(drop),
        Named::new(chain, 0..n)?.simulate(&0, steps, rng).map(drop),
        ContinuousChain::from_rates(n, ring())?.to_generator().map(drop),
        counts.to_array().map(drop),
        posterior.stationary_intervals(0.9, steps / 2, rng).map(drop),
        MarkovChain::gibbs(&Array2::ones((2, n / 2))).map(drop),
    ];
    for (case, outcome) in outcomes.into_iter().enumerate() {
        assert!(matches!(outcome, Err(Error::TooLarge { .. })), "case {case}: {outcome:?}");
    }
    Ok(())
}

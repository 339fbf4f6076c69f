//! Ordinary chains on which a plain choice of method needs far more time or memory than the job does.
//! Work is measured in steps and bytes, never in seconds.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ergodic::{finite::Method, prelude::*};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::models::{Economy, tandem};
use super::{Edges, assert_entrywise, assert_holds, l1_distance};

#[test]
fn probabilities_that_underflow_need_no_wider_numbers() -> ergodic::Result<()> {
    let queue = tandem(150)?;
    let exact = Vec::from_iter(queue.stationary_ln()?.values().iter().map(|log| log.exp()));
    assert!(exact.contains(&0.0));
    let eliminating =
        |megabytes: usize| Solver::new().method(Method::Elimination).memory_limit(megabytes << 20);
    assert!(queue.using(&eliminating(60)).stationary_ln().is_err());
    let found = queue.using(&eliminating(60)).stationary()?.into_values();
    assert_holds(&found, found.guarantee(), &exact, "the tandem queue");
    Ok(())
}

#[test]
fn a_one_way_ring_with_shortcuts_takes_a_few_sweeps() -> ergodic::Result<()> {
    let (n, rng) = (30_000, &mut StdRng::seed_from_u64(7));
    let edges: Edges = (0..n)
        .flat_map(|at| [(at, (at + 1) % n, 1.0), (at, rng.random_range(0..n), 1e-3)])
        .collect();
    let (ring, solver) =
        (MarkovChain::from_transition_weights(n, edges)?, Solver::new().memory_limit(50 << 20));
    let found = ring.stationary_with(&solver)?;
    assert!(found.steps < 60, "{} steps", found.steps);
    // Kac's lemma joins the two answers.
    let (times, mut back) = (ring.using(&solver).hitting_times(&[0])?, 1.0);
    ring.transitions(0, |to, chance| back += chance * times[to]);
    assert!((back * found.probabilities[0] - 1.0).abs() < 1e-6);
    Ok(())
}

/// Parts that each fail at the rate 0.01 and are mended at the rate 1, and the chain of their count.
fn parts(count: usize) -> ergodic::Result<[ContinuousChain; 2]> {
    let rate = |is_failed: bool| if is_failed { 1.0 } else { 0.01 };
    let flips = (0..1_usize << count).flat_map(|state| {
        (0..count).map(move |part| (state, state ^ 1 << part, rate(state >> part & 1 == 1)))
    });
    let counts = (0..count).flat_map(|failed| {
        [
            (failed, failed + 1, 0.01 * (count - failed) as f64),
            (failed + 1, failed, (failed + 1) as f64),
        ]
    });
    Ok([
        ContinuousChain::from_rates(1 << count, flips)?,
        ContinuousChain::from_rates(count + 1, counts)?,
    ])
}

#[test]
fn a_rare_target_needs_no_elimination() -> ergodic::Result<()> {
    let (count, [whole, lumped]) = (13, parts(13)?);
    let (solver, all) = (Solver::new().memory_limit(30 << 20), whole.states() - 1);
    let by_count =
        |values: &[f64]| Vec::from_iter((0..=all).map(|state| values[state.count_ones() as usize]));
    let times = whole.using(&solver).hitting_times(&[all])?;
    assert!(
        times[0] > 1e24 && matches!(times.guarantee(), Guarantee::Relative(bound) if bound < 1e-9)
    );
    assert_holds(
        &times,
        times.guarantee(),
        &by_count(&lumped.hitting_times(&[count])?),
        "the times",
    );

    let stays =
        whole.using(&solver).occupation_times_before(&PointMass::new(all + 1, 0)?, &[all])?;
    let mut expected =
        lumped.occupation_times_before(&PointMass::new(count + 1, 0)?, &[count])?.into_values();
    (0..=count).fold(1.0, |ways, failed| {
        expected[failed] /= ways;
        ways * (count - failed) as f64 / (failed + 1) as f64
    });
    assert!(matches!(stays.guarantee(), Guarantee::L1(bound) if bound < 1e-8 * times[0]));
    assert_holds(&stays, stays.guarantee(), &by_count(&expected), "the stays");
    Ok(())
}

#[test]
fn entries_far_below_an_l1_bound_are_close_but_not_claimed() -> ergodic::Result<()> {
    // Three queues apart, each at a load of 0.01.
    let (side, strides) = (24, [1, 24, 576]);
    let moves = (0..side * 576).flat_map(|state: usize| {
        let room = strides.into_iter().filter(move |stride| state / stride % side + 1 < side);
        room.flat_map(move |stride| [(state, state + stride, 0.01), (state + stride, state, 1.0)])
    });
    let (queues, solver) =
        (ContinuousChain::from_rates(side * 576, moves)?, Solver::new().method(Method::Iteration));
    let found = queues.using(&solver).stationary()?;
    let share = |state: usize| {
        strides.iter().map(|stride| 0.99 * 0.01_f64.powi((state / stride % side) as i32)).product()
    };
    assert_entrywise(&found, &Vec::from_iter((0..found.len()).map(share)), 1e-2, "the queues");
    // They can be proved too, over 138 orders of magnitude.
    let exact = queues.stationary_with(&solver.clone().entrywise())?;
    assert!(exact.steps < 200, "{} steps", exact.steps);
    assert_entrywise(
        &exact.probabilities,
        &Vec::from_iter((0..found.len()).map(share)),
        1e-12,
        "the queues",
    );
    assert!(found.range(found.len() - 1).contains(&0.0) && !found.range(0).contains(&0.97));
    assert!(found.to_string().contains("<1e-") && !format!("{found:.3}").contains('<'));
    assert!(
        Named::new(queues.using(&solver), 0..found.len())?
            .stationary()?
            .to_string()
            .contains("<1e-")
    );
    Ok(())
}

#[test]
fn page_rank_takes_few_steps_at_any_damping() -> ergodic::Result<()> {
    let (n, solver) = (20_000, Solver::new().memory_limit(30 << 20));
    for seed in 0..7 {
        let (rng, mut edges) = (&mut StdRng::seed_from_u64(seed), Vec::new());
        for page in (0..n).filter(|page| page % 10 != 5) {
            let links = [(); 3].map(|()| (page, (rng.random::<f64>().powi(3) * n as f64) as usize));
            edges.extend(if page % 100 < 2 { [(page, page ^ 1); 3] } else { links });
        }
        let found =
            PageRank::from_edges(n, edges)?.damping(1.0 - 1e-10).stationary_with(&solver)?;
        let trapped: f64 = found.probabilities.chunks(100).map(|pages| pages[0] + pages[1]).sum();
        assert!(found.steps < 500 && (1e-10..1e-7).contains(&(1.0 - trapped)), "{}", found.steps);
    }
    let cycle = PageRank::from_edges(n, (0..n).map(|page| (page, (page + 1) % n)))?;
    let found = cycle
        .damping(0.999)
        .teleport_to(PointMass::new(n, 0)?.to_probabilities()?)
        .stationary_with(&solver)?;
    let expected = Probabilities::from_weights(Vec::from_iter(
        (0..n).map(|page| 0.999_f64.powf(page as f64)),
    ))?;
    assert!(found.steps < 500 && l1_distance(&found.probabilities, &expected) < 1e-10);
    Ok(())
}

#[test]
fn very_many_closed_classes_take_little_memory() -> ergodic::Result<()> {
    let n = 200_000;
    let pairs = Named::new(
        MarkovChain::from_transitions(n, (0..n).map(|state| (state, state ^ 1, 1.0)))?,
        0..n,
    )?;
    let all = pairs.stationary_distributions()?;
    assert_eq!(all.len(), n / 2);
    for (class, shares) in all.iter().map(|shares| shares.values()).enumerate() {
        assert!(shares.support().eq([(2 * class, 0.5), (2 * class + 1, 0.5)]));
        assert_eq!((shares.len(), shares[2 * class], shares[(2 * class + 2) % n]), (n, 0.5, 0.0));
    }
    assert_eq!(all[1].values()[..5], [0.0, 0.0, 0.5, 0.5, 0.0]);
    Ok(())
}

/// Counts the rows that are read, and may ignore negative masses.
struct Counted<M> {
    matrix: M,
    is_linear: bool,
    rows: AtomicUsize,
}

impl<M: TransitionMatrix> TransitionMatrix for Counted<M> {
    fn states(&self) -> usize {
        self.matrix.states()
    }

    fn transitions(&self, from: usize, visit: impl FnMut(usize, f64)) {
        self.rows.fetch_add(1, Relaxed);
        self.matrix.transitions(from, visit);
    }

    fn push(&self, current: &[f64], next: &mut [f64]) {
        let least = if self.is_linear { f64::MIN } else { 0.0 };
        self.matrix.push(&Vec::from_iter(current.iter().map(|mass| mass.max(least))), next);
    }

    fn average(&self, values: &[f64], means: &mut [f64]) {
        self.matrix.average(values, means);
    }
}

impl<M: TransitionMatrix> Counted<M> {
    fn new(matrix: M, is_linear: bool) -> Self {
        Self { matrix, is_linear, rows: AtomicUsize::new(0) }
    }

    /// The passes over the rows since the last call.
    fn passes(&self) -> usize {
        self.rows.swap(0, Relaxed).div_ceil(self.states())
    }
}

#[test]
fn long_rows_are_read_twice_for_a_stationary_distribution() -> ergodic::Result<()> {
    let economy = Counted::new(Economy::new(150, 120, 0.03), true);
    let chain = MarkovChain::new(&economy)?;
    let found = chain.stationary()?;
    assert_eq!(economy.passes(), 2);
    let later = chain.evolve(&found, 600)?;
    assert!(
        matches!(found.guarantee(), Guarantee::L1(bound) if (l1_distance(&found, &later)..=1e-9).contains(&bound))
    );
    assert!(chain.structure().transient_states().iter().all(|&state| found[state] == 0.0));
    Ok(())
}

#[test]
fn a_bound_from_a_matrixs_own_push_holds_or_the_classes_are_found() -> ergodic::Result<()> {
    // A Metropolis chain that proposes any of 80 neighbours on a ring.
    const STATES: usize = 60_000;
    // Its chances are exact in binary, and so is the answer.
    let mass = |state: usize| f64::from(1 << (state % 7));
    for stride in [1, 2] {
        let row = |from: usize| {
            let jumps = (1..=40).map(|jump: usize| stride * jump.pow(3) % STATES);
            let others =
                jumps.flat_map(|jump| [jump, STATES - jump]).map(|jump| (from + jump) % STATES);
            let mut row =
                Vec::from_iter(others.map(|to| (to, (mass(to) / mass(from)).min(1.0) / 128.0)));
            row.push((from, 1.0 - row.iter().map(|(_, chance)| chance).sum::<f64>()));
            row
        };
        let rows = Vec::from_iter((0..STATES).map(row));
        let found = MarkovChain::new(FnMatrix::new(STATES, |from| rows[from].iter().copied()))?
            .stationary();
        if stride == 2 {
            assert!(matches!(found, Err(ergodic::Error::SeveralEquilibria { .. })));
        } else {
            let (found, total) = (found?, (0..STATES).map(mass).sum::<f64>());
            let expected = Vec::from_iter((0..STATES).map(|state| mass(state) / total));
            assert_holds(&found, found.guarantee(), &expected, "the distribution");
        }
    }
    Ok(())
}

#[test]
fn a_matrixs_own_steps_are_used_if_they_are_linear() -> ergodic::Result<()> {
    let n = 100_003;
    let row = |state: usize| {
        [((state + 1) % n, 0.3), (state * state % n, 0.3), ((7 * state + 3) % n, 0.3), (state, 0.1)]
    };
    let stored = MarkovChain::from_transitions(
        n,
        (0..n).flat_map(|from| row(from).map(|(to, chance)| (from, to, chance))),
    )?;
    let (shares, times) = (stored.stationary()?, stored.hitting_times(&[0])?);
    for is_linear in [true, false] {
        let matrix = Counted::new(FnMatrix::new(n, row), is_linear);
        let chain = MarkovChain::new(&matrix)?;
        assert!(l1_distance(&chain.stationary()?, &shares) < 2e-9);
        assert_entrywise(&chain.hitting_times(&[0])?, &times, 1e-10, "the times");
        let passes = matrix.passes();
        assert_eq!(passes < 50, is_linear, "{passes} passes");
    }
    Ok(())
}

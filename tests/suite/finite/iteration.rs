//! The iteration's bound is never below its error, and ordinary chains get an answer.

use std::cell::Cell;

use ergodic::finite::{Method, Stop};
use ergodic::{Error, prelude::*};
use proptest::{prelude::*, test_runner::TestRunner};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::properties::irreducible;
use super::{Edges, assert_entrywise, assert_guaranteed, both_storages, exact, seeded, shuffled};

/// Iterates, checks what the answer or the error claims, and says which it was.
#[track_caller]
pub fn check_claim(
    chain: &MarkovChain<impl TransitionMatrix>,
    expected: &[f64],
    name: &str,
) -> bool {
    match chain.stationary_with(&Solver::new().method(Method::Iteration)) {
        Ok(solution) => {
            assert_guaranteed(&solution.probabilities, expected, 1e-9, name);
            true
        }
        Err(Error::Unsolved { reason: Stop::Stalled, bound, best: Some(best), .. }) => {
            assert_eq!(best.guarantee(), Guarantee::L1(bound));
            assert_guaranteed(&best, expected, 2.0, name);
            false
        }
        Err(other) => panic!("{name}: {other}"),
    }
}

/// Random triangles of flow within each of `blocks`, and a ring of `coupling` through them. What
/// enters a state equals what leaves it exactly, so the equilibrium is in proportion to the row sums.
pub fn coupled_expanders(states: usize, blocks: usize, coupling: f64) -> (Edges, Probabilities) {
    let (mut rng, size) = (StdRng::seed_from_u64(1), states / blocks);
    let mut edges = Edges::new();
    for a in (0..states).flat_map(|state| [state; 2]) {
        let first = a / size * size;
        let (b, c) = (first + (a + 1) % size, first + rng.random_range(0..size));
        let flow = f64::from(rng.random_range(1..20 + 20 * (a / size % 3) as u32));
        edges.extend([(a, b, flow), (b, c, flow), (c, a, flow)]);
    }
    edges.extend((0..blocks).map(|block| (block * size, (block + 1) % blocks * size, coupling)));
    let mut totals = vec![0.0; states];
    let (edges, _) = shuffled(states, &edges, &mut rng);
    edges.iter().for_each(|&(from, _, weight)| totals[from] += weight);
    (edges, Probabilities::from_weights(totals).unwrap())
}

/// Three queues in a row, each blocked by a full next one.
pub fn tandem(size: usize, services: [f64; 3]) -> ergodic::Result<MarkovChain> {
    let moves = |state: usize| {
        let [a, b, c] = [state % size, state / size % size, state / size / size];
        [
            (a + 1 < size).then(|| (state, state + 1, 1.0)),
            (a > 0 && b + 1 < size).then(|| (state, state - 1 + size, services[0])),
            (b > 0 && c + 1 < size).then(|| (state, state - size + size * size, services[1])),
            (c > 0).then(|| (state, state - size * size, services[2])),
        ]
    };
    MarkovChain::from_transition_weights(size.pow(3), (0..size.pow(3)).flat_map(moves).flatten())
}

/// How many of 128 random small chains, in both storages, `succeeds` on, given the exact answer.
fn successes(decades: f64, succeeds: impl Fn(&MarkovChain, &[f64]) -> bool) -> usize {
    let count = Cell::new(0);
    let check = |(states, edges)| {
        let expected = exact::stationary(states, &edges);
        for chain in both_storages(states, &edges) {
            count.set(count.get() + usize::from(succeeds(&chain, &expected)));
        }
        Ok(())
    };
    TestRunner::new(seeded(128)).run(&irreducible(8, decades), check).unwrap();
    count.get()
}

/// The proof reaches to times of 1e19 steps. Eight states with weights two decades apart stay below
/// that, so none may stall. Forty decades go beyond it, but not in most chains.
#[test]
fn the_bound_holds_against_exact_rationals() {
    let certifies = |chain: &MarkovChain, expected: &[f64]| check_claim(chain, expected, "small");
    assert_eq!(successes(2.0, certifies), 256);
    assert!(successes(40.0, certifies) > 128);
}

#[test]
fn an_entrywise_claim_holds_against_exact_rationals() {
    let solver = Solver::new().method(Method::Iteration).entrywise();
    let certifies = |chain: &MarkovChain, expected: &[f64]| match chain.stationary_with(&solver) {
        Ok(solution) => {
            assert_entrywise(&solution.probabilities, expected, 2e-13, "small");
            true
        }
        Err(Error::Unsolved { .. }) => false,
        Err(other) => panic!("{other}"),
    };
    assert_eq!(successes(2.0, certifies), 256);
    assert!(successes(40.0, certifies) > 128);
}

proptest! {
    #![proptest_config(seeded(128))]

    /// A loose tolerance leaves an error large enough for a bound that is too small to show.
    #[test]
    fn the_bound_holds_at_any_tolerance((states, edges) in irreducible(400, 6.0), digits in 1..10) {
        let chain = MarkovChain::from_transition_weights(states, edges)?;
        let exact = chain.stationary_with(&Solver::new().method(Method::Elimination))?;
        let tolerance = 0.1_f64.powi(digits);
        let found = chain.stationary_with(&Solver::new().method(Method::Iteration).tolerance(tolerance))?;
        assert_guaranteed(&found.probabilities, &exact.probabilities, tolerance, "random");
    }
}

#[test]
fn weakly_coupled_blocks_are_solved_by_default() -> ergodic::Result<()> {
    for (blocks, coupling) in [(1, 1.0), (2, 1e-3), (2, 1e-12), (3, 1e-13), (10, 1e-9)] {
        let (edges, expected) = coupled_expanders(18_000, blocks, coupling);
        let solution =
            MarkovChain::from_transition_weights(18_000, edges)?.stationary_with(&Solver::new())?;
        assert_eq!(solution.method, Method::Iteration, "{blocks} blocks, {coupling:e}");
        assert_guaranteed(&solution.probabilities, &expected, 1e-9, "blocks");
    }
    Ok(())
}

#[test]
fn many_small_blocks_need_every_level() -> ergodic::Result<()> {
    let (edges, expected) = coupled_expanders(12_000, 1_000, 1e-7);
    assert!(check_claim(&MarkovChain::from_transition_weights(12_000, edges)?, &expected, "many"));
    Ok(())
}

#[test]
fn a_link_too_weak_for_iteration_is_left_to_elimination() -> ergodic::Result<()> {
    let (edges, expected) = coupled_expanders(3_000, 2, 1e-60);
    let chain = MarkovChain::from_transition_weights(3_000, edges)?;
    assert!(!check_claim(&chain, &expected, "iterated"));
    let solution = chain.stationary_with(&Solver::new())?;
    assert!(solution.method == Method::Elimination && solution.steps > 0);
    assert_entrywise(&solution.probabilities, &expected, 1e-12, "eliminated");

    let no_room = chain.stationary_with(&Solver::new().memory_limit(3_000_000));
    assert!(matches!(no_room, Err(Error::Unsolved { reason: Stop::Stalled, best: Some(_), .. })));
    Ok(())
}

#[test]
fn queues_with_any_drift() -> ergodic::Result<()> {
    for services in [[1.1, 1.2, 1.05], [30.0, 200.0, 10.0], [3.0, 0.5, 2.0], [0.1, 0.2, 0.05]] {
        let chain = tandem(18, services)?;
        let exact = chain.stationary_with(&Solver::new().method(Method::Elimination))?;
        assert!(check_claim(&chain, &exact.probabilities, "tandem"), "{services:?}");
    }
    Ok(())
}

#[test]
fn an_easy_dense_chain_is_iterated_and_a_hard_one_eliminated() -> ergodic::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let half = ndarray::Array2::from_shape_fn((1_100, 1_100), |_| rng.random::<f64>());
    let easy = &half + &half.t();
    let coupling = |(i, j): (usize, usize)| if i % 2 == j % 2 { 1.0 } else { 1e-12 };
    let hard = &easy * &ndarray::Array2::from_shape_fn(easy.dim(), coupling);
    for (weights, method) in [(easy, Method::Iteration), (hard, Method::Elimination)] {
        let expected = Probabilities::from_weights(weights.sum_axis(ndarray::Axis(1)).to_vec())?;
        let solution = MarkovChain::from_row_weights(weights)?.stationary_with(&Solver::new())?;
        assert_eq!(solution.method, method);
        assert_guaranteed(&solution.probabilities, &expected, 1e-9, "dense");
    }
    Ok(())
}

#[test]
fn a_periodic_cube_is_solved_without_storing_it() -> ergodic::Result<()> {
    // Each step flips one of 15 bits, chosen in proportion to its rate, so there is no self-loop.
    let rate =
        |state: usize, bit: usize| if state >> bit & 1 == 0 { 1.0 } else { 1.0 + bit as f64 / 8.0 };
    let total = |state: usize| (0..15).map(|bit| rate(state, bit)).sum::<f64>();
    let cube = FnMatrix::new(1 << 15, |state| {
        let total = total(state);
        (0..15).map(move |bit| (state ^ 1 << bit, rate(state, bit) / total))
    });
    let weight = |state: usize| total(state) / (0..15).map(|bit| rate(state, bit)).product::<f64>();
    let expected = Probabilities::from_weights(Vec::from_iter((0..1 << 15).map(weight)))?;
    // Room for the vectors, but not for them and the matrix.
    let solution =
        MarkovChain::new(cube)?.stationary_with(&Solver::new().memory_limit(9_000_000))?;
    assert_guaranteed(&solution.probabilities, &expected, 1e-9, "cube");
    Ok(())
}

#[test]
fn transient_states_of_a_large_chain_get_exactly_zero() -> ergodic::Result<()> {
    let (edges, inner) = coupled_expanders(6_000, 1, 1.0);
    let mut edges: Edges =
        edges.into_iter().map(|(from, to, weight)| (from + 2, to + 2, weight)).collect();
    edges.extend([(0, 1, 1.0), (1, 0, 1.0), (1, 77, 1e-30)]);
    let found = MarkovChain::from_transition_weights(6_002, edges)?.stationary()?;
    assert_eq!(found[..2], [0.0, 0.0]);
    assert_guaranteed(&found, &[&[0.0, 0.0], inner.as_slice()].concat(), 1e-9, "transient");
    Ok(())
}

#[test]
fn an_iteration_gets_every_entry_of_chains_whose_least_are_beyond_any_l1_bound()
-> ergodic::Result<()> {
    // Links favour the first pages, so many others are reached only along a weak ring.
    let (pages, mut rng) = (2_000, StdRng::seed_from_u64(1));
    let links = (0..pages).flat_map(|page| {
        let mut popular = || (page, (pages as f64 * rng.random::<f64>().powi(4)) as usize, 1.0);
        [(page, (page + 1) % pages, 1e-4), popular(), popular(), popular()]
    });
    let web = MarkovChain::from_transition_weights(pages, links.collect::<Edges>())?;
    for (chain, name) in [(web, "web"), (tandem(12, [20.0, 30.0, 40.0])?, "queues")] {
        let [found, expected] = [Method::Iteration, Method::Elimination]
            .map(|method| chain.stationary_with(&Solver::new().method(method).entrywise()));
        let (found, expected) = (found?.probabilities, expected?.probabilities);
        assert!(expected.iter().any(|&share| share < 1e-30), "{name}");
        assert_eq!(found.guarantee(), Guarantee::Entrywise);
        assert_entrywise(&found, &expected, 2e-13, name);
    }
    Ok(())
}

//! Finite chains.

mod bad_input;
mod bridge;
mod continuous;
mod derived;
mod evolve;
mod exact;
mod fit;
mod iteration;
mod named;
mod options;
mod page_rank;
mod passage;
mod properties;
mod reference;
mod resources;
mod simulate;
mod spectrum;
mod stationary;
mod structure;
mod using;

use ergodic::prelude::*;
use ndarray::Array2;
use proptest::test_runner::{Config, RngSeed};
use rand::{Rng, seq::SliceRandom};

/// `(from, to, weight)`
type Edges = Vec<(usize, usize, f64)>;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn to_array(states: usize, edges: &Edges) -> Array2<f64> {
    let mut array = Array2::zeros((states, states));
    edges.iter().for_each(|&(from, to, weight)| array[[from, to]] += weight);
    array
}

/// The same weights in dense and in sparse storage.
fn both_storages(states: usize, edges: &Edges) -> [MarkovChain; 2] {
    [
        MarkovChain::from_row_weights(to_array(states, edges)).unwrap(),
        MarkovChain::from_transition_weights(states, edges.iter().copied()).unwrap(),
    ]
}

/// The edges under new state numbers, and each old state's new number.
fn shuffled(states: usize, edges: &Edges, rng: &mut impl Rng) -> (Edges, Vec<usize>) {
    let mut renamed: Vec<usize> = (0..states).collect();
    renamed.shuffle(rng);
    (
        edges.iter().map(|&(from, to, weight)| (renamed[from], renamed[to], weight)).collect(),
        renamed,
    )
}

/// Entries above 1e-300 must match relatively, zeros exactly, and the rest must be as small.
#[track_caller]
fn assert_entrywise(found: &[f64], expected: &[f64], tolerance: f64, name: &str) {
    assert_eq!(found.len(), expected.len(), "{name}");
    for (state, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let allowed = if expected == 0.0 { 1e-323 } else { tolerance * expected.max(1e-300) };
        let is_close =
            found == expected || (expected.is_finite() && (found - expected).abs() <= allowed);
        assert!(is_close, "{name}[{state}]: {found:e} for {expected:e}");
    }
}

fn l1_distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum()
}

/// Checks `found` against the guarantee that it carries. `expected` is right to about 1e-15.
#[track_caller]
fn assert_guaranteed(found: &Probabilities, expected: &[f64], most: f64, name: &str) {
    match found.guarantee() {
        Guarantee::L1(bound) => {
            let error = l1_distance(found, expected);
            assert!(error <= bound + 2e-15 && bound <= most, "{name}: {error:e}, bound {bound:e}");
            assert!(found.iter().all(|&probability| probability >= 0.0), "{name}");
        }
        _ => assert_entrywise(found, expected, 1e-12, name),
    }
}

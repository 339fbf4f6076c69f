//! Reversed, lazy and lumped chains, and the entropy rate.

use approx::assert_relative_eq;
use ergodic::prelude::*;
use ergodic::{Error, Result};
use ndarray::{Array2, array};

use super::{Edges, assert_entrywise, both_storages};

#[track_caller]
fn assert_matrix(chain: &MarkovChain, expected: &Array2<f64>) {
    let expected: Vec<f64> = expected.iter().copied().collect();
    assert_entrywise(chain.to_array().unwrap().as_slice().unwrap(), &expected, 1e-12, "the matrix");
}

/// Surfers with one hub and with two. Node 3 dangles, and a link is repeated.
fn surfers() -> [MarkovChain<PageRank>; 3] {
    let graph =
        PageRank::from_edges(5, [(0, 1), (0, 1), (0, 2), (1, 2), (2, 0), (2, 3), (4, 4)]).unwrap();
    let leaning =
        graph.clone().teleport_to(Probabilities::new([0.96, 0.01, 0.01, 0.0, 0.02]).unwrap());
    [graph, leaning.clone(), leaning.dangling(Dangling::Uniform)]
        .map(|graph| MarkovChain::new(graph).unwrap())
}

fn check_definitions(chain: &MarkovChain<impl TransitionMatrix>) -> Result<()> {
    let (matrix, shares) = (chain.to_array()?, chain.stationary()?);
    let flow = |from: usize, to: usize| shares[from] * matrix[[from, to]];
    assert_matrix(
        &chain.reversed()?,
        &Array2::from_shape_fn((5, 5), |(i, j)| flow(j, i) / shares[i]),
    );
    assert_matrix(&chain.reversed()?.reversed()?, &matrix);
    assert_matrix(&chain.lazy(0.0)?, &matrix);
    assert_matrix(&chain.lazy(0.25)?, &(0.75 * &matrix + 0.25 * Array2::<f64>::eye(5)));
    assert_matrix(&chain.lumped(&[0, 1, 2, 3, 4])?, &matrix);
    assert_matrix(&chain.lumped(&[0; 5])?, &array![[1.0]]);

    let (groups, mut flows, mut entropy) = ([1, 0, 1, 2, 0], Array2::zeros((3, 3)), 0.0);
    for ((from, to), &chance) in matrix.indexed_iter().filter(|(_, chance)| **chance > 0.0) {
        flows[[groups[from], groups[to]]] += flow(from, to);
        entropy -= flow(from, to) * chance.ln();
    }
    assert_matrix(&chain.aggregated(&groups)?, &MarkovChain::from_row_weights(flows)?.to_array()?);
    assert_relative_eq!(chain.entropy_rate()?, entropy, max_relative = 1e-13);
    Ok(())
}

#[test]
fn each_matches_its_definition_in_any_storage() -> Result<()> {
    let edges: Edges = (0..5)
        .flat_map(|at| [(at, (at + 1) % 5, 1.0), (at, at * at % 5, 0.5 + at as f64), (at, 0, 2.0)])
        .collect();
    both_storages(5, &edges).iter().try_for_each(check_definitions)?;
    surfers().iter().try_for_each(check_definitions)
}

#[test]
fn a_queue_is_its_own_reversal_though_its_equilibrium_underflows() -> Result<()> {
    let queue = MarkovChain::new(FnMatrix::new(400, |n| {
        [((n + 1).min(399), 0.001), (n.saturating_sub(1), 0.999)]
    }))?;
    assert_eq!(queue.stationary()?[399], 0.0);
    assert_matrix(&queue.reversed()?, &queue.to_array()?);
    let halves = queue.aggregated(&(0..400).map(|n| n / 399).collect::<Vec<_>>());
    assert!(
        matches!(halves, Err(Error::InvalidValue { .. })),
        "the last state is entered too rarely"
    );
    Ok(())
}

#[test]
fn a_cube_lumps_into_an_urn() -> Result<()> {
    let cube = MarkovChain::new(FnMatrix::new(64, |corner| {
        (0..6).map(move |bit| (corner ^ (1 << bit), 1.0 / 6.0))
    }))?;
    let mut groups: Vec<usize> = (0..64_usize).map(|corner| corner.count_ones() as usize).collect();
    let urn = Array2::from_shape_fn((7, 7), |(i, j)| {
        (if j == i + 1 {
            6 - i
        } else if i == j + 1 {
            i
        } else {
            0
        }) as f64
            / 6.0
    });
    assert_matrix(&cube.lumped(&groups)?, &urn);
    assert_matrix(&cube.aggregated(&groups)?, &urn);
    groups[3] = 1;
    let message = cube.lumped(&groups).unwrap_err().to_string();
    assert!(message.contains("states 1 and 3 are in one group"), "{message}");
    Ok(())
}

#[test]
fn lumping_sees_tiny_differences_and_sees_through_hubs() -> Result<()> {
    let leaky =
        MarkovChain::from_rows(array![[1.0, 0.0, 1e-30], [0.0, 1.0, 2e-30], [0.5, 0.5, 0.0]])?;
    assert!(matches!(leaky.lumped(&[0, 0, 1]), Err(Error::NotLumpable { .. })));
    // Node 0 links to every node, which is what node 1 does by dangling.
    let surfer = MarkovChain::new(PageRank::from_edges(3, [(0, 0), (0, 1), (0, 2), (2, 2)])?)?;
    assert_matrix(&surfer.lumped(&[0, 0, 1])?, &array![[2.0 / 3.0, 1.0 / 3.0], [0.1, 0.9]]);
    Ok(())
}

#[test]
fn entropy_keeps_its_digits_when_steps_are_nearly_certain() -> Result<()> {
    for rare in [1e-10, 1e-17, 1e-200] {
        let edges = vec![(0, 0, 0.5), (0, 0, 0.5), (0, 1, rare), (1, 1, 1.0), (1, 0, rare)];
        let expected = (f64::ln_1p(rare) - rare * rare.ln() / (1.0 + rare)) / rare;
        for chain in both_storages(2, &edges) {
            assert_relative_eq!(chain.entropy_rate()? / rare, expected, max_relative = 1e-13);
        }
    }
    assert_eq!(MarkovChain::from_rows(array![[0.0, 1.0], [1.0, 0.0]])?.entropy_rate()?, 0.0);
    Ok(())
}

#[test]
fn hubs_are_never_written_out() -> Result<()> {
    let nodes = 50_000;
    let ring = MarkovChain::new(PageRank::from_edges(
        nodes,
        (0..nodes).map(|at| (at, (at + 1) % nodes)),
    )?)?;
    let (jump, others) = (0.15 / nodes as f64, (nodes - 1) as f64);
    let entropy = -(0.85 + jump) * (0.85 + jump).ln() - others * jump * jump.ln();
    assert_relative_eq!(ring.entropy_rate()?, entropy, max_relative = 1e-10);
    assert_relative_eq!(
        ring.reversed()?.lazy(0.5)?.probability(1, 0)?,
        (0.85 + jump) / 2.0,
        max_relative = 1e-10
    );
    Ok(())
}

#[test]
fn bad_input_is_refused() -> Result<()> {
    let trap = MarkovChain::from_rows(array![[0.5, 0.5], [0.0, 1.0]])?;
    assert!(matches!(trap.reversed(), Err(Error::NotIrreducible { from: 1, to: 0, .. })));
    assert!(matches!(trap.aggregated(&[0, 1]), Err(Error::NotIrreducible { .. })));
    assert!(matches!(trap.lumped(&[0]), Err(Error::LengthMismatch { .. })));
    for groups in [[0, 2], [1, 1], [0, usize::MAX]] {
        assert!(matches!(trap.lumped(&groups), Err(Error::InvalidCount { .. })));
    }
    for stay in [-0.1, 1.0, f64::NAN] {
        assert!(matches!(trap.lazy(stay), Err(Error::InvalidValue { .. })));
    }
    Ok(())
}

#[test]
fn reversibility_is_decided_by_cycles_within_each_closed_class() -> Result<()> {
    // State 0 is transient, 1 and 2 are one class, and the rest are a ring with a bias in one move.
    let is_reversible = |bias: f64| {
        let ring = (3..900).flat_map(|at| {
            let (next, weight) = (3 + (at - 2) % 897, 1.0 + (at % 7) as f64);
            [(at, next, weight * if at == 500 { bias } else { 1.0 }), (next, at, weight)]
        });
        let others = [(0, 1, 1.0), (0, 3, 1.0), (1, 2, 1.0), (2, 1, 0.5), (2, 2, 0.5)];
        MarkovChain::from_transition_weights(900, ring.chain(others))?.is_reversible()
    };
    // A bias of 1e-8 is shared among all the ring's moves, which leaves each within the tolerance.
    assert!(is_reversible(1.0)? && is_reversible(1.0 + 1e-8)?);
    assert!(!is_reversible(1.0 + 1e-6)? && !is_reversible(2.0)? && !is_reversible(0.0)?);
    Ok(())
}

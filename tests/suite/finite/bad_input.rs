//! Every refusal names the place and the value.

use std::fmt::Debug;

use ergodic::prelude::*;
use ndarray::{Array2, array};
use rand::{SeedableRng, rngs::StdRng};

#[track_caller]
fn refused(outcome: ergodic::Result<impl Debug>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

#[test]
fn bad_numbers() {
    for bad in [f64::NAN, -0.25, f64::INFINITY, f64::NEG_INFINITY] {
        for size in [3, 600] {
            let mut array = Array2::eye(size);
            array[[2, 1]] = bad;
            let words = format!("row 2, column 1 is {bad:?}");
            refused(MarkovChain::from_rows(&array), &words);
            refused(MarkovChain::from_columns(&array), &words);
            refused(MarkovChain::from_row_weights(&array), &words);
            refused(MarkovChain::from_column_weights(&array), &words);
        }
        let (edges, words) = ([(0, 0, 1.0), (1, 0, bad)], format!("from 1 to 0 is {bad:?}"));
        refused(MarkovChain::from_transitions(2, edges), &words);
        refused(MarkovChain::from_transition_weights(2, edges), &words);
        refused(PageRank::from_weighted_edges(2, edges), &words);
        refused(MarkovChain::new(FnMatrix::new(2, |from| [(0, edges[from].2)])), &words);
        refused(Probabilities::new([1.0, bad]), &format!("entry 1 of the distribution is {bad:?}"));
        refused(MarkovChain::gibbs(&array![[1.0, bad]]), "entry [0, 1] of the joint table");

        let web = PageRank::from_edges(2, [(0, 1)]).unwrap().damping(bad);
        refused(web.stationary(), &format!("the damping is {bad:?}"));
        refused(MarkovChain::new(web), "the damping");
    }
    let late_faults =
        FnMatrix::new(50_000, |from| [(0, if from % 9000 == 8999 { -1.0 } else { 1.0 })]);
    refused(MarkovChain::new(late_faults), "8999 to 0 is -1.0");
    refused(MarkovChain::from_row_weights(array![[1e300, 1e-300], [1.0, 1.0]]), "0 to 1 is 1e-300");
    refused(PageRank::from_weighted_edges(1, [(0, 0, f64::MAX); 2]), "out of state 0 is inf");
}

#[test]
fn bad_shapes() {
    refused(MarkovChain::from_rows(Array2::zeros((2, 3))), "2 by 3");
    refused(MarkovChain::from_columns(Array2::zeros((2, 3))), "2 by 3");
    refused(MarkovChain::from_rows(Array2::zeros((0, 0))), "empty");
    refused(MarkovChain::from_transitions(0, []), "empty");
    refused(PageRank::from_edges(0, []), "empty");
    refused(Probabilities::new([]), "empty");
    refused(UniformStates::new(0), "empty");
    refused(VisitCounts::from_path(2, [0; 0]), "empty");
    refused(MarkovChain::gibbs(&Array2::zeros((0, 2))), "empty");
}

#[test]
fn bad_sums() {
    refused(MarkovChain::from_columns(array![[0.7, 0.3], [0.4, 0.6]]), "use `from_rows`");
    refused(MarkovChain::from_rows(array![[70.0, 30.0], [40.0, 60.0]]), "`from_row_weights`");
    refused(MarkovChain::from_rows(array![[0.99999]]), "row 0 sums to 0.99999");
    refused(
        MarkovChain::from_column_weights(array![[1.0, 0.0], [1.0, 0.0]]),
        "column 1 sums to 0.0",
    );
    refused(MarkovChain::from_transitions(2, [(0, 1, 1.0)]), "out of state 1 sums to 0.0");
    refused(MarkovChain::from_transitions(2, [(0, 0, 1.0), (0, 1, 1.0)]), "swap `from` and `to`");
    refused(MarkovChain::new(FnMatrix::new(1, |_| [(0, 0.5)])), "out of state 0 sums to 0.5");
    refused(Probabilities::new([0.5, 0.6]), "sums to 1.1");
    refused(Probabilities::from_weights([0.0, 0.0]), "must be positive");
    assert!(MarkovChain::from_rows(Array2::from_elem((3, 3), 0.333_333)).is_ok());
}

#[test]
fn missing_states_and_unequal_lengths() -> ergodic::Result<()> {
    let (chain, three) = (MarkovChain::from_rows(Array2::eye(2))?, UniformStates::new(3)?);
    refused(
        MarkovChain::from_transitions(2, [(0, 2, 1.0)]),
        "0 to 2 names state 2, but there are 2",
    );
    refused(MarkovChain::new(FnMatrix::new(2, |from| [(from + 1, 1.0)])), "1 to 2 names state 2");
    refused(PageRank::from_edges(2, [(5, 0)]), "names state 5");
    refused(chain.simulate(2, 1, &mut StdRng::seed_from_u64(1)), "the start names state 2");
    refused(chain.probability(0, 7), "names state 7");
    refused(PointMass::new(2, 2), "names state 2");
    refused(VisitCounts::from_path(2, [0, 1, 4]), "entry 2 of the path names state 4");

    let lengths = "has length 3, where 2 is needed";
    refused(chain.evolve(&three, 1), lengths);
    refused(chain.is_in_detailed_balance(&three, 1e-9), lengths);
    refused(PointMass::new(2, 0)?.total_variation(&three), lengths);
    refused(MarkovChain::metropolis_hastings(&chain, &[1.0; 3]), lengths);
    refused(
        PageRank::from_edges(2, [])?.teleport_to(three.to_probabilities()?).stationary(),
        lengths,
    );
    Ok(())
}

#[test]
fn sizes_beyond_memory_are_refused_before_allocating() -> ergodic::Result<()> {
    refused(MarkovChain::from_transitions(usize::MAX, []), "the limit is");
    refused(MarkovChain::from_transitions(2, std::iter::repeat((0, 0, 1.0))), "the limit is");
    refused(PageRank::from_edges(1 << 40, []), "the limit is");
    let one = ndarray::arr0(1.0);
    refused(
        MarkovChain::from_row_weights(one.broadcast((1 << 24, 1 << 24)).unwrap()),
        "the limit is",
    );
    let traps = MarkovChain::new(FnMatrix::new(1 << 20, |state| [(state, 1.0)]))?;
    refused(traps.to_array(), "bytes");
    refused(traps.simulate(0, usize::MAX, &mut StdRng::seed_from_u64(1)), "bytes");
    Ok(())
}

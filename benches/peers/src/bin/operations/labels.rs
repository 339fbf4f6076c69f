//! Chains with named states, and chains fitted to sequences.

use ergodic::prelude::*;

use crate::inputs::{graph, rng};
use crate::table::table;

type Labelled = Vec<(String, String, f64)>;

fn named() {
    let asked = operations![(moves, chain, n): (Labelled, Named<String>, usize);
        Named::from_transition_weights(moves.iter().map(|(from, to, w)| (from, to, *w)))?,
        Named::from_edges(moves.iter().map(|(from, to, _)| (from, to)))?,
        Rule::new(0, |at| [((at + 1) % n, 0.5), (at * 7 % n, 0.5)]).explore()?,
        chain.structure().to_string(),
        chain.stationary()?.ranked().top(10).to_string(),
        chain.hitting_times(["s0"])?,
        chain.evolve("s0", 100)?,
        chain.simulate("s0", 100_000, &mut rng())?,
    ];
    let input = |n| {
        let label = |(from, to, weight)| (format!("s{from}"), format!("s{to}"), weight);
        let moves: Labelled = graph(n).into_iter().map(label).collect();
        Ok((moves.clone(), Named::from_transition_weights(moves)?, n))
    };
    table("Named states", [100, 10_000, 100_000], input, &asked);
}

fn fitted() {
    let asked = operations![(path, counts, chain): (Vec<usize>, TransitionCounts, MarkovChain);
        TransitionCounts::from_path(counts.states(), path)?,
        TransitionCounts::from_sequences(counts.states(), path.chunks(20))?,
        Named::from_sequences(path.chunks(20))?,
        VisitCounts::from_path(counts.states(), path)?,
        counts.maximum_likelihood()?,
        counts.interval(path[0], path[1], 0.95)?,
        counts.log_likelihood(),
        chain.log_likelihood([path])?,
        counts.posterior(PriorCounts::Observed(0.5))?.mean()?,
        counts.posterior(PriorCounts::Observed(0.5))?.draw(&mut rng())?,
        counts.posterior(PriorCounts::Everywhere(1e-4))?.interval(0, 1, 0.95)?,
        counts.posterior(PriorCounts::Observed(0.5))?.stationary_intervals(0.9, 100, &mut rng())?,
    ];
    let input = |n| {
        let chain = MarkovChain::from_transition_weights(n, graph(n))?;
        let path = chain.simulate(0, 200 * n, &mut rng())?;
        let counts = TransitionCounts::from_path(n, &path)?.never_left(NeverLeft::Uniform);
        Ok((path, counts, chain))
    };
    table("Fitting, 200 steps a state", [10, 1_000, 10_000], input, &asked);
}

pub fn time() {
    named();
    fitted();
}

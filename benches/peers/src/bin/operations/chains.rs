//! Finite chains on numbered states.

use ergodic::Result;
use ergodic::ndarray::Array2;
use ergodic::prelude::*;

use crate::inputs::{Moves, dense, graph, line, ramp, rng, start, torus};
use crate::table::table;

const SQUARES: [usize; 3] = [100, 10_000, 99_856];
const DENSE: [usize; 3] = [5, 100, 1_000];

fn cycled(states: usize, groups: usize) -> Vec<usize> {
    (0..states).map(|state| state % groups).collect()
}

fn sparse(shape: fn(usize) -> Moves) -> impl Fn(usize) -> Result<(MarkovChain, usize)> {
    move |n| Ok((MarkovChain::from_transition_weights(n, shape(n))?, n))
}

fn building() {
    let of_arrays = operations![(array, n): (Array2<f64>, usize);
        MarkovChain::from_row_weights(array.view())?,
        MarkovChain::from_column_weights(array.view())?,
        MarkovChain::gibbs(&Array2::from_elem((n.isqrt(), n.isqrt()), 1.0))?,
        MarkovChain::gibbs_random_scan(&Array2::from_elem((n.isqrt(), n.isqrt()), 1.0))?,
    ];
    table("Building, dense", DENSE, |n| Ok((dense(n), n)), &of_arrays);
    let of_lists = operations![(moves, n): (Moves, usize);
        MarkovChain::from_transition_weights(*n, moves.iter().copied())?,
        MarkovChain::from_transition_weights(*n, moves.iter().rev().copied())?,
        MarkovChain::new(FnMatrix::new(*n, |at| [(at, 0.5), ((at + 1) % n, 0.5)]))?,
        ContinuousChain::from_rates(*n, moves.iter().copied())?,
        PageRank::from_weighted_edges(*n, moves.iter().copied())?,
    ];
    table("Building, sparse", SQUARES, |n| Ok((graph(n), n)), &of_lists);
}

fn questions() {
    let any = operations![(chain, n): (MarkovChain, usize);
        chain.structure(),
        chain.stationary()?,
        chain.evolve(&start(*n), 100)?,
        chain.distances(&start(*n))?.nth(100),
        chain.simulate(0, 100_000, &mut rng())?,
        chain.simulate_many(&[0; 100], 1_000, &mut rng())?,
        chain.hitting_probabilities(&[0])?,
        chain.hitting_times(&[0])?,
        chain.hitting_time_variances(&[0])?,
        chain.committor(&[0], &[n - 1])?,
        chain.expected_visits_before(&start(*n), &[0])?,
        chain.limit(&start(*n))?,
        chain.average_rewards(&ramp(*n))?,
        chain.discounted_rewards(&ramp(*n), 0.99)?,
        chain.entropy_rate()?,
        chain.is_in_detailed_balance(&UniformStates::new(*n)?, 0.9)?,
        chain.lazy(0.5)?,
        chain.lumped(&cycled(*n, 1))?,
        MarkovChain::metropolis_hastings(chain, &ramp(*n))?,
        ContinuousChain::from_jump_chain(chain, &ramp(*n))?,
        chain.plot_approach(&start(*n), 100)?,
        chain.stationary_ln()?,
        chain.is_reversible()?,
        chain.return_times()?,
        chain.sensitivity(0, 1)?,
        chain.asymptotic_variance(&ramp(*n))?,
        chain.reversed()?,
        chain.aggregated(&cycled(*n, 4))?,
        chain.censored(&[0, 1, 2])?,
    ];
    // These take far longer where elimination fills in.
    let spectral = operations![(chain, n): (MarkovChain, usize);
        chain.kemeny_constant()?,
        chain.spectral_gap()?,
        chain.leading_eigenvalues(4)?,
    ];
    let cubic = operations![(chain, n): (MarkovChain, usize);
        chain.to_array()?,
        chain.hitting_time_matrix()?,
        chain.hitting_probability_matrix()?,
        chain.eigenvalues()?,
        chain.worst_distance(10)?,
        chain.mixing_time(0.25)?,
        chain.mixing_time_from(&start(*n), 0.25)?,
    ];
    let both = [&any[..], &spectral].concat();
    let full = |n| Ok((MarkovChain::from_row_weights(dense(n))?, n));
    table("Dense chain", DENSE, full, &[&both[..], &cubic].concat());
    table("Torus", SQUARES, sparse(torus), &both);
    table("Line", SQUARES, sparse(line), &both);
    table("Random graph", SQUARES, sparse(graph), &any);
    table("Random graph, smaller", [100, 1_000, 10_000], sparse(graph), &spectral);
}

fn absorbing() {
    let asked = operations![(chain, n): (MarkovChain, usize);
        chain.structure(),
        chain.stationary_distributions()?,
        chain.absorption_probabilities()?,
        chain.absorption_times()?,
        chain.expected_visits(&start(*n))?,
        chain.limit(&start(*n))?,
        chain.average_rewards(&ramp(*n))?,
    ];
    let is_trap = |state: usize, n: usize| state == 0 || state == n / 2;
    let on_torus = |n| {
        let moves = torus(n).into_iter().filter(|&(from, to, _)| from == to || !is_trap(from, n));
        Ok((MarkovChain::from_transition_weights(n, moves)?, n))
    };
    table("Torus with two traps", SQUARES, on_torus, &asked);
    let full = |n| {
        let mut weights = dense(n);
        for ((from, to), weight) in weights.indexed_iter_mut() {
            *weight = if is_trap(from, n) { f64::from(from == to) } else { *weight };
        }
        Ok((MarkovChain::from_row_weights(weights)?, n))
    };
    table("Dense chain with two traps", DENSE, full, &asked);
}

fn rates_and_ranks() {
    let timed = operations![(chain, n): (ContinuousChain, usize);
        chain.stationary()?,
        chain.hitting_times(&[0])?,
        chain.hitting_time_variances(&[0])?,
        chain.occupation_times_before(&start(*n), &[0])?,
        chain.evolve(&start(*n), 25.0)?,
        chain.simulate(0, 25_000.0, &mut rng())?,
    ];
    let rates = |n| Ok((ContinuousChain::from_rates(n, torus(n))?, n));
    table("Torus of rates", SQUARES, rates, &timed);
    let ranked = operations![(graph, n): (PageRank, usize);
        graph.stationary()?.ranked(),
        graph.personalised(&vec![start(*n).to_probabilities()?; 8])?,
        MarkovChain::new(graph)?.hitting_times(&[0])?,
        MarkovChain::new(graph)?.simulate(0, 100_000, &mut rng())?,
    ];
    table("PageRank", SQUARES, |n| Ok((PageRank::from_weighted_edges(n, graph(n))?, n)), &ranked);
}

pub fn time() {
    building();
    questions();
    absorbing();
    rates_and_ranks();
}

//! Questions with a time horizon, rewards and eigenvectors.

use ergodic::prelude::*;

use crate::inputs::{dense, hubs, queues, ramp, start, torus};
use crate::table::table;

const SQUARES: [usize; 3] = [100, 2_500, 24_964];

fn in_steps() {
    let asked = operations![(chain, n): (MarkovChain, usize);
        chain.evolve_at(&start(*n), &[10, 100, 1_000])?,
        chain.hitting_probabilities_within(&[0], 1_000)?,
        chain.committor_within(&[0], &[n - 1], 1_000)?,
        chain.hitting_time_distribution(&[0], &Vec::from_iter(1..=100))?,
        chain.cumulative_rewards(&ramp(*n), 1_000)?,
        chain.instantaneous_rewards(&ramp(*n), 1_000)?,
        chain.cumulative_rewards(&ramp(*n), 1 << 30)?,
        chain.rewards_until(&ramp(*n), &[0])?,
        chain.transition_rewards(|from, to| f64::from(from < to))?,
        chain.leading_eigenvectors(3)?,
    ];
    for (title, shape) in [("Horizons, torus", torus as fn(_) -> _), ("Horizons, hubs", hubs)] {
        let sparse = |n| Ok((MarkovChain::from_transition_weights(n, shape(n))?, n));
        table(title, SQUARES, sparse, &asked);
    }
    let full = |n| Ok((MarkovChain::from_row_weights(dense(n))?, n));
    table("Horizons, dense", [5, 100, 1_000], full, &asked);
}

fn in_time() {
    let asked = operations![(chain, n): (ContinuousChain, usize);
        chain.evolve_at(&start(*n), &[0.1, 1.0, 100.0])?,
        chain.hitting_probabilities_within(&[n - 1], 100.0)?,
        chain.committor_within(&[0], &[n - 1], 100.0)?,
        chain.hitting_time_distribution(&[0], &ramp(100))?,
        chain.cumulative_rewards(&ramp(*n), 100.0)?,
        chain.instantaneous_rewards(&ramp(*n), 100.0)?,
        chain.average_rewards(&ramp(*n))?,
        chain.discounted_rewards(&ramp(*n), 0.05)?,
        chain.rewards_until(&ramp(*n), &[0])?,
        chain.transition_rewards(|from, to| f64::from(from < to))?,
    ];
    let stiff = |n| Ok((ContinuousChain::from_rates(n, queues(n))?, n));
    table("Horizons, stiff queues", SQUARES, stiff, &asked);

    let cubic = operations![(rates, steps): (ContinuousChain, MarkovChain);
        rates.transition_matrix(0.2)?,
        steps.generator(Repair::Weighted)?,
    ];
    let both = |n| {
        let rates = ContinuousChain::from_rates(n, hubs(n))?;
        let steps = rates.transition_matrix(0.2)?;
        Ok((rates, steps))
    };
    table("Horizons, all pairs", [5, 100, 1_000], both, &cubic);

    let queue = |&n: &usize| [(n + 1, 1.0), (n.saturating_sub(1), 2.0)];
    let cut = operations![n: usize; Rule::new(0, queue).truncate(|at| at < n).explore_rates()?];
    table("Horizons, an endless rule", [100, 10_000, 100_000], Ok, &cut);
}

pub fn time() {
    in_steps();
    in_time();
}

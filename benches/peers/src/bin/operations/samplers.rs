//! Each sampler on independent normals of unequal scales, where the density costs next to nothing.

use ergodic::prelude::*;
use ergodic::rand::RngExt;
use ergodic::verify::{self, Invariance};

use crate::inputs::{rng, scratch};
use crate::table::table;

fn precision(at: usize) -> f64 {
    (1 + at % 4) as f64
}

fn normal(x: &[f64]) -> f64 {
    x.iter().enumerate().map(|(at, x)| -0.5 * precision(at) * x * x).sum()
}

fn sloped(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.iter_mut().zip(x).enumerate().for_each(|(at, (slope, x))| *slope = -precision(at) * x);
    normal(x)
}

fn uniform(rng: &mut ChainRng) -> f64 {
    rng.random_range(-1.0..1.0)
}

fn run() -> Run {
    Run::new().draws(1_000).seed(1)
}

fn by_dimension() {
    let nudge = |x: &mut Vec<f64>, rng: &mut ChainRng| {
        let at = rng.random_range(0..x.len());
        x[at] += uniform(rng);
    };
    let redraw = |x: &mut Vec<f64>, at: usize, rng: &mut ChainRng| x[at] = uniform(rng);
    let propose = |x: &Vec<f64>, rng: &mut ChainRng| (rng.random_range(0..x.len()), uniform(rng));
    let change = |x: &Vec<f64>, &(at, by): &(usize, f64)| -precision(at) * by * (x[at] + 0.5 * by);
    let apply = |x: &mut Vec<f64>, (at, by): (usize, f64)| x[at] += by;
    let positive = |x: &Vec<f64>| Constraints::new().positive(x.len());
    let scalable = operations![x: Vec<f64>;
        run().sample(&Auto::with_gradient(sloped), x.clone())?,
        run().sample(&Nuts::new(sloped), x.clone())?,
        run().sample(&Hmc::new(sloped), x.clone())?,
        run().sample(&Constrained::new(positive(x), sloped, Nuts::new), x.clone())?,
        run().sample(&RandomWalkMH::new(normal).step_size(0.01), x.clone())?,
        run().sample(&MetropolisHastings::symmetric(normal, nudge), x.clone())?,
        run().sample(&Gibbs::from_conditionals().update_each(x.len(), redraw), x.clone())?,
        run().sample(&LocalMetropolis::new(normal, propose, change, apply).moves(x.len()), x.clone())?,
        verify::gradient(&sloped, x)?,
    ];
    table("Dimension, 4 × 1,000 draws", [2, 100, 1_000], |n| Ok(vec![0.5; n]), &scalable);

    let cube = |x: &Vec<f64>| {
        let flat =
            |x: &[f64]| if x.iter().all(|x| x.abs() < 5.0) { 0.0 } else { f64::NEG_INFINITY };
        Prior::new(x.len(), |x, rng| x.fill_with(|| 5.0 * uniform(rng)), flat)
    };
    let free = operations![x: Vec<f64>;
        run().sample(&Auto::new(normal), x.clone())?,
        run().sample(&RandomWalkMH::new(normal), x.clone())?,
        run().sample(&Slice::new(normal), x.clone())?,
        run().sample(&Gibbs::new(normal), x.clone())?,
        run().sample(&ParallelTempering::new(normal), x.clone())?,
        Smc::new(cube(x), normal).seed(1).sample()?,
    ];
    table("Dimension, no gradient, 4 × 1,000 draws", [1, 3, 30], |n| Ok(vec![0.5; n]), &free);
}

fn by_length() {
    let walk = RandomWalkMH::new(normal);
    let prepared = |draws: usize| run().draws(draws).prepare(&walk, vec![0.0; 10]);
    let (tent, flat) = (|x: &f64| (1.0 - x.abs()).ln(), |_: &f64| 0.0);
    let jump = MetropolisHastings::independent(tent, uniform, flat);
    let exact = |rng: &mut ChainRng| (uniform(rng) + uniform(rng)) / 2.0;
    let checkpointed = |draws: usize| {
        _ = std::fs::remove_file(scratch("checkpoint"));
        prepared(draws)?.sample_with_checkpoint(scratch("checkpoint"))
    };
    let extended = |draws: usize| {
        let mut open = prepared(100)?.sample_open()?;
        (1..draws / 100).try_for_each(|_| open.extend(100))
    };
    let asked = operations![n: usize;
        prepared(*n)?.sample_open()?,
        extended(*n)?,
        checkpointed(*n)?,
        prepared(*n)?.stream(|_| Ok(()))?,
        prepared(*n)?.moments()?,
        run().draws(*n).sample_points(&walk, vec![0.0; 10])?,
        run().draws(*n).only_chains(0..2).sample(&walk, vec![0.0; 10])?,
        run().until_ess(*n as f64 / 10.0).sample(&walk, vec![0.0; 10])?,
        Rejection::new(tent, uniform, flat, 0.0).sample(*n, &mut rng())?,
        Importance::new(tent, uniform, flat).sample(*n, &mut rng())?.resample(*n, &mut rng())?,
        Invariance::new().points(*n).sampler(&jump, exact)?,
    ];
    table("Draws of a run", [1_000, 10_000, 100_000], Ok, &asked);
}

pub fn time() {
    by_dimension();
    by_length();
}

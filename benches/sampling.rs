//! The cost of a step, of threads and of the summary. The races are in `benches/peers`.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ergodic::prelude::*;
use ndarray::Array3;
use rand::RngExt;
use rand_distr::StandardNormal;

const CHAINS: usize = 4;

fn two_humps(x: &[f64]) -> f64 {
    let hump = |centre: f64, width: f64| (-(x[0] - centre).powi(2) / width).exp();
    (0.3 * hump(3.0, 10.0) + 0.7 * hump(10.0, 3.0)).ln()
}

fn normal(x: &[f64]) -> f64 {
    -0.5 * x.iter().map(|x| x * x).sum::<f64>()
}

fn serial(draws: usize) -> Run {
    Run::new().chains(CHAINS).warmup(0).draws(draws).seed(1).threads(1)
}

fn time_walk<F>(criterion: &mut Criterion, name: &str, target: F, dimension: usize, step: f64)
where
    F: Fn(&[f64]) -> f64 + Copy + Sync,
{
    const DRAWS: usize = 5_000;
    let start = black_box(vec![0.0; dimension]);
    let sampler = RandomWalkMH::new(target).step_size(step);
    criterion
        .benchmark_group(format!("random walk, {name}"))
        .throughput(Throughput::Elements((CHAINS * DRAWS) as u64))
        .bench_function("ergodic", |b| {
            b.iter(|| serial(DRAWS).sample(&sampler, start.clone()).unwrap())
        });
}

fn random_walk(criterion: &mut Criterion) {
    time_walk(criterion, "two humps", two_humps, 1, 10.0);
    time_walk(criterion, "normal 10", normal, 10, 2.38 / 10.0_f64.sqrt());
    time_walk(criterion, "normal 100", normal, 100, 0.238);
}

fn gibbs(criterion: &mut Criterion) {
    const DRAWS: usize = 20_000;
    let given = |other: f64, rng: &mut ChainRng| {
        0.9 * other + 0.19_f64.sqrt() * rng.sample::<f64, _>(StandardNormal)
    };
    let sweep = Gibbs::from_conditionals()
        .update(|x: &mut Vec<f64>, rng| x[0] = given(x[1], rng))
        .update(|x, rng| x[1] = given(x[0], rng));
    criterion
        .benchmark_group("gibbs, correlated pair")
        .throughput(Throughput::Elements((CHAINS * DRAWS) as u64))
        .bench_function("ergodic", |b| {
            b.iter(|| serial(DRAWS).sample(&sweep, vec![0.0; 2]).unwrap())
        });
}

/// One flip of a spin of the Ising model at its critical temperature, against a loop written by hand.
fn spin_flips(criterion: &mut Criterion) {
    const SIDE: usize = 256;
    const SITES: usize = SIDE * SIDE;
    const SWEEPS: usize = 20;
    let beta = black_box(0.44);
    let bonds = |spins: &[i8], site: usize| {
        let (row, column) = (site - site % SIDE, site % SIDE);
        let beside = spins[row + (column + 1) % SIDE] + spins[row + (column + SIDE - 1) % SIDE];
        let across = spins[(site + SIDE) % SITES] + spins[(site + SITES - SIDE) % SITES];
        beta * f64::from(spins[site] * (beside + across))
    };
    let sampler = LocalMetropolis::new(
        |spins: &[i8]| (0..SITES).map(|site| 0.5 * bonds(spins, site)).sum::<f64>(),
        |_: &Vec<i8>, rng| rng.random_range(0..SITES),
        |spins, &site| -2.0 * bonds(spins, site),
        |spins, site| spins[site] = -spins[site],
    )
    .moves(SITES);
    let by_hand = || {
        let (mut spins, mut rng) = (vec![1_i8; SITES], ChainRng::new(1));
        for _ in 0..CHAINS * SWEEPS * SITES {
            let site = rng.random_range(0..SITES);
            let change = -2.0 * bonds(&spins, site);
            if change >= 0.0 || rng.random::<f64>() < change.exp() {
                spins[site] = -spins[site];
            }
        }
        spins
    };
    let first = |spins: &Vec<i8>| f64::from(spins[0]);
    criterion
        .benchmark_group("spin flips, 256 x 256")
        .throughput(Throughput::Elements((CHAINS * SWEEPS * SITES) as u64))
        .bench_function("ergodic", |b| {
            b.iter(|| serial(SWEEPS).sample_with(&sampler, vec![1; SITES], first).unwrap())
        })
        .bench_function("by hand", |b| b.iter(by_hand));
}

fn threads(criterion: &mut Criterion) {
    let sampler = RandomWalkMH::new(|x: &[f64]| {
        -(0..500).map(|i| (x[0] - f64::from(i) / 500.0).cosh().ln()).sum::<f64>()
    });
    let mut group = criterion.benchmark_group("costly density");
    for threads in [1, 2] {
        let run = Run::new().draws(2_000).seed(1).threads(threads);
        group.bench_function(format!("{threads} threads"), |b| {
            b.iter(|| run.sample(&sampler, vec![0.0]).unwrap());
        });
    }
}

fn summary(criterion: &mut Criterion) {
    let mut rng = ChainRng::new(1);
    let values = Array3::from_shape_simple_fn((4, 1_000, 1_000), || rng.sample(StandardNormal));
    let draws = Draws::from_array(values).unwrap();
    criterion.bench_function("summary, 4 x 1000 x 1000", |b| b.iter(|| draws.summary()));
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = random_walk, gibbs, spin_flips, threads, summary
}
criterion_main!(benches);

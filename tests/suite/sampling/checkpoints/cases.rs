//! The runs that `tests/fixtures/checkpoints` holds. Stored files depend on them, so add cases and
//! never change one.

use ergodic::prelude::*;
use ergodic::rand::RngExt;
use ergodic::samplers::{Tuning, Warmup};
use ergodic::{Result, ndarray::array};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A sampler that can be checkpointed.
pub trait Storable:
    Sampler<Point: Sync + Serialize + DeserializeOwned, State: Send + Serialize + DeserializeOwned>
    + Sync
{
}

impl<S> Storable for S where
    S: Sampler<
            Point: Sync + Serialize + DeserializeOwned,
            State: Send + Serialize + DeserializeOwned,
        > + Sync
{
}

/// Runs a case's sampler with the given settings, on the checkpoint at the given path.
pub type Resume<'a> = &'a dyn Fn(&Run, &std::path::Path) -> Result<Draws>;

/// Only sums and products, so that its values are the same on every processor.
pub fn quartic(x: &[f64]) -> f64 {
    -x.iter().map(|x| x * x * x * x + x * x).sum::<f64>() + x[0] * x[1]
}

pub fn sloped(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.iter_mut().zip(x).for_each(|(g, x)| *g = -4.0 * x * x * x - 2.0 * x);
    (gradient[0], gradient[1]) = (gradient[0] + x[1], gradient[1] + x[0]);
    quartic(x)
}

pub type Density = fn(&[f64]) -> f64;
pub type Gradient = fn(&[f64], &mut [f64]) -> f64;
pub const QUARTIC: Density = quartic;
pub const SLOPED: Gradient = sloped;

fn funnel(x: &[f64]) -> f64 {
    let within = x[1..].iter().map(|y| -0.5 * y * y * (-x[0]).exp() - 0.5 * x[0]);
    -0.25 * x[0] * x[0] + within.sum::<f64>()
}

/// A normal with one very wide direction.
fn one_factor(x: &[f64], gradient: &mut [f64]) -> f64 {
    let shared = 0.999 * x.iter().sum::<f64>() / x.len() as f64;
    gradient.iter_mut().zip(x).for_each(|(g, x)| *g = shared - x);
    0.5 * x.iter().zip(gradient).map(|(x, g)| x * *g).sum::<f64>()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mixture {
    pub right: bool,
    pub level: Vec<f64>,
}

impl Record for Mixture {
    fn record(&self, row: &mut Row<'_>) {
        row.field("right", &self.right).field("level", &self.level);
    }
}

impl Mixture {
    pub fn start() -> Self {
        Self { right: false, level: vec![0.25] }
    }

    pub fn joint(&self, gradient: &mut [f64]) -> f64 {
        gradient[0] = f64::from(self.right) - self.level[0];
        -0.5 * gradient[0] * gradient[0]
    }

    pub fn draw_side(&mut self, rng: &mut ChainRng) {
        self.right = rng.random_bool(1.0 / (1.0 + (0.5 - self.level[0]).exp()));
    }
}

/// A user's sampler with a state of its own: Metropolis with uniform steps up to this long.
pub struct Uniform(pub f64);

#[derive(Serialize, Deserialize)]
pub struct UniformState {
    visits: u64,
    height: f64,
    at: Vec<f64>,
}

impl Sampler for Uniform {
    type Point = Vec<f64>;
    type State = UniformState;

    fn start(&self, at: Vec<f64>, _: &mut ChainRng, report: &mut Report) -> Result<UniformState> {
        Ok(UniformState { visits: 0, height: report.evaluate_start(&QUARTIC, &at[..])?, at })
    }

    fn step(
        &self,
        state: &mut UniformState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let at: Vec<f64> = state.at.iter().map(|x| x + rng.random_range(-self.0..self.0)).collect();
        let height = report.evaluate(&QUARTIC, &at[..])?;
        if report.accept(height - state.height, rng) {
            (state.at, state.height) = (at, height);
        }
        state.visits += 1;
        report.note("visits", state.visits as f64);
        Ok(())
    }

    fn point<'a>(&self, state: &'a UniformState) -> &'a Vec<f64> {
        &state.at
    }
}

/// A user's sampler whose state holds one of ours.
pub struct Counting<S>(pub S);

#[derive(Serialize, Deserialize)]
pub struct Counted<State> {
    steps: u64,
    wrapped: State,
}

impl<S: Sampler> Sampler for Counting<S> {
    type Point = S::Point;
    type State = Counted<S::State>;

    fn start(&self, at: S::Point, rng: &mut ChainRng, report: &mut Report) -> Result<Self::State> {
        Ok(Counted { steps: 0, wrapped: self.0.start(at, rng, report)? })
    }

    fn step(&self, state: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        state.steps += 1;
        self.0.step(&mut state.wrapped, rng, report)
    }

    fn point<'a>(&self, state: &'a Self::State) -> &'a S::Point {
        self.0.point(&state.wrapped)
    }

    fn tune(&self, state: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        self.0.tune(&mut state.wrapped, rng, report)
    }

    fn pool(&self, states: &mut [&mut Self::State], warmup: Warmup) -> Result<Tuning> {
        self.0.pool(&mut Vec::from_iter(states.iter_mut().map(|state| &mut state.wrapped)), warmup)
    }
}

/// Starts or resumes a run of `sampler` from `start`.
pub fn resume<S: Storable<Point: Record>>(
    sampler: S,
    start: S::Point,
) -> impl Fn(&Run, &std::path::Path) -> Result<Draws> {
    move |run, path| {
        Ok(run.prepare(&sampler, start.clone())?.sample_with_checkpoint(path)?.into_draws())
    }
}

/// Shows `visit` each case's name, settings and sampler.
pub fn for_each(mut visit: impl FnMut(&str, Run, Resume<'_>)) {
    let run = || Run::new().chains(2).warmup(150).draws(20).seed(1);
    let start = || vec![0.5, 0.25];

    visit("walk", run(), &resume(RandomWalkMH::new(QUARTIC), start()));
    let fixed_walk = resume(RandomWalkMH::new(QUARTIC).step_size(1.0), start());
    visit("fixed-walk", run().thin(3).names(["a", "b"]), &fixed_walk);
    visit("no-warm-up", run().warmup(0), &fixed_walk);
    let auto = resume(Auto::new(QUARTIC), start());
    visit("auto", run(), &auto);
    visit("some-chains", run().chains(4).only_chains(1..3), &auto);
    visit("no-set-length", Run::new().chains(2).seed(1), &auto);
    visit("funnel", run().warmup(600), &resume(Auto::new(funnel as Density), vec![0.5; 4]));
    visit("slice", run(), &resume(Slice::new(QUARTIC), start()));

    visit("gradient", run(), &resume(Auto::with_gradient(SLOPED), start()));
    let low_rank = resume(Auto::with_gradient(one_factor as Gradient), vec![0.5; 257]);
    visit("low-rank", run().chains(1).draws(4), &low_rank);
    visit("nuts", run(), &resume(Nuts::new(SLOPED).acceptance(0.9).max_depth(6), start()));
    visit("hmc", run(), &resume(Hmc::new(SLOPED).steps(5), start()));

    let bounds = Constraints::new().positive(1).interval(1, -1.0, 2.0);
    visit("constrained", run(), &resume(Constrained::new(bounds, QUARTIC, Auto::new), start()));
    let simplex = Constrained::new(Constraints::new().simplex(3), SLOPED, Auto::with_gradient);
    visit("constrained-gradient", run(), &resume(simplex, vec![0.5, 0.25, 0.25]));

    visit("tempering", run(), &resume(ParallelTempering::new(QUARTIC), start()));
    let square = Prior::new(
        2,
        |x, rng| x.fill_with(|| rng.random_range(-3.0..3.0)),
        |x| if x.iter().all(|x| x.abs() <= 3.0) { 0.0 } else { f64::NEG_INFINITY },
    );
    visit("prior", run(), &resume(ParallelTempering::with_prior(square, QUARTIC), start()));

    let sweep =
        Gibbs::new(QUARTIC).block(|x: &mut Vec<f64>| &mut x[1..], |x| quartic(x), Slice::new);
    visit("gibbs", run(), &resume(sweep, start()));
    let mixed = Gibbs::from_conditionals().update(Mixture::draw_side).block_with_gradient(
        |point| &mut point.level[..],
        Mixture::joint,
        Auto::with_gradient,
    );
    visit("gibbs-mixed", run(), &resume(mixed.random_scan(), Mixture::start()));
    let exact = Gibbs::from_conditionals().update_each(2, |x: &mut [f64; 2], site, rng| {
        x[site] = (1.0 - x[1 - site]) * rng.random::<f64>();
    });
    visit("gibbs-exact", run(), &resume(exact, [0.5, 0.25]));

    let nudge = |x: &mut f64, rng: &mut ChainRng| *x += rng.random_range(-2.0..2.0);
    let metropolis = MetropolisHastings::symmetric(|x: &f64| -x * x, nudge);
    visit("metropolis", run(), &resume(metropolis, 0.5));
    let misplaced =
        |order: &Vec<u8>| (0..).zip(order).filter(|(place, item)| place != *item).count();
    let shuffle = MetropolisHastings::symmetric(
        |order: &Vec<u8>| -(misplaced(order) as f64),
        |order: &mut Vec<u8>, rng| order.swap(rng.random_range(0..5), rng.random_range(0..5)),
    );
    visit("quantities", run(), &|run, path| {
        let chains = run.prepare_with(&shuffle, vec![4, 3, 2, 1, 0], misplaced)?;
        Ok(chains.sample_with_checkpoint(path)?.into_draws())
    });

    let market = MarkovChain::from_rows(array![[0.7, 0.3], [0.4, 0.6]]).unwrap();
    visit("finite", run(), &resume(market, 0));
    visit("own-state", run(), &resume(Uniform(1.0), start()));
    visit("wrapper", run(), &resume(Counting(RandomWalkMH::new(QUARTIC)), start()));
    visit("wrapped-quantities", run(), &first_of_wrapped(QUARTIC));

    // Its chains spend most of their time within rounding of a bound.
    let spike = |x: &[f64]| -0.9 * (x[0] - 1e9).ln() - (x[0] - 1e9);
    let far_bound = Constrained::new(Constraints::new().above(1, 1e9), spike, Slice::new);
    visit("near-a-bound", run().chains(8), &resume(far_bound, vec![1e9 + 1.0]));
}

/// Records one coordinate of a user's sampler that wraps ours.
pub fn first_of_wrapped(density: Density) -> impl Fn(&Run, &std::path::Path) -> Result<Draws> {
    move |run, path| {
        let sampler = Counting(RandomWalkMH::new(density));
        let chains = run.prepare_with(&sampler, vec![0.5, 0.25], |x| x[0])?;
        Ok(chains.sample_with_checkpoint(path)?.into_draws())
    }
}

/// The FNV-1a hash, which pins a file or its draws.
pub fn digest(bytes: impl IntoIterator<Item = u8>) -> String {
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, mix))
}

/// A hash of all that a user can read from `draws`.
pub fn digest_of(draws: &Draws) -> String {
    let statistics =
        ["energy", "tree_depth", "round_trip", "visits"].map(|name| draws.statistic(name));
    let numbers = draws.view().into_iter().chain(statistics.into_iter().flatten().flatten());
    let counts =
        draws.tallies().iter().map(|of| (of.evaluations, of.proposals, of.accepted, of.nans));
    let rest = (draws.names(), draws.description(), draws.seed(), draws.warmup(), draws.thin());
    let text = serde_json::to_vec(&(rest, Vec::from_iter(counts))).unwrap();
    digest(numbers.flat_map(|number| number.to_le_bytes()).chain(text))
}

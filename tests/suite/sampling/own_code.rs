//! A user's own samplers and densities: lent, wrapped, failing and running in rayon.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ergodic::draws::Flaw;
use ergodic::prelude::*;
use ergodic::samplers::{Chain, Identity, Tuning, Warmup};
use ergodic::target::{ByRef, DensityError};
use ergodic::{Error, Result};
use rand::RngExt;
use rayon::prelude::*;

use super::harness::*;

/// A normal that counts the batches of four points that it is given, and is NaN beyond 103.
#[derive(Default)]
struct Model {
    batches: AtomicUsize,
}

impl TargetDensity<[f64]> for Model {
    fn log_density(&self, x: &[f64]) -> f64 {
        if x[0] > 103.0 { f64::NAN } else { standard_normal(&[x[0] - 102.0]) }
    }

    fn try_log_densities(&self, points: &[&[f64]], results: &mut [Result<f64, DensityError>]) {
        self.batches.fetch_add(usize::from(points.len() == 4), Relaxed);
        results.iter_mut().zip(points).for_each(|(result, x)| *result = self.try_log_density(x));
    }
}

impl GradientDensity for Model {
    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        gradient[0] = 102.0 - x[0];
        self.log_density(x)
    }
}

fn sample<S: Sampler<Point = Vec<f64>, State: Send> + Sync>(sampler: S) -> Result<Draws> {
    Run::new().draws(200).threads(1).seed(1).sample(&sampler, vec![102.0])
}

#[test]
fn a_lent_sampler_or_density_gives_the_same_run() {
    let owned = sample(Auto::new(Model::default())).unwrap();
    let model = Arc::new(Model::default());
    let sampler = Auto::new(ByRef(&*model));
    assert_eq!(sample(&sampler).unwrap(), owned);
    assert_eq!(sample(Box::new(sampler.clone())).unwrap(), owned);
    assert_eq!(sample(Arc::new(Auto::new(ByRef(Arc::clone(&model))))).unwrap(), owned);
    assert_eq!(model.batches.load(Relaxed), 3 * 200);

    let erased: &(dyn GradientDensity + Sync) = &*model;
    assert_eq!(
        sample(Nuts::new(ByRef(erased))).unwrap(),
        sample(Nuts::new(Model::default())).unwrap()
    );
    let failing = Fallible(|_: &[f64]| Err::<f64, _>("no solution"));
    assert!(matches!(sample(Slice::new(ByRef(&failing))), Err(Error::DensityFailed { .. })));
}

#[test]
fn a_lent_density_keeps_messages_in_natural_units() {
    let above = || Constraints::new().above(1, 100.0);
    let lent = |free| ByRef(Arc::new(free));
    let step = |x: &mut Vec<f64>, rng: &mut ChainRng| x[0] += rng.random_range(-1.0..1.0);
    let own_proposal = |free| MetropolisHastings::<_, _, _, [f64]>::symmetric(lent(free), step);
    for outcome in [
        sample(Constrained::new(above(), Model::default(), |free| Auto::new(lent(free)))),
        sample(Constrained::new(above(), Model::default(), |free| Nuts::new(lent(free)))),
        sample(Constrained::new(above(), Model::default(), |free| {
            ParallelTempering::new(lent(free))
        })),
        sample(Constrained::new(above(), Model::default(), own_proposal)),
    ] {
        let point = outcome.unwrap().tally().first_nan.unwrap();
        assert!(point.trim_matches(['[', ']']).parse::<f64>().unwrap() > 103.0, "{point}");
    }
}

/// Draws uniform numbers, and calls the highest tenth divergences. The chain `doomed` fails.
struct Uniform {
    doomed: usize,
}

impl Sampler for Uniform {
    type Point = Vec<f64>;
    type State = Vec<f64>;

    fn start(&self, point: Vec<f64>, _: &mut ChainRng, _: &mut Report) -> Result<Vec<f64>> {
        Ok(point)
    }

    fn step(&self, point: &mut Vec<f64>, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        if report.chain() == self.doomed {
            return Err(Error::other(format!("chain {} has no licence", report.chain())));
        }
        point[0] = rng.random();
        if point[0] > 0.9 {
            report.count_divergence();
        }
        Ok(())
    }

    fn point<'a>(&self, point: &'a Vec<f64>) -> &'a Vec<f64> {
        point
    }
}

#[test]
fn a_users_sampler_counts_divergences_and_returns_its_own_error() {
    let draws = sample(Uniform { doomed: 4 }).unwrap();
    let high = draws.view().iter().filter(|&&x| x > 0.9).count();
    assert_eq!(draws.tally().divergences, high as u64);
    assert!(
        draws.summary().verdict().flaws().iter().any(|f| matches!(f, Flaw::Divergences { .. }))
    );

    let error = sample(Uniform { doomed: 2 }).unwrap_err();
    assert!(matches!(error, Error::Other { .. }));
    assert!(error.to_string().ends_with("chain 2 has no licence"));
}

/// Wraps a sampler, and notes how many steps each chain has taken since warm-up.
struct Counting<S>(S);

/// The inner state is absent while it is lent.
type Counted<State> = (Option<State>, u32);

fn inner<State>((state, _): &mut Counted<State>) -> &mut State {
    state.as_mut().unwrap()
}

impl<S: Sampler> Sampler for Counting<S> {
    type Point = S::Point;
    type State = Counted<S::State>;

    fn start(&self, x: S::Point, rng: &mut ChainRng, report: &mut Report) -> Result<Self::State> {
        Ok((Some(self.0.start(x, rng, report)?), 0))
    }

    fn step(&self, state: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        state.1 += 1;
        report.note("steps", state.1.into());
        self.0.step(inner(state), rng, report)
    }

    fn point<'a>(&self, (state, _): &'a Self::State) -> &'a S::Point {
        self.0.point(state.as_ref().unwrap())
    }

    fn tune(&self, state: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        self.0.tune(inner(state), rng, report)
    }

    fn pool(&self, states: &mut [&mut Self::State], warmup: Warmup) -> Result<Tuning> {
        self.0.pool(&mut states.iter_mut().map(|state| inner(state)).collect::<Vec<_>>(), warmup)
    }

    fn spread(&self, state: &mut Self::State, rng: &mut ChainRng, to: &mut Report) -> Result<()> {
        self.0.spread(inner(state), rng, to)
    }

    fn identify(&self, point: &mut S::Point, identity: &mut Identity) -> Result<()> {
        self.0.identify(point, identity)
    }

    fn step_all(&self, chains: &mut [Chain<Self::State>]) -> Result<()> {
        let lend = |chain: &mut Chain<Self::State>| {
            let state = chain.state.0.take().unwrap();
            Chain::new(state, chain.rng.clone(), mem::take(&mut chain.report))
        };
        let mut lent: Vec<_> = chains.iter_mut().map(lend).collect();
        let outcome = self.0.step_all(&mut lent);
        for (chain, lent) in chains.iter_mut().zip(lent) {
            *chain = Chain::new((Some(lent.state), chain.state.1 + 1), lent.rng, lent.report);
            chain.report.note("steps", chain.state.1.into());
        }
        outcome
    }
}

#[test]
fn a_wrapper_with_its_own_state_keeps_tuning_and_batches() {
    let model = Model::default();
    let wrapped = sample(Counting(Auto::new(ByRef(&model)))).unwrap();
    let plain = sample(Auto::new(Model::default())).unwrap();
    assert_eq!((wrapped.view(), wrapped.tally()), (plain.view(), plain.tally()));
    assert_eq!(model.batches.load(Relaxed), 200);
    assert_eq!(wrapped.statistic("steps").unwrap()[[3, 199]], 200.0);
}

#[test]
fn smc_nests_in_rayon_and_rayon_in_its_density() {
    let prior = Prior::new(1, |x, rng| x[0] = normal(rng), standard_normal);
    let term = |x: f64, datum: u32| -0.5 * (x - f64::from(datum)).powi(2);
    let serial = |x: &[f64]| term(x[0], 0) + term(x[0], 1);
    let parallel = |x: &[f64]| (0..2).into_par_iter().map(|k| term(x[0], k)).sum::<f64>();
    let expected = Smc::new(prior, serial).particles(256).seed(1).threads(1).sample().unwrap();
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let check = |_| {
            assert_eq!(
                Smc::new(prior, parallel).particles(256).seed(1).sample().unwrap(),
                expected
            );
        };
        pool.install(|| (0..8).into_par_iter().for_each(check));
    }
}

#[test]
fn independent_draws_count_the_heap_of_their_points() {
    // The vectors' headers take 240 MB, and their contents 8 TB.
    let (count, rng) = (10_000_000, &mut ChainRng::new(1));
    let (flat, draw) = (|_: &[f64]| 0.0, |_: &mut ChainRng| vec![0.0; 100_000]);
    let weighted = Importance::new(flat, draw, flat).sample(count, rng);
    assert!(matches!(weighted, Err(Error::TooLarge { needed, .. }) if needed > 8e12));
    let accepted = Rejection::new(flat, draw, flat, 0.0).sample(count, rng);
    assert!(matches!(accepted, Err(Error::TooLarge { needed, .. }) if needed > 8e12));
}

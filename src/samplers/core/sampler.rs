//! The trait of everything that moves a chain.

use super::{ChainRng, Identity, Report};
use crate::draws::TailScan;
use crate::error::Result;

/// One transition of a Markov chain.
///
/// The sampler holds the settings and never changes. All that does change, tuning included, is in
/// its [`State`](Self::State), and what a step has to say goes to the [`Report`]. Three methods are
/// enough for [`Run`](crate::run::Run) to add threads, seeds, warm-up and diagnostics. They can
/// fail for reasons of their own with [`Error::other`](crate::Error::other).
///
/// `&S`, `Box<S>` and `Arc<S>` are samplers if `S` is. A wrapper of your own should likewise forward
/// every method, since one that it leaves out falls back on the default.
///
/// # Example
///
/// A Metropolis sampler with uniform steps:
///
/// ```
/// use ergodic::prelude::*;
/// use ergodic::rand::RngExt;
///
/// struct Shuffle<T>(T);
///
/// impl<T: TargetDensity<f64>> Sampler for Shuffle<T> {
///     type Point = f64;
///     type State = (f64, f64); // the point and its log density
///
///     fn start(&self, x: f64, _: &mut ChainRng, report: &mut Report) -> ergodic::Result<(f64, f64)> {
///         Ok((x, report.evaluate_start(&self.0, &x)?))
///     }
///
///     fn step(&self, state: &mut (f64, f64), rng: &mut ChainRng, report: &mut Report) -> ergodic::Result<()> {
///         let x = state.0 + rng.random_range(-3.0..3.0);
///         let log_density = report.evaluate(&self.0, &x)?;
///         if report.accept(log_density - state.1, rng) {
///             *state = (x, log_density);
///         }
///         Ok(())
///     }
///
///     fn point<'a>(&self, state: &'a (f64, f64)) -> &'a f64 {
///         &state.0
///     }
/// }
///
/// let draws = Run::new().seed(1).sample(&Shuffle(|x: &f64| -0.5 * x * x), 0.0)?;
/// assert!((draws.summary()[0].sd - 1.0).abs() < 0.15);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[doc(alias("kernel", "transition kernel", "step method"))]
pub trait Sampler {
    /// Where a chain can be, in the caller's own units.
    type Point: Clone;

    /// All that one chain carries from step to step: its point, caches, buffers and tuning.
    type State;

    /// Puts a new chain at `point`.
    ///
    /// # Errors
    ///
    /// If a setting is bad or the chain cannot be at `point`.
    fn start(
        &self,
        point: Self::Point,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Self::State>;

    /// Takes one step that leaves the target invariant. It must not tune anything.
    ///
    /// # Errors
    ///
    /// If the chain cannot go on, as when the density is +∞.
    fn step(&self, state: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()>;

    /// Where the chain is.
    fn point<'a>(&self, state: &'a Self::State) -> &'a Self::Point;

    /// The log density where the chain is, if the sampler has it at hand. By default it does not.
    /// A run keeps it as the statistic `log_density`, which the verdict judges too.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// # let normal: fn(&[f64]) -> f64 = |x| -0.5 * x[0] * x[0];
    /// # let sampler = Slice::new(normal);
    /// let state = sampler.start(vec![2.0], &mut ChainRng::new(1), &mut Report::default())?;
    /// assert_eq!(sampler.current_log_density(&state), Some(-2.0));
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[doc(alias("lp__"))]
    #[inline]
    fn current_log_density(&self, _state: &Self::State) -> Option<f64> {
        None
    }

    /// Real numbers that determine the point, if the sampler moves in such. Once warm-up has moved
    /// them all, a recorded quantity that never changes passes the verdict. By default there are none.
    fn coordinates<'a>(&self, _state: &'a Self::State) -> Option<&'a [f64]> {
        None
    }

    /// Takes one step of warm-up, which may tune and need not leave the target invariant.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step), which is the default.
    #[inline]
    fn tune(&self, state: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        self.step(state, rng, report)
    }

    /// Sees every chain's state, in chain order, after each round of warm-up, to share what they
    /// have learnt. It must leave them ready for [`step`](Self::step).
    ///
    /// A warm-up with no set length ends at the first [`Tuning::Settled`]. By default that comes
    /// once 1,000 steps are done.
    ///
    /// # Errors
    ///
    /// None by default.
    fn pool(&self, _states: &mut [&mut Self::State], warmup: Warmup) -> Result<Tuning> {
        Ok(warmup.settled_by_default())
    }

    /// Sees every chain's state when a run with no set length has stalled, and returns whether
    /// another warm-up could do better. If so, the run drops its draws and tunes again from where
    /// the chains are. By default it could not.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// # struct Walk { step_size: f64 }
    /// # struct State { x: f64, step_size: f64 }
    /// # impl Sampler for Walk {
    /// # type Point = f64;
    /// # type State = State;
    /// # fn start(&self, x: f64, _: &mut ChainRng, _: &mut Report) -> ergodic::Result<State> { Ok(State { x, step_size: self.step_size }) }
    /// # fn step(&self, _: &mut State, _: &mut ChainRng, _: &mut Report) -> ergodic::Result<()> { Ok(()) }
    /// # fn point<'a>(&self, state: &'a State) -> &'a f64 { &state.x }
    /// fn retune(&self, states: &mut [&mut State]) -> bool {
    ///     states.iter_mut().for_each(|state| state.step_size /= 2.0);
    ///     true
    /// }
    /// # }
    /// ```
    fn retune(&self, _states: &mut [&mut Self::State]) -> bool {
        false
    }

    /// Puts a running chain at `point` and refreshes all that it has cached, because another
    /// update has moved it or changed its target. Override it to keep tuning and buffers.
    ///
    /// # Errors
    ///
    /// As for [`start`](Self::start), which the default calls.
    fn move_to(
        &self,
        state: &mut Self::State,
        point: &Self::Point,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        *state = self.start(point.clone(), rng, report)?;
        Ok(())
    }

    /// Moves a chain that shares its start with others to somewhere else nearby, so that their
    /// agreeing later means something. `Run` calls it before any warm-up, for all chains but the
    /// first. By default it does nothing.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    fn spread(&self, _state: &mut Self::State, _: &mut ChainRng, _: &mut Report) -> Result<()> {
        Ok(())
    }

    /// Looks for mass in places that the chains may be unable to enter, such as the neck of a funnel.
    /// A run with no set length calls it on its first chain, once so many `steps` have passed all other
    /// checks. The draws fail if the scans find enough beyond them to change an estimate. By default
    /// there are no scans.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// let funnel = |x: &[f64]| -0.5 * (x[0] * x[0] + (x[1] / x[0].exp()).powi(2)) - x[0];
    /// let (sampler, rng, report) = (Slice::new(funnel), &mut ChainRng::new(1), &mut Report::default());
    /// let state = sampler.start(vec![0.0, 1.0], rng, report)?;
    /// let scans = sampler.scan_tails(&state, 1_000, rng, report)?;
    /// assert!(scans[0].points.iter().any(|(x, _)| x[0] < -4.0));
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    fn scan_tails(
        &self,
        _state: &Self::State,
        _steps: usize,
        _: &mut ChainRng,
        _: &mut Report,
    ) -> Result<Vec<TailScan<Self::Point>>> {
        Ok(Vec::new())
    }

    /// Says in a sentence what warm-up chose, for the summary. By default nothing.
    fn describe(&self, _state: &Self::State) -> Option<String> {
        None
    }

    /// Gives the evidence by which a checkpoint notices another model or other settings: the
    /// settings, the log densities at `point` and, in a [replay](Identity::replay), a move of `point`.
    ///
    /// By default that is the density which [`start`](Self::start) evaluates, and one
    /// [`step`](Self::step). Override it to record a setting that only warm-up uses, or to forward it.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// # struct Walk { step_size: f64 }
    /// # struct State { x: f64, step_size: f64 }
    /// # impl Sampler for Walk {
    /// # type Point = f64;
    /// # type State = State;
    /// # fn start(&self, x: f64, _: &mut ChainRng, _: &mut Report) -> ergodic::Result<State> { Ok(State { x, step_size: self.step_size }) }
    /// # fn step(&self, _: &mut State, _: &mut ChainRng, _: &mut Report) -> ergodic::Result<()> { Ok(()) }
    /// # fn point<'a>(&self, state: &'a State) -> &'a f64 { &state.x }
    /// fn identify(&self, _: &mut f64, identity: &mut ergodic::samplers::Identity) -> ergodic::Result<()> {
    ///     identity.setting(format_args!("step size {}", self.step_size));
    ///     Ok(())
    /// }
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`start`](Self::start).
    fn identify(&self, point: &mut Self::Point, identity: &mut Identity) -> Result<()> {
        identity.run_chain(self, point)
    }

    /// Takes one step of each chain. Override it to interleave or batch their work; each chain
    /// must end exactly as [`step`](Self::step) would leave it.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// # let normal: fn(&[f64]) -> f64 = |x| -0.5 * x[0] * x[0];
    /// # let sampler = Slice::new(normal);
    /// use ergodic::samplers::Chain;
    ///
    /// let (mut rng, mut report) = (ChainRng::new(1), Report::default());
    /// let state = sampler.start(vec![0.0], &mut rng, &mut report)?;
    /// let mut chains = [Chain::new(state, rng, report)];
    /// sampler.step_all(&mut chains)?;
    /// assert_ne!(sampler.point(&chains[0].state)[0], 0.0);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    #[inline]
    fn step_all(&self, chains: &mut [Chain<Self::State>]) -> Result<()> {
        for Chain { state, rng, report } in chains {
            self.step(state, rng, report)?;
        }
        Ok(())
    }

    /// Reads one chain as an iterator over the points after `start`, with no warm-up. It ends only
    /// after an error.
    ///
    /// # Errors
    ///
    /// As for [`start`](Self::start).
    fn iter(&self, start: Self::Point, rng: ChainRng) -> Result<Steps<'_, Self>>
    where
        Self: Sized,
    {
        Ok(Steps { sampler: self, chain: Some(Chain::start(self, start, rng, Report::default())?) })
    }
}

/// One running chain: the three things that a step changes.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[repr(align(128))] // Chains on different threads must not share a cache line.
pub struct Chain<State> {
    /// The sampler's state.
    pub state: State,
    /// The chain's own stream of random numbers.
    pub rng: ChainRng,
    /// What its steps have reported.
    pub report: Report,
}

impl<State> Chain<State> {
    /// Puts a chain together, as a sampler that wraps another must to forward
    /// [`step_all`](Sampler::step_all): it lends its inner state, its generator and its report, and
    /// takes all three back.
    pub fn new(state: State, rng: ChainRng, report: Report) -> Self {
        Self { state, rng, report }
    }

    pub(crate) fn start<S: Sampler<State = State>>(
        sampler: &S,
        point: S::Point,
        mut rng: ChainRng,
        mut report: Report,
    ) -> Result<Self> {
        Ok(Self { state: sampler.start(point, &mut rng, &mut report)?, rng, report })
    }
}

/// How far warm-up has come, in steps of each chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warmup {
    /// The steps taken.
    pub done: usize,
    /// The most that can follow.
    pub remaining: usize,
}

impl Warmup {
    /// For calling [`Sampler::pool`] by hand.
    pub fn new(done: usize, remaining: usize) -> Self {
        Self { done, remaining }
    }

    /// The answer of a sampler that only has to forget its start: settled after 1,000 steps.
    pub fn settled_by_default(self) -> Tuning {
        if self.done >= 1_000 { Tuning::Settled } else { Tuning::Learning }
    }
}

/// Whether a sampler wants more warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tuning {
    /// It does.
    Learning,
    /// It is ready for draws to be kept.
    Settled,
}

/// The successive points of one chain, from [`Sampler::iter`].
pub struct Steps<'a, S: Sampler> {
    sampler: &'a S,
    chain: Option<Chain<S::State>>,
}

impl<S: Sampler> Iterator for Steps<'_, S> {
    type Item = Result<S::Point>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let Chain { state, rng, report } = self.chain.as_mut()?;
        let point =
            self.sampler.step(state, rng, report).map(|()| self.sampler.point(state).clone());
        if point.is_err() {
            self.chain = None;
        }
        Some(point)
    }
}

impl<S: Sampler> std::fmt::Debug for Steps<'_, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let report = self.chain.as_ref().map(|chain| &chain.report);
        f.debug_struct("Steps").field("report", &report).finish_non_exhaustive()
    }
}

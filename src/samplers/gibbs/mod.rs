//! Gibbs sampling: a point is updated one part at a time.

mod block;
mod coordinates;
mod update;

use std::fmt;
use std::marker::PhantomData;

use rand::RngExt;

pub use self::block::Conditional;
use self::block::{BlockPart, BlockUpdate, WholeUpdate};
pub use self::coordinates::Coordinates;
use self::update::{ExactUpdate, SweepPhase, Update};
use crate::draws::TailScan;
use crate::error::{Error, Result};
use crate::samplers::core::{ChainRng, Identity, Report, Sampler, Tuning, Warmup};
use crate::target::TargetDensity;

/// Updates the parts of a point in turn, each given the current values of all the others.
///
/// | What is known | Update |
/// |---|---|
/// | only the joint density of real coordinates | [`Gibbs::new`] |
/// | how to draw a part from its conditional | [`update`](Self::update), [`update_each`](Self::update_each) |
/// | the density, for a part that another sampler is to move | [`block`](Self::block) |
/// | the density, and its gradient in that part | [`block_with_gradient`](Self::block_with_gradient) |
/// | a sampler of the whole point | [`sampler`](Self::sampler) |
///
/// They can be mixed, on any type of point. A step is one sweep, in the order in which they were
/// added. `U` is the list of updates, so no call goes through a pointer.
///
/// # Example
///
/// A discrete label drawn exactly, and a real value moved by a random walk that tunes itself:
///
/// ```
/// use ergodic::prelude::*;
/// use ergodic::rand::RngExt;
///
/// type Point = (bool, Vec<f64>);
/// let joint = |(right, x): &Point| -0.5 * (x[0] - f64::from(*right)).powi(2);
///
/// let sweep = Gibbs::from_conditionals()
///     .update(|(right, x): &mut Point, rng| *right = rng.random_bool(1.0 / (1.0 + (0.5 - x[0]).exp())))
///     .block(|(_, x)| &mut x[..], joint, RandomWalkMH::new);
/// let draws = Run::new().seed(1).names(["right", "x"]).sample(&sweep, (false, vec![0.0]))?;
/// assert!((draws.summary()["x"].mean - 0.5).abs() < 0.25);
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// Geman and Geman (1984), "Stochastic relaxation, Gibbs distributions, and the Bayesian
/// restoration of images", IEEE Transactions on Pattern Analysis and Machine Intelligence 6.
#[doc(alias("Metropolis-within-Gibbs", "CompoundStep", "full conditional"))]
#[must_use]
pub struct Gibbs<X, U> {
    updates: U,
    random_scan: bool,
    point: PhantomData<fn(&mut X)>,
}

impl<T: TargetDensity<[f64]>> Gibbs<Vec<f64>, Coordinates<T>> {
    /// Updates each coordinate from the joint density alone, by
    /// [`Slice`](super::Slice) sampling its conditional.
    ///
    /// It needs no tuning at any scale. Warm-up only lowers the cost, to about six evaluations a
    /// coordinate.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// # let normal: fn(&[f64]) -> f64 = |x| -0.5 * x[0] * x[0];
    /// let draws = Run::new().seed(1).sample(&Gibbs::new(normal), vec![0.0])?;
    /// assert!((draws.summary()[0].sd - 1.0).abs() < 0.1);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn new(joint: T) -> Self {
        Self { updates: Coordinates(joint), random_scan: false, point: PhantomData }
    }
}

impl<X> Gibbs<X, ExactUpdate<()>> {
    /// A sweep with no updates yet.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// # use ergodic::rand::RngExt;
    /// // Two bits that agree three times in four.
    /// let sweep = Gibbs::from_conditionals()
    ///     .update(|(a, b): &mut (bool, bool), rng| *a = *b == rng.random_bool(0.75))
    ///     .update(|(a, b), rng| *b = *a == rng.random_bool(0.75));
    /// let draws = Run::new().seed(1).sample_with(&sweep, (true, true), |(a, b)| a == b)?;
    /// assert!((draws.summary()[0].mean - 0.75).abs() < 0.05);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn from_conditionals() -> Self {
        Self { updates: ExactUpdate(()), random_scan: false, point: PhantomData }
    }
}

impl<X, U> Gibbs<X, U> {
    /// Adds an update that draws part of the point from its conditional, in place.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// # use ergodic::rand::RngExt;
    /// // The full conditional of a coin's bias after one head, under a flat prior, is Beta(2, 1).
    /// let sweep = Gibbs::from_conditionals().update(|p: &mut f64, rng| *p = rng.random::<f64>().sqrt());
    /// assert!((Run::new().seed(1).sample(&sweep, 0.5)?.summary()[0].mean - 2.0 / 3.0).abs() < 0.03);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn update<F: Fn(&mut X, &mut ChainRng)>(self, draw: F) -> Gibbs<X, (U, ExactUpdate<(F,)>)> {
        self.then(ExactUpdate((draw,)))
    }

    /// Adds `count` such updates, numbered from 0, as for the sites of a lattice.
    pub fn update_each<F>(self, count: usize, draw: F) -> Gibbs<X, (U, ExactUpdate<(usize, F)>)>
    where
        F: Fn(&mut X, usize, &mut ChainRng),
    {
        self.then(ExactUpdate((count, draw)))
    }

    /// Adds an update that moves one part of the point with any sampler.
    ///
    /// - `part` picks it: `|x| &mut x[2..5]`, `|model| &mut model.count`, or for a single real
    ///   number that the sampler wants as a slice, `|model| std::slice::from_mut(&mut model.rate)`.
    /// - `joint` is the log density of the whole point. Terms without the part may be left out.
    /// - `sampler` builds the sampler from the part's conditional density, once for each chain:
    ///   `RandomWalkMH::new`, or `|given| RandomWalkMH::new(given).step_size(0.5)`.
    ///
    /// The sampler tunes in warm-up as it would alone; one of your own keeps its tuning only if it
    /// overrides [`move_to`](Sampler::move_to). Each update costs one evaluation more than its step,
    /// because the other parts have moved.
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// let joint = |x: &Vec<f64>| -0.5 * (x[0] * x[0] + (x[1] - x[0]).powi(2));
    /// let sweep = Gibbs::from_conditionals()
    ///     .block(|x: &mut Vec<f64>| &mut x[..1], joint, Slice::new)
    ///     .block(|x| &mut x[1..], joint, Slice::new);
    /// let draws = Run::new().seed(1).sample(&sweep, vec![0.0; 2])?;
    /// assert!((draws.summary()[0].sd - 1.0).abs() < 0.15);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn block<B, P, J, M, S>(
        self,
        part: P,
        joint: J,
        sampler: M,
    ) -> Gibbs<X, (U, BlockUpdate<P, J, M>)>
    where
        B: BlockPart + ?Sized,
        P: Fn(&mut X) -> &mut B,
        J: Fn(&X) -> f64,
        M: Fn(Conditional<X, P, J>) -> S,
        S: Sampler<Point = B::Owned>,
    {
        self.then(BlockUpdate::new(part, joint, sampler))
    }

    /// Like [`block`](Self::block), for a sampler that follows the gradient. `joint` also writes the
    /// gradient with respect to the part alone, into a slice of zeros as long as the part.
    ///
    /// # Example
    ///
    /// ```
    /// use ergodic::prelude::*;
    /// use ergodic::rand::RngExt;
    ///
    /// type Point = (bool, Vec<f64>);
    /// let joint = |(right, x): &Point, gradient: &mut [f64]| {
    ///     gradient[0] = f64::from(*right) - x[0];
    ///     -0.5 * gradient[0] * gradient[0]
    /// };
    /// let sweep = Gibbs::from_conditionals()
    ///     .update(|(right, x): &mut Point, rng| *right = rng.random_bool(1.0 / (1.0 + (0.5 - x[0]).exp())))
    ///     .block_with_gradient(|(_, x)| &mut x[..], joint, Nuts::new);
    /// let draws = Run::new().seed(1).sample(&sweep, (false, vec![0.0]))?;
    /// assert!((draws.summary()[1].mean - 0.5).abs() < 0.25);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn block_with_gradient<P, J, M, S>(
        self,
        part: P,
        joint: J,
        sampler: M,
    ) -> Gibbs<X, (U, BlockUpdate<P, J, M>)>
    where
        P: Fn(&mut X) -> &mut [f64],
        J: Fn(&X, &mut [f64]) -> f64,
        M: Fn(Conditional<X, P, J>) -> S,
        S: Sampler<Point = Vec<f64>>,
    {
        self.then(BlockUpdate::new(part, joint, sampler))
    }

    /// Adds a step of a sampler of the whole point, such as a
    /// [`MetropolisHastings`](super::MetropolisHastings) whose proposal changes one field. It must
    /// have the same target as the other updates.
    pub fn sampler<S: Sampler<Point = X>>(self, sampler: S) -> Gibbs<X, (U, WholeUpdate<S>)> {
        self.then(WholeUpdate(sampler))
    }

    /// Picks each update of a step uniformly at random, with replacement. A step still makes as
    /// many updates as there are.
    pub fn random_scan(self) -> Self {
        Self { random_scan: true, ..self }
    }

    fn then<V>(self, next: V) -> Gibbs<X, (U, V)> {
        Gibbs { updates: (self.updates, next), random_scan: self.random_scan, point: PhantomData }
    }
}

impl<X, U: Update<X>> Gibbs<X, U> {
    #[inline(always)]
    fn sweep(
        &self,
        phase: SweepPhase,
        (point, memory): &mut (X, U::Memory),
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        if self.random_scan {
            return self.sweep_at_random(phase, point, memory, rng, report);
        }
        self.updates.apply_all(phase, point, memory, rng, report)
    }

    /// Out of line, so that a fixed sweep is small enough to inline into the run's loop.
    #[inline(never)]
    fn sweep_at_random(
        &self,
        phase: SweepPhase,
        point: &mut X,
        memory: &mut U::Memory,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let count = self.updates.count(memory);
        for _ in 0..count {
            self.updates.apply(rng.random_range(0..count), phase, point, memory, rng, report)?;
        }
        Ok(())
    }
}

impl<X: Clone, U: Update<X>> Sampler for Gibbs<X, U> {
    type Point = X;
    type State = (X, U::Memory);

    fn start(&self, point: X, rng: &mut ChainRng, report: &mut Report) -> Result<Self::State> {
        let memory = self.updates.start(&point, rng, report)?;
        if self.updates.count(&memory) == 0 {
            return Err(Error::Empty { what: "the list of Gibbs updates" });
        }
        Ok((point, memory))
    }

    #[inline(always)]
    fn step(&self, state: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        self.sweep(SweepPhase::Sampling, state, rng, report)
    }

    #[inline]
    fn point<'a>(&self, (point, _): &'a Self::State) -> &'a X {
        point
    }

    #[inline]
    fn current_log_density(&self, (_, memory): &Self::State) -> Option<f64> {
        self.updates.joint(memory).map(|(_, log_density)| log_density)
    }

    fn coordinates<'a>(&self, (_, memory): &'a Self::State) -> Option<&'a [f64]> {
        self.updates.joint(memory).map(|(coordinates, _)| coordinates)
    }

    #[inline]
    fn tune(&self, state: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        self.sweep(SweepPhase::Warmup, state, rng, report)
    }

    fn pool(&self, states: &mut [&mut Self::State], warmup: Warmup) -> Result<Tuning> {
        let memories = states.iter_mut().map(|(_, memory)| memory).collect();
        Ok(self.updates.pool(memories, warmup)?.min(warmup.settled_by_default()))
    }

    fn retune(&self, states: &mut [&mut Self::State]) -> bool {
        self.updates.retune(states.iter_mut().map(|(_, memory)| memory).collect())
    }

    fn move_to(
        &self,
        state: &mut Self::State,
        point: &X,
        _: &mut ChainRng,
        _: &mut Report,
    ) -> Result<()> {
        state.0.clone_from(point);
        self.updates.forget(&mut state.1);
        Ok(())
    }

    fn spread(
        &self,
        state: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        self.updates.apply_all(SweepPhase::Spreading, &mut state.0, &mut state.1, rng, report)
    }

    fn identify(&self, point: &mut X, identity: &mut Identity) -> Result<()> {
        identity.setting("gibbs");
        if self.random_scan {
            identity.setting("random_scan");
        }
        self.updates.identify(point, identity)
    }

    fn scan_tails(
        &self,
        (_, memory): &Self::State,
        steps: usize,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Vec<TailScan<X>>> {
        self.updates.scan_tails(memory, steps, rng, report)
    }

    fn describe(&self, (_, memory): &Self::State) -> Option<String> {
        let choices = self.updates.describe(memory);
        (!choices.is_empty()).then(|| format!("A Gibbs sweep. {}", choices.join(" ")))
    }
}

impl<X, U: Clone> Clone for Gibbs<X, U> {
    fn clone(&self) -> Self {
        Self { updates: self.updates.clone(), ..*self }
    }
}

impl<X, U> fmt::Debug for Gibbs<X, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gibbs").field("random_scan", &self.random_scan).finish_non_exhaustive()
    }
}

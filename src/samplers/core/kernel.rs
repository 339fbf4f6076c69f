//! Transition kernels, which are handed their target in each call.
//!
//! A kernel's state does not depend on the target's type. So constraints, tempering or a change of
//! coordinates can wrap the target, for one call if need be, and leave the kernel alone. When the
//! target changes, [`move_to`](KernelOn::move_to) refreshes what the state has cached of it.

use super::{Chain, ChainRng, Identity, Report, Sampler, Tuning, Warmup};
use crate::draws::TailScan;
use crate::error::Result;

/// The half of a kernel that needs no target. The methods are those of [`Sampler`].
pub(crate) trait Kernel: Sized {
    type Point: Clone;
    type State;

    fn point(state: &Self::State) -> &Self::Point;

    fn log_density(state: &Self::State) -> f64;

    fn coordinates(_state: &Self::State) -> Option<&[f64]> {
        None
    }

    fn pool(&self, _states: &mut [&mut Self::State], warmup: Warmup) -> Result<Tuning> {
        Ok(warmup.settled_by_default())
    }

    fn retune(&self, _states: &mut [&mut Self::State]) -> bool {
        false
    }

    fn describe(&self, _state: &Self::State) -> Option<String> {
        None
    }

    /// This kernel as a sampler of `target`.
    #[inline(always)]
    fn on<'a, T>(&'a self, target: &'a T) -> Targeted<'a, Self, T> {
        Targeted { kernel: self, target }
    }
}

/// The half that evaluates a target `T`, which each kernel bounds by the kind of density it needs.
pub(crate) trait KernelOn<T>: Kernel {
    fn start(&self, target: &T, point: Self::Point, report: &mut Report) -> Result<Self::State>;

    fn step(
        &self,
        target: &T,
        state: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()>;

    #[inline]
    fn tune(
        &self,
        target: &T,
        state: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        self.step(target, state, rng, report)
    }

    fn move_to(
        &self,
        target: &T,
        state: &mut Self::State,
        point: &Self::Point,
        report: &mut Report,
    ) -> Result<()>;

    fn spread(&self, _: &T, _: &mut Self::State, _: &mut ChainRng, _: &mut Report) -> Result<()> {
        Ok(())
    }

    fn scan_tails(
        &self,
        _: &T,
        _: &Self::State,
        _steps: usize,
        _: &mut ChainRng,
        _: &mut Report,
    ) -> Result<Vec<TailScan<Self::Point>>> {
        Ok(Vec::new())
    }

    fn identify(&self, target: &T, point: &mut Self::Point, identity: &mut Identity) -> Result<()>;

    /// Each chain's own state is the part that `inner` picks, so a wrapper need not move any.
    #[inline]
    fn step_all<Outer>(
        &self,
        target: &T,
        chains: &mut [Chain<Outer>],
        inner: impl Fn(&mut Outer) -> &mut Self::State + Copy,
    ) -> Result<()> {
        for Chain { state, rng, report } in chains {
            self.step(target, inner(state), rng, report)?;
        }
        Ok(())
    }
}

/// A kernel and a target, which together are a sampler.
pub(crate) struct Targeted<'a, K, T> {
    kernel: &'a K,
    target: &'a T,
}

impl<K: KernelOn<T>, T> Sampler for Targeted<'_, K, T> {
    type Point = K::Point;
    type State = K::State;

    fn start(&self, point: K::Point, _: &mut ChainRng, report: &mut Report) -> Result<K::State> {
        self.kernel.start(self.target, point, report)
    }

    #[inline(always)]
    fn step(&self, state: &mut K::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        self.kernel.step(self.target, state, rng, report)
    }

    #[inline(always)]
    fn point<'a>(&self, state: &'a K::State) -> &'a K::Point {
        K::point(state)
    }

    #[inline(always)]
    fn current_log_density(&self, state: &K::State) -> Option<f64> {
        Some(K::log_density(state))
    }

    fn coordinates<'a>(&self, state: &'a K::State) -> Option<&'a [f64]> {
        K::coordinates(state)
    }

    #[inline(always)]
    fn tune(&self, state: &mut K::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        self.kernel.tune(self.target, state, rng, report)
    }

    fn pool(&self, states: &mut [&mut K::State], warmup: Warmup) -> Result<Tuning> {
        self.kernel.pool(states, warmup)
    }

    fn retune(&self, states: &mut [&mut K::State]) -> bool {
        self.kernel.retune(states)
    }

    fn move_to(
        &self,
        state: &mut K::State,
        point: &K::Point,
        _: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        self.kernel.move_to(self.target, state, point, report)
    }

    fn spread(&self, state: &mut K::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        self.kernel.spread(self.target, state, rng, report)
    }

    fn scan_tails(
        &self,
        state: &K::State,
        steps: usize,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Vec<TailScan<K::Point>>> {
        self.kernel.scan_tails(self.target, state, steps, rng, report)
    }

    fn describe(&self, state: &K::State) -> Option<String> {
        self.kernel.describe(state)
    }

    fn identify(&self, point: &mut K::Point, identity: &mut Identity) -> Result<()> {
        self.kernel.identify(self.target, point, identity)
    }

    #[inline(always)]
    fn step_all(&self, chains: &mut [Chain<K::State>]) -> Result<()> {
        self.kernel.step_all(self.target, chains, |state| state)
    }
}

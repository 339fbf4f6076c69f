//! The kernel that wraps a local one, to move between modes.

use crate::error::Result;
use crate::samplers::core::{Chain, ChainRng, Identity, Kernel, KernelOn, Report, Tuning, Warmup};

/// The place of the search for modes around the `local` kernel, to which it forwards every call.
#[derive(Clone, Debug)]
pub(crate) struct ModeJumping<K> {
    pub local: K,
    /// Whether to search, if the caller has said.
    pub searches: Option<bool>,
}

/// One chain of an [`Auto`](crate::samplers::Auto), with what it knows of the modes.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ModeJumpingState<State> {
    local: State,
}

impl<State> ModeJumpingState<State> {
    /// The local kernel's state, in the mode where the chain is.
    #[inline]
    pub(crate) fn local(&self) -> &State {
        &self.local
    }

    #[inline]
    pub(crate) fn local_mut(&mut self) -> &mut State {
        &mut self.local
    }
}

impl<K: Kernel<Point = Vec<f64>>> Kernel for ModeJumping<K> {
    type Point = Vec<f64>;
    type State = ModeJumpingState<K::State>;

    #[inline]
    fn point(chain: &Self::State) -> &Vec<f64> {
        K::point(chain.local())
    }

    #[inline]
    fn log_density(chain: &Self::State) -> f64 {
        K::log_density(chain.local())
    }

    fn coordinates(chain: &Self::State) -> Option<&[f64]> {
        K::coordinates(chain.local())
    }

    fn pool(&self, chains: &mut [&mut Self::State], warmup: Warmup) -> Result<Tuning> {
        let mut locals: Vec<_> = chains.iter_mut().map(|chain| chain.local_mut()).collect();
        self.local.pool(&mut locals, warmup)
    }

    fn retune(&self, chains: &mut [&mut Self::State]) -> bool {
        let mut locals: Vec<_> = chains.iter_mut().map(|chain| chain.local_mut()).collect();
        self.local.retune(&mut locals)
    }

    fn describe(&self, chain: &Self::State) -> Option<String> {
        self.local.describe(chain.local())
    }
}

impl<T, K: KernelOn<T, Point = Vec<f64>>> KernelOn<T> for ModeJumping<K> {
    fn start(&self, target: &T, point: Vec<f64>, report: &mut Report) -> Result<Self::State> {
        Ok(ModeJumpingState { local: self.local.start(target, point, report)? })
    }

    #[inline]
    fn step(
        &self,
        target: &T,
        chain: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        self.local.step(target, chain.local_mut(), rng, report)
    }

    fn tune(
        &self,
        target: &T,
        chain: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        self.local.tune(target, chain.local_mut(), rng, report)
    }

    fn move_to(
        &self,
        target: &T,
        chain: &mut Self::State,
        point: &Vec<f64>,
        report: &mut Report,
    ) -> Result<()> {
        self.local.move_to(target, chain.local_mut(), point, report)
    }

    fn spread(
        &self,
        target: &T,
        chain: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        self.local.spread(target, chain.local_mut(), rng, report)
    }

    fn identify(&self, target: &T, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        self.local.identify(target, point, identity)?;
        identity.option("search_for_modes", self.searches);
        Ok(())
    }

    #[inline]
    fn step_all<Outer>(
        &self,
        target: &T,
        chains: &mut [Chain<Outer>],
        inner: impl Fn(&mut Outer) -> &mut Self::State + Copy,
    ) -> Result<()> {
        self.local.step_all(target, chains, move |outer| inner(outer).local_mut())
    }
}

//! Samplers that only pass every call on: pointers, and a kernel with its target.

use std::sync::Arc;

use super::Sampler;

/// Writes every method of a [`Sampler`] as a call to `$inner`, so that no override is lost.
///
/// A blanket `impl` cannot do this for kernels: it would overlap with those for `&S` and `Box<S>`.
macro_rules! forward_sampler {
    ($self:ident => $inner:expr) => {
        fn start(
            &$self,
            point: Self::Point,
            rng: &mut $crate::samplers::core::ChainRng,
            report: &mut $crate::samplers::core::Report,
        ) -> $crate::Result<Self::State> {
            $inner.start(point, rng, report)
        }

        #[inline(always)]
        fn step(
            &$self,
            state: &mut Self::State,
            rng: &mut $crate::samplers::core::ChainRng,
            report: &mut $crate::samplers::core::Report,
        ) -> $crate::Result<()> {
            $inner.step(state, rng, report)
        }

        #[inline(always)]
        fn point<'s>(&$self, state: &'s Self::State) -> &'s Self::Point {
            $inner.point(state)
        }

        #[inline(always)]
        fn current_log_density(&$self, state: &Self::State) -> Option<f64> {
            $inner.current_log_density(state)
        }

        fn coordinates<'s>(&$self, state: &'s Self::State) -> Option<&'s [f64]> {
            $inner.coordinates(state)
        }

        #[inline(always)]
        fn tune(
            &$self,
            state: &mut Self::State,
            rng: &mut $crate::samplers::core::ChainRng,
            report: &mut $crate::samplers::core::Report,
        ) -> $crate::Result<()> {
            $inner.tune(state, rng, report)
        }

        fn pool(
            &$self,
            states: &mut [&mut Self::State],
            warmup: $crate::samplers::core::Warmup,
        ) -> $crate::Result<$crate::samplers::core::Tuning> {
            $inner.pool(states, warmup)
        }

        fn retune(&$self, states: &mut [&mut Self::State]) -> bool {
            $inner.retune(states)
        }

        fn move_to(
            &$self,
            state: &mut Self::State,
            point: &Self::Point,
            rng: &mut $crate::samplers::core::ChainRng,
            report: &mut $crate::samplers::core::Report,
        ) -> $crate::Result<()> {
            $inner.move_to(state, point, rng, report)
        }

        fn spread(
            &$self,
            state: &mut Self::State,
            rng: &mut $crate::samplers::core::ChainRng,
            report: &mut $crate::samplers::core::Report,
        ) -> $crate::Result<()> {
            $inner.spread(state, rng, report)
        }

        fn scan_tails(
            &$self,
            state: &Self::State,
            steps: usize,
            rng: &mut $crate::samplers::core::ChainRng,
            report: &mut $crate::samplers::core::Report,
        ) -> $crate::Result<Vec<$crate::draws::TailScan<Self::Point>>> {
            $inner.scan_tails(state, steps, rng, report)
        }

        fn describe(&$self, state: &Self::State) -> Option<String> {
            $inner.describe(state)
        }

        fn identify(
            &$self,
            point: &mut Self::Point,
            identity: &mut $crate::samplers::core::Identity,
        ) -> $crate::Result<()> {
            $inner.identify(point, identity)
        }

        #[inline(always)]
        fn step_all(
            &$self,
            chains: &mut [$crate::samplers::core::Chain<Self::State>],
        ) -> $crate::Result<()> {
            $inner.step_all(chains)
        }
    };
}

impl<S: Sampler + ?Sized> Sampler for &S {
    type Point = S::Point;
    type State = S::State;

    forward_sampler!(self => (**self));
}

impl<S: Sampler + ?Sized> Sampler for Box<S> {
    type Point = S::Point;
    type State = S::State;

    forward_sampler!(self => (**self));
}

impl<S: Sampler + ?Sized> Sampler for Arc<S> {
    type Point = S::Point;
    type State = S::State;

    forward_sampler!(self => (**self));
}

//! Updates that are a step of another sampler, on one part of the point or on all of it.

use std::borrow::Borrow;
use std::cell::OnceCell;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::update::{SweepPhase, Update};
use crate::error::{Error, Result};
use crate::samplers::core::{ChainRng, Identity, Report, Sampler, Tuning, Warmup};
use crate::target::{DensityError, GradientDensity, TargetDensity};

/// A part of a point that can be overwritten: any value that is `Clone`, or a slice of such.
pub trait BlockPart: ToOwned {
    fn overwrite(&mut self, with: &Self) -> Result<()>;

    fn count(&self) -> usize {
        1
    }
}

impl<T: Clone> BlockPart for T {
    #[inline]
    fn overwrite(&mut self, with: &T) -> Result<()> {
        self.clone_from(with);
        Ok(())
    }
}

impl<T: Clone> BlockPart for [T] {
    #[inline]
    fn overwrite(&mut self, with: &[T]) -> Result<()> {
        Error::check_length("the block's new value", self.len(), with.len())?;
        self.clone_from_slice(with);
        Ok(())
    }

    fn count(&self) -> usize {
        self.len()
    }
}

/// The density of one part of a point, given the rest as one chain now has it.
/// [`Gibbs::block`](super::Gibbs::block) and its kin hand it to the part's sampler.
pub struct Conditional<X, P, J> {
    model: Arc<(P, J)>,
    /// The chain swaps its point in here for the length of an update. Only that chain locks it.
    given: Arc<Mutex<X>>,
}

fn lock<X>(given: &Mutex<X>) -> MutexGuard<'_, X> {
    given.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<X, B, P, J> TargetDensity<B> for Conditional<X, P, J>
where
    B: BlockPart + ?Sized,
    P: Fn(&mut X) -> &mut B,
    J: Fn(&X) -> f64,
{
    fn log_density(&self, value: &B) -> f64 {
        self.try_log_density(value).unwrap_or(f64::NAN)
    }

    #[inline]
    fn try_log_density(&self, value: &B) -> Result<f64, DensityError> {
        let ((part, joint), mut point) = (&*self.model, lock(&self.given));
        part(&mut point).overwrite(value)?;
        Ok(joint(&point))
    }
}

impl<X, P, J> GradientDensity for Conditional<X, P, J>
where
    P: Fn(&mut X) -> &mut [f64],
    J: Fn(&X, &mut [f64]) -> f64,
{
    fn log_density_and_gradient(&self, value: &[f64], gradient: &mut [f64]) -> f64 {
        self.try_log_density_and_gradient(value, gradient).unwrap_or(f64::NAN)
    }

    #[inline]
    fn try_log_density_and_gradient(
        &self,
        value: &[f64],
        gradient: &mut [f64],
    ) -> Result<f64, DensityError> {
        let ((part, joint), mut point) = (&*self.model, lock(&self.given));
        part(&mut point).overwrite(value)?;
        Ok(joint(&point, gradient))
    }
}

impl<X, P, J> Clone for Conditional<X, P, J> {
    fn clone(&self) -> Self {
        Self { model: Arc::clone(&self.model), given: Arc::clone(&self.given) }
    }
}

impl<X, P, J> fmt::Debug for Conditional<X, P, J> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conditional").finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub struct BlockUpdate<P, J, M> {
    model: Arc<(P, J)>,
    make_sampler: M,
}

impl<P, J, M> BlockUpdate<P, J, M> {
    pub(super) fn new(part: P, joint: J, make_sampler: M) -> Self {
        Self { model: Arc::new((part, joint)), make_sampler }
    }

    fn sampler<X, S>(&self, given: &Arc<Mutex<X>>) -> WholeUpdate<S>
    where
        M: Fn(Conditional<X, P, J>) -> S,
    {
        WholeUpdate((self.make_sampler)(Conditional {
            model: Arc::clone(&self.model),
            given: Arc::clone(given),
        }))
    }
}

impl<P, J, M: Clone> Clone for BlockUpdate<P, J, M> {
    fn clone(&self) -> Self {
        Self { model: Arc::clone(&self.model), make_sampler: self.make_sampler.clone() }
    }
}

/// One chain's sampler of a block.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(bound(
        serialize = "X: serde::Serialize, S::State: serde::Serialize, S::Point: serde::Serialize",
        deserialize = "X: serde::Deserialize<'de>, S::State: serde::Deserialize<'de>, S::Point: serde::Deserialize<'de>"
    ))
)]
pub struct BlockChain<X, S: Sampler> {
    given: Arc<Mutex<X>>,
    /// Built when it is first needed, since a checkpoint cannot hold it.
    #[cfg_attr(feature = "serde", serde(skip, default = "OnceCell::new"))]
    sampler: OnceCell<WholeUpdate<S>>,
    state: S::State,
    value: S::Point,
}

impl<X, S: Sampler> fmt::Debug for BlockChain<X, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BlockChain").finish_non_exhaustive()
    }
}

impl<X, B, P, J, M, S> Update<X> for BlockUpdate<P, J, M>
where
    X: Clone,
    B: BlockPart + ?Sized,
    P: Fn(&mut X) -> &mut B,
    M: Fn(Conditional<X, P, J>) -> S,
    S: Sampler<Point = B::Owned>,
{
    type Memory = BlockChain<X, S>;

    fn start(&self, point: &X, rng: &mut ChainRng, report: &mut Report) -> Result<Self::Memory> {
        let given = Arc::new(Mutex::new(point.clone()));
        let value = B::to_owned((self.model.0)(&mut lock(&given)));
        let sampler = self.sampler(&given);
        Ok(BlockChain {
            state: sampler.start(&value, rng, report)?,
            given,
            sampler: sampler.into(),
            value,
        })
    }

    #[inline]
    fn apply(
        &self,
        _: usize,
        phase: SweepPhase,
        point: &mut X,
        BlockChain { given, sampler, state, value }: &mut Self::Memory,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let (part, sampler) = (&self.model.0, sampler.get_or_init(|| self.sampler(given)));
        B::clone_into(part(point), value);
        std::mem::swap(point, &mut lock(given));
        let stepped = sampler.apply(0, phase, value, state, rng, report);
        std::mem::swap(point, &mut lock(given));
        part(point).overwrite((*value).borrow())?;
        stepped
    }

    fn identify(&self, point: &mut X, identity: &mut Identity) -> Result<()> {
        let (part, given) = (&self.model.0, Arc::new(Mutex::new(point.clone())));
        let mut value = B::to_owned(part(point));
        identity.option("block", Some(part(point).count()));
        identity.is_in_block = true;
        self.sampler(&given).identify(&mut value, identity)?;
        identity.is_in_block = false;
        part(point).overwrite(value.borrow())
    }

    fn pool(&self, chains: Vec<&mut Self::Memory>, warmup: Warmup) -> Result<Tuning> {
        let Some(first) = chains.first() else { return Ok(Tuning::Settled) };
        let sampler = self.sampler(&first.given);
        sampler.pool(chains.into_iter().map(|chain| &mut chain.state).collect(), warmup)
    }

    fn retune(&self, chains: Vec<&mut Self::Memory>) -> bool {
        let Some(first) = chains.first() else { return false };
        let sampler = self.sampler(&first.given);
        sampler.retune(chains.into_iter().map(|chain| &mut chain.state).collect())
    }

    fn describe(&self, chain: &Self::Memory) -> Vec<String> {
        chain.sampler.get_or_init(|| self.sampler(&chain.given)).describe(&chain.state)
    }
}

/// A sampler of the whole point, as an update.
#[derive(Clone, Debug)]
pub struct WholeUpdate<S>(pub(super) S);

impl<S: Sampler> Update<S::Point> for WholeUpdate<S> {
    type Memory = S::State;

    fn start(&self, point: &S::Point, rng: &mut ChainRng, report: &mut Report) -> Result<S::State> {
        self.0.start(point.clone(), rng, report)
    }

    #[inline]
    fn apply(
        &self,
        _: usize,
        phase: SweepPhase,
        point: &mut S::Point,
        state: &mut S::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        self.0.move_to(state, point, rng, report)?;
        match phase {
            SweepPhase::Spreading => self.0.spread(state, rng, report)?,
            SweepPhase::Warmup => self.0.tune(state, rng, report)?,
            SweepPhase::Sampling => self.0.step(state, rng, report)?,
        }
        point.clone_from(self.0.point(state));
        Ok(())
    }

    fn identify(&self, point: &mut S::Point, identity: &mut Identity) -> Result<()> {
        self.0.identify(point, identity)
    }

    fn pool(&self, mut states: Vec<&mut S::State>, warmup: Warmup) -> Result<Tuning> {
        self.0.pool(&mut states, warmup)
    }

    fn retune(&self, mut states: Vec<&mut S::State>) -> bool {
        self.0.retune(&mut states)
    }

    fn describe(&self, state: &S::State) -> Vec<String> {
        Vec::from_iter(self.0.describe(state))
    }
}

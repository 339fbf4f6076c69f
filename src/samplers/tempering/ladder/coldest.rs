//! The replica at the target, whose points are the draws.

use crate::error::{Error, Result};
use crate::samplers::core::{ChainRng, Report, Sampler, Tuning, Warmup};

/// The inner sampler's chain at β = 1.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Coldest<X, State> {
    pub point: X,
    pub log_density: Option<f64>,
    /// Whether a swap has brought a point that `state` has not been told of.
    pub is_swapped: bool,
    /// The memory that a replica takes.
    pub bytes: f64,
    pub state: State,
    /// Whether the sampler has asked to tune again.
    is_retuning: bool,
}

impl<X: Clone, State> Coldest<X, State> {
    /// Reserves memory for so many `replicas`. Each new ladder is checked again.
    pub fn start<S: Sampler<Point = X, State = State>>(
        sampler: &S,
        point: X,
        replicas: f64,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Self> {
        let before = report.reserved_bytes;
        let mut state = sampler.start(point.clone(), rng, report)?;
        let bytes = 1.5 * (report.reserved_bytes - before) + size_of::<Self>() as f64;
        report.reserve(replicas * bytes);
        // This tells the sampler that its point will change under it.
        sampler.move_to(&mut state, &point, rng, report)?;
        let log_density = sampler.current_log_density(&state);
        Ok(Self { point, log_density, is_swapped: false, bytes, state, is_retuning: false })
    }

    /// Does `work` on the state, and notes where that leaves it.
    #[inline]
    pub fn update<S: Sampler<Point = X, State = State>>(
        &mut self,
        sampler: &S,
        work: impl FnOnce(&mut State) -> Result<()>,
    ) -> Result<()> {
        work(&mut self.state)?;
        self.point.clone_from(sampler.point(&self.state));
        self.log_density = sampler.current_log_density(&self.state);
        Ok(())
    }

    /// Comes after the swaps, so that the statistics which the sampler notes are those of the draw.
    #[inline]
    pub fn step<S: Sampler<Point = X, State = State>>(
        &mut self,
        sampler: &S,
        tunes: bool,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        if std::mem::take(&mut self.is_swapped) {
            sampler.move_to(&mut self.state, &self.point, rng, report)?;
        }
        self.update(sampler, |state| match tunes {
            true => sampler.tune(state, rng, report),
            false => sampler.step(state, rng, report),
        })
    }

    /// A first warm-up lasts as long as the ladder needs. One that the sampler has asked for waits for it too.
    pub fn pool<S: Sampler<Point = X, State = State>>(
        sampler: &S,
        mut chains: Vec<&mut Self>,
        warmup: Warmup,
    ) -> Result<Tuning> {
        let is_retuning = chains.iter().any(|chain| chain.is_retuning);
        let mut states: Vec<_> = chains.iter_mut().map(|chain| &mut chain.state).collect();
        let tuning = sampler.pool(&mut states, warmup)?;
        chains.into_iter().try_for_each(|chain| chain.update(sampler, |_| Ok(())))?;
        Ok(if is_retuning { tuning } else { Tuning::Settled })
    }

    /// Only this replica's divergences count against the draws, so only it is asked.
    pub fn retune(sampler: &impl Sampler<State = State>, mut chains: Vec<&mut Self>) -> bool {
        let mut states: Vec<_> = chains.iter_mut().map(|chain| &mut chain.state).collect();
        let retunes = sampler.retune(&mut states);
        chains.into_iter().for_each(|chain| chain.is_retuning = retunes);
        retunes
    }

    /// Refuses: the other replicas would go on sampling a target that has changed.
    pub fn move_to(&self) -> Result<()> {
        Err(Error::Unsupported {
            what: "parallel tempering inside a Gibbs sweep or a test of invariance",
            reason: "a ladder holds a point at each temperature, so it cannot be put at one; run it alone, on the whole point",
        })
    }
}

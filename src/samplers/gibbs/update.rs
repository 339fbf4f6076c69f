//! A list of updates as a type, and the updates that draw exactly.

use crate::draws::TailScan;
use crate::error::Result;
use crate::samplers::core::{ChainRng, Identity, Report, Tuning, Warmup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SweepPhase {
    /// The one sweep that moves a chain away from a start that it shares.
    Spreading,
    Warmup,
    Sampling,
}

/// A numbered list of updates of a point, each of which leaves the target invariant.
pub trait Update<X> {
    /// What one chain keeps between updates.
    type Memory;

    fn start(&self, point: &X, rng: &mut ChainRng, report: &mut Report) -> Result<Self::Memory>;

    fn count(&self, _: &Self::Memory) -> usize {
        1
    }

    fn apply(
        &self,
        index: usize,
        phase: SweepPhase,
        point: &mut X,
        memory: &mut Self::Memory,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()>;

    #[inline(always)]
    fn apply_all(
        &self,
        phase: SweepPhase,
        point: &mut X,
        memory: &mut Self::Memory,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        (0..self.count(memory)).try_for_each(|i| self.apply(i, phase, point, memory, rng, report))
    }

    /// As [`Sampler::identify`](crate::samplers::Sampler::identify), for each update in turn.
    fn identify(&self, point: &mut X, identity: &mut Identity) -> Result<()>;

    /// The point as real numbers, and its joint log density, if this update alone moves it.
    #[inline]
    fn joint<'a>(&self, _: &'a Self::Memory) -> Option<(&'a [f64], f64)> {
        None
    }

    /// Drops whatever is cached about the target, which has changed.
    fn forget(&self, _: &mut Self::Memory) {}

    fn pool(&self, _: Vec<&mut Self::Memory>, _: Warmup) -> Result<Tuning> {
        Ok(Tuning::Settled)
    }

    fn retune(&self, _: Vec<&mut Self::Memory>) -> bool {
        false
    }

    /// As [`Sampler::scan_tails`](crate::samplers::Sampler::scan_tails), if this update alone moves the point.
    fn scan_tails(
        &self,
        _: &Self::Memory,
        _steps: usize,
        _: &mut ChainRng,
        _: &mut Report,
    ) -> Result<Vec<TailScan<X>>> {
        Ok(Vec::new())
    }

    /// What each update that tunes itself has chosen.
    fn describe(&self, _: &Self::Memory) -> Vec<String> {
        Vec::new()
    }
}

/// One list and then another.
impl<X, A: Update<X>, B: Update<X>> Update<X> for (A, B) {
    type Memory = (A::Memory, B::Memory);

    fn start(&self, point: &X, rng: &mut ChainRng, report: &mut Report) -> Result<Self::Memory> {
        Ok((self.0.start(point, rng, report)?, self.1.start(point, rng, report)?))
    }

    #[inline]
    fn count(&self, (first, second): &Self::Memory) -> usize {
        self.0.count(first).saturating_add(self.1.count(second))
    }

    #[inline]
    fn apply(
        &self,
        index: usize,
        phase: SweepPhase,
        point: &mut X,
        (first, second): &mut Self::Memory,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        match index.checked_sub(self.0.count(first)) {
            None => self.0.apply(index, phase, point, first, rng, report),
            Some(index) => self.1.apply(index, phase, point, second, rng, report),
        }
    }

    #[inline(always)]
    fn apply_all(
        &self,
        phase: SweepPhase,
        point: &mut X,
        (first, second): &mut Self::Memory,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        self.0.apply_all(phase, point, first, rng, report)?;
        self.1.apply_all(phase, point, second, rng, report)
    }

    fn identify(&self, point: &mut X, identity: &mut Identity) -> Result<()> {
        self.0.identify(point, identity)?;
        self.1.identify(point, identity)
    }

    fn forget(&self, (first, second): &mut Self::Memory) {
        self.0.forget(first);
        self.1.forget(second);
    }

    fn pool(&self, memories: Vec<&mut Self::Memory>, warmup: Warmup) -> Result<Tuning> {
        let (firsts, seconds) = memories.into_iter().map(|(first, second)| (first, second)).unzip();
        Ok(self.0.pool(firsts, warmup)?.min(self.1.pool(seconds, warmup)?))
    }

    fn retune(&self, memories: Vec<&mut Self::Memory>) -> bool {
        let (firsts, seconds) = memories.into_iter().map(|(first, second)| (first, second)).unzip();
        self.0.retune(firsts) | self.1.retune(seconds)
    }

    fn describe(&self, (first, second): &Self::Memory) -> Vec<String> {
        [self.0.describe(first), self.1.describe(second)].concat()
    }
}

/// Updates that draw from a conditional, and so have nothing to remember, tune or report.
pub trait ExactDraw<X> {
    fn count(&self) -> usize;
    fn draw(&self, point: &mut X, index: usize, rng: &mut ChainRng);
    fn identify(&self, _: &mut Identity) {}
}

/// Marks an [`ExactDraw`] as an update.
#[derive(Clone, Debug)]
pub struct ExactUpdate<D>(pub(super) D);

impl<X, D: ExactDraw<X>> Update<X> for ExactUpdate<D> {
    type Memory = ();

    fn start(&self, _: &X, _: &mut ChainRng, _: &mut Report) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn count(&self, (): &()) -> usize {
        self.0.count()
    }

    #[inline]
    fn apply(
        &self,
        index: usize,
        phase: SweepPhase,
        point: &mut X,
        (): &mut (),
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        if phase != SweepPhase::Spreading {
            report.check_interrupted()?;
            self.0.draw(point, index, rng);
        }
        Ok(())
    }

    fn identify(&self, point: &mut X, identity: &mut Identity) -> Result<()> {
        self.0.identify(identity);
        if let Some(rng) = &mut identity.rng {
            for index in 0..self.0.count() {
                identity.report.check_interrupted()?;
                self.0.draw(point, index, rng);
            }
        }
        Ok(())
    }
}

/// No draws: the empty list.
impl<X> ExactDraw<X> for () {
    fn count(&self) -> usize {
        0
    }

    fn draw(&self, _: &mut X, _: usize, _: &mut ChainRng) {}
}

/// One draw.
impl<X, F: Fn(&mut X, &mut ChainRng)> ExactDraw<X> for (F,) {
    fn count(&self) -> usize {
        1
    }

    #[inline]
    fn draw(&self, point: &mut X, _: usize, rng: &mut ChainRng) {
        self.0(point, rng);
    }

    fn identify(&self, identity: &mut Identity) {
        identity.setting("update");
    }
}

/// So many numbered draws.
impl<X, F: Fn(&mut X, usize, &mut ChainRng)> ExactDraw<X> for (usize, F) {
    fn count(&self) -> usize {
        self.0
    }

    #[inline]
    fn draw(&self, point: &mut X, index: usize, rng: &mut ChainRng) {
        self.1(point, index, rng);
    }

    fn identify(&self, identity: &mut Identity) {
        identity.option("update_each", Some(self.0));
    }
}

//! Non-reversible parallel tempering that tunes its own ladder.

use std::fmt;

use super::ladder::{Ladder, MOST_RUNGS};
use super::path::{Reference, ReferenceSource};
use super::prior::Prior;
use super::reach::Reach;
use super::replicas::{LadderRecord, Replicas};
use crate::error::{Error, Result};
use crate::samplers::core::{
    ChainRng, Identity, Report, Sampler, Tuning, Warmup, check_coordinates, common_dimension,
    jitter,
};
use crate::support::memory;
use crate::target::TargetDensity;

/// The steps at the target alone, to reach its mass. The later half of them measure its width.
const FIRST_STEPS: usize = 40;

/// Warm-up ends once each chain has made this many round trips on an even ladder, on average.
const ROUND_TRIPS: usize = 10;

/// After this many steps the ladder stays as it is, and after twice as many warm-up ends.
const PATIENCE: usize = 10_000;

/// Crosses between separated modes, by keeping a point at each of several temperatures.
///
/// The point at inverse temperature β samples q^(1 − β) p^β, where p is the target and q a wide
/// reference. Neighbours swap, which carries draws of q down to the target. Warm-up chooses the
/// temperatures and their number, up to 1,000. See the [guide](super).
///
/// A step slice samples each coordinate at each temperature, at about six evaluations each, and
/// notes the statistic `round_trip` when it ends one. With no warm-up there is no ladder, only the
/// target. It cannot be an update of a [`Gibbs`](crate::samplers::Gibbs) sweep.
///
/// # Example
///
/// ```
/// use ergodic::prelude::*;
///
/// let two_wells = |x: &[f64]| -0.5 * (x[0].abs() - 20.0).powi(2);
/// let sampler = ParallelTempering::new(two_wells);
/// let draws = Run::new().seed(1).sample_with(&sampler, vec![20.0], |x| x[0].signum())?;
/// assert!(draws.summary()[0].mean.abs() < 0.25);
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// Syed, Bouchard-Côté, Deligiannidis and Doucet (2022), "Non-reversible parallel tempering: a
/// scalable highly parallel MCMC scheme", Journal of the Royal Statistical Society B 84.
#[derive(Clone)]
pub struct ParallelTempering<T, R = Reach> {
    density: T,
    source: R,
}

/// One chain of a [`ParallelTempering`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TemperingState<K> {
    replicas: Replicas,
    reference: K,
}

impl<T: TargetDensity<[f64]>> ParallelTempering<T> {
    /// Tempers towards a normal around the mode that the chains start in, and 100 times as wide.
    /// Modes much further away than that are not found.
    pub fn new(target: T) -> Self {
        Self { density: target, source: Reach(None) }
    }

    /// Sets how many times as wide the normal is, from 1 to 1e30. The number of temperatures grows
    /// with its logarithm.
    #[must_use]
    pub fn reach(self, widths: f64) -> Self {
        Self { source: Reach(Some(widths)), ..self }
    }
}

impl<T: TargetDensity<[f64]>, D, L> ParallelTempering<T, Prior<D, L>> {
    /// Samples the posterior, `prior` times likelihood, and looks for modes all over the prior. The
    /// prior sets the support, so this cannot be [`Constrained`](crate::samplers::Constrained).
    pub fn with_prior(prior: Prior<D, L>, log_likelihood: T) -> Self {
        Self { density: log_likelihood, source: prior }
    }
}

impl<T: TargetDensity<[f64]>, R: ReferenceSource> ParallelTempering<T, R> {
    /// Covers what the chains have seen with the reference, and says whether that changed it.
    fn cover(&self, chains: &[&mut TemperingState<R::Kept>]) -> (R::Kept, bool) {
        let mut ranges: Vec<_> = chains[0].replicas.ranges().collect();
        for chain in chains {
            for (all, own) in ranges.iter_mut().zip(chain.replicas.ranges()) {
                *all = [all[0].min(own[0]), all[1].max(own[1])];
            }
        }
        let mut reference = chains[0].reference.clone();
        let changed = self.source.cover(&mut reference, &ranges);
        (reference, changed)
    }

    /// Gives every chain the same new ladder and reference. Their points stay their own.
    fn respace(
        chains: &mut [&mut TemperingState<R::Kept>],
        betas: &[f64],
        to: &R::Kept,
    ) -> Result<()> {
        let each = Replicas::bytes_per_rung(chains[0].replicas.at[0].point.len());
        memory::check("the ladders", each * chains.len() as f64 * betas.len() as f64)?;
        for chain in chains {
            chain.replicas.respace(betas);
            chain.reference.clone_from(to);
        }
        Ok(())
    }
}

impl<T: TargetDensity<[f64]>, R: ReferenceSource> Sampler for ParallelTempering<T, R> {
    type Point = Vec<f64>;
    type State = TemperingState<R::Kept>;

    fn start(&self, point: Vec<f64>, _: &mut ChainRng, report: &mut Report) -> Result<Self::State> {
        check_coordinates(&point, report.chain)?;
        // Enough for a normal at the default reach, as measured. Each new ladder is checked again.
        let rungs = (10.0 * (point.len() as f64).sqrt()).min(MOST_RUNGS as f64);
        report.reserve(rungs * Replicas::bytes_per_rung(point.len()));
        let reference =
            self.source.start(point.len(), self.density.natural_point(&point).is_some())?;
        let densities =
            self.source.reference(&reference).evaluate_start(&self.density, &point, report)?;
        Ok(TemperingState { replicas: Replicas::new(point, densities), reference })
    }

    #[inline]
    fn step(&self, chain: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        let reference = self.source.reference(&chain.reference);
        chain.replicas.explore(reference, &self.density, false, rng, report)?;
        if chain.replicas.swap(rng, report) {
            report.note("round_trip", 1.0);
        }
        Ok(())
    }

    #[inline]
    fn point<'a>(&self, chain: &'a Self::State) -> &'a Vec<f64> {
        &chain.replicas.at[0].point
    }

    fn tune(&self, chain: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        let TemperingState { replicas, reference } = chain;
        replicas.explore(self.source.reference(reference), &self.density, true, rng, report)?;
        replicas.observe();
        replicas.record.round_trips += usize::from(replicas.swap(rng, report));
        Ok(())
    }

    fn pool(&self, chains: &mut [&mut Self::State], warmup: Warmup) -> Result<Tuning> {
        let Some(first) = chains.first() else { return Ok(Tuning::Settled) };
        let (betas, steps) = (first.replicas.betas.clone(), first.replicas.record.steps);
        common_dimension(chains.iter().map(|chain| self.point(chain).len()))?;
        if betas.len() == 1 {
            if warmup.done >= FIRST_STEPS.min(warmup.remaining / 4) {
                let reference = self.cover(chains).0;
                Self::respace(chains, &Ladder::first(), &reference)?;
            } else if warmup.done <= FIRST_STEPS / 2 {
                chains.iter_mut().for_each(|chain| chain.replicas.respace(&betas));
            }
            return Ok(Tuning::Learning);
        }

        let records = || chains.iter().map(|chain| &chain.replicas.record);
        let mean = |gap: usize| {
            records().map(|record| record.refusals[gap]).sum::<f64>()
                / (steps * chains.len()) as f64
        };
        let ladder = Ladder { betas: &betas, refused: (0..betas.len() - 1).map(mean).collect() };
        let round_trips: usize = records().map(|record| record.round_trips).sum();
        let (reference, widened) = self.cover(chains);
        // Late changes would leave the replicas no time to settle at their new temperatures.
        let may_change = warmup.done < PATIENCE && warmup.remaining >= warmup.done / 2;
        if may_change && (widened || !ladder.is_even()) {
            Self::respace(chains, &ladder.respaced()?, &reference)?;
            return Ok(Tuning::Learning);
        }
        let overdue = warmup.done >= 2 * PATIENCE;
        if overdue && round_trips == 0 {
            let reason = format!(
                "no chain made a round trip of it in {steps} steps; give a prior or a reach that is closer to the target"
            );
            return Err(Error::Undetermined { what: "a ladder of temperatures", reason });
        }
        let settled = overdue || round_trips >= ROUND_TRIPS * chains.len();
        Ok(if settled { Tuning::Settled } else { Tuning::Learning })
    }

    /// Refuses: the other replicas would go on sampling a target that has changed.
    fn move_to(
        &self,
        _: &mut Self::State,
        _: &Vec<f64>,
        _: &mut ChainRng,
        _: &mut Report,
    ) -> Result<()> {
        Err(Error::Unsupported {
            what: "parallel tempering inside a Gibbs sweep or a test of invariance",
            reason: "a ladder holds a point at each temperature, so it cannot be put at one; run it alone, on the whole point",
        })
    }

    fn spread(
        &self,
        chain: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let (reference, replica) =
            (self.source.reference(&chain.reference), &mut chain.replicas.at[0]);
        let mut at = |x: &[f64]| reference.evaluate(&self.density, x, report);
        jitter(&mut replica.point, rng, |x| Ok(at(x)?.target))?;
        replica.densities = at(&replica.point)?;
        Ok(())
    }

    fn identify(&self, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        identity.setting("parallel_tempering");
        self.source.identify(&self.density, point, identity)
    }

    fn describe(&self, chain: &Self::State) -> Option<String> {
        let LadderRecord { steps, refusals, round_trips, .. } = &chain.replicas.record;
        if refusals.is_empty() {
            return Some(
                "No tempering, because there was no warm-up to build a ladder.".to_owned(),
            );
        }
        let doubt = if *round_trips == 0 { ", too few to have crossed between modes" } else { "" };
        Some(format!(
            "Parallel tempering on {} temperatures, from {}; \
             {round_trips} round trips in the last {steps} steps of a chain's warm-up{doubt}.",
            refusals.len() + 1,
            self.source.describe(),
        ))
    }
}

impl<T, R: fmt::Debug> fmt::Debug for ParallelTempering<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParallelTempering").field("reference", &self.source).finish_non_exhaustive()
    }
}

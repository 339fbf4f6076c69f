//! How far a run has come, and what it does next. It can be cut into stretches anywhere without
//! changing a draw.

use ndarray::{Array3, Slice};

use super::Run;
use super::ensemble::Chains;
use super::goal::{FIRST_DRAWS, Next};
use super::keep::{self, Writer};
use super::watch::{Stage, Watch};
use crate::draws::{Draws, Summary};
use crate::error::{Error, Result};
use crate::samplers::{Tuning, Warmup};

/// The shortest round of warm-up. Later rounds add a quarter to the steps done.
const FIRST_ROUND: usize = 10;

/// A chain that rejects this many proposals and accepts none is stuck.
const STUCK_AFTER: u64 = 200;

/// All of a run but its settings and its chains.
#[derive(Debug)]
pub(super) struct Course {
    /// They may still be none.
    pub draws: Draws,
    pub leg: Leg,
}

/// What the chains are making for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Leg {
    /// The end of a round, in steps, where they are pooled.
    Round(usize),
    /// A number of draws, at which they end or are judged.
    Draws(usize),
}

impl Course {
    pub fn new(run: &Run, names: Vec<String>, chains: usize, seed: u64) -> Self {
        let draws = Draws {
            seed: Some(seed),
            thin: run.thin,
            ..Draws::unchecked(Array3::zeros((chains, 0, names.len())), names)
        };
        Self { draws, leg: Leg::Round(FIRST_ROUND.min(run.warmup_limit())) }
    }

    /// Refuses draws that cannot be stored before any warm-up is spent on them.
    pub fn check_size(&self, run: &Run) -> Result<()> {
        let (chains, _, width) = self.draws.values.dim();
        keep::check_size(
            run.only_chains.as_ref().map_or(chains, |kept| kept.len()),
            run.first_draws(),
            width,
        )
    }

    /// Takes at most `most` steps of warm-up, within one round.
    pub fn tune(
        &mut self,
        run: &Run,
        chains: &mut dyn Chains,
        most: usize,
        watch: &mut Watch,
    ) -> Result<()> {
        let (Leg::Round(end), limit) = (self.leg, run.warmup_limit()) else { return Ok(()) };
        let (count, _, width) = self.draws.values.dim();
        let (mut is_settled, steps) = (false, most.min(end - self.draws.warmup));
        if steps > 0 {
            watch.resume(Stage::Warmup, count, self.draws.warmup, run.warmup);
            chains.tune(steps, watch)?;
            self.draws.warmup += steps;
            if self.draws.warmup < end {
                return Ok(());
            }
            let tuning = chains.pool(Warmup { done: end, remaining: limit - end })?;
            is_settled = run.warmup.is_none() && tuning == Tuning::Settled;
        }
        if !is_settled && end < limit {
            self.leg = Leg::Round(end + (end / 4).max(FIRST_ROUND).min(limit - end));
            return Ok(());
        }
        let kept = run.only_chains.clone().unwrap_or(0..count);
        (self.draws.values, self.draws.first_chain) =
            (Array3::zeros((kept.len(), 0, width)), kept.start);
        self.draws.tallies.truncate(kept.len());
        self.draws.description = chains.end_warmup(kept);
        self.leg = Leg::Draws(run.first_draws());
        Ok(())
    }

    pub fn warm_up(&mut self, run: &Run, chains: &mut dyn Chains, watch: &mut Watch) -> Result<()> {
        while let Leg::Round(_) = self.leg {
            self.tune(run, chains, usize::MAX, watch)?;
        }
        Ok(())
    }

    /// Takes about `most` steps at most, and returns whether the run is then over.
    pub fn advance(
        &mut self,
        run: &Run,
        writer: &mut dyn Writer,
        most: usize,
        watch: &mut Watch,
    ) -> Result<bool> {
        let Leg::Draws(wanted) = self.leg else {
            return self.tune(run, writer.chains(), most, watch).map(|()| false);
        };
        let ((chains, kept, _), thin) = (self.draws.values.dim(), self.draws.thin);
        if kept < wanted {
            watch.resume(
                Stage::Sampling,
                chains,
                kept.saturating_mul(thin),
                Some(wanted.saturating_mul(thin)),
            );
            let more = (wanted - kept).min(most.div_ceil(thin));
            keep::extend(&mut self.draws, (more, wanted), 0, writer, watch)
                .map_err(|error| self.holding_draws(error))?;
            return Ok(false);
        }
        check_moving(writer.chains())?;
        if run.draws.is_some() {
            return Ok(true);
        }
        let summary = Summary::new(&self.draws, run.threads != Some(1));
        let more = match run.goal.next(&self.draws, &summary, run.max_steps) {
            Next::Finish => return Ok(true),
            Next::Extend(more) => more,
            Next::ThinAndExtend(more) => {
                keep::retain(&mut self.draws, Slice::new(1, None, 2));
                self.draws.thin *= 2;
                more
            }
            Next::GiveUp(verdict) => {
                return Err(Error::BudgetSpent {
                    steps: kept * thin,
                    verdict,
                    draws: self.take_draws(),
                });
            }
            Next::Abandon(verdict) => {
                return Err(Error::Biased { verdict, draws: self.take_draws() });
            }
        };
        self.leg = Leg::Draws(self.draws.values.dim().1 + more);
        Ok(false)
    }

    /// The steps that each chain has taken.
    #[cfg(feature = "serde")]
    pub fn steps(&self) -> usize {
        self.draws.warmup.saturating_add(self.draws.values.dim().1.saturating_mul(self.draws.thin))
    }

    fn take_draws(&mut self) -> Box<Draws> {
        let none = Draws::unchecked(Array3::zeros((0, 0, 0)), Vec::new());
        Box::new(keep::compacted(std::mem::replace(&mut self.draws, none)))
    }

    /// Puts the draws so far into an error that has room for them.
    fn holding_draws(&mut self, mut error: Error) -> Error {
        if let Error::Interrupted { draws, .. } | Error::DensityFailed { draws, .. } = &mut error {
            *draws = Some(self.take_draws()).filter(|draws| !draws.values.is_empty());
        }
        error
    }
}

/// Fails if a chain has rejected hundreds of proposals and accepted none.
pub(super) fn check_moving(chains: &dyn Chains) -> Result<()> {
    let stuck = chains
        .reports()
        .into_iter()
        .find(|report| report.tally.accepted == 0 && report.tally.proposals >= STUCK_AFTER);
    stuck.map_or(Ok(()), |report| {
        Err(Error::Stuck { chain: report.chain, proposals: report.tally.proposals })
    })
}

impl Run {
    fn warmup_limit(&self) -> usize {
        self.warmup.unwrap_or(self.max_steps)
    }

    pub(super) fn first_draws(&self) -> usize {
        self.draws.unwrap_or((self.max_steps / self.thin).clamp(1, FIRST_DRAWS))
    }

    /// Does `work` under this run's time limit and callbacks.
    pub(super) fn watched<T>(&self, work: impl FnOnce(&mut Watch) -> Result<T>) -> Result<T> {
        let mut watch = Watch::new(&self.control);
        let outcome = work(&mut watch);
        watch.end();
        outcome
    }
}

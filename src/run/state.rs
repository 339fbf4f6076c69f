//! How far a run has come, and what it does next. It can be cut into stretches anywhere without
//! changing a draw, which is all that extending, streaming and resuming need.

use std::time::Duration;

use ndarray::Array3;

use super::Run;
use super::ensemble::Chains;
use super::goal::{FIRST_DRAWS, Next, has_stalled};
use super::pace::Pace;
use super::progress::{Stage, Tracker};
use super::storage::{Storage, Writer};
use super::threads::is_inside_rayon;
use crate::draws::{Draws, Strictness, Summary, Tally};
use crate::error::{Error, Result};
use crate::samplers::{Tuning, Warmup};

/// The shortest round of warm-up, chosen by hand. Later rounds add a quarter to the steps done.
const FIRST_ROUND: usize = 10;

/// A chain that rejects this many proposals and accepts none is stuck. At an acceptance of 10% that
/// happens by chance less than once in a billion runs.
const STUCK_AFTER: u64 = 200;

/// How often a run that stalls may drop its draws and warm up again. Chosen by hand.
const MOST_RETUNINGS: usize = 3;

/// Inside rayon some chains may wait for a worker. They meet this often, so that none is far behind
/// when the run is stopped.
const TURN: Duration = Duration::from_millis(500);

/// All of a run but its settings and its chains.
#[derive(Debug)]
pub(super) struct RunState {
    pub storage: Storage,
    /// The number of draws at which the chains next end or are judged.
    pub wanted: usize,
    /// `None` once the chains are tuned. If a checkpoint's tuning was lost, there are draws before it.
    pub warmup: Option<Round>,
    /// How many more times the run may drop its draws and warm up again.
    pub retunings_left: usize,
    pace: Pace,
}

/// A round of warm-up, at whose end the chains are pooled. Both are in steps since warm-up began.
#[derive(Clone, Copy, Debug)]
pub(super) struct Round {
    pub done: usize,
    pub end: usize,
}

impl Round {
    pub const FIRST: Self = Self { done: 0, end: FIRST_ROUND };
}

impl RunState {
    pub fn new(run: &Run, names: Vec<String>, chains: usize, seed: u64) -> Self {
        let kept = run.only_chains.clone().unwrap_or(0..chains);
        let draws = Draws {
            seed: Some(seed),
            thin: run.thin,
            first_chain: kept.start,
            ..Draws::unchecked(Array3::zeros((kept.len(), 0, names.len())), names)
        };
        let (wanted, warmup) = (run.first_draws(), Some(Round::FIRST));
        let retunings_left = if run.warmup.or(run.draws).is_none() { MOST_RETUNINGS } else { 0 };
        Self { storage: Storage::new(draws), wanted, warmup, retunings_left, pace: Pace::default() }
    }

    /// Refuses draws that cannot be stored, before any warm-up is spent on them.
    pub fn check_room(&self, chains: &mut dyn Chains) -> Result<()> {
        let statistics = chains.reports().first().map_or(0, |report| report.reserved_statistics);
        self.storage.check_room(self.wanted, statistics)
    }

    /// The steps that each chain has taken.
    pub fn steps(&self) -> usize {
        let Storage { draws, skipped, .. } = &self.storage;
        let tuned = draws.warmup + self.warmup.map_or(0, |round| round.done);
        tuned.saturating_add((skipped + self.storage.len()).saturating_mul(draws.thin))
    }

    pub fn warm_up(&mut self, run: &Run, chains: &mut dyn Chains, tracker: &Tracker) -> Result<()> {
        while let Some(round) = self.warmup {
            self.tune(run, chains, round, usize::MAX, tracker)?;
        }
        Ok(())
    }

    /// Goes on until the draws that are wanted are there, or for about so much `time`.
    pub fn advance(
        &mut self,
        run: &Run,
        writer: &mut dyn Writer,
        time: Option<Duration>,
        tracker: &Tracker,
    ) -> Result<()> {
        let began = tracker.elapsed();
        while self.storage.len() < self.wanted {
            let (now, before) = (tracker.elapsed(), self.steps());
            let left = time.map(|time| time.saturating_sub(now - began));
            let turn = is_inside_rayon()
                .then(|| TURN.min(tracker.time_left().map_or(TURN, |left| left / 2)));
            let most = left
                .into_iter()
                .chain(turn)
                .min()
                .map_or(usize::MAX, |time| self.pace.steps_in(time));
            match self.warmup {
                Some(round) => self.tune(run, writer.chains(), round, most, tracker)?,
                None => self.sample(run, writer, most, tracker)?,
            }
            self.pace =
                Pace { steps: self.steps().saturating_sub(before), took: tracker.elapsed() - now };
            if time.is_some_and(|time| tracker.elapsed() - began >= time - time / 10) {
                break;
            }
        }
        Ok(())
    }

    /// Takes at most `most` steps of one round of warm-up.
    fn tune(
        &mut self,
        run: &Run,
        chains: &mut dyn Chains,
        round: Round,
        most: usize,
        tracker: &Tracker,
    ) -> Result<()> {
        let unspent = run.max_steps.saturating_sub(self.storage.draws.warmup);
        let limit = run.warmup.unwrap_or(unspent).max(round.done);
        let end = round.end.min(limit);
        let (mut is_settled, steps) = (false, most.min(end - round.done));
        if steps > 0 {
            tracker.begin(Stage::Warmup, chains.reports().len(), round.done, run.warmup)?;
            chains.tune(steps, tracker)?;
            self.warmup = Some(Round { done: round.done + steps, end });
            if round.done + steps < end {
                return Ok(());
            }
            let tuning = chains.pool(Warmup { done: end, remaining: limit - end })?;
            is_settled = run.warmup.is_none() && tuning == Tuning::Settled;
        }
        if is_settled || end == limit {
            self.end_warmup(chains, end);
        } else {
            self.warmup =
                Some(Round { done: end, end: end.saturating_add(FIRST_ROUND.max(end / 4)) });
        }
        Ok(())
    }

    fn end_warmup(&mut self, chains: &mut dyn Chains, steps: usize) {
        let (kept, draws) = (self.storage.len(), &mut self.storage.draws);
        if kept == 0 {
            draws.constants = chains.constants();
        }
        draws.description =
            chains.end_warmup(draws.first_chain..draws.first_chain + draws.tallies.len());
        if kept == 0 {
            draws.warmup += steps;
        } else {
            let note = format!(
                "Tuned again after {kept} draws, since the checkpoint's tuning could not be used."
            );
            draws.description = Some(
                draws.description.take().map_or(note.clone(), |text| format!("{text} {note}")),
            );
        }
        for (report, sampled) in chains.reports().into_iter().zip(&draws.tallies) {
            // Only these count warm-up too.
            let Tally { evaluations, nans, first_nan, .. } = std::mem::take(&mut report.tally);
            report.tally = Tally { evaluations, nans, first_nan, ..*sampled };
            report.statistics.clear();
        }
        self.warmup = None;
    }

    /// Takes about `most` steps at most, and keeps their draws.
    fn sample(
        &mut self,
        run: &Run,
        writer: &mut dyn Writer,
        most: usize,
        tracker: &Tracker,
    ) -> Result<()> {
        let Storage { draws, skipped, .. } = &self.storage;
        let ((chains, kept, _), thin) = (draws.values.dim(), draws.thin);
        let expected = run.draws.unwrap_or(self.wanted).saturating_mul(thin);
        tracker.begin(
            Stage::Sampling,
            chains,
            (skipped + kept).saturating_mul(thin),
            Some(expected),
        )?;
        self.storage.reserve(self.wanted)?;
        self.storage.extend((self.wanted - kept).min(most.div_ceil(thin)), writer, tracker)
    }

    /// What a run with no set length would do next, and the summary that says so.
    pub fn judge(&self, run: &Run, tracker: &Tracker) -> Result<(Next, Summary)> {
        let (draws, threaded) = (&self.storage.draws, run.threads != Some(1));
        let summary = Summary::new(draws, threaded, Strictness::UntilPassed, &|| tracker.check())?;
        Ok((self.next(run, &summary), summary))
    }

    fn next(&self, run: &Run, summary: &Summary) -> Next {
        let draws = &self.storage.draws;
        let workspace = Summary::workspace(draws, run.threads != Some(1));
        let doubled = self.storage.check_room(2 * self.storage.len(), workspace);
        run.goal.next(draws, summary, run.max_steps, doubled.is_ok())
    }

    /// Goes back to warm-up if the sampler has something new to try. All steps so far then count as
    /// warm-up, and must leave room for more.
    fn retune(&mut self, run: &Run, chains: &mut dyn Chains) -> bool {
        let steps = self.steps();
        if self.retunings_left == 0 || steps > run.max_steps / 2 || !chains.retune() {
            return false;
        }
        let Draws { names, tallies, seed, .. } = &self.storage.draws;
        let fresh = Self::new(run, names.to_vec(), tallies.len(), seed.unwrap_or_default());
        *self = Self { retunings_left: self.retunings_left - 1, ..fresh };
        self.storage.draws.warmup = steps;
        true
    }

    /// Whether the run is over. One with no set length is judged, and may then want more draws.
    pub fn is_over(
        &mut self,
        run: &Run,
        chains: &mut dyn Chains,
        tracker: &Tracker,
    ) -> Result<bool> {
        let (kept, draws) = (self.storage.len(), &self.storage.draws);
        if kept < self.wanted {
            return Ok(false);
        }
        check_moving(draws.first_chain, &draws.tallies)?;
        if run.draws.is_some() {
            return Ok(true);
        }
        let steps = kept * draws.thin;
        let (mut next, mut summary) = self.judge(run, tracker)?;
        if let Next::Finish = next {
            let scans = chains.scan_tails(steps, tracker)?;
            if let Some(flaw) = draws.missed_tail(summary.parameters(), &scans) {
                summary = summary.failing(flaw);
                next = self.next(run, &summary);
            }
        }
        if summary.verdict().converged() {
            // An earlier call with a lesser goal may have returned these draws.
            self.retunings_left = 0;
        } else if has_stalled(draws, &summary) && self.retune(run, chains) {
            return Ok(false);
        }
        let more = match next {
            Next::Finish => return Ok(true),
            Next::Extend(more) => more,
            Next::ThinAndExtend(more) => {
                self.storage.thin();
                more
            }
            Next::GiveUp(verdict) => {
                return Err(Error::BudgetSpent {
                    steps,
                    verdict,
                    draws: Box::new(self.storage.take()),
                });
            }
            Next::Abandon(verdict) => {
                return Err(Error::Biased { verdict, draws: Box::new(self.storage.take()) });
            }
        };
        self.wanted = self.storage.len() + more;
        Ok(false)
    }
}

/// Fails if a chain has rejected hundreds of proposals and accepted none.
pub(super) fn check_moving(first_chain: usize, tallies: &[Tally]) -> Result<()> {
    let is_stuck = |(_, tally): &(_, &Tally)| tally.accepted == 0 && tally.proposals >= STUCK_AFTER;
    let stuck = (first_chain..).zip(tallies).find(is_stuck);
    stuck.map_or(Ok(()), |(chain, tally)| Err(Error::Stuck { chain, proposals: tally.proposals }))
}

impl Run {
    pub(super) fn first_draws(&self) -> usize {
        self.draws.unwrap_or((self.max_steps / self.thin).clamp(1, FIRST_DRAWS))
    }
}

//! Saves a run as it goes, and resumes it. `format::checkpoint` has the file's layout.
//!
//! The file's cache is the build's name, the round of warm-up and each chain's state. A run that
//! cannot use it starts its chains at their stored points, tunes them again and appends.

mod chains;
mod evidence;
mod extremes;
mod lock;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::chains::{Checkpointed, Storable};
use self::evidence::{Examiner, REPLAYED_CHAINS, are_same_numbers, as_mismatch, mismatch};
use self::extremes::Extremes;
use self::lock::Lock;
use super::progress::Tracker;
use super::state::{Round, RunState};
use super::storage::Storage;
use super::{OpenRun, Prepared, Run};
use crate::draws::Draws;
use crate::error::{Error, Result};
use crate::format::checkpoint::{
    self as format, Contents, Header, Resumer, RunSettings, Seal, StoredChain, Witness, cbor,
};
use crate::samplers::Sampler;
use crate::support::atomic_file;

/// A hash of the crate's source, from `build.rs`.
const BUILD: &str = env!("ERGODIC_BUILD");

/// By default a run is saved this often, unless that would take more than a hundredth of its time.
const INTERVAL: Duration = Duration::from_secs(10);
const SAVES_IN_AN_INTERVAL: u32 = 100;

/// The density is evaluated at this many extreme draws, and at one more for every so many steps,
/// which costs a run 1% at most.
const FREE_WITNESSES: usize = 32;
const STEPS_A_WITNESS: usize = 100;

/// Replays are recorded anew whenever the run is this many times longer, so they start from typical points.
const REPLAY_GROWTH: usize = 4;

impl<'a, S> Prepared<'a, S>
where
    S: Sampler<
            Point: Sync + Serialize + DeserializeOwned,
            State: Send + Serialize + DeserializeOwned,
        > + Sync,
{
    /// Runs the chains as [`sample_open`](Self::sample_open) does, and saves them to `path` as they
    /// go. If the file is there, the run resumes from it. It needs the feature `serde`.
    ///
    /// The file is replaced atomically, so a process that is killed at any moment resumes to the same
    /// draws, bit for bit, on one build and kind of processor. Another build keeps the draws, tunes
    /// again and appends. The file stays when the run is over: the same call then returns its draws,
    /// and one with more [`draws`](Run::draws) goes on from it. The [guide](crate::run#resume) has an
    /// example, and says how another model is noticed.
    ///
    /// # Errors
    ///
    /// - [`Error::Io`], before any warm-up, if the file cannot be written or a point cannot be read back.
    /// - [`Error::NotSaved`], which holds the draws, if a later save fails.
    /// - [`Error::CheckpointInUse`] if another run is writing the file.
    /// - [`Error::BadCheckpoint`] if the file is cut short, altered or no checkpoint.
    /// - [`Error::Mismatch`] if it is of other settings, starts, sampler, model or recorded quantities.
    /// - As for [`Run::sample`].
    ///
    /// A file that is refused is left as it is, and [`Draws::read_checkpoint`] still reads its draws.
    pub fn sample_with_checkpoint(mut self, path: impl AsRef<Path>) -> Result<OpenRun<'a, S>> {
        let (ensemble, width) = (&self.recorder.ensemble, self.state.storage.draws.names().len());
        let (chains, start) =
            (ensemble.chains.len(), ensemble.sampler.point(&ensemble.chains[0].state));
        let mut extremes = Extremes::new(width, cbor::encode(start)?.len());
        let mut file =
            Checkpoint::new(path.as_ref(), &self.run, chains, std::mem::take(&mut self.starts))?;
        self.open(Box::new(move |Self { run, state, recorder, .. }| {
            file.complete(
                run,
                state,
                &mut Checkpointed { recorder, width, extremes: &mut extremes },
            )
        }))
    }
}

impl Run {
    /// Sets the time between [checkpoints](Prepared::sample_with_checkpoint). The default is ten
    /// seconds, or a hundred times as long as saving takes if that is more.
    pub fn checkpoint_every(mut self, interval: Duration) -> Self {
        self.control.checkpoint_every = Some(interval);
        self
    }
}

/// One run's file.
struct Checkpoint {
    path: PathBuf,
    header: Header,
    /// The file as this run last read or wrote it.
    seal: Option<Seal>,
    /// How long the last save took, once there has been one.
    cost: Option<Duration>,
    /// Whether the run has steps that the file has not.
    is_behind: bool,
    /// The steps at which the replays were recorded, and how many extremes have been evaluated.
    replayed_at: Option<usize>,
    witnessed: usize,
}

impl Checkpoint {
    fn new(path: &Path, run: &Run, chains: usize, starts: Vec<f64>) -> Result<Self> {
        let settings = RunSettings {
            chains,
            only_chains: run.only_chains.clone(),
            warmup: run.warmup,
            thin: run.thin,
        };
        Ok(Self {
            // The program may change its folder before the run is extended.
            path: std::path::absolute(path).map_err(Error::io(path))?,
            header: Header {
                settings,
                starts,
                wanted: 0,
                chains: Vec::new(),
                evidence: Default::default(),
            },
            seal: None,
            cost: None,
            is_behind: false,
            replayed_at: None,
            witnessed: 0,
        })
    }

    fn complete(
        &mut self,
        run: &mut Run,
        state: &mut RunState,
        chains: &mut dyn Storable,
    ) -> Result<()> {
        let not_saved = |error| Error::NotSaved { source: Box::new(error), draws: None };
        run.tracked(chains.chains().reports().len(), |run, tracker| {
            let _lock = Lock::acquire(&self.path)?;
            if self.header.evidence.sampler.is_none() {
                self.open(run, state, chains, tracker)?;
            }
            self.check_seal()?;
            if self.is_behind {
                self.save(state, chains, tracker).map_err(not_saved)?;
            }
            while !state.is_over(run)? {
                let cost = match self.cost {
                    Some(cost) => cost,
                    None => self.first_save(state, chains, tracker)?,
                };
                let usual = run
                    .control
                    .checkpoint_every
                    .unwrap_or(INTERVAL.max(SAVES_IN_AN_INTERVAL * cost));
                // Saves come closer together as a time limit nears, so that it loses little.
                let interval =
                    tracker.time_left().map_or(usual, |left| usual.min((left / 2).max(10 * cost)));
                state.advance(run, chains, Some(interval), tracker)?;
                self.is_behind = true;
                self.save(state, chains, tracker).map_err(not_saved)?;
            }
            Ok(())
        })
    }

    /// Fails if another run has replaced the file.
    fn check_seal(&self) -> Result<()> {
        match File::open(&self.path).map(|mut file| Seal::of(&mut file).ok()) {
            Ok(seal) if seal != self.seal => {
                Err(Error::CheckpointInUse { path: self.path.clone() })
            }
            _ => Ok(()),
        }
    }

    /// Shows that the run can be saved and resumed, before any work is spent on it.
    fn first_save(
        &mut self,
        state: &RunState,
        chains: &mut dyn Storable,
        tracker: &Tracker,
    ) -> Result<Duration> {
        chains.check_state()?;
        atomic_file::remove_drafts(&self.path);
        self.save(state, chains, tracker)
    }

    /// Returns how long the writing took.
    fn save(
        &mut self,
        state: &RunState,
        chains: &mut dyn Storable,
        tracker: &Tracker,
    ) -> Result<Duration> {
        (self.header.wanted, self.header.chains) = (state.wanted, chains.stored()?);
        let examined = self.examine(state, chains, tracker);
        // Older evidence still holds, and the next step will meet any error again.
        if self.header.evidence.replays.is_empty() {
            examined?;
        }
        self.check_seal()?;
        let (began, round) = (tracker.elapsed(), state.warmup.map(|round| (round.done, round.end)));
        self.seal = Some(format::write(&self.path, &self.header, &state.storage.draws, &|to| {
            cbor::write(&(BUILD, round), to).and_then(|()| chains.write_states(to))
        })?);
        self.is_behind = false;
        Ok(*self.cost.insert(tracker.elapsed() - began))
    }

    /// Brings the evidence up to date, as far as the run's length pays for.
    fn examine(
        &mut self,
        state: &RunState,
        chains: &mut dyn Storable,
        tracker: &Tracker,
    ) -> Result<()> {
        let Header { chains: stored, evidence, .. } = &mut self.header;
        evidence.extremes = chains.extremes().witnesses().to_vec();
        let (examiner, steps) =
            (Examiner { chains, names: state.storage.draws.names(), tracker }, state.steps());
        if self.replayed_at.is_none_or(|then| steps > then.saturating_mul(REPLAY_GROWTH)) {
            let points =
                stored.iter().filter_map(|chain| chain.point.clone()).take(REPLAYED_CHAINS);
            let replays = points.zip(0..).map(|(point, seed)| examiner.record_replay(point, seed));
            (evidence.replays, self.replayed_at) = (replays.collect::<Result<_>>()?, Some(steps));
        }
        let allowed = FREE_WITNESSES + steps.saturating_mul(stored.len()) / STEPS_A_WITNESS;
        let unseen = evidence.extremes.iter_mut().filter(|witness| witness.log_densities.is_none());
        for witness in unseen.take(allowed.saturating_sub(self.witnessed)) {
            witness.log_densities = Some(examiner.observe(&witness.point)?.1);
            self.witnessed += 1;
        }
        chains.extremes().witnesses().clone_from_slice(&evidence.extremes);
        Ok(())
    }

    /// Identifies the sampler, and resumes from the file if there is one.
    fn open(
        &mut self,
        run: &Run,
        state: &mut RunState,
        chains: &mut dyn Storable,
        tracker: &Tracker,
    ) -> Result<()> {
        let start = chains.stored()?.swap_remove(0).point.unwrap_or_default();
        let examiner = Examiner { chains, names: state.storage.draws.names(), tracker };
        let sampler = self.header.evidence.sampler.insert(examiner.settings(&start)?).clone();
        let point_of_state = &|state: &[u8]| chains.point_of_state(state);
        let (Contents { header, draws, cache }, seal) = match format::read(
            &self.path,
            &Resumer { starts: &self.header.starts, point_of_state },
        ) {
            Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::NotFound => {
                return Ok(());
            }
            outcome => outcome?,
        };
        self.check_settings(run, &state.storage.draws, &header, &draws)?;
        examiner.check(&sampler, &header.evidence)?;

        let round = load_cache(&cache, &header.chains, chains);
        if round.is_none() {
            chains.restart(&header.chains, tracker).map_err(as_mismatch)?;
        }
        state.warmup = round.unwrap_or(Some(Round::FIRST));
        state.storage.draws.seed = draws.seed;
        if !draws.values.is_empty() {
            state.wanted = run.draws.unwrap_or(header.wanted);
        }
        if !draws.values.is_empty() || round.is_some() {
            state.storage = Storage::new(draws);
        }
        for Witness { point, values, log_densities } in header.evidence.extremes {
            chains.extremes().offer(values.into_iter(), log_densities, || Some(point));
        }
        self.replayed_at = round.map(|_| state.steps());
        (self.header.evidence.replays, self.seal) = (header.evidence.replays, Some(seal));
        Ok(())
    }

    /// Checks that the `stored` run, with its `draws`, is this one but for its length.
    fn check_settings(
        &self,
        run: &Run,
        fresh: &Draws,
        stored: &Header,
        draws: &Draws,
    ) -> Result<()> {
        let (own, theirs, kept) = (&self.header.settings, &stored.settings, draws.values.dim().1);
        Error::check_same("the checkpoint's number of chains", &own.chains, &theirs.chains)?;
        Error::check_same(
            "the checkpoint's range of chains",
            &own.only_chains,
            &theirs.only_chains,
        )?;
        Error::check_same("the checkpoint's warm-up", &own.warmup, &theirs.warmup)?;
        Error::check_same("the checkpoint's thinning", &own.thin, &theirs.thin)?;
        Error::check_same("the checkpoint's seed", &run.seed.or(draws.seed), &draws.seed)?;
        Error::check_same("the checkpoint's list of names", &fresh.names(), &draws.names())?;
        if let Some(wanted) = run.draws {
            Error::check_same("the checkpoint's thinning", &run.thin, &draws.thin)?;
            Error::check_same("the checkpoint's number of draws", &kept.min(wanted), &kept)?;
        }
        if !are_same_numbers(&self.header.starts, &stored.starts) {
            let expected = crate::error::describe(&self.header.starts);
            return Err(mismatch(
                "what the checkpoint recorded of its starts",
                expected,
                "different".to_owned(),
            ));
        }
        // A file with a right checksum may still not be one of ours.
        let numbers = Vec::from_iter(stored.chains.iter().map(|chain| chain.number));
        let sampled = Vec::from_iter(fresh.first_chain..fresh.first_chain + fresh.tallies.len());
        let expected =
            if numbers.len() == own.chains { Vec::from_iter(0..own.chains) } else { sampled };
        Error::check_same("the checkpoint's list of chains", &expected, &numbers)
    }
}

/// Puts the chains in their cached states and returns the round of warm-up, if this build wrote them.
fn load_cache(
    mut cache: &[u8],
    stored: &[StoredChain],
    chains: &mut dyn Storable,
) -> Option<Option<Round>> {
    let (build, round): (String, Option<(usize, usize)>) = cbor::read(&mut cache).ok()?;
    (build == BUILD && chains.load_states(stored, cache))
        .then(|| round.map(|(done, end)| Round { done, end }))
}

//! Saves a run as it goes, and resumes it.
//!
//! A file is [`MAGIC`], the format version in four bytes (little-endian), a [`Header`] and then the
//! chains in CBOR, and the CRC-32 of all that. The serde form of each sampler's state is thus part of
//! the format: a change to one needs a new version, a migration and a new fixture. The
//! fingerprint is of that form too, so a migration cannot check it.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::course::{Course, Leg};
use super::keep::{Recorder, Writer};
use super::{OpenRun, Prepared, Run};
use crate::draws::Tally;
use crate::error::{Error, Result};
use crate::format::DrawsParts;
use crate::samplers::{Chain, ChainRng, Report, Sampler};

const MAGIC: &[u8] = b"ergodic checkpoint\n";
const VERSION: u32 = 1;

/// By default a run is saved this often, unless that would take more than a hundredth of its time.
const INTERVAL: Duration = Duration::from_secs(10);
const SAVES_IN_AN_INTERVAL: u32 = 100;

impl<'a, S> Prepared<'a, S>
where
    S: Sampler<Point: Sync, State: Send + Serialize + DeserializeOwned> + Sync,
{
    /// Runs the chains as [`sample_open`](Self::sample_open) does, and saves them to `path` as they
    /// go. If the file is there, the run resumes from it. It needs the feature `serde`.
    ///
    /// The file is replaced atomically, so a process that is killed at any moment resumes to the same
    /// draws, bit for bit, on one build and kind of processor. It stays when the run is over: the
    /// same call then returns at once, and one with more [`draws`](Run::draws) goes on from it.
    ///
    /// # Errors
    ///
    /// - [`Error::Io`], before any warm-up if the file cannot be written at all.
    /// - [`Error::BadCheckpoint`] if the file is cut short, altered or no checkpoint.
    /// - [`Error::Mismatch`] if it is of other settings, starts, sampler or density.
    /// - As for [`Run::sample`].
    ///
    /// A file that is refused is left as it is.
    pub fn sample_with_checkpoint(mut self, path: impl AsRef<Path>) -> Result<OpenRun<'a, S>> {
        self.course.check_size(&self.run)?;
        let plan = Plan::of(&self.run, self.course.draws.values.dim().0, self.starts);
        let mut file = Checkpoint {
            path: path.as_ref(),
            plan,
            course: &mut self.course,
            chains: &mut self.recorder,
        };
        file.load(&self.run)?;
        crate::support::atomic_file::remove_drafts(file.path);
        file.complete(&self.run)?;
        Ok(self.finished())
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

/// Chains whose states can be stored.
trait Storable: Writer {
    fn save(&self, to: &mut dyn Write) -> io::Result<()>;

    fn load(&mut self, bytes: &[u8]) -> Result<(), String>;

    /// A checksum of a new chain where the first one is. That holds the density there and the
    /// sampler's settings, so it changes with them.
    fn fingerprint(&self) -> Option<u32>;
}

impl<S> Storable for Recorder<'_, S>
where
    S: Sampler<Point: Sync, State: Send + Serialize + DeserializeOwned> + Sync,
{
    fn save(&self, to: &mut dyn Write) -> io::Result<()> {
        let chains = self.ensemble.chains.iter();
        encode(
            &chains
                .map(|chain| (chain.report.chain, &chain.state, &chain.rng, &chain.report.tally))
                .collect::<Vec<_>>(),
            to,
        )
    }

    fn load(&mut self, mut bytes: &[u8]) -> Result<(), String> {
        let chains: Vec<(usize, S::State, ChainRng, Tally)> = decode(&mut bytes)?;
        let restored = |(chain, state, rng, tally)| Chain {
            state,
            rng,
            report: Report { chain, tally, ..Report::default() },
        };
        self.ensemble.chains = chains.into_iter().map(restored).collect();
        Ok(())
    }

    fn fingerprint(&self) -> Option<u32> {
        let (sampler, mut bytes) = (self.ensemble.sampler, Vec::new());
        let point = sampler.point(&self.ensemble.chains.first()?.state).clone();
        encode(
            &sampler.start(point, &mut ChainRng::new(0), &mut Report::default()).ok()?,
            &mut bytes,
        )
        .ok()?;
        // A hash map in the caller's state comes out in any order.
        bytes.sort_unstable();
        Some(crc32fast::hash(&bytes))
    }
}

fn encode(value: &impl Serialize, to: &mut dyn Write) -> io::Result<()> {
    ciborium::into_writer(value, to).map_err(|error| match error {
        ciborium::ser::Error::Io(error) => error,
        ciborium::ser::Error::Value(message) => io::Error::other(message),
    })
}

fn decode<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, String> {
    ciborium::from_reader(bytes).map_err(|error| error.to_string())
}

/// The settings that a resumed run must share. Its length and its threads may differ.
#[derive(Clone, Serialize, Deserialize)]
struct Plan {
    chains: usize,
    only_chains: Option<Range<usize>>,
    warmup: Option<usize>,
    thin: usize,
    max_steps: usize,
    starts: u64,
}

impl Plan {
    fn of(run: &Run, chains: usize, starts: u64) -> Self {
        let Run { warmup, thin, max_steps, .. } = *run;
        Self { chains, only_chains: run.only_chains.clone(), warmup, thin, max_steps, starts }
    }
}

#[derive(Serialize, Deserialize)]
struct Header<'a> {
    plan: Plan,
    fingerprint: Option<u32>,
    leg: Leg,
    draws: DrawsParts<'a>,
}

struct Checkpoint<'a> {
    path: &'a Path,
    plan: Plan,
    course: &'a mut Course,
    chains: &'a mut dyn Storable,
}

impl Checkpoint<'_> {
    fn complete(&mut self, run: &Run) -> Result<()> {
        run.watched(|watch| {
            let mut stride = 1_usize;
            loop {
                let began = Instant::now();
                self.save()?;
                let (cost, began) = (began.elapsed(), Instant::now());
                let usual = run
                    .control
                    .checkpoint_every
                    .unwrap_or(INTERVAL.max(SAVES_IN_AN_INTERVAL * cost));
                // Saves come closer together as a time limit nears, so that it loses little.
                let interval =
                    watch.time_left().map_or(usual, |left| usual.min((left / 2).max(10 * cost)));
                loop {
                    let (before, steps) = (began.elapsed(), self.course.steps());
                    if self.course.advance(run, self.chains, stride, watch)? {
                        return self.save();
                    }
                    let (now, taken) =
                        (began.elapsed(), self.course.steps() - steps.min(self.course.steps()));
                    let is_due = now >= interval - interval / 10;
                    let ahead = if is_due { interval } else { interval - now };
                    if taken > 0 {
                        let fitting = taken as f64 * ahead.div_duration_f64(now - before);
                        stride = (fitting as usize).clamp(1, taken.saturating_mul(16));
                    }
                    if is_due {
                        break;
                    }
                }
            }
        })
    }

    fn save(&self) -> Result<()> {
        let (plan, fingerprint, Course { draws, leg }) =
            (self.plan.clone(), self.chains.fingerprint(), &*self.course);
        let header = Header { plan, fingerprint, leg: *leg, draws: draws.into() };
        crate::support::atomic_file::replace(self.path, &|file| {
            let mut output =
                io::BufWriter::with_capacity(1 << 16, Summed(file, crc32fast::Hasher::new()));
            output.write_all(MAGIC)?;
            output.write_all(&VERSION.to_le_bytes())?;
            encode(&header, &mut output)?;
            self.chains.save(&mut output)?;
            let Summed(file, sum) = output.into_inner().map_err(io::IntoInnerError::into_error)?;
            file.write_all(&sum.finalize().to_le_bytes())
        })
    }

    fn load(&mut self, run: &Run) -> Result<()> {
        let bytes = match std::fs::read(self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            outcome => outcome.map_err(Error::io(self.path))?,
        };
        let bad = |reason: String| Error::BadCheckpoint { path: self.path.to_owned(), reason };
        let mut body = body(&bytes).map_err(bad)?;
        let Header { plan, fingerprint, leg, draws } = decode(&mut body).map_err(bad)?;
        let draws = draws.into_draws().map_err(|error| bad(error.to_string()))?;

        Error::check_same("the checkpoint's number of chains", &self.plan.chains, &plan.chains)?;
        Error::check_same(
            "the checkpoint's range of chains",
            &self.plan.only_chains,
            &plan.only_chains,
        )?;
        Error::check_same("the checkpoint's warm-up", &self.plan.warmup, &plan.warmup)?;
        Error::check_same("the checkpoint's thinning", &self.plan.thin, &plan.thin)?;
        Error::check_same("the checkpoint's seed", &run.seed.or(draws.seed), &draws.seed)?;
        Error::check_same(
            "the checkpoint's list of names",
            &self.course.draws.names,
            &draws.names,
        )?;
        Error::check_same(
            "the checksum of the checkpoint's starts",
            &self.plan.starts,
            &plan.starts,
        )?;
        let leg = match (leg, run.draws) {
            (Leg::Round(_), _) => Error::check_same(
                "the checkpoint's `max_steps`",
                &self.plan.max_steps,
                &plan.max_steps,
            )
            .map(|()| leg)?,
            (Leg::Draws(_), Some(wanted)) => {
                let kept = draws.values.dim().1;
                Error::check_same("the checkpoint's thinning", &run.thin, &draws.thin)?;
                Error::check_same("the checkpoint's number of draws", &kept.min(wanted), &kept)?;
                Leg::Draws(wanted)
            }
            (Leg::Draws(_), None) => leg,
        };
        self.chains.load(body).map_err(|found| {
            let expected = "the state of this one".to_owned();
            Error::Mismatch {
                what: "the checkpoint's sampler",
                expected,
                found: format!("of another kind ({found})"),
            }
        })?;
        let what = "the checksum of the checkpoint's sampler and density";
        Error::check_same(what, &self.chains.fingerprint(), &fingerprint)?;
        Error::check_same(
            "the checkpoint's number of states",
            &draws.values.dim().0,
            &self.chains.chains().reports().len(),
        )?;
        *self.course = Course { draws, leg };
        Ok(())
    }
}

/// What lies between a file's version and its checksum.
fn body(file: &[u8]) -> Result<&[u8], String> {
    const DAMAGED: &str = "it has been cut short or altered";
    if !file.starts_with(MAGIC) && !MAGIC.starts_with(file) {
        return Err("it is not a checkpoint".to_owned());
    }
    let (summed, sum) = file.split_last_chunk().ok_or(DAMAGED)?;
    let (version, body) =
        summed.strip_prefix(MAGIC).and_then(|rest| rest.split_first_chunk()).ok_or(DAMAGED)?;
    match u32::from_le_bytes(*version) {
        _ if crc32fast::hash(summed) != u32::from_le_bytes(*sum) => Err(DAMAGED.to_owned()),
        VERSION => Ok(body),
        other => Err(format!(
            "it is of format version {other}, and this release reads version {VERSION}"
        )),
    }
}

/// Keeps the checksum of what passes through.
struct Summed<W>(W, crc32fast::Hasher);

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&count| self.1.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

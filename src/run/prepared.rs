//! Chains that have been started, and the ways to run them.

use std::fmt;

use ndarray::Slice;

use super::Run;
use super::course::{Course, Leg, check_moving};
use super::keep::{self, Recorder, Writer};
use super::watch::Stage;
use crate::draws::{Draws, Moments, Running};
use crate::error::{Error, Result};
use crate::samplers::Sampler;

/// About how many numbers a block of a stream holds.
const BLOCK: usize = 1 << 20;

/// Chains at their starts, from [`Run::prepare`]. Each method runs them, in its own way.
#[must_use]
pub struct Prepared<'a, S: Sampler> {
    pub(super) run: Run,
    pub(super) course: Course,
    pub(super) recorder: Recorder<'a, S>,
    /// A checksum of the starts.
    #[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only checkpoints read it"))]
    pub(super) starts: u64,
}

/// A finished run that still has its chains and their tuning, and so can go on.
///
/// ```
/// use ergodic::prelude::*;
///
/// let sampler = Auto::new(|x: &[f64]| -0.5 * x[0] * x[0]);
/// let run = Run::new().seed(1);
/// let mut half = run.clone().draws(500).prepare(&sampler, vec![0.0])?.sample_open()?;
/// assert_eq!(half.draws().view().dim(), (4, 500, 1));
/// half.extend(500)?;
/// assert_eq!(half.into_draws(), run.draws(1_000).sample(&sampler, vec![0.0])?);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[must_use]
pub struct OpenRun<'a, S: Sampler> {
    chains: Prepared<'a, S>,
    is_spent: bool,
}

impl<'a, S> Prepared<'a, S>
where
    S: Sampler<Point: Sync, State: Send> + Sync,
{
    /// Runs the chains as [`Run::sample`] does, and keeps them for more.
    ///
    /// # Errors
    ///
    /// As for [`Run::sample`].
    pub fn sample_open(mut self) -> Result<OpenRun<'a, S>> {
        self.course.check_size(&self.run)?;
        complete(&self.run, &mut self.course, &mut self.recorder)?;
        Ok(self.finished())
    }

    pub(super) fn finished(self) -> OpenRun<'a, S> {
        OpenRun { chains: self, is_spent: false }
    }

    /// Hands the draws to `take` in blocks of about 8 MB, and keeps none. Joined, the blocks are what
    /// [`Run::sample`] would return; the counts of each are for the run so far. If the run is
    /// stopped, or its density fails, `take` first gets the draws that it had reached.
    ///
    /// # Errors
    ///
    /// If [`Run::draws`] is not set, any error of `take`, and as for [`Run::sample`].
    pub fn stream(mut self, mut take: impl FnMut(&Draws) -> Result<()>) -> Result<()> {
        stream(&self.run, &mut self.course, &mut self.recorder, &mut take)
    }

    /// Keeps only running moments, in memory that does not grow with the run.
    ///
    /// # Errors
    ///
    /// As for [`stream`](Self::stream).
    pub fn moments(self) -> Result<Moments> {
        let mut moments = Running::new(self.run.set_length("moments")?);
        self.stream(|block| moments.add(block))?;
        Ok(moments.finish())
    }
}

impl<S> OpenRun<'_, S>
where
    S: Sampler<Point: Sync, State: Send> + Sync,
{
    /// Takes `draws` more draws of each chain, with no new warm-up. The result is that of one longer
    /// run, bit for bit. A time limit starts afresh. Many short extensions cost no more than a long one,
    /// since the draws keep up to half as much room again to grow in.
    ///
    /// # Errors
    ///
    /// As for [`Run::sample`]. The draws so far are still here after any error, but only a run whose
    /// request was too large can go on.
    pub fn extend(&mut self, draws: usize) -> Result<()> {
        let Prepared { run, course, recorder, .. } = &mut self.chains;
        if std::mem::replace(&mut self.is_spent, true) {
            let reason = "an error has left its chains out of step".to_owned();
            return Err(Error::Undetermined { what: "more draws of this run", reason });
        }
        let (chains, kept, width) = course.draws.values.dim();
        let length = kept.saturating_add(draws);
        keep::check_size(chains, length, width).inspect_err(|_| self.is_spent = false)?;
        (run.draws, course.leg) = (Some(length), Leg::Draws(length));
        complete(run, course, recorder).inspect_err(|error| {
            if let Error::Interrupted { draws: Some(draws), .. }
            | Error::DensityFailed { draws: Some(draws), .. } = error
            {
                course.draws = Draws::clone(draws);
            }
        })?;
        self.is_spent = false;
        Ok(())
    }
}

impl<S: Sampler> OpenRun<'_, S> {
    /// The draws so far.
    pub fn draws(&self) -> &Draws {
        &self.chains.course.draws
    }

    /// The draws, without the chains.
    pub fn into_draws(self) -> Draws {
        keep::compacted(self.chains.course.draws)
    }
}

fn complete(run: &Run, course: &mut Course, writer: &mut dyn Writer) -> Result<()> {
    run.watched(|watch| {
        while !course.advance(run, writer, usize::MAX, watch)? {}
        Ok(())
    })
}

fn stream(
    run: &Run,
    course: &mut Course,
    writer: &mut dyn Writer,
    take: &mut dyn FnMut(&Draws) -> Result<()>,
) -> Result<()> {
    let length = run.set_length("stream")?;
    run.watched(|watch| {
        course.warm_up(run, writer.chains(), watch)?;
        let block = &mut course.draws;
        let (chains, _, width) = block.values.dim();
        let rows = BLOCK.div_ceil(chains * width);
        for done in (0..length).step_by(rows) {
            watch.resume(
                Stage::Sampling,
                chains,
                done.saturating_mul(run.thin),
                Some(length.saturating_mul(run.thin)),
            );
            keep::retain(block, Slice::from(..0));
            let more = rows.min(length - done);
            let outcome = keep::extend(block, (more, more), done, writer, watch);
            if !block.values.is_empty() {
                take(block)?;
            }
            outcome?;
        }
        check_moving(writer.chains())
    })
}

impl Run {
    /// The number of draws, which is `needed_by` the caller.
    pub(super) fn set_length(&self, needed_by: &'static str) -> Result<usize> {
        self.draws.ok_or(Error::MissingSetting { setting: "draws", needed_by })
    }
}

impl<S: Sampler> fmt::Debug for Prepared<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").field("run", &self.run).finish_non_exhaustive()
    }
}

impl<S: Sampler> fmt::Debug for OpenRun<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenRun").field("draws", self.draws()).finish_non_exhaustive()
    }
}

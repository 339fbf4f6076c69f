//! Checks a run's settings and starts its chains.

use super::course::{Course, check_moving};
use super::ensemble::Ensemble;
use super::keep::Recorder;
use super::watch::Stage;
use super::{Prepared, Run, Starts};
use crate::draws::{Draws, Record, Row};
use crate::error::{Error, Result};
use crate::samplers::{Chain, ChainRng, Sampler};
use crate::support::memory;

impl Run {
    /// Runs the chains from one point, or from [`Starts::each`], and keeps their points as numbers,
    /// in 8 bytes each.
    ///
    /// # Errors
    ///
    /// - If a setting is bad, or the draws cannot fit in memory.
    /// - Whatever the sampler reports, such as [`Error::InvalidStart`].
    /// - [`Error::InvalidDraw`] if a draw is not finite.
    /// - [`Error::Stuck`] if a chain rejects 200 or more proposals after warm-up and accepts none.
    /// - [`Error::BudgetSpent`], which holds the draws, if the run has no set length and has not
    ///   converged within [`max_steps`](Self::max_steps), or [`Error::Biased`] if it never would.
    /// - [`Error::Interrupted`] and [`Error::DensityFailed`], which hold the draws so far.
    ///
    /// # Panics
    ///
    /// A panic in the caller's code stops every chain after its current step and is passed on.
    pub fn sample<S>(&self, sampler: &S, starts: impl Into<Starts<S::Point>>) -> Result<Draws>
    where
        S: Sampler<Point: Record + Sync, State: Send> + Sync,
    {
        Ok(self.prepare(sampler, starts)?.sample_open()?.into_draws())
    }

    /// Like [`sample`](Self::sample), but keeps and judges `quantities` of each point: derived
    /// values, a few of many parameters, or numbers that describe a point which has none.
    ///
    /// # Errors
    ///
    /// As for [`sample`](Self::sample).
    pub fn sample_with<S, R: Record>(
        &self,
        sampler: &S,
        starts: impl Into<Starts<S::Point>>,
        quantities: impl Fn(&S::Point) -> R + Sync,
    ) -> Result<Draws>
    where
        S: Sampler<Point: Sync, State: Send> + Sync,
    {
        Ok(self.prepare_with(sampler, starts, &quantities)?.sample_open()?.into_draws())
    }

    /// Like [`sample`](Self::sample), but keeps each chain's points as they are. Nothing judges
    /// them, so [`draws`](Self::draws) must be set, and no error holds them.
    ///
    /// # Errors
    ///
    /// If `draws` is not set, and as for [`sample`](Self::sample).
    pub fn sample_points<S>(
        &self,
        sampler: &S,
        starts: impl Into<Starts<S::Point>>,
    ) -> Result<Vec<Vec<S::Point>>>
    where
        S: Sampler<Point: Send + Sync, State: Send> + Sync,
    {
        let (draws, starts) = (self.set_length("sample_points")?, starts.into());
        let chains = self.validate(starts.chains(self.chains)?, size_of::<Chain<S::State>>())?;
        let bytes = chains as f64 * draws as f64 * size_of::<S::Point>().max(1) as f64;
        memory::check("storing the points", bytes)?;
        let (mut ensemble, mut course) = self.start(sampler, &starts, chains, Vec::new())?;
        self.watched(|watch| {
            course.warm_up(self, &mut ensemble, watch)?;
            let mut points: Vec<_> =
                ensemble.chains.iter().map(|_| Vec::with_capacity(draws)).collect();
            watch.resume(Stage::Sampling, points.len(), 0, Some(draws.saturating_mul(self.thin)));
            ensemble.advance((draws, self.thin), &mut points, watch, |points, point, _| {
                points.push(point.clone());
                Ok(())
            })?;
            check_moving(&ensemble).map(|()| points)
        })
    }

    /// Starts the chains and stops there, for a run that is to be extended, checkpointed or streamed.
    ///
    /// # Errors
    ///
    /// If a setting or a start is bad.
    pub fn prepare<'a, S>(
        &self,
        sampler: &'a S,
        starts: impl Into<Starts<S::Point>>,
    ) -> Result<Prepared<'a, S>>
    where
        S: Sampler<Point: Record + Sync, State: Send> + Sync,
    {
        let starts = starts.into();
        self.prepare_rows(sampler, &starts, starts.points.first().map(Row::names), Row::write)
    }

    /// Like [`prepare`](Self::prepare), for the `quantities` of [`sample_with`](Self::sample_with).
    ///
    /// # Errors
    ///
    /// As for `prepare`.
    pub fn prepare_with<'a, S, R: Record>(
        &self,
        sampler: &'a S,
        starts: impl Into<Starts<S::Point>>,
        quantities: impl Fn(&S::Point) -> R + Send + Sync + 'a,
    ) -> Result<Prepared<'a, S>>
    where
        S: Sampler<Point: Sync, State: Send> + Sync,
    {
        let starts = starts.into();
        let names = starts.points.first().map(|point| Row::names(&quantities(point)));
        self.prepare_rows(sampler, &starts, names, move |point, row| {
            Row::write(&quantities(point), row)
        })
    }

    fn prepare_rows<'a, S>(
        &self,
        sampler: &'a S,
        starts: &Starts<S::Point>,
        names: Option<Vec<String>>,
        write: impl Fn(&S::Point, &mut [f64]) -> (usize, bool) + Send + Sync + 'a,
    ) -> Result<Prepared<'a, S>>
    where
        S: Sampler<Point: Sync, State: Send> + Sync,
    {
        let chains = self.validate(starts.chains(self.chains)?, size_of::<Chain<S::State>>())?;
        let names = self.checked_names(names.unwrap_or_default())?;
        let (mut row, mut checksum) = (vec![0.0; names.len()], 0_u64);
        for point in &starts.points {
            Error::check_length("a start", names.len(), write(point, &mut row).0)?;
            let mix = |sum: u64, value: &f64| {
                (sum.rotate_left(23) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            };
            checksum = row.iter().fold(checksum, mix);
        }
        let (ensemble, course) = self.start(sampler, starts, chains, names)?;
        Ok(Prepared {
            run: self.clone(),
            course,
            recorder: Recorder::new(ensemble, write),
            starts: checksum,
        })
    }

    /// The names to use in place of a point's `own`.
    fn checked_names(&self, own: Vec<String>) -> Result<Vec<String>> {
        if own.is_empty() {
            return Err(Error::Empty { what: "the start" });
        }
        let names = self.names.as_ref().unwrap_or(&own);
        Error::check_names(names, own.len())?;
        Ok(names.clone())
    }

    /// Checks the settings, for so many `chains` of so many `bytes`.
    fn validate(&self, chains: usize, bytes: usize) -> Result<usize> {
        Error::check_count("the number of draws", self.draws.unwrap_or(1))?;
        Error::check_count("the number of threads", self.threads.unwrap_or(1))?;
        Error::check_count("the thinning", self.thin)?;
        Error::check_count("`max_steps`", self.max_steps)?;
        self.goal.validate()?;
        if let Some(range) = &self.only_chains {
            self.set_length("only_chains")?;
            self.seed.ok_or(Error::MissingSetting { setting: "seed", needed_by: "only_chains" })?;
            let is_usable = !range.is_empty() && range.end <= chains;
            let expected = "above its start, and at most the number of chains";
            Error::check_whole("the end of the range of chains", range.end, is_usable, expected)?;
        }
        memory::check("running the chains", 2.0 * chains as f64 * bytes as f64)?;
        Ok(chains)
    }

    fn start<'a, S>(
        &self,
        sampler: &'a S,
        starts: &Starts<S::Point>,
        chains: usize,
        names: Vec<String>,
    ) -> Result<(Ensemble<'a, S>, Course)>
    where
        S: Sampler<Point: Sync, State: Send> + Sync,
    {
        let threads = self.threads.unwrap_or_else(rayon::current_num_threads);
        let seed = self.seed.unwrap_or_else(rand::random);
        let streams: Vec<_> = ChainRng::streams(seed).take(chains).collect();
        // With no warm-up to bring them back, the first draws would be far out.
        let spread = starts.is_shared() && self.warmup != Some(0);
        Ok((
            Ensemble::start(sampler, starts, &streams, threads, spread)?,
            Course::new(self, names, chains, seed),
        ))
    }
}

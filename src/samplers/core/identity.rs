//! What a checkpoint records of a sampler, to notice another one when it resumes.

use std::fmt::{Debug, Display};

use super::report::shown;
use super::{ChainRng, Report, Sampler};
use crate::error::{Error, Result};
use crate::target::{DensityError, TargetDensity};

/// The evidence that [`Sampler::identify`] gives of a sampler's settings and model.
///
/// A checkpoint stores it, and is refused by a sampler that gives other evidence. It should therefore
/// depend on the model and on what the caller has set, and never on a default or on tuning.
#[derive(Debug, Default)]
pub struct Identity {
    /// `None` unless they are wanted.
    pub(crate) settings: Option<Vec<String>>,
    pub(crate) log_densities: Vec<f64>,
    /// Present in a replay.
    pub(crate) rng: Option<ChainRng>,
    /// Whether a replay went through code that another build of this crate may change.
    pub(crate) depends_on_build: bool,
    /// Whether the next sampler is that of a Gibbs block.
    pub(crate) is_in_block: bool,
    pub(crate) report: Report,
}

impl Identity {
    /// Records the sampler's kind or one of its settings, such as `steps=5`. The text is compared
    /// exactly, and is formatted only once in a run.
    pub fn setting(&mut self, text: impl Display) {
        if let Some(settings) = &mut self.settings {
            settings.push(text.to_string());
        }
    }

    /// Records a setting as `name=value`, if the caller has set it.
    pub(crate) fn option(&mut self, name: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.setting(format_args!("{name}={value}"));
        }
    }

    /// Records the log density at `point`, and returns it as [`Report::evaluate`] does. It is compared
    /// up to rounding.
    ///
    /// # Errors
    ///
    /// If the density fails or is +∞.
    pub fn evaluate<X, T>(&mut self, target: &T, point: &X) -> Result<f64>
    where
        X: Debug + ?Sized,
        T: TargetDensity<X> + ?Sized,
    {
        self.screen(target.try_log_density(point), &shown(target, point))
    }

    /// The generator with which to move the point by the model's own random functions, such as
    /// conditionals and proposals. `None` if the point must stay where it is.
    pub fn replay(&mut self) -> Option<&mut ChainRng> {
        self.rng.as_mut()
    }

    /// As [`evaluate`](Self::evaluate), for an `evaluation` that was made already.
    pub(crate) fn screen<X: Debug + ?Sized>(
        &mut self,
        evaluation: Result<f64, DensityError>,
        point: &X,
    ) -> Result<f64> {
        self.report.screen(evaluation, point).inspect(|&value| self.log_densities.push(value))
    }

    /// Records a block's first value beside the densities, which tells what part of the point it is.
    pub(crate) fn locate(&mut self, point: &[f64]) {
        if std::mem::take(&mut self.is_in_block) {
            self.log_densities.extend(point.first());
        }
    }

    /// Identifies any sampler, by the density at the start of a chain and by its first step.
    pub(crate) fn run_chain<S: Sampler + ?Sized>(
        &mut self,
        sampler: &S,
        point: &mut S::Point,
    ) -> Result<()> {
        let (is_replay, mut spare) = (self.rng.is_some(), ChainRng::new(0));
        let rng = self.rng.as_mut().unwrap_or(&mut spare);
        self.report.start_log_density = None;
        let Some(mut state) = try_start(sampler, point.clone(), rng, &mut self.report)? else {
            return Ok(());
        };
        self.log_densities.extend(self.report.start_log_density);
        if is_replay {
            // The sampler may wrap one of ours.
            self.depends_on_build = true;
            sampler.step(&mut state, rng, &mut self.report)?;
            point.clone_from(sampler.point(&state));
        }
        Ok(())
    }
}

/// Starts a chain where one has been before. `None` if the start was random and unlucky, as an estimate
/// of the density may be.
pub(crate) fn try_start<S: Sampler + ?Sized>(
    sampler: &S,
    point: S::Point,
    rng: &mut ChainRng,
    report: &mut Report,
) -> Result<Option<S::State>> {
    let before = rng.clone();
    match sampler.start(point, rng, report) {
        Err(Error::InvalidStart { .. }) if *rng != before => Ok(None),
        outcome => outcome.map(Some),
    }
}

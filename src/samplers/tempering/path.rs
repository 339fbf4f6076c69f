//! The path of densities q^(1 − β) p^β from an easy reference q to the target p.

use crate::error::{Error, Place, Result};
use crate::samplers::core::{ChainRng, Identity, Report, shown};

use crate::target::{DensityError, TargetDensity};

/// The log densities of the reference and the target at one point.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LogDensities {
    pub reference: f64,
    pub target: f64,
}

impl LogDensities {
    /// The whole path keeps to the target's support, so that any point can go to any temperature.
    #[inline]
    pub fn tempered(self, beta: f64) -> f64 {
        if beta == 1.0 || self.target == f64::NEG_INFINITY {
            self.target
        } else {
            (1.0 - beta) * self.reference + beta * self.target
        }
    }

    /// ln p − ln q, which is how fast that grows with β. Under a prior it is the log likelihood.
    #[inline]
    pub fn log_ratio(self) -> f64 {
        if self.target == f64::NEG_INFINITY { self.target } else { self.target - self.reference }
    }
}

/// The easy end of a path, together with the meaning of the caller's density at the other.
pub trait Reference: Copy {
    /// The log densities of the reference and the target, as the caller's code gives them.
    fn read(self, density: &impl TargetDensity<[f64]>, point: &[f64]) -> (f64, Evaluation);

    /// Overwrites `point` with an exact draw, which may be outside the target's support.
    fn fill(self, point: &mut [f64], rng: &mut ChainRng);

    #[inline]
    fn evaluate(
        self,
        density: &impl TargetDensity<[f64]>,
        point: &[f64],
        report: &mut Report,
    ) -> Result<LogDensities> {
        let (reference, target) = self.read(density, point);
        Ok(LogDensities {
            reference,
            target: report.screen_lazily(target, || shown(density, point))?,
        })
    }

    fn evaluate_start(
        self,
        density: &impl TargetDensity<[f64]>,
        point: &[f64],
        report: &mut Report,
    ) -> Result<LogDensities> {
        let (reference, target) = self.read(density, point);
        Ok(LogDensities { reference, target: report.screen_start(target, &shown(density, point))? })
    }

    /// Fills `point` and evaluates it.
    fn draw(
        self,
        density: &impl TargetDensity<[f64]>,
        point: &mut [f64],
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<LogDensities> {
        self.fill(point, rng);
        Error::check_finite(point, |index| Place::Entry("a draw from the prior", index))?;
        let densities = self.evaluate(density, point, report)?;
        let (what, own) = ("the prior's log density at one of its own draws", densities.reference);
        Error::check_setting(what, own, own.is_finite(), "finite")?;
        Ok(densities)
    }
}

pub type Evaluation = Result<f64, DensityError>;

/// How a ladder gets its reference.
pub trait ReferenceSource {
    /// What each chain keeps of it.
    type Kept: Clone;

    /// `is_free` tells whether the points are the free coordinates of constrained ones.
    fn start(&self, dimension: usize, is_free: bool) -> Result<Self::Kept>;

    fn reference<'a>(&'a self, kept: &'a Self::Kept) -> impl Reference + 'a;

    /// Makes the reference cover the `ranges` that the target's draws have had, and says whether
    /// that changed it.
    fn cover(&self, _: &mut Self::Kept, _ranges: &[[f64; 2]]) -> bool {
        false
    }

    fn identify(
        &self,
        density: &impl TargetDensity<[f64]>,
        point: &[f64],
        identity: &mut Identity,
    ) -> Result<()>;

    fn describe(&self) -> String;
}

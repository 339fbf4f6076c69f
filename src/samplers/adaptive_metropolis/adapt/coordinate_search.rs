//! The slow, sure start of a warm-up without gradients: moving one coordinate at a time.

use crate::error::Result;
use crate::samplers::adapt::{acceptance, within_range};
use crate::samplers::core::{ChainRng, Metric, Position, Report, ziggurat};
use crate::target::TargetDensity;

/// The search ends once every scale has been steady for this many sweeps, or after the most.
const CALM_SWEEPS: usize = 30;
const MOST_SWEEPS: usize = 400;

/// Reaches the mass and finds each coordinate's scale, assuming nothing of the density.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct CoordinateSearch {
    scales: Vec<ScaleSearch>,
    sweeps: usize,
}

impl CoordinateSearch {
    pub fn new(dimension: usize) -> Self {
        Self { scales: vec![ScaleSearch::default(); dimension], sweeps: 0 }
    }

    /// Makes a Metropolis move along each coordinate.
    pub fn sweep(
        &mut self,
        target: &impl TargetDensity<[f64]>,
        position: &mut Position<Vec<f64>>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        self.sweeps += 1;
        for (coordinate, scale) in self.scales.iter_mut().enumerate() {
            let (point, proposal) = position.split();
            proposal.copy_from_slice(point);
            proposal[coordinate] += scale.step() * ziggurat::draw(rng);
            let log_density = report.evaluate(target, proposal.as_slice())?;
            scale.observe(log_density - position.log_density(), report.chain, coordinate)?;
            position.decide(log_density, 0.0, rng, report);
        }
        Ok(())
    }

    pub fn is_done(&self) -> bool {
        self.sweeps >= MOST_SWEEPS || self.scales.iter().all(|scale| scale.calm >= CALM_SWEEPS)
    }

    /// The standard deviation of each coordinate, given the others.
    pub fn metric(&self) -> Metric {
        let sd = |scale: &ScaleSearch| scale.mean.exp() / ScaleSearch::STEP_IN_SDS;
        Metric::Diagonal(self.scales.iter().map(sd).collect())
    }
}

/// Searches for the step of a random walk along one coordinate, over any number of magnitudes.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct ScaleSearch {
    log_step: f64,
    /// How many steps in a row were too short (positive) or too long (negative).
    streak: i32,
    /// The mean of `log_step` since the search last found itself far off.
    mean: f64,
    /// How many steps that mean covers.
    calm: usize,
}

impl ScaleSearch {
    /// Below one half, so that the step grows on a slope, where half of all proposals pass.
    const ACCEPTANCE: f64 = 0.3;

    /// The step that gives that acceptance on a normal, in standard deviations: 2 / tan(0.15π).
    const STEP_IN_SDS: f64 = 3.93;

    fn step(&self) -> f64 {
        self.log_step.exp()
    }

    fn observe(&mut self, log_ratio: f64, chain: usize, coordinate: usize) -> Result<()> {
        let error = acceptance(log_ratio) - Self::ACCEPTANCE;
        self.streak = if error > 0.0 { self.streak.max(0) + 1 } else { self.streak.min(0) - 1 };
        // A long streak means that the step is far off, so the search speeds up.
        let gain = f64::from((self.streak.abs() - 4).max(1));
        self.log_step = within_range((self.log_step + gain * error).exp(), chain, coordinate)?.ln();

        // A chain that has reached the mass gains this much less than once in 100,000 steps.
        let climbing = log_ratio > 12.0;
        if climbing || (self.log_step - self.mean).abs() > 4.0 {
            self.calm = 0;
        }
        self.calm += 1;
        self.mean += (self.log_step - self.mean) / self.calm as f64;
        Ok(())
    }
}

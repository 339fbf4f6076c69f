//! Measures the slope and curvature of a log density along a line, at any scale.

use super::{LARGEST, SMALLEST};
use crate::error::Result;

/// A straight slope is measured well enough once it rises by this many times the aim.
const STEEP: f64 = 1e5;

/// What the search for a step aims at.
#[derive(Clone, Copy)]
pub(crate) struct StepAim {
    /// The second difference, which for a normal is the square of the step in standard deviations.
    pub bend: f64,
    /// The factor by which it may miss that.
    pub slack: f64,
    /// Forty are enough to cross all the magnitudes of an `f64`, and then to bisect.
    pub tries: usize,
}

/// A central difference.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CentralDifference {
    pub step: f64,
    /// What the log density gains one step ahead, and one behind.
    pub ahead: f64,
    pub behind: f64,
    /// The size of the second difference, or a floor if that is lost in the slope.
    size: f64,
}

impl CentralDifference {
    /// Finds a step that shows the curvature, beginning from a guess at the standard deviation.
    /// `along` gives the log density at a distance from where it is `level`. There is none to
    /// find where the density is flat, or straight up to an edge.
    pub fn find(
        level: f64,
        sd: f64,
        aim: StepAim,
        mut along: impl FnMut(f64) -> Result<f64>,
    ) -> Result<Option<Self>> {
        // Far from the mass the level is huge, and so is its rounding.
        let wanted = aim.bend.max(1e-9 * level.abs());
        let (mut log_step, mut stride) = (sd.ln() + 0.5 * wanted.ln(), 4.0_f64);
        let (mut short, mut long) = (f64::NEG_INFINITY, f64::INFINITY);
        for _ in 0..aim.tries {
            let step = log_step.exp();
            let (ahead, behind) = (along(step)? - level, along(-step)? - level);
            let size = (ahead + behind).abs().max((ahead - behind).abs() / STEEP);
            let miss = (size / wanted).ln();
            if miss.abs() < aim.slack.ln() {
                return Ok(Some(Self { step, ahead, behind, size }));
            }
            *(if miss < 0.0 { &mut short } else { &mut long }) = log_step;
            log_step -= (0.5 * miss).clamp(-stride, stride);
            stride = (2.0 * stride).min(32.0);
            if !(short < log_step && log_step < long) {
                log_step = 0.5 * (short + long);
            }
            if long - short < 0.2 || !(SMALLEST..LARGEST).contains(&log_step.exp()) {
                break;
            }
        }
        Ok(None)
    }

    /// Minus the second difference.
    pub fn bend(&self) -> f64 {
        -(self.ahead + self.behind)
    }

    /// Whether the bend stands out from the slope.
    pub fn is_curved(&self) -> bool {
        self.bend().abs() == self.size
    }

    /// The standard deviation of a normal that bends as much, in steps.
    pub fn steps_per_sd(&self) -> f64 {
        self.size.sqrt().recip()
    }

    pub fn sd(&self) -> f64 {
        self.step * self.steps_per_sd()
    }

    /// The first derivative, in standard deviations.
    pub fn slope(&self) -> f64 {
        0.5 * (self.ahead - self.behind) * self.steps_per_sd()
    }

    /// Minus the second derivative, in standard deviations: 1 on a hill and −1 in a hollow.
    pub fn curvature(&self) -> f64 {
        self.bend() / self.size
    }
}

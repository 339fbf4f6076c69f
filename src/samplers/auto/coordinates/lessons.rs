//! When a warm-up stops to learn coordinates. The constants were chosen by hand on the hard targets.

use crate::samplers::core::{Tuning, Warmup};
use crate::samplers::transport::survey_cost;

/// The steps of the first pilot, which are as many as an easy target needs to settle: with a gradient,
/// and without one, where they grow with the dimension.
const GRADIENT_PILOT: usize = 50;
const FREE_PILOT: usize = 200;
const FREE_PILOT_A_COORDINATE: usize = 15;

/// A warm-up that still has not settled learns again after a pilot this many times as long.
const PILOT_GROWTH: usize = 4;

/// So does one that settles in learnt coordinates at over this many evaluations a step, since it now
/// has a far better pilot.
const COSTLY: f64 = 10.0;

/// Coordinates are learnt at most so often, and once more if the run stalls.
const MOST_LESSONS: u32 = 3;

/// What all chains know of their warm-up.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Lessons {
    pub has_gradient: bool,
    pub count: u32,
    /// The step of warm-up at which the inner kernel began.
    pub began: usize,
    /// Whether the run has stalled, and whether it has yet to learn from that.
    pub has_stalled: bool,
    pub is_overdue: bool,
    /// Whether a chain has found support behind a wall.
    pub has_false_wall: bool,
    /// Whether the last lesson began after warm-up had settled with no map.
    pub seems_easy: bool,
}

/// How the inner kernel has done since it began.
pub(super) struct PilotProgress {
    pub tuning: Tuning,
    pub dimension: usize,
    pub chains: usize,
    /// Of all chains.
    pub evaluations: u64,
    pub has_map: bool,
    pub is_climbing: bool,
}

impl Lessons {
    /// A lesson that has found another mode is the last before the run stalls.
    pub fn after(self, has_other_mode: bool) -> Self {
        Self {
            count: if has_other_mode { MOST_LESSONS } else { self.count + 1 },
            is_overdue: false,
            ..self
        }
    }

    /// As a lesson begins.
    pub fn beginning(self, pilot: &PilotProgress) -> Self {
        let seems_easy = pilot.tuning == Tuning::Settled && !pilot.has_map && !self.is_overdue;
        Self { seems_easy, ..self }
    }

    pub fn is_due(&self, warmup: Warmup, pilot: &PilotProgress) -> bool {
        let first = match self.has_gradient {
            true => GRADIENT_PILOT,
            false => FREE_PILOT + FREE_PILOT_A_COORDINATE * pilot.dimension,
        };
        let steps = warmup.done.saturating_sub(self.began);
        let is_wanted = match pilot.tuning {
            Tuning::Learning => {
                steps >= first * PILOT_GROWTH.pow(self.count + u32::from(pilot.is_climbing))
            }
            // No pilot shows a neck that holds a thousandth of the mass.
            Tuning::Settled if self.count == 0 => true,
            Tuning::Settled => {
                pilot.has_map && pilot.evaluations as f64 > COSTLY * (steps * pilot.chains) as f64
            }
        };
        // A survey must not dwarf the run's own cost.
        let is_affordable = self.count < MOST_LESSONS
            && 2 * pilot.evaluations >= survey_cost(pilot.dimension, self.has_gradient);
        // The lesson takes a round, and the kernel must then be tuned again.
        let retuning = if self.has_gradient { 2 * first } else { first / 2 };
        let has_time = warmup.remaining >= warmup.done / 4 + retuning;
        has_time && (self.is_overdue || is_wanted && is_affordable)
    }
}

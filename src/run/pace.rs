//! Turns a length of time into a number of steps.

use std::time::Duration;

/// A stretch is at most this many times the last, since a few steps say little of the next ones' cost.
const MOST_GROWTH: usize = 16;

/// How many steps the last stretch of a run took, and how long.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pace {
    pub steps: usize,
    pub took: Duration,
}

impl Pace {
    /// The steps that should take about `time`, and at least one.
    pub fn steps_in(self, time: Duration) -> usize {
        let fitting = self.steps as f64 * time.div_duration_f64(self.took);
        (fitting as usize).min(self.steps.saturating_mul(MOST_GROWTH)).max(1)
    }
}

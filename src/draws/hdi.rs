//! The highest-density interval.

use super::Draws;
use crate::error::{Error, Result};

impl Draws {
    /// The ends of the shortest interval that holds this `mass` of a parameter's draws, from all
    /// chains. Of S sorted draws, the ends are ⌊mass × S⌋ places apart, and the lowest of equally short
    /// intervals is taken, as in ArviZ. It is one interval even if there are several modes. It takes
    /// O(S log S) time.
    ///
    /// # Errors
    ///
    /// If no parameter has this name or `mass` is not in (0, 1].
    #[doc(alias("hpd", "credible_interval"))]
    pub fn hdi(&self, name: &str, mass: f64) -> Result<(f64, f64)> {
        Error::check_setting("the interval's mass", mass, mass > 0.0 && mass <= 1.0, "in (0, 1]")?;
        let mut values: Vec<f64> = self.parameter(name)?.iter().copied().collect();
        let last =
            values.len().checked_sub(1).ok_or(Error::Empty { what: "the array of draws" })?;
        let span = ((mass * values.len() as f64) as usize).min(last);
        // Only the two tails can hold an end, so the middle need not be in order.
        let tail = values.len() - span;
        if tail < span {
            values.select_nth_unstable_by(span, f64::total_cmp);
            values[..span].select_nth_unstable_by(tail, f64::total_cmp);
            values[..tail].sort_unstable_by(f64::total_cmp);
            values[span..].sort_unstable_by(f64::total_cmp);
        } else {
            values.sort_unstable_by(f64::total_cmp);
        }
        // The halves decide between widths that overflow.
        let width = |(low, high): (f64, f64)| (high - low, high / 2.0 - low / 2.0);
        let shorter = |best, next| if width(next) < width(best) { next } else { best };
        let intervals = (1..tail).map(|low| (values[low], values[low + span]));
        Ok(intervals.fold((values[0], values[span]), shorter))
    }
}

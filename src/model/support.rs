//! What a distribution's support asks of data and of parameters.

use super::declared::{Arrangement, Declared};
use super::distributions::{JointSupport, Support};
use crate::target::Constraints;

impl Support {
    /// What an observed `value` must be, in words, if no parameters could make it possible.
    pub(super) fn refuses(self, value: f64) -> Option<&'static str> {
        let is_below = self.lower.value().is_some_and(|lower| value < lower);
        let is_above = self.upper.value().is_some_and(|upper| value > upper);
        match () {
            () if !value.is_finite() => Some("finite"),
            () if self.is_discrete && value.fract() != 0.0 => Some("a whole number"),
            () if is_below && self.lower.value() == Some(0.0) => Some("at least 0"),
            () if is_above && self.upper.value() == Some(1.0) => Some("at most 1"),
            () if is_below => Some("at least the lower bound of its distribution"),
            () if is_above => Some("at most the upper bound of its distribution"),
            () => None,
        }
    }
}

impl JointSupport {
    /// The numbers in one value.
    pub(super) fn length(self) -> usize {
        match self {
            Self::Vector(length) | Self::Simplex(length) => length,
            Self::Correlation(size) => size.saturating_mul(size),
        }
    }

    /// Adds one value to some `constraints`.
    pub(super) fn constrain(self, constraints: Constraints) -> Constraints {
        match self {
            Self::Vector(length) => constraints.free(length),
            Self::Simplex(length) => constraints.simplex(length),
            Self::Correlation(size) => constraints.correlation(size),
        }
    }

    /// An entry of the value in its middle.
    pub(super) fn centre(self, entry: usize) -> f64 {
        match self {
            Self::Vector(_) => 0.0,
            Self::Simplex(length) => 1.0 / length as f64,
            Self::Correlation(size) => f64::from(entry.is_multiple_of(size + 1)),
        }
    }
}

impl Declared {
    /// The constraints of all the coordinates. Neighbours with the same bounds share one.
    pub(super) fn constraints(&self) -> Constraints {
        let is_plain = |arrangement| {
            !matches!(
                arrangement,
                Arrangement::Joint(JointSupport::Simplex(_) | JointSupport::Correlation(_))
            )
        };
        let runs = self.priors.chunk_by(|a, b| is_plain(a.arrangement) && is_plain(b.arrangement));
        runs.fold(Constraints::new(), |constraints, run| {
            let span = run[0].coordinates.start..run[run.len() - 1].coordinates.end;
            match run[0].arrangement {
                Arrangement::Joint(support) if !is_plain(run[0].arrangement) => span
                    .step_by(support.length())
                    .fold(constraints, |all, _| support.constrain(all)),
                _ => (self.coordinates[span].chunk_by(|a, b| a.bounds == b.bounds))
                    .fold(constraints, |all, run| {
                        all.interval(run.len(), run[0].bounds.0, run[0].bounds.1)
                    }),
            }
        })
    }
}

//! The temperatures of a ladder, and how refused swaps show where they belong.

use crate::error::{Error, Result};

/// Enough for a normal target in some thousands of dimensions.
pub(crate) const MOST_RUNGS: usize = 1_000;

/// How refusals are taken to be spread within a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Spacing {
    /// Evenly in ln β, as for a reference that is far wider than the target.
    Geometric,
    /// Evenly in β, as for one that is fitted to it.
    Linear,
}

impl Spacing {
    /// A first guess at the inverse temperatures below 1: for a target 100 times narrower than its
    /// reference, and for one that equals it.
    pub fn first(self) -> &'static [f64] {
        match self {
            Self::Geometric => &[0.2, 0.04, 8e-3, 1.6e-3, 3e-4, 0.0],
            Self::Linear => &[0.0],
        }
    }
}

/// Inverse temperatures, from 1 down to 0, and the share of swaps refused in each gap.
pub(super) struct Ladder<'a> {
    pub betas: &'a [f64],
    pub refused: Vec<f64>,
    pub spacing: Spacing,
}

impl Ladder<'_> {
    /// Round trips are cheapest when each gap refuses half of its swaps.
    fn gaps_wanted(&self) -> f64 {
        (2.0 * self.refused.iter().sum::<f64>()).ceil().max(1.0)
    }

    /// Whether respacing would gain little.
    pub fn is_even(&self) -> bool {
        let gaps = self.refused.len() as f64;
        let close = (gaps - self.gaps_wanted()).abs() <= 1.0 + 0.1 * gaps;
        close && self.refused.iter().all(|&refused| refused < 0.65)
    }

    /// The temperatures that share the refusals equally.
    pub fn respaced(&self) -> Result<Vec<f64>> {
        let gaps = self.gaps_wanted();
        if gaps >= MOST_RUNGS as f64 {
            let (what, limit) = ("the ladder", MOST_RUNGS as f64);
            return Err(Error::TooLarge { what, needed: gaps + 1.0, limit, unit: "temperatures" });
        }
        let each = self.refused.iter().sum::<f64>() / gaps;
        let inner = (1..gaps as usize).map(|rung| self.beta_after(rung as f64 * each));
        Ok([1.0].into_iter().chain(inner).chain([0.0]).collect())
    }

    /// Where the refusals, summed from the top, reach `barrier`.
    fn beta_after(&self, mut barrier: f64) -> f64 {
        for (ends, &refused) in self.betas.windows(2).zip(&self.refused) {
            if barrier < refused {
                let share = barrier / refused;
                if self.spacing == Spacing::Linear {
                    return ends[0] + share * (ends[1] - ends[0]);
                }
                // The last gap is endless in ln β, and the more that it refuses, the further down
                // the refusals lie.
                let fall = if ends[1] > 0.0 {
                    (ends[1] / ends[0]).powf(share)
                } else {
                    (1.0 - share).powf((refused / (1.0 - refused)).clamp(1.0, 30.0))
                };
                return (ends[0] * fall).max(f64::MIN_POSITIVE);
            }
            barrier -= refused;
        }
        f64::MIN_POSITIVE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_gets_rungs_in_proportion_to_its_refusals() {
        let ladder = Ladder {
            betas: &[1.0, 1e-4, 1e-5, 0.0],
            refused: vec![1.0, 0.0, 0.5],
            spacing: Spacing::Geometric,
        };
        assert!(!ladder.is_even());
        let expected = [1.0, 1e-2, 1e-5, 0.0];
        approx::assert_relative_eq!(ladder.respaced().unwrap()[..], expected[..], epsilon = 1e-17);
    }
}

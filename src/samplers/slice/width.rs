//! Tunes the first interval of a slice move.

use crate::error::Result;
use crate::samplers::adapt::{SMALLEST, within_range};

/// Follows the typical length of a slice sampler's moves along one coordinate.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct SliceWidth {
    width: f64,
    steps: usize,
}

impl SliceWidth {
    /// Shrinking costs less than doubling, so the width is several moves long.
    const IN_MOVES: f64 = 8.0;

    pub fn new() -> Self {
        Self { width: 1.0, steps: 0 }
    }

    #[inline]
    pub fn get(&self) -> f64 {
        self.width
    }

    pub fn observe(&mut self, moved: f64, chain: usize, coordinate: usize) -> Result<()> {
        self.steps += 1;
        let wanted = (Self::IN_MOVES * moved.abs()).max(SMALLEST).ln();
        let gain = (self.steps as f64).recip().max(0.05);
        let log_width = (1.0 - gain) * self.width.ln() + gain * wanted;
        self.width = within_range(log_width.exp(), chain, coordinate)?;
        Ok(())
    }
}

//! One chain's scales while it is still on its way to the mass.

use super::GradientAt;
use crate::error::Result;
use crate::samplers::adapt::within_range;

/// The chain has arrived once its density and scales have been steady for this many moves, or after
/// the most.
const CALM_MOVES: usize = 4;
const MOST_MOVES: usize = 300;

/// The weight that old moves keep at each new one.
const MEMORY: f64 = 0.6;

/// Where the gradient does not change, a scale is this many times the length of recent moves.
const BOLDNESS: f64 = 30.0;

/// Takes each scale from how much the gradient changed over recent moves, as a secant method does.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct SecantScales {
    /// Recent squared changes of each coordinate and of its slope, in units of its scale.
    squares: Vec<[f64; 2]>,
    highest: f64,
    moves: usize,
    calm: usize,
    /// How many moves in a row found no point in the support.
    failures: i32,
}

impl SecantScales {
    /// Also sets the first `scales`, so that a step goes no further than about 1.
    pub fn new(start: GradientAt<'_>, scales: &mut [f64]) -> Self {
        for (scale, slope) in scales.iter_mut().zip(start.gradient) {
            *scale = slope.abs().max(1.0).sqrt().recip();
        }
        let squares = vec![[0.0; 2]; scales.len()];
        Self { squares, highest: start.log_density, moves: 0, calm: 0, failures: 0 }
    }

    pub fn has_arrived(&self) -> bool {
        self.calm >= CALM_MOVES || self.moves >= MOST_MOVES
    }

    /// Learns from where the chain is and from the `other` end of its move, made or refused.
    pub fn observe(
        &mut self,
        here: GradientAt<'_>,
        other: GradientAt<'_>,
        scales: &mut [f64],
        chain: usize,
    ) -> Result<()> {
        (self.moves, self.calm) = (self.moves + 1, self.calm + 1);
        if here.log_density > self.highest + 2.0 + (scales.len() as f64).sqrt() {
            self.calm = 0;
        }
        self.highest = self.highest.max(here.log_density);

        let change = |i: usize, scale: f64| {
            [
                (here.point[i] - other.point[i]) / scale,
                (here.gradient[i] - other.gradient[i]) * scale,
            ]
        };
        let sizes = scales.iter().enumerate().map(|(i, &scale)| change(i, scale));
        let size = sizes.map(|[x, slope]| x * x + slope * slope).sum::<f64>() / scales.len() as f64;
        let is_usable = other.log_density.is_finite() && size.is_finite();
        self.failures = if is_usable { 0 } else { self.failures + 1 };

        for (i, (scale, squares)) in scales.iter_mut().zip(&mut self.squares).enumerate() {
            let factor = if is_usable {
                // Moves down a steep slope are huge, and must not be remembered for ever.
                let [x, slope] = change(i, *scale).map(|change| change * change / size.max(1.0));
                *squares = [MEMORY * squares[0] + x, MEMORY * squares[1] + slope];
                let fitted = (squares[0] / squares[1]).sqrt().sqrt();
                let boldest = BOLDNESS * (squares[0] * size.max(1.0)).sqrt();
                // A move that rounding has swallowed says only that the scale is too small.
                if squares[0] > 0.0 { fitted.min(boldest).clamp(1e-3, BOLDNESS) } else { BOLDNESS }
            } else {
                0.5_f64.powi(self.failures)
            };
            if is_usable {
                *squares = [squares[0] / (factor * factor), squares[1] * factor * factor];
            }
            if !(0.25..4.0).contains(&factor) {
                self.calm = 0;
            }
            *scale = within_range(*scale * factor, chain, i)?;
        }
        Ok(())
    }
}

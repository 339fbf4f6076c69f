//! The layer that takes a coordinate between walls to the whole line.

use crate::target::Bounds;

/// The change of variable that a constraint to the same interval would make.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "(usize, [f64; 2])", from = "(usize, [f64; 2])"))]
pub(crate) struct WallLayer {
    pub coordinate: usize,
    bounds: Bounds,
}

impl From<(usize, [f64; 2])> for WallLayer {
    fn from((coordinate, [lower, upper]): (usize, [f64; 2])) -> Self {
        Self { coordinate, bounds: Bounds::new(lower, upper) }
    }
}

impl From<WallLayer> for (usize, [f64; 2]) {
    fn from(WallLayer { coordinate, bounds }: WallLayer) -> Self {
        (coordinate, [bounds.lower, bounds.upper])
    }
}

impl WallLayer {
    /// Whether a natural point is about to round onto a wall, or to overflow.
    #[inline]
    pub fn is_at_edge(&self, natural: &[f64]) -> bool {
        self.bounds.is_at_edge(natural[self.coordinate])
    }

    /// Moves a natural point behind the nearer wall, `factor` times as far as it was before it.
    pub fn reflect(&self, natural: &mut [f64], factor: f64) {
        let (x, Bounds { lower, upper, .. }) = (&mut natural[self.coordinate], self.bounds);
        let wall = if *x - lower < upper - *x { lower } else { upper };
        *x = wall + factor * (wall - *x);
    }

    #[inline]
    pub(super) fn forward(&self, point: &mut [f64], tape: &mut [f64]) -> f64 {
        let (x, log_slope) = self.bounds.constrain(point[self.coordinate]);
        tape[0] = std::mem::replace(&mut point[self.coordinate], x);
        if self.bounds.contains(x) { log_slope } else { f64::NEG_INFINITY }
    }

    #[inline]
    pub(super) fn pull_back(&self, gradient: &mut [f64], tape: &[f64]) {
        gradient[self.coordinate] = self.bounds.pull_back(tape[0], gradient[self.coordinate]);
    }

    pub(super) fn invert(&self, point: &mut [f64]) {
        let x = &mut point[self.coordinate];
        *x = if self.bounds.contains(*x) { self.bounds.unconstrain(*x) } else { f64::NAN };
    }
}

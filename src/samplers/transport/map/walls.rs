//! The layer that takes a coordinate between walls to the whole line.

use crate::target::Bounds;

/// The change of variable that a constraint to the same interval would make. A slanted wall bounds the
/// coordinate less a weighted sum of others.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "Wall", from = "Wall"))]
pub(crate) struct WallLayer {
    pub coordinate: usize,
    bounds: Bounds,
    slopes: Vec<(usize, f64)>,
}

/// What a [`WallLayer`] is made from.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Wall {
    pub coordinate: usize,
    pub ends: [f64; 2],
    pub slopes: Vec<(usize, f64)>,
}

impl From<Wall> for WallLayer {
    fn from(Wall { coordinate, ends: [lower, upper], slopes }: Wall) -> Self {
        Self { coordinate, bounds: Bounds::new(lower, upper), slopes }
    }
}

impl From<WallLayer> for Wall {
    fn from(WallLayer { coordinate, bounds, slopes }: WallLayer) -> Self {
        Self { coordinate, ends: [bounds.lower, bounds.upper], slopes }
    }
}

/// The sum of some coordinates of `point`, each times its weight.
#[inline(always)]
pub(crate) fn weighted_sum(terms: &[(usize, f64)], point: &[f64]) -> f64 {
    terms.iter().map(|&(i, weight)| weight * point[i]).sum()
}

impl WallLayer {
    /// What is bounded, and the nearer bound.
    #[inline]
    fn bounded(&self, natural: &[f64]) -> [f64; 2] {
        let (y, Bounds { lower, upper, .. }) =
            (natural[self.coordinate] - weighted_sum(&self.slopes, natural), self.bounds);
        [y, if y - lower < upper - y { lower } else { upper }]
    }

    /// Whether a natural point is about to round onto a wall, or to overflow.
    #[inline]
    pub fn is_at_edge(&self, natural: &[f64]) -> bool {
        let ([y, wall], rounding) =
            (self.bounded(natural), f64::EPSILON * natural[self.coordinate].abs());
        self.bounds.is_at_edge(y) || !self.slopes.is_empty() && (y - wall).abs() < 16.0 * rounding
    }

    /// Moves a natural point behind the nearer wall, `factor` times as far as it was before it.
    pub fn reflect(&self, natural: &mut [f64], factor: f64) {
        let [y, wall] = self.bounded(natural);
        natural[self.coordinate] = weighted_sum(&self.slopes, natural) + wall + factor * (wall - y);
    }

    #[inline]
    pub(super) fn forward(&self, point: &mut [f64], tape: &mut [f64]) -> f64 {
        let (y, log_slope) = self.bounds.constrain(point[self.coordinate]);
        tape[0] = y;
        point[self.coordinate] = y + weighted_sum(&self.slopes, point);
        if self.bounds.contains(self.bounded(point)[0]) { log_slope } else { f64::NEG_INFINITY }
    }

    #[inline]
    pub(super) fn pull_back(&self, gradient: &mut [f64], tape: &[f64]) {
        let slope = gradient[self.coordinate];
        self.slopes.iter().for_each(|&(i, weight)| gradient[i] += weight * slope);
        gradient[self.coordinate] = self.bounds.pull_back(tape[0], slope);
    }

    pub(super) fn invert(&self, point: &mut [f64]) {
        let [y, _] = self.bounded(point);
        point[self.coordinate] =
            if self.bounds.contains(y) { self.bounds.unconstrain(y) } else { f64::NAN };
    }
}

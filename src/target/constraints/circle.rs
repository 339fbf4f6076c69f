//! Maps the plane onto a circle.
//!
//! A periodic density has no finite integral along the line, so its two free coordinates are a point
//! of the plane. The direction is the angle. The radius is an auxiliary variable, independent of all
//! else, with a chi distribution.

use std::f64::consts::TAU;

use rand::{Rng, RngExt};
use rand_distr::ChiSquared;

/// The plane has the density rᵏ exp(−r²/2), for this k. With 0, a narrow peak would be a wedge whose tip
/// is a funnel's neck; with a large one, a flat density would be a thin ring. Chosen by hand.
const POWER: f64 = 3.0;

/// An interval whose ends are joined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Circle {
    pub lower: f64,
    pub upper: f64,
}

impl Circle {
    pub fn period(&self) -> f64 {
        self.upper - self.lower
    }

    /// Angles are measured from the middle, so that small ones in (−π, π) keep their digits.
    fn middle(&self) -> f64 {
        self.lower.midpoint(self.upper)
    }

    /// The number that a point stands for, and the log density of its radius in the plane.
    #[inline]
    pub fn constrain(&self, [u, v]: [f64; 2]) -> (f64, f64) {
        let x = self.middle() + self.period() * (v.atan2(u) / TAU);
        let square = u * u + v * v;
        let log_density = 0.5 * (POWER * square.ln() - square);
        let x = if (self.lower..self.upper).contains(&x) { x } else { self.lower };
        (x, if log_density.is_nan() { f64::NEG_INFINITY } else { log_density })
    }

    /// The point of radius 1 that stands for `x`.
    pub fn unconstrain(&self, x: f64) -> [f64; 2] {
        let (sin, cos) = (TAU * ((x - self.middle()) % self.period() / self.period())).sin_cos();
        [cos, sin]
    }

    /// A draw of the radius.
    pub fn radius(rng: &mut impl Rng) -> f64 {
        rng.sample(ChiSquared::new(POWER + 2.0).expect("the freedom is positive")).sqrt()
    }

    /// The gradient in the plane of a log density with `slope` along the circle, radius included.
    #[inline]
    pub fn pull_back(&self, [u, v]: [f64; 2], slope: f64) -> [f64; 2] {
        let square = u * u + v * v;
        let (around, outward) = (slope * self.period() / (TAU * square), POWER / square - 1.0);
        [outward * u - around * v, outward * v + around * u]
    }
}

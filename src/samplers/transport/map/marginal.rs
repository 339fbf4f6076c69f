//! The layer that gives one coordinate a normal marginal.

use crate::linalg::spline::Spline;

/// Replaces a coordinate's normal score by its quantile.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct MarginalLayer {
    pub coordinate: usize,
    /// Its slope is positive everywhere.
    pub quantiles: Spline,
}

impl MarginalLayer {
    #[inline]
    pub(super) fn forward(&self, point: &mut [f64], tape: &mut [f64]) -> f64 {
        let place = self.quantiles.locate(point[self.coordinate]);
        point[self.coordinate] = place.scalar::<0>();
        (tape[0], tape[1]) = (place.scalar::<1>(), place.scalar::<2>());
        tape[0].ln()
    }

    #[inline]
    pub(super) fn pull_back(&self, gradient: &mut [f64], tape: &[f64]) {
        gradient[self.coordinate] = gradient[self.coordinate] * tape[0] + tape[1] / tape[0];
    }

    /// By bisection between the end knots, and then a Newton step, which is exact beyond them.
    pub(super) fn invert(&self, point: &mut [f64]) {
        let (x, knots) = (point[self.coordinate], self.quantiles.knots());
        let mut ends = [knots[0], knots[knots.len() - 1]];
        for _ in 0..40 {
            let middle = ends[0].midpoint(ends[1]);
            ends[usize::from(self.quantiles.locate(middle).scalar::<0>() > x)] = middle;
        }
        let place = self.quantiles.locate(ends[0]);
        point[self.coordinate] = ends[0] + (x - place.scalar::<0>()) / place.scalar::<1>();
    }
}

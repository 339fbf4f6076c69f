//! Follows a curve outwards from one point, in steps that suit it, until the mass has vanished.
//!
//! That reaches into a neck or a tail which no chain has entered.

use std::collections::VecDeque;

use crate::error::Result;
use crate::linalg::spline::Spline;

/// The mass has vanished once its logarithm has fallen this far: about five standard deviations of a
/// normal, with room for the tail beyond.
const VANISHED: f64 = 16.0;

/// A curve that is lost before a fall of this much is no use, since over 0.1% may lie beyond.
const NEGLIGIBLE: f64 = 7.0;

/// A driver's other neighbours may hold it to a small part of its range. So the curve goes on past
/// the mass for this many knots, if it is so easy to predict that they come at growing steps.
const EXTRA_KNOTS: usize = 8;
const EASY: f64 = 0.05;

/// The first and the least step, in spreads, and the most growth from one step to the next.
const FIRST_STEP: f64 = 0.25;
const LEAST_STEP: f64 = 1e-5;
const MOST_GROWTH: f64 = 2.5;

/// The most places that are tried on each side.
const MOST_TRIES: usize = 120;

/// The curve at one place.
pub(super) struct Knot {
    pub at: f64,
    pub row: Vec<f64>,
    /// The log of the marginal density there, up to a constant.
    pub log_density: f64,
    /// How far the prediction was off. The knot is kept if this is at most 1.
    pub error: f64,
}

/// Finds the knot at a place if it can, given the row that is predicted there and the last one found.
type Corrector<'a> = dyn FnMut(f64, Vec<f64>, &[f64]) -> Result<Option<Knot>> + 'a;

/// The knots in rising order.
pub(super) struct Curve(VecDeque<Knot>);

impl Curve {
    /// What the spline of a curve of rows of this `width` can come to.
    pub fn most_bytes(width: usize) -> f64 {
        (4 * MOST_TRIES * size_of::<f64>()) as f64 * width as f64
    }

    /// Covers at least the `range`.
    pub fn follow(
        first: Knot,
        (range, spread): ([f64; 2], f64),
        fit: &mut Corrector<'_>,
    ) -> Result<Option<Self>> {
        let start = first.at;
        let (mut knots, mut first_step) = (VecDeque::from([first]), FIRST_STEP * spread);
        let (mut most_mass, mut end_masses) = (f64::NEG_INFINITY, [f64::INFINITY; 2]);
        for (end_mass, (sign, limit)) in
            end_masses.iter_mut().zip([(1.0, range[1]), (-1.0, range[0])])
        {
            // The end that grows is at the front.
            let (mut step, mut extra, mut failures) = (first_step, 0, 0);
            for _ in 0..MOST_TRIES {
                let at = knots[0].at + sign * step;
                let knot = fit(at, extrapolated(&knots, at), &knots[0].row)?;
                let error = knot.as_ref().map_or(f64::INFINITY, |knot| knot.error);
                if let Some(knot) = knot.filter(|_| error <= 1.0) {
                    if knots.len() == 1 {
                        first_step = step;
                    }
                    // Even a heavy tail holds no more than about this beyond the knot.
                    (*end_mass, failures) =
                        (knot.log_density + (at - start).abs().max(spread).ln(), 0);
                    most_mass = most_mass.max(*end_mass);
                    knots.push_front(knot);
                } else {
                    failures += 1;
                }
                let fall =
                    if sign * (knots[0].at - limit) >= 0.0 { most_mass - *end_mass } else { 0.0 };
                extra += usize::from(fall > VANISHED);
                let is_done = extra > EXTRA_KNOTS || extra > 0 && error > EASY;
                // A parabola's error grows with the cube of the step.
                step *= (0.8 / error.cbrt()).clamp(0.25, MOST_GROWTH)
                    * if failures > 1 { 0.5 } else { 1.0 };
                if is_done || step < LEAST_STEP * spread || fall > NEGLIGIBLE && failures > 2 {
                    break;
                }
            }
            knots.make_contiguous().reverse();
        }
        knots.make_contiguous().reverse();
        let is_whole = end_masses.iter().all(|mass| most_mass - mass > NEGLIGIBLE);
        Ok(is_whole.then_some(Self(knots)))
    }

    /// The first and last knots whose log density is within `fall` of the highest.
    pub fn bulk(&self, fall: f64) -> [f64; 2] {
        let top = self.0.iter().map(|knot| knot.log_density).fold(f64::NEG_INFINITY, f64::max);
        let high = self.0.iter().filter(|knot| knot.log_density >= top - fall);
        high.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, _], knot| [low.min(knot.at), knot.at])
    }

    pub fn into_spline(self) -> Spline {
        let (knots, rows) = self.0.into_iter().map(|knot| (knot.at, knot.row)).unzip();
        Spline::through(knots, rows)
    }
}

/// The parabola through the first three `knots`, or the line through fewer.
fn extrapolated(knots: &VecDeque<Knot>, at: f64) -> Vec<f64> {
    let (nearest, mut row) = (&knots[0], knots[0].row.clone());
    for knot in knots.iter().take(3).skip(1) {
        let others = knots.iter().take(3).filter(|other| other.at != knot.at);
        let weight: f64 = others.map(|other| (at - other.at) / (knot.at - other.at)).product();
        for ((slot, there), here) in row.iter_mut().zip(&knot.row).zip(&nearest.row) {
            *slot += weight * (there - here);
        }
    }
    row
}

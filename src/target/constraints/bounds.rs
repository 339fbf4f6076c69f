//! Maps the line onto an interval.
//!
//! The free coordinate is the log of the distance from one bound, or the log odds between two.
//! Where 0 lies well inside it is shifted to vanish there, because a distance from a far bound
//! cannot tell small numbers apart.

use std::f64::consts::LN_2;

/// Bounds whose sizes differ by a larger log than this are not shifted: the shift would underflow.
const LARGEST_SHIFT: f64 = 600.0;

/// An open interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub lower: f64,
    pub upper: f64,
    map: Bijection,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Bijection {
    Identity,
    /// x = bound + sign eʸ
    Distance {
        bound: f64,
        sign: f64,
    },
    /// x = bound (1 − eʸ)
    ShiftedDistance {
        bound: f64,
        log_size: f64,
    },
    /// The log odds are y.
    Odds {
        log_width: f64,
    },
    /// The log odds are y + shift.
    ShiftedOdds {
        log_width: f64,
        shift: f64,
    },
}

impl Bounds {
    pub fn new(lower: f64, upper: f64) -> Self {
        let one_sided = |bound: f64, sign: f64| match sign * bound {
            ..=-1.0 => Bijection::ShiftedDistance { bound, log_size: bound.abs().ln() },
            _ => Bijection::Distance { bound, sign },
        };
        let map = match (lower.is_finite(), upper.is_finite()) {
            (false, false) => Bijection::Identity,
            (true, false) => one_sided(lower, 1.0),
            (false, true) => one_sided(upper, -1.0),
            (true, true) => {
                // The shift is finite only if 0 is inside.
                let (log_width, shift) = (log_gap(lower, upper), (-lower).ln() - upper.ln());
                if shift.abs() < LARGEST_SHIFT && lower.is_normal() && upper.is_normal() {
                    Bijection::ShiftedOdds { log_width, shift }
                } else {
                    Bijection::Odds { log_width }
                }
            }
        };
        Self { lower, upper, map }
    }

    #[inline]
    pub fn is_whole_line(&self) -> bool {
        matches!(self.map, Bijection::Identity)
    }

    #[inline]
    pub fn contains(&self, x: f64) -> bool {
        self.lower < x && x < self.upper
    }

    /// Whether `x` is near overflow, on a side that has no bound.
    pub fn has_escaped(&self, x: f64) -> bool {
        x.abs() > 1e300 && if x < 0.0 { self.lower } else { self.upper }.is_infinite()
    }

    /// Whether `x` is among the last numbers before a bound or before overflow.
    #[inline]
    pub fn is_at_edge(&self, x: f64) -> bool {
        let last = |bound: f64| last_stretch(bound).min(1e-6 * (self.upper - self.lower));
        let is_near = |bound: f64| bound.is_finite() && (x - bound).abs() <= last(bound);
        is_near(self.lower) || is_near(self.upper) || self.has_escaped(x * 1e10)
    }

    /// The number that `y` stands for, and the log of the size of its derivative.
    #[inline]
    pub fn constrain(&self, y: f64) -> (f64, f64) {
        match self.map {
            Bijection::Identity => (y, 0.0),
            Bijection::Distance { bound, sign } => (bound + sign * y.exp(), y),
            Bijection::ShiftedDistance { bound, log_size } => (-bound * y.exp_m1(), log_size + y),
            Bijection::Odds { log_width } => {
                let odds = (-y.abs()).exp();
                let gap = (log_width - y.abs() - odds.ln_1p()).exp();
                let x = if y < 0.0 { self.lower + gap } else { self.upper - gap };
                (x, log_width - y.abs() - 2.0 * odds.ln_1p())
            }
            Bijection::ShiftedOdds { log_width, shift } => {
                let (near, far) = self.near_and_far(y);
                let x = -(-y.abs()).exp_m1() / (near.recip() - (-y.abs()).exp() / far);
                let log_odds = -(y + shift).abs();
                (x, log_width + log_odds - 2.0 * log_odds.exp().ln_1p())
            }
        }
    }

    /// The inverse of [`constrain`](Self::constrain).
    pub fn unconstrain(&self, x: f64) -> f64 {
        // ln(1 − x / bound), which keeps its precision near 0 and near the bound.
        let log_share = |bound: f64| match x / bound {
            ratio if ratio.abs() < 0.5 => (-ratio).ln_1p(),
            _ => log_gap(x, bound) - bound.abs().ln(),
        };
        match self.map {
            Bijection::Identity => x,
            Bijection::Distance { bound, .. } => log_gap(x, bound),
            Bijection::ShiftedDistance { bound, .. } => log_share(bound),
            Bijection::Odds { .. } => log_gap(x, self.lower) - log_gap(x, self.upper),
            Bijection::ShiftedOdds { .. } => log_share(self.lower) - log_share(self.upper),
        }
    }

    /// The slope along the free coordinate of a log density with `slope` at `x`, Jacobian included.
    #[inline]
    pub fn pull_back(&self, x: f64, slope: f64) -> f64 {
        match self.map {
            Bijection::Identity => slope,
            Bijection::Distance { bound, .. } | Bijection::ShiftedDistance { bound, .. } => {
                slope * (x - bound) + 1.0
            }
            Bijection::Odds { .. } | Bijection::ShiftedOdds { .. } => {
                // Halves cannot overflow, and the larger one's share cannot underflow.
                let (below, above) = (0.5 * x - 0.5 * self.lower, 0.5 * self.upper - 0.5 * x);
                let width = below + above;
                2.0 * slope * below.min(above) * (below.max(above) / width)
                    + (above - below) / width
            }
        }
    }

    /// The bound on the side of `y`, and the other.
    #[inline]
    fn near_and_far(&self, y: f64) -> (f64, f64) {
        if y < 0.0 { (self.lower, self.upper) } else { (self.upper, self.lower) }
    }
}

/// ln |a − b|, even where the difference overflows.
pub(super) fn log_gap(a: f64, b: f64) -> f64 {
    let gap = (a - b).abs();
    if gap.is_finite() { gap.ln() } else { (0.5 * a - 0.5 * b).abs().ln() + LN_2 }
}

/// How near to `bound` a number is about to round onto it. Numbers are finest near 0, so there the
/// stretch must be long in logarithms to be seen.
#[inline]
pub(super) fn last_stretch(bound: f64) -> f64 {
    (16.0 * f64::EPSILON * bound.abs()).max(1e-290)
}

//! The logarithms of the tails of the gamma, beta and Student-t distributions.

use std::f64::consts::{LN_2, PI};

use super::elementary::log_sub_exp;
use super::gamma::{deviance, ln_rising, poisson_peak};
use super::{Libm, Slopes};
use crate::linalg::dual::Dual;
use crate::linalg::special::beta_fraction;

/// A gamma distribution is the limit of beta distributions as the second shape grows. This one is
/// beyond any other argument, and its square does not overflow.
const HUGE_SHAPE: f64 = 1e150;

/// ln(xᵃ e⁻ˣ / Γ(a)) with its slope in a, where `gap` = a − x.
fn ln_front<const N: usize>(a: Dual<N>, x: f64, gap: f64) -> Dual<N> {
    let (peak, [by_peak]) = poisson_peak::<Libm>(a.value);
    let (drop, [by_drop, _]) = deviance::<Libm>(a.value, x, gap);
    a.chain(peak + a.value.ln() - drop, by_peak + a.value.recip() - by_drop)
}

/// The tail on the side of the mean where the point lies, or else its complement, with the size of its
/// slope in the log of the point.
fn ln_tail<const N: usize>(front: Dual<N>, fraction: Dual<N>, is_near: bool) -> (Dual<N>, f64) {
    let mut near = front - fraction.chain(fraction.value.ln(), fraction.value.recip());
    near.value = near.value.clamp(f64::NEG_INFINITY, 0.0);
    if is_near {
        return (near, fraction.value);
    }
    let (far, [_, by_near]) = log_sub_exp::<Libm>(0.0, near.value);
    (near.chain(far, by_near), -by_near * fraction.value)
}

/// A tail at 0 or at infinity, or NaN if a shape or the `point` is outside its domain.
fn at_an_end(point: f64, shapes: &[f64], is_upper: bool) -> Option<f64> {
    let is_valid = point >= 0.0 && shapes.iter().all(|&shape| shape > 0.0 && shape.is_finite());
    let whole_or_none = f64::from(is_upper == (point == 0.0)).ln();
    if is_valid {
        [0.0, f64::INFINITY].contains(&point).then_some(whole_or_none)
    } else {
        Some(f64::NAN)
    }
}

/// The log of the regularised incomplete gamma function P(`shape`, `x`), or of its complement.
pub fn ln_gamma_tail(x: f64, shape: f64, is_upper: bool) -> Slopes<2> {
    if let Some(value) = at_an_end(x, &[shape], is_upper) {
        return (value, [0.0; 2]);
    }
    let (a, b) = (Dual::<1>::variable(shape, 0), Dual::from(HUGE_SHAPE));
    let is_above = x > shape + 1.0;
    let fraction = match is_above {
        false => beta_fraction([a, b], [x / HUGE_SHAPE, 1.0], a - x),
        true => beta_fraction([b, a], [1.0, x / HUGE_SHAPE], Dual::from(x) - a),
    };
    let (tail, steepness) = ln_tail(ln_front(a, x, shape - x), fraction, is_above == is_upper);
    (tail.value, [if is_upper { -steepness } else { steepness } / x, tail.slopes[0]])
}

/// The log of the regularised incomplete beta function Iₓ(a, b), or of its complement. It takes the
/// `odds` x/(1 − x), which keep their digits at both ends.
pub fn ln_beta_tail(odds: f64, a: f64, b: f64, is_upper: bool) -> Slopes<3> {
    if let Some(value) = at_an_end(odds, &[a, b], is_upper) {
        return (value, [0.0; 3]);
    }
    let (x, y, sum) = (odds / (1.0 + odds), (1.0 + odds).recip(), a + b);
    let is_above = x * (b + 1.0) > y * (a + 1.0);
    let (a, b) = (Dual::<2>::variable(a, 0), Dual::variable(b, 1));
    let gap = a * y - b * x;
    let front = ln_front(a, sum * x, gap.value) + ln_front(b, sum * y, -gap.value)
        - ln_front(a + b, sum, 0.0);
    let fraction = match is_above {
        false => beta_fraction([a, b], [x, y], gap),
        true => beta_fraction([b, a], [y, x], gap * -1.0),
    };
    let (Dual { value, slopes: [by_a, by_b] }, steepness) =
        ln_tail(front, fraction, is_above == is_upper);
    (value, [if is_upper { -steepness } else { steepness } / odds, by_a, by_b])
}

/// The log of Student's distribution function, from the beta distribution of x²/(x² + `df`).
pub fn ln_student_cdf(x: f64, df: f64) -> Slopes<2> {
    let odds = x * x / df;
    let (both, [by_odds, _, by_half]) = ln_beta_tail(odds, 0.5, 0.5 * df, true);
    let (tail, by_df) = (both - LN_2, 0.5 * by_half - by_odds * odds / df);
    let (value, [_, by_tail]) =
        if x > 0.0 { log_sub_exp::<Libm>(0.0, tail) } else { (tail, [0.0, 1.0]) };
    let by_x = match odds.is_normal() || x.abs() > 1.0 {
        true => by_tail * (by_odds * odds) * 2.0 / x,
        // The square has lost the slope, which is twice the density at 0.
        false => 2.0 * ln_rising::<Libm>(0.5 * df, 0.5).0.exp() / (PI * df).sqrt(),
    };
    (value, [by_x, by_tail * by_df])
}

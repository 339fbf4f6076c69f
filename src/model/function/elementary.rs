//! Elementary functions whose value or slopes need care at zero, at infinity or in the tails.

use std::f64::consts::LN_2;

use super::{Math, Slopes};

#[inline(always)]
pub fn recip(x: f64) -> Slopes<1> {
    let inverse = x.recip();
    (inverse, [-inverse * inverse])
}

#[inline(always)]
pub fn divide(a: f64, b: f64) -> Slopes<2> {
    let (quotient, inverse) = (a / b, b.recip());
    (quotient, [inverse, -quotient * inverse])
}

#[inline(always)]
pub fn exp<M: Math>(x: f64) -> Slopes<1> {
    let value = M::exp(x);
    (value, [value])
}

#[inline(always)]
pub fn select(is_first: bool, a: f64, b: f64) -> Slopes<2> {
    (if is_first { a } else { b }, [f64::from(is_first), f64::from(!is_first)])
}

/// 1/(1 + e⁻ˣ) and its complement, from `tail` = e^−|x|, which cannot overflow.
#[inline(always)]
fn shares(x: f64, tail: f64) -> [f64; 2] {
    let larger = (1.0 + tail).recip();
    if x > 0.0 { [larger, tail * larger] } else { [tail * larger, larger] }
}

#[inline(always)]
pub fn softplus<M: Math>(x: f64) -> Slopes<1> {
    let tail = M::exp(-x.abs());
    (if x > 0.0 { x } else { 0.0 } + M::ln_1p(tail), [shares(x, tail)[0]])
}

#[inline(always)]
pub fn logistic<M: Math>(x: f64) -> Slopes<1> {
    let [share, rest] = shares(x, M::exp(-x.abs()));
    (share, [share * rest])
}

#[inline(always)]
pub fn log_add_exp<M: Math>(a: f64, b: f64) -> Slopes<2> {
    // Equal infinities have no difference.
    let gap = if a == b { 0.0 } else { a - b };
    let tail = M::exp(-gap.abs());
    (if gap > 0.0 { a } else { b } + M::ln_1p(tail), shares(gap, tail))
}

/// ln(eᵃ − eᵇ), or −∞ if that is not positive. The two forms are those of Mächler (2012).
#[inline(always)]
pub fn log_sub_exp<M: Math>(a: f64, b: f64) -> Slopes<2> {
    let gap = if b >= a { 0.0 } else { b - a };
    let (share, rest) = (M::exp(gap), -M::exp_m1(gap));
    let ln_rest = if gap < -LN_2 { M::ln_1p(-share) } else { M::ln(rest) };
    (a + ln_rest, [rest.recip(), -share / rest])
}

/// ln(1 + x²), with no overflow.
#[inline(always)]
pub fn ln_1p_square<M: Math>(x: f64) -> Slopes<1> {
    let is_huge = x.abs() > 1.0 / f64::EPSILON;
    let (inner, power, by_inner) =
        if is_huge { (x.abs(), 2.0, x.signum()) } else { (x * x, 1.0, x) };
    (power * M::ln_1p(inner), [2.0 * by_inner * (1.0 + inner).recip()])
}

/// `factor` × ln `x`, which is 0 where both are.
#[inline(always)]
pub fn times_ln<M: Math>(factor: f64, x: f64) -> Slopes<2> {
    let x = if factor == 0.0 && x == 0.0 { 1.0 } else { x };
    let ln = M::ln(x);
    (factor * ln, [ln, factor / x])
}

#[inline(always)]
pub fn tanh<M: Math>(x: f64) -> Slopes<1> {
    let (tail, below_one) = (M::exp(-2.0 * x.abs()), M::exp_m1(-2.0 * x.abs()));
    let inverse = (1.0 + tail).recip();
    ((below_one * inverse).copysign(x), [4.0 * tail * inverse * inverse])
}

/// The standard library's overflows near the largest numbers, and libm's is not NaN for every x < 1.
pub fn acosh(x: f64) -> f64 {
    if x >= 1.0 { libm::acosh(x) } else { f64::NAN }
}

pub fn pow(base: f64, exponent: f64) -> Slopes<2> {
    let value = base.powf(exponent);
    let by_base = match value.is_normal() {
        _ if exponent == 0.0 => 0.0,
        true => exponent * (value / base),
        false => exponent * base.powf(exponent - 1.0),
    };
    (value, [by_base, if value == 0.0 { 0.0 } else { value * base.ln() }])
}

pub fn hypot(a: f64, b: f64) -> Slopes<2> {
    let length = a.hypot(b);
    (length, if length == 0.0 { [0.0; 2] } else { [a / length, b / length] })
}

pub fn atan2(y: f64, x: f64) -> Slopes<2> {
    let length = y.hypot(x);
    (y.atan2(x), [x / length / length, -y / length / length])
}

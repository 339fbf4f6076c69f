//! Turns numbers of any size and offset into moderate ones, which can be labelled and subtracted.

use std::f64::consts::LN_10;

use crate::io::rounded;

/// The most digits in a tick's label.
const DIGITS: i32 = 6;

/// Where a value lies along an axis, which is called its place.
#[derive(Clone, Copy)]
pub(super) enum AxisScale {
    /// The value is place × 10^`exponent` + `origin`.
    Linear { origin: f64, exponent: i32 },
    /// Nearly linear about `origin`, and logarithmic beyond: 10^`exponent` from it is place 1, and
    /// each further power of ten adds 1.
    Asinh { origin: f64, exponent: i32 },
    /// The value is 10^place.
    Logarithmic,
}

impl AxisScale {
    pub const PLAIN: Self = Self::Linear { origin: 0.0, exponent: 0 };

    /// A linear scale on which the ticks from `low` to `high` have short labels.
    pub fn linear(low: f64, high: f64) -> Self {
        if low == high {
            let origin = if number(low).len() <= DIGITS as usize { 0.0 } else { low };
            return Self::Linear { origin, exponent: 0 };
        }
        let span = (high - low).min(f64::MAX);
        let last_digit = (span.log10() - 1.0).floor() as i32;
        let first_digit = |origin: f64| decade((low - origin).abs().max((high - origin).abs()));
        let is_short = |origin| first_digit(origin).max(0) - last_digit.min(0) < DIGITS;
        let needs_origin = !is_short(0.0) && first_digit(0.0) - last_digit >= DIGITS - 2;
        let origin = if needs_origin { roundest(low.midpoint(high), 2.0 * span) } else { 0.0 };
        Self::Linear { origin, exponent: if is_short(origin) { 0 } else { first_digit(origin) } }
    }

    /// A scale for values that mostly lie within `reach` of `centre`, and sometimes far beyond.
    pub fn asinh(centre: f64, reach: f64) -> Self {
        let origin = if centre.abs() <= 2.0 * reach { 0.0 } else { roundest(centre, reach) };
        Self::Asinh { origin, exponent: reach.log10().ceil() as i32 }
    }

    /// The function from values to places.
    pub fn placer(self) -> impl Fn(f64) -> f64 {
        let (origin, exponent) = match self {
            Self::Linear { origin, exponent } | Self::Asinh { origin, exponent } => {
                (origin, exponent)
            }
            Self::Logarithmic => (0.0, 0),
        };
        // In two halves, because the whole power may be too small for an f64.
        let halves = [exponent / 2, exponent - exponent / 2].map(|half| 10_f64.powi(-half));
        move |value| {
            let shifted = (value - origin).clamp(f64::MIN, f64::MAX);
            let scaled = shifted * halves[0] * halves[1];
            match self {
                Self::Linear { .. } => scaled,
                Self::Asinh { .. } if scaled.abs() < 1e100 => (5.0 * scaled).asinh() / LN_10,
                Self::Asinh { .. } => {
                    (shifted.abs().log10() + f64::from(1 - exponent)).copysign(shifted)
                }
                Self::Logarithmic => value.log10(),
            }
        }
    }

    /// What to do to a label to get the value.
    pub fn note(self) -> String {
        let (first, origin) = match self {
            Self::Linear { origin, exponent: 0 } => (String::new(), origin),
            Self::Linear { origin, exponent } => (format!("× 1e{exponent}"), origin),
            Self::Asinh { origin, .. } => ("asinh scale".to_owned(), origin),
            Self::Logarithmic => (String::new(), 0.0),
        };
        let sign = if origin < 0.0 { '−' } else { '+' };
        match origin {
            0.0 => first,
            _ => format!("{first} {sign} {}", number(origin.abs())).trim_start().to_owned(),
        }
    }
}

pub(super) fn decade(value: f64) -> i32 {
    value.log10().floor() as i32
}

/// The number with the fewest digits within `reach` of `value`.
fn roundest(value: f64, reach: f64) -> f64 {
    let mut candidates = (1..=17).map(|digits| rounded(value, digits).0);
    candidates.find(|round| (round - value).abs() <= reach).unwrap_or(value)
}

/// The shortest text that gives the value back, with an exponent in place of many zeros.
pub(super) fn number(value: f64) -> String {
    let (plain, scientific) = (format!("{value}"), format!("{value:e}"));
    if plain.len() <= scientific.len() + 2 { plain } else { scientific }
}

/// Ten to a power, which need not fit in an f64.
pub(super) fn power_of_ten(exponent: i32) -> String {
    match exponent {
        -2..=2 => format!("{:.*}", (-exponent).max(0) as usize, 10_f64.powi(exponent)),
        _ => format!("1e{exponent}"),
    }
}

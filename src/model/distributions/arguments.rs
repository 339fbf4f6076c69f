//! The arguments of distributions, and what they may be.

use std::sync::Arc;

use super::Univariate;
use crate::model::function::Function;
use crate::model::trace::{Real, select};

/// How far rounding may move a sum of probabilities. This is Stan's tolerance.
const ROUNDING: f64 = 1e-8;

/// One argument of a distribution, or a quantity that its arguments must keep in a domain, such as the
/// width of an interval. [`Univariate`] has an example.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// What an error calls it, such as "the scale of a normal".
    pub name: &'static str,
    /// Its value.
    pub value: Real,
    /// What it may be.
    pub domain: Domain,
}

/// What an [`Argument`] may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Domain {
    /// Any number, or an infinity.
    Extended,
    /// Any finite number.
    Finite,
    /// Finite and above 0.
    Positive,
    /// Finite and at least 0.
    NonNegative,
    /// From 0 to 1.
    Probability,
    /// A whole number from 0.
    Count,
    /// 1 to within 1e-8, as a sum of probabilities must be.
    One,
    /// 0 to within 1e-8, as the difference between two things that should be equal must be.
    Zero,
}

impl Domain {
    /// What `value` must be, in words, if it is not that.
    pub(crate) fn refuses(self, value: f64) -> Option<&'static str> {
        let (is_allowed, expected) = match self {
            Self::Extended => (!value.is_nan(), "a number"),
            Self::Finite => (value.is_finite(), "finite"),
            Self::Positive => (value.is_finite() && value > 0.0, "positive and finite"),
            Self::NonNegative => (value.is_finite() && value >= 0.0, "finite and at least 0"),
            Self::Probability => ((0.0..=1.0).contains(&value), "from 0 to 1"),
            Self::Count => (value >= 0.0 && value.fract() == 0.0, "a whole number from 0"),
            Self::One => ((value - 1.0).abs() < ROUNDING, "1"),
            Self::Zero => (value.abs() < ROUNDING, "0"),
        };
        (!is_allowed).then_some(expected)
    }

    pub(super) fn of(self, name: &'static str, value: impl Into<Real>) -> Argument {
        Argument { name, value: value.into(), domain: self }
    }

    /// 0 where the `value` is in this domain, and NaN elsewhere.
    #[track_caller]
    pub(super) fn penalty(self, value: Real) -> Real {
        let (low, high) = match self {
            Self::Extended => return 0.0.into(),
            Self::Finite => (f64::NEG_INFINITY, f64::INFINITY),
            Self::Positive => (0.0, f64::INFINITY),
            Self::NonNegative => (-f64::MIN_POSITIVE, f64::INFINITY),
            Self::Probability => (-f64::MIN_POSITIVE, 1_f64.next_up()),
            Self::Count => return select(value.floor().ge(value.abs()), 0.0, f64::NAN),
            Self::One => (1.0 - ROUNDING, 1.0 + ROUNDING),
            Self::Zero => (-ROUNDING, ROUNDING),
        };
        Real::apply(Function::NanOutside, [value, low.into(), high.into()])
    }

    /// The `value` where it is in this domain, and NaN elsewhere.
    #[track_caller]
    pub(super) fn guard(self, value: Real) -> Real {
        value + self.penalty(value)
    }

    /// What `map` makes of each of some `values` in this domain.
    pub(super) fn map_each(
        self,
        name: &'static str,
        values: &[Real],
        map: &mut impl FnMut(Argument) -> Real,
    ) -> Arc<[Real]> {
        values.iter().map(|value| map(self.of(name, value))).collect()
    }
}

/// A `map` for `map_arguments` that changes nothing, and notes whether all are constants in their domains.
pub(super) fn inspect(is_valid: &mut bool) -> impl FnMut(Argument) -> Real {
    |Argument { value, domain, .. }| {
        *is_valid &= value.value().is_some_and(|value| domain.refuses(value).is_none());
        value
    }
}

/// The result of `draw` if all arguments of the `distribution` are constants in their domains, or NaN.
pub(super) fn if_valid(distribution: &impl Univariate, draw: impl FnOnce() -> f64) -> f64 {
    let mut is_valid = true;
    let _ = distribution.map_arguments(&mut inspect(&mut is_valid));
    if is_valid { draw() } else { f64::NAN }
}

/// The value of a constant.
pub(super) fn number(real: Real) -> f64 {
    real.value().unwrap_or(f64::NAN)
}

pub(super) fn listed(values: impl IntoIterator<Item: Into<Real>>) -> Arc<[Real]> {
    values.into_iter().map(Into::into).collect()
}

//! Branches on parameters.

use std::ops::{BitAnd, BitOr, Not};

use super::Real;
use crate::model::function::Function;

/// A comparison that may depend on the parameters, for [`select`]. Combine them with `&`, `|` and `!`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Condition(
    /// 1 or 0.
    Real,
);

/// `then` where the `condition` holds, and `otherwise` where it does not.
///
/// Both sides are computed. The one that is not taken may be NaN or infinite, and reaches neither the
/// value nor the gradient. The gradient knows nothing of a jump between the sides.
///
/// ```
/// use ergodic::model::{Real, Traced, select};
/// use ergodic::prelude::*;
///
/// let density = Traced::new(1, |x: &[Real]| select(x[0].gt(0.0), -x[0].sqrt(), 2.0 * x[0]))?;
/// let mut gradient = [0.0];
/// assert_eq!(density.log_density_and_gradient(&[-3.0], &mut gradient), -6.0);
/// assert_eq!(gradient, [2.0]);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[track_caller]
#[doc(alias("where", "if_else", "switch"))]
pub fn select(condition: Condition, then: impl Into<Real>, otherwise: impl Into<Real>) -> Real {
    match condition.0.value() {
        Some(0.0) => otherwise.into(),
        Some(_) => then.into(),
        None => Real::apply(Function::Select, [condition.0, then.into(), otherwise.into()]),
    }
}

/// Comparisons. As for `f64`, each is false of a NaN.
impl Real {
    /// Whether it is less than `other`.
    #[track_caller]
    pub fn lt(self, other: impl Into<Real>) -> Condition {
        Condition(Real::apply(Function::Less, [self, other.into()]))
    }

    /// Whether it is at most `other`.
    #[track_caller]
    pub fn le(self, other: impl Into<Real>) -> Condition {
        Condition(Real::apply(Function::AtMost, [self, other.into()]))
    }

    /// Whether it is greater than `other`.
    #[track_caller]
    pub fn gt(self, other: impl Into<Real>) -> Condition {
        other.into().lt(self)
    }

    /// Whether it is at least `other`.
    #[track_caller]
    pub fn ge(self, other: impl Into<Real>) -> Condition {
        other.into().le(self)
    }
}

impl BitAnd for Condition {
    type Output = Self;

    #[track_caller]
    fn bitand(self, other: Self) -> Self {
        Self(select(self, other.0, 0.0))
    }
}

impl BitOr for Condition {
    type Output = Self;

    #[track_caller]
    fn bitor(self, other: Self) -> Self {
        Self(select(self, 1.0, other.0))
    }
}

impl Not for Condition {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        Self(1.0 - self.0)
    }
}

//! The operators of [`Real`].

use std::iter::{Product, Sum};
use std::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

use super::recorder::record;
use super::{Operation, Real};
use crate::model::function::Function;

/// Whether a constant factor may be applied later than it was written. One of this size cannot
/// decide whether a product overflows, unless that is within 1e60 of doing so.
#[inline]
pub fn is_moderate(factor: f64) -> bool {
    factor == 0.0 || (1e-30..=1e30).contains(&factor.abs())
}

impl Real {
    /// Splits off the constant factor, if it may be applied later.
    #[inline]
    fn factored(self) -> (Self, f64) {
        let weight = self.term.weight;
        if is_moderate(weight) { (self.with_weight(1.0), weight) } else { (self, 1.0) }
    }

    /// Multiplies or divides by a constant, as `scale` does. It is never spread over a sum, which
    /// would turn an exact difference into a cancellation.
    #[inline]
    #[track_caller]
    fn scaled(self, by: f64, scale: impl Fn(f64, f64) -> f64) -> Self {
        if self.value().is_some() || is_moderate(self.term.weight) {
            return self.with_weight(scale(self.term.weight, by));
        }
        record(Operation::Sum, &[self]).with_weight(scale(1.0, by))
    }

    #[track_caller]
    fn plus(self, other: Self) -> Self {
        match (self.value(), other.value()) {
            (Some(a), Some(b)) => (a + b).into(),
            // A zero is kept, so that a row whose datum is zero stays like the others.
            _ => record(Operation::Sum, &[self, other]),
        }
    }

    #[inline]
    #[track_caller]
    fn minus(self, other: Self) -> Self {
        self.plus(-other)
    }

    #[inline]
    #[track_caller]
    fn times(self, other: Self) -> Self {
        match (self.value(), other.value()) {
            (_, Some(factor)) => self.scaled(factor, f64::mul),
            (Some(factor), _) => other.scaled(factor, f64::mul),
            _ => self.times_variable(other),
        }
    }

    #[track_caller]
    fn times_variable(self, other: Self) -> Self {
        let ((a, first), (b, second)) = (self.factored(), other.factored());
        let product = if (a.trace, a.term) == (b.trace, b.term) {
            Self::apply(Function::Square, [a])
        } else {
            record(Operation::Product, &[a, b])
        };
        product.with_weight(first * second)
    }

    #[track_caller]
    fn over(self, divisor: Self) -> Self {
        match divisor.value() {
            Some(by) if by != 0.0 && is_moderate(by) => self.scaled(by, f64::div),
            None if self.value().is_some_and(is_moderate) => {
                Self::apply(Function::Recip, [divisor]).with_weight(self.term.weight)
            }
            _ => Self::apply(Function::Divide, [self, divisor]),
        }
    }

    #[track_caller]
    fn modulo(self, divisor: Self) -> Self {
        Self::apply(Function::Remainder, [self, divisor])
    }

    /// One node for a sum of any length.
    #[track_caller]
    pub(in crate::model) fn sum_of(terms: &[Self]) -> Self {
        match terms.iter().map(|term| term.value()).sum::<Option<f64>>() {
            Some(constant) => constant.into(),
            None => record(Operation::Sum, terms),
        }
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $assign:ident $assign_method:ident => $own:ident;)*) => {$(
        operators!(@one [B: Into<Real>] $operator $method $own: Real, B);
        operators!(@one [B: Into<Real>] $operator $method $own: &Real, B);
        operators!(@one [] $operator $method $own: f64, Real);
        operators!(@one [] $operator $method $own: f64, &Real);
        operators!(@one [] $operator $method $own: &f64, Real);
        operators!(@one [] $operator $method $own: &f64, &Real);

        impl<B: Into<Real>> $assign<B> for Real {
            #[inline]
            #[track_caller]
            fn $assign_method(&mut self, other: B) {
                *self = self.$own(other.into());
            }
        }
    )*};
    (@one [$($generic:tt)*] $operator:ident $method:ident $own:ident: $left:ty, $right:ty) => {
        impl<$($generic)*> $operator<$right> for $left {
            type Output = Real;

            #[inline]
            #[track_caller]
            fn $method(self, other: $right) -> Real {
                Real::from(self).$own(other.into())
            }
        }
    };
}

operators! {
    Add add AddAssign add_assign => plus;
    Sub sub SubAssign sub_assign => minus;
    Mul mul MulAssign mul_assign => times;
    Div div DivAssign div_assign => over;
    Rem rem RemAssign rem_assign => modulo;
}

impl Neg for Real {
    type Output = Real;

    #[inline]
    fn neg(self) -> Real {
        self.with_weight(-self.term.weight)
    }
}

impl Neg for &Real {
    type Output = Real;

    #[inline]
    fn neg(self) -> Real {
        -*self
    }
}

impl<T: Into<Real>> Sum<T> for Real {
    #[track_caller]
    fn sum<I: Iterator<Item = T>>(terms: I) -> Real {
        Real::sum_of(&terms.map(T::into).collect::<Vec<_>>())
    }
}

impl<T: Into<Real>> Product<T> for Real {
    fn product<I: Iterator<Item = T>>(factors: I) -> Real {
        factors.fold(1.0.into(), Real::mul)
    }
}

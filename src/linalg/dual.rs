//! Numbers that carry their partial derivatives along, for iterations that have no other formula.

use std::ops::{Add, Div, Mul, Sub};

/// A value and its slopes in `N` variables. With none it costs what an `f64` does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dual<const N: usize> {
    pub value: f64,
    pub slopes: [f64; N],
}

impl<const N: usize> Dual<N> {
    /// The variable with this `index`.
    pub fn variable(value: f64, index: usize) -> Self {
        Self { value, slopes: std::array::from_fn(|other| f64::from(other == index)) }
    }

    /// A function of it, from that function's `value` and `slope`.
    pub fn chain(self, value: f64, slope: f64) -> Self {
        Self { value, slopes: self.slopes.map(|inner| inner * slope) }
    }

    /// Whether its value and each slope are at most `share` of those of `whole`, or NaN.
    pub fn is_within(self, share: f64, whole: Self) -> bool {
        let mut pairs =
            self.slopes.into_iter().zip(whole.slopes).chain([(self.value, whole.value)]);
        !pairs.any(|(part, whole)| part.abs() > share * whole.abs())
    }
}

impl<const N: usize> From<f64> for Dual<N> {
    fn from(value: f64) -> Self {
        Self { value, slopes: [0.0; N] }
    }
}

/// Each row gives the slope of a result from the operands and their slopes.
macro_rules! operators {
    ($($operator:ident $method:ident |$a:pat_param, $b:pat_param, $da:pat_param, $db:pat_param| $slope:expr;)*) => {$(
        impl<const N: usize, B: Into<Self>> $operator<B> for Dual<N> {
            type Output = Self;

            #[inline]
            fn $method(self, other: B) -> Self {
                let other = other.into();
                let slopes = std::array::from_fn(|index| {
                    let ($a, $b) = (self.value, other.value);
                    let ($da, $db) = (self.slopes[index], other.slopes[index]);
                    $slope
                });
                Self { value: self.value.$method(other.value), slopes }
            }
        }
    )*};
}

operators! {
    Add add |_, _, da, db| da + db;
    Sub sub |_, _, da, db| da - db;
    Mul mul |a, b, da, db| da * b + a * db;
    Div div |a, b, da, db| (da - a / b * db) / b;
}

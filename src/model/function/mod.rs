//! Every function that a trace can hold, with its partial derivatives.

mod elementary;
mod gamma;
mod incomplete;
mod normal;

pub(crate) use self::elementary::divide;
pub(crate) use crate::linalg::math::{Branchless, Libm, Math};

/// The most arguments that a function takes.
pub(crate) const MOST_ARGUMENTS: usize = 3;

/// A value, and its partial derivative in each argument.
pub(crate) type Slopes<const N: usize> = (f64, [f64; N]);

/// Each row gives a function's [`Slopes`]. Those that are `vectorised` have no branch and no call,
/// and are compiled for each kind of SIMD.
macro_rules! functions {
    (
        $math:ident
        vectorised { $($quick:ident($($x:ident),+) => $quick_body:expr,)* }
        one_by_one { $($slow:ident($($y:ident),+) => $slow_body:expr,)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Function {
            $($quick,)*
            $($slow,)*
        }

        impl Function {
            /// Arguments beyond the function's own are ignored.
            pub fn at(self, arguments: [f64; MOST_ARGUMENTS]) -> Slopes<MOST_ARGUMENTS> {
                type $math = Libm;
                match self {
                    $(Self::$quick => padded(arguments, |[$($x),+]| $quick_body),)*
                    $(Self::$slow => padded(arguments, |[$($y),+]| $slow_body),)*
                }
            }

            /// Fills `values`, and as long a run of `slopes` for each argument. Only the first
            /// `needed` of each are sure to be written.
            #[inline(always)]
            pub fn over<$math: Math>(
                self,
                arguments: &[&[f64]],
                needed: usize,
                values: &mut [f64],
                slopes: &mut [f64],
            ) {
                match self {
                    $(Self::$quick => {
                        each(arguments, values, slopes, #[inline(always)] |[$($x),+]| $quick_body)
                    })*
                    _ => self.one_by_one(arguments, needed, values, slopes),
                }
            }
        }
    };
}

functions! {
    M
    vectorised {
        Square(x) => (x * x, [2.0 * x]),
        Recip(x) => elementary::recip(x),
        Sqrt(x) => (x.sqrt(), [0.5 / x.sqrt()]),
        Abs(x) => (x.abs(), [f64::from(x > 0.0) - f64::from(x < 0.0)]),
        Exp(x) => elementary::exp::<M>(x),
        ExpM1(x) => (M::exp_m1(x), [M::exp(x)]),
        Ln(x) => (M::ln(x), [x.recip()]),
        Ln1p(x) => (M::ln_1p(x), [(1.0 + x).recip()]),
        Softplus(x) => elementary::softplus::<M>(x),
        Logistic(x) => elementary::logistic::<M>(x),
        Tanh(x) => elementary::tanh::<M>(x),
        Divide(a, b) => elementary::divide(a, b),
        Max(a, b) => elementary::select(a >= b || b.is_nan(), a, b),
        LogAddExp(a, b) => elementary::log_add_exp::<M>(a, b),
        LogSubExp(a, b) => elementary::log_sub_exp::<M>(a, b),
        Ln1pSquare(x) => elementary::ln_1p_square::<M>(x),
        TimesLn(factor, x) => elementary::times_ln::<M>(factor, x),
        LnGamma(x) => gamma::ln_gamma::<M>(x),
        LnRising(x, steps) => gamma::ln_rising::<M>(x, steps),
        PoissonPeak(count) => gamma::poisson_peak::<M>(count),
        Deviance(count, mean) => gamma::deviance::<M>(count, mean, count - mean),
        NanOutside(x, low, high) => (if low < x && x < high { 0.0 } else { f64::NAN }, [0.0; 3]),
        Less(a, b) => (f64::from(a < b), [0.0; 2]),
        AtMost(a, b) => (f64::from(a <= b), [0.0; 2]),
        Select(condition, a, b) => {
            let (value, [first, second]) = elementary::select(condition != 0.0, a, b);
            (value, [0.0, first, second])
        },
    }
    one_by_one {
        Sin(x) => (x.sin(), [x.cos()]),
        Cos(x) => (x.cos(), [-x.sin()]),
        Tan(x) => (x.tan(), [x.cos().powi(-2)]),
        Asin(x) => (x.asin(), [((1.0 - x) * (1.0 + x)).sqrt().recip()]),
        Acos(x) => (x.acos(), [-((1.0 - x) * (1.0 + x)).sqrt().recip()]),
        Atan(x) => (x.atan(), [(1.0 + x * x).recip()]),
        Sinh(x) => (x.sinh(), [x.cosh()]),
        Cosh(x) => (x.cosh(), [x.sinh()]),
        Asinh(x) => (libm::asinh(x), [x.hypot(1.0).recip()]),
        Acosh(x) => (elementary::acosh(x), [((x - 1.0).sqrt() * (x + 1.0).sqrt()).recip()]),
        Atanh(x) => (libm::atanh(x), [((1.0 - x) * (1.0 + x)).recip()]),
        Cbrt(x) => (x.cbrt(), [x.cbrt().powi(-2) / 3.0]),
        Floor(x) => (x.floor(), [0.0]),
        Round(x) => (x.round(), [0.0]),
        Trunc(x) => (x.trunc(), [0.0]),
        Signum(x) => (x.signum(), [0.0]),
        Pow(base, exponent) => elementary::pow(base, exponent),
        Hypot(a, b) => elementary::hypot(a, b),
        Atan2(y, x) => elementary::atan2(y, x),
        Erf(x) => (libm::erf(x), [normal::erf_slope(x)]),
        Erfc(x) => (libm::erfc(x), [-normal::erf_slope(x)]),
        NormalCdf(x) => normal::cdf(x),
        LnNormalCdf(x) => normal::ln_cdf(x),
        LnStudentCdf(x, df) => incomplete::ln_student_cdf(x, df),
        LnLowerGamma(x, shape) => incomplete::ln_gamma_tail(x, shape, false),
        LnUpperGamma(x, shape) => incomplete::ln_gamma_tail(x, shape, true),
        LnLowerBeta(odds, a, b) => incomplete::ln_beta_tail(odds, a, b, false),
        LnUpperBeta(odds, a, b) => incomplete::ln_beta_tail(odds, a, b, true),
        Remainder(a, b) => (a % b, [1.0, -((a - a % b) / b).round()]),
    }
}

#[inline(always)]
pub(crate) fn padded<const N: usize>(
    arguments: [f64; MOST_ARGUMENTS],
    function: impl FnOnce([f64; N]) -> Slopes<N>,
) -> Slopes<MOST_ARGUMENTS> {
    let (value, slopes) = function(std::array::from_fn(|index| arguments[index]));
    (value, std::array::from_fn(|index| slopes.get(index).copied().unwrap_or(0.0)))
}

#[inline(always)]
fn each<const N: usize>(
    arguments: &[&[f64]],
    values: &mut [f64],
    slopes: &mut [f64],
    function: impl Fn([f64; N]) -> Slopes<N>,
) {
    // Slices of one known length leave the loop with no checks of bounds.
    let length = values.len();
    let arguments: [&[f64]; N] = std::array::from_fn(|index| &arguments[index][..length]);
    let mut runs = slopes.chunks_exact_mut(length);
    let mut slopes: [&mut [f64]; N] =
        std::array::from_fn(|_| &mut runs.next().expect("each argument has a run")[..length]);
    for row in 0..length {
        let mut point = [0.0; N];
        for index in 0..N {
            point[index] = arguments[index][row];
        }
        let partials;
        (values[row], partials) = function(point);
        for (slopes, partial) in slopes.iter_mut().zip(partials) {
            slopes[row] = partial;
        }
    }
}

impl Function {
    #[inline(never)]
    fn one_by_one(self, arguments: &[&[f64]], rows: usize, values: &mut [f64], slopes: &mut [f64]) {
        for row in 0..rows {
            let argument = |index| arguments.get(index).map_or(0.0, |run: &&[f64]| run[row]);
            let partials;
            (values[row], partials) = self.at(std::array::from_fn(argument));
            for (index, &partial) in partials[..arguments.len()].iter().enumerate() {
                slopes[index * values.len() + row] = partial;
            }
        }
    }
}

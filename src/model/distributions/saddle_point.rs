//! Forms whose terms do not cancel when a count or a shape is large.
//!
//! After Loader (2000), "Fast and accurate computation of binomial probabilities".

use crate::model::function::Function;
use crate::model::trace::{Real, select};

/// The plain formulas are quicker, and have terms of size k ln k. Below this k their rounding is at
/// most 3e-13.
const LARGE: f64 = 256.0;

/// Beyond this a log mean is too near to overflow to be exponentiated. Nothing cancels so far out.
const FAR_OUT: f64 = 600.0;

/// The Poisson log probability of any real `count` from 0.
#[track_caller]
pub(super) fn ln_poisson(count: Real, mean: Real) -> Real {
    Real::apply(Function::PoissonPeak, [count]) - Real::apply(Function::Deviance, [count, mean])
}

/// The binomial log probability of two counts with these means, as Poisson counts given their sum.
pub(super) fn ln_binomial([first, second]: [Real; 2], means: [Real; 2]) -> Real {
    let of_sum = Real::apply(Function::PoissonPeak, [first + second]);
    let [peak, other_peak] =
        [Real::apply(Function::PoissonPeak, [first]), Real::apply(Function::PoissonPeak, [second])];
    // The peaks cancel exactly if a count is 0, and so leave a tiny deviance all its digits.
    (peak + other_peak - of_sum)
        - Real::apply(Function::Deviance, [first, means[0]])
        - Real::apply(Function::Deviance, [second, means[1]])
}

/// The `plain` formula, or the `careful` one where `size` is large and `ln_mean` is moderate. Rows
/// whose size is a small constant pay nothing for the choice.
pub(super) fn refined(
    plain: Real,
    size: Real,
    ln_mean: Real,
    careful: impl FnOnce() -> Real,
) -> Real {
    if size.value().is_some_and(|size| size < LARGE) {
        return plain;
    }
    let is_large = size.ge(LARGE);
    let is_careful =
        if ln_mean.value() == Some(0.0) { is_large } else { ln_mean.abs().lt(FAR_OUT) & is_large };
    select(is_careful, careful(), plain)
}

//! The expansions behind the gamma function and the incomplete beta function.

use super::dual::Dual;

/// From here on, the terms that [`stirling`] leaves out are below 2e-16.
pub(crate) const STIRLING_FROM: f64 = 8.0;

/// At the mean, the terms that are needed grow as the cube root of the smaller shape. These were found
/// to be enough for the largest.
const MOST_TERMS: u32 = 10_000_000;
const LARGEST_SHAPE: f64 = 1e16;

/// ln Γ(z) − (z − ½) ln z + z − ½ ln 2π and its slope, for `z` of at least [`STIRLING_FROM`].
#[inline(always)]
pub(crate) fn stirling(z: f64) -> (f64, f64) {
    /// B₂, B₄, …
    const BERNOULLI: [f64; 8] = [
        1.0 / 6.0,
        -1.0 / 30.0,
        1.0 / 42.0,
        -1.0 / 30.0,
        5.0 / 66.0,
        -691.0 / 2730.0,
        7.0 / 6.0,
        -3617.0 / 510.0,
    ];
    let inverse = z.recip();
    let (square, mut sum, mut slope) = (inverse * inverse, 0.0, 0.0);
    for index in (0..BERNOULLI.len()).rev() {
        let order = (2 * index + 2) as f64;
        sum = sum * square + BERNOULLI[index] / (order * (order - 1.0));
        slope = slope * square - BERNOULLI[index] / order;
    }
    (sum * inverse, slope * square)
}

/// xᵃyᵇ / B(a, b) over the incomplete beta function Iₓ(a, b), for `x` below the mean or near it.
///
/// This is the usual continued fraction, two terms at a time. In this form it needs no 1 − `x` but
/// `y`, so either may be tiny, and the one difference that cancels is `gap` = ay − bx. It is NaN
/// within about a standard deviation of the mean if both shapes are beyond [`LARGEST_SHAPE`].
pub(crate) fn beta_fraction<const N: usize>(
    [a, b]: [Dual<N>; 2],
    [x, y]: [f64; 2],
    gap: Dual<N>,
) -> Dual<N> {
    let shape = a.value.min(b.value);
    if shape > LARGEST_SHAPE && gap.value.abs() < shape.sqrt() {
        return gap * f64::NAN;
    }
    let first = a / (a + 1.0) * (gap + 1.0);
    let term = |done: f64| {
        let (m, middle) = (done + 1.0, a + (2.0 * done + 1.0));
        let shared = (b - m) * x / middle * m;
        let numerator = (a + done) / middle * ((a + b + done) * x * shared);
        (numerator, shared + m + (a + m) / (middle + 2.0) * (gap + (1.0 + m * (1.0 + y))))
    };
    // Steed's method, whose changes die away with no noise. Where a whole b ends the fraction, its
    // slope in b goes on.
    let (mut fraction, mut change, mut ratio) = (first, Dual::from(0.0), Dual::from(0.0));
    let mut largest = 0_f64;
    for done in 0..MOST_TERMS {
        let (numerator, denominator) = term(done.into());
        let carried = numerator * ratio;
        ratio = Dual::from(1.0) / (denominator + carried);
        change = if done == 0 { numerator } else { carried * change * -1.0 } * ratio;
        (fraction, largest) = (fraction + change, largest.max(change.value.abs()));
        if !change.is_within(f64::EPSILON / 8.0, fraction) {
            continue;
        }
        if largest <= fraction.value {
            return fraction;
        }
        // Near the mean the changes have cancelled. From its last term back, the fraction does not.
        let terms = (0..=done).rev().map(f64::from).map(term);
        return first + terms.fold(Dual::from(0.0), |rest, (above, below)| above / (below + rest));
    }
    fraction * f64::NAN
}

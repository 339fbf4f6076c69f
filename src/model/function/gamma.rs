//! The gamma function, and the parts into which it is split so that large terms do not cancel.

use std::f64::consts::{PI, TAU};

use super::{Math, Slopes};
use crate::linalg::special::{STIRLING_FROM, stirling};

/// Stirling's series is right to 5e-15, and beyond this distance from 1 and 2, where ln Γ is zero, that
/// is 4e-13 of the value. Within it, nine terms of Taylor's series are enough.
const NEAR_A_ZERO: f64 = 1.0 / 32.0;

/// Euler's constant, and then ζ(2), ζ(3), …
const ZETA: [f64; 9] = [
    0.577_215_664_901_532_9,
    1.644_934_066_848_226_4,
    1.202_056_903_159_594_2,
    1.082_323_233_711_138_1,
    1.036_927_755_143_37,
    1.017_343_061_984_449_2,
    1.008_349_277_381_923,
    1.004_077_356_197_944_4,
    1.002_008_392_826_082_1,
];

/// Taylor's series in x² of cos πx, or with `first` = 1 of sin πx / πx, for |x| ≤ ½.
const fn trigonometric(first: usize) -> [f64; 11] {
    let (mut all, mut term) = ([1.0; 11], 1);
    while term < 11 {
        let order = (2 * term + first) as f64;
        all[10 - term] = all[11 - term] * -PI * PI / (order * (order - 1.0));
        term += 1;
    }
    all
}

/// If `z` `is_small`, a w in the range of Stirling's series, Γ(w)/Γ(z), and the slope of its logarithm.
#[inline(always)]
fn shifted(z: f64, is_small: bool) -> [f64; 3] {
    let (mut product, mut slope) = (z, 1.0);
    for step in 1..STIRLING_FROM as u32 {
        let factor = z + f64::from(step);
        (product, slope) = (product * factor, slope * factor + product);
    }
    if is_small { [z + STIRLING_FROM, product, slope / product] } else { [z, 1.0, 0.0] }
}

/// ln |Γ(x)|, whose slope is the digamma function.
#[inline(always)]
pub fn ln_gamma<M: Math>(x: f64) -> Slopes<1> {
    let z = x.abs();
    let [w, product, harmonic] = shifted(z, z < STIRLING_FROM);
    let (ln_w, (rest, by_rest)) = (M::ln(w), stirling(w));
    let digamma = ln_w - 0.5 * w.recip() + by_rest - harmonic;

    // The reflection formula, Γ(z) Γ(−z) = −π / (z sin πz), shares the logarithm of the product.
    let turn = z - z.round_ties_even();
    let sine = turn * M::polynomial(turn * turn, const { trigonometric(1) });
    let cosine = M::polynomial(turn * turn, const { trigonometric(0) });
    let (per_z, per_sine) = (z.recip(), sine.recip());
    let (sign, divisor, slope) = match x < 0.0 {
        true => (-1.0, product * per_z * per_sine.abs(), digamma + per_z + cosine * per_sine),
        false => (1.0, product, digamma),
    };
    let value =
        sign * ((w - 0.5) * (ln_w - 1.0) - M::ln(divisor) + (rest + 0.5 * (TAU.ln() - 1.0)));

    let is_two = f64::from(x > 1.5);
    let (below, mut near) = (1.0 + is_two - x, 0.0);
    for index in (0..ZETA.len()).rev() {
        near = M::mul_add(ZETA[index] - is_two, ((index + 1) as f64).recip(), near) * below;
    }
    (if below.abs() < NEAR_A_ZERO { near } else { value }, [slope])
}

/// ln Γ(x + steps) − ln Γ(x), with no cancellation for a large `x`. It is NaN if either is negative.
#[inline(always)]
pub fn ln_rising<M: Math>(x: f64, steps: f64) -> Slopes<2> {
    let [from, before, by_before] = shifted(x, x < STIRLING_FROM);
    let [to, after, by_after] = shifted(x + steps, x < STIRLING_FROM);
    let (ln_from, growth) = (M::ln(from), M::ln_1p(steps * from.recip()));
    let ((rest_from, by_from), (rest_to, by_to)) = (stirling(from), stirling(to));
    let value = (to - 0.5) * growth + steps * (ln_from - 1.0) + (rest_to - rest_from)
        - M::ln(after / before);
    let start = by_from - 0.5 * from.recip() - by_before;
    let end = by_to - 0.5 * to.recip() - by_after;
    let slopes = [growth + (end - start), ln_from + growth + end];
    (if x >= 0.0 && steps >= 0.0 { value } else { f64::NAN }, slopes)
}

/// k ln k − k − ln k!, the log probability of a `count` k under the Poisson distribution of mean k.
#[inline(always)]
pub fn poisson_peak<M: Math>(count: f64) -> Slopes<1> {
    let (ln, (rest, by_rest)) = (M::ln(count), stirling(count));
    let (ln_factorial, [digamma]) = ln_gamma::<M>(count + 1.0);
    let small = (count * (ln - 1.0) - ln_factorial, [ln - digamma]);
    let large = (-0.5 * (TAU.ln() + ln) - rest, [-0.5 * count.recip() - by_rest]);
    let positive = if count < STIRLING_FROM { small } else { large };
    if count == 0.0 { (0.0, [0.0]) } else { positive }
}

/// k ln(k/μ) + μ − k, by which a Poisson log probability is below its peak, with `gap` = k − μ. The
/// series near k = μ is that of Loader (2000), "Fast and accurate computation of binomial probabilities".
#[inline(always)]
pub fn deviance<M: Math>(count: f64, mean: f64, gap: f64) -> Slopes<2> {
    /// Up to this ratio, the terms of the series that are left out are below 1e-17 of the value.
    const NEAR: f64 = 0.25;
    const ODD_RECIPROCALS: [f64; 13] = {
        let (mut all, mut term) = ([0.0; 13], 0);
        while term < 13 {
            all[12 - term] = 2.0 / (2 * term + 3) as f64;
            term += 1;
        }
        all
    };
    let (ln, ratio) = (M::ln(if count == 0.0 { 1.0 } else { count / mean }), gap / (count + mean));
    let series = ratio * ratio * M::polynomial(ratio * ratio, ODD_RECIPROCALS);
    let (value, by_count) = match ratio.abs() < NEAR {
        true => (ratio * (gap + count * series), ratio * (2.0 + series)),
        false => (count * ln - gap, ln),
    };
    let by_mean = if count == 0.0 { 1.0 } else { -gap / mean };
    (if mean >= 0.0 { value } else { f64::NAN }, [by_count, by_mean])
}

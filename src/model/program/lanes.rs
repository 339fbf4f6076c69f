//! The loops of a sweep. They are inlined into it, and so compiled for each kind of SIMD.

use pulp::Simd;

use crate::model::function::Math;
use crate::model::trace::LANES;

/// A factor of each row.
#[derive(Clone, Copy)]
pub enum Factor<'a> {
    Same(f64),
    Each(&'a [f64]),
}

/// An adjoint times a slope. Zero times anything is zero here, so that neither a side that was not
/// selected nor a lane beyond the rows can leak a NaN.
#[inline(always)]
pub fn chained(adjoint: f64, slope: f64) -> f64 {
    if (adjoint == 0.0) | (slope == 0.0) { 0.0 } else { adjoint * slope }
}

/// Replaces each of `out`, which is whole lanes, by a function of it and of its two factors. The
/// function must not care about the order of those.
#[inline(always)]
pub fn update(out: &mut [f64], factors: [Factor<'_>; 2], function: impl Fn(f64, f64, f64) -> f64) {
    let length = out.len() / LANES * LANES;
    let out = &mut out[..length];
    match factors {
        [Factor::Same(a), Factor::Same(b)] => {
            for out in out {
                *out = function(*out, a, b);
            }
        }
        [Factor::Same(a), Factor::Each(b)] | [Factor::Each(b), Factor::Same(a)] => {
            for (out, &b) in out.iter_mut().zip(&b[..length]) {
                *out = function(*out, a, b);
            }
        }
        [Factor::Each(a), Factor::Each(b)] => {
            for ((out, &a), &b) in out.iter_mut().zip(&a[..length]).zip(&b[..length]) {
                *out = function(*out, a, b);
            }
        }
    }
}

/// The sum over the first `rows` of `numbers` [`chained`] with a `factor`.
#[inline(always)]
pub fn inner<S: Simd, M: Math>(simd: S, rows: usize, numbers: &[f64], factor: Factor<'_>) -> f64 {
    let numbers = &numbers[..rows];
    let (wide, rest) = S::as_simd_f64s(numbers);
    let mut sums = [simd.splat_f64s(0.0); 2];
    let (pairs, odd) = wide.as_chunks::<2>();
    let total = |sums: [S::f64s; 2]| simd.reduce_sum_f64s(simd.add_f64s(sums[0], sums[1]));
    match factor {
        Factor::Same(factor) => {
            for pair in pairs {
                sums = [simd.add_f64s(sums[0], pair[0]), simd.add_f64s(sums[1], pair[1])];
            }
            if let Some(&last) = odd.first() {
                sums[0] = simd.add_f64s(sums[0], last);
            }
            chained(rest.iter().fold(total(sums), |sum, number| sum + number), factor)
        }
        Factor::Each(factors) => {
            let (wide_factors, last_factors) = S::as_simd_f64s(&factors[..rows]);
            let (factor_pairs, odd_factor) = wide_factors.as_chunks::<2>();
            for (pair, factors) in pairs.iter().zip(factor_pairs) {
                sums[0] = simd.mul_add_e_f64s(pair[0], factors[0], sums[0]);
                sums[1] = simd.mul_add_e_f64s(pair[1], factors[1], sums[1]);
            }
            if let (Some(&last), Some(&factor)) = (odd.first(), odd_factor.first()) {
                sums[0] = simd.mul_add_e_f64s(last, factor, sums[0]);
            }
            let mut sum = total(sums);
            for (&number, &factor) in rest.iter().zip(last_factors) {
                sum = M::mul_add(number, factor, sum);
            }
            if sum.is_nan() { careful_inner(numbers, factors) } else { sum }
        }
    }
}

#[cold]
pub fn careful_inner(numbers: &[f64], factors: &[f64]) -> f64 {
    numbers.iter().zip(factors).map(|(&number, &factor)| chained(number, factor)).sum()
}

/// Adds each of `numbers` to the one of `sums` that its member names.
#[inline(always)]
pub fn scatter(sums: &mut [f64], members: &[u32], numbers: &[f64]) {
    // Neighbouring rows often share a member, and each addition would wait for the last. Four stretches
    // of rows are therefore taken in turn.
    let stretch = members.len() / 4;
    let numbers = &numbers[..members.len()];
    for step in 0..stretch {
        for row in [step, step + stretch, step + 2 * stretch, step + 3 * stretch] {
            sums[members[row] as usize] += numbers[row];
        }
    }
    for row in 4 * stretch..members.len() {
        sums[members[row] as usize] += numbers[row];
    }
}

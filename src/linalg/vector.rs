//! Loops over slices, written so that the compiler vectorises them.

use std::ops::Range;

use super::scalar::Scalar;
use crate::support::parallel;

const LANES: usize = 8;

/// Runs `work` compiled for the widest SIMD of this processor. Only what is inlined into it gains,
/// so the closure and all that it calls are marked `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

#[inline(always)]
fn add_lanes<T: Scalar>(lanes: [T; LANES]) -> T {
    let [a, b, c, d, e, f, g, h] = lanes;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

#[inline(always)]
pub(crate) fn sum<T: Scalar>(values: &[T]) -> T {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let rest = rest.iter().fold(T::ZERO, |sum, &value| sum + value);
    if chunks.is_empty() {
        return rest;
    }
    let mut lanes = [T::ZERO; LANES];
    for chunk in chunks {
        lanes = std::array::from_fn(|lane| lanes[lane] + chunk[lane]);
    }
    add_lanes(lanes) + rest
}

/// A sum whose rounding error grows with the logarithm of the length.
#[inline]
pub(crate) fn pairwise_sum<T: Scalar>(values: &[T]) -> T {
    if values.len() <= 32 * LANES {
        return sum(values);
    }
    let (left, right) = values.split_at(values.len() / 2);
    pairwise_sum(left) + pairwise_sum(right)
}

#[inline(always)]
pub(crate) fn dot<T: Scalar>(left: &[T], right: &[T]) -> T {
    let (left, left_rest) = left.as_chunks::<LANES>();
    let (right, right_rest) = right.as_chunks::<LANES>();
    let mut lanes = [T::ZERO; LANES];
    for (a, b) in left.iter().zip(right) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    left_rest.iter().zip(right_rest).fold(add_lanes(lanes), |sum, (&a, &b)| sum + a * b)
}

/// `sum += factor * values`
#[inline(always)]
pub(crate) fn add_scaled<T: Scalar>(sum: &mut [T], factor: T, values: &[T]) {
    for (sum, &value) in sum.iter_mut().zip(values) {
        *sum = *sum + factor * value;
    }
}

#[inline(always)]
pub(crate) fn scale<T: Scalar>(values: &mut [T], factor: T) {
    for value in values {
        *value = *value * factor;
    }
}

/// Joins a `term` of each of `values`, in no set order and on the widest SIMD.
#[inline]
pub(crate) fn in_lanes(
    values: &[f64],
    empty: f64,
    term: impl Fn(f64) -> f64,
    join: impl Fn(f64, f64) -> f64,
) -> f64 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let lanes = vectorised(
        #[inline(always)]
        || {
            let mut lanes = [empty; LANES];
            for chunk in chunks {
                lanes = std::array::from_fn(|at| join(lanes[at], term(chunk[at])));
            }
            lanes
        },
    );
    rest.iter().map(|&value| term(value)).chain(lanes).fold(empty, join)
}

/// The largest absolute value, or NaN if there is one: sizes order as their bits do.
pub(crate) fn largest_size(values: &[f64]) -> f64 {
    f64::from_bits(values.iter().fold(0, |largest, value| value.abs().to_bits().max(largest)))
}

/// Divides `values` by their sum.
pub(crate) fn normalise<T: Scalar>(values: &mut [T]) {
    let total = pairwise_sum(values);
    for value in values {
        *value = *value / total;
    }
}

/// The share of a long vector that one thread takes at a time.
pub(crate) const CHUNK: usize = 1 << 15;

/// Runs `work` on each chunk of `0..length`, on threads. The results are in order, so a sum of them
/// does not depend on the threads.
pub(crate) fn in_chunks<R: Send>(length: usize, work: impl Fn(Range<usize>) -> R + Sync) -> Vec<R> {
    parallel::map((0..length).step_by(CHUNK), |first| work(first..length.min(first + CHUNK)))
}

/// Replaces each of `values` by a function of it and its partner in `others`, on threads.
pub(crate) fn update<T: Copy + Send, U: Copy + Sync>(
    values: &mut [T],
    others: &[U],
    function: impl Fn(T, U) -> T + Sync,
) {
    // Waking a thread takes as long as a few chunks of so little work.
    let chunk = if values.len() <= 4 * CHUNK { 4 * CHUNK } else { CHUNK };
    parallel::for_each(values.chunks_mut(chunk).zip(others.chunks(chunk)), |(values, others)| {
        vectorised(
            #[inline(always)]
            || {
                for (value, &other) in values.iter_mut().zip(others) {
                    *value = function(*value, other);
                }
            },
        );
    });
}

/// [`dot`] on the widest SIMD, for a caller that is not itself [`vectorised`].
pub(crate) fn vectorised_dot(left: &[f64], right: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || dot(left, right),
    )
}

/// The inner product, on threads.
pub(crate) fn inner(left: &[f64], right: &[f64]) -> f64 {
    in_chunks(left.len(), |span| vectorised_dot(&left[span.clone()], &right[span]))
        .into_iter()
        .sum()
}

/// The sum of the absolute values, on threads.
pub(crate) fn l1_norm(values: &[f64]) -> f64 {
    let part = |span: Range<usize>| {
        let (chunks, rest) = values[span].as_chunks::<8>();
        let add =
            |sums: [f64; 8], chunk: &[f64; 8]| std::array::from_fn(|k| sums[k] + chunk[k].abs());
        chunks.iter().fold([0.0; 8], add).iter().chain(rest).map(|value| value.abs()).sum::<f64>()
    };
    in_chunks(values.len(), part).into_iter().sum()
}

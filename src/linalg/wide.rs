//! Non-negative numbers with the 53 bits of an `f64` and an exponent that cannot run out.

use std::ops::{Add, Div, Mul};

use faer::reborrow::ReborrowMut;
use faer::{MatMut, MatRef};

use super::product::{row, row_mut};
use super::scalar::Scalar;

const BIAS: i64 = 1023;
const FRACTION_BITS: u32 = 52;

/// `mantissa * 2^exponent`, with the mantissa in [1, 2) unless it is zero.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Wide {
    // First, so that the derived order is the order of the numbers.
    exponent: i64,
    mantissa: f64,
}

/// 2 to a power of at most 1023, or zero where that is not a normal number.
#[inline(always)]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + BIAS).max(0) as u64) << FRACTION_BITS)
}

impl Wide {
    /// Above every number. It is a mark to compare with, and takes no part in arithmetic.
    pub(crate) const INFINITY: Self = Self { exponent: i64::MAX / 16, mantissa: 1.0 };

    /// `value * 2^exponent`, for a value that is zero or normal.
    #[inline(always)]
    fn new(value: f64, exponent: i64) -> Self {
        let bits = value.to_bits();
        let fraction = bits & ((1 << FRACTION_BITS) - 1);
        let normal = Self {
            exponent: exponent + (bits >> FRACTION_BITS) as i64 - BIAS,
            mantissa: f64::from_bits(fraction | 1.0_f64.to_bits()),
        };
        if value == 0.0 { Self::ZERO } else { normal }
    }

    /// The nearest `f64`, which may be zero or infinite.
    pub(crate) fn to_f64(self) -> f64 {
        // In two halves, since either alone may be outside the range.
        let exponent = self.exponent.clamp(-2 * BIAS + 2, 2 * BIAS);
        self.mantissa * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
    }

    /// As [`to_f64`](Self::to_f64), but a finite number stays finite.
    pub(crate) fn saturated(self) -> f64 {
        if self == Self::INFINITY { f64::INFINITY } else { self.to_f64().min(f64::MAX) }
    }

    pub(crate) fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    /// Where the first of the largest `values` is.
    pub(crate) fn position_of_largest(values: &[Self]) -> usize {
        (0..values.len())
            .fold(0, |best, index| if values[index] > values[best] { index } else { best })
    }

    /// The size of the difference, which may have lost digits.
    pub(crate) fn distance(self, other: Self) -> Self {
        let exponent = self.exponent.max(other.exponent);
        let aligned = |term: Self| term.mantissa * power_of_two(term.exponent - exponent);
        Self::new((aligned(self) - aligned(other)).abs(), exponent)
    }

    pub(crate) fn ln(self) -> f64 {
        self.mantissa.ln() + self.exponent as f64 * std::f64::consts::LN_2
    }

    /// The largest power of two that does not exceed this number. Dividing by it is exact.
    pub(crate) fn magnitude(self) -> Self {
        Self { mantissa: 1.0, ..self }
    }
}

impl From<f64> for Wide {
    #[inline(always)]
    fn from(value: f64) -> Self {
        if value < f64::MIN_POSITIVE {
            Self::new(value * power_of_two(64), -64)
        } else {
            Self::new(value, 0)
        }
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline(always)]
    #[expect(clippy::suspicious_arithmetic_impl, reason = "the terms are aligned first")]
    fn add(self, other: Self) -> Self {
        let exponent = self.exponent.max(other.exponent);
        let aligned = |term: Self| term.mantissa * power_of_two(term.exponent - exponent);
        Self::new(aligned(self) + aligned(other), exponent)
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::new(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }
}

impl Div for Wide {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        Self::new(self.mantissa / other.mantissa, self.exponent - other.exponent)
    }
}

const PANEL_WIDTH: usize = 32;
const PANEL_DEPTH: usize = 64;

impl Scalar for Wide {
    // Below any exponent that arises, with room to add a few of them.
    const ZERO: Self = Self { exponent: i64::MIN / 16, mantissa: 0.0 };

    fn add_product(mut sum: MatMut<'_, Self>, left: MatRef<'_, Self>, right: MatRef<'_, Self>) {
        for inner in (0..right.nrows()).step_by(PANEL_DEPTH) {
            let depth = PANEL_DEPTH.min(right.nrows() - inner);
            for column in (0..right.ncols()).step_by(PANEL_WIDTH) {
                let width = PANEL_WIDTH.min(right.ncols() - column);
                pulp::Arch::new().dispatch(PanelProduct {
                    sum: sum.rb_mut().subcols_mut(column, width),
                    left: left.subcols(inner, depth),
                    right: right.submatrix(inner, column, depth, width),
                });
            }
        }
    }
}

/// `sum += left * right`, where `right` fits one panel. It finds the largest exponent of each sum
/// first, so that the terms add as plain numbers.
struct PanelProduct<'a> {
    sum: MatMut<'a, Wide>,
    left: MatRef<'a, Wide>,
    right: MatRef<'a, Wide>,
}

impl pulp::WithSimd for PanelProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(mut self, simd: S) {
        const LOWEST: f64 = Wide::ZERO.exponent as f64;
        // Adding this puts a biased exponent at the bottom of the upper 32 bits.
        const TO_BITS: f64 = ((1 << 20) + BIAS) as f64;
        let mut exponents = [[LOWEST; PANEL_WIDTH]; PANEL_DEPTH];
        let mut mantissas = [[0.0; PANEL_WIDTH]; PANEL_DEPTH];
        for k in 0..self.right.nrows() {
            for (j, entry) in row(self.right, k).iter().enumerate() {
                (exponents[k][j], mantissas[k][j]) = (entry.exponent as f64, entry.mantissa);
            }
        }
        for i in 0..self.left.nrows() {
            let (mut largest, mut totals) = ([LOWEST; PANEL_WIDTH], [0.0; PANEL_WIDTH]);
            for (factor, exponents) in row(self.left, i).iter().zip(&exponents) {
                let own = simd.splat_f64s(factor.exponent as f64);
                for (largest, &other) in
                    S::as_mut_simd_f64s(&mut largest).0.iter_mut().zip(S::as_simd_f64s(exponents).0)
                {
                    *largest = simd.max_f64s(*largest, simd.add_f64s(own, other));
                }
            }
            for ((factor, exponents), mantissas) in
                row(self.left, i).iter().zip(&exponents).zip(&mantissas)
            {
                let (own, mantissa) =
                    (simd.splat_f64s(factor.exponent as f64), simd.splat_f64s(factor.mantissa));
                let others = S::as_simd_f64s(exponents).0.iter().zip(S::as_simd_f64s(mantissas).0);
                let sums =
                    S::as_mut_simd_f64s(&mut totals).0.iter_mut().zip(S::as_simd_f64s(&largest).0);
                for ((total, &largest), (&exponent, &other)) in sums.zip(others) {
                    let below = simd.sub_f64s(simd.add_f64s(own, exponent), largest);
                    let biased = simd.add_f64s(
                        simd.max_f64s(below, simd.splat_f64s(-BIAS as f64)),
                        simd.splat_f64s(TO_BITS),
                    );
                    let shift = PanelProduct::exponent_to_place(simd, biased);
                    *total = simd.mul_add_e_f64s(simd.mul_f64s(mantissa, other), shift, *total);
                }
            }
            for (entry, (total, largest)) in
                row_mut(&mut self.sum, i).iter_mut().zip(totals.into_iter().zip(largest))
            {
                *entry = *entry + Wide::new(total, largest as i64);
            }
        }
    }
}

impl PanelProduct<'_> {
    /// Shifts the upper 32 bits of each number left by 20.
    #[inline(always)]
    fn exponent_to_place<S: pulp::Simd>(simd: S, biased: S::f64s) -> S::f64s {
        if size_of::<S::u32s>() == size_of::<S::f64s>() {
            let (words, places) = (pulp::bytemuck::cast(biased), simd.splat_u32s(20));
            pulp::bytemuck::cast(simd.wrapping_dyn_shl_u32s(words, places))
        } else {
            // Without SIMD, a vector is one number.
            pulp::bytemuck::cast(pulp::bytemuck::cast::<_, u64>(biased) << 20)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_f64_survives_the_round_trip() {
        for value in [0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 0.3, 1.0, 1e300, f64::MAX] {
            assert_eq!(Wide::from(value).to_f64(), value);
        }
    }

    #[test]
    fn the_product_is_the_same_with_and_without_simd() {
        use pulp::WithSimd;
        let entry = |k: i64| Wide::new((k % 5) as f64 * 0.7, (k * 7919) % 4000 - 3000);
        let values: Vec<Wide> = (0..400).map(entry).collect();
        let matrix = MatRef::from_row_major_slice(&values, 20, 20);
        let [mut vectorised, mut plain] = [(); 2].map(|()| vec![Wide::ZERO; 400]);
        Wide::add_product(
            MatMut::from_row_major_slice_mut(&mut vectorised, 20, 20),
            matrix,
            matrix,
        );
        let sum = MatMut::from_row_major_slice_mut(&mut plain, 20, 20);
        PanelProduct { sum, left: matrix, right: matrix }.with_simd(pulp::Scalar::new());
        for cell in 0..400 {
            let term = |k: usize| values[cell / 20 * 20 + k] * values[k * 20 + cell % 20];
            let expected = (0..20).map(term).fold(Wide::ZERO, Wide::add);
            for found in [vectorised[cell], plain[cell]] {
                assert!(found == expected || ((found / expected).to_f64() - 1.0).abs() < 1e-14);
            }
        }
    }

    #[test]
    fn arithmetic_goes_past_the_range_of_f64_and_back() {
        let tiny = Wide::from(2.0_f64.powi(-1000));
        let cube = tiny * tiny * tiny;
        assert_eq!(cube.to_f64(), 0.0);
        assert_eq!((tiny / cube).to_f64(), f64::INFINITY);
        assert_eq!(((cube + cube + Wide::ZERO) / cube).to_f64(), 2.0);
        assert!(Wide::ZERO < cube && cube < tiny);
    }
}

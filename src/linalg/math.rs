//! The exponential and the logarithm, from the system's library or in a form that vectorises.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use pulp::{Arch, Simd, WithSimd};

/// The few operations that all other functions are written in.
pub(crate) trait Math {
    /// `a * b + c`, fused only where the processor does that quickly.
    fn mul_add(a: f64, b: f64, c: f64) -> f64;
    fn exp(x: f64) -> f64;
    fn exp_m1(x: f64) -> f64;
    fn ln(x: f64) -> f64;
    fn ln_1p(x: f64) -> f64;

    /// A polynomial, with its `coefficients` from the highest power down.
    #[inline(always)]
    fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
        // The even and the odd powers are summed apart, which halves the wait for the result.
        let (mut sums, square) = ([coefficients[0], coefficients[1]], x * x);
        for index in 2..N {
            sums[index % 2] = Self::mul_add(sums[index % 2], square, coefficients[index]);
        }
        Self::mul_add(sums[N % 2], x, sums[1 - N % 2])
    }
}

/// The system's library, which is the quicker for one number and on a processor with no SIMD.
pub(crate) struct Libm;

impl Math for Libm {
    #[inline(always)]
    fn mul_add(a: f64, b: f64, c: f64) -> f64 {
        a * b + c
    }

    #[inline(always)]
    fn exp(x: f64) -> f64 {
        x.exp()
    }

    #[inline(always)]
    fn exp_m1(x: f64) -> f64 {
        x.exp_m1()
    }

    #[inline(always)]
    fn ln(x: f64) -> f64 {
        x.ln()
    }

    #[inline(always)]
    fn ln_1p(x: f64) -> f64 {
        x.ln_1p()
    }
}

/// Forms with no branch and no table, for a processor with SIMD and fused multiplication. Each is
/// within a few units in the last place, for every argument.
pub(crate) struct Branchless;

/// What `LN_2` lacks of ln 2.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;

/// Adding 1.5 × 2⁵² rounds a number to an integer, and leaves that in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// eʳ − 1 for |r| ≤ ½ ln 2, by Taylor's series.
#[inline(always)]
fn small_exp_m1(r: f64) -> f64 {
    const INVERSE_FACTORIALS: [f64; 12] = {
        let (mut all, mut power, mut factorial) = ([0.0; 12], 2, 1.0);
        while power <= 13 {
            factorial *= power as f64;
            all[13 - power] = 1.0 / factorial;
            power += 1;
        }
        all
    };
    (r * r).mul_add(Branchless::polynomial(r, INVERSE_FACTORIALS), r)
}

/// eˣ, and eʳ − 1 for what is left of `x` when the nearest multiple of ln 2 is taken away.
#[inline(always)]
fn exp_and_rest(x: f64) -> (f64, f64) {
    // Beyond these the result is zero or infinite anyway.
    let x = x.clamp(-746.0, 710.0);
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let power = rounded - ROUNDER;
    let rest = small_exp_m1(power.mul_add(-LN_2_REST, power.mul_add(-LN_2, x)));
    // The power of two is applied in halves, since the whole may be subnormal or overflow.
    let biased = rounded.to_bits().wrapping_sub(ROUNDER.to_bits() - 2 * 1023);
    let half = biased >> 1;
    let (first, second) = (f64::from_bits(half << 52), f64::from_bits((biased - half) << 52));
    (first.mul_add(rest, first) * second, rest)
}

impl Math for Branchless {
    #[inline(always)]
    fn mul_add(a: f64, b: f64, c: f64) -> f64 {
        a.mul_add(b, c)
    }

    #[inline(always)]
    fn exp(x: f64) -> f64 {
        exp_and_rest(x).0
    }

    #[inline(always)]
    fn exp_m1(x: f64) -> f64 {
        let (whole, rest) = exp_and_rest(x);
        if x.abs() < 0.49 * LN_2 { rest } else { whole - 1.0 }
    }

    /// With x = 2ᵏ m and m near 1, ln m = 2 artanh s for s = (m − 1)/(m + 1).
    #[inline(always)]
    fn ln(x: f64) -> f64 {
        const TWO_TO_52: f64 = (1_u64 << 52) as f64;
        const ROOT_HALF: u64 = FRAC_1_SQRT_2.to_bits();
        let (normal, bias) = if x < f64::MIN_POSITIVE {
            (x * TWO_TO_52, TWO_TO_52 + 1075.0)
        } else {
            (x, TWO_TO_52 + 1023.0)
        };
        let shifted = normal.to_bits().wrapping_add(1_f64.to_bits() - ROOT_HALF);
        let power = f64::from_bits(shifted >> 52 | TWO_TO_52.to_bits()) - bias;
        let excess = f64::from_bits((shifted & ((1 << 52) - 1)) + ROOT_HALF) - 1.0;
        let s = excess / (2.0 + excess);
        const SERIES: [f64; 10] = {
            let (mut all, mut term) = ([0.0; 10], 0);
            while term < 10 {
                all[9 - term] = 2.0 / (2 * term + 1) as f64;
                term += 1;
            }
            all
        };
        let usual = power.mul_add(LN_2, s * Self::polynomial(s * s, SERIES));
        let otherwise = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
        let positive = if x < f64::INFINITY { usual } else { x };
        if x > 0.0 { positive } else { otherwise }
    }

    #[inline(always)]
    fn ln_1p(x: f64) -> f64 {
        let sum = 1.0 + x;
        // What the sum lost to rounding. It is NaN at −1 and at infinity.
        let lost = (x - (sum - 1.0)) * sum.recip();
        Self::ln(sum) + if lost.is_nan() { 0.0 } else { lost }
    }
}

/// Replaces each of `values` by the exponential of its `power`, or by `least` if that is larger.
pub(crate) fn exponentiate(values: &mut [f64], power: impl Fn(f64) -> f64, least: f64) {
    struct Each<'a, F>(&'a mut [f64], F, f64);

    impl<F: Fn(f64) -> f64> WithSimd for Each<'_, F> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) {
            for value in self.0 {
                let x = self.1(*value);
                let exp = if const { S::F64_LANES > 1 } { Branchless::exp(x) } else { x.exp() };
                *value = exp.max(self.2);
            }
        }
    }

    Arch::new().dispatch(Each(values, power, least));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branchless_forms_agree_with_the_library_everywhere() {
        type Pair = [fn(f64) -> f64; 2];
        let pairs: [Pair; 4] = [
            [Branchless::exp, Libm::exp],
            [Branchless::exp_m1, Libm::exp_m1],
            [Branchless::ln, Libm::ln],
            [Branchless::ln_1p, Libm::ln_1p],
        ];
        let special = [0.0, 1.0, 5e-324, 709.782, 709.783, 745.1, 745.2, f64::INFINITY, f64::NAN];
        let every_size = (0..f64::MAX.to_bits()).step_by(0x3_1415_9265_3589).map(f64::from_bits);
        let moderate = (0..20_000).flat_map(|step| [0.0373, 1e-4].map(|by| by * f64::from(step)));
        for x in special.into_iter().chain(every_size).chain(moderate).flat_map(|x| [x, -x]) {
            for (index, [ours, theirs]) in pairs.iter().enumerate() {
                let (ours, theirs) = (ours(x), theirs(x));
                let is_near = ours == theirs || ours.to_bits().abs_diff(theirs.to_bits()) <= 4;
                let agree = if theirs.is_nan() { ours.is_nan() } else { is_near };
                assert!(agree, "function {index} at {x:e}: {ours:e} for {theirs:e}");
            }
        }
    }
}

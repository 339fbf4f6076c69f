//! The loops of a sweep. They are inlined into it, and so compiled for each kind of SIMD. Runs are whole
//! registers, unless a function says otherwise.

use pulp::Simd;

/// A factor of each row.
#[derive(Clone, Copy)]
pub enum Factor<'a> {
    Same(f64),
    Each(&'a [f64]),
}

impl Factor<'_> {
    #[inline(always)]
    pub fn at(self, row: usize) -> f64 {
        match self {
            Self::Same(factor) => factor,
            Self::Each(factors) => factors[row],
        }
    }
}

/// An adjoint times a slope. Zero times anything is zero here, so that neither a side that was not
/// selected nor a lane beyond the rows can leak a NaN.
#[inline(always)]
pub fn chained(adjoint: f64, slope: f64) -> f64 {
    if (adjoint == 0.0) | (slope == 0.0) { 0.0 } else { adjoint * slope }
}

#[cold]
fn chained_sum(adjoints: &[f64], slopes: &[f64]) -> f64 {
    adjoints.iter().zip(slopes).map(|(&adjoint, &slope)| chained(adjoint, slope)).sum()
}

#[inline(always)]
fn wide<S: Simd>(numbers: &[f64]) -> &[S::f64s] {
    S::as_simd_f64s(numbers).0
}

/// Replaces each of `out` by a function of it and of its two factors, whose order must not matter.
#[inline(always)]
fn update<S: Simd>(
    simd: S,
    out: &mut [f64],
    factors: [Factor<'_>; 2],
    function: impl Fn(S::f64s, S::f64s, S::f64s) -> S::f64s,
) {
    let out = S::as_mut_simd_f64s(out).0;
    match factors {
        [Factor::Same(a), Factor::Same(b)] => {
            for out in out {
                *out = function(*out, simd.splat_f64s(a), simd.splat_f64s(b));
            }
        }
        [Factor::Same(a), Factor::Each(b)] | [Factor::Each(b), Factor::Same(a)] => {
            for (out, &b) in out.iter_mut().zip(wide::<S>(b)) {
                *out = function(*out, simd.splat_f64s(a), b);
            }
        }
        [Factor::Each(a), Factor::Each(b)] => {
            for ((out, &a), &b) in out.iter_mut().zip(wide::<S>(a)).zip(wide::<S>(b)) {
                *out = function(*out, a, b);
            }
        }
    }
}

/// Adds the product of two factors to `out`, or overwrites it if this `is_first`.
#[inline(always)]
pub fn add_product<S: Simd>(simd: S, out: &mut [f64], factors: [Factor<'_>; 2], is_first: bool) {
    if is_first {
        update(
            simd,
            out,
            factors,
            #[inline(always)]
            |_, a, b| simd.mul_f64s(a, b),
        );
    } else {
        update(
            simd,
            out,
            factors,
            #[inline(always)]
            |sum, a, b| simd.mul_add_e_f64s(a, b, sum),
        );
    }
}

/// Adds two [`chained`] factors to `out`.
#[inline(always)]
pub fn add_chained<S: Simd>(simd: S, out: &mut [f64], factors: [Factor<'_>; 2]) {
    update(
        simd,
        out,
        factors,
        #[inline(always)]
        |sum, a, b| {
            let zero = simd.splat_f64s(0.0);
            let is_zero = simd.or_m64s(simd.equal_f64s(a, zero), simd.equal_f64s(b, zero));
            simd.select_f64s(is_zero, sum, simd.mul_add_e_f64s(a, b, sum))
        },
    );
}

/// As [`add_product`], for several `columns` of a matrix and their `coefficients` in one pass.
#[inline(always)]
pub fn add_columns<S: Simd, const N: usize>(
    simd: S,
    out: &mut [f64],
    columns: [&[f64]; N],
    coefficients: [f64; N],
    is_first: bool,
) {
    let out = S::as_mut_simd_f64s(out).0;
    let mut runs = [&[][..]; N];
    for index in 0..N {
        runs[index] = &wide::<S>(columns[index])[..out.len()];
    }
    for (row, out) in out.iter_mut().enumerate() {
        let mut sum = if is_first { simd.splat_f64s(-0.0) } else { *out };
        for index in 0..N {
            sum = simd.mul_add_e_f64s(runs[index][row], simd.splat_f64s(coefficients[index]), sum);
        }
        *out = sum;
    }
}

/// The sum of `numbers` [`chained`] with each of some `columns`, in one pass.
#[inline(always)]
pub fn inner_products<S: Simd, const N: usize>(
    simd: S,
    numbers: &[f64],
    columns: [&[f64]; N],
) -> [f64; N] {
    let (registers, mut runs) = (wide::<S>(numbers), [&[][..]; N]);
    for index in 0..N {
        runs[index] = &wide::<S>(columns[index])[..registers.len()];
    }
    let mut sums = [simd.splat_f64s(0.0); N];
    for (row, &numbers) in registers.iter().enumerate() {
        for index in 0..N {
            sums[index] = simd.mul_add_e_f64s(numbers, runs[index][row], sums[index]);
        }
    }
    let mut totals = [0.0; N];
    for index in 0..N {
        let total = simd.reduce_sum_f64s(sums[index]);
        totals[index] = if total.is_nan() { chained_sum(numbers, columns[index]) } else { total };
    }
    totals
}

/// The sum of any count of `numbers`, each [`chained`] with its `factor`.
#[inline(always)]
pub fn inner<S: Simd>(simd: S, numbers: &[f64], factor: Factor<'_>) -> f64 {
    let (registers, rest) = S::as_simd_f64s(numbers);
    match factor {
        Factor::Same(factor) => {
            let mut sum = simd.splat_f64s(0.0);
            for &register in registers {
                sum = simd.add_f64s(sum, register);
            }
            chained(rest.iter().fold(simd.reduce_sum_f64s(sum), |sum, number| sum + number), factor)
        }
        Factor::Each(factors) => {
            let whole = numbers.len() - rest.len();
            let [sum] = inner_products(simd, &numbers[..whole], [factors]);
            rest.iter().zip(&factors[whole..]).fold(sum, |sum, (&a, &b)| sum + chained(a, b))
        }
    }
}

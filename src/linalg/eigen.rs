//! The eigenvalues of a dense matrix, with their errors.

use ndarray::{Array2, ArrayView1, ArrayView2};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::backend;
use super::decompose::symmetric_eigen;
use crate::support::{parallel, sort};

/// A matrix within this share of its norm from a symmetric one is treated as that one.
pub(crate) const NEARLY_SYMMETRIC: f64 = 1e-11;

/// An eigenvalue as it was computed, with a bound on its absolute error or an estimate of that.
#[derive(Clone, Copy)]
pub(crate) struct RawEigenvalue {
    pub re: f64,
    pub im: f64,
    pub error: f64,
}

impl RawEigenvalue {
    pub(crate) fn real(re: f64, error: f64) -> Self {
        Self { re, im: 0.0, error }
    }

    pub fn modulus(&self) -> f64 {
        self.re.hypot(self.im)
    }

    pub(crate) fn distance(&self, other: &Self) -> f64 {
        (self.re - other.re).hypot(self.im - other.im)
    }

    /// The larger comes first. Of two that only rounding tells apart, that further right does.
    pub(crate) fn rank(&self, other: &Self) -> std::cmp::Ordering {
        let size = |value: &Self| value.modulus() + 1e-11 * value.re;
        size(other).total_cmp(&size(self))
    }
}

/// All eigenvalues with their errors, largest first, or `None` if the decomposition fails.
///
/// The errors of a general matrix come from a second look at a slightly disturbed one. Unlike
/// condition numbers, that is as telling for repeated and defective eigenvalues as for simple ones.
pub(crate) fn eigenvalues(matrix: ArrayView2<'_, f64>) -> Option<Vec<RawEigenvalue>> {
    let (norm, skew) = norm_and_skew(matrix)?;
    let rounding = 8.0 * f64::EPSILON * norm * (matrix.nrows() as f64).sqrt();
    let mut values: Vec<RawEigenvalue> = if skew <= NEARLY_SYMMETRIC * norm {
        let (values, _) = backend::symmetric(((&matrix + &matrix.t()) / 2.0).view(), false)?;
        values.into_iter().map(|value| RawEigenvalue::real(value, skew)).collect()
    } else {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut noise = || 16.0 * f64::EPSILON * norm * rng.random_range(-1.0..1.0);
        let disturbed = matrix.mapv(|entry| entry + noise());
        let first = || backend::general(matrix, false);
        let second = || backend::general(disturbed.view(), false);
        let (first, second) =
            if matrix.nrows() < 64 { (first(), second()) } else { parallel::join(first, second) };
        let (mut values, second) = (first?.0, second?.0);
        values.iter().chain(&second).all(|value| value.modulus().is_finite()).then_some(())?;
        compare(&mut values, &second);
        values
    };
    values.iter_mut().for_each(|value| value.error += rounding);
    sort::by(&mut values, RawEigenvalue::rank);
    Some(values)
}

/// Raises the errors of `values` to cover their differences from a `second` computation of them.
pub(crate) fn compare(values: &mut [RawEigenvalue], second: &[RawEigenvalue]) {
    let mut nearest_second = vec![f64::INFINITY; values.len()];
    for other in second {
        let mut nearest = (f64::INFINITY, 0);
        for (index, value) in values.iter().enumerate() {
            // Either of a conjugate pair may be the last of a list.
            let distance = (value.re - other.re).abs() + (value.im.abs() - other.im.abs()).abs();
            nearest_second[index] = nearest_second[index].min(distance);
            nearest = if distance < nearest.0 { (distance, index) } else { nearest };
        }
        if let Some(value) = values.get_mut(nearest.1) {
            value.error = value.error.max(4.0 * nearest.0);
        }
    }
    for (value, distance) in values.iter_mut().zip(nearest_second) {
        value.error = value.error.max(4.0 * distance);
    }
}

/// Unchecked eigenvalues, and their vectors as columns. A conjugate pair is adjacent, and its columns
/// are the real and imaginary parts of one vector.
pub(crate) fn eigenvectors(
    matrix: ArrayView2<'_, f64>,
) -> Option<(Vec<RawEigenvalue>, Array2<f64>)> {
    let (norm, skew) = norm_and_skew(matrix)?;
    if skew > 1e-14 * norm {
        return backend::general(matrix, true);
    }
    let (values, vectors) = symmetric_eigen(matrix)?;
    Some((values.iter().map(|&value| RawEigenvalue::real(value, 0.0)).collect(), vectors))
}

/// A smaller matrix with the same eigenvalues but for zeros. Two equal rows make one of those, and
/// give way to one row, with the sum of their columns. So do two equal columns.
pub(crate) fn without_repeated_lines(mut matrix: Array2<f64>) -> Array2<f64> {
    let mut idle_turns = 0;
    while idle_turns < 2 {
        let (mut firsts, mut numbers) = (Vec::new(), std::collections::HashMap::new());
        let number = |(index, row): (usize, ArrayView1<'_, f64>)| {
            let entries = row.iter().enumerate().filter(|(_, entry)| **entry != 0.0);
            let key: Vec<(usize, u64)> =
                entries.map(|(column, entry)| (column, entry.to_bits())).collect();
            *numbers.entry(key).or_insert_with(|| {
                firsts.push(index);
                firsts.len() - 1
            })
        };
        let groups: Vec<usize> = matrix.outer_iter().enumerate().map(number).collect();
        if firsts.len() == groups.len() {
            (matrix, idle_turns) = (matrix.reversed_axes(), idle_turns + 1);
            continue;
        }
        let mut merged = Array2::zeros([firsts.len(); 2]);
        for (mut row, &first) in merged.outer_iter_mut().zip(&firsts) {
            groups.iter().zip(matrix.row(first)).for_each(|(&group, entry)| row[group] += entry);
        }
        (matrix, idle_turns) = (merged, 0);
    }
    matrix
}

/// Bounds on the 2-norms of a finite matrix and of its antisymmetric part.
fn norm_and_skew(matrix: ArrayView2<'_, f64>) -> Option<(f64, f64)> {
    let (mut widest, mut skew, mut squares) = (0.0_f64, 0.0_f64, 0.0);
    for (row, column) in matrix.rows().into_iter().zip(matrix.columns()) {
        let pairs = || row.iter().zip(&column);
        widest = widest.max(pairs().map(|(a, b)| a.abs().max(b.abs())).sum());
        skew = skew.max(pairs().map(|(a, b)| (a - b).abs() / 2.0).sum());
        squares += row.dot(&row);
    }
    // The squares of a tiny matrix underflow.
    squares.is_finite().then(|| (widest.min(squares.sqrt().max(1e-150)), skew))
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn symmetric_and_general_matrices_have_their_eigenpairs() {
        let symmetric = array![[2.0, 1.0, 0.0], [1.0, 2.0, 0.0], [0.0, 0.0, 0.5]];
        let rotation = array![[1.0, -4.0, 1.0], [1.0, 1.0, 2.0], [0.0, 0.0, 0.5]];
        let cases = [
            (symmetric, [(3.0, 0.0), (1.0, 0.0), (0.5, 0.0)]),
            (rotation, [(1.0, 2.0), (1.0, 2.0), (0.5, 0.0)]),
        ];
        for (matrix, expected) in cases {
            for (value, (re, im)) in eigenvalues(matrix.view()).unwrap().into_iter().zip(expected) {
                assert!(
                    (value.re - re).hypot(value.im.abs() - im) <= value.error
                        && value.error < 1e-12
                );
            }
            // Each column, real or part of a pair, is sent to zero by (A − λ)(A − λ̄).
            let (values, vectors) = eigenvectors(matrix.view()).unwrap();
            for (value, vector) in values.iter().zip(vectors.columns()) {
                let image = matrix.dot(&vector);
                let left =
                    matrix.dot(&image) - 2.0 * value.re * image + value.modulus().powi(2) * &vector;
                assert!(left.dot(&left) < 1e-24 * vector.dot(&vector));
            }
        }
    }
}

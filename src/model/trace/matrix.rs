//! Vectors and matrices of [`Real`]. Sizes that do not fit are an error of the trace.

use ndarray::{Array2, ArrayView2, AsArray, Ix2};

use super::recorder::{UNRECORDED, placeholders};
use super::{Real, custom, fail};
use crate::error::Error;
use crate::linalg::adjoint::{self, lower_entries};
use crate::target::with_buffer;

/// Ends the trace unless the lengths are equal.
fn agree(what: &'static str, expected: usize, found: usize) -> bool {
    Error::check_length(what, expected, found).map_err(fail).is_ok()
}

fn reals<'a, T: Copy + Into<Real> + 'a>(numbers: impl IntoIterator<Item = &'a T>) -> Vec<Real> {
    numbers.into_iter().map(|&number| number.into()).collect()
}

fn is_system<T>(matrix: &ArrayView2<'_, T>, unknowns: usize) -> bool {
    agree("a row of a square matrix", matrix.nrows(), matrix.ncols())
        && agree("the right-hand side", matrix.nrows(), unknowns)
}

/// The inner product of two lists of data or of `Real`s, which must be equally long.
///
/// ```
/// assert_eq!(ergodic::model::dot([1.0, 2.0], [3.0, 4.0]).value(), Some(11.0));
/// ```
#[track_caller]
pub fn dot(
    left: impl IntoIterator<Item: Into<Real>>,
    right: impl IntoIterator<Item: Into<Real>>,
) -> Real {
    let mut terms: Vec<Real> = left.into_iter().map(Into::into).collect();
    let mut count = 0;
    for factor in right {
        if let Some(term) = terms.get_mut(count) {
            *term *= factor;
        }
        count += 1;
    }
    if agree("the second factor of an inner product", terms.len(), count) {
        Real::sum_of(&terms)
    } else {
        UNRECORDED
    }
}

/// A `matrix` times a `vector`, either of which may be data. A matrix of data is copied once, and is
/// read once for each gradient.
///
/// ```
/// use ergodic::{model::*, ndarray::array};
///
/// let design = array![[1.0, -1.0], [1.0, 2.0]];
/// Traced::new(2, |beta: &[Real]| -mat_vec(&design, beta).iter().map(|eta| eta.exp()).sum::<Real>())?;
/// # Ok::<(), ergodic::Error>(())
/// ```
#[track_caller]
#[doc(alias("matmul", "gemv", "linear_predictor"))]
pub fn mat_vec<'a, T: Copy + Into<Real> + 'a>(
    matrix: impl AsArray<'a, T, Ix2>,
    vector: &[impl Copy + Into<Real>],
) -> Vec<Real> {
    let (matrix, vector) = (matrix.into(), reals(vector));
    let mut products = Vec::with_capacity(matrix.nrows());
    // A closure would hide the caller's place in the source.
    for row in matrix.rows() {
        products.push(dot(row.iter().copied(), &vector));
    }
    products
}

/// The lower triangular L with LLᵀ = `matrix`, of which only the lower triangle is read. It is NaN
/// where the matrix is not positive definite. A gradient takes O(n³) time.
///
/// ```
/// use ergodic::{model::cholesky, ndarray::array};
///
/// assert_eq!(cholesky(&array![[4.0, 2.0], [2.0, 10.0]])[[1, 1]].value(), Some(3.0));
/// ```
#[track_caller]
pub fn cholesky<'a, T: Copy + Into<Real> + 'a>(matrix: impl AsArray<'a, T, Ix2>) -> Array2<Real> {
    let matrix = matrix.into();
    let size = matrix.nrows();
    if !is_system(&matrix, size) {
        return Array2::from_elem(matrix.dim(), UNRECORDED);
    }
    let lower = reals(lower_entries(size).map(|at| &matrix[at]));
    let packed = custom(
        &lower,
        lower.len(),
        move |lower, factor| {
            with_buffer(size * size, |room| adjoint::cholesky(size, lower, factor, room))
        },
        move |_, factor, by_factor, by_lower| {
            with_buffer(3 * size * size, |room| {
                adjoint::cholesky_adjoint(size, factor, by_factor, by_lower, room)
            });
        },
    );
    let mut factor = Array2::default((size, size));
    lower_entries(size).zip(packed).for_each(|(at, entry)| factor[at] = entry);
    factor
}

/// The x with Lx = `vector`, for a `lower` triangular L. A gradient takes O(n²) time.
///
/// ```
/// use ergodic::{model::solve_lower, ndarray::array};
///
/// assert_eq!(solve_lower(&array![[2.0, 0.0], [1.0, 4.0]], &[2.0, 9.0])[1].value(), Some(2.0));
/// ```
#[doc(alias("mdivide_left_tri_low", "solve_triangular"))]
pub fn solve_lower<'a, T: Copy + Into<Real> + 'a>(
    lower: impl AsArray<'a, T, Ix2>,
    vector: &[impl Copy + Into<Real>],
) -> Vec<Real> {
    let (lower, mut x) = (lower.into(), reals(vector));
    if !is_system(&lower, x.len()) {
        return placeholders(x.len());
    }
    // Column by column, the updates are a batch. So are the same steps for many vectors.
    for (row, column) in lower_entries(x.len()) {
        let (entry, known): (Real, _) = (lower[[row, column]].into(), x[column]);
        x[row] = if row == column { known / entry } else { x[row] - entry * known };
    }
    x
}

/// The x with Ax = `vector`, for any square `matrix` A. It is NaN where A is singular. A gradient
/// takes O(n³) time, so for a positive definite A and several vectors use [`cholesky`].
///
/// ```
/// use ergodic::{model::solve, ndarray::array};
///
/// assert_eq!(solve(&array![[0.0, 2.0], [1.0, 0.0]], &[6.0, 5.0])[1].value(), Some(3.0));
/// ```
#[track_caller]
pub fn solve<'a, T: Copy + Into<Real> + 'a>(
    matrix: impl AsArray<'a, T, Ix2>,
    vector: &[impl Copy + Into<Real>],
) -> Vec<Real> {
    let (matrix, size) = (matrix.into(), vector.len());
    if !is_system(&matrix, size) {
        return placeholders(size);
    }
    let function = move |inputs: &[f64], x: &mut [f64]| {
        x.copy_from_slice(&inputs[..size]);
        adjoint::solve(&inputs[size..], false, x);
    };
    let adjoint = move |inputs: &[f64], x: &[f64], by_x: &[f64], by_inputs: &mut [f64]| {
        let (by_vector, by_matrix) = by_inputs.split_at_mut(size);
        by_vector.copy_from_slice(by_x);
        adjoint::solve(&inputs[size..], true, by_vector);
        for (index, slope) in by_matrix.iter_mut().enumerate() {
            *slope = -by_vector[index / size] * x[index % size];
        }
    };
    custom(&[reals(vector), reals(matrix)].concat(), size, function, adjoint)
}

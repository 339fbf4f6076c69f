//! Dense decompositions.

use faer::Mat;
use faer::linalg::solvers::Solve;
use ndarray::{Array1, Array2, ArrayView2};

use super::backend;

/// The lower triangular L with LLᵀ = `symmetric`, stored by rows, or `None` unless the matrix is
/// finite and positive definite. Only the lower triangle is read.
pub(crate) fn cholesky(symmetric: ArrayView2<'_, f64>) -> Option<Array2<f64>> {
    backend::cholesky(symmetric).filter(|lower| lower.iter().all(|entry| entry.is_finite()))
}

/// The eigenvalues of a symmetric matrix, ascending, and its eigenvectors as columns, or `None`
/// unless it is finite.
pub(crate) fn symmetric_eigen(
    symmetric: ArrayView2<'_, f64>,
) -> Option<(Array1<f64>, Array2<f64>)> {
    symmetric.iter().all(|entry| entry.is_finite()).then(|| backend::symmetric(symmetric, true))?
}

/// The inverse of a lower triangular matrix.
pub(crate) fn invert_lower(lower: ArrayView2<'_, f64>) -> Array2<f64> {
    let mut inverse = Array2::eye(lower.nrows());
    for (i, factors) in lower.outer_iter().enumerate() {
        let (earlier, mut later) = inverse.view_mut().split_at(ndarray::Axis(0), i);
        let mut row = later.row_mut(0);
        earlier.outer_iter().zip(factors).for_each(|(known, &l)| row.scaled_add(-l, &known));
        row /= factors[i];
    }
    inverse
}

/// Solves `matrix` X = `wanted`, or gives `None` if that is not finite.
pub(crate) fn solve(
    matrix: ArrayView2<'_, f64>,
    wanted: ArrayView2<'_, f64>,
) -> Option<Array2<f64>> {
    let [matrix, wanted] = [matrix.view(), wanted.view()]
        .map(|array| Mat::from_fn(array.nrows(), array.ncols(), |i, j| array[[i, j]]));
    let solution = matrix.partial_piv_lu().solve(wanted);
    solution.is_all_finite().then(|| Array2::from_shape_fn(solution.shape(), |at| solution[at]))
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn factor_is_exact_and_ignores_the_upper_triangle() {
        let matrix = array![[4.0, 99.0, 99.0], [2.0, 10.0, 99.0], [-2.0, 5.0, 6.0]];
        let lower = cholesky(matrix.view()).unwrap();
        assert_eq!(lower, array![[2.0, 0.0, 0.0], [1.0, 3.0, 0.0], [-1.0, 2.0, 1.0]]);

        let product = invert_lower(lower.view()).dot(&lower) - Array2::<f64>::eye(3);
        assert!(product.iter().all(|error| error.abs() < 1e-15));
    }

    #[test]
    fn a_solve_pivots_and_refuses_a_singular_matrix() {
        let wanted = array![[2.0, 4.0, 6.0], [5.0, 6.0, 7.0]];
        let solution = solve(array![[0.0, 2.0], [4.0, 1.0]].view(), wanted.view());
        assert_eq!(solution, Some(array![[1.0, 1.0, 1.0], [1.0, 2.0, 3.0]]));
        assert_eq!(solve(array![[1.0, 2.0], [2.0, 4.0]].view(), wanted.view()), None);
    }

    #[test]
    fn indefinite_and_non_finite_matrices_have_no_factor() {
        for corner in [0.5, 1.0, f64::NAN, f64::INFINITY] {
            assert_eq!(cholesky(array![[1.0, 1.0], [1.0, corner]].view()), None);
        }
    }
}

//! The unchecked dense decompositions of `backend.rs`, on LAPACK.

use ndarray::{Array1, Array2, ArrayView2};
use ndarray_linalg::{Cholesky, Eig, EigVals, EigValsh, Eigh, UPLO};

use super::eigen::RawEigenvalue;

pub fn cholesky(matrix: ArrayView2<'_, f64>) -> Option<Array2<f64>> {
    let factor = matrix.as_standard_layout().cholesky(UPLO::Lower).ok()?;
    Some(factor.as_standard_layout().into_owned())
}

pub fn symmetric(
    matrix: ArrayView2<'_, f64>,
    with_vectors: bool,
) -> Option<(Array1<f64>, Array2<f64>)> {
    let matrix = matrix.as_standard_layout();
    if with_vectors {
        return matrix.eigh(UPLO::Lower).ok();
    }
    Some((matrix.eigvalsh(UPLO::Lower).ok()?, Array2::zeros((0, 0))))
}

pub fn general(
    matrix: ArrayView2<'_, f64>,
    with_vectors: bool,
) -> Option<(Vec<RawEigenvalue>, Array2<f64>)> {
    let matrix = matrix.as_standard_layout();
    let (values, vectors) = if with_vectors {
        matrix.eig().ok()?
    } else {
        (matrix.eigvals().ok()?, Array2::zeros((0, 0)))
    };
    let part = |(i, j): (usize, usize)| {
        if values[j].im < 0.0 { vectors[[i, j]].im } else { vectors[[i, j]].re }
    };
    let raw = values.iter().map(|value| RawEigenvalue { re: value.re, im: value.im, error: 0.0 });
    Some((raw.collect(), Array2::from_shape_fn(vectors.dim(), part)))
}

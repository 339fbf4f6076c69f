//! The products of all pairs of a matrix's columns.

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::triangular::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::Array2;
use rayon::prelude::*;

use super::scalar::Scalar;
use crate::error::Result;
use crate::support::memory;

/// The rows of the result that one task fills. It is fixed, so threads do not change the rounding.
const BAND: usize = 256;

/// XᵀX, exactly symmetric, for a row-major X with `width` ≥ 1 columns.
pub(crate) fn gram(rows: &[f64], width: usize) -> Result<Array2<f64>> {
    let matrix = MatRef::from_row_major_slice(rows, rows.len() / width, width);
    let mut products = memory::try_zeros("the products of all pairs", width * width)?;
    // The longest bands go first, so that the threads end together.
    products.chunks_mut(BAND * width).enumerate().rev().par_bridge().for_each(|(index, band)| {
        let (first, height) = (index * BAND, band.len() / width);
        let band = MatMut::from_row_major_slice_mut(band, height, width);
        let (own, (before, square)) = (matrix.subcols(first, height), band.split_at_col_mut(first));
        f64::add_product(before, own.transpose(), matrix.subcols(0, first));
        let (square, whole) = (square.subcols_mut(0, height), Rectangular);
        matmul(
            square,
            TriangularLower,
            Accum::Add,
            own.transpose(),
            whole,
            own,
            whole,
            1.0,
            Par::Seq,
        );
    });
    for row in 0..width {
        for column in 0..row {
            products[column * width + row] = products[row * width + column];
        }
    }
    Ok(Array2::from_shape_vec((width, width), products).expect("the sizes agree"))
}

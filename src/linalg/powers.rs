//! Products of the row-major matrices whose powers are taken.

use faer::{MatMut, MatRef};

use super::product::{add_product, pieces};

/// `left * right`, where `right` is `size` by `size` and `left` has any number of rows.
pub(crate) fn times(left: &[f64], right: &[f64], size: usize) -> Vec<f64> {
    let (rows, mut result) = (left.len() / size, vec![0.0; left.len()]);
    add_product(
        MatMut::from_row_major_slice_mut(&mut result, rows, size),
        MatRef::from_row_major_slice(left, rows, size),
        MatRef::from_row_major_slice(right, size, size),
        pieces(left.len().saturating_mul(size)),
    );
    result
}

/// As [`times`] for probabilities, with the rows [rescaled](rescale_rows) so that nothing drifts.
pub(crate) fn chances_times(left: &[f64], right: &[f64], size: usize, least: f64) -> Vec<f64> {
    let mut product = times(left, right, size);
    rescale_rows(&mut product, size, 1.0, least);
    product
}

/// Scales each row to the sum `total`, and drops entries below `least`, since subnormal numbers
/// slow a product down many times.
pub(crate) fn rescale_rows(matrix: &mut [f64], size: usize, total: f64, least: f64) {
    for row in matrix.chunks_exact_mut(size) {
        let divisor = super::vector::pairwise_sum(row) / total;
        for entry in row {
            let scaled = *entry / divisor;
            *entry = if scaled < least { 0.0 } else { scaled };
        }
    }
}

//! Brings an array of any layout into row-major order, and checks it.

use ndarray::{Array2, CowArray, Ix2};

use super::check;
use super::sparse::Sparse;
use super::stored::{StoredEntries, StoredMatrix, is_mostly_empty};
use crate::error::{Error, Place, Result};
use crate::linalg::vector::{pairwise_sum, sum, vectorised};
use crate::support::{memory, parallel};

/// Entries below which a pass over a matrix is not worth a second thread.
pub(crate) const WORTH_THREADS: usize = 1 << 18;

/// Which lines of the caller's array hold the transitions out of a state.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Orientation {
    Rows,
    Columns,
}

impl Orientation {
    /// Checks the shape of `array`, and turns it so that a row has the transitions out of a state.
    pub fn by_rows(self, array: CowArray<'_, f64, Ix2>) -> Result<CowArray<'_, f64, Ix2>> {
        let (rows, columns) = array.dim();
        if rows != columns {
            return Err(Error::NotSquare { rows, columns });
        }
        check::state_count(rows)?;
        Ok(if self == Self::Rows { array } else { array.reversed_axes() })
    }

    /// Where a transition is in the caller's array.
    pub fn cell(self, from: usize, to: usize) -> Place {
        if self == Self::Rows { Place::Cell(from, to) } else { Place::Cell(to, from) }
    }
}

/// Stores an array whose entries are finite and not negative. Its sums are not yet checked.
pub(super) fn stored_array(
    array: CowArray<'_, f64, Ix2>,
    orientation: Orientation,
) -> Result<StoredMatrix> {
    let array = orientation.by_rows(array)?;
    let rows = array.nrows();
    if array.is_view() || array.as_slice_memory_order().is_none() {
        memory::check("a dense matrix", 8.0 * (rows as f64).powi(2))?;
    }
    let mut weights = row_major(array);

    let mut totals = vec![0.0; rows];
    let (positive, valid) = if weights.len() < WORTH_THREADS {
        sum_rows(&weights, &mut totals)
    } else {
        let band = WORTH_THREADS.div_ceil(4 * rows);
        let bands = weights.chunks(band * rows).zip(totals.chunks_mut(band));
        let counts = parallel::map(bands, |(weights, totals)| sum_rows(weights, totals));
        counts.into_iter().fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1))
    };
    if valid < weights.len() {
        for (index, weight) in weights.iter_mut().enumerate() {
            *weight = check::entry(*weight, || orientation.cell(index / rows, index % rows))?;
        }
        sum_rows(&weights, &mut totals);
    }
    let entries = if is_mostly_empty(rows, positive) {
        let mut sparse = Sparse::with_capacity(rows, positive);
        for row in weights.chunks_exact(rows) {
            let positive = row.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
            positive.for_each(|(to, &weight)| sparse.add(to, weight));
            sparse.end_row();
        }
        StoredEntries::Sparse(sparse)
    } else {
        StoredEntries::Dense(weights)
    };
    Ok(StoredMatrix { entries, totals, hubs: 0, positive })
}

/// Sums some rows, and counts their positive and their valid entries.
fn sum_rows(weights: &[f64], totals: &mut [f64]) -> (usize, usize) {
    let width = (weights.len() / totals.len()).max(1);
    vectorised(
        #[inline(always)]
        || {
            let (mut positive, mut valid) = (0, 0);
            for (row, total) in weights.chunks_exact(width).zip(totals) {
                *total = if width <= 4096 { sum(row) } else { pairwise_sum(row) };
                for &weight in row {
                    positive += usize::from(weight > 0.0);
                    valid += usize::from((0.0..f64::INFINITY).contains(&weight));
                }
            }
            (positive, valid)
        },
    )
}

/// Reuses the array's own buffer where it has one.
fn row_major(array: CowArray<'_, f64, Ix2>) -> Vec<f64> {
    let size = array.nrows();
    if array.is_standard_layout() {
        let (mut buffer, offset) = array.into_owned().into_raw_vec_and_offset();
        buffer.drain(..offset.unwrap_or(0));
        buffer.truncate(size * size);
        buffer
    } else if array.t().is_standard_layout() {
        let mut buffer = row_major(array.reversed_axes());
        transpose(&mut buffer, size);
        buffer
    } else {
        array.iter().copied().collect()
    }
}

fn transpose(matrix: &mut [f64], size: usize) {
    const TILE: usize = 16;
    for top in (0..size).step_by(TILE) {
        for left in (top..size).step_by(TILE) {
            for i in top..size.min(top + TILE) {
                for j in left.max(i + 1)..size.min(left + TILE) {
                    matrix.swap(i * size + j, j * size + i);
                }
            }
        }
    }
}

/// A square array of zeros, or an error if there is no room for `what` it is.
pub(crate) fn square_of_zeros(what: &'static str, size: usize) -> Result<Array2<f64>> {
    let zeros = memory::try_zeros(what, size.saturating_mul(size))?;
    Ok(Array2::from_shape_vec((size, size), zeros).expect("it is square"))
}

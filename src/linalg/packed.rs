//! Triangular matrices laid out for many products with a vector.

use std::ops::Range;

use ndarray::ArrayView2;

use super::vector::add_scaled;

const BAND: usize = 8;

/// One column of a band of rows.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct BandColumn([f64; BAND]);

/// A triangular matrix in bands of eight rows. A band's sums stay in one register, and the product
/// reads the entries once, in order.
#[derive(Clone, Debug)]
pub(crate) struct Packed {
    columns: Vec<BandColumn>,
    is_lower: bool,
}

impl Packed {
    pub fn lower(matrix: ArrayView2<'_, f64>) -> Self {
        Self::new(matrix, true)
    }

    pub fn upper(matrix: ArrayView2<'_, f64>) -> Self {
        Self::new(matrix, false)
    }

    fn new(matrix: ArrayView2<'_, f64>, is_lower: bool) -> Self {
        let mut columns = Vec::new();
        for (rows, read) in bands(matrix.nrows(), is_lower) {
            let entry = |i: usize, j: usize| matrix.get((rows.start + i, j)).map_or(0.0, |&x| x);
            columns.extend(read.map(|j| BandColumn(std::array::from_fn(|i| entry(i, j)))));
        }
        Self { columns, is_lower }
    }

    /// Replaces `vector` by the matrix times it.
    #[inline(always)]
    pub fn apply(&self, vector: &mut [f64]) {
        let mut later = self.columns.as_slice();
        for (rows, read) in bands(vector.len(), self.is_lower) {
            let columns;
            (columns, later) = later.split_at(read.len());
            let (fours, last_columns) = columns.as_chunks::<4>();
            let (factors, last_factors) = vector[read].as_chunks::<4>();
            let [mut a, mut b, mut c, mut d] = [[0.0; BAND]; 4];
            for (columns, factors) in fours.iter().zip(factors) {
                add_scaled(&mut a, factors[0], &columns[0].0);
                add_scaled(&mut b, factors[1], &columns[1].0);
                add_scaled(&mut c, factors[2], &columns[2].0);
                add_scaled(&mut d, factors[3], &columns[3].0);
            }
            for (column, &factor) in last_columns.iter().zip(last_factors) {
                add_scaled(&mut a, factor, &column.0);
            }
            let sums: [f64; BAND] = std::array::from_fn(|i| (a[i] + b[i]) + (c[i] + d[i]));
            match vector[rows.start..].first_chunk_mut() {
                Some(whole) => *whole = sums,
                None => vector[rows.clone()].copy_from_slice(&sums[..rows.len()]),
            }
        }
    }
}

/// The rows of each band and the columns that it reads, in an order in which none reads what an
/// earlier one has written.
#[inline(always)]
fn bands(size: usize, is_lower: bool) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let count = size.div_ceil(BAND);
    (0..count).map(move |turn| {
        let start = BAND * if is_lower { count - 1 - turn } else { turn };
        let end = size.min(start + BAND);
        (start..end, if is_lower { 0..end } else { start..size })
    })
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2};

    use super::*;

    #[test]
    fn products_are_exact_at_every_size() {
        for size in 1..35 {
            let entry = |(i, j)| if j <= i { (3 * i + 7 * j + 1) as f64 } else { 0.0 };
            let lower = Array2::from_shape_fn((size, size), entry);
            let vector = Array1::from_shape_fn(size, |i| (i * i) as f64 - 9.0);
            let sides = [
                (Packed::lower(lower.view()), lower.view()),
                (Packed::upper(lower.t()), lower.t()),
            ];
            for (packed, matrix) in sides {
                let mut product = vector.to_vec();
                packed.apply(&mut product);
                assert_eq!(product, matrix.dot(&vector).to_vec());
            }
        }
    }
}

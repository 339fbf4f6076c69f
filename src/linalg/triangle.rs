//! The triangular factor of a tall matrix that arrives a few rows at a time.

use super::vector::{add_scaled, dot, largest_size, scale, vectorised};

/// The upper triangular R for which RᵀR = XᵀX, by Householder reflections. X is never held.
pub(crate) struct RowTriangle {
    width: usize,
    entries: Vec<f64>,
}

impl RowTriangle {
    /// For an X with no rows yet, and at least one column.
    pub fn new(width: usize) -> Self {
        Self { width, entries: vec![0.0; width * width] }
    }

    /// Adds rows to X, which are given by `columns` and are overwritten.
    pub fn add_rows(&mut self, columns: &mut [f64]) {
        let height = columns.len() / self.width;
        vectorised(
            #[inline(always)]
            || {
                for (index, row) in self.entries.chunks_exact_mut(self.width).enumerate() {
                    let (own, later) = columns[index * height..].split_at_mut(height);
                    reflect(&mut row[index..], own, later);
                }
            },
        );
    }

    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.entries.chunks_exact(self.width)
    }

    pub fn is_finite(&self) -> bool {
        largest_size(&self.entries).is_finite()
    }
}

/// Clears the column `own` against the first entry of a `row` of R, and carries the `later` ones along.
#[inline(always)]
fn reflect(row: &mut [f64], own: &mut [f64], later: &mut [f64]) {
    let size = largest_size(own);
    if size < f64::MIN_POSITIVE {
        return;
    }
    scale(own, size.recip());
    let pivot = -row[0].hypot(size * dot(own, own).sqrt()).copysign(row[0]);
    let gap = row[0] - pivot;
    scale(own, size / gap);
    row[0] = pivot;
    for (entry, column) in row[1..].iter_mut().zip(later.chunks_exact_mut(own.len())) {
        let change = gap / pivot * (*entry + dot(own, column));
        *entry += change;
        add_scaled(column, change, own);
    }
}

//! A sparse matrix laid out for many products with a vector: sliced ELLPACK (Kreutzer and others, 2014).
//!
//! Rows of about the same length are read four at a time, so that four sums grow side by side and the
//! processor can predict where each row ends.

use super::dense::WORTH_THREADS;
use crate::linalg::vector::vectorised;
use crate::support::memory::{self, prefetch};
use crate::support::parallel;

const LANES: usize = 4;

/// The rows that are sorted among themselves, and that one thread takes at a time.
const BLOCK: usize = 1 << 11;

/// How far ahead entries are asked for. It nearly halved the time of a product with 4 million.
const AHEAD: usize = 128;

pub(crate) struct Slices {
    /// Within each block, the rows from the shortest to the longest.
    order: Vec<u16>,
    /// Where each slice of rows starts, and the last ends.
    starts: Vec<usize>,
    columns: Vec<[u32; LANES]>,
    values: Vec<[f64; LANES]>,
    /// The blocks of the vector that each block of rows reads, and its own.
    inputs: Vec<Vec<u32>>,
}

impl Slices {
    /// The square matrix of `size` rows that has the `(row, column, value)` of `entries`, which is
    /// called twice.
    pub fn new<I: Iterator<Item = (usize, usize, f64)>>(
        size: usize,
        entries: impl Fn() -> I,
    ) -> Self {
        let mut lengths = memory::filled(0_usize, size);
        entries().for_each(|(row, ..)| lengths[row] += 1);
        let (mut order, mut starts) = (memory::reserved(size), vec![0]);
        // Each row's length gives way to the place of its next entry.
        for lengths in lengths.chunks_mut(BLOCK) {
            let first = order.len();
            order.extend(0..lengths.len() as u16);
            order[first..].sort_by_key(|&row| lengths[usize::from(row)]);
            for rows in order[first..].chunks(LANES) {
                let start = starts[starts.len() - 1];
                starts.push(start + lengths[usize::from(rows[rows.len() - 1])]);
                (LANES * start..)
                    .zip(rows)
                    .for_each(|(slot, &row)| lengths[usize::from(row)] = slot);
            }
        }
        let (mut next, length) = (lengths, starts[starts.len() - 1]);
        let mut columns = memory::filled([0; LANES], length);
        let mut values = memory::filled([0.0; LANES], length);
        entries().for_each(|(row, column, value)| {
            columns.as_flattened_mut()[next[row]] = column as u32;
            values.as_flattened_mut()[next[row]] = value;
            next[row] += LANES;
        });
        let blocks = size.div_ceil(BLOCK);
        let mut last_reader = vec![usize::MAX; blocks];
        let inputs = |block: usize| {
            let [first, end] =
                [block, block + 1].map(|at| starts[(at * BLOCK).min(size).div_ceil(LANES)]);
            let mut inputs = vec![block as u32];
            last_reader[block] = block;
            let entries =
                columns[first..end].as_flattened().iter().zip(values[first..end].as_flattened());
            for (&column, &value) in entries {
                let input = column as usize / BLOCK;
                if last_reader[input] != block && value != 0.0 {
                    last_reader[input] = block;
                    inputs.push(input as u32);
                }
            }
            inputs
        };
        let inputs = (0..blocks).map(inputs).collect();
        Self { order, starts, columns, values, inputs }
    }

    /// Writes the matrix times `vector`, which must be finite, into `product`.
    ///
    /// In a run of products between two buffers, `changed` says which blocks the last one changed, and is
    /// empty at first. A block whose inputs have stood still is then left as it is. A distribution that
    /// spreads from one state, or a chance that spreads from the targets, changes only along a front.
    pub fn multiply(&self, vector: &[f64], product: &mut [f64], changed: &mut Vec<bool>) {
        let is_due = |inputs: &Vec<u32>| {
            changed.is_empty() || inputs.iter().any(|&input| changed[input as usize])
        };
        *changed = self.inputs.iter().map(is_due).collect();
        let due = changed.iter().filter(|&&is_due| is_due).count();
        let blocks = product.chunks_mut(BLOCK).zip(changed).enumerate();
        let blocks = blocks.filter(|(_, (_, is_due))| **is_due);
        let fill = |(block, (product, has_changed)): (usize, (&mut [f64], &mut bool))| {
            vectorised(
                #[inline(always)]
                || self.multiply_block(block, vector, product),
            );
            *has_changed = *product != vector[block * BLOCK..][..product.len()];
        };
        if LANES * self.values.len() / self.inputs.len() * due < WORTH_THREADS {
            blocks.for_each(fill);
        } else {
            parallel::for_each(blocks, fill);
        }
    }

    #[inline(always)]
    fn multiply_block(&self, block: usize, vector: &[f64], product: &mut [f64]) {
        let slices = self.order[block * BLOCK..][..product.len()].chunks(LANES);
        for (rows, ends) in slices.zip(self.starts[block * BLOCK / LANES..].windows(2)) {
            let (mut sums, span) = ([0.0; LANES], ends[0]..ends[1]);
            for (columns, values) in self.columns[span.clone()].iter().zip(&self.values[span]) {
                // Among the scattered reads of the vector, the processor does not fetch far enough ahead.
                prefetch(columns, LANES * AHEAD);
                prefetch(values, LANES * AHEAD);
                for lane in 0..LANES {
                    sums[lane] += values[lane] * vector[columns[lane] as usize];
                }
            }
            rows.iter().zip(sums).for_each(|(&row, sum)| product[usize::from(row)] = sum);
        }
    }
}

//! Decompositions with their reverse-mode derivatives, on faer and on one thread.
//!
//! A lower triangle is packed column by column. A result that does not exist is NaN.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::solvers::Solve;
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par::Seq};

/// The row and column of each entry of a packed lower triangle.
pub(crate) fn lower_entries(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(move |column| (column..size).map(move |row| (row, column)))
}

fn unpacked<'a>(size: usize, mut packed: &[f64], room: &'a mut [f64]) -> MatMut<'a, f64> {
    room.fill(0.0);
    for column in 0..size {
        let own;
        (own, packed) = packed.split_at(size - column);
        room[column * size + column..][..own.len()].copy_from_slice(own);
    }
    MatMut::from_column_major_slice_mut(room, size, size)
}

fn pack(size: usize, packed: &mut [f64], entry: impl Fn(usize, usize) -> f64) {
    let mut packed = packed.iter_mut();
    for column in 0..size {
        (column..size).zip(&mut packed).for_each(|(row, slot)| *slot = entry(row, column));
    }
}

/// Replaces a lower triangle by its Cholesky factor, and says whether it has one.
pub(super) fn factorise(matrix: MatMut<'_, f64>) -> bool {
    let needs = cholesky_in_place_scratch::<f64>(matrix.nrows(), Seq, Default::default());
    let mut room = MemBuffer::new(needs);
    let stack = MemStack::new(&mut room);
    cholesky_in_place(matrix, Default::default(), Seq, stack, Default::default()).is_ok()
}

/// The `factor` L with LLᵀ = A, from the `lower` triangle of A. `room` is one matrix's.
pub(crate) fn cholesky(size: usize, lower: &[f64], factor: &mut [f64], room: &mut [f64]) {
    let mut matrix = unpacked(size, lower, room);
    match factorise(matrix.rb_mut()) {
        true => pack(size, factor, |row, column| matrix[(row, column)]),
        false => factor.fill(f64::NAN),
    }
}

/// The slopes in the lower triangle of A from those in its `factor`. They are those of
/// L⁻ᵀ Φ(LᵀL̄) L⁻¹ plus its transpose, where Φ takes the lower triangle and halves the diagonal.
/// `room` is that of three matrices.
///
/// Murray (2016), "Differentiation of the Cholesky decomposition", arXiv:1602.07527.
pub(crate) fn cholesky_adjoint(
    size: usize,
    factor: &[f64],
    by_factor: &[f64],
    by_lower: &mut [f64],
    room: &mut [f64],
) {
    let (first, rest) = room.split_at_mut(size * size);
    let (second, third) = rest.split_at_mut(size * size);
    let (factor, by_factor) = (unpacked(size, factor, first), unpacked(size, by_factor, second));
    let (factor, mut work) = (factor.rb(), MatMut::from_column_major_slice_mut(third, size, size));
    matmul(work.rb_mut(), Accum::Replace, factor.transpose(), by_factor.rb(), 1.0, Seq);
    for column in 0..size {
        (column..size).for_each(|row| work[(column, row)] = work[(row, column)]);
    }
    let divide =
        |work: MatMut<'_, f64>| solve_upper_triangular_in_place(factor.transpose(), work, Seq);
    divide(work.rb_mut());
    divide(work.rb_mut().transpose_mut());
    pack(size, by_lower, |row, column| work[(row, column)] * if row == column { 0.5 } else { 1.0 });
}

/// Replaces `vector` by A⁻¹ or A⁻ᵀ times it, for a square `matrix` A by rows.
pub(crate) fn solve(matrix: &[f64], is_transposed: bool, vector: &mut [f64]) {
    let size = vector.len();
    let matrix = MatRef::from_row_major_slice(matrix, size, size);
    let factors = if is_transposed { matrix.transpose() } else { matrix }.partial_piv_lu();
    factors.solve_in_place(MatMut::from_column_major_slice_mut(vector, size, 1));
    if !vector.iter().all(|entry| entry.is_finite()) {
        vector.fill(f64::NAN);
    }
}

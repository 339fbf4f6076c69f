//! Solves with one eliminated front, without subtraction.
//!
//! Among its pivots, a front factors A = (D − L)(I − U), where A has each state's total weight of
//! moves on the diagonal, less the moves. See [`gth`](super::gth) for what it holds.

use super::triangular::{solve_exits, solve_onward};
use crate::finite::solve::problem::Side;
use crate::linalg::product::{
    MatMut, MatRef, Reborrow, ReborrowMut, add_product, pieces, row, row_mut,
};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::{add_scaled, dot};
use crate::support::memory;

/// A solve goes through the pivots in the order of their elimination, and then back.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Substitution {
    Forward,
    Back,
}

/// The parts of a front that elimination has finished with. Vectors have an entry for each pivot,
/// and then for each state of the *boundary*, which are those left.
#[derive(Clone, Copy)]
pub(super) struct Eliminated<'a, T> {
    /// The columns of the pivots, for all rows.
    columns: MatRef<'a, T>,
    /// The columns of the boundary, for the rows of the pivots.
    exits: MatRef<'a, T>,
}

impl<'a, T: Scalar> Eliminated<'a, T> {
    /// The `exits` may be left out for masses in equilibrium, which do not need them.
    #[inline(always)]
    pub fn of_parts(columns: &'a [T], exits: &'a [T], size: usize, pivots: usize) -> Self {
        let boundary = if exits.is_empty() { 0 } else { size - pivots };
        let exits = MatRef::from_row_major_slice(exits, pivots, boundary);
        Self { columns: MatRef::from_row_major_slice(columns, size, pivots), exits }
    }

    #[inline(always)]
    pub fn of_front(front: &'a [T], size: usize, pivots: usize) -> Self {
        Self::of_block(MatRef::from_row_major_slice(front, size, size), pivots)
    }

    #[inline(always)]
    pub(super) fn of_block(block: MatRef<'a, T>, pivots: usize) -> Self {
        let (columns, later) = block.split_at_col(pivots);
        Self { columns, exits: later.subrows(0, pivots) }
    }

    #[inline(always)]
    fn pivots(self) -> usize {
        self.columns.ncols()
    }

    #[inline(always)]
    fn size(self) -> usize {
        self.columns.nrows()
    }

    /// One half of a solve. `note_flow` sees the flow into each pivot, as its mass is found.
    #[inline(always)]
    pub fn substitute(
        self,
        half: Substitution,
        side: Side,
        values: &mut [T],
        note_flow: impl FnMut(T),
    ) {
        match (half, side) {
            (Substitution::Forward, Side::Right) => self.gather_rewards(values),
            (Substitution::Back, Side::Right) => self.settle_values(values),
            (Substitution::Forward, Side::Left) => self.pass_arrivals(values),
            (Substitution::Back, Side::Left) => self.settle_masses(values, note_flow),
        }
    }

    /// The first half of Ah = b: each state takes on what is earned at earlier pivots.
    #[inline(always)]
    pub fn gather_rewards(self, values: &mut [T]) {
        for i in 0..self.size() {
            let (weights, earlier) = (row(self.columns, i), i.min(self.pivots()));
            let total = values[i] + dot(&weights[..earlier], &values[..earlier]);
            values[i] = if i < self.pivots() { total / weights[i] } else { total };
        }
    }

    /// The second half, once the boundary's values are known.
    #[inline(always)]
    fn settle_values(self, values: &mut [T]) {
        let (own, boundary) = values.split_at_mut(self.pivots());
        for k in (0..self.pivots()).rev() {
            let onward = dot(&row(self.columns, k)[k + 1..], &own[k + 1..]);
            own[k] = own[k] + onward + dot(row(self.exits, k), boundary);
        }
    }

    /// The first half of yA = b: each pivot passes what arrives there on to later states.
    #[inline(always)]
    fn pass_arrivals(self, arrivals: &mut [T]) {
        let (own, boundary) = arrivals.split_at_mut(self.pivots());
        for k in 0..self.pivots() {
            let arrived = own[k];
            add_scaled(&mut own[k + 1..], arrived, &row(self.columns, k)[k + 1..]);
            add_scaled(boundary, arrived, row(self.exits, k));
        }
    }

    /// The second half, once the boundary's masses are known.
    #[inline(always)]
    fn settle_masses(self, masses: &mut [T], mut note_flow: impl FnMut(T)) {
        for i in (0..self.size()).rev() {
            let weights = row(self.columns, i);
            if i < self.pivots() {
                note_flow(masses[i]);
                masses[i] = masses[i] / weights[i];
            }
            let mass = masses[i];
            add_scaled(&mut masses[..i.min(self.pivots())], mass, weights);
        }
    }

    /// Solves AH = B in place, for a row-major B of many columns and a front with no boundary.
    pub fn solve_many(self, values: &mut [T]) {
        let width = values.len() / self.pivots();
        let mut values = MatMut::from_row_major_slice_mut(values, self.pivots(), width);
        let threads = pieces(self.pivots().pow(2) * width);
        solve_exits(self.columns, values.rb_mut(), threads);
        solve_onward(self.columns, values, threads);
    }

    /// As [`settle_values`](Self::settle_values), for many columns. The `boundary` may leave out
    /// last states whose values are zero.
    pub fn settle_many(self, mut own: MatMut<'_, T>, boundary: MatRef<'_, T>) {
        let threads = pieces(self.pivots() * self.size() * own.ncols());
        add_product(own.rb_mut(), self.exits.subcols(0, boundary.nrows()), boundary, threads);
        solve_onward(self.columns.subrows(0, self.pivots()), own, threads);
    }

    /// A⁻¹ among the front's states, given its lower right `corner`, which is among the boundary. An
    /// empty one stands for zeros (Takahashi, Fagan and Chin, 1973).
    pub fn inverse(self, corner: &[T]) -> Vec<T> {
        let (size, pivots) = (self.size(), self.pivots());
        let (factors, entries) = self.columns.split_at_row(pivots);
        let mut inverse = memory::filled(T::ZERO, size * size);
        let known = corner.chunks_exact((size - pivots).max(1));
        for (row, known) in inverse.chunks_exact_mut(size).skip(pivots).zip(known) {
            row[pivots..].copy_from_slice(known);
        }
        let whole = MatMut::from_row_major_slice_mut(&mut inverse, size, size);
        let (mut own, mut boundary) = whole.split_at_row_mut(pivots);
        let threads = pieces(pivots * size * size);

        (0..pivots).for_each(|k| row_mut(&mut own, k)[k] = T::from(1.0));
        solve_exits(factors, own.rb_mut().subcols_mut(0, pivots), threads);
        let mut through = vec![T::ZERO; (size - pivots) * pivots];
        let mut through = MatMut::from_row_major_slice_mut(&mut through, size - pivots, pivots);
        let (lower_left, corner) = boundary.rb_mut().split_at_col_mut(pivots);
        add_product(through.rb_mut(), corner.rb(), entries, threads);
        add_product(lower_left, through.rb(), own.rb().subcols(0, pivots), threads);
        self.settle_many(own, boundary.rb());
        inverse
    }
}

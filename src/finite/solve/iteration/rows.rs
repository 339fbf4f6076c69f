//! The passes of [`Moves`](super::moves::Moves), where the moves are read a row at a time.

use std::borrow::Cow;
use std::ops::{Add, Range};

use crate::finite::model::{Sparse, Subchain};
use crate::linalg::vector::{update, vectorised};
use crate::support::{memory, parallel};

/// What a pass adds up.
pub(super) trait Summand: Copy + Default + Add<Output = Self> + Send + Sync {}

impl<T: Copy + Default + Add<Output = T> + Send + Sync> Summand for T {}

pub(super) trait ByRows: Sync {
    /// How many runs of rows are added up apart, each into totals of its own. It must not depend on
    /// the threads, or the rounding would.
    fn lanes(&self) -> usize;

    fn for_each_move(&self, from: usize, visit: impl FnMut(usize, f64));

    /// Asks for the `values` that a row soon after this one reads, if they are scattered.
    #[inline(always)]
    fn look_ahead<V>(&self, _from: usize, _values: &[V]) {}

    /// The most moves into and out of one state.
    fn most_moves(&self, states: usize) -> usize {
        let mut counts = memory::filled(0_usize, states);
        for from in 0..states {
            self.for_each_move(from, |to, _| {
                counts[from] += 1;
                counts[to] += 1;
            });
        }
        counts.into_iter().max().unwrap_or(0)
    }

    #[inline(always)]
    fn scatter<T: Summand>(&self, from: usize, totals: &mut [T], term: impl Fn(f64) -> T) {
        self.for_each_move(from, |to, weight| totals[to] = totals[to] + term(weight));
    }

    #[inline(always)]
    fn gather<V: Copy, T: Summand>(
        &self,
        from: usize,
        values: &[V],
        term: impl Fn(V, f64) -> T,
    ) -> T {
        let mut total = T::default();
        self.for_each_move(from, |to, weight| total = total + term(values[to], weight));
        total
    }

    fn add_at_targets<V: Copy + Sync, T: Summand>(
        &self,
        sources: Range<usize>,
        values: &[V],
        totals: &mut [T],
        term: impl Fn(V, f64) -> T + Sync,
    ) {
        let lanes = self.lanes();
        let (first, rows) = (sources.start, sources.len().div_ceil(lanes));
        let mut spares: Vec<_> =
            (1..lanes).map(|_| memory::filled(T::default(), totals.len())).collect();
        let mut all: Vec<&mut [T]> = spares.iter_mut().map(Vec::as_mut_slice).collect();
        all.push(totals);
        parallel::for_each(
            all.into_iter().zip(values[sources].chunks(rows)).enumerate(),
            |(lane, (totals, values))| {
                vectorised(
                    #[inline(always)]
                    || {
                        for (from, &value) in (first + lane * rows..).zip(values) {
                            self.scatter(from, totals, |weight| term(value, weight));
                        }
                    },
                );
            },
        );
        spares.iter().for_each(|spare| update(totals, spare, T::add));
    }

    fn add_at_sources<V: Copy + Sync, T: Summand>(
        &self,
        values: &[V],
        totals: &mut [T],
        term: impl Fn(V, V, f64) -> T + Sync,
    ) {
        let rows = values.len().div_ceil(8 * rayon::current_num_threads()).max(256);
        parallel::for_each(totals.chunks_mut(rows).enumerate(), |(band, totals)| {
            vectorised(
                #[inline(always)]
                || {
                    for (from, total) in (band * rows..).zip(totals) {
                        self.look_ahead(from, values);
                        let own = values[from];
                        *total = *total
                            + self.gather(from, values, |other, weight| term(own, other, weight));
                    }
                },
            );
        });
    }
}

/// For rows without self-loops.
impl ByRows for Sparse {
    fn lanes(&self) -> usize {
        1
    }

    #[inline(always)]
    fn for_each_move(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
        self.row(from).for_each(|(to, weight)| visit(to, weight));
    }
}

impl ByRows for Subchain<'_> {
    /// A lane costs a pass over the states, which only long rows repay.
    fn lanes(&self) -> usize {
        if self.weights.entries < 16 * self.weights.nodes() { 2 } else { 4 }
    }

    #[inline(always)]
    fn for_each_move(&self, from: usize, visit: impl FnMut(usize, f64)) {
        self.for_each(from, visit);
    }

    #[inline(always)]
    fn look_ahead<V>(&self, from: usize, values: &[V]) {
        const AHEAD: usize = 4;
        self.prefetch_positions(from + AHEAD);
        if from + AHEAD < self.len() {
            self.prefetch_at_targets(from + AHEAD, values);
        }
    }
}

/// A row-major matrix, whose zeros count as moves so that its loops have no branch.
pub(super) struct DenseMoves<'a> {
    pub weights: Cow<'a, [f64]>,
    pub states: usize,
}

impl DenseMoves<'_> {
    /// The parts of a row on either side of the diagonal.
    #[inline(always)]
    fn sides(&self, from: usize) -> [(Range<usize>, &[f64]); 2] {
        let row = &self.weights[from * self.states..][..self.states];
        [(0..from, &row[..from]), (from + 1..self.states, &row[from + 1..])]
    }
}

impl ByRows for DenseMoves<'_> {
    fn lanes(&self) -> usize {
        8
    }

    fn for_each_move(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
        for (targets, weights) in self.sides(from) {
            targets.zip(weights).for_each(|(to, &weight)| visit(to, weight));
        }
    }

    #[inline(always)]
    fn scatter<T: Summand>(&self, from: usize, totals: &mut [T], term: impl Fn(f64) -> T) {
        for (targets, weights) in self.sides(from) {
            for (total, &weight) in totals[targets].iter_mut().zip(weights) {
                *total = *total + term(weight);
            }
        }
    }

    #[inline(always)]
    fn gather<V: Copy, T: Summand>(
        &self,
        from: usize,
        values: &[V],
        term: impl Fn(V, f64) -> T,
    ) -> T {
        // Wide enough that the compiler keeps the inner loop, and vectorises it.
        let mut lanes = [T::default(); 64];
        for (targets, weights) in self.sides(from) {
            for (values, weights) in values[targets].chunks(64).zip(weights.chunks(64)) {
                for ((lane, &value), &weight) in lanes.iter_mut().zip(values).zip(weights) {
                    *lane = *lane + term(value, weight);
                }
            }
        }
        lanes.into_iter().fold(T::default(), T::add)
    }
}

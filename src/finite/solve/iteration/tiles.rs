//! The moves of a chain with no locality, regrouped so that a pass stays in the cache.
//!
//! States are cut into bands, and the moves from one band to another form a tile. A tile reads and
//! writes two short stretches of the vectors, and each band of the result belongs to one thread.

use std::ops::Range;

use super::rows::Summand;
use crate::finite::model::Subchain;
use crate::linalg::vector::vectorised;
use crate::support::memory::{self, prefetch};
use crate::support::parallel;

/// The parts of a step, each of which sees what the earlier ones passed on. On random graphs eight took
/// 6% fewer steps than four.
const WAVES: usize = 8;

pub(super) struct Tiles {
    /// A band has `1 << shift` states.
    shift: u32,
    bands: Vec<Band>,
}

/// The tiles out of one band.
struct Band {
    starts: Vec<usize>,
    /// Each move's source and target, counted from the starts of their bands.
    ends: Vec<[u16; 2]>,
    weights: Vec<f64>,
}

impl Tiles {
    pub fn new(chain: Subchain<'_>) -> Self {
        let states = chain.len();
        // Two bands of the largest size take half a megabyte, which a core's own cache holds.
        let shift = (states / 8).max(1).ilog2().clamp(12, 15);
        let (count, mask) = (states.div_ceil(1 << shift), (1 << shift) - 1);
        let band = |band: usize| {
            let sources = band << shift..states.min((band + 1) << shift);
            let mut starts = vec![0; count + 1];
            sources.clone().for_each(|from| {
                chain.prefetch_positions(from);
                chain.for_each_target(
                    from,
                    #[inline(always)]
                    |to| starts[(to >> shift) + 1] += usize::from(to != from),
                )
            });
            (0..count).for_each(|tile| starts[tile + 1] += starts[tile]);
            let mut ends = memory::filled([0; 2], starts[count]);
            let mut weights = memory::filled(0.0, starts[count]);
            let mut next = starts.clone();
            for from in sources {
                chain.prefetch_positions(from);
                chain.for_each(from, |to, weight| {
                    let slot = &mut next[to >> shift];
                    (ends[*slot], weights[*slot]) =
                        ([(from & mask) as u16, (to & mask) as u16], weight);
                    *slot += 1;
                });
            }
            Band { starts, ends, weights }
        };
        Self { shift, bands: parallel::map(0..count, band) }
    }

    /// Calls `visit(own_totals, own_band, other_band)` for each band and each of `others`, on threads.
    #[inline(always)]
    fn for_each_tile<T: Summand>(
        &self,
        others: Range<usize>,
        totals: &mut [T],
        visit: impl Fn(&mut [T], usize, usize) + Sync,
    ) {
        // With many bands the tiles are thin, so a few share each reading of the other band.
        let together = (self.bands.len() / 16).clamp(1, 8);
        parallel::for_each(
            totals.chunks_mut(together << self.shift).enumerate(),
            |(group, totals)| {
                vectorised(
                    #[inline(always)]
                    || {
                        for other in others.clone() {
                            for (own, totals) in
                                (group * together..).zip(totals.chunks_mut(1 << self.shift))
                            {
                                visit(totals, own, other);
                            }
                        }
                    },
                );
            },
        );
    }

    /// Calls `visit(from, to, weight)` for the moves from one band to another.
    #[inline(always)]
    fn for_each_move(&self, from: usize, to: usize, mut visit: impl FnMut(usize, usize, f64)) {
        let Band { starts, ends, weights } = &self.bands[from];
        let span = starts[to]..starts[to + 1];
        let ((ends, last_ends), (weights, last_weights)) =
            (ends[span.clone()].as_chunks::<8>(), weights[span].as_chunks::<8>());
        for (ends, weights) in ends.iter().zip(weights) {
            // Among so many scattered accesses the processor does not fetch far enough ahead.
            prefetch(ends, 512);
            prefetch(weights, 256);
            for (&[from, to], &weight) in ends.iter().zip(weights) {
                visit(from.into(), to.into(), weight);
            }
        }
        for (&[from, to], &weight) in last_ends.iter().zip(last_weights) {
            visit(from.into(), to.into(), weight);
        }
    }

    pub fn wave(&self) -> usize {
        self.bands.len().div_ceil(WAVES) << self.shift
    }

    pub fn add_at_targets<V: Copy + Sync, T: Summand>(
        &self,
        sources: Range<usize>,
        values: &[V],
        totals: &mut [T],
        term: impl Fn(V, f64) -> T + Sync,
    ) {
        self.for_each_tile(
            sources.start >> self.shift..sources.end.div_ceil(1 << self.shift),
            totals,
            #[inline(always)]
            |totals, targets, sources| {
                let values = &values[sources << self.shift..];
                self.for_each_move(
                    sources,
                    targets,
                    #[inline(always)]
                    |from, to, weight| {
                        totals[to] = totals[to] + term(values[from], weight);
                    },
                );
            },
        );
    }

    pub fn add_at_sources<V: Copy + Sync, T: Summand>(
        &self,
        targets: Range<usize>,
        values: &[V],
        totals: &mut [T],
        term: impl Fn(V, f64) -> T + Sync,
    ) {
        self.for_each_tile(
            targets.start >> self.shift..targets.end.div_ceil(1 << self.shift),
            totals,
            #[inline(always)]
            |totals, sources, targets| {
                let values = &values[targets << self.shift..];
                self.for_each_move(
                    sources,
                    targets,
                    #[inline(always)]
                    |from, to, weight| totals[from] = totals[from] + term(values[to], weight),
                );
            },
        );
    }
}

//! The moves that steps of the chain itself are taken on, in the quickest form that fits.

use std::borrow::Cow;
use std::ops::Range;

use super::moves::{DenseMoves, Moves, Summand, most_moves};
use super::tiles::Tiles;
use crate::error::Result;
use crate::finite::model::{Subchain, WeightSource};
use crate::finite::solve::elimination::one_front;
use crate::finite::solve::problem::SolveWatch;

/// The most vectors of `f64` that an iteration holds at once.
const VECTORS: f64 = 32.0;

/// Checks that there is room to iterate on `states`, with `copies` bytes of the matrix.
pub(super) fn allow_iteration(states: usize, copies: f64, watch: &SolveWatch<'_>) -> Result<()> {
    watch.allow("the iteration", 8.0 * VECTORS * states as f64 + copies)
}

pub(super) enum ChainMoves<'a> {
    Dense(DenseMoves<'a>),
    Tiled(Tiles),
    /// Read where they are, so a matrix that is not stored stays so.
    Rows(Subchain<'a>),
}

impl<'a> ChainMoves<'a> {
    /// The moves, and a bound on how many lead into and out of one state.
    pub fn new(chain: Subchain<'a>, watch: &SolveWatch<'_>) -> Result<(Self, usize)> {
        let (states, entries) = (chain.len(), chain.weights.entries);
        allow_iteration(states, 0.0, watch)?;
        let fits = |bytes: f64| allow_iteration(states, bytes, watch).is_ok();
        let dense = |weights| (Self::Dense(DenseMoves { weights, states }), 2 * states);
        Ok(match (chain.weights.dense(), chain.weights.source) {
            (Some(weights), _) if chain.part.is_none() => dense(Cow::Borrowed(weights)),
            (Some(_), _) if fits(8.0 * (states as f64).powi(2)) => {
                dense(Cow::Owned(one_front(chain, watch)?))
            }
            // Rounding is far from mattering where steps succeed, so a crude count of moves will do.
            (None, WeightSource::Stored(_)) if fits(12.0 * entries as f64) => {
                (Self::Tiled(Tiles::new(chain)), entries)
            }
            _ => (Self::Rows(chain), most_moves(&chain, states)),
        })
    }
}

impl Moves for ChainMoves<'_> {
    fn wave(&self) -> usize {
        if let Self::Tiled(tiles) = self { tiles.wave() } else { usize::MAX }
    }

    fn add_at_targets<V: Copy + Sync, T: Summand>(
        &self,
        sources: Range<usize>,
        values: &[V],
        totals: &mut [T],
        term: impl Fn(V, f64) -> T + Sync,
    ) {
        match self {
            Self::Dense(moves) => moves.add_at_targets(sources, values, totals, term),
            Self::Tiled(moves) => moves.add_at_targets(sources, values, totals, term),
            Self::Rows(moves) => moves.add_at_targets(sources, values, totals, term),
        }
    }

    fn add_at_sources<V: Copy + Sync, T: Summand>(
        &self,
        values: &[V],
        totals: &mut [T],
        term: impl Fn(V, V, f64) -> T + Sync,
    ) {
        match self {
            Self::Dense(moves) => moves.add_at_sources(values, totals, term),
            Self::Tiled(moves) => moves.add_at_sources(values, totals, term),
            Self::Rows(moves) => moves.add_at_sources(values, totals, term),
        }
    }
}

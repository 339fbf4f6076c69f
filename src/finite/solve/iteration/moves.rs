//! The two passes over a chain's moves that an iteration needs, for each way of holding them.

use std::borrow::Cow;
use std::ops::Range;

use super::rows::{ByRows, DenseMoves, Summand};
use super::tiles::Tiles;
use crate::error::Result;
use crate::finite::model::{Sparse, Subchain, WeightSource};
use crate::finite::solve::elimination::one_front;
use crate::finite::solve::problem::{Side, SolveWatch};
use crate::linalg::double::Double;
use crate::support::memory;

/// The most vectors of `f64` that an iteration holds at once.
const VECTORS: f64 = 32.0;

/// Checks that there is room to iterate on `states`, with `copies` bytes of the matrix.
pub(super) fn allow_iteration(states: usize, copies: f64, watch: &SolveWatch<'_>) -> Result<()> {
    watch.allow("the iteration", 8.0 * VECTORS * states as f64 + copies)
}

/// The weights between different states. Terms are inlined into loops that may be vectorised.
pub(super) enum Moves<'a> {
    Dense(DenseMoves<'a>),
    Tiled(Tiles, Subchain<'a>),
    /// Read where they are, so a matrix that is not stored stays so.
    Rows(Subchain<'a>),
    /// In an order with locality, for aggregation.
    Copied(&'a Sparse),
}

impl<'a> Moves<'a> {
    /// For steps of the chain itself, in the quickest form that fits.
    pub fn of(chain: Subchain<'a>, watch: &SolveWatch<'_>) -> Result<Self> {
        let (states, entries) = (chain.len(), chain.weights.entries);
        allow_iteration(states, 0.0, watch)?;
        let fits = |bytes: f64| allow_iteration(states, bytes, watch).is_ok();
        let dense = |weights| Self::Dense(DenseMoves { weights, states });
        Ok(match (chain.weights.dense(), chain.weights.source) {
            (Some(weights), _) if chain.part.is_none() => dense(Cow::Borrowed(weights)),
            (Some(_), _) if fits(8.0 * (states as f64).powi(2)) => {
                dense(Cow::Owned(one_front(chain, watch)?))
            }
            (None, WeightSource::Stored(_)) if fits(12.0 * entries as f64) => {
                Self::Tiled(Tiles::new(chain), chain)
            }
            _ => Self::Rows(chain),
        })
    }

    /// A bound on how many moves lead into and out of one state.
    pub fn most_moves(&self) -> usize {
        match self {
            Self::Dense(moves) => 2 * moves.states,
            // Rounding is far from mattering where steps succeed, so a crude count will do.
            Self::Tiled(_, chain) => chain.weights.entries,
            Self::Rows(chain) => chain.most_moves(chain.len()),
            Self::Copied(moves) => moves.most_moves(moves.rows()),
        }
    }

    /// The number of states whose moves can be added up without the others'.
    pub fn wave(&self) -> usize {
        if let Self::Tiled(tiles, _) = self { tiles.wave() } else { usize::MAX }
    }

    /// Adds `term(values[from], weight)` to `totals[to]`, for each move from `sources`, which are
    /// whole waves.
    pub fn add_at_targets<V: Copy + Sync, T: Summand>(
        &self,
        sources: Range<usize>,
        values: &[V],
        totals: &mut [T],
        term: impl Fn(V, f64) -> T + Sync,
    ) {
        match self {
            Self::Dense(moves) => moves.add_at_targets(sources, values, totals, term),
            Self::Tiled(moves, _) => moves.add_at_targets(sources, values, totals, term),
            Self::Rows(moves) => moves.add_at_targets(sources, values, totals, term),
            Self::Copied(moves) => moves.add_at_targets(sources, values, totals, term),
        }
    }

    /// Adds `term(values[from], values[to], weight)` to `totals[from]`, for each move.
    pub fn add_at_sources<V: Copy + Sync, T: Summand>(
        &self,
        values: &[V],
        totals: &mut [T],
        term: impl Fn(V, V, f64) -> T + Sync,
    ) {
        match self {
            Self::Dense(moves) => moves.add_at_sources(values, totals, term),
            // Values in 32 digits took twice as long by tiles, where a band of them outgrows the cache.
            Self::Tiled(_, moves) | Self::Rows(moves) => moves.add_at_sources(values, totals, term),
            Self::Copied(moves) => moves.add_at_sources(values, totals, term),
        }
    }

    /// Each of so many `states`' total weight of moves.
    pub fn totals(&self, states: usize) -> Vec<Double> {
        let (nothing, mut totals) = (vec![(); states], memory::filled(Double::default(), states));
        match self {
            Self::Tiled(tiles, _) => {
                tiles.add_at_sources(0..states, &nothing, &mut totals, |(), weight| weight.into())
            }
            _ => self.add_at_sources(&nothing, &mut totals, |(), (), weight| weight.into()),
        }
        totals
    }

    /// Adds the product of the moves and the `values` of some `states`, which are whole waves and on
    /// this `side`, to `totals`.
    pub fn add_product(
        &self,
        side: Side,
        states: Range<usize>,
        values: &[f64],
        totals: &mut [f64],
    ) {
        match (side, self) {
            (Side::Left, _) => {
                self.add_at_targets(states, values, totals, |value, weight| value * weight)
            }
            (Side::Right, Self::Tiled(tiles, _)) => {
                tiles.add_at_sources(states, values, totals, |value, weight| value * weight)
            }
            (Side::Right, _) => {
                self.add_at_sources(values, totals, |_, value, weight| value * weight)
            }
        }
    }
}

//! The steps of a program. Each reads and writes numbered slots, which all have a value and an adjoint.

use std::ops::Range;
use std::sync::Arc;

use super::scalars::Scalars;
use crate::model::function::Function;
use crate::model::trace::{CustomNode, LANES, Multipliers};

/// The slots that every program has. The point's coordinates begin at `INPUTS`.
pub const ONE_SLOT: usize = 0;
pub const TOTAL_SLOT: usize = 1;
pub const INPUTS: usize = LANES;

/// The rows of a plate that are computed at a time. The tiles of a dozen batches then fit in 48 KB of
/// first-level cache.
pub const TILE: usize = 128;

/// It never changes, so threads share it. Each has its own slots.
#[derive(Default)]
pub struct Program {
    pub(super) dimension: usize,
    pub(super) steps: Vec<Step>,
    pub(super) plates: Vec<Plate>,
    /// The slots that `steps` use. Those of a plate come after them.
    pub(super) shared_slots: usize,
    pub(super) slots: usize,
    pub(super) slopes: usize,
    pub(super) outputs: Vec<(u32, f64)>,
}

/// Steps over rows that feed only the total. Since the total's adjoint is known to be 1, a tile of
/// rows can go forwards and backwards at once: the data is read once, and nothing is kept for a row.
pub struct Plate {
    pub rows: usize,
    pub steps: Vec<Step>,
    pub slots: Range<usize>,
}

/// A step that writes a run of slots writes whole [`LANES`]. The lanes beyond its rows hold rubbish,
/// but their adjoints stay zero, so they reach nothing.
pub enum Step {
    Scalars(Scalars),
    /// Adds the inner product of a run and its weights to one slot.
    Dot {
        rows: usize,
        out: usize,
        run: Source,
        weights: Source,
    },
    Gather {
        rows: usize,
        out: usize,
        first: usize,
        members: Arc<Vec<u32>>,
    },
    /// The sum of the products of pairs, added in order.
    Products {
        rows: usize,
        out: usize,
        pairs: Vec<[Source; 2]>,
    },
    Apply {
        rows: usize,
        out: usize,
        slopes: usize,
        function: Function,
        arguments: Vec<Source>,
    },
    /// The inputs are first copied to the slots just before the outputs.
    Custom {
        out: Range<usize>,
        inputs: Vec<(u32, f64)>,
        node: Arc<CustomNode>,
    },
}

/// A number for each row of a step.
#[derive(Clone)]
pub enum Source {
    Data(Multipliers),
    /// One slot, for every row.
    Slot(usize),
    /// Consecutive slots from this one, for all rows.
    Run(usize),
    /// Consecutive slots from this one, for the rows of the present tile.
    Tile(usize),
}

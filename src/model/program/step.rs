//! The steps of a program. Each reads and writes numbered slots, which all have a value and an adjoint.

use std::ops::Range;
use std::sync::Arc;

use super::gather::Gather;
use super::scalars::Scalars;
use crate::model::function::Function;
use crate::model::trace::{Column, CustomNode, LANES, Multipliers};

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
        weights: Multipliers,
    },
    Gather {
        rows: usize,
        out: usize,
        first: usize,
        members: Gather,
    },
    /// A sum of products, which are added in order.
    Products {
        rows: usize,
        out: usize,
        addends: Vec<Addend>,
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

impl Step {
    #[inline(always)]
    pub fn rows(&self) -> usize {
        match *self {
            Self::Dot { rows, .. }
            | Self::Gather { rows, .. }
            | Self::Products { rows, .. }
            | Self::Apply { rows, .. } => rows,
            Self::Scalars(_) | Self::Custom { .. } => 0,
        }
    }

    /// Marks the slots that it reads, unless they are its own or it is of scalars.
    pub fn mark_operands(&self, is_read: &mut [bool]) {
        let mut mark = |first: usize, count: usize| is_read[first..][..count].fill(true);
        let mut mark_source = |source: &Source| match *source {
            Source::Slot(slot) => mark(slot, 1),
            Source::Run(first) => mark(first, self.rows()),
            Source::Data(_) | Source::Tile(_) => {}
        };
        match self {
            Self::Scalars(_) => {}
            Self::Dot { run, .. } => mark_source(run),
            Self::Gather { first, members, .. } => {
                members.each_member(|at| mark(first + at as usize, 1))
            }
            Self::Products { addends, .. } => addends.iter().for_each(|addend| match addend {
                Addend::Pair(pair) => pair.iter().for_each(&mut mark_source),
                Addend::Column([one]) => mark_source(&Source::Slot(one.slot)),
                Addend::Columns(four) => {
                    four.iter().for_each(|one| mark_source(&Source::Slot(one.slot)))
                }
            }),
            Self::Apply { arguments, .. } => arguments.iter().for_each(mark_source),
            Self::Custom { inputs, .. } => {
                inputs.iter().for_each(|&(slot, _)| mark(slot as usize, 1))
            }
        }
    }
}

pub enum Addend {
    Pair([Source; 2]),
    Column([Coefficient; 1]),
    /// These take one pass, which makes a matrix of data times a vector twice as quick.
    Columns([Coefficient; 4]),
}

/// A slot that multiplies a column of data.
#[derive(Clone)]
pub struct Coefficient {
    pub slot: usize,
    pub column: Arc<Column>,
}

/// A number for each row of a step.
#[derive(Clone)]
pub enum Source {
    Data(Multipliers),
    /// One slot, for every row.
    Slot(usize),
    /// Consecutive slots from this one, for all rows.
    Run(usize),
    /// The run that a step of the same rows has written, which in a plate holds only the present tile.
    Tile(usize),
}

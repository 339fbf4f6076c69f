//! Where in the input a fault is.

use std::panic::Location;

/// Where in the input an [`Error`](super::Error) was found. Positions count from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Place {
    /// An argument or a setting, by name.
    #[error("{0}")]
    Named(&'static str),
    /// A position in a named list.
    #[error("entry {1} of {0}")]
    Entry(&'static str, usize),
    /// A position in a named array of any dimension.
    #[error("entry {1:?} of {0}")]
    Index(&'static str, Vec<usize>),
    /// A row and a column of a matrix, as the caller laid it out.
    #[error("the entry in row {0}, column {1}")]
    Cell(usize, usize),
    /// A row of a matrix.
    #[error("row {0}")]
    Row(usize),
    /// A column of a matrix.
    #[error("column {0}")]
    Column(usize),
    /// The transition from one state to another.
    #[error("the transition from {0} to {1}")]
    Transition(usize, usize),
    /// All the transitions out of a state.
    #[error("the row of transitions out of state {0}")]
    OutOf(usize),
    /// Part of the declaration of a model's parameter.
    #[error("{part} for the parameter {name}")]
    Parameter {
        /// The parameter's name.
        name: String,
        /// Which part, such as "the sd of a normal".
        part: &'static str,
    },
    /// Part of one of a model's observations.
    #[error("{part} in observation {index} (at {site})")]
    Observation {
        /// How many observations come before it.
        index: usize,
        /// The call that made it.
        site: &'static Location<'static>,
        /// Which part, such as "the value".
        part: &'static str,
    },
    /// The value at the start of a term that was added to a model's log density.
    #[error("added term {index} (at {site}), at the start,")]
    RawTerm {
        /// How many such terms come before it.
        index: usize,
        /// The call that added it.
        site: &'static Location<'static>,
    },
    /// A coordinate of the point where a chain starts.
    #[error("coordinate {coordinate} of the start of chain {chain}")]
    Start {
        /// The chain.
        chain: usize,
        /// The coordinate.
        coordinate: usize,
    },
    /// A coordinate of the gradient at the point where a chain is put.
    #[error("coordinate {coordinate} of the gradient at the start of chain {chain}")]
    Gradient {
        /// The chain.
        chain: usize,
        /// The coordinate.
        coordinate: usize,
    },
}

//! What the transitions show without a solve: classes, periods, distances and drifts.

mod breadth_first;
pub(super) mod diameter;
mod flow;
mod structure;
mod tarjan;

pub(crate) use self::breadth_first::{BreadthFirst, nearest_first, states_on_crossings};
pub(crate) use self::flow::{STRONG, along_drift, much_visited};
pub use self::structure::{Class, Structure};
pub(crate) use self::tarjan::{Classes, closed_class_numbers};

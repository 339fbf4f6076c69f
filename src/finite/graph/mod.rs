//! What depends only on which transitions exist: classes, periods and distances.

mod breadth_first;
pub(super) mod diameter;
mod structure;
mod tarjan;

pub(crate) use self::breadth_first::{BreadthFirst, states_on_crossings};
pub use self::structure::{Class, Structure};
pub(crate) use self::tarjan::{Classes, closed_class_numbers};

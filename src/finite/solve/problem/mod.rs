//! What is to be solved, under which limits, and how well it was.

mod system;
mod uncertainty;
mod watch;
pub(crate) use self::system::{Accuracy, Side, System};
pub(crate) use self::uncertainty::{ROUNDING, Uncertainty};
pub(crate) use self::watch::{ITEMS_A_LOOK, NEEDS_ELIMINATION, SolveWatch, Work};

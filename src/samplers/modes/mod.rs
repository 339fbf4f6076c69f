#![doc = include_str!("../../../docs/modes.md")]

mod laplace;
mod lbfgs;
mod objective;
mod search;

pub(super) use self::laplace::{Curvature, Peak, Precision};
pub(super) use self::lbfgs::Climb;
pub(super) use self::objective::Objective;
pub use self::search::{Mode, ModeSearch};

//! A distribution fitted to the target, and the moves that are proposed from it.

mod affine_map;
mod fit;
mod moves;
mod student_t;

pub(super) use self::affine_map::DENSE_LIMIT;
pub(super) use self::fit::{FittedProposal, WhitenedPoint};
pub(super) use self::moves::{MoveKind, MoveMixture};

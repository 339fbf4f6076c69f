//! The search for other modes in warm-up, and the jumps between those that it finds.

mod atlas;
mod basin;
mod jumps;
mod kernel;
mod scouts;
mod settle;
mod terrain;

pub(super) use self::atlas::hidden_mode;
pub(super) use self::kernel::{ModeJumping, ModeJumpingState};
pub(super) use self::terrain::LocalKernel;

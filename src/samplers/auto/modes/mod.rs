//! The search for modes, and the jumps between them.

mod kernel;

pub(super) use self::kernel::{ModeJumping, ModeJumpingState};

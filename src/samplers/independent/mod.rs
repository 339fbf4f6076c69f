//! Draws that need no chain: rejection and importance sampling, and weighted points.

mod importance;
mod points;
mod rejection;
mod weighted;

pub use self::importance::Importance;
pub(super) use self::points::try_collected;
pub use self::rejection::{Accepted, Rejection};
pub use self::weighted::Weighted;
pub(super) use self::weighted::to_shares;

//! Draws that need no chain: rejection and importance sampling, and weighted points.

mod importance;
mod points;
mod psis;
mod rejection;
mod weighted;

pub use self::importance::Importance;
pub(super) use self::points::try_collected;
pub use self::rejection::{Accepted, Rejection};
pub(super) use self::weighted::to_shares;
pub use self::weighted::{Estimate, Weighted};

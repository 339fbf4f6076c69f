//! Metropolis kernels that learn their proposal in warm-up, without gradients.
//!
//! The random walk and the kernel of `Auto::new` share one warm-up. The walk uses only the
//! covariance that it learns.

mod adapt;
mod approach;
mod independence;
mod proposal;
mod random_walk;

pub(super) use self::approach::approach;
pub(super) use self::independence::{IndependenceKernel, IndependenceState};
pub use self::random_walk::RandomWalkMH;

//! What every sampler is built from: the traits, the report, random numbers and the metric.

#[macro_use]
mod forward;
mod edge;
mod far_away;
mod identity;
mod jitter;
mod kernel;
mod metric;
mod position;
mod proposal;
mod report;
mod rng;
mod sampler;
pub(super) mod ziggurat;

pub(super) use self::edge::{examine_nan, examine_wall, is_cut};
pub(super) use self::far_away::{AnyDensity, far_away};
pub use self::identity::Identity;
#[cfg(feature = "serde")]
pub(crate) use self::identity::try_start;
pub(super) use self::jitter::jitter;
pub(super) use self::kernel::{Kernel, KernelOn};
pub(super) use self::metric::Metric;
pub(super) use self::position::{MetropolisChain, Position};
pub(super) use self::proposal::{Independent, Proposal, Symmetric, correction, heap_bytes};
pub use self::report::Report;
pub(super) use self::report::{
    check_coordinates, common_dimension, passes, shown, shown_with_gradient,
};
pub use self::rng::ChainRng;
pub use self::sampler::{Chain, Sampler, Steps, Tuning, Warmup};

//! Priors and likelihoods. The functions that make them are also in [`model`](super).
//!
#![doc = include_str!("../../../docs/distributions.md")]

mod arguments;
mod bounded;
mod categorical;
mod counts;
mod cumulative;
mod half;
mod joint;
mod mixture;
mod positive;
mod saddle_point;
mod symmetric;
mod traits;
mod truncated;

pub use arguments::{Argument, Domain};
pub use bounded::*;
pub use categorical::*;
pub use counts::*;
pub use cumulative::{Cumulative, Tail};
pub use half::*;
pub use joint::*;
pub use mixture::*;
pub use positive::*;
pub use symmetric::*;
pub use traits::{JointSupport, Multivariate, Support, Univariate};
pub use truncated::*;

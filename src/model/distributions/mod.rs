//! Priors and likelihoods. The functions that make them are also in [`model`](super).

mod continuous;
mod traits;

pub use continuous::*;
pub use traits::{Argument, Domain, JointSupport, Multivariate, Support, Univariate};

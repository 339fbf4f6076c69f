//! Markov chains, solved exactly or sampled.
//!
//! A chain forgets its start and settles into an equilibrium, such as market shares or PageRank:
//! [`finite`] finds it. MCMC turns that round, and builds a chain whose equilibrium is the density
//! that you want: see the [guide to sampling](sampling_guide), and [`model`] for Bayesian models.
//!
//! ```
//! use ergodic::{ndarray::array, prelude::*};
//!
//! let market = MarkovChain::from_rows(array![[0.7, 0.3], [0.4, 0.6]])?;
//! assert!((market.stationary()?[0] - 4.0 / 7.0).abs() < 1e-15);
//!
//! let sampler = Auto::new(|x: &[f64]| -0.5 * x[0] * x[0]);
//! println!("{}", Run::new().seed(1).sample(&sampler, vec![0.0])?.summary());
//! # Ok::<(), ergodic::Error>(())
//! ```

pub mod draws;
mod error;
pub mod finite;
#[cfg(feature = "serde")]
mod format;
pub mod io;
mod linalg;
pub mod model;
#[cfg(feature = "plot")]
pub mod plot;
pub mod run;
pub mod samplers;
mod support;
pub mod target;
pub mod verify;

pub use error::{Error, ModeFlaw, Place, Result};
pub use {ndarray, rand};

#[doc = include_str!("../docs/coming_from.md")]
pub mod coming_from {}

#[doc = include_str!("../docs/guarantees.md")]
pub mod guarantees {}

#[doc = include_str!("../docs/passage.md")]
pub mod passage_guide {}

#[doc = include_str!("../docs/sampling.md")]
pub mod sampling_guide {}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

/// Everything common, in one import.
pub mod prelude {
    pub use crate::draws::{Draws, Histogram, Record, Row, Summary};
    pub use crate::finite::common::*;
    pub use crate::run::{Run, Starts};
    pub use crate::samplers::modes::ModeSearch;
    pub use crate::samplers::tempering::{ParallelTempering, Prior, Smc};
    pub use crate::samplers::{
        Auto, ChainRng, Constrained, Gibbs, Hmc, Importance, LocalMetropolis, MetropolisHastings,
        Nuts, RandomWalkMH, Rejection, Report, Sampler, Slice, Weighted,
    };
    pub use crate::target::{Constraints, Fallible, GradientDensity, TargetDensity};
}

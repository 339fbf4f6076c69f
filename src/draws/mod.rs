//! Stored draws and what they say: moments, quantiles and whether the chains have converged.
//!
#![cfg_attr(feature = "csv", doc = include_str!("../../docs/draws.md"))]

mod autocorrelation;
mod centring;
mod comparison;
mod covariance;
mod derived;
mod diagnostics;
mod estimate;
mod flaw;
mod hdi;
mod histogram;
mod keys;
mod loo;
mod merge;
mod missed_tail;
mod moments;
mod names;
pub(crate) mod psis;
mod r_hat_ess;
mod record;
mod signs;
mod stored;
mod summary;
mod tails;
mod tally;
mod verdict;

pub use comparison::{Comparison, RankedModel};
pub use estimate::Estimate;
pub use flaw::Flaw;
pub use histogram::Histogram;
pub use loo::Loo;
pub use missed_tail::TailScan;
pub(crate) use moments::Running;
pub use moments::{Moments, ParameterMoments};
#[cfg(any(feature = "csv", feature = "plot"))]
pub(crate) use names::matching;
pub(crate) use record::bad_row;
pub use record::{Record, Row};
pub(crate) use signs::NECK_RISE;
pub use stored::Draws;
pub(crate) use stored::{LOG_DENSITY, zeros};
pub use summary::{ParameterSummary, Summary};
pub use tally::Tally;
pub use verdict::Verdict;
pub(crate) use verdict::{ESS_NEEDED, SLOWDOWN, Strictness};

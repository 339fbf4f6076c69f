//! Stored draws and what they say: moments, quantiles and whether the chains have converged.
//!
#![cfg_attr(feature = "csv", doc = include_str!("../../docs/draws.md"))]

mod autocorrelation;
mod centring;
mod covariance;
mod derived;
mod diagnostics;
mod flaw;
mod hdi;
mod histogram;
mod merge;
mod moments;
mod names;
mod r_hat_ess;
mod record;
mod signs;
mod stored;
mod summary;
mod tails;
mod tally;
mod verdict;

pub use flaw::Flaw;
pub use histogram::Histogram;
pub(crate) use moments::Running;
pub use moments::{Moments, ParameterMoments};
#[cfg(any(feature = "csv", feature = "plot"))]
pub(crate) use names::matching;
pub(crate) use record::bad_row;
pub use record::{Record, Row};
pub use stored::Draws;
pub(crate) use stored::{LOG_DENSITY, zeros};
pub use summary::{ParameterSummary, Summary};
pub use tally::Tally;
pub use verdict::Verdict;
pub(crate) use verdict::{ESS_NEEDED, Strictness};

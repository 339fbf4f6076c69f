#![doc = include_str!("../../../docs/tempering.md")]

mod family;
mod ladder;
mod parallel;
mod references;
mod smc;
mod tempered;

pub use parallel::ParallelTempering;
pub use references::Prior;
pub use smc::{Population, Smc, SmcProgress};
pub use tempered::Tempered;

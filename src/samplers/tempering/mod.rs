#![doc = include_str!("../../../docs/tempering.md")]

mod island;
mod ladder;
mod parallel;
mod path;
mod population;
mod prior;
mod reach;
mod replicas;
mod smc;

pub use parallel::ParallelTempering;
pub use population::Population;
pub use prior::Prior;
pub use smc::Smc;

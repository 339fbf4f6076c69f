//! The driver: chains, seeds, warm-up, threads and when to stop.
//!
#![doc = include_str!("../../docs/long_runs.md")]

#[cfg(feature = "progress-bar")]
mod bar;
#[cfg(feature = "serde")]
mod checkpoint;
mod constants;
mod ensemble;
mod fit;
mod goal;
mod pace;
mod prepared;
mod progress;
mod sample;
mod settings;
mod starts;
mod state;
mod storage;
mod threads;

pub use prepared::{OpenRun, Prepared};
pub use progress::{Progress, Stage};
pub use settings::Run;
pub use starts::Starts;

pub use crate::support::monitor::Stop;

#![doc = include_str!("../../docs/verify.md")]

mod conditional;
mod gradient;
mod invariance;
mod journeys;
mod paired;
mod secants;

pub use conditional::Number;
pub use gradient::gradient;
pub use invariance::Invariance;

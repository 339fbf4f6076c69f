//! Learns coordinates in which the target is nearly a standard normal, and samples in those.

mod kernel;
mod learn;
mod lessons;
mod map;
mod pilot;
#[cfg(test)]
mod tests;

pub(super) use self::kernel::{Reparameterised, ReparameterisedState};

//! Learns coordinates in which the target is nearly a standard normal, and samples in those.

mod kernel;
mod lessons;
mod pilot;

pub(super) use self::kernel::{Reparameterised, ReparameterisedState};

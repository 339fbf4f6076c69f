//! Coordinates in which a target is nearly a standard normal, learnt from probes of its density.
//! `Auto` samples in them, and the other samplers use them to find the tails that they have missed.

mod learn;
mod map;
mod scan;
#[cfg(test)]
mod tests;

pub(super) use self::learn::{Brief, learn, survey_cost};
pub(super) use self::map::{PulledBack, TransportMap, Workspace};
pub(super) use self::scan::scan_tails;

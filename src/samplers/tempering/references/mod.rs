//! The easy ends of a path: the caller's prior, a wide normal, and a mixture over the modes found.

mod known_modes;
mod mixture;
mod prior;
mod wide;

pub(super) use self::known_modes::{Findings, KnownModes};
pub(super) use self::mixture::NormalMixture;
pub use self::prior::Prior;
pub(super) use self::prior::{LogDensities, NearbyPosterior, OptionalPrior, Reference};
pub(super) use self::wide::{REACH, WideNormal};

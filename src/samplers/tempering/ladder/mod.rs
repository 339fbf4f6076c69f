//! Replicas at several temperatures, for any type of point and any inner sampler.

mod coldest;
mod leg;
mod spacing;

pub(super) use self::coldest::Coldest;
pub(super) use self::leg::{LadderLeg, TemperedPath};
pub(super) use self::spacing::{MOST_RUNGS, Spacing};

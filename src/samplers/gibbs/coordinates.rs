//! Updates each real coordinate from the joint density alone.

use super::update::{Phase, Update};
use crate::error::Result;
use crate::samplers::slice::Slices;
use crate::samplers::{ChainRng, Identity, Report, Sampler, Slice};
use crate::target::TargetDensity;

/// The updates of [`Gibbs::new`](super::Gibbs::new): a slice sampler of each coordinate.
#[derive(Clone, Debug)]
pub struct Coordinates<T>(pub(super) Slice<T>);

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Memory {
    /// The sweep's point differs from its own once another update has moved.
    slices: Slices,
    /// Whether the target has changed, as it does when this sweep is a block of another.
    stale: bool,
}

impl<T: TargetDensity<[f64]>> Update<Vec<f64>> for Coordinates<T> {
    type Memory = Memory;

    fn start(&self, point: &Vec<f64>, rng: &mut ChainRng, report: &mut Report) -> Result<Memory> {
        Ok(Memory { slices: self.0.start(point.clone(), rng, report)?, stale: false })
    }

    fn count(&self, memory: &Memory) -> usize {
        memory.slices.point.len()
    }

    fn forget(&self, memory: &mut Memory) {
        memory.stale = true;
    }

    fn apply(
        &self,
        index: usize,
        phase: Phase,
        point: &mut Vec<f64>,
        Memory { slices, stale }: &mut Memory,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        if std::mem::take(stale) || *point != slices.point {
            self.0.move_to(slices, point, rng, report)?;
        }
        match phase {
            // The slice sampler spreads all the coordinates at once.
            Phase::Spreading if index > 0 => {}
            Phase::Spreading => {
                self.0.spread(slices, rng, report)?;
                point.clone_from(&slices.point);
            }
            _ => self.0.update(index, phase == Phase::Warmup, slices, rng, report)?,
        }
        point[index] = slices.point[index];
        Ok(())
    }

    fn identify(&self, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        self.0.identify(point, identity)
    }

    fn describe(&self, memory: &Memory) -> Vec<String> {
        Vec::from_iter(self.0.describe(&memory.slices))
    }
}

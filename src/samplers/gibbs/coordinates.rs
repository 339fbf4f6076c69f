//! Updates each real coordinate from the joint density alone.

use super::update::{SweepPhase, Update};
use crate::draws::TailScan;
use crate::error::Result;
use crate::samplers::core::{ChainRng, Identity, Kernel, KernelOn, Report};
use crate::samplers::slice::{SliceKernel, SliceState};
use crate::target::TargetDensity;

/// The updates of [`Gibbs::new`](super::Gibbs::new): a slice sampler of each coordinate.
#[derive(Clone, Debug)]
pub struct Coordinates<T>(pub(super) T);

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CoordinateMemory {
    /// The sweep's point differs from its own once another update has moved.
    slices: SliceState,
    /// Whether the target has changed, as it does when this sweep is a block of another.
    stale: bool,
}

impl<T: TargetDensity<[f64]>> Update<Vec<f64>> for Coordinates<T> {
    type Memory = CoordinateMemory;

    fn start(
        &self,
        point: &Vec<f64>,
        _: &mut ChainRng,
        report: &mut Report,
    ) -> Result<CoordinateMemory> {
        Ok(CoordinateMemory {
            slices: SliceKernel.start(&self.0, point.clone(), report)?,
            stale: false,
        })
    }

    fn count(&self, memory: &CoordinateMemory) -> usize {
        memory.slices.point.len()
    }

    #[inline]
    fn joint<'a>(&self, memory: &'a CoordinateMemory) -> Option<(&'a [f64], f64)> {
        (!memory.stale)
            .then(|| (&memory.slices.point[..], SliceKernel::log_density(&memory.slices)))
    }

    fn forget(&self, memory: &mut CoordinateMemory) {
        memory.stale = true;
    }

    fn apply(
        &self,
        index: usize,
        phase: SweepPhase,
        point: &mut Vec<f64>,
        CoordinateMemory { slices, stale }: &mut CoordinateMemory,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        if *stale || *point != slices.point {
            SliceKernel.move_to(&self.0, slices, point, report)?;
            *stale = false;
        }
        match phase {
            // The slice sampler spreads all the coordinates at once.
            SweepPhase::Spreading if index > 0 => {}
            SweepPhase::Spreading => {
                SliceKernel.spread(&self.0, slices, rng, report)?;
                point.clone_from(&slices.point);
            }
            _ => slices.update(&self.0, index, phase == SweepPhase::Warmup, rng, report)?,
        }
        point[index] = slices.point[index];
        Ok(())
    }

    fn identify(&self, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        SliceKernel.identify(&self.0, point, identity)
    }

    fn scan_tails(
        &self,
        memory: &CoordinateMemory,
        steps: usize,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Vec<TailScan<Vec<f64>>>> {
        SliceKernel.scan_tails(&self.0, &memory.slices, steps, rng, report)
    }

    fn describe(&self, memory: &CoordinateMemory) -> Vec<String> {
        Vec::from_iter(SliceKernel.describe(&memory.slices))
    }
}

//! Slice sampling, one coordinate at a time.

mod line;
mod width;

use std::fmt;

pub(super) use self::line::{along, search};
pub(super) use self::width::SliceWidth;
use crate::draws::TailScan;
use crate::error::{Error, Result};
use crate::samplers::core::{
    ChainRng, Identity, Kernel, KernelOn, Report, Sampler, check_coordinates, examine_nan, jitter,
};
use crate::samplers::transport::scan_tails;
use crate::target::TargetDensity;

/// Draws a level under the density, and moves each coordinate in turn to a uniform point above it.
///
/// It is exact at any scale with no tuning, never rejects, and copes with walls and heavy tails.
/// Warm-up only lowers the cost, to about six evaluations a coordinate. It is slow where coordinates
/// depend strongly on each other.
///
/// [`Gibbs::new`](super::Gibbs::new) makes the same moves, as a sweep that takes other updates too.
///
/// # Example
///
/// ```
/// use ergodic::prelude::*;
/// use ergodic::samplers::Slice;
///
/// let waiting = |x: &[f64]| if x[0] > 0.0 { -x[0] / 1e9 } else { f64::NEG_INFINITY };
/// let draws = Run::new().seed(1).sample(&Slice::new(waiting), vec![1.0])?;
/// assert!((draws.summary()[0].mean / 1e9 - 1.0).abs() < 0.2);
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// Neal (2003), "Slice sampling", Annals of Statistics 31.
#[doc(alias("slice sampling"))]
#[derive(Clone)]
pub struct Slice<T> {
    target: T,
}

impl<T: TargetDensity<[f64]>> Slice<T> {
    /// A slice sampler of `target`.
    pub fn new(target: T) -> Self {
        Self { target }
    }
}

impl<T: TargetDensity<[f64]>> Sampler for Slice<T> {
    type Point = Vec<f64>;
    type State = SliceState;

    forward_sampler!(self => SliceKernel.on(&self.target));
}

impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slice").finish_non_exhaustive()
    }
}

/// Slice samples each coordinate in turn.
pub(super) struct SliceKernel;

/// One chain of a [`Slice`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SliceState {
    pub(super) point: Vec<f64>,
    log_density: f64,
    widths: Vec<SliceWidth>,
}

impl SliceState {
    /// Moves one coordinate.
    #[inline]
    pub(super) fn update(
        &mut self,
        target: &impl TargetDensity<[f64]>,
        index: usize,
        tunes: bool,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let Self { point, log_density, widths } = self;
        let (origin, height) = (point[index], *log_density);
        let at = |x: &[f64]| {
            let nans = report.tally.nans;
            let there = report.evaluate(target, x)?;
            if report.tally.nans > nans {
                let mut line = x.to_vec();
                examine_nan((&[origin], height), &[x[index]], report, |value, report| {
                    line[index] = value[0];
                    report.evaluate(target, line.as_slice())
                })?;
            }
            Ok(there)
        };
        let moved = along(point, index, log_density, widths[index].get(), rng, at)?;
        if tunes { widths[index].observe(moved, report.chain, index) } else { Ok(()) }
    }
}

impl Kernel for SliceKernel {
    type Point = Vec<f64>;
    type State = SliceState;

    #[inline]
    fn point(slices: &SliceState) -> &Vec<f64> {
        &slices.point
    }

    #[inline]
    fn log_density(slices: &SliceState) -> f64 {
        slices.log_density
    }

    fn coordinates(slices: &SliceState) -> Option<&[f64]> {
        Some(&slices.point)
    }

    fn describe(&self, slices: &SliceState) -> Option<String> {
        let widths = slices.widths.iter().map(|width| width.get());
        let (least, most) = (widths.clone().reduce(f64::min)?, widths.reduce(f64::max)?);
        Some(format!(
            "Slice sampling of each coordinate, with widths from {least:.1e} to {most:.1e}."
        ))
    }
}

impl<T: TargetDensity<[f64]>> KernelOn<T> for SliceKernel {
    fn start(&self, target: &T, point: Vec<f64>, report: &mut Report) -> Result<SliceState> {
        check_coordinates(&point, report.chain)?;
        report.reserve((8 + size_of::<SliceWidth>()) as f64 * point.len() as f64);
        let log_density = report.evaluate_start(target, point.as_slice())?;
        Ok(SliceState { widths: vec![SliceWidth::new(); point.len()], point, log_density })
    }

    #[inline]
    fn step(
        &self,
        target: &T,
        slices: &mut SliceState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        (0..slices.point.len()).try_for_each(|i| slices.update(target, i, false, rng, report))
    }

    fn tune(
        &self,
        target: &T,
        slices: &mut SliceState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        (0..slices.point.len()).try_for_each(|i| slices.update(target, i, true, rng, report))
    }

    fn move_to(
        &self,
        target: &T,
        slices: &mut SliceState,
        point: &Vec<f64>,
        report: &mut Report,
    ) -> Result<()> {
        Error::check_length("the point", slices.point.len(), point.len())?;
        slices.log_density = report.evaluate_start(target, point.as_slice())?;
        slices.point.clone_from(point);
        Ok(())
    }

    fn spread(
        &self,
        target: &T,
        slices: &mut SliceState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        jitter(&mut slices.point, rng, |x| report.evaluate(target, x))?;
        slices.log_density = report.evaluate_start(target, slices.point.as_slice())?;
        Ok(())
    }

    fn scan_tails(
        &self,
        target: &T,
        slices: &SliceState,
        steps: usize,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Vec<TailScan<Vec<f64>>>> {
        let density = &|x: &[f64], _: &mut [f64]| target.try_log_density(x);
        scan_tails((self, target), (density, false), (slices, steps), rng, report)
    }

    fn identify(&self, target: &T, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        identity.locate(point);
        identity.setting("slice");
        identity.evaluate(target, point.as_slice()).map(drop)
    }
}

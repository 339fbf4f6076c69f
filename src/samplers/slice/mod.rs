//! Slice sampling, one coordinate at a time.

mod chain;
mod line;

use std::fmt;

pub(super) use self::chain::Slices;
pub(super) use self::line::{along, search};
use super::report::check_coordinates;
use super::spread::scatter;
use super::{ChainRng, Identity, Report, Sampler};
use crate::error::{Error, Result};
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
#[derive(Clone)]
pub struct Slice<T> {
    target: T,
}

impl<T: TargetDensity<[f64]>> Slice<T> {
    /// A slice sampler of `target`.
    pub fn new(target: T) -> Self {
        Self { target }
    }

    /// Moves one coordinate.
    #[inline]
    pub(super) fn update(
        &self,
        index: usize,
        tunes: bool,
        Slices { point, log_density, widths }: &mut Slices,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let at = |x: &[f64]| report.evaluate(&self.target, x);
        let moved = along(point, index, log_density, widths[index].get(), rng, at, |own| own)?;
        if tunes { widths[index].observe(moved, report.chain, index) } else { Ok(()) }
    }
}

impl<T: TargetDensity<[f64]>> Sampler for Slice<T> {
    type Point = Vec<f64>;
    type State = Slices;

    fn start(&self, point: Vec<f64>, _: &mut ChainRng, report: &mut Report) -> Result<Slices> {
        check_coordinates(&point, report.chain)?;
        Ok(Slices::new(report.evaluate_start(&self.target, point.as_slice())?, point))
    }

    #[inline]
    fn step(&self, slices: &mut Slices, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        (0..slices.point.len()).try_for_each(|index| self.update(index, false, slices, rng, report))
    }

    #[inline]
    fn point<'a>(&self, slices: &'a Slices) -> &'a Vec<f64> {
        &slices.point
    }

    fn tune(&self, slices: &mut Slices, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        (0..slices.point.len()).try_for_each(|index| self.update(index, true, slices, rng, report))
    }

    fn move_to(
        &self,
        slices: &mut Slices,
        point: &Vec<f64>,
        _: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        Error::check_length("the point", slices.point.len(), point.len())?;
        slices.log_density = report.evaluate_start(&self.target, point.as_slice())?;
        slices.point.clone_from(point);
        Ok(())
    }

    fn spread(&self, slices: &mut Slices, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        scatter(&mut slices.point, rng, |x| report.evaluate(&self.target, x))?;
        slices.log_density = report.evaluate_start(&self.target, slices.point.as_slice())?;
        Ok(())
    }

    fn identify(&self, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        identity.setting("slice");
        identity.evaluate(&self.target, point.as_slice()).map(drop)
    }

    fn describe(&self, slices: &Slices) -> Option<String> {
        let widths = slices.widths.iter().map(|width| width.get());
        let (least, most) = (widths.clone().reduce(f64::min)?, widths.reduce(f64::max)?);
        Some(format!(
            "Slice sampling of each coordinate, with widths from {least:.1e} to {most:.1e}."
        ))
    }
}

impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slice").finish_non_exhaustive()
    }
}

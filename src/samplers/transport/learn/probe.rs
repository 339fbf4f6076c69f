//! Asks the target about points of our choosing, in the coordinates learnt so far.

use std::cell::{Cell, RefCell};

use crate::error::Result;
use crate::samplers::core::{AnyDensity, Report, far_away};
use crate::samplers::modes::Objective;
use crate::samplers::transport::map::{Layer, TransportMap, Workspace};

/// Each panic prints a message, so after this many the probes ask nothing more.
const MOST_PANICS: usize = 8;

pub(super) struct Probe<'a> {
    density: &'a AnyDensity<'a>,
    report: &'a mut Report,
    pub has_gradient: bool,
    work: RefCell<Workspace>,
    pub map: TransportMap,
    /// Where the chains have been, in the order of their log densities.
    pub pilot: Vec<Vec<f64>>,
    /// How many values and gradients have been asked for.
    pub questions: usize,
    pub panics: Cell<usize>,
}

impl<'a> Probe<'a> {
    pub fn new(
        density: &'a AnyDensity<'a>,
        has_gradient: bool,
        pilot: Vec<Vec<f64>>,
        report: &'a mut Report,
    ) -> Self {
        let (work, map, panics) = Default::default();
        Self { density, report, has_gradient, work, map, pilot, questions: 0, panics }
    }

    /// A typical point, through which the probes pass.
    pub fn base(&self) -> &Vec<f64> {
        &self.pilot[self.pilot.len() / 2]
    }

    /// About `count` points, spread evenly through the pilot.
    pub fn some_points(&self, count: usize) -> Vec<Vec<f64>> {
        let spacing = self.pilot.len().div_ceil(count);
        self.pilot.iter().skip(spacing / 2).step_by(spacing).cloned().collect()
    }

    /// The mean and standard deviation of a function of the pilot's points.
    pub fn moments(&self, of: impl Fn(&[f64]) -> f64) -> [f64; 2] {
        let count = self.pilot.len() as f64;
        let mean = self.pilot.iter().map(|point| of(point) / count).sum::<f64>();
        let length = self.pilot.iter().fold(0.0, |length, point| (of(point) - mean).hypot(length));
        [mean, length / count.sqrt()]
    }

    /// The least and the greatest of such a function.
    pub fn range(&self, of: impl Fn(&[f64]) -> f64) -> [f64; 2] {
        let values = self.pilot.iter().map(|point| of(point));
        values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| [low.min(x), high.max(x)])
    }

    /// Changes coordinates once more. Points on a wall are dropped, unless that would leave none.
    pub fn push(&mut self, layer: Layer) {
        let mut pilot = std::mem::take(&mut self.pilot);
        let coordinates = layer.coordinates();
        let (mut kept, mut dropped) = (Vec::new(), Vec::new());
        for mut point in pilot.drain(..) {
            let before: Vec<f64> = coordinates.iter().map(|&i| point[i]).collect();
            layer.invert(&mut point);
            if coordinates.iter().all(|&i| point[i].is_finite()) {
                kept.push(point);
            } else {
                coordinates.iter().zip(before).for_each(|(&i, x)| point[i] = x);
                dropped.push(point);
            }
        }
        if kept.is_empty() {
            self.pilot = dropped;
        } else {
            self.pilot = kept;
            self.map.push(layer);
        }
    }

    /// The log density, which is NaN if it fails, panics or is +∞.
    pub fn level(&mut self, point: &[f64]) -> Result<f64> {
        self.ask(|objective| objective.read(point, &mut objective.buffer(point.len())))
    }

    /// The log density, if it is finite.
    pub fn value(&mut self, point: &[f64]) -> Result<Option<f64>> {
        Ok(Some(self.level(point)?).filter(|level| level.is_finite()))
    }

    /// The same, if the slopes along the `wanted` coordinates are finite too. It writes at least those
    /// to `gradient`. Each comes with its conditional standard deviation, for finite differences.
    pub fn gradient(
        &mut self,
        point: &[f64],
        wanted: impl Iterator<Item = (usize, f64)>,
        gradient: &mut [f64],
    ) -> Result<Option<f64>> {
        self.ask(|objective| {
            let has_gradient = objective.has_gradient;
            let here = objective.read(point, if has_gradient { gradient } else { &mut [] })?;
            if !here.is_finite() {
                return Ok(None);
            }
            let mut moved = if has_gradient { Vec::new() } else { point.to_vec() };
            for (i, sd) in wanted {
                if !has_gradient {
                    gradient[i] = objective.partial(&mut moved, here, i, sd)?.unwrap_or(f64::NAN);
                }
                if !gradient[i].is_finite() {
                    return Ok(None);
                }
            }
            Ok(Some(here))
        })
    }

    /// Puts one `question` to the density in the coordinates learnt so far.
    fn ask<R>(&mut self, question: impl FnOnce(&mut Objective<'_>) -> R) -> R {
        let Self { density, report, has_gradient, work, map, panics, .. } = self;
        let mapped = |x: &[f64], slopes: &mut [f64]| {
            map.evaluate(x, slopes, &mut work.borrow_mut(), *density)
        };
        let density = &|point: &[f64], gradient: &mut [f64]| {
            let level = (panics.get() < MOST_PANICS).then(|| far_away(&mapped, point, gradient));
            panics.update(|count| count + usize::from(level == Some(None)));
            level.flatten().unwrap_or(f64::NAN)
        };
        self.questions += 1;
        question(&mut Objective { density, has_gradient: *has_gradient, report })
    }
}

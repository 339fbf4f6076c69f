//! Asks the target about points of our choosing, in the coordinates learnt so far.

use std::cell::RefCell;

use crate::error::Result;
use crate::samplers::auto::coordinates::map::{Layer, TransportMap, Workspace};
use crate::samplers::core::{AnyDensity, Report, far_away};

/// The step of a forward difference, in conditional standard deviations. Its bias is half of this,
/// and its rounding error about 1e-12 times the log density.
const DIFFERENCE: f64 = 1e-4;

/// Each panic prints a message, so after this many the probes ask nothing more.
const MOST_PANICS: usize = 8;

pub(super) struct Probe<'a> {
    density: &'a AnyDensity<'a>,
    report: &'a mut Report,
    /// For a gradient that nobody wants. It is empty if the density has none.
    spare: Vec<f64>,
    work: RefCell<Workspace>,
    pub map: TransportMap,
    /// Where the chains have been, in the order of their log densities.
    pub pilot: Vec<Vec<f64>>,
    /// How many values and gradients have been asked for.
    pub questions: usize,
    pub panics: usize,
}

impl<'a> Probe<'a> {
    pub fn new(
        density: &'a AnyDensity<'a>,
        has_gradient: bool,
        pilot: Vec<Vec<f64>>,
        report: &'a mut Report,
    ) -> Self {
        let spare = vec![0.0; if has_gradient { pilot[0].len() } else { 0 }];
        let (work, map) = Default::default();
        Self { density, report, spare, work, map, pilot, questions: 0, panics: 0 }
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
        self.questions += 1;
        let mut spare = std::mem::take(&mut self.spare);
        let level = self.evaluate(point, &mut spare);
        self.spare = spare;
        level
    }

    /// The log density, if it is finite.
    pub fn value(&mut self, point: &[f64]) -> Result<Option<f64>> {
        Ok(Some(self.level(point)?).filter(|level| level.is_finite()))
    }

    /// The same, if the slopes along the `wanted` coordinates are finite too. It writes at least those
    /// to `gradient`. Each comes with its conditional standard deviation, for finite differences.
    pub fn gradient(
        &mut self,
        point: &mut [f64],
        wanted: impl Iterator<Item = (usize, f64)>,
        gradient: &mut [f64],
    ) -> Result<Option<f64>> {
        self.questions += 1;
        let has_gradient = !self.spare.is_empty();
        let here = self.evaluate(point, if has_gradient { gradient } else { &mut [] })?;
        if !here.is_finite() {
            return Ok(None);
        }
        for (i, sd) in wanted {
            if !has_gradient {
                let origin = point[i];
                point[i] += DIFFERENCE * sd;
                let (there, step) = (self.evaluate(point, &mut [])?, point[i] - origin);
                point[i] = origin;
                gradient[i] = (there - here) / step;
            }
            if !gradient[i].is_finite() {
                return Ok(None);
            }
        }
        Ok(Some(here))
    }

    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> Result<f64> {
        if self.panics >= MOST_PANICS {
            return Ok(f64::NAN);
        }
        let (map, work, density) = (&self.map, &self.work, self.density);
        let level = far_away(
            &|x, gradient| map.evaluate(x, gradient, &mut work.borrow_mut(), density),
            point,
            gradient,
        );
        self.panics += usize::from(level.is_none());
        self.report.tally.evaluations += 1;
        self.report.check_interrupted().map(|()| level.unwrap_or(f64::NAN))
    }
}

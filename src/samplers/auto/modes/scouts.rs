//! Scouts: points far from the known modes, and climbs from the most promising of them.
//!
//! They go out in shells of one scale. On a normal mode the density at a scout is as predicted, which
//! dismisses it for one evaluation. Of the others in a shell the highest climbs, until it is plainly
//! heading for a known top, or reaches a new one.

use std::f64::consts::TAU;

use rand::RngExt;

use super::basin::{Basin, Frame, Visit, nearest};
use super::terrain::Terrain;
use crate::error::Result;
use crate::linalg::vector::{add_scaled, dot};
use crate::samplers::core::{ChainRng, ziggurat};
use crate::samplers::modes::{Climb, Curvature, Objective, Peak, Precision};

/// The range of a shell's scale, in standard deviations of each coordinate. Nearer scouts would only
/// meet what the chains do. Further ones cost more climbing, and can make an ODE very stiff.
const NEAREST: f64 = 2.0;
const FARTHEST: f64 = 32.0;

/// In few dimensions the scouts go further, until they are this far away in all.
const FARTHEST_IN_ALL: f64 = 100.0;

/// The scouts of a shell, which cost about as much as a climb with a gradient.
const SHELL: usize = 16;

/// A scout whose log density is this near to a normal mode's belongs to that mode.
const AS_PREDICTED: f64 = 1.0;

/// Once a climb knows the curvature, a top that is more than so many of its steps ahead is not where it
/// is heading: it is about to reach a nearer one. On a quartic the top is about four steps ahead.
const MOST_STEPS_AHEAD: f64 = 10.0;

/// A climb ends at this gain in log density, or after so many steps.
const TOLERANCE: f64 = 1e-3;
const MOST_STEPS: usize = 200;

/// The rounds and the steps in which a new top must prove to be a peak.
const EFFORT: (usize, usize) = (4, 100);

/// The most evaluations or dimensions for which a new top's curvature is measured.
const MOST_FOR_CURVATURE: f64 = 6_000.0;
const CURVED_DIMENSIONS: usize = 1_000;

/// Rounding can end a climb where a standard deviation is under this share of the caller's numbers: it
/// moves the log density of 1,000 coordinates by a tenth of the tolerance. So many axes are tried.
const BLURRED: f64 = 1e5 * f64::EPSILON;
const TRIED_AXES: usize = 16;

/// Two places are in one mode unless the log density between them dips by this much.
pub(super) const VALLEY: f64 = 1.0;

/// Where the scouts go.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Shells {
    /// Where the kernel was started, which is often amid the modes.
    pub start: Vec<f64>,
    /// Shifts the sequence of scales, so that each seed has its own.
    pub offset: f64,
    /// The largest scale that is left, once the density has panicked.
    pub reach: Option<f64>,
}

/// Where a climb ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Landing {
    In(usize),
    Unknown,
}

/// One chain's scouts, and the modes that they know.
pub(super) struct Scouts<'s, 'a> {
    pub basins: &'s mut Vec<Basin>,
    pub terrain: &'s Terrain<'a>,
    pub objective: Objective<'a>,
    /// The count of evaluations at which to stop.
    pub limit: u64,
    /// The mode around which the present shell lies, unless that lies amid several.
    pub origin: Option<usize>,
    /// Whether they climb from where chains are, so that none may be dismissed by its heading alone.
    pub are_chains: bool,
}

/// The scouts of one scale.
struct Shell {
    points: Vec<Vec<f64>>,
    scale: f64,
    /// Whether it lies amid the modes, and not around one.
    is_amid: bool,
}

impl Shells {
    pub fn is_exhausted(&self) -> bool {
        self.reach.is_some_and(|reach| reach < NEAREST)
    }

    /// Shell `number`, in the shape of `host`.
    fn shell(&self, number: usize, host: &Frame, tops: &[&[f64]], rng: &mut ChainRng) -> Shell {
        // Multiples of the golden ratio fill a range evenly, wherever they stop.
        let share = (self.offset + number as f64 * 0.618_033_988_749_895).fract();
        let (dimension, reach) = (host.centre.len(), self.reach.unwrap_or(f64::INFINITY));
        let white = |rng: &mut ChainRng| (0..dimension).map(|_| ziggurat::draw(rng)).collect();

        let count = if dimension == 1 { 2 } else { SHELL };

        // Modes tend to be as far from each other as from the start, so some shells fill that space.
        let (centre, extent) = self.extent(host, tops);
        let farthest = FARTHEST.max(FARTHEST_IN_ALL / (dimension as f64).sqrt()).min(reach);
        let (period, limit) = if tops.len() > 1 { (2, reach) } else { (4, farthest) };
        if number % period == 1 && extent > NEAREST {
            let scale = (extent * (1.0 + share)).min(limit);
            let points = (0..count).map(|_| host.beside(&centre, scale, white(rng))).collect();
            return Shell { points, scale, is_amid: true };
        }

        let scale = NEAREST * (farthest / NEAREST).powf(share);
        let turn = rng.random::<f64>();
        let scout = |index: usize| {
            let mut direction: Vec<f64> = white(rng);
            // Even angles leave no gap in a plane, where a narrow mode can still be found.
            match &mut direction[..] {
                [x, y, ..] => {
                    let (sine, cosine) = (TAU * (turn + index as f64) / count as f64).sin_cos();
                    (*x, *y) = (x.hypot(*y) * cosine, x.hypot(*y) * sine);
                }
                line => line.fill(2.0 * index as f64 - 1.0),
            }
            let stretch = (dimension as f64 / dot(&direction, &direction)).sqrt();
            host.beside(&host.centre, scale * stretch, direction)
        };
        Shell { points: (0..count).map(scout).collect(), scale, is_amid: false }
    }

    /// The mean of the start and the `tops`, or of the tops alone if there are several, and their
    /// spread about it in each coordinate of `frame`.
    fn extent(&self, frame: &Frame, tops: &[&[f64]]) -> (Vec<f64>, f64) {
        let places = if tops.len() > 1 { tops } else { &[tops[0], &self.start] };
        let (mut centre, count) = (vec![0.0; self.start.len()], places.len() as f64);
        places.iter().for_each(|place| add_scaled(&mut centre, count.recip(), place));
        let squares: f64 = places.iter().map(|place| frame.squared_distance(&centre, place)).sum();
        let extent = (squares / ((count - 1.0) * centre.len() as f64)).sqrt();
        if tops.len() == 1 && extent > FARTHEST {
            // A start that is very far off says nothing, but that the scouts should go far.
            return (frame.centre.clone(), extent);
        }
        (centre, extent)
    }
}

impl Scouts<'_, '_> {
    pub fn is_spent(&self) -> bool {
        self.objective.evaluations() >= self.limit
    }

    /// Sends out shell `number`, around one of the `hosts`.
    pub fn send(
        &mut self,
        shells: &mut Shells,
        number: usize,
        hosts: &[usize],
        rng: &mut ChainRng,
    ) -> Result<()> {
        let host = hosts[rng.random_range(0..hosts.len())];
        // Around a lone host, light peaks show how far the target is rugged.
        let is_shown = |k: &usize| hosts.contains(k) || hosts.len() == 1 && self.basins[*k].is_peak;
        let shown = (0..self.basins.len()).filter(is_shown);
        let tops: Vec<&[f64]> = shown.map(|k| &*self.basins[k].top.point).collect();
        let Shell { points, scale, is_amid } =
            shells.shell(number, &self.basins[host].frame, &tops, rng);
        self.origin = (!is_amid).then_some(host);
        let (mut best, mut gradient) = (None::<Visit>, self.objective.buffer(shells.start.len()));
        for point in points {
            if self.is_spent() || self.terrain.has_panicked.get() {
                break;
            }
            let level = self.objective.level(&point, &mut gradient)?;
            let explains = |basin: &Basin| {
                (basin.top.level - basin.normal_drop(&point) - level).abs() < AS_PREDICTED
            };
            if let Some(basin) = self.basins.iter().position(explains) {
                self.hit(basin);
            } else if level > best.as_ref().map_or(f64::NEG_INFINITY, |best| best.level) {
                best = Some(Visit { point, level });
            }
        }
        if let Some(best) = best.filter(|_| !self.is_spent()) {
            self.climb(best.point, host)?;
        }
        // Each panic prints a message, so the scouts soon keep away from them all.
        if self.terrain.has_panicked.take() {
            shells.reach = Some(0.5 * scale);
        }
        Ok(())
    }

    /// Climbs from `point` on the axes of mode `host`, and records the mode where that ends.
    pub fn climb(&mut self, point: Vec<f64>, host: usize) -> Result<Landing> {
        let Frame { centre, metric, spread, .. } = self.basins[host].frame.clone();
        let stride = spread * self.basins[host].frame.squared_distance(&centre, &point).sqrt();
        let mut climb = Climb::start(&mut self.objective, point, &metric, stride, TOLERANCE)?;
        let mut is_promising = false;
        for _ in 0..MOST_STEPS {
            if !climb.level.is_finite() || self.terrain.has_panicked.get() {
                return Ok(Landing::Unknown);
            }
            let near = self.nearest(&climb.point);
            let basin = &self.basins[near];
            let steps = if climb.knows_curvature() { MOST_STEPS_AHEAD } else { f64::INFINITY };
            if climb.level < basin.top.level
                && basin.lies_along(&climb.point, &climb.heading, steps)
                && !(self.are_chains && self.has_valley((&climb.point, climb.level), near)?)
            {
                return Ok(self.hit(near));
            }
            if climb.is_over {
                break;
            }
            if self.is_spent() && !is_promising {
                // Only a climb that has come to the foot of another mode may overrun the budget.
                is_promising = !self.is_too_low(climb.level)
                    && self.has_valley((&climb.point, climb.level), near)?;
                if !is_promising {
                    return Ok(Landing::Unknown);
                }
            }
            climb.advance(&mut self.objective)?;
        }
        if !climb.is_over && self.is_too_low(climb.level) {
            return Ok(Landing::Unknown);
        }
        let near = self.nearest(&climb.point);
        if self.covering(&climb.point).is_none()
            && !self.has_valley((&climb.point, climb.level), near)?
        {
            return Ok(self.hit(near));
        }
        let mut found = Basin::at(Visit { point: climb.point, level: climb.level }, metric, false);
        if self.covering(&found.top.point).is_none() && !self.is_too_low(found.top.level) {
            found.is_peak = climb.is_over;
            let is_unproved = !measure_peak(&mut found, &mut self.objective)? && !self.are_chains;
            if is_unproved && self.is_blurred(&found) && !self.is_blurred(&self.basins[host]) {
                return Ok(Landing::Unknown);
            }
        }
        Ok(match self.covering(&found.top.point) {
            Some(known) => self.hit(known),
            None => {
                self.basins.push(Basin { has_chains: self.are_chains, ..found });
                Landing::In(self.basins.len() - 1)
            }
        })
    }

    fn hit(&mut self, basin: usize) -> Landing {
        self.basins[basin].hits += usize::from(self.origin != Some(basin));
        Landing::In(basin)
    }

    fn nearest(&self, point: &[f64]) -> usize {
        match self.basins.len() {
            1 => 0,
            _ => nearest(self.basins.iter().map(|basin| &basin.frame), point),
        }
    }

    fn covering(&self, point: &[f64]) -> Option<usize> {
        self.basins.iter().position(|basin| basin.covers(point))
    }

    /// Whether a mode at this level would be negligible, even if 1,000 times wider in every
    /// coordinate than the highest.
    fn is_too_low(&self, level: f64) -> bool {
        let depth = 20.0 + 7.0 * self.basins[0].top.point.len() as f64;
        self.basins.iter().any(|basin| level < basin.top.level - depth)
    }

    /// Whether rounding blurs a top, as it does deep in a neck that a map has widened.
    fn is_blurred(&self, Basin { top, frame, .. }: &Basin) -> bool {
        let (natural, dimension) = ((self.terrain.natural_point)(&top.point), top.point.len());
        (0..dimension).step_by(dimension.div_ceil(TRIED_AXES)).any(|index| {
            let axis = (0..dimension).map(|i| f64::from(i == index)).collect();
            let beside = (self.terrain.natural_point)(&frame.beside(&top.point, 1.0, axis));
            natural.iter().zip(beside).all(|(x, moved)| (moved - x).abs() <= BLURRED * x.abs())
        })
    }

    /// Whether the density dips on the straight way from a point to the top of mode `basin`.
    fn has_valley(&mut self, (point, level): (&[f64], f64), basin: usize) -> Result<bool> {
        let top = &self.basins[basin].top;
        dips_below(level.min(top.level) - VALLEY, [point, &top.point], &mut self.objective)
    }
}

/// Whether the log density falls below a `level` on the straight way between two points.
pub(super) fn dips_below(
    level: f64,
    [from, to]: [&[f64]; 2],
    objective: &mut Objective<'_>,
) -> Result<bool> {
    let mut gradient = objective.buffer(from.len());
    for share in [0.5, 0.25, 0.75, 0.1, 0.9] {
        let between: Vec<_> =
            from.iter().zip(to).map(|(from, to)| from + share * (to - from)).collect();
        if objective.level(&between, &mut gradient)? < level {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the curvature of a mode is worth its cost, once a second mode has been seen.
pub(super) fn can_measure(dimension: usize, has_gradient: bool) -> bool {
    dimension <= CURVED_DIMENSIONS && Curvature::cost(dimension, has_gradient) <= MOST_FOR_CURVATURE
}

/// Gives `basin` its exact top and the curvature there, and returns whether it could.
pub(super) fn measure_peak(basin: &mut Basin, objective: &mut Objective<'_>) -> Result<bool> {
    let (point, metric) = (basin.top.point.clone(), &basin.frame.metric);
    if !can_measure(point.len(), objective.has_gradient) {
        return Ok(false);
    }
    match Peak::find(objective, point, Some(metric), EFFORT)? {
        Ok(Peak { point, level, metric }) => {
            *basin = Basin {
                hits: basin.hits,
                has_chains: basin.has_chains,
                ..Basin::at(Visit { point, level }, metric, true)
            };
        }
        Err(_) => basin.is_peak = false,
    }
    Ok(basin.is_peak)
}

/// The mode in which the chains made these `draws`, for at most about `budget` evaluations. `None` if
/// they have not moved.
pub(super) fn survey(
    draws: &[Visit],
    objective: &mut Objective<'_>,
    budget: f64,
) -> Result<Option<Basin>> {
    /// Beyond this dimension the time of a dense metric would show in an easy run.
    const DENSE_LIMIT: usize = 128;

    let Some(moments) = Frame::of_moments(draws) else { return Ok(None) };
    let (dimension, limit) = (moments.centre.len(), objective.evaluations() + budget as u64);
    let level = objective.level(&moments.centre, &mut objective.buffer(dimension))?;
    let higher = |best: Visit, at: &Visit| if at.level > best.level { at.clone() } else { best };
    let mut top = draws.iter().fold(Visit { point: moments.centre.clone(), level }, higher);

    let cost = Curvature::cost(dimension, objective.has_gradient) as u64;
    let (mut metric, mut is_definite) = (moments.metric.clone(), None);
    // Where the density is not concave among the draws, it may still be so at the top.
    for _ in 0..2 {
        if dimension <= DENSE_LIMIT && objective.evaluations() + cost <= limit {
            let found =
                Curvature::measure(objective, (&top.point, top.level), &metric, Precision::Rough)?;
            let found = found.ok().filter(|found| found.is_definite);
            is_definite = Some(found.is_some());
            metric = found.map_or(metric, |found| found.metric);
        }
        let mut climb = Climb::start(objective, top.point, &metric, f64::MAX, TOLERANCE)?;
        for _ in 0..MOST_STEPS {
            // One step takes it to the top of a normal.
            if !climb.is_over {
                climb.advance(objective)?;
            }
            if climb.is_over || objective.evaluations() >= limit {
                break;
            }
        }
        top = Visit { point: climb.point, level: climb.level };
        if is_definite != Some(false) {
            break;
        }
    }
    let mut basin = Basin::at(top, metric, is_definite != Some(false));
    basin.fit(draws, moments, is_definite == Some(true));
    Ok(Some(basin))
}

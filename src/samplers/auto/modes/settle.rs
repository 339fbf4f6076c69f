//! Tunes the local kernel in one mode, and measures how well chains would jump there.

use std::sync::Arc;

use super::basin::{Basin, Frame, Visit, nearest};
use super::scouts::{can_measure, measure_peak};
use super::terrain::{Ground, Terrain, TerrainKernel};
use crate::error::{Error, Result};
use crate::samplers::core::{ChainRng, Report, Tuning, Warmup};
use crate::samplers::modes::Objective;

/// The chains that warm up in each mode.
const SETTLERS: usize = 2;

/// Their warm-up ends here, if the kernel has not ended it.
const MOST_STEPS: usize = 20_000;

/// The draws that each then makes, for the mode's shape and weight. Chosen by hand.
const DRAWS: usize = 64;

/// A mode, with a kernel that is tuned to it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Settlement<State> {
    pub basin: Basin,
    /// Its top, in the caller's coordinates.
    pub natural: Vec<f64>,
    pub states: Arc<Vec<State>>,
    draws: Arc<Vec<Visit>>,
    /// The bytes that a state needs.
    pub bytes: f64,
    /// Whether the chains were in it before the search.
    pub is_home: bool,
    /// How often a jump between it and the heaviest mode passes, from 0 to ½.
    pub overlap: f64,
}

/// Steps that are this far apart give draws that differ, in a chain that took so many to warm up.
pub(super) fn spacing(steps: usize) -> usize {
    1 + steps / (4 * DRAWS)
}

impl<State> Settlement<State> {
    /// Whether it is neither a peak nor where the chains were.
    pub fn is_doubtful(&self) -> bool {
        !self.basin.is_peak && !self.is_home
    }

    /// Warms up new chains in mode `number`. `None` if they cannot move, nothing confines them, or they
    /// take over `most_evaluations`.
    pub fn found<K: TerrainKernel<State = State>>(
        kernel: &K,
        (basins, number, typical): (&[Basin], usize, Option<&[f64]>),
        most_evaluations: f64,
        terrain: &Terrain<'_>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Option<Self>> {
        // A peak's chains are fenced in, or their first, untuned steps could leave for another. The
        // others roam, so that two places on one ridge turn out to be the same.
        let mut basin = basins[number].clone();
        let peaks: Vec<&Frame> = basins.iter().filter(|b| b.is_peak).map(|b| &b.frame).collect();
        let own = basins[..number].iter().filter(|basin| basin.is_peak).count();
        let fenced = |point: &[f64], gradient: &mut [f64]| {
            let level = (terrain.density)(point, gradient);
            let is_out = basins[number].is_peak && nearest(peaks.iter().copied(), point) != own;
            Ok(if is_out { f64::NEG_INFINITY } else { level })
        };
        let scratch = &mut Report { alarm: report.alarm.clone(), ..Report::default() };
        let ground = &Ground { density: &fenced, natural_point: &|_| None };
        // Where the draws range far beyond the top, that may be down the neck of a funnel.
        let (centre, gradient) = (&basin.frame.centre, &mut vec![0.0; basin.top.point.len()]);
        let is_central =
            basin.is_wide && scratch.evaluate_start_with_gradient(ground, centre, gradient).is_ok();
        scratch.check_interrupted()?;
        // So may a top that is no peak. A `typical` point might be outside a peak's fence.
        let start = typical.filter(|_| !basin.is_peak);
        let start = start.unwrap_or(if is_central { centre } else { &basin.top.point });
        let outcome = warm_up(kernel, ground, (start, most_evaluations), rng, scratch);
        report.tally.evaluations += scratch.tally.evaluations;
        let (states, draws) = match outcome {
            Ok(Some(settled)) => settled,
            Ok(None) | Err(Error::Unconfined { .. } | Error::InvalidStart { .. }) => {
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        let Some(moments) = Frame::of_moments(&draws) else { return Ok(None) };
        // Only the first mode's curvature is still rough.
        let has_curvature = match number {
            0 => measure_peak(&mut basin, &mut terrain.objective(report))?,
            _ => basin.is_peak && can_measure(moments.centre.len(), terrain.has_gradient),
        };
        basin.fit(&draws, moments, has_curvature);
        Ok(Some(Self {
            natural: (terrain.natural_point)(&basin.top.point),
            basin,
            states: states.into(),
            draws: draws.into(),
            bytes: scratch.reserved_bytes / SETTLERS as f64,
            is_home: number == 0,
            overlap: 0.5,
        }))
    }

    /// Tries jumps to `hub` and back from the draws of both. If enough would pass, their ratios also
    /// give this mode's mass, by Bennett's acceptance ratio (1976).
    pub fn weigh(
        &mut self,
        hub: &Self,
        least_overlap: f64,
        objective: &mut Objective<'_>,
    ) -> Result<()> {
        let (there, back) = (hub.log_ratios(self, objective)?, self.log_ratios(hub, objective)?);
        let passing = |log_ratios: &[f64], shift: f64| {
            let chances = log_ratios.iter().map(|ratio| 1.0 / (1.0 + (shift - ratio).exp()));
            chances.sum::<f64>() / log_ratios.len() as f64
        };
        // At the true log ratio of the masses, as many pass each way.
        let (mut shift, mut width) = (self.basin.log_mass - hub.basin.log_mass, 64.0_f64);
        while width > 0.01 {
            shift += width.copysign(passing(&there, shift) - passing(&back, -shift));
            width *= 0.5;
        }
        self.overlap = passing(&there, shift).min(passing(&back, -shift));
        if self.overlap >= least_overlap {
            self.basin.log_mass = hub.basin.log_mass + shift;
        } else if self.basin.is_peak && hub.basin.is_peak {
            // Both estimates that are left can be far off, so the mode is light only if they agree.
            let shift = self.basin.log_evidence - hub.basin.log_evidence;
            self.basin.log_mass = self.basin.log_mass.max(hub.basin.log_mass + shift);
        }
        Ok(())
    }

    /// The log acceptance ratio of a jump to `other` from each draw.
    fn log_ratios(&self, other: &Self, objective: &mut Objective<'_>) -> Result<Vec<f64>> {
        let mut gradient = objective.buffer(self.basin.top.point.len());
        let jump = |(at, sign): (&Visit, f64)| {
            let (image, log_jacobian) = self.basin.frame.carry(&at.point, sign, &other.basin.frame);
            Ok(objective.level(&image, &mut gradient)? + log_jacobian - at.level)
        };
        self.draws.iter().zip([1.0, -1.0].into_iter().cycle()).map(jump).collect()
    }
}

/// Tuned chains, and some draws of theirs.
type Settlers<State> = (Vec<State>, Vec<Visit>);

/// Runs a whole warm-up from `start`.
fn warm_up<K: TerrainKernel>(
    kernel: &K,
    ground: &Ground<'_>,
    (start, most_evaluations): (&[f64], f64),
    rng: &mut ChainRng,
    report: &mut Report,
) -> Result<Option<Settlers<K::State>>> {
    let states = (0..SETTLERS).map(|_| kernel.start(ground, start.to_vec(), report));
    let (mut states, mut done) = (states.collect::<Result<Vec<_>>>()?, 0);
    while done < MOST_STEPS {
        let round = (done / 4).max(10);
        for state in &mut states {
            (0..round).try_for_each(|_| kernel.tune(ground, state, rng, report))?;
        }
        if report.tally.evaluations as f64 > most_evaluations {
            return Ok(None);
        }
        done += round;
        let warmup = Warmup::new(done, MOST_STEPS.saturating_sub(done));
        if kernel.pool(&mut Vec::from_iter(&mut states), warmup)? == Tuning::Settled {
            break;
        }
    }
    let mut draws = Vec::new();
    for state in &mut states {
        for _ in 0..DRAWS {
            (0..spacing(done)).try_for_each(|_| kernel.step(ground, state, rng, report))?;
            draws.push(Visit { point: K::point(state).clone(), level: K::log_density(state) });
        }
    }
    Ok(Some((states, draws)))
}

//! Follows each scale of a target to the end of its tails, which a chain may never enter.
//!
//! A scan is the target's conditional distribution along one learnt coordinate, through a point of the
//! chain. On average that is the target itself, as after a Gibbs step, however badly the map fits. So a
//! poor map can overlook a tail, but cannot invent one.

use super::learn::{Brief, learn, survey_cost};
use super::map::{TransportMap, Workspace};
use crate::draws::TailScan;
use crate::error::Result;
use crate::samplers::core::{AnyDensity, ChainRng, KernelOn, Report, far_away};
use crate::samplers::independent::to_shares;

/// The pilot has this many points, from a stretch of one chain that is this many times shorter than its run.
const PILOT: usize = 32;
const SHORTER: usize = 8;

/// The most scales that are followed.
const MOST_SCALES: usize = 8;

/// The nodes of a scan are the sinh of multiples of this, in standard deviations: an eighth apart in the
/// middle, 0.4 apart at three, and out to 27.
const SPACING: f64 = 0.125;
const NODES_A_SIDE: i32 = 32;

/// A scan ends at a node this far below its highest, where the tail holds about 1e-7 of the mass.
const VANISHED: f64 = 16.0;

/// Scans the tails of `target` from a copy of a chain that has taken so many `steps`.
pub(crate) fn scan_tails<K: KernelOn<T, Point = Vec<f64>, State: Clone>, T>(
    (kernel, target): (&K, &T),
    (density, has_gradient): (&AnyDensity<'_>, bool),
    (state, steps): (&K::State, usize),
    rng: &mut ChainRng,
    report: &mut Report,
) -> Result<Vec<TailScan<Vec<f64>>>> {
    let (mut state, mut pilot, before) = (state.clone(), Vec::new(), report.tally.evaluations);
    for _ in 0..PILOT {
        for _ in 0..steps.div_ceil(PILOT * SHORTER) {
            kernel.step(target, &mut state, rng, report)?;
        }
        pilot.push((K::log_density(&state), K::point(&state).clone()));
    }
    // The survey must not cost more than four such chains have.
    let budget = 4 * SHORTER as u64 * (report.tally.evaluations - before);
    if survey_cost(K::point(&state).len(), has_gradient) > budget {
        return Ok(Vec::new());
    }
    scan_from(pilot, density, has_gradient, report)
}

fn scan_from(
    mut pilot: Vec<(f64, Vec<f64>)>,
    density: &AnyDensity<'_>,
    has_gradient: bool,
    report: &mut Report,
) -> Result<Vec<TailScan<Vec<f64>>>> {
    pilot.sort_by(|a, b| a.0.total_cmp(&b.0));
    let points = Vec::from_iter(pilot.into_iter().map(|(_, point)| point));
    let brief = Brief { has_gradient, trusts_walls: true, seems_easy: true };
    let (map, _) = learn(density, brief, points.clone(), report)?;
    let mut learnt = Vec::from_iter(points.iter().map(|point| map.invert(point)));
    learnt.retain(|point| point.iter().all(|z| z.is_finite()));

    let scanner = Scanner { map: &map, density, has_gradient };
    let (mut scans, count) = (Vec::new(), learnt.len() as f64);
    for direction in map.drivers().into_iter().take(MOST_SCALES) {
        let centre = learnt.iter().map(|point| point[direction] / count).sum::<f64>();
        let deviations = learnt.iter().map(|point| point[direction] - centre);
        let sd = deviations.fold(0.0, f64::hypot) / count.sqrt();
        for (number, origin) in learnt.iter().enumerate() {
            // Staggered nodes keep the scans from all rounding a threshold the same way.
            let offset = (number as f64 + 0.5) / count;
            match scanner.scan(origin.clone(), direction, [centre, sd], offset, report)? {
                Some(scan) => scans.push(scan),
                None => return Ok(scans),
            }
        }
    }
    Ok(scans)
}

struct Scanner<'a> {
    map: &'a TransportMap,
    density: &'a AnyDensity<'a>,
    has_gradient: bool,
}

impl Scanner<'_> {
    /// The points and masses along one learnt coordinate of `point`. `None` if the density panics, since
    /// each panic prints a message.
    fn scan(
        &self,
        mut point: Vec<f64>,
        direction: usize,
        [centre, sd]: [f64; 2],
        offset: f64,
        report: &mut Report,
    ) -> Result<Option<TailScan<Vec<f64>>>> {
        let mut gradient = vec![0.0; if self.has_gradient { point.len() } else { 0 }];
        let (mut points, mut masses, mut work) = (Vec::new(), Vec::new(), Workspace::default());
        let mut highest = f64::NEG_INFINITY;
        for (first, sign) in [(offset, 1.0), (offset - 1.0, -1.0)] {
            for node in (0..NODES_A_SIDE).map(|k| SPACING * (first + sign * f64::from(k))) {
                point[direction] = centre + sd * node.sinh();
                let log_jacobian = self.map.forward(&point, &mut work);
                if !log_jacobian.is_finite() {
                    break;
                }
                report.tally.evaluations += 1;
                report.check_interrupted()?;
                let Some(level) = far_away(self.density, &work.natural, &mut gradient) else {
                    return Ok(None);
                };
                let log_mass = level + log_jacobian + node.cosh().ln();
                if !log_mass.is_finite() || log_mass < highest - VANISHED {
                    break;
                }
                highest = highest.max(log_mass);
                points.push(work.natural.clone());
                masses.push(log_mass);
            }
        }
        to_shares(&mut masses);
        Ok(Some(TailScan { direction, points: points.into_iter().zip(masses).collect() }))
    }
}

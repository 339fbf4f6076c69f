//! The modes that climbs from hot points have found, and the mixture that is fitted to them.
//!
//! A climb from a hot replica learns at once what a round trip would take hundreds of steps to tell.

use rand::RngExt;

use super::mixture::{Component, NormalMixture};
use crate::error::{Error, Result};
use crate::samplers::adaptive_metropolis::approach;
use crate::samplers::core::{ChainRng, Position, Report};
use crate::samplers::independent::to_shares;
use crate::support::sort;
use crate::target::{TargetDensity, with_buffer};

// The constants of this file were chosen by hand.

/// The heaviest modes are kept, up to this many.
const MOST_MODES: usize = 64;

/// A mode whose normal has less than this share of the heaviest's mass is remembered, and no more.
const SLIGHT: f64 = 1e-4;

/// The search is complete after this many climbs that find no heavy mode, if no more than a share of
/// them end anywhere new. On a rugged target most do.
const QUIET_CLIMBS: usize = 400;
const STRAY_SHARE: f64 = 0.1;

/// The probes that compete to be the start of a climb, for each dimension and at most.
const PROBES: [usize; 2] = [300, 2_000];

/// The normal of a climb counts as this many draws in a fit.
const PRIOR_DRAWS: f64 = 20.0;

/// The modes that all chains know, from the heaviest.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct KnownModes {
    modes: Vec<Component>,
    /// One for each mode that is not slight.
    visits: Vec<ModeVisits>,
    /// The climbs since a heavy mode was last found, and how many of them ended anywhere new.
    climbs: usize,
    strays: usize,
}

/// What one chain has learnt since the chains were last pooled.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Findings {
    modes: Vec<Component>,
    visits: Vec<ModeVisits>,
    climbs: usize,
    strays: usize,
}

/// The draws in one mode: their number, and the sums and squares of each coordinate in its own units.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct ModeVisits {
    count: f64,
    sums: Vec<[f64; 2]>,
}

impl ModeVisits {
    fn add(&mut self, count: f64, sums: impl ExactSizeIterator<Item = [f64; 2]>) {
        self.count += count;
        self.sums.resize(sums.len().max(self.sums.len()), [0.0; 2]);
        for (all, own) in self.sums.iter_mut().zip(sums) {
            *all = [all[0] + own[0], all[1] + own[1]];
        }
    }

    /// The `mode` with the mean and scales of the draws, and a `mass`.
    fn fit(&self, mode: &Component, mass: f64) -> Component {
        let (count, mut centre) = (self.count + PRIOR_DRAWS, vec![0.0; mode.centre.len()]);
        let mut scales = vec![1.0; centre.len()];
        for ((mean, scale), [sum, squares]) in centre.iter_mut().zip(&mut scales).zip(&self.sums) {
            *mean = sum / count;
            *scale = ((squares + PRIOR_DRAWS) / count - *mean * *mean).sqrt();
        }
        mode.metric.colour_in_place(&mut centre);
        centre.iter_mut().zip(&mode.centre).for_each(|(x, origin)| *x += origin);
        let metric = mode.metric.times_diagonal(scales).unwrap_or_else(|| mode.metric.clone());
        Component::with_mass(centre, metric, mass.ln())
    }
}

/// The mode whose normal is the highest at `point`: its index, itself and that log density.
fn nearest<'a>(
    modes: impl Iterator<Item = &'a Component>,
    point: &[f64],
) -> Option<(usize, &'a Component, f64)> {
    let each = modes.enumerate().map(|(index, mode)| (index, mode, mode.log_density(point)));
    each.max_by(|a, b| a.2.total_cmp(&b.2))
}

impl KnownModes {
    /// The modes that are not slight.
    pub fn heavy(&self) -> impl ExactSizeIterator<Item = &Component> {
        self.modes[..self.visits.len()].iter()
    }

    /// The index of the heavy mode that `point` is in.
    pub fn index_of(&self, point: &[f64]) -> Option<usize> {
        nearest(self.heavy(), point).map(|(index, ..)| index)
    }

    pub fn is_complete(&self) -> bool {
        self.climbs >= QUIET_CLIMBS && self.strays as f64 <= STRAY_SHARE * self.climbs as f64
    }

    /// The same modes, for a search that is to go on.
    pub fn reopened(&self) -> Self {
        Self { climbs: 0, strays: 0, ..self.clone() }
    }

    /// Climbs from `point` or, every other time, from the best of many probes within `reach`. Probes find
    /// a narrow mode near a known one, whose basin the replicas seldom enter. Returns what the climb cost.
    pub fn search(
        &self,
        target: &impl TargetDensity<[f64]>,
        (point, reach): (&[f64], f64),
        findings: &mut Findings,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<u64> {
        let probes = self.modes.len() < MOST_MODES && rng.random();
        let probe = if probes { self.probe(target, reach, rng, report)? } else { None };
        let before = report.tally.evaluations;
        self.climb(target, probe.unwrap_or_else(|| point.to_vec()), findings, rng, report)?;
        Ok(report.tally.evaluations - before)
    }

    /// Draws probes about one mode, at one scale, and returns the one that the modes explain least.
    fn probe(
        &self,
        target: &impl TargetDensity<[f64]>,
        reach: f64,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Option<Vec<f64>>> {
        let Some(mode) = self.heavy().nth(rng.random_range(0..self.visits.len().max(1))) else {
            return Ok(None);
        };
        let (scale, mut point) = (reach.powf(rng.random()), mode.centre.clone());
        let (mut most, mut best) = (f64::NEG_INFINITY, None);
        for _ in 0..PROBES[1].min(PROBES[0] * point.len()) {
            mode.metric.perturb(&mode.centre, scale, &mut point, rng);
            let log_density = report.evaluate(target, point.as_slice())?;
            // The other modes can only explain more, so most probes need not be shown to them.
            if log_density - mode.log_density(&point) > most {
                let known = nearest(self.modes.iter(), &point).map_or(0.0, |found| found.2);
                if log_density - known > most {
                    (most, best) = (log_density - known, Some(point.clone()));
                }
            }
        }
        Ok(best)
    }

    /// Climbs from `start`, and notes where that ends if it is somewhere new.
    fn climb(
        &self,
        target: &impl TargetDensity<[f64]>,
        start: Vec<f64>,
        findings: &mut Findings,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let log_density = report.evaluate(target, start.as_slice())?;
        let mut position = Position::new(start, log_density);
        findings.climbs += 1;
        let metric = match approach(target, &mut position, rng, report) {
            Err(Error::Unconfined { .. }) => {
                findings.strays += 1;
                return Ok(());
            }
            outcome => outcome?.simplified(),
        };
        let (centre, log_height) = (position.point().clone(), position.log_density());
        // It is a known mode if that is as high, and there is no valley on the way. The midpoint would be
        // on a third mode in a lattice of them.
        if let Some((_, known, _)) = nearest(self.modes.iter().chain(&findings.modes), &centre)
            && log_height < known.log_height + 1.0
        {
            let between: Vec<_> =
                centre.iter().zip(&known.centre).map(|(a, b)| 0.6 * a + 0.4 * b).collect();
            if report.evaluate(target, between.as_slice())? > log_height - 1.0 {
                return Ok(());
            }
        }
        findings.strays += 1;
        let found = Component { centre, metric, log_height };
        if found.log_mass().is_finite() && findings.modes.len() < MOST_MODES {
            findings.modes.push(found);
        }
        Ok(())
    }

    /// Notes a draw of the target.
    pub fn observe(&self, point: &[f64], findings: &mut Findings) {
        let Some((index, mode, _)) = nearest(self.heavy(), point) else { return };
        findings.visits.resize_with(self.visits.len(), ModeVisits::default);
        with_buffer(point.len(), |white| {
            mode.whiten(point, white);
            findings.visits[index].add(1.0, white.iter().map(|&z| [z, z * z]));
        });
    }

    /// Takes in the findings of all chains, and says whether they hold a new heavy mode.
    pub fn merge(&mut self, all: impl Iterator<Item = Findings>) -> bool {
        let mut new: Vec<Component> = Vec::new();
        for findings in all {
            (self.climbs, self.strays) =
                (self.climbs + findings.climbs, self.strays + findings.strays);
            for (all, own) in self.visits.iter_mut().zip(findings.visits) {
                all.add(own.count, own.sums.into_iter());
            }
            for mode in findings.modes {
                let is_near =
                    |a: &Component, b: &Component| a.log_density(&b.centre) > a.log_height - 0.5;
                if !new.iter().any(|other| is_near(other, &mode) && is_near(&mode, other)) {
                    new.push(mode);
                }
            }
        }
        let heaviest =
            |modes: &[Component]| modes.iter().map(Component::log_mass).fold(f64::MIN, f64::max);
        let least = heaviest(&self.modes).max(heaviest(&new)) + SLIGHT.ln();
        // A full list takes only a clear gain, or equal modes would displace each other for ever.
        let last = self.modes.get(MOST_MODES - 1).map_or(f64::MIN, |mode| mode.log_mass() + 1.0);
        new.retain(|mode| mode.log_mass() > last);
        let has_changed = heaviest(&new) > least;
        self.modes.extend(new);
        sort::by(&mut self.modes, |a, b| b.log_mass().total_cmp(&a.log_mass()));
        self.modes.truncate(MOST_MODES);
        if has_changed {
            let heavy = self.modes.partition_point(|mode| mode.log_mass() >= least);
            (self.visits, self.climbs, self.strays) = (vec![ModeVisits::default(); heavy], 0, 0);
        }
        has_changed
    }

    /// A mixture over the heavy modes, unless there are none or too many to know. A mode's weight comes in equal parts from its
    /// normal, from its draws and from nothing, since the first two can each be far too small.
    pub fn mixture(&self) -> Option<NormalMixture> {
        let mut shares: Vec<f64> = self.heavy().map(Component::log_mass).collect();
        to_shares(&mut shares);
        let count = shares.len() as f64;
        let draws = count + self.visits.iter().map(|visits| visits.count).sum::<f64>();
        let fit = |((mode, visits), share): ((_, &ModeVisits), f64)| {
            visits.fit(mode, (share + (visits.count + 1.0) / draws + count.recip()) / 3.0)
        };
        let components: Vec<_> = self.heavy().zip(&self.visits).zip(shares).map(fit).collect();
        (1..MOST_MODES).contains(&components.len()).then(|| NormalMixture::new(components))
    }
}

//! The course of the search: what has been found, what the chains do next, and when it is enough.
//!
//! In a round of warm-up each chain works on its own copy of the atlas, and the copies are then merged
//! in chain order. So nothing depends on the threads.

use rand::RngExt;

use super::basin::{Basin, Frame, Visit, median, shares};
use super::scouts::{Landing, Scouts, Shells, VALLEY, dips_below, survey};
use super::settle::Settlement;
use super::terrain::{LocalKernel, Terrain, TerrainKernel};
use crate::error::{Error, Result};
use crate::linalg::vector::dot;
use crate::samplers::adapt::depth;
use crate::samplers::core::{ChainRng, Report};
use crate::samplers::modes::Objective;
use crate::samplers::transport::{TransportMap, Workspace};

/// The share of the budget that the first mode's shape may take.
const FOR_THE_SURVEY: f64 = 0.5;

/// Once any second peak has been seen, however light, the budget is this many times larger.
const RUGGED: f64 = 4.0;

/// With several heavy modes, the search goes on until each has drawn this many scouts.
const HITS: f64 = 40.0;

/// If one has drawn r times fewer than another, there may be a next that is r times harder to find
/// again. The search goes on until that would have drawn this many.
const HITS_OF_THE_NEXT: f64 = 20.0;

/// For that the scouts' evaluations grow at most this many times in a round, and up to so many.
const GROWTH: f64 = 4.0;
const MOST_EVALUATIONS: f64 = 100_000.0;

/// A mode is heavy if its Laplace estimate is within this many nats of the largest.
const HEAVY: f64 = 5.0;

/// A mode with less of the mass is left out. A run of any usual length would never be in it.
const NEGLIGIBLE: f64 = 1e-6;

/// A mode with this much of the mass must be reached, or the run is refused.
pub(super) const NOTABLE: f64 = 1e-3;

/// Jumps work if this share of them passes. With fewer, the estimate of it is mostly noise.
const LEAST_OVERLAP: f64 = 0.005;

/// The most modes that are kept, and of those the most whose tops are not peaks. Every step asks each
/// for its claim, and a ridge has no end of tops.
const MOST_MODES: usize = 64;
const MOST_DOUBTFUL: usize = 8;

/// Beyond this dimension only the heaviest of those is kept. A large hierarchy has such tops all along
/// its necks, and tuning at each costs a quarter of a run.
const MANY_DIMENSIONS: usize = 100;

/// The evaluations beyond the budget that a chain spends on tuning at tops that are no peaks. A kink
/// or an edge takes a few thousand, and the neck of a funnel has no end.
const FOR_DOUBTFUL_TOPS: f64 = 5_000.0;

/// The most other places than the first mode from which a chain climbs.
const MOST_STRAYS: usize = 64;

/// The first mode's shape is fitted to about this many draws at most.
const ENOUGH_DRAWS: usize = 1_000;

/// A map can hide a mode that it puts over this many standard deviations out.
const HIDDEN: f64 = 5.0;

/// What the chains do in the next round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Task {
    /// Describe the mode where they are.
    Survey,
    Scout,
    /// Tune the kernel in each other mode, and then in the first if any of those proves real.
    Settle,
    SettleHome,
    /// Try the jumps.
    Weigh,
    /// Say where the modes are, since there are too many.
    Refuse,
    Done,
}

/// Chain `number`'s part of the work, among `of` chains.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Share {
    pub number: usize,
    pub of: usize,
}

/// All that the search has found.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Atlas<State> {
    task: Task,
    /// The chains' recent draws in the first mode, and the places of the other chains.
    draws: Vec<Visit>,
    strays: Vec<Visit>,
    /// Where a chain in the first mode was.
    typical: Vec<f64>,
    /// Whether some chain is surely not in the first mode.
    is_scattered: bool,
    basins: Vec<Basin>,
    settlements: Vec<Settlement<State>>,
    shells: Shells,
    /// The number of the next shell.
    sent: usize,
    /// In evaluations: the budget if there is one mode, the scouts' cost so far, and their next round.
    budget: f64,
    spent: f64,
    allowance: f64,
}

impl Share {
    pub const WHOLE: Self = Self { number: 0, of: 1 };

    fn items(self, from: usize, to: usize) -> impl Iterator<Item = usize> {
        (from + self.number..to).step_by(self.of)
    }
}

impl<State: Clone> Atlas<State> {
    /// Begins with each chain's `recent` draws, of which there must be some. The first mode is that of
    /// the highest chain.
    pub fn new(recent: Vec<Vec<Visit>>, start: Vec<f64>, budget: f64) -> Self {
        let mut chains: Vec<_> = (recent.into_iter())
            .map(|draws| (median(draws.iter().map(|at| at.level)), draws))
            .collect();
        chains.sort_by(|a, b| b.0.total_cmp(&a.0));
        // One chain from each place stands for it.
        let (mut draws, mut places) = (Vec::new(), vec![&chains[0]]);
        for chain @ (level, own) in &chains {
            let is_at = |(its_level, its): &&(f64, Vec<Visit>)| {
                its_level - level <= depth(start.len()) && !are_apart(its, own)
            };
            match places.iter().position(is_at) {
                Some(0) if draws.len() < ENOUGH_DRAWS => draws.extend_from_slice(own),
                None if places.len() <= MOST_STRAYS => places.push(chain),
                _ => {}
            }
        }
        let last = |(level, own): &&(f64, Vec<Visit>)| Visit {
            point: own[own.len() - 1].point.clone(),
            level: *level,
        };
        let (typical, strays) = (last(&places[0]).point, places[1..].iter().map(last).collect());
        Self {
            task: Task::Survey,
            draws,
            strays,
            typical,
            is_scattered: false,
            basins: Vec::new(),
            settlements: Vec::new(),
            shells: Shells { start, offset: 0.0, reach: None },
            sent: 0,
            budget,
            spent: 0.0,
            allowance: 0.0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.task == Task::Done
    }

    pub fn has_panicked(&self) -> bool {
        self.shells.reach.is_some()
    }

    /// The copy for a chain but the first, whose counts start from zero so that they can be added.
    pub fn blank_copy(&self) -> Self {
        let mut copy = Self { spent: 0.0, draws: Vec::new(), strays: Vec::new(), ..self.clone() };
        copy.basins.iter_mut().for_each(|basin| basin.hits = 0);
        copy
    }

    /// Does one chain's `share` of this round.
    pub fn work<K: TerrainKernel<State = State>>(
        &mut self,
        share: Share,
        kernel: &K,
        terrain: &Terrain<'_>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        match self.task {
            Task::Survey if share.number == 0 => self.survey(terrain, rng, report)?,
            Task::Scout => self.scout(share, terrain, rng, report)?,
            Task::Settle => {
                let mut left = FOR_DOUBTFUL_TOPS + self.budget;
                for number in share.items(1, self.basins.len()) {
                    let Basin { is_peak, has_chains, .. } = self.basins[number];
                    let is_sure = is_peak || has_chains;
                    if is_sure || left > 0.0 {
                        let (mode, before) =
                            ((self.basins.as_slice(), number, None), report.tally.evaluations);
                        let most = if is_sure { f64::INFINITY } else { left };
                        self.settlements
                            .extend(Settlement::found(kernel, mode, most, terrain, rng, report)?);
                        left -=
                            if is_sure { 0.0 } else { (report.tally.evaluations - before) as f64 };
                    }
                }
            }
            Task::SettleHome if share.number == 0 => {
                let home = (self.basins.as_slice(), 0, Some(self.typical.as_slice()));
                self.settlements.extend(Settlement::found(
                    kernel,
                    home,
                    f64::INFINITY,
                    terrain,
                    rng,
                    report,
                )?);
            }
            Task::Weigh => {
                let (all, objective) = (self.settlements.len(), &mut terrain.objective(report));
                let (hub, others) = self.settlements.split_at_mut(1);
                for number in share.items(0, all - 1) {
                    others[number].weigh(&hub[0], LEAST_OVERLAP, objective)?;
                }
            }
            Task::Refuse => return Err(self.too_many(terrain)),
            Task::Survey | Task::SettleHome | Task::Done => {}
        }
        Ok(())
    }

    fn survey(
        &mut self,
        terrain: &Terrain<'_>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let (mut objective, draws) = (terrain.objective(report), std::mem::take(&mut self.draws));
        let before = objective.evaluations();
        self.basins.extend(survey(&draws, &mut objective, FOR_THE_SURVEY * self.budget)?);
        self.spent = (objective.evaluations() - before) as f64;
        self.shells.offset = rng.random();
        let Some(home) = self.basins.first() else { return Ok(()) };
        // In a funnel, chains of one mode can be at very different levels.
        let level = median(draws.iter().map(|at| at.level));
        let lowest = (!home.is_wide).then(|| level - depth(home.top.point.len()));
        let scouts = &mut Scouts {
            basins: &mut self.basins,
            terrain,
            objective,
            limit: u64::MAX,
            origin: None,
            are_chains: true,
        };
        for Visit { point, level } in std::mem::take(&mut self.strays) {
            terrain.has_panicked.set(false);
            let is_elsewhere = matches!(scouts.climb(point, 0)?, Landing::In(1..));
            self.is_scattered |= is_elsewhere || lowest.is_some_and(|lowest| level < lowest);
        }
        Ok(())
    }

    fn scout(
        &mut self,
        share: Share,
        terrain: &Terrain<'_>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        terrain.has_panicked.set(false);
        let (objective, allowance) = (terrain.objective(report), self.allowance / share.of as f64);
        let before = objective.evaluations();
        let limit = before + allowance.ceil() as u64;
        let scouts = &mut Scouts {
            basins: &mut self.basins,
            terrain,
            objective,
            limit,
            origin: None,
            are_chains: false,
        };
        // A shell of points that overflow costs no evaluation, so the count of shells is bounded too.
        for number in share.items(self.sent, self.sent + self.allowance as usize) {
            if scouts.is_spent()
                || self.shells.is_exhausted()
                || scouts.basins.len() > 2 * MOST_MODES
            {
                break;
            }
            scouts.send(&mut self.shells, number, &heavy(scouts.basins), rng)?;
            self.sent = number + 1;
        }
        self.spent += (scouts.objective.evaluations() - before) as f64;
        Ok(())
    }

    /// Adds the work of the `others`, which are the copies of the chains that follow the first, and
    /// decides on the next round.
    pub fn merge(&mut self, others: Vec<Self>) {
        let chains = others.len() + 1;
        for (number, other) in (1..).zip(others) {
            match self.task {
                Task::Scout => self.add_scouting(other),
                Task::Settle => self.settlements.extend(other.settlements),
                Task::Weigh => {
                    for k in (Share { number, of: chains }).items(1, self.settlements.len()) {
                        self.settlements[k] = other.settlements[k].clone();
                    }
                }
                Task::Survey | Task::SettleHome | Task::Refuse | Task::Done => {}
            }
        }
        self.task = match self.task {
            Task::Survey | Task::Scout if self.basins.is_empty() => Task::Done,
            Task::Survey | Task::Scout => self.after_scouting(),
            Task::Settle if self.settlements.is_empty() && !self.is_scattered => Task::Done,
            Task::Settle => Task::SettleHome,
            Task::SettleHome => self.after_settling(),
            Task::Weigh | Task::Refuse | Task::Done => Task::Done,
        };
    }

    fn add_scouting(&mut self, other: Self) {
        self.spent += other.spent;
        self.sent = self.sent.max(other.sent);
        self.shells.reach =
            self.shells.reach.into_iter().chain(other.shells.reach).reduce(f64::min);
        for basin in other.basins {
            let known = self.basins.iter().position(|known| known.top.point == basin.top.point);
            match known.or_else(|| self.basins.iter().position(|k| k.covers(&basin.top.point))) {
                Some(known) => self.basins[known].hits += basin.hits,
                None => self.basins.push(basin),
            }
        }
    }

    fn after_scouting(&mut self) -> Task {
        let heavy = heavy(&self.basins);
        let mut wanted = self.budget
            * if self.basins[1..].iter().any(|basin| basin.is_peak) { RUGGED } else { 1.0 };
        let hits = || heavy.iter().map(|&k| self.basins[k].hits.max(1) as f64);
        let (fewest, most) = (hits().fold(f64::MAX, f64::min), hits().fold(0.0, f64::max));
        let shortfall = HITS.max(HITS_OF_THE_NEXT * most / fewest) / fewest;
        if heavy.len() > 1 && shortfall > 1.0 {
            // At least half as much again, so that the rounds are few.
            let growth = shortfall.clamp(1.5, GROWTH);
            wanted = wanted.max((growth * self.spent).min(MOST_EVALUATIONS));
        }
        let is_over = self.shells.is_exhausted() || self.basins.len() > 2 * MOST_MODES;
        let has_stalled = self.task == Task::Scout && self.spent < 0.5 * self.allowance;
        self.allowance = wanted - self.spent;
        if self.allowance > 0.1 * self.budget && !is_over && !has_stalled {
            return Task::Scout;
        }
        if heavy.len() > MOST_MODES {
            return Task::Refuse;
        }
        self.keep_contenders();
        if self.basins.len() > 1 || self.is_scattered { Task::Settle } else { Task::Done }
    }

    fn too_many(&self, terrain: &Terrain<'_>) -> Error {
        let mut peaks: Vec<&Basin> = heavy(&self.basins).iter().map(|&k| &self.basins[k]).collect();
        peaks.sort_by(|a, b| b.log_evidence.total_cmp(&a.log_evidence));
        Error::SeparateModes {
            points: peaks.iter().map(|peak| (terrain.natural_point)(&peak.top.point)).collect(),
            weights: shares(peaks.iter().map(|peak| peak.log_evidence)),
            reason: "which are too many for the chains to jump between",
        }
    }

    /// Keeps the first mode, and the heaviest of those that may hold mass.
    fn keep_contenders(&mut self) {
        // A Laplace estimate can be off by about a nat in each coordinate.
        let best = self.basins.iter().map(|basin| basin.log_mass).fold(f64::MIN, f64::max);
        let least = best + NEGLIGIBLE.ln() - self.shells.start.len() as f64;
        let most_doubtful =
            if self.shells.start.len() > MANY_DIMENSIONS { 1 } else { MOST_DOUBTFUL };
        let (mut others, mut doubtful) = (self.basins.split_off(1), 0);
        others.sort_by(|a, b| b.log_mass.total_cmp(&a.log_mass));
        others.retain(|basin| {
            doubtful += usize::from(!basin.is_peak);
            basin.log_mass > least && (basin.is_peak || doubtful <= most_doubtful)
        });
        self.basins.extend(others.into_iter().take(MOST_MODES));
    }

    fn after_settling(&mut self) -> Task {
        let mut all = std::mem::take(&mut self.settlements);
        all.sort_by_key(|mode| (!mode.basin.is_peak, !mode.is_home));
        for mode in all {
            let Basin { top, frame, .. } = &mode.basin;
            let is_same = |known: &&mut Settlement<State>| {
                known.basin.covers(&frame.centre) || known.basin.covers(&top.point)
            };
            match self.settlements.iter_mut().find(is_same) {
                Some(known) => {
                    known.is_home |= mode.is_home;
                    // Moving chains within a mode would only hide it if they mix badly.
                    self.is_scattered &= !mode.basin.has_chains;
                }
                None => self.settlements.push(mode),
            }
        }
        // The first is the hub of the trial jumps, which no doubtful top may be.
        self.settlements.sort_by(|a, b| b.basin.log_mass.total_cmp(&a.basin.log_mass));
        self.settlements.sort_by_key(Settlement::is_doubtful);
        if self.settlements.len() > 1 { Task::Weigh } else { Task::Done }
    }

    /// The modes that so many `chains` are to be put in, the heaviest first, and their weights. There
    /// are none if the chains are to stay where they are.
    ///
    /// # Errors
    ///
    /// [`Error::SeparateModes`] if jumps to one would not pass.
    pub fn conclude(mut self, chains: usize) -> Result<Vec<(Settlement<State>, f64)>> {
        // A top that is no peak and that no jump reaches is most often in the neck of a funnel, and
        // its mass is then vastly overstated. If chains are in a place that is left out, they stay
        // there for R-hat to see.
        let is_neck =
            |mode: &mut Settlement<State>| mode.is_doubtful() && mode.overlap < LEAST_OVERLAP;
        let necks: Vec<_> = self.settlements.extract_if(.., is_neck).collect();
        if necks.iter().any(|neck| neck.basin.has_chains)
            || !self.settlements.iter().any(|mode| mode.is_home)
        {
            return Ok(Vec::new());
        }
        let weights = shares(self.settlements.iter().map(|mode| mode.basin.log_mass));
        let mut modes: Vec<_> = self.settlements.into_iter().zip(weights).collect();
        let notable = || modes.iter().filter(|(_, weight)| *weight > NOTABLE).map(|(mode, _)| mode);
        // Otherwise each gets a chain, and the verdict judges the jumps.
        let is_sure = |mode: &Settlement<State>| {
            mode.basin.is_peak && modes[0].0.basin.is_peak || notable().count() > chains
        };
        let is_refused = notable().any(|mode| mode.overlap < LEAST_OVERLAP && is_sure(mode));
        modes.sort_by(|a, b| b.1.total_cmp(&a.1));
        if is_refused {
            // The second may seem negligible by one estimate of its mass, and not by the other.
            modes.truncate(modes.partition_point(|(_, weight)| *weight > NEGLIGIBLE).max(2));
            let (points, weights) = modes.into_iter().map(|(mode, w)| (mode.natural, w)).unzip();
            let reason = "whose shapes differ too much for the chains to jump between them";
            return Err(Error::SeparateModes { points, weights, reason });
        }
        let least = |mode: &Settlement<State>| {
            if mode.overlap < LEAST_OVERLAP { NOTABLE } else { NEGLIGIBLE }
        };
        modes.retain(|(mode, weight)| *weight > least(mode));
        if matches!(&modes[..], [(only, _)] if only.is_home) && !self.is_scattered {
            modes.clear();
        }
        Ok(modes)
    }
}

/// The top of another mode that scouts find for about `budget` evaluations: a peak that a `map` hides, or
/// any top beyond a gap in the support. It is not far lighter than the mode of these `draws`, each of
/// which comes with its log density.
pub(crate) fn hidden_mode<K: LocalKernel<T>, T>(
    target: &T,
    draws: &[(f64, Vec<f64>)],
    budget: f64,
    map: (&TransportMap, &[f64]),
    rng: &mut ChainRng,
    report: &mut Report,
) -> Result<Option<Vec<f64>>> {
    let visits = draws.iter().map(|(level, point)| Visit { point: point.clone(), level: *level });
    let mut atlas = Atlas::<()>::new(vec![visits.collect()], draws[0].1.clone(), budget);
    Terrain::of::<K, T, _>(target, |terrain| {
        atlas.survey(terrain, rng, report)?;
        atlas.allowance = budget;
        if atlas.basins.is_empty() {
            return Ok(None);
        }
        atlas.scout(Share::WHOLE, terrain, rng, report)?;
        let (home, objective) = (&atlas.basins[0], &mut terrain.objective(report));
        let least = home.log_mass.min(home.log_evidence) + NOTABLE.ln();
        for Basin { top, is_peak, .. } in
            atlas.basins[1..].iter().filter(|b| b.log_evidence > least)
        {
            if *is_peak && hides(map, &top.point, objective)?
                || dips_below(f64::MIN, [&top.point, &home.top.point], objective)?
            {
                return Ok(Some(top.point.clone()));
            }
        }
        Ok(None)
    })
}

/// Whether a `map` puts a `peak` far out, and beyond a valley from its `typical` point. The peak in the
/// neck of a hierarchy is far out too, but the map makes it a mere tail.
fn hides(
    (map, typical): (&TransportMap, &[f64]),
    peak: &[f64],
    Objective { density, has_gradient, report }: &mut Objective<'_>,
) -> Result<bool> {
    let image = map.invert(peak);
    if image.iter().all(|z| z.abs() < HIDDEN) {
        return Ok(false);
    }
    let natural = &|x: &[f64], gradient: &mut [f64]| Ok(density(x, gradient));
    let density = &|z: &[f64], gradient: &mut [f64]| {
        map.evaluate(z, gradient, &mut Workspace::default(), natural).unwrap_or(f64::NAN)
    };
    let learnt = &mut Objective { density, has_gradient: *has_gradient, report };
    let gradient = &mut learnt.buffer(image.len());
    let level = learnt.level(&image, gradient)?.min(learnt.level(typical, gradient)?);
    Ok(!level.is_finite() || dips_below(level - VALLEY, [&image, typical], learnt)?)
}

/// The numbers of the peaks that hold a fair share of the mass, or else of the first mode.
fn heavy(basins: &[Basin]) -> Vec<usize> {
    let peaks =
        || basins.iter().enumerate().filter(|(number, basin)| basin.is_peak || *number == 0);
    let best = peaks().map(|(_, basin)| basin.log_evidence).fold(f64::NEG_INFINITY, f64::max);
    peaks().filter(|(_, basin)| basin.log_evidence >= best - HEAVY).map(|(k, _)| k).collect()
}

/// Whether two chains are in different places. The first halves of their draws give the direction from
/// one to the other, and the second halves must leave a gap along it. Without that split, any two
/// chains would have a gap in many dimensions.
fn are_apart(one: &[Visit], other: &[Visit]) -> bool {
    let ((early, late), (other_early, other_late)) =
        (one.split_at(one.len() / 2), other.split_at(other.len() / 2));
    let [Some(from), Some(to)] = [early, other_early].map(Frame::of_scales) else {
        return !std::ptr::eq(one, other);
    };
    let direction = from.between(&from.centre, &to.centre);
    let [near, far] = [late, other_late].map(|draws| {
        let along = draws.iter().map(|at| dot(&direction, &from.between(&from.centre, &at.point)));
        along.fold([f64::MAX, f64::MIN], |[least, most], x| [least.min(x), most.max(x)])
    });
    far[0] - near[1] > 0.5 * (near[1] - near[0]).min(far[1] - far[0])
}

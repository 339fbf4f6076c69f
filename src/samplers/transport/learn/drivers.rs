//! Reads off a survey which coordinates set the scale or bend the centre of which others.
//!
//! A third derivative in i, i and k can be read in two ways: k sets the scale of i, as in a funnel,
//! or i bends the centre of k, as in a banana. The driver is the one with far more such ties, or the
//! one that moves many others one way, or else the one that is far less normal. Children are
//! standardised before their drivers, which may then turn out to be children themselves.

use std::collections::BTreeSet;

use super::block::components;
use super::probe::Probe;
use super::survey::{Coupling, FAINT, HessianColumn, Survey};
use crate::error::Result;

/// A coordinate is tried as a driver if its squared effects add up to the first of these. A normal
/// child's layer is cheap and exact, so for that a nonlinearity of the second is enough.
const WORTH_TRYING: f64 = 0.25;
const SUSPECT: f64 = 0.05;

/// Two drivers act as one sum if the ratio of their effects is the same within this at two points.
const SAME_RATIO: f64 = 0.02;

/// The factors by which a driver must exceed its child, in ties or else in nonlinearity.
const MORE_TIES: f64 = 4.0;
const LESS_NORMAL: f64 = 10.0;

/// A child that is not normal has slight ties to all that share its data. Its driver must have this
/// effect on it, or else this sway and so many times the child's own. A hierarchy of 18 logistic
/// effects had a sway as low as 0.12.
const STRONG: f64 = 1.0;
const SWAYING: f64 = 0.05;
const MORE_SWAY: f64 = 1.5;

/// A driver gains nothing more from having fewer than this many times fewer children than another.
const MOST_RARITY: f64 = 4.0;

/// How many of a child's drivers are tried as terms of a sum.
const MOST_TERMS: usize = 4;

/// The most drivers of a tangle. Each pair takes a check, and each adds to the time of a gradient.
pub(super) const MOST_TANGLED: usize = 8;

/// A weighted sum of coordinates. The first has weight 1, and is the one that probes move.
pub(super) type Driver = Vec<(usize, f64)>;

/// Coupled children, whose drivers must be followed together.
pub(super) struct Tangle {
    pub drivers: Vec<usize>,
    pub block: Vec<usize>,
}

/// What a driver does to a child over its spread: the change in the child's log precision, and the
/// bend of its centre in its own standard deviations.
#[derive(Clone, Copy)]
struct Influence {
    driver: usize,
    scale: f64,
    bend: f64,
}

/// What a driver does to all its children.
#[derive(Clone, Copy, Default)]
struct Brood {
    children: f64,
    /// The children whose scale it sets.
    scaled: f64,
    /// The sum of its effects on their scales, and of the squares of all its effects.
    sum: f64,
    squares: f64,
    sway: f64,
}

/// Hands out blocks of children, from the leaves of the model upwards.
pub(super) struct Peeling {
    /// Whether a coordinate has been handed out as a child, and whether as a driver.
    pub is_peeled: Vec<bool>,
    is_used: Vec<bool>,
    /// The most children whose scale it has set at any time.
    most_scaled: Vec<f64>,
    /// A child's columns at the base and at another point, if those have been needed. They are kept
    /// from before the layers of its neighbours, which blur them.
    column_pairs: Vec<Option<[HessianColumn; 2]>>,
}

impl Peeling {
    pub fn new(dimension: usize) -> Self {
        Self {
            is_peeled: vec![false; dimension],
            is_used: vec![false; dimension],
            most_scaled: vec![0.0; dimension],
            column_pairs: vec![None; dimension],
        }
    }

    /// Without its drivers, the model falls into pieces. These are all that have several drivers.
    pub fn tangle(&self, survey: &Survey) -> Option<Tangle> {
        let influences = self.influences(survey);
        let (broods, mut is_driver) = (broods(&influences, survey), vec![false; influences.len()]);
        for (child, own) in influences.iter().enumerate() {
            for of in own {
                is_driver[of.driver] |= is_worthy(child, of, &broods, survey)
                    && (survey.is_normal(child) || broods[of.driver].sway > SWAYING);
            }
        }
        // Deep in a neck, rounding gives normal coordinates slight ties too.
        let candidates = (0..is_driver.len()).filter(|&k| is_driver[k]);
        let most = candidates.map(|k| survey.nonlinearity(k)).fold(0.0, f64::max);
        for (k, is_driver) in is_driver.iter_mut().enumerate() {
            *is_driver &= broods[k].sway > SWAYING || LESS_NORMAL * survey.nonlinearity(k) > most;
        }
        let children: Vec<usize> = (0..is_driver.len()).filter(|&i| !is_driver[i]).collect();
        let pieces = components(&survey.neighbours_within(&children));
        let mut drivers_of = vec![BTreeSet::new(); children.len()];
        for (&child, &piece) in children.iter().zip(&pieces) {
            let others = survey.columns[child].couplings.iter().map(|coupling| coupling.other);
            drivers_of[piece].extend(others.filter(|&k| is_driver[k]));
        }
        drivers_of.iter_mut().filter(|own| own.len() < 2).for_each(BTreeSet::clear);
        let drivers: BTreeSet<usize> = drivers_of.iter().flatten().copied().collect();
        let tangled = children.iter().zip(pieces).filter(|&(_, of)| !drivers_of[of].is_empty());
        let block: Vec<usize> = tangled.map(|(&child, _)| child).collect();
        // In a nonlinear model nearly every coordinate seems to drive the rest.
        (2..=MOST_TANGLED.min(block.len()))
            .contains(&drivers.len())
            .then(|| Tangle { drivers: drivers.into_iter().collect(), block })
    }

    /// Whether any driver is further from a normal than this.
    pub fn has_driver_beyond(&self, nonlinearity: f64, survey: &Survey) -> bool {
        let is_beyond = |of: &Influence| survey.nonlinearity(of.driver) > nonlinearity;
        self.influences(survey).iter().flatten().any(is_beyond)
    }

    /// Notes that a layer has standardised a tangle.
    pub fn peel(&mut self, Tangle { drivers, block }: &Tangle) {
        block.iter().for_each(|&i| self.is_peeled[i] = true);
        drivers.iter().for_each(|&k| self.is_used[k] = true);
    }

    /// The block is empty if its children turned out to be none.
    pub fn next(
        &mut self,
        survey: &Survey,
        probe: &mut Probe<'_>,
    ) -> Result<Option<(Driver, Vec<usize>)>> {
        let influences = self.influences(survey);
        let broods = broods(&influences, survey);
        for (most, brood) in self.most_scaled.iter_mut().zip(&broods) {
            *most = most.max(brood.scaled);
        }
        let mut drivers = Vec::new();
        for (child, own) in influences.into_iter().enumerate() {
            // A scale has ties to other scales, but standardising it on those would be guesswork.
            let is_a_scale = self.is_used[child] && !survey.is_normal(child);
            let ranked =
                if is_a_scale { Vec::new() } else { self.ranked(child, own, &broods, survey) };
            drivers.push(self.driver(child, &ranked, survey, probe)?);
        }

        // A driver waits for its children, unless it is normal in spite of them.
        let mut is_driver = vec![false; drivers.len()];
        drivers.iter().flatten().for_each(|&(i, _)| is_driver[i] = !survey.is_normal(i));
        let leaves = (0..drivers.len()).filter(|&i| !is_driver[i] && !drivers[i].is_empty());
        // The leaves of a hierarchy outnumber the level above, and must go first.
        let merit = |&i: &usize| {
            let moved = drivers[i][0].0;
            (!self.is_used[moved], broods[moved].children as usize)
        };
        let Some(seed) = leaves.clone().max_by_key(merit) else { return Ok(None) };
        let is_alike = |&i: &usize| {
            let mut terms = drivers[i].iter().zip(&drivers[seed]);
            drivers[i].len() == drivers[seed].len()
                && terms.all(|(a, b)| a.0 == b.0 && is_same(a.1, b.1))
        };
        let mut block: Vec<usize> = leaves.filter(is_alike).collect();

        // A block that is mostly normal is kept so.
        if 2 * block.iter().filter(|&&i| survey.nonlinearity(i) < FAINT).count() >= block.len() {
            block.retain(|&i| survey.is_normal(i));
        }
        // The groups' mean, or the level above, waits until those that hang on it are done.
        let neighbours = survey.neighbours_within(&block);
        let mut is_hub =
            neighbours.iter().map(|own| own.iter().any(|&j| own.len() > 2 * neighbours[j].len()));
        block.retain(|_| is_hub.next() == Some(false));

        let driver = drivers.swap_remove(seed);
        block.iter().for_each(|&i| self.is_peeled[i] = true);
        // Among many coordinates, a few seem normal at the base by accident.
        if let [child] | [child, _] = block[..] {
            let trend = self.column_pair(child, &[driver[0].0], survey, probe)?[1].own_trend;
            let nonlinearity = trend * survey.spreads[child];
            if LESS_NORMAL * nonlinearity > survey.nonlinearity(driver[0].0).max(1.0) {
                return Ok(Some((driver, Vec::new())));
            }
        }
        driver.iter().for_each(|&(i, _)| self.is_used[i] = true);
        Ok(Some((driver, block)))
    }

    /// The influences on each child that has yet to be handed out.
    fn influences(&self, survey: &Survey) -> Vec<Vec<Influence>> {
        let Survey { columns, spreads, .. } = survey;
        let ties = columns.iter().enumerate().flat_map(|(i, column)| {
            column.couplings.iter().filter_map(move |coupling| {
                let (k, trend) = (coupling.other, coupling.trend.abs());
                let bend = 0.5 * trend * columns[k].sd * (spreads[i] / column.sd).powi(2);
                (trend * spreads[k] > FAINT).then_some((i, k, trend * spreads[k], bend))
            })
        });
        let mut weights = vec![1.0; columns.len()];
        for (i, k, scale, _) in ties.clone() {
            [i, k].into_iter().for_each(|end| weights[end] += scale.min(1.0).powi(2));
        }
        let sways = sways(survey);
        let outsways = |k: usize, i: usize| sways[k] > (MORE_SWAY * sways[i]).max(SWAYING);
        let drives = |k: usize, i: usize| match [k, i].map(|end| survey.is_normal(end)) {
            [true, true] => (weights[k], k) > (weights[i], i),
            [false, false] if outsways(k, i) || outsways(i, k) => outsways(k, i),
            _ if weights[k] > MORE_TIES * weights[i] => true,
            [false, true] => weights[i] <= MORE_TIES * weights[k],
            [true, false] => false,
            [false, false] => {
                2 * columns[k].couplings.len() >= columns[i].couplings.len()
                    && weights[k] >= weights[i]
                    && survey.nonlinearity(k) > LESS_NORMAL * survey.nonlinearity(i)
            }
        };

        let mut influences = vec![Vec::<Influence>::new(); columns.len()];
        for (i, k, scale, bend) in ties {
            let (child, driver, scale, bend) = match (drives(k, i), drives(i, k)) {
                (true, _) => (i, k, scale, 0.0),
                (_, true) => (k, i, 0.0, bend),
                _ => continue,
            };
            if !self.is_peeled[child] {
                influences[child].push(Influence { driver, scale, bend });
            }
        }
        for own in &mut influences {
            own.sort_by_key(|of| of.driver);
            own.dedup_by(|later, first| {
                let is_repeat = later.driver == first.driver;
                if is_repeat {
                    (first.scale, first.bend) =
                        (first.scale + later.scale, first.bend + later.bend);
                }
                is_repeat
            });
        }
        influences
    }

    /// A child's influences, the likeliest to make a neck first. There are none unless one is worth trying.
    fn ranked(
        &self,
        child: usize,
        mut own: Vec<Influence>,
        broods: &[Brood],
        survey: &Survey,
    ) -> Vec<Influence> {
        let is_normal = survey.is_normal(child);
        let most_scaled = own.iter().map(|of| self.most_scaled[of.driver]).fold(1.0, f64::max);
        let claim = |of: &Influence| {
            let effect = broods[of.driver].sum / broods[of.driver].children;
            // A driver that is far from normal ranges further than its effect here shows.
            let range = effect * survey.nonlinearity(of.driver).max(effect).sqrt();
            // One with fewer children is their own scale, and the other is shared.
            let rarity = if is_normal { most_scaled / self.most_scaled[of.driver] } else { 1.0 };
            range * rarity.min(MOST_RARITY).powi(2)
        };
        // What a driver does to the neighbours of a block that it has standardised is bounded.
        let tier = |of: &Influence| (of.scale > 0.0, !self.is_used[of.driver]);
        own.sort_by(|a, b| tier(b).cmp(&tier(a)).then(claim(b).total_cmp(&claim(a))));
        let Some(main) = own.iter().position(|of| is_worthy(child, of, broods, survey)) else {
            return Vec::new();
        };
        own[..=main].rotate_right(1);
        own
    }

    /// The first of a child's influences, plus any others that act only through a sum with it.
    fn driver(
        &mut self,
        child: usize,
        ranked: &[Influence],
        survey: &Survey,
        probe: &mut Probe<'_>,
    ) -> Result<Driver> {
        let Some(main) = ranked.first() else { return Ok(Vec::new()) };
        let mut driver = vec![(main.driver, 1.0)];
        for rival in ranked.iter().take(MOST_TERMS).skip(1).filter(|of| of.scale > 0.0) {
            // A sum acts in one ratio on the child's scale and on its slope, and at any point.
            let ratios = |column: &HessianColumn| {
                let (term, first) = (column.coupling(rival.driver)?, column.coupling(main.driver)?);
                Some([term.trend / first.trend, term.precision / first.precision])
            };
            let pair = self.column_pair(child, &[main.driver, rival.driver], survey, probe)?;
            if let [Some([ratio, a]), Some([b, c])] = pair.each_ref().map(ratios)
                && [a, b, c].iter().all(|&other| is_same(ratio, other))
            {
                driver.push((rival.driver, ratio));
            }
        }
        // Probes move the coordinate that disturbs the fewest others.
        driver.sort_by_key(|&(i, _)| (survey.columns[i].couplings.len(), i));
        let unit = driver[0].1;
        Ok(driver.into_iter().map(|(i, weight)| (i, weight / unit)).collect())
    }

    /// A child's columns at the base, and at the point of the pilot where all these `drivers` are
    /// furthest from it.
    fn column_pair(
        &mut self,
        child: usize,
        drivers: &[usize],
        survey: &Survey,
        probe: &mut Probe<'_>,
    ) -> Result<&[HessianColumn; 2]> {
        if let Some(pair) = self.column_pairs[child].take() {
            return Ok(self.column_pairs[child].insert(pair));
        }
        let distance = |x: &&Vec<f64>| {
            let gaps = drivers.iter().map(|&k| (x[k] - probe.base()[k]).abs() / survey.spreads[k]);
            gaps.fold(f64::INFINITY, f64::min)
        };
        let furthest = probe.pilot.iter().max_by(|a, b| distance(a).total_cmp(&distance(b)));
        let point = survey.point(probe, furthest.unwrap_or(probe.base()).clone())?;
        let second = point.map(|mut point| survey.measure(probe, &mut point, child)).transpose()?;
        let pair = [survey.columns[child].clone(), second.unwrap_or_default()];
        Ok(self.column_pairs[child].insert(pair))
    }
}

/// How much each coordinate moves the log precisions of many others one way, as a scale does: the
/// square of its median effect, for each tie but one. Where a child is near an inflection, its own
/// change can have any size and sign.
fn sways(survey: &Survey) -> Vec<f64> {
    let mut effects = vec![Vec::new(); survey.columns.len()];
    for Coupling { other, trend, .. } in survey.columns.iter().flat_map(|column| &column.couplings)
    {
        let effect = trend * survey.spreads[*other];
        effects[*other].extend((effect.abs() > FAINT).then_some(effect));
    }
    let sway = |mut own: Vec<f64>| {
        own.sort_by(f64::total_cmp);
        let Some(last) = own.len().checked_sub(1) else { return 0.0 };
        last as f64 * (own[last / 2] * own[own.len() / 2]).clamp(0.0, 1.0)
    };
    effects.into_iter().map(sway).collect()
}

fn broods(influences: &[Vec<Influence>], survey: &Survey) -> Vec<Brood> {
    let mut broods: Vec<Brood> =
        sways(survey).into_iter().map(|sway| Brood { sway, ..Brood::default() }).collect();
    for &Influence { driver, scale, bend } in influences.iter().flatten() {
        let brood = &mut broods[driver];
        brood.children += 1.0;
        brood.scaled += f64::from(scale > 0.0);
        brood.sum += scale;
        brood.squares += scale * scale + bend * bend;
    }
    broods
}

fn is_worthy(child: usize, of: &Influence, broods: &[Brood], survey: &Survey) -> bool {
    let Brood { squares, sway, .. } = broods[of.driver];
    if survey.nonlinearity(child) < FAINT {
        squares > WORTH_TRYING || survey.nonlinearity(of.driver) > SUSPECT
    } else {
        sway > SWAYING || of.scale.hypot(of.bend) > STRONG
    }
}

fn is_same(a: f64, b: f64) -> bool {
    (a / b - 1.0).abs() < SAME_RATIO
}

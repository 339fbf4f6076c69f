//! Reads off a survey which coordinates set the scale or bend the centre of which others.
//!
//! A third derivative in i, i and k can be read in two ways: k sets the scale of i, as in a funnel,
//! or i bends the centre of k, as in a banana. The driver is the one with far more such ties, or else
//! the one that is far less normal. Children are standardised before their drivers, which may then
//! turn out to be children themselves.

use super::probe::Probe;
use super::survey::{FAINT, HessianColumn, Survey};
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

/// A driver gains nothing more from having fewer than this many times fewer children than another.
const MOST_RARITY: f64 = 4.0;

/// How many of a child's drivers are tried as terms of a sum.
const MOST_TERMS: usize = 4;

/// A weighted sum of coordinates. The first has weight 1, and is the one that probes move.
pub(super) type Driver = Vec<(usize, f64)>;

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

    /// The block is empty if its children turned out to be none.
    pub fn next(
        &mut self,
        survey: &Survey,
        probe: &mut Probe<'_>,
    ) -> Result<Option<(Driver, Vec<usize>)>> {
        let influences = self.influences(survey);
        let mut broods = vec![Brood::default(); influences.len()];
        for &Influence { driver, scale, bend } in influences.iter().flatten() {
            let brood = &mut broods[driver];
            (brood.children, brood.scaled) =
                (brood.children + 1.0, brood.scaled + f64::from(scale > 0.0));
            brood.sum += scale;
            brood.squares += scale * scale + bend * bend;
            self.most_scaled[driver] = self.most_scaled[driver].max(brood.scaled);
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
        let drives = |k: usize, i: usize| match [k, i].map(|end| survey.is_normal(end)) {
            [true, true] => (weights[k], k) > (weights[i], i),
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
        let is_worthy = |of: &Influence| {
            broods[of.driver].squares > WORTH_TRYING
                || is_normal && survey.nonlinearity(of.driver) > SUSPECT
        };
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
        let Some(main) = own.iter().position(is_worthy) else { return Vec::new() };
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

fn is_same(a: f64, b: f64) -> bool {
    (a / b - 1.0).abs() < SAME_RATIO
}

//! What whole draws and their statistics show, which no one parameter's diagnostics do.

use ndarray::{ArrayView1, Axis, s};
use realfft::RealFftPlanner;

use super::diagnostics::FEWEST_DRAWS;
use super::r_hat_ess::CentredChains;
use super::{Draws, LOG_DENSITY, ParameterSummary};

/// A chain is named only if its log density is at least this far below another's. Chosen by hand.
const FAR_BELOW: f64 = 10.0;

/// The share of the draws, those of the highest log density, that stand for the mouth of a neck. It is
/// the least that the shortest default run can tell anything about: 40 draws.
pub(super) const DENSEST: f64 = 0.01;

/// A neck rises at least this far above the usual log density. A lower rise, as at the tip of a wedge
/// or near a pole, is of a place that is not too narrow to be entered. Chosen on trial targets.
pub(crate) const NECK_RISE: f64 = 5.0;

/// The longest time for which a chain stayed at one point, if no chain was there at any other time.
///
/// Such a point is as hard to reach as to leave. As in the estimate of Good and Turing, the share of
/// the draws that was seen only once stands for the mass that has not been seen at all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LongestStay {
    pub chain: usize,
    /// How many draws repeated the one before.
    pub repeats: usize,
    /// Over the longest that is to be expected if every draw is as likely to repeat.
    pub excess: f64,
}

impl Draws {
    pub(super) fn longest_stay(&self) -> Option<LongestStay> {
        let (chains, draws, _) = self.values.dim();
        let log_densities = self.statistic(LOG_DENSITY);
        // The log density tells apart the points that a few recorded quantities do not.
        let are_same = |a: [usize; 2], b: [usize; 2]| {
            let row = |[chain, draw]: [usize; 2]| self.values.slice(s![chain, draw, ..]);
            self.values[[a[0], a[1], 0]] == self.values[[b[0], b[1], 0]]
                && log_densities.is_none_or(|all| all[a] == all[b])
                && row(a) == row(b)
        };
        let places = || (0..chains).flat_map(|chain| (0..draws).map(move |draw| [chain, draw]));
        let (mut longest, mut end, mut repeats, mut total) = (0, [0, 0], 0, 0);
        for [chain, draw] in places() {
            let is_repeat = draw > 0 && are_same([chain, draw - 1], [chain, draw]);
            repeats = if is_repeat { repeats + 1 } else { 0 };
            total += usize::from(is_repeat);
            if repeats > longest {
                (longest, end) = (repeats, [chain, draw]);
            }
        }
        let count = (chains * draws) as f64;
        let excess = longest as f64 * (count / total as f64).ln() / count.ln();
        (longest > 0 && places().filter(|&place| are_same(place, end)).count() == longest + 1)
            .then_some(LongestStay { chain: end[0], repeats: longest, excess })
    }

    /// The ESS of being among the densest draws, and of being in the denser half, if the first are
    /// high enough to be in a neck.
    ///
    /// A visit to a tail is brief, so the first is usually the larger. A neck is where the density is
    /// highest, since it is narrow, and chains that slow down as they go in do not reach its end.
    pub(super) fn ess_by_density(&self) -> Option<[f64; 2]> {
        let all = self.statistic(LOG_DENSITY).filter(|all| all.ncols() >= FEWEST_DRAWS)?;
        let half = all.ncols() / 2;
        let levels = Vec::from_iter(all.slice(s![.., ..2 * half]).iter().copied());
        let (mut series, mut planner) = (levels.clone(), RealFftPlanner::new());
        let [top, median] = [DENSEST, 0.5].map(|share| {
            let rank = (share * levels.len() as f64) as usize;
            *series.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1
        });
        let mut ess = |least: f64| {
            series.iter_mut().zip(&levels).for_each(|(is, &level)| *is = f64::from(level >= least));
            CentredChains::new(&mut series, half).map(|chains| chains.ess(&mut planner))
        };
        if top - median > NECK_RISE { Some([ess(top)?, ess(median)?]) } else { None }
    }

    /// The chain whose later log densities are all below all of another's, and by how much on average.
    pub(super) fn chain_far_below(&self) -> Option<(usize, f64)> {
        let all = self.statistic(LOG_DENSITY)?;
        let later = all.slice_move(s![.., all.ncols() / 2..]);
        let means = later.mean_axis(Axis(1))?;
        let by_mean = |a: &usize, b: &usize| means[*a].total_cmp(&means[*b]);
        let (low, high) = ((0..means.len()).min_by(by_mean)?, (0..means.len()).max_by(by_mean)?);
        let (ceiling, gap) =
            (later.row(low).fold(f64::MIN, |a, &b| a.max(b)), means[high] - means[low]);
        (gap > FAR_BELOW && later.row(high).iter().all(|&value| value > ceiling))
            .then_some((self.first_chain + low, gap))
    }

    /// Where the divergent draws gather, as in "tau is low", if they clearly do.
    pub(super) fn place_of_divergences(&self, parameters: &[ParameterSummary]) -> Option<String> {
        let flags = self.statistic("divergent")?;
        let rows = self.values.rows().into_iter().zip(flags).filter(|(_, flag)| **flag > 0.0);
        let rows: Vec<ArrayView1<'_, f64>> = rows.map(|(row, _)| row).collect();
        let lead = |(at, of): (usize, &ParameterSummary)| {
            let side = |row: &ArrayView1<'_, f64>| {
                f64::from(row[at] > of.median) - f64::from(row[at] < of.median)
            };
            (rows.iter().map(side).sum::<f64>(), at)
        };
        let leads = parameters.iter().enumerate().map(lead);
        let (lead, at) = leads.max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))?;
        // Three in four on one side of the median, and four standard errors of a sign test.
        let count = rows.len() as f64;
        (lead.abs() > f64::max(0.5 * count, 4.0 * count.sqrt())).then(|| {
            format!("{} is {}", parameters[at].name, if lead < 0.0 { "low" } else { "high" })
        })
    }
}

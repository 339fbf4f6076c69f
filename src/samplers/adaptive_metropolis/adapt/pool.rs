//! Shares what the chains have learnt, among those that are in the same place.
//!
//! Chains in different modes keep different fits. One fit for all would either span the gap, and
//! suit no chain, or draw them all into one mode, and hide the other from R-hat.

use std::sync::Arc;

use super::window::{DrawWindow, PROGRESS_PER_DRAW};
use super::{ProposalStage, ProposalTuner};
use crate::error::Result;
use crate::samplers::adaptive_metropolis::proposal::{
    DENSE_LIMIT, FittedProposal, MoveMixture, WhitenedPoint,
};
use crate::samplers::core::{Tuning, Warmup, common_dimension};
use crate::support::{memory, sort};

/// The steps that the moves get to suit a new fit.
const RETUNING_STEPS: usize = 20;

/// A fit that gains more log likelihood than this is still on its way, so its window does not grow.
/// One that gains less than the other has arrived. Both grow with the dimension.
const LARGE_GAIN: f64 = 2.0;
const SMALL_GAIN: f64 = 0.3;

/// Independent proposals that go this far on average, of 2 at best, leave little to learn.
const BRISK: f64 = 1.0;

/// Some targets have no fit to settle on, so the wait for one is bounded.
const MOST_WINDOWS: usize = 25;

impl ProposalTuner {
    pub fn pool(chains: &mut [&mut Self], warmup: Warmup) -> Result<Tuning> {
        let dimension = common_dimension(chains.iter().map(|chain| chain.fit.dimension()))?;
        let members: Vec<PoolMember<'_>> = (chains.iter().enumerate())
            .filter_map(|(index, chain)| match &chain.stage {
                ProposalStage::Learning(window) if window.points().len() > 0 => {
                    Some(PoolMember { index, chain, window })
                }
                _ => None,
            })
            .collect();
        // A long warm-up outgrows `peak_bytes`: windows double, and a refit copies them.
        let rows: usize = members.iter().map(|member| member.window.points().len()).sum();
        memory::check("warm-up", 3.0 * 8.0 * rows as f64 * dimension as f64)?;
        // Windows end together, so that groups can merge.
        let ends =
            mean(&members, PoolMember::fullness) >= 1.0 && warmup.remaining >= RETUNING_STEPS;

        let mut updates = Vec::new();
        for group in groups(members) {
            let mut mix =
                MoveMixture::pooled(&group.iter().map(|m| &m.chain.mix).collect::<Vec<_>>());
            if ends && group.iter().map(PoolMember::fullness).sum::<f64>() >= 0.5 {
                let renewal = Some(renew(&group));
                mix.restart();
                updates.extend(group.iter().map(|m| (m.index, mix.clone(), renewal.clone())));
            } else if group.iter().all(|m| m.chain.only_walks && m.shares_fit_with(&group[0])) {
                // Left to itself, a walk in a narrow part would shorten its step, and stay there.
                updates.extend(group.iter().map(|m| (m.index, mix.clone(), None)));
            } else {
                // Until a window ends, fits may differ, and with them the best lengths.
                updates.extend(
                    group.iter().map(|m| (m.index, m.chain.mix.with_shares_of(&mix), None)),
                );
            }
        }

        for (index, mix, renewal) in updates {
            let chain = &mut *chains[index];
            chain.mix = mix;
            if let Some((fit, window)) = renewal {
                (chain.fit, chain.stage) = (fit, ProposalStage::Learning(window));
            }
        }
        let settled = |chain: &&mut ProposalTuner| matches!(&chain.stage, ProposalStage::Learning(w) if w.settled);
        Ok(if chains.iter().all(settled) { Tuning::Settled } else { Tuning::Learning })
    }
}

/// A chain that is learning.
struct PoolMember<'a> {
    index: usize,
    chain: &'a ProposalTuner,
    window: &'a DrawWindow,
}

impl PoolMember<'_> {
    fn fullness(&self) -> f64 {
        self.window.progress() / self.window.length
    }

    fn independent_speed(&self) -> f64 {
        self.chain.mix.independent_speed()
    }

    /// By value, since a checkpoint gives each chain its own copy.
    fn shares_fit_with(&self, other: &Self) -> bool {
        self.chain.fit.affine.centre == other.chain.fit.affine.centre
    }

    /// Whether most of the other's points lie within this one's fit.
    fn covers(&self, other: &Self) -> bool {
        let (dimension, points) = (self.chain.fit.dimension(), other.window.points());
        let (mut white, spacing) = (WhitenedPoint::origin(dimension), points.len().div_ceil(16));
        // A chain that has come from this very fit may well come back, so it gets more room.
        let room = if self.shares_fit_with(other) { 100.0 } else { 14.0 };
        let vote = |point| {
            self.chain.fit.whiten(point, &mut white);
            if white.square < room + 2.0 * dimension as f64 { 1 } else { -1 }
        };
        points.step_by(spacing).map(vote).sum::<i32>() > 0
    }
}

fn mean<'a>(members: &[PoolMember<'a>], of: impl Fn(&PoolMember<'a>) -> f64) -> f64 {
    members.iter().map(of).sum::<f64>() / members.len() as f64
}

/// Each group begins with the chain whose fit is best.
fn groups(mut members: Vec<PoolMember<'_>>) -> Vec<Vec<PoolMember<'_>>> {
    sort::by(&mut members, |a, b| b.independent_speed().total_cmp(&a.independent_speed()));
    let mut groups: Vec<Vec<PoolMember<'_>>> = Vec::new();
    for member in members {
        match groups.iter_mut().find(|group| group[0].covers(&member) || member.covers(&group[0])) {
            Some(group) => group.push(member),
            None => groups.push(vec![member]),
        }
    }
    groups
}

/// The next fit and window of a group.
fn renew(group: &[PoolMember<'_>]) -> (Arc<FittedProposal>, DrawWindow) {
    let PoolMember { chain, window: last, .. } = group[0];
    let (large, d) = (chain.fit.dimension() > DENSE_LIMIT, chain.fit.dimension() as f64);
    if large && chain.only_walks {
        // Its draws would need millions of steps to improve on the scales that it has.
        return (Arc::clone(&chain.fit), last.next(2.0 * last.length, true));
    }
    let brisk =
        mean(group, PoolMember::independent_speed) >= if large { 0.5 * BRISK } else { BRISK };
    let points: Vec<_> = group.iter().flat_map(|member| member.window.points()).collect();
    // In many dimensions the noise of a refit adds up to more than a good fit has to gain.
    let refined = if large && brisk { None } else { chain.fit.refined(&points, chain.only_walks) };
    let (fit, gain) =
        refined.map_or((Arc::clone(&chain.fit), 0.0), |(fit, gain)| (fit.into(), gain));

    // The effective draws that a last window should hold, chosen on the models of the tests. A walk
    // needs only a rough metric, but waits as long as the other moves for a fit that is still gaining.
    let draws = if large { 30.0 } else { 200.0 + d * if brisk { 10.0 } else { 10.0 + 0.5 * d } };
    let to_progress = |draws: f64| PROGRESS_PER_DRAW * draws / group.len() as f64;
    let wanted = to_progress(if chain.only_walks { 50.0 + 5.0 * d } else { draws });
    let (progress, gain) = (mean(group, |m| m.window.progress()), gain / (1.0 + 0.1 * d));
    let arrived = gain < SMALL_GAIN && progress >= wanted;
    let settled = arrived || progress >= 3.0 * to_progress(draws) || last.number >= MOST_WINDOWS;
    let length = if gain < SMALL_GAIN && !settled {
        wanted.min(3.0 * last.length)
    } else if gain < LARGE_GAIN || last.number % 3 == 2 {
        2.0 * last.length
    } else {
        last.length
    };
    (fit, last.next(length, settled))
}

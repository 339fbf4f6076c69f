//! What the chains do together after a round: refit the metric, choose the paths, and decide
//! whether warm-up is over.

use std::f64::consts::FRAC_PI_2;

use super::window::GradientSample;
use super::{
    FIRST_STEP, HIGHEST_ACCEPTANCE, MetricTuner, RoundCounts, Scatter, SharedTuning, fisher,
};
use crate::error::Result;
use crate::samplers::adapt::{depth, within_range};
use crate::samplers::core::{Metric, Tuning, Warmup};
use crate::support::{memory, sort};

/// Warm-up that has not settled by now ends anyway, and leaves the verdict to judge.
const MOST_MOVES: usize = 1_000;

/// How long it waits for a chain whose density is far below another's. That may be a mode, so the
/// chain is never moved.
const WAIT_FOR_STRAGGLERS: usize = 300;

/// The moves that a step needs to fit a new metric.
const RETUNING: usize = 20;

/// Below this `fisher::normality`, a target can keep a chain from parts of it for long, so the
/// chains make more moves.
const NEAR_NORMAL: f64 = 0.8;
const MOVES_OFF_NORMAL: usize = 120;

/// The normality above which quarter turns are tried, and below which they are given up.
const REGULAR: [f64; 2] = [0.45, 0.38];

/// Quarter turns that need more steps than this show a curvature that the metric does not hold.
const MOST_QUARTER_STEPS: f64 = 24.0;

/// A fit reads chains until it has this many rows, so that many chains cost no more than a few.
const ENOUGH_ROWS: usize = 1_000;

impl MetricTuner {
    pub fn pool(all: &mut [&mut Self], chooses_moves: bool, warmup: Warmup) -> Result<Tuning> {
        // A long warm-up outgrows `peak_bytes`: windows double, and a fit copies them.
        let rows: usize = all.iter().map(|tuner| tuner.window.len()).sum();
        memory::check("warm-up", 3.0 * 16.0 * rows as f64 * all[0].scales.len() as f64)?;
        let count = all.len();
        let mut numbered: Vec<(usize, &mut Self)> =
            (all.iter_mut().map(|tuner| &mut **tuner).enumerate())
                .filter(|(_, tuner)| tuner.window.len() >= 5 && tuner.round.moves > 0)
                .collect();
        sort::by_key(&mut numbered, |(_, tuner)| std::cmp::Reverse(tuner.plan.rounds));
        let chain = numbered.first().map_or(0, |(chain, _)| *chain);
        let mut arrived: Vec<&mut Self> = numbered.into_iter().map(|(_, tuner)| tuner).collect();
        let is_ready = !arrived.is_empty() && {
            let has_straggler = arrived.len() < count
                || (warmup.done < WAIT_FOR_STRAGGLERS && has_straggler(&arrived));
            learn(&mut arrived, chain, chooses_moves, warmup)? && !has_straggler
        };
        Ok(if is_ready || warmup.done >= MOST_MOVES { Tuning::Settled } else { Tuning::Learning })
    }

    fn level(&self) -> f64 {
        self.round.log_densities.mean
    }

    /// Drops the points that the chain has left behind, and returns whether it is still climbing.
    fn close_round(&mut self) -> bool {
        let is_climbing = self.level() > self.highest[0] + 1.0;
        let older = self.window.len().saturating_sub(self.round.moves);
        let kept = if is_climbing { 0 } else { older.saturating_sub(self.round.moves / 4) };
        self.window.keep_latest((kept + self.round.moves).max(5));
        (self.highest[0], self.trusts_metric) = (self.highest[1], !is_climbing);
        self.round = RoundCounts::default();
        is_climbing
    }
}

fn has_straggler(tuners: &[&mut MetricTuner]) -> bool {
    let best = tuners.iter().map(|tuner| tuner.level()).fold(f64::NEG_INFINITY, f64::max);
    tuners.iter().any(|tuner| tuner.highest[1] < best - depth(tuner.scales.len()))
}

/// Gives all `tuners` the same plan and metric, and returns whether those are good enough. The first
/// tuner, of that `chain`, has been pooled the longest.
fn learn(
    tuners: &mut [&mut MetricTuner],
    chain: usize,
    chooses_moves: bool,
    warmup: Warmup,
) -> Result<bool> {
    let (old, moves) = (tuners[0].plan, tuners[0].round.moves);
    let total =
        |count: fn(&RoundCounts) -> usize| tuners.iter().map(|t| count(&t.round)).sum::<usize>();
    let walls = total(|round| round.walls) as f64 / total(|round| round.moves) as f64;
    let divergences = total(|round| round.divergences);
    let earlier = if old.steady > 0 { old.log_densities } else { Scatter::default() };
    let mut plan = SharedTuning {
        log_densities: tuners.iter().map(|t| t.round.log_densities).fold(earlier, Scatter::joined),
        rounds: old.rounds + 1,
        moves: old.moves + moves,
        steady: old.steady + moves,
        ..old
    };
    plan.has_walls = walls > if old.has_walls { 0.02 } else { 0.1 };
    let is_climbing = tuners.iter_mut().fold(false, |any, tuner| any | tuner.close_round());
    let log_step = share_steps(tuners);
    if warmup.remaining < RETUNING / 2 {
        return Ok(false);
    }

    let chains = ENOUGH_ROWS.div_ceil(tuners[0].window.len());
    let windows: Vec<_> = tuners.iter().take(chains).map(|tuner| &tuner.window).collect();
    let mut sample = GradientSample::new(&windows);
    sample.temper(&tuners[0].scales);
    let Refit { scales, metric, is_major } = refit(&sample, tuners[0], plan.has_walls);
    for (coordinate, &scale) in scales.iter().enumerate() {
        within_range(scale, chain, coordinate)?;
    }

    plan.normality = fisher::normality(&sample, &metric, &scales);
    let is_regular = plan.normality > REGULAR[usize::from(old.turns_a_quarter)];
    let was_steady = old.steady > 0 && !is_major && !is_climbing;
    let is_stiff = FRAC_PI_2 / log_step.exp() > MOST_QUARTER_STEPS;
    plan.needs_trees |= old.turns_a_quarter && was_steady && is_stiff;
    plan.turns_a_quarter =
        chooses_moves && is_regular && !(is_climbing || plan.has_walls || plan.needs_trees);
    plan.divergences = if was_steady { old.divergences + divergences } else { 0 };
    plan.halves_steps |=
        chooses_moves && was_steady && (divergences > 0 || plan.normality < NEAR_NORMAL);
    // The log density's variance is d / 2 for a normal, and at most d if it is concave. The 1 is for noise.
    let Scatter { count, squares, .. } = plan.log_densities;
    let is_heavy = was_steady && squares > count * (scales.len() as f64 + 1.0);
    let moves_radially = chooses_moves && (is_heavy || plan.is_wary);
    if was_steady && plan.normality < NEAR_NORMAL && !plan.has_walls && plan.is_cautious {
        plan.acceptance = HIGHEST_ACCEPTANCE;
    }
    if plan.divergences >= 2 && 400 * plan.divergences > plan.steady * tuners.len() {
        plan.acceptance =
            old.acceptance.max(old.wanted_acceptance().midpoint(1.0).min(HIGHEST_ACCEPTANCE));
    }
    let is_changed =
        (plan.turns_a_quarter, plan.acceptance) != (old.turns_a_quarter, old.acceptance);
    if is_major || is_climbing || is_changed {
        plan.steady = 0;
    }

    let is_plain = plan.normality > NEAR_NORMAL && !(plan.has_walls || plan.is_wary);
    let is_ready = plan.steady >= RETUNING
        && sample.len() >= 100.max(3 * metric.rank())
        && (is_plain || plan.moves >= MOVES_OFF_NORMAL);
    for tuner in tuners {
        let is_new = is_major || tuner.plan.rounds == 0;
        (tuner.plan, tuner.metric) = (plan, metric.clone());
        tuner.scales.clone_from(&scales);
        tuner.radial_centre = moves_radially.then(|| tuner.window.median());
        tuner.set_step(if is_new { FIRST_STEP.ln() } else { tuner.factor.log });
        if is_new || is_changed {
            tuner.factor.steps = 0;
        }
    }
    Ok(is_ready)
}

/// Gives the mean step to the chains whose own is near it, and returns its logarithm. Any other is
/// somewhere of another curvature.
fn share_steps(tuners: &mut [&mut MetricTuner]) -> f64 {
    let mut logs: Vec<f64> = tuners.iter().map(|tuner| tuner.factor.log).collect();
    let median = *logs.select_nth_unstable_by(tuners.len() / 2, f64::total_cmp).1;
    let is_near = |log: f64| (log - median).abs() < 1.5;
    logs.retain(|&log| is_near(log));
    let mean = logs.iter().sum::<f64>() / logs.len() as f64;
    tuners
        .iter_mut()
        .filter(|tuner| is_near(tuner.factor.log))
        .for_each(|tuner| tuner.set_step(mean));
    mean
}

struct Refit {
    scales: Vec<f64>,
    metric: Metric,
    /// Whether the step must be found afresh.
    is_major: bool,
}

/// Chooses between the scales alone, a correlated metric and the `old` one, on held-out points.
fn refit(sample: &GradientSample, old: &MetricTuner, has_walls: bool) -> Refit {
    /// A misfit that costs next to nothing.
    const SLIGHT: f64 = 0.02;
    /// Each rank costs time in every step, so full rank must remove this share of the misfit.
    const RANK_COST: f64 = 0.3;

    let floor = fisher::floor(has_walls);
    let scales = fisher::rescaled(
        sample,
        &Metric::Diagonal(old.scales.as_slice().into()),
        &old.scales,
        floor,
    );
    let judged = |metric: Metric| (fisher::misfit(sample, &metric), metric);
    let price = |misfit: f64, rank: usize| RANK_COST * misfit * rank as f64 / scales.len() as f64;
    let before = fisher::misfit(sample, &old.metric);
    let mut best = judged(Metric::Diagonal(scales.as_slice().into()));
    if before < SLIGHT.min(best.0) && !has_walls {
        best = (before, old.metric.clone());
    }
    if best.0 > SLIGHT
        && scales.len() > 1
        && let Some((misfit, metric)) =
            fisher::correlated(sample, &scales, &old.metric, floor).map(judged)
        && best.0 - misfit > SLIGHT + price(misfit, metric.rank())
    {
        // A dense fit to few points can beat the scales and still not the few directions before it.
        let keeps_old = matches!((&old.metric, &metric), (Metric::LowRank(_), Metric::Dense(_)))
            && !has_walls
            && before - misfit < price(misfit, metric.rank() - old.metric.rank());
        best = if keeps_old { (before, old.metric.clone()) } else { (misfit, metric) };
    }
    // A failed fit must not throw away correlations that still hold.
    if 2.0 * before < best.0 && !has_walls {
        best = (before, old.metric.clone());
    }
    let has_rescaled =
        scales.iter().zip(&old.scales).any(|(new, old)| (new / old).ln().abs() > 1.2);
    let is_major = has_rescaled || before > 2.0 * best.0 + 1.0;
    Refit { scales, metric: best.1, is_major }
}

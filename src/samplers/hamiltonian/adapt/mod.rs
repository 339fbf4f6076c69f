//! The warm-up of Hamiltonian samplers.
//!
//! Each chain first approaches the mass on scales of its own. Those that have arrived then share a
//! metric, refitted after each round, until it and the step have been steady for long enough.

mod fisher;
mod pool;
mod secant_scales;
mod window;

use self::secant_scales::SecantScales;
use self::window::GradientWindow;
use crate::error::Result;
use crate::samplers::adapt::StepFactor;
use crate::samplers::core::Metric;

/// The step with which a new metric starts.
const FIRST_STEP: f64 = 0.5;

/// A no-U-turn path of three such steps just passes half a turn. Longer ones would gain nothing.
const LONGEST_STEP: f64 = 1.1;

/// The least acceptance that quarter turns are tuned for. Rejections gather in the tails.
const QUARTER_ACCEPTANCE: f64 = 0.9;

/// On a normal, a quarter turn is then always one step.
const LONGEST_QUARTER_STEP: f64 = 1.8;

/// Divergences raise the acceptance that is tuned for, as far as this.
const HIGHEST_ACCEPTANCE: f64 = 0.95;

/// A point, with what the target says there.
#[derive(Clone, Copy)]
pub(crate) struct GradientAt<'a> {
    pub point: &'a [f64],
    pub log_density: f64,
    pub gradient: &'a [f64],
}

/// How a move went.
#[derive(Clone, Copy)]
pub(crate) struct MoveOutcome {
    pub acceptance: f64,
    pub met_a_wall: bool,
    pub diverged: bool,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum MetricStage {
    Untuned,
    Approaching(SecantScales),
    Arrived,
}

/// What a chain has seen since the chains were last pooled.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct RoundCounts {
    moves: usize,
    walls: usize,
    divergences: usize,
    log_densities: Scatter,
}

/// The count, the mean and the sum of squared deviations of some numbers.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Scatter {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Scatter {
    /// `other` must not be empty.
    fn joined(self, other: Self) -> Self {
        let (count, gap) = (self.count + other.count, other.mean - self.mean);
        let shift = gap * (other.count / count);
        let squares = self.squares + other.squares + self.count * shift * gap;
        Self { count, mean: self.mean + shift, squares }
    }
}

/// What the chains that have arrived hold in common. Lengths are in moves of each chain.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct SharedTuning {
    rounds: usize,
    moves: usize,
    /// The moves since a chain last climbed, or the metric or the kind of path changed much.
    steady: usize,
    turns_a_quarter: bool,
    /// Set for good when quarter turns have been tried and did badly.
    needs_trees: bool,
    /// Set for good when the target is seen to be far from a normal.
    halves_steps: bool,
    /// Set when a run has stalled: nothing is then left out to save time.
    is_wary: bool,
    /// Whether a target far from a normal gets the highest acceptance at once. Warm-up is too short
    /// to meet divergences that are rare, but still too many for the verdict.
    is_cautious: bool,
    has_walls: bool,
    normality: f64,
    /// How many of the steady moves diverged, in all chains.
    divergences: usize,
    /// The log densities after those moves.
    log_densities: Scatter,
    acceptance: f64,
}

impl SharedTuning {
    fn wanted_acceptance(&self) -> f64 {
        self.acceptance.max(if self.turns_a_quarter { QUARTER_ACCEPTANCE } else { 0.0 })
    }
}

/// What one chain of a Hamiltonian sampler has learnt.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct MetricTuner {
    pub metric: Metric,
    step_size: f64,
    factor: StepFactor,
    /// The best metric with no correlations.
    scales: Vec<f64>,
    stage: MetricStage,
    window: GradientWindow,
    round: RoundCounts,
    /// The highest log density before this round, and with it.
    highest: [f64; 2],
    trusts_metric: bool,
    /// The chain's own median, if it makes radial moves.
    radial_centre: Option<Vec<f64>>,
    plan: SharedTuning,
}

impl MetricTuner {
    pub fn new(
        dimension: usize,
        step_size: Option<f64>,
        acceptance: f64,
        is_cautious: bool,
    ) -> Self {
        let step_size = step_size.unwrap_or(FIRST_STEP);
        Self {
            metric: Metric::Identity,
            step_size,
            factor: StepFactor { log: step_size.ln(), steps: 0 },
            scales: vec![1.0; dimension],
            stage: MetricStage::Untuned,
            window: GradientWindow::new(dimension),
            round: RoundCounts::default(),
            highest: [f64::NEG_INFINITY; 2],
            trusts_metric: false,
            radial_centre: None,
            plan: SharedTuning { acceptance, is_cautious, ..SharedTuning::default() },
        }
    }

    /// The heap that a chain takes in a warm-up that ends itself, as measured with a counting
    /// allocator. Up to the dense limit that is a window of 128 points and gradients, and a fit's
    /// own memory is small. Beyond it, a fit's two copies of the window count too.
    pub fn peak_bytes(dimension: usize) -> f64 {
        dimension as f64 * if dimension <= Metric::DENSE_LIMIT { 2_048.0 } else { 6_000.0 }
    }

    #[inline]
    pub fn step_size(&self) -> f64 {
        self.step_size
    }

    /// Whether the chain is in the mass and its metric has been fitted there.
    #[inline]
    pub fn trusts_metric(&self) -> bool {
        self.trusts_metric
    }

    #[inline]
    pub fn turns_a_quarter(&self) -> bool {
        self.plan.turns_a_quarter
    }

    #[inline]
    pub fn halves_steps(&self) -> bool {
        self.plan.halves_steps
    }

    #[inline]
    pub fn radial_centre(&self) -> Option<&[f64]> {
        self.radial_centre.as_deref()
    }

    /// Prepares another warm-up after a run has stalled, unless it would only repeat the last.
    pub fn take_more_care(&mut self, chooses_moves: bool, has_diverged: bool) -> bool {
        let plan = &mut self.plan;
        if chooses_moves && !plan.is_wary {
            (plan.is_wary, plan.halves_steps, plan.needs_trees) = (true, true, true);
        } else if has_diverged && plan.acceptance < HIGHEST_ACCEPTANCE {
            plan.acceptance = HIGHEST_ACCEPTANCE;
        } else {
            return false;
        }
        (plan.moves, plan.steady, self.factor.steps) = (0, 0, 0);
        true
    }

    /// From 1 for a normal of the chain's metric down to 0.
    #[inline]
    pub fn normality(&self) -> f64 {
        self.plan.normality
    }

    pub fn is_approaching(&self) -> bool {
        !matches!(self.stage, MetricStage::Arrived)
    }

    /// Early paths are short, since a fit learns as much from them and will soon change.
    pub fn max_depth(&self) -> usize {
        3 + self.plan.rounds.saturating_sub(1)
    }

    pub fn begin_approach(&mut self, start: GradientAt<'_>) {
        if matches!(self.stage, MetricStage::Untuned) {
            self.stage = MetricStage::Approaching(SecantScales::new(start, &mut self.scales));
            self.metric = Metric::Diagonal(self.scales.as_slice().into());
        }
    }

    /// Learns from a move of the approach, between `here` and `other`.
    pub fn observe_climb(
        &mut self,
        here: GradientAt<'_>,
        other: GradientAt<'_>,
        outcome: MoveOutcome,
        chain: usize,
    ) -> Result<()> {
        let MetricStage::Approaching(approach) = &mut self.stage else { return Ok(()) };
        approach.observe(here, other, &mut self.scales, chain)?;
        if approach.has_arrived() {
            (self.stage, self.highest) = (MetricStage::Arrived, [here.log_density; 2]);
        }
        self.metric = Metric::Diagonal(self.scales.as_slice().into());
        self.factor.steps = 0;
        self.steer(outcome.acceptance, 0.7);
        Ok(())
    }

    /// Learns from a move that ended `here`.
    pub fn observe(&mut self, here: GradientAt<'_>, outcome: MoveOutcome) {
        let dimension = self.scales.len();
        self.window
            .push(here, if dimension <= Metric::DENSE_LIMIT { 200.max(3 * dimension) } else { 50 });
        self.round.moves += 1;
        self.round.walls += usize::from(outcome.met_a_wall);
        self.round.divergences += usize::from(outcome.diverged);
        let latest = Scatter { count: 1.0, mean: here.log_density, squares: 0.0 };
        self.round.log_densities = self.round.log_densities.joined(latest);
        self.highest[1] = self.highest[1].max(here.log_density);
        self.steer(outcome.acceptance, self.plan.wanted_acceptance());
    }

    fn steer(&mut self, acceptance: f64, wanted: f64) {
        // Near 1, acceptance changes little with the step, so its errors must count for more.
        self.factor.steer((acceptance - wanted) * (0.8 / (1.0 - wanted)).min(8.0));
        self.set_step(self.factor.log);
    }

    fn set_step(&mut self, log: f64) {
        let longest = if self.turns_a_quarter() { LONGEST_QUARTER_STEP } else { LONGEST_STEP };
        self.factor.log = log.min(longest.ln());
        self.step_size = self.factor.log.exp();
    }
}

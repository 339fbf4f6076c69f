//! A finite chain's distribution, step by step, against its limit.

use super::axis::{Marks, PlotAxis};
use super::canvas::{GREY, INK, LegendKey, PALETTE, SMALL, fitted, picture};
use super::panel::{BELOW, BETWEEN, LEFT, Panel, RIGHT, WIDTH};
use super::scale::AxisScale;
use super::{Svg, check_limit, extent};
use crate::error::{Error, Result};
use crate::finite::named::{Label, Start};
use crate::finite::{Guarantee, MarkovChain, Named, StateDistribution, TransitionMatrix};

const MOST_STEPS: f64 = 1e6;
const MOST_WORK: f64 = 1e11;
const HEIGHTS: [f64; 2] = [260.0, 200.0];

/// A smaller distance may be rounding alone.
const ROUNDING: f64 = 1e-14;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// Plots how the chain approaches its [`limit`](Self::limit) over `steps` steps from `start`.
    ///
    /// One panel has the probability of each state, with its limit dashed. Of more than 8 states,
    /// it shows those that are likeliest at the start or in the limit. The other has the total
    /// variation distance over all states, down to the accuracy of the limit. It costs the limit
    /// and O(steps × entries).
    ///
    /// # Errors
    ///
    /// As [`limit`](Self::limit), [`Error::InvalidCount`] for no steps, and [`Error::TooLarge`] for
    /// more than 10⁶ steps or 10¹¹ multiplications.
    pub fn plot_approach(&self, start: &impl StateDistribution, steps: u64) -> Result<Svg> {
        Ok(ApproachPlot::new(self, start, steps)?.draw(&|state| format!("state {state}")))
    }
}

impl<L: Label, M: TransitionMatrix> Named<L, MarkovChain<M>> {
    /// Plots the [approach to equilibrium](MarkovChain::plot_approach) from `start`, at its cost and
    /// with its errors.
    pub fn plot_approach(&self, start: &(impl Start<L> + ?Sized), steps: u64) -> Result<Svg> {
        let approach = self.ask(|chain| ApproachPlot::new(chain, &start.over(self)?, steps))?;
        Ok(approach.draw(&|state| crate::finite::named::print::name(&self.labels()[state])))
    }
}

struct ApproachPlot {
    states: usize,
    curves: Vec<StateCurve>,
    /// From the limit, at each step, and never below `floor`.
    distances: Vec<f64>,
    floor: f64,
}

/// The probability of one state.
struct StateCurve {
    state: usize,
    by_step: Vec<f64>,
    limit: f64,
}

impl ApproachPlot {
    fn new<M: TransitionMatrix>(
        chain: &MarkovChain<M>,
        start: &impl StateDistribution,
        steps: u64,
    ) -> Result<Self> {
        check_limit(steps as f64, MOST_STEPS, "steps")?;
        Error::check_count("the number of steps", steps as usize)?;
        let states = chain.states();
        let mut entries = states;
        (0..states).for_each(|from| chain.transitions(from, |_, _| entries += 1));
        check_limit(steps as f64 * entries as f64, MOST_WORK, "multiplications")?;
        let (sequence, limit) = (chain.distributions(start)?, chain.limit(start)?);

        let weight = |state: usize| start.probability(state).max(limit[state]);
        let mut shown: Vec<usize> = (0..states).collect();
        shown.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
        shown.truncate(PALETTE.len());
        shown.sort_unstable();
        let curve = |state| StateCurve { state, by_step: Vec::new(), limit: limit[state] };
        let mut curves: Vec<StateCurve> = shown.into_iter().map(curve).collect();

        let floor = match limit.guarantee() {
            Guarantee::L1(bound) | Guarantee::Relative(bound) => bound.max(ROUNDING),
            _ => ROUNDING,
        };
        let mut distances = Vec::new();
        for now in sequence.take(steps as usize + 1) {
            curves.iter_mut().for_each(|curve| curve.by_step.push(now[curve.state]));
            distances.push(now.total_variation(&limit)?.max(floor));
        }
        Ok(Self { states, curves, distances, floor })
    }

    fn draw(&self, name: &dyn Fn(usize) -> String) -> Svg {
        let coloured = || self.curves.iter().zip(PALETTE);
        let mut legend = Vec::new();
        for (curve, colour) in coloured() {
            legend.push((LegendKey::Line(colour), fitted(&name(curve.state), SMALL, 280.0)));
        }
        legend.push((LegendKey::Dashes(GREY), "limit".to_owned()));
        if self.curves.len() < self.states {
            legend
                .push((LegendKey::Nothing, format!("{} of {} states", PALETTE.len(), self.states)));
        }
        let (nearest, furthest) = extent(self.distances.iter().copied());
        if nearest == self.floor {
            let note = format!("distances below {nearest:.0e} are drawn at that level");
            legend.push((LegendKey::Nothing, note));
        }

        let x = PlotAxis::counting("step", self.distances.len() - 1);
        let all = self.curves.iter().flat_map(|curve| curve.by_step.iter().chain([&curve.limit]));
        let probability = PlotAxis::linear("probability", 0.0, extent(all.copied()).1);
        let top = furthest.log10().ceil().min(0.0);
        let decades = (nearest.log10().floor().min(top - 1.0), top);
        let distance = PlotAxis::new(
            "total variation distance",
            AxisScale::Logarithmic,
            decades,
            Marks::Anywhere,
        );
        let (probability, distance) = (probability.padded(0.03, 0.03), distance.padded(0.04, 0.04));

        let size = (LEFT + WIDTH + RIGHT, HEIGHTS[0] + BETWEEN + HEIGHTS[1] + BELOW);
        picture(size, LEFT, &legend, |canvas| {
            let line = |panel: &Panel<'_>, values: &[f64]| {
                let place = panel.y.scale.placer();
                panel.line(values.iter().enumerate().map(|(step, &y)| (step as f64, place(y))))
            };
            let upper =
                Panel { corner: (LEFT, 0.0), size: (WIDTH, HEIGHTS[0]), x: &x, y: &probability };
            upper.frame(canvas, false, true);
            for (curve, colour) in coloured() {
                let level = upper.at(0.0, probability.scale.placer()(curve.limit)).1;
                canvas.dashes((LEFT, level), WIDTH, colour);
                canvas.line(line(&upper, &curve.by_step), colour, 2.0, 1.0);
            }
            let corner = (LEFT, HEIGHTS[0] + BETWEEN);
            let lower = Panel { corner, size: (WIDTH, HEIGHTS[1]), x: &x, y: &distance };
            lower.frame(canvas, true, true);
            canvas.line(line(&lower, &self.distances), INK, 2.0, 1.0);
        })
    }
}

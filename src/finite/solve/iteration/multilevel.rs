//! Multilevel aggregation: Gauss-Seidel sweeps settle what is local, a chain of groups settles what
//! is not, and so on down to a chain that is small enough to eliminate.

use std::borrow::Cow;
use std::ops::Neg;

use super::coarsen::{Coarse, work};
use super::coarsest::CoarsestLevel;
use super::rows::{ByRows, Summand};
use crate::finite::model::Sparse;
use crate::finite::solve::problem::Side;
use crate::linalg::double::Double;
use crate::linalg::vector::normalise;
use crate::support::memory;

/// The most states of the last level.
const MOST_ELIMINATED: usize = 200;

/// Rounding that fails to conserve flow comes back multiplied by the number of moves that the chain
/// needs to mix. Above this many, corrections are applied in 32 digits.
const STIFF: f64 = 1e12;

/// Each level may take this share of the work of the one above, in one visit or two.
const WORK_BELOW: f64 = 0.6;

pub(super) struct Multilevel<'a> {
    finest: &'a Sparse,
    levels: Vec<Level<'a>>,
    coarsest: CoarsestLevel,
    is_stiff: bool,
}

struct Level<'a> {
    moves: Cow<'a, Sparse>,
    /// One over each state's total weight of moves.
    holding: Vec<f64>,
    groups: Vec<u32>,
    /// Each state's share of its group's mass.
    shares: Vec<f64>,
    /// The number of groups, and how often their level is visited for each visit to this one.
    count: usize,
    visits: usize,
}

impl<'a> Multilevel<'a> {
    /// Builds the levels around a guess of the `masses`, and improves it on the way. Shares of the
    /// mass below the `least` are rounded up, so that no group's moves vanish.
    pub fn new(finest: &'a Sparse, masses: &mut [f64], least: f64) -> Self {
        let mut levels = Vec::new();
        let coarsest =
            Self::build(Cow::Borrowed(finest), work(finest), (masses, least), &mut levels);
        levels.reverse();
        let mut multilevel = Self { finest, levels, coarsest, is_stiff: false };
        let mut moves_to_mix = memory::filled(0.0, masses.len());
        multilevel.cycle_right(0, &leaving(finest), &mut moves_to_mix);
        multilevel.is_stiff = moves_to_mix.iter().any(|moves| moves.abs() > STIFF);
        multilevel
    }

    /// Adds the levels from `moves` down, coarsest first. A visit to this one may cost `budget`.
    fn build(
        moves: Cow<'a, Sparse>,
        budget: f64,
        (masses, least): (&mut [f64], f64),
        levels: &mut Vec<Level<'a>>,
    ) -> CoarsestLevel {
        if moves.rows() <= MOST_ELIMINATED {
            return CoarsestLevel::new(&moves, masses);
        }
        let mut holding = leaving(&moves);
        holding.iter_mut().for_each(|leaving| *leaving = leaving.recip());
        smooth(&moves, &holding, masses, least);
        let Coarse { groups, moves: coarse, masses: mut totals } =
            Coarse::of(&moves, &holding, masses, MOST_ELIMINATED);
        let shares = masses.iter().zip(&groups).map(|(mass, &group)| mass / totals[group as usize]);
        let shares = memory::collected(shares);
        let below = WORK_BELOW * budget;
        let visits =
            if coarse.rows() > MOST_ELIMINATED && 2.0 * work(&coarse) <= below { 2 } else { 1 };
        let coarsest =
            Self::build(Cow::Owned(coarse), below / visits as f64, (&mut totals, least), levels);
        for ((mass, share), &group) in masses.iter_mut().zip(&shares).zip(&groups) {
            *mass = share * totals[group as usize];
        }
        smooth(&moves, &holding, masses, least);
        levels.push(Level { moves, holding, groups, shares, count: totals.len(), visits });
        coarsest
    }

    /// Builds the levels again around better `masses`, and may improve them.
    pub fn refit(&mut self, masses: &mut [f64], least: f64) {
        self.levels.clear();
        *self = Self::new(self.finest, masses, least);
    }

    pub fn relax_right(&self, residual: &mut [f64], solution: &mut [f64], steps: &mut [f64]) {
        steps.fill(0.0);
        self.cycle_right(0, residual, steps);
        for state in 0..steps.len() {
            residual[state] -= descent(self.finest, state, steps);
            solution[state] += steps[state];
        }
    }

    /// Relaxes the masses of the level at `depth`.
    pub fn cycle_left(&self, depth: usize, residual: &mut [f64], solution: &mut [f64]) {
        let Some(Level { moves, holding, groups, shares, count, visits }) = self.levels.get(depth)
        else {
            self.coarsest
                .solve(Side::Left, residual)
                .for_each(|(state, step)| solution[state] += step);
            return residual.fill(0.0);
        };
        let moves: &Sparse = moves;
        let settle = |state: usize, residual: &mut [f64], solution: &mut [f64]| {
            let step = std::mem::take(&mut residual[state]) * holding[state];
            solution[state] += step;
            moves.scatter(state, residual, |weight| step * weight);
        };
        let states = 0..residual.len();
        for state in states.clone() {
            moves.prefetch_beyond(state, 1);
            settle(state, residual, solution);
        }

        let (mut totals, mut steps) = (vec![0.0; *count], vec![0.0; *count]);
        groups
            .iter()
            .zip(&*residual)
            .for_each(|(&group, residual)| totals[group as usize] += residual);
        (0..*visits).for_each(|_| self.cycle_left(depth + 1, &mut totals, &mut steps));
        let steps = shares.iter().zip(groups).map(|(share, &group)| share * steps[group as usize]);
        let steps = steps.zip(&mut *solution).map(|(step, solution)| {
            *solution += step;
            step
        });
        if self.is_stiff {
            let mut flows = memory::filled(Double::default(), residual.len());
            add_flows(moves, steps, &mut flows);
            residual.iter_mut().zip(flows).for_each(|(residual, flow)| *residual += flow.high);
        } else {
            add_flows(moves, steps, residual);
        }
        for state in states.rev() {
            moves.prefetch_beyond(state, -1);
            settle(state, residual, solution);
        }
    }

    /// Improves `values` as a solution for the right-hand side `wanted`.
    fn cycle_right(&self, depth: usize, wanted: &[f64], values: &mut [f64]) {
        let Some(Level { moves, holding, groups, shares, count, visits }) = self.levels.get(depth)
        else {
            let solution = self.coarsest.solve(Side::Right, wanted);
            return solution.for_each(|(state, value)| values[state] = value);
        };
        let moves: &Sparse = moves;
        let missing = |state: usize, values: &[f64]| wanted[state] - descent(moves, state, values);
        let states = 0..wanted.len();
        states.clone().for_each(|state| values[state] += missing(state, values) * holding[state]);

        let (mut means, mut steps) = (vec![0.0; *count], vec![0.0; *count]);
        for state in states.clone() {
            means[groups[state] as usize] += shares[state] * missing(state, values);
        }
        (0..*visits).for_each(|_| self.cycle_right(depth + 1, &means, &mut steps));
        values.iter_mut().zip(groups).for_each(|(value, &group)| *value += steps[group as usize]);
        states.rev().for_each(|state| values[state] += missing(state, values) * holding[state]);
    }
}

fn leaving(moves: &Sparse) -> Vec<f64> {
    memory::collected((0..moves.rows()).map(|state| moves.weights[moves.span(state)].iter().sum()))
}

/// Adds to each state the flow into it, less the flow out, that some `masses` cause.
#[inline(always)]
fn add_flows<T: Summand + From<f64> + Neg<Output = T>>(
    moves: &Sparse,
    masses: impl Iterator<Item = f64>,
    flows: &mut [T],
) {
    for (state, mass) in masses.enumerate() {
        moves.prefetch_beyond(state, 1);
        let mut leaving = T::default();
        for (to, weight) in moves.row(state) {
            let flow = T::from(mass * weight);
            (flows[to], leaving) = (flows[to] + flow, leaving + flow);
        }
        flows[state] = flows[state] + -leaving;
    }
}

/// One entry of Ag, by differences, so that a great value shared by a state's neighbours cancels.
#[inline(always)]
fn descent(moves: &Sparse, state: usize, values: &[f64]) -> f64 {
    let own = values[state];
    moves.gather(state, values, |other, weight| weight * (own - other))
}

/// Gauss-Seidel sweeps without subtraction, which leave every mass positive.
fn smooth(moves: &Sparse, holding: &[f64], masses: &mut [f64], least: f64) {
    // Each state's inflow since its last turn, to which every other has then added once.
    let mut inflows = memory::filled(0.0, masses.len());
    for (from, &mass) in masses.iter().enumerate() {
        for (to, weight) in moves.row(from) {
            inflows[to] += if to < from { mass * weight } else { 0.0 };
        }
    }
    for _ in 0..2 {
        for (state, mass) in masses.iter_mut().enumerate() {
            // A little of the old mass is kept, or a periodic chain would only rotate.
            *mass = 0.125 * *mass + 0.875 * std::mem::take(&mut inflows[state]) * holding[state];
            moves.scatter(state, &mut inflows, |weight| *mass * weight);
        }
    }
    normalise(masses);
    masses.iter_mut().for_each(|mass| *mass = mass.max(least));
}

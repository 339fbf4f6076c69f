//! One step of a chain, in the form that is quickest for many, with its cost and its rounding.

use crate::finite::model::{RowSource, Slices, Weights};
use crate::finite::solve::problem::{Side, SolveWatch};

/// Slicing a matrix takes about as long as this many steps save.
const STEPS_WORTH_SLICING: f64 = 12.0;

/// Takes a distribution a step forwards, or values a step backwards.
pub(crate) struct Stepper<'a> {
    chain: &'a dyn RowSource,
    side: Side,
    stops: &'a [bool],
    /// Only a stored, sparse matrix is sliced, so any other's own `push` and `average` are used.
    slices: Option<Slices>,
}

impl<'a> Stepper<'a> {
    /// For about so many `steps` of a `chain` with these `weights`. It keeps the values of the
    /// `stops`, which are empty or have an entry for each state.
    pub fn new(
        (chain, weights): (&'a dyn RowSource, Weights<'_>),
        (side, stops): (Side, &'a [bool]),
        steps: f64,
        watch: &SolveWatch<'_>,
    ) -> Self {
        let repays = steps >= STEPS_WORTH_SLICING
            && weights.nodes() == weights.states
            && watch.allow("", 16.0 * weights.step_cost()).is_ok();
        let slices = weights.sparse().filter(|_| repays).map(|sparse| {
            let moves = |from: usize| {
                let (total, is_stop) = (weights.totals[from], stops.get(from) == Some(&true));
                let moves = sparse.row(from).take(if is_stop { 1 } else { usize::MAX });
                moves.map(move |(to, weight)| match side {
                    _ if is_stop => (from, from, 1.0),
                    Side::Left => (to, from, weight / total),
                    Side::Right => (from, to, weight / total),
                })
            };
            Slices::new(weights.states, || (0..weights.states).flat_map(moves))
        });
        Self { chain, side, stops, slices }
    }

    pub fn step(&self, current: &[f64], next: &mut [f64]) {
        self.step_on(current, next, &mut Vec::new());
    }

    /// One of a run of steps between two buffers, which keeps track of what has `changed`, as
    /// [`Slices::multiply`] does.
    pub fn step_on(&self, current: &[f64], next: &mut [f64], changed: &mut Vec<bool>) {
        if let Some(slices) = &self.slices {
            return slices.multiply(current, next, changed);
        }
        self.side.step(self.chain, current, next);
        let kept = next.iter_mut().zip(current).zip(self.stops);
        kept.filter(|(_, is_stop)| **is_stop).for_each(|((next, &now), _)| *next = now);
    }
}

impl Weights<'_> {
    /// What a step costs, in entries read.
    pub(crate) fn step_cost(&self) -> f64 {
        (self.entries + self.states + 16) as f64
    }

    /// A bound on the relative error that a step adds to an entry: a rounding for each move that it
    /// sums, for each addition in a row's total and three for scaling, doubled by the last rescaling.
    pub(crate) fn step_rounding(&self, side: Side) -> f64 {
        /// Beyond this many states, a dense chain's moves are not worth counting.
        const MOST_COUNTED: usize = 512;

        let (mut arriving, mut longest) = (vec![0_usize; self.nodes()], 0);
        if self.dense().is_some() && self.states > MOST_COUNTED {
            (arriving[0], longest) = (self.states, self.states);
        } else {
            for from in 0..self.nodes() {
                let mut length = 0;
                self.for_each_target(from, |to| {
                    (arriving[to], length) = (arriving[to] + 1, length + 1)
                });
                longest = longest.max(length);
            }
        }
        if side == Side::Right {
            arriving.fill(longest);
        }
        // A long row is added up in eight lanes, and a step through a hub is two moves.
        let (states, hubs) = arriving.split_at(self.states);
        let of_a_move = |arriving: &[usize]| {
            arriving.iter().max().map_or(0, |most| most + longest.min(longest / 8 + 10))
        };
        (of_a_move(states) + of_a_move(hubs) + 3) as f64 * f64::EPSILON
    }
}

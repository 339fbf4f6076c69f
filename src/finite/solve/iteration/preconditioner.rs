//! Cheap, approximate solutions of the two systems of an iteration.

use std::ops::Range;

use super::certificate::Balance;
use super::moves::Moves;
use super::multilevel::Multilevel;
use super::own_push::OwnMoves;
use crate::finite::solve::problem::Side;
use crate::linalg::vector::CHUNK;
use crate::support::{memory, parallel};

pub(super) enum Preconditioner<'a> {
    Jacobi(Jacobi<'a>),
    /// It learns from better masses, and keeps only one thread busy.
    Multilevel(Multilevel<'a>),
}

impl<'a> Preconditioner<'a> {
    pub fn jacobi(balance: &'a Balance<'a>) -> Self {
        let reciprocals = balance.leaving.iter().map(|leaving| 1.0 / leaving.high);
        let own = if let Moves::Rows(chain) = balance.moves { OwnMoves::new(chain) } else { None };
        let reciprocals = memory::collected(reciprocals);
        Self::Jacobi(Jacobi { moves: &balance.moves, reciprocals, own })
    }

    pub fn is_multilevel(&self) -> bool {
        matches!(self, Self::Multilevel(_))
    }

    /// A function of `(side, residual, solution)` on so many `states`. It adds to the solution an
    /// approximate one for the residual, and leaves in the residual what it did not account for.
    pub fn relaxation(&self, states: usize) -> impl FnMut(Side, &mut [f64], &mut [f64]) {
        let mut steps = memory::filled(0.0, states);
        move |side, residual, solution| match (self, side) {
            (Self::Jacobi(jacobi), _) => jacobi.relax(side, residual, solution, &mut steps),
            (Self::Multilevel(levels), Side::Left) => levels.cycle_left(0, residual, solution),
            (Self::Multilevel(levels), Side::Right) => {
                levels.relax_right(residual, solution, &mut steps)
            }
        }
    }
}

/// Balances each state on its own, which is one step of the chain without its self-loops. It needs
/// nothing stored, and is as quick as the chain mixes.
pub(super) struct Jacobi<'a> {
    moves: &'a Moves<'a>,
    reciprocals: Vec<f64>,
    own: Option<OwnMoves<'a>>,
}

impl Jacobi<'_> {
    /// Clears each state's own residual, and leaves the `steps` that did so to be passed on.
    fn settle(
        &self,
        states: Range<usize>,
        residual: &mut [f64],
        solution: &mut [f64],
        steps: &mut [f64],
    ) {
        let [residual, solution, steps] =
            [residual, solution, steps].map(|all| &mut all[states.clone()]);
        let chunks = residual.chunks_mut(CHUNK).zip(solution.chunks_mut(CHUNK));
        let more = steps.chunks_mut(CHUNK).zip(self.reciprocals[states].chunks(CHUNK));
        parallel::for_each(chunks.zip(more), |((residual, solution), (steps, reciprocals))| {
            let own = residual.iter_mut().zip(reciprocals).zip(solution.iter_mut().zip(steps));
            for ((residual, reciprocal), (solution, step)) in own {
                *step = std::mem::take(residual) * reciprocal;
                *solution += *step;
            }
        });
    }

    fn relax(&self, side: Side, residual: &mut [f64], solution: &mut [f64], steps: &mut [f64]) {
        // Later waves see what earlier ones passed on, which saves a quarter of the steps.
        let wave = self.moves.wave().min(residual.len());
        for first in (0..residual.len()).step_by(wave) {
            let states = first..residual.len().min(first + wave);
            self.settle(states.clone(), residual, solution, steps);
            match &self.own {
                Some(own) => own.add_product(side, steps, residual),
                None => self.moves.add_product(side, states, steps, residual),
            }
        }
    }
}

//! Cheap, approximate solutions of the two systems of an iteration.

use std::ops::Range;

use rayon::prelude::*;

use super::certificate::Balance;
use super::moves::Moves;
use crate::linalg::vector::CHUNK;
use crate::support::memory;

/// Each `relax_` method adds to `solution` an approximate solution for the right-hand side
/// `residual`, and leaves there what it did not account for. `scratch` is as long as they are.
pub(super) trait Preconditioner: Sync {
    /// Whether [`refit`](Self::refit) does anything.
    const LEARNS: bool = false;

    /// Whether a relaxation keeps only one thread busy, so that the two should run side by side.
    const IS_SERIAL: bool = false;

    /// For the masses, yA = r.
    fn relax_left(&self, residual: &mut [f64], solution: &mut [f64], scratch: &mut [f64]);

    /// For values, Ag = r.
    fn relax_right(&self, residual: &mut [f64], solution: &mut [f64], scratch: &mut [f64]);

    /// Learns from better masses, and may improve them.
    fn refit(&mut self, _masses: &mut [f64]) {}
}

/// Balances each state on its own, which is one step of the chain without its self-loops. It needs
/// nothing stored, and is as quick as the chain mixes.
pub(super) struct Jacobi<'a, M> {
    moves: &'a M,
    reciprocals: Vec<f64>,
}

impl<'a, M: Moves> Jacobi<'a, M> {
    pub fn new(balance: &Balance<'a, M>) -> Self {
        let reciprocals =
            memory::collected(balance.leaving.iter().map(|leaving| 1.0 / leaving.high));
        Self { moves: balance.moves, reciprocals }
    }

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
        let chunks = (residual.par_chunks_mut(CHUNK), solution.par_chunks_mut(CHUNK));
        let more = (steps.par_chunks_mut(CHUNK), self.reciprocals[states].par_chunks(CHUNK));
        (chunks, more).into_par_iter().for_each(|((residual, solution), (steps, reciprocals))| {
            let own = residual.iter_mut().zip(reciprocals).zip(solution.iter_mut().zip(steps));
            for ((residual, reciprocal), (solution, step)) in own {
                *step = std::mem::take(residual) * reciprocal;
                *solution += *step;
            }
        });
    }
}

impl<M: Moves> Preconditioner for Jacobi<'_, M> {
    fn relax_left(&self, residual: &mut [f64], solution: &mut [f64], steps: &mut [f64]) {
        // Later waves see what earlier ones passed on, which saves a quarter of the steps.
        let wave = self.moves.wave().min(residual.len());
        for first in (0..residual.len()).step_by(wave) {
            let states = first..residual.len().min(first + wave);
            self.settle(states.clone(), residual, solution, steps);
            self.moves.add_at_targets(states, steps, residual, |step, weight| step * weight);
        }
    }

    fn relax_right(&self, residual: &mut [f64], solution: &mut [f64], steps: &mut [f64]) {
        self.settle(0..residual.len(), residual, solution, steps);
        self.moves.add_at_sources(steps, residual, |_, step, weight| step * weight);
    }
}

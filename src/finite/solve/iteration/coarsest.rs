//! The last level of aggregation: a small chain, eliminated once and then solved many times.

use crate::finite::solve::elimination::{Eliminated, front, gth};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::normalise;
use crate::linalg::wide::Wide;

/// The factors of the singular matrix A: each state's total weight on the diagonal, less the weights.
pub(crate) struct CoarsestLevel {
    /// The states from the least massive to the most. The last is pinned to zero in each solution,
    /// which is well conditioned only for a state that is often visited.
    order: Vec<usize>,
    front: Vec<f64>,
}

impl CoarsestLevel {
    /// Factors the irreducible chain with the weights `(from, to, weight)`, and writes the `masses`
    /// that balance them.
    pub fn new(entries: impl Iterator<Item = (usize, usize, f64)>, masses: &mut [f64]) -> Self {
        let size = masses.len();
        let mut weights = vec![0.0; size * size];
        entries.for_each(|(from, to, weight)| weights[from * size + to] += weight);

        let mut wide: Vec<Wide> = weights.iter().map(|&weight| weight.into()).collect();
        let mut exact = vec![Wide::ZERO; size];
        gth::eliminate(&mut wide, size, size, &|| true);
        front::balance(&wide, size, &mut exact, |_| {});
        normalise(&mut exact);
        masses.iter_mut().zip(exact).for_each(|(mass, exact)| *mass = exact.to_f64());

        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by(|&a, &b| masses[a].total_cmp(&masses[b]));
        let row =
            |&from: &usize| order.iter().map(|&to| weights[from * size + to]).collect::<Vec<_>>();
        let mut front: Vec<f64> = order.iter().flat_map(row).collect();
        gth::eliminate(&mut front, size, size, &|| true);
        Self { order, front }
    }

    /// The last state is the boundary, and is never eliminated.
    fn eliminated(&self) -> Eliminated<'_, f64> {
        Eliminated::of_front(&self.front, self.order.len(), self.order.len() - 1)
    }

    fn in_order(&self, values: &[f64]) -> Vec<f64> {
        self.order.iter().map(|&state| values[state]).collect()
    }

    /// Adds a solution of yA = `residual` to `solution`, and clears the residual.
    pub fn solve_left(&self, residual: &mut [f64], solution: &mut [f64]) {
        let mut values = self.in_order(residual);
        self.eliminated().pass_arrivals(&mut values);
        values[self.order.len() - 1] = 0.0;
        self.eliminated().settle_masses(&mut values, |_| {});
        self.order.iter().zip(values).for_each(|(&state, value)| solution[state] += value);
        residual.fill(0.0);
    }

    /// Writes a solution of Ag = `wanted`.
    pub fn solve_right(&self, wanted: &[f64], solution: &mut [f64]) {
        let mut values = self.in_order(wanted);
        self.eliminated().gather_rewards(&mut values);
        values[self.order.len() - 1] = 0.0;
        self.eliminated().settle_values(&mut values);
        self.order.iter().zip(values).for_each(|(&state, value)| solution[state] = value);
    }
}

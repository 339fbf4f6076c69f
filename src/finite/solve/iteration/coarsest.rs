//! The last level of aggregation: a small chain, eliminated once and then solved many times.

use crate::finite::model::Sparse;
use crate::finite::solve::elimination::Factors;
use crate::finite::solve::problem::Side;
use crate::linalg::vector::normalise;
use crate::linalg::wide::Wide;
use crate::support::sort;

/// The factors of the singular matrix A: each state's total weight on the diagonal, less the weights.
pub(crate) struct CoarsestLevel {
    /// The states from the least massive to the most. The last is pinned to zero in each solution,
    /// which is well conditioned only for a state that is often visited.
    order: Vec<usize>,
    factors: Factors<f64>,
}

impl CoarsestLevel {
    /// Factors an irreducible chain, and writes the `masses` that balance its `moves`.
    pub fn new(moves: &Sparse, masses: &mut [f64]) -> Self {
        let size = masses.len();
        let mut weights = vec![0.0; size * size];
        for from in 0..size {
            moves.row(from).for_each(|(to, weight)| weights[from * size + to] += weight);
        }

        let wide: Vec<Wide> = weights.iter().map(|&weight| weight.into()).collect();
        let mut exact = Factors::dense(wide, size, &[], &|| true).balance(drop);
        normalise(&mut exact);
        masses.iter_mut().zip(exact).for_each(|(mass, exact)| *mass = exact.to_f64());

        let mut order: Vec<usize> = (0..size).collect();
        sort::by(&mut order, |&a, &b| masses[a].total_cmp(&masses[b]));
        let row =
            |&from: &usize| order.iter().map(|&to| weights[from * size + to]).collect::<Vec<_>>();
        let factors = Factors::dense(order.iter().flat_map(row).collect(), size, &[], &|| true);
        Self { order, factors }
    }

    /// A solution for the right-hand side `wanted`, as each state with its entry.
    pub fn solve(
        &self,
        side: Side,
        wanted: &[f64],
    ) -> impl Iterator<Item = (usize, f64)> + use<'_> {
        let mut values: Vec<f64> = self.order.iter().map(|&state| wanted[state]).collect();
        self.factors.solve_one(side, &mut values);
        self.order.iter().copied().zip(values)
    }
}

//! The entropy rate.

use super::stationary::usual_equilibrium;
use super::total;
use crate::error::Result;
use crate::finite::model::{
    MarkovChain, RowAccumulator, StateDistribution, TransitionMatrix, Weights,
};
use crate::finite::solve::{Expect, SolveWatch, Work, exact_equilibria};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::{largest_size, pairwise_sum};
use crate::linalg::wide::Wide;
use crate::support::sort;

/// The most relative error that an iteration's equilibrium may cause.
const TOLERANCE: f64 = 1e-8;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// The entropy of a step in equilibrium, −Σ πᵢ Pᵢⱼ ln Pᵢⱼ, in nats. It keeps its digits when
    /// steps are nearly certain, and has at least 8 where the stationary distribution comes from an
    /// iteration.
    ///
    /// It costs a stationary distribution, a pass over the entries, and one over the hubs for each
    /// different mixture of them that a row has.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let coin = MarkovChain::from_rows([[0.5, 0.5], [0.5, 0.5]])?;
    /// assert!((coin.entropy_rate()? - 2.0_f64.ln()).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`stationary`](Self::stationary).
    pub fn entropy_rate(&self) -> Result<f64> {
        let watch = &SolveWatch::of(self, "finding the entropy rate", Work::Stationary)?;
        let weights = self.weights();
        let shares = usual_equilibrium(weights, watch)?.probabilities;
        let entropies = row_entropies(weights, watch)?;
        let rate = total(shares.iter().zip(&entropies).map(|(share, entropy)| share * entropy));
        let tolerance = watch.solver.tolerance.unwrap_or(TOLERANCE).min(TOLERANCE);
        if shares.guarantee().l1_bound() * largest_size(&entropies) <= tolerance * rate {
            return Ok(rate);
        }
        let exact = exact_equilibria(weights, Expect::One, watch)?.0;
        Ok(total(exact.iter().zip(entropies).map(|(share, entropy)| share.to_f64() * entropy)))
    }
}

fn term(chance: f64) -> f64 {
    if chance > 0.0 { -chance * chance.ln() } else { 0.0 }
}

/// Where a mixture of hubs leads.
struct Jump {
    chances: RowAccumulator,
    likeliest: Option<usize>,
    /// The sums of the other chances and of their terms.
    others: [f64; 2],
}

impl Jump {
    fn mix(&mut self, weights: Weights<'_>, mixture: &[(usize, u64)]) {
        self.chances.clear();
        for &(hub, share) in mixture.iter().filter(|&&(_, share)| share > 0) {
            weights.for_each_flow(hub, f64::from_bits(share).into(), |to, chance| {
                self.chances.add(to, chance)
            });
        }
        self.likeliest =
            self.chances.entries().reduce(|a, b| if b.1 > a.1 { b } else { a }).map(|(to, _)| to);
        self.others = self.sums(self.chances.used.iter().copied());
    }

    fn sums(&self, states: impl Iterator<Item = usize>) -> [f64; 2] {
        let others = states.filter(|&state| Some(state) != self.likeliest);
        let chances = others.map(|state| self.chances.sums[state].to_f64());
        chances.fold([0.0; 2], |[mass, entropy], chance| [mass + chance, entropy + term(chance)])
    }

    /// As `others`, without the states in `row`.
    fn beyond(&self, row: &RowAccumulator) -> [f64; 2] {
        let within = self.sums(row.used.iter().copied());
        if (0..2).all(|sum| within[sum] <= 0.999 * self.others[sum]) {
            return [0, 1].map(|sum| self.others[sum] - within[sum]);
        }
        self.sums(self.chances.used.iter().copied().filter(|&state| row.sums[state] == Wide::ZERO))
    }
}

fn row_entropies(weights: Weights<'_>, watch: &SolveWatch<'_>) -> Result<Vec<f64>> {
    // Rows with the same mixture of hubs come together, so that it is written out once.
    let mut hubs = RowAccumulator::<Wide>::new(weights.nodes() - weights.states);
    let mixture_of = |state: usize| {
        if !hubs.sums.is_empty() {
            hubs.clear();
            weights.for_each(state, |to, weight| {
                if to >= weights.states {
                    hubs.add(to - weights.states, weight.into());
                }
            });
        }
        let total = hubs.entries().fold(Wide::ZERO, |total, (_, weight)| total + weight);
        let shares = hubs
            .entries()
            .map(|(hub, weight)| (weights.states + hub, (weight / total).to_f64().to_bits()));
        (shares.collect::<Vec<_>>(), state, total / weights.totals[state].into())
    };
    let mut rows: Vec<_> = (0..weights.states).map(mixture_of).collect();
    sort::by(&mut rows, |a, b| a.0.cmp(&b.0));

    let (mut entropies, mut row, mut chances) =
        (vec![0.0; weights.states], RowAccumulator::<Wide>::new(weights.states), Vec::new());
    let mut jump =
        Jump { chances: RowAccumulator::new(weights.states), likeliest: None, others: [0.0; 2] };
    for alike in rows.chunk_by(|a, b| a.0 == b.0) {
        watch.look_among(0)?;
        jump.mix(weights, &alike[0].0);
        for &(_, state, jumping) in alike {
            let total = Wide::from(weights.totals[state]);
            row.clear();
            weights.for_each(state, |to, weight| {
                if to < weights.states {
                    row.add(to, weight.into());
                }
            });
            let unlisted = jump.likeliest.filter(|&to| row.sums[to] == Wide::ZERO);
            let chance =
                |to: usize| (row.sums[to] / total + jumping * jump.chances.sums[to]).to_f64();
            chances.clear();
            chances.extend(row.used.iter().copied().chain(unlisted).map(chance));

            let ([mass, entropy], jumping) = (jump.beyond(&row), jumping.to_f64());
            // The logarithm of a chance near one comes from the sum of the rest.
            let likely =
                chances.iter().position(|&chance| chance > 0.75).map(|at| chances.swap_remove(at));
            let rest = pairwise_sum(&chances) + jumping * mass;
            chances.iter_mut().for_each(|chance| *chance = term(*chance));
            let of_likely = likely.map_or(0.0, |chance| -chance * (-rest).ln_1p());
            entropies[state] =
                pairwise_sum(&chances) + of_likely + jumping * entropy + term(jumping) * mass;
        }
    }
    Ok(entropies)
}

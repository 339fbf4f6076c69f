//! The likeliest chain among those that obey detailed balance.
//!
//! With counts c and sᵢⱼ = cᵢⱼ + cⱼᵢ, the optimum has pᵢⱼ ∝ sᵢⱼ λᵢ / (λᵢ + λⱼ), where these fitted counts
//! add up to those that left each state (Trendelkamp-Schroer, Wu, Paul and Noé, 2015). Those are the
//! equations of the Bradley–Terry model, which is convex in ln λ and has a graph's Laplacian as its
//! Hessian. So Newton's method serves, where the usual fixed-point iteration is as slow as the chain mixes.

use super::counts::TransitionCounts;
use super::rows::WORTH_A_THREAD;
use crate::error::{Error, Result};
use crate::finite::model::{EntryKind, MarkovChain, Sparse, bucket_starts};
use crate::linalg::laplacian::LaplacianSolver;
use crate::support::{memory, parallel};

const WHAT: &str = "the reversible estimate";

/// The fitted counts must be right to this share of all steps, which is some 50 times their rounding.
const TOLERANCE: f64 = 1e-14;

/// With very many steps, the fit goes on towards this error in a count for as long as it gains.
const SMALL_COUNT: f64 = 1e-7;

/// How far each linear solve cuts the imbalance. Chosen on the races.
const FORCING: f64 = 1e-3;

/// Counts that are 1e15 to one take about 60.
const MOST_NEWTON_STEPS: usize = 500;

/// Greater odds would give a probability near the end of the range of `f64`.
const MOST_LOG_ODDS: f64 = 645.0;

/// The counts, by the pairs of distinct states with a step between them.
struct Pairs {
    ends: Vec<[u32; 2]>,
    /// From the first to the second, and back.
    counts: Vec<[f64; 2]>,
    /// The states that were seen to stay, and how often.
    stays: Vec<(usize, f64)>,
}

impl TransitionCounts {
    /// The reversible maximum-likelihood estimate: the likeliest sparse chain that obeys detailed
    /// balance. Its eigenvalues are real, and it has a transition both ways wherever one was seen.
    ///
    /// Each probability, times how often its state was left, is right to 1e-14 of all the steps. It takes
    /// some tens to hundreds of passes over the counts, however slowly the chain mixes.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let chain = TransitionCounts::from_path(3, &[0, 1, 2, 0, 1, 2, 0])?.reversible()?;
    /// assert_eq!(chain.probability(1, 0)?, 0.5);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NotIrreducible`] unless every state was seen to reach every other, as in the
    /// [`largest_connected_class`](Self::largest_connected_class); [`Error::NeverLeft`] for a lone state
    /// without steps; [`Error::TooLarge`]; and [`Error::Undetermined`] if a probability is below 1e-280.
    #[doc(alias("detailed_balance", "msm"))]
    pub fn reversible(&self) -> Result<MarkovChain> {
        let states = self.states();
        if states == 1 {
            return self.maximum_likelihood();
        }
        memory::check(WHAT, 160.0 * self.rows.entries() as f64)?;
        let check = || self.graph()?.check_irreducible(WHAT);
        let (checked, pairs) = match self.rows.entries() {
            ..WORTH_A_THREAD => (check(), Pairs::of(self)),
            _ => parallel::join(check, || Pairs::of(self)),
        };
        checked?;
        let log_odds = pairs.log_odds(states)?;
        if log_odds.iter().any(|odds| odds.abs() > MOST_LOG_ODDS) {
            return Err(undetermined("one of its probabilities is below 1e-280".to_owned()));
        }
        MarkovChain::of_sparse(pairs.fitted(states, &log_odds), EntryKind::Weights)
    }
}

impl Pairs {
    fn of(counts: &TransitionCounts) -> Self {
        let states = counts.states();
        let (mut sources, mut downward) =
            (Vec::new(), Sparse::with_capacity(0, counts.rows.entries()));
        for (from, to, count) in counts.iter().filter(|step| step.0 > step.1) {
            sources.push(to as u32);
            downward.add(from, count as f64);
        }
        let backward = downward.grouped_by(&sources, states);

        let most = counts.rows.entries();
        let mut pairs = Self {
            ends: memory::reserved(most),
            counts: memory::reserved(most),
            stays: Vec::new(),
        };
        // For each state, one past its latest pair as the second end.
        let mut latest = vec![0; states];
        for first in 0..states {
            let before = pairs.ends.len();
            let mut add = |way: usize, (second, count): (usize, f64)| {
                if second == first {
                    return pairs.stays.push((first, count));
                }
                if latest[second] <= before {
                    pairs.ends.push([first as u32, second as u32]);
                    pairs.counts.push([0.0; 2]);
                    latest[second] = pairs.ends.len();
                }
                pairs.counts[latest[second] - 1][way] = count;
            };
            counts.row(first).filter(|step| step.0 >= first).for_each(|step| add(0, step));
            backward.row(first).for_each(|step| add(1, step));
        }
        pairs
    }

    /// The counts that the chain with these odds expects, by rows.
    fn fitted(&self, states: usize, log_odds: &[f64]) -> Sparse {
        let ends = self.ends.as_flattened().iter().map(|&end| end as usize);
        let starts = bucket_starts(states, ends.chain(self.stays.iter().map(|stay| stay.0)));
        let (mut next, entries) = (starts.clone(), starts[states]);
        let mut rows = Sparse {
            starts,
            targets: memory::filled(0, entries),
            weights: memory::filled(0.0, entries),
        };
        let mut place = |from: usize, to: u32, count: f64| {
            (rows.targets[next[from]], rows.weights[next[from]]) = (to, count);
            next[from] += 1;
        };
        for ((&[i, j], [there, back]), &odds) in self.ends.iter().zip(&self.counts).zip(log_odds) {
            let [forward, backward] = shares(odds);
            place(i as usize, j, (there + back) * forward);
            place(j as usize, i, (there + back) * backward);
        }
        self.stays.iter().for_each(|&(state, count)| place(state, state as u32, count));
        rows
    }

    /// ln(λᵢ/λⱼ) for each pair. These stay small where ln λ itself would be too large to keep its digits.
    ///
    /// The errors of the fitted counts form a flow without cycles, whose sources are the states'
    /// imbalances. So no error is more than half the sum of their sizes.
    fn log_odds(&self, states: usize) -> Result<Vec<f64>> {
        let tolerance = TOLERANCE * self.counts.as_flattened().iter().sum::<f64>();
        let (goal, mut previous) = (tolerance.min(SMALL_COUNT), f64::INFINITY);
        let (mut log_odds, mut curvatures) =
            (vec![0.0; self.ends.len()], vec![0.0; self.ends.len()]);
        let mut solver = LaplacianSolver::new(&self.ends);
        for _ in 0..MOST_NEWTON_STEPS {
            let mut imbalances = vec![0.0; states];
            for (pair, (&[i, j], &[there, back])) in self.ends.iter().zip(&self.counts).enumerate()
            {
                let [forward, backward] = shares(log_odds[pair]);
                let unexplained = there * backward - back * forward;
                imbalances[i as usize] += unexplained;
                imbalances[j as usize] -= unexplained;
                curvatures[pair] = (there + back) * forward * backward;
            }
            let size: f64 = imbalances.iter().map(|imbalance| imbalance.abs()).sum();
            if size <= goal || (size <= tolerance && size > 0.5 * previous) {
                return Ok(log_odds);
            }
            previous = size;
            let step = solver.solve(&curvatures, imbalances, (FORCING * size).max(0.25 * goal))?;
            let changes = self.ends.iter().map(|&[i, j]| step[i as usize] - step[j as usize]);
            // A curvature changes by at most e^r over a move of r, so this length always gains (Bach, 2010).
            let reach =
                changes.clone().fold(f64::MIN_POSITIVE, |most, change| change.abs().max(most));
            let length = reach.ln_1p() / reach;
            log_odds.iter_mut().zip(changes).for_each(|(odds, change)| *odds += length * change);
        }
        Err(undetermined(format!("the fitted counts are still out by up to {previous:.1e}")))
    }
}

/// The two shares with these log odds, each to full relative accuracy.
#[inline]
fn shares(log_odds: f64) -> [f64; 2] {
    let odds = log_odds.clamp(-MOST_LOG_ODDS, MOST_LOG_ODDS).exp();
    let second = (1.0 + odds).recip();
    [odds * second, second]
}

fn undetermined(reason: String) -> Error {
    Error::Undetermined { what: WHAT, reason }
}

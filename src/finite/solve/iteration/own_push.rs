//! Iteration on a matrix's own `push` and `average`, which may be far quicker than its rows.

use super::certificate::UNDERFLOW;
use super::l1::FINAL_ROUNDING;
use super::refine::{correction, worst_share};
use crate::error::Result;
use crate::finite::model::{Method, RowSource, Subchain, WeightSource, Weights};
use crate::finite::solve::problem::{Accuracy, Side, SolveWatch};
use crate::linalg::double::Double;
use crate::linalg::vector::{l1_norm, largest_size, normalise, pairwise_sum, update};
use crate::support::{memory, parallel};

/// A matrix with at least so many entries, and so many a row, is read by rows only if it must be.
const MANY_ENTRIES: usize = 1 << 22;
const LONG_ROWS: usize = 64;

/// A step keeps ten digits of a state's moves if they have this share of its weight.
const LEAST_LEAVING: f64 = 1e-6;

/// The steps that may go to each tenfold gain, and that lead to a start in the closed class.
const PATIENCE: usize = 200;
const FIRST_STEPS: usize = 8;

/// The L1 imbalance at which shares show where the mass is, and the tries at a proof. Chosen by hand.
const ROUGH: f64 = 1e-3;
const MOST_ROUNDS: usize = 3;

/// The runs of rows that are read apart. It must not depend on the threads, or the rounding would.
const LANES: usize = 4;

/// The matrix of these `weights`, if it is computed and its step on this `side` takes entries of any
/// sign and size, as corrections have.
fn linear_steps<'a>(weights: Weights<'a>, side: Side) -> Option<&'a dyn RowSource> {
    let WeightSource::Computed(matrix) = weights.source else { return None };
    (weights.nodes() == weights.states).then_some(())?;
    let [image, opposite] = [0.5, -1.0].map(|factor| {
        let mut image = vec![0.0; weights.states];
        side.step(matrix, &vec![factor / weights.states as f64; weights.states], &mut image);
        image
    });
    image.iter().zip(opposite).all(|(image, opposite)| opposite == -2.0 * image).then_some(matrix)
}

/// The moves among the members of a computed chain, by its own steps less what stays put.
pub(super) struct OwnMoves<'a> {
    chain: Subchain<'a>,
    matrix: &'a dyn RowSource,
    stays: Vec<f64>,
}

impl<'a> OwnMoves<'a> {
    /// `None` if the members are a small part of the chain, or if staying put would drown their moves.
    pub fn new(chain: Subchain<'a>) -> Option<Self> {
        (2 * chain.len() >= chain.weights.states).then_some(())?;
        linear_steps(chain.weights, Side::Right)?;
        let (matrix, mut stays) =
            (linear_steps(chain.weights, Side::Left)?, vec![0.0; chain.len()]);
        for (member, stay) in stays.iter_mut().enumerate() {
            *stay = chain.weights.self_loop(chain.node(member));
            (*stay <= 1.0 - LEAST_LEAVING).then_some(())?;
        }
        Some(Self { chain, matrix, stays })
    }

    /// Adds the product of the moves and `values`, which are on this `side`, to `totals`.
    pub fn add_product(&self, side: Side, values: &[f64], totals: &mut [f64]) {
        let mut image = vec![0.0; self.chain.weights.states];
        side.step(self.matrix, &self.chain.spread(values.to_vec(), 0.0), &mut image);
        for (member, total) in totals.iter_mut().enumerate() {
            *total += image[self.chain.node(member)] - self.stays[member] * values[member];
        }
    }
}

/// The stationary distribution of a computed matrix with long rows, and a bound on its L1 error, by
/// `push` and one reading of the rows. It is `None` for any other matrix, or if the proof fails.
///
/// Let r be the imbalance of the masses. A *cover* z ≥ 0 that is zero at an anchor, and has zA > |r| at
/// all other states, bounds their errors. It also shows that each of them reaches the anchor, so that
/// there is one closed class. Rough shares are enough to find one but for a factor, so that is done
/// while they are refined.
pub(crate) fn by_own_push(
    weights: Weights<'_>,
    accuracy: Accuracy,
    watch: &SolveWatch<'_>,
) -> Result<Option<(Vec<f64>, f64)>> {
    let is_suited = weights.entries >= MANY_ENTRIES.max(LONG_ROWS * weights.states)
        && !accuracy.is_entrywise
        && watch.solver.allows(Method::Iteration)
        && watch.allow("", 256.0 * weights.states as f64).is_ok();
    let Some(matrix) = is_suited.then(|| linear_steps(weights, Side::Left)).flatten() else {
        return Ok(None);
    };
    let pushes = Pushes { weights, matrix, watch };
    let (mut shares, start) = pushes.start()?;
    if !pushes.improve(&mut shares, ROUGH, &l1_norm)? {
        return Ok(None);
    }
    // The time to reach the likeliest state is about one over its share, and the profile sums to two.
    let mut goal = accuracy.tolerance * largest_size(&shares) / 8.0;
    for _ in 0..MOST_ROUNDS {
        // An imbalance follows the shares, and what is added everywhere makes the cover easier to find.
        let (anchor, even) = (likeliest(&shares), 1.0 / shares.len() as f64);
        let profile = memory::collected(shares.iter().map(|share| share + even));
        let size = &|left: &[f64]| worst_share(left, &profile);
        let (reached, cover) = parallel::join(
            || pushes.improve(&mut shares, goal, size),
            || pushes.solve(profile.clone(), 0.25, size, Some(anchor)),
        );
        let ((cover, _), true) = (cover?, reached?) else { break };
        let Some(bound) = pushes.bound(&shares, cover, anchor) else { break };
        watch.note_bound(bound);
        if bound <= accuracy.tolerance {
            // Only what the start reaches has mass, so transient states have none if it is recurrent.
            return Ok(start.is_none_or(|start| shares[start] > bound).then_some((shares, bound)));
        }
        goal *= 0.3 * accuracy.tolerance / bound;
    }
    Ok(None)
}

struct Pushes<'a> {
    weights: Weights<'a>,
    matrix: &'a dyn RowSource,
    watch: &'a SolveWatch<'a>,
}

impl Pushes<'_> {
    fn push(&self, shares: &mut [f64], spare: &mut Vec<f64>) {
        spare.clear();
        spare.extend(shares.iter().zip(self.weights.totals).map(|(share, total)| share / total));
        self.matrix.step(spare, shares);
    }

    fn pushed(&self, shares: &[f64]) -> Vec<f64> {
        let mut after = shares.to_vec();
        self.push(&mut after, &mut Vec::new());
        after
    }

    /// The caller's guess, or else all the mass on a state that soon has the most.
    fn start(&self) -> Result<(Vec<f64>, Option<usize>)> {
        if let Some(guess) = self.watch.solver.guess {
            return Ok((guess.to_vec(), None));
        }
        let mut shares = vec![1.0 / self.weights.states as f64; self.weights.states];
        for _ in 0..FIRST_STEPS {
            self.watch.step()?;
            shares = self.pushed(&shares);
        }
        let start = likeliest(&shares);
        shares.fill(0.0);
        shares[start] = 1.0;
        Ok((shares, Some(start)))
    }

    /// Cuts the `size` of the imbalance of the `shares` to `goal`, and says whether that worked.
    fn improve(&self, shares: &mut [f64], goal: f64, size: &dyn Fn(&[f64]) -> f64) -> Result<bool> {
        let mut imbalance = self.pushed(shares);
        update(&mut imbalance, shares, |after, before| after - before);
        let (steps, reached) = self.solve(imbalance, goal, size, None)?;
        update(shares, &steps, |share, step| (share + step).max(0.0));
        normalise(shares);
        Ok(reached)
    }

    /// Solves y − yP = `wanted`. An `anchor` gets the equation that makes the system solvable.
    fn solve(
        &self,
        mut wanted: Vec<f64>,
        goal: f64,
        size: &dyn Fn(&[f64]) -> f64,
        anchor: Option<usize>,
    ) -> Result<(Vec<f64>, bool)> {
        anchor.into_iter().for_each(|anchor| wanted[anchor] = 0.0);
        let mut spare = Vec::new();
        correction(wanted, (goal, PATIENCE), self.watch, size, |residual, solution| {
            anchor.into_iter().for_each(|anchor| residual[anchor] = -pairwise_sum(residual));
            update(solution, residual, |solution, residual| solution + residual);
            self.push(residual, &mut spare);
            anchor.into_iter().for_each(|anchor| residual[anchor] = 0.0);
        })
    }

    /// A bound on the L1 error of the `shares`, if a multiple of the `cover` is one for them.
    fn bound(&self, shares: &[f64], mut cover: Vec<f64>, anchor: usize) -> Option<f64> {
        let surplus = cover[anchor] / shares[anchor];
        update(&mut cover, shares, |value, share| (value - surplus * share).max(0.0));
        cover[anchor] = 0.0;
        let (arriving, imbalance) = (self.pushed(&cover), self.imbalance(shares));
        // A step may add a term from each state, and the rows' totals are rounded too.
        let slack = 1.0 + 2.0 * shares.len() as f64 * f64::EPSILON;
        let covered = |state: usize| {
            // A total, a mass and a flow are each rounded once, and any flow may underflow.
            let most =
                imbalance[state].abs() * slack + 2.0 * f64::EPSILON * shares[state] + UNDERFLOW;
            ((cover[state] - slack * arriving[state]) / most).max(0.0)
        };
        let others = (0..shares.len()).filter(|&state| state != anchor);
        let least = others.map(covered).fold(f64::INFINITY, f64::min);
        Some(2.0 * l1_norm(&cover) / least + FINAL_ROUNDING).filter(|bound| bound.is_finite())
    }

    /// The flow into each state less its share, from the rows themselves and summed in 32 digits.
    fn imbalance(&self, shares: &[f64]) -> Vec<f64> {
        let (weights, rows) = (self.weights, shares.len().div_ceil(LANES));
        let lane = |(lane, shares): (usize, &[f64])| {
            let mut inflows = memory::filled(Double::default(), weights.states);
            for (from, &share) in (lane * rows..).zip(shares).filter(|(_, share)| **share > 0.0) {
                self.matrix.add_flows(from, share / weights.totals[from], &mut inflows);
            }
            inflows
        };
        let lanes: Vec<Vec<Double>> = parallel::map(shares.chunks(rows).enumerate(), lane);
        let net = |(state, share): (usize, &f64)| {
            lanes.iter().fold(Double::from(-share), |net, lane| net + lane[state]).high
        };
        memory::collected(shares.iter().enumerate().map(net))
    }
}

fn likeliest(shares: &[f64]) -> usize {
    (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0)
}

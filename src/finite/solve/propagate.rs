//! Carries distributions through time, by steps or by squaring, and bounds the error. Nothing is
//! subtracted.
//!
//! A [`Horizon`] is a weight on each number of steps. For an evolution, the chain is read only by
//! [`push`](Propagator::push) and [`matrix`](Propagator::matrix).

use std::f64::consts::LN_10;

use super::poisson::{NEGLIGIBLE, NEVER, ONE, PoissonTicks};
use super::problem::SolveWatch;
use crate::error::{Error, Result};
use crate::finite::model::{
    Guarantee, MarkovChain, Probabilities, RowSource, StateDistribution, TransitionMatrix, Weights,
    is_mostly_empty,
};
use crate::linalg::product::times;
use crate::linalg::vector::{add_scaled, normalise, pairwise_sum, scale};
use crate::linalg::wide::Wide;
use crate::support::memory;

/// The most states for which the powers of a sparse matrix may be formed: two arrays of 32 MiB.
const MOST_SQUARED: usize = 2048;

/// How many multiplications of a matrix product take as long as one entry of a step. Chosen by hand.
const PRODUCT_SPEED: f64 = 32.0;

/// Steps times entries: about a quarter of an hour, and for a search about a minute.
const MOST_WORK: f64 = 1e12;
const MOST_SEARCHING: f64 = 3e10;

/// The products that a search by squaring is expected to take. Chosen by hand.
const SEARCH_PRODUCTS: f64 = 8.0;

/// The most that rounding can be, at its very worst, in an answer that is called entrywise.
const ENTRYWISE: f64 = 1e-11;

/// The most L1 error that underflow may cause in squaring, unless the caller sets another.
const TOLERANCE: f64 = 1e-9;

const POWERS: &str = "the powers of a matrix";

impl Weights<'_> {
    /// What a step costs, in entries read.
    pub(crate) fn step_cost(&self) -> f64 {
        (self.entries + self.states + 16) as f64
    }

    fn product_cost(&self) -> f64 {
        let states = self.states as f64;
        states.powi(3) / PRODUCT_SPEED + 4.0 * states.powi(2) + 256.0
    }

    /// A bound on the relative error that a step adds to an entry: a rounding for each move into its
    /// state, for each addition in a row's total and three for scaling, doubled by the last rescaling.
    pub(crate) fn step_rounding(&self) -> f64 {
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
        // A long row is added up in eight lanes, and a step through a hub is two moves.
        let (states, hubs) = arriving.split_at(self.states);
        let of_a_move = |arriving: &[usize]| {
            arriving.iter().max().map_or(0, |most| most + longest.min(longest / 8 + 10))
        };
        (of_a_move(states) + of_a_move(hubs) + 3) as f64 * f64::EPSILON
    }

    /// Whether n² numbers are few, or no more than the chain has anyway.
    pub(crate) fn may_square(&self) -> bool {
        self.states <= MOST_SQUARED || !is_mostly_empty(self.states, self.entries)
    }
}

/// How far a distribution is carried.
#[derive(Clone, Copy)]
pub(crate) enum Horizon {
    Steps(u64),
    /// A Poisson number of steps, which is uniformisation.
    Poisson(PoissonTicks),
}

/// What rows are rescaled to sum to, so that nothing drifts, and the least entry that is kept, since
/// subnormal numbers slow a product down many times.
#[derive(Clone, Copy)]
struct RowScale {
    total: f64,
    least: f64,
}

impl RowScale {
    /// Keeps every entry that can come to 1e-300.
    const FINE: Self = Self { total: ONE, least: f64::MIN_POSITIVE };
    /// For distances: drops what cannot matter in 2⁶⁴ steps, and has a subnormal square.
    const COARSE: Self = Self { total: 1.0, least: 1e-150 };

    fn rescaled(self, mut rows: Vec<f64>, size: usize) -> Vec<f64> {
        for row in rows.chunks_exact_mut(size) {
            let divisor = pairwise_sum(row) / self.total;
            for entry in row {
                let scaled = *entry / divisor;
                *entry = if scaled < self.least { 0.0 } else { scaled };
            }
        }
        rows
    }
}

pub(crate) struct Propagator<'a, 'w> {
    weights: Weights<'a>,
    chain: &'a dyn RowSource,
    watch: &'w SolveWatch<'w>,
}

impl<'a, 'w> Propagator<'a, 'w> {
    pub fn new(chain: &'a MarkovChain<impl TransitionMatrix>, watch: &'w SolveWatch<'w>) -> Self {
        Self { weights: chain.weights(), chain, watch }
    }

    /// Takes `current` one step on. `spare` is as long.
    fn push(&self, current: &mut Vec<f64>, spare: &mut Vec<f64>) -> Result<()> {
        self.watch.step()?;
        self.chain.step(current, spare);
        std::mem::swap(current, spare);
        Ok(())
    }

    /// The one choice between the methods: the steps that cost as much as some `products`, past which
    /// squaring is quicker. `None` if there is no room to square.
    fn steps_worth(&self, products: f64) -> Option<f64> {
        let has_room = self.weights.may_square() && self.allow_powers(3).is_ok();
        has_room.then(|| products * self.weights.product_cost() / self.weights.step_cost())
    }

    fn allow_powers(&self, count: usize) -> Result<()> {
        self.watch.allow(POWERS, 8.0 * count as f64 * (self.weights.states as f64).powi(2))
    }

    /// The distribution at the `horizon`.
    pub fn evolve(&self, start: Probabilities, horizon: Horizon) -> Result<Probabilities> {
        let (solver, weights) = (self.watch.solver, self.weights);
        let rarity = if weights.may_square() || solver.entrywise { NEVER } else { NEGLIGIBLE };
        let (steps, products, tails) = match horizon {
            Horizon::Steps(0) => return self.watch.vouch(start.guarantee()).map(|_| start),
            Horizon::Steps(steps) => (steps as f64, steps.ilog2() + 1, 0.0),
            Horizon::Poisson(ticks) => {
                let tails = if rarity == NEVER { 0.0 } else { 4.0 * (-rarity).exp() + 1e-13 };
                (ticks.most(rarity).to_f64(), ticks.terms + ticks.squarings, tails)
            }
        };
        let rounding = steps * weights.step_rounding();
        let error = if tails == 0.0 && rounding <= ENTRYWISE { 0.0 } else { tails + rounding };
        let allowed =
            if solver.entrywise { 0.0 } else { solver.tolerance.unwrap_or(f64::INFINITY) };
        let most_steps = self.steps_worth(products.into()).filter(|_| solver.method.is_none());
        let squares = most_steps.is_some_and(|most| steps > most || error > allowed);

        let (guarantee, needed, limit) =
            (start.guarantee(), steps * weights.step_cost(), MOST_WORK);
        let (mut values, guarantee) = if squares {
            let (values, lost) = self.by_squaring(&start, horizon)?;
            (values, guarantee.after_steps(0.0, lost))
        } else if needed > limit {
            let what = "stepping this chain so far (`limit` gives the long run)";
            return Err(Error::TooLarge { what, needed, limit, unit: "multiplications" });
        } else if error > allowed {
            return Err(self.watch.unsupported(
                "rounding may exceed the error that the solver allows, and squaring is ruled out or \
                 too large; allow more",
            ));
        } else {
            self.watch.allow("the distributions", 24.0 * weights.states as f64)?;
            let values = self.by_steps(start.into_vec(), horizon, rarity)?;
            (values, guarantee.after_steps(rounding, tails))
        };
        normalise(&mut values);
        Ok(Probabilities::trusted(values).with_guarantee(self.watch.vouch(guarantee)?))
    }

    /// Sums the distributions after each number of steps, times its weight, leaving out two tails that
    /// have chances below exp(−`rarity`). The result is not normalised.
    fn by_steps(&self, mut current: Vec<f64>, horizon: Horizon, rarity: f64) -> Result<Vec<f64>> {
        let (first, chances) = match horizon {
            Horizon::Steps(steps) => (steps, vec![1.0]),
            Horizon::Poisson(ticks) => {
                scale(&mut current, ONE / 1e20);
                ticks.weights(rarity)
            }
        };
        let (mut spare, mut sum) = (current.clone(), vec![0.0; current.len()]);
        for count in 0..first + chances.len() as u64 {
            if count > 0 {
                self.push(&mut current, &mut spare)?;
                match horizon {
                    Horizon::Steps(_) => normalise(&mut current),
                    // Subnormal numbers are slow, and a spreading distribution's edge is full of them.
                    Horizon::Poisson(_) => current
                        .iter_mut()
                        .for_each(|mass| *mass = if *mass < 1e-200 { 0.0 } else { *mass }),
                }
            }
            if count >= first {
                add_scaled(&mut sum, chances[(count - first) as usize], &current);
            }
        }
        Ok(sum)
    }

    /// The distribution, not normalised, and a bound on its L1 error unless every entry is right.
    fn by_squaring(&self, start: &[f64], horizon: Horizon) -> Result<(Vec<f64>, f64)> {
        let (size, fine) = (self.weights.states, RowScale::FINE);
        let PoissonTicks { mean, terms, squarings } = match horizon {
            Horizon::Poisson(ticks) => ticks,
            Horizon::Steps(steps) => {
                let values = self.raise(start.to_vec(), self.matrix(ONE.into())?, steps, fine)?;
                return Ok((values, 0.0));
            }
        };
        let pieces = (0..squarings).fold(Wide::from(1.0), |pieces, _| pieces + pieces);
        // Each squaring doubles what underflow has lost so far.
        let lost =
            (pieces * Wide::from(f64::MIN_POSITIVE * 256.0 * size as f64) / ONE.into()).to_f64();
        if lost > self.watch.solver.tolerance.unwrap_or(TOLERANCE) {
            let reason = format!(
                "the time is 1e{:.0} of the shortest mean stays; `limit` gives the long run",
                mean.ln() / LN_10
            );
            return Err(Error::Undetermined { what: "the distribution", reason });
        }
        let (tick, mut power) = (self.matrix(mean / pieces * ONE.into())?, identity(size, ONE)?);
        for term in (1..=terms).rev() {
            self.watch.step()?;
            power = times(&tick, &power, size);
            scale(&mut power, 1.0 / (ONE * f64::from(term)));
            power.iter_mut().step_by(size + 1).for_each(|entry| *entry += ONE);
        }
        drop(tick);
        let last = self.square_while(power, fine, |done, _| Ok(done < squarings))?;
        let values = times(start, &last, size);
        let is_entrywise = values.iter().all(|value| lost <= 1e-14 * (value / ONE).max(1e-300));
        Ok((values, if is_entrywise { 0.0 } else { lost + 1e-12 }))
    }

    /// The transition matrix times a `factor`, with no underflow on the way.
    fn matrix(&self, factor: Wide) -> Result<Vec<f64>> {
        let (weights, size) = (self.weights, self.weights.states);
        let mut matrix = memory::try_zeros(POWERS, size * size)?;
        for (from, row) in matrix.chunks_exact_mut(size).enumerate() {
            let per_weight = factor / weights.totals[from].into();
            weights.for_each(from, |to, weight| match per_weight * weight.into() {
                chance if to < size => row[to] += chance.to_f64(),
                chance => {
                    let share = chance / weights.totals[to].into();
                    weights.for_each(to, |to, weight| row[to] += (share * weight.into()).to_f64());
                }
            });
        }
        Ok(matrix)
    }

    /// The one squaring loop. It shows `goes_on` each power with the squarings done, and returns the
    /// last. With rows rescaled, the rounding of a chance near one does not double each time.
    fn square_while(
        &self,
        mut power: Vec<f64>,
        scale: RowScale,
        mut goes_on: impl FnMut(u32, &[f64]) -> Result<bool>,
    ) -> Result<Vec<f64>> {
        for done in 0.. {
            self.watch.step()?;
            power = scale.rescaled(power, self.weights.states);
            if !goes_on(done, &power)? {
                break;
            }
            power = times(&power, &power, self.weights.states);
        }
        Ok(power)
    }

    fn product(&self, rows: &[f64], matrix: &[f64], scale: RowScale) -> Vec<f64> {
        scale.rescaled(times(rows, matrix, self.weights.states), self.weights.states)
    }

    /// `rows` times a power of `matrix`.
    fn raise(
        &self,
        mut rows: Vec<f64>,
        matrix: Vec<f64>,
        steps: u64,
        scale: RowScale,
    ) -> Result<Vec<f64>> {
        self.square_while(matrix, scale, |done, power| {
            if steps >> done & 1 == 1 {
                rows = self.product(&rows, power, scale);
            }
            Ok(steps >> done > 1)
        })?;
        Ok(rows)
    }

    /// A row for each start, at time zero.
    pub fn every_start(&self) -> Result<Vec<f64>> {
        if !self.weights.may_square() {
            let what = "following every start of a sparse chain (`mixing_time_from` and `distances` follow one)";
            let (needed, limit) = (self.weights.states as f64, MOST_SQUARED as f64);
            return Err(Error::TooLarge { what, needed, limit, unit: "states" });
        }
        self.allow_powers(3)?;
        identity(self.weights.states, 1.0)
    }

    /// Some `rows` after `steps`, to an absolute accuracy.
    pub fn rows_after(&self, rows: Vec<f64>, steps: u64) -> Result<Vec<f64>> {
        self.raise(rows, self.weights.probabilities()?, steps, RowScale::COARSE)
    }

    /// A function that takes rows one step on, to an absolute accuracy.
    pub fn row_stepper(&self) -> Result<impl FnMut(Vec<f64>) -> Vec<f64> + use<'a>> {
        let (chain, size, coarse) = (self.chain, self.weights.states, RowScale::COARSE);
        let matrix = self.weights.dense().map(|_| self.weights.probabilities()).transpose()?;
        let (matrix, mut next) =
            (matrix.map(|matrix| coarse.rescaled(matrix, size)), vec![0.0; size]);
        Ok(move |mut rows: Vec<f64>| {
            if let Some(matrix) = &matrix {
                return coarse.rescaled(times(&rows, matrix, size), size);
            }
            for row in rows.chunks_exact_mut(size) {
                chain.step(row, &mut next);
                row.copy_from_slice(&next);
            }
            coarse.rescaled(rows, size)
        })
    }

    /// Steps `current` while it `is_far`, and turns to [`bisect`](Self::bisect) once that is cheaper.
    /// Returns the steps taken, and where they have led if the search was given up.
    pub fn step_until_near(
        &self,
        mut current: Vec<f64>,
        is_far: &dyn Fn(&[f64]) -> bool,
    ) -> Result<(u64, Option<Vec<f64>>)> {
        // Measuring the distance and rescaling are two more passes over the states.
        let (size, cost) = (self.weights.states, self.weights.step_cost());
        let worth = self.steps_worth(SEARCH_PRODUCTS);
        let most = (worth.map_or(MOST_SEARCHING, |steps| steps * cost) / (cost + 2.0 * size as f64))
            as u64;
        let mut spare = current.clone();
        for steps in 0..most {
            if !is_far(&current) {
                return Ok((steps, None));
            }
            self.push(&mut current, &mut spare)?;
            current = RowScale::COARSE.rescaled(current, size);
        }
        Ok(match worth {
            Some(_) => (most + self.bisect(current, is_far)?, None),
            None => (most, Some(current)),
        })
    }

    /// The fewest steps after which none of `rows` `is_far`. One that is near must stay so, and is
    /// not followed from any later time.
    pub fn bisect(&self, rows: Vec<f64>, is_far: &dyn Fn(&[f64]) -> bool) -> Result<u64> {
        let far = |rows: Vec<f64>| {
            rows.chunks_exact(self.weights.states)
                .filter(|row| is_far(row))
                .collect::<Vec<_>>()
                .concat()
        };
        // After `steps` steps, `rows` are still far. The strides double until one is too long.
        let (mut rows, mut steps, mut powers) = (far(rows), 0, Vec::new());
        if rows.is_empty() {
            return Ok(0);
        }
        let mut stride = |power: &[f64], doublings: usize| {
            let later = far(self.product(&rows, power, RowScale::COARSE));
            let is_short = !later.is_empty();
            if is_short {
                (rows, steps) = (later, steps + (1 << doublings));
            }
            is_short
        };
        self.square_while(self.weights.probabilities()?, RowScale::COARSE, |_, power| {
            if !stride(power, powers.len()) {
                return Ok(false);
            } else if powers.len() == 62 {
                let (what, limit) =
                    ("mixing (`relaxation_time` gives its scale)", 2.0_f64.powi(63));
                return Err(Error::TooLarge { what, needed: limit, limit, unit: "steps or more" });
            }
            self.allow_powers(powers.len() + 5)?;
            powers.push(power.to_vec());
            Ok(true)
        })?;
        while let Some(power) = powers.pop() {
            self.watch.step()?;
            stride(&power, powers.len());
        }
        Ok(steps + 1)
    }
}

impl Guarantee {
    /// What is left of this one after steps whose `rounding` is relative, and which leave out `lost`
    /// in L1. A step increases neither kind of error.
    pub(crate) fn after_steps(self, rounding: f64, lost: f64) -> Self {
        match self {
            Self::Entrywise if lost == 0.0 && rounding <= ENTRYWISE => self,
            Self::Entrywise | Self::Relative(_) if lost == 0.0 => {
                Self::Relative(self.l1_bound() * (1.0 + rounding) + rounding)
            }
            _ => Self::L1((self.l1_bound() + rounding + lost).min(2.0)),
        }
    }
}

fn identity(size: usize, one: f64) -> Result<Vec<f64>> {
    let mut matrix = memory::try_zeros(POWERS, size * size)?;
    matrix.iter_mut().step_by(size + 1).for_each(|entry| *entry = one);
    Ok(matrix)
}

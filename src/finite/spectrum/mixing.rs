//! The distance from equilibrium, and the steps that it takes to become small.

use crate::error::{Error, Result};
use crate::finite::evolve::MOST_SQUARED;
use crate::finite::weights::Weights;
use crate::finite::{MarkovChain, Probabilities, Solver, StateDistribution, TransitionMatrix};
use crate::linalg::powers::{chances_times, rescale_rows, times};
use crate::support::memory;

/// A probability that cannot matter in 2⁶⁴ steps, and whose square is not subnormal.
const NEGLIGIBLE: f64 = 1e-150;

/// Steps times entries that a search may take: about a minute.
const MOST_WORK: f64 = 3e10;

/// The share of the threshold by which the equilibrium may be wrong.
const PRECISION: f64 = 1e-3;

impl<M: TransitionMatrix> MarkovChain<M> {
    /// The endless sequence of total variation distances from `start`'s [`limit`](Self::limit): now,
    /// one step later, and so on. Each costs one pass over the entries, and has the absolute error
    /// of that limit.
    ///
    /// # Errors
    ///
    /// As `limit`.
    pub fn distances<S: StateDistribution>(
        &self,
        start: &S,
    ) -> Result<impl Iterator<Item = f64> + use<'_, M, S>> {
        let (sequence, limit) = (self.distributions(start)?, self.limit(start)?);
        Ok(sequence.map(move |now| distance(&now, &limit)))
    }

    /// The endless sequence of total variation distances from equilibrium, each from the start that
    /// is worst for it. Each costs n passes over the entries.
    ///
    /// # Errors
    ///
    /// As [`stationary`](Self::stationary), and [`Error::TooLarge`] for a sparse chain of over 2,048
    /// states.
    pub fn worst_distances(&self) -> Result<impl Iterator<Item = f64> + use<'_, M>> {
        let (size, mut rows) = (self.states(), every_start(self.weights())?);
        let (limit, mut next) = (self.stationary()?, vec![0.0; size]);
        let matrix = self.weights().dense().map(|_| matrix(self)).transpose()?;
        let mut started = false;
        Ok(std::iter::repeat_with(move || {
            if std::mem::replace(&mut started, true) {
                match &matrix {
                    Some(matrix) => rows = times(&rows, matrix, size),
                    None => rows.chunks_exact_mut(size).for_each(|row| {
                        self.push(row, &mut next);
                        row.copy_from_slice(&next);
                    }),
                }
                rescale_rows(&mut rows, size, 1.0, NEGLIGIBLE);
            }
            worst(&rows, &limit)
        }))
    }

    /// The entry of [`worst_distances`](Self::worst_distances) after `steps`, in O(n³ log steps).
    ///
    /// # Errors
    ///
    /// As `worst_distances`.
    pub fn worst_distance(&self, steps: u64) -> Result<f64> {
        let (size, mut rows) = (self.states(), every_start(self.weights())?);
        let (limit, matrix) = (self.stationary()?, matrix(self)?);
        for bit in (0..u64::BITS - steps.leading_zeros()).rev() {
            rows = product(&rows, &rows, size);
            if steps >> bit & 1 == 1 {
                rows = product(&rows, &matrix, size);
            }
        }
        Ok(worst(&rows, &limit))
    }

    /// The fewest steps after which the total variation distance from equilibrium is at most
    /// `threshold`, from every start. The usual threshold is 0.25.
    ///
    /// For an answer t, it takes O(n³ log t) time and keeps log₂ t matrices. Rounding makes it that
    /// of a threshold within about 1e-13 of the one given.
    ///
    /// ```
    /// use ergodic::{ndarray::array, prelude::*};
    ///
    /// let stuck = MarkovChain::from_rows(array![[1.0 - 1e-12, 1e-12], [1e-12, 1.0 - 1e-12]])?;
    /// assert_eq!(stuck.mixing_time(0.25)?, 346_573_590_280); // ln 2 / 2e-12
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`worst_distances`](Self::worst_distances); [`Error::InvalidValue`] unless the threshold is
    /// at least 1e-9 and below 1; [`Error::Undetermined`] for a periodic chain; and
    /// [`Error::TooLarge`] past 2⁶³ steps.
    pub fn mixing_time(&self, threshold: f64) -> Result<u64> {
        self.check_mixing(threshold)?;
        let rows = every_start(self.weights())?;
        let limit = self.stationary_with(&Solver::new().entrywise())?.probabilities;
        bisect(matrix(self)?, rows, &limit, threshold)
    }

    /// The fewest steps after which `start` is within `threshold` of its [`limit`](Self::limit).
    ///
    /// It steps, and turns to squaring once that is cheaper if the chain is dense or has at most 2,048
    /// states. Where the limit comes from an iteration, its error moves the threshold, by at most a
    /// thousandth.
    ///
    /// # Errors
    ///
    /// As `limit`; as [`mixing_time`](Self::mixing_time) for the threshold and the period; and
    /// [`Error::Undetermined`], with the distance reached, after 3 × 10¹⁰ multiplications on a larger
    /// chain.
    pub fn mixing_time_from(&self, start: &impl StateDistribution, threshold: f64) -> Result<u64> {
        self.check_mixing(threshold)?;
        let mut limit = self.limit(start)?;
        if limit.guarantee().l1_bound() > PRECISION * threshold && self.structure().converges() {
            limit = self.stationary_with(&Solver::new().tolerance(1e-12))?.probabilities;
        }
        let step = |now: &[f64], next: &mut [f64]| self.push(now, next);
        let start = start.to_probabilities()?.into_vec();
        step_then_bisect(self.weights(), &step, &|| matrix(self), start, &limit, threshold)
    }

    fn check_mixing(&self, threshold: f64) -> Result<()> {
        let allowed = (1e-9..1.0).contains(&threshold);
        Error::check_setting("the threshold", threshold, allowed, "at least 1e-9 and below 1")?;
        match self.structure().period() {
            1 => Ok(()),
            period => Err(undetermined(format!(
                "the chain has period {period}, so it can cycle forever; its `lazy` version does mix"
            ))),
        }
    }
}

fn undetermined(reason: String) -> Error {
    Error::Undetermined { what: "the mixing time", reason }
}

fn matrix(chain: &MarkovChain<impl TransitionMatrix>) -> Result<Vec<f64>> {
    let mut matrix = chain.to_array()?.into_raw_vec_and_offset().0;
    rescale_rows(&mut matrix, chain.states(), 1.0, NEGLIGIBLE);
    Ok(matrix)
}

/// The identity matrix.
fn every_start(weights: Weights<'_>) -> Result<Vec<f64>> {
    let size = weights.states;
    if !weights.may_square() {
        let what = "following every start of a sparse chain (`mixing_time_from` and `distances` follow one)";
        return Err(Error::TooLarge {
            what,
            needed: size as f64,
            limit: MOST_SQUARED as f64,
            unit: "states",
        });
    }
    memory::check("the powers of a matrix", 24.0 * (size as f64).powi(2))?;
    let mut rows = vec![0.0; size * size];
    rows.iter_mut().step_by(size + 1).for_each(|entry| *entry = 1.0);
    Ok(rows)
}

fn product(rows: &[f64], matrix: &[f64], size: usize) -> Vec<f64> {
    chances_times(rows, matrix, size, NEGLIGIBLE)
}

fn distance(row: &[f64], limit: &[f64]) -> f64 {
    (row.iter().zip(limit).map(|(a, b)| (a - b).abs()).sum::<f64>() / 2.0).min(1.0)
}

fn worst(rows: &[f64], limit: &[f64]) -> f64 {
    rows.chunks_exact(limit.len()).map(|row| distance(row, limit)).fold(0.0, f64::max)
}

/// A distance that meets the threshold exactly must not miss it by rounding.
fn is_far(row: &[f64], limit: &[f64], threshold: f64) -> bool {
    distance(row, limit) > threshold * (1.0 + 4.0 * f64::EPSILON)
}

fn step_then_bisect(
    weights: Weights<'_>,
    step: &dyn Fn(&[f64], &mut [f64]),
    matrix: &dyn Fn() -> Result<Vec<f64>>,
    mut now: Vec<f64>,
    limit: &Probabilities,
    threshold: f64,
) -> Result<u64> {
    let bound = limit.guarantee().l1_bound();
    if bound > PRECISION * threshold {
        return Err(undetermined(format!(
            "the limit is known only to {bound:.1e}; raise the threshold"
        )));
    }
    let work = if weights.may_square() { 8.0 * weights.product_cost() } else { MOST_WORK };
    let (most, mut next) =
        ((work / (weights.step_cost() + 2.0 * now.len() as f64)) as u64, now.clone());
    for steps in 0..most {
        if !is_far(&now, limit, threshold) {
            return Ok(steps);
        }
        step(&now, &mut next);
        std::mem::swap(&mut now, &mut next);
        rescale_rows(&mut now, weights.states, 1.0, NEGLIGIBLE);
    }
    if weights.may_square() {
        return Ok(most + bisect(matrix()?, now, limit, threshold)?);
    }
    Err(undetermined(format!(
        "after {most} steps the distance is still {:.3e}, and the chain is too large to square; \
         `relaxation_time` gives its scale",
        distance(&now, limit)
    )))
}

/// The fewest steps that bring all `rows` within the threshold. A distance never grows, so a row that
/// is near at some time need not be followed from any later one.
fn bisect(matrix: Vec<f64>, mut rows: Vec<f64>, limit: &[f64], threshold: f64) -> Result<u64> {
    let size = limit.len();
    let far = |rows: Vec<f64>| {
        let far = rows.chunks_exact(size).filter(|row| is_far(row, limit, threshold));
        far.collect::<Vec<_>>().concat()
    };
    rows = far(rows);
    if rows.is_empty() {
        return Ok(0);
    }
    // After `steps` steps, `rows` are still far. The strides double until one is too long.
    let (mut steps, mut powers) = (0, vec![matrix]);
    let mut stride = |power: &[f64], doublings: usize| {
        let later = far(product(&rows, power, size));
        let is_short = !later.is_empty();
        if is_short {
            (rows, steps) = (later, steps + (1 << doublings));
        }
        is_short
    };
    while let Some(last) = powers.last().filter(|last| stride(last, powers.len() - 1)) {
        if powers.len() == 63 {
            let (what, limit) = ("mixing (`relaxation_time` gives its scale)", 2.0_f64.powi(63));
            return Err(Error::TooLarge { what, needed: limit, limit, unit: "steps or more" });
        }
        memory::check(
            "the powers of a matrix",
            8.0 * (powers.len() + 4) as f64 * last.len() as f64,
        )?;
        powers.push(product(last, last, size));
    }
    powers.pop();
    while let Some(power) = powers.pop() {
        stride(&power, powers.len());
    }
    Ok(steps + 1)
}

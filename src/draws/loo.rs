//! Leave-one-out cross-validation by Pareto smoothed importance sampling.

use std::fmt;
use std::ops::Range;

use ndarray::{ArrayView2, ArrayView3, Axis, s};
use rayon::prelude::*;
use realfft::RealFftPlanner;

use super::centring::unit_for;
use super::diagnostics::FEWEST_DRAWS;
use super::psis::{WeightTail, shape_limit};
use super::r_hat_ess::CentredChains;
use super::stored::{check_entries, zeros};
use super::{Draws, Estimate};
use crate::error::{Error, Result};
use crate::linalg::math::exponentiate;
use crate::linalg::vector::{in_lanes, largest_size, scale, sum};
use crate::support::memory;

const WHAT: &str = "the log likelihood";

/// So many observations are read together: they fill two cache lines of each draw.
const GROUP: usize = 16;

/// An importance ratio is at least this share of the largest, so that sums of reciprocals stay finite.
const LEAST_RATIO: f64 = 1e-290;

/// How well a model predicts each observation when that is left out of the fit, by Pareto smoothed
/// importance sampling (PSIS-LOO; Vehtari, Gelman and Gabry, 2017).
///
/// It comes from [`Draws::loo`] or [`Loo::new`], and models are ranked by [`Loo::compare`]. A high Pareto k
/// is no error there: [`check`](Self::check) makes it one, and the printed form warns of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("psis", "elpd", "cross_validation", "waic"))]
pub struct Loo {
    /// The expected log pointwise predictive density, which is higher for a better model. Its standard
    /// error is over data sets, and leaves out the Monte Carlo error.
    pub elpd: Estimate,
    /// How much better the model predicts the observations that it has seen, known as p_loo. Far more
    /// than the number of parameters is a sign of a wrong model.
    pub effective_parameters: f64,
    /// Each observation's term of `elpd`.
    pub pointwise: Vec<f64>,
    /// How heavy the tail of each observation's importance ratios is. It is +∞ if they are too few for a
    /// fit, and −∞ if the largest are all equal, as when an observation depends on no parameter.
    pub pareto_k: Vec<f64>,
    /// The Pareto k above which a term is unreliable: the lesser of 0.7 and 1 − 1/log₁₀ S, for S draws
    /// (Vehtari and others, 2024).
    pub pareto_k_threshold: f64,
    /// The effective sample size of one draw, which set the length of the fitted tails.
    pub relative_efficiency: f64,
}

impl Draws {
    /// Leave-one-out cross-validation, with the results of ArviZ's `loo`. `log_likelihood` is called once
    /// for each draw, and writes the log likelihood of each of the `observations`. Keep the normalising
    /// constants, or models cannot be compared.
    ///
    /// With S draws and N observations it takes 8 S N bytes and O(S N) time, on rayon's threads.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let y = [0.3, -1.2, 0.8, 1.9, 0.1, -0.4];
    /// let normal = |y: f64, mean: f64| -0.5 * ((y - mean).powi(2) + std::f64::consts::TAU.ln());
    /// let sampler = Auto::new(|x: &[f64]| y.iter().map(|&y| normal(y, x[0])).sum::<f64>());
    /// let draws = Run::new().seed(1).sample(&sampler, vec![0.0])?;
    ///
    /// let loo = draws.loo(y.len(), |x, terms| {
    ///     terms.iter_mut().zip(y).for_each(|(term, y)| *term = normal(y, x[0]));
    /// })?;
    /// assert!((loo.elpd.value + 9.4).abs() < 0.3); // the exact value is −9.4
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there are no observations, they do not fit in memory, or a log likelihood is not finite. One that
    /// was not written is NaN. The error gives its chain, draw and observation.
    pub fn loo(
        &self,
        observations: usize,
        mut log_likelihood: impl FnMut(&[f64], &mut [f64]),
    ) -> Result<Loo> {
        Loo::from_blocks(self, observations, observations, |_, draw, terms| {
            log_likelihood(draw, terms);
            Ok(())
        })
    }
}

impl Loo {
    /// As [`Draws::loo`], from log likelihoods by chain, draw and observation, in any memory layout and
    /// without a copy. The relative efficiency is that of their sum over the observations, where
    /// `Draws::loo` takes the mean of the parameters'.
    ///
    /// ```
    /// use ergodic::{draws::Loo, ndarray::Array3};
    ///
    /// // Three observations, each with a log likelihood of −1 in every draw.
    /// let terms = Array3::from_elem((4, 100, 3), -1.0);
    /// assert!((Loo::new(terms.view())?.elpd.value + 3.0).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the array is empty or an entry is not finite.
    pub fn new(log_likelihood: ArrayView3<'_, f64>) -> Result<Self> {
        if log_likelihood.is_empty() {
            return Err(Error::Empty { what: WHAT });
        }
        let totals = log_likelihood.sum_axis(Axis(2)).insert_axis(Axis(2));
        // A finite sum has finite terms, which saves a pass through memory.
        if !totals.sum().is_finite() {
            check_entries(WHAT, log_likelihood, 0)?;
        }
        let mut terms = LooTerms::new(totals.view(), log_likelihood.dim().2)?;
        terms.extend(log_likelihood);
        terms.finish()
    }

    /// As [`Draws::loo`], holding at most `block` observations at a time. For each block in turn, `fill` is
    /// called with its range, each draw, and room for just those observations' log likelihoods.
    pub(crate) fn from_blocks(
        draws: &Draws,
        observations: usize,
        block: usize,
        mut fill: impl FnMut(Range<usize>, &[f64], &mut [f64]) -> Result<()>,
    ) -> Result<Self> {
        Error::check_count("the number of observations", observations)?;
        let ((chains, length, width), block) = (draws.values.dim(), block.clamp(1, observations));
        let (mut room, mut draw) = (zeros(WHAT, (chains, length, block))?, vec![0.0; width]);
        let mut terms = LooTerms::new(draws.view(), observations)?;
        for first in (0..observations).step_by(block) {
            let range = first..observations.min(first + block);
            let mut values = room.slice_mut(s![.., .., ..range.len()]);
            let mut total = 0.0;
            for (mut row, stored) in values.rows_mut().into_iter().zip(draws.values.rows()) {
                draw.iter_mut().zip(stored).for_each(|(value, &stored)| *value = stored);
                let row = row.as_slice_mut().expect("rows are contiguous");
                row.fill(f64::NAN);
                fill(range.clone(), &draw, row)?;
                total += sum(row);
            }
            if !total.is_finite() {
                check_entries(WHAT, values.view(), first)?;
            }
            terms.extend(values.view());
        }
        terms.finish()
    }

    /// The observations whose Pareto k is above the threshold, in order.
    ///
    /// ```
    /// use ergodic::{draws::Loo, ndarray::Array3};
    ///
    /// // Ten draws are too few to fit a tail to.
    /// let terms = Array3::from_shape_fn((1, 10, 2), |(_, draw, _)| -(draw as f64));
    /// assert_eq!(Loo::new(terms.view())?.unreliable(), [0, 1]);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[doc(alias = "pareto_k_ids")]
    pub fn unreliable(&self) -> Vec<usize> {
        (0..self.pareto_k.len()).filter(|&at| self.pareto_k[at] > self.pareto_k_threshold).collect()
    }

    /// Checks that every observation's term can be trusted.
    ///
    /// ```
    /// use ergodic::{draws::Loo, ndarray::Array3};
    ///
    /// // Ten draws are too few to fit a tail to.
    /// let terms = Array3::from_shape_fn((1, 10, 2), |(_, draw, _)| -(draw as f64));
    /// assert!(Loo::new(terms.view())?.check().is_err());
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::UnreliableLoo`] if any is [`unreliable`](Self::unreliable).
    pub fn check(&self) -> Result<()> {
        let (observations, threshold) = (self.unreliable(), self.pareto_k_threshold);
        if observations.is_empty() {
            return Ok(());
        }
        let largest_k = self.pareto_k.iter().copied().fold(threshold, f64::max);
        Err(Error::UnreliableLoo { observations, largest_k, threshold })
    }
}

impl fmt::Display for Loo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { elpd, effective_parameters, .. }, digits) = (self, f.precision().unwrap_or(1));
        write!(f, "Leave-one-out on {} observations: ", self.pointwise.len())?;
        writeln!(
            f,
            "elpd {elpd:.digits$}, with {effective_parameters:.digits$} effective parameters."
        )?;
        match self.check() {
            Ok(()) => write!(f, "Every Pareto k is at most {:.2}.", self.pareto_k_threshold),
            Err(error) => write!(f, "Warning: {error}."),
        }
    }
}

/// The terms of the observations so far.
struct LooTerms {
    terms: Vec<LooTerm>,
    draws: usize,
    efficiency: f64,
}

/// What one observation adds.
struct LooTerm {
    /// Its log predictive density when it is left out.
    elpd: f64,
    /// The same when it is not.
    fitted: f64,
    pareto_k: f64,
}

impl LooTerms {
    /// The relative efficiency is the mean of that of `quantities`, which are by chain and draw. It is 1
    /// for a single chain, as in ArviZ.
    fn new(quantities: ArrayView3<'_, f64>, observations: usize) -> Result<Self> {
        let (chains, length, count) = quantities.dim();
        let (draws, mut efficiency) = (chains * length, 1.0);
        if chains > 1 && length >= FEWEST_DRAWS {
            let of_one =
                |planner: &mut _, at| ess_of_mean(quantities.index_axis(Axis(2), at), planner);
            let each: Vec<_> =
                (0..count).into_par_iter().map_init(RealFftPlanner::new, of_one).collect();
            efficiency = sum(&each) / count as f64 / draws as f64;
        }
        Ok(Self { terms: memory::try_reserved(WHAT, observations)?, draws, efficiency })
    }

    fn extend(&mut self, log_likelihood: ArrayView3<'_, f64>) {
        let Self { draws, efficiency, .. } = *self;
        let of_group = |series: &mut Vec<f64>, group: ArrayView3<'_, f64>| {
            series.resize(group.len(), 0.0);
            transpose(group, series);
            Vec::from_iter(series.chunks_exact_mut(draws).map(|one| LooTerm::new(one, efficiency)))
        };
        let groups: Vec<_> = log_likelihood.axis_chunks_iter(Axis(2), GROUP).collect();
        self.terms
            .par_extend(groups.into_par_iter().map_init(Default::default, of_group).flatten_iter());
    }

    fn finish(self) -> Result<Loo> {
        let pointwise: Vec<f64> = self.terms.iter().map(|term| term.elpd).collect();
        let elpd = Estimate::of_sum(&pointwise);
        Error::check_setting(
            "the sum of the log likelihoods",
            elpd.value,
            elpd.value.is_finite(),
            "finite",
        )?;
        Ok(Loo {
            elpd,
            effective_parameters: self.terms.iter().map(|term| term.fitted - term.elpd).sum(),
            pointwise,
            pareto_k: self.terms.iter().map(|term| term.pareto_k).collect(),
            pareto_k_threshold: shape_limit(self.draws),
            relative_efficiency: self.efficiency,
        })
    }
}

impl LooTerm {
    fn new(log_likelihoods: &mut [f64], efficiency: f64) -> Self {
        let least = in_lanes(log_likelihoods, f64::MAX, |x| x, |a, b| if b < a { b } else { a });
        let most = in_lanes(log_likelihoods, f64::MIN, |x| x, |a, b| if b > a { b } else { a });
        // The ratios are reciprocals of likelihoods, so one exponential gives both unless some underflow.
        let apart = ((least - most).exp() <= LEAST_RATIO)
            .then(|| (most, log_likelihoods.iter().map(|value| (value - most).exp()).sum()));
        let ratios = log_likelihoods;
        exponentiate(ratios, |value| least - value, LEAST_RATIO);
        let (unit, likelihoods): (f64, f64) =
            apart.unwrap_or_else(|| (least, in_lanes(ratios, 0.0, f64::recip, |a, b| a + b)));
        let count = ratios.len() as f64;
        let fitted = unit + (likelihoods / count).ln();

        // The sums of the weights, and of weight times likelihood in units of the least likelihood.
        let (mut weights, mut weighted, mut pareto_k) = (sum(ratios), count, f64::INFINITY);
        if let Some(tail) = WeightTail::split(ratios, efficiency) {
            if let Some(pareto) = tail.fit() {
                (weights, weighted, pareto_k) =
                    (sum(tail.body), tail.body.len() as f64, pareto.shape);
                for (rank, ratio) in tail.largest.iter().rev().enumerate() {
                    let chance = (rank as f64 + 0.5) / tail.largest.len() as f64;
                    let smoothed = pareto.upper_quantile(chance).min(1.0);
                    weights += smoothed;
                    weighted += smoothed / ratio;
                }
            } else if tail.largest.is_empty() {
                pareto_k = f64::NEG_INFINITY;
            }
        }
        Self { elpd: least + weighted.ln() - weights.ln(), fitted, pareto_k }
    }
}

/// Lays each observation's values end to end, with its chains in order.
fn transpose(group: ArrayView3<'_, f64>, series: &mut [f64]) {
    /// So many draws fill a cache line of each series.
    const TILE: usize = 8;
    /// The processor does not fetch ahead across rows as far apart as these.
    const AHEAD: usize = 32;

    let (chains, length, width) = group.dim();
    for (chain, draws) in group.outer_iter().enumerate() {
        for first in (0..length).step_by(TILE) {
            let tile = first..length.min(first + TILE);
            for later in first + AHEAD..length.min(tile.end + AHEAD) {
                let row = draws.row(later).to_slice().unwrap_or_default();
                [0, width / 2, width - 1].into_iter().for_each(|at| memory::prefetch(row, at));
            }
            for at in 0..width {
                let out = &mut series[(at * chains + chain) * length..][tile.clone()];
                out.iter_mut().zip(tile.clone()).for_each(|(out, draw)| *out = draws[[draw, at]]);
            }
        }
    }
}

/// The effective sample size of the mean of `draws`, which have a row for each chain. A constant has
/// that of independent draws.
fn ess_of_mean(draws: ArrayView2<'_, f64>, planner: &mut RealFftPlanner<f64>) -> f64 {
    let (length, half) = (draws.ncols(), draws.ncols() / 2);
    let mut halves = Vec::with_capacity(draws.len());
    for part in [s![.., ..half], s![.., length - half..]] {
        draws.slice(part).iter().for_each(|&value| halves.push(value));
    }
    let unit = unit_for(largest_size(&halves));
    scale(&mut halves, unit.recip());
    CentredChains::new(&mut halves, half).map_or(draws.len() as f64, |chains| chains.ess(planner))
}

#[cfg(test)]
mod tests {
    use ndarray::Array3;

    use super::*;

    #[test]
    fn blocks_change_nothing_and_errors_count_observations_from_the_first() {
        let values = Array3::from_shape_fn((2, 50, 1), |(chain, draw, _)| {
            ((chain + draw * draw) as f64).sin()
        });
        let draws = Draws::from_array(values).unwrap();
        let in_blocks = |block, bad| {
            Loo::from_blocks(&draws, 41, block, |range, x, terms| {
                let term =
                    |at| if at == bad { f64::NAN } else { -(x[0] - 0.1 * at as f64).powi(2) };
                terms.iter_mut().zip(range).for_each(|(out, at)| *out = term(at));
                Ok(())
            })
        };
        for block in [0, 1, 17, 1_000] {
            assert_eq!(in_blocks(block, 41).unwrap(), in_blocks(41, 41).unwrap());
            let message = in_blocks(block, 39).unwrap_err().to_string();
            assert!(message.starts_with("entry [0, 0, 39] of"), "{message}");
        }
    }
}

//! Means and spreads of a run that is too long to keep.

use std::fmt;
use std::ops::Index;

use ndarray::{Array3, ArrayView2, Axis};

use super::centring::unit_for;
use super::names::Names;
use super::summary::to_resolve;
use super::verdict::{ParameterFacts, RunFacts, Strictness};
use super::{Draws, Tally, Verdict};
use crate::error::Result;
use crate::support::{memory, table};

/// How many stretches each chain is cut into. The spread of their means gives the error. Chosen
/// by hand.
const BATCHES: usize = 32;

/// Each parameter's mean and standard deviation, with their diagnostics, from
/// [`Prepared::moments`](crate::run::Prepared::moments). Printing it gives a verdict and a table.
///
/// Without the draws there are no ranks or quantiles: R-hat compares the means of half chains, and
/// the ESS is that of the mean, from 32 batches a chain. So the verdict is weaker than that of
/// [`Draws::summary`], above all for heavy tails.
///
/// ```
/// use ergodic::prelude::*;
///
/// let sampler = Auto::new(|x: &[f64]| -0.5 * (x[0] - 3.0).powi(2));
/// let moments = Run::new().draws(50_000).seed(1).prepare(&sampler, vec![0.0])?.moments()?;
/// let x = &moments.parameters()[0];
/// assert!(moments.verdict().converged() && (x.mean - 3.0).abs() < 6.0 * x.mcse_mean.unwrap());
/// # Ok::<(), ergodic::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Moments {
    parameters: Vec<ParameterMoments>,
    names: Names,
    verdict: Verdict,
    tally: Tally,
}

/// What running moments say about one parameter. The diagnostics are `None` if it never changes, or
/// if a chain has fewer than 32 draws.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ParameterMoments {
    /// The parameter's name.
    pub name: String,
    /// The mean.
    pub mean: f64,
    /// The standard deviation, with divisor n − 1.
    pub sd: f64,
    /// The Monte Carlo standard error of `mean`.
    pub mcse_mean: Option<f64>,
    /// Split R-hat, of the draws themselves.
    pub r_hat: Option<f64>,
    /// The effective sample size of the mean.
    pub ess: Option<f64>,
}

/// A count, a mean and the squares about it.
#[derive(Clone, Copy, Default)]
struct BatchMoments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl BatchMoments {
    /// The update of Chan, Golub and LeVeque (1979).
    #[inline]
    fn joined(self, other: Self) -> Self {
        let (count, gap) = (self.count + other.count, other.mean - self.mean);
        let share = other.count / count.max(1.0);
        Self {
            count,
            mean: self.mean + share * gap,
            squares: self.squares + other.squares + self.count * share * gap * gap,
        }
    }

    fn of(value: f64) -> Self {
        Self { count: 1.0, mean: value, squares: 0.0 }
    }

    fn all<'a>(batches: impl IntoIterator<Item = &'a Self>) -> Self {
        batches.into_iter().copied().fold(Self::default(), Self::joined)
    }

    fn variance_of_means<'a>(batches: impl IntoIterator<Item = &'a Self>) -> f64 {
        let means = batches.into_iter().map(|batch| Self::of(batch.mean));
        means.fold(Self::default(), Self::joined).variance()
    }

    fn variance(self) -> f64 {
        self.squares / (self.count - 1.0).max(1.0)
    }
}

/// Gathers [`Moments`] from the blocks of a stream, in 768 bytes for each chain and parameter.
#[derive(Default)]
pub(crate) struct Running {
    length: usize,
    done: usize,
    /// By chain, batch and parameter, in `units`.
    batches: Array3<BatchMoments>,
    /// A power of two for each parameter, so that squares stay within range.
    units: Vec<f64>,
    names: Names,
    run: RunFacts,
}

impl Running {
    /// For chains that will have `length` draws each.
    pub fn new(length: usize) -> Self {
        Self { length, ..Self::default() }
    }

    pub fn add(&mut self, block: &Draws) -> Result<()> {
        let (chains, draws, width) = block.values.dim();
        if self.done == 0 {
            let count = (chains * width).saturating_mul(BATCHES);
            let mut batches = memory::try_reserved("the running moments", count)?;
            batches.resize(count, BatchMoments::default());
            self.batches =
                Array3::from_shape_vec((chains, BATCHES, width), batches).expect("the sizes agree");
            let unit = |values: ArrayView2<'_, f64>| {
                let size = values.fold(0.0, |most, value| value.abs().max(most));
                if size > 0.0 { unit_for(size) } else { 1.0 }
            };
            self.units = block.values.axis_iter(Axis(2)).map(unit).collect();
            self.names = block.names.clone();
        }
        for (mut batches, rows) in self.batches.outer_iter_mut().zip(block.values.outer_iter()) {
            for (draw, row) in (self.done..).zip(rows.outer_iter()) {
                let mut batches = batches
                    .row_mut((draw as u128 * BATCHES as u128 / self.length as u128) as usize);
                for ((batch, value), unit) in batches.iter_mut().zip(row).zip(&self.units) {
                    *batch = batch.joined(BatchMoments::of(value / unit));
                }
            }
        }
        self.done += draws;
        self.run = RunFacts { draws: self.length, ..RunFacts::of_block(block) };
        Ok(())
    }

    pub fn finish(self) -> Moments {
        let columns =
            self.batches.axis_iter(Axis(2)).zip(self.names.iter().cloned()).zip(self.units);
        let parameters: Vec<_> =
            columns.map(|((batches, name), unit)| summarise(batches, name, unit)).collect();
        let judged = parameters.iter().map(|of| ParameterFacts {
            name: &of.name,
            r_hat: of.r_hat,
            ess: of.ess,
            ..ParameterFacts::default()
        });
        let verdict = Verdict::new(judged, BATCHES, &self.run, Strictness::Once);
        Moments { parameters, names: self.names, verdict, tally: self.run.tally }
    }
}

/// `batches` has a row for each chain.
fn summarise(batches: ArrayView2<'_, BatchMoments>, name: String, unit: f64) -> ParameterMoments {
    let whole = BatchMoments::all(batches);
    let (early, late) = batches.split_at(Axis(1), BATCHES / 2);
    let halves: Vec<_> =
        early.outer_iter().chain(late.outer_iter()).map(BatchMoments::all).collect();
    let within = halves.iter().map(|half| half.variance()).sum::<f64>() / halves.len() as f64;
    let between = BatchMoments::variance_of_means(&halves);
    let error = BatchMoments::variance_of_means(batches) / batches.len() as f64;
    let is_judged = whole.squares > 0.0 && batches.iter().all(|batch| batch.count > 0.0);
    ParameterMoments {
        name,
        mean: whole.mean * unit,
        sd: whole.variance().sqrt() * unit,
        mcse_mean: is_judged.then(|| error.sqrt() * unit),
        r_hat: is_judged.then(|| (1.0 - halves[0].count.recip() + between / within).sqrt()),
        // Batches that agree too well show a cycle, not more than independence.
        ess: is_judged.then(|| (whole.variance() / error).min(whole.count * whole.count.log10())),
    }
}

impl Moments {
    /// Whether the moments can be trusted.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// Each parameter's moments, in order.
    pub fn parameters(&self) -> &[ParameterMoments] {
        &self.parameters
    }

    /// The moments of the parameter with this name.
    pub fn get(&self, name: &str) -> Option<&ParameterMoments> {
        self.parameters.get(self.names.position(name)?)
    }

    /// The counts of all chains together.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }
}

impl Index<usize> for Moments {
    type Output = ParameterMoments;

    fn index(&self, position: usize) -> &ParameterMoments {
        &self.parameters[position]
    }
}

impl Index<&str> for Moments {
    type Output = ParameterMoments;

    fn index(&self, name: &str) -> &ParameterMoments {
        self.get(name).unwrap_or_else(|| panic!("no parameter is named {name:?}"))
    }
}

impl fmt::Display for Moments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.verdict)?;
        let header = ["", "mean", "mcse", "sd", "R-hat", "ESS"];
        table::rows(f, header, self.parameters.iter().map(cells))
    }
}

fn cells(of: &ParameterMoments) -> [Option<String>; 6] {
    let located = |value: f64| Some(to_resolve(value, of.sd));
    [
        Some(of.name.clone()),
        located(of.mean),
        of.mcse_mean.and_then(located),
        located(of.sd),
        of.r_hat.map(|r_hat| format!("{r_hat:.3}")),
        of.ess.map(|ess| ess.floor().to_string()),
    ]
}

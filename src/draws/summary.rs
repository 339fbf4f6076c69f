//! The table of estimates and diagnostics.

use std::fmt;
use std::ops::Index;

use ndarray::Axis;
use rayon::prelude::*;

use super::diagnostics::{FEWEST_DRAWS, NormalScores, SummaryBuffers};
use super::names::Names;
use super::verdict::{ParameterFacts, RunFacts, Strictness};
use super::{Draws, Flaw, Verdict};
use crate::error::Result;
use crate::support::table;

/// Below this many numbers, waking other threads costs more than it saves. Chosen by hand.
const WORTH_THREADS: usize = 20_000;

/// Estimates and diagnostics for each parameter, by position or by name. Printing it gives the
/// [`Verdict`] and then a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    parameters: Vec<ParameterSummary>,
    names: Names,
    verdict: Verdict,
    run: RunFacts,
    description: Option<String>,
}

/// What the draws of all chains say about one parameter.
///
/// The diagnostics are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), on chains
/// split in half. They do not depend on the parameter's scale or offset. They are `None` if it never
/// changes or a chain has fewer than 12 draws, and the [`Verdict`] says which.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ParameterSummary {
    /// The parameter's name.
    pub name: String,
    /// The mean of the draws.
    pub mean: f64,
    /// The standard deviation, with divisor n − 1. It is 0 for a single draw.
    pub sd: f64,
    /// The 5% quantile.
    pub q05: f64,
    /// The median.
    pub median: f64,
    /// The 95% quantile.
    pub q95: f64,
    /// The Monte Carlo standard error of `mean`. It is infinite if `tail_index` is above 0.72: the
    /// target may then have no mean, and the table shows none.
    pub mcse_mean: Option<f64>,
    /// The Monte Carlo standard error of `sd`, which is infinite if that of `mean` is. Also
    /// `None` if all draws are equally far from `mean`.
    pub mcse_sd: Option<f64>,
    /// The larger of the rank-normalised and the folded R-hat: near 1 if the chains agree, and
    /// infinite if each is stuck at a value of its own.
    pub r_hat: Option<f64>,
    /// The effective sample size of the normalised ranks.
    pub ess_bulk: Option<f64>,
    /// The smaller effective sample size of being at or below the 5% and the 95% quantile. Where a
    /// quantile is the highest value, as in discrete draws, it is of being below it.
    pub ess_tail: Option<f64>,
    /// The Pareto index k of the heavier tail, by Hill's estimator on the outer 5%. Moments of order
    /// 1/k and above do not exist. It is about 0.2 for a normal, 0.3 for an exponential and 1 for a
    /// Cauchy. `None` for under 500 draws in all, or if 90% of them are one value.
    pub tail_index: Option<f64>,
}

impl ParameterSummary {
    /// The smaller of the bulk and tail effective sample sizes.
    pub fn ess(&self) -> Option<f64> {
        self.ess_bulk.map(|bulk| self.ess_tail.map_or(bulk, |tail| tail.min(bulk)))
    }

    fn has_mean(&self) -> bool {
        self.mcse_mean != Some(f64::INFINITY)
    }
}

impl Summary {
    /// The memory that [`new`](Self::new) works in, as so many more parameters of `draws`: two, and
    /// on each thread seven, with 13 numbers for each draw of one chain's Fourier transforms.
    pub(crate) fn workspace(draws: &Draws, threaded: bool) -> usize {
        let (chains, _, width) = draws.values.dim();
        let threads = if threaded { rayon::current_num_threads().min(width) } else { 1 };
        2 + threads * (7 + 13_usize.div_ceil(chains))
    }

    /// Calls `check` before each parameter, and stops at its first error.
    pub(crate) fn new(
        of: &Draws,
        threaded: bool,
        strictness: Strictness,
        check: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<Self> {
        let (values, names) = (of.view(), of.names());
        let (chains, draws, _) = values.dim();
        let scores = NormalScores::new(chains, draws);
        let summarise = |buffers: &mut SummaryBuffers, (index, name): (usize, &String)| {
            check().map(|()| buffers.summarise(name, values.index_axis(Axis(2), index), &scores))
        };
        let parameters: Result<Vec<_>> = if threaded && values.len() >= WORTH_THREADS {
            names.par_iter().enumerate().map_init(SummaryBuffers::default, summarise).collect()
        } else {
            let mut buffers = SummaryBuffers::default();
            names.iter().enumerate().map(|named| summarise(&mut buffers, named)).collect()
        };
        let parameters = parameters?;
        let (run, description) = (RunFacts::of(of, &parameters), of.description.clone());
        let verdict = judge(&parameters, &run, strictness);
        Ok(Self { parameters, names: of.names.clone(), verdict, run, description })
    }

    /// The same estimates, with a verdict of this one `flaw`.
    pub(crate) fn failing(self, flaw: Flaw) -> Self {
        Self { verdict: Verdict::from_flaw(flaw), ..self }
    }

    /// Whether the draws can be trusted.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// Each parameter's summary, in order.
    pub fn parameters(&self) -> &[ParameterSummary] {
        &self.parameters
    }

    /// The summary of the parameter with this name.
    pub fn get(&self, name: &str) -> Option<&ParameterSummary> {
        self.parameters.get(self.names.position(name)?)
    }

    /// The smallest bulk or tail effective sample size of any parameter that has one.
    #[doc(alias("effective_sample_size", "n_eff"))]
    pub fn min_ess(&self) -> Option<f64> {
        self.parameters.iter().filter_map(ParameterSummary::ess).reduce(f64::min)
    }
}

fn judge(parameters: &[ParameterSummary], run: &RunFacts, strictness: Strictness) -> Verdict {
    let facts = parameters.iter().map(|of| ParameterFacts {
        name: &of.name,
        r_hat: of.r_hat,
        ess: of.ess(),
        tail: of.tail_index.zip(of.ess_tail),
        sd_error: of.mcse_sd.map(|error| error / of.sd),
    });
    Verdict::new(facts, FEWEST_DRAWS, run, strictness)
}

impl Index<usize> for Summary {
    type Output = ParameterSummary;

    fn index(&self, position: usize) -> &ParameterSummary {
        &self.parameters[position]
    }
}

impl Index<&str> for Summary {
    type Output = ParameterSummary;

    fn index(&self, name: &str) -> &ParameterSummary {
        self.get(name).unwrap_or_else(|| panic!("no parameter is named {name:?}"))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.verdict)?;
        let RunFacts { chains, draws, tally, .. } = &self.run;
        let plural = if *chains == 1 { "" } else { "s" };
        write!(f, "{chains} chain{plural} of {draws} draws")?;
        if let Some(acceptance) = tally.acceptance() {
            write!(f, "; {:.1}% of proposals accepted", 100.0 * acceptance)?;
        }
        for (count, what) in
            [(tally.divergences, "diverged"), (tally.cut_short, "reached the greatest depth")]
        {
            if count > 0 {
                write!(f, "; {count} {what}")?;
            }
        }
        writeln!(f, ".")?;
        if let Some(description) = &self.description {
            writeln!(f, "{description}")?;
        }
        if let Some(point) = &tally.first_nan {
            let nans = tally.nans;
            writeln!(
                f,
                "The log density was NaN at {nans} proposals, all rejected; first at {point}."
            )?;
        }
        let mut heavy = self.parameters.iter().filter(|of| !of.has_mean());
        if let Some(ParameterSummary { name, .. }) = heavy.next() {
            let others = match heavy.count() {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            writeln!(
                f,
                "The tails of {name}{others} are too heavy for a mean or an sd; use quantiles."
            )?;
        }

        let header =
            ["", "mean", "mcse", "sd", "5%", "50%", "95%", "R-hat", "bulk ESS", "tail ESS"];
        writeln!(f)?;
        table::rows(f, header, self.parameters.iter().map(cells))
    }
}

fn cells(of: &ParameterSummary) -> [Option<String>; 10] {
    let scale = if of.has_mean() { of.sd } else { 0.5 * of.q95 - 0.5 * of.q05 };
    let located = |value: f64| Some(to_resolve(value, scale));
    let moment = |value: f64| located(value).filter(|_| of.has_mean());
    [
        Some(of.name.clone()),
        moment(of.mean),
        of.mcse_mean.and_then(moment),
        moment(of.sd),
        located(of.q05),
        located(of.median),
        located(of.q95),
        of.r_hat.map(|r_hat| format!("{r_hat:.3}")),
        of.ess_bulk.map(|ess| ess.floor().to_string()),
        of.ess_tail.map(|ess| ess.floor().to_string()),
    ]
}

/// Prints `value` down to the fourth digit of `scale`, so that a large offset hides nothing.
pub(super) fn to_resolve(value: f64, scale: f64) -> String {
    if scale == 0.0 || !scale.is_finite() {
        return format!("{value:?}");
    }
    let last = scale.log10().floor() - 3.0;
    if (-7.0..=3.0).contains(&last) {
        format!("{value:.*}", -last as usize)
    } else {
        format!("{value:.*e}", (value.abs().log10().floor() - last).clamp(1.0, 16.0) as usize)
    }
}

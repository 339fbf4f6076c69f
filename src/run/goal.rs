//! When a run with no set length has done enough, and how much more it should do if not.

use crate::draws::{Draws, ESS_NEEDED, Flaw, SLOWDOWN, Summary, Verdict};
use crate::error::{Error, Result};

/// A run is first judged with this many draws a chain.
pub(super) const FIRST_DRAWS: usize = 1_000;

/// Beyond this many draws a chain it thins more instead, where that loses little, so that memory
/// and checks stay cheap.
const MOST_DRAWS: usize = 4_000;

/// This many divergences are no accident, and more draws would bring more of them.
const CONCLUSIVE_DIVERGENCES: u64 = 20;

/// A missed tail that is worth this many standard errors would be worth more in a longer run, unless
/// that happened to enter it. It is the error at which an estimate counts as wrong.
const CONCLUSIVE_ERRORS: f64 = 5.0;

/// With fewer effective draws than this, a quarter of those needed, a run has most of its work ahead,
/// and loses little by starting again.
const STALLED_ESS: f64 = 100.0;

/// After so many steps a run's pace is known well enough to give up on it, or to blame its tuning for
/// a tail or a stay. Chosen by hand.
const PATIENCE: usize = 16_000;

/// What the caller asks for beyond convergence.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Goal {
    pub ess: Option<f64>,
    pub mcse: Option<f64>,
}

/// What a run does next.
pub(super) enum Next {
    Finish,
    /// Takes this many draws more of each chain.
    Extend(usize),
    /// The same, after dropping every other draw and doubling the thinning.
    ThinAndExtend(usize),
    GiveUp(Verdict),
    /// No length would mend the draws.
    Abandon(Verdict),
}

/// Whether better tuning is a likelier cure than more draws.
pub(super) fn has_stalled(draws: &Draws, summary: &Summary) -> bool {
    let is_slow = draws.values.dim().1 > FIRST_DRAWS
        && summary.min_ess().is_some_and(|ess| ess < STALLED_ESS);
    let is_of_tuning = |flaw: &Flaw| match flaw {
        Flaw::Divergences { .. } => true,
        Flaw::LongStay { .. } | Flaw::HeavyTail { .. } | Flaw::Neck { .. } => {
            steps(draws) >= PATIENCE
        }
        _ => false,
    };
    is_slow || summary.verdict().flaws().iter().any(is_of_tuning)
}

/// The steps of each chain after warm-up.
fn steps(draws: &Draws) -> usize {
    draws.values.dim().1.saturating_mul(draws.thin)
}

/// Whether `max_steps` would not bring half of what a flaw lacks, at the pace so far. Chains that
/// have not mixed overstate their ESS, so this errs towards going on.
fn is_hopeless(draws: &Draws, summary: &Summary, verdict: &Verdict, max_steps: usize) -> bool {
    let growth = 2.0 * max_steps as f64 / steps(draws) as f64;
    let is_beyond_reach = |flaw: &Flaw| match flaw {
        Flaw::HeavyTail { ess, needed, .. } => growth * ess < *needed,
        Flaw::LongStay { needed, .. } => needed / 2 > max_steps,
        Flaw::ShortOfGoal { found, .. } => found.is_infinite(),
        _ => false,
    };
    steps(draws) >= PATIENCE
        && (summary.min_ess().is_some_and(|ess| growth * ess < ESS_NEEDED)
            || verdict.flaws().iter().any(is_beyond_reach))
}

impl Goal {
    pub fn validate(self) -> Result<()> {
        let named = [("the ESS to reach", self.ess), ("the Monte Carlo error to reach", self.mcse)];
        named
            .into_iter()
            .try_for_each(|(name, value)| Error::check_positive(name, value.unwrap_or(1.0)))
    }

    /// `max_steps` bounds the steps of a chain after warm-up. Unless twice the draws would fit in
    /// memory, they are thinned instead.
    pub fn next(
        self,
        draws: &Draws,
        summary: &Summary,
        max_steps: usize,
        can_double: bool,
    ) -> Next {
        let (chains, kept, _) = draws.values.dim();
        let (verdict, wanted) = if !summary.verdict().converged() {
            (summary.verdict().clone(), kept)
        } else if let Some((factor, flaw)) = self.shortfall(summary) {
            // A little beyond the prediction, so that noise seldom costs another round.
            let more = kept as f64 * (1.1 * factor - 1.0).clamp(0.25, 1.0);
            (Verdict::from_flaw(flaw), more as usize)
        } else {
            return Next::Finish;
        };
        let is_alone = verdict.flaws().len() == 1;
        let is_biased = |flaw: &Flaw| match flaw {
            Flaw::Divergences { count, .. } => *count >= CONCLUSIVE_DIVERGENCES,
            // One visit of a slow chain may be an accident.
            Flaw::AtEdge { .. } | Flaw::CutByNan { .. } => is_alone || kept >= MOST_DRAWS,
            Flaw::Constant { .. } => steps(draws) >= PATIENCE,
            Flaw::MissedTail { errors, .. } => *errors > CONCLUSIVE_ERRORS,
            // More thinning would hide it, and take the chains no further in.
            Flaw::Neck { slowdown } => {
                *slowdown > SLOWDOWN
                    && steps(draws) >= PATIENCE
                    && summary.min_ess() >= Some(ESS_NEEDED)
            }
            _ => false,
        };
        let more = wanted.min(max_steps.saturating_sub(steps(draws)) / draws.thin);
        // Independent draws that fail the verdict need a longer run, but no more of them.
        let is_redundant = !summary.verdict().converged()
            || summary.min_ess().is_none_or(|ess| 8.0 * ess < (chains * kept) as f64);
        if verdict.flaws().iter().any(is_biased) {
            Next::Abandon(verdict.given_up(is_biased))
        } else if more == 0 || is_hopeless(draws, summary, &verdict, max_steps) {
            Next::GiveUp(verdict.given_up(|_| false))
        } else if more >= 2 && (!can_double || kept >= MOST_DRAWS && is_redundant) {
            Next::ThinAndExtend(more / 2)
        } else {
            Next::Extend(more)
        }
    }

    /// How many times longer the run must be for the parameter that is farthest from the goal.
    fn shortfall(self, summary: &Summary) -> Option<(f64, Flaw)> {
        let shortfalls = summary.parameters().iter().flat_map(|of| {
            let flaw = |measure, found, wanted| Flaw::ShortOfGoal {
                parameter: of.name.clone(),
                measure,
                found,
                wanted,
            };
            let ess = of.ess().zip(self.ess);
            let mcse = of.mcse_mean.zip(self.mcse);
            [
                ess.map(|(found, wanted)| (wanted / found, flaw("an ESS", found, wanted))),
                mcse.map(|(found, wanted)| {
                    ((found / wanted).powi(2), flaw("a Monte Carlo error", found, wanted))
                }),
            ]
        });
        shortfalls.flatten().filter(|(factor, _)| *factor > 1.0).max_by(|a, b| a.0.total_cmp(&b.0))
    }
}

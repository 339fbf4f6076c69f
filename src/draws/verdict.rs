//! Whether draws can be trusted, and why not.

use std::fmt;

use super::{Draws, Tally};

/// The limits that Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021) recommend.
const R_HAT_LIMIT: f64 = 1.01;
const ESS_NEEDED: f64 = 400.0;

/// A divergence is a path that could not enter somewhere, so their number for each effective draw
/// estimates the mass that the chains miss. That is a heuristic, and the limit is chosen by hand to
/// be within the error of 400 draws.
const MASS_MISSED_LIMIT: f64 = 0.01;

/// The share of steps that may be about to round onto a bound or to overflow. Chosen by hand.
const AT_EDGE_LIMIT: f64 = 0.0025;

/// Whether every parameter has R-hat under 1.01 and bulk and tail ESS of at least 400, with at most
/// one divergence in 100 effective draws, and no pile of draws where a constraint meets rounding.
///
/// Passing is evidence, not proof: no test of the draws can see a mode that every chain missed.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    flaws: Vec<Flaw>,
}

/// One reason not to trust the draws.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// The chains are too short for R-hat and ESS to be defined.
    #[error("{draws} draws a chain are too few to judge (R-hat and ESS need {fewest})")]
    #[non_exhaustive]
    TooShort {
        /// The length of each chain.
        draws: usize,
        /// The length that is needed.
        fewest: usize,
    },
    /// The chains, or their halves, are not drawing from the same distribution.
    #[error(
        "the chains disagree on {parameter} (R-hat {r_hat:.3}, needed under {R_HAT_LIMIT}); \
         run them longer, and look for separate modes"
    )]
    #[non_exhaustive]
    ChainsDisagree {
        /// The parameter's name.
        parameter: String,
        /// Its R-hat.
        r_hat: f64,
    },
    /// A parameter never changes, so its R-hat and ESS are undefined.
    #[error(
        "{parameter} never changes, which cannot be told from being stuck; \
         if it is meant to be constant, leave it out with `Run::sample_with` or `Draws::select`"
    )]
    #[non_exhaustive]
    Constant {
        /// The parameter's name.
        parameter: String,
    },
    /// The draws are too few for how strongly they depend on each other.
    #[error(
        "{parameter} has {} effective draws ({ESS_NEEDED} needed); run the chains longer",
        ess.floor()
    )]
    #[non_exhaustive]
    FewEffectiveDraws {
        /// The parameter's name.
        parameter: String,
        /// The smaller of its bulk and tail ESS.
        ess: f64,
    },
    /// So many moves met a curvature too sharp for them that the chains may miss part of the target.
    #[error(
        "{count} moves {}, so the draws may miss a narrow part of the target; choose coordinates \
         of more even curvature (non-centred for a centred model, or the reverse){}",
        if *hamiltonian { "diverged" } else { "stuck in the neck of a funnel" },
        if *hamiltonian { ", and check the gradient" } else { "" }
    )]
    #[non_exhaustive]
    Divergences {
        /// How many diverged after warm-up.
        count: u64,
        /// Whether they followed a gradient, as the statistic `divergent` shows.
        hamiltonian: bool,
    },
    /// Draws pile up at the last numbers that a constraint allows, so mass lies beyond them.
    #[error(
        "{:.1}% of steps are about to round onto a bound or to overflow, so mass beyond is missed; \
         check that the density has a finite integral, or sample the logarithm or log odds yourself",
        100.0 * share
    )]
    #[non_exhaustive]
    AtEdge {
        /// The share of steps that ended there.
        share: f64,
    },
    /// The draws have converged, but not to the precision that the run was asked for.
    #[error("{parameter} has {measure} of {found:.3e}, where {wanted:.3e} was asked for")]
    #[non_exhaustive]
    ShortOfGoal {
        /// The parameter's name.
        parameter: String,
        /// What was asked for: "an ESS" or "a Monte Carlo error".
        measure: &'static str,
        /// The value reached.
        found: f64,
        /// The value asked for.
        wanted: f64,
    },
}

/// What the verdict needs to know of a run, besides the diagnostics of each parameter.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct RunFacts {
    pub chains: usize,
    /// Of each chain.
    pub draws: usize,
    pub thin: usize,
    pub tally: Tally,
    pub hamiltonian: bool,
}

impl RunFacts {
    pub fn of(run: &Draws) -> Self {
        let (chains, draws, _) = run.values.dim();
        let hamiltonian = run.statistics.contains_key("divergent");
        Self { chains, draws, thin: run.thin, tally: run.tally(), hamiltonian }
    }
}

impl Verdict {
    /// Judges each parameter's name, R-hat and ESS. Those need the `fewest` draws a chain.
    pub(super) fn new<'a>(
        parameters: impl Iterator<Item = (&'a str, Option<f64>, Option<f64>)> + Clone,
        fewest: usize,
        run: &RunFacts,
    ) -> Self {
        let RunFacts { chains, draws, thin, ref tally, hamiltonian } = *run;
        if draws < fewest {
            return Self::from_flaw(Flaw::TooShort { draws, fewest });
        }
        let mut flaws: Vec<Flaw> = parameters.clone().filter_map(Flaw::of).collect();
        let ess = parameters.filter_map(|(_, _, ess)| ess).reduce(f64::min).unwrap_or(0.0);
        // Thinning until the draws are independent hides effective draws that the chains did make.
        let made = if 2.0 * ess > chains as f64 * draws as f64 { ess * thin as f64 } else { ess };
        let count = tally.divergences;
        if count as f64 > MASS_MISSED_LIMIT * made.max(ESS_NEEDED) {
            flaws.push(Flaw::Divergences { count, hamiltonian });
        }
        let share = tally.at_edge as f64 / (chains as f64 * draws as f64 * thin as f64);
        if share > AT_EDGE_LIMIT {
            flaws.push(Flaw::AtEdge { share });
        }
        flaws.sort_by(|left, right| right.gravity().total_cmp(&left.gravity()));
        Self { flaws }
    }

    pub(crate) fn from_flaw(flaw: Flaw) -> Self {
        Self { flaws: vec![flaw] }
    }

    /// Whether the draws pass.
    pub fn converged(&self) -> bool {
        self.flaws.is_empty()
    }

    /// Any signs of bias, and the gravest flaw of each parameter that has one, the gravest first.
    pub fn flaws(&self) -> &[Flaw] {
        &self.flaws
    }
}

impl Flaw {
    fn of((name, r_hat, ess): (&str, Option<f64>, Option<f64>)) -> Option<Self> {
        let parameter = name.to_owned();
        match (r_hat, ess) {
            (Some(r_hat), Some(ess)) if r_hat < R_HAT_LIMIT && ess >= ESS_NEEDED => None,
            (Some(r_hat), Some(ess)) if r_hat < R_HAT_LIMIT => {
                Some(Self::FewEffectiveDraws { parameter, ess })
            }
            (Some(r_hat), _) => Some(Self::ChainsDisagree { parameter, r_hat }),
            (None, _) => Some(Self::Constant { parameter }),
        }
    }

    fn gravity(&self) -> f64 {
        match self {
            Self::ChainsDisagree { r_hat, .. } => *r_hat,
            // Chains that are far apart matter more, and a slight disagreement less.
            Self::Divergences { .. } | Self::AtEdge { .. } => 1.5,
            Self::TooShort { .. } | Self::Constant { .. } | Self::ShortOfGoal { .. } => 1.0,
            Self::FewEffectiveDraws { ess, .. } => -ess,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.flaws.as_slice() {
            [] => write!(
                f,
                "Converged: every R-hat is under {R_HAT_LIMIT} and every ESS is at least {ESS_NEEDED}."
            ),
            [only] => write!(f, "NOT converged: {only}."),
            [worst, _] => write!(f, "NOT converged: {worst}. 1 more check fails."),
            [worst, rest @ ..] => {
                write!(f, "NOT converged: {worst}. {} more checks fail.", rest.len())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Flaw::*;
    use super::*;
    use crate::draws::Running;

    /// Four chains of 1,000 draws.
    fn run(thin: usize, divergences: u64, at_edge: u64) -> RunFacts {
        let tally = Tally { divergences, at_edge, ..Tally::default() };
        RunFacts { chains: 4, draws: 1000, thin, tally, hamiltonian: true }
    }

    fn flaws(r_hat: f64, ess: f64, run: &RunFacts) -> Vec<Flaw> {
        Verdict::new([("x", Some(r_hat), Some(ess))].into_iter(), 12, run).flaws
    }

    #[test]
    fn each_limit_of_a_parameter_is_exact() {
        let (clean, parameter, ess) = (run(1, 0, 0), || "x".to_owned(), 400_f64.next_down());
        assert_eq!(flaws(1.01_f64.next_down(), 400.0, &clean), []);
        assert_eq!(flaws(1.0, ess, &clean), [FewEffectiveDraws { parameter: parameter(), ess }]);
        assert_eq!(
            flaws(1.01, ess, &clean),
            [ChainsDisagree { parameter: parameter(), r_hat: 1.01 }]
        );
        assert_eq!(flaws(1.0, 400.0, &RunFacts { draws: 12, ..clean }), []);
        let short = RunFacts { draws: 11, ..run(1, 99, 99) };
        assert_eq!(flaws(2.0, 1.0, &short), [TooShort { draws: 11, fewest: 12 }]);
    }

    #[test]
    fn one_divergence_in_100_effective_draws_passes() {
        // No fewer than 400 are counted. Thinning counts once over half of the draws are effective.
        for (ess, thin, most) in
            [(50.0, 1, 4), (1000.0, 1, 10), (2001.0, 1, 20), (2000.0, 5, 20), (2001.0, 5, 100)]
        {
            let fails = |count| {
                let flaw = Divergences { count, hamiltonian: true };
                flaws(1.0, ess, &run(thin, count, 0)).contains(&flaw)
            };
            assert_eq!([most, most + 1].map(fails), [false, true], "{ess} {thin}");
        }
    }

    #[test]
    fn one_step_in_400_may_be_at_an_edge() {
        for (thin, most, share) in [(1, 10, 11.0 / 4e3), (5, 50, 51.0 / 2e4)] {
            assert_eq!(flaws(1.0, 400.0, &run(thin, 0, most)), []);
            assert_eq!(flaws(1.0, 400.0, &run(thin, 0, most + 1)), [AtEdge { share }]);
        }
    }

    #[test]
    fn the_gravest_flaw_comes_first() {
        let parameters = [
            ("few", Some(1.0), Some(300.0)),
            ("fewer", Some(1.0), Some(200.0)),
            ("constant", None, None),
            ("near", Some(1.49), Some(500.0)),
            ("far", Some(1.51), Some(500.0)),
        ];
        let expected = [
            ChainsDisagree { parameter: "far".into(), r_hat: 1.51 },
            Divergences { count: 5, hamiltonian: true },
            AtEdge { share: 0.01 },
            ChainsDisagree { parameter: "near".into(), r_hat: 1.49 },
            Constant { parameter: "constant".into() },
            FewEffectiveDraws { parameter: "fewer".into(), ess: 200.0 },
            FewEffectiveDraws { parameter: "few".into(), ess: 300.0 },
        ];
        assert_eq!(Verdict::new(parameters.into_iter(), 12, &run(1, 5, 40)).flaws, expected);
    }

    #[test]
    fn only_a_hamiltonian_run_is_told_to_check_its_gradient() -> crate::Result<()> {
        for (statistic, hamiltonian) in [("divergent", true), ("other", false)] {
            let mut draws = Draws::from_array(ndarray::Array3::zeros((1, 32, 1)))?;
            draws.tallies[0].divergences = 5;
            draws.statistics.insert(statistic.into(), ndarray::Array2::zeros((1, 32)));
            let mut running = Running::new(32);
            running.add(&draws)?;
            for verdict in [draws.summary().verdict(), running.finish().verdict()] {
                assert_eq!(verdict.flaws[0], Divergences { count: 5, hamiltonian });
                assert_eq!(verdict.to_string().contains("gradient"), hamiltonian);
            }
        }
        Ok(())
    }
}

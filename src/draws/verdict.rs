//! Whether draws can be trusted, and why not.

use std::fmt;

use super::signs::{DENSEST, LongestStay};
use super::tails::NO_MEAN;
use super::{Draws, Flaw, LOG_DENSITY, ParameterSummary, Tally};
use crate::support::sort;

/// The limits that Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021) recommend.
pub(super) const R_HAT_LIMIT: f64 = 1.01;
pub(crate) const ESS_NEEDED: f64 = 400.0;

/// A divergence is a path that could not enter somewhere, so their number for each effective draw
/// estimates the mass that the chains miss. That is a heuristic, and the limit is chosen by hand to
/// be within the error of 400 draws.
const MASS_MISSED_LIMIT: f64 = 0.01;

/// The share of steps that may end where rounding, overflow, a pole or NaN cuts off the mass. Chosen by hand.
const AT_EDGE_LIMIT: f64 = 0.0025;

/// The tail ESS that a heavy tail needs, unless a third of all draws are effective. Chains pass with
/// less mostly because they have yet to make their first long excursion. Chosen on trial targets.
const HEAVY_TAIL_ESS: f64 = 3_200.0;

/// A run that goes on until it passes asks for that ESS too, or for enough to know each sd within this
/// share of itself. A less precise one rests on a few excursions, and its error is understated. Of a
/// normal, 400 effective draws know it within 0.035.
const SD_ERROR: f64 = 0.05;

/// A stay at one point may be this many times the longest that chance would bring, or else this
/// share of all draws. In a neck the share hardly falls as the run grows. Chosen on trial targets.
const STAY_EXCESS: f64 = 4.0;
const STAY_SHARE: f64 = 0.0016;

/// A stay of fewer steps is none, however seldom the sampler rejects. Chosen on trial targets.
const SHORTEST_STAY: usize = 12;

/// The chains may mix this many times more slowly among their densest draws than across the median
/// density, or else must make so many effective visits there. On trial targets, runs that were right
/// were mostly under half of this factor, and those that had missed a neck were over it.
pub(crate) const SLOWDOWN: f64 = 5.0;
const DENSE_VISITS: f64 = 100.0;

/// Whether draws can be trusted: every parameter has R-hat under 1.01 and bulk and tail ESS of at least
/// 400, or is rightly constant, and nothing shows mass that the chains keep out of. [`Flaw`] lists the
/// signs of that.
///
/// Passing is evidence, not proof: no test of the draws can see a mode that every chain missed.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    flaws: Vec<Flaw>,
    /// Whether a run has stopped for these flaws, so that running longer is no advice.
    has_given_up: bool,
}

/// How readily a heavy tail, a long stay or a neck counts against draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// For draws that are judged once.
    Once,
    /// A run that goes on until it passes has many tries at a lucky pass, so its limits are halved.
    UntilPassed,
}

impl Strictness {
    /// The factor on the limits.
    fn leniency(self) -> f64 {
        if self == Self::Once { 1.0 } else { 0.5 }
    }
}

/// What the verdict needs to know of one parameter.
#[derive(Clone, Copy, Default)]
pub(super) struct ParameterFacts<'a> {
    pub name: &'a str,
    pub r_hat: Option<f64>,
    pub ess: Option<f64>,
    /// The tail index and the tail ESS.
    pub tail: Option<(f64, f64)>,
    /// The Monte Carlo error of the sd, as a share of the sd.
    pub sd_error: Option<f64>,
}

/// What it needs to know of the run.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct RunFacts {
    pub chains: usize,
    /// Of each chain.
    pub draws: usize,
    pub thin: usize,
    pub tally: Tally,
    pub hamiltonian: bool,
    /// As in [`Draws`].
    pub constants: Vec<usize>,
    pub density_varies: bool,
    pub stay: Option<LongestStay>,
    pub ess_by_density: Option<[f64; 2]>,
    pub far_below: Option<(usize, f64)>,
    pub place_of_divergences: Option<String>,
}

impl RunFacts {
    /// What the last block of a stream tells of the whole.
    pub fn of_block(run: &Draws) -> Self {
        let (chains, draws, _) = run.values.dim();
        let varies = |all: ndarray::ArrayView2<'_, f64>| all.iter().any(|one| *one != all[[0, 0]]);
        Self {
            chains,
            draws,
            thin: run.thin,
            tally: run.tally(),
            hamiltonian: run.statistics.contains_key("divergent"),
            constants: run.constants.clone(),
            density_varies: run.statistic(LOG_DENSITY).is_some_and(varies),
            ..Self::default()
        }
    }

    pub fn of(run: &Draws, parameters: &[ParameterSummary]) -> Self {
        let first = run.first_chain;
        Self {
            stay: run.longest_stay().map(|stay| LongestStay { chain: first + stay.chain, ..stay }),
            ess_by_density: run.ess_by_density(),
            far_below: run.chain_far_below(),
            place_of_divergences: run.place_of_divergences(parameters),
            ..Self::of_block(run)
        }
    }

    /// The signs of mass that the chains miss, when they have at least this `ess` of every parameter.
    fn flaws(&self, ess: f64, leniency: f64) -> impl Iterator<Item = Flaw> {
        let Self { thin, ref tally, hamiltonian, .. } = *self;
        let (draws, count) = (self.chains as f64 * self.draws as f64, tally.divergences);
        // Thinning until the draws are independent hides effective draws that the chains did make.
        let made = if 2.0 * ess > draws { ess * thin as f64 } else { ess };
        let diverged = (count as f64 > MASS_MISSED_LIMIT * made.max(ESS_NEEDED)).then(|| {
            Flaw::Divergences { count, hamiltonian, place: self.place_of_divergences.clone() }
        });
        let share = (tally.at_edge as f64 / (draws * thin as f64)).min(1.0);
        let at_edge =
            if tally.nans > 0 { Flaw::CutByNan { share } } else { Flaw::AtEdge { share } };
        let is_long = |stay: &LongestStay| {
            stay.excess > leniency * STAY_EXCESS
                && stay.repeats.saturating_mul(thin) >= SHORTEST_STAY
                && stay.repeats as f64 > leniency * STAY_SHARE * draws
        };
        let stayed =
            (self.stay.filter(is_long)).map(|LongestStay { chain, repeats, .. }| Flaw::LongStay {
                chain,
                steps: repeats.saturating_mul(thin),
                needed: (repeats as f64 * thin as f64
                    / (leniency * STAY_SHARE * self.chains as f64))
                    as usize,
            });
        let neck = self.ess_by_density.and_then(|[densest, half]| {
            let slowdown = half / densest;
            (slowdown > leniency * SLOWDOWN && DENSEST * densest < DENSE_VISITS)
                .then_some(Flaw::Neck { slowdown })
        });
        let far_below = self.far_below.map(|(chain, gap)| Flaw::ChainFarBelow { chain, gap });
        [diverged, (share > AT_EDGE_LIMIT).then_some(at_edge), stayed, neck, far_below]
            .into_iter()
            .flatten()
    }
}

impl ParameterFacts<'_> {
    /// The gravest flaw of a parameter with so many `draws` in all.
    fn flaw(self, draws: f64, strictness: Strictness) -> Option<Flaw> {
        let parameter = self.name.to_owned();
        let Some(r_hat) = self.r_hat else { return Some(Flaw::Constant { parameter }) };
        let Some(ess) = self.ess.filter(|_| r_hat < R_HAT_LIMIT) else {
            return Some(Flaw::ChainsDisagree { parameter, r_hat });
        };
        let most = HEAVY_TAIL_ESS.min(draws / 3.0).max(ESS_NEEDED);
        let asks_for_sd = strictness == Strictness::UntilPassed && ess >= ESS_NEEDED;
        let heavy = self.tail.and_then(|(tail_index, ess)| {
            let needed = if tail_index > strictness.leniency() * NO_MEAN {
                most
            } else {
                most.min(ess * (self.sd_error.filter(|_| asks_for_sd)? / SD_ERROR).powi(2))
            };
            (ess < needed).then(|| Flaw::HeavyTail {
                parameter: parameter.clone(),
                tail_index,
                ess,
                needed,
            })
        });
        heavy.or((ess < ESS_NEEDED).then_some(Flaw::FewEffectiveDraws { parameter, ess }))
    }
}

impl Verdict {
    /// R-hat and ESS need the `fewest` draws a chain.
    pub(super) fn new<'a>(
        parameters: impl Iterator<Item = ParameterFacts<'a>> + Clone,
        fewest: usize,
        run: &RunFacts,
        strictness: Strictness,
    ) -> Self {
        if run.draws < fewest {
            return Self::from_flaw(Flaw::TooShort { draws: run.draws, fewest });
        }
        let ess = parameters.clone().filter_map(|of| of.ess).reduce(f64::min);
        // Chains that do not move at all may be caught anywhere.
        let is_moving = ess.is_some() || run.density_varies;
        let is_rightly_constant = |at: usize, of: &ParameterFacts<'_>| {
            of.r_hat.is_none() && is_moving && run.constants.binary_search(&at).is_ok()
        };
        let mut flaws: Vec<Flaw> = (parameters.enumerate())
            .filter(|(at, of)| !is_rightly_constant(*at, of))
            .filter_map(|(_, of)| of.flaw(run.chains as f64 * run.draws as f64, strictness))
            .chain(run.flaws(ess.unwrap_or(0.0), strictness.leniency()))
            .collect();
        sort::by(&mut flaws, |left, right| right.gravity().total_cmp(&left.gravity()));
        Self { flaws, has_given_up: false }
    }

    pub(crate) fn from_flaw(flaw: Flaw) -> Self {
        Self { flaws: vec![flaw], has_given_up: false }
    }

    /// The verdict of a run that stops here, with any flaws that are its `cause` first.
    pub(crate) fn given_up(mut self, cause: impl Fn(&Flaw) -> bool) -> Self {
        sort::by_key(&mut self.flaws, |flaw| !cause(flaw));
        Self { has_given_up: true, ..self }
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

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [worst, rest @ ..] = self.flaws.as_slice() else {
            return write!(
                f,
                "Converged: every R-hat is under {R_HAT_LIMIT} and every ESS is at least {ESS_NEEDED}."
            );
        };
        write!(f, "NOT converged: {worst}")?;
        if let Some(advice) = worst.advice(self.has_given_up) {
            write!(f, "; {advice}")?;
        }
        match rest.len() {
            0 => write!(f, "."),
            1 => write!(f, ". 1 more check fails."),
            more => write!(f, ". {more} more checks fail."),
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
        RunFacts { chains: 4, draws: 1000, thin, tally, hamiltonian: true, ..RunFacts::default() }
    }

    fn flaws(r_hat: f64, ess: f64, run: &RunFacts) -> Vec<Flaw> {
        let of =
            ParameterFacts { name: "x", r_hat: Some(r_hat), ess: Some(ess), ..Default::default() };
        Verdict::new([of].into_iter(), 12, run, Strictness::Once).flaws
    }

    #[test]
    fn a_run_that_goes_on_until_it_passes_is_held_to_half_the_limits() {
        let passes = |tail, stay, draws| {
            let of = ParameterFacts {
                name: "x",
                r_hat: Some(1.0),
                ess: Some(500.0),
                tail,
                sd_error: None,
            };
            passes_each_way(of, &RunFacts { stay, draws, ..run(1, 0, 0) })
        };
        for (tail, draws, expected) in [
            ((0.35, 500.0), 1_000, [true, true]),
            ((0.37, 1_333.0), 1_000, [true, false]),
            ((0.73, 1_333.0), 1_000, [false, false]),
            ((0.73, 1_334.0), 1_000, [true, true]),
            ((0.73, 3_199.0), 9_000, [false, false]),
            ((0.73, 3_200.0), 9_000, [true, true]),
        ] {
            assert_eq!(passes(Some(tail), None, draws), expected, "{tail:?}");
        }
        for (repeats, excess, expected) in [
            (99, 1.9, [true, true]),
            (12, 99.0, [true, true]),
            (99, 2.1, [true, false]),
            (25, 99.0, [true, false]),
            (26, 4.1, [false, false]),
        ] {
            let stay = LongestStay { chain: 0, repeats, excess };
            assert_eq!(passes(None, Some(stay), 4_000), expected, "{stay:?}");
        }
        assert_eq!(
            passes(None, Some(LongestStay { chain: 0, repeats: 11, excess: 9.0 }), 200),
            [true; 2]
        );
    }

    fn passes_each_way(of: ParameterFacts<'_>, run: &RunFacts) -> [bool; 2] {
        [Strictness::Once, Strictness::UntilPassed]
            .map(|strictness| Verdict::new([of].into_iter(), 12, run, strictness).converged())
    }

    #[test]
    fn a_run_goes_on_until_each_sd_is_precise_or_a_third_of_its_draws_are_effective() {
        for (error, ess, passes) in
            [(0.049, 500.0, true), (0.051, 500.0, false), (0.2, 1_334.0, true)]
        {
            let (tail, sd_error) = (Some((0.3, ess)), Some(error));
            let of = ParameterFacts { name: "x", r_hat: Some(1.0), ess: Some(ess), tail, sd_error };
            assert_eq!(passes_each_way(of, &run(1, 0, 0)), [true, passes], "{error}");
        }
    }

    #[test]
    fn chains_may_slow_down_only_a_little_where_the_density_is_highest() {
        let of = ParameterFacts { r_hat: Some(1.0), ess: Some(500.0), ..Default::default() };
        for (ess, expected) in [
            ([1_000.0, 2_500.0], [true, true]),
            ([1_000.0, 2_501.0], [true, false]),
            ([9_999.0, 50_000.0], [false, false]),
            ([10_000.0, 99_000.0], [true, true]),
        ] {
            let run = RunFacts { ess_by_density: Some(ess), ..run(1, 0, 0) };
            assert_eq!(passes_each_way(of, &run), expected, "{ess:?}");
        }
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
                let flaw = Divergences { count, hamiltonian: true, place: None };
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
            Divergences { count: 5, hamiltonian: true, place: None },
            AtEdge { share: 0.01 },
            ChainsDisagree { parameter: "near".into(), r_hat: 1.49 },
            Constant { parameter: "constant".into() },
            FewEffectiveDraws { parameter: "fewer".into(), ess: 200.0 },
            FewEffectiveDraws { parameter: "few".into(), ess: 300.0 },
        ];
        let parameters = parameters.map(|(name, r_hat, ess)| ParameterFacts {
            name,
            r_hat,
            ess,
            ..Default::default()
        });
        let verdict = Verdict::new(parameters.into_iter(), 12, &run(1, 5, 40), Strictness::Once);
        assert_eq!(verdict.flaws, expected);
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
                assert_eq!(verdict.flaws[0], Divergences { count: 5, hamiltonian, place: None });
                assert_eq!(verdict.to_string().contains("gradient"), hamiltonian);
            }
        }
        Ok(())
    }
}

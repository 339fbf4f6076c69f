//! The reasons not to trust draws, and what to do about each.

use super::verdict::{ESS_NEEDED, R_HAT_LIMIT};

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
    #[error("the chains disagree on {parameter} (R-hat {r_hat:.3}, needed under {R_HAT_LIMIT})")]
    #[non_exhaustive]
    ChainsDisagree {
        /// The parameter's name.
        parameter: String,
        /// Its R-hat.
        r_hat: f64,
    },
    /// One chain's log densities are all far below another's.
    #[error(
        "chain {chain} sits {gap:.0} below another in log density, in a lesser mode or on its way \
         to the mass; start it where the others are, with `Starts::each`"
    )]
    #[non_exhaustive]
    ChainFarBelow {
        /// The chain, from 0.
        chain: usize,
        /// The difference of their mean log densities.
        gap: f64,
    },
    /// A parameter never changes, and nothing shows that it could have.
    #[error(
        "{parameter} never changes, and was not seen to move in warm-up; if it is meant to be \
         constant, start it at another value or leave it out with `Run::sample_with` or `Draws::select`"
    )]
    #[non_exhaustive]
    Constant {
        /// The parameter's name.
        parameter: String,
    },
    /// The draws are too few for how strongly they depend on each other.
    #[error(
        "{parameter} has {} effective draws ({ESS_NEEDED} needed)",
        ess.floor()
    )]
    #[non_exhaustive]
    FewEffectiveDraws {
        /// The parameter's name.
        parameter: String,
        /// The smaller of its bulk and tail ESS.
        ess: f64,
    },
    /// A tail is so heavy that the chains need more effective draws to show that they have reached it.
    #[error(
        "{parameter} has a heavy tail (index {tail_index:.2}) that the chains seldom visit \
         (tail ESS {}, {needed:.0} needed)",
        ess.floor()
    )]
    #[non_exhaustive]
    HeavyTail {
        /// The parameter's name.
        parameter: String,
        /// Its [`tail_index`](super::ParameterSummary::tail_index).
        tail_index: f64,
        /// Its tail ESS.
        ess: f64,
        /// The tail ESS that would pass.
        needed: f64,
    },
    /// The density has a tail that no chain has reached, and that would change an estimate. Only a run
    /// with no set length looks for one.
    #[error(
        "about {mass:.1e} of the mass lies beyond all draws of {parameter}, which would change its \
         estimates by {errors:.1} standard errors"
    )]
    #[non_exhaustive]
    MissedTail {
        /// The parameter's name.
        parameter: String,
        /// The probability beyond its least and greatest draws. It tends to be understated.
        mass: f64,
        /// What that would add to its sd or to a tail probability, in their Monte Carlo errors.
        errors: f64,
    },
    /// A chain stayed at one point for far longer than chance allows, and for much of the run.
    #[error(
        "chain {chain} stuck at one point for {steps} steps, so the draws may miss a neck, a pole \
         or a tail that is as hard to enter as to leave"
    )]
    #[non_exhaustive]
    LongStay {
        /// The chain, from 0.
        chain: usize,
        /// How long it stayed.
        steps: usize,
        /// The steps of each chain among which such a stay would pass.
        needed: usize,
    },
    /// The chains mix far more slowly where the density is highest, as at the mouth of a funnel's neck.
    #[error(
        "the chains mix {slowdown:.1} times more slowly where the density is highest, so the draws \
         may miss the rest of a neck or a spike"
    )]
    #[non_exhaustive]
    Neck {
        /// The ESS of being above the median log density, over that of being in its highest 1%.
        slowdown: f64,
    },
    /// So many moves met a curvature too sharp for them that the chains may miss part of the target.
    #[error(
        "{count} moves diverged{}, so the draws may miss a narrow part of the target; \
         {}choose coordinates in which the curvature varies less",
        place.as_ref().map_or(String::new(), |place| format!(", mostly where {place}")),
        if *hamiltonian { "check the gradient, and then " } else { "" }
    )]
    #[non_exhaustive]
    Divergences {
        /// How many diverged after warm-up.
        count: u64,
        /// Whether they followed a gradient, as the statistic `divergent` shows.
        hamiltonian: bool,
        /// Where most of them were, as in "tau is low", if that is clear.
        place: Option<String>,
    },
    /// Mass piles up at an edge: at the last numbers that a constraint allows, or at a pole that
    /// Hamiltonian paths cannot enter.
    #[error(
        "{:.1}% of steps meet a pole, or are about to round onto a bound or to overflow, so mass there \
         is missed; check that the density has a finite integral, or sample the logarithm or log odds",
        100.0 * share
    )]
    #[non_exhaustive]
    AtEdge {
        /// The share of steps that ended there.
        share: f64,
    },
    /// The log density turns to NaN where it has not vanished, so mass lies beyond.
    #[error(
        "the log density or its gradient is NaN just beside much of the mass, which cuts off the \
         rest; look for an overflow, or return minus infinity if that is the edge of the support"
    )]
    #[non_exhaustive]
    CutByNan {
        /// The share of steps that met such an edge.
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

impl Flaw {
    /// What to do, for the flaws that a longer run may mend. The others say it themselves.
    pub(super) fn advice(&self, has_given_up: bool) -> Option<&'static str> {
        let (first, then) = match self {
            Self::ChainsDisagree { .. } => (
                "run them longer, and look for separate modes",
                "look for separate modes, or choose coordinates that depend less on each other",
            ),
            Self::FewEffectiveDraws { .. } => {
                ("run the chains longer", "choose coordinates that depend less on each other")
            }
            Self::HeavyTail { .. } => (
                "run the chains longer, or sample its logarithm or asinh",
                "sample its logarithm or asinh instead",
            ),
            Self::LongStay { .. } | Self::Neck { .. } => (
                "run the chains longer, or choose coordinates of more even scale",
                "choose coordinates of more even scale, such as the logarithm of a spread",
            ),
            Self::MissedTail { .. } => {
                let advice = "use `Auto`, which reparameterises, or write a hierarchy non-centred";
                (advice, advice)
            }
            _ => return None,
        };
        Some(if has_given_up { then } else { first })
    }

    pub(super) fn gravity(&self) -> f64 {
        match self {
            // It is the cause of whatever the chains disagree on.
            Self::ChainFarBelow { .. } => f64::INFINITY,
            Self::ChainsDisagree { r_hat, .. } => r_hat.min(f64::MAX),
            // Chains that are far apart matter more, and a slight disagreement less.
            Self::Divergences { .. } | Self::AtEdge { .. } | Self::CutByNan { .. } => 1.5,
            Self::LongStay { .. } | Self::HeavyTail { .. } | Self::MissedTail { .. } => 1.2,
            Self::Neck { .. } => 1.005,
            Self::TooShort { .. } | Self::Constant { .. } | Self::ShortOfGoal { .. } => 1.0,
            Self::FewEffectiveDraws { ess, .. } => -ess,
        }
    }
}

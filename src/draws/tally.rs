//! Counts of the work that a chain has done.

/// What one chain, or one batch of independent draws, has spent and met.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// How often the target was evaluated, warm-up included. A run's final scan of the tails is not counted.
    pub evaluations: u64,
    /// How many proposals faced the accept rule after warm-up.
    pub proposals: u64,
    /// How many of those were accepted.
    pub accepted: u64,
    /// How many Hamiltonian paths diverged after warm-up, with what a sampler of your own has
    /// [counted](crate::samplers::Report::count_divergence). Leaving the support does not count.
    pub divergences: u64,
    /// How many no-U-turn paths reached the greatest depth after warm-up.
    pub cut_short: u64,
    /// How many steps after warm-up ended about to round onto a constraint's bound, or to overflow,
    /// with an estimate of how many met a NaN where the density had not vanished, or a pole that
    /// a Hamiltonian path cannot enter.
    pub at_edge: u64,
    /// How often the target or its gradient was NaN at a proposal, warm-up included.
    pub nans: u64,
    /// The first point at which it was, as `Debug` prints it, abridged.
    pub first_nan: Option<String>,
}

impl Tally {
    /// The share of proposals that were accepted, or `None` if there were none.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sampler = Auto::new(|x: &[f64]| -0.5 * x[0] * x[0]);
    /// let draws = Run::new().seed(1).sample(&sampler, vec![0.0])?;
    /// println!("{:?}", draws.tally().acceptance());
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[doc(alias("acceptance_rate", "acceptance_fraction"))]
    pub fn acceptance(&self) -> Option<f64> {
        (self.proposals > 0).then(|| self.accepted as f64 / self.proposals as f64)
    }
}

impl<'a> std::iter::Sum<&'a Tally> for Tally {
    fn sum<I: Iterator<Item = &'a Tally>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, next| Self {
            evaluations: sum.evaluations + next.evaluations,
            proposals: sum.proposals + next.proposals,
            accepted: sum.accepted + next.accepted,
            divergences: sum.divergences + next.divergences,
            cut_short: sum.cut_short + next.cut_short,
            at_edge: sum.at_edge + next.at_edge,
            nans: sum.nans + next.nans,
            first_nan: sum.first_nan.or_else(|| next.first_nan.clone()),
        })
    }
}

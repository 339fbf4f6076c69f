//! What sequential Monte Carlo returns.

use super::island::{Island, PARTICLES};
use crate::draws::Tally;
use crate::error::{Error, Result};
use crate::samplers::independent::{Estimate, Weighted, to_shares, try_collected};
use crate::support::memory;

/// Islands worth fewer equal ones than this say too little about their own spread.
const ISLANDS_NEEDED: f64 = 8.0;

/// Weighted draws from a posterior and its evidence, from [`Smc`](super::Smc).
#[derive(Clone, Debug, PartialEq)]
pub struct Population {
    particles: Weighted<Vec<f64>>,
    log_evidence: Estimate,
    betas: Vec<f64>,
    seed: u64,
}

/// Each island's share of the evidence, and the log of their mean evidence.
pub(super) fn shares(islands: &[Island]) -> Result<(Vec<f64>, f64)> {
    let mut shares: Vec<f64> = islands.iter().map(|island| island.log_evidence).collect();
    let (log_total, ess) = to_shares(&mut shares);
    if ess < ISLANDS_NEEDED {
        let advice =
            "use more particles, or a prior with more mass where the likelihood is positive";
        return Err(Error::UnreliableWeights { ess, pareto_k: None, advice });
    }
    Ok((shares, log_total - (islands.len() as f64).ln()))
}

impl Population {
    pub(super) fn new(
        islands: Vec<Island>,
        dimension: usize,
        betas: Vec<f64>,
        seed: u64,
    ) -> Result<Self> {
        let (shares, value) = shares(&islands)?;
        let count = islands.len() as f64;
        let squares: f64 = shares.iter().map(|share| (share - count.recip()).powi(2)).sum();
        let log_evidence =
            Estimate { value, standard_error: (squares * count / (count - 1.0)).sqrt() };

        let tally: Tally = islands.iter().map(|island| &island.report.tally).sum();
        // The islands that have particles all have equally many.
        let group = islands.iter().map(|island| island.densities.len()).max().unwrap_or(0);
        let mut points = memory::try_reserved(PARTICLES, group * islands.len())?;
        let mut log_weights = memory::try_reserved(PARTICLES, group * islands.len())?;
        for island in &islands {
            for point in island.points.chunks(dimension) {
                points.push(try_collected(PARTICLES, point.iter().copied())?);
            }
            log_weights.resize(points.len(), island.log_evidence);
        }
        let particles = Weighted::new(points, log_weights)?.in_groups(group, tally);
        Ok(Self { particles, log_evidence, betas, seed })
    }

    /// The log of the evidence, or marginal likelihood. Its error cannot tell of a mode that every
    /// particle missed.
    pub fn log_evidence(&self) -> Estimate {
        self.log_evidence
    }

    /// The posterior mean of `function`.
    ///
    /// # Errors
    ///
    /// If it is not finite.
    pub fn expectation(&self, function: impl Fn(&[f64]) -> f64) -> Result<Estimate> {
        self.particles.estimate(|point| function(point))
    }

    /// The particles, to read or resample, with the tally of the whole run. They are not independent,
    /// so their effective size is an upper bound.
    pub fn particles(&self) -> &Weighted<Vec<f64>> {
        &self.particles
    }

    /// The powers of the likelihood that were passed through, from 0 to 1.
    pub fn betas(&self) -> &[f64] {
        &self.betas
    }

    /// The seed that gives this result again.
    pub fn seed(&self) -> u64 {
        self.seed
    }
}

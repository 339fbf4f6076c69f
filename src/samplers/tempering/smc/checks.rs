//! Signs that the particles cannot be trusted.

use super::island::Island;
use crate::error::{Error, Result};
use crate::samplers::independent::to_shares;

/// Islands worth fewer equal ones than this say too little about their own spread.
const ISLANDS_NEEDED: f64 = 8.0;

/// Islands worth fewer than this must not vary by more than so many times what their weights explain.
/// Chosen by hand.
const EVEN_ISLANDS: f64 = 16.0;
const MOST_EXCESS: f64 = 4.0;

/// In standard errors. Student's t on 31 degrees of freedom passes it once in 2,700 times.
const CLEAR_INFLOW: f64 = 4.0;

/// An inflow of this share of the particles need only be half as clear. Chosen by hand.
const LARGE_INFLOW: f64 = 0.05;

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

/// Refuses islands whose log evidences vary far more than the `variance` that independent particles would
/// give. A few particles have then decided them, and the mean of so heavy a tail is mostly too low.
pub(super) fn check_spread(islands: &[Island], variance: f64) -> Result<()> {
    let ess = effective_size(&shares(islands)?.0);
    if ess >= EVEN_ISLANDS || (islands.len() as f64 / ess).ln() <= MOST_EXCESS * variance {
        return Ok(());
    }
    let advice =
        "a few particles have found most of the mass; use more of them, or `ParallelTempering`";
    Err(Error::UnreliableWeights { ess, pareto_k: None, advice })
}

fn effective_size(shares: &[f64]) -> f64 {
    shares.iter().map(|share| share * share).sum::<f64>().recip()
}

/// Refuses if trial jumps would add to a `mode`. They keep the posterior, so they add nothing on average to
/// any part of it if the particles are drawn from it, however poor the mixture that proposes them.
pub(super) fn check_inflow(islands: &[Island], mode: usize) -> Result<()> {
    let shares = shares(islands)?.0;
    let each = || shares.iter().zip(islands).map(|(share, island)| (share, island.inflows[mode]));
    let mean: f64 = each().map(|(share, own)| share * own).sum();
    let errors = each().map(|(share, own)| share * (own - mean) / (1.0 - share).sqrt());
    let clear = CLEAR_INFLOW * errors.fold(0.0, f64::hypot);
    if mean <= LARGE_INFLOW.clamp(0.5 * clear, clear) {
        return Ok(());
    }
    let advice = "a mode holds too few of the particles; use more of them, or `ParallelTempering`";
    Err(Error::UnreliableWeights { ess: effective_size(&shares), pareto_k: None, advice })
}

/// Refuses first draws whose likelihood is one number, too small for an `f64`, wherever it is not zero.
/// That is a stand-in for impossible, such as −1e300 in the logarithm, and no particle has left it.
pub(super) fn check_floor(log_ratios: &[f64]) -> Result<()> {
    let peak = log_ratios.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let is_tied = |&own: &f64| peak - own <= -4.0 * f64::EPSILON * peak;
    if peak >= f64::MIN_POSITIVE.ln() || !log_ratios.iter().all(is_tied) {
        return Ok(());
    }
    let advice = "no particle has found where the likelihood is positive; use more particles, or a prior with more mass there";
    Err(Error::UnreliableWeights { ess: 0.0, pareto_k: None, advice })
}

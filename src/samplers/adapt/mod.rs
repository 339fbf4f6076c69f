//! What the kernels' warm-ups share: lengths, which are learnt in logarithms so that no unit is
//! favoured.

mod central_difference;

pub(super) use self::central_difference::{CentralDifference, StepAim};
use crate::error::{Error, Result};

/// Lengths stay within these, which leaves sums and doublings room in an `f64`.
pub(crate) const SMALLEST: f64 = 1e-300;
pub(crate) const LARGEST: f64 = 1e250;

/// A length that grows past the limit shows that nothing confines the coordinate.
pub(crate) fn within_range(length: f64, chain: usize, coordinate: usize) -> Result<f64> {
    if length > LARGEST {
        return Err(Error::Unconfined { chain, coordinate });
    }
    Ok(length.max(SMALLEST))
}

/// How far one chain's log density can be below another's in a normal mode: 10 nats and nearly six of
/// its standard deviations.
pub(crate) fn depth(dimension: usize) -> f64 {
    10.0 + 4.0 * (dimension as f64).sqrt()
}

/// The chance that the Metropolis rule accepts.
pub(crate) fn acceptance(log_ratio: f64) -> f64 {
    log_ratio.min(0.0).exp()
}

/// Steers a factor on the step towards an acceptance rate (Robbins and Monro, 1951).
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct StepFactor {
    pub log: f64,
    /// The steps since the proposal last changed its metric.
    pub steps: usize,
}

impl StepFactor {
    pub fn observe(&mut self, log_ratio: f64, wanted: f64) {
        self.steer(acceptance(log_ratio) - wanted);
    }

    /// Lengthens the step for a positive `error`, by less as the steps add up.
    pub fn steer(&mut self, error: f64) {
        self.steps += 1;
        let gain = (self.steps as f64 + 10.0).powf(-0.6);
        self.log = (self.log + gain * error).clamp(-60.0, 60.0);
    }
}

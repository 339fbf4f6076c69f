//! The first stage of warm-up on its own, for samplers that look for modes.

use super::adapt::ProposalTuner;
use crate::error::Result;
use crate::samplers::core::{ChainRng, Metric, Position, Report};
use crate::target::TargetDensity;

/// Moves to the nearest mass, and returns the metric there. It copes with edges and plateaus.
pub(crate) fn approach(
    target: &impl TargetDensity<[f64]>,
    position: &mut Position<Vec<f64>>,
    rng: &mut ChainRng,
    report: &mut Report,
) -> Result<Metric> {
    let mut tuner = ProposalTuner::new(position.point(), true);
    while !tuner.has_fit() {
        tuner.approach(target, position, rng, report)?;
    }
    Ok(tuner.fit.affine.metric.clone())
}

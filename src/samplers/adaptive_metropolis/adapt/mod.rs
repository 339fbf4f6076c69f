//! The warm-up of the kernels without gradients.
//!
//! Each chain first finds the mass and a metric alone, by Newton's method or else one coordinate at
//! a time. Chains that are in the same place then refit their proposal to their pooled draws.

mod coordinate_search;
mod newton;
mod pool;
mod window;

use std::sync::Arc;

use self::coordinate_search::CoordinateSearch;
use self::newton::climb;
use self::window::DrawWindow;
use crate::error::Result;
use crate::samplers::adaptive_metropolis::proposal::{
    DENSE_LIMIT, FittedProposal, MoveKind, MoveMixture,
};
use crate::samplers::core::{ChainRng, Metric, Position, Report};
use crate::target::TargetDensity;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum ProposalStage {
    Climbing,
    /// The climb found no metric.
    Searching(CoordinateSearch),
    Learning(DrawWindow),
}

/// What one chain has learnt, and how far its warm-up has come.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct ProposalTuner {
    pub fit: Arc<FittedProposal>,
    pub mix: MoveMixture,
    /// Whether the chain only walks, so that all it needs of the fit is the metric.
    only_walks: bool,
    stage: ProposalStage,
}

impl ProposalTuner {
    pub fn new(start: &[f64], only_walks: bool) -> Self {
        let fit = Arc::new(FittedProposal::new(start.to_vec(), Metric::Identity));
        Self {
            fit,
            mix: MoveMixture::walks(start.len()),
            only_walks,
            stage: ProposalStage::Climbing,
        }
    }

    /// The heap that a chain takes in a warm-up that ends itself, as measured with a counting
    /// allocator: its window and, up to the dense limit, a metric of its own. Few chains keep longer
    /// windows, but those come to some tens of megabytes in all.
    pub fn peak_bytes(&self) -> f64 {
        let d = self.fit.dimension() as f64;
        let each = match self.only_walks {
            _ if self.fit.dimension() <= DENSE_LIMIT => 1_500.0 + 35.0 * d,
            true => 170.0,
            false => 1_500.0,
        };
        3_000.0 + each * d
    }

    /// Whether the chain has a fit, and is to make its own moves and [`observe`](Self::observe) them.
    pub fn has_fit(&self) -> bool {
        matches!(self.stage, ProposalStage::Learning(_))
    }

    /// Takes a step of warm-up until then, and centres the fit on where it ends.
    pub fn approach(
        &mut self,
        target: &impl TargetDensity<[f64]>,
        position: &mut Position<Vec<f64>>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let dimension = self.fit.dimension();
        let (metric, has_arrived) = if let ProposalStage::Searching(search) = &mut self.stage {
            search.sweep(target, position, rng, report)?;
            (search.metric(), search.is_done())
        } else if let Some(metric) = climb(target, position, report)? {
            (metric, true)
        } else {
            self.stage = ProposalStage::Searching(CoordinateSearch::new(dimension));
            (Metric::Identity, false)
        };
        self.fit = Arc::new(FittedProposal::new(position.point().clone(), metric));
        if has_arrived {
            self.stage = ProposalStage::Learning(DrawWindow::first(dimension, self.only_walks));
            if !self.only_walks {
                self.mix = MoveMixture::even(dimension);
            }
        }
        Ok(())
    }

    /// Learns from a proposal whose squared whitened length was `jump` in the mean coordinate, after
    /// which the chain is at `point`.
    pub fn observe(&mut self, kind: MoveKind, log_ratio: f64, jump: f64, point: &[f64]) {
        let distance = self.mix.observe(kind, log_ratio, jump, point.len());
        if let ProposalStage::Learning(window) = &mut self.stage {
            window.add(point, distance);
        }
    }
}

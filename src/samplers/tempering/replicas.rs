//! One chain of parallel tempering: a point at each temperature, and their moves.

use super::path::{LogDensities, Reference};
use crate::error::Result;
use crate::samplers::core::{ChainRng, Report};
use crate::samplers::slice;
use crate::samplers::slice::SliceWidth;
use crate::target::TargetDensity;

/// A point, which swaps carry from rung to rung.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Replica {
    pub point: Vec<f64>,
    pub densities: LogDensities,
    /// Whether it has been at the reference since it was last at the target.
    returning: bool,
}

/// The replicas of one ladder, from the target to the reference.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Replicas {
    pub betas: Vec<f64>,
    pub at: Vec<Replica>,
    widths: Vec<Vec<SliceWidth>>,
    fresh: Vec<f64>,
    /// The first gap that the next step tries to swap across: 0 and 1 in turn.
    parity: usize,
    /// Whether the reference has changed since the densities were evaluated.
    stale: bool,
    pub record: LadderRecord,
}

/// What warm-up has seen since the ladder last changed.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct LadderRecord {
    pub steps: usize,
    /// The sum of each gap's chances of refusing a swap.
    pub refusals: Vec<f64>,
    pub round_trips: usize,
    /// The least and greatest value of each coordinate at the target.
    pub ranges: Vec<[f64; 2]>,
}

impl LadderRecord {
    fn new(point: &[f64], rungs: usize) -> Self {
        let ranges = point.iter().map(|&x| [x, x]).collect();
        Self { steps: 0, refusals: vec![0.0; rungs - 1], round_trips: 0, ranges }
    }
}

impl Replicas {
    /// A ladder of one rung, the target.
    pub fn new(point: Vec<f64>, densities: LogDensities) -> Self {
        Self {
            betas: vec![1.0],
            widths: vec![vec![SliceWidth::new(); point.len()]],
            fresh: point.clone(),
            parity: 0,
            stale: false,
            record: LadderRecord::new(&point, 1),
            at: vec![Replica { point, densities, returning: false }],
        }
    }

    /// A replica with its point and widths, and its rung's temperature and refusals.
    pub fn bytes_per_rung(dimension: usize) -> f64 {
        let fixed = size_of::<(Replica, Vec<SliceWidth>, [f64; 2])>();
        fixed as f64 + size_of::<(f64, SliceWidth)>() as f64 * dimension as f64
    }

    /// Moves to new temperatures, each of which takes over from the nearest old one above it.
    pub fn respace(&mut self, betas: &[f64]) {
        let above = |beta: &f64| self.betas.partition_point(|old| old >= beta) - 1;
        let old: Vec<usize> = betas.iter().map(above).collect();
        self.at = old.iter().map(|&k| Replica { returning: false, ..self.at[k].clone() }).collect();
        self.widths = old.iter().map(|&k| self.widths[k].clone()).collect();
        if self.betas.len() == 1 {
            // The target's widths are no guide to the others', and new ones learn faster.
            self.widths[1..].iter_mut().for_each(|widths| widths.fill(SliceWidth::new()));
        }
        (self.betas, self.stale) = (betas.to_vec(), true);
        self.record = LadderRecord::new(&self.at[0].point, betas.len());
    }

    /// Moves every replica at its own temperature.
    #[inline]
    pub fn explore(
        &mut self,
        reference: impl Reference,
        density: &impl TargetDensity<[f64]>,
        tunes: bool,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        for ((replica, widths), &beta) in self.at.iter_mut().zip(&mut self.widths).zip(&self.betas)
        {
            let Replica { point, densities, .. } = replica;
            if self.stale {
                *densities = reference.evaluate(density, point, report)?;
            }
            // Whether a draw is in the support does not depend on the replica, so choosing between
            // the two moves by that is exact.
            if beta == 0.0 {
                let drawn = reference.draw(density, &mut self.fresh, rng, report)?;
                if drawn.target.is_finite() {
                    std::mem::swap(point, &mut self.fresh);
                    *densities = drawn;
                    continue;
                }
            }
            for (index, width) in widths.iter_mut().enumerate() {
                let at = |x: &[f64]| reference.evaluate(density, x, report);
                let level = |densities: LogDensities| densities.tempered(beta);
                let moved = slice::along(point, index, densities, width.get(), rng, at, level)?;
                if tunes {
                    width.observe(moved, report.chain, index)?;
                }
            }
        }
        self.stale = false;
        Ok(())
    }

    /// Tries to swap across every other gap, and says whether that completed a round trip. Taking
    /// odd and even gaps in turn keeps a replica going one way until a swap is refused.
    #[inline]
    pub fn swap(&mut self, rng: &mut ChainRng, report: &mut Report) -> bool {
        let gaps = self.betas.len() - 1;
        self.at[gaps].returning = gaps > 0;
        for gap in (self.parity..gaps).step_by(2) {
            if report.accept(self.swap_log_ratio(gap), rng) {
                self.at.swap(gap, gap + 1);
            }
        }
        self.parity ^= 1;
        std::mem::take(&mut self.at[0].returning)
    }

    fn swap_log_ratio(&self, gap: usize) -> f64 {
        let rise = self.at[gap + 1].densities.log_ratio() - self.at[gap].densities.log_ratio();
        (self.betas[gap] - self.betas[gap + 1]) * rise
    }

    /// Adds the present state to the record.
    pub fn observe(&mut self) {
        self.record.steps += 1;
        for gap in 0..self.record.refusals.len() {
            self.record.refusals[gap] -= self.swap_log_ratio(gap).min(0.0).exp_m1();
        }
        for ([low, high], &x) in self.record.ranges.iter_mut().zip(&self.at[0].point) {
            (*low, *high) = (low.min(x), high.max(x));
        }
    }

    /// The record's ranges, none narrower than a slice: a short record may have seen no move.
    pub fn ranges(&self) -> impl Iterator<Item = [f64; 2]> {
        self.record.ranges.iter().zip(&self.widths[0]).map(|(&[low, high], width)| {
            let middle = low.midpoint(high);
            let half = (width.get() / 4.0).max(middle.abs() * f64::EPSILON);
            [low.min(middle - half), high.max(middle + half)]
        })
    }
}

//! One of the populations of sequential Monte Carlo, which are resampled apart.

use rand::RngExt;
use rand_distr::Exp1;

use crate::error::Result;
use crate::samplers::core::{ChainRng, Report, passes};
use crate::samplers::independent::try_collected;
use crate::samplers::slice;
use crate::samplers::tempering::references::{
    Findings, KnownModes, LogDensities, NearbyPosterior, NormalMixture, REACH, Reference,
};
use crate::support::memory;
use crate::target::TargetDensity;

/// The share of moves that try to jump between modes.
const JUMPS: f64 = 0.15;

/// The interval that a slice move shrinks from.
const WIDTH_IN_SDS: f64 = 10.0;

/// The jumps that each particle tries in the test of the modes' weights. Chosen by hand.
const TRIAL_JUMPS: usize = 4;

/// What a failed allocation is reported as.
pub(super) const PARTICLES: &str = "storing the particles";

/// Particles, with the estimate of the evidence that they alone give.
#[repr(align(128))] // Islands on different threads must not share a cache line.
pub(super) struct Island {
    dimension: usize,
    /// One particle after another. None are left if all fell where the likelihood is zero.
    pub points: Vec<f64>,
    pub densities: Vec<LogDensities>,
    pub log_evidence: f64,
    /// The particles' slice moves since they were resampled, as a sum of squared shares.
    pub travel: f64,
    /// The share of the particles that trial jumps would add to each known mode.
    pub inflows: Vec<f64>,
    pub findings: Findings,
    rng: ChainRng,
    pub report: Report,
}

impl Island {
    pub fn new(dimension: usize, rng: ChainRng, report: Report) -> Self {
        let (points, densities, log_evidence, travel, inflows, findings) = Default::default();
        Self { dimension, points, densities, log_evidence, travel, inflows, findings, rng, report }
    }

    pub fn populate(
        &mut self,
        particles: usize,
        prior: impl Reference,
        likelihood: &impl TargetDensity<[f64]>,
    ) -> Result<()> {
        self.log_evidence = 0.0;
        self.points = memory::try_zeros(PARTICLES, particles * self.dimension)?;
        self.densities = memory::try_reserved(PARTICLES, particles)?;
        for point in self.points.chunks_mut(self.dimension) {
            self.densities.push(prior.draw(likelihood, point, &mut self.rng, &mut self.report)?);
        }
        Ok(())
    }

    /// Looks for a mode of the posterior, from one of the particles.
    pub fn search(
        &mut self,
        modes: &KnownModes,
        prior: impl Reference,
        likelihood: &impl TargetDensity<[f64]>,
    ) -> Result<()> {
        let Self { points, densities, findings, rng, report, .. } = self;
        let chosen = rng.random_range(0..densities.len().max(1));
        let Some(point) = points.chunks(self.dimension).nth(chosen) else { return Ok(()) };
        modes
            .search(
                &NearbyPosterior::new(prior, likelihood, point),
                (point, REACH),
                findings,
                rng,
                report,
            )
            .map(drop)
    }

    /// Finds the `inflows` that jumps to draws of the `mixture` would bring. No particle moves.
    pub fn try_jumps(
        &mut self,
        (modes, mixture): (&KnownModes, &NormalMixture),
        prior: impl Reference,
        likelihood: &impl TargetDensity<[f64]>,
    ) -> Result<()> {
        let Self { points, densities, inflows, rng, report, .. } = self;
        let (mut drawn, share) = (vec![0.0; self.dimension], (densities.len() as f64).recip());
        *inflows = vec![0.0; mixture.len()];
        for (point, at) in points.chunks(self.dimension).zip(densities.iter()) {
            let (mut log_weight, from) =
                (at.target - mixture.log_density(point), modes.index_of(point));
            let mut to = from;
            for _ in 0..TRIAL_JUMPS {
                mixture.fill(&mut drawn, rng);
                let there = prior.evaluate(likelihood, &drawn, report)?.target
                    - mixture.log_density(&drawn);
                if passes(there - log_weight, rng) {
                    (log_weight, to) = (there, modes.index_of(&drawn));
                }
            }
            if let (Some(from), Some(to)) = (from, to) {
                inflows[from] -= share;
                inflows[to] += share;
            }
        }
        Ok(())
    }

    /// Raises β by `step`: weights the particles, and resamples them systematically.
    pub fn resample(&mut self, step: f64) -> Result<()> {
        let log_ratios = self.densities.iter().map(|densities| densities.log_ratio());
        let peak = log_ratios.clone().fold(f64::NEG_INFINITY, f64::max);
        if peak == f64::NEG_INFINITY {
            (self.points, self.densities, self.log_evidence) = (Vec::new(), Vec::new(), peak);
            return Ok(());
        }
        let running = |sum: &mut f64, log_ratio: f64| {
            *sum += (step * (log_ratio - peak)).exp();
            Some(*sum)
        };
        let sums = try_collected(PARTICLES, log_ratios.scan(0.0, running))?;
        let (count, total) = (sums.len() as f64, sums[sums.len() - 1]);
        self.log_evidence += step * peak + (total / count).ln();

        let offset = 1.0 - self.rng.random::<f64>();
        let parent =
            |k: usize| sums.partition_point(|&sum| sum < (k as f64 + offset) / count * total);
        let parents = try_collected(PARTICLES, (0..sums.len()).map(parent))?;
        let mut points = memory::try_reserved(PARTICLES, self.points.len())?;
        for &k in &parents {
            points.extend_from_slice(&self.points[k * self.dimension..][..self.dimension]);
        }
        self.densities = try_collected(PARTICLES, parents.iter().map(|&k| self.densities[k]))?;
        (self.points, self.travel) = (points, 0.0);
        Ok(())
    }

    /// Moves each particle `moves` times along the difference of two `donors`, which are other
    /// islands' particles (ter Braak, 2006).
    ///
    /// Two from one mode give a line shaped like that mode, which is slice sampled, so that particles
    /// in a rare and narrow mode move as surely as the rest. Two from different modes give a jump.
    pub fn mutate(
        &mut self,
        moves: usize,
        beta: f64,
        donors: &[&[f64]],
        prior: impl Reference,
        likelihood: &impl TargetDensity<[f64]>,
    ) -> Result<()> {
        let Self { dimension, rng, report, .. } = self;
        // A normal's standard deviation along such a line, as a share of the difference.
        let sd = (2.0 * *dimension as f64).sqrt().recip();
        let mut proposal = vec![0.0; *dimension];
        for (point, densities) in self.points.chunks_mut(*dimension).zip(&mut self.densities) {
            for _ in 0..moves {
                let [from, to] = [(); 2].map(|()| {
                    let island = donors[rng.random_range(0..donors.len())];
                    &island[rng.random_range(0..island.len() / *dimension) * *dimension..]
                });
                let mut at = |share: f64, report: &mut Report| {
                    for (((y, x), from), to) in proposal.iter_mut().zip(&*point).zip(from).zip(to) {
                        *y = x + share * (to - from);
                    }
                    prior.evaluate(likelihood, &proposal, report)
                };
                let here = densities.tempered(beta);
                let found = if rng.random_bool(JUMPS) {
                    let there = at(1.0, report)?;
                    report.accept(there.tempered(beta) - here, rng).then_some((0.0, there))
                } else {
                    let level = here - rng.sample::<f64, _>(Exp1);
                    // With no doubling, the point that it finds is the last that it evaluated.
                    slice::search(WIDTH_IN_SDS * sd, 0, rng, |share| {
                        at(share, report)
                            .map(|there| (there.tempered(beta) >= level).then_some(there))
                    })?
                };
                if let Some((share, there)) = found {
                    point.copy_from_slice(&proposal);
                    *densities = there;
                    self.travel += share * share;
                }
            }
        }
        Ok(())
    }
}

//! PageRank by iteration, with a bound on its error.
//!
//! A step F of the surfer shrinks any L1 distance by the damping d. So if y is F(x) but for
//! rounding ρ, then |y − π| ≤ (d |y − x| + ρ) / (1 − d), however x was found.

use rayon::prelude::*;

use super::Dangling;
use super::graph::{BLOCK, Graph};
use crate::error::{Error, Result};
use crate::finite::solver::Watch;
use crate::linalg::krylov::{self, Relaxation, l1_norm};
use crate::linalg::vector::{normalise, pairwise_sum, update};
use crate::support::memory;

/// Bounds the L1 rounding error of a step on a unit of mass: no term passes through more than 35
/// additions in a run, 40 halvings and a dozen other operations, each within half of `EPSILON`.
const ROUNDING: f64 = 48.0 * f64::EPSILON;

/// The most vectors that the iteration holds at once.
pub(super) const VECTORS: f64 = 11.0;

/// Whether rounding leaves room to prove `tolerance` at this damping.
pub(super) fn can_prove(tolerance: f64, damping: f64) -> bool {
    8.0 * ROUNDING <= tolerance * (1.0 - damping)
}

/// Vectors here are by the graph's own numbers.
pub(super) struct Surfer<'a> {
    pub graph: &'a Graph,
    pub damping: f64,
    /// `None` is uniform.
    pub teleport: Option<Vec<f64>>,
    pub dangling: Dangling,
    pub watch: &'a Watch<'a>,
    /// Room for what each node sends along its links.
    pub sent: Vec<f64>,
}

impl Surfer<'_> {
    /// Improves `ranks` until they meet the tolerance. `bound` holds for them whenever this returns.
    pub fn settle(&mut self, ranks: &mut Vec<f64>, bound: &mut f64) -> Result<()> {
        let (damping, tolerance) = (self.damping, self.watch.tolerance);
        // Plain steps gain a digit in this many at worst, and anything slower is abandoned.
        let patience = 4 + (-2.5 / damping.ln()) as usize;
        let mut accelerate = true;
        loop {
            let mut next = memory::collected(ranks.iter().copied());
            self.follow_links(&mut next, 1.0 - damping);
            let mut change = std::mem::replace(ranks, next);
            update(&mut change, ranks, |before, after| after - before);
            let size = l1_norm(&change) * (1.0 + 1e-9);
            // The earlier bound shrinks too, which ends the loop even if rounding keeps it moving.
            *bound =
                (damping * *bound + ROUNDING).min((damping * size + ROUNDING) / (1.0 - damping));
            let drift = (pairwise_sum(ranks) - 1.0).abs() + ROUNDING;
            if *bound + drift <= tolerance {
                normalise(ranks);
                *bound += drift;
                return Ok(());
            }
            self.watch.note_bound(*bound);
            self.watch.step()?;
            if accelerate {
                // This solves for the distance from the old ranks, of which the step took a part.
                let goal = 0.5 * tolerance * (1.0 - damping);
                let residual = memory::collected(change.iter().copied());
                let (mut remaining, reached) = krylov::solve(self, residual, goal, patience)?;
                update(&mut remaining, &change, |whole, taken| whole - taken);
                update(ranks, &remaining, |rank, remaining| (rank + remaining).max(0.0));
                normalise(ranks);
                (*bound, accelerate) = (2.0, reached && size > 4.0 * goal);
            }
        }
    }

    /// Moves the damped part of `masses` one step, and adds `fresh` mass where the teleport leads.
    fn follow_links(&mut self, masses: &mut [f64], fresh: f64) {
        let Self { graph, damping, .. } = *self;
        let blocks = (
            masses.par_chunks(BLOCK),
            graph.shares.par_chunks(BLOCK),
            self.sent.par_chunks_mut(BLOCK),
        );
        let stranded: Vec<f64> = (blocks.into_par_iter())
            .map(|(masses, shares, sent)| {
                let pairs = || masses.iter().zip(shares);
                for (sent, (&mass, &share)) in sent.iter_mut().zip(pairs()) {
                    *sent = if share == 0.0 { mass } else { 0.0 };
                }
                let stranded = pairwise_sum(sent);
                sent.iter_mut().zip(pairs()).for_each(|(sent, (mass, share))| *sent = mass * share);
                stranded
            })
            .collect();
        let stranded = damping * pairwise_sum(&stranded);
        let (teleporting, scattering, staying) = match self.dangling {
            Dangling::Teleport => (fresh + stranded, 0.0, 0.0),
            Dangling::Uniform => (fresh, stranded, 0.0),
            Dangling::Stay => (fresh, 0.0, damping),
        };
        let uniform = 1.0 / graph.nodes() as f64;

        let blocks = (&graph.blocks, masses.par_chunks_mut(BLOCK), graph.shares.par_chunks(BLOCK));
        blocks.into_par_iter().enumerate().with_max_len(1).for_each(
            |(index, (block, masses, shares))| {
                let teleport = self.teleport.as_ref().map(|teleport| &teleport[index * BLOCK..]);
                for (row, (mass, &share)) in masses.iter_mut().zip(shares).enumerate() {
                    let kept = if share == 0.0 { staying * *mass } else { 0.0 };
                    *mass = kept
                        + scattering * uniform
                        + teleporting * teleport.map_or(uniform, |to| to[row]);
                }
                block.add_inflows(&self.sent, damping, masses);
            },
        );
    }
}

impl Relaxation for Surfer<'_> {
    type Error = Error;

    fn relax(&mut self, residual: &mut [f64], solution: &mut [f64]) -> Result<()> {
        update(solution, residual, |solution, residual| solution + residual);
        self.follow_links(residual, 0.0);
        self.watch.step()
    }

    fn size(&self, residual: &[f64]) -> f64 {
        l1_norm(residual)
    }
}

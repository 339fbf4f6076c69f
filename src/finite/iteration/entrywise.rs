//! Makes each mass right as a share of itself, however small it is, and proves that.
//!
//! Take the masses y as exact at an anchor. Their errors e then solve eA = r on the other states,
//! where r is the imbalance, and there A⁻¹ has no negative entry. So if a *cover* z, which is zero at
//! the anchor, has zA ≥ f / 2 for some flows f, and |r| ≤ ηf, then |e| ≤ 2ηz.

use super::Estimate;
use super::moves::Moves;
use super::preconditioner::Preconditioner;
use super::refine::{DEEPEST, MOST_ROUNDS, MOST_SETBACKS, Refinement, worst_share};
use crate::error::{Error, Result};
use crate::finite::passage::Side;
use crate::finite::solver::Watch;
use crate::linalg::double::Double;
use crate::linalg::krylov::{self, Relaxation};
use crate::linalg::vector::{pairwise_sum, update};
use crate::support::memory;

/// The relative error that an entrywise answer is held to.
const ENTRYWISE: f64 = 1e-13;
/// Once no state's imbalance is above this share of its flow, the flows are worth covering.
const ROUGH: f64 = 1e-3;
/// The least flow whose imbalance can be told from underflow.
const LEAST_FLOW: f64 = 1e-270;

struct Cover {
    flows: Vec<f64>,
    values: Vec<f64>,
}

impl<M: Moves, P: Preconditioner> Refinement<'_, M, P> {
    /// Replaces masses that are right in L1 by ones that are right entry by entry, if it can.
    pub(super) fn sharpen(&self, estimate: &mut Estimate) -> Result<bool> {
        let (balance, anchor) = (self.balance, self.anchor(estimate));
        // Smaller masses are noise, and each round takes them down by as much as a solve can.
        let noise = DEEPEST * self.flow(estimate) / estimate.masses.len() as f64;
        let mut masses = estimate.masses.clone();
        update(&mut masses, &balance.leaving, |mass, leaving| mass + (noise / leaving.high).into());

        let (mut cover, mut setbacks, mut previous) = (None, 0, f64::INFINITY);
        for _ in 0..MOST_ROUNDS {
            let plain = memory::collected(masses.iter().map(|mass| mass.high));
            let mut flows = plain.clone();
            update(&mut flows, &balance.leaving, |mass, leaving| mass * leaving.high);
            if setbacks > MOST_SETBACKS || !flows.iter().all(|&flow| flow >= LEAST_FLOW) {
                break;
            }
            let imbalance = balance.imbalance(&masses);
            let size = self.worst(&imbalance, &masses, &flows, anchor);
            if cover.is_none() && size < ROUGH {
                let Some(found) = self.cover(&masses, &flows, anchor)? else { break };
                cover = Some(found);
            }
            let mut gain = DEEPEST;
            if let Some(Cover { flows, values }) = &cover {
                // Rescaling to a sum of one doubles the error.
                let bound = 4.0
                    * self.worst(&imbalance, &masses, flows, anchor)
                    * worst_share(values, &plain);
                if bound <= ENTRYWISE {
                    *estimate = Estimate { masses, bound };
                    return Ok(true);
                }
                setbacks += usize::from(bound > 0.5 * std::mem::replace(&mut previous, bound));
                gain = gain.max(0.3 * ENTRYWISE / bound);
            }
            // Where more flows in than out, that is the better guess at the flow.
            update(&mut flows, &imbalance, |flow, net| flow + net.max(0.0));
            let (steps, reached) = self.solve(imbalance, &flows, anchor, gain * size.min(1.0))?;
            setbacks += usize::from(!reached);
            update(&mut masses, &steps, |mass, step| {
                let (corrected, least) = (mass + step.into(), DEEPEST * mass.high);
                if corrected.high > least { corrected } else { least.into() }
            });
        }
        Ok(false)
    }

    fn cover(&self, masses: &[Double], flows: &[f64], anchor: usize) -> Result<Option<Cover>> {
        let mut values = memory::filled(Double::default(), flows.len());
        let mut missing = flows.to_vec();
        for _ in 0..=MOST_SETBACKS {
            let steps = self.solve(missing, flows, anchor, 0.25)?.0;
            let surplus = (values[anchor].high + steps[anchor]) / masses[anchor].high;
            update(&mut values, &steps, |value, step| value + step.into());
            update(&mut values, masses, |value, mass| {
                let value = value + mass * -surplus;
                if value.high > 0.0 { value } else { Double::default() }
            });
            values[anchor] = Double::default();
            missing = self.balance.residual(Side::Visits, flows, &values);
            if self.worst(&missing, &values, flows, anchor) <= 0.49 {
                let values = memory::collected(values.iter().map(|value| value.high));
                return Ok(Some(Cover { flows: flows.to_vec(), values }));
            }
        }
        Ok(None)
    }

    /// The most that the `residual` of a `solution` can be off the anchor, as a share of the `flows`.
    fn worst(&self, residual: &[f64], solution: &[Double], flows: &[f64], anchor: usize) -> f64 {
        let mut doubted = self.balance.doubted(residual, solution);
        doubted[anchor] = 0.0;
        worst_share(&doubted, flows)
    }

    /// Solves yA = `wanted` off the anchor, until each residual is within `goal` of its flow.
    fn solve(
        &self,
        mut wanted: Vec<f64>,
        flows: &[f64],
        anchor: usize,
        goal: f64,
    ) -> Result<(Vec<f64>, bool)> {
        update(&mut wanted, flows, |wanted, flow| wanted / flow);
        wanted[anchor] = 0.0;
        let (preconditioner, watch) = (&self.preconditioner, self.problem.watch);
        let scratch = memory::filled(0.0, flows.len());
        let mut system = Shares { preconditioner, watch, anchor, flows, scratch };
        krylov::solve(&mut system, wanted, goal, self.patience)
    }
}

/// The equations of the masses, each divided by its state's flow so that all count alike.
struct Shares<'a, P> {
    preconditioner: &'a P,
    watch: &'a Watch<'a>,
    anchor: usize,
    flows: &'a [f64],
    scratch: Vec<f64>,
}

impl<P: Preconditioner> Relaxation for Shares<'_, P> {
    type Error = Error;

    /// The anchor gets the equation that makes the whole system solvable.
    fn relax(&mut self, residual: &mut [f64], solution: &mut [f64]) -> Result<()> {
        update(residual, self.flows, |share, flow| share * flow);
        residual[self.anchor] = -pairwise_sum(residual);
        self.preconditioner.relax_masses(residual, solution, &mut self.scratch);
        residual[self.anchor] = 0.0;
        update(residual, self.flows, |net, flow| net / flow);
        self.watch.step()
    }

    fn size(&self, residual: &[f64]) -> f64 {
        f64::from_bits(residual.iter().fold(0, |worst, share| share.abs().to_bits().max(worst)))
    }
}

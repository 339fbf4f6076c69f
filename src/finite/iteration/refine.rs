//! Refines masses, in 32 digits, until their error is proved small enough.

use super::certificate::{Balance, Judgement};
use super::moves::Moves;
use super::preconditioner::Preconditioner;
use super::{Estimate, FINAL_ROUNDING, Problem};
use crate::error::{Error, Result};
use crate::finite::solver::Watch;
use crate::linalg::double::Double;
use crate::linalg::krylov::{self, Relaxation, inner, l1_norm};
use crate::linalg::vector::{in_chunks, update, vectorised};
use crate::support::memory;

/// How far the first imbalance is cut before a preconditioner is fitted again.
const ROUGH: f64 = 1e-4;

/// The most that one solve in `f64` can be trusted to gain.
pub(super) const DEEPEST: f64 = 1e-12;

/// The least imbalance, as a share of all flow, that masses in `f64` reliably reach.
const DEEPEST_AT_FIRST: f64 = 2e-15;

pub(super) const MOST_ROUNDS: usize = 24;

/// How many rounds may fail, each followed by a refit, before the iteration gives up.
pub(super) const MOST_SETBACKS: usize = 3;

pub(super) struct Refinement<'a, M, P> {
    pub problem: &'a Problem<'a>,
    pub balance: &'a Balance<'a, M>,
    pub preconditioner: P,
    /// The steps that a solve may take for each tenfold gain.
    pub patience: usize,
}

/// The search for bounds on the times to reach the anchor.
struct Heights {
    anchor: usize,
    /// Each state's mass over the anchor's, and zero for the anchor itself.
    odds: Vec<f64>,
    values: Vec<Double>,
    judgement: Judgement,
}

impl<M: Moves, P: Preconditioner> Refinement<'_, M, P> {
    /// Gets the masses roughly right, fits the preconditioner to them, and says if that went well.
    pub fn begin(&mut self, estimate: &mut Estimate) -> Result<bool> {
        let Self { balance, problem, .. } = *self;
        let imbalance = balance.imbalance(&estimate.masses);
        let flow = self.flow(estimate);
        let goal = if P::LEARNS {
            (ROUGH * l1_norm(&imbalance)).max(DEEPEST * flow)
        } else {
            // What would do if the anchor were as easy to find as in a chain that mixes at once.
            flow * (problem.watch.tolerance / (4 * imbalance.len()) as f64).max(DEEPEST_AT_FIRST)
        };
        let reached = self.correct(estimate, imbalance, goal)?;
        Ok(self.refit(estimate) || reached)
    }

    /// Improves `estimate`, whose bound is valid whenever this returns, and says if it is enough.
    pub fn run(mut self, estimate: &mut Estimate) -> Result<bool> {
        let Self { balance, problem, .. } = self;
        if !self.begin(estimate)? {
            return Ok(false);
        }
        let mut heights = self.anchored(estimate);
        let (mut setbacks, mut previous) = (0, f64::INFINITY);
        for _ in 0..MOST_ROUNDS {
            if !P::IS_SERIAL && !self.raise(&mut heights)? {
                break;
            }
            let imbalance = balance.imbalance(&estimate.masses);
            let size = l1_norm(&imbalance);
            let (mass, wanted) =
                (problem.mass(&estimate.masses), problem.watch.tolerance - FINAL_ROUNDING);
            let bound = match &heights.judgement {
                Judgement::Times(times) => {
                    let bound = 2.0 * balance.error(&estimate.masses, &imbalance, times) / mass;
                    estimate.bound = bound.min(2.0);
                    problem.watch.note_bound(estimate.bound);
                    if bound <= wanted {
                        drop((heights, imbalance));
                        return Ok(!problem.watch.solver.entrywise || self.sharpen(estimate)?);
                    }
                    setbacks += usize::from(bound > 0.5 * std::mem::replace(&mut previous, bound));
                    bound
                }
                // A guess: no state is much further from the anchor than its time of return.
                Judgement::Short { .. } => {
                    let anchor = heights.anchor;
                    4.0 * size / (estimate.masses[anchor].high * balance.leaving[anchor].high)
                }
            };
            if setbacks > MOST_SETBACKS {
                break;
            }
            let goal = size * (0.5 * wanted / bound).clamp(DEEPEST, 1.0);
            let correct = || self.correct(estimate, imbalance, goal);
            let (corrected, raised) = if P::IS_SERIAL {
                rayon::join(correct, || self.raise(&mut heights))
            } else {
                (correct(), Ok(true))
            };
            if !(corrected? & raised?) {
                setbacks += 1;
                if setbacks > MOST_SETBACKS || !self.refit(estimate) {
                    break;
                }
                if matches!(heights.judgement, Judgement::Short { .. }) {
                    heights = self.anchored(estimate);
                }
            }
        }
        Ok(false)
    }

    pub(super) fn flow(&self, estimate: &Estimate) -> f64 {
        let flows = estimate.masses.iter().zip(&self.balance.leaving);
        flows.map(|(mass, leaving)| mass.high * leaving.high).sum()
    }

    /// Fits the preconditioner to the masses, if it is one that learns.
    fn refit(&mut self, estimate: &mut Estimate) -> bool {
        if !P::LEARNS {
            return false;
        }
        // Masses below the imbalance are noise, which would show the preconditioner false traps.
        let imbalance = l1_norm(&self.balance.imbalance(&estimate.masses));
        let noise =
            (100.0 * imbalance).min(1e-6 * self.flow(estimate)) / estimate.masses.len() as f64;
        let masses = estimate.masses.iter().zip(&self.balance.leaving);
        let mut masses =
            memory::collected(masses.map(|(mass, leaving)| mass.high + noise / leaving.high));
        self.preconditioner.refit(&mut masses);
        // Where a drift carries errors along, the residual stays level until they have crossed.
        self.patience *= 2;
        // Masses with a proof are kept: sweeps in `f64` could only blur them.
        if estimate.bound >= 1e-3 {
            *estimate = Estimate::of(&masses);
        }
        true
    }

    /// Cuts the imbalance of the masses to `goal`, and says whether that worked.
    fn correct(&self, estimate: &mut Estimate, imbalance: Vec<f64>, goal: f64) -> Result<bool> {
        let scratch = memory::filled(0.0, imbalance.len());
        let (preconditioner, watch) = (&self.preconditioner, self.problem.watch);
        let mut system = MassSystem { preconditioner, watch, scratch };
        let (steps, reached) = krylov::solve(&mut system, imbalance, goal, self.patience)?;
        // A correction may add any multiple of the answer, and a negative one flips its sign.
        let total: f64 =
            estimate.masses.iter().zip(&steps).map(|(mass, step)| mass.high + step).sum();
        if total.is_normal() && (reached || estimate.bound >= 1e-3) {
            update(&mut estimate.masses, &steps, |mass, step| {
                let mass = (mass + step.into()) * total.recip();
                if mass.high > 0.0 { mass } else { Double::default() }
            });
            estimate.bound = 2.0;
        }
        Ok(reached)
    }

    /// The state with the most flow, which is the soonest reached.
    pub(super) fn anchor(&self, estimate: &Estimate) -> usize {
        let flow = |state: &usize| estimate.masses[*state].high * self.balance.leaving[*state].high;
        (0..estimate.masses.len()).max_by(|a, b| flow(a).total_cmp(&flow(b))).unwrap_or(0)
    }

    fn anchored(&self, estimate: &Estimate) -> Heights {
        let (masses, totals, anchor) =
            (&estimate.masses, self.balance.totals, self.anchor(estimate));
        let mut odds = memory::collected(masses.iter().map(|mass| mass.high / masses[anchor].high));
        odds[anchor] = 0.0;
        let [wanted, missing] = [(); 2].map(|()| memory::collected(totals.iter().copied()));
        let values = memory::filled(Double::default(), masses.len());
        Heights { anchor, odds, values, judgement: Judgement::Short { wanted, missing } }
    }

    /// Works on the heights if they prove nothing yet, and says whether that went well.
    fn raise(&self, heights: &mut Heights) -> Result<bool> {
        let Heights { anchor, odds, values, judgement } = heights;
        let Judgement::Short { wanted, missing } = judgement else { return Ok(true) };
        let (preconditioner, watch) = (&self.preconditioner, self.problem.watch);
        let scratch = memory::filled(0.0, odds.len());
        let mut system =
            HeightSystem { preconditioner, watch, anchor: *anchor, odds, wanted, scratch };
        missing[*anchor] = 0.0;
        let (steps, reached) =
            krylov::solve(&mut system, std::mem::take(missing), 0.5, self.patience)?;
        update(values, &steps, |value, step| value + step.into());
        *judgement = self.balance.judge(values, *anchor);
        Ok(reached || matches!(judgement, Judgement::Times(_)))
    }
}

struct MassSystem<'a, P> {
    preconditioner: &'a P,
    watch: &'a Watch<'a>,
    scratch: Vec<f64>,
}

impl<P: Preconditioner> Relaxation for MassSystem<'_, P> {
    type Error = Error;

    fn relax(&mut self, residual: &mut [f64], solution: &mut [f64]) -> Result<()> {
        self.preconditioner.relax_masses(residual, solution, &mut self.scratch);
        self.watch.step()
    }

    fn size(&self, residual: &[f64]) -> f64 {
        l1_norm(residual)
    }
}

struct HeightSystem<'a, P> {
    preconditioner: &'a P,
    watch: &'a Watch<'a>,
    anchor: usize,
    odds: &'a [f64],
    wanted: &'a [f64],
    scratch: Vec<f64>,
}

impl<P: Preconditioner> Relaxation for HeightSystem<'_, P> {
    type Error = Error;

    /// The anchor has no equation. Giving it the one that makes the whole system solvable lets the
    /// heights settle as fast as the chain mixes, rather than as slowly as it finds the anchor.
    fn relax(&mut self, residual: &mut [f64], solution: &mut [f64]) -> Result<()> {
        residual[self.anchor] = -inner(self.odds, residual);
        self.preconditioner.relax_heights(residual, solution, &mut self.scratch);
        residual[self.anchor] = 0.0;
        self.watch.step()
    }

    fn size(&self, residual: &[f64]) -> f64 {
        worst_share(residual, self.wanted)
    }
}

/// The largest entry of `residual`, as a share of what is `wanted` there.
pub(super) fn worst_share(residual: &[f64], wanted: &[f64]) -> f64 {
    // Magnitudes order as their bits do, with NaN on top, and that maximum vectorises.
    let worst = |states: std::ops::Range<usize>| {
        let shares = residual[states.clone()].iter().zip(&wanted[states]);
        vectorised(
            #[inline(always)]
            || {
                shares.fold(0, |worst, (missing, wanted)| {
                    (missing / wanted).abs().to_bits().max(worst)
                })
            },
        )
    };
    f64::from_bits(in_chunks(residual.len(), worst).into_iter().max().unwrap_or(0))
}

//! Refines masses, in 32 digits, until their L1 error is proved small enough.

use super::certificate::{Balance, Judgement};
use super::equilibrium::{EquilibriumIteration, FINAL_ROUNDING, MassEstimate};
use super::moves::Moves;
use super::preconditioner::Preconditioner;
use super::refine::{DEEPEST, Proof, Standing, correction, positive_part, refine, worst_share};
use crate::error::Result;
use crate::linalg::double::Double;
use crate::linalg::krylov::{inner, l1_norm};
use crate::linalg::vector::update;
use crate::support::memory;

/// How far the first imbalance is cut before a preconditioner is fitted again.
const ROUGH: f64 = 1e-4;

/// The least imbalance, as a share of all flow, that masses in `f64` reliably reach.
const DEEPEST_AT_FIRST: f64 = 2e-15;

pub(super) struct MassRefinement<'a, M, P> {
    pub problem: &'a EquilibriumIteration<'a>,
    pub balance: &'a Balance<'a, M>,
    pub preconditioner: P,
    /// The steps that a solve may take for each tenfold gain.
    pub patience: usize,
}

/// The search for a Lyapunov function, which bounds the mean times to reach the anchor.
struct LyapunovFunction {
    anchor: usize,
    /// Each state's mass over the anchor's, and zero for the anchor itself.
    odds: Vec<f64>,
    values: Vec<Double>,
    judgement: Judgement,
}

impl<M: Moves, P: Preconditioner> MassRefinement<'_, M, P> {
    /// Gets the masses roughly right, fits the preconditioner to them, and says if that went well.
    pub fn begin(&mut self, estimate: &mut MassEstimate) -> Result<bool> {
        let Self { balance, problem, .. } = *self;
        let imbalance = balance.imbalance(&estimate.masses);
        let flow = self.flow(estimate);
        let goal = if P::LEARNS {
            (ROUGH * l1_norm(&imbalance)).max(DEEPEST * flow)
        } else {
            // What would do if the anchor were as easy to find as in a chain that mixes at once.
            flow * (problem.accuracy.tolerance / (4 * imbalance.len()) as f64).max(DEEPEST_AT_FIRST)
        };
        let reached = self.correct(estimate, imbalance, goal)?;
        Ok(self.refit(estimate) || reached)
    }

    /// Improves `estimate`, whose bound is valid whenever this returns, and says if it is enough.
    pub fn run(mut self, estimate: &mut MassEstimate) -> Result<bool> {
        if !self.begin(estimate)? {
            return Ok(false);
        }
        let lyapunov = self.anchored(estimate);
        let is_proved = refine(&mut L1Proof { refinement: &mut self, estimate, lyapunov })?;
        Ok(is_proved && (!self.problem.accuracy.is_entrywise || self.sharpen(estimate)?))
    }

    pub(super) fn flow(&self, estimate: &MassEstimate) -> f64 {
        let flows = estimate.masses.iter().zip(&self.balance.leaving);
        flows.map(|(mass, leaving)| mass.high * leaving.high).sum()
    }

    /// Fits the preconditioner to the masses, if it is one that learns.
    fn refit(&mut self, estimate: &mut MassEstimate) -> bool {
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
            *estimate = MassEstimate::of(&masses);
        }
        true
    }

    /// Cuts the imbalance of the masses to `goal`, and says whether that worked.
    fn correct(&self, estimate: &mut MassEstimate, imbalance: Vec<f64>, goal: f64) -> Result<bool> {
        let mut scratch = memory::filled(0.0, imbalance.len());
        let (steps, reached) = correction(
            imbalance,
            (goal, self.patience),
            self.problem.watch,
            &l1_norm,
            |residual, solution| self.preconditioner.relax_left(residual, solution, &mut scratch),
        )?;
        drop(scratch);
        // A correction may add any multiple of the answer, and a negative one flips its sign.
        let total: f64 =
            estimate.masses.iter().zip(&steps).map(|(mass, step)| mass.high + step).sum();
        if total.is_normal() && (reached || estimate.bound >= 1e-3) {
            update(&mut estimate.masses, &steps, |mass, step| {
                positive_part((mass + step.into()) * total.recip())
            });
            estimate.bound = 2.0;
        }
        Ok(reached)
    }

    /// The state with the most flow, which is the soonest reached.
    pub(super) fn anchor(&self, estimate: &MassEstimate) -> usize {
        let flow = |state: &usize| estimate.masses[*state].high * self.balance.leaving[*state].high;
        (0..estimate.masses.len()).max_by(|a, b| flow(a).total_cmp(&flow(b))).unwrap_or(0)
    }

    fn anchored(&self, estimate: &MassEstimate) -> LyapunovFunction {
        let (masses, totals, anchor) =
            (&estimate.masses, self.balance.totals, self.anchor(estimate));
        let mut odds = memory::collected(masses.iter().map(|mass| mass.high / masses[anchor].high));
        odds[anchor] = 0.0;
        let [wanted, missing] = [(); 2].map(|()| memory::collected(totals.iter().copied()));
        let values = memory::filled(Double::default(), masses.len());
        LyapunovFunction { anchor, odds, values, judgement: Judgement::Short { wanted, missing } }
    }

    /// Works on the function if it proves nothing yet, and says whether that went well.
    fn raise(&self, lyapunov: &mut LyapunovFunction) -> Result<bool> {
        let LyapunovFunction { anchor, odds, values, judgement } = lyapunov;
        let Judgement::Short { wanted, missing } = judgement else { return Ok(true) };
        let (anchor, mut scratch) = (*anchor, memory::filled(0.0, odds.len()));
        // The anchor has no equation. Giving it the one that makes the whole system solvable lets the
        // function settle as fast as the chain mixes, rather than as slowly as it finds the anchor.
        let relax = |residual: &mut [f64], solution: &mut [f64]| {
            residual[anchor] = -inner(odds, residual);
            self.preconditioner.relax_right(residual, solution, &mut scratch);
            residual[anchor] = 0.0;
        };
        missing[anchor] = 0.0;
        let (missing, size) = (std::mem::take(missing), &|left: &[f64]| worst_share(left, wanted));
        let (steps, reached) =
            correction(missing, (0.5, self.patience), self.problem.watch, size, relax)?;
        update(values, &steps, |value, step| value + step.into());
        *judgement = self.balance.judge(values, anchor);
        Ok(reached || matches!(judgement, Judgement::Times(_)))
    }
}

/// The argument of the [`certificate`](super::certificate).
struct L1Proof<'a, 'b, M, P> {
    refinement: &'a mut MassRefinement<'b, M, P>,
    estimate: &'a mut MassEstimate,
    lyapunov: LyapunovFunction,
}

impl<M: Moves, P: Preconditioner> Proof for L1Proof<'_, '_, M, P> {
    fn examine(&mut self) -> Result<Standing> {
        let Self { refinement, estimate, lyapunov } = self;
        let MassRefinement { balance, problem, .. } = **refinement;
        if !P::IS_SERIAL && !refinement.raise(lyapunov)? {
            return Ok(Standing::Hopeless);
        }
        let residual = balance.imbalance(&estimate.masses);
        let (size, wanted) = (l1_norm(&residual), problem.accuracy.tolerance - FINAL_ROUNDING);
        let mut bound = None;
        if let Judgement::Times(times) = &lyapunov.judgement {
            let error = balance.error(&estimate.masses, &residual, times);
            let proved = *bound.insert(2.0 * error / problem.mass(&estimate.masses));
            estimate.bound = proved.min(2.0);
            problem.watch.note_bound(estimate.bound);
            if proved <= wanted {
                return Ok(Standing::Proved);
            }
        }
        // A guess: no state is much further from the anchor than its time of return.
        let anchor = lyapunov.anchor;
        let guess = 4.0 * size / (estimate.masses[anchor].high * balance.leaving[anchor].high);
        let goal = size * (0.5 * wanted / bound.unwrap_or(guess)).clamp(DEEPEST, 1.0);
        Ok(Standing::Short { residual, goal, bound })
    }

    fn correct(&mut self, residual: Vec<f64>, goal: f64) -> Result<bool> {
        let Self { refinement, estimate, lyapunov } = self;
        let correct = || refinement.correct(estimate, residual, goal);
        let (corrected, raised) = if P::IS_SERIAL {
            rayon::join(correct, || refinement.raise(lyapunov))
        } else {
            (correct(), Ok(true))
        };
        Ok(corrected? & raised?)
    }

    fn recover(&mut self) -> bool {
        let has_learnt = self.refinement.refit(self.estimate);
        if has_learnt && matches!(self.lyapunov.judgement, Judgement::Short { .. }) {
            self.lyapunov = self.refinement.anchored(self.estimate);
        }
        has_learnt
    }
}

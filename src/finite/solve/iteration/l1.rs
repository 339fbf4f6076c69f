//! Refines masses, in 32 digits, until their L1 error is proved small enough.

use super::certificate::{Balance, Judgement};
use super::multilevel::Multilevel;
use super::preconditioner::Preconditioner;
use super::refine::{DEEPEST, Proof, Standing, correction, positive_part, refine, worst_share};
use super::rows::ByRows;
use super::tail::refill;
use crate::error::Result;
use crate::finite::model::Sparse;
use crate::finite::solve::problem::{Accuracy, Side, SolveWatch};
use crate::linalg::double::Double;
use crate::linalg::vector::{inner, l1_norm, update};
use crate::support::{memory, parallel};

/// How far the first imbalance is cut before a preconditioner is fitted again.
const ROUGH: f64 = 1e-4;

/// The least imbalance, as a share of all flow, that masses in `f64` reliably reach.
const DEEPEST_AT_FIRST: f64 = 2e-15;

/// The L1 error of the row totals, and of rounding and normalising the answer.
pub(super) const FINAL_ROUNDING: f64 = 1e-13;

/// Smaller shares of the mass are far below any L1 bound, and their products would be subnormal and slow.
const LEAST_MASS: f64 = 1e-60;

/// The cycles that multilevel aggregation may take for each tenfold gain.
const MULTILEVEL_PATIENCE: usize = 40;

/// Masses that balance a chain's weights, as far as is known.
pub(super) struct MassEstimate {
    pub masses: Vec<Double>,
    /// A proved bound on the L1 error of their probabilities, before those are rounded.
    pub bound: f64,
}

impl MassEstimate {
    pub fn of(masses: &[f64]) -> Self {
        Self { masses: memory::collected(masses.iter().map(|&mass| mass.into())), bound: 2.0 }
    }

    pub fn rounded(&self) -> Vec<f64> {
        memory::collected(self.masses.iter().map(|mass| mass.high))
    }
}

pub(super) struct MassRefinement<'a> {
    pub balance: &'a Balance<'a>,
    pub preconditioner: Preconditioner<'a>,
    pub watch: &'a SolveWatch<'a>,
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

impl<'a> MassRefinement<'a> {
    /// Aggregates the `moves` of a `balance` around a guess of the `masses`, which that improves.
    pub fn by_levels(
        balance: &'a Balance<'a>,
        moves: &'a Sparse,
        mut masses: Vec<f64>,
        watch: &'a SolveWatch<'a>,
    ) -> (Self, MassEstimate) {
        let preconditioner =
            Preconditioner::Multilevel(Multilevel::new(moves, &mut masses, LEAST_MASS));
        let patience = MULTILEVEL_PATIENCE;
        (Self { balance, preconditioner, watch, patience }, MassEstimate::of(&masses))
    }

    /// Gets the masses roughly right, fits the preconditioner to them, and says if that went well.
    pub fn begin(&mut self, estimate: &mut MassEstimate, tolerance: f64) -> Result<bool> {
        let flow: f64 = self.balance.outflows(&estimate.masses).sum();
        let mut imbalance = self.balance.rough_imbalance(&estimate.masses);
        if l1_norm(&imbalance) < ROUGH * flow {
            imbalance = self.balance.imbalance(&estimate.masses);
        }
        let goal = if self.preconditioner.is_multilevel() {
            (ROUGH * l1_norm(&imbalance)).max(DEEPEST * flow)
        } else {
            // What would do if the anchor were as easy to find as in a chain that mixes at once.
            flow * (tolerance / (4 * imbalance.len()) as f64).max(DEEPEST_AT_FIRST)
        };
        let reached = self.correct(estimate, imbalance, goal)?;
        Ok(self.refit(estimate) || reached)
    }

    /// Improves `estimate` until it is accurate enough. Its bound is valid even if that fails. The
    /// `hubs`, which are ascending, hold no probability.
    pub fn run(
        mut self,
        estimate: &mut MassEstimate,
        (rows, hubs): (&impl ByRows, &[u32]),
        accuracy: Accuracy,
    ) -> Result<()> {
        let (watch, tolerance) = (self.watch, accuracy.tolerance);
        if !self.begin(estimate, tolerance)? {
            return Err(watch.stalled());
        }
        let lyapunov = self.anchored(estimate);
        let (balance, imbalance) = (self.balance, Vec::new());
        let mut proof =
            L1Proof { refinement: &mut self, estimate, lyapunov, hubs, tolerance, imbalance };
        refine(&mut proof, watch)?;
        let imbalance = std::mem::take(&mut proof.imbalance);
        let is_refilled = refill(balance, rows, &mut proof.estimate.masses, imbalance, watch)?;
        let filled = (is_refilled && accuracy.is_entrywise).then(|| proof.estimate.masses.clone());
        if is_refilled {
            refine(&mut proof, watch)?;
        }
        if accuracy.is_entrywise { self.sharpen(filled, estimate) } else { Ok(()) }
    }

    /// Fits the preconditioner to the masses, if it is one that learns.
    fn refit(&mut self, estimate: &mut MassEstimate) -> bool {
        let Preconditioner::Multilevel(levels) = &mut self.preconditioner else { return false };
        // Masses below the imbalance are noise, which would show the preconditioner false traps.
        let imbalance = l1_norm(&self.balance.imbalance(&estimate.masses));
        let flow: f64 = self.balance.outflows(&estimate.masses).sum();
        let noise = (100.0 * imbalance).min(1e-6 * flow) / estimate.masses.len() as f64;
        let masses = estimate.masses.iter().zip(&self.balance.leaving);
        let mut masses =
            memory::collected(masses.map(|(mass, leaving)| mass.high + noise / leaving.high));
        levels.refit(&mut masses, LEAST_MASS);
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
        let mut relax = self.preconditioner.relaxation(imbalance.len());
        let relax = move |residual: &mut _, solution: &mut _| relax(Side::Left, residual, solution);
        let (steps, reached) =
            correction(imbalance, (goal, self.patience), self.watch, &l1_norm, relax)?;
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

    fn anchored(&self, estimate: &MassEstimate) -> LyapunovFunction {
        let (masses, totals, anchor) =
            (&estimate.masses, &self.balance.totals, self.balance.anchor(&estimate.masses));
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
        let (anchor, mut relax) = (*anchor, self.preconditioner.relaxation(odds.len()));
        // The anchor has no equation. Giving it the one that makes the whole system solvable lets the
        // function settle as fast as the chain mixes, rather than as slowly as it finds the anchor.
        let relax = |residual: &mut [f64], solution: &mut [f64]| {
            residual[anchor] = -inner(odds, residual);
            relax(Side::Right, residual, solution);
            residual[anchor] = 0.0;
        };
        missing[anchor] = 0.0;
        let (missing, size) = (std::mem::take(missing), &|left: &[f64]| worst_share(left, wanted));
        let (steps, reached) = correction(missing, (0.5, self.patience), self.watch, size, relax)?;
        update(values, &steps, |value, step| value + step.into());
        *judgement = self.balance.judge(values, anchor);
        Ok(reached || matches!(judgement, Judgement::Times(_)))
    }
}

/// The argument of the [`certificate`](super::certificate).
struct L1Proof<'a, 'b> {
    refinement: &'a mut MassRefinement<'b>,
    estimate: &'a mut MassEstimate,
    lyapunov: LyapunovFunction,
    hubs: &'a [u32],
    tolerance: f64,
    /// That of the masses once they are proved.
    imbalance: Vec<f64>,
}

impl Proof for L1Proof<'_, '_> {
    fn examine(&mut self) -> Result<Standing> {
        let Self { refinement, estimate, lyapunov, hubs, tolerance, imbalance } = self;
        let MassRefinement { balance, watch, .. } = **refinement;
        if !refinement.preconditioner.is_multilevel() && !refinement.raise(lyapunov)? {
            return Ok(Standing::Hopeless);
        }
        let residual = balance.imbalance(&estimate.masses);
        let (size, wanted) = (l1_norm(&residual), *tolerance - FINAL_ROUNDING);
        let mut bound = None;
        if let Judgement::Times(times) = &lyapunov.judgement {
            let error = balance.error(&estimate.masses, &residual, times);
            let proved = *bound.insert(2.0 * error / balance.probability(&estimate.masses, hubs));
            estimate.bound = proved.min(2.0);
            watch.note_bound(estimate.bound);
            if proved <= wanted {
                *imbalance = residual;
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
        let Self { refinement, estimate, lyapunov, .. } = self;
        let correct = || refinement.correct(estimate, residual, goal);
        // Aggregation keeps only one thread busy, so the two solves run side by side.
        let (corrected, raised) = if refinement.preconditioner.is_multilevel() {
            parallel::join(correct, || refinement.raise(lyapunov))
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

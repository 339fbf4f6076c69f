//! Solves on a substochastic class, by an iteration that proves its error.
//!
//! A⁻¹ has no negative entry, so an error is at most A⁻¹ applied to the size of the residual, which
//! is found in 32 digits. A residual within η of the right-hand side, entry by entry, thus proves a
//! relative error of η. Otherwise the residual is weighed by the longest mean time to leave.

use super::certificate::Balance;
use super::equilibrium::{EquilibriumIteration, MULTILEVEL_PATIENCE, MassEstimate, equal_flows};
use super::l1::MassRefinement;
use super::moves::{Moves, most_moves};
use super::multilevel::Multilevel;
use super::preconditioner::{Jacobi, Preconditioner};
use super::refine::{DEEPEST, Proof, Standing, correction, positive_part, refine, worst_share};
use super::steps::{ChainMoves, allow_iteration};
use crate::error::Result;
use crate::finite::graph::BreadthFirst;
use crate::finite::model::Sparse;
use crate::finite::solve::problem::{Accuracy, Side, SolveWatch, System, Uncertainty};
use crate::linalg::double::Double;
use crate::linalg::krylov::{inner, l1_norm};
use crate::linalg::vector::update;
use crate::support::memory;

/// The iteration for one system. Each method replaces the right-hand sides, or `columns`, by their
/// solutions and bounds their errors, or gives up and leaves them all as they are.
#[derive(Clone, Copy)]
pub(crate) struct SubstochasticIteration<'a> {
    pub system: System<'a>,
    /// The relative error that must be proved.
    pub tolerance: f64,
    /// The steps that a solve may take for each tenfold gain.
    pub patience: usize,
    pub watch: &'a SolveWatch<'a>,
}

impl SubstochasticIteration<'_> {
    /// Iterates with steps of the chain itself. A matrix that is not stored stays so.
    pub fn by_steps(self, columns: &mut [Vec<f64>]) -> Result<Option<Vec<Uncertainty>>> {
        let ((moves, most_moves), weights) =
            (ChainMoves::new(self.system.chain, self.watch)?, self.system.row_weights());
        let balance = &Balance::new(&moves, &weights, most_moves).leaking(self.system.leaks);
        let (jacobi, mut scratch) = (Jacobi::new(balance), memory::filled(0.0, weights.len()));
        let relax = &mut |side, residual: &mut [f64], solution: &mut [f64]| match side {
            Side::Left => jacobi.relax_left(residual, solution, &mut scratch),
            Side::Right => jacobi.relax_right(residual, solution, &mut scratch),
        };
        Prover { iteration: self, balance, relax }.solve_all(columns)
    }

    /// Iterates by multilevel aggregation, on a chain that restarts anywhere once it has left. The
    /// `moves` and the columns are in the given `order`.
    pub fn by_levels(
        self,
        order: &BreadthFirst,
        moves: &Sparse,
        columns: &mut [Vec<f64>],
    ) -> Result<Option<Vec<Uncertainty>>> {
        let (outside, watch) = (moves.rows(), self.watch);
        allow_iteration(outside + 1, 48.0 * (moves.targets.len() + 2 * outside) as f64, watch)?;
        let [leaks, weights] =
            &[self.system.leaks, &self.system.row_weights()].map(|all| order.arranged(all));
        let totals = weights.iter().copied().chain([1.0]).collect();
        let problem =
            &EquilibriumIteration { totals, hubs: Vec::new(), accuracy: Accuracy::USUAL, watch };
        let restarting = restarting(moves, leaks);
        let whole = &Balance::new(&restarting, &problem.totals, 2 * outside);
        let mut masses: Vec<f64> =
            equal_flows(&whole.leaving).masses.iter().map(|mass| mass.high).collect();
        let preconditioner = Multilevel::new(&restarting, &mut masses);
        let mut estimate = MassEstimate::of(&masses);
        let mut refinement = MassRefinement {
            problem,
            balance: whole,
            preconditioner,
            patience: MULTILEVEL_PATIENCE,
        };
        refinement.begin(&mut estimate)?;
        let (masses, levels) = (estimate.masses, refinement.preconditioner);
        let odds: Vec<f64> =
            masses[..outside].iter().map(|mass| mass.high / masses[outside].high).collect();

        // The outside gets the equation that makes the whole solvable, and is then taken back to zero.
        let [mut wanted, mut steps, mut scratch] =
            [(); 3].map(|()| memory::filled(0.0, outside + 1));
        let relax = &mut |side, residual: &mut [f64], solution: &mut [f64]| {
            wanted[..outside].copy_from_slice(residual);
            steps.fill(0.0);
            if side == Side::Right {
                wanted[outside] = -inner(&odds, residual);
                levels.relax_right(&mut wanted, &mut steps, &mut scratch);
                let ground = steps[outside];
                update(solution, &steps, |value, step| value + (step - ground));
                return residual.copy_from_slice(&wanted[..outside]);
            }
            wanted[outside] = -residual.iter().sum::<f64>();
            levels.relax_left(&mut wanted, &mut steps, &mut scratch);
            let restarts = steps[outside];
            for (from, (&step, odds)) in steps.iter().zip(&odds).enumerate() {
                let step = step - restarts * odds;
                solution[from] += step;
                residual[from] -= step * whole.leaving[from].high;
                moves.row(from).for_each(|(to, weight)| residual[to] += step * weight);
            }
        };
        let balance = Balance::new(moves, weights, most_moves(moves, outside)).leaking(leaks);
        Prover { iteration: self, balance: &balance, relax }.solve_all(columns)
    }
}

fn restarting(moves: &Sparse, leaks: &[f64]) -> Sparse {
    let outside = moves.rows();
    let mut whole = Sparse::with_capacity(outside + 1, moves.targets.len() + 2 * outside);
    for (from, &leak) in leaks.iter().enumerate() {
        let leak = (leak > 0.0).then_some((outside, leak));
        moves.row(from).chain(leak).for_each(|(to, weight)| whole.add(to, weight));
        whole.end_row();
    }
    (0..outside).for_each(|to| whole.add(to, 1.0 / outside as f64));
    whole.end_row();
    whole
}

/// A relaxation, as a [`Preconditioner`] has, for either side.
type SidedRelax<'a> = dyn FnMut(Side, &mut [f64], &mut [f64]) + 'a;

struct Prover<'a, M> {
    iteration: SubstochasticIteration<'a>,
    balance: &'a Balance<'a, M>,
    relax: &'a mut SidedRelax<'a>,
}

impl<M: Moves> Prover<'_, M> {
    fn solve_all(mut self, columns: &mut [Vec<f64>]) -> Result<Option<Vec<Uncertainty>>> {
        const ROUGH: f64 = 0.25;
        let SubstochasticIteration { system: System { side, .. }, tolerance, .. } = self.iteration;
        let weights = self.balance.totals;
        let largest =
            |values: &[Double]| values.iter().fold(0.0, |most, value| value.high.max(most));
        let is_relative =
            |wanted: &Vec<f64>| side == Side::Right && wanted.iter().all(|&b| b > 1e-12);
        let mut longest = 0.0;
        if !columns.iter().all(is_relative) {
            let Some(steps) = self.solve(Side::Right, weights, weights, |_| ROUGH)? else {
                return Ok(None);
            };
            longest = largest(&steps) / (1.0 - ROUGH);
        }
        let mut solved = Vec::new();
        for wanted in &*columns {
            let times = |masses: &[Double]| {
                masses.iter().zip(weights).map(|(y, t)| y.high * t).sum::<f64>()
            };
            let outcome = if is_relative(wanted) {
                let values = self.solve(side, wanted, wanted, |_| tolerance)?;
                values.map(|values| {
                    (Uncertainty { relative: tolerance, ..Uncertainty::NONE }, values)
                })
            } else if side == Side::Right {
                let values = self
                    .solve(side, wanted, weights, |values| tolerance * largest(values) / longest)?;
                values.map(|values| {
                    (
                        Uncertainty { absolute: tolerance * largest(&values), ..Uncertainty::NONE },
                        values,
                    )
                })
            } else {
                let allowed =
                    |masses: &[Double]| tolerance * l1_norm(wanted).min(times(masses) / longest);
                let masses = self.solve(side, wanted, weights, allowed)?;
                masses.map(|masses| {
                    let (absolute, misplaced) = (longest * allowed(&masses), allowed(&masses));
                    (Uncertainty { relative: 0.0, absolute, misplaced }, masses)
                })
            };
            let Some(outcome) = outcome else { return Ok(None) };
            solved.push(outcome);
        }
        let finish = |(column, (uncertainty, values)): (&mut Vec<f64>, (_, Vec<Double>))| {
            update(column, &values, |_, value| value.high);
            uncertainty
        };
        Ok(Some(columns.iter_mut().zip(solved).map(finish).collect()))
    }

    /// Refines until the residual is within what is `allowed` for the solution so far: entry by
    /// entry in `units` for values, and in its sum for visits.
    fn solve(
        &mut self,
        side: Side,
        wanted: &[f64],
        units: &[f64],
        allowed: impl Fn(&[Double]) -> f64,
    ) -> Result<Option<Vec<Double>>> {
        let solution = memory::filled(Double::default(), wanted.len());
        let size = &|residual: &[f64]| match side {
            Side::Left => l1_norm(residual),
            Side::Right => worst_share(residual, units),
        };
        let mut proof = ResidualProof {
            prover: self,
            side,
            wanted,
            size,
            allowed: &allowed,
            solution,
            is_begun: false,
        };
        Ok(refine(&mut proof)?.then_some(proof.solution))
    }
}

/// Shows that the `size` of a residual is within what is `allowed`.
struct ResidualProof<'a, 'b, M> {
    prover: &'a mut Prover<'b, M>,
    side: Side,
    wanted: &'a [f64],
    size: &'a dyn Fn(&[f64]) -> f64,
    allowed: &'a dyn Fn(&[Double]) -> f64,
    solution: Vec<Double>,
    is_begun: bool,
}

impl<M: Moves> Proof for ResidualProof<'_, '_, M> {
    const MOST_ROUNDS: usize = 7;
    const MOST_SETBACKS: usize = 0;

    fn examine(&mut self) -> Result<Standing> {
        let (balance, solution) = (self.prover.balance, &self.solution);
        let residual = if self.is_begun {
            balance.residual(self.side, self.wanted, solution)
        } else {
            self.wanted.to_vec()
        };
        let size = (self.size)(&balance.doubted(&residual, solution));
        let allowed = (self.allowed)(solution);
        // The first solution may be huge, and its rounding then leaves more than it found.
        let bound = self.is_begun.then_some(size);
        Ok(match size {
            _ if size <= allowed => Standing::Proved,
            _ if size.is_nan() => Standing::Hopeless,
            _ => Standing::Short { residual, goal: (0.3 * allowed).max(DEEPEST * size), bound },
        })
    }

    fn correct(&mut self, residual: Vec<f64>, goal: f64) -> Result<bool> {
        let SubstochasticIteration { patience, watch, .. } = self.prover.iteration;
        let (steps, reached) =
            correction(residual, (goal, patience), watch, self.size, |residual, solution| {
                (self.prover.relax)(self.side, residual, solution)
            })?;
        update(&mut self.solution, &steps, |value, step| positive_part(value + step.into()));
        self.is_begun = true;
        Ok(reached || steps.iter().any(|&step| step != 0.0))
    }
}

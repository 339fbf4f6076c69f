//! Solves on a set of states that the chain leaves in the end, by an iteration that proves its error.
//!
//! A⁻¹ has no negative entry, so an error is at most A⁻¹ applied to the size of the residual, which
//! is found in 32 digits. A residual within η of the right-hand side, entry by entry, thus proves a
//! relative error of η. Otherwise the residual is weighed by the longest mean time to leave.

use super::certificate::Balance;
use super::moves::{Dense, Moves};
use super::multilevel::Multilevel;
use super::preconditioner::{Jacobi, Preconditioner};
use super::refine::{DEEPEST, Refinement, worst_share};
use super::tiles::Tiles;
use super::{Estimate, MULTILEVEL_PATIENCE, Problem, equal_flows, most_moves};
use crate::error::{Error, Result};
use crate::finite::elimination::one_front;
use crate::finite::passage::{Leaky, Side, Uncertainty};
use crate::finite::solver::Watch;
use crate::finite::storage::Sparse;
use crate::finite::weights::Source;
use crate::linalg::double::Double;
use crate::linalg::krylov::{self, Relaxation, inner, l1_norm};
use crate::linalg::vector::update;
use crate::support::memory;

/// The steps for each tenfold gain. The residual stays level until the way out has been found.
const PATIENCE: usize = 120;

const MOST_ROUNDS: usize = 8;

/// Replaces each of the right-hand sides by its solution and bounds its error, or gives up and
/// leaves them all as they are.
pub(in crate::finite) type Proof = Result<Option<Vec<Uncertainty>>>;

/// Iterates with steps of the chain itself. A matrix that is not stored stays so.
pub(in crate::finite) fn by_steps(
    set: Leaky<'_>,
    side: Side,
    columns: &mut [Vec<f64>],
    watch: &Watch<'_>,
) -> Proof {
    fn on(
        moves: &impl Moves,
        set: Leaky<'_>,
        side: Side,
        columns: &mut [Vec<f64>],
        watch: &Watch<'_>,
    ) -> Proof {
        let weights = set.row_weights();
        let balance = Balance::new(moves, &weights, set.chain.weights.entries).leaking(set.leaks);
        let (jacobi, mut scratch) = (Jacobi::new(&balance), memory::filled(0.0, weights.len()));
        let relax = &mut |side, residual: &mut [f64], solution: &mut [f64]| match side {
            Side::Values => jacobi.relax_heights(residual, solution, &mut scratch),
            Side::Visits => jacobi.relax_masses(residual, solution, &mut scratch),
        };
        Prover { balance: &balance, relax, watch }.solve_all(side, columns)
    }
    match set.chain.weights.source {
        Source::Stored(_) if set.chain.weights.dense().is_some() => {
            let weights = &one_front(set.chain, watch)?;
            on(&Dense { weights, states: set.leaks.len() }, set, side, columns, watch)
        }
        Source::Stored(_) => on(&Tiles::new(set.chain), set, side, columns, watch),
        Source::Computed(_) => on(&set.chain, set, side, columns, watch),
    }
}

/// Iterates by multilevel aggregation, on a chain that restarts anywhere once it has left.
pub(in crate::finite) fn by_levels(
    moves: &Sparse,
    leaks: &[f64],
    weights: &[f64],
    side: Side,
    columns: &mut [Vec<f64>],
    watch: &Watch<'_>,
) -> Proof {
    let outside = moves.rows();
    let totals = weights.iter().copied().chain([1.0]).collect();
    let problem = &Problem { totals, hubs: Vec::new(), watch };
    problem.allow(4.0, moves.targets.len() + 2 * outside)?;
    let restarting = restarting(moves, leaks);
    let whole = &Balance::new(&restarting, &problem.totals, 2 * outside);
    let mut masses: Vec<f64> =
        equal_flows(&whole.leaving).masses.iter().map(|mass| mass.high).collect();
    let preconditioner = Multilevel::new(&restarting, &mut masses);
    let mut estimate = Estimate::of(&masses);
    let mut refinement =
        Refinement { problem, balance: whole, preconditioner, patience: MULTILEVEL_PATIENCE };
    refinement.begin(&mut estimate)?;
    let (masses, levels) = (estimate.masses, refinement.preconditioner);
    let odds: Vec<f64> =
        masses[..outside].iter().map(|mass| mass.high / masses[outside].high).collect();

    // The outside gets the equation that makes the whole solvable, and is then taken back to zero.
    let [mut wanted, mut steps, mut scratch] = [(); 3].map(|()| memory::filled(0.0, outside + 1));
    let relax = &mut |side, residual: &mut [f64], solution: &mut [f64]| {
        wanted[..outside].copy_from_slice(residual);
        steps.fill(0.0);
        if side == Side::Values {
            wanted[outside] = -inner(&odds, residual);
            levels.relax_heights(&mut wanted, &mut steps, &mut scratch);
            let ground = steps[outside];
            update(solution, &steps, |value, step| value + (step - ground));
            return residual.copy_from_slice(&wanted[..outside]);
        }
        wanted[outside] = -residual.iter().sum::<f64>();
        levels.relax_masses(&mut wanted, &mut steps, &mut scratch);
        let restarts = steps[outside];
        for (from, (&step, odds)) in steps.iter().zip(&odds).enumerate() {
            let step = step - restarts * odds;
            solution[from] += step;
            residual[from] -= step * whole.leaving[from].high;
            moves.row(from).for_each(|(to, weight)| residual[to] += step * weight);
        }
    };
    let balance = Balance::new(moves, weights, most_moves(moves, outside)).leaking(leaks);
    Prover { balance: &balance, relax, watch }.solve_all(side, columns)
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

/// As [`Relaxation::relax`], for either side.
type Relax<'a> = dyn FnMut(Side, &mut [f64], &mut [f64]) + 'a;

struct Prover<'a, M> {
    balance: &'a Balance<'a, M>,
    relax: &'a mut Relax<'a>,
    watch: &'a Watch<'a>,
}

impl<M: Moves> Prover<'_, M> {
    fn solve_all(mut self, side: Side, columns: &mut [Vec<f64>]) -> Proof {
        const ROUGH: f64 = 0.25;
        let (weights, tolerance) = (self.balance.totals, self.watch.tolerance);
        let largest =
            |values: &[Double]| values.iter().fold(0.0, |most, value| value.high.max(most));
        let is_relative =
            |wanted: &Vec<f64>| side == Side::Values && wanted.iter().all(|&b| b > 1e-12);
        let mut longest = 0.0;
        if !columns.iter().all(is_relative) {
            let Some(steps) = self.solve(Side::Values, weights, weights, |_| ROUGH)? else {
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
            } else if side == Side::Values {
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
        let mut solution = memory::filled(Double::default(), wanted.len());
        let mut system = System { side, units, relax: self.relax, watch: self.watch };
        let (mut residual, mut previous) = (wanted.to_vec(), f64::INFINITY);
        for round in 0..MOST_ROUNDS {
            let size = system.size(&self.balance.doubted(&residual, &solution));
            let allowed = allowed(&solution);
            if size <= allowed {
                return Ok(Some(solution));
            } else if size.is_nan() || size > 0.5 * previous {
                break;
            }
            // The first solution may be huge, and its rounding then leaves more than it found.
            previous = if round == 0 { f64::INFINITY } else { size };
            let goal = (0.3 * allowed).max(DEEPEST * size);
            let (steps, reached) = krylov::solve(&mut system, residual, goal, PATIENCE)?;
            if !reached && steps.iter().all(|&step| step == 0.0) {
                break;
            }
            update(&mut solution, &steps, |value, step| {
                let value = value + step.into();
                if value.high > 0.0 { value } else { Double::default() }
            });
            residual = self.balance.residual(side, wanted, &solution);
        }
        Ok(None)
    }
}

struct System<'a, 'b> {
    side: Side,
    units: &'a [f64],
    relax: &'a mut Relax<'b>,
    watch: &'a Watch<'a>,
}

impl Relaxation for System<'_, '_> {
    type Error = Error;

    fn relax(&mut self, residual: &mut [f64], solution: &mut [f64]) -> Result<()> {
        (self.relax)(self.side, residual, solution);
        self.watch.step()
    }

    fn size(&self, residual: &[f64]) -> f64 {
        match self.side {
            Side::Values => worst_share(residual, self.units),
            Side::Visits => l1_norm(residual),
        }
    }
}

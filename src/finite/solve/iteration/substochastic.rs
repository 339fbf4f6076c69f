//! Solves on a substochastic class, by an iteration that proves its error.
//!
//! A⁻¹ has no negative entry, so an error is at most A⁻¹ applied to the size of the residual, which
//! is found in 32 digits. A residual within η of the right-hand side, entry by entry, thus proves a
//! relative error of η. Otherwise the residual is weighed by the longest mean time to leave.

use std::ops::Range;

use super::certificate::Balance;
use super::l1::MassRefinement;
use super::moves::{Moves, allow_iteration};
use super::preconditioner::Preconditioner;
use super::refine::{DEEPEST, Proof, Standing, correction, positive_part, refine, worst_share};
use crate::error::Result;
use crate::finite::graph::BreadthFirst;
use crate::finite::model::Sparse;
use crate::finite::solve::problem::{Side, SolveWatch, System, Uncertainty};
use crate::linalg::double::Double;
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::{inner, l1_norm, pairwise_sum, update};
use crate::linalg::wide::Wide;
use crate::support::memory;

/// Values get a relative bound if no entry of the right-hand side, scaled to about one, is below this.
const LEAST_RELATIVE: f64 = 1e-12;

/// The relative error to which the mean times to leave are found. Both were chosen by hand.
const ROUGH: f64 = 0.25;

/// The share of the residual that steps of the chain leave before their slowest mode is taken out.
/// A thousandth took as many steps on random graphs, and more of them were BiCGSTAB's.
const BEFORE_DEFLATING: f64 = 0.1;

/// The iteration for one system. Each method replaces the right-hand sides, a row of `values` for each
/// member, by their solutions and bounds their errors, or fails and leaves them all as they are.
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
    pub fn by_steps(self, values: &mut [Wide]) -> Result<Uncertainty> {
        let Self { system, watch, .. } = self;
        let balance =
            &Balance::new(Moves::of(system.chain, watch)?, system.row_weights(), system.leaks);
        let jacobi = Preconditioner::jacobi(balance);
        let relax = &mut jacobi.relaxation(system.leaks.len());
        Prover { iteration: self, balance, relax, longest: None }.solve_all(values, None)
    }

    /// Iterates by multilevel aggregation, on a chain that restarts anywhere once it has left. The
    /// `moves` are copied in the given `order`.
    pub fn by_levels(
        self,
        order: &BreadthFirst,
        moves: &Sparse,
        values: &mut [Wide],
    ) -> Result<Uncertainty> {
        let (outside, watch) = (moves.rows(), self.watch);
        allow_iteration(outside + 1, 48.0 * (moves.targets.len() + 2 * outside) as f64, watch)?;
        let [leaks, weights] =
            [self.system.leaks, &self.system.row_weights()].map(|all| order.arranged(all));
        let restarting = restarting(moves, &leaks, &[], 0..outside);
        let whole = &Balance::new(Moves::Copied(&restarting), [&weights[..], &[1.0]].concat(), &[]);
        let (mut refinement, mut estimate) =
            MassRefinement::by_levels(whole, &restarting, whole.equal_flows(), watch);
        refinement.begin(&mut estimate, self.tolerance)?;
        let masses = estimate.masses;
        let odds: Vec<f64> =
            masses[..outside].iter().map(|mass| mass.high / masses[outside].high).collect();

        // The outside gets the equation that makes the whole solvable, and is then taken back to zero.
        let [mut wanted, mut steps] = [(); 2].map(|()| memory::filled(0.0, outside + 1));
        let mut relax_whole = refinement.preconditioner.relaxation(outside + 1);
        let relax = &mut |side, residual: &mut [f64], solution: &mut [f64]| {
            wanted[..outside].copy_from_slice(residual);
            steps.fill(0.0);
            if side == Side::Right {
                wanted[outside] = -inner(&odds, residual);
                relax_whole(side, &mut wanted, &mut steps);
                let ground = steps[outside];
                update(solution, &steps, |value, step| value + (step - ground));
                return residual.copy_from_slice(&wanted[..outside]);
            }
            wanted[outside] = -residual.iter().sum::<f64>();
            relax_whole(side, &mut wanted, &mut steps);
            let restarts = steps[outside];
            for (from, (&step, odds)) in steps.iter().zip(&odds).enumerate() {
                let step = step - restarts * odds;
                solution[from] += step;
                residual[from] -= step * whole.leaving[from].high;
                moves.row(from).for_each(|(to, weight)| residual[to] += step * weight);
            }
        };
        let balance = &Balance::new(Moves::Copied(moves), weights, &leaks);
        Prover { iteration: self, balance, relax, longest: None }.solve_all(values, Some(order))
    }
}

/// The `moves` with any weights of `stays`, and one more state that the `leaks` lead to, and that leads
/// evenly to the `starts`.
pub(crate) fn restarting(
    moves: &Sparse,
    leaks: &[f64],
    stays: &[f64],
    starts: Range<usize>,
) -> Sparse {
    let outside = moves.rows();
    let entries = moves.targets.len() + outside + stays.len() + starts.len();
    let mut whole = Sparse::with_capacity(outside + 1, entries);
    for (from, &leak) in leaks.iter().enumerate() {
        let leak = (leak > 0.0).then_some((outside, leak));
        let stay = stays.get(from).map(|&stay| (from, stay));
        moves.row(from).chain(leak).chain(stay).for_each(|(to, weight)| whole.add(to, weight));
        whole.end_row();
    }
    starts.clone().for_each(|to| whole.add(to, 1.0 / starts.len() as f64));
    whole.end_row();
    whole
}

/// A relaxation, as a [`Preconditioner`] has, for either side.
type SidedRelax<'a> = dyn FnMut(Side, &mut [f64], &mut [f64]) + 'a;

struct Prover<'a> {
    iteration: SubstochasticIteration<'a>,
    balance: &'a Balance<'a>,
    relax: &'a mut SidedRelax<'a>,
    /// A bound on the mean times to leave, once it has been needed.
    longest: Option<f64>,
}

impl Prover<'_> {
    /// Solves each column in `f64`, scaled to about one, with the members in the `order` of the moves.
    fn solve_all(
        mut self,
        values: &mut [Wide],
        order: Option<&BreadthFirst>,
    ) -> Result<Uncertainty> {
        let size = self.balance.totals.len();
        let width = values.len() / size;
        let rows = (0..size)
            .map(|place| width * order.map_or(place, |order| order.members[place] as usize));
        let (mut solved, mut total) = (Vec::new(), Uncertainty::NONE);
        for column in 0..width {
            let most = values[column..].iter().step_by(width).copied().fold(Wide::ZERO, Wide::max);
            if most > Wide::ZERO {
                let unit = most.magnitude();
                let wanted = rows.clone().map(|row| (values[row + column] / unit).to_f64());
                let (solution, uncertainty) = self.solve_column(&memory::collected(wanted))?;
                total = total + uncertainty.scaled(unit);
                solved.push((column, unit, solution));
            }
        }
        for (column, unit, solution) in solved {
            for (row, value) in rows.clone().zip(solution) {
                values[row + column] = Wide::from(value.high) * unit;
            }
        }
        Ok(total)
    }

    fn solve_column(&mut self, wanted: &[f64]) -> Result<(Vec<Double>, Uncertainty)> {
        let SubstochasticIteration { system: System { side, .. }, tolerance, .. } = self.iteration;
        if side == Side::Right && wanted.iter().all(|&b| b > LEAST_RELATIVE) {
            let values = self.solve(side, wanted, wanted, |_| tolerance)?;
            return Ok((values, Uncertainty { relative: tolerance, ..Uncertainty::NONE }));
        }
        let weights = &self.balance.totals;
        let largest =
            |values: &[Double]| values.iter().fold(0.0, |most, value| value.high.max(most));
        let longest = match self.longest {
            Some(longest) => longest,
            None => largest(&self.solve(Side::Right, weights, weights, |_| ROUGH)?) / (1.0 - ROUGH),
        };
        self.longest = Some(longest);
        if side == Side::Right {
            let values =
                self.solve(side, wanted, weights, |values| tolerance * largest(values) / longest)?;
            let absolute = tolerance * largest(&values);
            return Ok((values, Uncertainty { absolute, ..Uncertainty::NONE }));
        }
        let allowed = |masses: &[Double]| {
            let time: f64 = masses.iter().zip(weights).map(|(y, t)| y.high * t).sum();
            tolerance * l1_norm(wanted).min(time / longest)
        };
        let masses = self.solve(side, wanted, weights, allowed)?;
        let misplaced = allowed(&masses);
        Ok((masses, Uncertainty { absolute: longest * misplaced, misplaced, ..Uncertainty::NONE }))
    }

    /// Refines until the residual is within what is `allowed` for the solution so far: entry by
    /// entry in `units` for values, and in its sum for visits.
    fn solve(
        &mut self,
        side: Side,
        wanted: &[f64],
        units: &[f64],
        allowed: impl Fn(&[Double]) -> f64,
    ) -> Result<Vec<Double>> {
        let solution = memory::filled(Double::default(), wanted.len());
        let (watch, allowed) = (self.iteration.watch, &allowed);
        let size = &|residual: &[f64]| match side {
            Side::Left => l1_norm(residual),
            Side::Right => worst_share(residual, units),
        };
        let mut proof =
            ResidualProof { prover: self, side, wanted, size, allowed, solution, is_begun: false };
        refine(&mut proof, watch).map(|()| proof.solution)
    }
}

/// Shows that the `size` of a residual is within what is `allowed`.
struct ResidualProof<'a, 'b> {
    prover: &'a mut Prover<'b>,
    side: Side,
    wanted: &'a [f64],
    size: &'a dyn Fn(&[f64]) -> f64,
    allowed: &'a dyn Fn(&[Double]) -> f64,
    solution: Vec<Double>,
    is_begun: bool,
}

impl ResidualProof<'_, '_> {
    /// Aggregation deals with slow modes itself.
    fn deflates(&self) -> bool {
        !matches!(self.prover.balance.moves, Moves::Copied(_))
    }
}

impl Proof for ResidualProof<'_, '_> {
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
        // With so long a time to leave, the rounding of a residual is more than is allowed.
        let floor = || (self.size)(&balance.doubted(&vec![0.0; residual.len()], solution));
        // The first solution may be huge, and its rounding then leaves more than it found.
        let bound = self.is_begun.then_some(size);
        let share = if self.deflates() && !self.is_begun { BEFORE_DEFLATING } else { DEEPEST };
        Ok(match size {
            _ if size <= allowed => Standing::Proved,
            _ if size.is_nan() || (self.is_begun && floor() > allowed) => Standing::Hopeless,
            _ => Standing::Short { residual, goal: (0.3 * allowed).max(share * size), bound },
        })
    }

    fn correct(&mut self, residual: Vec<f64>, goal: f64) -> Result<bool> {
        let SubstochasticIteration { patience, watch, .. } = self.prover.iteration;
        // Where the way out is rare, the slowest mode is close to the solution so far. A multiple of that
        // takes the sum out of each residual, and what is left goes as fast as the chain mixes.
        let mut image =
            if self.deflates() && self.is_begun { self.wanted.to_vec() } else { Vec::new() };
        update(&mut image, &residual, |wanted, left| wanted - left);
        let (known, total) = (&self.solution, pairwise_sum(&image));
        let (steps, reached) =
            correction(residual, (goal, patience), watch, self.size, |residual, solution| {
                (self.prover.relax)(self.side, residual, solution);
                if total > 0.0 {
                    let multiple = pairwise_sum(residual) / total;
                    update(residual, &image, |residual, image| residual - multiple * image);
                    update(solution, known, |solution, known| solution + multiple * known.high);
                }
            })?;
        update(&mut self.solution, &steps, |value, step| positive_part(value + step.into()));
        self.is_begun = true;
        Ok(reached || steps.iter().any(|&step| step != 0.0))
    }
}

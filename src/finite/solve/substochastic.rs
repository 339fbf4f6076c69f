//! Solves on one substochastic class, by whichever route works first.

use super::elimination::Factorisation;
use super::iteration::SubstochasticIteration;
use super::itinerary::{Engine, Itinerary};
use super::plan::{Budget, PASSAGE_PATIENCE, SolveJob};
use super::problem::{Side, SolveWatch, System, Uncertainty};
use crate::error::Result;
use crate::linalg::scalar::Scalar;
use crate::linalg::wide::Wide;
use crate::support::memory;

/// What a class has come to, which is kept for its next right-hand side.
pub(super) enum ClassSolver {
    Trying(Itinerary),
    Factored(Factorisation),
}

impl ClassSolver {
    /// Replaces the right-hand sides, a row of them for each member, by the solutions. An iteration
    /// must prove the relative `tolerance`.
    pub fn solve(
        &mut self,
        system: System<'_>,
        values: &mut [Wide],
        tolerance: f64,
        watch: &SolveWatch<'_>,
    ) -> Result<Uncertainty> {
        let itinerary = match self {
            Self::Trying(itinerary) => itinerary,
            Self::Factored(factors) => {
                return factors.solve(system, values, watch).map(|()| Uncertainty::NONE);
            }
        };
        let (size, mut factored) = (system.leaks.len(), None);
        let is_one_column = system.side == Side::Right
            && values.len() == size
            && values.iter().all(|&value| value > Wide::ZERO);
        let job = |class| SolveJob::Passage(class, is_one_column);
        let iteration = |patience| SubstochasticIteration { system, tolerance, patience, watch };
        let uncertainty = itinerary.follow(system, job, watch, |engine| match engine {
            Engine::Steps { patience } => {
                iterate(values, size, None, |columns| iteration(patience).by_steps(columns))
            }
            Engine::Multilevel(order, moves) => {
                iterate(values, size, Some(&order.members), |columns| {
                    iteration(PASSAGE_PATIENCE).by_levels(order, moves, columns)
                })
            }
            Engine::Elimination(plan) => {
                let mut factors = Factorisation::new(system, plan, watch)?;
                factors.solve(system, values, watch)?;
                factored = Some(factors);
                Ok(Some(Uncertainty::NONE))
            }
        })?;
        factored.into_iter().for_each(|factors| *self = Self::Factored(factors));
        Ok(uncertainty)
    }

    /// The diagonal of A⁻¹, which only elimination gives.
    pub fn diagonal(&mut self, system: System<'_>, watch: &SolveWatch<'_>) -> Result<Vec<Wide>> {
        match self {
            Self::Factored(factors) => factors.diagonal(system, watch),
            Self::Trying(itinerary) => {
                *self = Self::Factored(factors(itinerary, system, Budget::Any, watch)?);
                self.diagonal(system, watch)
            }
        }
    }
}

/// Eliminates a class, if that is within the `budget` and the options.
pub(crate) fn factorise(
    system: System<'_>,
    budget: Budget,
    watch: &SolveWatch<'_>,
) -> Result<Factorisation> {
    factors(&mut Itinerary::unsurveyed(system.chain), system, budget, watch)
}

fn factors(
    itinerary: &mut Itinerary,
    system: System<'_>,
    budget: Budget,
    watch: &SolveWatch<'_>,
) -> Result<Factorisation> {
    let job = |class| SolveJob::Factors(class, budget);
    itinerary.follow(system, job, watch, |engine| match engine {
        Engine::Elimination(plan) => Factorisation::new(system, plan, watch).map(Some),
        _ => Ok(None),
    })
}

/// Hands an iteration each column in `f64`, scaled to about one, with the members in its `order`.
fn iterate(
    values: &mut [Wide],
    size: usize,
    order: Option<&[u32]>,
    iteration: impl FnOnce(&mut [Vec<f64>]) -> Result<Option<Vec<Uncertainty>>>,
) -> Result<Option<Uncertainty>> {
    let width = values.len() / size;
    let at = |place: usize, column: usize| {
        order.map_or(place, |order| order[place] as usize) * width + column
    };
    let largest = |column: usize| {
        values[column..]
            .iter()
            .step_by(width)
            .fold(Wide::ZERO, |most, &value| if value > most { value } else { most })
    };
    let units: Vec<(usize, Wide)> = (0..width)
        .map(|column| (column, largest(column)))
        .filter(|&(_, most)| most > Wide::ZERO)
        .map(|(column, most)| (column, most.magnitude()))
        .collect();
    let scaled = |&(column, unit): &(usize, Wide)| {
        memory::collected((0..size).map(|place| (values[at(place, column)] / unit).to_f64()))
    };
    let mut columns: Vec<Vec<f64>> = units.iter().map(scaled).collect();
    let Some(uncertainties) = iteration(&mut columns)? else { return Ok(None) };

    let mut total = Uncertainty::NONE;
    for (((column, unit), solved), uncertainty) in units.into_iter().zip(columns).zip(uncertainties)
    {
        for (place, value) in solved.into_iter().enumerate() {
            values[at(place, column)] = Wide::from(value) * unit;
        }
        total = total + uncertainty.scaled(unit);
    }
    Ok(Some(total))
}

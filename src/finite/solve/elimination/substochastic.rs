//! Eliminates a substochastic class, and solves with the factors.

use rayon::prelude::*;

use super::equilibrium::one_front;
use super::front::Eliminated;
use super::fronts::Fronts;
use super::gth;
use super::multifrontal::Factored;
use crate::error::Result;
use crate::finite::model::Method;
use crate::finite::solve::problem::{Side, SolveWatch, System};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::{largest_size, vectorised};
use crate::linalg::wide::Wide;
use crate::support::memory;

/// An underflow misplaces at most 5e-324 of a row's weight, which harms an answer by that much,
/// times the steps spent in the class, times the largest answer. This leaves room for very many.
const UNDERFLOW: f64 = 1e-290;

/// An answer of zero may stand for one that underflowed, as long as that is below 1e-300.
const ZERO_COUNTS_AS: f64 = 1e-273;

/// From this many columns on, a dense solve is quicker as a matrix product.
const MANY_COLUMNS: usize = 4;

/// The factors, in `f64` and, once that has not been enough, with a wider exponent.
pub(crate) struct Factorisation {
    plan: Option<Fronts>,
    plain: Factored<f64>,
    /// The most steps that it takes on average to leave, as far as `plain` can tell.
    longest: f64,
    wide: Option<Factored<Wide>>,
}

impl Factorisation {
    /// Follows a `plan` of fronts. Without one, the class is one front.
    pub fn new(system: System<'_>, plan: Option<Fronts>, watch: &SolveWatch<'_>) -> Result<Self> {
        let plain = factor(system, &plan, watch)?;
        let mut steps = system.row_weights();
        solve_one(&plain, &plan, Side::Right, &mut steps);
        Ok(Self { plan, plain, longest: largest_size(&steps), wide: None })
    }

    /// Replaces the right-hand sides, a row of them for each member, by the solutions.
    pub fn solve(
        &mut self,
        system: System<'_>,
        values: &mut [Wide],
        watch: &SolveWatch<'_>,
    ) -> Result<()> {
        let mut plain = memory::collected(values.iter().map(|value| value.to_f64()));
        solve(&self.plain, &self.plan, system, &mut plain, watch)?;
        let nonzero = |&value: &f64| if value == 0.0 { ZERO_COUNTS_AS } else { value };
        let least = plain.iter().map(nonzero).fold(f64::INFINITY, f64::min);
        let at_stake = match system.side {
            Side::Right => largest_size(&plain),
            Side::Left => largest_size(&plain) * system.row_weights().iter().sum::<f64>(),
        };
        if UNDERFLOW * self.longest * (1.0 + at_stake) <= least.min(f64::MAX) {
            values.iter_mut().zip(plain).for_each(|(value, plain)| *value = plain.into());
        } else {
            solve(
                widened(&mut self.wide, system, &self.plan, watch)?,
                &self.plan,
                system,
                values,
                watch,
            )?;
        }
        Ok(())
    }

    /// The diagonal of A⁻¹.
    pub fn diagonal(&mut self, system: System<'_>, watch: &SolveWatch<'_>) -> Result<Vec<Wide>> {
        if UNDERFLOW * self.longest * self.longest <= 1.0 {
            let plain = diagonal(&self.plain, &self.plan, system.leaks.len(), watch)?;
            return Ok(plain.into_iter().map(Wide::from).collect());
        }
        let wide = widened(&mut self.wide, system, &self.plan, watch)?;
        diagonal(wide, &self.plan, system.leaks.len(), watch)
    }
}

fn widened<'a>(
    wide: &'a mut Option<Factored<Wide>>,
    system: System<'_>,
    plan: &Option<Fronts>,
    watch: &SolveWatch<'_>,
) -> Result<&'a Factored<Wide>> {
    let factors = wide.take().map_or_else(|| factor(system, plan, watch), Ok)?;
    Ok(wide.insert(factors))
}

fn factor<T: Scalar>(
    system: System<'_>,
    plan: &Option<Fronts>,
    watch: &SolveWatch<'_>,
) -> Result<Factored<T>> {
    watch.look(Method::Elimination)?;
    if let Some(fronts) = plan {
        return Factored::new(fronts, true, watch);
    }
    let mut columns = one_front(system.chain, watch)?;
    let mut leaks: Vec<T> = system.leaks.iter().map(|&leak| leak.into()).collect();
    gth::eliminate_substochastic(&mut columns, &mut leaks, &|| watch.goes_on());
    watch.check()?;
    Ok(Factored { columns, exits: Vec::new(), corners: Vec::new() })
}

fn solve<T: Scalar>(
    factors: &Factored<T>,
    plan: &Option<Fronts>,
    system: System<'_>,
    values: &mut [T],
    watch: &SolveWatch<'_>,
) -> Result<()> {
    let (side, size) = (system.side, system.leaks.len());
    let width = values.len() / size;
    if width == 1 {
        solve_one(factors, plan, side, values);
    } else if plan.is_none() && side == Side::Right && width >= MANY_COLUMNS {
        Eliminated::of_front(&factors.columns, size, size).solve_many(values);
    } else {
        let solved = |index: usize| {
            let mut column: Vec<T> = values[index..].iter().step_by(width).copied().collect();
            solve_one(factors, plan, side, &mut column);
            watch.look(Method::Elimination).map(|()| column)
        };
        let columns = (0..width).into_par_iter().with_min_len(1 + 10_000 / size).map(solved);
        let columns: Vec<Vec<T>> = columns.collect::<Result<_>>()?;
        for (member, row) in values.chunks_exact_mut(width).enumerate() {
            row.iter_mut().zip(&columns).for_each(|(value, column)| *value = column[member]);
        }
    }
    Ok(())
}

fn solve_one<T: Scalar>(
    factors: &Factored<T>,
    plan: &Option<Fronts>,
    side: Side,
    values: &mut [T],
) {
    let Some(fronts @ Fronts { places, .. }) = plan else {
        let front = Eliminated::of_front(&factors.columns, values.len(), values.len());
        return vectorised(
            #[inline(always)]
            || {
                side.first_half(front, values);
                side.second_half(front, values);
            },
        );
    };
    let mut placed = memory::filled(T::ZERO, values.len() + 1);
    places.iter().zip(&*values).for_each(|(&place, &value)| placed[place as usize] = value);
    let mut local = Vec::new();
    vectorised(
        #[inline(always)]
        || {
            for is_first_half in [true, false] {
                // What is outside has no value and no mass.
                placed[values.len()] = T::ZERO;
                let mut all = factors.fronts(fronts);
                while let Some((front, eliminated)) =
                    if is_first_half { all.next() } else { all.next_back() }
                {
                    let (own, boundary) = (
                        front.pivots.start as usize..front.pivots.end as usize,
                        fronts.boundary(front),
                    );
                    local.clear();
                    local.extend(placed[own.clone()].iter().copied());
                    local.extend(boundary.iter().map(|&later| placed[later as usize]));
                    if is_first_half {
                        side.first_half(eliminated, &mut local);
                        boundary
                            .iter()
                            .zip(&local[own.len()..])
                            .for_each(|(&later, &value)| placed[later as usize] = value);
                    } else {
                        side.second_half(eliminated, &mut local);
                    }
                    placed[own].iter_mut().zip(&local).for_each(|(slot, &value)| *slot = value);
                }
            }
        },
    );
    places.iter().zip(values).for_each(|(&place, value)| *value = placed[place as usize]);
}

impl Side {
    #[inline(always)]
    fn first_half<T: Scalar>(self, front: Eliminated<'_, T>, values: &mut [T]) {
        match self {
            Self::Right => front.gather_rewards(values),
            Self::Left => front.pass_arrivals(values),
        }
    }

    #[inline(always)]
    fn second_half<T: Scalar>(self, front: Eliminated<'_, T>, values: &mut [T]) {
        match self {
            Self::Right => front.settle_values(values),
            Self::Left => front.settle_masses(values, |_| {}),
        }
    }
}

fn diagonal<T: Scalar>(
    factors: &Factored<T>,
    plan: &Option<Fronts>,
    size: usize,
    watch: &SolveWatch<'_>,
) -> Result<Vec<T>> {
    if let Some(fronts) = plan {
        let placed = factors.inverse_diagonal(fronts, watch)?;
        return Ok(fronts.places[..size].iter().map(|&place| placed[place as usize]).collect());
    }
    watch.allow("inverting a dense chain", 3.0 * size_of::<T>() as f64 * (size as f64).powi(2))?;
    watch.look(Method::Elimination)?;
    let mut inverse = memory::filled(T::ZERO, size * size);
    Eliminated::of_front(&factors.columns, size, size).invert(&mut inverse);
    Ok(inverse.into_iter().step_by(size + 1).collect())
}

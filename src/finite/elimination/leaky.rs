//! Eliminates a set of states that the chain leaves in the end, and solves with the factors.

use rayon::prelude::*;

use super::multifrontal::Factored;
use super::{Fronts, one_front};
use crate::error::Result;
use crate::finite::passage::{Leaky, Side};
use crate::finite::solver::{Layout, Watch};
use crate::finite::storage::Sparse;
use crate::linalg::front::Eliminated;
use crate::linalg::vector::vectorised;
use crate::linalg::{gth, scalar::Scalar, wide::Wide};
use crate::support::memory;

/// An underflow misplaces at most 5e-324 of a row's weight, which harms an answer by that much,
/// times the steps spent in the set, times the largest answer. This leaves room for very many.
const UNDERFLOW: f64 = 1e-290;

/// An answer of zero may stand for one that underflowed, as long as that is below 1e-300.
const ZERO_COUNTS_AS: f64 = 1e-273;

/// From this many columns on, a dense solve is quicker as a matrix product.
const MANY_COLUMNS: usize = 4;

/// A sparse plan, with the place in its order of each member.
type Plan = Option<(Fronts, Vec<u32>)>;

/// The factors, in `f64` and, once that has not been enough, with a wider exponent.
pub(in crate::finite) struct Elimination {
    plan: Plan,
    plain: Factored<f64>,
    /// The most steps that it takes on average to leave, as far as `plain` can tell.
    longest: f64,
    wide: Option<Factored<Wide>>,
}

impl Elimination {
    /// Plans for the set's `moves`, copied by `layout`. It keeps one node, for all that is outside.
    pub fn plan(
        set: Leaky<'_>,
        layout: &Layout,
        moves: &Sparse,
        watch: &Watch<'_>,
    ) -> Result<Fronts> {
        let outside = moves.rows() as u32;
        let leaks = (0..).zip(layout.arranged(set.leaks)).filter(|&(_, leak)| leak > 0.0);
        let exits: Vec<_> = leaks.map(|(from, leak)| (from, outside, leak)).collect();
        Fronts::keeping(moves, layout.widest, 1, &exits, watch)
    }

    /// Follows the fronts of a [`plan`](Self::plan) on its layout. Without them the set is one front.
    pub fn new(set: Leaky<'_>, plan: Option<(Fronts, &Layout)>, watch: &Watch<'_>) -> Result<Self> {
        let plan = plan.map(|(fronts, layout)| {
            let places = memory::collected(layout.places.iter().map(|&place| fronts.place(place)));
            (fronts, places)
        });
        let plain = factor(set, &plan, watch)?;
        let mut steps = set.row_weights();
        solve_one(&plain, &plan, Side::Values, &mut steps);
        Ok(Self { plan, plain, longest: largest(&steps), wide: None })
    }

    /// Replaces the right-hand sides, a row of them for each member, by the solutions.
    pub fn solve(
        &mut self,
        set: Leaky<'_>,
        side: Side,
        values: &mut [Wide],
        watch: &Watch<'_>,
    ) -> Result<()> {
        let mut plain = memory::collected(values.iter().map(|value| value.to_f64()));
        solve(&self.plain, &self.plan, side, &mut plain, set.leaks.len());
        let nonzero = |&value: &f64| if value == 0.0 { ZERO_COUNTS_AS } else { value };
        let least = plain.iter().map(nonzero).fold(f64::INFINITY, f64::min);
        let at_stake = match side {
            Side::Values => largest(&plain),
            Side::Visits => largest(&plain) * set.row_weights().iter().sum::<f64>(),
        };
        if UNDERFLOW * self.longest * (1.0 + at_stake) <= least.min(f64::MAX) {
            values.iter_mut().zip(plain).for_each(|(value, plain)| *value = plain.into());
        } else {
            self.widen(set, watch)?;
            self.wide
                .iter()
                .for_each(|wide| solve(wide, &self.plan, side, values, set.leaks.len()));
        }
        Ok(())
    }

    /// The diagonal of A⁻¹.
    pub fn diagonal(&mut self, set: Leaky<'_>, watch: &Watch<'_>) -> Result<Vec<Wide>> {
        if UNDERFLOW * self.longest * self.longest <= 1.0 {
            let plain = diagonal(&self.plain, &self.plan, set.leaks.len())?;
            return Ok(plain.into_iter().map(Wide::from).collect());
        }
        self.widen(set, watch)?;
        diagonal(self.wide.as_ref().expect("it was just made"), &self.plan, set.leaks.len())
    }

    fn widen(&mut self, set: Leaky<'_>, watch: &Watch<'_>) -> Result<()> {
        if self.wide.is_none() {
            self.wide = Some(factor(set, &self.plan, watch)?);
        }
        Ok(())
    }
}

/// The largest of some values that are not negative, or NaN if there is one.
fn largest(values: &[f64]) -> f64 {
    f64::from_bits(values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0))
}

fn factor<T: Scalar>(set: Leaky<'_>, plan: &Plan, watch: &Watch<'_>) -> Result<Factored<T>> {
    if let Some((fronts, _)) = plan {
        return Factored::new(fronts, true, watch);
    }
    let mut columns = one_front(set.chain, watch)?;
    let mut leaks: Vec<T> = set.leaks.iter().map(|&leak| leak.into()).collect();
    gth::eliminate_leaky(&mut columns, &mut leaks);
    Ok(Factored { columns, exits: Vec::new(), corners: Vec::new() })
}

fn solve<T: Scalar>(factors: &Factored<T>, plan: &Plan, side: Side, values: &mut [T], size: usize) {
    let width = values.len() / size;
    if width == 1 {
        return solve_one(factors, plan, side, values);
    } else if plan.is_none() && side == Side::Values && width >= MANY_COLUMNS {
        return Eliminated::of_front(&factors.columns, size, size).solve_many(values);
    }
    let solved = |index: usize| {
        let mut column: Vec<T> = values[index..].iter().step_by(width).copied().collect();
        solve_one(factors, plan, side, &mut column);
        column
    };
    let columns: Vec<Vec<T>> =
        (0..width).into_par_iter().with_min_len(1 + 10_000 / size).map(solved).collect();
    for (member, row) in values.chunks_exact_mut(width).enumerate() {
        row.iter_mut().zip(&columns).for_each(|(value, column)| *value = column[member]);
    }
}

fn solve_one<T: Scalar>(factors: &Factored<T>, plan: &Plan, side: Side, values: &mut [T]) {
    let Some((fronts, places)) = plan else {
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
            Self::Values => front.gather_rewards(values),
            Self::Visits => front.pass_arrivals(values),
        }
    }

    #[inline(always)]
    fn second_half<T: Scalar>(self, front: Eliminated<'_, T>, values: &mut [T]) {
        match self {
            Self::Values => front.settle_values(values),
            Self::Visits => front.settle_masses(values, |_| {}),
        }
    }
}

fn diagonal<T: Scalar>(factors: &Factored<T>, plan: &Plan, size: usize) -> Result<Vec<T>> {
    if let Some((fronts, places)) = plan {
        let placed = factors.inverse_diagonal(fronts);
        return Ok(places.iter().map(|&place| placed[place as usize]).collect());
    }
    memory::check("inverting a dense chain", 3.0 * size_of::<T>() as f64 * (size as f64).powi(2))?;
    let mut inverse = memory::filled(T::ZERO, size * size);
    Eliminated::of_front(&factors.columns, size, size).invert(&mut inverse);
    Ok(inverse.into_iter().step_by(size + 1).collect())
}

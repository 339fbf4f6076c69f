//! The factors of a system's matrix, as one front or as a tree of them, and the solves with them.

use std::sync::Arc;

use super::front::{Eliminated, Substitution};
use super::fronts::{Front, Fronts};
use super::gth::{self, GoesOn, LARGE};
use super::multifrontal::EliminatedTree;
use crate::error::Result;
use crate::finite::model::{Method, Subchain, WORTH_THREADS};
use crate::finite::solve::problem::{ITEMS_A_LOOK, Side, SolveWatch, System};
use crate::linalg::product::MatMut;
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::{largest_size, vectorised};
use crate::support::{memory, parallel};

/// From this many columns on, a dense solve is quicker as a matrix product.
const MANY_COLUMNS: usize = 4;

/// One node, the *ground*, is no pivot, and solutions are zero there. It is the outside of a
/// substochastic class, and in a stochastic one the last member, which has nowhere left to go.
pub(crate) struct Factors<T> {
    /// Without a plan of fronts, the class is one.
    pub(super) plan: Option<Arc<Fronts>>,
    size: usize,
    /// The ground's place, which is after every pivot's.
    ground: usize,
    columns: Vec<T>,
    /// Kept only for a substochastic class with a plan.
    exits: Vec<T>,
}

impl<T: Scalar> Factors<T> {
    pub fn new(
        system: System<'_>,
        plan: Option<Arc<Fronts>>,
        watch: &SolveWatch<'_>,
    ) -> Result<Self> {
        watch.look(Method::Elimination)?;
        let (size, leaks) = (system.chain.len(), system.leaks);
        let Some(fronts) = &plan else {
            let factors =
                Self::dense(one_front(system.chain, watch)?, size, leaks, &|| watch.goes_on());
            return watch.check().map(|()| factors);
        };
        let EliminatedTree { columns, exits, .. } =
            EliminatedTree::new(fronts, !leaks.is_empty(), watch)?;
        Ok(Self { plan, size, ground: size - usize::from(leaks.is_empty()), columns, exits })
    }

    /// Eliminates all of a `front`. Its `leaks` are as a [`System`] has them.
    pub fn dense(mut front: Vec<T>, size: usize, leaks: &[f64], goes_on: GoesOn) -> Self {
        if leaks.is_empty() {
            gth::eliminate(&mut front, size, size, goes_on);
        } else {
            let mut leaks: Vec<T> = leaks.iter().map(|&leak| leak.into()).collect();
            let block = MatMut::from_row_major_slice_mut(&mut front, size, size);
            gth::eliminate_all(block, &mut leaks, goes_on);
        }
        let ground = size - usize::from(leaks.is_empty());
        Self { plan: None, size, ground, columns: front, exits: Vec::new() }
    }

    /// Masses that balance the weights of a stochastic class. `note_flow` sees the flow into each pivot.
    pub fn balance(&self, mut note_flow: impl FnMut(T)) -> Vec<T> {
        let mut masses = memory::filled(T::ZERO, self.size);
        masses[self.ground] = T::from(self.plan.as_ref().map_or(1.0, |plan| plan.lift));
        self.sweep(Substitution::Back, Side::Left, &mut masses, &mut note_flow);
        self.by_member(masses)
    }

    /// Replaces the right-hand sides, a row of them for each member, by the solutions.
    pub fn solve(&self, side: Side, values: &mut [T], watch: &SolveWatch<'_>) -> Result<()> {
        let width = values.len() / self.size;
        if width == 1 {
            self.solve_one(side, values);
        } else if self.plan.is_none() && side == Side::Right && width >= MANY_COLUMNS {
            self.only_front().solve_many(values);
        } else {
            let solved = |index: usize| {
                watch.look(Method::Elimination)?;
                let mut column: Vec<T> = values[index..].iter().step_by(width).copied().collect();
                self.solve_one(side, &mut column);
                Ok(column)
            };
            let together = 1 + 10_000 / self.size;
            let run = |first| (first..width.min(first + together)).map(solved).collect::<Vec<_>>();
            let columns = parallel::map((0..width).step_by(together), run).into_iter().flatten();
            let columns: Vec<Vec<T>> = columns.collect::<Result<_>>()?;
            for (member, row) in values.chunks_exact_mut(width).enumerate() {
                row.iter_mut().zip(&columns).for_each(|(value, column)| *value = column[member]);
            }
        }
        Ok(())
    }

    pub fn solve_one(&self, side: Side, values: &mut [T]) {
        let solve = |placed: &mut [T]| {
            self.sweep(Substitution::Forward, side, placed, &mut drop);
            placed[self.ground..].fill(T::ZERO);
            self.sweep(Substitution::Back, side, placed, &mut drop);
        };
        let Some(Fronts { places, .. }) = self.plan.as_deref() else { return solve(values) };
        let mut placed = memory::filled(T::ZERO, places.len());
        places.iter().zip(&*values).for_each(|(&place, &value)| placed[place as usize] = value);
        solve(&mut placed);
        places.iter().zip(values).for_each(|(&place, value)| *value = placed[place as usize]);
    }

    /// Takes one `half` of a solve through all the fronts. The `values` are by place.
    #[inline(never)]
    fn sweep(
        &self,
        half: Substitution,
        side: Side,
        values: &mut [T],
        mut note_flow: &mut dyn FnMut(T),
    ) {
        let is_forward = half == Substitution::Forward;
        vectorised(
            #[inline(always)]
            || {
                let Some(plan) = &self.plan else {
                    return self.only_front().substitute(half, side, values, note_flow);
                };
                let (mut fronts, mut local) = (plan.fronts.iter(), Vec::new());
                while let Some(front) = if is_forward { fronts.next() } else { fronts.next_back() }
                {
                    let own = front.pivots.start as usize..front.pivots.end as usize;
                    let boundary = plan.boundary(front).iter().map(|&later| later as usize);
                    local.clear();
                    local.extend(values[own.clone()].iter().copied());
                    local.extend(boundary.clone().map(|later| values[later]));
                    self.front(front).substitute(half, side, &mut local, &mut note_flow);
                    if is_forward {
                        boundary
                            .zip(&local[own.len()..])
                            .for_each(|(later, &sum)| values[later] = sum);
                    }
                    values[own].iter_mut().zip(&local).for_each(|(slot, &value)| *slot = value);
                }
            },
        );
    }

    /// The diagonal of A⁻¹. Each front needs the inverse only on its parent's states.
    pub fn diagonal(&self, watch: &SolveWatch<'_>) -> Result<Vec<T>> {
        let Some(plan) = &self.plan else {
            let size = self.size;
            watch.allow(
                "inverting a dense chain",
                3.0 * size_of::<T>() as f64 * (size as f64).powi(2),
            )?;
            watch.look(Method::Elimination)?;
            return Ok(self.only_front().inverse(&[]).into_iter().step_by(size + 1).collect());
        };
        let mut diagonal = memory::filled(T::ZERO, self.size);
        let mut corners = vec![Vec::new(); plan.fronts.len()];
        for (index, front) in plan.fronts.iter().enumerate().rev() {
            let size = front.size();
            if size >= LARGE || index.is_multiple_of(ITEMS_A_LOOK) {
                watch.look(Method::Elimination)?;
            }
            let inverse = self.front(front).inverse(&std::mem::take(&mut corners[index]));
            for (place, &entry) in front.pivots.clone().zip(inverse.iter().step_by(size + 1)) {
                diagonal[place as usize] = entry;
            }
            for child in plan.siblings(front.first_child) {
                let boundary = plan.boundary(&plan.fronts[child]).iter();
                let rows: Vec<usize> = boundary.map(|&state| plan.row_of(front, state)).collect();
                let row = |&i: &usize| rows.iter().map(move |&j| i * size + j);
                corners[child] = rows.iter().flat_map(row).map(|at| inverse[at]).collect();
            }
        }
        Ok(self.by_member(diagonal))
    }

    #[inline(always)]
    fn only_front(&self) -> Eliminated<'_, T> {
        Eliminated::of_front(&self.columns, self.size, self.ground)
    }

    #[inline(always)]
    fn front(&self, front: &Front) -> Eliminated<'_, T> {
        let (columns, size) = (&self.columns[front.columns()], front.size());
        if front.pivots.end as usize > self.ground {
            return Eliminated::of_front(columns, size, size - 1);
        }
        let exits = self.exits.get(front.exits()).unwrap_or_default();
        Eliminated::of_parts(columns, exits, size, front.pivots.len())
    }

    fn by_member(&self, placed: Vec<T>) -> Vec<T> {
        let Some(plan) = &self.plan else { return placed };
        memory::collected(plan.places[..self.size].iter().map(|&place| placed[place as usize]))
    }
}

impl Factors<f64> {
    /// A bound on the mean steps from any member of a stochastic `system` to the ground, if there is a plan.
    pub fn longest_way(&self, system: System<'_>) -> f64 {
        let Some(plan) = self.plan.as_deref() else { return f64::INFINITY };
        let mut steps = memory::filled(0.0, self.size);
        (plan.places.iter().enumerate())
            .for_each(|(member, &place)| steps[place as usize] = plan.lift * system.total(member));
        self.sweep(Substitution::Forward, Side::Right, &mut steps, &mut drop);
        steps[self.ground] = 0.0;
        // With no exits kept, this gives the steps until each front is left.
        self.sweep(Substitution::Back, Side::Right, &mut steps, &mut drop);
        let mut longest = vec![0.0; plan.fronts.len()];
        for (index, front) in plan.fronts.iter().enumerate().rev() {
            let own = largest_size(&steps[front.pivots.start as usize..front.pivots.end as usize]);
            longest[index] = own + longest.get(front.parent as usize).unwrap_or(&0.0);
        }
        largest_size(&longest)
    }
}

/// The weights among the members, as a dense matrix.
pub(crate) fn one_front<T: Scalar>(chain: Subchain<'_>, watch: &SolveWatch<'_>) -> Result<Vec<T>> {
    let size = chain.len();
    watch.allow("dense elimination", size_of::<T>() as f64 * (size as f64).powi(2))?;
    let mut front = memory::filled(T::ZERO, size * size);
    let fill = |(member, row): (usize, &mut [T])| {
        let Some(dense) = chain.weights.dense() else {
            return chain.for_each(member, |to, weight| row[to] = row[to] + weight.into());
        };
        let weights = &dense[chain.node(member) * chain.weights.states..];
        match chain.part {
            None => row.iter_mut().zip(weights).for_each(|(entry, &weight)| *entry = weight.into()),
            Some(part) => row
                .iter_mut()
                .zip(part.members)
                .for_each(|(entry, &to)| *entry = weights[to as usize].into()),
        }
    };
    if front.len() < WORTH_THREADS {
        front.chunks_exact_mut(size).enumerate().for_each(fill);
    } else {
        parallel::for_each(front.chunks_exact_mut(size).enumerate(), fill);
    }
    Ok(front)
}

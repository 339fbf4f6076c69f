//! Carries out a planned sparse elimination on the dense kernel, with subtrees on threads.

use std::sync::Mutex;

use rayon::prelude::*;

use super::front::{self, Eliminated};
use super::fronts::{Front, Fronts, NONE};
use super::gth::{self, LARGE};
use crate::error::Result;
use crate::finite::model::Method;
use crate::finite::solve::problem::{ITEMS_A_LOOK, SolveWatch};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::vectorised;
use crate::support::memory;

/// Stored numbers below which the tree is not worth a second thread.
const TREE_WORTH_THREADS: usize = 1 << 15;

const NO_PANIC: &str = "no holder of the lock panics";

/// What the threads share about one front.
struct FrontSlot<'a, T> {
    /// Where the columns of its pivots are kept for substitution.
    columns: &'a mut [T],
    /// Where the rest of their rows are kept, if they are wanted.
    exits: &'a mut [T],
    /// The whole front after elimination, until its parent has taken the corner.
    eliminated: Vec<T>,
    children_left: usize,
}

/// What an elimination leaves, front after front.
pub(crate) struct Factored<T> {
    pub(super) columns: Vec<T>,
    /// Empty unless they were asked for.
    pub(super) exits: Vec<T>,
    /// The fronts that no other takes over and that touch kept nodes, whole, with their numbers.
    pub corners: Vec<(usize, Vec<T>)>,
}

fn stored(front: &Front) -> usize {
    front.size() * front.pivots.len()
}

fn stored_exits(front: &Front) -> usize {
    (front.size() - front.pivots.len()) * front.pivots.len()
}

impl<T: Scalar> Factored<T> {
    pub fn new(plan: &Fronts, with_exits: bool, watch: &SolveWatch<'_>) -> Result<Self> {
        let exits_of = |front: &Front| if with_exits { stored_exits(front) } else { 0 };
        let length: usize = plan.fronts.iter().map(stored).sum();
        let exits_length: usize = plan.fronts.iter().map(exits_of).sum();
        let largest = plan.fronts.iter().map(Front::size).max().unwrap_or(0) as f64;
        let numbers = (length + exits_length) as f64 + 3.0 * largest * largest;
        watch.allow("sparse elimination", size_of::<T>() as f64 * numbers + plan.bytes())?;
        let [mut columns, mut exits] =
            [length, exits_length].map(|length| memory::filled(T::ZERO, length));

        let (mut columns_left, mut exits_left) = (&mut columns[..], &mut exits[..]);
        let slots: Vec<Mutex<FrontSlot<T>>> = (plan.fronts.iter())
            .map(|front| FrontSlot {
                columns: columns_left.split_off_mut(..stored(front)).expect("the lengths add up"),
                exits: exits_left.split_off_mut(..exits_of(front)).expect("the lengths add up"),
                eliminated: Vec::new(),
                children_left: plan.siblings(front.first_child).count(),
            })
            .map(Mutex::new)
            .collect();
        let climb_if_leaf = |(index, front): (usize, &Front)| {
            if front.first_child == NONE {
                climb(plan, &slots, index, watch);
            }
        };
        if length < TREE_WORTH_THREADS {
            plan.fronts.iter().enumerate().for_each(climb_if_leaf);
        } else {
            plan.fronts.par_iter().enumerate().with_max_len(1 << 12).for_each(climb_if_leaf);
        }
        watch.check()?;
        let untaken = slots.into_iter().map(|slot| slot.into_inner().expect(NO_PANIC).eliminated);
        let corners = untaken.enumerate().filter(|(_, front)| !front.is_empty()).collect();
        Ok(Self { columns, exits, corners })
    }

    /// The fronts in the order of elimination. The exits must have been kept.
    pub(super) fn fronts<'a>(&'a self, plan: &'a Fronts) -> FrontSweep<'a, T> {
        FrontSweep { fronts: plan.fronts.iter(), columns: &self.columns, exits: &self.exits }
    }

    /// The diagonal of A⁻¹, by place. Each front needs the inverse only on its parent's states.
    pub(super) fn inverse_diagonal(&self, plan: &Fronts, watch: &SolveWatch<'_>) -> Result<Vec<T>> {
        let mut diagonal = memory::filled(T::ZERO, plan.places.len());
        let mut inherited = vec![Vec::new(); plan.fronts.len()];
        for (index, (front, eliminated)) in
            (0..plan.fronts.len()).rev().zip(self.fronts(plan).rev())
        {
            let (size, pivots) = (front.size(), front.pivots.len());
            if size >= LARGE || index.is_multiple_of(ITEMS_A_LOOK) {
                watch.look(Method::Elimination)?;
            }
            let (mut inverse, corner) =
                (memory::filled(T::ZERO, size * size), std::mem::take(&mut inherited[index]));
            for (row, known) in inverse
                .chunks_exact_mut(size)
                .skip(pivots)
                .zip(corner.chunks_exact((size - pivots).max(1)))
            {
                row[pivots..].copy_from_slice(known);
            }
            eliminated.invert(&mut inverse);
            front
                .pivots
                .clone()
                .enumerate()
                .for_each(|(k, place)| diagonal[place as usize] = inverse[k * (size + 1)]);
            for child in plan.siblings(front.first_child) {
                let boundary = plan.boundary(&plan.fronts[child]).iter();
                let rows: Vec<usize> = boundary.map(|&state| row_of(plan, front, state)).collect();
                let row = |&i: &usize| rows.iter().map(move |&j| i * size + j);
                inherited[child] = rows.iter().flat_map(row).map(|at| inverse[at]).collect();
            }
        }
        Ok(diagonal)
    }
}

/// Each front with its factors, from either end.
pub(super) struct FrontSweep<'a, T> {
    fronts: std::slice::Iter<'a, Front>,
    columns: &'a [T],
    exits: &'a [T],
}

impl<'a, T: Scalar> Iterator for FrontSweep<'a, T> {
    type Item = (&'a Front, Eliminated<'a, T>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let front = self.fronts.next()?;
        let columns = self.columns.split_off(..stored(front))?;
        let exits = self.exits.split_off(..stored_exits(front))?;
        Some((front, Eliminated::of_parts(columns, exits, front.size(), front.pivots.len())))
    }
}

impl<T: Scalar> DoubleEndedIterator for FrontSweep<'_, T> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<Self::Item> {
        let front = self.fronts.next_back()?;
        let columns = self.columns.split_off(self.columns.len() - stored(front)..)?;
        let exits = self.exits.split_off(self.exits.len() - stored_exits(front)..)?;
        Some((front, Eliminated::of_parts(columns, exits, front.size(), front.pivots.len())))
    }
}

/// Numbers that balance the weights, for the caller's states.
pub(super) fn balance_fronts<T: Scalar>(
    plan: &Fronts,
    watch: &SolveWatch<'_>,
    mut note_flow: impl FnMut(T),
) -> Result<Vec<T>> {
    let columns = Factored::new(plan, false, watch)?.columns;
    let mut masses = memory::filled(T::ZERO, plan.places.len());
    let (mut local, mut unread) = (Vec::new(), &columns[..]);
    vectorised(
        #[inline(always)]
        || {
            for front in plan.fronts.iter().rev() {
                let pivots = front.pivots.len();
                local.clear();
                local.resize(pivots, T::ZERO);
                local.extend(plan.boundary(front).iter().map(|&later| masses[later as usize]));
                let (earlier, columns) = unread.split_at(unread.len() - stored(front));
                front::balance(columns, pivots, &mut local, &mut note_flow);
                masses[front.pivots.start as usize..][..pivots].copy_from_slice(&local[..pivots]);
                unread = earlier;
            }
        },
    );
    Ok(memory::collected(plan.places.iter().map(|&place| masses[place as usize])))
}

/// Eliminates a leaf, and each ancestor of which it completes the last child.
fn climb<T: Scalar>(
    plan: &Fronts,
    slots: &[Mutex<FrontSlot<'_, T>>],
    mut index: usize,
    watch: &SolveWatch<'_>,
) {
    let slot = |index: usize| slots[index].lock().expect(NO_PANIC);
    let mut rows = Vec::new();
    let goes_on = || watch.goes_on();
    while watch.check().is_ok() && (!index.is_multiple_of(ITEMS_A_LOOK) || goes_on()) {
        let front = &plan.fronts[index];
        let (size, pivots) = (front.size(), front.pivots.len());
        let mut matrix = own_weights(plan, front);
        for child in plan.siblings(front.first_child) {
            let eliminated = std::mem::take(&mut slot(child).eliminated);
            rows.clear();
            let boundary = plan.boundary(&plan.fronts[child]);
            rows.extend(boundary.iter().map(|&state| row_of(plan, front, state)));
            add_corner(&mut matrix, size, &eliminated, plan.fronts[child].size(), &rows);
        }
        gth::eliminate(&mut matrix, size, pivots, &goes_on);

        let mut own = slot(index);
        for (kept, row) in own.columns.chunks_exact_mut(pivots).zip(matrix.chunks_exact(size)) {
            kept.iter_mut().zip(row).for_each(|(kept, &entry)| *kept = entry);
        }
        if size > pivots {
            for (kept, row) in
                own.exits.chunks_exact_mut(size - pivots).zip(matrix.chunks_exact(size))
            {
                kept.iter_mut().zip(&row[pivots..]).for_each(|(kept, &entry)| *kept = entry);
            }
            own.eliminated = matrix;
        }
        if front.parent == NONE {
            return;
        }
        drop(own);
        index = front.parent as usize;
        let mut parent = slot(index);
        parent.children_left -= 1;
        if parent.children_left > 0 {
            return;
        }
    }
}

#[inline]
fn row_of(plan: &Fronts, front: &Front, state: u32) -> usize {
    if state < front.pivots.end {
        (state - front.pivots.start) as usize
    } else {
        front.pivots.len() + plan.boundary(front).partition_point(|&other| other < state)
    }
}

/// The front with only the chain's own weights to and from its pivots.
fn own_weights<T: Scalar>(plan: &Fronts, front: &Front) -> Vec<T> {
    let size = front.size();
    let mut matrix = memory::filled(T::ZERO, size * size);
    for (row, pivot) in front.pivots.clone().enumerate() {
        for link in plan.links(pivot) {
            let other = row_of(plan, front, link.later);
            let index = if link.outgoing { row * size + other } else { other * size + row };
            matrix[index] = matrix[index] + link.weight.into();
        }
    }
    matrix
}

/// Adds the lower right corner of a child to the `rows`, and the same columns, of its parent.
fn add_corner<T: Scalar>(
    parent: &mut [T],
    size: usize,
    child: &[T],
    child_size: usize,
    rows: &[usize],
) {
    let pivots = child_size - rows.len();
    for (source, &row) in child.chunks_exact(child_size).skip(pivots).zip(rows) {
        let destination = &mut parent[row * size..][..size];
        for (&weight, &column) in source[pivots..].iter().zip(rows) {
            destination[column] = destination[column] + weight;
        }
    }
}

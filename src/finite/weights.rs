//! One view of any chain's rows, so that each analysis is compiled once, in this crate.

use super::matrix::TransitionMatrix;
use super::storage::{Entries, Sparse, StoredMatrix};
use crate::support::memory::prefetch;

/// The part of [`TransitionMatrix`] that can sit behind `dyn`.
pub(super) trait Rows: Sync {
    fn row(&self, from: usize, visit: &mut dyn FnMut(usize, f64));
}

impl<M: TransitionMatrix> Rows for M {
    fn row(&self, from: usize, visit: &mut dyn FnMut(usize, f64)) {
        self.transitions(from, visit);
    }
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Stored(&'a StoredMatrix),
    Computed(&'a dyn Rows),
}

/// A checked chain as weights between *nodes*: its states, then its hubs.
#[derive(Clone, Copy)]
pub(super) struct Weights<'a> {
    pub source: Source<'a>,
    pub states: usize,
    /// The sum of each node's weights, between 0.5 and 1e31.
    pub totals: &'a [f64],
    /// The number of positive weights.
    pub entries: usize,
}

impl<'a> Weights<'a> {
    pub fn nodes(&self) -> usize {
        self.totals.len()
    }

    /// Visits the positive weights out of a node.
    #[inline(always)]
    pub fn for_each(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
        match self.source {
            Source::Stored(matrix) => matrix.for_each(from, visit),
            Source::Computed(rows) => rows.row(from, &mut |to, weight| {
                if weight > 0.0 {
                    visit(to, weight);
                }
            }),
        }
    }

    /// Visits the nodes that one leads to.
    #[inline(always)]
    pub fn for_each_target(&self, from: usize, mut visit: impl FnMut(usize)) {
        match self.sparse() {
            Some(sparse) => {
                sparse.targets[sparse.span(from)].iter().for_each(|&to| visit(to as usize))
            }
            None => self.for_each(from, |to, _| visit(to)),
        }
    }

    /// Visits the probabilities out of a state, following hubs through to real states.
    pub fn for_each_probability(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
        self.for_each(from, |to, weight| {
            let probability = weight / self.totals[from];
            if to < self.states {
                visit(to, probability);
            } else {
                let share = probability / self.totals[to];
                self.for_each(to, |to, weight| visit(to, share * weight));
            }
        });
    }

    #[inline(always)]
    pub fn sparse(&self) -> Option<&'a Sparse> {
        match self.source {
            Source::Stored(StoredMatrix { entries: Entries::Sparse(sparse), .. }) => Some(sparse),
            _ => None,
        }
    }

    /// The row-major weights, if that is how they are stored.
    pub fn dense(&self) -> Option<&'a [f64]> {
        match self.source {
            Source::Stored(StoredMatrix { entries: Entries::Dense(weights), .. }) => Some(weights),
            _ => None,
        }
    }
}

/// A whole chain, or some of its nodes with the moves among them. Its nodes are its *members*.
#[derive(Clone, Copy)]
pub(super) struct Subchain<'a> {
    pub weights: Weights<'a>,
    /// `None` for the whole chain.
    pub part: Option<Part<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    /// Ascending.
    pub members: &'a [u32],
    /// Each node's position in a list of all, in which the members come together from `first` on.
    pub positions: &'a [u32],
    pub first: u32,
    /// Whether the members are known all to reach each other.
    pub is_class: bool,
}

impl Subchain<'_> {
    pub fn len(&self) -> usize {
        self.part.map_or(self.weights.nodes(), |part| part.members.len())
    }

    /// The chain's number for a member.
    #[inline(always)]
    pub fn node(&self, member: usize) -> usize {
        self.part.map_or(member, |part| part.members[member] as usize)
    }

    #[inline(always)]
    fn member(&self, node: usize) -> Option<usize> {
        let Some(part) = self.part else { return Some(node) };
        let member = part.positions[node].wrapping_sub(part.first) as usize;
        (member < part.members.len()).then_some(member)
    }

    /// Visits the weights from a member to the others. Staying put has no bearing on the flows.
    #[inline(always)]
    pub fn for_each(&self, member: usize, mut visit: impl FnMut(usize, f64)) {
        self.weights.for_each(
            self.node(member),
            #[inline(always)]
            |to, weight| {
                if let Some(to) = self.member(to).filter(|&to| to != member) {
                    visit(to, weight);
                }
            },
        );
    }

    /// Visits the members that one leads to, itself included, without reading the weights.
    #[inline(always)]
    pub fn for_each_target(&self, member: usize, mut visit: impl FnMut(usize)) {
        self.weights.for_each_target(self.node(member), |to| {
            self.member(to).into_iter().for_each(&mut visit)
        });
    }

    /// Asks for what reading a `far` row needs first, and for what a `near` one needs next.
    #[inline(always)]
    pub fn prefetch(&self, far: usize, near: usize, with_weights: bool) {
        if let Some(sparse) = self.weights.sparse() {
            let start = sparse.starts[self.node(near)];
            prefetch(&sparse.starts, self.node(far));
            prefetch(&sparse.targets, start);
            if with_weights {
                prefetch(&sparse.weights, start);
                prefetch(&sparse.weights, start + 4);
            }
        }
    }

    /// Asks for the `values` of the members that one leads to.
    #[inline(always)]
    pub fn prefetch_at_targets<T>(&self, member: usize, values: &[T]) {
        if self.weights.sparse().is_some() {
            self.for_each_target(member, |to| prefetch(values, to));
        }
    }

    /// How many members are states. The hubs come after them.
    pub fn states(&self) -> usize {
        let states = self.weights.states;
        self.part
            .map_or(states, |part| part.members.partition_point(|&node| (node as usize) < states))
    }

    /// Puts the members' values at their states, and `elsewhere` at the others.
    pub fn spread(&self, mut values: Vec<f64>, elsewhere: f64) -> Vec<f64> {
        values.truncate(self.states());
        let Some(part) = self.part else { return values };
        let mut all = vec![elsewhere; self.weights.states];
        part.members.iter().zip(values).for_each(|(&state, value)| all[state as usize] = value);
        all
    }
}

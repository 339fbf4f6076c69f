//! One view of any chain's rows, so that each analysis is compiled once, in this crate.

use super::check;
use super::matrix::TransitionMatrix;
use super::sparse::Sparse;
use super::stored::{StoredEntries, StoredMatrix};
use crate::error::{Error, Place, Result};
use crate::linalg::double::Double;
use crate::linalg::scalar::Scalar;
use crate::linalg::wide::Wide;
use crate::support::memory::{self, prefetch};

/// The part of [`TransitionMatrix`] that can sit behind `dyn`.
pub(crate) trait RowSource: Sync {
    fn row(&self, from: usize, visit: &mut dyn FnMut(usize, f64));

    /// Adds a `mass` times each weight of a row to its target's `inflows`, with no dynamic call for each.
    fn add_flows(&self, from: usize, mass: f64, inflows: &mut [Double]);

    fn step(&self, current: &[f64], next: &mut [f64]);

    fn step_back(&self, values: &[f64], means: &mut [f64]);
}

impl<M: TransitionMatrix> RowSource for M {
    fn row(&self, from: usize, visit: &mut dyn FnMut(usize, f64)) {
        self.transitions(from, visit);
    }

    fn add_flows(&self, from: usize, mass: f64, inflows: &mut [Double]) {
        self.transitions(from, move |to, weight| {
            if weight > 0.0 {
                inflows[to].accumulate(mass * weight);
            }
        });
    }

    fn step(&self, current: &[f64], next: &mut [f64]) {
        self.push(current, next);
    }

    fn step_back(&self, values: &[f64], means: &mut [f64]) {
        self.average(values, means);
    }
}

#[derive(Clone, Copy)]
pub(crate) enum WeightSource<'a> {
    Stored(&'a StoredMatrix),
    Computed(&'a dyn RowSource),
}

/// A checked chain as weights between *nodes*: its states, then its hubs.
#[derive(Clone, Copy)]
pub(crate) struct Weights<'a> {
    pub source: WeightSource<'a>,
    pub states: usize,
    /// The sum of each node's weights, between 0.5 and 1e31.
    pub totals: &'a [f64],
    /// The number of positive weights.
    pub entries: usize,
}

impl<'a> Weights<'a> {
    #[inline]
    pub fn of(matrix: &'a StoredMatrix) -> Self {
        let (states, totals) = (matrix.states(), &matrix.totals);
        Self { source: WeightSource::Stored(matrix), states, totals, entries: matrix.positive }
    }

    pub fn nodes(&self) -> usize {
        self.totals.len()
    }

    /// Visits the positive weights out of a node.
    #[inline(always)]
    pub fn for_each(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
        match self.source {
            WeightSource::Stored(matrix) => matrix.for_each(from, visit),
            WeightSource::Computed(rows) => rows.row(from, &mut |to, weight| {
                if weight > 0.0 {
                    visit(to, weight);
                }
            }),
        }
    }

    /// The weight from a node straight back to itself.
    pub fn self_loop(&self, node: usize) -> f64 {
        let mut total = 0.0;
        self.for_each(node, |to, weight| total += if to == node { weight } else { 0.0 });
        total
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

    /// Visits the parts of a `mass` at a node that move on to others, with no underflow.
    #[inline]
    pub fn for_each_flow(&self, from: usize, mass: Wide, mut visit: impl FnMut(usize, Wide)) {
        let per_weight = mass / self.totals[from].into();
        self.for_each(from, |to, weight| visit(to, per_weight * weight.into()));
    }

    /// The `masses` of the states, followed by what a step takes from them through each hub.
    pub fn with_hub_masses(&self, masses: &[Wide]) -> Vec<Wide> {
        let mut all = masses[..self.states].to_vec();
        all.resize(self.nodes(), Wide::ZERO);
        for from in (0..self.states).filter(|_| self.nodes() > self.states) {
            self.for_each_flow(from, masses[from], |to, flow| {
                if to >= self.states {
                    all[to] = all[to] + flow;
                }
            });
        }
        all
    }

    /// The number of entries once each hub is written out in every row that leads to it.
    pub fn entries_without_hubs(&self) -> f64 {
        let (mut widths, mut entries) =
            (vec![0.0; self.nodes() - self.states], self.entries as f64);
        for (hub, width) in (self.states..).zip(&mut widths) {
            self.for_each_target(hub, |_| *width += 1.0);
        }
        let width = |to: usize| to.checked_sub(self.states).map_or(0.0, |hub| widths[hub]);
        for from in (0..self.states).filter(|_| !widths.is_empty()) {
            self.for_each_target(from, |to| entries += width(to));
        }
        entries
    }

    /// The full transition matrix, row by row.
    pub fn probabilities(&self) -> Result<Vec<f64>> {
        let mut all = memory::try_zeros("a dense matrix", self.states.saturating_pow(2))?;
        for (from, row) in all.chunks_exact_mut(self.states).enumerate() {
            match self.dense() {
                Some(dense) => {
                    let (weights, total) = (&dense[from * self.states..], self.totals[from]);
                    row.iter_mut().zip(weights).for_each(|(entry, weight)| *entry = weight / total);
                }
                None => self.for_each_probability(from, |to, probability| row[to] += probability),
            }
        }
        Ok(all)
    }

    /// Whether each node is one of `states`, which are called `what` and must not be empty.
    pub fn marked(&self, states: &[usize], what: &'static str) -> Result<Vec<bool>> {
        if states.is_empty() {
            return Err(Error::Empty { what });
        }
        let mut marks = vec![false; self.nodes()];
        for (index, &state) in states.iter().enumerate() {
            check::state(state, self.states, || Place::Entry(what, index))?;
            marks[state] = true;
        }
        Ok(marks)
    }

    pub fn whole(self) -> Subchain<'a> {
        Subchain { weights: self, part: None }
    }

    #[inline(always)]
    pub fn sparse(&self) -> Option<&'a Sparse> {
        let WeightSource::Stored(matrix) = self.source else { return None };
        if let StoredEntries::Sparse(sparse) = &matrix.entries { Some(sparse) } else { None }
    }

    /// The row-major weights, if that is how they are stored.
    pub fn dense(&self) -> Option<&'a [f64]> {
        let WeightSource::Stored(matrix) = self.source else { return None };
        if let StoredEntries::Dense(weights) = &matrix.entries { Some(weights) } else { None }
    }
}

/// A whole chain, or some of its nodes with the moves among them. Its nodes are its *members*.
#[derive(Clone, Copy)]
pub(crate) struct Subchain<'a> {
    pub weights: Weights<'a>,
    /// `None` for the whole chain.
    pub part: Option<Members<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Members<'a> {
    /// Ascending.
    pub members: &'a [u32],
    /// Each node's position in a list of all, in which the members come together from `first` on.
    pub positions: &'a [u32],
    pub first: u32,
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

    /// Asks for what tells which of the nodes are members, for a row soon after this `member`'s.
    #[inline(always)]
    pub fn prefetch_positions(&self, member: usize) {
        const AHEAD: usize = 4;
        if let (Some(part), Some(_)) = (self.part, self.weights.sparse())
            && let Some(&node) = part.members.get(member + AHEAD)
        {
            self.weights.for_each_target(node as usize, |to| prefetch(part.positions, to));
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

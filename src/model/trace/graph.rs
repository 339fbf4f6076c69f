//! What a trace has recorded.

use std::ops::Range;
use std::sync::Arc;

use super::{CustomNode, Indices, Multipliers, Real};
use crate::model::function::Function;

/// The batch whose one member is the number 1. A constant is a multiple of it.
pub const ONE: u32 = 0;

/// A multiple of one node, which is a member of a batch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub batch: u32,
    pub member: u32,
    pub weight: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operation {
    One,
    /// Consecutive coordinates of the point, from this one.
    Input(u32),
    Sum,
    Product,
    Apply(Function),
    /// The members are the outputs of this custom node, and each operand is one of its inputs.
    Custom(u32),
}

impl Operation {
    /// Whether each member is computed from its own row of operands.
    pub fn is_elementwise(self) -> bool {
        matches!(self, Self::Sum | Self::Product | Self::Apply(_))
    }
}

/// Nodes that do the same to members of the same batches. Those are all older, so the members do not
/// depend on each other, and one loop can compute them all.
#[derive(Clone, Debug)]
pub struct Batch {
    pub operation: Operation,
    pub length: u32,
    pub(super) operands: Range<u32>,
}

/// A [`Term`] for each member of a batch.
#[derive(Clone, Debug)]
pub struct Operand {
    pub batch: u32,
    pub members: Indices,
    pub weights: Multipliers,
}

impl Operand {
    pub fn new(Term { batch, member, weight }: Term) -> Self {
        Self { batch, members: Indices::Same(member), weights: Multipliers::Same(weight) }
    }

    /// The finished operand of some `terms` of one batch, if there are any.
    pub fn of(mut terms: impl Iterator<Item = Term>) -> Option<Self> {
        let mut operand = Self::new(terms.next()?);
        (1..).zip(terms).for_each(|(row, term)| operand.push(row, term));
        operand.weights.align();
        Some(operand)
    }

    #[inline]
    pub fn at(&self, row: usize) -> Term {
        Term { batch: self.batch, member: self.members.at(row), weight: self.weights.at(row) }
    }

    /// Adds the next `row`, after the first. The term is of the same batch.
    #[inline]
    pub fn push(&mut self, row: usize, term: Term) {
        self.members.push(row, term.member);
        self.weights.push(row, term.weight);
    }
}

/// Batches in an order in which they can be computed.
pub struct TraceGraph {
    pub batches: Vec<Batch>,
    pub(super) operands: Vec<Operand>,
    pub customs: Vec<Arc<CustomNode>>,
    pub dimension: usize,
}

impl TraceGraph {
    pub(super) fn new() -> Self {
        let batches = vec![Batch { operation: Operation::One, length: 1, operands: 0..0 }];
        Self { batches, operands: Vec::new(), customs: Vec::new(), dimension: 0 }
    }

    #[inline]
    pub fn batch(&self, batch: u32) -> &Batch {
        &self.batches[batch as usize]
    }

    #[inline]
    pub fn operands(&self, batch: u32) -> &[Operand] {
        let Range { start, end } = self.batch(batch).operands;
        &self.operands[start as usize..end as usize]
    }

    /// Where each batch begins if all nodes are numbered in turn, and last their count.
    pub fn offsets(&self) -> Vec<usize> {
        let ends = self.batches.iter().scan(0, |end, batch| {
            *end += batch.length as usize;
            Some(*end)
        });
        [0].into_iter().chain(ends).collect()
    }

    /// A copy with only the stretch of each batch that `terms` need, and what they are in it.
    pub fn restricted(&self, terms: &[Term]) -> (Self, Vec<Term>) {
        let mut spans: Vec<Option<Range<u32>>> = vec![None; self.batches.len()];
        let need = |spans: &mut [Option<Range<u32>>], Term { batch, member, .. }| {
            let own = match self.batch(batch) {
                of if of.operation.is_elementwise() => member..member + 1,
                of => 0..of.length,
            };
            let span = spans[batch as usize].get_or_insert(own.clone());
            *span = span.start.min(own.start)..span.end.max(own.end);
        };
        terms.iter().for_each(|&term| need(&mut spans, term));
        let rows = |batch: u32, span: Option<Range<u32>>| match span {
            Some(span) if self.batch(batch).operation.is_elementwise() => span,
            // A custom node has one row of operands, for all its members.
            whole => 0..whole.is_some().into(),
        };
        for batch in (0..self.batches.len() as u32).rev() {
            for row in rows(batch, spans[batch as usize].clone()) {
                self.operands(batch).iter().for_each(|of| need(&mut spans, of.at(row as usize)));
            }
        }
        let moved = |term: Term| {
            let first = spans[term.batch as usize].as_ref().map_or(0, |span| span.start);
            Term { member: term.member - first, ..term }
        };
        let mut copy = Self {
            batches: Vec::new(),
            operands: Vec::new(),
            customs: self.customs.clone(),
            ..*self
        };
        for ((batch, of), span) in (0..).zip(&self.batches).zip(&spans) {
            let start = copy.operands.len() as u32;
            copy.operands.extend(self.operands(batch).iter().filter_map(|operand| {
                Operand::of(rows(batch, span.clone()).map(|row| moved(operand.at(row as usize))))
            }));
            let length = span.as_ref().map_or(0, |span| span.len() as u32);
            copy.batches.push(Batch { length, operands: start..copy.operands.len() as u32, ..*of });
        }
        (copy, terms.iter().copied().map(moved).collect())
    }

    pub(super) fn add(&mut self, operation: Operation, length: usize, of: &[Real]) -> u32 {
        let start = self.operands.len() as u32;
        self.operands.extend(of.iter().map(|real| Operand::new(real.term)));
        let operands = start..self.operands.len() as u32;
        self.batches.push(Batch { operation, length: length as u32, operands });
        self.batches.len() as u32 - 1
    }

    /// Adds a member to a batch, and returns its number there.
    #[inline]
    pub(super) fn extend(&mut self, batch: u32, of: &[Real]) -> u32 {
        let Batch { length, operands, .. } = &mut self.batches[batch as usize];
        for (operand, real) in self.operands[operands.start as usize..].iter_mut().zip(of) {
            operand.push(*length as usize, real.term);
        }
        *length += 1;
        *length - 1
    }
}

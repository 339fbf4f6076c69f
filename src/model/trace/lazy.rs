//! Computes nodes one at a time as they are asked for, while the point is still being chosen.

use super::{ONE, Operation, Term, TraceGraph};
use crate::model::function::MOST_ARGUMENTS;

/// A parameter's prior depends on those before it, so a draw from the prior alternates between setting
/// inputs and reading nodes. Each node is computed once, so the whole draw takes linear time.
pub struct LazyValues<'a> {
    graph: &'a TraceGraph,
    offsets: Vec<usize>,
    values: Vec<f64>,
    /// The point at which each value was found, counted from 1.
    stamps: Vec<u64>,
    stamp: u64,
    pending: Vec<(u32, u32)>,
}

impl<'a> LazyValues<'a> {
    pub fn new(graph: &'a TraceGraph) -> Self {
        let offsets = graph.offsets();
        let nodes = offsets[graph.batches.len()];
        let (values, stamps) = (vec![0.0; nodes], vec![0; nodes]);
        Self { graph, offsets, values, stamps, stamp: 1, pending: Vec::new() }
    }

    /// Begins a new point, in constant time.
    pub fn forget(&mut self) {
        self.stamp += 1;
    }

    /// Sets an input, before anything that depends on it is read.
    pub fn set(&mut self, input: Term, value: f64) {
        let node = self.node(input);
        (self.values[node], self.stamps[node]) = (value, self.stamp);
    }

    pub fn of(&mut self, term: Term) -> f64 {
        if term.batch == ONE {
            return term.weight;
        }
        // A stack of our own, since a recursion in the model may be any length.
        self.pending.push((term.batch, term.member));
        while let Some(&(batch, member)) = self.pending.last() {
            let (node, waiting) =
                (self.offsets[batch as usize] + member as usize, self.pending.len());
            if self.stamps[node] == self.stamp {
                self.pending.pop();
                continue;
            }
            for term in self.terms(batch, member) {
                if self.stamps[self.node(term)] != self.stamp {
                    self.pending.push((term.batch, term.member));
                }
            }
            if self.pending.len() == waiting {
                self.compute(batch, member);
            }
        }
        self.known(term)
    }

    fn node(&self, term: Term) -> usize {
        self.offsets[term.batch as usize] + term.member as usize
    }

    fn known(&self, term: Term) -> f64 {
        term.weight * self.values[self.node(term)]
    }

    fn terms(&self, batch: u32, member: u32) -> impl Iterator<Item = Term> + use<'a> {
        self.graph.operands(batch).iter().map(move |operand| operand.at(member as usize))
    }

    fn compute(&mut self, batch: u32, member: u32) {
        let mut operands = self.terms(batch, member).map(|term| self.known(term));
        let value = match self.graph.batch(batch).operation {
            Operation::One => 1.0,
            Operation::Input(_) => f64::NAN,
            Operation::Sum => operands.sum(),
            Operation::Product => operands.product(),
            Operation::Apply(function) => {
                function.at([(); MOST_ARGUMENTS].map(|()| operands.next().unwrap_or(0.0))).0
            }
            Operation::Custom(index) => {
                let inputs: Vec<f64> = operands.collect();
                let outputs = self.offsets[batch as usize]..self.offsets[batch as usize + 1];
                self.stamps[outputs.clone()].fill(self.stamp);
                self.values[outputs.clone()].fill(0.0);
                return (self.graph.customs[index as usize].function)(
                    &inputs,
                    &mut self.values[outputs],
                );
            }
        };
        self.set(Term { batch, member, weight: 1.0 }, value);
    }
}

//! Decides which batches a program needs, and when each is computed.

use std::cmp::Reverse;

use crate::model::trace::{Indices, Operand, Operation, TraceGraph};
use crate::support::sort;

/// A batch with fewer members is computed node by node, or together with others like it. With this
/// many, a loop costs about as much as its nodes would.
pub const LEAST_BATCH: u32 = 4;

#[derive(Clone, Copy, Default)]
struct Demand {
    /// How many operands and results read the batch, up to 255.
    readers: u8,
    /// The longest path from it to a result. Batches of one height do not depend on each other.
    height: u32,
    /// Whether anything reads it but the total and the same rows of a plate.
    is_shared: bool,
    /// Whether it is a sum that the next one of a chain takes over.
    is_absorbed: bool,
}

/// Each batch is computed as late as can be. The recursion of a time series then comes first, and
/// what follows from each of its steps ends up side by side, at one height.
pub struct Schedule<'a> {
    graph: &'a TraceGraph,
    demands: Vec<Demand>,
}

impl<'a> Schedule<'a> {
    /// For the `results`, which are those of a total or else must be kept.
    pub fn new(graph: &'a TraceGraph, results: impl Iterator<Item = u32>, are_kept: bool) -> Self {
        let mut demands = vec![Demand::default(); graph.batches.len()];
        for batch in results {
            demands[batch as usize] =
                Demand { readers: 2, is_shared: are_kept, ..Demand::default() };
        }
        for batch in (0..demands.len() as u32).rev() {
            let (own, length) = (&mut demands[batch as usize], graph.batch(batch).length);
            if own.readers == 0 {
                continue;
            }
            own.is_shared |= length < LEAST_BATCH || !graph.batch(batch).operation.is_elementwise();
            let own = *own;
            for operand in graph.operands(batch) {
                let demand = &mut demands[operand.batch as usize];
                demand.readers = demand.readers.saturating_add(1);
                demand.height = demand.height.max(own.height + 1);
                demand.is_shared |= own.is_shared || !is_aligned(graph, operand, length);
            }
        }
        let mut schedule = Self { graph, demands };
        for batch in 0..graph.batches.len() as u32 {
            if let Some(link) = schedule.link(batch) {
                schedule.demands[graph.operands(batch)[link].batch as usize].is_absorbed = true;
            }
        }
        schedule
    }

    /// The operand of a sum that is the sum before it in a chain, row for row, and has no other reader.
    /// Only the first two are tried, since taking those over keeps the order of the additions.
    fn link(&self, batch: u32) -> Option<usize> {
        let (graph, own) = (self.graph, self.graph.batch(batch));
        let is_link = |operand: &Operand| {
            graph.batch(operand.batch).operation == Operation::Sum
                && is_aligned(graph, operand, own.length)
                && operand.weights.is_one()
                && self.demands[operand.batch as usize].readers == 1
        };
        (self.demands[batch as usize].readers > 0 && own.operation == Operation::Sum)
            .then_some(())?;
        graph.operands(batch).iter().take(2).position(is_link)
    }

    /// The operands of a batch, with those of the sums that it has absorbed first.
    pub fn operands(&self, mut batch: u32) -> Vec<&'a Operand> {
        let mut all = Vec::new();
        loop {
            let (operands, link) = (self.graph.operands(batch), self.link(batch));
            let others = operands.iter().enumerate().rev().filter(|(at, _)| Some(*at) != link);
            all.extend(others.map(|(_, operand)| operand));
            let Some(link) = link else { break };
            batch = operands[link].batch;
        }
        all.reverse();
        all
    }

    fn needed(&self, is_shared: bool) -> Vec<u32> {
        let is_wanted = |&batch: &u32| {
            let demand = self.demands[batch as usize];
            demand.readers > 0 && !demand.is_absorbed && demand.is_shared == is_shared
        };
        (0..self.demands.len() as u32).filter(is_wanted).collect()
    }

    /// Calls `visit` on the batches outside plates, in order. Small ones that are alike come together.
    pub fn each_shared(&self, visit: impl FnMut(&[u32])) {
        let key = |batch: u32| {
            let (of, height) = (self.graph.batch(batch), self.demands[batch as usize].height);
            let alone = (of.length >= LEAST_BATCH).then_some(batch);
            (Reverse(height), alone, of.operation, self.graph.operands(batch).len())
        };
        let mut order = self.needed(true);
        sort::by_key(&mut order, |&batch| key(batch));
        order.chunk_by(|&a, &b| key(a) == key(b)).for_each(visit);
    }

    /// Calls `visit` on the batches of each plate, in order.
    pub fn each_plate(&self, visit: impl FnMut(&[u32])) {
        let length = |batch: &u32| self.graph.batch(*batch).length;
        let mut order = self.needed(false);
        sort::by_key(&mut order, length);
        order.chunk_by(|a, b| length(a) == length(b)).for_each(visit);
    }

    pub fn is_in_plate(&self, batch: u32) -> bool {
        !self.demands[batch as usize].is_shared
    }
}

/// Whether each of so many `rows` reads the member with its own number, and no member is left over.
fn is_aligned(graph: &TraceGraph, operand: &Operand, rows: u32) -> bool {
    graph.batch(operand.batch).length == rows
        && (rows == 1 || matches!(operand.members, Indices::From(0)))
}

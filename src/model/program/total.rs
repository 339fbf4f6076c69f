//! The sum that a log density is.

use super::squares;
use crate::model::trace::{
    Multipliers, Operation, Real, Term, TraceGraph, is_moderate, own_term, with_graph,
};

/// A weighted sum of nodes: a weight for each member of some batches.
#[derive(Clone, Default)]
pub struct Total(pub(super) Vec<(u32, Multipliers)>);

impl Total {
    /// The sum of `terms`, which belong to the trace under way.
    pub fn new<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Self {
        let Self(mut parts) =
            with_graph(|graph| Ok(Self::folded(graph, terms))).unwrap_or_default();
        let mut shorter = Vec::new();
        parts.retain(|(batch, weights)| {
            let squares = squares::compressed(*batch, weights);
            squares.map(|squares| shorter.extend(squares.into_iter().map(own_term))).is_none()
        });
        if !shorter.is_empty() {
            parts.extend(
                with_graph(|graph| Ok(Self::folded(graph, &shorter).0)).unwrap_or_default(),
            );
        }
        Self(parts)
    }

    #[track_caller]
    pub fn of(real: Real) -> Self {
        Self::new(&[own_term(real)])
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self([self.0.as_slice(), &other.0].concat())
    }

    /// Hands the weight of each sum down to its operands. So an accumulator is no recursion, and the
    /// logarithm of a scale that every row subtracts is one term.
    fn folded<'a>(graph: &TraceGraph, terms: impl IntoIterator<Item = &'a Term>) -> Self {
        let mut weights = vec![Vec::new(); graph.batches.len()];
        let add = |weights: &mut [Vec<f64>], term: Term, times: f64| {
            let of_batch = &mut weights[term.batch as usize];
            of_batch.resize(graph.batch(term.batch).length as usize, 0.0);
            of_batch[term.member as usize] += times * term.weight;
        };
        terms.into_iter().for_each(|&term| add(&mut weights, term, 1.0));
        let mut parts = Vec::new();
        while let Some(own) = weights.pop() {
            let batch = weights.len() as u32;
            if own.iter().all(|&weight| weight == 0.0) {
                continue;
            }
            let is_sum = graph.batch(batch).operation == Operation::Sum;
            if !is_sum || !own.iter().all(|&weight| is_moderate(weight)) {
                parts.push((batch, Multipliers::of(&own)));
                continue;
            }
            for operand in graph.operands(batch) {
                for (row, &weight) in own.iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
                    add(&mut weights, operand.at(row), weight);
                }
            }
        }
        parts.reverse();
        Self(parts)
    }
}

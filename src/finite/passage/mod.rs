//! What happens before a chain reaches a set of states, where it *stops*.
//!
//! Every such question is Ah = b or yA = b on the other states, where A has each state's total
//! weight of moves on the diagonal, less the moves among them, and b is not negative. The states are
//! cut into communicating classes and solved a class at a time, so a chain without cycles costs one
//! pass, and what is certain or impossible is known from structure alone.

mod absorption;
mod block;
mod censor;
mod earn;
mod hitting;
mod long_run;
mod order;
mod pairs;
mod uncertainty;

use std::collections::HashMap;

use self::block::Block;
use self::order::Order;
pub(super) use self::uncertainty::Uncertainty;
use super::solver::Watch;
use super::weights::{Subchain, Weights};
use crate::error::Result;
use crate::linalg::{scalar::Scalar, wide::Wide};
use crate::support::memory;

/// The relative error that an iteration must prove.
const TOLERANCE: f64 = 1e-11;
/// The same, where the answer is to be a small part of what is solved for.
const TIGHT: f64 = 1e-14;

/// Which system is solved.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    /// Ah = b: what is earned from each state on.
    Values,
    /// yA = b: how much of a start passes through each state.
    Visits,
}

/// A communicating class, with the weight by which each member leaves it.
#[derive(Clone, Copy)]
pub(super) struct Leaky<'a> {
    pub chain: Subchain<'a>,
    pub leaks: &'a [f64],
}

impl Leaky<'_> {
    /// The right-hand side whose values are the mean steps to leave.
    pub fn row_weights(&self) -> Vec<f64> {
        let total = |member| self.chain.weights.totals[self.chain.node(member)];
        memory::collected(
            self.leaks.iter().enumerate().map(|(member, leak)| leak.max(total(member))),
        )
    }
}

/// A chain with its stops. It keeps the factors of each class for the next question.
struct Passage<'a> {
    order: Order<'a>,
    blocks: HashMap<usize, Block>,

    tolerance: f64,
}

impl<'a> Passage<'a> {
    /// `stops` has an entry for each node.
    fn new(weights: Weights<'a>, stops: &[bool]) -> Self {
        let mut order = Order::stops_first(weights, stops);
        let shape = order.sort(&Watch::plain(TOLERANCE));
        let blocks = shape.map(|shape| (0, Block::Unseen(Some(shape)))).into_iter().collect();
        Self { order, blocks, tolerance: TOLERANCE }
    }

    /// A table of zeros with a row for each node.
    fn table(&self, width: usize) -> Result<Vec<Wide>> {
        let rows = self.order.nodes.len();
        memory::check("the table of answers", 56.0 * rows as f64 * width as f64)?;
        Ok(memory::filled(Wide::ZERO, rows * width))
    }

    /// Replaces the `masses` that start at each node by its mean number of visits, or for a stop by
    /// the mass that ends there.
    fn visit(&mut self, masses: &mut [Wide]) -> Result<Uncertainty> {
        let Self { order, blocks, tolerance } = self;
        let watch = Watch::plain(*tolerance);
        let (mut arrivals, mut leaks, mut uncertainty) =
            (Vec::new(), Vec::new(), Uncertainty::NONE);
        for class in (0..order.starts.len() - 1).rev() {
            let span = order.span(class);
            let nodes = order.nodes[span.clone()].iter().map(|&node| node as usize);
            arrivals.clear();
            arrivals.extend(nodes.clone().map(|node| masses[node]));
            if arrivals.iter().all(|&mass| mass == Wide::ZERO) {
                continue;
            }
            leaks.clear();
            leaks
                .extend(nodes.clone().map(|node| order.for_each_exit(node, span.start, |_, _| {})));
            if leaks.iter().all(|&leak| leak == 0.0) {
                nodes.for_each(|node| masses[node] = Wide::INFINITY);
                continue;
            } else if let [leak] = leaks[..] {
                arrivals[0] = arrivals[0] / leak.into();
            } else {
                let set = Leaky { chain: order.subchain(span.clone(), true), leaks: &leaks };
                let block = blocks.entry(class).or_insert(Block::Unseen(None));
                uncertainty =
                    uncertainty + block.solve(set, Side::Visits, &mut arrivals, &watch)?;
            }
            for (node, &mass) in nodes.zip(&arrivals) {
                masses[node] = mass * order.weights.totals[node].into();
                order.for_each_exit(node, span.start, |to, weight| {
                    masses[to] = masses[to] + mass * weight.into()
                });
            }
        }
        if uncertainty.misplaced > 0.0 && order.starts.len() > 2 {
            // What an iteration misplaced goes on to be counted in later classes.
            let mut steps = memory::filled(Wide::from(1.0), masses.len());
            self.earn(&mut steps, |_| None, Wide::ZERO)?;
            let longest = steps.into_iter().map(Wide::to_f64).fold(0.0, f64::max);
            uncertainty.absolute += 2.0 * longest * uncertainty.misplaced;
        }
        Ok(uncertainty)
    }

    /// The sum over states of the mean visits to each from itself. Every class must be left.
    fn trace(&mut self) -> Result<Wide> {
        let Self { order, blocks, tolerance } = self;
        let (watch, mut trace) = (Watch::plain(*tolerance), Vec::new());
        for class in 0..order.starts.len() - 1 {
            let span = order.span(class);
            let nodes = order.nodes[span.clone()].iter().map(|&node| node as usize);
            let leaks: Vec<f64> = nodes
                .clone()
                .map(|node| order.for_each_exit(node, span.start, |_, _| {}))
                .collect();
            let diagonal = if let [leak] = leaks[..] {
                vec![Wide::from(1.0) / leak.into()]
            } else {
                let set = Leaky { chain: order.subchain(span, true), leaks: &leaks };
                blocks.entry(class).or_insert(Block::Unseen(None)).diagonal(set, &watch)?
            };
            let states = nodes.zip(diagonal).filter(|&(node, _)| node < order.weights.states);
            trace.extend(states.map(|(node, entry)| entry * order.weights.totals[node].into()));
        }
        Ok(crate::linalg::vector::pairwise_sum(&trace))
    }
}

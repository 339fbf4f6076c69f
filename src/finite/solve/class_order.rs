//! The order in which the classes between a chain's stops are solved.

use std::ops::Range;

use super::itinerary::Itinerary;
use super::problem::{Side, SolveWatch, System};
use crate::finite::graph::Classes;
use crate::finite::model::{Members, Subchain, Weights};
use crate::support::memory;

/// The nodes in an order in which each class moves only within itself and to earlier nodes.
pub(super) struct ClassOrder<'a> {
    pub weights: Weights<'a>,
    /// The stops, then class after class.
    pub nodes: Vec<u32>,
    positions: Vec<u32>,
    /// Where each class starts, and the last ends.
    pub starts: Vec<usize>,
    /// The odds that a step from a state ends everything, which is how rewards are discounted.
    pub ending: f64,
}

impl<'a> ClassOrder<'a> {
    /// With no classes yet. `stops` has an entry for each node.
    pub fn stops_first(weights: Weights<'a>, stops: &[bool]) -> Self {
        let with = |is_stop: bool| {
            (0..).zip(stops).filter(move |(_, stop)| **stop == is_stop).map(|(node, _)| node)
        };
        let mut nodes = memory::reserved(stops.len());
        nodes.extend(with(true));
        let starts = vec![nodes.len()];
        nodes.extend(with(false));
        let positions = memory::filled(0, stops.len());
        let mut order = Self { weights, nodes, positions, starts, ending: 0.0 };
        order.place_nodes();
        order
    }

    /// Cuts the other nodes into classes. If they are one, showing that has also surveyed it.
    pub fn sort(&mut self, watch: &SolveWatch<'_>) -> Option<Itinerary> {
        let free = Some(self.starts[0]..self.nodes.len()).filter(|free| !free.is_empty())?;
        let all = self.subchain(free.clone());
        // A rule that never goes back is often explored in such an order, and then needs no search.
        let goes_on = |from: usize| {
            let mut least = from;
            all.for_each_target(from, |to| least = least.min(to));
            least == from
        };
        if (0..all.len()).rev().all(goes_on) {
            self.nodes[free.clone()].reverse();
            self.starts.extend(free.start + 1..=free.end);
            self.place_nodes();
            return None;
        } else if let Some(itinerary) = Itinerary::if_irreducible(all, watch) {
            self.starts.push(free.end);
            return Some(itinerary);
        }
        let Classes::Several(partition) = Classes::within(all) else {
            unreachable!("a matrix gives the same rows each time");
        };
        let unsorted = self.nodes.split_off(free.start);
        for &class in &partition.downstream_first {
            let members = partition.members(class as usize).iter();
            self.nodes.extend(members.map(|&member| unsorted[member as usize]));
            self.starts.push(self.nodes.len());
        }
        self.place_nodes();
        None
    }

    pub fn classes(&self) -> Range<usize> {
        0..self.starts.len() - 1
    }

    pub fn span(&self, class: usize) -> Range<usize> {
        self.starts[class]..self.starts[class + 1]
    }

    /// The equations of a class whose members have these `leaks`.
    pub fn system<'s>(&'s self, class: usize, leaks: &'s [f64], side: Side) -> System<'s> {
        System { chain: self.subchain(self.span(class)), leaks, side }
    }

    fn subchain(&self, span: Range<usize>) -> Subchain<'_> {
        let (first, members) = (span.start as u32, &self.nodes[span]);
        let part = Members { members, positions: &self.positions, first };
        Subchain { weights: self.weights, part: Some(part) }
    }

    fn place_nodes(&mut self) {
        (0..)
            .zip(&self.nodes)
            .for_each(|(position, &node)| self.positions[node as usize] = position);
    }

    pub fn is_stop(&self, node: usize) -> bool {
        (self.positions[node] as usize) < self.starts[0]
    }

    /// The longest run of values that are each computed from the last, given that within each class.
    /// Eight terms of a sum are rounded as much as one such value.
    pub fn depth(&self, side: Side, within: impl Fn(usize) -> f64) -> f64 {
        let (mut depths, mut arriving) =
            (vec![0.0_f64; self.nodes.len()], vec![0_u32; self.nodes.len()]);
        for class in self.classes() {
            let (span, mut deepest) = (self.span(class), 0.0_f64);
            for &node in &self.nodes[span.clone()] {
                let (mut below, mut terms) = (0.0_f64, 0.0);
                self.for_each_exit(node as usize, span.start, |to, _| {
                    (below, terms, arriving[to]) =
                        (below.max(depths[to]), terms + 1.0, arriving[to] + 1);
                });
                deepest = deepest.max(below + terms / 8.0);
            }
            let depth = deepest + within(class);
            self.nodes[span].iter().for_each(|&node| depths[node as usize] = depth);
        }
        let most_arriving = arriving.into_iter().max().filter(|_| side == Side::Left).unwrap_or(0);
        depths.into_iter().fold(0.0, f64::max) + f64::from(most_arriving) / 8.0
    }

    /// The weight by which each member leaves a class.
    pub fn leaks(&self, span: Range<usize>) -> impl Iterator<Item = f64> {
        let first = span.start;
        self.nodes[span]
            .iter()
            .map(move |&node| self.for_each_exit(node as usize, first, |_, _| {}))
    }

    /// Visits the moves from `node` out of its class, which begins at `first`, and returns their
    /// total weight with that of ending.
    #[inline(always)]
    pub fn for_each_exit(
        &self,
        node: usize,
        first: usize,
        mut visit: impl FnMut(usize, f64),
    ) -> f64 {
        let weights = self.weights;
        let mut leak = if node < weights.states { self.ending * weights.totals[node] } else { 0.0 };
        let mut take = |to: usize, weight: f64| {
            leak += weight;
            visit(to, weight);
        };
        match weights.dense() {
            Some(dense) => {
                let row = &dense[node * weights.states..][..weights.states];
                let earlier = self.nodes[..first].iter().map(|&to| to as usize);
                earlier.filter(|&to| row[to] > 0.0).for_each(|to| take(to, row[to]));
            }
            None => weights.for_each(
                node,
                #[inline(always)]
                |to, weight| {
                    if (self.positions[to] as usize) < first {
                        take(to, weight);
                    }
                },
            ),
        }
        leak
    }
}

//! Chains on groups of states.

use super::tally::Tally;
use super::{assemble, room};
use crate::error::{Error, Place, Result};
use crate::finite::chain::MarkovChain;
use crate::finite::weights::Weights;
use crate::linalg::{scalar::Scalar, wide::Wide};

const GROUPS: &str = "the list of groups";

/// How far apart, relatively, two chances of entering a group may be in a chain that is lumpable.
const TOLERANCE: f64 = 1e-9;

/// The nodes in groups, with each hub in one of its own after the states'.
pub(super) struct Grouping<'a> {
    weights: Weights<'a>,
    group_of: Vec<usize>,
    /// The nodes, group after group.
    order: Vec<usize>,
    /// The number of groups of states.
    count: usize,
}

impl<'a> Grouping<'a> {
    pub fn new(weights: Weights<'a>, groups: &[usize]) -> Result<Self> {
        Error::check_length(GROUPS, weights.states, groups.len())?;
        let mut order: Vec<usize> = (0..weights.states).collect();
        order.sort_by_key(|&state| groups[state]);
        let mut count = 0;
        for &state in &order {
            if groups[state] > count {
                let (place, count) = (Place::Entry(GROUPS, state), groups[state]);
                let expected = "the number of a group, counted from 0 with none skipped";
                return Err(Error::InvalidCount { place, count, expected });
            }
            count = groups[state] + 1;
        }
        order.extend(weights.states..weights.nodes());
        let group_of = groups.iter().copied().chain(count..).take(weights.nodes()).collect();
        Ok(Self { weights, group_of, order, count })
    }

    fn groups(&self) -> impl Iterator<Item = &[usize]> {
        self.order.chunk_by(|&a, &b| self.group_of[a] == self.group_of[b])
    }

    fn tally(&self) -> Tally {
        Tally::new(self.count + self.weights.nodes() - self.weights.states)
    }

    /// Adds `share` of a node's chance of entering each group, following hubs `through` or not.
    fn add_row(&self, node: usize, share: Wide, through: bool, tally: &mut Tally) {
        let per_weight = share / self.weights.totals[node].into();
        self.weights.for_each(node, |to, weight| match per_weight * weight.into() {
            chance if through && to >= self.weights.states => {
                self.add_row(to, chance, false, tally)
            }
            chance => tally.add(self.group_of[to], chance),
        });
    }

    pub fn lumped(&self) -> Result<MarkovChain> {
        let mut shares = vec![Wide::ZERO; self.order.len()];
        let [mut own, mut plain, mut followed] = [(); 3].map(|()| self.tally());
        let read = |node: usize, through: bool, tally: &mut Tally| {
            tally.clear();
            self.add_row(node, 1.0.into(), through, tally);
        };
        for members in self.groups() {
            let first = members[0];
            shares[first] = 1.0.into();
            read(first, false, &mut plain);
            followed.clear();
            for &state in &members[1..] {
                read(state, false, &mut own);
                if own.difference(&plain, TOLERANCE).is_none() {
                    continue;
                } else if followed.used.is_empty() {
                    read(first, true, &mut followed);
                }
                // A hub may make up for the difference.
                read(state, true, &mut own);
                if let Some(target) = own.difference(&followed, TOLERANCE) {
                    let chances = [&followed, &own].map(|row| row.sums[target].to_f64());
                    return Err(Error::NotLumpable { states: [first, state], target, chances });
                }
            }
        }
        self.weighted(&shares)
    }

    /// The chain in which a group's row is the mean of its members', weighted by their `masses`.
    pub fn weighted(&self, masses: &[Wide]) -> Result<MarkovChain> {
        let (mut chances, mut row) = (room(self.weights)?, self.tally());
        for (group, members) in (0..).zip(self.groups()) {
            let mass =
                |node: usize| if node < self.weights.states { masses[node] } else { 1.0.into() };
            let total = members.iter().fold(Wide::ZERO, |total, &node| total + mass(node));
            for &node in members.iter().filter(|&&node| mass(node) > Wide::ZERO) {
                self.add_row(node, mass(node) / total, false, &mut row);
            }
            chances.extend(row.entries().map(|(to, chance)| (group, to as u32, chance)));
            row.clear();
        }
        assemble(self.weights, self.count, chances)
    }
}

//! Numbers a chain's states breadth first, which puts neighbours close in memory and shows how
//! much an elimination would fill in.

use crate::finite::model::{Sparse, Subchain, bucket_starts};
use crate::support::{memory, parallel};

const UNSEEN: u32 = u32::MAX;

/// How many rows ahead memory is asked for.
const AHEAD: usize = 12;

pub(crate) struct BreadthFirst {
    /// The members, in the order of their discovery.
    pub members: Vec<u32>,
    /// Each member's place in that order.
    pub places: Vec<u32>,
    /// Where each place's moves start, when they are listed in that order.
    starts: Vec<usize>,
    /// The most steps from the first member to another.
    pub depth: usize,
    /// The most members at one distance from the first.
    pub widest: usize,
}

impl BreadthFirst {
    /// `None` if the first member does not reach all the others.
    pub fn of(chain: Subchain<'_>) -> Option<Self> {
        let mut places = memory::collected((0..chain.len()).map(|_| UNSEEN));
        let (mut members, mut starts) =
            (memory::reserved(chain.len()), memory::reserved(chain.len() + 1));
        places[0] = 0;
        members.push(0_u32);
        starts.push(0);
        let (mut depth, mut widest, mut level_end, mut moves) = (0, 1, 1, 0);
        for place in 0..chain.len() {
            if place == level_end {
                (depth, widest, level_end) =
                    (depth + 1, widest.max(members.len() - place), members.len());
            }
            if let Some(ahead) = members.get(place..=place + 3 * AHEAD) {
                chain.prefetch(ahead[3 * AHEAD] as usize, ahead[2 * AHEAD] as usize, false);
                chain.prefetch_at_targets(ahead[AHEAD] as usize, &places);
            }
            let from = *members.get(place)? as usize;
            chain.for_each_target(from, |to| {
                moves += usize::from(to != from);
                if places[to] == UNSEEN {
                    places[to] = members.len() as u32;
                    members.push(to as u32);
                }
            });
            starts.push(moves);
        }
        Some(Self { members, places, starts, depth, widest })
    }

    /// The same search, with the members at these `places` of it listed in turn.
    pub fn rearranged(&self, places: &[u32]) -> Self {
        let members = memory::collected(places.iter().map(|&place| self.members[place as usize]));
        let (mut new_places, mut starts) =
            (memory::filled(0, places.len()), memory::reserved(places.len() + 1));
        starts.push(0);
        for (new, (&member, &old)) in members.iter().zip(places).enumerate() {
            new_places[member as usize] = new as u32;
            starts.push(starts[new] + self.starts[old as usize + 1] - self.starts[old as usize]);
        }
        Self { members, places: new_places, starts, ..*self }
    }

    pub fn moves(&self) -> usize {
        self.starts[self.members.len()]
    }

    /// The members' `values` in the order of discovery.
    pub fn arranged(&self, values: &[f64]) -> Vec<f64> {
        memory::collected(self.members.iter().map(|&member| values[member as usize]))
    }

    /// The chain's moves under the new numbers.
    pub fn copy(&self, chain: Subchain<'_>) -> Sparse {
        const ROWS: usize = 1 << 13;
        let (mut targets, mut weights) =
            (memory::filled(0, self.moves()), memory::filled(0.0, self.moves()));
        let (mut targets_left, mut weights_left) = (&mut targets[..], &mut weights[..]);
        let pieces: Vec<_> = (self.members.chunks(ROWS).enumerate())
            .map(|(piece, members)| {
                let length =
                    ..self.starts[piece * ROWS + members.len()] - self.starts[piece * ROWS];
                let room =
                    targets_left.split_off_mut(length).zip(weights_left.split_off_mut(length));
                (members, room.expect("the lengths add up"))
            })
            .collect();
        parallel::for_each(pieces, |(members, (targets, weights))| {
            let mut slots = targets.iter_mut().zip(weights);
            for (row, &member) in members.iter().enumerate() {
                if let Some(ahead) = members.get(row..=row + 3 * AHEAD) {
                    chain.prefetch(ahead[3 * AHEAD] as usize, ahead[2 * AHEAD] as usize, true);
                    chain.prefetch_at_targets(ahead[AHEAD] as usize, &self.places);
                }
                chain.for_each(member as usize, |to, weight| {
                    if let Some(slot) = slots.next() {
                        (*slot.0, *slot.1) = (self.places[to], weight);
                    }
                });
            }
        });
        Sparse { starts: memory::collected(self.starts.iter().copied()), targets, weights }
    }
}

/// The states that reach one of the `targets` before any other of the `stops`, the nearest first.
pub(crate) fn nearest_first(moves: &Sparse, targets: &[bool], stops: &[bool]) -> Vec<u32> {
    let open = || (0..moves.rows()).filter(|&state| !stops[state]);
    let leads = |from: usize| moves.targets[moves.span(from)].iter().map(|&to| to as usize);
    // Filling each state's bucket of sources moves its start to its end.
    let mut ends = bucket_starts(moves.rows(), open().flat_map(leads));
    let mut sources = memory::filled(0, ends[moves.rows()]);
    for from in open() {
        for to in leads(from) {
            sources[ends[to]] = from as u32;
            ends[to] += 1;
        }
    }
    let mut found =
        Vec::from_iter((0..moves.rows() as u32).filter(|&state| targets[state as usize]));
    let (first, mut is_found, mut place) = (found.len(), stops.to_vec(), 0);
    while let Some(to) = found.get(place).map(|&to| to as usize) {
        for &from in &sources[to.checked_sub(1).map_or(0, |before| ends[before])..ends[to]] {
            if !std::mem::replace(&mut is_found[from as usize], true) {
                found.push(from);
            }
        }
        place += 1;
    }
    found.split_off(first)
}

/// For moves numbered breadth first: how many states must go for only the tree of discovery to be
/// left. A tree is eliminated without fill, however wide it is.
pub(crate) fn states_on_crossings(moves: &Sparse) -> usize {
    let (mut parents, mut is_crossed) = (memory::reserved(moves.rows()), vec![false; moves.rows()]);
    parents.push(0_u32);
    for from in 0..moves.rows() {
        for &to in &moves.targets[moves.span(from)] {
            match parents.get(to as usize) {
                None => parents.push(from as u32),
                Some(&parent) => {
                    is_crossed[to as usize] |= parent as usize != from && parents[from] != to
                }
            }
        }
    }
    is_crossed.into_iter().filter(|&is_crossed| is_crossed).count()
}

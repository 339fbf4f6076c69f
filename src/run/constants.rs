//! Tells a recorded number that is rightly constant from one that nothing ever moved.

use std::sync::Arc;

use super::storage::WriteRow;
use crate::samplers::{Chain, Sampler};

/// What the chains were like before warm-up.
pub(super) struct Outset<'a, S: Sampler> {
    write: Arc<WriteRow<'a, S::Point>>,
    shared: Vec<Option<f64>>,
    /// Those of the first chain.
    coordinates: Option<Vec<f64>>,
}

impl<'a, S: Sampler> Outset<'a, S> {
    pub fn new(
        sampler: &S,
        chains: &[Chain<S::State>],
        write: Arc<WriteRow<'a, S::Point>>,
        width: usize,
    ) -> Self {
        let shared = shared(sampler, chains, &*write, width);
        Self { write, shared, coordinates: sampler.coordinates(&chains[0].state).map(Vec::from) }
    }

    /// The numbers that are recorded of `point`.
    pub fn row(&self, point: &S::Point) -> Vec<f64> {
        let mut row = vec![0.0; self.shared.len()];
        (self.write)(point, &mut row);
        row
    }

    /// The recorded numbers that all chains now share for a reason: they depend only on coordinates
    /// that have moved, or several chains have come to them from elsewhere.
    pub fn constants(&self, sampler: &S, chains: &[Chain<S::State>]) -> Vec<usize> {
        let coordinates = self.coordinates.as_ref().zip(sampler.coordinates(&chains[0].state));
        let all_moved =
            coordinates.is_some_and(|(then, now)| then.iter().zip(now).all(|(a, b)| a != b));
        let now = shared(sampler, chains, &*self.write, self.shared.len());
        let has_come = |index: usize| chains.len() > 1 && now[index] != self.shared[index];
        (0..now.len()).filter(|&at| now[at].is_some() && (all_moved || has_come(at))).collect()
    }
}

/// Each recorded number, if it is the same in all chains.
fn shared<S: Sampler>(
    sampler: &S,
    chains: &[Chain<S::State>],
    write: &WriteRow<'_, S::Point>,
    width: usize,
) -> Vec<Option<f64>> {
    let mut row = vec![0.0; width];
    write(sampler.point(&chains[0].state), &mut row);
    let mut shared = Vec::from_iter(row.iter().copied().map(Some));
    for chain in &chains[1..] {
        write(sampler.point(&chain.state), &mut row);
        shared.iter_mut().zip(&row).for_each(|(all, own)| *all = all.filter(|all| all == own));
    }
    shared
}

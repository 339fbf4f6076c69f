//! Compressed sparse rows.

use super::check;
use crate::error::{Place, Result};
use crate::support::memory::{self, prefetch};

/// Rows of positive weights. Within a row, targets are in no order and may repeat: every reader
/// adds them up, so they are neither sorted nor rounded by merging.
#[derive(Clone, Debug)]
pub(crate) struct Sparse {
    pub starts: Vec<usize>,
    pub targets: Vec<u32>,
    pub weights: Vec<f64>,
}

impl Sparse {
    /// No rows yet; add them with [`Self::add`] and [`Self::end_row`].
    pub fn with_capacity(rows: usize, entries: usize) -> Self {
        let mut starts = memory::reserved(rows + 1);
        starts.push(0);
        Self { starts, targets: memory::reserved(entries), weights: memory::reserved(entries) }
    }

    #[inline]
    pub fn add(&mut self, to: usize, weight: f64) {
        self.targets.push(to as u32);
        self.weights.push(weight);
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.starts.push(self.targets.len());
    }

    /// Checks and collects `(from, to, weight)` in any order, leaving out zeros.
    pub fn from_entries(
        states: usize,
        entries: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        check::state_count(states)?;
        let entries = entries.into_iter();
        let expected = entries.size_hint().0;
        memory::check("a sparse matrix", 16.0 * expected as f64)?;
        // While the entries come row by row, as they usually do, they are written in place.
        let mut sparse = Self::with_capacity(states, expected);
        let mut sources: Option<Vec<u32>> = None;
        for (from, to, weight) in entries {
            check::transition(from, to, 0.0, states)?;
            if check::entry(weight, || Place::Transition(from, to))? == 0.0 {
                continue;
            }
            match &mut sources {
                Some(sources) => sources.push(from as u32),
                None if from == sparse.rows() => {}
                None if from > sparse.rows() => {
                    sparse.starts.resize(from + 1, sparse.targets.len())
                }
                None => sources.insert(sparse.sources(expected)).push(from as u32),
            }
            sparse.add(to, weight);
        }
        Ok(match sources {
            Some(sources) => sparse.grouped_by(&sources, states),
            None => {
                sparse.starts.resize(states + 1, sparse.targets.len());
                sparse
            }
        })
    }

    /// The row of each entry so far, with room for `capacity`.
    #[cold]
    fn sources(&self, capacity: usize) -> Vec<u32> {
        let mut sources = memory::reserved(capacity);
        for (from, &end) in (0..).zip(self.starts[1..].iter().chain([&self.targets.len()])) {
            sources.resize(end, from);
        }
        sources
    }

    /// Puts each entry in the row that `sources` names for it, keeping their order.
    pub fn grouped_by(self, sources: &[u32], rows: usize) -> Self {
        const AHEAD: usize = 16;
        let starts = bucket_starts(rows, sources.iter().map(|&from| from as usize));
        let (mut targets, mut weights) =
            (memory::filled(0, sources.len()), memory::filled(0.0, sources.len()));
        let mut next = memory::collected(starts.iter().copied());
        for (entry, (&to, &weight)) in self.targets.iter().zip(&self.weights).enumerate() {
            if let Some(&[.., far]) = sources.get(entry..=entry + 2 * AHEAD) {
                let near = next[sources[entry + AHEAD] as usize];
                prefetch(&next, far as usize);
                prefetch(&targets, near);
                prefetch(&weights, near);
            }
            let slot = &mut next[sources[entry] as usize];
            (targets[*slot], weights[*slot]) = (to, weight);
            *slot += 1;
        }
        Self { starts, targets, weights }
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn span(&self, from: usize) -> std::ops::Range<usize> {
        self.starts[from]..self.starts[from + 1]
    }

    /// Asks for the entries that a sweep through the rows, in this `direction`, will soon need.
    #[inline(always)]
    pub fn prefetch_beyond(&self, from: usize, direction: isize) {
        const AHEAD: isize = 256;
        let entry = self.starts[from].wrapping_add_signed(direction * AHEAD);
        prefetch(&self.targets, entry);
        prefetch(&self.weights, entry);
        prefetch(&self.weights, entry.wrapping_add(8));
    }

    #[inline(always)]
    pub fn row(&self, from: usize) -> impl Iterator<Item = (usize, f64)> {
        let span = self.span(from);
        let targets = self.targets[span.clone()].iter().map(|&to| to as usize);
        targets.zip(self.weights[span].iter().copied())
    }
}

/// Where each of `buckets` starts, and the last ends, once items are sorted by their `keys`.
pub(crate) fn bucket_starts(buckets: usize, keys: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut starts = memory::filled(0, buckets + 1);
    keys.for_each(|key| starts[key + 1] += 1);
    for bucket in 0..buckets {
        starts[bucket + 1] += starts[bucket];
    }
    starts
}

/// Counting sort: the items by their `keys`, and the [starts](bucket_starts) of the buckets.
pub(crate) fn sorted_by_key(buckets: usize, keys: &[u32]) -> (Vec<u32>, Vec<usize>) {
    let starts = bucket_starts(buckets, keys.iter().map(|&key| key as usize));
    let (mut items, mut next) = (memory::filled(0, keys.len()), starts.clone());
    for (item, &key) in (0..).zip(keys) {
        items[next[key as usize]] = item;
        next[key as usize] += 1;
    }
    (items, starts)
}

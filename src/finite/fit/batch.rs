//! Two ways to count a batch of steps.
//!
//! A hash table would miss the cache at every step. Sorting by the state left costs the same however
//! many transitions are distinct, and gives rows directly. For few states a table is quicker still.

use crate::support::memory::{self, prefetch};

/// The most pairs of states that a table has.
pub(super) const MOST_CELLS: usize = 1 << 21;

/// An entry of a path. One that is too large for a state breaks the path.
pub(super) trait PathEntry: Copy + Sync + TryInto<usize> {}

impl PathEntry for u32 {}
impl PathEntry for usize {}

#[inline]
fn steps<E: PathEntry>(path: &[E], states: usize) -> impl Iterator<Item = (usize, usize)> {
    let index = |entry: E| entry.try_into().unwrap_or(usize::MAX);
    let pairs = path.iter().zip(&path[1..]).map(move |(&from, &to)| (index(from), index(to)));
    pairs.filter(move |&(from, to)| from < states && to < states)
}

/// A count for every pair of states, in a byte so that the table stays in the cache.
pub(super) struct ByteCounts {
    bytes: Vec<u8>,
    /// A cell for each time that its byte overflowed.
    carries: Vec<u32>,
}

impl ByteCounts {
    pub fn of(path: &[impl PathEntry], states: usize) -> Self {
        let (mut bytes, mut carries) = (vec![0_u8; states * states], Vec::new());
        for cell in steps(path, states).map(|(from, to)| from * states + to) {
            bytes[cell] = bytes[cell].wrapping_add(1);
            if bytes[cell] == 0 {
                carries.push(cell as u32);
            }
        }
        Self { bytes, carries }
    }

    /// The counts of one table or more, row by row.
    pub fn sum(tables: Vec<Self>) -> Vec<u32> {
        let mut counts = memory::filled(0, tables[0].bytes.len());
        for Self { bytes, carries } in tables {
            counts.iter_mut().zip(bytes).for_each(|(count, byte)| *count += u32::from(byte));
            carries.into_iter().for_each(|cell| counts[cell as usize] += 256);
        }
        counts
    }
}

/// The most rows that are sorted together.
pub(super) const BAND: usize = 128;

/// The low bits of a state that fit in 32 beside another state. The rest are its *bucket*.
fn low_bits(states: usize) -> u32 {
    BAND.ilog2().min((states as u32).leading_zeros())
}

/// The steps of a path, by the bucket of the state left. Sorting by the whole state would write to
/// more places at once than the cache holds.
pub(super) struct SortedSteps {
    starts: Vec<u32>,
    /// Each step's target, above the low bits of the state left.
    steps: Vec<u32>,
}

impl SortedSteps {
    pub fn of(path: &[impl PathEntry], states: usize) -> Self {
        let bits = low_bits(states);
        let keyed = || {
            let packed = move |from: usize, to: usize| (to << bits | from & !(!0 << bits)) as u32;
            steps(path, states).map(move |(from, to)| (from >> bits, packed(from, to)))
        };
        let (mut starts, mut steps) = (Vec::new(), memory::filled(0, path.len()));
        sort(states.div_ceil(1 << bits), keyed, &mut starts, &mut steps, true);
        Self { starts, steps }
    }

    pub fn steps(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }
}

/// Reads runs a row at a time, by sorting each bucket when its first row is asked for.
#[derive(Default)]
pub(super) struct SortedRows {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl SortedRows {
    /// Where the steps from a state lead, and the same followed by those of the next states.
    #[inline]
    pub fn row(&mut self, runs: &[SortedSteps], states: usize, from: usize) -> (&[u32], &[u32]) {
        let bits = low_bits(states);
        let mask = !(!0 << bits);
        if from & mask == 0 {
            let buckets = runs.iter().map(|run| &run.steps[span(&run.starts, from >> bits)]);
            self.targets.resize(buckets.clone().map(<[u32]>::len).sum(), 0);
            let keyed = || buckets.clone().flatten().map(|&s| (s as usize & mask, s >> bits));
            sort(1 << bits, keyed, &mut self.starts, &mut self.targets, false);
        }
        let span = span(&self.starts, from & mask);
        (&self.targets[span.clone()], &self.targets[span.start..])
    }
}

#[inline]
fn span(starts: &[u32], key: usize) -> std::ops::Range<usize> {
    starts[key] as usize..starts[key + 1] as usize
}

/// A stable counting sort of the pairs `(key, value)` into `values`, which may be `far` from the cache.
#[inline(always)]
fn sort<I: Iterator<Item = (usize, u32)>>(
    keys: usize,
    pairs: impl Fn() -> I,
    starts: &mut Vec<u32>,
    values: &mut [u32],
    far: bool,
) {
    // Each key's cursor is one place on, so that it ends as the start of the next.
    starts.clear();
    starts.resize(keys + 2, 0);
    let starts = &mut starts[..];
    pairs().for_each(|(key, _)| starts[key + 2] += 1);
    (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
    pairs().for_each(|(key, value)| {
        let place = starts[key + 1] as usize;
        if far {
            prefetch(values, place + 4);
        }
        (values[place], starts[key + 1]) = (value, place as u32 + 1);
    });
}

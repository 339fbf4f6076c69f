//! Cuts sequences into batches of steps, and counts those.

use super::batch::MOST_CELLS;
use super::rows::CountRows;
use crate::error::Result;
use crate::support::memory;

/// Comes before each sequence. It is no state's number.
const BREAK: u32 = u32::MAX;

/// The steps in a batch, unless there are many distinct transitions to merge it with.
const BATCH: std::ops::Range<usize> = 1 << 14..1 << 22;

/// A batch is counted in 32 bits.
const LARGEST_BATCH: usize = 1 << 30;

/// Counts `sequences`. `number(item, sequence, position)` is an item's state and the number of
/// states so far, which begins at `states`. Returns the rows, and how many sequences begin in each.
#[inline]
pub(super) fn count_sequences<T>(
    mut states: usize,
    sequences: impl IntoIterator<Item: IntoIterator<Item = T>>,
    mut number: impl FnMut(T, usize, usize) -> Result<(usize, usize)>,
) -> Result<(CountRows, Vec<u64>)> {
    let (mut rows, mut firsts) = (CountRows::default(), Vec::new());
    let (mut buffer, mut filled) = (vec![0; 64], 0);
    for (sequence, items) in sequences.into_iter().enumerate() {
        for (position, item) in items.into_iter().enumerate() {
            let state;
            (state, states) = number(item, sequence, position)?;
            if filled + 2 > buffer.len() {
                filled = make_room(&mut rows, &mut buffer, filled, states)?;
            }
            if position == 0 {
                begin(&mut firsts, state, states);
                buffer[filled] = BREAK;
                filled += 1;
            }
            buffer[filled] = state as u32;
            filled += 1;
        }
    }
    rows.absorb(&buffer[..filled], states)?;
    firsts.resize(states, 0);
    Ok((rows, firsts))
}

/// Counts a path where it lies. Returns the rows, and how many of its steps join two states.
pub(super) fn count_slice(states: usize, mut path: &[usize]) -> Result<(CountRows, usize)> {
    let (mut rows, mut steps) = (CountRows::default(), 0);
    loop {
        // With no copy of the steps, a batch can be longer in the same memory.
        let batch = match states.saturating_pow(2) {
            ..=MOST_CELLS => LARGEST_BATCH,
            _ => batch(states, &rows).saturating_mul(3).min(LARGEST_BATCH),
        };
        steps += rows.absorb(&path[..batch.min(path.len())], states)?;
        if path.len() <= batch {
            return Ok((rows, steps));
        }
        path = &path[batch - 1..];
    }
}

fn begin(firsts: &mut Vec<u64>, state: usize, states: usize) {
    firsts.resize(states, 0);
    firsts[state] += 1;
}

/// Enlarges the buffer, or counts it and keeps only its last state. Returns how much is filled.
fn make_room(
    rows: &mut CountRows,
    buffer: &mut Vec<u32>,
    filled: usize,
    states: usize,
) -> Result<usize> {
    let batch = batch(states, rows);
    if 2 * buffer.len() > batch {
        rows.absorb(&buffer[..filled], states)?;
        buffer[0] = buffer[filled - 1];
        return Ok(1);
    }
    let length = batch.min(16 * buffer.len());
    memory::check("counting", 4.0 * length as f64)?;
    let mut larger = memory::filled(0, length);
    larger[..filled].copy_from_slice(&buffer[..filled]);
    *buffer = larger;
    Ok(filled)
}

/// A batch outweighs what it is merged with, so all the merging takes linear time.
fn batch(states: usize, rows: &CountRows) -> usize {
    let usual = states.saturating_pow(2).saturating_mul(8).clamp(BATCH.start, BATCH.end);
    usual.max(rows.entries().max(states).saturating_mul(4)).min(LARGEST_BATCH)
}

//! One operand of all the nodes of a batch, which takes no room while it follows a pattern.

use std::sync::Arc;

/// The numbers that a loop takes at a time: one AVX-512 register, and one cache line.
pub const LANES: usize = 8;

/// Which member of another batch each node reads.
#[derive(Clone, Debug)]
pub enum Indices {
    Same(u32),
    /// Consecutive members, from this one.
    From(u32),
    Listed(Arc<Vec<u32>>),
}

impl Indices {
    #[inline]
    pub fn at(&self, row: usize) -> u32 {
        match self {
            Self::Same(member) => *member,
            Self::From(first) => first + row as u32,
            Self::Listed(members) => members[row],
        }
    }

    /// Whether `member` would end a pattern as the next `row`.
    #[inline]
    pub fn is_broken_by(&self, row: usize, member: u32) -> bool {
        !matches!(self, Self::Listed(_)) && self.at(row) != member
    }

    /// Adds the next `row`, after the first.
    #[inline]
    pub fn push(&mut self, row: usize, member: u32) {
        match self {
            Self::Listed(members) => Arc::make_mut(members).push(member),
            Self::Same(first) if row == 1 && member == *first + 1 => *self = Self::From(*first),
            _ if self.at(row) == member => {}
            _ => {
                let members = (0..row).map(|row| self.at(row)).chain([member]);
                *self = Self::Listed(Arc::new(members.collect()));
            }
        }
    }
}

/// The constant by which each node multiplies its operand. This is where the caller's data lives.
#[derive(Clone, Debug)]
pub enum Multipliers {
    Same(f64),
    Listed(Arc<Column>),
}

impl Multipliers {
    /// The aligned form of some `weights`, of which there is at least one.
    pub fn of(weights: &[f64]) -> Self {
        if weights.iter().all(|weight| weight.to_bits() == weights[0].to_bits()) {
            return Self::Same(weights[0]);
        }
        let mut listed = Self::Listed(Arc::new(Column { values: weights.to_vec(), start: 0 }));
        listed.align();
        listed
    }

    #[inline]
    pub fn at(&self, row: usize) -> f64 {
        match self {
            Self::Same(weight) => *weight,
            Self::Listed(column) => column.values[column.start + row],
        }
    }

    pub fn is_one(&self) -> bool {
        matches!(self, Self::Same(1.0))
    }

    /// Adds the next `row`, after the first.
    #[inline]
    pub fn push(&mut self, row: usize, weight: f64) {
        match *self {
            Self::Listed(ref mut column) => Arc::make_mut(column).values.push(weight),
            Self::Same(first) if first.to_bits() == weight.to_bits() => {}
            Self::Same(first) => {
                let values = std::iter::repeat_n(first, row).chain([weight]).collect();
                *self = Self::Listed(Arc::new(Column { values, start: 0 }));
            }
        }
    }

    /// Ends a list: moves it onto a cache line, and pads it with zeros to whole [`LANES`].
    pub fn align(&mut self) {
        let Self::Listed(column) = self else { return };
        let Column { values, start } = Arc::make_mut(column);
        let length = values.len().next_multiple_of(LANES);
        values.resize(length + LANES, 0.0);
        values.shrink_to_fit();
        *start = values.as_ptr().align_offset(8 * LANES) % LANES;
        values.copy_within(..length, *start);
    }
}

/// A list of multipliers.
#[derive(Clone, Debug)]
pub struct Column {
    values: Vec<f64>,
    start: usize,
}

impl Column {
    /// So many rows from the `first`.
    #[inline(always)]
    pub fn rows(&self, first: usize, count: usize) -> &[f64] {
        &self.values[self.start + first..][..count]
    }
}

//! A sparse accumulator, which merges the repeated entries of a row.

use crate::linalg::scalar::Scalar;
use crate::linalg::wide::Wide;

/// A row being added up, which is emptied in time linear in its entries.
pub(crate) struct RowAccumulator<T = Wide> {
    pub sums: Vec<T>,
    pub used: Vec<usize>,
}

impl<T: Scalar + PartialEq> RowAccumulator<T> {
    pub fn new(length: usize) -> Self {
        Self { sums: vec![T::ZERO; length], used: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, index: usize, positive: T) {
        self.used.extend((self.sums[index] == T::ZERO).then_some(index));
        self.sums[index] = self.sums[index] + positive;
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, T)> {
        self.used.iter().map(|&index| (index, self.sums[index]))
    }

    /// The entries, each cleared as it is read.
    pub fn drain(&mut self) -> impl Iterator<Item = (usize, T)> {
        self.used.drain(..).map(|index| (index, std::mem::replace(&mut self.sums[index], T::ZERO)))
    }

    pub fn clear(&mut self) {
        self.drain().for_each(drop);
    }
}

impl RowAccumulator {
    /// Where two rows differ by more than a relative `tolerance`, if anywhere.
    pub fn difference(&self, other: &Self, tolerance: f64) -> Option<usize> {
        self.used.iter().chain(&other.used).copied().find(|&index| {
            let (own, others) = (self.sums[index], other.sums[index]);
            own.distance(others) > own * tolerance.into()
        })
    }
}

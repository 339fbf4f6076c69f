//! The built-in storage of a chain: the caller's own weights, dense or sparse, with each row's sum.

use std::fmt;

use ndarray::{CowArray, Ix2};

use super::check;
use super::dense::{CheckedArray, Orientation, checked_array};
use super::matrix::{TransitionMatrix, average_by_rows, push_by_rows};
use super::sparse::Sparse;
use crate::error::{Error, Place, Result};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::{add_scaled, dot, pairwise_sum, vectorised};
use crate::linalg::wide::Wide;
use crate::support::memory;

/// The dense or sparse matrix inside a plain [`MarkovChain`](super::MarkovChain), made by that
/// type's constructors.
#[derive(Clone)]
pub struct StoredMatrix {
    pub(crate) entries: StoredEntries,
    /// The sum of each row, hubs included. A probability is a weight over its row's sum; keeping
    /// them apart means that the solvers see exactly the caller's numbers.
    pub(crate) totals: Vec<f64>,
    pub(crate) hubs: usize,
    /// The number of positive entries.
    pub(crate) positive: usize,
}

#[derive(Clone)]
pub(crate) enum StoredEntries {
    Dense(Vec<f64>),
    Sparse(Sparse),
}

/// What the caller's numbers are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EntryKind {
    Probabilities,
    Weights,
}

const NEVER_LEFT: &str = "give a state that is never left a transition to itself";

/// Rows whose sums lie outside this range are brought into it by a power of two.
const SAFE_TOTALS: std::ops::Range<f64> = 0.5..1e31;

/// Rows may sum to 2¹⁰⁰ within that range, which leaves room for weights that would underflow.
pub(crate) const HEADROOM: f64 = (1_u128 << 100) as f64;

/// Whether a matrix is solved and stepped much faster in sparse form. Both limits were chosen by hand.
pub(crate) fn is_mostly_empty(states: usize, positive: usize) -> bool {
    states > 64 && positive < states.saturating_mul(states) / 32
}

impl StoredMatrix {
    pub(crate) fn from_array(
        array: CowArray<'_, f64, Ix2>,
        orientation: Orientation,
        kind: EntryKind,
    ) -> Result<Self> {
        let CheckedArray { weights, totals, positive } = checked_array(array, orientation)?;
        let states = totals.len();
        let entries = if is_mostly_empty(states, positive) {
            let mut sparse = Sparse::with_capacity(states, positive);
            for row in weights.chunks_exact(states) {
                let positive = row.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
                positive.for_each(|(to, &weight)| sparse.add(to, weight));
                sparse.end_row();
            }
            StoredEntries::Sparse(sparse)
        } else {
            StoredEntries::Dense(weights)
        };
        let matrix = Self { entries, totals, hubs: 0, positive };
        match orientation {
            Orientation::Rows => matrix.checked(
                kind,
                Place::Row,
                [
                    "the columns do sum to 1, so use `from_columns`",
                    "for counts, percentages or rounded values, use `from_row_weights`",
                ],
            ),
            Orientation::Columns => matrix.checked(
                kind,
                Place::Column,
                [
                    "the rows do sum to 1, so use `from_rows`",
                    "for counts, percentages or rounded values, use `from_column_weights`",
                ],
            ),
        }
    }

    pub(crate) fn from_sparse(sparse: Sparse, kind: EntryKind) -> Result<Self> {
        Self::with_hubs(sparse, 0).checked(
            kind,
            Place::OutOf,
            [
                "the transitions into each state do sum to 1, so swap `from` and `to`",
                "for counts, percentages or rounded values, use `from_transition_weights`",
            ],
        )
    }

    /// Takes rows that are known to sum to about one. The last of them are hubs.
    pub(crate) fn with_hubs(sparse: Sparse, hubs: usize) -> Self {
        let total = |from| pairwise_sum(&sparse.weights[sparse.span(from)]);
        let totals = memory::collected((0..sparse.rows()).map(total));
        Self {
            positive: sparse.targets.len(),
            entries: StoredEntries::Sparse(sparse),
            totals,
            hubs,
        }
    }

    /// Takes rows as they were written out, with their `totals`, whose last bits depend on how they
    /// were added up. Those after the `states` are hubs.
    #[cfg(feature = "serde")]
    pub(crate) fn restored(
        states: usize,
        weights: Vec<(usize, usize, f64)>,
        totals: Vec<f64>,
        was_dense: bool,
    ) -> Result<Self> {
        let nodes = totals.len();
        Error::check_length("the list of totals", nodes.max(states), nodes)?;
        check::state_count(states)?;
        for &(from, to, _) in weights.iter().filter(|entry| entry.0 >= states) {
            check::state(to, states, || Place::Transition(from, to))?;
        }
        let matrix = Self::with_hubs(Sparse::from_entries(nodes, weights)?, nodes - states);
        for (from, (&sum, &value)) in matrix.totals.iter().zip(&totals).enumerate() {
            if !(SAFE_TOTALS.contains(&value) && (sum / value - 1.0).abs() <= 1e-13) {
                let expected = "the sum of its weights, and from 0.5 to 1e31";
                return Err(Error::InvalidValue {
                    place: Place::Entry("the totals", from),
                    value,
                    expected,
                });
            }
        }
        // A mostly empty array is never stored densely, so a small input cannot ask for n².
        let is_dense = was_dense && matrix.hubs == 0 && !is_mostly_empty(states, matrix.positive);
        let matrix = Self { totals, ..matrix };
        Ok(if is_dense { matrix.into_dense() } else { matrix })
    }

    /// The same weights, stored densely. There must be no hubs.
    pub(crate) fn into_dense(self) -> Self {
        let states = self.totals.len();
        let mut array = memory::filled(0.0, states * states);
        for (from, row) in array.chunks_exact_mut(states).enumerate() {
            self.for_each(from, |to, weight| row[to] += weight);
        }
        let positive = array.iter().filter(|&&weight| weight > 0.0).count();
        Self { entries: StoredEntries::Dense(array), positive, ..self }
    }

    fn checked(
        mut self,
        kind: EntryKind,
        place: fn(usize) -> Place,
        [if_transposed, otherwise]: [&'static str; 2],
    ) -> Result<Self> {
        match kind {
            EntryKind::Probabilities => check::sums(&self.totals, check::is_one, place, || {
                match self.totals.iter().find(|&&sum| !check::is_one(sum)) {
                    _ if self.columns_sum_to_one() => if_transposed,
                    Some(0.0) => NEVER_LEFT,
                    _ => otherwise,
                }
            })?,
            EntryKind::Weights => {
                let advice = || NEVER_LEFT;
                check::sums(&self.totals, |sum| sum > 0.0, place, advice)?;
                for from in 0..self.totals.len() {
                    if !SAFE_TOTALS.contains(&self.totals[from]) {
                        self.rescale_row(from)?;
                    }
                }
            }
        }
        Ok(self)
    }

    fn columns_sum_to_one(&self) -> bool {
        let mut sums = vec![0.0; self.totals.len()];
        (0..sums.len()).for_each(|from| self.for_each(from, |to, weight| sums[to] += weight));
        sums.into_iter().all(check::is_one)
    }

    /// Scales a row, exactly, to a sum between one and two.
    fn rescale_row(&mut self, from: usize) -> Result<()> {
        let states = self.totals.len();
        let (row, targets) = match &mut self.entries {
            StoredEntries::Dense(weights) => (&mut weights[from * states..][..states], None),
            StoredEntries::Sparse(sparse) => {
                let span = sparse.span(from);
                (&mut sparse.weights[span.clone()], Some(&sparse.targets[span]))
            }
        };
        let unit = row.iter().fold(Wide::ZERO, |sum, &weight| sum + weight.into()).magnitude();
        for (index, weight) in row.iter_mut().enumerate() {
            let exact = Wide::from(*weight) / unit;
            if Wide::from(exact.to_f64()) != exact {
                let to = targets.map_or(index, |targets| targets[index] as usize);
                return Err(Error::InvalidValue {
                    place: Place::Transition(from, to),
                    value: *weight,
                    expected: "zero or at least 1e-307 of the total out of its state",
                });
            }
            *weight = exact.to_f64();
        }
        self.totals[from] = pairwise_sum(row);
        Ok(())
    }

    /// Visits the positive weights of a row.
    #[inline(always)]
    pub(crate) fn for_each(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
        match &self.entries {
            StoredEntries::Dense(weights) => {
                let states = self.totals.len();
                for (to, &weight) in weights[from * states..][..states].iter().enumerate() {
                    if weight > 0.0 {
                        visit(to, weight);
                    }
                }
            }
            StoredEntries::Sparse(sparse) => {
                sparse.row(from).for_each(|(to, weight)| visit(to, weight))
            }
        }
    }
}

impl TransitionMatrix for StoredMatrix {
    fn states(&self) -> usize {
        self.totals.len() - self.hubs
    }

    #[inline]
    fn transitions(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
        if let Some(&total) = self.totals.get(from) {
            self.for_each(from, |to, weight| visit(to, weight / total));
        }
    }

    fn hubs(&self) -> usize {
        self.hubs
    }

    fn push(&self, current: &[f64], next: &mut [f64]) {
        if self.hubs > 0 {
            return push_by_rows(self, current, next);
        }
        next.fill(0.0);
        let rows =
            current.iter().zip(&self.totals).enumerate().filter(|(_, (mass, _))| **mass != 0.0);
        vectorised(
            #[inline(always)]
            || {
                for (from, (mass, total)) in rows {
                    let per_weight = mass / total;
                    match &self.entries {
                        StoredEntries::Dense(weights) => add_scaled(
                            next,
                            per_weight,
                            &weights[from * self.totals.len()..][..self.totals.len()],
                        ),
                        StoredEntries::Sparse(sparse) => sparse
                            .row(from)
                            .for_each(|(to, weight)| next[to] += per_weight * weight),
                    }
                }
            },
        );
    }

    fn average(&self, values: &[f64], means: &mut [f64]) {
        if self.hubs > 0 {
            return average_by_rows(self, values, means);
        }
        vectorised(
            #[inline(always)]
            || {
                for (from, (mean, total)) in means.iter_mut().zip(&self.totals).enumerate() {
                    let sum = match &self.entries {
                        StoredEntries::Dense(weights) => {
                            dot(&weights[from * self.totals.len()..][..self.totals.len()], values)
                        }
                        StoredEntries::Sparse(sparse) => {
                            sparse.row(from).map(|(to, weight)| weight * values[to]).sum()
                        }
                    };
                    *mean = sum / total;
                }
            },
        );
    }

    fn stored(&self) -> Option<&StoredMatrix> {
        Some(self)
    }
}

impl fmt::Debug for StoredMatrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoredMatrix")
            .field("states", &self.states())
            .field("transitions", &self.positive)
            .field("dense", &matches!(self.entries, StoredEntries::Dense(_)))
            .finish()
    }
}

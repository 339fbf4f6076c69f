//! The built-in storage of a chain: the caller's own weights, dense or sparse, with each row's sum.

mod dense;
mod parts;
mod sparse;

use std::fmt;

use ndarray::{CowArray, Ix2};

pub(crate) use self::dense::{Orientation, WORTH_THREADS};
pub(crate) use self::sparse::{Sparse, bucket_starts};
use super::check;
use super::matrix::{TransitionMatrix, average_by_rows, push_by_rows};
use crate::error::{Error, Place, Result};
use crate::linalg::vector::{add_scaled, dot, pairwise_sum, vectorised};
use crate::linalg::{scalar::Scalar, wide::Wide};

/// The dense or sparse matrix inside a plain [`MarkovChain`](super::MarkovChain), made by that
/// type's constructors.
#[derive(Clone)]
pub struct StoredMatrix {
    pub(super) entries: Entries,
    /// The sum of each row, hubs included. A probability is a weight over its row's sum; keeping
    /// them apart means that the solvers see exactly the caller's numbers.
    pub(super) totals: Vec<f64>,
    pub(super) hubs: usize,
    /// The number of positive entries.
    pub(super) positive: usize,
}

#[derive(Clone)]
pub(super) enum Entries {
    Dense(Vec<f64>),
    Sparse(Sparse),
}

/// What the caller's numbers are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Probabilities,
    Weights,
}

const NEVER_LEFT: &str = "give a state that is never left a transition to itself";

/// Rows whose sums lie outside this range are brought into it by a power of two.
const SAFE_TOTALS: std::ops::Range<f64> = 0.5..1e31;

impl StoredMatrix {
    pub(super) fn from_array(
        array: CowArray<'_, f64, Ix2>,
        orientation: Orientation,
        kind: Kind,
    ) -> Result<Self> {
        let dense::Checked { weights, totals, positive } = dense::checked(array, orientation)?;
        let states = totals.len();
        // A mostly empty array is solved and stepped much faster in sparse form.
        let entries = if states > 64 && positive < weights.len() / 32 {
            let mut sparse = Sparse::with_capacity(states, positive);
            for row in weights.chunks_exact(states) {
                let positive = row.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
                positive.for_each(|(to, &weight)| sparse.add(to, weight));
                sparse.end_row();
            }
            Entries::Sparse(sparse)
        } else {
            Entries::Dense(weights)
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

    pub(super) fn from_sparse(sparse: Sparse, kind: Kind) -> Result<Self> {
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
    pub(super) fn with_hubs(sparse: Sparse, hubs: usize) -> Self {
        let total = |from| pairwise_sum(&sparse.weights[sparse.span(from)]);
        let totals = crate::support::memory::collected((0..sparse.rows()).map(total));
        Self { positive: sparse.targets.len(), entries: Entries::Sparse(sparse), totals, hubs }
    }

    fn checked(
        mut self,
        kind: Kind,
        place: fn(usize) -> Place,
        [if_transposed, otherwise]: [&'static str; 2],
    ) -> Result<Self> {
        match kind {
            Kind::Probabilities => {
                check::sums(&self.totals, check::is_one, place, || {
                    match self.totals.iter().find(|&&sum| !check::is_one(sum)) {
                        _ if self.columns_sum_to_one() => if_transposed,
                        Some(0.0) => NEVER_LEFT,
                        _ => otherwise,
                    }
                })?
            }
            Kind::Weights => {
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
            Entries::Dense(weights) => (&mut weights[from * states..][..states], None),
            Entries::Sparse(sparse) => {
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
    pub(super) fn for_each(&self, from: usize, mut visit: impl FnMut(usize, f64)) {
        match &self.entries {
            Entries::Dense(weights) => {
                let states = self.totals.len();
                for (to, &weight) in weights[from * states..][..states].iter().enumerate() {
                    if weight > 0.0 {
                        visit(to, weight);
                    }
                }
            }
            Entries::Sparse(sparse) => sparse.row(from).for_each(|(to, weight)| visit(to, weight)),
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
                        Entries::Dense(weights) => add_scaled(
                            next,
                            per_weight,
                            &weights[from * self.totals.len()..][..self.totals.len()],
                        ),
                        Entries::Sparse(sparse) => sparse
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
                        Entries::Dense(weights) => {
                            dot(&weights[from * self.totals.len()..][..self.totals.len()], values)
                        }
                        Entries::Sparse(sparse) => {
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
            .field("dense", &matches!(self.entries, Entries::Dense(_)))
            .finish()
    }
}

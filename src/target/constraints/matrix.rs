//! Maps free coordinates onto a correlation or covariance matrix.
//!
//! Row i has a free coordinate for each earlier column: the inverse hyperbolic tangent of a canonical
//! partial correlation. These are independent under the distribution of Lewandowski, Kurowicka and Joe
//! (2009). The row of a covariance matrix ends with the log of its standard deviation, so the variables'
//! units only shift the free coordinates.

use std::f64::consts::LN_2;

use super::bounds::Bounds;
use super::{Fault, START_TOLERANCE};
use crate::linalg::vector::dot;
use crate::target::with_buffer;

/// A matrix within this many margins of a singular one is at the edge, as a number is within so many
/// roundings of its bound.
const EDGE: f64 = 16.0;

/// A symmetric positive definite matrix, stored whole and by rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PositiveDefinite {
    pub size: usize,
    pub has_unit_diagonal: bool,
}

impl PositiveDefinite {
    pub fn free_length(&self) -> usize {
        self.row_start(self.size)
    }

    /// The first free coordinate of a row.
    fn row_start(&self, row: usize) -> usize {
        let next =
            if self.has_unit_diagonal { row.saturating_sub(1) } else { row.saturating_add(1) };
        row.saturating_mul(next) / 2
    }

    /// The entry that free coordinate `index` stands for.
    pub fn natural_index(&self, index: usize) -> usize {
        let row = (0..self.size).rfind(|&row| self.row_start(row) <= index).unwrap_or(0);
        row * self.size + index - self.row_start(row)
    }

    /// The positions of the diagonal entries.
    fn diagonal(&self) -> impl Iterator<Item = usize> {
        (0..self.size).map(|row| row * (self.size + 1))
    }

    /// The first of the finite `entries` that is wrong.
    pub fn fault(&self, entries: &[f64]) -> Option<Fault> {
        let n = self.size;
        for (row, at) in self.diagonal().enumerate() {
            if self.has_unit_diagonal && (entries[at] - 1.0).abs() > START_TOLERANCE {
                return Some((at, "1, on the diagonal of a correlation matrix"));
            }
            if entries[at] < f64::MIN_POSITIVE {
                return Some((at, "positive, on the diagonal of a covariance matrix"));
            }
            for column in 0..row {
                let gap = (entries[row * n + column] - entries[column * n + row]).abs();
                let scale = || entries[at].sqrt() * entries[column * (n + 1)].sqrt();
                if gap != 0.0 && gap > START_TOLERANCE * scale() {
                    return Some((row * n + column, "equal to its mirror image in its matrix"));
                }
            }
        }
        let expected = "part of a positive definite matrix, which the rows up to its own are not";
        self.singular_row(entries, 1.0).map(|row| ((row * (n + 1)).saturating_sub(1), expected))
    }

    pub fn is_at_edge(&self, entries: &[f64]) -> bool {
        self.diagonal().any(|at| Bounds::new(0.0, f64::INFINITY).is_at_edge(entries[at]))
            || self.singular_row(entries, EDGE).is_some()
    }

    /// The first row at which the correlations have an eigenvalue below `margins` times n (n + 1) ε. Above
    /// one such margin, rounding cannot stop a Cholesky decomposition, the density's own included
    /// (Demmel's condition).
    fn singular_row(&self, entries: &[f64], margins: f64) -> Option<usize> {
        let margin = margins * (self.size * (self.size + 1)) as f64 * f64::EPSILON;
        with_buffer(entries.len(), |lower| self.decompose(entries, margin, lower))
    }

    /// Finds the Cholesky factor of the matrix less `margin` times its diagonal, or the row where it fails.
    fn decompose(&self, entries: &[f64], margin: f64, lower: &mut [f64]) -> Option<usize> {
        let n = self.size;
        (0..n).find(|&i| {
            let (above, row) = lower.split_at_mut(i * n);
            for (j, earlier) in above.chunks_exact(n).enumerate() {
                row[j] = (entries[i * n + j] - dot(&row[..j], &earlier[..j])) / earlier[j];
            }
            let pivot = (1.0 - margin) * entries[i * n + i] - dot(&row[..i], &row[..i]);
            row[i] = pivot.sqrt();
            !(pivot.is_normal() && pivot > 0.0)
        })
    }

    pub fn unconstrain(&self, entries: &[f64], free: &mut [f64]) {
        let n = self.size;
        with_buffer(n * n, |lower| {
            self.decompose(entries, 0.0, lower);
            for i in 0..n {
                let (row, free) = (&lower[i * n..], &mut free[self.row_start(i)..]);
                let mut rest = row[i];
                for j in (0..i).rev() {
                    free[j] = (row[j] / rest).asinh();
                    rest = rest.hypot(row[j]);
                }
                if !self.has_unit_diagonal {
                    free[i] = rest.ln();
                }
            }
        });
    }

    /// Finds the Cholesky factor that `free` stands for, and returns the log of the matrix's Jacobian.
    fn factor(&self, free: &[f64], lower: &mut [f64]) -> f64 {
        let (n, mut log_jacobian) = (self.size, 0.0);
        for i in 0..n {
            let (row, free) = (&mut lower[i * n..], &free[self.row_start(i)..]);
            // The length of what is left of the row.
            let mut rest = 1.0;
            if !self.has_unit_diagonal {
                rest = free[i].exp();
                log_jacobian += LN_2 + (n + 1) as f64 * free[i];
            }
            for j in 0..i {
                let sinh = free[j].sinh();
                let cosh = (1.0 + sinh * sinh).sqrt();
                rest /= cosh;
                row[j] = rest * sinh;
                log_jacobian -= (n - j) as f64 * cosh.ln();
            }
            row[i] = rest;
        }
        log_jacobian
    }

    pub fn constrain(&self, free: &[f64], entries: &mut [f64]) -> f64 {
        let n = self.size;
        let log_jacobian = with_buffer(n * n, |lower| {
            let log_jacobian = self.factor(free, lower);
            for (i, j) in (0..n).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let entry = dot(&lower[i * n..][..=j], &lower[j * n..][..=j]);
                entries[i * n + j] = if i == j && self.has_unit_diagonal { 1.0 } else { entry };
                entries[j * n + i] = entries[i * n + j];
            }
            log_jacobian
        });
        // An entry that is not finite leaves a pivot that is not.
        if self.singular_row(entries, 1.0).is_some() { f64::NEG_INFINITY } else { log_jacobian }
    }

    pub fn pull_back(&self, free: &[f64], gradient: &[f64], pulled: &mut [f64]) {
        let n = self.size;
        with_buffer(n * n, |lower| {
            self.factor(free, lower);
            for i in 0..n {
                let (row, pulled) = (&lower[i * n..], &mut pulled[self.row_start(i)..]);
                // The slope along entry j of this row of the factor.
                let slope = |j: usize| -> f64 {
                    let varying = (j..n).filter(|&k| k != i || !self.has_unit_diagonal);
                    varying
                        .map(|k| (gradient[i * n + k] + gradient[k * n + i]) * lower[k * n + j])
                        .sum()
                };
                // The squared length of the row's later entries, and the slope along their log.
                let (mut later, mut pull) = (row[i] * row[i], slope(i) * row[i]);
                for j in (0..i).rev() {
                    let (slope, square) = (slope(j), later + row[j] * row[j]);
                    pulled[j] = (slope * later - row[j] * (pull + (n - j) as f64)) / square.sqrt();
                    (later, pull) = (square, pull + slope * row[j]);
                }
                if !self.has_unit_diagonal {
                    pulled[i] = pull + (n + 1) as f64;
                }
            }
        });
    }
}

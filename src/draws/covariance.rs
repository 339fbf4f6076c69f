//! How parameters depend on each other.

use ndarray::{Array1, Array2, Zip, aview1};

use super::centring::unit_for;
use super::stored::{Draws, copied};
use crate::error::{Error, Result};
use crate::linalg::gram::gram;
use crate::linalg::vector::add_scaled;
use crate::support::memory;

impl Draws {
    /// The covariance matrix of the parameters over all chains, with divisor S − 1 for S draws in
    /// all. With p parameters it takes O(S p²) time and a copy of the draws; [`select`](Self::select)
    /// makes p smaller.
    ///
    /// # Errors
    ///
    /// If there is only one draw, an entry is too large for `f64`, or the matrix for memory.
    pub fn covariance(&self) -> Result<Array2<f64>> {
        let (mut matrix, units) = self.covariance_in_units()?;
        for ((row, column), entry) in matrix.indexed_iter_mut() {
            let (small, large) = (units[row].min(units[column]), units[row].max(units[column]));
            // In this order, no partial product leaves the range unless the whole does.
            let are_opposed = small < 1.0 && large > 1.0;
            *entry = if are_opposed { *entry * (small * large) } else { *entry * small * large };
            if !entry.is_finite() {
                let (one, other) = (&self.names[row], &self.names[column]);
                let reason = format!("that of {one} and {other} is above 1e308; use larger units");
                return Err(Error::Undetermined { what: "the covariance", reason });
            }
        }
        Ok(matrix)
    }

    /// The correlation matrix of the parameters over all chains, whatever their scales, at the cost
    /// of the [`covariance`](Self::covariance).
    ///
    /// # Errors
    ///
    /// If there is only one draw, a parameter never changes, or the matrix is too large for memory.
    pub fn correlation(&self) -> Result<Array2<f64>> {
        let (mut matrix, _) = self.covariance_in_units()?;
        let spreads = matrix.diag().sqrt();
        if let Some(constant) = spreads.iter().position(|&spread| spread == 0.0) {
            let name = &self.names[constant];
            let reason = format!("{name} never changes; leave it out with `select`");
            return Err(Error::Undetermined { what: "the correlation", reason });
        }
        for (row, &own) in matrix.outer_iter_mut().zip(&spreads) {
            Zip::from(row).and(&spreads).for_each(|entry, &other| {
                *entry = (*entry / (own * other)).clamp(-1.0, 1.0);
            });
        }
        matrix.diag_mut().fill(1.0);
        Ok(matrix)
    }

    /// The covariance with each parameter in a unit near its own size, and those units.
    fn covariance_in_units(&self) -> Result<(Array2<f64>, Array1<f64>)> {
        const WHAT: &str = "the covariance";
        let (chains, draws, width) = self.values.dim();
        let count = chains * draws;
        Error::check_whole("the number of draws", count, count >= 2, "at least 2")?;
        memory::check(WHAT, 8.0 * width as f64 * (width + count) as f64)?;
        let mut copy = copied(WHAT, &self.values)?;
        let values = copy.as_slice_mut().expect("it is new");
        let (mut largest, mut means) = (vec![0.0_f64; width], vec![0.0; width]);
        for row in values.chunks_exact(width) {
            largest.iter_mut().zip(row).for_each(|(most, value)| *most = most.max(value.abs()));
        }
        let units = aview1(&largest).mapv(unit_for);
        let scales = units.recip().to_vec();
        // Without the first draw taken off, a large offset would spoil the mean.
        let first: Vec<f64> = values.iter().zip(&scales).map(|(x, scale)| x * scale).collect();
        for row in values.chunks_exact_mut(width) {
            let parts = row.iter_mut().zip(&scales).zip(&first);
            parts.for_each(|((value, scale), first)| *value = *value * scale - first);
            add_scaled(&mut means, (count as f64).recip(), row);
        }
        values.chunks_exact_mut(width).for_each(|row| add_scaled(row, -1.0, &means));
        Ok((gram(values, width)? / (count - 1) as f64, units))
    }
}

//! The layer that standardises a block of coordinates, given the others.
//!
//! The block is x = m + Br + L⁻ᵀSz: a normal whose mean is linear in some regressors r, and whose
//! precision is LS⁻²Lᵀ. All of m, B, L and ln S may be functions of one driver, such as the scale of
//! a hierarchy or the first coordinate of a banana.

use super::weighted_sum;
use crate::linalg::envelope::Envelope;
use crate::linalg::spline::Spline;
use crate::linalg::vector::{dot, sum, vectorised};

/// Which coordinates a conditional normal is of, and where its parameters are in a row of numbers:
/// first m, then ln S, L and B.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct BlockLayout {
    pub coordinates: Vec<usize>,
    pub envelope: Envelope,
    /// Each with the value from which it is measured.
    pub regressors: Vec<(usize, f64)>,
    /// The rows of B in which each regressor has an entry.
    pub regressed: Vec<Vec<usize>>,
}

impl BlockLayout {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.coordinates.len()
    }

    /// The length of a row of parameters.
    pub fn width(&self) -> usize {
        2 * self.len()
            + self.envelope.entries()
            + self.regressed.iter().map(Vec::len).sum::<usize>()
    }

    /// The means, log sds, multipliers and regression coefficients.
    #[inline(always)]
    pub fn split<'a>(&self, row: &'a [f64]) -> [&'a [f64]; 4] {
        let (means, rest) = row.split_at(self.len());
        let (log_sds, rest) = rest.split_at(self.len());
        let (lower, coefficients) = rest.split_at(self.envelope.entries());
        [means, log_sds, lower, coefficients]
    }

    /// Each regressor's rows and coefficients.
    #[inline(always)]
    pub fn columns<'a>(&'a self, row: &'a [f64]) -> impl Iterator<Item = (&'a [usize], &'a [f64])> {
        let mut rest = self.split(row)[3];
        self.regressed.iter().map(move |rows| {
            let own;
            (own, rest) = rest.split_at(rows.len());
            (rows.as_slice(), own)
        })
    }

    /// Writes m + Br, where the regressors are as in `point`.
    #[inline(always)]
    pub fn centre(&self, row: &[f64], point: &[f64], centre: &mut [f64]) {
        centre.copy_from_slice(&row[..self.len()]);
        for ((rows, coefficients), &(regressor, origin)) in self.columns(row).zip(&self.regressors)
        {
            let offset = point[regressor] - origin;
            rows.iter().zip(coefficients).for_each(|(&i, b)| centre[i] += b * offset);
        }
    }

    /// Replaces the block's z by x, and leaves S, Sz, L⁻ᵀSz and the centre in `tape`.
    #[inline(always)]
    pub fn colour(&self, row: &[f64], point: &mut [f64], tape: &mut [f64]) {
        let ([_, log_sds, lower, _], [sds, scaled, noise, centre]) =
            (self.split(row), self.quarters(tape));
        for (((sd, scaled), log_sd), &i) in
            sds.iter_mut().zip(&mut *scaled).zip(log_sds).zip(&self.coordinates)
        {
            *sd = log_sd.exp();
            *scaled = *sd * point[i];
        }
        noise.copy_from_slice(scaled);
        self.envelope.solve_transposed(lower, noise);
        self.centre(row, point, centre);
        for ((&i, centre), noise) in self.coordinates.iter().zip(centre).zip(noise) {
            point[i] = *centre + *noise;
        }
    }

    /// Replaces the block's x by z.
    pub fn whiten(&self, row: &[f64], point: &mut [f64]) {
        let ([_, log_sds, lower, _], mut noise) = (self.split(row), vec![0.0; self.len()]);
        self.centre(row, point, &mut noise);
        noise
            .iter_mut()
            .zip(&self.coordinates)
            .for_each(|(centre, &i)| *centre = point[i] - *centre);
        self.envelope.multiply_transposed(lower, &mut noise);
        for ((&i, scaled), log_sd) in self.coordinates.iter().zip(noise).zip(log_sds) {
            point[i] = scaled * (-log_sd).exp();
        }
    }

    #[inline(always)]
    fn quarters<'a>(&self, tape: &'a mut [f64]) -> [&'a mut [f64]; 4] {
        let mut parts = tape.chunks_exact_mut(self.len());
        [(); 4].map(|()| parts.next().expect("the tape has four numbers a coordinate"))
    }
}

/// The parameters of a conditional normal.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum ConditionalTable {
    Constant(Vec<f64>),
    /// The driver is a weighted sum of coordinates: most often one, and ln τ + ln λ in a horseshoe.
    Driven {
        driver: Vec<(usize, f64)>,
        rows: Spline,
    },
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ConditionalLayer {
    pub layout: BlockLayout,
    pub table: ConditionalTable,
}

impl ConditionalLayer {
    /// The tape of [`BlockLayout::colour`]. With a driver there follow its value, the regressors'
    /// offsets, and the parameters with room for their derivatives.
    #[inline]
    pub(super) fn tape_length(&self) -> usize {
        4 * self.layout.len()
            + match &self.table {
                ConditionalTable::Constant(_) => 0,
                ConditionalTable::Driven { rows, .. } => {
                    1 + self.layout.regressors.len() + 2 * rows.values()[0].len()
                }
            }
    }

    pub(super) fn forward(&self, point: &mut [f64], tape: &mut [f64]) -> f64 {
        let layout = &self.layout;
        let (tape, rest) = tape.split_at_mut(4 * layout.len());
        vectorised(
            #[inline(always)]
            || {
                let row = match &self.table {
                    ConditionalTable::Constant(row) => row.as_slice(),
                    ConditionalTable::Driven { driver, rows } => {
                        let (inputs, rest) = rest.split_at_mut(1 + layout.regressors.len());
                        inputs[0] = weighted_sum(driver, point);
                        for (offset, &(i, origin)) in inputs[1..].iter_mut().zip(&layout.regressors)
                        {
                            *offset = point[i] - origin;
                        }
                        let row = rest.split_at_mut(rest.len() / 2).0;
                        rows.locate(inputs[0]).read::<0>(row);
                        row
                    }
                };
                layout.colour(row, point, tape);
                sum(layout.split(row)[1])
            },
        )
    }

    pub(super) fn pull_back(&self, gradient: &mut [f64], tape: &mut [f64]) {
        let layout = &self.layout;
        let (tape, rest) = tape.split_at_mut(4 * layout.len());
        let [sds, scaled, noise, pull] = layout.quarters(tape);
        vectorised(
            #[inline(always)]
            || {
                pull.iter_mut().zip(&layout.coordinates).for_each(|(pull, &i)| *pull = gradient[i]);
                let (driver, rows) = match &self.table {
                    ConditionalTable::Driven { driver, rows } => (driver, rows),
                    ConditionalTable::Constant(row) => {
                        return self.pull_through(row, sds, pull, gradient);
                    }
                };
                let (inputs, rest) = rest.split_at_mut(1 + layout.regressors.len());
                let (row, rates) = rest.split_at_mut(rest.len() / 2);
                rows.locate(inputs[0]).read::<1>(rates);
                let [mean_rates, log_sd_rates, lower_rates, _] = layout.split(rates);

                let mut slope = dot(pull, mean_rates) + sum(log_sd_rates);
                for ((rows, rates), offset) in layout.columns(rates).zip(&inputs[1..]) {
                    slope += offset * gathered_dot(rows, rates, pull);
                }
                self.pull_through(row, sds, pull, gradient);
                scaled.iter_mut().zip(&*pull).for_each(|(scaled, pull)| *scaled *= pull);
                slope += dot(scaled, log_sd_rates);
                for (i, places, columns) in layout.envelope.rows() {
                    slope -= noise[i] * dot(&lower_rates[places], &pull[columns]);
                }
                driver.iter().for_each(|&(i, weight)| gradient[i] += weight * slope);
            },
        );
    }

    /// Passes the block's gradient, in `pull`, on to the regressors and to z. It leaves L⁻¹ times it.
    #[inline(always)]
    fn pull_through(&self, row: &[f64], sds: &[f64], pull: &mut [f64], gradient: &mut [f64]) {
        let layout = &self.layout;
        for ((rows, coefficients), &(i, _)) in layout.columns(row).zip(&layout.regressors) {
            gradient[i] += gathered_dot(rows, coefficients, pull);
        }
        layout.envelope.solve(layout.split(row)[2], pull);
        for ((&i, sd), pull) in layout.coordinates.iter().zip(sds).zip(pull) {
            gradient[i] = sd * *pull;
        }
    }

    pub fn invert(&self, point: &mut [f64]) {
        match &self.table {
            ConditionalTable::Constant(row) => self.layout.whiten(row, point),
            ConditionalTable::Driven { driver, rows } => {
                let mut row = vec![0.0; self.layout.width()];
                rows.locate(weighted_sum(driver, point)).read::<0>(&mut row);
                self.layout.whiten(&row, point);
            }
        }
    }
}

/// The dot product of `values` with the `rows` of `all`, which rise.
#[inline(always)]
fn gathered_dot(rows: &[usize], values: &[f64], all: &[f64]) -> f64 {
    if rows.len() == all.len() {
        return dot(values, all);
    }
    rows.iter().zip(values).map(|(&i, value)| value * all[i]).sum()
}

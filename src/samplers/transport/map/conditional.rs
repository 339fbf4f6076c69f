//! The layer that standardises a block of coordinates, given the others.
//!
//! The block is x = m + Br + L⁻ᵀSz: a normal whose mean is linear in some regressors r, and whose
//! precision is LS⁻²Lᵀ. All of m, B, L and ln S may be functions of a driver, such as the scale of
//! a hierarchy or the first coordinate of a banana, or of two.

use super::weighted_sum;
use crate::linalg::envelope::Envelope;
use crate::linalg::spline::Spline;
use crate::linalg::vector::{add_scaled, dot, sum, vectorised};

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
    /// A tensor product: a curve along the first driver at each knot of the second.
    Surface {
        drivers: [usize; 2],
        curves: Vec<Spline>,
        /// The weight of each curve, along the second driver. At most four are not 0.
        weights: Spline,
    },
}

impl ConditionalTable {
    /// The numbers that it holds.
    pub(super) fn numbers(&self) -> usize {
        let of = |rows: &Spline| 2 * rows.knots().len() * rows.values()[0].len();
        match self {
            Self::Constant(row) => row.len(),
            Self::Driven { rows, .. } => of(rows),
            Self::Surface { curves, weights, .. } => curves.iter().chain([weights]).map(of).sum(),
        }
    }

    /// The room that reading rows of this `width` takes.
    #[inline]
    fn room(&self, width: usize) -> usize {
        match self {
            Self::Constant(_) => 0,
            Self::Driven { .. } => 1 + 2 * width,
            Self::Surface { curves, .. } => 1 + 3 * width + 2 * curves.len(),
        }
    }

    /// The parameters at a `point`. It leaves the first driver's value in `room`, and then the row.
    #[inline(always)]
    fn read<'a>(&'a self, point: &[f64], room: &'a mut [f64], width: usize) -> &'a [f64] {
        match self {
            Self::Constant(row) => return row,
            Self::Driven { driver, rows } => {
                room[0] = weighted_sum(driver, point);
                rows.locate(room[0]).read::<0>(&mut room[1..=width]);
            }
            Self::Surface { drivers, curves, weights } => {
                room[0] = point[drivers[0]];
                let (row, rest) = room[1..].split_at_mut(width);
                let (spare, rest) = rest.split_at_mut(width);
                let (rates, rest) = rest.split_at_mut(width);
                let (shares, share_rates) = rest.split_at_mut(curves.len());
                let place = weights.locate(point[drivers[1]]);
                place.read::<0>(shares);
                place.read::<1>(share_rates);
                row.fill(0.0);
                rates.fill(0.0);
                for ((curve, &share), &rate) in curves.iter().zip(&*shares).zip(&*share_rates) {
                    if share != 0.0 || rate != 0.0 {
                        curve.locate(point[drivers[0]]).read::<0>(spare);
                        add_scaled(row, share, spare);
                        add_scaled(rates, rate, spare);
                    }
                }
            }
        }
        &room[1..=width]
    }

    /// The row that the last [`read`](Self::read) gave.
    #[inline(always)]
    fn last_read<'a>(&'a self, room: &'a [f64], width: usize) -> &'a [f64] {
        if let Self::Constant(row) = self { row } else { &room[1..=width] }
    }

    /// Passes the gradient in that row, its `adjoint`, on to the drivers.
    #[inline(always)]
    fn pull_back(&self, adjoint: &[f64], room: &mut [f64], gradient: &mut [f64]) {
        let (at, width) = (room[0], adjoint.len());
        let (spare, rest) = room[1 + width..].split_at_mut(width);
        match self {
            Self::Constant(_) => {}
            Self::Driven { driver, rows } => {
                rows.locate(at).read::<1>(spare);
                let slope = dot(adjoint, spare);
                driver.iter().for_each(|&(i, weight)| gradient[i] += weight * slope);
            }
            Self::Surface { drivers, curves, .. } => {
                let (rates, shares) = rest.split_at(width);
                gradient[drivers[1]] += dot(adjoint, rates);
                for (curve, &share) in curves.iter().zip(shares) {
                    if share != 0.0 {
                        curve.locate(at).read::<1>(spare);
                        gradient[drivers[0]] += share * dot(adjoint, spare);
                    }
                }
            }
        }
    }
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ConditionalLayer {
    pub layout: BlockLayout,
    pub table: ConditionalTable,
    /// The length of a row of parameters.
    width: usize,
}

impl ConditionalLayer {
    pub fn new(layout: BlockLayout, table: ConditionalTable) -> Self {
        Self { width: layout.width(), layout, table }
    }

    /// The tape of [`BlockLayout::colour`] and the regressors' offsets. With a driver there follow the
    /// gradient in the parameters, and the table's room.
    #[inline]
    pub(super) fn tape_length(&self) -> usize {
        let room = self.table.room(self.width);
        4 * self.layout.len() + self.layout.regressors.len() + room + self.width.min(room)
    }

    #[inline(always)]
    fn parts<'a>(&self, tape: &'a mut [f64]) -> [&'a mut [f64]; 4] {
        let (colouring, rest) = tape.split_at_mut(4 * self.layout.len());
        let (offsets, rest) = rest.split_at_mut(self.layout.regressors.len());
        let (room, adjoint) = rest.split_at_mut(self.table.room(self.width));
        [colouring, offsets, room, adjoint]
    }

    pub(super) fn forward(&self, point: &mut [f64], tape: &mut [f64]) -> f64 {
        let (layout, [tape, offsets, room, _]) = (&self.layout, self.parts(tape));
        vectorised(
            #[inline(always)]
            || {
                for (offset, &(i, origin)) in offsets.iter_mut().zip(&layout.regressors) {
                    *offset = point[i] - origin;
                }
                let row = self.table.read(point, room, self.width);
                layout.colour(row, point, tape);
                sum(layout.split(row)[1])
            },
        )
    }

    pub(super) fn pull_back(&self, gradient: &mut [f64], tape: &mut [f64]) {
        let (layout, [tape, offsets, room, adjoint]) = (&self.layout, self.parts(tape));
        let [sds, scaled, noise, pull] = layout.quarters(tape);
        vectorised(
            #[inline(always)]
            || {
                let row = self.table.last_read(room, self.width);
                pull.iter_mut().zip(&layout.coordinates).for_each(|(pull, &i)| *pull = gradient[i]);
                if adjoint.is_empty() {
                    return self.pull_through(row, sds, pull, gradient);
                }
                let (of_means, rest) = adjoint.split_at_mut(layout.len());
                let (of_log_sds, rest) = rest.split_at_mut(layout.len());
                let (of_lower, mut of_coefficients) = rest.split_at_mut(layout.envelope.entries());
                of_means.copy_from_slice(pull);
                for (rows, offset) in layout.regressed.iter().zip(&*offsets) {
                    let own;
                    (own, of_coefficients) = of_coefficients.split_at_mut(rows.len());
                    own.iter_mut().zip(rows).for_each(|(slot, &i)| *slot = *offset * pull[i]);
                }
                self.pull_through(row, sds, pull, gradient);
                for ((slot, scaled), pull) in of_log_sds.iter_mut().zip(&*scaled).zip(&*pull) {
                    *slot = 1.0 + scaled * pull;
                }
                for (i, places, columns) in layout.envelope.rows() {
                    let slots = of_lower[places].iter_mut().zip(&pull[columns]);
                    slots.for_each(|(slot, pull)| *slot = -noise[i] * pull);
                }
                self.table.pull_back(adjoint, room, gradient);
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
        let mut room = vec![0.0; self.table.room(self.width)];
        self.layout.whiten(self.table.read(point, &mut room, self.width), point);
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

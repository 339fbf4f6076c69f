//! The recent points of one chain, with their gradients.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, aview1, s};

use super::GradientAt;
use crate::linalg::vector::vectorised;
use crate::samplers::core::Metric;

/// One point in this many, the latest, is held out of a fit to judge it.
const HELD_OUT: usize = 5;

/// Rows of a point and then its gradient, the oldest first.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct GradientWindow {
    rows: Vec<f64>,
    dimension: usize,
}

/// The windows of several chains. Each is centred on itself, so that the gap between modes is not
/// taken for a scale. The rows to fit come first and those held out last.
pub(super) struct GradientSample {
    pub points: Array2<f64>,
    pub gradients: Array2<f64>,
    pub fitted: usize,
}

impl GradientWindow {
    pub fn new(dimension: usize) -> Self {
        Self { rows: Vec::new(), dimension }
    }

    pub fn len(&self) -> usize {
        self.rows.len() / (2 * self.dimension)
    }

    /// Keeps no more than twice `wanted` rows.
    pub fn push(&mut self, slope: GradientAt<'_>, wanted: usize) {
        if self.len() >= 2 * wanted {
            self.keep_latest(wanted);
        }
        self.rows.extend_from_slice(slope.point);
        self.rows.extend_from_slice(slope.gradient);
    }

    pub fn keep_latest(&mut self, count: usize) {
        self.rows.drain(..self.len().saturating_sub(count) * 2 * self.dimension);
    }

    /// The median of each coordinate. The window must not be empty.
    pub fn median(&self) -> Vec<f64> {
        let of = |coordinate| {
            let mut values = self.view().column(coordinate).to_vec();
            *values.select_nth_unstable_by(self.len() / 2, f64::total_cmp).1
        };
        (0..self.dimension).map(of).collect()
    }

    fn view(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape((self.len(), 2 * self.dimension), &self.rows)
            .expect("rows are whole")
    }
}

impl GradientSample {
    /// No window may be empty.
    pub fn new(windows: &[&GradientWindow]) -> Self {
        let dimension = windows[0].dimension;
        let count: usize = windows.iter().map(|window| window.len()).sum();
        let fitted = count - windows.iter().map(|window| window.len() / HELD_OUT).sum::<usize>();
        let [mut points, mut gradients] = [(); 2].map(|()| Array2::zeros((count, dimension)));
        let mut next = [0, fitted];
        for window in windows {
            let rows = window.view();
            let mean = rows.mean_axis(Axis(0)).expect("the window has rows");
            let (early, late) = rows.split_at(Axis(0), window.len() - window.len() / HELD_OUT);
            for (part, next) in [early, late].into_iter().zip(&mut next) {
                let span = *next..*next + part.nrows();
                for (all, half) in
                    [(&mut points, 0..dimension), (&mut gradients, dimension..2 * dimension)]
                {
                    let mut block = all.slice_mut(s![span.clone(), ..]);
                    block.assign(&part.slice(s![.., half.clone()]));
                    block -= &mean.slice(s![half]);
                }
                *next = span.end;
            }
        }
        Self { points, gradients, fitted }
    }

    pub fn len(&self) -> usize {
        self.points.nrows()
    }

    /// Shrinks the rows that are far larger than most, in units of `scales`, so that neither a heavy
    /// tail nor the end of a climb rules the fit. A normal is still fitted exactly.
    pub fn temper(&mut self, scales: &[f64]) {
        let sizes: Vec<f64> = (self.points.outer_iter().zip(self.gradients.outer_iter()))
            .map(|(x, g)| {
                let terms = x.iter().zip(&g).zip(scales);
                terms.map(|((x, g), scale)| (x / scale).powi(2) + (g * scale).powi(2)).sum()
            })
            .collect();
        let limit = 10.0 * *sizes.clone().select_nth_unstable_by(sizes.len() / 2, f64::total_cmp).1;
        for (row, size) in
            sizes.into_iter().enumerate().filter(|&(_, size)| size > limit && limit > 0.0)
        {
            for all in [&mut self.points, &mut self.gradients] {
                all.row_mut(row).mapv_inplace(|value| value * (limit / size).sqrt());
            }
        }
    }

    /// The points and the gradients that are not held out, in units of `scales`.
    pub fn to_fit(&self, scales: &[f64]) -> [Array2<f64>; 2] {
        let (rows, scales) = (s![..self.fitted, ..], aview1(scales));
        [&self.points.slice(rows) / &scales, &self.gradients.slice(rows) * &scales]
    }

    pub fn rows(&self, span: Range<usize>) -> impl Iterator<Item = (&[f64], &[f64])> {
        let [points, gradients] = [&self.points, &self.gradients].map(|all| {
            all.as_slice().expect("a sample is stored by rows").chunks_exact(all.ncols())
        });
        points.zip(gradients).take(span.end).skip(span.start)
    }

    pub fn for_each_whitened(
        &self,
        span: Range<usize>,
        metric: &Metric,
        mut visit: impl FnMut(&[f64], &[f64]),
    ) {
        let [mut x, mut g] = [(); 2].map(|()| vec![0.0; self.points.ncols()]);
        for (point, gradient) in self.rows(span) {
            x.copy_from_slice(point);
            metric.whiten(&mut x);
            vectorised(
                #[inline(always)]
                || metric.pull_back(gradient, &mut g),
            );
            visit(&x, &g);
        }
    }
}

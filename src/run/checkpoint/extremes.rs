//! Keeps the points at which a recorded number was least or greatest. A change to the support or to
//! a tail shows there first, and a draw cannot be turned back into its point.

use crate::format::checkpoint::{EncodedPoint, Witness};

/// The points may take about this much. Beyond about 680 real parameters, only some are then followed.
const MOST_BYTES: usize = 8 << 20;

/// The least and the greatest value so far of every few columns.
#[derive(Clone)]
pub(super) struct Ranges {
    every: usize,
    ends: Vec<[f64; 2]>,
}

impl Ranges {
    #[inline]
    pub fn contain(&self, row: &[f64]) -> bool {
        let values = row.iter().step_by(self.every).zip(&self.ends);
        values.fold(true, |inside, (value, [low, high])| inside & (low <= value) & (value <= high))
    }

    /// Takes a value in, and returns whether it was outside.
    fn widen(&mut self, (column, value): (usize, f64)) -> bool {
        let ends = self.ends.get_mut(column / self.every).filter(|_| column % self.every == 0);
        ends.is_some_and(|ends| {
            let widened = [ends[0].min(value), ends[1].max(value)];
            std::mem::replace(ends, widened) != widened
        })
    }
}

pub(super) struct Extremes {
    pub ranges: Ranges,
    witnesses: Vec<Witness>,
}

impl Extremes {
    /// For rows of this `width`, from points of about so many `bytes`.
    pub fn new(width: usize, bytes: usize) -> Self {
        let every = width.div_ceil((MOST_BYTES / (2 * bytes.max(1))).max(1));
        let ends = vec![[f64::INFINITY, f64::NEG_INFINITY]; width.div_ceil(every)];
        Self { ranges: Ranges { every, ends }, witnesses: Vec::new() }
    }

    /// Keeps the `point` if any of its `values` is a new extreme.
    pub fn offer(
        &mut self,
        values: impl Iterator<Item = (usize, f64)>,
        log_densities: Option<Vec<f64>>,
        point: impl FnOnce() -> Option<EncodedPoint>,
    ) {
        let values: Vec<_> = values.filter(|&entry| self.ranges.widen(entry)).collect();
        if let Some(point) = (!values.is_empty()).then(point).flatten() {
            self.witnesses.push(Witness { point, values, log_densities });
        }
        if self.witnesses.len() > 3 * self.ranges.ends.len() {
            self.witnesses();
        }
    }

    /// The points that still hold an extreme: two for each column at most.
    pub fn witnesses(&mut self) -> &mut [Witness] {
        let Ranges { every, ends } = &self.ranges;
        self.witnesses.retain_mut(|Witness { values, .. }| {
            values.retain(|(column, value)| ends[column / every].contains(value));
            !values.is_empty()
        });
        &mut self.witnesses
    }
}

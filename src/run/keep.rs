//! Writes the draws of a run straight into the array that the caller gets.

use ndarray::{Array, Array2, Axis, Dimension, Slice};

use super::ensemble::{Chains, Ensemble};
use super::watch::Watch;
use crate::draws::{Draws, bad_row};
use crate::error::Result;
use crate::samplers::{Report, Sampler};
use crate::support::memory;

/// Chains that can write their draws as numbers.
pub(super) trait Writer {
    fn chains(&mut self) -> &mut dyn Chains;

    /// Takes `draws` draws, `thin` steps apart.
    fn fill(
        &mut self,
        stores: &mut [Store<'_>],
        draws: usize,
        thin: usize,
        watch: &Watch,
    ) -> Result<()>;
}

type Fill<'a, S> = dyn Fn(&mut Ensemble<'a, S>, &mut [Store<'_>], (usize, usize), &Watch) -> Result<()>
    + Send
    + 'a;

/// Chains with the way to write their points. That is behind a pointer only as a whole loop.
pub(super) struct Recorder<'a, S: Sampler> {
    pub ensemble: Ensemble<'a, S>,
    fill: Box<Fill<'a, S>>,
}

/// One chain's part of the draws.
#[repr(align(128))] // Stores on different threads must not share a cache line.
pub(super) struct Store<'a> {
    /// The rows that are still to fill.
    rows: &'a mut [f64],
    names: &'a [String],
    /// The number of the first draw to fill, and how many have been.
    first: usize,
    filled: usize,
    /// A column for each statistic, in the order of the chain's report.
    statistics: Vec<Vec<f64>>,
}

impl<'a, S> Recorder<'a, S>
where
    S: Sampler<Point: Sync, State: Send> + Sync,
{
    /// `write` fills a row as `Row::write` does.
    pub fn new(
        ensemble: Ensemble<'a, S>,
        write: impl Fn(&S::Point, &mut [f64]) -> (usize, bool) + Send + Sync + 'a,
    ) -> Self {
        let fill = move |ensemble: &mut Ensemble<'a, S>,
                         stores: &mut [Store<'_>],
                         length,
                         watch: &Watch| {
            ensemble.advance(length, stores, watch, |store, point, report| {
                store.add(|row| write(point, row), report)
            })
        };
        Self { ensemble, fill: Box::new(fill) }
    }
}

impl<S> Writer for Recorder<'_, S>
where
    S: Sampler<Point: Sync, State: Send> + Sync,
{
    fn chains(&mut self) -> &mut dyn Chains {
        &mut self.ensemble
    }

    fn fill(
        &mut self,
        stores: &mut [Store<'_>],
        draws: usize,
        thin: usize,
        watch: &Watch,
    ) -> Result<()> {
        (self.fill)(&mut self.ensemble, stores, (draws, thin), watch)
    }
}

impl Store<'_> {
    #[inline]
    fn add(
        &mut self,
        write: impl FnOnce(&mut [f64]) -> (usize, bool),
        report: &mut Report,
    ) -> Result<()> {
        let row =
            self.rows.split_off_mut(..self.names.len()).expect("there is a row for each draw");
        let (written, finite) = write(row);
        if written != row.len() || !finite {
            return Err(bad_row(row, written, self.names, report.chain, self.first + self.filled));
        }
        if !report.statistics.is_empty() {
            self.add_statistics(report);
        }
        self.filled += 1;
        Ok(())
    }

    fn add_statistics(&mut self, report: &mut Report) {
        let draws = self.filled + 1 + self.rows.len() / self.names.len();
        self.statistics.resize_with(report.statistics.len(), || vec![0.0; draws]);
        for (column, (_, latest)) in self.statistics.iter_mut().zip(&mut report.statistics) {
            column[self.filled] = std::mem::take(latest);
        }
    }
}

/// Checks that draws of this shape fit in memory.
pub(super) fn check_size(chains: usize, draws: usize, parameters: usize) -> Result<()> {
    memory::check("storing the draws", 8.0 * chains as f64 * draws as f64 * parameters as f64)
}

/// Makes the chains of `array` `length` draws long, with zeros. They grow in place if their buffer
/// allows, and otherwise move to one with `room` for so many draws.
fn lengthen<D: Dimension>(array: &mut Array<f64, D>, length: usize, room: usize) {
    let (mut shape, kept) = (array.raw_dim(), array.len_of(Axis(1)));
    let width: usize = array.shape()[2..].iter().product();
    let until = |mut array: Array<f64, D>, end: usize| {
        array.slice_axis_inplace(Axis(1), Slice::from(..end));
        array
    };
    let mut old = std::mem::take(array);
    // Unless they were thinned, the draws are the start of each chain's share of the buffer.
    if kept > 1 && old.strides()[1] == width as isize {
        let buffer = old.into_raw_vec_and_offset().0;
        shape[1] = buffer.len() / (shape[0] * width);
        old = Array::from_shape_vec(shape.clone(), buffer).expect("the sizes agree");
        if shape[1] >= length {
            *array = until(old, length);
            return;
        }
    }
    shape[1] = room.max(length);
    let zeros = memory::filled(0.0, shape.size());
    *array = until(Array::from_shape_vec(shape, zeros).expect("the sizes agree"), length);
    array.slice_axis_mut(Axis(1), Slice::from(..kept)).assign(&until(old, kept));
}

/// Gives up the room that `draws` have to grow in, so that they are one slice.
pub(super) fn compacted(mut draws: Draws) -> Draws {
    fn compact<D: Dimension>(array: &mut Array<f64, D>) {
        if !array.is_standard_layout() {
            *array = array.as_standard_layout().into_owned();
        }
    }
    compact(&mut draws.values);
    draws.statistics.values_mut().for_each(compact);
    draws
}

/// Adds `more` draws to each chain of `draws`, on the way to `wanted`. They come after `skipped` that
/// are not stored. After an error, it holds all that every chain had reached.
pub(super) fn extend(
    draws: &mut Draws,
    (more, wanted): (usize, usize),
    skipped: usize,
    writer: &mut dyn Writer,
    watch: &Watch,
) -> Result<()> {
    let (chains, kept, width) = draws.values.dim();
    check_size(chains, wanted, width)?;
    // Growing by half at least keeps many small extensions linear in all.
    let roomy = Some(wanted.max(kept + kept / 2))
        .filter(|&room| check_size(chains, 2 * room, width).is_ok());
    let room = roomy.unwrap_or(wanted);
    lengthen(&mut draws.values, kept + more, room);
    let (names, first) = (&draws.names, skipped + kept);
    let mut stores: Vec<Store<'_>> = (draws.values.outer_iter_mut())
        .map(|chain| Store {
            rows: &mut chain.into_slice().expect("a chain is contiguous")[kept * width..],
            names,
            first,
            filled: 0,
            statistics: Vec::new(),
        })
        .collect();
    let outcome = writer.fill(&mut stores, more, draws.thin, watch);
    let reached = kept + stores.iter().map(|store| store.filled).min().unwrap_or(0);

    draws.statistics.values_mut().for_each(|values| lengthen(values, reached, room));
    let reports = writer.chains().reports();
    for (chain, (store, report)) in stores.iter().zip(&reports).enumerate() {
        for (column, (name, _)) in store.statistics.iter().zip(&report.statistics) {
            let all = draws
                .statistics
                .entry((*name).to_owned())
                .or_insert_with(|| Array2::zeros((chains, reached)));
            all.row_mut(chain)
                .into_iter()
                .skip(kept)
                .zip(column)
                .for_each(|(slot, value)| *slot = *value);
        }
    }
    draws.tallies = reports.iter().map(|report| report.tally.clone()).collect();
    draws.values.slice_axis_inplace(Axis(1), Slice::from(..reached));
    outcome
}

/// Keeps the draws in `slice` of each chain.
pub(super) fn retain(draws: &mut Draws, slice: Slice) {
    draws.values.slice_axis_inplace(Axis(1), slice);
    draws.statistics.values_mut().for_each(|values| values.slice_axis_inplace(Axis(1), slice));
}

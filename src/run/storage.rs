//! Writes the draws of a run straight into the arrays that the caller gets.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array, Axis, Dimension, Slice};

use super::constants::Outset;
use super::ensemble::{Chains, Ensemble};
use super::progress::Tracker;
use crate::draws::{Draws, LOG_DENSITY, Tally, bad_row, zeros};
use crate::error::Result;
use crate::samplers::{Report, Sampler};
use crate::support::memory;

const WHAT: &str = "storing the draws";

/// Statistics are gathered apart and then copied, for at most this many draws of all chains at once:
/// 2 MB for each statistic.
const GATHERED_DRAWS: usize = 1 << 18;

/// Chains that can write their draws as numbers.
pub(super) trait Writer {
    fn chains(&mut self) -> &mut dyn Chains;

    /// Takes so many draws, so many steps apart.
    fn fill(
        &mut self,
        stores: &mut [Store<'_>],
        length: (usize, usize),
        tracker: &Tracker,
    ) -> Result<()>;
}

/// Fills a row as `Row::write` does.
pub(super) type WriteRow<'a, Point> =
    dyn Fn(&Point, &mut [f64]) -> (usize, bool) + Send + Sync + 'a;

type Fill<'a, S> = dyn Fn(&mut Ensemble<'a, S>, &mut [Store<'_>], (usize, usize), &Tracker) -> Result<()>
    + Send
    + 'a;

/// Chains with the way to write their points.
pub(super) struct Recorder<'a, S: Sampler> {
    pub ensemble: Ensemble<'a, S>,
    #[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only checkpoints read it"))]
    pub write: Arc<WriteRow<'a, S::Point>>,
    /// The whole loop, so that `write` is inlined in it.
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
    pub fn new(
        mut ensemble: Ensemble<'a, S>,
        width: usize,
        write: impl Fn(&S::Point, &mut [f64]) -> (usize, bool) + Send + Sync + 'a,
    ) -> Self {
        let write = Arc::new(write);
        ensemble.outset =
            Some(Outset::new(ensemble.sampler, &ensemble.chains, write.clone(), width));
        let inlined = Arc::clone(&write);
        let fill = move |ensemble: &mut Ensemble<'a, S>,
                         stores: &mut [Store<'_>],
                         length,
                         tracker: &Tracker| {
            let write = &*inlined;
            ensemble.advance(length, stores, tracker, |store, point, report| {
                store.add(|row| write(point, row), report).map(drop)
            })
        };
        Self { ensemble, write, fill: Box::new(fill) }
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
        length: (usize, usize),
        tracker: &Tracker,
    ) -> Result<()> {
        (self.fill)(&mut self.ensemble, stores, length, tracker)
    }
}

impl<'a> Store<'a> {
    /// Adds a draw, and returns its row.
    #[inline]
    pub fn add(
        &mut self,
        write: impl FnOnce(&mut [f64]) -> (usize, bool),
        report: &mut Report,
    ) -> Result<&'a [f64]> {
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
        Ok(row)
    }

    #[inline]
    fn add_statistics(&mut self, report: &mut Report) {
        if self.statistics.len() < report.statistics.len() {
            let draws = self.filled + 1 + self.rows.len() / self.names.len();
            self.statistics.resize_with(report.statistics.len(), || vec![0.0; draws]);
        }
        for (column, (_, latest)) in self.statistics.iter_mut().zip(&mut report.statistics) {
            column[self.filled] = std::mem::take(latest);
        }
    }
}

/// The draws of a run so far, which may be none. In the buffer of each array, every chain has `room`
/// for so many draws, and its own lie at the start of that.
#[derive(Debug)]
pub(super) struct Storage {
    pub draws: Draws,
    room: usize,
    /// How many earlier draws have been handed over.
    pub skipped: usize,
    /// The length and the counts of all the draws, while only the first of them are shown.
    hidden: Option<(usize, Vec<Tally>)>,
}

impl Storage {
    /// The arrays of `draws` must be in standard layout, and fill their buffers.
    pub fn new(draws: Draws) -> Self {
        Self { room: draws.values.dim().1, draws, skipped: 0, hidden: None }
    }

    /// The draws of each chain.
    pub fn len(&self) -> usize {
        self.draws.values.dim().1
    }

    /// Checks that the draws can grow to this `length`, with so many `more` numbers for each.
    pub fn check_room(&self, length: usize, more: usize) -> Result<()> {
        let (chains, _, width) = self.draws.values.dim();
        let numbers = chains as f64 * (width + self.draws.statistics.len() + more) as f64;
        if length <= self.room {
            Ok(())
        } else {
            memory::check(WHAT, 8.0 * numbers * length as f64)
        }
    }

    /// Makes room for `wanted` draws of each chain, or fails and changes nothing.
    pub fn reserve(&mut self, wanted: usize) -> Result<()> {
        if wanted <= self.room {
            return Ok(());
        }
        self.check_room(wanted, 0)?;
        self.show_all();
        // Growing by half at least keeps many small extensions linear in all.
        let roomy = wanted.max(self.len() + self.len() / 2);
        let room = if self.check_room(2 * roomy, 0).is_ok() { roomy } else { wanted };
        let statistic = |(name, values): (&String, _)| Ok((name.clone(), with_room(values, room)?));
        let statistics = self.draws.statistics.iter().map(statistic).collect::<Result<_>>()?;
        self.draws.values = with_room(&self.draws.values, room)?;
        (self.draws.statistics, self.room) = (statistics, room);
        Ok(())
    }

    /// Adds up to `most` draws to each chain, within its room. After an error, the draws are all that
    /// every chain had reached.
    pub fn extend(
        &mut self,
        most: usize,
        writer: &mut dyn Writer,
        tracker: &Tracker,
    ) -> Result<()> {
        let Self { draws, room, skipped, .. } = self;
        let (chains, kept, width) = draws.values.dim();
        let may_have_statistics = kept == 0 || !draws.statistics.is_empty();
        let more =
            if may_have_statistics { most.min(GATHERED_DRAWS.div_ceil(chains)) } else { most };
        set_length(&mut draws.values, kept + more, *room);
        let mut stores: Vec<Store<'_>> = (draws.values.outer_iter_mut())
            .map(|chain| Store {
                rows: &mut chain.into_slice().expect("a chain is contiguous")[kept * width..],
                names: &draws.names,
                first: *skipped + kept,
                filled: 0,
                statistics: Vec::new(),
            })
            .collect();
        let outcome = writer.fill(&mut stores, (more, draws.thin), tracker);
        let reached = kept + stores.iter().map(|store| store.filled).min().unwrap_or(0);
        let gathered: Vec<_> = stores.into_iter().map(|store| store.statistics).collect();

        let reports = writer.chains().reports();
        draws.tallies = reports.iter().map(|report| report.tally.clone()).collect();
        let added = self.add_statistics(&reports, &gathered, kept..reached);
        self.set_length(if added.is_ok() { reached } else { kept });
        outcome.and(added)
    }

    fn add_statistics(
        &mut self,
        reports: &[&mut Report],
        gathered: &[Vec<Vec<f64>>],
        span: Range<usize>,
    ) -> Result<()> {
        let noted = reports.iter().flat_map(|report| &report.statistics).map(|(name, _)| *name);
        let mut new: BTreeSet<_> =
            noted.filter(|name| !self.draws.statistics.contains_key(*name)).collect();
        if span.start > 0 {
            // The verdict would judge the zeros of stored draws that have no log density.
            new.remove(LOG_DENSITY);
        }
        memory::check(WHAT, 8.0 * (new.len() * reports.len()) as f64 * self.room as f64)?;
        for name in new {
            let values = with_room(&Array::zeros((reports.len(), 0)), self.room)?;
            self.draws.statistics.insert(name.to_owned(), values);
        }
        self.set_length(span.end);
        for (name, values) in &mut self.draws.statistics {
            let mut added = values.slice_axis_mut(Axis(1), span.clone().into());
            for ((mut row, columns), report) in added.outer_iter_mut().zip(gathered).zip(reports) {
                let mut noted = report.statistics.iter().zip(columns);
                match noted.find(|((known, _), _)| known == name) {
                    Some((_, column)) => row.assign(&ndarray::aview1(&column[..span.len()])),
                    None => row.fill(0.0),
                }
            }
        }
        Ok(())
    }

    fn set_length(&mut self, length: usize) {
        set_length(&mut self.draws.values, length, self.room);
        self.draws.statistics.values_mut().for_each(|values| set_length(values, length, self.room));
    }

    /// Shows only the first draws, with the `tallies` that they had, until [`show_all`](Self::show_all).
    #[cfg(feature = "serde")]
    pub fn show_first(&mut self, length: usize, tallies: Vec<Tally>) {
        self.hidden = Some((self.len(), std::mem::replace(&mut self.draws.tallies, tallies)));
        self.set_length(length);
    }

    pub fn show_all(&mut self) {
        if let Some((length, tallies)) = self.hidden.take() {
            self.draws.tallies = tallies;
            self.set_length(length);
        }
    }

    /// Keeps every other draw, as twice the thinning would have.
    pub fn thin(&mut self) {
        fn keep_odd<D: ndarray::RemoveAxis>(array: &mut Array<f64, D>) {
            let (length, width) =
                (array.len_of(Axis(1)), array.shape()[2..].iter().product::<usize>());
            for chain in array.outer_iter_mut() {
                let rows = chain.into_slice().expect("a chain is contiguous");
                for draw in 0..length / 2 {
                    rows.copy_within((2 * draw + 1) * width..(2 * draw + 2) * width, draw * width);
                }
            }
        }
        keep_odd(&mut self.draws.values);
        self.draws.statistics.values_mut().for_each(keep_odd);
        self.set_length(self.len() / 2);
        self.draws.thin *= 2;
    }

    /// Hands over the draws, with no room to spare, and is left with none.
    pub fn take(&mut self) -> Draws {
        let values = compacted(&mut self.draws.values, self.room);
        let statistics = (self.draws.statistics.iter_mut())
            .map(|(name, values)| (name.clone(), compacted(values, self.room)))
            .collect();
        (self.room, self.skipped) = (0, self.skipped + values.dim().1);
        Draws { values, statistics, ..self.draws.clone() }
    }

    /// A copy of the draws, with no room to spare.
    pub fn copy(&self) -> Result<Draws> {
        let (draws, length) = (&self.draws, self.len());
        let statistic =
            |(name, values): (&String, _)| Ok((name.clone(), with_room(values, length)?));
        Ok(Draws {
            values: with_room(&draws.values, length)?,
            statistics: draws.statistics.iter().map(statistic).collect::<Result<_>>()?,
            names: draws.names.clone(),
            tallies: draws.tallies.clone(),
            description: draws.description.clone(),
            constants: draws.constants.clone(),
            ..*draws
        })
    }
}

/// `buffer` as an array like `shape`, whose chains are `length` draws long and have `room`.
fn laid_out<D: Dimension>(
    buffer: Vec<f64>,
    mut shape: D,
    length: usize,
    room: usize,
) -> Array<f64, D> {
    shape[1] = room;
    let mut array = Array::from_shape_vec(shape, buffer).expect("the buffer has this room");
    array.slice_axis_inplace(Axis(1), Slice::from(..length));
    array
}

fn set_length<D: Dimension>(array: &mut Array<f64, D>, length: usize, room: usize) {
    let shape = array.raw_dim();
    *array = laid_out(std::mem::take(array).into_raw_vec_and_offset().0, shape, length, room);
}

/// A copy of `array` in a new buffer.
fn with_room<D: Dimension>(array: &Array<f64, D>, room: usize) -> Result<Array<f64, D>> {
    let (mut shape, length) = (array.raw_dim(), array.len_of(Axis(1)));
    shape[1] = room;
    let mut copy = zeros(WHAT, shape)?;
    copy.slice_axis_inplace(Axis(1), Slice::from(..length));
    copy.assign(array);
    Ok(copy)
}

/// Takes the draws out of `array`, and closes the gaps between its chains in place.
fn compacted<D: Dimension>(array: &mut Array<f64, D>, room: usize) -> Array<f64, D> {
    let (shape, width) = (array.raw_dim(), array.shape()[2..].iter().product::<usize>());
    let none = laid_out(Vec::new(), shape.clone(), 0, 0);
    let mut buffer = std::mem::replace(array, none).into_raw_vec_and_offset().0;
    let (length, share) = (shape[1], shape[1] * width);
    for chain in (1..shape[0]).filter(|_| length < room) {
        buffer.copy_within(chain * room * width..chain * room * width + share, chain * share);
    }
    buffer.truncate(shape.size());
    buffer.shrink_to_fit();
    laid_out(buffer, shape, length, length)
}

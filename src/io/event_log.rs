//! Event logs in long form: a row for each time that someone was seen in a state.

use std::path::Path;

use jiff::civil::{self, DateTime};
use jiff::fmt::temporal::Pieces;

use super::reader::{FileColumn, Reader};
use super::text::flaw::{FileFlaw, shown};
use super::text::label::id;
use super::text::lines::{line_ends, parse_file};
use super::text::number::{Spellings, value};
use super::text::seen::SeenLabels;
use super::text::tokenizer::{Dialect, TextRow, Tokenizer};
use crate::error::{Error, Result};
use crate::finite::fit::{Events, Histories};
use crate::support::{memory, parallel};

/// The text, and for a row of at least 6 bytes its event and perhaps a new subject.
const MEMORY_PER_BYTE: f64 = 7.0;

/// Each line may have a subject of its own, and twice its number must fit in 32 bits.
const MOST_LINES: usize = (1 << 31) - 1;

/// The fields that pass between threads at a time, few enough to stay in the cache.
const BATCH_FIELDS: usize = 1 << 13;

/// Reads an event log with a row for each event, in any order, as the [module](super) describes. The
/// `columns` are who it happened to, when, and the state. It takes linear time, but for sorting each
/// history, and holds the text and 16 bytes for each event.
///
/// ```no_run
/// let visits = ergodic::io::read_event_log("clicks.csv", ["user", "time", "page"])?;
/// let site = visits.start("arrives".into()).end("leaves".into()).counts()?.maximum_likelihood()?;
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Io`], [`Error::TooLarge`] and [`Error::BadFile`].
#[doc(alias("clickstream", "long_form", "panel_data"))]
pub fn read_event_log(
    path: impl AsRef<Path>,
    columns: [impl Into<FileColumn>; 3],
) -> Result<Histories<String>> {
    Reader::new().columns(columns).read_event_log(path)
}

impl Reader {
    /// As [`read_event_log`], with what has been stated. The direction plays no part.
    ///
    /// ```no_run
    /// use ergodic::io::Reader;
    ///
    /// let visits = Reader::new().separator('|').columns([0, 2, 1]).read_event_log("visits.log")?;
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`read_edges`](Self::read_edges), and [`Error::MissingSetting`] unless the columns are stated.
    pub fn read_event_log(&self, path: impl AsRef<Path>) -> Result<Histories<String>> {
        // The text is freed before the events are sorted.
        let (labels, events) =
            parse_file(path.as_ref(), MEMORY_PER_BYTE, |text| self.events_in(text))?;
        Histories::from_numbered(labels, events)
    }

    /// As [`read_event_log`](Self::read_event_log), from text.
    ///
    /// ```
    /// use ergodic::io::Reader;
    ///
    /// let log = "ann,2025-03-02,cart\nann,2025-03-01,home";
    /// let visits = Reader::new().columns([0, 1, 2]).parse_event_log(log)?;
    /// assert_eq!(visits.counts()?.count("home", "cart")?, 1);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `read_event_log`.
    pub fn parse_event_log(&self, text: &str) -> Result<Histories<String>> {
        let (labels, events) = self.events_in(text)?;
        Histories::from_numbered(labels, events)
    }

    /// The states' labels, and the events in the order of the file.
    fn events_in(&self, text: &str) -> Result<(Vec<String>, Events)> {
        let LogLayout { mut rows, header, columns, width } =
            LogLayout::of(text.trim_start_matches('\u{feff}'), self)?;
        let lines = line_ends(text.as_bytes()) + 1;
        if lines > MOST_LINES {
            let (needed, limit) = (lines as f64, MOST_LINES as f64);
            return Err(Error::TooLarge { what: "the event log", needed, limit, unit: "lines" });
        }
        let events = Events {
            subjects: memory::try_reserved("the events", lines)?,
            times: memory::try_reserved("the events", lines)?,
            states: memory::try_reserved("the events", lines)?,
        };
        let [subjects, states] = [(); 2].map(|()| SeenLabels::under(header.as_ref()));
        let mut log = EventList {
            header,
            columns,
            width,
            subjects,
            states,
            times: TimeColumn::default(),
            events,
        };
        // One thread splits the next rows while another takes in these.
        let (mut batch, mut next) = (Vec::new(), Vec::new());
        rayon::scope(|_| {
            loop {
                let (taken, split) =
                    parallel::join(|| log.add(&batch, lines), || read_batch(&mut rows, &mut next));
                taken.and(split)?;
                if next.is_empty() {
                    return log.times.spellings.check(rows.separator);
                }
                std::mem::swap(&mut batch, &mut next);
            }
        })?;
        if log.events.times.is_empty() {
            return Err(FileFlaw::Shape.at(None, "the file has no events"));
        }
        let labels = log.states.cells.into_iter().map(|(label, _)| label.into_owned());
        Ok((labels.collect(), log.events))
    }
}

/// Reads the next rows into the room of the old ones.
fn read_batch<'a>(rows: &mut Tokenizer<'a>, batch: &mut Vec<TextRow<'a>>) -> Result<()> {
    let (mut count, mut fields) = (0, 0);
    while fields < BATCH_FIELDS {
        if count == batch.len() {
            batch.push(TextRow::default());
        }
        if !rows.read(&mut batch[count])? {
            break;
        }
        (fields, count) = (fields + batch[count].fields.len(), count + 1);
    }
    batch.truncate(count);
    Ok(())
}

struct EventList<'a> {
    header: Option<TextRow<'a>>,
    columns: [usize; 3],
    width: usize,
    subjects: SeenLabels<'a>,
    states: SeenLabels<'a>,
    times: TimeColumn,
    events: Events,
}

impl<'a> EventList<'a> {
    /// Adds some rows of a file with so many `lines`.
    fn add(&mut self, rows: &[TextRow<'a>], lines: usize) -> Result<()> {
        let ([who, when, state], width) = (self.columns, self.width);
        // Files that were joined end to end repeat their header.
        let is_header = |row: &TextRow<'_>| {
            self.header.as_ref().is_some_and(|header| header.fields == row.fields)
        };
        let mut named = Vec::new();
        for row in rows {
            let time = match self.times.read(row.field(when), row.line) {
                Err(_) if is_header(row) => continue,
                time => time?,
            };
            if row.fields.iter().skip(width).any(|field| !field.is_empty()) {
                let found = row.fields.len();
                let detail =
                    format!("the number of fields is {found}, where the first row has {width}");
                return Err(FileFlaw::Shape.at(row.line, detail));
            }
            // Small ids need no table, and get the even numbers.
            let small = id(row.field(who)).filter(|&id| (id as usize) < lines);
            named.extend(small.is_none().then_some((self.events.times.len(), row)));
            let state = self.states.number(row, state, "a state")?;
            self.events.push(2 * small.unwrap_or(0), time, state);
        }
        // In a loop of their own, the look-ups wait for memory together.
        for (event, row) in named {
            self.events.subjects[event] = 2 * self.subjects.number(row, who, "a subject")? + 1;
        }
        Ok(())
    }
}

struct LogLayout<'a> {
    /// At the first event.
    rows: Tokenizer<'a>,
    header: Option<TextRow<'a>>,
    columns: [usize; 3],
    width: usize,
}

impl<'a> LogLayout<'a> {
    fn of(text: &'a str, reader: &Reader) -> Result<Self> {
        let mut rows = reader.rows(text, Dialect::Table, |rows| {
            let sample = rows.sample();
            let wide = sample.iter().filter(|row| row.fields.len() >= 3).count();
            (sample.iter().any(|row| reader.is_header(row)), wide)
        })?;
        let sample = rows.sample();
        let stated = reader.header_among(&sample);
        let at = stated.flatten().unwrap_or(0);
        let top = sample.get(at).ok_or(FileFlaw::Shape.at(None, "the file has no events"))?;
        let names = top.names_above(sample.get(at + 1).unwrap_or(top));
        let columns = reader.positions(3..=3, (top.line, &names), names.len())?;
        let Some(&[who, when, state]) = columns.as_deref() else {
            return Err(Error::MissingSetting { setting: "columns", needed_by: "read_event_log" });
        };
        let has_time = names[when].starts_with(|first: char| !first.is_alphabetic());
        let has_header = stated.map_or(!has_time, |header| header.is_some());
        let header = has_header.then(|| rows.nth(at)).flatten().transpose()?;
        Ok(Self { rows, header, columns: [who, when, state], width: names.len() })
    }
}

/// Times of different kinds have no order among them.
#[derive(Clone, Copy, PartialEq)]
enum TimeKind {
    Number,
    Local,
    WithOffset,
}

#[derive(Default)]
struct TimeColumn {
    /// The kind of the first time, and its line.
    first: Option<(TimeKind, usize)>,
    spellings: Spellings,
}

impl TimeColumn {
    #[inline]
    fn read(&mut self, cell: &str, line: usize) -> Result<f64> {
        let is_dashed = cell.as_bytes().get(4) == Some(&b'-');
        let (kind, time) = match is_dashed.then(|| unix_time(cell)).flatten() {
            Some(date) => date,
            None => (
                TimeKind::Number,
                self.spellings.entry(cell, line, true).map_err(|error| {
                    let advice = "write a number, or a date like 2024-01-31 or 2024-01-31 23:59:00";
                    let detail = format!("{} is not a time; {advice}", shown(cell));
                    if value(cell).is_some() { error } else { FileFlaw::Number.at(line, detail) }
                })?,
            ),
        };
        match *self.first.get_or_insert((kind, line)) {
            (usual, _) if usual == kind => Ok(time),
            (_, first) => {
                let advice =
                    "use numbers, dates without offsets from UTC or dates with them throughout";
                let detail =
                    format!("{} is unlike the time on line {first}; {advice}", shown(cell));
                Err(FileFlaw::Ambiguous.at(line, detail))
            }
        }
    }
}

/// The seconds from 1970 to a date of ISO 8601. One with no offset is taken as UTC.
fn unix_time(cell: &str) -> Option<(TimeKind, f64)> {
    const EPOCH: DateTime = civil::date(1970, 1, 1).at(0, 0, 0, 0);
    let pieces = Pieces::parse(cell).ok()?;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let seconds = local.duration_since(EPOCH).as_secs_f64();
    Some(match pieces.to_numeric_offset() {
        Some(offset) => (TimeKind::WithOffset, seconds - f64::from(offset.seconds())),
        None => (TimeKind::Local, seconds),
    })
}

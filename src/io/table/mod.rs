//! CSV and TSV tables.

mod cells;
mod frame;
mod margins;
mod states;

use std::io::{self, Write};
use std::path::Path;

use self::cells::is_blank;
use self::frame::TableFrame;
use self::margins::adds_up;
use super::reader::Reader;
use super::text::flaw::{FileFlaw, refuse_matrix_market, shown};
use super::text::label;
use super::text::number::{Shortest, Spellings, rounded};
use super::text::tokenizer::quoted;
use super::transitions::{BY_ROWS, Claim, Rescaling, Transitions};
use crate::error::Result;
use crate::support::{memory, sort};

/// Reads a square table as a spreadsheet saves it, as the [module](super) describes. The states are
/// in the order of the rows. Time and memory are linear in the file.
///
/// ```no_run
/// let ratings = ergodic::io::read_table("ratings.csv")?.to_chain()?;
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// # Errors
///
/// [`Io`](crate::Error::Io), [`TooLarge`](crate::Error::TooLarge) and
/// [`BadFile`](crate::Error::BadFile).
#[doc(alias("read_csv", "read_transition_matrix"))]
pub fn read_table(path: impl AsRef<Path>) -> Result<Transitions> {
    Reader::new().read_table(path)
}

/// As [`read_table`], from text.
///
/// ```
/// let table = ergodic::io::parse_table(",sun,rain\nsun,70%,30%\nrain,40%,60%")?;
/// assert_eq!(table.to_chain()?.probability("rain", "sun")?, 0.4);
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// # Errors
///
/// [`BadFile`](crate::Error::BadFile).
pub fn parse_table(text: &str) -> Result<Transitions> {
    Reader::new().parse_table(text)
}

impl Reader {
    /// As [`read_table`], with what has been stated. A table whose column of labels is stated has a
    /// header unless you say otherwise.
    ///
    /// ```no_run
    /// use ergodic::io::Reader;
    ///
    /// let table = Reader::new().columns(["rating"]).read_table("ratings.csv")?;
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`read_edges`](Self::read_edges).
    pub fn read_table(&self, path: impl AsRef<Path>) -> Result<Transitions> {
        // A cell of two bytes has its text, its bounds and its entry.
        Transitions::read(path.as_ref(), |text| self.parse_table(text), 14.0)
    }

    /// As [`read_table`](Self::read_table), from text.
    ///
    /// ```
    /// use ergodic::io::Reader;
    ///
    /// let table = Reader::new().header(true).parse_table("1,2\n0.7,0.3\n0.4,0.6")?;
    /// assert!(table.labels().eq(["1", "2"]));
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `read_table`.
    pub fn parse_table(&self, text: &str) -> Result<Transitions> {
        Ok(self.directed(parse(text.trim_start_matches('\u{feff}'), self)?))
    }
}

fn parse(text: &str, reader: &Reader) -> Result<Transitions> {
    refuse_matrix_market(text, "a table")?;
    let cells = cells::split(text, reader)?;
    let mut frame = TableFrame::of(&cells, reader)?;
    frame.trim_margins(reader)?;
    let (labels, targets) = frame.states()?;

    let most = targets.len().pow(2);
    let mut all = Transitions::new(labels, memory::reserved(most), memory::reserved(most));
    let (mut spellings, mut blanks) = (Spellings::default(), Vec::new());
    for (from, row) in frame.rows.iter().enumerate() {
        let mut blank = None;
        for (&column, &to) in frame.columns.iter().zip(&targets) {
            let cell = row.cell(column);
            if is_blank(cell) {
                blank.get_or_insert((from, to));
                continue;
            }
            match spellings.entry(cell, row.line, from == to)? {
                0.0 => {}
                weight => all.push(from, to, weight),
            }
        }
        blanks.extend(blank);
        all.lines.push(row.line);
    }
    spellings.check(cells.separator)?;
    if !blanks.is_empty() {
        check_blanks(&frame, &all, &blanks)?;
        frame.notes.push("empty cells and dashes are taken as zeros".to_owned());
    }
    Ok(Transitions { is_dense: true, claim: claim(&frame), notes: frame.notes, ..all })
}

/// What the corner and the labels say about the orientation.
fn claim(frame: &TableFrame<'_>) -> Option<Claim> {
    let corner = frame.labels.map_or("", |column| frame.name(column)).to_lowercase();
    let begins = |cell: &str, word| {
        cell.to_lowercase().split_once([' ', '_']).is_some_and(|(first, _)| first == word)
    };
    let are_reversed = frame.rows.iter().all(|row| begins(frame.label(row), "to"))
        && frame.columns.iter().all(|&column| begins(frame.name(column), "from"));
    if corner == BY_ROWS {
        Some(Claim::Rows)
    } else {
        let is_to = corner == "to" || (corner.starts_with("to") && corner.ends_with("from"));
        (is_to || are_reversed).then_some(Claim::Columns)
    }
}

/// A blank may be a zero or a lost number. It is a zero where the sums show that nothing is lost.
fn check_blanks(
    frame: &TableFrame<'_>,
    all: &Transitions,
    blanks: &[(usize, usize)],
) -> Result<()> {
    let sums = all.row_sums();
    if [&sums, &all.column_sums()].iter().any(|sums| Rescaling::of(sums).unit.is_some()) {
        return Ok(());
    }
    let total = |from: usize| frame.totals.map_or("", |column| frame.rows[from].cell(column));
    let is_short = |blank: &&(usize, usize)| Rescaling::of(&[sums[blank.0]]).unit.is_none();
    let mut doubtful = blanks.iter().filter(|&&(from, _)| !adds_up(sums[from], total(from)));
    let Some(&(from, to)) = doubtful.clone().find(is_short).or(doubtful.next()) else {
        return Ok(());
    };
    let detail = format!(
        "the cell for {} is blank, and the row sums to {}; fill it in, with 0 if that is meant",
        shown(&all.labels.get(to)),
        rounded(sums[from], 7)
    );
    Err(FileFlaw::Number.at(all.lines[from], detail))
}

pub(super) fn write(all: &Transitions, separator: char, output: &mut dyn Write) -> io::Result<()> {
    // A last row as heavy as the others together could be taken for totals.
    let sums = all.row_sums();
    let (last, total) = (sums.len() - 1, sums.iter().sum::<f64>());
    let is_like_totals = last >= 2 && (2.0 * sums[last] - total).abs() <= 0.05 * total.abs();
    let cell = |state| label::guarded(&all.labels.get(state), state == last && is_like_totals);
    let cells: Vec<String> = (0..=last).map(|state| quoted(cell(state))).collect();

    let corner = if all.claim == Some(Claim::Rows) { BY_ROWS } else { "from" };
    writeln!(output, "{corner}{separator}{}", cells.join(&separator.to_string()))?;

    // One row at a time is made dense, with its repeats added up.
    let mut entries: Vec<_> = all.entries().collect();
    sort::by_key(&mut entries, |entry| entry.0);
    let (mut entries, mut row) = (entries.into_iter().peekable(), vec![0.0_f64; cells.len()]);
    let (mut line, mut digits) = (String::new(), zmij::Buffer::new());
    cells.iter().enumerate().try_for_each(|(from, label)| {
        while let Some((_, to, weight)) = entries.next_if(|entry| entry.0 == from) {
            row[to] += weight;
        }
        line.clone_from(label);
        for weight in row.iter_mut().map(std::mem::take) {
            if !weight.is_finite() {
                return Err(io::Error::other("repeated entries add up to more than 1e308"));
            }
            line.push(separator);
            line.push_str(Shortest(weight).spelt(&mut digits));
        }
        writeln!(output, "{line}")
    })
}

//! Reads the file of one chain.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::columns;
use super::read::CsvReader;
use super::settings::{CONSTANTS, FILLERS, POSITIONS, StanSettings};
use crate::draws::{Tally, matching};
use crate::error::{Error, Result};
use crate::io::draws::names::NamedArray;
use crate::io::text::flaw::{FileFlaw, shown};
use crate::io::text::label::{first_repeat, is_missing};
use crate::io::text::lines;
use crate::io::text::tokenizer::{Dialect, Tokenizer};
use crate::support::{memory, sort};

/// What to do about files from a run that has not finished.
pub(super) const IF_UNFINISHED: &str = "`CsvReader::partial` reads what an unfinished run has";

#[derive(Default)]
pub(super) struct ChainFile {
    pub path: PathBuf,
    pub settings: StanSettings,
    pub thin: usize,
    pub columns: Vec<String>,
    header_line: usize,
    /// The parameters that are kept, and the statistics.
    pub parameters: ColumnGroup,
    pub statistics: ColumnGroup,
    /// The rows read, and how many of them are warm-up.
    rows: usize,
    warmup_rows: usize,
    /// Whether a comment has said where warm-up ends.
    is_adapted: bool,
    /// The line and the cell of the first number after warm-up that no draw may have.
    not_finite: Option<(usize, String)>,
    row: Vec<f64>,
}

/// Some of the columns, with their numbers row by row.
#[derive(Default)]
pub(super) struct ColumnGroup {
    pub names: Vec<String>,
    pub values: Vec<f64>,
    positions: Vec<usize>,
}

impl ColumnGroup {
    fn keep(&mut self, chosen: Vec<usize>) {
        (self.names, self.positions) =
            chosen.into_iter().map(|at| (self.names[at].clone(), self.positions[at])).unzip();
    }
}

impl ChainFile {
    /// Reads one of so many `files`.
    pub fn read(path: &Path, reader: &CsvReader, files: usize) -> Result<Self> {
        let (mut chain, mut first) = (Self { path: path.to_owned(), ..Self::default() }, 1);
        for piece in lines::pieces(lines::open(path)?) {
            let piece = piece.map_err(|error| match error {
                Error::BadFile { flaw, detail, .. } => flaw.at(first, detail),
                other => other,
            })?;
            let unended = first + lines::line_ends(&piece);
            for (line, text) in lines::numbered(lines::decoded(&piece, first)?, first) {
                // A spreadsheet adds empty cells to short lines.
                let is_padding = |letter: char| letter == ',' || letter.is_whitespace();
                let text = text.trim_start_matches('\u{feff}').trim_start();
                let text = text.trim_end_matches(is_padding);
                if text.is_empty() {
                    continue;
                } else if let Some(comment) = comment(text) {
                    chain.add_comment(comment, line);
                } else if chain.columns.is_empty() {
                    chain.set_header(text, line, reader)?;
                } else if line < unended || chain.keeps_unended_row(line, reader)? {
                    chain.add_row(text, line, files)?;
                }
            }
            first = unended;
        }
        chain.finished(reader)
    }

    pub fn draws(&self) -> usize {
        self.rows.saturating_sub(self.warmup_rows)
    }

    /// A sampler ends every row, and half a number would read as another number.
    fn keeps_unended_row(&self, line: usize, reader: &CsvReader) -> Result<bool> {
        if !reader.partial && self.settings.is_a_samplers() {
            return Err(FileFlaw::Shape.at(line, format!("this row is cut short; {IF_UNFINISHED}")));
        }
        Ok(!reader.partial)
    }

    fn add_comment(&mut self, comment: &str, line: usize) {
        self.settings.note(comment, line);
        if comment.trim() == "Adaptation terminated" && !self.is_adapted {
            (self.warmup_rows, self.is_adapted, self.not_finite) = (self.rows, true, None);
            self.parameters.values.clear();
            self.statistics.values.clear();
        }
    }

    fn set_header(&mut self, text: &str, line: usize, reader: &CsvReader) -> Result<()> {
        self.settings.check_method()?;
        (self.columns, self.header_line) = (header(text, line)?, line);
        if !self.is_adapted {
            self.warmup_rows = self.settings.warmup_rows()?;
        }
        for (position, column) in self.columns.iter().enumerate() {
            let part = match column.as_str() {
                columns::COUNTER => continue,
                _ if self.settings.list(FILLERS).any(|filler| filler == column) => continue,
                _ if columns::is_statistic(column) => &mut self.statistics,
                _ => &mut self.parameters,
            };
            part.names.push(self.settings.name_of(column)?);
            part.positions.push(position);
        }
        let names = &self.parameters.names;
        if names.is_empty() {
            return Err(FileFlaw::Shape.at(line, "every column is a statistic, ending in `__`"));
        }
        Error::check_names(names, names.len())
            .map_err(|error| FileFlaw::Label.at(line, error.to_string()))?;
        let places: Vec<usize> = self.settings.list(POSITIONS).flat_map(str::parse).collect();
        self.keep_numbers_that_are_no_indices();
        if places.len() == self.parameters.names.len() {
            let mut order: Vec<usize> = (0..places.len()).collect();
            sort::by_key(&mut order, |&at| places[at]);
            self.parameters.keep(order);
        }
        if let Some(wanted) = &reader.wanted {
            self.parameters.keep(matching(&self.parameters.names, wanted)?);
        }
        Ok(())
    }

    /// The number in `effect.2020` is an index only if the rest of its array is there.
    fn keep_numbers_that_are_no_indices(&mut self) {
        let ColumnGroup { names, positions, .. } = &mut self.parameters;
        let partial = NamedArray::all(names).into_iter().filter(|array| !array.is_whole());
        for (_, at) in partial.flat_map(|array| array.elements) {
            let column = &self.columns[positions[at]];
            if self.settings.text(&columns::name_key(column)).is_none() {
                names[at].clone_from(column);
            }
        }
    }

    /// Says how the indices were shifted, unless they are back as we had them.
    pub fn note_on_indices(&self) -> Option<String> {
        let ColumnGroup { names, positions, .. } = &self.parameters;
        let mut pairs = names.iter().zip(positions.iter().map(|&at| &self.columns[at]));
        let (name, column) =
            pairs.find(|(name, column)| name != column).filter(|_| !self.settings.is_ours())?;
        Some(format!(
            "Indices count from 0 here, and from 1 in Stan: {name} is the column {column}."
        ))
    }

    /// The parameters that the run knew to be rightly constant, in order.
    pub fn constants(&self) -> Vec<usize> {
        let listed: HashSet<&str> = self.settings.list(CONSTANTS).collect();
        let positions = &self.parameters.positions;
        (0..positions.len()).filter(|&at| listed.contains(&*self.columns[positions[at]])).collect()
    }

    fn add_row(&mut self, text: &str, line: usize, files: usize) -> Result<()> {
        self.row.clear();
        let mut rest = text.as_bytes();
        // A row of numbers needs no search for its cells.
        while let Some((value, after)) = leading_number(rest) {
            rest = after;
            self.row.push(value);
        }
        if !rest.is_empty() || self.row.len() != self.columns.len() {
            self.row = self.parse_cells(text, line)?;
        }
        self.rows += 1;
        if self.rows <= self.warmup_rows {
            return Ok(());
        }
        if let Some(&at) = self.parameters.positions.iter().find(|&&at| !self.row[at].is_finite()) {
            let cell = || format!("{} is {}", shown(&self.columns[at]), self.row[at]);
            self.not_finite.get_or_insert_with(|| (line, cell()));
        }
        let kept = self.parameters.values.len() + self.statistics.values.len();
        memory::check("reading the draws", 8.0 * kept as f64 * (files + 1) as f64)?;
        for part in [&mut self.parameters, &mut self.statistics] {
            part.values.extend(part.positions.iter().map(|&position| self.row[position]));
        }
        Ok(())
    }

    /// Reads a row that is spelt in some other way, or says what is wrong with it.
    fn parse_cells(&self, text: &str, line: usize) -> Result<Vec<f64>> {
        let (cells, expected) = (cells(text)?, self.columns.len());
        if cells.len() != expected {
            let detail = format!(
                "this row has {} cells, but line {}, the first that is no comment, names {expected}",
                cells.len(),
                self.header_line
            );
            return Err(FileFlaw::Shape.at(line, detail));
        }
        let number = |(cell, column): (&Cow<'_, str>, &String)| {
            fast_float2::parse(cell.as_bytes()).map_err(|_| {
                let (column, cell) = (shown(column), shown(cell));
                FileFlaw::Number.at(line, format!("{column} is {cell}, not a number like -1.5"))
            })
        };
        cells.iter().zip(&self.columns).map(number).collect()
    }

    fn finished(self, reader: &CsvReader) -> Result<Self> {
        if let Some((line, cell)) = &self.not_finite {
            let advice = "draws must be finite, and `CsvReader::select` can leave a column out";
            return Err(FileFlaw::Number.at(*line, format!("{cell}; {advice}")));
        }
        let (draws, thin) = (self.draws(), self.settings.thin()?);
        let steps: usize = self.settings.steps()?.unwrap_or(0);
        let stated = steps.div_ceil(thin);
        match (draws, self.rows) {
            (0, 0) => Err(FileFlaw::Shape.at(None, "the file has no draws")),
            (0, rows) => Err(FileFlaw::Shape.at(None, format!("all {rows} rows are warm-up"))),
            _ if draws < stated && !reader.partial => {
                let detail = format!("there are {draws} of the {stated} draws that it announces");
                Err(FileFlaw::Size.at(None, format!("{detail}; {IF_UNFINISHED}")))
            }
            _ => Ok(Self { thin, ..self }),
        }
    }

    /// A statistic at each of the first `draws` draws.
    pub fn statistic(&self, position: usize, draws: usize) -> impl Iterator<Item = f64> {
        let ColumnGroup { names, values, .. } = &self.statistics;
        values.chunks_exact(names.len()).take(draws).map(move |row| row[position])
    }

    /// The counts that the comments state, or that the first `draws` rows show.
    pub fn tally(&self, draws: usize) -> Result<Tally> {
        let reaching = |name: &str, least: f64| {
            let position = self.statistics.names.iter().position(|known| known == name);
            let count = |at| self.statistic(at, draws).filter(|&value| value >= least).count();
            position.map_or(0, count) as u64
        };
        let deepest =
            self.settings.number("max_depth")?.or(self.settings.number("max_treedepth")?);
        // Our own count is exact, where a path may also end of itself at the greatest depth.
        let deepest = deepest.filter(|_| !self.settings.is_ours());
        let mut tally = Tally {
            divergences: reaching("divergent", 1.0),
            cut_short: deepest.map_or(0, |depth: u32| reaching("tree_depth", depth.into())),
            ..Tally::default()
        };
        self.settings.complete(&mut tally)?;
        Ok(tally)
    }
}

/// The number in the first cell, which may have quotes or follow spaces, and the cells after it.
#[inline]
fn leading_number(cells: &[u8]) -> Option<(f64, &[u8])> {
    let cells = cells.trim_ascii_start();
    let (quote, cells) = cells.split_at(usize::from(cells.starts_with(b"\"")));
    let (value, length) = fast_float2::parse_partial(cells).ok()?;
    match (quote, &cells[length..]) {
        ([], [b',', rest @ ..]) | ([_], [b'"', b',', rest @ ..]) => Some((value, rest)),
        ([], []) | ([_], [b'"']) => Some((value, &[])),
        _ => None,
    }
}

/// The text after a `#`, unless that begins a spreadsheet's mark for a lost value, such as `#N/A`.
fn comment(line: &str) -> Option<&str> {
    let line = line.trim_matches('"');
    let first_cell = || line.split([',', '"']).next().unwrap_or_default();
    line.strip_prefix('#').filter(|text| text.starts_with(' ') || !is_missing(first_cell()))
}

fn cells(text: &str) -> Result<Vec<Cow<'_, str>>> {
    let row = Tokenizer::new(text, b',', Dialect::Table).next().transpose()?;
    Ok(row.unwrap_or_default().fields)
}

fn header(text: &str, line: usize) -> Result<Vec<String>> {
    let columns: Vec<String> = cells(text)?.into_iter().map(Cow::into_owned).collect();
    let repeat = first_repeat(&columns).map(|(_, second)| second);
    let has_draw = columns.iter().any(|column| column == "draw");
    for (position, column) in columns.iter().enumerate() {
        let (flaw, problem) = if column.contains([';', '\t', '|']) {
            (FileFlaw::Format, "holds another separator; Stan's CSV has commas")
        } else if column.is_empty() {
            (FileFlaw::Label, "has no name; save the draws without row numbers")
        } else if fast_float2::parse::<f64, _>(column).is_ok() {
            (FileFlaw::Label, "is a number; a line of names must come before the draws")
        } else if repeat == Some(position) {
            (FileFlaw::Label, "is there twice")
        } else if column == ".chain" || column == "chain__" || (column == "chain" && has_draw) {
            (FileFlaw::Format, "suggests several chains in one table; give each a file, without it")
        } else {
            continue;
        };
        let detail = format!("column {}, {}, {problem}", position + 1, shown(column));
        return Err(flaw.at(line, detail));
    }
    Ok(columns)
}

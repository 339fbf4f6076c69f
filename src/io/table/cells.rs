//! Cuts a table into rows of cells, with whichever separator finds the most numbers.

use csv::{ReaderBuilder, StringRecord};

use crate::error::Result;
use crate::io::flaw::{FileFlaw, line_ends};
use crate::io::number::value;

/// How many rows the separator is chosen from.
const SAMPLE: usize = 50;

/// How many rows of titles and footnotes there is room for.
const MOST_NOTES: usize = 1000;

/// A line of the table that is not empty.
pub(super) struct Row {
    pub line: usize,
    is_comment: bool,
    record: StringRecord,
}

impl Row {
    /// The number of cells, empty ones included.
    pub fn len(&self) -> usize {
        self.record.len()
    }

    /// A cell without the spaces round it. Past the end of the row it is empty.
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.record.get(column).unwrap_or("");
        // After a space, a CSV reader leaves quotes in place.
        let quoted = cell.strip_prefix(' ').and_then(|cell| cell.trim().strip_prefix('"'));
        quoted.and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell).trim()
    }

    pub fn filled(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> {
        (0..self.len()).map(|column| (column, self.cell(column))).filter(|cell| !cell.1.is_empty())
    }

    /// One past the last filled column.
    pub fn extent(&self) -> usize {
        self.filled().next_back().map_or(0, |(column, _)| column + 1)
    }

    pub fn numbers(&self) -> usize {
        self.filled().filter(|(_, cell)| value(cell).is_some()).count()
    }

    pub fn has_words(&self) -> bool {
        self.filled().any(|(_, cell)| is_word(cell))
    }
}

/// Whether a cell is empty or a dash, as printed tables write zero.
pub(super) fn is_blank(cell: &str) -> bool {
    ["", "-", "–", "—"].contains(&cell)
}

pub(super) fn is_word(cell: &str) -> bool {
    !is_blank(cell) && value(cell).is_none()
}

/// A table's lines.
pub(super) struct Cells {
    pub rows: Vec<Row>,
    /// The last comment above a row, with that row's position. It may be a header, as `% of all,A,B` is.
    pub comments: Vec<(usize, Row)>,
    pub separator: u8,
}

pub(super) fn split(text: &str) -> Result<Cells> {
    let numbers = |&separator: &u8| -> usize {
        rows(text, separator)
            .flatten()
            .filter(|row| !row.is_comment)
            .take(SAMPLE)
            .map(|row| row.numbers())
            .sum()
    };
    let separator = match text.as_bytes() {
        [b's', b'e', b'p', b'=', mark @ (b',' | b';' | b'\t' | b'|'), ..]
        | [b'f', b'r', b'o', b'm', mark @ (b',' | b';' | b'\t'), ..] => *mark,
        // The last of equals wins, since `0,5;0,5` has two numbers either way.
        _ => [b' ', b',', b';', b'\t'].into_iter().max_by_key(numbers).unwrap_or(b','),
    };
    let hints = usize::from(text.starts_with("sep="));
    // A square table has as many cells in a row as it has rows, so a long list is refused early.
    let most = text.len().isqrt() + MOST_NOTES;
    let mut cells = Cells { rows: Vec::new(), comments: Vec::new(), separator };
    for row in rows(text, separator).skip(hints) {
        let (row, position) = (row?, cells.rows.len());
        if row.is_comment {
            cells.comments.pop_if(|(below, _)| *below == position);
            cells.comments.push((position, row));
        } else if position == most {
            let detail =
                "there are far more rows than columns, as in an edge list; a table is square";
            return Err(FileFlaw::Shape.at(row.line, detail));
        } else {
            cells.rows.push(row);
        }
    }
    Ok(cells)
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row>> {
    let text = text.as_bytes();
    let reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text);
    let (mut counted, mut line) = (0, 1);
    let row = move |record: csv::Result<StringRecord>| {
        let mut record = record.map_err(|error| FileFlaw::Format.at(line, error.to_string()))?;
        // The reader counts no lone CR, and places a record before the empty lines above it.
        let start = record.position().map_or(counted, |position| position.byte() as usize);
        let start = start + text[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        line += line_ends(&text[counted..start]);
        counted = start;
        if separator == b' ' {
            record = record.iter().filter(|cell| !cell.is_empty()).collect();
        }
        let is_comment = matches!(text[start..], [b'#' | b'%', b' ', ..]);
        Ok(Some(Row { line, is_comment, record }).filter(|row| row.extent() > 0))
    };
    reader.into_records().map(row).filter_map(Result::transpose)
}

//! Cuts a table into rows of cells, with whichever separator finds the most numbers.

use crate::error::Result;
use crate::io::text::flaw::FileFlaw;
use crate::io::text::number::value;
use crate::io::text::tokenizer::{Dialect, TextRow, Tokenizer};

/// How many rows the separator is chosen from. Chosen by hand.
const SAMPLE: usize = 50;

/// How many rows of titles and footnotes there is room for. Chosen by hand.
const MOST_NOTES: usize = 1000;

/// A line of the table that is not empty.
pub(super) struct TableRow {
    pub line: usize,
    /// The cells end to end, and where each starts and ends: a third of the room of separate strings.
    text: String,
    bounds: Vec<usize>,
}

impl TableRow {
    fn new(row: &TextRow<'_>) -> Self {
        let mut text = String::with_capacity(row.text.len());
        let ends = row.fields.iter().map(|field| {
            text.push_str(field);
            text.len()
        });
        Self { line: row.line, bounds: [0].into_iter().chain(ends).collect(), text }
    }

    /// The number of cells, empty ones included.
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// A cell without the spaces round it. Past the end of the row it is empty.
    pub fn cell(&self, column: usize) -> &str {
        self.bounds.get(column + 1).map_or("", |&end| &self.text[self.bounds[column]..end])
    }

    pub fn filled(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> {
        (0..self.len()).map(|column| (column, self.cell(column))).filter(|cell| !cell.1.is_empty())
    }

    /// The first filled column.
    pub fn start(&self) -> usize {
        self.filled().next().map_or(0, |(column, _)| column)
    }

    /// One past the last filled column.
    pub fn extent(&self) -> usize {
        self.filled().next_back().map_or(0, |(column, _)| column + 1)
    }

    pub fn numbers(&self) -> usize {
        self.filled().filter(|(_, cell)| value(cell).is_some()).count()
    }

    pub fn sum(&self, columns: &[usize]) -> f64 {
        columns.iter().filter_map(|&column| value(self.cell(column))).sum()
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
pub(super) struct TableCells {
    pub rows: Vec<TableRow>,
    /// The last comment above a row, with that row's position. It may be a header, as `% of all,A,B` is.
    pub comments: Vec<(usize, TableRow)>,
    pub separator: u8,
}

pub(super) fn split(text: &str) -> Result<TableCells> {
    let mut rows = match text.as_bytes() {
        // We write this corner, and labels that could mislead the count.
        [b'f', b'r', b'o', b'm', mark @ (b',' | b';' | b'\t'), ..] => {
            Tokenizer::new(text, *mark, Dialect::Table)
        }
        _ => Tokenizer::detect(text, Dialect::Table, numbers_found),
    };
    // A square table has as many cells in a row as it has rows, so a long list is refused early.
    let most = text.len().isqrt() + MOST_NOTES;
    let mut cells =
        TableCells { rows: Vec::new(), comments: Vec::new(), separator: rows.separator };
    let mut row = TextRow::default();
    while rows.read(&mut row)? {
        let position = cells.rows.len();
        if is_comment(&row) {
            cells.comments.pop_if(|(below, _)| *below == position);
            cells.comments.push((position, TableRow::new(&row)));
        } else if position == most {
            let detail =
                "there are far more rows than columns, as in an edge list; a table is square";
            return Err(FileFlaw::Shape.at(row.line, detail));
        } else {
            cells.rows.push(TableRow::new(&row));
        }
    }
    Ok(cells)
}

fn numbers_found(rows: Tokenizer<'_>) -> usize {
    let sample = rows.flatten().filter(|row| !is_comment(row)).take(SAMPLE);
    sample.flat_map(|row| row.fields).filter(|field| value(field).is_some()).count()
}

fn is_comment(row: &TextRow<'_>) -> bool {
    matches!(row.text.as_bytes(), [b'#' | b'%', b' ', ..])
}

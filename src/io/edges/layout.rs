//! Works out an edge list's separator, header and columns from its first rows.

use std::borrow::Cow;

use super::rows::{BLANKS, Rows};
use crate::error::Result;
use crate::io::flaw::{FileFlaw, shown};
use crate::io::label::{id, is_missing, is_one_of};
use crate::io::number::value;

const SAMPLE: usize = 24;
const SEPARATORS: [u8; 4] = [b'\t', b';', b',', BLANKS];

const FROM: &[&str] = &["from", "source", "src", "origin", "fromnodeid", "node1", "id1"];
const TO: &[&str] = &["to", "target", "dst", "dest", "destination", "tonodeid", "node2", "id2"];
const WEIGHT: &[&str] = &["weight", "count", "probability", "rate"];
const NO_WEIGHT: &[&str] =
    &["", "id", "index", "key", "label", "type", "time", "timestamp", "date", "year"];

pub(super) const HOW_TO_NAME: &str = "name the columns `from`, `to` and `weight` in a first row";

pub(super) struct Layout<'a> {
    /// At the first edge.
    pub rows: Rows<'a>,
    pub from: usize,
    pub to: usize,
    pub weight: Option<usize>,
    /// The most fields in a row.
    pub width: usize,
    /// The header, if it names the columns.
    pub names: Vec<Cow<'a, str>>,
    /// Rows that were skipped only because they are unlike the rest.
    pub skipped: Vec<Row<'a>>,
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Row<'a> {
    pub line: usize,
    pub fields: Vec<Cow<'a, str>>,
    /// The reader, about to read this row.
    before: Rows<'a>,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str) -> Result<Self> {
        let samples = SEPARATORS.map(|separator| sample(text, separator));
        let named = samples.iter().find_map(|rows| {
            Some((rows, rows.iter().position(|row| ends_named(&row.fields).is_some())?))
        });
        let rows = named.map_or_else(|| likeliest(&samples), |(rows, _)| rows);
        let first = named.map_or_else(|| first_edge(rows), |(_, header)| header + 1);
        let Some(edge) = rows.get(first) else {
            // The sample also stops at a fault, which is then the better message.
            let mut all = Rows::new(text, rows.first().map_or(BLANKS, |row| row.before.separator));
            (0..=first).try_for_each(|_| all.read(&mut Vec::new()).map(drop))?;
            return Err(FileFlaw::Shape.at(None, "the file has no edges"));
        };
        let width = edge.fields.len();
        let mut layout = Self {
            rows: edge.before.clone(),
            from: 0,
            to: 1,
            weight: (width == 3).then_some(2),
            width,
            names: Vec::new(),
            skipped: rows[..first].to_vec(),
            notes: Vec::new(),
        };
        if let Some(header) = layout.skipped.pop_if(|_| named.is_some()) {
            let may_be_edge = |row: &&Row<'_>| {
                row.fields.len() == width && !(width == 3 && edge.is_edge() && !row.is_edge())
            };
            if let Some(row) = layout.skipped.iter().find(may_be_edge) {
                let detail = format!(
                    "this may be an edge, but line {} is like a header; put # before a title, or {HOW_TO_NAME}",
                    header.line
                );
                return Err(FileFlaw::Ambiguous.at(row.line, detail));
            }
            layout.follow(header, edge)?;
        } else if let Some(row) = rows.first().filter(|row| row.names_one_end()) {
            let detail = format!("this header lacks one end of the edges; {HOW_TO_NAME}");
            return Err(FileFlaw::Shape.at(row.line, detail));
        } else if !(2..=3).contains(&width) {
            let detail = format!(
                "an edge is `from to` or `from to weight`, but the number of fields is {width}; {HOW_TO_NAME}"
            );
            return Err(FileFlaw::Shape.at(edge.line, detail));
        }
        let note = |row: &Row<'_>| format!("line {} is taken as a title or a header", row.line);
        layout.notes.extend(layout.skipped.iter().map(note));
        Ok(layout)
    }

    /// Takes the columns from a header.
    fn follow(&mut self, header: Row<'a>, edge: &Row<'a>) -> Result<()> {
        let names = &header.fields;
        (self.from, self.to) = ends_named(names).unwrap_or((0, 1));
        let others = (0..names.len()).filter(|&column| column != self.from && column != self.to);
        let mut weights: Vec<usize> =
            others.clone().filter(|&column| is_one_of(&names[column], WEIGHT)).collect();
        if weights.is_empty() {
            let is_word = |field: &Cow<'_, str>| value(field).is_none() && !is_missing(field);
            let may_weigh = |&column: &usize| {
                !is_one_of(&names[column], NO_WEIGHT)
                    && !edge.fields.get(column).is_some_and(is_word)
            };
            weights.extend(others.clone().filter(may_weigh));
        }
        if let [one, other, ..] = weights[..] {
            let (one, other) = (shown(&names[one]), shown(&names[other]));
            let detail = format!("{one} or {other} may be the weight; name just one `weight`");
            return Err(FileFlaw::Ambiguous.at(header.line, detail));
        }
        self.weight = weights.pop();
        for column in others {
            let name = shown(&names[column]);
            if Some(column) != self.weight {
                self.notes.push(format!("column {name} is ignored"));
            } else if !is_one_of(&names[column], WEIGHT) {
                self.notes.push(format!("column {name} is taken as the weight"));
            }
        }
        (self.width, self.names) = (names.len(), header.fields);
        Ok(())
    }
}

fn sample(text: &str, separator: u8) -> Vec<Row<'_>> {
    let mut rows = Rows::new(text, separator);
    let next = || {
        let (before, mut fields) = (rows.clone(), Vec::new());
        rows.read(&mut fields).ok()?.map(|line| Row { line, fields, before })
    };
    std::iter::from_fn(next).take(SAMPLE).collect()
}

/// The columns of an edge's two ends, if this is a header that names them.
pub(in crate::io) fn ends_named<S: AsRef<str>>(fields: &[S]) -> Option<(usize, usize)> {
    let column = |names| fields.iter().position(|field| is_one_of(field.as_ref(), names));
    let ends = column(FROM).zip(column(TO))?;
    fields.iter().all(|field| value(field.as_ref()).is_none()).then_some(ends)
}

impl Row<'_> {
    fn is_edge(&self) -> bool {
        self.fields.len() == 2 || (self.fields.len() == 3 && value(&self.fields[2]).is_some())
    }

    fn names_one_end(&self) -> bool {
        let has = |names| self.fields.iter().any(|field| is_one_of(field, names));
        self.fields.len() == 2 && has(WEIGHT) && (has(FROM) || has(TO))
    }

    fn ids(&self) -> usize {
        self.fields.iter().take(2).filter(|field| id(field).is_some()).count()
    }
}

/// The sample whose separator makes the most rows look like edges.
fn likeliest<'s, 'a>(samples: &'s [Vec<Row<'a>>; 4]) -> &'s Vec<Row<'a>> {
    let [tabs, .., blanks] = samples;
    let score = |rows: &[Row<'_>]| {
        let edges = rows.iter().filter(|row| row.is_edge()).count();
        (rows.iter().filter(|row| row.fields.len() >= 2).count().min(rows.len() / 2 + 1), edges)
    };
    // In `a b 0,5` the comma is a decimal mark, and in `1 2<TAB>5` the tab is one more blank.
    let has_tabs = tabs.iter().any(|row| row.fields.len() >= 2);
    let is_clean = |row: &&Row<'_>| {
        let has_marks = row.fields.iter().take(2).any(|field| field.contains([',', ';']));
        row.is_edge() && !has_marks && (!has_tabs || row.ids() == 2)
    };
    if 2 * blanks.iter().filter(is_clean).count() > blanks.len() {
        return blanks;
    }
    let marked = samples[..3].iter().rev().max_by_key(|rows| score(rows)).unwrap_or(blanks);
    if 2 * score(marked).0 > marked.len() || score(marked) > score(blanks) {
        marked
    } else {
        blanks
    }
}

/// How many rows at the top are words, where the rest have ids, a weight or more fields.
fn first_edge(rows: &[Row<'_>]) -> usize {
    let Some(last) = rows.last() else { return 0 };
    let is_words =
        |row: &Row<'_>| row.fields.iter().all(|field| value(field).is_none() && !is_missing(field));
    let is_weighted = last.fields.len() == 3 && last.is_edge();
    let is_title = |row: &Row<'_>| row.fields.len() == 1 || is_weighted;
    let words = rows[..rows.len() - 1].iter().take_while(|row| is_words(row)).count();
    if rows[words..].iter().all(|row| row.ids() == 2) {
        return words;
    }
    rows[..words].iter().take_while(|row| is_title(row)).count()
}

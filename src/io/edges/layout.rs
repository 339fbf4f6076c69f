//! Works out an edge list's separator, header and columns from its first rows.

use std::borrow::Cow;

use crate::error::Result;
use crate::io::text::flaw::{FileFlaw, refuse_matrix_market, shown};
use crate::io::text::label::{id, is_missing, is_one_of};
use crate::io::text::number::value;
use crate::io::text::tokenizer::{BLANKS, Dialect, TextRow, Tokenizer};

/// How many rows the layout is worked out from. Chosen by hand.
const SAMPLE: usize = 24;

const FROM: &[&str] = &["from", "source", "src", "origin", "fromnodeid", "node1", "id1"];
const TO: &[&str] = &["to", "target", "dst", "dest", "destination", "tonodeid", "node2", "id2"];
const WEIGHT: &[&str] = &["weight", "count", "probability", "rate"];
const NO_WEIGHT: &[&str] =
    &["", "id", "index", "key", "label", "type", "time", "timestamp", "date", "year"];

pub(super) const HOW_TO_NAME: &str = "name the columns `from`, `to` and `weight` in a first row";

pub(super) struct EdgeLayout<'a> {
    /// At the first edge.
    pub rows: Tokenizer<'a>,
    pub from: usize,
    pub to: usize,
    pub weight: Option<usize>,
    /// The most fields in a row.
    pub width: usize,
    /// The header, if it names the columns.
    pub names: Vec<Cow<'a, str>>,
    /// Rows that were skipped only because they are unlike the rest.
    pub skipped: Vec<TextRow<'a>>,
    pub notes: Vec<String>,
}

impl<'a> EdgeLayout<'a> {
    pub fn of(text: &'a str) -> Result<Self> {
        refuse_matrix_market(text, "an edge list")?;
        if text.starts_with("% bip ") {
            let detail = "the two sides of this bipartite graph share ids; give each node its own";
            return Err(FileFlaw::Format.at(1, detail));
        }
        let mut tokenizer = Tokenizer::detect(text, Dialect::EdgeList, rating);
        let rows = sample(tokenizer.clone());
        let named = rows.iter().position(|row| ends_named(&row.fields).is_some());
        let first = named.map_or_else(|| first_edge(&rows), |header| header + 1);
        let skipped = tokenizer.by_ref().take(first).collect::<Result<_>>()?;
        let Some(edge) = rows.get(first) else {
            // The sample also stops at a fault, which is then the better message.
            tokenizer.next().transpose()?;
            return Err(FileFlaw::Shape.at(None, "the file has no edges"));
        };
        let width = edge.fields.len();
        let mut layout = Self {
            rows: tokenizer,
            from: 0,
            to: 1,
            weight: (width == 3).then_some(2),
            width,
            names: Vec::new(),
            skipped,
            notes: Vec::new(),
        };
        if let Some(header) = layout.skipped.pop_if(|_| named.is_some()) {
            let may_be_edge = |row: &&TextRow<'_>| {
                row.fields.len() == width && !(width == 3 && is_edge(edge) && !is_edge(row))
            };
            if let Some(row) = layout.skipped.iter().find(may_be_edge) {
                let detail = format!(
                    "this may be an edge, but line {} is like a header; put # before a title, or {HOW_TO_NAME}",
                    header.line
                );
                return Err(FileFlaw::Ambiguous.at(row.line, detail));
            }
            layout.follow(header, edge)?;
        } else if let Some(row) = rows.first().filter(|row| names_one_end(row)) {
            let detail = format!("this header lacks one end of the edges; {HOW_TO_NAME}");
            return Err(FileFlaw::Shape.at(row.line, detail));
        } else if !(2..=3).contains(&width) {
            let detail = format!(
                "an edge is `from to` or `from to weight`, but the number of fields is {width}; {HOW_TO_NAME}"
            );
            return Err(FileFlaw::Shape.at(edge.line, detail));
        }
        let note = |row: &TextRow<'_>| format!("line {} is taken as a title or a header", row.line);
        layout.notes.extend(layout.skipped.iter().map(note));
        Ok(layout)
    }

    /// Takes the columns from a header.
    fn follow(&mut self, header: TextRow<'a>, edge: &TextRow<'a>) -> Result<()> {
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

fn sample(rows: Tokenizer<'_>) -> Vec<TextRow<'_>> {
    rows.map_while(Result::ok).take(SAMPLE).collect()
}

/// The columns of an edge's two ends, if this is a header that names them.
pub(in crate::io) fn ends_named<S: AsRef<str>>(fields: &[S]) -> Option<(usize, usize)> {
    let column = |names| fields.iter().position(|field| is_one_of(field.as_ref(), names));
    let ends = column(FROM).zip(column(TO))?;
    fields.iter().all(|field| value(field.as_ref()).is_none()).then_some(ends)
}

fn is_edge(row: &TextRow<'_>) -> bool {
    row.fields.len() == 2 || (row.fields.len() == 3 && value(&row.fields[2]).is_some())
}

fn names_one_end(row: &TextRow<'_>) -> bool {
    let has = |names| row.fields.iter().any(|field| is_one_of(field, names));
    row.fields.len() == 2 && has(WEIGHT) && (has(FROM) || has(TO))
}

fn joins_ids(row: &TextRow<'_>) -> bool {
    matches!(&row.fields[..], [from, to, ..] if id(from).is_some() && id(to).is_some())
}

/// How well a separator suits an edge list, from worst to best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SeparatorFit {
    /// It splits so many rows, of which so many are like edges. Among equals, blanks win.
    Doubtful((usize, usize), bool),
    /// It is a mark that splits most rows, and makes so many like edges.
    Mark((usize, usize)),
    /// Blanks make most rows like edges, with no mark left in a node.
    Blanks,
    /// It reveals a header that names both ends.
    Header,
}

fn rating(rows: Tokenizer<'_>) -> SeparatorFit {
    let (are_blanks, rows) = (rows.separator == BLANKS, sample(rows));
    let count = |test: &dyn Fn(&TextRow<'_>) -> bool| rows.iter().filter(|row| test(row)).count();
    let most = rows.len() / 2 + 1;
    let score = (count(&|row| row.fields.len() >= 2).min(most), count(&is_edge));
    // In `a b 0,5` the comma is a decimal mark, and in `1 2<TAB>5` the tab is one more blank.
    let has_tabs = rows.iter().any(|row| row.text.trim().contains('\t'));
    let is_clean = |row: &TextRow<'_>| {
        let has_marks = row.fields.iter().take(2).any(|field| field.contains([',', ';']));
        is_edge(row) && !has_marks && (!has_tabs || joins_ids(row))
    };
    match are_blanks {
        _ if rows.iter().any(|row| ends_named(&row.fields).is_some()) => SeparatorFit::Header,
        true if count(&is_clean) >= most => SeparatorFit::Blanks,
        false if score.0 == most => SeparatorFit::Mark(score),
        _ => SeparatorFit::Doubtful(score, are_blanks),
    }
}

/// How many rows at the top are words, where the rest have ids, a weight or more fields.
fn first_edge(rows: &[TextRow<'_>]) -> usize {
    let Some(last) = rows.last() else { return 0 };
    let is_words = |row: &TextRow<'_>| {
        row.fields.iter().all(|field| value(field).is_none() && !is_missing(field))
    };
    let is_weighted = last.fields.len() == 3 && is_edge(last);
    let is_title = |row: &TextRow<'_>| row.fields.len() == 1 || is_weighted;
    let words = rows[..rows.len() - 1].iter().take_while(|row| is_words(row)).count();
    if rows[words..].iter().all(joins_ids) {
        return words;
    }
    rows[..words].iter().take_while(|row| is_title(row)).count()
}

//! The Matrix Market exchange format (Boisvert, Pozo and Remington, NIST).

use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use super::edges;
use super::text::flaw::{BANNER, FileFlaw, shown};
use super::text::label::first_repeat;
use super::text::lines;
use super::text::number::{self, Shortest};
use super::text::tokenizer::BLANKS;
use super::transitions::{BY_ROWS, Claim, EntryLists, StateLabels, Transitions};
use crate::error::Result;
use crate::support::memory;

/// Starts a comment of ours that holds the next state's label, in quotes.
const LABEL: &str = "%ergodic-label \"";

/// A file may claim this many states, or [`STATES_PER_ENTRY`] for each entry if that is more.
const STATES_FOR_FREE: usize = 1 << 20;
const STATES_PER_ENTRY: usize = 16;

/// Reads a square matrix in Matrix Market format: `coordinate` or `array`; `real`, `integer` or
/// `pattern`; `general` or `symmetric`. The labels are the file's indices, from 1. It takes linear
/// time, and plain entries are read on threads.
///
/// # Errors
///
/// [`Io`](crate::Error::Io), [`TooLarge`](crate::Error::TooLarge), and
/// [`BadFile`](crate::Error::BadFile), also for a header that claims more entries than follow, or
/// over 2²⁰ states and 16 for each entry. Nothing is allocated on a header's word.
pub fn read_matrix_market(path: impl AsRef<Path>) -> Result<Transitions> {
    Transitions::read(path.as_ref(), parse_matrix_market, edges::MEMORY_PER_BYTE)
}

/// As [`read_matrix_market`], from text.
///
/// # Errors
///
/// [`BadFile`](crate::Error::BadFile).
pub fn parse_matrix_market(text: &str) -> Result<Transitions> {
    let text = text.trim_start_matches('\u{feff}');
    let mut lines = lines::numbered(text, 1);
    let banner = Banner::of(lines.next().unwrap_or((1, "")))?;
    let comments = lines.clone().map(|(_, line)| line).take_while(|line| line.starts_with('%'));
    let is_by_rows = comments.clone().any(|line| line[1..] == *BY_ROWS);

    let mut lines = lines.filter(|(_, line)| !line.starts_with('%'));
    let (size_line, size) = lines.next().ok_or(FileFlaw::Shape.at(None, "no size is given"))?;
    let (states, promised) = banner.size(size_line, size, text.len())?;
    let labels =
        labels(comments, states).map_err(|detail| FileFlaw::Label.at(size_line, detail))?;
    let mut all = Transitions::new(labels, Vec::new(), Vec::new());
    let after_size = size.as_ptr().addr() + size.len() - text.as_ptr().addr();
    match banner.read_plain(&text[after_size..], states, promised) {
        Some(entries) => (all.ends, all.weights) = entries,
        None => banner.read(lines, (size_line, promised), &mut all)?,
    }
    if banner.is_symmetric {
        all.mirror();
    }
    Ok(Transitions { is_dense: banner.is_array, claim: is_by_rows.then_some(Claim::Rows), ..all })
}

/// The labels in our `comments`, or what is wrong with them.
fn labels<'a>(
    comments: impl Iterator<Item = &'a str>,
    states: usize,
) -> Result<StateLabels, String> {
    let quoted = comments.filter_map(|line| line.strip_prefix(LABEL)?.strip_suffix('"'));
    let labels: Vec<String> = quoted.map(unescaped).collect();
    match (first_repeat(&labels), labels.len()) {
        (Some((first, _)), _) => Err(format!("two states are labelled {}", shown(&labels[first]))),
        (None, 0) => Ok(StateLabels::Counted(1..states + 1)),
        (None, count) if count == states => Ok(StateLabels::Text(labels)),
        (None, count) => Err(format!("{states} states have {count} labels")),
    }
}

/// What the first line says.
struct Banner {
    is_array: bool,
    is_pattern: bool,
    is_symmetric: bool,
}

impl Banner {
    fn of((line, text): (usize, &str)) -> Result<Self> {
        let mut words = text.split_ascii_whitespace();
        let mut next = |allowed: &[&str]| {
            let word = words.next().unwrap_or("");
            allowed.iter().position(|allowed| word.eq_ignore_ascii_case(allowed)).ok_or_else(|| {
                let (word, allowed) = (shown(word), allowed.join(" or "));
                FileFlaw::Format
                    .at(line, format!("the banner has {word}, where {allowed} is needed"))
            })
        };
        next(&[BANNER])?;
        next(&["matrix"])?;
        let is_array = next(&["coordinate", "array"])? == 1;
        let fields = ["real", "double", "integer", "pattern"];
        let is_pattern = next(&fields[..if is_array { 3 } else { 4 }])? == 3;
        Ok(Self { is_array, is_pattern, is_symmetric: next(&["general", "symmetric"])? == 1 })
    }

    /// The cells of an array, which goes down each column, from the diagonal if it is symmetric.
    fn cells(&self, states: usize) -> impl Iterator<Item = (usize, usize)> {
        let top = |to: usize| if self.is_symmetric { to } else { 0 };
        (0..states).flat_map(move |to| (top(to)..states).map(move |from| (from, to)))
    }

    /// Reads on threads. Anything unusual gives `None`, and is for [`read`](Self::read).
    fn read_plain(&self, text: &str, states: usize, promised: usize) -> Option<EntryLists> {
        if self.is_array {
            memory::check("", 32.0 * promised as f64).ok()?;
            let lines = text.par_lines().map(str::trim_ascii).filter(|line| !line.is_empty());
            // A failure is NaN, since collecting options is the slower.
            let weight = |line: &str| {
                number::plain_weight(line.as_bytes())
                    .filter(|&(_, length)| length == line.len())
                    .map_or(f64::NAN, |(weight, _)| weight)
            };
            let weights: Vec<f64> = lines.map(weight).collect();
            (weights.len() == promised && !weights.iter().any(|weight| weight.is_nan()))
                .then_some(())?;
            let mut entries = (memory::reserved(promised), memory::reserved(promised));
            let cells = self.cells(states).map(|(from, to)| [from as u32, to as u32]);
            entries.extend(cells.zip(weights).filter(|&(_, weight)| weight > 0.0));
            return Some(entries);
        }
        let (mut ends, weights) =
            edges::plain_entries(BLANKS, !self.is_pattern, &mut text.as_bytes(), text.len())?;
        ends.as_flattened_mut().iter_mut().for_each(|index| *index = index.wrapping_sub(1));
        let fits = |&[from, to]: &[u32; 2]| {
            (from.max(to) as usize) < states && (from >= to || !self.is_symmetric)
        };
        (ends.len() == promised && ends.iter().all(fits) && !weights.contains(&0.0))
            .then_some((ends, weights))
    }

    /// Reads the entries that were `promised` on `size_line`, or says what is wrong with them.
    fn read<'a>(
        &self,
        lines: impl Iterator<Item = (usize, &'a str)>,
        (size_line, promised): (usize, usize),
        all: &mut Transitions,
    ) -> Result<()> {
        let states = all.states();
        let mut cells = self.cells(states);
        let (mut found, mut is_lower, mut fields) = (0, None, Vec::new());
        for (line, text) in lines {
            found += 1;
            if found > promised {
                let detail = format!("line {size_line} promises only {promised} entries");
                return Err(FileFlaw::Size.at(line, detail));
            }
            fields.clear();
            fields.extend(text.split_ascii_whitespace().take(4));
            let index = |field: &str| {
                let index = field.parse().ok().filter(|index| (1..=states).contains(index));
                let detail = || format!("{} is no index from 1 to {states}", shown(field));
                index.map(|index| index - 1).ok_or_else(|| FileFlaw::Label.at(line, detail()))
            };
            let is_not = |form| FileFlaw::Shape.at(line, format!("{} is not {form}", shown(text)));
            let ((from, to), value) = match (&fields[..], self.is_array, self.is_pattern) {
                (&[value], true, _) => (cells.next().unwrap_or_default(), value),
                (_, true, _) => return Err(is_not("one number")),
                (&[from, to], _, true) => ((index(from)?, index(to)?), "1"),
                (_, _, true) => return Err(is_not("`row column`")),
                (&[from, to, value], ..) => ((index(from)?, index(to)?), value),
                _ => return Err(is_not("`row column value`")),
            };
            if value.bytes().any(|byte| matches!(byte, b',' | b'%')) {
                let detail = format!("{} is not a plain number like 1234.5", shown(value));
                return Err(FileFlaw::Number.at(line, detail));
            }
            if self.is_symmetric && from != to && *is_lower.get_or_insert(from > to) != (from > to)
            {
                let detail =
                    "a symmetric matrix lists one triangle; if both are here, call it general";
                return Err(FileFlaw::Ambiguous.at(line, detail));
            }
            match number::entry(value, line, from == to)? {
                0.0 => {}
                _ if self.is_pattern => all.ends.push([from as u32, to as u32]),
                weight => all.push(from, to, weight),
            }
        }
        if found < promised {
            let detail =
                format!("{promised} entries are promised, but the file ends after {found}");
            return Err(FileFlaw::Size.at(size_line, detail));
        }
        Ok(())
    }

    /// The numbers of states and of entries, if a file of so many `bytes` can bear them out.
    fn size(&self, line: usize, text: &str, bytes: usize) -> Result<(usize, usize)> {
        let sizes: Option<Vec<usize>> =
            text.split_ascii_whitespace().take(4).map(|size| size.parse().ok()).collect();
        let (rows, columns, entries) = match (sizes.as_deref(), self.is_array) {
            (Some(&[rows, columns, entries]), false) => (rows, columns, entries),
            (Some(&[rows, columns]), true) if self.is_symmetric => {
                (rows, columns, rows.saturating_mul(rows.saturating_add(1)) / 2)
            }
            (Some(&[rows, columns]), true) => (rows, columns, rows.saturating_mul(rows)),
            (_, is_array) => {
                let form = if is_array { "rows columns" } else { "rows columns entries" };
                return Err(FileFlaw::Size.at(line, format!("{} is not `{form}`", shown(text))));
            }
        };
        if rows != columns || rows == 0 {
            let detail =
                format!("the matrix is {rows} by {columns}; it must be square, and not empty");
            return Err(FileFlaw::Shape.at(line, detail));
        }
        let most =
            entries.saturating_mul(STATES_PER_ENTRY).clamp(STATES_FOR_FREE, u32::MAX as usize);
        if entries > bytes || rows > most {
            let detail = format!(
                "{rows} states and {entries} entries are too large a size for a file of {bytes} bytes"
            );
            return Err(FileFlaw::Size.at(line, detail));
        }
        Ok((rows, entries))
    }
}

pub(super) fn write(all: &Transitions, output: &mut dyn Write) -> io::Result<()> {
    let (states, layout) = (all.states(), if all.is_dense { "array" } else { "coordinate" });
    writeln!(output, "{BANNER} matrix {layout} real general")?;
    if all.claim == Some(Claim::Rows) {
        writeln!(output, "%{BY_ROWS}")?;
    }
    if !matches!(all.labels, StateLabels::Counted(_)) {
        for label in all.labels() {
            let label = label.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r");
            writeln!(output, "{LABEL}{label}\"")?;
        }
    }
    if all.is_dense {
        writeln!(output, "{states} {states}")?;
        let array = all.to_array().map_err(io::Error::other)?;
        return lines::write_items(output, array.len(), |cell, line| {
            let weight = Shortest(array[[cell % states, cell / states]]);
            line.push_str(weight.spelt(&mut zmij::Buffer::new()));
            line.push('\n');
        });
    }
    writeln!(output, "{states} {states} {}", all.ends.len())?;
    all.write_entries(&(1..=states).map(|index| index.to_string()).collect::<Vec<_>>(), " ", output)
}

fn unescaped(label: &str) -> String {
    if !label.contains('\\') {
        return label.to_owned();
    }
    let parts = label.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\r", "\r"));
    parts.collect::<Vec<_>>().join("\\")
}

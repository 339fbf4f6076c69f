//! Tests a guessed layout against the edges that it gave, and asks where another fits as well.

use super::layout::{Certainty, EdgeLayout, HOW_TO_NAME, is_word};
use crate::error::Result;
use crate::io::text::flaw::FileFlaw;
use crate::io::text::label::id;
use crate::io::text::tokenizer::BLANKS;
use crate::io::transitions::Transitions;

/// The Unix times of the years 1985 to 2106, in seconds.
const UNIX_TIMES: std::ops::Range<f64> = 5e8..4.3e9;

/// In fewer rows, a column may well count them by chance. Chosen by hand.
const FEWEST_COUNTED: usize = 4;

pub(super) fn check(layout: &mut EdgeLayout<'_>, all: &Transitions) -> Result<()> {
    let are_whole = || all.weights.iter().all(|weight| weight.fract() == 0.0);
    let are_times = |unit: f64| all.weights.iter().all(|time| UNIX_TIMES.contains(&(time / unit)));
    let problem = match layout.certainty {
        Certainty::Weight => return Ok(()),
        _ if all.weights.windows(2).all(|pair| pair[0] == pair[1]) => None,
        _ if (are_times(1.0) || are_times(1e3)) && are_whole() => {
            Some("the last column may hold Unix times or weights")
        }
        Certainty::Nothing | Certainty::Header
            if layout.from == 0 && are_whole() && has_row_names(layout, all) =>
        {
            Some("the first column may hold row names or nodes")
        }
        _ => None,
    };
    match problem {
        Some(problem) => {
            Err(FileFlaw::Ambiguous.at(layout.first.line, format!("{problem}; {HOW_TO_NAME}")))
        }
        None if layout.certainty == Certainty::Nothing => check_first_row(layout, all),
        None => Ok(()),
    }
}

/// Whether the edges leave nodes that count the rows, or that are all distinct under a header which
/// is one name short.
fn has_row_names(layout: &EdgeLayout<'_>, all: &Transitions) -> bool {
    let sources = all.ends.iter().map(|&[from, _]| id(&all.labels.get(from as usize)));
    let counts_from = |start: u32| sources.clone().zip(start..).all(|(id, row)| id == Some(row));
    let is_short = layout.skipped.last().is_some_and(|row| row.fields.len() == 2);
    let mut is_left = vec![false; all.states()];
    let is_new = |&[from, _]: &[u32; 2]| !std::mem::replace(&mut is_left[from as usize], true);
    (is_short && all.ends.iter().all(is_new))
        || (all.ends.len() >= FEWEST_COUNTED && (counts_from(0) || counts_from(1)))
}

/// The first edge may be a header: two words, or the numbers that pandas gives to unnamed columns.
fn check_first_row(layout: &mut EdgeLayout<'_>, all: &Transitions) -> Result<()> {
    let (first, [top, others @ ..]) = (&layout.first, &all.ends[..]) else { return Ok(()) };
    let is_alone = |node: u32| others.len() > 1 && !others.as_flattened().contains(&node);
    let names = first.fields.iter().skip_while(|field| *field == "index");
    let is_numbered =
        names.clone().count() > 1 && names.zip(0..).all(|(name, column)| id(name) == Some(column));
    let is_unlike_the_rest = if is_numbered {
        let weights = all.weights.get(1..).filter(|weights| weights.len() > 1);
        is_alone(top[0])
            || weights.is_some_and(|rest| rest.iter().all(|weight| weight.fract() != 0.0))
    } else {
        first.fields.iter().all(|field| is_word(field)) && top.iter().all(|&node| is_alone(node))
    };
    // Headers are the custom in CSV and TSV, and rare among spaces.
    let is_spreadsheet =
        layout.rows.separator != BLANKS || first.is_quoted() || first.text.contains('\t');
    if is_unlike_the_rest && is_spreadsheet {
        let detail = format!(
            "this may be a header or an edge; say which with `Reader::header`, or {HOW_TO_NAME}"
        );
        return Err(FileFlaw::Ambiguous.at(first.line, detail));
    }
    if is_unlike_the_rest || (is_numbered && is_spreadsheet) {
        let note = format!(
            "line {} is taken as an edge; if it is a header, use `Reader::header`",
            first.line
        );
        layout.notes.push(note);
    }
    Ok(())
}

/// Refuses a first edge that may be a second row of the header, such as one of units. Its nodes appear
/// nowhere else, and are either bare signs or the only ones that are not ids.
pub(super) fn check_under_header(layout: &EdgeLayout<'_>, all: &Transitions) -> Result<()> {
    let has_header = layout.header.is_some() || !layout.skipped.is_empty();
    let [top, others @ ..] = &all.ends[..] else { return Ok(()) };
    let label = |node: u32| all.labels.get(node as usize);
    let is_id = |&node: &u32| id(&label(node)).is_some();
    let is_sign = |&node: &u32| label(node).chars().all(|sign| "-–—%?".contains(sign));
    let nodes = others.as_flattened();
    let is_unlike_the_rest =
        top.iter().all(is_sign) || (!top.iter().any(is_id) && nodes.iter().all(is_id));
    if has_header
        && others.len() > 1
        && is_unlike_the_rest
        && !nodes.iter().any(|node| top.contains(node))
    {
        let detail = "this may be a row of units or an edge; put # before it, or use `Reader::header` if it is an edge";
        return Err(FileFlaw::Ambiguous.at(layout.first.line, detail));
    }
    Ok(())
}

//! The general reader of edges, whose nodes may be any text.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};

use super::ids;
use super::layout::{EdgeLayout, HOW_TO_NAME};
use crate::error::Result;
use crate::io::text::flaw::{FileFlaw, shown};
use crate::io::text::label::{self, is_missing};
use crate::io::text::number::{Spellings, value};
use crate::io::text::tokenizer::TextRow;
use crate::io::transitions::{StateLabels, Transitions};

/// For each field that names a node, its state and the line where it first appears.
type Nodes<'a> = HashMap<Cow<'a, str>, (u32, usize)>;

pub(super) fn read(layout: &mut EdgeLayout<'_>) -> Result<Transitions> {
    let (mut nodes, mut spellings) = (Nodes::new(), Spellings::default());
    let (mut ends, mut weights, mut row) = (Vec::new(), Vec::new(), TextRow::default());
    // Under a header, the last columns may be remarks that are left empty.
    let least = if layout.names.is_empty() { layout.width } else { 2 };
    while layout.rows.read(&mut row)? {
        let (line, fields) = (row.line, &mut row.fields);
        // Files that were joined end to end repeat their header.
        if *fields == layout.names {
            continue;
        }
        if !(least..=layout.width).contains(&fields.len()) {
            let (found, width) = (fields.len(), layout.width);
            let detail =
                format!("the number of fields is {found}, where the first row has {width}");
            return Err(FileFlaw::Shape.at(line, detail));
        }
        let mut state = |column: usize| {
            let field = fields.get_mut(column).map(std::mem::take).unwrap_or_default();
            if let Some(&(state, _)) = nodes.get(&field) {
                return Ok(state);
            }
            if is_missing(&field) {
                let detail =
                    format!("field {} is {}, where a node is needed", column + 1, shown(&field));
                return Err(FileFlaw::Label.at(line, detail));
            }
            let state = u32::try_from(nodes.len())
                .map_err(|_| FileFlaw::Size.at(line, "too many nodes"))?;
            nodes.insert(field, (state, line));
            Ok(state)
        };
        let [from, to] = [state(layout.from)?, state(layout.to)?];
        ends.push([from, to]);
        if let Some(column) = layout.weight {
            let field = fields.get(column).map_or("", |field| field);
            weights.push(spellings.entry(field, line, from == to)?);
        }
    }
    if ends.is_empty() {
        return Err(FileFlaw::Shape.at(None, "the file has no edges"));
    }
    spellings.check(layout.rows.separator)?;

    let mut cells = vec![("", 0); nodes.len()];
    nodes.iter().for_each(|(cell, &(state, line))| cells[state as usize] = (cell, line));
    let id = |&(cell, _): &(&str, usize)| label::id(cell).or_else(|| id_of_float(cell));
    if let Some(ids) = cells.iter().map(id).collect::<Option<Vec<_>>>() {
        ends.as_flattened_mut().iter_mut().for_each(|end| *end = ids[*end as usize]);
        return Ok(Transitions::new(ids::number(&mut ends), ends, weights));
    }
    check_labels(layout, &nodes, &cells)?;
    layout.notes.extend(slips(&cells));
    let is_apart = ends.len() > 2 && ends[1..].as_flattened().iter().all(|&end| end > ends[0][1]);
    if is_apart && layout.names.is_empty() && layout.weight.is_none() {
        let line = cells[0].1;
        layout.notes.push(format!("line {line} is taken as an edge; for a header, {HOW_TO_NAME}"));
    }
    let labels = cells.into_iter().map(|(cell, _)| label::unguarded(cell).to_owned());
    Ok(Transitions::new(StateLabels::Text(labels.collect()), ends, weights))
}

/// Refuses labels which suggest that an edge was skipped, or that one node has two spellings.
fn check_labels(layout: &EdgeLayout<'_>, nodes: &Nodes<'_>, cells: &[(&str, usize)]) -> Result<()> {
    for row in &layout.skipped {
        let could_be_edge = layout.names.is_empty() && row.fields.len() == 2 && layout.width == 2;
        if could_be_edge || row.fields.iter().take(2).any(|field| nodes.contains_key(field)) {
            let detail = format!("this may be a header or a faulty edge; {HOW_TO_NAME}");
            return Err(FileFlaw::Ambiguous.at(row.line, detail));
        }
    }
    let mut guarded = HashSet::new();
    for &(cell, line) in cells {
        let label = label::unguarded(cell);
        let is_bare_too = || nodes.contains_key(label) && label::unguarded(label) == label;
        if label != cell && (is_bare_too() || !guarded.insert(label)) {
            let detail = format!("{} is also written with other apostrophes", shown(cell));
            return Err(FileFlaw::Label.at(line, detail));
        }
        if let Some(comment) = layout.rows.tight_comment.filter(|_| cell.starts_with(['#', '%'])) {
            let detail = format!(
                "this may be a comment or an edge, since line {line} has the node {}; \
                 put such labels in quotes, and a space after the mark of a comment",
                shown(cell)
            );
            return Err(FileFlaw::Ambiguous.at(comment, detail));
        }
        if let Some((node, _)) =
            cell.split_once(" # ").filter(|(node, _)| nodes.contains_key(node.trim_end()))
        {
            let detail = format!(
                "{} may be the node {} and a comment; put comments on lines of their own",
                shown(cell),
                shown(node)
            );
            return Err(FileFlaw::Ambiguous.at(line, detail));
        }
        let twin = id_of_float(cell).map(|id| id.to_string());
        if let Some(twin) = twin.filter(|twin| nodes.contains_key(twin.as_str())) {
            let detail =
                format!("{} may be the node {twin} or another; spell ids one way", shown(cell));
            return Err(FileFlaw::Ambiguous.at(line, detail));
        }
    }
    Ok(())
}

/// The id that a program of floats writes as `12.0` or `1.2e+01`.
fn id_of_float(cell: &str) -> Option<u32> {
    let is_float = cell.starts_with(|first: char| first.is_ascii_digit())
        && (cell.ends_with(".0") || cell.contains("e+") || cell.contains("E+"));
    let value = is_float.then(|| value(cell))??;
    Some(value as u32).filter(|&id| f64::from(id) == value)
}

/// Remarks on nodes that are legal, but may be slips.
fn slips(cells: &[(&str, usize)]) -> impl Iterator<Item = String> {
    let mut words = cells.iter().filter(|(cell, _)| value(cell).is_none());
    let is_rare = 4 * words.clone().count() <= cells.len();
    let stray = words.next().filter(|_| is_rare).map(|(cell, line)| {
        format!("line {line} has the node {}, though most are numbers", shown(cell))
    });
    let mut spellings = HashMap::with_capacity(cells.len());
    let twins = cells.iter().find_map(|(cell, line)| {
        let twin = spellings.insert(cell.trim_end_matches('.').to_lowercase(), cell)?;
        Some(format!("line {line} has {}, which is another node than {}", shown(cell), shown(twin)))
    });
    stray.into_iter().chain(twins)
}

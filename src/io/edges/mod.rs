//! Edge lists.

mod doubts;
mod ids;
mod labelled;
mod layout;
mod quick;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use self::layout::EdgeLayout;
#[cfg(feature = "csv")]
pub(super) use self::layout::ends_named;
pub(super) use self::quick::{LineForm, plain_entries};
use super::reader::Reader;
use super::text::flaw::FileFlaw;
use super::text::label;
use super::text::lines::is_line_end;
use super::text::tokenizer::quoted;
use super::transitions::{BY_ROWS, Claim, Transitions};
use crate::error::Result;

/// The text, and its entries at 16 bytes for a line of at least 4.
pub(super) const MEMORY_PER_BYTE: f64 = 5.0;

/// Reads a list of `from to` or `from to weight`, as the [module](super) describes.
///
/// The states are the labels that appear: ascending if all are whole numbers below 2³², and
/// otherwise in the order of the file. It takes linear time. Lines of plain numbers are read on
/// threads, in memory for the entries alone; other files are held whole.
///
/// ```no_run
/// let ranks = ergodic::io::read_edges("links.txt.gz")?.to_page_rank()?.stationary()?;
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// # Errors
///
/// [`Io`](crate::Error::Io), [`TooLarge`](crate::Error::TooLarge) and
/// [`BadFile`](crate::Error::BadFile).
#[doc(alias("read_edgelist", "edge_list", "prism", "snap", "konect", "gephi"))]
pub fn read_edges(path: impl AsRef<Path>) -> Result<Transitions> {
    Reader::new().read_edges(path)
}

/// As [`read_edges`], from text.
///
/// ```
/// let edges = ergodic::io::parse_edges("from,to,weight\na,b,2\nb,a,0.5")?;
/// assert!(edges.entries().eq([(0, 1, 2.0), (1, 0, 0.5)]));
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// # Errors
///
/// [`BadFile`](crate::Error::BadFile).
#[doc(alias = "parse_edgelist")]
pub fn parse_edges(text: &str) -> Result<Transitions> {
    Reader::new().parse_edges(text)
}

impl Reader {
    /// As [`read_edges`], with what has been stated.
    ///
    /// ```no_run
    /// use ergodic::io::Reader;
    ///
    /// let citations = Reader::new().columns(["citing", "cited"]).read_edges("papers.csv")?;
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `read_edges`, [`Mismatch`](crate::Error::Mismatch) for a separator that cannot be one, and
    /// [`InvalidCount`](crate::Error::InvalidCount) for the wrong number of columns.
    pub fn read_edges(&self, path: impl AsRef<Path>) -> Result<Transitions> {
        let path = path.as_ref();
        let whole = || Transitions::read(path, |text| self.parse_edges(text), MEMORY_PER_BYTE);
        stream(path, self).map_or_else(whole, Ok)
    }

    /// As [`read_edges`](Self::read_edges), from text.
    ///
    /// ```
    /// use ergodic::io::Reader;
    ///
    /// assert_eq!(Reader::new().separator('>').parse_edges("a>b\nb>c")?.states(), 3);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `read_edges`.
    pub fn parse_edges(&self, text: &str) -> Result<Transitions> {
        let text = text.trim_start_matches('\u{feff}');
        let mut layout = EdgeLayout::of(text, self)?;
        let quick = quick::read(&layout, &mut layout.rows.rest.as_bytes(), text.len());
        let all = quick.map_or_else(|| labelled::read(&mut layout), Ok)?;
        finished(all, layout, text, self)
    }
}

/// Reads a long file of plain numbers without ever holding its text.
fn stream(path: &Path, reader: &Reader) -> Option<Transitions> {
    const HEAD: usize = 1 << 16;
    // A pipe has no length, and could not be read again by the general reader.
    let length =
        path.metadata().ok().map(|file| file.len()).filter(|&length| length > HEAD as u64)?;
    // The shortest lines take 6 bytes for the 16 of an entry.
    crate::support::memory::check("", length as f64 * 16.0 / 6.0).ok()?;
    let (mut file, mut head) = (File::open(path).ok()?, vec![0; HEAD]);
    file.read_exact(&mut head).ok()?;
    let (lines, rest) = head.split_at(head.iter().rposition(|&byte| is_line_end(byte))?);
    let text = str::from_utf8(lines).ok()?.trim_start_matches('\u{feff}');
    let layout = EdgeLayout::of(text, reader).ok()?;
    let edges = &mut layout.rows.rest.as_bytes().chain(rest).chain(file);
    let all = quick::read(&layout, edges, length as usize)?;
    let all = finished(all, layout, text, reader).ok()?;
    Some(Transitions { path: Some(path.to_owned()), ..all })
}

fn finished(
    mut all: Transitions,
    mut layout: EdgeLayout<'_>,
    text: &str,
    reader: &Reader,
) -> Result<Transitions> {
    if let Some((line, promised)) = layout.promised.filter(|size| size.1 != all.ends.len()) {
        let found = all.ends.len();
        let detail =
            format!("as PRISM's sizes, this promises {promised} edges, but {found} follow");
        return Err(FileFlaw::Size.at(line, detail));
    }
    doubts::check(&mut layout, &all)?;
    if reader.header.is_none() {
        doubts::check_under_header(&layout, &all)?;
    }
    // KONECT and SNAP say so in their first comment.
    let is_undirected = text.starts_with("% sym ") || text.starts_with("# Undirected graph");
    if is_undirected && reader.direction.is_none() {
        layout.notes.push("line 1 calls the graph undirected, so each edge goes both ways".into());
        all.mirror();
    }
    let claim =
        text.strip_prefix("# ").filter(|rest| rest.starts_with(BY_ROWS)).map(|_| Claim::Rows);
    Ok(reader.directed(Transitions { notes: layout.notes, claim, ..all }))
}

pub(super) fn write(all: &Transitions, output: &mut dyn Write) -> io::Result<()> {
    let ids: Option<Vec<u32>> = all.labels().map(|label| label::id(&label)).collect();
    let (are_ids, ascend) = (ids.is_some(), ids.is_some_and(|ids| ids.is_sorted()));
    let field = |label: Cow<'_, str>| quoted(label::guarded(&label, are_ids && !ascend));
    let fields: Vec<String> = all.labels().map(field).collect();
    if all.claim == Some(Claim::Rows) {
        writeln!(output, "# {BY_ROWS}")?;
    }
    writeln!(output, "from\tto\tweight")?;

    // Edges of no weight bring in the states that would be lost, or read in another order.
    let (mut appears, mut count, mut is_ordered) = (vec![false; fields.len()], 0, true);
    for &state in all.ends.as_flattened() {
        if !std::mem::replace(&mut appears[state as usize], true) {
            is_ordered &= state == count;
            count += 1;
        }
    }
    for (field, appears) in fields.iter().zip(appears) {
        if !appears || !(ascend || (is_ordered && count as usize == fields.len())) {
            writeln!(output, "{field}\t{field}\t0")?;
        }
    }
    all.write_entries(|state, line| line.push_str(&fields[state]), '\t', output)
}

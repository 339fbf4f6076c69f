//! Text from a file, whole or in pieces, and its lines, which end in LF, CRLF or CR.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use rayon::prelude::*;

use super::flaw::{FileFlaw, in_file};
use crate::error::Result;
use crate::support::memory;

/// The bytes that are read at a time, few enough to stay in a thread's cache.
pub(crate) const PIECE: usize = 1 << 18;

/// In bytes: room for ten million numbers.
const LONGEST_LINE: usize = 1 << 28;

pub(crate) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub(crate) fn line_ends(text: &[u8]) -> usize {
    let Some(&last) = text.last() else { return 0 };
    // Counts of a byte's width let the compiler use vector instructions.
    let in_block = |(block, following): (&[u8], &[u8])| {
        let is_end = |(&byte, &next)| (byte == b'\n') | ((byte == b'\r') & (next != b'\n'));
        block.iter().zip(following).fold(0, |count, pair| count + u8::from(is_end(pair))) as usize
    };
    let inner: usize = text.chunks(192).zip(text[1..].chunks(192)).map(in_block).sum();
    inner + usize::from(is_line_end(last))
}

/// The text of `bytes` that begin on `first_line`. No text file has a NUL, though UTF-8 allows it.
pub(crate) fn decoded(bytes: &[u8], first_line: usize) -> Result<&str> {
    let valid = match str::from_utf8(bytes).map(|text| (text, text.find('\0'))) {
        Ok((text, None)) => return Ok(text),
        Ok((_, Some(nul))) => nul,
        Err(error) => error.valid_up_to(),
    };
    let line = first_line + line_ends(&bytes[..valid]);
    Err(FileFlaw::Encoding.at(line, "this is not UTF-8; save the file as text in UTF-8"))
}

/// Each line that is not empty, trimmed, with its number.
pub(crate) fn numbered(text: &str, first: usize) -> impl Iterator<Item = (usize, &str)> + Clone {
    let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
    (first..).zip(lines).filter(|(_, line)| !line.is_empty())
}

/// The contents of a file, which may be compressed with gzip.
pub(crate) fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    let mut file = BufReader::new(File::open(path)?);
    let is_gzip = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// Lets `parse` read a whole file, with up to `memory_per_byte` for each, the text included.
pub(crate) fn parse_file<T>(
    path: &Path,
    memory_per_byte: f64,
    parse: impl FnOnce(&str) -> Result<T>,
) -> Result<T> {
    let bytes = whole(path, memory_per_byte);
    bytes.and_then(|bytes| parse(decoded(&bytes, 1)?)).map_err(|error| in_file(error, path))
}

fn whole(path: &Path, memory_per_byte: f64) -> Result<Vec<u8>> {
    const WHAT: &str = "reading the file";
    let (mut source, length) = (open(path)?, path.metadata()?.len());
    memory::check(WHAT, memory_per_byte * length as f64)?;
    let mut bytes = memory::try_reserved(WHAT, length as usize + 1)?;
    // A pipe or a compressed file holds more than its length, and may have no end.
    let mut most = length + 1;
    while source.by_ref().take(most).read_to_end(&mut bytes)? as u64 == most {
        most = bytes.len().max(PIECE) as u64;
        memory::check(WHAT, memory_per_byte * bytes.len() as f64)?;
    }
    memory::check(WHAT, memory_per_byte * bytes.len() as f64).map(|()| bytes)
}

/// Cuts a source after whole lines, so that it need not fit in memory. An error is the last item.
pub(crate) fn pieces(mut source: impl Read) -> impl Iterator<Item = Result<Vec<u8>>> {
    let mut left_over = Some(Vec::new());
    std::iter::from_fn(move || {
        let mut text = left_over.take()?;
        while text.len() < LONGEST_LINE {
            let start = text.len();
            text.reserve_exact(PIECE);
            match source.by_ref().take(PIECE as u64).read_to_end(&mut text) {
                Ok(PIECE) => {}
                last => return Some(last.map(|_| text).map_err(Into::into)),
            }
            // A last CR may be half of a CRLF.
            let new = text[start..].strip_suffix(b"\r").unwrap_or(&text[start..]);
            if let Some(end) = new.iter().rposition(|&byte| is_line_end(byte)) {
                left_over = Some(text.split_off(start + end + 1));
                return Some(Ok(text));
            }
        }
        Some(Err(FileFlaw::Size.at(None, "a line is longer than 256 MiB")))
    })
}

/// The items that a thread spells at a time.
const BATCH: usize = 1 << 12;

/// Writes `count` short items, such as lines, which threads `spell` a batch at a time.
pub(crate) fn write_items(
    output: &mut dyn Write,
    count: usize,
    spell: impl Fn(usize, &mut String) + Sync,
) -> io::Result<()> {
    write_batches(output, count, &|first| {
        let mut text = String::with_capacity(32 * BATCH.min(count));
        (first..count.min(first + BATCH)).for_each(|item| spell(item, &mut text));
        text
    })
}

fn write_batches(
    output: &mut dyn Write,
    count: usize,
    batch: &(dyn Fn(usize) -> String + Sync),
) -> io::Result<()> {
    const HELD: usize = 16 * BATCH;
    // Through `support::parallel`, writing a dense matrix takes 40% longer.
    let spelt = |first: usize| -> Vec<String> {
        (first..count.min(first + HELD)).into_par_iter().step_by(BATCH).map(batch).collect()
    };
    // The next texts are spelt while these are written.
    let mut texts = spelt(0);
    for next in (HELD..count + HELD).step_by(HELD) {
        let ready = std::mem::take(&mut texts);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| texts = spelt(next));
            ready.iter().try_for_each(|text| output.write_all(text.as_bytes()))
        })?;
    }
    Ok(())
}

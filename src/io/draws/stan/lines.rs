//! The lines of a file, one at a time, so that the file need not fit in memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::error::{Error, Result};
use crate::io::disk::decoded;
use crate::io::flaw::FileFlaw;

/// In bytes: room for ten million numbers.
const LONGEST: usize = 1 << 28;

pub(super) struct Line<'a> {
    /// From 1.
    pub number: usize,
    /// Without spaces round it, or the empty cells that a spreadsheet adds after it.
    pub text: &'a str,
    /// Whether a line end follows it.
    pub is_ended: bool,
}

/// Hands over each line that is not empty. Lines end in LF, CRLF or CR.
pub(super) fn for_each(path: &Path, mut take: impl FnMut(Line<'_>) -> Result<()>) -> Result<()> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).map_err(Error::io(path))?);
    let (mut bytes, mut number) = (Vec::new(), 0);
    loop {
        bytes.clear();
        let read = file.by_ref().take(LONGEST as u64).read_until(b'\n', &mut bytes);
        match read.map_err(Error::io(path))? {
            0 => return Ok(()),
            LONGEST => {
                return Err(FileFlaw::Size.at(number + 1, "this line is longer than 256 MiB"));
            }
            _ => {}
        }
        let text = decoded(&bytes, number + 1)?;
        let body = text.trim_end_matches(['\r', '\n']);
        let mut lines = body.trim_start_matches('\u{feff}').split('\r').peekable();
        while let Some(line) = lines.next() {
            number += 1;
            let is_ended = lines.peek().is_some() || body.len() < text.len();
            let is_padding = |letter: char| letter == ',' || letter.is_whitespace();
            let text = line.trim_start().trim_end_matches(is_padding);
            if !text.is_empty() {
                take(Line { number, text, is_ended })?;
            }
        }
    }
}

//! Getting text from a file, and putting it into one without risk to what is there.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use rayon::prelude::*;

use super::flaw::{FileFlaw, line_ends};
use super::{Transitions, edges, graphviz, market};
use crate::error::{Error, Result};
use crate::support::atomic_file::replace;
use crate::support::memory;

/// A format to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A labelled table of n² cells, separated by commas.
    #[cfg(feature = "csv")]
    Csv,
    /// The same, separated by tabs.
    #[cfg(feature = "csv")]
    Tsv,
    /// A header, then `from`, `to` and `weight` on each line, separated by tabs.
    Edges,
    /// An array for a dense chain, and coordinates for a sparse one. Labels go in comments.
    MatrixMarket,
    /// A picture in the DOT language, with the numbers to four digits. It cannot be read back.
    Graphviz,
}

/// Reads a file with `parse`, which takes up to `memory_per_byte` of it, the text included.
pub(super) fn read(
    path: &Path,
    parse: fn(&str) -> Result<Transitions>,
    memory_per_byte: f64,
) -> Result<Transitions> {
    let parsed = bytes(path, memory_per_byte).and_then(|bytes| parse(decoded(&bytes, 1)?));
    Ok(Transitions { path: Some(path.to_owned()), ..parsed.map_err(|error| in_file(error, path))? })
}

fn bytes(path: &Path, memory_per_byte: f64) -> Result<Vec<u8>> {
    let check = |length: f64| memory::check("reading the file", memory_per_byte * length);
    let file = File::open(path).map_err(failed)?;
    let length = file.metadata().map_err(failed)?.len();
    check(length as f64)?;
    let mut bytes = memory::reserved(length as usize);
    // A pipe has no length, and may have no end.
    let most = (memory::limit() / memory_per_byte) as u64 + 2;
    file.take(most).read_to_end(&mut bytes).map_err(failed)?;
    check(bytes.len() as f64).map(|()| bytes)
}

/// The text of `bytes` that begin on `first_line`. No text file has a NUL, though UTF-8 allows it.
pub(super) fn decoded(bytes: &[u8], first_line: usize) -> Result<&str> {
    let valid = match str::from_utf8(bytes).map(|text| (text, text.find('\0'))) {
        Ok((text, None)) => return Ok(text),
        Ok((_, Some(nul))) => nul,
        Err(error) => error.valid_up_to(),
    };
    let line = first_line + line_ends(&bytes[..valid]);
    Err(FileFlaw::Encoding.at(line, "this is not UTF-8; save the file as text in UTF-8"))
}

fn failed(source: io::Error) -> Error {
    Error::Io { path: None, source }
}

pub(super) fn in_file(mut error: Error, file: &Path) -> Error {
    if let Error::Io { path, .. } | Error::BadFile { path, .. } = &mut error {
        *path = Some(file.to_owned());
    }
    error
}

impl Transitions {
    /// Writes a file, in time linear in its size. One that is there already is replaced only when the
    /// new one is complete.
    ///
    /// # Errors
    ///
    /// [`Error::Io`], [`Error::TooLarge`] for a table that would not fit in memory when read, and
    /// [`Error::BadFile`] for one that says that it is by columns and was not [transposed](Self::transposed).
    pub fn write(&self, path: impl AsRef<Path>, format: Format) -> Result<()> {
        self.check_writable(format)?;
        replace(path.as_ref(), &|file| self.print(file, format))
    }

    /// As [`write`](Self::write), to any writer. It need not be buffered.
    ///
    /// # Errors
    ///
    /// As `write`.
    pub fn write_to(&self, mut writer: impl Write, format: Format) -> Result<()> {
        self.check_writable(format)?;
        self.print(&mut writer, format).map_err(failed)
    }

    fn check_writable(&self, format: Format) -> Result<()> {
        self.located(self.check_claim())?;
        match format {
            #[cfg(feature = "csv")]
            Format::Csv | Format::Tsv => {
                memory::check("a table of every pair", 32.0 * (self.states() as f64).powi(2))
            }
            _ => Ok(()),
        }
    }

    fn print(&self, writer: &mut dyn Write, format: Format) -> io::Result<()> {
        let output = &mut BufWriter::with_capacity(1 << 16, writer);
        match format {
            #[cfg(feature = "csv")]
            Format::Csv => super::table::write(self, b',', output),
            #[cfg(feature = "csv")]
            Format::Tsv => super::table::write(self, b'\t', output),
            Format::Edges => edges::write(self, output),
            Format::MatrixMarket => market::write(self, output),
            Format::Graphviz => graphviz::write(self, output),
        }?;
        output.flush()
    }
}

/// Writes `count` lines, whose numbers threads spell a piece at a time.
pub(super) fn write_lines(
    output: &mut dyn Write,
    count: usize,
    line: impl Fn(usize, &mut String) + Sync,
) -> io::Result<()> {
    const PIECE: usize = 1 << 12;
    const HELD: usize = 32 * PIECE;
    let piece = |first: usize| {
        let mut text = String::with_capacity(32 * PIECE.min(count));
        for index in first..count.min(first + PIECE) {
            line(index, &mut text);
            text.push('\n');
        }
        text
    };
    (0..count).step_by(HELD).try_for_each(|first| {
        let starts = (first..count.min(first + HELD)).into_par_iter().step_by(PIECE);
        starts
            .map(piece)
            .collect::<Vec<_>>()
            .iter()
            .try_for_each(|text| output.write_all(text.as_bytes()))
    })
}

//! Getting text from a file, and putting it into one without risk to what is there.

use std::fs::{self, File, Permissions};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::flaw::{FileFlaw, line_ends};
use super::{Transitions, edges, graphviz, market};
use crate::error::{Error, Result};
use crate::memory;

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

/// How the names of a file's drafts begin. Its own name could make them too long.
fn draft_prefix(path: &Path) -> String {
    format!(
        ".ergodic-{:016x}-",
        BuildHasherDefault::<DefaultHasher>::new().hash_one(path.file_name())
    )
}

/// Removes what processes that were killed while they wrote `path` have left, as far as it can.
#[cfg(feature = "serde")]
pub(crate) fn remove_drafts(path: &Path) {
    let Ok(path) = fs::canonicalize(path) else { return };
    let prefix = draft_prefix(&path);
    let siblings =
        path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    for draft in siblings.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix)) {
        let _ = fs::remove_file(draft.path());
    }
}

/// Where writing to `path` ends up.
pub(super) enum Destination {
    /// A plain file, or none yet, with the permissions to keep.
    File(PathBuf, Option<Permissions>),
    /// A pipe or a device, which has nothing to lose and must stay what it is.
    Special(File),
}

impl Destination {
    /// Opens what is there, since renaming would replace even a file that may not be written.
    pub fn of(path: &Path) -> io::Result<Self> {
        Ok(match File::options().write(true).open(path) {
            Ok(old) if !old.metadata()?.is_file() => Self::Special(old),
            Ok(old) => Self::File(fs::canonicalize(path)?, Some(old.metadata()?.permissions())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Self::File(std::path::absolute(path)?, None)
            }
            Err(error) => return Err(error),
        })
    }
}

/// Fills a new file beside `path`, and renames it.
pub(crate) fn replace(path: &Path, fill: &dyn Fn(&mut File) -> io::Result<()>) -> Result<()> {
    let failed = Error::io(path);
    let (path, permissions) = match Destination::of(path).map_err(&failed)? {
        Destination::File(path, permissions) => (path, permissions),
        Destination::Special(mut file) => return fill(&mut file).map_err(failed),
    };
    let draft =
        path.with_file_name(format!("{}{:016x}.part", draft_prefix(&path), rand::random::<u64>()));
    let mut file = File::create_new(&draft).map_err(&failed)?;
    let filled = (permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions)))
        .and_then(|()| fill(&mut file))
        .and_then(|()| file.sync_all());
    drop(file);
    let renamed = filled.and_then(|()| fs::rename(&draft, path));
    renamed.inspect_err(|_| _ = fs::remove_file(&draft)).map_err(failed)
}

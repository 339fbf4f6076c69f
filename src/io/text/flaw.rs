//! What can be wrong with a file, and how a message points at it.

use std::path::Path;

use super::label::is_one_of;
use crate::error::{Error, Result};

/// How a Matrix Market file begins.
pub(crate) const BANNER: &str = "%%MatrixMarket";

/// The kind of fault in an [`Error::BadFile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileFlaw {
    /// The file is not UTF-8 text.
    Encoding,
    /// The file is in another format, or in a kind of this one that holds no chain.
    Format,
    /// There are too few or too many rows, columns or fields.
    Shape,
    /// A header claims a size that the file does not bear out.
    Size,
    /// A number is missing, unreadable or out of range.
    Number,
    /// A label is missing, repeated or without its counterpart.
    Label,
    /// There is more than one way to read the file.
    Ambiguous,
    /// The moves out of a state seem to be in its column, not in its row.
    Orientation,
}

impl FileFlaw {
    #[cold]
    pub(crate) fn at(self, line: impl Into<Option<usize>>, detail: impl Into<String>) -> Error {
        Error::BadFile { path: None, line: line.into(), flaw: self, detail: detail.into() }
    }
}

/// Refuses Matrix Market text, whose line of sizes another reader would take for data.
pub(crate) fn refuse_matrix_market(text: &str, expected: &str) -> Result<()> {
    if text.trim_start().get(..BANNER.len()).is_some_and(|start| is_one_of(start, &[BANNER])) {
        return Err(FileFlaw::Format.at(1, format!("this is a Matrix Market file, not {expected}")));
    }
    Ok(())
}

/// Quotes the start of some text from a file, for a message.
pub(crate) fn shown(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Names the file in an error from reading it.
pub(crate) fn in_file(mut error: Error, file: &Path) -> Error {
    if let Error::Io { path, .. } | Error::BadFile { path, .. } = &mut error {
        *path = Some(file.to_owned());
    }
    error
}

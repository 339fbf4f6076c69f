//! What can be wrong with a file, and how a message points at it.

use crate::error::Error;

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
    pub(super) fn at(self, line: impl Into<Option<usize>>, detail: impl Into<String>) -> Error {
        Error::BadFile { path: None, line: line.into(), flaw: self, detail: detail.into() }
    }
}

/// Quotes the start of some text from a file, for a message.
pub(super) fn shown(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Counts the line ends, each of which is LF, CRLF or CR.
pub(super) fn line_ends(text: &[u8]) -> usize {
    let Some((last, _)) = text.split_last() else { return 0 };
    // Counts of a byte's width let the compiler use vector instructions.
    let in_block = |(block, following): (&[u8], &[u8])| {
        let is_end = |(&byte, &next)| (byte == b'\n') | ((byte == b'\r') & (next != b'\n'));
        block.iter().zip(following).fold(0, |count, pair| count + u8::from(is_end(pair))) as usize
    };
    let inner: usize = text.chunks(192).zip(text[1..].chunks(192)).map(in_block).sum();
    inner + usize::from(matches!(last, b'\n' | b'\r'))
}

//! Reads a whole file, and tells one in another reader's format.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::flaw::FileFlaw;
use super::label::is_one_of;
use crate::error::Result;
use crate::support::memory;

/// How a Matrix Market file begins.
pub(crate) const BANNER: &str = "%%MatrixMarket";

/// The bytes of a file whose reader needs up to `memory_per_byte` for each, the text included.
pub(crate) fn bytes(path: &Path, memory_per_byte: f64) -> Result<Vec<u8>> {
    const WHAT: &str = "reading the file";
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    memory::check(WHAT, memory_per_byte * length as f64)?;
    let mut bytes = memory::try_reserved(WHAT, length as usize)?;
    // A pipe has no length, and may have no end.
    file.take((memory::limit() / memory_per_byte) as u64 + 2).read_to_end(&mut bytes)?;
    memory::check(WHAT, memory_per_byte * bytes.len() as f64).map(|()| bytes)
}

/// Refuses Matrix Market text, whose line of sizes another reader would take for data.
pub(crate) fn refuse_matrix_market(text: &str, expected: &str) -> Result<()> {
    if text.trim_start().get(..BANNER.len()).is_some_and(|start| is_one_of(start, &[BANNER])) {
        return Err(FileFlaw::Format.at(1, format!("this is a Matrix Market file, not {expected}")));
    }
    Ok(())
}

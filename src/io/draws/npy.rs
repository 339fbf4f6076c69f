//! Draws as a NumPy array.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use ndarray_npy::{WriteNpyError, WriteNpyExt};

use crate::draws::Draws;
use crate::error::Result;
use crate::support::atomic_file::replace;

impl Draws {
    /// Writes the numbers as a NumPy array of `float64`, by chain, draw and parameter. The format has
    /// no room for names or statistics. A file that is there already is replaced only when the new
    /// one is complete.
    ///
    /// # Errors
    ///
    /// [`Error::Io`](crate::Error::Io).
    pub fn write_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        replace(path.as_ref(), &|file| {
            let mut output = BufWriter::new(file);
            self.values.write_npy(&mut output).map_err(|error| match error {
                WriteNpyError::Io(error) => error,
                other => io::Error::other(other),
            })?;
            output.flush()
        })
    }
}

//! A file that grows beside its destination, and takes its place when it is complete.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::support::atomic_file::Destination;

/// How many unfinished files may lie beside one destination.
const MOST_DRAFTS: usize = 1000;

/// It is open only while it is written, since there may be more chains than a process has handles.
#[derive(Debug)]
pub(super) struct Draft {
    path: PathBuf,
    destination: PathBuf,
    /// The bytes that count. Any after them are from a write that failed.
    pub length: u64,
}

impl Draft {
    /// Makes an empty `NAME.part`, or `NAME.part2` and so on if an earlier run left one.
    pub fn create(destination: &Path) -> Result<Self> {
        Self::beside(destination).map_err(Error::io(destination))
    }

    fn beside(destination: &Path) -> io::Result<Self> {
        // Opening a pipe would wait for its reader.
        let is_special = destination.exists() && !destination.is_file();
        let Some(Destination::File(destination, permissions)) =
            (!is_special).then(|| Destination::of(destination)).transpose()?
        else {
            return Err(io::Error::other("this is not a plain file"));
        };
        for number in 1..=MOST_DRAFTS {
            let mut path = destination.clone().into_os_string();
            path.push(if number == 1 { ".part".to_owned() } else { format!(".part{number}") });
            let file = match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                file => file?,
            };
            permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
            return Ok(Self { path: path.into(), destination, length: 0 });
        }
        Err(io::Error::other(format!("{MOST_DRAFTS} unfinished copies lie beside it; remove some")))
    }

    /// Lets `write` go on from the bytes that count, and returns the new length.
    pub fn extend(&self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<u64> {
        let extended = File::options().write(true).open(&self.path).and_then(|mut file| {
            file.set_len(self.length)?;
            file.seek(SeekFrom::End(0))?;
            write(&mut file)?;
            Ok(file.metadata()?.len())
        });
        extended.map_err(Error::io(&self.path))
    }

    pub fn publish(&self) -> Result<()> {
        fs::rename(&self.path, &self.destination).map_err(Error::io(&self.destination))
    }

    pub fn discard(&self) {
        _ = fs::remove_file(&self.path);
    }
}

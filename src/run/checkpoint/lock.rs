//! Keeps two runs off one checkpoint.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The system's lock on a hidden file beside the checkpoint, which itself is replaced at every save.
/// A process that is killed loses it at once.
pub(super) struct Lock {
    path: PathBuf,
    file: File,
}

impl Lock {
    /// `None` on a disk that is read-only or has no locks. A save still checks that the checkpoint is
    /// the one that this run last saw.
    pub fn acquire(checkpoint: &Path) -> Result<Option<Self>> {
        let path = path_for(checkpoint);
        let Ok(file) = File::options().create(true).append(true).open(&path) else {
            return Ok(None);
        };
        let in_use = || Err(Error::CheckpointInUse { path: checkpoint.to_owned() });
        match file.try_lock() {
            Ok(()) if is_at(&file, &path) => Ok(Some(Self { path, file })),
            Ok(()) | Err(TryLockError::WouldBlock) => in_use(),
            Err(TryLockError::Error(_)) => Ok(None),
        }
    }

    /// Removes the file of a run that was killed after its last save.
    pub fn clear_stale(checkpoint: &Path) {
        if path_for(checkpoint).exists() {
            drop(Self::acquire(checkpoint));
        }
    }
}

fn path_for(checkpoint: &Path) -> PathBuf {
    let real = fs::canonicalize(checkpoint).unwrap_or_else(|_| checkpoint.to_owned());
    let name = [".".as_ref(), real.file_name().unwrap_or_default(), ".ergodic-lock".as_ref()];
    real.with_file_name(OsString::from_iter(name))
}

/// False if the run that held `file` removed it between its opening and its locking here.
#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    matches!((file.metadata(), fs::metadata(path)), (Ok(held), Ok(named)) if held.ino() == named.ino())
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> bool {
    path.exists()
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
        _ = self.file.unlock();
    }
}

//! Writes a file beside its destination, and renames it when it is complete.

use std::fs::{self, File, Permissions};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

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
pub(crate) enum Destination {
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

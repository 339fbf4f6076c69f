//! Files that are written beside their destination, and renamed when they are complete.
//!
//! A draft is synced before the rename and its folder after it, so that a crash or a power cut leaves
//! the old file or the whole new one.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// How many names a draft tries. Chosen by hand.
const MOST_DRAFTS: usize = 1000;

/// Fills a hidden draft of `path`, and publishes it. After an error no draft is left.
pub(crate) fn replace(path: &Path, fill: &dyn Fn(&mut File) -> io::Result<()>) -> Result<()> {
    let replace = || {
        // A pipe or a device has nothing to lose, and must stay what it is.
        if is_special(path) {
            return fill(&mut File::options().write(true).open(path)?);
        }
        through_draft(path, &|_, file| fill(file))
    };
    replace().map_err(Error::io(path))
}

/// As [`replace`], for a library that opens the draft itself.
#[cfg(feature = "netcdf")]
pub(crate) fn replace_by_path(path: &Path, fill: &dyn Fn(&Path) -> io::Result<()>) -> Result<()> {
    through_draft(path, &|draft, _| fill(draft)).map_err(Error::io(path))
}

fn through_draft(path: &Path, fill: &dyn Fn(&Path, &mut File) -> io::Result<()>) -> io::Result<()> {
    let (draft, mut file) = Draft::open(path, hidden_name)?;
    let filled = fill(&draft.path, &mut file).and_then(|()| file.sync_all());
    drop(file);
    filled.and_then(|()| draft.rename()).inspect_err(|_| draft.discard())
}

/// Removes what processes that were killed in [`replace`] have left, as far as it can.
#[cfg(feature = "serde")]
pub(crate) fn remove_drafts(path: &Path) {
    let Ok(path) = fs::canonicalize(path).or_else(|_| std::path::absolute(path)) else { return };
    let prefix = hidden_prefix(&path);
    let siblings =
        path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    for draft in siblings.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix)) {
        let _ = fs::remove_file(draft.path());
    }
}

/// A file that is to take the place of another.
///
/// It is open only while it is written, since there may be more drafts than a process has handles.
#[derive(Debug)]
pub(crate) struct Draft {
    pub path: PathBuf,
    destination: PathBuf,
    /// The bytes that count. Any after them are from a write that failed.
    pub length: u64,
}

#[cfg_attr(not(feature = "csv"), allow(dead_code))]
impl Draft {
    /// Makes an empty `NAME.part`, or `NAME.part2` and so on if an earlier run left one.
    pub fn create(destination: &Path) -> Result<Self> {
        Ok(Self::open(destination, visible_name).map_err(Error::io(destination))?.0)
    }

    /// Checks that a file with a name like this can be made in its folder. It leaves nothing behind.
    pub fn check_folder(destination: &Path) -> io::Result<()> {
        // This fails for a name that is too long.
        visible_name(destination, 1).try_exists()?;
        let trial = hidden_name(destination, 1);
        File::create_new(&trial)?;
        fs::remove_file(trial)
    }

    /// Makes an empty draft under the first free `name`, with the permissions of its destination.
    fn open(destination: &Path, name: fn(&Path, usize) -> PathBuf) -> io::Result<(Self, File)> {
        let (destination, permissions) = resolve(destination)?;
        for attempt in 1..=MOST_DRAFTS {
            let path = name(&destination, attempt);
            let file = match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                file => file?,
            };
            let draft = Self { path, destination, length: 0 };
            if let Some(permissions) = permissions {
                file.set_permissions(permissions).inspect_err(|_| draft.discard())?;
            }
            return Ok((draft, file));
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

    /// Gives each draft that has any bytes the contents that `write` makes of it and its position.
    /// After an error, none has changed.
    pub fn rewrite_all(
        drafts: &mut [Self],
        write: &dyn Fn(usize, &Self, &mut File) -> io::Result<()>,
    ) -> Result<()> {
        let mut copies = Vec::new();
        let mut copy = |(position, draft): (usize, &Self)| {
            copies.push(Self::create(&draft.destination)?);
            let copy = &mut copies[position];
            if draft.length > 0 {
                copy.length = copy
                    .extend(|file| write(position, draft, file).and_then(|()| file.sync_all()))?;
            }
            Ok(())
        };
        let copied: Result<()> = drafts.iter().enumerate().try_for_each(&mut copy);
        copied.inspect_err(|_| copies.iter().for_each(Self::discard))?;
        for (draft, copy) in drafts.iter_mut().zip(copies) {
            // A copy that cannot take the old name serves under its own.
            match fs::rename(&copy.path, &draft.path) {
                Ok(()) => draft.length = copy.length,
                Err(_) => std::mem::replace(draft, copy).discard(),
            }
        }
        Ok(())
    }

    /// Lets `write` make the last changes, and syncs the file.
    pub fn seal(&self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        self.extend(|file| write(file).and_then(|()| file.sync_all())).map(drop)
    }

    /// Puts a [sealed](Self::seal) draft in the place of its destination.
    pub fn publish(&self) -> Result<()> {
        self.rename().map_err(Error::io(&self.destination))
    }

    fn rename(&self) -> io::Result<()> {
        fs::rename(&self.path, &self.destination)?;
        // Windows and some network file systems cannot sync a folder, and each has its own error.
        _ = File::open(self.destination.with_file_name(".")).and_then(|folder| folder.sync_all());
        Ok(())
    }

    pub fn discard(&self) {
        _ = fs::remove_file(&self.path);
    }
}

fn is_special(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

/// Where writing to `path` ends up, and the permissions of any file that is there.
fn resolve(path: &Path) -> io::Result<(PathBuf, Option<Permissions>)> {
    // Opening a pipe would wait for its reader.
    if is_special(path) {
        return Err(io::Error::other("this is not a plain file"));
    }
    // A rename would replace even a file that may not be written, so that is tried first.
    match File::options().write(true).open(path) {
        Ok(old) => Ok((fs::canonicalize(path)?, Some(old.metadata()?.permissions()))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok((std::path::absolute(path)?, None)),
        Err(error) => Err(error),
    }
}

fn visible_name(destination: &Path, attempt: usize) -> PathBuf {
    let number = if attempt == 1 { String::new() } else { attempt.to_string() };
    destination.with_added_extension(format!("part{number}"))
}

fn hidden_name(destination: &Path, _attempt: usize) -> PathBuf {
    let (prefix, unique) = (hidden_prefix(destination), super::platform::fresh_seed());
    destination.with_file_name(format!("{prefix}{unique:016x}.part"))
}

/// The file's own name could make a draft's too long, so its FNV-1a hash stands for it. That is the
/// same in every build, so one build can clear up after another.
fn hidden_prefix(destination: &Path) -> String {
    let name = destination.file_name().unwrap_or_default().as_encoded_bytes();
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!(".ergodic-{:016x}-", name.iter().fold(0xcbf2_9ce4_8422_2325, mix))
}

#[cfg(all(test, feature = "serde"))]
mod tests {
    use super::*;

    #[test]
    fn only_the_hidden_drafts_of_one_file_are_removed() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        // The hashes of "a" and "b".
        let names =
            [".ergodic-af63dc4c8601ec8c-0.part", ".ergodic-af63df4c8601f1a5-0.part", "a.part"];
        let drafts = names.map(|name| folder.path().join(name));
        drafts.iter().try_for_each(|draft| fs::write(draft, ""))?;
        remove_drafts(&folder.path().join("a"));
        assert_eq!(drafts.map(|draft| draft.exists()), [false, true, true]);
        Ok(())
    }
}

//! The names of parameters, found whole or by their stems.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use hashbrown::HashMap;

use crate::error::{Error, Result};

/// Distinct names in order. It reads as a slice.
#[derive(Clone, Default)]
pub(crate) struct Names {
    list: Vec<String>,
    /// Built on first use.
    positions: OnceLock<HashMap<String, usize>>,
}

impl Names {
    /// It takes constant time.
    pub fn position(&self, name: &str) -> Option<usize> {
        let all = || self.list.iter().cloned().zip(0..).collect();
        self.positions.get_or_init(all).get(name).copied()
    }
}

impl From<Vec<String>> for Names {
    fn from(list: Vec<String>) -> Self {
        Self { list, positions: OnceLock::new() }
    }
}

impl Deref for Names {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.list
    }
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl fmt::Debug for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list.fmt(f)
    }
}

/// The positions of the names that are `wanted` or are parts of those, in that order, each once.
pub(crate) fn matching(
    names: &[String],
    wanted: impl IntoIterator<Item: AsRef<str>>,
) -> Result<Vec<usize>> {
    let mut parts: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, name) in names.iter().enumerate() {
        for end in name.match_indices(['[', '.']).map(|(end, _)| end).chain([name.len()]) {
            parts.entry(&name[..end]).or_default().push(position);
        }
    }
    let (mut chosen, mut is_free) = (Vec::new(), vec![true; names.len()]);
    for name in wanted {
        let found = parts.get(name.as_ref()).ok_or_else(|| unknown(name.as_ref(), names))?;
        chosen.extend(found.iter().filter(|&&position| std::mem::take(&mut is_free[position])));
    }
    if chosen.is_empty() { Err(Error::Empty { what: "the list of names" }) } else { Ok(chosen) }
}

pub(super) fn unknown(name: &str, known: &[String]) -> Error {
    Error::NoSuchName { name: name.to_owned(), known: known.to_vec() }
}

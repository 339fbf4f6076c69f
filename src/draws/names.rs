//! The names of parameters, each found in constant time.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use hashbrown::HashMap;

/// Distinct names in order. It reads as a slice.
#[derive(Clone, Default)]
pub(crate) struct Names {
    list: Vec<String>,
    /// Built on first use.
    positions: OnceLock<HashMap<String, usize>>,
}

impl Names {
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

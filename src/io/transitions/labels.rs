//! The labels of a file's states.

use std::borrow::Cow;

/// Ids become text only when asked for, since a large graph has millions.
#[derive(Clone, Debug)]
pub(crate) enum StateLabels {
    /// The states had no names, and are counted from `first`.
    Counted {
        first: usize,
        states: usize,
    },
    Ids(Vec<u32>),
    Text(Vec<String>),
}

impl StateLabels {
    pub fn len(&self) -> usize {
        match self {
            Self::Counted { states, .. } => *states,
            Self::Ids(ids) => ids.len(),
            Self::Text(labels) => labels.len(),
        }
    }

    pub fn get(&self, state: usize) -> Cow<'_, str> {
        match self {
            Self::Counted { first, .. } => (first + state).to_string().into(),
            Self::Ids(ids) => ids[state].to_string().into(),
            Self::Text(labels) => labels[state].as_str().into(),
        }
    }
}

//! Labels for the states that an error names by number.

use super::{ABRIDGED_LENGTH, Error, Place};

impl Error {
    /// Adds the `label` of each state that the message names, where there is one.
    pub(crate) fn with_labels(self, label: &dyn Fn(usize) -> Option<String>) -> Self {
        let mut states = states_in(&self);
        states.dedup();
        let labels: Vec<_> =
            states.into_iter().filter_map(|state| Some((state, label(state)?))).collect();
        if labels.is_empty() { self } else { Self::Labelled { source: Box::new(self), labels } }
    }
}

/// The states that the message of an error names.
fn states_in(error: &Error) -> Vec<usize> {
    match error {
        Error::InvalidState { state, .. } => vec![*state],
        Error::NotLumpable { states, .. } => states.to_vec(),
        Error::InvalidValue { place, .. } | Error::WrongSum { place, .. } => match *place {
            Place::Cell(from, to) | Place::Transition(from, to) => vec![from, to],
            Place::Entry(_, state) | Place::OutOf(state) => vec![state],
            Place::Row(state) | Place::Column(state) => vec![state],
            _ => Vec::new(),
        },
        Error::SeveralEquilibria { classes } => {
            let shown = classes.iter().take(ABRIDGED_LENGTH);
            shown.flat_map(|class| class.iter().take(ABRIDGED_LENGTH)).copied().collect()
        }
        Error::NotIrreducible { from, to, .. } => vec![*from, *to],
        _ => Vec::new(),
    }
}

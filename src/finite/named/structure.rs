//! A chain's classes, by label.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::labels::LabelIndex;
use super::print;
use crate::finite::graph::Structure;

/// A [`Structure`] that lists and prints labels. It answers that type's other questions too.
#[derive(Clone, Debug)]
pub struct NamedStructure<L> {
    pub(super) structure: Structure,
    pub(super) labels: Arc<LabelIndex<L>>,
}

impl<L> NamedStructure<L> {
    /// The members of each communicating class.
    pub fn classes(&self) -> Vec<Vec<&L>> {
        self.structure.classes().iter().map(|class| self.members(&class.states)).collect()
    }

    /// The members of each class that is never left.
    pub fn closed_classes(&self) -> Vec<Vec<&L>> {
        self.structure.closed_classes().map(|class| self.members(&class.states)).collect()
    }

    /// The states that the chain leaves for good.
    pub fn transient_states(&self) -> Vec<&L> {
        self.members(&self.structure.transient_states())
    }

    fn members(&self, states: &[usize]) -> Vec<&L> {
        states.iter().map(|&state| &self.labels.as_slice()[state]).collect()
    }
}

impl<L> Deref for NamedStructure<L> {
    type Target = Structure;

    fn deref(&self) -> &Structure {
        &self.structure
    }
}

impl<L: fmt::Debug> fmt::Display for NamedStructure<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.structure.describe(f, &|state| print::name(&self.labels.as_slice()[state]))
    }
}

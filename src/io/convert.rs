//! From a file's numbers to a chain, and back.

use std::fmt::Display;

use hashbrown::HashMap;
use ndarray::Array2;

use super::flaw::{FileFlaw, shown};
use super::label::Labels;
use super::transitions::Claim;
use super::{Transitions, disk};
use crate::error::{Error, Place, Result};
use crate::finite::named::Numbered;
use crate::finite::{MarkovChain, Named, PageRank, TransitionMatrix};
use crate::support::memory;

impl Transitions {
    /// The chain for probabilities, percentages, counts or other weights: each row is divided by
    /// its sum, and [`rescaling`](Self::rescaling) tells how far. A table gives a dense chain, and a
    /// list a sparse one, in time linear in that.
    ///
    /// # Errors
    ///
    /// [`Error::BadFile`] for a negative number, and where the columns sum to 1 or 100 while the
    /// rows do not. [`Error::NeverLeft`] for a row of zeros, and those of
    /// [`MarkovChain::from_transition_weights`].
    pub fn to_chain(&self) -> Result<Named<String>> {
        let (states, sums) = (self.states(), self.row_sums());
        self.located(self.check_signs().and_then(|()| self.check_orientation(&sums)))?;
        let mut never_left = (0..states).filter(|&state| sums[state] == 0.0);
        if let Some(state) = never_left.next() {
            let advice = "give it a transition to itself, or read the file as a graph for PageRank";
            let label = shown(&self.labels.get(state));
            return Err(Error::NeverLeft { label, others: never_left.count(), advice });
        }
        self.named(if self.is_dense {
            MarkovChain::from_row_weights(self.to_array()?)
        } else {
            MarkovChain::from_transition_weights(states, self.entries())
        })
    }

    /// The link graph, in which a node need not have links.
    ///
    /// # Errors
    ///
    /// [`Error::BadFile`] for a negative number or a table that says that it is by columns, and those
    /// of [`PageRank::from_weighted_edges`].
    pub fn to_page_rank(&self) -> Result<Named<String, PageRank>> {
        self.located(self.check_signs().and_then(|()| self.check_claim()))?;
        self.named(if self.weights.is_empty() {
            PageRank::from_edges(self.states(), self.entries().map(|(from, to, _)| (from, to)))
        } else {
            PageRank::from_weighted_edges(self.states(), self.entries())
        })
    }

    pub(super) fn to_array(&self) -> Result<Array2<f64>> {
        memory::check("a dense matrix", 8.0 * (self.states() as f64).powi(2))?;
        let mut array = Array2::zeros((self.states(), self.states()));
        self.entries().for_each(|(from, to, weight)| array[[from, to]] += weight);
        Ok(array)
    }

    fn check_signs(&self) -> Result<()> {
        let Some(entry) = self.weights.iter().position(|&weight| weight < 0.0) else {
            return Ok(());
        };
        let (state, weight) = (self.ends[entry][0] as usize, self.weights[entry]);
        let label = shown(&self.labels.get(state));
        let detail = format!("{weight} from {label} to itself is negative, as only a rate may be");
        Err(FileFlaw::Number.at(self.lines.get(state).copied(), detail))
    }

    pub(super) fn located(&self, outcome: Result<()>) -> Result<()> {
        let Some(path) = &self.path else { return outcome };
        outcome.map_err(|error| disk::in_file(error, path))
    }

    /// Labels a chain, or the state that its error names.
    pub(super) fn named<C: Numbered>(&self, chain: Result<C>) -> Result<Named<String, C>> {
        let chain = chain.map_err(|error| match error {
            Error::InvalidValue { ref place, .. } | Error::WrongSum { ref place, .. } => {
                let states = match *place {
                    Place::Transition(from, to) | Place::Cell(from, to) => vec![from, to],
                    Place::OutOf(state) | Place::Row(state) => vec![state],
                    _ => return error,
                };
                let labels =
                    states.into_iter().map(|state| (state, shown(&self.labels.get(state))));
                Error::Labelled { labels: labels.collect(), source: Box::new(error) }
            }
            other => other,
        })?;
        Named::new(chain, self.labels().map(String::from))
    }
}

/// A chain that can be written to a file.
pub trait ToTransitions {
    /// Its labels and its numbers as they were given, so that nothing is rounded: a chain made from
    /// counts gives counts, which [`Transitions::normalised`] turns into probabilities. A jump that
    /// rows share is written out in each, as probabilities.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] when they cannot fit in memory, as a shared jump listed for every state
    /// may not, and [`Error::RepeatedLabel`] for two labels that print alike.
    fn to_transitions(&self) -> Result<Transitions>;
}

impl<M: TransitionMatrix> ToTransitions for MarkovChain<M> {
    fn to_transitions(&self) -> Result<Transitions> {
        let mut all = Transitions::between(self.states());
        self.for_each_weight(&mut |from, to, weight| all.push(from, to, weight))?;
        let claim = all.check_orientation(&all.row_sums()).is_err().then_some(Claim::Rows);
        Ok(Transitions { is_dense: self.is_stored_densely(), claim, ..all })
    }
}

impl<L: Display, C: ToTransitions> ToTransitions for Named<L, C> {
    fn to_transitions(&self) -> Result<Transitions> {
        self.chain().to_transitions()?.labelled(self.labels().iter().map(L::to_string).collect())
    }
}

impl Transitions {
    pub(super) fn between(states: usize) -> Self {
        Self::new(Labels::Counted { first: 0, states }, Vec::new(), Vec::new())
    }

    fn labelled(self, labels: Vec<String>) -> Result<Self> {
        let mut states = HashMap::with_capacity(labels.len());
        for (second, label) in labels.iter().enumerate() {
            if let Some(first) = states.insert(label, second) {
                return Err(Error::RepeatedLabel { label: shown(label), first, second });
            }
        }
        drop(states);
        Ok(Self { labels: Labels::Text(labels), ..self })
    }
}

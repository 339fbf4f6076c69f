//! Answers with an entry for each label.

use std::borrow::Borrow;
use std::fmt;
use std::iter::Zip;
use std::ops::{Deref, Index};
use std::slice::Iter;
use std::sync::Arc;

use super::labels::{Label, LabelIndex};
use super::print;
use crate::error::{Error, Result};
use crate::finite::model::{Guaranteed, Probabilities, StateDistribution};

/// An answer with an entry for each state.
pub trait PerState {
    /// What there is for each state.
    type Entry;

    /// The entries, in the order of the states.
    fn entries(&self) -> &[Self::Entry];

    /// The answer as probabilities, which know more than their entries.
    #[doc(hidden)]
    fn as_probabilities(&self) -> Option<&Probabilities> {
        None
    }
}

impl<V> PerState for Vec<V> {
    type Entry = V;

    fn entries(&self) -> &[V] {
        self
    }
}

impl PerState for Probabilities {
    type Entry = f64;

    fn entries(&self) -> &[f64] {
        self
    }

    fn as_probabilities(&self) -> Option<&Probabilities> {
        Some(self)
    }
}

impl<V> PerState for Guaranteed<Vec<V>> {
    type Entry = V;

    fn entries(&self) -> &[V] {
        self
    }
}

/// An answer that is looked up by label, as a map is: `shares["AAA"]` or `shares[&(0, 1)]`.
///
/// It prints a line for each state. A precision applies to each value, and beyond 30 lines the
/// middle is left out, except by `{:#}`. Equal answers have the same labels in the same order.
#[derive(PartialEq)]
pub struct ByLabel<L, T = Guaranteed<Vec<f64>>> {
    pub(super) labels: Arc<LabelIndex<L>>,
    values: T,
}

impl<L, T: PerState> ByLabel<L, T> {
    pub(super) fn new(labels: &Arc<LabelIndex<L>>, values: T) -> Result<Self> {
        let states =
            values.as_probabilities().map_or_else(|| values.entries().len(), Probabilities::len);
        Error::check_length("the answer", labels.len(), states)?;
        Ok(Self { labels: Arc::clone(labels), values })
    }

    /// The entry for a label.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// let climate = sky.stationary()?;
    /// assert!(climate.get("rain").is_ok() && climate.get("snow").is_err());
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLabel`], where indexing would panic.
    pub fn get<Q: Label + ?Sized>(&self, label: &Q) -> Result<&T::Entry>
    where
        L: Label + Borrow<Q>,
    {
        Ok(&self.values.entries()[self.labels.index_of(label)?])
    }

    /// Each label with its entry, in the order of the states.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// for (day, share) in sky.stationary()?.iter() {
    ///     println!("{day}: {share:.2}");
    /// }
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn iter(&self) -> Zip<Iter<'_, L>, Iter<'_, T::Entry>> {
        self.labels.as_slice().iter().zip(self.values.entries())
    }

    /// The answer by the states' numbers, which holds its guarantee.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// assert_eq!(sky.stationary()?.values().guarantee(), Guarantee::Entrywise);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn values(&self) -> &T {
        &self.values
    }

    /// The answer without its labels.
    pub fn into_values(self) -> T {
        self.values
    }
}

impl<L, T: PerState<Entry = f64>> ByLabel<L, T> {
    /// The entries from largest to smallest, with ties in the order of the states.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// assert!(sky.stationary()?.ranked().to_string().starts_with("sun"));
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn ranked(&self) -> Ranked<'_, L> {
        let mut entries: Vec<_> = self.iter().map(|(label, &value)| (label, value)).collect();
        entries.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ranked(entries)
    }
}

impl<L> ByLabel<L, Probabilities> {
    /// The mean of a function of the label. It is not called on states of probability zero.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// let millimetres = sky.stationary()?.expectation(|&day| if day == "rain" { 10.0 } else { 0.0 });
    /// assert!((millimetres - 2.0).abs() < 1e-9);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn expectation(&self, mut function: impl FnMut(&L) -> f64) -> f64 {
        self.values.expectation(|state| function(&self.labels.as_slice()[state]))
    }
}

impl<L: Label + Borrow<Q>, Q: Label + ?Sized, T: PerState> Index<&Q> for ByLabel<L, T> {
    type Output = T::Entry;

    #[track_caller]
    fn index(&self, label: &Q) -> &T::Entry {
        self.get(label).expect("the label is a state's")
    }
}

impl<'a, L, T: PerState> IntoIterator for &'a ByLabel<L, T> {
    type Item = (&'a L, &'a T::Entry);
    type IntoIter = Zip<Iter<'a, L>, Iter<'a, T::Entry>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<L, T: Clone> Clone for ByLabel<L, T> {
    fn clone(&self) -> Self {
        Self { labels: Arc::clone(&self.labels), values: self.values.clone() }
    }
}

impl<L: fmt::Debug, T: PerState<Entry: fmt::Debug>> fmt::Debug for ByLabel<L, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl<L: fmt::Debug, T: PerState<Entry: fmt::Display>> fmt::Display for ByLabel<L, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (labels, values) = (self.labels.as_slice(), self.values.entries());
        let precision = f.precision();
        print::list(f, labels.len(), &|state| {
            let unknown =
                self.values.as_probabilities().and_then(|all| all.unknown(state, precision));
            (&labels[state], unknown.unwrap_or_else(|| print::cell(&values[state], precision)))
        })
    }
}

/// The pairs `(label, value)`, largest first. It reads as a slice, and prints as [`ByLabel`] does.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranked<'a, L>(Vec<(&'a L, f64)>);

impl<L> Ranked<'_, L> {
    /// At most the first `count`.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// assert!(!sky.stationary()?.ranked().top(1).to_string().contains("rain"));
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[must_use]
    pub fn top(mut self, count: usize) -> Self {
        self.0.truncate(count);
        self
    }
}

impl<'a, L> Deref for Ranked<'a, L> {
    type Target = [(&'a L, f64)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a, L> IntoIterator for Ranked<'a, L> {
    type Item = (&'a L, f64);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<L: fmt::Debug> fmt::Display for Ranked<'_, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = f.precision();
        print::list(f, self.len(), &|rank| (self[rank].0, print::cell(&self[rank].1, precision)))
    }
}

//! Chains whose states have labels, and chains from a rule.
//!
#![doc = include_str!("../../../docs/named.md")]

mod build;
mod examples;
mod labels;
pub(crate) mod print;
mod questions;
mod rule;
mod start;
mod structure;
mod table;
mod vector;

use std::borrow::Borrow;

use std::sync::Arc;

use ndarray::Array2;

use crate::error::{Error, Result};
use crate::finite::continuous::ContinuousChain;
use crate::finite::model::{MarkovChain, TransitionMatrix};

pub use rule::Rule;
pub use start::Start;
pub use structure::NamedStructure;
pub use table::ByPair;
pub use vector::{ByLabel, PerState, Ranked};

pub(super) use self::build::numbered;
pub use self::labels::Label;
pub(super) use self::labels::LabelIndex;
pub(super) use self::print::cell;

/// Anything on numbered states, which [`Named`] can label.
pub trait Numbered {
    /// The number of states.
    fn state_count(&self) -> usize;
}

impl<M: TransitionMatrix> Numbered for M {
    fn state_count(&self) -> usize {
        self.states()
    }
}

impl<M: TransitionMatrix> Numbered for ContinuousChain<M> {
    fn state_count(&self) -> usize {
        self.states()
    }
}

/// A chain with a label for each state. Its questions take labels, and its answers are looked up
/// and printed by them.
///
/// Each method costs what the one of the same name on the chain inside does, and has its errors.
/// One that names states by number comes wrapped in [`Error::Labelled`], which
/// [`Error::unlabelled`] sees through, and a label that no state has is [`Error::NoSuchLabel`].
///
/// ```
/// use ergodic::{ndarray::array, prelude::*};
///
/// let market = MarkovChain::from_rows(array![[0.7, 0.3], [0.4, 0.6]])?;
/// let shares = Named::new(market, ["ours", "theirs"])?.stationary()?;
/// assert!((shares["ours"] - 4.0 / 7.0).abs() < 1e-15);
/// assert_eq!(format!("{shares:.2}"), "ours    0.57\ntheirs  0.43");
/// # Ok::<(), ergodic::Error>(())
/// ```
#[doc(alias = "labeled", alias = "state_values")]
#[derive(Debug)]
pub struct Named<L, C = MarkovChain> {
    pub(super) chain: C,
    /// Shared with the answers, so that they can outlive the chain.
    pub(super) labels: Arc<LabelIndex<L>>,
}

impl<L: Label, C: Numbered> Named<L, C> {
    /// Gives state `k` of `chain` the `k`th of `labels`.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let market = MarkovChain::from_rows([[0.7, 0.3], [0.4, 0.6]])?;
    /// assert!((Named::new(market, ["ours", "theirs"])?.stationary()?["ours"] - 4.0 / 7.0).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`] and [`Error::RepeatedLabel`].
    pub fn new(chain: C, labels: impl IntoIterator<Item = L>) -> Result<Self> {
        let (states, mut given) = (chain.state_count(), labels.into_iter());
        let labels = LabelIndex::distinct(given.by_ref().take(states))?;
        // The labels may be endless, so a surplus is counted only so far.
        let found = labels.len() + given.take(1 << 20).count();
        Error::check_length("the list of labels", states, found)?;
        Ok(Self { chain, labels: Arc::new(labels) })
    }
}

impl<L, C> Named<L, C> {
    /// The chain, on the states' numbers.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// assert_eq!(sky.chain().states(), 2);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn chain(&self) -> &C {
        &self.chain
    }

    /// The chain alone.
    pub fn into_chain(self) -> C {
        self.chain
    }

    /// The label of each state, in order.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// assert_eq!(sky.labels(), ["sun", "rain"]);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn labels(&self) -> &[L] {
        self.labels.as_slice()
    }

    /// The value of a function at each state, in order, as the chain's own methods take them.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// assert_eq!(sky.values_of(|&day| f64::from(day == "rain")), [0.0, 1.0]);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn values_of(&self, function: impl FnMut(&L) -> f64) -> Vec<f64> {
        self.labels().iter().map(function).collect()
    }

    /// The same labels on another `chain`.
    fn on<D>(&self, chain: D) -> Named<L, D> {
        Named { chain, labels: Arc::clone(&self.labels) }
    }

    pub(super) fn with(self, change: impl FnOnce(C) -> C) -> Self {
        Self { chain: change(self.chain), labels: self.labels }
    }
}

impl<L: Label, C> Named<L, C> {
    /// The number of the state with a label, in constant time.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// assert_eq!(sky.index_of("rain")?, 1);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLabel`].
    pub fn index_of<Q: Label + ?Sized>(&self, label: &Q) -> Result<usize>
    where
        L: Borrow<Q>,
    {
        self.labels.index_of(label)
    }

    /// The numbers of the states with some labels.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// assert_eq!(sky.indices_of(["rain", "sun"])?, [1, 0]);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchLabel`].
    pub fn indices_of<'a, Q: Label + ?Sized + 'a>(
        &self,
        labels: impl IntoIterator<Item = &'a Q>,
    ) -> Result<Vec<usize>>
    where
        L: Borrow<Q>,
    {
        labels.into_iter().map(|label| self.index_of(label)).collect()
    }

    /// Asks the chain any `question`.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// assert!(sky.ask(|chain| chain.worst_distance(30))? < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of `question`, with labels.
    pub fn ask<'a, T>(&'a self, question: impl FnOnce(&'a C) -> Result<T>) -> Result<T> {
        question(&self.chain).map_err(|error| self.labels.explain(error))
    }

    /// Asks a `question` whose answer has an entry for each state, and labels it.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// let rain = sky.index_of("rain")?;
    /// assert!((sky.by_label(|chain| chain.hitting_times(&[rain]))?["sun"] - 4.0).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask), and [`Error::LengthMismatch`].
    pub fn by_label<T: PerState>(
        &self,
        question: impl FnOnce(&C) -> Result<T>,
    ) -> Result<ByLabel<L, T>> {
        ByLabel::new(&self.labels, self.ask(question)?)
    }

    fn each_by_label<T: PerState>(
        &self,
        question: impl FnOnce(&C) -> Result<Vec<T>>,
    ) -> Result<Vec<ByLabel<L, T>>> {
        self.ask(question)?.into_iter().map(|answer| ByLabel::new(&self.labels, answer)).collect()
    }

    /// Asks a `question` whose answer has a row and a column for each state, and labels it.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// assert_eq!(*sky.by_pair(|chain| chain.to_array())?.get("sun", "rain")?, 0.25);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask), and [`Error::LengthMismatch`].
    pub fn by_pair<T: Borrow<Array2<f64>>>(
        &self,
        question: impl FnOnce(&C) -> Result<T>,
    ) -> Result<ByPair<L, T>> {
        ByPair::new(&self.labels, &self.labels, self.ask(question)?)
    }

    /// Makes another chain on the same states, which shares the labels.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let sky = Named::from_transitions([("sun", "sun", 0.75), ("sun", "rain", 0.25), ("rain", "sun", 1.0)])?;
    /// assert!((sky.derive(|chain| chain.lazy(0.5))?.hitting_times(["rain"])?["sun"] - 8.0).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`ask`](Self::ask), and [`Error::LengthMismatch`].
    pub fn derive<'a, D: Numbered>(
        &'a self,
        make: impl FnOnce(&'a C) -> Result<D>,
    ) -> Result<Named<L, D>> {
        let chain = self.ask(make)?;
        Error::check_length("the new chain's states", self.labels.len(), chain.state_count())?;
        Ok(self.on(chain))
    }

    /// Makes a chain on groups of states, each labelled by the `group` of its members. `make` gets
    /// the chain and each state's group by number.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let ring = Rule::new(0, |&at: &u8| [((at + 1) % 4, 1.0)]).explore()?;
    /// let parity = ring.grouped(|at| at % 2 == 0, |chain, groups| chain.lumped(groups))?;
    /// assert!((parity.stationary()?[&true] - 0.5).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`derive`](Self::derive).
    pub fn grouped<G: Label, D: Numbered>(
        &self,
        mut group: impl FnMut(&L) -> G,
        make: impl FnOnce(&C, &[usize]) -> Result<D>,
    ) -> Result<Named<G, D>> {
        let mut labels = LabelIndex::new();
        let groups = self.labels().iter().map(|label| labels.number(group(label)));
        let groups = groups.collect::<Result<Vec<usize>>>()?;
        let chain = self.ask(|chain| make(chain, &groups))?;
        Error::check_length("the new chain's states", labels.len(), chain.state_count())?;
        Ok(Named { chain, labels: Arc::new(labels) })
    }
}

impl<L, C: Clone> Clone for Named<L, C> {
    fn clone(&self) -> Self {
        self.on(self.chain.clone())
    }
}

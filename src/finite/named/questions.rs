//! The questions of a chain, by label. [`Named`] says once what errors they have.

use std::borrow::Borrow;
use std::sync::Arc;

use ndarray::Array2;
use rand::Rng;

use super::Named;
use super::examples::{doctest, example};
use super::labels::{Label, LabelIndex};
use super::start::Start;
use super::structure::NamedStructure;
use super::table::ByPair;
use super::vector::ByLabel;
use crate::error::Result;
use crate::finite::analysis::for_each_question;
use crate::finite::continuous::{ContinuousChain, Stay};
use crate::finite::model::{
    Guaranteed, MarkovChain, Probabilities, Solution, Solver, TransitionMatrix, Using,
};
use crate::finite::pagerank::{Dangling, PageRank};
use crate::finite::simulate::stored_path;
use crate::support::memory;

/// Writes the methods for the lines of the table that a kind of chain has.
macro_rules! by_labels {
    ($chain:ident, $(
        #[$doc:meta]
        $time:ident $name:ident $(<$q:ident>)? ($($arguments:tt)*) -> $labelling:ident $answer:ty;
    )*) => {
        $(by_labels! { @line $chain $time $labelling #[$doc] $name [$($q)?] ($($arguments)*) $answer })*
    };
    (@line MarkovChain time $($line:tt)*) => {};
    (@line ContinuousChain steps $($line:tt)*) => {};
    (@line $chain:ident $time:ident by_hand $($line:tt)*) => {};
    (@line $chain:ident $time:ident $labelling:ident #[$doc:meta] $name:ident [$($q:ident)?]
        ($($argument:ident: $kind:tt),*) $answer:ty
    ) => {
        #[$doc]
        #[doc = concat!("See [`", stringify!($chain), "::", stringify!($name), "`].")]
        #[doc = example!($chain $name)]
        pub fn $name$(<'a, $q: Label + ?Sized + 'a>)?(
            &self,
            $($argument: by_labels!(@type $kind)),*
        ) -> Result<by_labels!(@answer $labelling $answer)>
        $(where L: Borrow<$q>)?
        {
            self.$labelling(|chain| chain.$name($(by_labels!(@numbers self $argument $kind)),*))
        }
    };
    (@type State) => { &'a Q };
    (@type Set) => { impl IntoIterator<Item = &'a Q> };
    (@type Start) => { &(impl Start<L> + ?Sized) };
    (@type Values) => { impl FnMut(&L) -> f64 };
    (@type Counts) => { &[u64] };
    (@type Times) => { &[f64] };
    (@type Options) => { &Solver<'_> };
    (@type $plain:ty) => { $plain };
    (@numbers $named:ident $label:ident State) => { $named.index_of($label)? };
    (@numbers $named:ident $labels:ident Set) => { &$named.indices_of($labels)? };
    (@numbers $named:ident $start:ident Start) => { &$start.over($named)? };
    (@numbers $named:ident $function:ident Values) => { &$named.values_of($function) };
    (@numbers $named:ident $plain:ident $kind:tt) => { $plain };
    (@answer ask $answer:ty) => { $answer };
    (@answer by_label $answer:ty) => { ByLabel<L, $answer> };
    (@answer each_by_label $answer:ty) => { Vec<ByLabel<L, $answer>> };
    (@answer by_pair $answer:ty) => { ByPair<L, $answer> };
    (@answer derive $answer:ty) => { Named<L, $answer> };
}

/// What reads the same in discrete and in continuous time.
macro_rules! shared_questions {
    ($chain:ident) => {
        /// The same chain, borrowed, with every question answered under the options of `solver`, as by
        /// [`MarkovChain::using`]. That includes those put through [`ask`](Self::ask) and its kin.
        #[doc = example!($chain using)]
        pub fn using<'a>(&'a self, solver: &'a Solver<'a>) -> Named<L, $chain<Using<'a, M>>> {
            self.on(self.chain.using(solver))
        }

        /// The [classes and periods](MarkovChain::structure).
        #[doc = example!($chain structure)]
        pub fn structure(&self) -> NamedStructure<L> {
            NamedStructure { structure: self.chain.structure(), labels: Arc::clone(&self.labels) }
        }

        for_each_question!(by_labels, $chain);

        /// The [stationary distribution of each closed class](MarkovChain::stationary_distributions).
        #[doc = example!($chain stationary_distributions)]
        pub fn stationary_distributions(&self) -> Result<Vec<ByLabel<L, Probabilities>>> {
            self.each_by_label($chain::stationary_distributions)
        }

        /// What each state [earns from its transitions](MarkovChain::transition_rewards), when each
        /// earns `reward(from, to)`.
        #[doc = example!($chain transition_rewards)]
        pub fn transition_rewards(
            &self,
            mut reward: impl FnMut(&L, &L) -> f64,
        ) -> Result<ByLabel<L, Vec<f64>>> {
            let labels = self.labels();
            self.by_label(|chain| {
                chain.transition_rewards(|from, to| reward(&labels[from], &labels[to]))
            })
        }

        /// From each state, the [chance of ending](MarkovChain::absorption_probabilities) in each closed
        /// class. A class's column has the label of its first state.
        #[doc = example!($chain absorption_probabilities)]
        pub fn absorption_probabilities(&self) -> Result<ByPair<L>>
        where
            L: Clone,
        {
            let (table, structure) =
                (self.ask($chain::absorption_probabilities)?, self.structure());
            let firsts = structure.closed_classes().into_iter().map(|class| class[0].clone());
            ByPair::new(&self.labels, &Arc::new(LabelIndex::distinct(firsts)?), table)
        }
    };
}

impl<L: Label, M: TransitionMatrix> Named<L, MarkovChain<M>> {
    shared_questions!(MarkovChain);

    /// The [full matrix](MarkovChain::to_array).
    pub fn to_table(&self) -> Result<ByPair<L, Array2<f64>>> {
        self.by_pair(MarkovChain::to_array)
    }

    /// The chain [as seen only](MarkovChain::censored) while it is in `states`.
    #[doc = example!(MarkovChain censored)]
    pub fn censored<'a, Q: Label + ?Sized + 'a>(
        &self,
        states: impl IntoIterator<Item = &'a Q>,
    ) -> Result<Named<L>>
    where
        L: Borrow<Q> + Clone,
    {
        let states = self.indices_of(states)?;
        let chain = self.ask(|chain| chain.censored(&states))?;
        Named::new(chain, states.iter().map(|&state| self.labels()[state].clone()))
    }

    /// A [random path](MarkovChain::simulate): `start`, then the label after each of `steps` steps.
    #[doc = example!(MarkovChain simulate)]
    pub fn simulate<Q: Label + ?Sized>(
        &self,
        start: &Q,
        steps: usize,
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<Vec<&L>>
    where
        L: Borrow<Q>,
    {
        stored_path(self.walk(start, rng)?, steps)
    }

    /// The same path as [`simulate`](Self::simulate), endless and not stored.
    #[doc = example!(MarkovChain walk)]
    pub fn walk<'a, Q: Label + ?Sized, R: Rng + ?Sized>(
        &'a self,
        start: &Q,
        rng: &mut R,
    ) -> Result<impl Iterator<Item = &'a L> + use<'a, L, M, Q, R>>
    where
        L: Borrow<Q>,
    {
        let labels = self.labels();
        Ok(self.chain.walk(self.index_of(start)?, rng)?.map(move |state| &labels[state]))
    }
}

impl<L: Label, M: TransitionMatrix> Named<L, ContinuousChain<M>> {
    shared_questions!(ContinuousChain);

    /// The [full generator](ContinuousChain::to_generator).
    pub fn to_table(&self) -> Result<ByPair<L, Array2<f64>>> {
        self.by_pair(ContinuousChain::to_generator)
    }

    /// A [random path](ContinuousChain::simulate) until `time`, with the label of each stay.
    #[doc = example!(ContinuousChain simulate)]
    pub fn simulate<Q: Label + ?Sized>(
        &self,
        start: &Q,
        time: f64,
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<Vec<(&L, Stay)>>
    where
        L: Borrow<Q>,
    {
        let path = self.chain.simulate(self.index_of(start)?, time, rng)?;
        let mut labelled = memory::try_reserved("the path", path.len())?;
        labelled.extend(path.into_iter().map(|stay| (&self.labels()[stay.state], stay)));
        Ok(labelled)
    }

    /// The same path as [`simulate`](Self::simulate), [not stored](ContinuousChain::walk).
    #[doc = example!(ContinuousChain walk)]
    pub fn walk<'a, Q: Label + ?Sized, R: Rng + ?Sized>(
        &'a self,
        start: &Q,
        rng: &mut R,
    ) -> Result<impl Iterator<Item = (&'a L, Stay)> + use<'a, L, M, Q, R>>
    where
        L: Borrow<Q>,
    {
        let stays = self.chain.walk(self.index_of(start)?, rng)?;
        Ok(stays.map(|stay| (&self.labels()[stay.state], stay)))
    }
}

impl<L: Label> Named<L, PageRank> {
    /// The same graph, borrowed, [with the options](PageRank::using) of `solver`.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let web = Named::from_edges([("home", "about"), ("about", "home"), ("blog", "home")])?;
    /// let solver = Solver::new().tolerance(1e-6);
    /// assert!((web.using(&solver).stationary()?["blog"] - 0.05).abs() < 1e-6);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn using<'a>(&'a self, solver: &'a Solver<'a>) -> Named<L, Using<'a, PageRank>> {
        self.on(self.chain.using(solver))
    }

    /// The [probability](PageRank::damping) of following a link.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let web = Named::from_edges([("home", "about"), ("about", "home"), ("blog", "home")])?;
    /// assert!((web.damping(0.7).stationary()?["blog"] - 0.1).abs() < 1e-9);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[must_use]
    pub fn damping(self, damping: f64) -> Self {
        self.with(|graph| graph.damping(damping))
    }

    /// What the surfer [does](PageRank::dangling) at a node with no links.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let web = Named::from_edges([("home", "exit")])?.dangling(Dangling::Stay);
    /// assert!((web.stationary()?["home"] - 0.075).abs() < 1e-9);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    #[must_use]
    pub fn dangling(self, dangling: Dangling) -> Self {
        self.with(|graph| graph.dangling(dangling))
    }

    /// Where the [teleport](PageRank::teleport_to) leads: to one label, or to a distribution.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let web = Named::from_edges([("home", "about"), ("about", "home"), ("blog", "home")])?;
    /// assert!((web.teleport_to("blog")?.stationary()?["blog"] - 0.15).abs() < 1e-9);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn teleport_to(self, teleport: &(impl Start<L> + ?Sized)) -> Result<Self> {
        let teleport = teleport.over(&self)?;
        Ok(self.with(|graph| graph.teleport_to(teleport)))
    }

    /// The [ranks](PageRank::stationary).
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let web = Named::from_edges([("home", "about"), ("about", "home"), ("blog", "home")])?;
    /// assert!((web.stationary()?["blog"] - 0.05).abs() < 1e-9);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn stationary(&self) -> Result<ByLabel<L, Probabilities>> {
        self.by_label(PageRank::stationary)
    }
}

impl<L: Label> Named<L, Using<'_, PageRank>> {
    /// The [ranks](PageRank::stationary).
    pub fn stationary(&self) -> Result<ByLabel<L, Probabilities>> {
        self.by_label(Using::stationary)
    }
}

//! The common questions of a chain in discrete time, by label. [`Named`] says once what errors they have.

use std::borrow::Borrow;

use ndarray::Array2;
use rand::Rng;

use super::{ByLabel, ByPair, Label, Named, NamedStructure, Start};
use crate::error::Result;
use crate::finite::{Dangling, MarkovChain, PageRank, Probabilities, TransitionMatrix};
use crate::support::memory;

impl<L: Label, M: TransitionMatrix> Named<L, MarkovChain<M>> {
    shared_questions!(MarkovChain);

    /// The [probability](MarkovChain::probability) of moving from one state to another.
    pub fn probability<Q: Label + ?Sized>(&self, from: &Q, to: &Q) -> Result<f64>
    where
        L: Borrow<Q>,
    {
        self.chain.probability(self.index_of(from)?, self.index_of(to)?)
    }

    /// The [full matrix](MarkovChain::to_array).
    pub fn to_table(&self) -> Result<ByPair<L, Array2<f64>>> {
        self.by_pair(MarkovChain::to_array)
    }

    /// The [distribution](MarkovChain::evolve) `steps` steps after `start`.
    pub fn evolve(
        &self,
        start: &(impl Start<L> + ?Sized),
        steps: u64,
    ) -> Result<ByLabel<L, Probabilities>> {
        self.by_label(|chain| chain.evolve(&start.over(self)?, steps))
    }

    /// The [mean steps](MarkovChain::hitting_time_matrix) from each state to each other.
    pub fn hitting_time_matrix(&self) -> Result<ByPair<L>> {
        self.by_pair(MarkovChain::hitting_time_matrix)
    }

    /// The [mean steps](MarkovChain::return_times) from each state back to itself.
    pub fn return_times(&self) -> Result<ByLabel<L>> {
        self.by_label(MarkovChain::return_times)
    }

    /// The [mean visits](MarkovChain::expected_visits) to each state, from `start`.
    pub fn expected_visits(&self, start: &(impl Start<L> + ?Sized)) -> Result<ByLabel<L>> {
        self.by_label(|chain| chain.expected_visits(&start.over(self)?))
    }

    /// From each state, the [long-run mean](MarkovChain::average_rewards) of `reward` a step.
    pub fn average_rewards(&self, reward: impl FnMut(&L) -> f64) -> Result<ByLabel<L>> {
        self.by_label(|chain| chain.average_rewards(&self.values_of(reward)))
    }

    /// From each state, the [mean discounted sum](MarkovChain::discounted_rewards) of `reward`.
    pub fn discounted_rewards(
        &self,
        reward: impl FnMut(&L) -> f64,
        discount: f64,
    ) -> Result<ByLabel<L>> {
        self.by_label(|chain| chain.discounted_rewards(&self.values_of(reward), discount))
    }

    /// The chain [as seen only](MarkovChain::censored) while it is in `states`.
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
    pub fn simulate<Q: Label + ?Sized>(
        &self,
        start: &Q,
        steps: usize,
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<Vec<&L>>
    where
        L: Borrow<Q>,
    {
        memory::check("the path", 8.0 * steps as f64)?;
        Ok(memory::collected(self.walk(start, rng)?.take(steps + 1)))
    }

    /// The same path as [`simulate`](Self::simulate), endless and not stored.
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

impl<L: Label> Named<L, PageRank> {
    /// The [probability](PageRank::damping) of following a link.
    #[must_use]
    pub fn damping(self, damping: f64) -> Self {
        self.with(|graph| graph.damping(damping))
    }

    /// What the surfer [does](PageRank::dangling) at a node with no links.
    #[must_use]
    pub fn dangling(self, dangling: Dangling) -> Self {
        self.with(|graph| graph.dangling(dangling))
    }

    /// Where the [teleport](PageRank::teleport_to) leads: to one label, or to a distribution.
    pub fn teleport_to(self, teleport: &(impl Start<L> + ?Sized)) -> Result<Self> {
        let teleport = teleport.over(&self)?;
        Ok(self.with(|graph| graph.teleport_to(teleport)))
    }

    /// The [ranks](PageRank::stationary).
    pub fn stationary(&self) -> Result<ByLabel<L, Probabilities>> {
        self.by_label(PageRank::stationary)
    }
}

//! PageRank: the equilibrium of a surfer who follows links and sometimes jumps.

mod graph;
mod surfer;

use std::fmt;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use self::graph::Graph;
use self::surfer::Surfer;
use super::chain::MarkovChain;
use super::distribution::StateDistribution;
use super::matrix::TransitionMatrix;
use super::probabilities::{Guarantee, Probabilities};
use super::solver::{Method, Solution, Solver, Watch};
use super::stationary;
use super::storage::{Sparse, StoredMatrix};
use crate::error::{Error, Place, Result};
use crate::support::memory;

const TOLERANCE: f64 = 1e-10;

/// Up to this many nodes, elimination is as quick as iteration, and exact.
const MOST_NODES_TO_ELIMINATE: usize = 40;

/// Where the surfer goes from a node with no links, when not teleporting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dangling {
    /// Wherever the teleport leads.
    #[default]
    Teleport,
    /// To any node with equal chance.
    Uniform,
    /// Nowhere, as if the node linked to itself.
    Stay,
}

/// A link graph and a random surfer on it, who follows a link with probability `damping` and
/// otherwise teleports. The ranks are the surfer's equilibrium.
///
/// Repeated edges add up, and a self-loop is a link like any other. Clones share the prepared
/// graph, so they are the cheap way to try other settings. It is a [`TransitionMatrix`] too:
/// `MarkovChain::new(&page_rank)` gives the surfer every other analysis, and stores the links a
/// second time to do so.
///
/// ```
/// use ergodic::prelude::*;
///
/// let ranks = PageRank::from_edges(3, [(0, 1), (1, 0), (2, 0)])?.damping(0.5).stationary()?;
/// assert_eq!(ranks.ranked()[0].0, 0);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[derive(Clone)]
pub struct PageRank {
    graph: Arc<Graph>,
    damping: f64,
    teleport: Option<Probabilities>,
    dangling: Dangling,
    /// The surfer's rows under the present settings, built when an analysis first needs them.
    rows: OnceLock<Arc<StoredMatrix>>,
}

impl PageRank {
    /// The graph on the nodes `0..nodes` with the edges `(from, to)`, in any order. It takes linear
    /// time, and 4 bytes an edge once built.
    ///
    /// # Errors
    ///
    /// [`Error::Empty`], [`Error::NoSuchState`], and [`Error::TooLarge`] above 2³¹ − 16 nodes or
    /// when they cannot fit in memory.
    pub fn from_edges(
        nodes: usize,
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self> {
        Graph::new(nodes, edges.into_iter().map(|(from, to)| (from, to, ()))).map(Self::of)
    }

    /// The graph with the edges `(from, to, weight)`. The surfer picks among a node's links in
    /// proportion to their weights, and a weight of zero is no link.
    ///
    /// # Errors
    ///
    /// As [`from_edges`](Self::from_edges), and [`Error::InvalidValue`] for a negative, infinite or
    /// NaN weight, or an infinite total out of one node.
    pub fn from_weighted_edges(
        nodes: usize,
        edges: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        Graph::new(nodes, edges.into_iter()).map(Self::of)
    }

    fn of(graph: Graph) -> Self {
        let (graph, dangling, rows) = (Arc::new(graph), Dangling::default(), OnceLock::new());
        Self { graph, damping: 0.85, teleport: None, dangling, rows }
    }

    /// The probability of following a link, from 0 to 1. The default is 0.85.
    #[must_use]
    pub fn damping(self, damping: f64) -> Self {
        Self { damping, rows: OnceLock::new(), ..self }
    }

    /// Where the teleport leads. The default is uniform.
    #[must_use]
    pub fn teleport_to(self, teleport: Probabilities) -> Self {
        Self { teleport: Some(teleport), rows: OnceLock::new(), ..self }
    }

    /// What the surfer does at a node with no links. The default is to teleport.
    #[must_use]
    pub fn dangling(self, dangling: Dangling) -> Self {
        Self { dangling, rows: OnceLock::new(), ..self }
    }

    /// The ranks, whose absolute errors add up to at most 1e-10 by a bound that allows for
    /// rounding. It takes at most about 25 / (1 − damping) passes over the links, and usually far
    /// fewer. Above a damping of 0.999 the surfer is solved as a general chain.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidValue`] for a damping outside [0, 1], [`Error::LengthMismatch`] for a
    /// teleport of another length, and for a general chain those of [`MarkovChain::stationary`].
    pub fn stationary(&self) -> Result<Probabilities> {
        self.stationary_with(&Solver::new()).map(|solution| solution.probabilities)
    }

    /// As [`stationary`](Self::stationary), with options such as a warm start.
    ///
    /// # Errors
    ///
    /// As `stationary`, and as [`MarkovChain::stationary_with`].
    pub fn stationary_with(&self, solver: &Solver<'_>) -> Result<Solution> {
        self.check_settings()?;
        let (places, damping, dangling) = (&self.graph.places, self.damping, self.dangling);
        let watch = &Watch::new(solver, places.len(), TOLERANCE)?;
        let prefers_elimination =
            solver.method.map_or(places.len() <= MOST_NODES_TO_ELIMINATE, |method| {
                method == Method::Elimination
            });
        if prefers_elimination || solver.entrywise || !surfer::can_prove(watch.tolerance, damping) {
            return stationary::solution(MarkovChain::new(self)?.weights(), watch);
        }

        watch.allow("the iteration", 8.0 * surfer::VECTORS * places.len() as f64)?;
        let placed = |masses: &Probabilities| {
            let mut placed = memory::filled(0.0, places.len());
            places.iter().zip(masses).for_each(|(&place, &mass)| placed[place as usize] = mass);
            placed
        };
        let uniform = || memory::collected(places.iter().map(|_| 1.0 / places.len() as f64));
        let (mut ranks, mut bound) =
            (solver.guess.or(self.teleport.as_ref()).map_or_else(uniform, placed), 2.0);
        let (teleport, sent) =
            (self.teleport.as_ref().map(placed), memory::filled(0.0, places.len()));
        let outcome = Surfer { graph: &self.graph, damping, teleport, dangling, watch, sent }
            .settle(&mut ranks, &mut bound);

        let ranks = memory::collected(places.iter().map(|&place| ranks[place as usize]));
        let probabilities = Probabilities::trusted(ranks).with_guarantee(Guarantee::L1(bound));
        match outcome {
            Err(Error::Unsolved { reason, .. }) => {
                Err(Error::Unsolved { reason, bound, best: Some(Box::new(probabilities)) })
            }
            other => other.map(|()| Solution {
                probabilities,
                method: Method::Iteration,
                steps: watch.steps(),
            }),
        }
    }

    /// The ranks for each of many teleports, on the one prepared graph and on threads.
    ///
    /// # Errors
    ///
    /// As [`stationary`](Self::stationary).
    pub fn personalised(&self, teleports: &[Probabilities]) -> Result<Vec<Probabilities>> {
        let rank =
            |teleport: &Probabilities| self.clone().teleport_to(teleport.clone()).stationary();
        // A large graph keeps every thread busy alone, and has the cache to itself.
        if self.graph.blocks.len() >= 4 * rayon::current_num_threads() {
            teleports.iter().map(rank).collect()
        } else {
            teleports.par_iter().map(rank).collect()
        }
    }

    fn check_settings(&self) -> Result<()> {
        let allowed = (0.0..=1.0).contains(&self.damping);
        Error::check_setting("the damping", self.damping, allowed, "from 0 to 1")?;
        let nodes = self.graph.nodes();
        Error::check_length(
            "the teleport",
            nodes,
            self.teleport.as_ref().map_or(nodes, |to| to.len()),
        )
    }

    /// The links, with the teleport as a first hub and the uniform jump as a second.
    fn rows(&self) -> Result<&StoredMatrix> {
        if let Some(rows) = self.rows.get() {
            return Ok(rows);
        }
        self.check_settings()?;
        let (graph, nodes, damping) = (&self.graph, self.graph.nodes(), self.damping);
        let mut links = graph.probabilities();
        if let Some((from, to, _)) = links.find(|link| damping == 1.0 && link.2 == 0.0) {
            let (place, expected) =
                (Place::Transition(from, to), "above 1e-323 of its node's total");
            return Err(Error::InvalidValue { place, value: 0.0, expected });
        }
        let links = graph.probabilities().map(|(from, to, share)| (from, to, damping * share));
        let dangling = (0..nodes).filter(|&node| graph.shares[graph.places[node] as usize] == 0.0);
        let stranded = dangling.map(|node| match self.dangling {
            Dangling::Teleport => (node, nodes, damping),
            Dangling::Uniform => (node, nodes + 1, damping),
            Dangling::Stay => (node, node, damping),
        });
        let uniform = 1.0 / nodes as f64;
        let jumps = (0..nodes).flat_map(|node| {
            let arrival = self.teleport.as_ref().map_or(uniform, |to| to.probability(node));
            let jumps =
                [(node, nodes, 1.0 - damping), (nodes, node, arrival), (nodes + 1, node, uniform)];
            jumps.into_iter().take(1 + self.hubs())
        });
        let sparse = Sparse::from_entries(nodes + self.hubs(), links.chain(stranded).chain(jumps))?;
        Ok(self.rows.get_or_init(|| Arc::new(StoredMatrix::with_hubs(sparse, self.hubs()))))
    }
}

/// With a bad setting, [`validate`](TransitionMatrix::validate) fails and there are no transitions.
impl TransitionMatrix for PageRank {
    fn states(&self) -> usize {
        self.graph.nodes()
    }

    fn transitions(&self, from: usize, visit: impl FnMut(usize, f64)) {
        if let Some(rows) = self.stored() {
            rows.transitions(from, visit);
        }
    }

    fn hubs(&self) -> usize {
        if self.dangling == Dangling::Uniform { 2 } else { 1 }
    }

    fn validate(&self) -> Result<()> {
        self.rows().map(drop)
    }

    fn stored(&self) -> Option<&StoredMatrix> {
        self.rows().ok()
    }
}

impl fmt::Debug for PageRank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PageRank")
            .field("nodes", &self.graph.nodes())
            .field("links", &self.graph.links())
            .field("damping", &self.damping)
            .field("personalised", &self.teleport.is_some())
            .field("dangling", &self.dangling)
            .finish()
    }
}

//! PageRank: the equilibrium of a surfer who follows links and sometimes jumps.

mod links;
mod surfer;

pub use self::surfer::Dangling;

use std::fmt;
use std::sync::{Arc, OnceLock};

use self::links::LinkGraph;
use self::surfer::Surfer;
use crate::error::{Error, Place, Result};
#[cfg(doc)]
use crate::finite::MarkovChain;
use crate::finite::model::{
    Guarantee, Method, Probabilities, Solution, Solver, Sparse, StateDistribution, StoredMatrix,
    TransitionMatrix, Using, Weights,
};
use crate::finite::solve::{
    Accuracy, Passage, Route, SolveJob, SolveWatch, TIGHT, Work, only_equilibrium, plan, refine,
};
use crate::linalg::vector::pairwise_sum;
use crate::support::monitor::Stop;
use crate::support::{memory, parallel};

const ACCURACY: Accuracy = Accuracy { tolerance: 1e-10, ..Accuracy::USUAL };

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
    graph: Arc<LinkGraph>,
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
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let web = PageRank::from_edges(3, [(0, 2), (1, 2), (2, 0)])?;
    /// assert_eq!(web.stationary()?.ranked()[0].0, 2);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Empty`], [`Error::NoSuchState`], and [`Error::TooLarge`] above 2³¹ − 16 nodes or
    /// when they cannot fit in memory.
    pub fn from_edges(
        nodes: usize,
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self> {
        LinkGraph::new(nodes, edges.into_iter().map(|(from, to)| (from, to, ()))).map(Self::of)
    }

    /// The graph with the edges `(from, to, weight)`. The surfer picks among a node's links in
    /// proportion to their weights, and a weight of zero is no link.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let ranks = PageRank::from_weighted_edges(3, [(0, 1, 9.0), (0, 2, 1.0)])?.stationary()?;
    /// assert!(ranks[1] > ranks[2]);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`from_edges`](Self::from_edges), and [`Error::InvalidValue`] for a negative, infinite or
    /// NaN weight, or an infinite total out of one node.
    pub fn from_weighted_edges(
        nodes: usize,
        edges: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        LinkGraph::new(nodes, edges.into_iter()).map(Self::of)
    }

    fn of(graph: LinkGraph) -> Self {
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
    /// rounding. It usually takes some tens of passes over the links. Where a damping near one makes
    /// that slow, the links are solved class by class, as a question of passage.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let web = PageRank::from_edges(3, [(0, 2), (1, 2), (2, 0)])?;
    /// assert!((web.stationary()?[1] - 0.15 / 3.0).abs() < 1e-12); // only teleports lead there
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::InvalidValue`] for a damping outside [0, 1], [`Error::LengthMismatch`] for a
    /// teleport of another length, and for a general chain those of [`MarkovChain::stationary`].
    pub fn stationary(&self) -> Result<Probabilities> {
        self.using(&Solver::new()).stationary()
    }

    /// As [`stationary`](Self::stationary), with options such as a warm start.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let web = PageRank::from_edges(3, [(0, 2), (1, 2), (2, 0)])?;
    /// let before = web.stationary()?;
    /// let after = web.damping(0.7).stationary_with(&Solver::new().guess(&before))?;
    /// assert!((after.probabilities[1] - 0.1).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `stationary`, and as [`MarkovChain::stationary_with`].
    pub fn stationary_with(&self, solver: &Solver<'_>) -> Result<Solution> {
        self.check_settings()?;
        let (options, accuracy) = (self.using(solver), ACCURACY.unless_set(solver));
        let watch = &SolveWatch::of(&options, "finding the ranks", Work::Stationary)?;
        let nodes = self.graph.nodes();
        let has_room =
            watch.allow("the surfer's rows", 28.0 * (self.graph.links() + 3 * nodes) as f64);
        let can_damping_prove = surfer::can_prove(accuracy.tolerance, self.damping);
        if plan(SolveJob::PageRank { nodes, can_damping_prove }, solver) == [Route::Surfer] {
            match self.by_surfing(accuracy.tolerance, has_room.is_ok(), watch) {
                Err(Error::Unsolved { reason: Stop::Stalled, .. }) if has_room.is_ok() => {}
                outcome => return outcome,
            }
        }
        has_room?;
        let weights = Weights::of(self.rows()?);
        match (self.damping < 1.0).then(|| between_teleports(weights, accuracy, watch)) {
            None
            | Some(Err(Error::Unsolved { reason: Stop::Stalled, .. } | Error::TooLarge { .. })) => {
                only_equilibrium(weights, accuracy, watch)
            }
            Some(outcome) => outcome,
        }
    }

    fn by_surfing(
        &self,
        tolerance: f64,
        may_give_up: bool,
        watch: &SolveWatch<'_>,
    ) -> Result<Solution> {
        let (places, damping, dangling) = (&self.graph.places, self.damping, self.dangling);
        watch.allow("the iteration", 8.0 * surfer::VECTORS * places.len() as f64)?;
        let placed = |masses: &Probabilities| {
            let mut placed = memory::filled(0.0, places.len());
            places.iter().zip(masses).for_each(|(&place, &mass)| placed[place as usize] = mass);
            placed
        };
        let uniform = || memory::collected(places.iter().map(|_| 1.0 / places.len() as f64));
        let mut surfer = Surfer {
            graph: &self.graph,
            damping,
            teleport: self.teleport.as_ref().map(placed),
            dangling,
            watch,
            sent: memory::filled(0.0, places.len()),
            tolerance,
            may_give_up,
            ranks: watch.solver.guess.or(self.teleport.as_ref()).map_or_else(uniform, placed),
            bound: 2.0,
            accelerates: true,
        };
        let outcome = refine(&mut surfer, watch);

        let ranks = memory::collected(places.iter().map(|&place| surfer.ranks[place as usize]));
        let probabilities =
            Probabilities::trusted(ranks).with_guarantee(Guarantee::L1(surfer.bound));
        match outcome {
            Ok(()) => {
                Ok(Solution { probabilities, method: Method::Iteration, steps: watch.steps() })
            }
            Err(Error::Unsolved { reason, .. }) => Err(watch.unsolved_with(reason, probabilities)),
            Err(error) => Err(error),
        }
    }

    /// The same graph, borrowed, with the options of `solver` on `stationary` and `personalised`. For any
    /// other question, make a [`MarkovChain`] of it, which keeps them.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let web = PageRank::from_edges(100, (0..100).map(|page| (page, page / 2)))?;
    /// let ranks = web.using(&Solver::new().tolerance(1e-4)).stationary()?;
    /// assert!(matches!(ranks.guarantee(), Guarantee::L1(bound) if bound <= 1e-4));
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn using<'a>(&'a self, solver: &'a Solver<'a>) -> Using<'a, Self> {
        Using { matrix: self, solver }
    }

    /// The ranks for each of many teleports, on the one prepared graph and on threads.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let web = PageRank::from_edges(3, [(0, 2), (1, 2), (2, 0)])?;
    /// let ranks = web.personalised(&[Probabilities::new([0.0, 1.0, 0.0])?])?;
    /// assert!((ranks[0][1] - 0.15).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`stationary`](Self::stationary).
    #[doc(alias = "personalized")]
    pub fn personalised(&self, teleports: &[Probabilities]) -> Result<Vec<Probabilities>> {
        self.using(&Solver::new()).personalised(teleports)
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

/// The ranks are in proportion to the visits between two teleports. Those are solved class by class, so
/// traps, long cycles and deep paths cost no more for a damping near one. The teleport is the first hub.
fn between_teleports(
    weights: Weights<'_>,
    accuracy: Accuracy,
    watch: &SolveWatch<'_>,
) -> Result<Solution> {
    let (teleport, steps_before) = (weights.states, watch.steps());
    let stops: Vec<bool> = (0..weights.nodes()).map(|node| node == teleport).collect();
    let mut passage =
        Passage::new(weights, &stops, watch).within(TIGHT.max(1e-3 * accuracy.tolerance));
    let mut visits = passage.table(1)?;
    weights.for_each(teleport, |to, weight| visits[to] = visits[to] + weight.into());
    let uncertainty = passage.solve_left(&mut visits)?;
    let total = pairwise_sum(&visits[..teleport]);
    let ranks =
        memory::collected(visits[..teleport].iter().map(|&visits| (visits / total).to_f64()));
    // Dividing by the total may double an error.
    let lost = 2.0 * uncertainty.absolute / total.saturated();
    if lost > accuracy.tolerance {
        return Err(watch.stalled());
    }
    let guarantee = Guarantee::Entrywise.after_steps(2.0 * uncertainty.rounding(), lost);
    let method = if watch.steps() > steps_before || !watch.solver.allows(Method::Elimination) {
        Method::Iteration
    } else {
        Method::Elimination
    };
    let probabilities = Probabilities::trusted(ranks).with_guarantee(guarantee);
    Ok(Solution { probabilities, method, steps: watch.steps() })
}

impl Using<'_, PageRank> {
    /// As [`PageRank::stationary`], under the options.
    ///
    /// # Errors
    ///
    /// As [`PageRank::stationary_with`].
    pub fn stationary(&self) -> Result<Probabilities> {
        self.matrix.stationary_with(self.solver).map(|solution| solution.probabilities)
    }

    /// As [`PageRank::personalised`], under the options. Each teleport has the limits to itself.
    ///
    /// # Errors
    ///
    /// As [`PageRank::stationary_with`].
    pub fn personalised(&self, teleports: &[Probabilities]) -> Result<Vec<Probabilities>> {
        let rank = |teleport: &Probabilities| {
            self.matrix.clone().teleport_to(teleport.clone()).using(self.solver).stationary()
        };
        // A large graph keeps every thread busy alone, and has the cache to itself.
        if self.matrix.graph.blocks.len() >= 4 * rayon::current_num_threads() {
            teleports.iter().map(rank).collect()
        } else {
            parallel::map(teleports, rank).into_iter().collect()
        }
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

//! Gathers the facts about a class, and takes it along the routes of its [`plan`].
//!
//! The limits here were chosen by hand, from timings on one machine.

use std::sync::Arc;

use super::elimination::Fronts;
use super::plan::{Budget, CHEAP_DENSE, ClassFacts, Profile, Route, SolveJob, plan};
use super::problem::{NEEDS_ELIMINATION, SolveWatch, System};
use crate::error::{Error, Result};
use crate::finite::graph::{BreadthFirst, Classes, along_drift, diameter, states_on_crossings};
use crate::finite::model::{Sparse, Subchain, WeightSource};
use crate::linalg::vector::normalise;
use crate::support::memory;
use crate::support::monitor::Stop;

/// Up to this many states, ordering a sparse chain costs more than it saves.
const MOST_UNORDERED: usize = 48;

/// A chain that this many states cut in two is eliminated in a few milliseconds.
const CHEAP_WIDTH: usize = 500;

/// A cut of this many times the square root of the states is as good as a plane's.
const PLANAR_WIDTH: f64 = 4.5;

/// A computed matrix of up to this many entries is stored, which takes 3 MiB.
const CHEAP_TO_STORE: usize = 1 << 18;

/// Steps of the chain itself are hopeless where states are further apart than this.
const DEEPEST_FOR_STEPS: usize = 400;

/// Elimination takes about as long as an iteration at this many multiplications for each move.
const MULTIPLICATIONS_A_MOVE: f64 = 5e4;
const CHEAP_MULTIPLICATIONS: f64 = 1e9;

/// The multiplications of [`Budget::Bounded`].
const MOST_MULTIPLICATIONS: f64 = 1e12;

/// Fewer moves than this are ordered in seconds, however they fill in.
const QUICK_TO_ORDER: usize = 4_000_000;

/// A route, with what it needs made ready.
pub(super) enum Engine<'a> {
    Steps {
        patience: usize,
    },
    Multilevel(&'a BreadthFirst, &'a Sparse),
    Regeneration(&'a BreadthFirst, &'a Sparse),
    /// Without a plan of fronts, the class is one.
    Elimination(Option<Arc<Fronts>>),
}

/// One class's way through the methods.
pub(super) struct Itinerary {
    profile: Profile,
    order: Option<BreadthFirst>,
    /// The moves, copied in that order.
    copy: Option<Sparse>,
    /// Whether that order may have been changed to follow a drift.
    follows_drift: bool,
    /// Once planned, those that have not failed.
    routes: Option<Vec<Route>>,
}

impl Itinerary {
    /// `None` if the chain is not irreducible.
    pub fn if_irreducible(chain: Subchain<'_>, watch: &SolveWatch<'_>) -> Option<Self> {
        Self::survey(chain, false, watch)
    }

    pub fn of_class(chain: Subchain<'_>, watch: &SolveWatch<'_>) -> Self {
        Self::survey(chain, true, watch).expect("a class is irreducible")
    }

    /// With no search, which is enough for a class that can only be eliminated.
    pub fn unsurveyed(chain: Subchain<'_>) -> Self {
        let is_full = chain.weights.dense().is_some() || chain.len() <= MOST_UNORDERED;
        let profile = if is_full { Profile::Full } else { Profile::Local };
        Self { profile, order: None, copy: None, follows_drift: false, routes: None }
    }

    fn survey(chain: Subchain<'_>, is_class: bool, watch: &SolveWatch<'_>) -> Option<Self> {
        let (weights, blank) = (chain.weights, Self::unsurveyed(chain));
        let is_irreducible = || is_class || matches!(Classes::within(chain), Classes::One);
        if blank.profile == Profile::Full {
            return is_irreducible().then_some(blank);
        }
        // With fewer moves it may be nearly a tree, which only the breadth-first order shows.
        if weights.entries > 4 * weights.nodes()
            && chain.len() > CHEAP_WIDTH
            && diameter::widest_step(chain).is_some_and(|width| !is_narrow(width, chain.len()))
        {
            return (is_class || diameter::all_return(chain) || is_irreducible())
                .then_some(Self { profile: Profile::SmallDiameter, ..blank });
        }
        let order = BreadthFirst::of(chain)?;
        let is_hopeless = order.depth > DEEPEST_FOR_STEPS && watch.solver.method.is_none();
        if allow_copy(&order, watch).is_err() || (is_matrix_free(chain) && !is_hopeless) {
            let profile = Profile::Uncopied { depth: order.depth };
            return is_irreducible().then_some(Self { profile, order: Some(order), ..blank });
        }
        let moves = order.copy(chain);
        (is_class || Classes::is_one(&moves)).then_some(Self {
            order: Some(order),
            copy: Some(moves),
            ..blank
        })
    }

    /// Has `attempt` try each route for the `job`, until one gives an answer. One that stalls, or
    /// has no room, is not tried again, and the last of those failures is the error.
    pub fn follow<T>(
        &mut self,
        system: System<'_>,
        job: impl FnOnce(ClassFacts) -> SolveJob,
        watch: &SolveWatch<'_>,
        mut attempt: impl FnMut(Engine<'_>) -> Result<T>,
    ) -> Result<T> {
        if self.routes.is_none() {
            let facts = self.facts(system.chain, watch);
            if self.routes.insert(plan(job(facts), watch.solver)).is_empty() {
                self.routes = None;
                return Err(watch.unsupported(NEEDS_ELIMINATION));
            }
        }
        let mut failure = None;
        while let Some(&route) = self.routes.iter().flatten().next() {
            match self.engine(route, system, watch).and_then(&mut attempt) {
                Err(error @ Error::Unsolved { reason: Stop::Stalled, .. }) => failure = Some(error),
                Err(error @ Error::TooLarge { .. }) => failure = Some(error),
                outcome => return outcome,
            }
            self.routes.as_mut().map(|routes| routes.remove(0));
        }
        Err(failure.unwrap_or_else(|| watch.stalled()))
    }

    fn facts(&self, chain: Subchain<'_>, watch: &SolveWatch<'_>) -> ClassFacts {
        let (profile, states) = (self.profile, chain.len());
        ClassFacts {
            profile,
            states,
            is_matrix_free: is_matrix_free(chain),
            front_fits: profile == Profile::Full
                && watch.allow("", 8.0 * (states as f64).powi(2)).is_ok(),
            rows_overlap: profile == Profile::Full && states > CHEAP_DENSE && rows_overlap(chain),
        }
    }

    /// A route that is over its budget fails as stalled.
    fn engine(
        &mut self,
        route: Route,
        system: System<'_>,
        watch: &SolveWatch<'_>,
    ) -> Result<Engine<'_>> {
        let budget = match route {
            Route::Steps(patience) => return Ok(Engine::Steps { patience }),
            Route::OneFront => return Ok(Engine::Elimination(None)),
            Route::Multilevel | Route::Regeneration => None,
            Route::Multifrontal(budget) => Some(budget),
            Route::Reduction | Route::Surfer => unreachable!("no job on a class has these"),
        };
        if self.follows_drift && budget.is_some() {
            (self.order, self.copy, self.follows_drift) = (None, None, false);
        }
        let mut order = (self.order.take().or_else(|| BreadthFirst::of(system.chain)))
            .ok_or_else(|| watch.stalled())?;
        allow_copy(&order, watch)?;
        let mut moves = self.copy.take().unwrap_or_else(|| order.copy(system.chain));
        if budget.is_none()
            && !std::mem::replace(&mut self.follows_drift, true)
            && let Some(places) = along_drift(&moves)
        {
            order = order.rearranged(&places);
            drop(moves);
            moves = order.copy(system.chain);
        }
        let (order, moves) = (&*self.order.insert(order), &*self.copy.insert(moves));
        let budget = match budget {
            Some(budget) => budget,
            None if route == Route::Multilevel => return Ok(Engine::Multilevel(order, moves)),
            None => return Ok(Engine::Regeneration(order, moves)),
        };

        let width = width(order, moves);
        let most = match budget {
            Budget::Cheap if !is_narrow(width, moves.rows()) => return Err(watch.stalled()),
            Budget::Cheap => {
                CHEAP_MULTIPLICATIONS.max(MULTIPLICATIONS_A_MOVE * order.moves() as f64)
            }
            Budget::Bounded => MOST_MULTIPLICATIONS,
            Budget::Any => f64::INFINITY,
        };
        refuse_hopeless_elimination(moves, width)?;
        let fronts = Arc::new(Fronts::new(system, order, moves, watch)?);
        let is_within = fronts.multiplications() <= most;
        if is_within { Ok(Engine::Elimination(Some(fronts))) } else { Err(watch.stalled()) }
    }
}

fn is_narrow(width: usize, states: usize) -> bool {
    width <= CHEAP_WIDTH || width as f64 <= PLANAR_WIDTH * (states as f64).sqrt()
}

/// About how many states cut the chain in two.
fn width(order: &BreadthFirst, moves: &Sparse) -> usize {
    if is_narrow(order.widest, moves.rows()) {
        return order.widest;
    }
    order.widest.min(states_on_crossings(moves))
}

fn is_matrix_free(chain: Subchain<'_>) -> bool {
    let weights = chain.weights;
    let entries = weights.entries as f64 * chain.len() as f64 / weights.nodes() as f64;
    matches!(weights.source, WeightSource::Computed(_)) && entries > CHEAP_TO_STORE as f64
}

fn allow_copy(order: &BreadthFirst, watch: &SolveWatch<'_>) -> Result<()> {
    let bytes = 12.0 * order.moves() as f64 + 24.0 * order.members.len() as f64;
    watch.allow("a copy of the chain", bytes)
}

/// Ordering a large chain that fills in completely takes minutes, only to show that it cannot fit.
/// Its width tells at once, unless that comes from a few states with very many moves.
fn refuse_hopeless_elimination(moves: &Sparse, width: usize) -> Result<()> {
    let is_crowded = |state| moves.span(state).len().pow(2) > moves.rows();
    if moves.targets.len() < QUICK_TO_ORDER || (0..moves.rows()).any(is_crowded) {
        return Ok(());
    }
    memory::check("sparse elimination, by the width of the chain,", (width as f64).powi(2))
}

/// Whether a few scattered rows each share some of their moves with the next, as the rows of a chain
/// that mixes in a few steps must.
fn rows_overlap(chain: Subchain<'_>) -> bool {
    let row = |sample: usize| {
        let mut row = memory::filled(0.0, chain.len());
        chain.for_each(sample * 7919 % chain.len(), |to, weight| row[to] += weight);
        normalise(&mut row);
        row
    };
    (0..12).all(|sample| {
        row(sample).into_iter().zip(row(sample + 1)).map(|(a, b)| a.min(b)).sum::<f64>() > 0.01
    })
}

//! The kernel that wraps a local one, to move between modes.

use std::mem;
use std::sync::Arc;

use super::atlas::{Atlas, NOTABLE, Share};
use super::basin::Visit;
use super::jumps::{Destinations, Jumper};
use super::settle::spacing;
use super::terrain::{LocalKernel, Terrain};
use crate::error::{Abridged, Result};
use crate::samplers::core::{Chain, ChainRng, Identity, Kernel, KernelOn, Report, Tuning, Warmup};
use crate::support::memory;

/// The share of a default run's evaluations that the search takes, while it has seen one mode.
const BUDGET: f64 = 0.09;

/// A default run has at least so many chains, and so many steps of each after warm-up.
const DEFAULT_RUN: (usize, f64) = (4, 1_000.0);

/// A warm-up of set length that the local kernel does not finish gets a search if it is this long.
const LEAST_WARMUP: usize = 50;

/// Once the `local` kernel is tuned, searches for other modes. If it finds any, it tunes that kernel
/// in each and jumps between them. Otherwise it is that kernel.
#[derive(Clone, Debug)]
pub(crate) struct ModeJumping<K> {
    pub local: K,
    /// Whether to search, if the caller has said.
    pub searches: Option<bool>,
}

/// One chain of an [`Auto`](crate::samplers::Auto), with what it knows of the modes.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ModeJumpingState<State> {
    local: State,
    phase: SearchPhase<State>,
    /// The steps of warm-up since the chains were last pooled.
    round: usize,
    /// Whether the search took the chains out of a negligible mode, and whether it met a panic.
    has_moved: bool,
    has_panicked: bool,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum SearchPhase<State> {
    Waiting(Box<Logbook>),
    Searching(Box<Assignment<State>>),
    /// There is one mode, or no search.
    Local,
    Jumping(Box<Jumper<State>>),
}

/// What a chain notes while its local kernel is tuned.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Logbook {
    start: Vec<f64>,
    steps: usize,
    evaluations: u64,
    /// The evaluations and some draws of this round.
    recent_evaluations: u64,
    recent: Vec<Visit>,
}

/// A chain's part in a round of the search.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Assignment<State> {
    atlas: Atlas<State>,
    /// `None` once it is done.
    share: Option<Share>,
    /// Whether warm-up may end with this round. The first chain then does all the rest alone.
    is_last: bool,
}

impl<State> ModeJumpingState<State> {
    /// The local kernel's state, in the mode where the chain is.
    #[inline]
    pub(crate) fn local(&self) -> &State {
        &self.local
    }

    /// Whether the local kernel has settled, and the search or the jumps have taken over.
    pub(crate) fn is_past_tuning(&self) -> bool {
        matches!(self.phase, SearchPhase::Searching(_) | SearchPhase::Jumping(_))
    }

    #[inline]
    pub(crate) fn local_mut(&mut self) -> &mut State {
        &mut self.local
    }
}

impl<State> SearchPhase<State> {
    fn waiting(start: &[f64]) -> Self {
        Self::Waiting(Box::new(Logbook { start: start.to_vec(), ..Logbook::default() }))
    }
}

impl<K: Kernel<Point = Vec<f64>, State: Clone>> ModeJumping<K> {
    fn pool_locally(
        &self,
        chains: &mut [&mut ModeJumpingState<K::State>],
        warmup: Warmup,
    ) -> Result<Tuning> {
        let mut locals: Vec<_> = chains.iter_mut().map(|chain| chain.local_mut()).collect();
        self.local.pool(&mut locals, warmup)
    }
}

/// Empties the logbooks of a round of so many `steps`, and returns the atlas that they make. `None`
/// unless every chain has one with some draws.
fn open_atlas<State: Clone>(
    chains: &mut [&mut ModeJumpingState<State>],
    steps: usize,
    is_wanted: bool,
) -> Option<Atlas<State>> {
    let (mut recent, mut start, mut cost) = (Vec::new(), None, 0.0);
    for chain in chains.iter_mut() {
        let SearchPhase::Waiting(book) = &mut chain.phase else { continue };
        let each_step = mem::take(&mut book.recent_evaluations) as f64 / steps as f64;
        cost += book.evaluations as f64 + DEFAULT_RUN.1 * each_step;
        recent.extend(Some(mem::take(&mut book.recent)).filter(|draws| !draws.is_empty()));
        start.get_or_insert_with(|| book.start.clone());
    }
    let budget = BUDGET * cost / chains.len() as f64 * chains.len().max(DEFAULT_RUN.0) as f64;
    let start = start.filter(|_| is_wanted && recent.len() == chains.len())?;
    Some(Atlas::new(recent, start, budget))
}

/// Merges the chains' work, and returns the atlas. `None` if they are not searching.
fn collect<State: Clone>(chains: &mut [&mut ModeJumpingState<State>]) -> Option<Atlas<State>> {
    let mut copies = Vec::new();
    for chain in chains.iter_mut() {
        if let SearchPhase::Searching(_) = chain.phase
            && let SearchPhase::Searching(work) = mem::replace(&mut chain.phase, SearchPhase::Local)
        {
            copies.push(work);
        }
    }
    if copies.len() < chains.len() || copies.iter().any(|work| work.share.is_some()) {
        return None;
    }
    let mut copies = copies.into_iter().map(|work| work.atlas);
    let mut atlas = copies.next()?;
    if !atlas.is_done() {
        atlas.merge(copies.collect());
    }
    Some(atlas)
}

fn assign<State: Clone>(
    chains: &mut [&mut ModeJumpingState<State>],
    atlas: Atlas<State>,
    is_last: bool,
) {
    let of = if is_last { 1 } else { chains.len() };
    let (blank, mut first) = (atlas.blank_copy(), Some(atlas));
    for (number, chain) in chains.iter_mut().enumerate() {
        let atlas = first.take().unwrap_or_else(|| blank.clone());
        let share = (number < of).then_some(Share { number, of });
        chain.phase = SearchPhase::Searching(Box::new(Assignment { atlas, share, is_last }));
    }
}

/// Puts the chains in the modes that the search has found.
fn seat<State: Clone>(
    chains: &mut [&mut ModeJumpingState<State>],
    atlas: Atlas<State>,
) -> Result<()> {
    chains.iter_mut().for_each(|chain| chain.has_panicked = atlas.has_panicked());
    let (modes, weights): (Vec<_>, Vec<_>) = atlas.conclude(chains.len())?.into_iter().unzip();
    if modes.is_empty() {
        return Ok(());
    }
    let bytes: f64 = modes.iter().map(|mode| mode.bytes).sum();
    memory::check("jumping between modes", bytes * chains.len() as f64)?;
    // A chain starts in each of the modes that are hardest to reach, so that R-hat sees it if jumps
    // there are too rare.
    let mut seats: Vec<usize> = (0..modes.len()).filter(|&k| weights[k] > NOTABLE).collect();
    seats[1..].sort_by(|&a, &b| modes[a].overlap.total_cmp(&modes[b].overlap));
    let frames = modes.iter().map(|mode| mode.basin.frame.clone()).collect();
    let destinations = Arc::new(Destinations::new(frames, weights));
    for (number, chain) in chains.iter_mut().enumerate() {
        let (label, turn) = (seats[number % seats.len()], number / seats.len());
        let states = modes.iter().map(|mode| mode.states[turn % mode.states.len()].clone());
        let parked: Vec<State> = states.collect();
        chain.local = parked[label].clone();
        chain.has_moved = modes.len() == 1;
        if modes.len() > 1 {
            let jumper = Jumper::new(Arc::clone(&destinations), parked, label);
            chain.phase = SearchPhase::Jumping(Box::new(jumper));
        }
    }
    Ok(())
}

impl<K: Kernel<Point = Vec<f64>, State: Clone>> Kernel for ModeJumping<K> {
    type Point = Vec<f64>;
    type State = ModeJumpingState<K::State>;

    #[inline]
    fn point(chain: &Self::State) -> &Vec<f64> {
        K::point(chain.local())
    }

    #[inline]
    fn log_density(chain: &Self::State) -> f64 {
        match &chain.phase {
            SearchPhase::Jumping(jumper) => K::log_density(chain.local()) - jumper.log_label(),
            _ => K::log_density(chain.local()),
        }
    }

    fn coordinates(chain: &Self::State) -> Option<&[f64]> {
        K::coordinates(chain.local())
    }

    fn pool(&self, chains: &mut [&mut Self::State], warmup: Warmup) -> Result<Tuning> {
        let steps = chains.iter_mut().map(|chain| mem::take(&mut chain.round)).max().unwrap_or(0);
        // The next round is at most a quarter longer than this one.
        let is_last = warmup.remaining <= 2 * steps;
        let (tuning, atlas) = match chains.first().map(|chain| &chain.phase) {
            Some(SearchPhase::Jumping(_)) => return Ok(Tuning::Settled),
            Some(SearchPhase::Searching(work)) if !work.is_last => {
                (Tuning::Settled, collect(chains))
            }
            Some(SearchPhase::Searching(_)) => {
                (self.pool_locally(chains, warmup)?, collect(chains))
            }
            _ => {
                let tuning = self.pool_locally(chains, warmup)?;
                let is_due = tuning == Tuning::Settled || (is_last && warmup.done >= LEAST_WARMUP);
                (tuning, open_atlas(chains, steps, is_due && warmup.remaining > 0))
            }
        };
        match atlas {
            Some(atlas) if atlas.is_done() => seat(chains, atlas).map(|()| tuning),
            Some(atlas) => {
                assign(chains, atlas, is_last);
                Ok(Tuning::Learning)
            }
            None => Ok(tuning),
        }
    }

    fn retune(&self, chains: &mut [&mut Self::State]) -> bool {
        // The chains' states are tuned to different modes, and pooling them would spoil that.
        if chains.iter().any(|chain| matches!(chain.phase, SearchPhase::Jumping(_))) {
            return false;
        }
        let mut locals: Vec<_> = chains.iter_mut().map(|chain| chain.local_mut()).collect();
        let retunes = self.local.retune(&mut locals);
        // A run may have stalled because a chain has strayed into another mode.
        for chain in chains.iter_mut().filter(|_| retunes && self.searches != Some(false)) {
            chain.phase = SearchPhase::waiting(K::point(&chain.local));
        }
        retunes
    }

    fn describe(&self, chain: &Self::State) -> Option<String> {
        let modes = match &chain.phase {
            SearchPhase::Jumping(jumper) => {
                let weights = jumper.modes.weights.iter().map(|weight| format!("{weight:.3}"));
                let weights: Vec<String> = weights.collect();
                let (count, weights) = (weights.len(), Abridged(&weights));
                Some(format!("Jumps between {count} modes, of weights about {weights}."))
            }
            SearchPhase::Waiting(_) | SearchPhase::Searching(_) => {
                Some("Warm-up was too short for a search for other modes.".to_owned())
            }
            SearchPhase::Local => (chain.has_moved)
                .then(|| "Chains were moved out of a place of negligible mass.".to_owned()),
        };
        let panic =
            "The density panicked far from the mass, so the search for modes went less far.";
        let panic = chain.has_panicked.then(|| panic.to_owned());
        let sentences = [self.local.describe(chain.local()), modes, panic];
        sentences.into_iter().flatten().reduce(|text, next| format!("{text} {next}"))
    }
}

impl<T, K: LocalKernel<T>> KernelOn<T> for ModeJumping<K> {
    fn start(&self, target: &T, point: Vec<f64>, report: &mut Report) -> Result<Self::State> {
        let phase = match self.searches {
            Some(false) => SearchPhase::Local,
            _ => {
                // A round's draws, and the copy of all chains' that the first atlas holds.
                report.reserve(256.0 * 8.0 * point.len() as f64);
                SearchPhase::waiting(&point)
            }
        };
        let local = self.local.start(target, point, report)?;
        Ok(ModeJumpingState { local, phase, round: 0, has_moved: false, has_panicked: false })
    }

    #[inline]
    fn step(
        &self,
        target: &T,
        chain: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        match &mut chain.phase {
            SearchPhase::Jumping(jumper) => {
                jumper.step((&self.local, target), &mut chain.local, rng, report)
            }
            _ => self.local.step(target, &mut chain.local, rng, report),
        }
    }

    fn tune(
        &self,
        target: &T,
        chain: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        chain.round += 1;
        let local = &mut chain.local;
        match &mut chain.phase {
            SearchPhase::Waiting(book) => {
                let before = report.tally.evaluations;
                self.local.tune(target, local, rng, report)?;
                let cost = report.tally.evaluations - before;
                book.steps += 1;
                book.evaluations += cost;
                book.recent_evaluations += cost;
                if book.steps.is_multiple_of(spacing(book.steps)) && book.recent.len() < 128 {
                    let (point, level) = (K::point(local).clone(), K::log_density(local));
                    book.recent.push(Visit { point, level });
                }
                Ok(())
            }
            SearchPhase::Searching(work) => {
                let Assignment { atlas, share, is_last } = &mut **work;
                if let Some(share) = share.take() {
                    Terrain::of::<K, T, _>(target, |terrain| {
                        atlas.work(share, &self.local, terrain, rng, report)?;
                        while *is_last && !atlas.is_done() {
                            atlas.merge(Vec::new());
                            atlas.work(Share::WHOLE, &self.local, terrain, rng, report)?;
                        }
                        Result::<()>::Ok(())
                    })?;
                }
                // A kernel that is tuned has nothing to gain from more steps.
                if *is_last { self.local.tune(target, local, rng, report) } else { Ok(()) }
            }
            SearchPhase::Local => self.local.tune(target, local, rng, report),
            SearchPhase::Jumping(jumper) => jumper.step((&self.local, target), local, rng, report),
        }
    }

    fn move_to(
        &self,
        target: &T,
        chain: &mut Self::State,
        point: &Vec<f64>,
        report: &mut Report,
    ) -> Result<()> {
        // The modes of a target that keeps changing would be gone by the time they were found. Jumps
        // that are already set up are exact for any target.
        match &mut chain.phase {
            SearchPhase::Jumping(jumper) => jumper.forget_label(),
            phase => *phase = SearchPhase::Local,
        }
        self.local.move_to(target, chain.local_mut(), point, report)
    }

    fn spread(
        &self,
        target: &T,
        chain: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        self.local.spread(target, chain.local_mut(), rng, report)
    }

    fn identify(&self, target: &T, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        self.local.identify(target, point, identity)?;
        identity.option("search_for_modes", self.searches);
        Ok(())
    }

    #[inline]
    fn step_all<Outer>(
        &self,
        target: &T,
        chains: &mut [Chain<Outer>],
        inner: impl Fn(&mut Outer) -> &mut Self::State + Copy,
    ) -> Result<()> {
        let jumps = |chain: &mut Chain<Outer>| {
            matches!(inner(&mut chain.state).phase, SearchPhase::Jumping(_))
        };
        if chains.iter_mut().any(jumps) {
            return chains.iter_mut().try_for_each(|Chain { state, rng, report }| {
                self.step(target, inner(state), rng, report)
            });
        }
        self.local.step_all(target, chains, move |outer| inner(outer).local_mut())
    }
}

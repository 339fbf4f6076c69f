//! The kernel that wraps another, to run it in learnt coordinates.
//!
//! The inner kernel's warm-up is the pilot. The first chain then probes the density for a round, while
//! the others wait, and the inner kernel starts again in the new coordinates. If the pilot has settled
//! quickly, the probes stop at once unless they find a scale that may have a neck.

use std::cell::RefCell;
use std::mem;
use std::sync::Arc;

use rand::RngExt;

use super::lessons::{Lessons, PilotProgress};
use super::pilot::PilotRecord;
use crate::error::{Error, Result};
use crate::samplers::adapt::depth;
use crate::samplers::auto::modes::{LocalKernel, ModeJumping, ModeJumpingState, hidden_mode};
use crate::samplers::core::{
    Chain, ChainRng, Identity, Kernel, KernelOn, Report, Tuning, Warmup, common_dimension, far_away,
};
use crate::samplers::transport::{Brief, PulledBack, TransportMap, Workspace, learn};
use crate::support::memory;

/// One step in this many looks behind a wall. Chosen by hand, to add about a tenth to the cost.
const STEPS_A_LOOK: u32 = 8;

/// It looks up to this many times as far behind as the chain is before it, for support beyond a gap.
const FURTHEST_LOOK: f64 = 100.0;

/// Before a map is adopted, scouts look for modes that it would hide. They get this many evaluations,
/// which found a mirrored mode in six dimensions in 119 runs of 120, up to the dimension beyond which
/// their Hessians would take long.
const SCOUTING_BY_GRADIENT: f64 = 1_000.0;
const SCOUTING_BY_VALUE: f64 = 5_000.0;
const SCOUTED_DIMENSIONS: usize = 128;

/// A run of the usual length can miss the thin tail of a scale, unless its draws are nearly independent.
/// They are not under tangled drivers, nor without a gradient, so a step is then this many moves. That
/// brought the effective draws of a hierarchy from about 1,500 of 4,000 to over 3,000.
const TAIL_MOVES: usize = 3;

pub(crate) struct Reparameterised<K>(pub ModeJumping<K>);

/// One chain of an [`Auto`](crate::samplers::Auto).
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ReparameterisedState<State> {
    inner: ModeJumpingState<State>,
    mapped: Option<Box<MappedPoint>>,
    pilot: PilotRecord,
    stage: LearningStage,
    lessons: Lessons,
    /// What the inner kernel's tuning has cost since it began.
    evaluations: u64,
    /// A likely point that the map cuts off. A chain starts there in the next coordinates, since none
    /// might cross a gap by itself.
    behind_a_wall: Option<Vec<f64>>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum LearningStage {
    Piloting,
    /// This chain is to learn from these points, while the others wait.
    Probing(Vec<(f64, Vec<f64>)>),
    Waiting,
    /// What the first chain has learnt, and then what each is to take up.
    Learnt(NewCoordinates),
    Adopting(NewCoordinates),
    /// Something else moves the chain or changes its target, so there is nothing to learn.
    Fixed,
}

/// The outcome of a lesson.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct NewCoordinates {
    map: Arc<TransportMap>,
    /// A good point in them, for a chain whose own is not.
    typical: Vec<f64>,
    /// Whether that is the top of another mode, where the second chain is to go.
    is_another_mode: bool,
}

/// A chain's map, with where it takes the inner kernel's point.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct MappedPoint {
    map: Arc<TransportMap>,
    learnt: Vec<f64>,
    natural: Vec<f64>,
    log_jacobian: f64,
    /// The moves of the inner kernel that make one step.
    moves: usize,
    #[cfg_attr(feature = "serde", serde(skip))]
    work: Workspace,
}

impl MappedPoint {
    fn follow(&mut self, learnt: &Vec<f64>) {
        if *learnt != self.learnt {
            self.learnt.clone_from(learnt);
            self.log_jacobian = self.map.forward(learnt, &mut self.work);
            mem::swap(&mut self.natural, &mut self.work.natural);
        }
    }
}

/// Does `work` on the target in the coordinates of a chain.
#[inline]
fn pulled_back<T, R>(
    target: &T,
    mapped: &mut Option<Box<MappedPoint>>,
    work: impl FnOnce(&PulledBack<'_, T>) -> R,
) -> R {
    let parts = mapped.as_deref_mut().map(|mapped| (&*mapped.map, RefCell::new(&mut mapped.work)));
    work(&PulledBack::new(target, parts))
}

impl<K: Kernel<Point = Vec<f64>, State: Clone>> Reparameterised<K> {
    #[inline]
    fn follow(chain: &mut ReparameterisedState<K::State>) {
        if let Some(mapped) = &mut chain.mapped {
            mapped.follow(ModeJumping::<K>::point(&chain.inner));
        }
    }

    /// Follows a move of the inner kernel, and keeps the point for a lesson if it is due.
    #[inline]
    fn record(chain: &mut ReparameterisedState<K::State>) {
        Self::follow(chain);
        if !matches!(chain.stage, LearningStage::Fixed) && chain.pilot.is_due() {
            let (point, log_density) = (Self::point(chain).clone(), Self::log_density(chain));
            chain.pilot.push(point, log_density);
        }
    }

    /// Ends a step. Mass that rounds onto a wall is lost, and so would be any behind it: a wall is only
    /// known from probes, so a find there counts as the divergences that it stands for.
    #[inline]
    fn mind_walls<T>(
        target: &T,
        chain: &mut ReparameterisedState<K::State>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) where
        K: LocalKernel<T>,
    {
        let Some(MappedPoint { map, natural, .. }) = chain.mapped.as_deref() else { return };
        report.tally.at_edge += u64::from(map.walls().any(|wall| wall.is_at_edge(natural)));
        if map.walls().next().is_some() && rng.random_ratio(1, STEPS_A_LOOK) {
            let walls = Vec::from_iter(map.walls());
            let (mut image, mut gradient) = (natural.clone(), vec![0.0; natural.len()]);
            let wall = walls[rng.random_range(0..walls.len())];
            wall.reflect(&mut image, FURTHEST_LOOK.powf(rng.random::<f64>().powi(2)));
            report.tally.evaluations += 1;
            let level =
                far_away(&|x, gradient| K::evaluate(target, x, gradient), &image, &mut gradient);
            if image != *natural && level.is_some_and(f64::is_finite) {
                report.tally.divergences += u64::from(STEPS_A_LOOK) * walls.len() as u64;
                chain.lessons.has_false_wall = true;
                if level > Some(Self::log_density(chain) - depth(image.len())) {
                    chain.behind_a_wall = Some(image);
                }
            }
        }
    }

    /// A map is fitted to one mode, and may put another out of reach. There is then no map.
    fn lesson<T>(
        &self,
        target: &T,
        pilot: &[(f64, Vec<f64>)],
        Lessons { has_gradient, has_false_wall, seems_easy, .. }: Lessons,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<NewCoordinates>
    where
        K: LocalKernel<T>,
    {
        let density = &|x: &[f64], gradient: &mut [f64]| K::evaluate(target, x, gradient);
        let points = pilot.iter().map(|(_, point)| point.clone()).collect();
        let brief = Brief { has_gradient, trusts_walls: !has_false_wall, seems_easy };
        let (map, typical) = learn(density, brief, points, report)?;
        let scouts = self.0.searches != Some(false)
            && !map.is_identity()
            && typical.len() <= SCOUTED_DIMENSIONS;
        let budget = if has_gradient { SCOUTING_BY_GRADIENT } else { SCOUTING_BY_VALUE };
        if scouts
            && let Some(top) =
                hidden_mode::<K, T>(target, pilot, budget, (&map, &typical), rng, report)?
        {
            return Ok(NewCoordinates { map: Arc::default(), typical: top, is_another_mode: true });
        }
        Ok(NewCoordinates { map: map.into(), typical, is_another_mode: false })
    }

    /// Starts the inner kernel afresh in the coordinates of `map`, where the chain is if it can.
    fn adopt<T>(
        &self,
        target: &T,
        chain: &mut ReparameterisedState<K::State>,
        NewCoordinates { map, typical, is_another_mode }: NewCoordinates,
        report: &mut Report,
    ) -> Result<()>
    where
        K: for<'a> LocalKernel<PulledBack<'a, T>>,
    {
        let is_slow = !chain.lessons.has_gradient && map.has_skewed_driver();
        let moves = if is_slow || map.has_tangled_drivers() { TAIL_MOVES } else { 1 };
        let is_sent = is_another_mode && report.chain == 1;
        let behind = chain.behind_a_wall.take();
        let own = behind.as_ref().unwrap_or(Self::point(chain));
        let point = if is_sent { typical.clone() } else { map.invert(own) };
        let mut mapped = (!map.is_identity())
            .then(|| MappedPoint { map, moves, ..MappedPoint::default() }.into());
        chain.inner =
            pulled_back(target, &mut mapped, |target| match self.0.start(target, point, report) {
                Err(Error::InvalidStart { .. } | Error::InvalidValue { .. }) => {
                    self.0.start(target, typical, report)
                }
                started => started,
            })?;
        (chain.mapped, chain.pilot, chain.evaluations) =
            (mapped, PilotRecord::new(report.chain), 0);
        Self::follow(chain);
        Ok(())
    }
}

impl<K: Kernel<Point = Vec<f64>, State: Clone>> Kernel for Reparameterised<K> {
    type Point = Vec<f64>;
    type State = ReparameterisedState<K::State>;

    #[inline]
    fn point(chain: &Self::State) -> &Vec<f64> {
        chain
            .mapped
            .as_ref()
            .map_or_else(|| ModeJumping::<K>::point(&chain.inner), |mapped| &mapped.natural)
    }

    #[inline]
    fn log_density(chain: &Self::State) -> f64 {
        ModeJumping::<K>::log_density(&chain.inner)
            - chain.mapped.as_ref().map_or(0.0, |mapped| mapped.log_jacobian)
    }

    fn coordinates(chain: &Self::State) -> Option<&[f64]> {
        Some(Self::point(chain))
    }

    fn pool(&self, chains: &mut [&mut Self::State], warmup: Warmup) -> Result<Tuning> {
        let Some(first) = chains.first() else { return Ok(Tuning::Settled) };
        let (lessons, has_map) = (first.lessons, first.mapped.is_some());
        if let LearningStage::Learnt(new) = first.stage.clone() {
            // Each chain has a tape, and a checkpoint gives each a copy of the map.
            memory::check("learning coordinates", chains.len() as f64 * new.map.bytes())?;
            let (mut lessons, mut stage) =
                (lessons.after(new.is_another_mode), LearningStage::Piloting);
            if has_map || !new.map.is_identity() || new.is_another_mode {
                (lessons.began, stage) = (warmup.done, LearningStage::Adopting(new));
            }
            chains
                .iter_mut()
                .for_each(|chain| (chain.lessons, chain.stage) = (lessons, stage.clone()));
            return Ok(Tuning::Learning);
        }

        let mut inner: Vec<_> = chains.iter_mut().map(|chain| &mut chain.inner).collect();
        let tuning = self.0.pool(
            &mut inner,
            Warmup { done: warmup.done.saturating_sub(lessons.began), ..warmup },
        )?;
        chains.iter_mut().for_each(|chain| Self::follow(chain));

        if chains.iter().any(|chain| !matches!(chain.stage, LearningStage::Piloting)) {
            return Ok(tuning);
        }
        let pilots = || chains.iter().map(|chain| &chain.pilot);
        let progress = PilotProgress {
            tuning: if chains[0].inner.is_past_tuning() { Tuning::Settled } else { tuning },
            dimension: common_dimension(chains.iter().map(|chain| Self::point(chain).len()))?,
            chains: chains.len(),
            evaluations: chains.iter().map(|chain| chain.evaluations).sum(),
            has_map,
            is_climbing: PilotRecord::are_climbing(pilots()),
        };
        let is_due = lessons.is_due(warmup, &progress);
        let points = if is_due { PilotRecord::merge(pilots()) } else { Vec::new() };
        if points.is_empty() {
            return Ok(tuning);
        }
        chains.iter_mut().for_each(|chain| chain.stage = LearningStage::Waiting);
        chains[0].lessons = lessons.beginning(&progress);
        chains[0].stage = LearningStage::Probing(points);
        Ok(Tuning::Learning)
    }

    fn retune(&self, chains: &mut [&mut Self::State]) -> bool {
        let Some(Self::State { lessons, stage, .. }) = chains.first() else { return false };
        let has_false_wall = chains.iter().any(|chain| chain.lessons.has_false_wall);
        let is_overdue =
            matches!(stage, LearningStage::Piloting) && (has_false_wall || !lessons.has_stalled);
        let lessons =
            Lessons { began: 0, has_stalled: true, is_overdue, has_false_wall, ..*lessons };
        chains.iter_mut().for_each(|chain| (chain.lessons, chain.evaluations) = (lessons, 0));
        let behind = chains.iter_mut().filter_map(|chain| chain.behind_a_wall.take()).last();
        if let [_, .., last] = chains {
            last.behind_a_wall = behind;
        }
        let mut inner: Vec<_> = chains.iter_mut().map(|chain| &mut chain.inner).collect();
        self.0.retune(&mut inner) | is_overdue
    }

    fn describe(&self, chain: &Self::State) -> Option<String> {
        let map = chain.mapped.as_ref().map(|mapped| mapped.map.to_string());
        self.0.describe(&chain.inner).into_iter().chain(map).reduce(|moves, map| moves + " " + &map)
    }
}

impl<T, K> KernelOn<T> for Reparameterised<K>
where
    K: Kernel<Point = Vec<f64>, State: Clone>
        + LocalKernel<T>
        + for<'a> LocalKernel<PulledBack<'a, T>>,
{
    fn start(&self, target: &T, point: Vec<f64>, report: &mut Report) -> Result<Self::State> {
        report.reserve(PilotRecord::peak_bytes(report.chain, point.len()));
        Ok(ReparameterisedState {
            inner: self.0.start(&PulledBack::new(target, None), point, report)?,
            mapped: None,
            pilot: PilotRecord::new(report.chain),
            stage: LearningStage::Piloting,
            lessons: Lessons {
                has_gradient: <K as LocalKernel<T>>::HAS_GRADIENT,
                ..Lessons::default()
            },
            evaluations: 0,
            behind_a_wall: None,
        })
    }

    #[inline]
    fn step(
        &self,
        target: &T,
        chain: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let ReparameterisedState { inner, mapped, .. } = chain;
        for _ in 0..mapped.as_ref().map_or(1, |mapped| mapped.moves) {
            pulled_back(target, mapped, |target| self.0.step(target, inner, rng, report))?;
        }
        Self::record(chain);
        Self::mind_walls(target, chain, rng, report);
        Ok(())
    }

    fn tune(
        &self,
        target: &T,
        chain: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        match &mut chain.stage {
            LearningStage::Waiting | LearningStage::Learnt(..) => return Ok(()),
            LearningStage::Probing(pilot) => {
                chain.stage = LearningStage::Learnt(self.lesson(
                    target,
                    pilot,
                    chain.lessons,
                    rng,
                    report,
                )?);
                return Ok(());
            }
            LearningStage::Adopting(new) => {
                let new = new.clone();
                self.adopt(target, chain, new, report)?;
                chain.stage = LearningStage::Piloting;
            }
            LearningStage::Piloting | LearningStage::Fixed => {}
        }
        let (before, is_search) = (report.tally.evaluations, chain.inner.is_past_tuning());
        let ReparameterisedState { inner, mapped, .. } = chain;
        pulled_back(target, mapped, |target| self.0.tune(target, inner, rng, report))?;
        Self::record(chain);
        chain.evaluations += if is_search { 0 } else { report.tally.evaluations - before };
        Ok(())
    }

    fn move_to(
        &self,
        target: &T,
        chain: &mut Self::State,
        point: &Vec<f64>,
        report: &mut Report,
    ) -> Result<()> {
        chain.stage = LearningStage::Fixed;
        Error::check_length("the point", Self::point(chain).len(), point.len())?;
        let mut learnt = chain.mapped.as_ref().map(|mapped| mapped.map.invert(point));
        // A map holds for any target, unless a wall has moved.
        if learnt.take_if(|learnt| learnt.iter().any(|z| !z.is_finite())).is_some() {
            chain.inner = self.0.start(&PulledBack::new(target, None), point.clone(), report)?;
            chain.mapped = None;
        }
        let ReparameterisedState { inner, mapped, .. } = chain;
        pulled_back(target, mapped, |target| {
            self.0.move_to(target, inner, learnt.as_ref().unwrap_or(point), report)
        })?;
        Self::follow(chain);
        Ok(())
    }

    fn spread(
        &self,
        target: &T,
        chain: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let ReparameterisedState { inner, mapped, .. } = chain;
        pulled_back(target, mapped, |target| self.0.spread(target, inner, rng, report))?;
        Self::follow(chain);
        Ok(())
    }

    fn identify(&self, target: &T, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        self.0.identify(&PulledBack::new(target, None), point, identity)
    }

    #[inline]
    fn step_all<Outer>(
        &self,
        target: &T,
        chains: &mut [Chain<Outer>],
        inner: impl Fn(&mut Outer) -> &mut Self::State + Copy,
    ) -> Result<()> {
        let map_of = |chain: &mut Chain<Outer>| {
            inner(&mut chain.state).mapped.as_ref().map(|mapped| Arc::as_ptr(&mapped.map))
        };
        let Some(first) = chains.first_mut().map(map_of) else { return Ok(()) };
        // A checkpoint gives each chain its own copy of the map.
        if chains.iter_mut().any(|chain| map_of(chain) != first) {
            let mut chains = chains.iter_mut();
            return chains.try_for_each(|Chain { state, rng, report }| {
                self.step(target, inner(state), rng, report)
            });
        }
        let mut lent = inner(&mut chains[0].state).mapped.take();
        let moves = lent.as_ref().map_or(1, |mapped| mapped.moves);
        let outcome = pulled_back(target, &mut lent, |target| {
            (0..moves).try_for_each(|_| {
                self.0.step_all(target, chains, move |outer| &mut inner(outer).inner)
            })
        });
        inner(&mut chains[0].state).mapped = lent;
        outcome?;
        for Chain { state, rng, report } in chains {
            Self::record(inner(state));
            Self::mind_walls(target, inner(state), rng, report);
        }
        Ok(())
    }
}

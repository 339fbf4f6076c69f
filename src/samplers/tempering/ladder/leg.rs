//! One chain's replicas from the target to one reference, their moves and their swaps.

use std::{fmt, mem};

use super::coldest::Coldest;
use super::spacing::{Ladder, Spacing};
use crate::draws::Tally;
use crate::error::{Error, Result};
use crate::samplers::core::{ChainRng, Report, Sampler, Tuning, Warmup};
use crate::support::memory;

/// Warm-up ends once each chain has made this many round trips on an even ladder, on average. Chosen
/// by hand.
const ROUND_TRIPS: usize = 10;

/// After this many steps the ladder stays as it is, and after twice as many warm-up ends.
const PATIENCE: usize = 10_000;

/// The densities q exp(β V), from a reference q at β = 0 to the target at β = 1.
pub(crate) trait TemperedPath {
    type Point: Clone;
    type State: Clone;

    fn sampler(&self, beta: f64) -> impl Sampler<Point = Self::Point, State = Self::State>;

    /// V at `point`.
    fn log_ratio(&self, point: &Self::Point, report: &mut Report) -> Result<f64>;

    /// Moves `point` to an exact draw of the reference and returns V there, if it can.
    fn draw(&self, _: &mut Self::Point, _: &mut ChainRng, _: &mut Report) -> Result<Option<f64>> {
        Ok(None)
    }
}

/// A point, which swaps carry from rung to rung.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Replica<X> {
    point: X,
    log_ratio: f64,
    /// Whether it has been at the reference since it was last at the target.
    is_returning: bool,
}

/// A temperature other than the target's.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Rung<X, State> {
    beta: f64,
    replica: Replica<X>,
    /// The inner sampler's chain, from the first time that it is needed.
    state: Option<State>,
    /// Whether the point or the density has changed since that chain last moved.
    is_stale: bool,
    /// Whether it has tuned since the chains were last pooled.
    has_tuned: bool,
    /// The sum of the chances that a swap with the next colder rung was refused.
    refusals: f64,
}

/// The rungs between the target and one reference, from the coldest.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct LadderLeg<X, State> {
    rungs: Vec<Rung<X, State>>,
    spacing: Spacing,
    /// The first gap that the next sweep tries to swap across: 0 and 1 in turn.
    parity: usize,
    /// What warm-up has done since the temperatures last changed.
    steps: usize,
    round_trips: usize,
}

impl<X: Clone, State: Clone> LadderLeg<X, State> {
    /// A first guess at the temperatures, with every replica at `point`.
    pub fn new(spacing: Spacing, point: &X) -> Self {
        let rung = |&beta: &f64| Rung {
            beta,
            replica: Replica { point: point.clone(), log_ratio: 0.0, is_returning: false },
            state: None,
            is_stale: true,
            has_tuned: false,
            refusals: 0.0,
        };
        let rungs = spacing.first().iter().map(rung).collect();
        Self { rungs, spacing, parity: 0, steps: 0, round_trips: 0 }
    }

    /// The number of temperatures besides the target's.
    pub fn len(&self) -> usize {
        self.rungs.len()
    }

    pub fn point(&self, rung: usize) -> &X {
        &self.rungs[rung].replica.point
    }

    /// Must follow any change to the reference.
    pub fn refresh(&mut self) {
        self.rungs.iter_mut().for_each(|rung| rung.is_stale = true);
    }

    /// Moves every replica at its own temperature, and tries to swap across every other gap. Taking odd
    /// and even gaps in turn keeps a replica going one way until a swap is refused.
    #[inline]
    pub fn sweep(
        &mut self,
        path: &impl TemperedPath<Point = X, State = State>,
        coldest: &mut Coldest<X, State>,
        tunes: bool,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        // What a sampler meets at another temperature, such as a divergence, says nothing of the draws.
        let own = mem::take(&mut report.tally);
        let explored =
            self.rungs.iter_mut().try_for_each(|rung| rung.explore(path, tunes, rng, report));
        let hot = mem::replace(&mut report.tally, own);
        let Tally { evaluations, nans, first_nan, .. } = &mut report.tally;
        (*evaluations, *nans) = (*evaluations + hot.evaluations, *nans + hot.nans);
        *first_nan = first_nan.take().or(hot.first_nan);
        explored?;

        let mut colder = (1.0, path.log_ratio(&coldest.point, report)?);
        for gap in 0..self.rungs.len() {
            let (above, [rung, ..]) = self.rungs.split_at_mut(gap) else { break };
            let log_odds = (colder.0 - rung.beta) * (rung.replica.log_ratio - colder.1);
            colder = (rung.beta, rung.replica.log_ratio);
            if tunes {
                rung.refusals -= log_odds.min(0.0).exp_m1();
            }
            if gap % 2 != self.parity || !report.accept(log_odds, rng) {
                continue;
            }
            rung.is_stale = true;
            if let Some(above) = above.last_mut() {
                mem::swap(&mut above.replica, &mut rung.replica);
                above.is_stale = true;
                continue;
            }
            mem::swap(&mut coldest.point, &mut rung.replica.point);
            coldest.is_swapped = true;
            if mem::take(&mut rung.replica.is_returning) {
                report.note("round_trip", 1.0);
                self.round_trips += usize::from(tunes);
            }
        }
        self.parity = (self.parity + 1) % self.rungs.len().min(2);
        self.steps += usize::from(tunes);
        Ok(())
    }

    /// Pools the inner sampler at each temperature, and evens out the ladder that the `legs` share. It
    /// has settled once that is even and has carried enough round trips. A replica takes so many `bytes`.
    pub fn pool(
        legs: &mut [&mut Self],
        path: &impl TemperedPath<Point = X, State = State>,
        bytes: f64,
        warmup: Warmup,
    ) -> Result<Tuning> {
        Self::pool_rungs(legs, path, warmup)?;
        let (steps, spacing) = (legs[0].steps, legs[0].spacing);
        let refused = |gap: usize| {
            let sum: f64 = legs.iter().map(|leg| leg.rungs[gap].refusals).sum();
            sum / (steps * legs.len()).max(1) as f64
        };
        let betas: Vec<_> = [1.0].into_iter().chain(legs[0].rungs.iter().map(|r| r.beta)).collect();
        let ladder =
            Ladder { betas: &betas, refused: (0..legs[0].len()).map(refused).collect(), spacing };
        if Self::may_change(warmup) && !ladder.is_even() {
            let betas = ladder.respaced()?;
            memory::check("the ladders", bytes * (legs.len() * betas.len()) as f64)?;
            legs.iter_mut().for_each(|leg| leg.respace(&betas[1..]));
            return Ok(Tuning::Learning);
        }
        let round_trips: usize = legs.iter().map(|leg| leg.round_trips).sum();
        let is_overdue = warmup.done >= 2 * PATIENCE;
        if is_overdue && round_trips == 0 && spacing == Spacing::Geometric {
            let reason = format!(
                "no chain made a round trip of it in {steps} steps; give a prior or a reach that is closer to the target"
            );
            return Err(Error::Undetermined { what: "a ladder of temperatures", reason });
        }
        let is_settled = is_overdue || round_trips >= ROUND_TRIPS * legs.len();
        Ok(if is_settled { Tuning::Settled } else { Tuning::Learning })
    }

    pub fn pool_rungs(
        legs: &mut [&mut Self],
        path: &impl TemperedPath<Point = X, State = State>,
        warmup: Warmup,
    ) -> Result<()> {
        for index in 0..legs[0].len() {
            let sampler = path.sampler(legs[0].rungs[index].beta);
            let rungs = legs.iter_mut().map(|leg| &mut leg.rungs[index]);
            let mut states: Vec<_> = rungs
                .filter_map(|rung| rung.state.as_mut().filter(|_| mem::take(&mut rung.has_tuned)))
                .collect();
            if !states.is_empty() {
                sampler.pool(&mut states, warmup)?;
            }
        }
        Ok(())
    }

    /// Late changes would leave the replicas no time to settle.
    pub fn may_change(warmup: Warmup) -> bool {
        warmup.done < PATIENCE && warmup.remaining >= warmup.done / 2
    }

    /// Forgets the swaps and round trips so far, which were with another reference.
    pub fn restart(&mut self) {
        (self.steps, self.round_trips) = (0, 0);
        for rung in &mut self.rungs {
            (rung.refusals, rung.is_stale, rung.replica.is_returning) = (0.0, true, false);
        }
    }

    /// Moves to new temperatures, each of which takes over from the nearest colder one, if any.
    fn respace(&mut self, betas: &[f64]) {
        let rung = |&beta: &f64| {
            let colder = self.rungs.partition_point(|old| old.beta >= beta).saturating_sub(1);
            Rung { beta, ..self.rungs[colder].clone() }
        };
        self.rungs = betas.iter().map(rung).collect();
        self.parity = 0;
        self.restart();
    }
}

impl<X: Clone, State> Rung<X, State> {
    #[inline]
    fn explore(
        &mut self,
        path: &impl TemperedPath<Point = X, State = State>,
        tunes: bool,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let Replica { point, log_ratio, is_returning } = &mut self.replica;
        *is_returning |= self.beta == 0.0;
        // Whether a draw is in the support does not depend on the replica, so choosing between the two
        // moves by that is exact.
        if self.beta == 0.0
            && let Some(drawn) = path.draw(point, rng, report)?
        {
            (*log_ratio, self.is_stale) = (drawn, true);
            return Ok(());
        }
        let sampler = path.sampler(self.beta);
        let state = match &mut self.state {
            Some(state) => state,
            none => none.insert(sampler.start(point.clone(), rng, report)?),
        };
        if mem::take(&mut self.is_stale) {
            sampler.move_to(state, point, rng, report)?;
        }
        if tunes { sampler.tune(state, rng, report) } else { sampler.step(state, rng, report) }?;
        point.clone_from(sampler.point(state));
        (*log_ratio, self.has_tuned) = (path.log_ratio(point, report)?, tunes);
        Ok(())
    }
}

impl<X, State> fmt::Display for LadderLeg<X, State> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { steps, round_trips, .. } = self;
        write!(f, "{round_trips} round trips in the last {steps} steps of a chain's warm-up")?;
        f.write_str(if *round_trips == 0 { ", too few to have crossed between modes" } else { "" })
    }
}

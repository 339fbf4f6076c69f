//! The kernel of `Auto::new`: independence, Crank-Nicolson and random-walk moves from one fit.

use super::adapt::ProposalTuner;
use super::proposal::{MoveKind, WhitenedPoint};
use crate::error::Result;
use crate::samplers::core::{
    Chain, ChainRng, Identity, Kernel, KernelOn, MetropolisChain, Position, Report, Tuning, Warmup,
    check_coordinates,
};
use crate::target::TargetDensity;

pub(crate) struct IndependenceKernel;

/// One chain of an [`Auto`](crate::samplers::Auto) without gradients.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct IndependenceState {
    position: Position<Vec<f64>>,
    tuner: ProposalTuner,
    /// The point and the proposal.
    white: [WhitenedPoint; 2],
    proposed_by: MoveKind,
}

impl IndependenceState {
    /// Must follow any change to the fit, or to the position other than by a step.
    fn rewhiten(&mut self) {
        self.tuner.fit.whiten(self.position.point(), &mut self.white[0]);
    }
}

impl MetropolisChain for IndependenceState {
    #[inline]
    fn propose(&mut self, rng: &mut ChainRng) {
        let [from, to] = &mut self.white;
        self.proposed_by = self.tuner.mix.propose(&self.tuner.fit, from, &mut to.point, rng);
        self.tuner.fit.colour(to, self.position.split().1);
    }

    #[inline]
    fn position(&self) -> &Position<Vec<f64>> {
        &self.position
    }

    #[inline]
    fn decide(&mut self, log_density: f64, rng: &mut ChainRng, report: &mut Report) -> f64 {
        let log_hastings =
            self.proposed_by.log_hastings(&self.tuner.fit, &self.white[0], &self.white[1]);
        let log_ratio = log_density - self.position.log_density() + log_hastings;
        if self.position.decide(log_density, log_hastings, rng, report) {
            self.white.swap(0, 1);
        }
        log_ratio
    }
}

impl Kernel for IndependenceKernel {
    type Point = Vec<f64>;
    type State = IndependenceState;

    #[inline]
    fn point(chain: &IndependenceState) -> &Vec<f64> {
        chain.position.point()
    }

    #[inline]
    fn log_density(chain: &IndependenceState) -> f64 {
        chain.position.log_density()
    }

    fn coordinates(chain: &IndependenceState) -> Option<&[f64]> {
        Some(chain.position.point())
    }

    fn pool(&self, chains: &mut [&mut IndependenceState], warmup: Warmup) -> Result<Tuning> {
        let mut tuners: Vec<_> = chains.iter_mut().map(|chain| &mut chain.tuner).collect();
        let tuning = ProposalTuner::pool(&mut tuners, warmup)?;
        chains.iter_mut().for_each(|chain| chain.rewhiten());
        Ok(tuning)
    }

    fn describe(&self, IndependenceState { tuner, .. }: &IndependenceState) -> Option<String> {
        if !tuner.has_fit() {
            return Some("A random walk, since warm-up was too short for a fit.".to_owned());
        }
        let [independent, partial, walks] = tuner.mix.shares.map(|share| 100.0 * share);
        Some(format!(
            "Independent proposals ({independent:.0}%), autoregressive ones ({partial:.0}%) and a \
             random walk ({walks:.0}%), from {}.",
            tuner.fit,
        ))
    }
}

impl<T: TargetDensity<[f64]>> KernelOn<T> for IndependenceKernel {
    fn start(&self, target: &T, point: Vec<f64>, report: &mut Report) -> Result<IndependenceState> {
        check_coordinates(&point, report.chain)?;
        let tuner = ProposalTuner::new(&point, false);
        report.reserve(tuner.peak_bytes());
        let log_density = report.evaluate_start(target, point.as_slice())?;
        Ok(IndependenceState {
            tuner,
            white: [(); 2].map(|()| WhitenedPoint::origin(point.len())),
            position: Position::new(point, log_density),
            proposed_by: MoveKind::Walk,
        })
    }

    #[inline]
    fn step(
        &self,
        target: &T,
        chain: &mut IndependenceState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        chain.step(target, rng, report).map(drop)
    }

    fn tune(
        &self,
        target: &T,
        chain: &mut IndependenceState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        if !chain.tuner.has_fit() {
            let approached = chain.tuner.approach(target, &mut chain.position, rng, report);
            chain.rewhiten();
            return approached;
        }
        let log_ratio = chain.step(target, rng, report)?;
        let ([a, b], point) = (&chain.white, chain.position.point());
        let jump = a.point.iter().zip(&b.point).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        chain.tuner.observe(chain.proposed_by, log_ratio, jump / point.len() as f64, point);
        Ok(())
    }

    fn move_to(
        &self,
        target: &T,
        chain: &mut IndependenceState,
        point: &Vec<f64>,
        report: &mut Report,
    ) -> Result<()> {
        chain.position.restart(target, point, report).map(|()| chain.rewhiten())
    }

    fn spread(
        &self,
        target: &T,
        chain: &mut IndependenceState,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        chain.position.spread(target, rng, report).map(|()| chain.rewhiten())
    }

    fn identify(&self, target: &T, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        identity.locate(point);
        identity.setting("auto");
        identity.evaluate(target, point.as_slice()).map(drop)
    }

    #[inline]
    fn step_all<Outer>(
        &self,
        target: &T,
        chains: &mut [Chain<Outer>],
        inner: impl Fn(&mut Outer) -> &mut IndependenceState + Copy,
    ) -> Result<()> {
        IndependenceState::step_all(target, chains, inner)
    }
}

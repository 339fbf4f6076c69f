//! Where a Metropolis chain is, and where it may go.

use std::array;

use super::jitter::jitter;
use super::report::shown;
use super::{Chain, ChainRng, Report, examine_nan};
use crate::error::{Error, Result};
use crate::target::{DensityError, TargetDensity};

/// A point and a proposal, with their log densities. Accepting swaps their roles, which neither
/// copies nor branches.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Position<X> {
    points: [X; 2],
    log_densities: [f64; 2],
    swapped: bool,
}

impl<X: Clone> Position<X> {
    pub(crate) fn new(point: X, log_density: f64) -> Self {
        Self { points: [point.clone(), point], log_densities: [log_density; 2], swapped: false }
    }

    #[inline]
    pub(crate) fn point(&self) -> &X {
        &self.points[usize::from(self.swapped)]
    }

    #[inline]
    pub(crate) fn proposal(&self) -> &X {
        &self.points[usize::from(!self.swapped)]
    }

    #[inline]
    pub(crate) fn log_density(&self) -> f64 {
        self.log_densities[usize::from(self.swapped)]
    }

    /// The point, and the proposal to overwrite.
    #[inline]
    pub(crate) fn split(&mut self) -> (&X, &mut X) {
        let roles = [usize::from(self.swapped), usize::from(!self.swapped)];
        let [point, proposal] = self.points.get_disjoint_mut(roles).expect("the roles differ");
        (point, proposal)
    }

    pub(crate) fn move_to(&mut self, point: &X, log_density: f64) {
        self.points[usize::from(self.swapped)].clone_from(point);
        self.log_densities[usize::from(self.swapped)] = log_density;
    }

    /// Moves to the proposal, or stays, by the Metropolis-Hastings rule. Returns whether it moved.
    #[inline]
    pub(crate) fn decide(
        &mut self,
        log_density: f64,
        log_hastings: f64,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> bool {
        let log_ratio = log_density - self.log_density() + log_hastings;
        self.log_densities[usize::from(!self.swapped)] = log_density;
        let accepted = report.accept(log_ratio, rng);
        self.swapped ^= accepted;
        accepted
    }
}

impl Position<Vec<f64>> {
    /// Reads an `evaluation` of the proposal, as [`Report::screen`] does, and examines a NaN.
    #[inline]
    fn screen(
        &self,
        target: &impl TargetDensity<[f64]>,
        evaluation: Result<f64, DensityError>,
        report: &mut Report,
    ) -> Result<f64> {
        let is_nan = matches!(evaluation, Ok(log_density) if log_density.is_nan());
        let log_density =
            report.screen_lazily(evaluation, || shown(target, self.proposal().as_slice()))?;
        if is_nan {
            let here = (self.point().as_slice(), self.log_density());
            examine_nan(here, self.proposal(), report, |x, report| report.evaluate(target, x))?;
        }
        Ok(log_density)
    }

    /// Moves to `point`, and evaluates it afresh.
    pub(crate) fn restart(
        &mut self,
        target: &impl TargetDensity<[f64]>,
        point: &Vec<f64>,
        report: &mut Report,
    ) -> Result<()> {
        Error::check_length("the point", self.point().len(), point.len())?;
        self.move_to(point, report.evaluate_start(target, point.as_slice())?);
        Ok(())
    }

    /// Moves off a start that other chains share.
    pub(crate) fn spread(
        &mut self,
        target: &impl TargetDensity<[f64]>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let (mut point, mut log_density) = (self.point().clone(), self.log_density());
        jitter(&mut point, rng, |trial| {
            log_density = report.evaluate(target, trial)?;
            Ok(log_density)
        })?;
        self.move_to(&point, log_density);
        Ok(())
    }
}

/// A chain whose step is one proposal and one decision, so that several can share an evaluation.
pub(crate) trait MetropolisChain: Sized {
    fn propose(&mut self, rng: &mut ChainRng);

    fn position(&self) -> &Position<Vec<f64>>;

    /// Accepts or rejects the proposal, and returns the log of the Metropolis-Hastings ratio.
    fn decide(&mut self, log_density: f64, rng: &mut ChainRng, report: &mut Report) -> f64;

    /// Returns the log of the ratio too.
    #[inline]
    fn step(
        &mut self,
        target: &impl TargetDensity<[f64]>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<f64> {
        self.propose(rng);
        let evaluation = target.try_log_density(self.position().proposal());
        let log_density = self.position().screen(target, evaluation, report)?;
        Ok(self.decide(log_density, rng, report))
    }

    #[inline]
    fn step_all<Outer>(
        target: &impl TargetDensity<[f64]>,
        chains: &mut [Chain<Outer>],
        inner: impl Fn(&mut Outer) -> &mut Self + Copy,
    ) -> Result<()> {
        let (fours, rest) = chains.as_chunks_mut::<4>();
        let (twos, rest) = rest.as_chunks_mut::<2>();
        fours.iter_mut().try_for_each(|chains| step_together(target, chains, inner))?;
        twos.iter_mut().try_for_each(|chains| step_together(target, chains, inner))?;
        rest.iter_mut().try_for_each(|Chain { state, rng, report }| {
            inner(state).step(target, rng, report).map(drop)
        })
    }
}

/// Steps chains in lockstep, so that the processor or the target overlaps their evaluations.
#[inline]
fn step_together<const N: usize, Outer, State: MetropolisChain>(
    target: &impl TargetDensity<[f64]>,
    chains: &mut [Chain<Outer>; N],
    inner: impl Fn(&mut Outer) -> &mut State,
) -> Result<()> {
    let mut chains =
        chains.each_mut().map(|Chain { state, rng, report }| (inner(state), rng, report));
    chains.iter_mut().for_each(|(state, rng, _)| state.propose(rng));
    let proposals: [&[f64]; N] = array::from_fn(|k| chains[k].0.position().proposal().as_slice());
    let mut evaluations: [_; N] = array::from_fn(|_| Ok(f64::NAN));
    target.try_log_densities(&proposals, &mut evaluations);
    for ((state, rng, report), evaluation) in chains.into_iter().zip(evaluations) {
        let log_density = state.position().screen(target, evaluation, report)?;
        state.decide(log_density, rng, report);
    }
    Ok(())
}

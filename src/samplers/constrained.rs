//! Runs any sampler of real vectors under constraints.

use std::mem;
use std::sync::Arc;

use super::core::{Chain, ChainRng, Identity, Report, Sampler, Tuning, Warmup};
use crate::draws::TailScan;
use crate::error::{Error, Place, Result, describe};
use crate::target::{Constraints, Unconstrained};

/// A sampler that moves in free coordinates, while the density, the starts, the draws and the
/// errors are all in natural units. See [`Constraints`] for an example.
///
/// It adds O(d) time to each evaluation, and allocates nothing in a step.
#[doc(alias("transform", "bijector"))]
#[derive(Clone, Debug)]
pub struct Constrained<S> {
    constraints: Arc<Constraints>,
    sampler: S,
}

/// One chain of a [`Constrained`] sampler.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ConstrainedState<State> {
    /// Absent only while it is lent to the inner sampler's `step_all`.
    inner: Option<State>,
    /// The free coordinates that `natural` was found from.
    free: Vec<f64>,
    natural: Vec<f64>,
}

const PRESENT: &str = "the state is put back after every step";

impl<S: Sampler<Point = Vec<f64>>> Constrained<S> {
    /// Builds a sampler of `density` under `constraints`. `sampler` gets the density of the free
    /// coordinates: pass `Auto::new`, `Nuts::new`, or `|free| RandomWalkMH::new(free).step_size(0.5)`.
    /// Its settings, and any proposal that it is given, are in free coordinates too. So are the
    /// points in messages, if a wrapper of that density does not forward
    /// [`natural_point`](crate::target::TargetDensity::natural_point).
    ///
    /// ```
    /// # use ergodic::prelude::*;
    /// let exponential = |x: &[f64]| -x[0];
    /// let sampler = Constrained::new(Constraints::new().positive(1), exponential, Slice::new);
    /// let draws = Run::new().draws(100).sample(&sampler, vec![1.0])?;
    /// assert!(draws.quantile("x[0]", 0.0)? > 0.0);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    pub fn new<T>(
        constraints: Constraints,
        density: T,
        sampler: impl FnOnce(Unconstrained<T>) -> S,
    ) -> Self {
        let constraints = Arc::new(constraints);
        let sampler = sampler(Unconstrained { constraints: Arc::clone(&constraints), density });
        Self { constraints, sampler }
    }

    /// Does `work` on the inner state, and brings the point into natural units.
    #[inline]
    fn inside(
        &self,
        state: &mut ConstrainedState<S::State>,
        work: impl FnOnce(&mut S::State) -> Result<()>,
    ) -> Result<()> {
        let outcome = work(state.inner.as_mut().expect(PRESENT));
        self.follow(state);
        outcome.map_err(|error| self.renumber(error))
    }

    #[inline]
    fn follow(&self, state: &mut ConstrainedState<S::State>) {
        let free = self.sampler.point(state.inner.as_ref().expect(PRESENT));
        if *free != state.free {
            state.free.clone_from(free);
            self.constraints.constrain(free, &mut state.natural);
        }
    }

    #[inline]
    fn count_edge(&self, state: &ConstrainedState<S::State>, report: &mut Report) {
        report.tally.at_edge += u64::from(self.constraints.is_at_edge(&state.natural));
    }

    /// The inner sampler wants its chains side by side, so they are moved there and back.
    #[inline]
    fn step_together<const N: usize>(
        &self,
        chains: &mut [Chain<ConstrainedState<S::State>>; N],
    ) -> Result<()> {
        let mut lent = chains.each_mut().map(|Chain { state, rng, report }| Chain {
            state: state.inner.take().expect(PRESENT),
            rng: rng.clone(),
            report: mem::take(report),
        });
        let outcome = self.sampler.step_all(&mut lent);
        for (chain, lent) in chains.iter_mut().zip(lent) {
            (chain.state.inner, chain.rng, chain.report) =
                (Some(lent.state), lent.rng, lent.report);
            self.follow(&mut chain.state);
            self.count_edge(&chain.state, &mut chain.report);
        }
        outcome.map_err(|error| self.renumber(error))
    }

    /// Numbers a coordinate as the caller does. Points in messages come in natural units already.
    #[cold]
    fn renumber(&self, mut error: Error) -> Error {
        if let Error::Unconfined { coordinate, .. }
        | Error::InvalidValue { place: Place::Gradient { coordinate, .. }, .. } = &mut error
        {
            *coordinate = self.constraints.natural_index(*coordinate);
        }
        error
    }
}

/// Shows a start that has failed as the caller gave it, free of the rounding of the way back.
fn as_given(mut error: Error, start: &[f64]) -> Error {
    if let Error::InvalidStart { point, .. } = &mut error {
        *point = describe(start);
    }
    error
}

impl<S: Sampler<Point = Vec<f64>>> Sampler for Constrained<S> {
    type Point = Vec<f64>;
    type State = ConstrainedState<S::State>;

    fn start(
        &self,
        mut natural: Vec<f64>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Self::State> {
        self.constraints.check(&natural, report.chain)?;
        report.reserve(16.0 * natural.len() as f64);
        let mut free = vec![0.0; self.constraints.free_length()];
        self.constraints.lift(&natural, &mut free, rng);
        let inner = self.sampler.start(free.clone(), rng, report);
        let inner = inner.map_err(|error| as_given(self.renumber(error), &natural))?;
        self.constraints.constrain(&free, &mut natural);
        let mut state = ConstrainedState { inner: Some(inner), free, natural };
        self.follow(&mut state);
        Ok(state)
    }

    #[inline]
    fn step(&self, state: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        self.inside(state, |inner| self.sampler.step(inner, rng, report))?;
        self.count_edge(state, report);
        Ok(())
    }

    #[inline]
    fn point<'a>(&self, state: &'a Self::State) -> &'a Vec<f64> {
        &state.natural
    }

    #[inline]
    fn current_log_density(&self, state: &Self::State) -> Option<f64> {
        self.sampler.current_log_density(state.inner.as_ref().expect(PRESENT))
    }

    fn coordinates<'a>(&self, state: &'a Self::State) -> Option<&'a [f64]> {
        Some(&state.free)
    }

    #[inline]
    fn tune(&self, state: &mut Self::State, rng: &mut ChainRng, report: &mut Report) -> Result<()> {
        self.inside(state, |inner| self.sampler.tune(inner, rng, report))
    }

    fn pool(&self, states: &mut [&mut Self::State], warmup: Warmup) -> Result<Tuning> {
        let mut inner: Vec<_> =
            states.iter_mut().map(|state| state.inner.as_mut().expect(PRESENT)).collect();
        let tuning = self.sampler.pool(&mut inner, warmup);
        states.iter_mut().for_each(|state| self.follow(state));
        let tuning = tuning.map_err(|error| self.renumber(error))?;
        // Overflow is a rejection, so a density with no finite integral piles up just short of it.
        if tuning == Tuning::Settled || warmup.remaining == 0 {
            for (chain, state) in states.iter().enumerate() {
                if let Some(coordinate) = self.constraints.escaped(&state.natural) {
                    return Err(Error::Unconfined { chain, coordinate });
                }
            }
        }
        Ok(tuning)
    }

    fn retune(&self, states: &mut [&mut Self::State]) -> bool {
        let mut inner: Vec<_> =
            states.iter_mut().map(|state| state.inner.as_mut().expect(PRESENT)).collect();
        self.sampler.retune(&mut inner)
    }

    fn move_to(
        &self,
        state: &mut Self::State,
        point: &Vec<f64>,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        // Most often only the target has changed, and the way there and back would add rounding.
        if *point != state.natural {
            self.constraints.check(point, report.chain)?;
            self.constraints.lift(point, &mut state.free, rng);
            self.constraints.constrain(&state.free, &mut state.natural);
        }
        let inner = state.inner.as_mut().expect(PRESENT);
        let outcome = self.sampler.move_to(inner, &state.free, rng, report);
        self.follow(state);
        outcome.map_err(|error| as_given(self.renumber(error), point))
    }

    fn spread(
        &self,
        state: &mut Self::State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        self.inside(state, |inner| self.sampler.spread(inner, rng, report))
    }

    fn identify(&self, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
        identity.locate(point);
        identity.option("constraints", Some(self.constraints.as_given()));
        match self.constraints.check(point, identity.report.chain) {
            Err(Error::InvalidValue { place: Place::Start { .. }, .. }) => {
                return identity.screen(Ok(f64::NEG_INFINITY), point).map(drop);
            }
            checked => checked?,
        }
        let mut free = vec![0.0; self.constraints.free_length()];
        self.constraints.unconstrain(point, &mut free);
        let log_jacobian = self.constraints.constrain(&free, &mut point.clone());
        let (known, rng, start) =
            (identity.log_densities.len(), identity.rng.clone(), free.clone());
        self.sampler.identify(&mut free, identity).map_err(|error| self.renumber(error))?;
        if log_jacobian.is_finite() {
            identity.log_densities[known..].iter_mut().for_each(|value| *value -= log_jacobian);
        }
        // A proposal in free coordinates depends on the transform, even if it is rejected.
        identity.depends_on_build |= free != start || identity.rng != rng;
        if free != start {
            self.constraints.constrain(&free, point);
        }
        Ok(())
    }

    fn scan_tails(
        &self,
        state: &Self::State,
        steps: usize,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<Vec<TailScan<Vec<f64>>>> {
        let inner = state.inner.as_ref().expect(PRESENT);
        let scans = self.sampler.scan_tails(inner, steps, rng, report);
        let mut scans = scans.map_err(|error| self.renumber(error))?;
        for (point, _) in scans.iter_mut().flat_map(|scan| &mut scan.points) {
            let free = mem::replace(point, state.natural.clone());
            self.constraints.constrain(&free, point);
        }
        Ok(scans)
    }

    fn describe(&self, state: &Self::State) -> Option<String> {
        self.sampler.describe(state.inner.as_ref().expect(PRESENT))
    }

    #[inline]
    fn step_all(&self, chains: &mut [Chain<Self::State>]) -> Result<()> {
        let (fours, rest) = chains.as_chunks_mut::<4>();
        let (twos, rest) = rest.as_chunks_mut::<2>();
        fours.iter_mut().try_for_each(|chains| self.step_together(chains))?;
        twos.iter_mut().try_for_each(|chains| self.step_together(chains))?;
        rest.iter_mut().try_for_each(|Chain { state, rng, report }| self.step(state, rng, report))
    }
}

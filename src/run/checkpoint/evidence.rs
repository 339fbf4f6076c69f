//! Examines the caller's model, so that a run never goes on from the draws of another.
//!
//! Closures cannot be compared, so their behaviour is: the densities and recorded numbers at points
//! that the chains have visited, and where the conditionals and proposals lead from some of them.

use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::BUILD;
use super::chains::ErasedModel;
use crate::error::{Error, Result};
use crate::format::checkpoint::{EncodedPoint, Evidence, Replay, Witness, cbor};
use crate::run::progress::Tracker;
use crate::run::threads::on_threads;
use crate::samplers::{ChainRng, Identity};

/// Replays start from this many chains, since a change may have no effect at any one point.
pub(super) const REPLAYED_CHAINS: usize = 4;

/// A replay takes from 2 to 250 steps, and no more than fit in this time and hold these numbers. Four
/// of 250 steps miss a change of 1% in a discrete conditional once in 23,000 times.
const REPLAY_STEPS: [usize; 2] = [2, 250];
const REPLAY_TIME: Duration = Duration::from_millis(50);
const REPLAY_NUMBERS: usize = 1 << 12;

/// A replay that differs must do so this many times more, alike. Code that has randomness of its own,
/// such as the order of a hash table with two keys, then passes all but one time in a million.
const CONFIRMATIONS: usize = 20;

/// Another compiler, processor or order of summing may change a number by this share. Summing a
/// million terms one by one loses at most 1e-10.
const ROUNDING: f64 = 1e-10;

/// A change of this much in a log density would take a million million draws to see.
const UNSEEN: f64 = 1e-6;

/// The model of the run that is saved or resumed.
pub(super) struct Examiner<'a> {
    pub model: &'a dyn ErasedModel,
    pub names: &'a [String],
    pub threads: usize,
    pub tracker: &'a Tracker,
}

impl Examiner<'_> {
    fn identity(&self) -> Identity {
        let mut identity = Identity::default();
        identity.report.alarm.clone_from(&self.tracker.alarm);
        identity
    }

    pub fn settings(&self, start: &[u8]) -> Result<Vec<String>> {
        let mut identity = Identity { settings: Some(Vec::new()), ..self.identity() };
        self.model.identify(start, &mut identity, &mut |_, _| false)?;
        Ok(identity.settings.unwrap_or_default())
    }

    /// The recorded numbers and the log densities at `point`.
    pub fn observe(&self, point: &[u8]) -> Result<(Vec<f64>, Vec<f64>)> {
        let (mut identity, mut recorded) = (self.identity(), Vec::new());
        self.model.identify(point, &mut identity, &mut |row, _| {
            recorded.extend(row);
            false
        })?;
        Ok((recorded, identity.log_densities))
    }

    pub fn record_replay(&self, point: EncodedPoint, seed: u64) -> Result<Replay> {
        let (row, log_densities) = self.observe(&point)?;
        let from = Witness {
            point,
            values: row.into_iter().enumerate().collect(),
            log_densities: Some(log_densities),
        };
        let [fewest, most] = REPLAY_STEPS;
        let (most, until) =
            (most.min(REPLAY_NUMBERS / self.names.len()), self.tracker.elapsed() + REPLAY_TIME);
        let replay =
            Replay { from, generator: ChainRng::new(seed), steps: Vec::new(), build: None };
        self.replay(&replay, &|taken| {
            taken < fewest || taken < most && self.tracker.elapsed() < until
        })
    }

    /// Takes the steps of a replay afresh, for as long as it `goes_on`.
    fn replay(&self, of: &Replay, goes_on: &dyn Fn(usize) -> bool) -> Result<Replay> {
        let mut identity = Identity { rng: Some(of.generator.clone()), ..self.identity() };
        let mut steps = Vec::new();
        self.model.identify(&of.from.point, &mut identity, &mut |row, identity| {
            // Our own kernels take no part, so with them alone there is nothing to replay.
            let is_idle =
                !identity.depends_on_build && identity.rng.as_ref() == Some(&of.generator);
            steps.push((row.to_vec(), take(&mut identity.log_densities)));
            !is_idle && goes_on(steps.len()) && identity.report.check_interrupted().is_ok()
        })?;
        identity.report.check_interrupted()?;
        let build = identity.depends_on_build.then(|| BUILD.to_owned());
        Ok(Replay { from: of.from.clone(), generator: of.generator.clone(), steps, build })
    }

    /// Evaluates the density at each of `witnesses`.
    pub fn evaluate(&self, witnesses: &mut [&mut Witness]) -> Result<()> {
        self.share_out(witnesses, |witness| {
            self.observe(&witness.point).map(|(_, found)| witness.log_densities = Some(found))
        })
    }

    fn share_out<T: Send>(
        &self,
        items: &mut [T],
        work: impl Fn(&mut T) -> Result<()> + Sync,
    ) -> Result<()> {
        let shares = items.chunks_mut(items.len().div_ceil(self.threads).max(1));
        on_threads(shares, |share, halt| {
            share.iter_mut().take_while(|_| !halt.load(Relaxed)).try_for_each(&work)
        })
    }

    /// Fails unless this model gives the `stored` evidence.
    pub fn check(&self, stored: &Evidence) -> Result<()> {
        // Those with every recorded number and a density come first, for the clearest message.
        stored.replays.iter().try_for_each(|replay| self.check_witness(&replay.from))?;
        self.share_out(&mut Vec::from_iter(&stored.extremes), |witness| {
            self.check_witness(witness)
        })?;
        for (point, then) in &stored.start_densities {
            let now = self.model.start_log_density(point).map_err(as_mismatch)?;
            if let Some(now) = now.filter(|&now| !are_same_densities(&[*then], &[now])) {
                let found = format!("{then:?} at a chain's last point");
                return Err(mismatch("the checkpoint's log density", format!("{now:?}"), found));
            }
        }
        let holds = |replay: &&Replay| replay.build.as_ref().is_none_or(|build| build == BUILD);
        stored.replays.iter().filter(holds).try_for_each(|replay| self.check_replay(replay))
    }

    fn check_witness(&self, Witness { point, values, log_densities }: &Witness) -> Result<()> {
        let (row, found) = self.observe(point).map_err(as_mismatch)?;
        let at = |&(column, value): &(usize, f64)| {
            format!("{} = {value:?}", self.names.get(column).map_or("?", String::as_str))
        };
        let is_changed = |&&(column, value): &&(usize, f64)| {
            row.get(column).is_none_or(|&now| !is_same_number(value, now))
        };
        let place = values.first().map(at).unwrap_or_default();
        if let Some(stored @ (column, _)) = values.iter().find(is_changed) {
            let now = (*column, row.get(*column).copied().unwrap_or(f64::NAN));
            Err(mismatch("a quantity that the checkpoint recorded", at(&now), at(stored)))
        } else if found.contains(&f64::NEG_INFINITY) && log_densities.as_ref() != Some(&found) {
            let expected = "a draw inside this density's support".to_owned();
            Err(mismatch("a draw of the checkpoint", expected, format!("at {place}")))
        } else if let Some(stored) =
            log_densities.as_ref().filter(|stored| !are_same_densities(stored, &found))
        {
            Err(mismatch(
                "the checkpoint's log density",
                format!("{found:?}"),
                format!("{stored:?} at {place}"),
            ))
        } else {
            Ok(())
        }
    }

    fn check_replay(&self, stored: &Replay) -> Result<()> {
        let again =
            || self.replay(stored, &|taken| taken < stored.steps.len()).map_err(as_mismatch);
        let found = again()?;
        let Some(step) = first_difference(stored, &found) else { return Ok(()) };
        for _ in 0..CONFIRMATIONS {
            if first_difference(&found, &again()?).is_some() {
                return Ok(());
            }
        }
        Err(mismatch(
            "the checkpoint's sampler",
            "one with this sampler's conditionals, proposals and steps".to_owned(),
            format!("one that moves differently, from step {step} of a replay"),
        ))
    }
}

/// Whether two starts are the same, in what is not recorded of them too.
pub(super) fn are_same_starts(one: &Witness, other: &Witness) -> bool {
    let [recorded, other_recorded] =
        [one, other].map(|start| Vec::from_iter(start.values.iter().map(|value| value.1)));
    are_same_numbers(&recorded, &other_recorded)
        && (one.point == other.point
            || matches!((cbor::leaves(&one.point), cbor::leaves(&other.point)), (Ok(one), Ok(other))
                if are_same_numbers(&one.0, &other.0) && one.1 == other.1))
}

/// The first step that differs by more than rounding. A point that differs only by rounding ends the
/// comparison, since later steps may magnify that.
fn first_difference(one: &Replay, other: &Replay) -> Option<usize> {
    for (step, (one, other)) in one.steps.iter().zip(&other.steps).enumerate() {
        if !are_same_numbers(&one.0, &other.0) || !are_same_densities(&one.1, &other.1) {
            return Some(step);
        }
        if one.0.iter().zip(&other.0).any(|(a, b)| a != b && !a.is_nan()) {
            return None;
        }
    }
    (one.steps.len() != other.steps.len()).then_some(one.steps.len().min(other.steps.len()))
}

fn is_same_number(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= ROUNDING * a.abs().min(b.abs()) || a.is_nan() && b.is_nan()
}

fn are_same_numbers(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| is_same_number(a, b))
}

fn are_same_densities(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len()
        && a.iter().zip(b).all(|(&a, &b)| is_same_number(a, b) || (a - b).abs() <= UNSEEN)
}

pub(super) fn mismatch(what: &'static str, expected: String, found: String) -> Error {
    Error::Mismatch { what, expected, found }
}

/// A model that refuses a point which the stored one had reached is another model.
pub(super) fn as_mismatch(error: Error) -> Error {
    match error {
        Error::InvalidStart { .. }
        | Error::InfiniteDensity { .. }
        | Error::InvalidProposal { .. }
        | Error::InvalidValue { .. }
        | Error::LengthMismatch { .. }
        | Error::NoSuchState { .. } => {
            let found = format!("one that this sampler refuses ({error})");
            mismatch("a point of the checkpoint", "a point of this model".to_owned(), found)
        }
        other => other,
    }
}

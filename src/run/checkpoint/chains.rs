//! All that a checkpoint does with the caller's types. The rest of it is compiled only once.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::extremes::Extremes;
use crate::error::{Error, Result};
use crate::format::checkpoint::{EncodedPoint, StoredChain, cbor};
use crate::run::ensemble::Chains;
use crate::run::progress::Tracker;
use crate::run::storage::{Recorder, Store, WriteRow, Writer};
use crate::samplers::{Chain, ChainRng, Identity, Report, Sampler, try_start};

/// Chains that can be stored.
pub(super) trait Storable: Writer {
    fn extremes(&mut self) -> &mut Extremes;

    /// The durable part of each chain, which is checked to be readable.
    fn stored(&self) -> Result<Vec<StoredChain>>;

    fn write_states(&self, to: &mut dyn Write) -> io::Result<()>;

    /// Checks that a state which is written can be read.
    fn check_state(&self) -> Result<()>;

    /// Puts the chains in the states that `bytes` hold, or returns false and changes nothing.
    fn load_states(&mut self, stored: &[StoredChain], bytes: &[u8]) -> bool;

    /// Starts each chain anew at its stored point. One that has none stays at its start.
    fn restart(&mut self, stored: &[StoredChain], tracker: &Tracker) -> Result<()>;
}

/// A sampler that can be examined at stored points.
pub(super) trait ErasedModel: Send + Sync {
    fn point_of_state(&self, state: &[u8]) -> Option<Vec<u8>>;

    /// The log density that a chain reports when it is started at `point`, unless that is random.
    fn start_log_density(&self, point: &[u8]) -> Result<Option<f64>>;

    /// Identifies the sampler from `point` on. After each time, `goes_on` sees the recorded numbers.
    fn identify(
        &self,
        point: &[u8],
        identity: &mut Identity,
        goes_on: &mut dyn FnMut(&[f64], &mut Identity) -> bool,
    ) -> Result<()>;
}

pub(super) struct ModelOf<'a, S: Sampler> {
    pub sampler: &'a S,
    pub write: Arc<WriteRow<'a, S::Point>>,
    pub width: usize,
}

pub(super) struct Checkpointed<'r, 'a, S: Sampler> {
    pub recorder: &'r mut Recorder<'a, S>,
    pub extremes: &'r mut Extremes,
}

impl<S> Writer for Checkpointed<'_, '_, S>
where
    S: Sampler<Point: Sync + Serialize, State: Send> + Sync,
{
    fn chains(&mut self) -> &mut dyn Chains {
        &mut self.recorder.ensemble
    }

    fn fill(
        &mut self,
        stores: &mut [Store<'_>],
        length: (usize, usize),
        tracker: &Tracker,
    ) -> Result<()> {
        // Each chain has a copy of the ranges, and so takes the lock only for a likely extreme.
        let mut stores =
            Vec::from_iter(stores.iter_mut().map(|store| (store, self.extremes.ranges.clone())));
        let (write, shared) = (&*self.recorder.write, Mutex::new(&mut *self.extremes));
        self.recorder.ensemble.advance(
            length,
            &mut stores,
            tracker,
            |(store, ranges), point, report| {
                let row = store.add(|row| write(point, row), report)?;
                if !ranges.contain(row) {
                    let mut extremes = shared.lock().unwrap_or_else(PoisonError::into_inner);
                    let encoded = || cbor::encode(point).ok().map(Into::into);
                    extremes.offer(row.iter().copied().enumerate(), None, encoded);
                    ranges.clone_from(&extremes.ranges);
                }
                Ok(())
            },
        )
    }
}

impl<S> Storable for Checkpointed<'_, '_, S>
where
    S: Sampler<
            Point: Sync + Serialize + DeserializeOwned,
            State: Send + Serialize + DeserializeOwned,
        > + Sync,
{
    fn extremes(&mut self) -> &mut Extremes {
        self.extremes
    }

    fn stored(&self) -> Result<Vec<StoredChain>> {
        let ensemble = &self.recorder.ensemble;
        let store = |Chain { state, rng, report }: &Chain<_>| {
            let point = Some(round_trip("a point", ensemble.sampler.point(state))?);
            let (generator, counts) = (rng.clone(), (&report.tally).into());
            Ok(StoredChain { number: report.chain, point, generator, counts })
        };
        ensemble.chains.iter().map(store).collect()
    }

    fn write_states(&self, to: &mut dyn Write) -> io::Result<()> {
        self.recorder.ensemble.chains.iter().try_for_each(|chain| cbor::write(&chain.state, to))
    }

    fn check_state(&self) -> Result<()> {
        round_trip("the sampler's state", &self.recorder.ensemble.chains[0].state).map(drop)
    }

    fn load_states(&mut self, stored: &[StoredChain], mut bytes: &[u8]) -> bool {
        let load = |stored: &StoredChain| {
            let state = cbor::read(&mut bytes).ok()?;
            Some(Chain { state, rng: stored.generator.clone(), report: report_of(stored) })
        };
        let chains: Option<_> = stored.iter().map(load).collect();
        chains.map(|chains| self.recorder.ensemble.chains = chains).is_some()
    }

    fn restart(&mut self, stored: &[StoredChain], tracker: &Tracker) -> Result<()> {
        let ensemble = &mut self.recorder.ensemble;
        let is_stored = |chain: &Chain<_>| {
            stored.binary_search_by_key(&chain.report.chain, |one| one.number).is_ok()
        };
        ensemble.chains.retain(is_stored);
        for (Chain { state, rng, report }, stored) in ensemble.chains.iter_mut().zip(stored) {
            (*rng, *report) = (
                stored.generator.clone(),
                Report { alarm: tracker.alarm.clone(), ..report_of(stored) },
            );
            if let Some(point) = &stored.point
                && let Some(moved) = try_start(ensemble.sampler, decode_point(point)?, rng, report)?
            {
                *state = moved;
            }
        }
        Ok(())
    }
}

impl<S> ErasedModel for ModelOf<'_, S>
where
    S: Sampler<Point: Serialize + DeserializeOwned, State: DeserializeOwned> + Sync,
{
    fn point_of_state(&self, state: &[u8]) -> Option<Vec<u8>> {
        cbor::encode(self.sampler.point(&cbor::decode(state).ok()?)).ok()
    }

    fn start_log_density(&self, point: &[u8]) -> Result<Option<f64>> {
        let (mut rng, mut report) = (ChainRng::new(0), Report::default());
        try_start(self.sampler, decode_point(point)?, &mut rng, &mut report)?;
        Ok(report.start_log_density.filter(|_| rng == ChainRng::new(0)))
    }

    fn identify(
        &self,
        point: &[u8],
        identity: &mut Identity,
        goes_on: &mut dyn FnMut(&[f64], &mut Identity) -> bool,
    ) -> Result<()> {
        let (mut point, mut row) = (decode_point(point)?, vec![0.0; self.width]);
        loop {
            self.sampler.identify(&mut point, identity)?;
            (self.write)(&point, &mut row);
            if !goes_on(&row, identity) {
                return Ok(());
            }
        }
    }
}

fn report_of(stored: &StoredChain) -> Report {
    Report { chain: stored.number, tally: (&stored.counts).into(), ..Report::default() }
}

fn decode_point<Point: DeserializeOwned>(bytes: &[u8]) -> Result<Point> {
    cbor::decode(bytes).map_err(|error| Error::Mismatch {
        what: "the checkpoint's point",
        expected: "this sampler's type of point".to_owned(),
        found: format!("of another type ({error})"),
    })
}

/// Encodes `what`, and fails unless it can be decoded again.
pub(super) fn round_trip<T: Serialize + DeserializeOwned>(
    what: &str,
    value: &T,
) -> Result<EncodedPoint> {
    let encoded =
        cbor::encode(value).and_then(|bytes| cbor::decode::<T>(&bytes).map(|_| bytes.into()));
    let reason = |error| format!("{what} could not be written and read back, because {error}");
    Ok(encoded.map_err(|error| io::Error::new(io::ErrorKind::InvalidData, reason(error)))?)
}

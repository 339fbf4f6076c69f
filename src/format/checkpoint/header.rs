//! The durable part of a checkpoint, in version 2. These structs are the format: any change to one
//! needs a new version, a migration and new fixtures.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::draws::Tally;
use crate::samplers::ChainRng;

/// A point of the caller's type, in CBOR.
pub(crate) type EncodedPoint = ByteBuf;

/// All that a later build needs to go on from the draws.
#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    pub settings: RunSettings,
    pub starts: Vec<Witness>,
    /// The number of draws at which the run next ends or is judged.
    pub wanted: usize,
    /// Where earlier calls ended, so that a program which extends its run can be run again.
    pub endings: Vec<Ending>,
    pub chains: Vec<StoredChain>,
    pub evidence: Evidence,
}

/// The settings that a resumed run must share. Its length and its threads may differ.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RunSettings {
    pub chains: usize,
    pub only_chains: Option<Range<usize>>,
    pub warmup: Option<usize>,
    pub thin: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Ending {
    pub length: usize,
    pub thin: usize,
    /// Whether the call had no set length.
    pub was_judged: bool,
    pub counts: Vec<Counts>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredChain {
    pub number: usize,
    /// `None` if a file of version 1 did not show it.
    pub point: Option<EncodedPoint>,
    pub generator: ChainRng,
    pub counts: Counts,
}

/// What the caller's code was seen to do, by which another model is noticed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Evidence {
    /// The settings that `Sampler::identify` gives. `None` in a file of version 1.
    pub sampler: Option<Vec<String>>,
    /// The points at which a recorded number was least or greatest.
    pub extremes: Vec<Witness>,
    pub replays: Vec<Replay>,
    /// Points with the log density that `Sampler::start` finds there, which is all that version 1 has.
    #[serde(skip)]
    pub start_densities: Vec<(EncodedPoint, f64)>,
}

/// A point that a chain has visited.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub point: EncodedPoint,
    /// Some of its recorded numbers, each with its column.
    pub values: Vec<(usize, f64)>,
    /// As `Sampler::identify` gives them. If they were not evaluated, they are only known to be finite.
    pub log_densities: Option<Vec<f64>>,
}

/// Where the model's own random functions lead from a point.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Replay {
    pub from: Witness,
    pub generator: ChainRng,
    /// The recorded numbers and the log densities after each move.
    pub steps: Vec<(Vec<f64>, Vec<f64>)>,
    /// The build that it holds for, if it does not hold for all.
    pub build: Option<String>,
}

/// The draws but for their numbers, which follow.
#[derive(Serialize, Deserialize)]
pub(super) struct DrawsHeader {
    pub names: Vec<String>,
    pub statistics: Vec<String>,
    /// One for each chain.
    pub counts: Vec<Counts>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub constants: Vec<usize>,
    pub length: usize,
    pub first_chain: usize,
    pub description: Option<String>,
    pub seed: Option<u64>,
    pub warmup: usize,
    pub thin: usize,
}

/// A [`Tally`] by name, so that a count can be added or dropped with no new version.
#[derive(Serialize, Deserialize)]
pub(crate) struct Counts {
    counts: BTreeMap<String, u64>,
    first_nan: Option<String>,
}

fn by_name(tally: &mut Tally) -> [(&'static str, &mut u64); 7] {
    let Tally {
        evaluations,
        proposals,
        accepted,
        divergences,
        cut_short,
        at_edge,
        nans,
        first_nan: _,
    } = tally;
    [
        ("evaluations", evaluations),
        ("proposals", proposals),
        ("accepted", accepted),
        ("divergences", divergences),
        ("cut_short", cut_short),
        ("at_edge", at_edge),
        ("nans", nans),
    ]
}

impl From<&Tally> for Counts {
    fn from(tally: &Tally) -> Self {
        let mut tally = tally.clone();
        let counts = by_name(&mut tally).map(|(name, count)| (name.to_owned(), *count)).into();
        Self { counts, first_nan: tally.first_nan }
    }
}

impl From<&Counts> for Tally {
    fn from(Counts { counts, first_nan }: &Counts) -> Self {
        let mut tally = Self { first_nan: first_nan.clone(), ..Self::default() };
        for (name, count) in by_name(&mut tally) {
            *count = counts.get(name).copied().unwrap_or(0);
        }
        tally
    }
}

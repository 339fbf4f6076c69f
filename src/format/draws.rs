//! The serde records of draws and of their counts, which are checked on reading.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ndarray::{Array, ArrayView, Dimension};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::draws::{Draws, Tally};
use crate::error::{Error, Result};

/// Version 2 has the indices of the constant parameters under this name among the statistics, since a
/// format that does not describe itself cannot skip a field. Draws that have none are of version 1.
const CONSTANTS: &str = "(constant parameters)";

/// Arrays are flat, with the last index changing fastest.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Draws")]
pub(super) struct DrawsRecord<'a> {
    version: u32,
    names: Cow<'a, [String]>,
    /// One for each chain.
    tallies: Cow<'a, [Tally]>,
    draws: usize,
    values: Cow<'a, [f64]>,
    statistics: BTreeMap<String, Cow<'a, [f64]>>,
    first_chain: usize,
    description: Option<String>,
    seed: Option<u64>,
    warmup: usize,
    thin: usize,
}

fn flat<D: Dimension>(array: ArrayView<'_, f64, D>) -> Cow<'_, [f64]> {
    array.to_slice().map_or_else(|| array.iter().copied().collect(), Cow::Borrowed)
}

fn shaped<D: Dimension>(
    what: &'static str,
    shape: D,
    values: Cow<'_, [f64]>,
) -> Result<Array<f64, D>> {
    let (expected, found) = (shape.size_checked().unwrap_or(usize::MAX), values.len());
    Array::from_shape_vec(shape, values.into_owned())
        .ok()
        .filter(|_| expected == found)
        .ok_or(Error::LengthMismatch { what, expected, found })
}

impl<'a> From<&'a Draws> for DrawsRecord<'a> {
    fn from(of: &'a Draws) -> Self {
        let Draws { first_chain, seed, warmup, thin, .. } = *of;
        let constants = (!of.constants.is_empty())
            .then(|| (CONSTANTS.to_owned(), of.constants.iter().map(|&at| at as f64).collect()));
        Self {
            version: if constants.is_some() { 2 } else { 1 },
            names: of.names().into(),
            tallies: of.tallies.as_slice().into(),
            draws: of.values.dim().1,
            values: flat(of.view()),
            statistics: of
                .statistics
                .iter()
                .map(|(name, values)| (name.clone(), flat(values.view())))
                .chain(constants)
                .collect(),
            first_chain,
            description: of.description.clone(),
            seed,
            warmup,
            thin,
        }
    }
}

impl DrawsRecord<'_> {
    /// The draws, which may be none.
    pub fn into_draws(mut self) -> Result<Draws> {
        let (version, expected) = (self.version as usize, "1 or 2, which this release reads");
        Error::check_whole(
            "the version of the format",
            version,
            matches!(version, 1 | 2),
            expected,
        )?;
        let constants = if version == 2 { self.statistics.remove(CONSTANTS) } else { None };
        let constants =
            constants.iter().flat_map(|all| all.iter()).map(|&at| at as usize).collect();
        let Self { draws, first_chain, description, seed, warmup, thin, .. } = self;
        let (names, tallies) = (self.names.into_owned(), self.tallies.into_owned());
        let shape = ndarray::Ix3(tallies.len(), draws, names.len());
        let values = shaped("the list of values", shape, self.values)?;
        let statistic = |(name, values)| {
            Ok((name, shaped("a statistic", ndarray::Ix2(tallies.len(), draws), values)?))
        };
        let statistics = self.statistics.into_iter().map(statistic).collect::<Result<_>>()?;
        let names = names.into();
        checked(Draws {
            values,
            names,
            tallies,
            statistics,
            constants,
            first_chain,
            description,
            seed,
            warmup,
            thin,
        })
    }
}

/// Checks draws that have been read, and may be none.
pub(super) fn checked(mut draws: Draws) -> Result<Draws> {
    Error::check_count("the thinning", draws.thin)?;
    Error::check_names(&draws.names, draws.names.len())?;
    if !draws.values.is_empty() {
        draws.values = Draws::from_array(draws.values)?.values;
    }
    Ok(draws)
}

impl Serialize for Draws {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        DrawsRecord::from(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Draws {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let draws =
            DrawsRecord::deserialize(deserializer)?.into_draws().map_err(de::Error::custom)?;
        if draws.values.is_empty() {
            Err(de::Error::custom(Error::Empty { what: "the array of draws" }))
        } else {
            Ok(draws)
        }
    }
}

/// This record has no version, and is part of version 1 of draws. A count that [`Tally`] gains needs
/// a new version of those, since a format that does not describe itself cannot skip a field.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Tally", rename = "Tally")]
struct TallyRecord {
    evaluations: u64,
    proposals: u64,
    accepted: u64,
    divergences: u64,
    cut_short: u64,
    at_edge: u64,
    nans: u64,
    first_nan: Option<String>,
}

impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        TallyRecord::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Tally {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        TallyRecord::deserialize(deserializer)
    }
}

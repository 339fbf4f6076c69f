//! The serde records of finite chains and their distributions.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _, ser::Error as _};

use super::Version;
use crate::error::{Error, Place, Result};
use crate::finite::model::{SAFE_TOTALS, Sparse, StoredMatrix, check, is_mostly_empty};
use crate::finite::named::{Label, Named, Numbered};
use crate::finite::{
    ContinuousChain, Guarantee, MarkovChain, Probabilities, StateDistribution, TransitionMatrix,
};

#[derive(Serialize, Deserialize)]
#[serde(rename = "MarkovChain", deny_unknown_fields)]
struct WeightsRecord {
    version: Version<1>,
    states: usize,
    dense: bool,
    /// For each state and then each hub. A sum's last bit depends on how it was added up.
    totals: Vec<f64>,
    weights: Vec<(usize, usize, f64)>,
}

impl WeightsRecord {
    fn checked(self) -> Result<MarkovChain> {
        let Self { states, dense, totals, weights, .. } = self;
        let nodes = totals.len();
        Error::check_length("the list of totals", nodes.max(states), nodes)?;
        check::state_count(states)?;
        for &(from, to, _) in weights.iter().filter(|entry| entry.0 >= states) {
            check::state(to, states, || Place::Transition(from, to))?;
        }
        let matrix = StoredMatrix::with_hubs(Sparse::from_entries(nodes, weights)?, nodes - states);
        for (from, (&sum, &value)) in matrix.totals.iter().zip(&totals).enumerate() {
            if !(SAFE_TOTALS.contains(&value) && (sum / value - 1.0).abs() <= 1e-13) {
                let expected = "the sum of its weights, and from 0.5 to 1e31";
                let place = Place::Entry("the totals", from);
                return Err(Error::InvalidValue { place, value, expected });
            }
        }
        // A mostly empty array is never stored densely, so a small input cannot ask for n².
        let is_dense = dense && matrix.hubs == 0 && !is_mostly_empty(states, matrix.positive);
        let matrix = StoredMatrix { totals, ..matrix };
        MarkovChain::new(if is_dense { matrix.into_dense() } else { matrix })
    }
}

impl<M: TransitionMatrix> Serialize for MarkovChain<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let chain = self.weights();
        let mut weights = Vec::with_capacity(chain.entries);
        for from in 0..chain.nodes() {
            chain.for_each(from, |to, weight| weights.push((from, to, weight)));
        }
        let (dense, totals) = (chain.dense().is_some(), chain.totals.to_vec());
        WeightsRecord { version: Version, states: chain.states, dense, totals, weights }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for MarkovChain {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        WeightsRecord::deserialize(deserializer)?.checked().map_err(D::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "ContinuousChain", deny_unknown_fields)]
struct RatesRecord {
    version: Version<1>,
    /// The pairs `(to, rate)` out of each state.
    rates: Vec<Vec<(usize, f64)>>,
}

impl Serialize for ContinuousChain {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut rates = vec![Vec::new(); self.states()];
        for (from, row) in rates.iter_mut().enumerate() {
            self.for_each_rate(from, |to, rate| row.push((to, rate))).map_err(S::Error::custom)?;
        }
        RatesRecord { version: Version, rates }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ContinuousChain {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let RatesRecord { rates, .. } = RatesRecord::deserialize(deserializer)?;
        let rows = rates.iter().enumerate();
        let all = rows.flat_map(|(from, row)| row.iter().map(move |&(to, rate)| (from, to, rate)));
        Self::from_rates(rates.len(), all).map_err(D::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Guarantee", rename = "Guarantee")]
enum GuaranteeRecord {
    Entrywise,
    L1(f64),
    Relative(f64),
    Absolute(f64),
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Probabilities", deny_unknown_fields)]
struct ProbabilitiesRecord {
    version: Version<1>,
    values: Vec<f64>,
    #[serde(with = "GuaranteeRecord")]
    guarantee: Guarantee,
}

impl ProbabilitiesRecord {
    fn checked(self) -> Result<Probabilities> {
        let Self { values, guarantee, .. } = self;
        if let Guarantee::L1(bound) | Guarantee::Relative(bound) | Guarantee::Absolute(bound) =
            guarantee
        {
            check::weight(bound, || Place::Named("the guarantee"))?;
        }
        let rescaled = Probabilities::new(values.as_slice())?;
        // Values that are off by rounding alone keep their bits.
        let gap: f64 = rescaled.iter().zip(&values).map(|(new, old)| (new - old).abs()).sum();
        let exact = if gap <= 1e-9 { Probabilities::trusted(values) } else { rescaled };
        Ok(exact.with_guarantee(guarantee))
    }
}

impl Serialize for Probabilities {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ProbabilitiesRecord { version: Version, values: self.to_vec(), guarantee: self.guarantee() }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Probabilities {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ProbabilitiesRecord::deserialize(deserializer)?.checked().map_err(D::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Named", deny_unknown_fields)]
struct NamedRecord<L, C> {
    version: Version<1>,
    labels: L,
    chain: C,
}

impl<L: Serialize, C: Serialize> Serialize for Named<L, C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        NamedRecord { version: Version, labels: self.labels(), chain: self.chain() }
            .serialize(serializer)
    }
}

impl<'de, L, C> Deserialize<'de> for Named<L, C>
where
    L: Deserialize<'de> + Label,
    C: Deserialize<'de> + Numbered,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let NamedRecord::<Vec<L>, C> { labels, chain, .. } =
            NamedRecord::deserialize(deserializer)?;
        Self::new(chain, labels).map_err(D::Error::custom)
    }
}

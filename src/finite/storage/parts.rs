//! A chain's own weights, taken out for a file and put back, with nothing rounded.

use crate::error::Result;
use crate::finite::{MarkovChain, TransitionMatrix, weights::Weights};
use crate::support::memory;

impl<M: TransitionMatrix> MarkovChain<M> {
    pub(crate) fn is_stored_densely(&self) -> bool {
        self.weights().dense().is_some()
    }

    /// Visits the weights between states. Hubs are followed through, which gives probabilities.
    pub(crate) fn for_each_weight(&self, visit: &mut dyn FnMut(usize, usize, f64)) -> Result<()> {
        between_states(self.weights(), visit)
    }
}

fn between_states(weights: Weights<'_>, visit: &mut dyn FnMut(usize, usize, f64)) -> Result<()> {
    let mut widths = vec![0.0; weights.nodes() - weights.states];
    let mut entries = weights.entries as f64;
    if !widths.is_empty() {
        for (hub, width) in (weights.states..).zip(&mut widths) {
            weights.for_each_target(hub, |_| *width += 1.0);
        }
        let width = |to: usize| to.checked_sub(weights.states).map_or(0.0, |hub| widths[hub]);
        for from in 0..weights.states {
            weights.for_each_target(from, |to| entries += width(to));
        }
    }
    memory::check("the list of transitions", 32.0 * entries)?;
    for from in 0..weights.states {
        let visit = |to, weight| visit(from, to, weight);
        if widths.is_empty() {
            weights.for_each(from, visit);
        } else {
            weights.for_each_probability(from, visit);
        }
    }
    Ok(())
}

#[cfg(feature = "serde")]
mod serial {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

    use super::*;
    use crate::error::{Error, Place};
    use crate::finite::storage::{Entries, SAFE_TOTALS, Sparse, StoredMatrix};
    use crate::finite::{Guarantee, Probabilities, StateDistribution, check};
    use crate::format::Version;

    #[derive(Serialize, Deserialize)]
    #[serde(rename = "MarkovChain", deny_unknown_fields)]
    struct Chain {
        version: Version<1>,
        states: usize,
        dense: bool,
        /// For each state and then each hub. A sum's last bit depends on how it was added up.
        totals: Vec<f64>,
        weights: Vec<(usize, usize, f64)>,
    }

    impl Chain {
        fn of(chain: Weights<'_>) -> Self {
            let mut weights = Vec::with_capacity(chain.entries);
            for from in 0..chain.nodes() {
                chain.for_each(from, |to, weight| weights.push((from, to, weight)));
            }
            let (dense, totals) = (chain.dense().is_some(), chain.totals.to_vec());
            Self { version: Version, states: chain.states, dense, totals, weights }
        }

        fn checked(self) -> Result<MarkovChain> {
            let Self { states, dense, totals, weights, .. } = self;
            let nodes = totals.len();
            Error::check_length("the list of totals", nodes.max(states), nodes)?;
            check::state_count(states)?;
            for &(from, to, _) in weights.iter().filter(|entry| entry.0 >= states) {
                check::state(to, states, || Place::Transition(from, to))?;
            }
            let sparse = Sparse::from_entries(nodes, weights)?;
            let mut matrix = StoredMatrix::with_hubs(sparse, nodes - states);
            for (from, (&sum, &value)) in matrix.totals.iter().zip(&totals).enumerate() {
                if !(SAFE_TOTALS.contains(&value) && (sum / value - 1.0).abs() <= 1e-13) {
                    let expected = "the sum of its weights, and from 0.5 to 1e31";
                    let place = Place::Entry("the totals", from);
                    return Err(Error::InvalidValue { place, value, expected });
                }
            }
            // A mostly empty array is never stored densely, so a small input cannot ask for n².
            let is_full = states <= 64 || matrix.positive >= states.saturating_mul(states) / 32;
            if dense && is_full && matrix.hubs == 0 {
                let mut array = memory::filled(0.0, states * states);
                for (from, row) in array.chunks_exact_mut(states).enumerate() {
                    matrix.for_each(from, |to, weight| row[to] += weight);
                }
                matrix.positive = array.iter().filter(|&&weight| weight > 0.0).count();
                matrix.entries = Entries::Dense(array);
            }
            MarkovChain::new(StoredMatrix { totals, ..matrix })
        }
    }

    impl<M: TransitionMatrix> Serialize for MarkovChain<M> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            Chain::of(self.weights()).serialize(serializer)
        }
    }

    impl<'de> Deserialize<'de> for MarkovChain {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Chain::deserialize(deserializer)?.checked().map_err(D::Error::custom)
        }
    }

    #[derive(Serialize, Deserialize)]
    #[serde(remote = "Guarantee", rename = "Guarantee")]
    enum Accuracy {
        Entrywise,
        L1(f64),
        Relative(f64),
        Absolute(f64),
    }

    #[derive(Serialize, Deserialize)]
    #[serde(rename = "Probabilities", deny_unknown_fields)]
    struct Distribution {
        version: Version<1>,
        values: Vec<f64>,
        #[serde(with = "Accuracy")]
        guarantee: Guarantee,
    }

    impl Distribution {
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
            Distribution { version: Version, values: self.to_vec(), guarantee: self.guarantee() }
                .serialize(serializer)
        }
    }

    impl<'de> Deserialize<'de> for Probabilities {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Distribution::deserialize(deserializer)?.checked().map_err(D::Error::custom)
        }
    }
}

//! The serde records of finite chains and their distributions.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use super::Version;
use crate::finite::named::{Label, Named, Numbered};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Named", deny_unknown_fields)]
struct Labelled<L, C> {
    version: Version<1>,
    labels: L,
    chain: C,
}

impl<L: Serialize, C: Serialize> Serialize for Named<L, C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Labelled { version: Version, labels: self.labels(), chain: self.chain() }
            .serialize(serializer)
    }
}

impl<'de, L, C> Deserialize<'de> for Named<L, C>
where
    L: Deserialize<'de> + Label,
    C: Deserialize<'de> + Numbered,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Labelled::<Vec<L>, C> { labels, chain, .. } = Labelled::deserialize(deserializer)?;
        Self::new(chain, labels).map_err(D::Error::custom)
    }
}

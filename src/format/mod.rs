//! The crate's own stored formats. Each is written out by hand and has its own version, so no
//! change to a type elsewhere changes what is stored. They need the feature `serde`.

mod chains;
pub(crate) mod checkpoint;
mod draws;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

/// The first field of a record. It writes `N`, and reads no other number.
pub(crate) struct Version<const N: u32>;

impl<const N: u32> Serialize for Version<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        N.serialize(serializer)
    }
}

impl<'de, const N: u32> Deserialize<'de> for Version<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            found if found == N => Ok(Self),
            other => Err(D::Error::custom(format_args!(
                "this is version {other} of the format, and this release reads version {N}"
            ))),
        }
    }
}

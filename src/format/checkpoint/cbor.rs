//! Values of any type in CBOR (RFC 8949).

use std::io::{self, Read, Write};

use ciborium::{Value, de, ser};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The deepest nesting that is read. Deeper values could overflow the 2 MB stack of a thread.
const DEEPEST: usize = 512;

pub(crate) fn write(value: &impl Serialize, to: &mut dyn Write) -> io::Result<()> {
    ciborium::into_writer(value, to).map_err(|error| match error {
        ser::Error::Io(error) => error,
        ser::Error::Value(message) => io::Error::other(message),
    })
}

pub(crate) fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write(value, &mut bytes).map(|()| bytes)
}

pub(crate) fn read<T: DeserializeOwned>(from: &mut dyn Read) -> io::Result<T> {
    de::from_reader_with_recursion_limit(from, DEEPEST).map_err(|error| match error {
        de::Error::Io(error) => error,
        de::Error::Semantic(_, message) => io::Error::other(message),
        de::Error::Syntax(_) => io::Error::other("it is not CBOR"),
        de::Error::RecursionLimitExceeded => {
            io::Error::other(format!("it is nested more than {DEEPEST} levels deep"))
        }
    })
}

pub(crate) fn decode<T: DeserializeOwned>(mut bytes: &[u8]) -> io::Result<T> {
    read(&mut bytes)
}

/// The elements of a list, or the values of a map.
pub(super) fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let fields = value.as_map().into_iter().flatten().map(|(_, field)| field);
    value.as_array().into_iter().flatten().chain(fields)
}

/// The floats that `bytes` hold and the encodings of their other values, both sorted, since a hash
/// table comes out in any order.
pub(crate) fn leaves(bytes: &[u8]) -> io::Result<(Vec<f64>, Vec<Vec<u8>>)> {
    let (root, mut floats, mut others) = (decode(bytes)?, Vec::new(), Vec::new());
    let mut pending = vec![&root];
    while let Some(value) = pending.pop() {
        match value {
            Value::Float(number) => floats.push(*number),
            Value::Array(_) | Value::Map(_) => pending.extend(children(value)),
            other => others.push(encode(other)?),
        }
    }
    floats.sort_by(f64::total_cmp);
    others.sort();
    Ok((floats, others))
}

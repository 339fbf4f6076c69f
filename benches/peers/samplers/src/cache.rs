//! The peers' results, kept in a file as lines of JSON.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Result;

#[derive(Default)]
pub struct Cache {
    file: Option<File>,
    known: HashMap<String, Value>,
}

impl Cache {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        let text = io::read_to_string(&file)?;
        let lines = text.lines().map(serde_json::from_str::<(String, Value)>);
        Ok(Self { known: lines.collect::<serde_json::Result<_>>()?, file: Some(file) })
    }

    /// The latest result of this run if it still `serves`, or else that of `run`, which is saved.
    pub fn recall<T: Serialize + DeserializeOwned>(
        &mut self,
        (peer, model, seed): (&str, &str, u64),
        serves: impl FnOnce(&T) -> bool,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let key = format!("{peer}, {model}, seed {seed}");
        if let Some(saved) = self.known.get(&key).map(T::deserialize).transpose()?.filter(serves) {
            return Ok(saved);
        }
        let result = run()?;
        if let Some(file) = &mut self.file {
            writeln!(file, "{}", serde_json::to_string(&(key, &result))?)?;
        }
        Ok(result)
    }

    /// The complaint about a peer that is needed and left out of the build.
    pub fn lacks(peer: &str) -> String {
        format!("{peer} is neither built (see Cargo.toml) nor cached")
    }
}

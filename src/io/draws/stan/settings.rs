//! The `# key = value` comments, written and read.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use super::columns;
use crate::draws::{Draws, Tally};
use crate::error::Result;
use crate::io::text::flaw::{FileFlaw, shown};

/// The keys of a [`RunId`].
const FIRST_ID: &str = "first_id";
const LAST_ID: &str = "last_id";

pub(super) fn line(key: &str, value: impl Display) -> String {
    format!("# {key} = {value}\n")
}

/// They are equally long whatever the numbers, and so can be rewritten in place as the run goes on.
/// The counts cover the steps that thinning leaves out, which the columns do not.
pub(super) fn first_lines(steps: Option<usize>, tally: &Tally) -> String {
    let steps = steps.map_or_else(String::new, |steps| steps.to_string());
    line("model", "ergodic")
        + &line("method", "sample")
        + &line("num_samples", format!("{steps:20}"))
        + &counts(&mut tally.clone()).map(|(key, count)| line(key, format!("{count:<20}"))).concat()
}

pub(super) fn opening(of: &Draws, chain: usize) -> String {
    let lines = [
        first_lines(None, &Tally::default()),
        line("num_warmup", of.warmup),
        line("save_warmup", 0),
        line("thin", of.thin),
        line("id", of.first_chain + chain + 1),
        line(FIRST_ID, of.first_chain + 1),
        line(LAST_ID, of.first_chain + of.values.dim().0),
        of.seed.map_or_else(String::new, |seed| line("seed", seed)),
    ];
    lines.concat()
}

fn counts(tally: &mut Tally) -> [(&'static str, &mut u64); 7] {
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
        ("num_evaluations", evaluations),
        ("num_proposals", proposals),
        ("num_accepted", accepted),
        ("num_divergences", divergences),
        ("num_cut_short", cut_short),
        ("num_at_edge", at_edge),
        ("num_nans", nans),
    ]
}

/// The chains that were written together, and their seed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RunId<'a> {
    pub first_id: usize,
    pub last_id: usize,
    pub seed: Option<&'a str>,
}

/// The first line and value of each key in a file.
#[derive(Default)]
pub(super) struct StanSettings(HashMap<String, (usize, String)>);

impl StanSettings {
    pub fn note(&mut self, comment: &str, line: usize) {
        if let Some((key, value)) = comment.split_once('=') {
            let value = value.trim().trim_end_matches("(Default)").trim_end();
            self.0.entry(key.trim().to_owned()).or_insert_with(|| (line, value.to_owned()));
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|(_, value)| value.as_str())
    }

    /// A whole number, unless the key is missing or blank.
    pub fn number<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        let given = self.0.get(key).filter(|(_, value)| !value.is_empty());
        let parsed = given.map(|(line, value)| {
            let detail = || format!("{key} is {}, where a whole number is needed", shown(value));
            value.parse().map_err(|_| FileFlaw::Number.at(*line, detail()))
        });
        parsed.transpose()
    }

    pub fn check_method(&self) -> Result<()> {
        const OTHERS: [&str; 6] =
            ["optimize", "variational", "pathfinder", "laplace", "diagnose", "log_prob"];
        match self.0.get("method") {
            Some((line, method)) if OTHERS.contains(&method.as_str()) => {
                Err(FileFlaw::Format.at(*line, format!("Stan's `{method}` gives no Markov chain")))
            }
            _ => Ok(()),
        }
    }

    pub fn thin(&self) -> Result<usize> {
        Ok(self.number("thin")?.map_or(1, std::num::NonZeroUsize::get))
    }

    /// The steps of warm-up. RStan has a key of its own.
    pub fn warmup(&self) -> Result<usize> {
        // This sampler takes none, whatever is set.
        let algorithm = self.text("algorithm").unwrap_or_default();
        if algorithm.eq_ignore_ascii_case("fixed_param") {
            return Ok(0);
        }
        Ok(self.number("num_warmup")?.or(self.number("warmup")?).unwrap_or(0))
    }

    /// How many rows of warm-up the file is said to hold.
    pub fn warmup_rows(&self) -> Result<usize> {
        let saved = self.text("save_warmup").unwrap_or_default();
        let is_saved = saved == "1" || saved.eq_ignore_ascii_case("true");
        Ok(if is_saved { self.warmup()?.div_ceil(self.thin()?) } else { 0 })
    }

    /// The chain's number, from 1.
    pub fn id(&self) -> Option<usize> {
        self.text("id")?.parse().ok()
    }

    pub fn run(&self) -> Option<RunId<'_>> {
        let id = |key| self.text(key)?.parse().ok();
        Some(RunId { first_id: id(FIRST_ID)?, last_id: id(LAST_ID)?, seed: self.text("seed") })
    }

    /// Raises each count to what the file states.
    pub fn complete(&self, tally: &mut Tally) -> Result<()> {
        for (key, count) in counts(tally) {
            *count = self.number(key)?.unwrap_or(0).max(*count);
        }
        Ok(())
    }

    /// Our name for a column.
    pub fn name_of(&self, column: &str) -> Result<String> {
        match self.0.get(&columns::name_key(column)) {
            None => Ok(columns::name_of(column)),
            Some((line, name)) => columns::decoded(name).ok_or_else(|| {
                FileFlaw::Label.at(*line, format!("{} is not percent-encoded UTF-8", shown(name)))
            }),
        }
    }
}

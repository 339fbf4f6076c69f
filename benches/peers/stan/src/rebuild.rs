//! The CPU time from an edited model to a program that samples it.

use std::fs::File;
use std::process::Command;
use std::time::SystemTime;

use crate::cache::Cache;
use crate::cmdstan::Program;
use crate::command::cpu_seconds;
use crate::table::{figure, header, median, row};
use crate::{HERE, Result};

const ROUNDS: u64 = 3;

/// A release build is not incremental, so a newer date costs as much as an edit.
fn ours() -> Result<f64> {
    File::open(format!("{HERE}/examples/radon.rs"))?.set_modified(SystemTime::now())?;
    let mut command = Command::new(env!("CARGO"));
    command.args(["build", "--quiet", "--release", "--example", "radon"]);
    command.args([
        "--manifest-path",
        &format!("{HERE}/Cargo.toml"),
        "--target-dir",
        &format!("{HERE}/../target"),
    ]);
    cpu_seconds(&command, f64::INFINITY)
}

pub fn race(cache: &mut Cache) -> Result<()> {
    let program = Program::forms("radon_mn")?.pop().ok_or("there is no program for radon")?;
    let (mut own, mut theirs) = (Vec::new(), Vec::new());
    for round in 1..=ROUNDS {
        own.push(ours()?);
        theirs.push(cache.recall(
            ("rebuild", &program.form, round),
            |_| true,
            || program.rebuild(),
        )?);
    }
    let (own, theirs) = (median(own), median(theirs));
    header(["CPU seconds to rebuild", "ergodic", "Stan", "Ratio"]);
    row(["radon".to_owned(), figure(own), figure(theirs), format!("{}×", figure(theirs / own))]);
    Ok(())
}

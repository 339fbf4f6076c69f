//! The risk of default from a table of yearly rating changes: `cargo run --example credit [FILE]`.
//!
//! Default is the last rating that is never left. With no file, a small made-up table is used.

use std::error::Error;
use std::io::{ErrorKind, Write, stderr, stdout};
use std::process::ExitCode;

use ergodic::{io, prelude::*};

const MADE_UP: &str = "\
from,    A,   B,   C,   Default
A,       92%, 7%,  0.9%, 0.1%
B,       4%,  88%, 7%,   1%
C,       1%,  9%,  78%,  12%
Default, 0,   0,   0,    100%";

const YEARS: [u64; 4] = [1, 5, 10, 30];

fn main() -> ExitCode {
    let Err(error) = report() else { return ExitCode::SUCCESS };
    _ = writeln!(stderr(), "{error}");
    ExitCode::FAILURE
}

fn report() -> Result<(), Box<dyn Error>> {
    let table =
        std::env::args_os().nth(1).map_or_else(|| io::parse_table(MADE_UP), io::read_table)?;
    let ratings = table.to_chain()?;
    for note in table.notes().iter().chain([&table.rescaling().to_string()]) {
        _ = writeln!(stderr(), "note: {note}");
    }
    let (chain, labels) = (ratings.chain(), ratings.labels());
    let structure = chain.structure();
    let absorbing = structure.closed_classes().filter(|class| class.states.len() == 1);
    let default = absorbing.map(|class| class.states[0]).max();
    let default = default.ok_or("every rating can be left, so none is default")?;
    let times = chain.hitting_times(&[default])?;
    let variances = chain.hitting_time_variances(&[default])?;

    let mut text =
        format!("The chance of reaching {:?}, and the years until then\n", labels[default]);
    text += &format!("{:<10}", "rating");
    text.extend(YEARS.map(|years| format!("{:>10}", format!("by {years}"))));
    text += &format!("{:>10}{:>10}\n", "mean", "sd");
    for rating in (0..labels.len()).filter(|&rating| rating != default) {
        text += &format!("{:<10}", labels[rating]);
        for years in YEARS {
            let later = chain.evolve(&PointMass::new(labels.len(), rating)?, years)?;
            text += &format!("{:>9.3}%", 100.0 * later[default]);
        }
        text += &format!("{:>10.2}{:>10.2}\n", times[rating], variances[rating].sqrt());
    }
    match stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

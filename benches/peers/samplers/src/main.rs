//! Races ergodic's samplers against their peers, and prints Markdown tables.

mod cache;
mod contest;
mod emcee;
#[path = "../../../../tests/suite/sampling/hard/mod.rs"]
#[allow(dead_code, reason = "the tests use the independent samplers")]
mod hard;
mod ideal;
#[path = "../../../../tests/suite/sampling/models/mod.rs"]
mod models;
#[cfg(feature = "nuts-rs")]
mod nuts;
mod ours;
mod outcome;
mod scaling;
#[cfg(feature = "mini-mcmc")]
mod steps;
mod table;
mod trials;

use std::error::Error;
use std::path::PathBuf;

const USAGE: &str = "\
usage: samplers RACE [--only MODEL,..] [--sampler NAME] [--seeds N] [--alone] [--cache FILE]
                     [--held-out] [--limit SECONDS] [--draws N]

  gradient   effective draws a second, against nuts-rs
  free       effective draws for each evaluation, against emcee and an ideal random walk
  steps      the time of a random walk's step, against mini-mcmc
  scaling    two threads against one, and memory against dimension
  hard       right, refused and wrong answers on hard targets, against nuts-rs

  --only     runs these models alone, or the hard targets with such a part in their name
  --sampler  runs those of our samplers whose name contains NAME
  --seeds    the number of seeds: 5
  --alone    leaves the peers out, and shows our runs in detail
  --cache    takes the peers' results from FILE, and adds those that it lacks

For the hard targets:
  --held-out takes the set that no default was chosen on
  --limit    the CPU seconds after which a run is late: 10
  --draws    gives our chains this length, in place of running until they converge

ERGODIC_DATA names the folder that holds posteriordb.";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Options {
    only: Option<String>,
    sampler: Option<String>,
    seeds: u64,
    alone: bool,
    cache: Option<PathBuf>,
    held_out: bool,
    limit: f64,
    draws: Option<usize>,
}

impl Options {
    /// The models that `--only` names, or else `usual`.
    fn models<'a>(&'a self, usual: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        match &self.only {
            Some(only) => only.split(',').collect(),
            None => usual.into_iter().collect(),
        }
    }

    fn wants(&self, sampler: &str) -> bool {
        sampler.contains(self.sampler.as_deref().unwrap_or(""))
    }

    fn open_cache(&self) -> Result<cache::Cache> {
        let Some(path) = &self.cache else { return Ok(cache::Cache::default()) };
        println!("The peers' figures may be from earlier runs.");
        cache::Cache::open(path)
    }
}

fn run() -> Result<()> {
    let mut arguments = pico_args::Arguments::from_env();
    let options = Options {
        only: arguments.opt_value_from_str("--only")?,
        sampler: arguments.opt_value_from_str("--sampler")?,
        seeds: arguments.opt_value_from_str("--seeds")?.unwrap_or(5),
        alone: arguments.contains("--alone"),
        cache: arguments.opt_value_from_str("--cache")?,
        held_out: arguments.contains("--held-out"),
        limit: arguments.opt_value_from_str("--limit")?.unwrap_or(10.0),
        draws: arguments.opt_value_from_str("--draws")?,
    };
    let race: Option<String> = arguments.opt_free_from_str()?;
    if !arguments.finish().is_empty()
        || options.seeds == 0
        || !options.limit.is_normal()
        || options.limit < 0.0
    {
        return Err(USAGE.into());
    }
    match race.as_deref() {
        Some("gradient") => contest::GRADIENT.run(&options),
        Some("free") => contest::FREE.run(&options),
        #[cfg(feature = "mini-mcmc")]
        Some("steps") => steps::run(),
        #[cfg(not(feature = "mini-mcmc"))]
        Some("steps") => Err("this race needs `--features mini-mcmc`".into()),
        Some("scaling") => scaling::run(),
        Some("hard") => trials::run(&options),
        _ => Err(USAGE.into()),
    }
}

fn main() {
    if let Err(error) = run() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

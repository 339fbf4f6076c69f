//! Races ergodic's models against CmdStan, and prints Markdown tables.

#[path = "../../samplers/src/cache.rs"]
#[allow(dead_code, reason = "the race of samplers uses the rest")]
mod cache;
mod cmdstan;
mod command;
#[path = "../../../../tests/suite/model/data.rs"]
mod data;
mod draws;
mod gradients;
#[path = "../../../../tests/suite/model/posteriors.rs"]
mod posteriors;
mod rebuild;
#[path = "../../../../tests/suite/sampling"]
mod sampling {
    #[allow(dead_code, unused_imports, reason = "the race of samplers uses the rest")]
    pub mod models;
}
#[path = "../../samplers/src/table.rs"]
mod table;
mod tracing;

use std::error::Error;
use std::path::PathBuf;

use cache::Cache;
use posteriors::POSTERIORS;

const USAGE: &str = "\
usage: stan RACE.. [--only MODEL,..] [--seeds N] [--cache FILE] [--verbose]

  draws      effective draws a CPU second
  gradients  the time of a gradient, against Stan's and one written by hand
  rebuild    the time to build a program again after editing its model
  tracing    the time and memory of tracing a regression, at three sizes

  --only     runs these models alone
  --seeds    the number of seeds: 5
  --cache    takes Stan's results from FILE, and adds those that it lacks
  --verbose  describes each of our runs

ERGODIC_DATA names the folder that holds posteriordb. CMDSTAN names CmdStan's folder, which is needed
only for what the cache lacks. To install it:

  micromamba create -y -p DIR -c conda-forge cmdstan
  export CMDSTAN=DIR/bin/cmdstan";

/// The folder of this package.
const HERE: &str = env!("CARGO_MANIFEST_DIR");

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A model's name, and the quantities that are judged.
type Posterior = (&'static str, &'static [&'static str]);

fn run() -> Result<()> {
    let mut arguments = pico_args::Arguments::from_env();
    let only: Option<String> = arguments.opt_value_from_str("--only")?;
    let seeds: u64 = arguments.opt_value_from_str("--seeds")?.unwrap_or(5);
    let path: Option<PathBuf> = arguments.opt_value_from_str("--cache")?;
    let verbose = arguments.contains("--verbose");
    let races = arguments.finish();
    if races.is_empty() || seeds == 0 {
        return Err(USAGE.into());
    }
    let named = |name| {
        let found = POSTERIORS.into_iter().find(|posterior| posterior.0 == name);
        found.ok_or(format!("no model is named {name}"))
    };
    let posteriors = match &only {
        Some(only) => only.split(',').map(named).collect::<std::result::Result<_, _>>()?,
        None => POSTERIORS.to_vec(),
    };
    let cache = &mut path.map_or(Ok(Cache::default()), |path| Cache::open(&path))?;
    races.iter().try_for_each(|race| match race.to_str() {
        Some("draws") => draws::race(&posteriors, seeds, verbose, cache),
        Some("gradients") => gradients::race(&posteriors, cache),
        Some("rebuild") => rebuild::race(cache),
        Some("tracing") => tracing::run(),
        _ => Err(USAGE.into()),
    })
}

fn main() {
    if let Err(error) = run() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

//! Tempered sequential Monte Carlo, on islands that are resampled apart.

mod checks;
mod free_prior;
mod island;
mod population;
mod progress;
mod sampler;

pub use self::population::Population;
pub use self::progress::SmcProgress;
pub use self::sampler::Smc;

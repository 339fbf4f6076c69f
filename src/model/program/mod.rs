//! Turns a trace into a list of steps, and runs those forwards for values and backwards for gradients.

mod compile;
mod gather;
mod interpreter;
mod lanes;
mod scalars;
mod schedule;
mod squares;
mod step;
mod sweep;
#[cfg(test)]
mod tests;
mod total;

pub(super) use step::Program;
pub(super) use total::Total;

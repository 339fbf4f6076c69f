//! Traced densities and models.

mod data;
mod expressions;
mod posteriors;
mod tracing;

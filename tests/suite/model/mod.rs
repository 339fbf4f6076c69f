//! Traced densities and models.

mod expressions;
mod tracing;

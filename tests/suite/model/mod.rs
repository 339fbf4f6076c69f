//! Traced densities and models.

mod calibration;
mod data;
mod declarations;
mod expressions;
mod posteriors;
mod tracing;

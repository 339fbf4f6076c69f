//! Traced densities and models.

mod calibration;
mod data;
mod declarations;
mod distributions;
mod expressions;
mod functions;
mod posteriors;
mod reference;
mod tracing;

//! Densities that are written once: exact gradients, and models with named parameters.
//!
#![doc = include_str!("../../docs/models.md")]

mod builder;
mod declared;
pub mod distributions;
mod evidence;
mod function;
mod law;
mod posterior;
mod predictive;
mod program;
mod start;
mod support;
mod trace;
mod traced;

pub use builder::ModelBuilder;
pub use distributions::{Multivariate, Univariate, normal};
pub use posterior::{Model, ModelSampler};
pub use trace::{
    Condition, Real, cholesky, custom, dot, log_sum_exp, mat_vec, select, solve, solve_lower,
};
pub use traced::Traced;

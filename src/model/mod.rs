//! Densities that are written once: exact gradients, and models with named parameters.

pub mod distributions;
mod function;
mod program;
mod trace;
mod traced;

pub use distributions::{Multivariate, Univariate, normal};
pub use trace::{
    Condition, Real, cholesky, custom, dot, log_sum_exp, mat_vec, select, solve, solve_lower,
};
pub use traced::Traced;

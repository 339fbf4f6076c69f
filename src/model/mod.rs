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
pub use distributions::{
    Cumulative, Multivariate, Univariate, bernoulli, bernoulli_logit, beta, binomial,
    binomial_logit, categorical, categorical_logit, cauchy, dirichlet, exponential, flat, gamma,
    half_cauchy, half_flat, half_normal, half_student_t, inverse_gamma, laplace, lkj, log_normal,
    mixture, mixture_of_two, multivariate_normal, multivariate_normal_cholesky, negative_binomial,
    negative_binomial_log, normal, poisson, poisson_log, student_t, uniform, weibull,
    zero_inflated,
};
pub use posterior::{Model, ModelSampler};
pub use trace::{
    Condition, Real, cholesky, custom, dot, log_sum_exp, mat_vec, select, solve, solve_lower,
};
pub use traced::Traced;

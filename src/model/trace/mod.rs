//! Runs a closure over [`Real`] once, and records what it computes as a graph of batches.

mod arithmetic;
mod column;
mod condition;
mod custom;
mod graph;
mod lazy;
mod matrix;
mod methods;
mod real;
mod recorder;
mod special;

pub(super) use arithmetic::is_moderate;
pub(super) use column::{Column, Indices, LANES, Multipliers};
pub use condition::{Condition, select};
pub(super) use custom::CustomNode;
pub use custom::custom;
pub(super) use graph::{ONE, Operand, Operation, Term, TraceGraph};
pub(super) use lazy::LazyValues;
pub use matrix::{cholesky, dot, mat_vec, solve, solve_lower};
pub use methods::log_sum_exp;
pub use real::Real;
pub(super) use recorder::{fail, inputs, own_term, trace, variable, with_graph};

//! The one linear system that every question comes down to.

use crate::finite::model::{Solver, Subchain};
use crate::support::memory;

/// The equations of a communicating class. Their matrix A has each member's total weight of moves,
/// leaks included, on the diagonal, less the moves among the members.
///
/// Without leaks the class is *stochastic*, and yA = 0 gives its equilibrium. With them it is
/// *substochastic*, and A has an inverse with no negative entry.
#[derive(Clone, Copy)]
pub(crate) struct System<'a> {
    pub chain: Subchain<'a>,
    /// The weight by which each member leaves the class. Empty for an equilibrium.
    pub leaks: &'a [f64],
    pub side: Side,
}

/// On which side of the matrix the unknown vector is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    /// yA = b: how much of a start passes through each state.
    Left,
    /// Ah = b: what is earned from each state on.
    Right,
}

impl<'a> System<'a> {
    pub fn equilibrium(chain: Subchain<'a>) -> Self {
        Self { chain, leaks: &[], side: Side::Left }
    }

    /// The right-hand side whose values are the mean steps to leave a substochastic class.
    pub fn row_weights(&self) -> Vec<f64> {
        let total = |member| self.chain.weights.totals[self.chain.node(member)];
        memory::collected(
            self.leaks.iter().enumerate().map(|(member, leak)| leak.max(total(member))),
        )
    }
}

/// How well an equilibrium must be known.
#[derive(Clone, Copy)]
pub(crate) struct Accuracy {
    /// The most L1 error that an iteration may leave.
    pub tolerance: f64,
    pub is_entrywise: bool,
}

impl Accuracy {
    pub const USUAL: Self = Self { tolerance: 1e-9, is_entrywise: false };
    pub const ENTRYWISE: Self = Self { is_entrywise: true, ..Self::USUAL };

    /// This, or what the caller asks for in its place.
    pub fn unless_set(self, solver: &Solver<'_>) -> Self {
        Self {
            tolerance: solver.tolerance.unwrap_or(self.tolerance),
            is_entrywise: self.is_entrywise || solver.entrywise,
        }
    }
}

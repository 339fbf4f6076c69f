//! The one linear system that every question comes down to.

use crate::finite::model::{RowSource, Solver, Subchain};
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::{l1_norm, largest_size, normalise};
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

impl Side {
    /// Writes the product of a `matrix` and a `vector` on this side into `image`.
    pub fn step(self, matrix: &dyn RowSource, vector: &[f64], image: &mut [f64]) {
        if self == Self::Left {
            matrix.step(vector, image)
        } else {
            matrix.step_back(vector, image)
        }
    }

    /// The norm of a vector on this side that no step of a chain increases.
    pub fn norm(self, vector: &[f64]) -> f64 {
        if self == Self::Left { l1_norm(vector) } else { largest_size(vector) }
    }
}

impl<'a> System<'a> {
    pub fn equilibrium(chain: Subchain<'a>) -> Self {
        Self { chain, leaks: &[], side: Side::Left }
    }

    /// A member's total weight, self-loop included.
    #[inline]
    pub fn total(&self, member: usize) -> f64 {
        self.chain.weights.totals[self.chain.node(member)]
    }

    /// The flows through the members that some `masses` cause, which are in proportion to visits.
    pub fn flows<T: Scalar>(&self, mut masses: Vec<T>) -> Vec<T> {
        (0..).zip(&mut masses).for_each(|(member, mass)| *mass = *mass * self.total(member).into());
        masses
    }

    /// Each member's share of the time, from its flow. No time is spent at a hub.
    pub fn probabilities<T: Scalar>(&self, mut flows: Vec<T>) -> Vec<T> {
        flows[self.chain.states()..].fill(T::ZERO);
        normalise(&mut flows);
        flows
    }

    /// The right-hand side whose values are the mean steps to leave a substochastic class.
    pub fn row_weights(&self) -> Vec<f64> {
        let leaks = self.leaks.iter().enumerate();
        memory::collected(leaks.map(|(member, leak)| leak.max(self.total(member))))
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

    pub fn within(self, most: f64) -> Self {
        Self { tolerance: self.tolerance.min(most), ..self }
    }

    /// This, or what the caller asks for in its place.
    pub fn unless_set(self, solver: &Solver<'_>) -> Self {
        Self {
            tolerance: solver.tolerance.unwrap_or(self.tolerance),
            is_entrywise: self.is_entrywise || solver.entrywise,
        }
    }
}

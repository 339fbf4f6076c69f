//! The number that a traced closure computes with.

use std::fmt;

use super::recorder::{NO_TRACE, record};
use super::{ONE, Operation, Term};
use crate::model::function::{Function, MOST_ARGUMENTS};

/// A real number that may depend on the parameters. Arithmetic on it is recorded, not done.
///
/// It has the operators and functions of `f64`, and mixes with `f64` on either side. It has no
/// ordering, so a branch on a parameter does not compile and no gradient is silently wrong: use
/// [`select`](super::select). Branches on data are free.
///
/// A variable belongs to the closure and the thread that made it. Using it elsewhere is
/// [`Error::ForeignReal`](crate::Error::ForeignReal). Constants belong nowhere, and fold at once.
///
/// ```
/// use ergodic::model::{Real, Traced};
/// use ergodic::prelude::*;
///
/// let density = Traced::new(2, |x: &[Real]| 3.0 * x[0].ln() - x[0] * x[1].exp())?;
/// let mut gradient = [0.0; 2];
/// assert_eq!(density.log_density_and_gradient(&[1.0, 0.0], &mut gradient), -1.0);
/// assert_eq!(gradient, [2.0, -1.0]);
/// assert_eq!(Real::from(4.0).sqrt().value(), Some(2.0));
/// # Ok::<(), ergodic::Error>(())
/// ```
///
/// ```compile_fail,E0369
/// use ergodic::model::{Real, Traced};
///
/// Traced::new(1, |x: &[Real]| if x[0] > 0.0 { -x[0] } else { x[0] });
/// ```
#[derive(Clone, Copy)]
#[must_use]
#[doc(alias("autodiff", "dual", "var"))]
pub struct Real {
    pub(super) trace: u32,
    /// A constant factor stays here until an operation takes it, so data makes no nodes.
    pub(in crate::model) term: Term,
}

impl Real {
    /// The number, if it is a constant.
    #[inline]
    pub fn value(self) -> Option<f64> {
        (self.trace == NO_TRACE).then_some(self.term.weight)
    }

    /// Records a `function` of `arguments`, or computes it if they are all constants.
    #[track_caller]
    pub(in crate::model) fn apply<const N: usize>(
        function: Function,
        arguments: [Self; N],
    ) -> Self {
        let mut numbers = [0.0; MOST_ARGUMENTS];
        for (number, argument) in numbers.iter_mut().zip(arguments) {
            match argument.value() {
                Some(value) => *number = value,
                None => return record(Operation::Apply(function), &arguments),
            }
        }
        function.at(numbers).0.into()
    }

    #[inline]
    pub(super) fn with_weight(self, weight: f64) -> Self {
        Self { term: Term { weight, ..self.term }, ..self }
    }
}

impl From<f64> for Real {
    #[inline]
    fn from(weight: f64) -> Self {
        Self { trace: NO_TRACE, term: Term { batch: ONE, member: 0, weight } }
    }
}

impl From<&f64> for Real {
    #[inline]
    fn from(value: &f64) -> Self {
        Self::from(*value)
    }
}

impl From<&Real> for Real {
    #[inline]
    fn from(real: &Real) -> Self {
        *real
    }
}

impl Default for Real {
    fn default() -> Self {
        Self::from(0.0)
    }
}

impl fmt::Debug for Real {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value() {
            Some(value) => value.fmt(f),
            None => f.write_str("<variable>"),
        }
    }
}

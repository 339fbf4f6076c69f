//! The sampler that chooses its own moves.

mod free;

use std::fmt;

pub use self::free::WithoutGradient;
use super::hamiltonian::{Hamiltonian, Length, hamiltonian_sampler};
use crate::target::GradientDensity;

/// The sampler to try first: it needs only a density, and chooses and tunes its moves in warm-up.
///
/// Warm-up finds the mass from a poor start, learns the target's scales and correlations from all
/// chains together, and ends itself. The draws are exact whatever it learns: tuning stops before the
/// first is kept, and every move has its accept step. The summary says what was chosen.
///
/// [`new`](Self::new) needs only the density. Use [`with_gradient`](Self::with_gradient) if you can:
/// beyond some tens of dimensions, or far from a normal, it is much the faster.
///
/// # Example
///
/// ```
/// use ergodic::prelude::*;
///
/// let gamma = |x: &[f64], gradient: &mut [f64]| {
///     gradient[0] = 2.0 / x[0] - 1.0;
///     2.0 * x[0].ln() - x[0]
/// };
/// let draws = Run::new().seed(1).sample(&Auto::with_gradient(gamma), vec![1.0])?;
/// assert!((draws.summary()[0].mean - 3.0).abs() < 0.4);
/// # Ok::<(), ergodic::Error>(())
/// ```
#[derive(Clone)]
pub struct Auto<T, Mode> {
    target: T,
    mode: Mode,
}

/// Marks an [`Auto`] that follows a gradient.
#[derive(Clone, Debug)]
pub struct WithGradient(Hamiltonian);

impl<T: GradientDensity> Auto<T, WithGradient> {
    /// Hamiltonian moves on a learnt geometry.
    ///
    /// Where the target is near a normal, each move is a quarter turn of that normal's orbit, which
    /// gives a nearly independent draw for one to a few gradients. Elsewhere the moves are those
    /// of [`Nuts`](super::Nuts), which has the costs and the statistics of both.
    pub fn with_gradient(target: T) -> Self {
        Self { target, mode: WithGradient(Hamiltonian::new(Length::Chosen)) }
    }
}

hamiltonian_sampler!(Auto<T, WithGradient>, mode.0);

impl<T, Mode> fmt::Debug for Auto<T, Mode> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Auto").finish_non_exhaustive()
    }
}

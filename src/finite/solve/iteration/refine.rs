//! Iterative refinement: measure the residual exactly, solve for a correction in `f64`, and repeat
//! until the error is proved small enough. Only the proof differs from one question to another.

use crate::error::Result;
use crate::finite::solve::problem::SolveWatch;
use crate::linalg::double::Double;
use crate::linalg::krylov;
use crate::linalg::vector::{in_chunks, vectorised};

/// The most that one solve in `f64` can be trusted to gain.
pub(super) const DEEPEST: f64 = 1e-12;

/// A solution in the making, with the argument that bounds its error.
pub(crate) trait Proof {
    /// The most corrections, and how many may fail or not halve the bound. Chosen by hand.
    const MOST_ROUNDS: usize = 24;
    const MOST_SETBACKS: usize = 3;

    fn examine(&mut self) -> Result<Standing>;

    /// Adds a solution for the `residual` that leaves at most `goal` of it, and says if that worked.
    fn correct(&mut self, residual: Vec<f64>, goal: f64) -> Result<bool>;

    /// After a correction has failed: whether another is worth trying.
    fn recover(&mut self) -> bool {
        true
    }
}

/// What a look at a solution has shown.
pub(crate) enum Standing {
    Proved,
    Hopeless,
    /// It needs a correction. `bound` is a measure of its error that each round should halve.
    Short {
        residual: Vec<f64>,
        goal: f64,
        bound: Option<f64>,
    },
}

/// Corrects the solution until it is proved, or fails as [stalled](SolveWatch::stalled).
pub(crate) fn refine<P: Proof>(proof: &mut P, watch: &SolveWatch<'_>) -> Result<()> {
    let (mut setbacks, mut previous) = (0, f64::INFINITY);
    for round in 0.. {
        let (residual, goal, bound) = match proof.examine()? {
            Standing::Proved => return Ok(()),
            Standing::Hopeless => break,
            Standing::Short { residual, goal, bound } => (residual, goal, bound),
        };
        if let Some(bound) = bound {
            setbacks += usize::from(bound > 0.5 * std::mem::replace(&mut previous, bound));
        }
        if round == P::MOST_ROUNDS || setbacks > P::MOST_SETBACKS {
            break;
        } else if !proof.correct(residual, goal)? {
            setbacks += 1;
            if setbacks > P::MOST_SETBACKS || !proof.recover() {
                break;
            }
        }
    }
    Err(watch.stalled())
}

/// [Solves](krylov::solve) for a correction, with each call of `relax` counted as a step.
pub(crate) fn correction(
    residual: Vec<f64>,
    (goal, patience): (f64, usize),
    watch: &SolveWatch<'_>,
    size: &dyn Fn(&[f64]) -> f64,
    mut relax: impl FnMut(&mut [f64], &mut [f64]),
) -> Result<(Vec<f64>, bool)> {
    let relax = &mut |residual: &mut [f64], solution: &mut [f64]| {
        relax(residual, solution);
        watch.step()
    };
    krylov::solve(residual, goal, patience, size, relax)
}

#[inline(always)]
pub(super) fn positive_part(value: Double) -> Double {
    if value.high > 0.0 { value } else { Double::default() }
}

/// The largest entry of `residual`, as a share of what is `wanted` there.
pub(super) fn worst_share(residual: &[f64], wanted: &[f64]) -> f64 {
    // Magnitudes order as their bits do, with NaN on top, and that maximum vectorises.
    let worst = |states: std::ops::Range<usize>| {
        let shares = residual[states.clone()].iter().zip(&wanted[states]);
        vectorised(
            #[inline(always)]
            || {
                shares.fold(0, |worst, (missing, wanted)| {
                    (missing / wanted).abs().to_bits().max(worst)
                })
            },
        )
    };
    f64::from_bits(in_chunks(residual.len(), worst).into_iter().max().unwrap_or(0))
}

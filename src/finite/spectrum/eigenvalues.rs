//! All eigenvalues, or the leading few.

use std::f64::consts::TAU;
use std::fmt;

use super::class::{DiagonalBlock, MOST_DECOMPOSED, ScaledClass, for_each_block, tolerated};
use super::inverse::Near;
use crate::error::{Error, Result};
use crate::finite::graph::Classes;
use crate::finite::model::{MarkovChain, TransitionMatrix, Weights};
use crate::finite::solve::{Budget, SolveWatch, Work};
use crate::linalg::eigen::RawEigenvalue;
use crate::linalg::wide::Wide;
use crate::support::sort;

/// An eigenvalue needs no relative accuracy, and with this shift one next to 1 hides no other.
const SHIFT: f64 = 1e-8;
/// The most eigenvalues that are found by iteration.
const MOST_LEADING: usize = 50;

/// An eigenvalue, with how far it may be from the true one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Eigenvalue {
    /// The real part.
    pub re: f64,
    /// The imaginary part, which is zero unless it exceeds the error.
    pub im: f64,
    /// The absolute error: a bound for a reversible chain, and otherwise an estimate from computing
    /// it twice with different rounding.
    pub error: f64,
}

impl Eigenvalue {
    /// The absolute value: the factor by which its mode shrinks at each step.
    pub fn modulus(&self) -> f64 {
        self.re.hypot(self.im)
    }
}

/// Prints as `0.5` or `0.5-0.25i`. A precision applies to both parts.
impl fmt::Display for Eigenvalue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match f.precision() {
            _ if self.im == 0.0 => fmt::Display::fmt(&self.re, f),
            Some(digits) => write!(f, "{:.digits$}{:+.digits$}i", self.re, self.im),
            None => write!(f, "{}{:+}i", self.re, self.im),
        }
    }
}

impl<M: TransitionMatrix> MarkovChain<M> {
    /// Every eigenvalue, as often as it repeats, by falling modulus. Each carries its error, which
    /// is usually about 1e-14 and never above 1e-6.
    ///
    /// It takes O(m³) time and O(m²) memory for each class of m states, so a chain without cycles
    /// costs one pass.
    ///
    /// ```
    /// use ergodic::{ndarray::array, prelude::*};
    ///
    /// let values = MarkovChain::from_rows(array![[0.7, 0.3], [0.4, 0.6]])?.eigenvalues()?;
    /// assert_eq!(format!("{} and {:.3}", values[0], values[1]), "1 and 0.300");
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] for a class of over 5,000 states, and [`Error::Undetermined`] when
    /// rounding moves an eigenvalue by more than 1e-6. Its message says how many are sound.
    pub fn eigenvalues(&self) -> Result<Vec<Eigenvalue>> {
        self.leading_eigenvalues(self.states())
    }

    /// The first `count` of [`eigenvalues`](Self::eigenvalues), or all if there are fewer.
    ///
    /// Up to 50 are found by iteration, in 8 × `count` + 60 vectors or so: by solves where
    /// elimination is cheap, and otherwise by steps. A class falls back on all its eigenvalues only
    /// if it has at most 2,048 states, or is dense and has at most 5,000.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let market = MarkovChain::from_rows([[0.7, 0.3], [0.4, 0.6]])?;
    /// assert!((market.leading_eigenvalues(2)?[1].re - 0.3).abs() < 1e-12);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `eigenvalues`, with [`Error::TooLarge`] only for a `count` above 50;
    /// [`Error::InvalidCount`] for a count of 0; and [`Error::Undetermined`] when the eigenvalues of a
    /// large class crowd too closely to be told apart.
    pub fn leading_eigenvalues(&self, count: usize) -> Result<Vec<Eigenvalue>> {
        Error::check_count("the number of eigenvalues", count)?;
        let watch = &SolveWatch::of(self, "finding the eigenvalues", Work::Spectrum)?;
        Ok(leading(self.weights(), count, watch)?.0)
    }
}

/// The leading eigenvalues and, if the states are one class, its [roots](ScaledClass::roots).
pub(super) fn leading(
    weights: Weights<'_>,
    count: usize,
    watch: &SolveWatch<'_>,
) -> Result<(Vec<Eigenvalue>, Option<Vec<Wide>>)> {
    let undetermined = |reason| Error::Undetermined { what: "the eigenvalues", reason };
    if count > MOST_LEADING && weights.states > MOST_DECOMPOSED {
        let largest = match Classes::of(weights) {
            Classes::One => weights.states,
            Classes::Several(partition) => (0..partition.closed.len())
                .map(|class| partition.members(class).len())
                .fold(0, usize::max),
        };
        if largest > MOST_DECOMPOSED {
            let what = "finding over 50 eigenvalues (`leading_eigenvalues` finds a few)";
            let (needed, limit) = (largest as f64, MOST_DECOMPOSED as f64);
            return Err(Error::TooLarge { what, needed, limit, unit: "states in a class" });
        }
    }
    let (mut values, mut roots) = (Vec::new(), None);
    for_each_block(weights, watch, &mut |block| {
        match block {
            DiagonalBlock::Lone { stay, leave: 0.0 } => {
                values.push(RawEigenvalue::real(stay.round(), 0.0))
            }
            DiagonalBlock::Lone { stay, .. } => {
                values.push(RawEigenvalue::real(stay, f64::EPSILON * stay))
            }
            DiagonalBlock::Cycles(mut class) => {
                let states = class.states();
                values.extend(class.leading(count.min(states))?.ok_or_else(|| {
                    undetermined(format!(
                        "those of a class of {states} states lie too close together, or are too \
                         sensitive to rounding, for the iteration to settle; ask for fewer"
                    ))
                })?);
                if states == weights.states {
                    roots = Some(class.roots);
                }
            }
        }
        Ok(())
    })?;
    sort::by(&mut values, RawEigenvalue::rank);

    // One that is unsound spoils every place that it might really have.
    let tolerance = tolerated(watch);
    let unsound = values.iter().filter(|value| value.error > tolerance);
    let reach = unsound.map(|value| value.modulus() + value.error).fold(-1.0, f64::max);
    let sound = values
        .iter()
        .take_while(|value| value.modulus() > reach || value.error == 0.0 && value.re == 1.0)
        .count();
    if sound < count.min(values.len()) {
        return Err(undetermined(format!(
            "the matrix is so far from symmetric that rounding moves those of modulus up to {:.2e} by \
             more than {tolerance:e}; `leading_eigenvalues({sound})` gives the sound ones",
            reach.min(1.0)
        )));
    }
    let tidy = |value: &RawEigenvalue| {
        let (size, error) = (value.modulus().max(1.0), value.error);
        Eigenvalue {
            re: value.re / size,
            im: if value.im.abs() > error { value.im / size } else { 0.0 },
            error,
        }
    };
    Ok((values.iter().take(count).map(tidy).collect(), roots))
}

impl ScaledClass<'_> {
    /// At least the `count` largest eigenvalues.
    fn leading(&mut self, count: usize) -> Result<Option<Vec<RawEigenvalue>>> {
        // A closed class has the roots of unity of its period, once each, and no others so large.
        let period = if self.is_closed { self.period } else { 0 };
        let turns = (0..period)
            .map(|turn| if turn % 2 == 0 { -((turn / 2) as f64) } else { turn.div_ceil(2) as f64 });
        let unity = turns.map(|turn| match (TAU * turn / period as f64).sin_cos() {
            _ if turn == 0.0 => RawEigenvalue::real(1.0, 0.0),
            (im, re) => RawEigenvalue { re, im, error: 4.0 * f64::EPSILON },
        });
        if count <= period {
            return Ok(Some(unity.take(count).collect()));
        }

        let others = count - usize::from(self.is_closed);

        let by_solves = |class: &Self, budget| {
            [0.0, SHIFT].into_iter().find_map(|shift| {
                let values = class.extremes(others, budget, shift)?;
                let one = class.is_closed.then_some(RawEigenvalue::real(1.0, 0.0));
                Some(one.into_iter().chain(values.iter().map(Near::value)).collect::<Vec<_>>())
                    .filter(|values| class.are_sharp(values))
            })
        };
        let found = if count > MOST_LEADING {
            self.all()?
        } else if self.is_large_and_sparse()
            && let Some(values) = by_solves(self, Budget::Cheap)
        {
            return Ok(Some(values));
        } else {
            self.by_steps((count, count, 0.0), |values| self.are_sharp(values))?
        };
        let Some(mut values) = found else {
            return Ok(if self.make_exact() { by_solves(self, Budget::Bounded) } else { None });
        };
        for exact in unity {
            let nearest =
                values.iter_mut().min_by(|a, b| a.distance(&exact).total_cmp(&b.distance(&exact)));
            nearest.into_iter().for_each(|value| *value = exact);
        }
        Ok(Some(values))
    }
}

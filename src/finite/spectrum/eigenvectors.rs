//! The left and right eigenvectors of the leading eigenvalues.

use super::class::tolerated;
use super::eigenvalues::{Eigenvalue, leading};
use super::subspaces::{Bases, Subspaces};
use crate::error::{Error, Result};
use crate::finite::model::{MarkovChain, RowSource, TransitionMatrix, Weights};
use crate::finite::solve::{Side, SolveWatch, Stepper, Work};
use crate::linalg::vector::{dot, largest_size};

/// An entry of a scaled eigenvector keeps seven digits above this share of the largest.
const SURE: f64 = 1e-6;

/// The most work that goes to finding the other entries from those.
const MOST_HEALING: f64 = 1e9;

/// The least probability that states are scaled by.
const LEAST_SHARE: f64 = 1e-280;

/// A vector with a complex entry for each state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Eigenvector {
    /// The real parts.
    pub re: Vec<f64>,
    /// The imaginary parts, which are zero for a real eigenvalue.
    pub im: Vec<f64>,
}

/// An eigenvalue λ of the transition matrix P, with its two eigenvectors.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Eigenmode {
    /// The eigenvalue.
    pub value: Eigenvalue,
    /// The row l with lP = λl, scaled so that Σ lᵢ rᵢ = 1.
    pub left: Eigenvector,
    /// The column r with Pr = λr, scaled so that its largest entry is 1.
    pub right: Eigenvector,
    /// The larger of |lP − λl| / |l| in L1, and of |Pr − λr| in its largest entry. A vector's error is
    /// about this over the distance to the next eigenvalue.
    pub residual: f64,
}

impl<M: TransitionMatrix> MarkovChain<M> {
    /// The [`count` leading eigenvalues](Self::leading_eigenvalues), each with its left and right
    /// eigenvector. For an irreducible chain the first pair is the stationary distribution and a
    /// column of ones. The signs in the next right vectors split the states into metastable sets.
    ///
    /// The left vector of one mode is orthogonal to the right vectors of the others, also where an
    /// eigenvalue repeats. It costs two to three times as much as the eigenvalues alone.
    ///
    /// ```
    /// use ergodic::prelude::*;
    ///
    /// let modes = MarkovChain::from_rows([[0.7, 0.3], [0.4, 0.6]])?.leading_eigenvectors(2)?;
    /// assert!((modes[0].left.re[0] - 4.0 / 7.0).abs() < 1e-14);
    /// assert!((modes[1].right.re[0] + 0.75).abs() < 1e-14 && modes[1].right.re[1] == 1.0);
    /// # Ok::<(), ergodic::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `leading_eigenvalues`, and [`Error::Undetermined`] when an eigenvalue is defective, or a
    /// residual stays above 1e-6.
    #[doc(alias = "eigenvectors", alias = "eigendecomposition", alias = "eigs")]
    pub fn leading_eigenvectors(&self, count: usize) -> Result<Vec<Eigenmode>> {
        Error::check_count("the number of eigenvectors", count)?;
        let watch = &SolveWatch::of(self, "finding the eigenvectors", Work::Spectrum)?;
        modes(self, self.weights(), count, watch)
    }
}

fn modes(
    chain: &dyn RowSource,
    weights: Weights<'_>,
    count: usize,
    watch: &SolveWatch<'_>,
) -> Result<Vec<Eigenmode>> {
    let (values, roots) = leading(weights, count, watch)?;
    let scales = match roots {
        Some(roots) => roots.iter().map(|root| root.to_f64().hypot(LEAST_SHARE.sqrt())).collect(),
        None => vec![1.0; weights.states],
    };
    let subspaces = Subspaces::new(weights, &scales, watch);
    let steppers = [Side::Left, Side::Right]
        .map(|side| Stepper::new((chain, weights), (side, &[]), 0.0, watch));
    let unscaling = Unscaling {
        steppers,
        scales: &scales,
        most_steps: MOST_HEALING / weights.step_cost(),
        watch,
    };
    for (method, sought) in subspaces.methods(&values) {
        if let Some(bases) = subspaces.find(method, sought)?
            && let Some(modes) = unscaling.modes(&bases, &values)
        {
            return Ok(modes);
        }
        watch.check()?;
    }
    let reason = "an eigenvalue is defective, or too near to others for its vectors to be told from theirs; ask for fewer";
    Err(Error::Undetermined { what: "the eigenvectors", reason: reason.to_owned() })
}

/// Turns eigenvectors of the scaled matrix into checked ones of the chain's own.
struct Unscaling<'a> {
    steppers: [Stepper<'a>; 2],
    scales: &'a [f64],
    most_steps: f64,
    watch: &'a SolveWatch<'a>,
}

impl Unscaling<'_> {
    /// The mode of each of the `values`, if the `bases` have them all.
    fn modes(&self, bases: &Bases, values: &[Eigenvalue]) -> Option<Vec<Eigenmode>> {
        // Each candidate has the rows of its real and imaginary parts.
        let (mut candidates, mut row) = (Vec::new(), 0);
        while let Some(value) = bases.values.get(row) {
            let partner = (value.im != 0.0).then_some(row + 1);
            let signs = &[1.0, -1.0][..1 + usize::from(partner.is_some())];
            candidates
                .extend(signs.iter().map(|sign| (value.re, sign * value.im.abs(), row, partner)));
            row += signs.len();
        }
        let mode = |&value: &Eigenvalue| {
            let distance = |index: &usize| {
                (candidates[*index].0 - value.re).hypot(candidates[*index].1 - value.im)
            };
            let nearest =
                (0..candidates.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
            let (_, im, row, partner) = candidates.remove(nearest);
            let vectors = |sign: f64| {
                [(&bases.left, -sign), (&bases.right, sign)].map(|(rows, sign)| match partner {
                    Some(partner) if value.im != 0.0 => Eigenvector {
                        re: rows.row(row).to_vec(),
                        im: (sign * &rows.row(partner)).to_vec(),
                    },
                    // Rounding may split a repeated real eigenvalue into a pair, whose parts then both serve.
                    _ => Eigenvector {
                        re: rows.row(partner.filter(|_| im < 0.0).unwrap_or(row)).to_vec(),
                        im: vec![0.0; rows.ncols()],
                    },
                })
            };
            // Which of a conjugate pair the parts belong to depends on the library that found them.
            let signs = &[1.0, -1.0][..1 + usize::from(value.im != 0.0)];
            signs.iter().find_map(|&sign| self.mode(value, vectors(sign)))
        };
        values.iter().map(mode).collect()
    }

    fn mode(&self, value: Eigenvalue, [left, right]: [Eigenvector; 2]) -> Option<Eigenmode> {
        let lengths: f64 = [&left, &right]
            .map(|vector| dot(&vector.re, &vector.re) + dot(&vector.im, &vector.im))
            .into_iter()
            .product();
        let (mut left, of_left) = self.unscaled(Side::Left, value, left)?;
        let (mut right, of_right) = self.unscaled(Side::Right, value, right)?;
        let sizes = right.sizes();
        let peak = largest_size(&sizes);
        let largest = sizes.iter().position(|&size| size == peak)?;
        let least_overlap = SURE * lengths.sqrt() / peak;
        right.divide(right.re[largest], right.im[largest]);
        let (re, im) = (
            dot(&left.re, &right.re) - dot(&left.im, &right.im),
            dot(&left.re, &right.im) + dot(&left.im, &right.re),
        );
        let residual = of_left.max(of_right);
        left.divide(re, im);
        // Those of a defective eigenvalue are orthogonal.
        (re.hypot(im) > least_overlap && largest_size(&left.sizes()).is_finite())
            .then_some(Eigenmode { value, left, right, residual })
    }

    /// The vector and its residual, if that is small enough.
    fn unscaled(
        &self,
        side: Side,
        value: Eigenvalue,
        mut vector: Eigenvector,
    ) -> Option<(Eigenvector, f64)> {
        let factor = |state: usize| {
            if side == Side::Left { self.scales[state] } else { 1.0 / self.scales[state] }
        };
        let (sizes, states) = (vector.sizes(), 0..self.scales.len());
        let sure = SURE * largest_size(&sizes);
        let largest = states
            .clone()
            .filter(|&state| sizes[state] >= sure)
            .map(|state| sizes[state] * factor(state))
            .fold(0.0, f64::max);
        // Undoing the scale magnifies rounding. Entries that it would drown are found from the others.
        let drowned: Vec<usize> = states
            .clone()
            .filter(|&state| sizes[state] < sure && sure * factor(state) > largest)
            .collect();
        for part in [&mut vector.re, &mut vector.im] {
            states.clone().for_each(|state| part[state] *= factor(state));
            drowned.iter().for_each(|&state| part[state] = 0.0);
        }
        let (mut image, mut steps) = (vector.clone(), 0.0);
        loop {
            self.steppers[side as usize].step(&vector.re, &mut image.re);
            self.steppers[side as usize].step(&vector.im, &mut image.im);
            let gaps = Vec::from_iter(states.clone().map(|state| {
                let (re, im) = (vector.re[state], vector.im[state]);
                (image.re[state] - value.re * re + value.im * im)
                    .hypot(image.im[state] - value.re * im - value.im * re)
            }));
            let residual = side.norm(&gaps) / side.norm(&vector.sizes());
            steps += 8.0;
            if drowned.iter().all(|&state| gaps[state] <= 1e-13 * largest)
                || steps > self.most_steps
                || !residual.is_finite()
            {
                return (residual <= tolerated(self.watch)).then_some((vector, residual));
            }
            self.watch.step().ok()?;
            image.divide(value.re, value.im);
            drowned.iter().for_each(|&state| {
                (vector.re[state], vector.im[state]) = (image.re[state], image.im[state])
            });
        }
    }
}

impl Eigenvector {
    fn sizes(&self) -> Vec<f64> {
        self.re
            .iter()
            .zip(&self.im)
            .map(|(re, im)| if *im == 0.0 { re.abs() } else { re.hypot(*im) })
            .collect()
    }

    fn divide(&mut self, re: f64, im: f64) {
        let size = re.hypot(im);
        let (cos, sin) = (re / size, im / size);
        for (re, im) in self.re.iter_mut().zip(&mut self.im) {
            (*re, *im) = ((*re * cos + *im * sin) / size, (*im * cos - *re * sin) / size + 0.0);
        }
    }
}

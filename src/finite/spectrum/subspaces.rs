//! The spaces that the leading left and right eigenvectors span, and those vectors in pairs.

use ndarray::Array2;

use super::class::{EIGENVALUE_SEARCH, MOST_DECOMPOSED, SMALL, scaled};
use super::eigenvalues::Eigenvalue;
use crate::error::Result;
use crate::finite::model::{MarkovChain, Method, StoredMatrix, Weights};
use crate::finite::solve::{Passage, Side, SolveWatch, Stepper};
use crate::linalg::arnoldi::{ArnoldiSearch, MOST_WORK, leading_basis};
use crate::linalg::decompose::solve;
use crate::linalg::eigen::{RawEigenvalue, eigenvectors};
use crate::linalg::vector::update;
use crate::linalg::wide::Wide;

/// Eigenvalues that are all this near to 1 are told apart by solves sooner than by steps.
const NEAR_ONE: f64 = 0.01;

/// About what a solve costs, in steps, and the most solves in one search.
const SOLVE_COST: f64 = 100.0;
const MOST_SOLVES: f64 = 3000.0;

/// Real vectors as rows, of which two in turn may be the parts of one complex vector.
pub(super) struct Bases {
    pub values: Vec<RawEigenvalue>,
    /// `left` times the transpose of `right` is the identity.
    pub left: Array2<f64>,
    pub right: Array2<f64>,
}

#[derive(Clone, Copy)]
pub(super) enum SubspaceMethod {
    Decomposition,
    Steps,
    /// With the inverse of I − P plus this.
    Solves(f64),
}

/// A chain whose entries are scaled to sᵢ Pᵢⱼ / sⱼ, which is nearer to symmetric.
pub(super) struct Subspaces<'a> {
    weights: Weights<'a>,
    scales: &'a [f64],
    matrix: StoredMatrix,
    watch: &'a SolveWatch<'a>,
}

impl<'a> Subspaces<'a> {
    pub fn new(weights: Weights<'a>, scales: &'a [f64], watch: &'a SolveWatch<'a>) -> Self {
        let matrix =
            scaled(weights, &Vec::from_iter(scales.iter().map(|&scale| Wide::from(scale))));
        Self { weights, scales, matrix, watch }
    }

    /// The methods to try for these leading `values`, each with how many eigenvectors to seek. More
    /// than are wanted may be needed to tell them from their neighbours.
    pub fn methods(&self, values: &[Eigenvalue]) -> Vec<(SubspaceMethod, usize)> {
        let (size, count, solver) = (self.weights.states, values.len(), self.watch.solver);
        let reach =
            values.iter().map(|value| (1.0 - value.re).hypot(value.im)).fold(1e-12, f64::max);
        let [may_step, may_eliminate] =
            [Method::Iteration, Method::Elimination].map(|method| solver.allows(method));
        let is_small = size <= SMALL.max(16 * count);
        let mut methods = Vec::new();
        if !is_small && reach <= NEAR_ONE && may_eliminate && self.weights.nodes() == size {
            methods.extend(
                [count, 3 * count + 8].map(|sought| (SubspaceMethod::Solves(reach), sought)),
            );
        }
        if !is_small && may_step {
            methods.extend([count, 2 * count + 1].map(|sought| (SubspaceMethod::Steps, sought)));
        }
        if is_small || (may_eliminate && self.weights.may_square() && size <= MOST_DECOMPOSED) {
            methods.extend([count, size].map(|sought| (SubspaceMethod::Decomposition, sought)));
        }
        methods
    }

    /// At least `count` eigenvalues with their vectors, unchecked.
    pub fn find(&self, method: SubspaceMethod, count: usize) -> Result<Option<Bases>> {
        let Some(right) = self.basis(Side::Right, method, count)? else { return Ok(None) };
        let Some(left) = self.basis(Side::Left, method, right.nrows())? else { return Ok(None) };
        let (stepper, mut image) = (self.stepper(Side::Right, 0.0), vec![0.0; self.weights.states]);
        let mut projected = Array2::zeros([right.nrows(); 2]);
        for (vector, mut column) in right.outer_iter().zip(projected.columns_mut()) {
            stepper.step(&vector.to_vec(), &mut image);
            column.assign(&right.dot(&ndarray::aview1(&image)));
        }
        let paired = |(values, mixtures): (Vec<RawEigenvalue>, Array2<f64>)| {
            (left.nrows() == right.nrows()).then_some(())?;
            let right = mixtures.t().dot(&right);
            Some(Bases { values, left: solve(left.dot(&right.t()).view(), left.view())?, right })
        };
        Ok(eigenvectors(projected.view()).and_then(paired))
    }

    fn stepper(&self, side: Side, steps: f64) -> Stepper<'_> {
        Stepper::new((&self.matrix, Weights::of(&self.matrix)), (side, &[]), steps, self.watch)
    }

    /// Orthonormal rows.
    fn basis(
        &self,
        side: Side,
        method: SubspaceMethod,
        count: usize,
    ) -> Result<Option<Array2<f64>>> {
        let (size, cost, watch) = (self.weights.states, 2.0 * self.weights.step_cost(), self.watch);
        let (spare, copies, floor) = (0, count, 0.0);
        let search = ArnoldiSearch {
            size,
            cost,
            most_work: MOST_WORK,
            spare,
            is_symmetric: false,
            count,
            copies,
            floor,
        };
        let vectors = match method {
            SubspaceMethod::Decomposition => self.decomposed(side, count)?,
            _ if search.is_small() => None,
            SubspaceMethod::Steps => {
                watch.allow(EIGENVALUE_SEARCH, search.bytes())?;
                let stepper = self.stepper(side, f64::INFINITY);
                search.subspace(&mut |vector, image| {
                    watch.step().ok().map(|()| stepper.step(vector, image))
                })
            }
            SubspaceMethod::Solves(shift) => {
                watch.allow(EIGENVALUE_SEARCH, search.bytes())?;
                let mut passage = Passage::new(self.weights, &vec![false; size], watch);
                passage.set_ending(shift);
                let factors = Vec::from_iter(
                    self.scales
                        .iter()
                        .map(|&scale| if side == Side::Left { scale } else { 1.0 / scale }),
                );
                let cost = SOLVE_COST * cost;
                ArnoldiSearch { cost, most_work: MOST_SOLVES * cost, ..search }.subspace(
                    &mut |vector, image| {
                        image.copy_from_slice(vector);
                        update(image, &factors, |entry, factor| entry * factor);
                        passage.apply_resolvent(side, image).ok()?;
                        update(image, &factors, |entry, factor| entry / factor);
                        Some(())
                    },
                )
            }
        };
        watch.check()?;
        Ok(vectors.and_then(|rows| Array2::from_shape_vec((rows.len(), size), rows.concat()).ok()))
    }

    fn decomposed(&self, side: Side, count: usize) -> Result<Option<Vec<Vec<f64>>>> {
        self.watch.allow("all eigenvectors", 96.0 * (self.weights.states as f64).powi(2))?;
        self.watch.look(Method::Elimination)?;
        let matrix = MarkovChain::new(&self.matrix)?.to_array()?;
        let matrix = if side == Side::Left { matrix.t() } else { matrix.view() };
        let basis = leading_basis(matrix, count, 1e-10).map(|(_, basis)| basis);
        Ok(basis.filter(|basis| basis.len() >= count))
    }
}

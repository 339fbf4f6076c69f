//! One search: a basis that is filled and cut back until its first vectors are invariant.

use ndarray::{Array2, ArrayView2, s};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{ArnoldiSearch, Operator};
use crate::linalg::eigen::{RawEigenvalue, eigenvalues, eigenvectors};
use crate::linalg::gram_schmidt::orthonormalise;
use crate::linalg::vector::{add_scaled, dot, vectorised};
use crate::support::sort;

/// The residual that is sought, and the most that is accepted, as shares of the operator's norm.
const TOLERANCE: f64 = 1e-13;
const LOOSEST: f64 = 1e-9;

/// The restarts that may go to each tenfold gain. Past the fewer, it may take a share of the work.
const PATIENCE: (usize, usize) = (8, 80);
const SHARE: f64 = 0.05;

/// The restarts after which an eigenvalue well above the floor would have shown itself.
const LEAST_RESTARTS: usize = 3;

/// An orthonormal basis, and the operator's images of its first vectors in terms of it.
pub(super) struct ArnoldiProcess {
    search: ArnoldiSearch,
    basis: Vec<Vec<f64>>,
    images: Array2<f64>,
    /// The largest entry that the images had before the last restart.
    norm: f64,
    rng: Xoshiro256PlusPlus,
}

impl ArnoldiProcess {
    pub fn new(search: ArnoldiSearch, seed: u64) -> Self {
        let images = Array2::zeros((search.depth() + search.copies, search.depth()));
        let mut process = Self {
            search,
            basis: Vec::new(),
            images,
            norm: 1.0,
            rng: SeedableRng::seed_from_u64(seed),
        };
        (0..search.copies).for_each(|_| process.add_random());
        process
    }

    fn add_random(&mut self) {
        let mut vector: Vec<f64> =
            (0..self.search.size).map(|_| self.rng.random_range(-1.0..1.0)).collect();
        orthonormalise(&mut vector, &self.basis, 0.0);
        self.basis.push(vector);
    }

    /// Fills the basis with images under a `power` of the operator, and [restarts](Self::restart).
    pub fn cycle(
        &mut self,
        operator: &mut Operator<'_>,
        power: usize,
    ) -> Option<Vec<RawEigenvalue>> {
        let ArnoldiSearch { size, copies, .. } = self.search;
        let mut earlier = vec![0.0; size];
        for known in self.basis.len() - copies..self.search.depth() {
            let mut image = self.basis[known].clone();
            for _ in 0..power {
                std::mem::swap(&mut image, &mut earlier);
                operator(&earlier, &mut image)?;
            }
            let (parts, length) = orthonormalise(&mut image, &self.basis, 1e-15);
            (self.images.column_mut(known).iter_mut().zip(parts.into_iter().chain([length])))
                .for_each(|(entry, part)| *entry = part);
            if length > 0.0 { self.basis.push(image) } else { self.add_random() }
        }
        self.norm = self.images.iter().fold(0.0_f64, |most, entry| most.max(entry.abs()));
        self.restart()
    }

    pub fn run(mut self, operator: &mut Operator<'_>, power: usize) -> Option<Vec<RawEigenvalue>> {
        let wanted = self.settle(operator, power)?;
        self.checked(wanted, operator)
    }

    /// An orthonormal basis of the eigenvectors that are wanted.
    pub fn subspace(mut self, operator: &mut Operator<'_>, power: usize) -> Option<Vec<Vec<f64>>> {
        let wanted = self.settle(operator, power)?;
        self.basis.truncate(wanted);
        Some(self.basis)
    }

    /// Restarts until some first vectors are invariant, and returns their number.
    fn settle(&mut self, operator: &mut Operator<'_>, power: usize) -> Option<usize> {
        let ArnoldiSearch { cost, most_work, count, copies, floor, .. } = self.search;
        let (mut work, mut best, mut gained_at) = (0.0, 1.0, (0, 0.0));
        for restart in 0.. {
            let missing = self.search.depth() + copies - self.basis.len();
            work += missing as f64 * (power as f64 * cost + self.search.orthogonalising());
            let values = self.cycle(operator, power)?;
            let above =
                values.iter().take(count).take_while(|value| value.modulus() >= floor).count();
            let wanted = with_partner(&values, above);
            let residual =
                self.images.slice(s![wanted.., ..wanted]).iter().map(|x| x * x).sum::<f64>().sqrt()
                    / self.norm;
            if wanted > 0 && residual < best / 10.0 {
                (best, gained_at) = (residual, (restart, work));
            }
            let waited = restart - gained_at.0;
            let is_stalled = waited >= PATIENCE.0 && work - gained_at.1 > SHARE * most_work;
            let is_spent = is_stalled || waited >= PATIENCE.1 || work > most_work;
            let is_complete = above == count || restart >= LEAST_RESTARTS;
            if is_complete && residual <= if is_spent { LOOSEST } else { TOLERANCE } {
                return Some(wanted);
            } else if is_spent {
                break;
            }
        }
        None
    }

    /// Keeps the part of the basis that belongs to the larger half of the eigenvalues found, as
    /// nested invariant subspaces, and returns those eigenvalues.
    fn restart(&mut self) -> Option<Vec<RawEigenvalue>> {
        let (depth, ArnoldiSearch { size, count, copies, .. }) = (self.search.depth(), self.search);
        let projected = self.images.slice(s![..depth, ..]);
        let (kept, mixtures) = leading_basis(projected, count + (depth - count) / 3, 1e-6)?;
        (kept.len() >= count).then_some(())?;

        let mut images = Array2::zeros(self.images.dim());
        for (column, mixture) in mixtures.iter().enumerate() {
            let image = self.images.dot(&ndarray::aview1(mixture)).to_vec();
            let inside = mixtures.iter().map(|other| dot(other, &image[..depth]));
            (images
                .column_mut(column)
                .iter_mut()
                .zip(inside.chain(image[depth..].iter().copied())))
            .for_each(|(entry, part)| *entry = part);
        }
        self.images = images;
        // In place, a strip at a time.
        const STRIP: usize = 512;
        let mut strips = vec![[0.0; STRIP]; kept.len()];
        vectorised(
            #[inline(always)]
            || {
                for first in (0..size).step_by(STRIP) {
                    let span = first..size.min(first + STRIP);
                    for (strip, mixture) in strips.iter_mut().zip(&mixtures) {
                        strip.fill(0.0);
                        for (vector, &share) in self.basis.iter().zip(mixture) {
                            add_scaled(strip, share, &vector[span.clone()]);
                        }
                    }
                    for (vector, strip) in self.basis.iter_mut().zip(&strips) {
                        vector[span.clone()].copy_from_slice(&strip[..span.len()]);
                    }
                }
            },
        );
        self.basis.drain(kept.len()..self.basis.len() - copies);
        Some(kept)
    }

    /// The eigenvalues of the first vectors, with their residual measured afresh.
    fn checked(&self, wanted: usize, operator: &mut Operator<'_>) -> Option<Vec<RawEigenvalue>> {
        if wanted == 0 {
            return Some(Vec::new());
        }
        let (mut projected, mut squares) = (Array2::zeros((wanted, wanted)), 0.0);
        let mut image = vec![0.0; self.search.size];
        for (vector, mut column) in self.basis.iter().zip(projected.columns_mut()) {
            operator(vector, &mut image)?;
            let (parts, length) = orthonormalise(&mut image, &self.basis[..wanted], 0.0);
            column.assign(&ndarray::aview1(&parts));
            squares += length * length;
        }
        let mut values = eigenvalues(projected.view())?;
        // An error in the operator along an eigenvector leaves no residual.
        let error = squares.sqrt() + TOLERANCE * values[0].modulus();
        values.iter_mut().for_each(|value| value.error += error);
        error.is_finite().then_some(values)
    }
}

/// `count`, or one more if that would part a conjugate pair.
fn with_partner(values: &[RawEigenvalue], count: usize) -> usize {
    let complex = values[..count].iter().filter(|value| value.im != 0.0).count();
    (count + complex % 2).min(values.len())
}

/// The `count` leading eigenvalues, with no conjugate pair split, and an orthonormal basis of their
/// eigenvectors. One that adds less than `least` of its length to the basis is left out.
pub(crate) fn leading_basis(
    matrix: ArrayView2<'_, f64>,
    count: usize,
    least: f64,
) -> Option<(Vec<RawEigenvalue>, Vec<Vec<f64>>)> {
    let (values, vectors) = eigenvectors(matrix)?;
    let mut order: Vec<usize> = (0..values.len()).collect();
    sort::by(&mut order, |&a, &b| values[a].rank(&values[b]));
    let ranked: Vec<RawEigenvalue> = order.iter().map(|&index| values[index]).collect();
    let (mut kept, mut basis) = (Vec::new(), Vec::new());
    for &index in &order[..with_partner(&ranked, count)] {
        let mut vector = vectors.column(index).to_vec();
        if orthonormalise(&mut vector, &basis, least).1 > 0.0 {
            basis.push(vector);
            kept.push(values[index]);
        }
    }
    Some((kept, basis))
}

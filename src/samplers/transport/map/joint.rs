//! The layer that standardises a block of coordinates, given several drivers at once.
//!
//! Each scale of a mixed model multiplies its own terms of the log density. So the block's precision Q
//! and its pull h = Q(m − origin) are sums with one term for each driver, although the mean m and the
//! factors of Q are not. The layer adds those terms up and factors Q = LDLᵀ at every point. Then
//! x = origin + L⁻ᵀ(D⁻¹L⁻¹h + z / √D).

use crate::linalg::envelope::Envelope;
use crate::linalg::spline::Spline;
use crate::linalg::vector::{add_scaled, dot, vectorised};

/// Natural parameters are kept in a row: first h, then the diagonal of Q, and its lower triangle.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct JointLayer {
    pub coordinates: Vec<usize>,
    pub envelope: Envelope,
    pub origin: Vec<f64>,
    pub constant: Vec<f64>,
    /// Each driver, with its term: a logarithm, and then a row that is multiplied by its exponential.
    pub terms: Vec<(usize, Spline)>,
    /// A pull of 0, D and L for where the sum is not positive definite, so that the map is a bijection
    /// everywhere.
    pub fallback: Vec<f64>,
}

/// What a forward pass leaves for the gradient.
struct Tape<'a> {
    /// L⁻¹h, D and L.
    factors: &'a mut [f64],
    /// z / √D, and x less the origin.
    noise: &'a mut [f64],
    offsets: &'a mut [f64],
    /// Each driver's value, and its term. The factor of that is 0 if the fallback stood in.
    terms: &'a mut [f64],
    /// Room for the gradient in the natural parameters, and for any one row.
    adjoint: &'a mut [f64],
    spare: &'a mut [f64],
}

/// The three parts of a row of natural parameters, for a block of `length` coordinates.
#[inline(always)]
fn parts(row: &mut [f64], length: usize) -> [&mut [f64]; 3] {
    let (pulls, rest) = row.split_at_mut(length);
    let (diagonal, lower) = rest.split_at_mut(length);
    [pulls, diagonal, lower]
}

impl JointLayer {
    #[inline]
    pub(super) fn tape_length(&self) -> usize {
        let width = self.constant.len();
        3 * width + 1 + 2 * self.origin.len() + self.terms.len() * (width + 2)
    }

    #[inline(always)]
    fn tape<'a>(&self, tape: &'a mut [f64]) -> Tape<'a> {
        let (length, width) = (self.origin.len(), self.constant.len());
        let (factors, rest) = tape.split_at_mut(width);
        let (noise, rest) = rest.split_at_mut(length);
        let (offsets, rest) = rest.split_at_mut(length);
        let (adjoint, rest) = rest.split_at_mut(width);
        let (spare, terms) = rest.split_at_mut(width + 1);
        Tape { factors, noise, offsets, terms, adjoint, spare }
    }

    /// Fills in the tape's factors and terms, for the drivers in `point`.
    #[inline(always)]
    fn factor(&self, point: &[f64], Tape { factors, terms, .. }: &mut Tape<'_>) {
        let stride = self.constant.len() + 2;
        factors.copy_from_slice(&self.constant);
        for ((driver, spline), term) in self.terms.iter().zip(terms.chunks_exact_mut(stride)) {
            term[0] = point[*driver];
            spline.locate(term[0]).read::<0>(&mut term[1..]);
            term[1] = term[1].exp();
            add_scaled(factors, term[1], &term[2..]);
        }
        let [_, diagonal, lower] = parts(factors, self.origin.len());
        if !self.envelope.factor(lower, diagonal) {
            terms.chunks_exact_mut(stride).for_each(|term| term[1] = 0.0);
            factors.copy_from_slice(&self.fallback);
        }
        let [pulls, _, lower] = parts(factors, self.origin.len());
        self.envelope.solve(lower, pulls);
    }

    pub(super) fn forward(&self, point: &mut [f64], tape: &mut [f64]) -> f64 {
        let mut tape = self.tape(tape);
        vectorised(
            #[inline(always)]
            || {
                self.factor(point, &mut tape);
                let [solved, pivots, lower] = parts(tape.factors, self.origin.len());
                for (place, &i) in self.coordinates.iter().enumerate() {
                    tape.noise[place] = point[i] / pivots[place].sqrt();
                    tape.offsets[place] = solved[place] / pivots[place] + tape.noise[place];
                }
                self.envelope.solve_transposed(lower, tape.offsets);
                for (place, &i) in self.coordinates.iter().enumerate() {
                    point[i] = self.origin[place] + tape.offsets[place];
                }
                -0.5 * pivots.iter().map(|pivot| pivot.ln()).sum::<f64>()
            },
        )
    }

    pub(super) fn pull_back(&self, gradient: &mut [f64], tape: &mut [f64]) {
        let (length, width) = (self.origin.len(), self.constant.len());
        let Tape { factors, noise, offsets, terms, adjoint, spare } = self.tape(tape);
        vectorised(
            #[inline(always)]
            || {
                let [solved, pivots, lower] = parts(factors, length);
                let [of_pulls, of_pivots, of_lower] = parts(adjoint, length);
                let white = &mut spare[..length];
                white.iter_mut().zip(&self.coordinates).for_each(|(slot, &i)| *slot = gradient[i]);
                self.envelope.solve(lower, white);
                for (place, &i) in self.coordinates.iter().enumerate() {
                    let (slope, pivot) = (white[place], pivots[place]);
                    gradient[i] = slope / pivot.sqrt();
                    of_pulls[place] = slope / pivot;
                    of_pivots[place] =
                        -(slope * (solved[place] / pivot + 0.5 * noise[place]) + 0.5) / pivot;
                }
                self.envelope.solve_transposed(lower, of_pulls);
                for (row, places, columns) in self.envelope.rows() {
                    for (slot, column) in of_lower[places].iter_mut().zip(columns) {
                        *slot = -offsets[row] * white[column] - of_pulls[row] * solved[column];
                    }
                }
                self.through_factoring([pivots, lower], [of_pivots, of_lower], spare);

                for ((driver, spline), term) in self.terms.iter().zip(terms.chunks_exact(width + 2))
                {
                    if term[1] != 0.0 {
                        spline.locate(term[0]).read::<1>(spare);
                        gradient[*driver] += term[1]
                            * (spare[0] * dot(adjoint, &term[2..]) + dot(adjoint, &spare[1..]));
                    }
                }
            },
        );
    }

    /// Turns a gradient in D and L into one in Q, by running the elimination backwards.
    #[inline(always)]
    fn through_factoring(
        &self,
        [pivots, lower]: [&[f64]; 2],
        [of_pivots, of_lower]: [&mut [f64]; 2],
        undivided: &mut [f64],
    ) {
        for (row, places, columns) in self.envelope.rows().rev() {
            let (of_earlier, own) = of_lower[..places.end].split_at_mut(places.start);
            for (done, (&multiplier, column)) in
                lower[places].iter().zip(columns.clone()).enumerate()
            {
                let (direct, by_pivot) = (own[done] / pivots[column], of_pivots[row] * multiplier);
                of_pivots[column] += multiplier * (by_pivot - direct);
                (own[done], undivided[done]) =
                    (direct - 2.0 * by_pivot, multiplier * pivots[column]);
            }
            for (done, column) in columns.enumerate().rev() {
                let shared = done.min(self.envelope.width(column));
                if shared > 0 {
                    let (end, slope) = (self.envelope.place(column, column), own[done]);
                    let (ours, theirs) = (done - shared..done, end - shared..end);
                    add_scaled(&mut own[ours.clone()], -slope, &lower[theirs.clone()]);
                    add_scaled(&mut of_earlier[theirs], -slope, &undivided[ours]);
                }
            }
        }
    }

    pub(super) fn invert(&self, point: &mut [f64]) {
        let mut room = vec![0.0; self.tape_length()];
        let mut tape = self.tape(&mut room);
        self.factor(point, &mut tape);
        let [solved, pivots, lower] = parts(tape.factors, self.origin.len());
        for (place, &i) in self.coordinates.iter().enumerate() {
            tape.offsets[place] = point[i] - self.origin[place];
        }
        self.envelope.multiply_transposed(lower, tape.offsets);
        for (place, &i) in self.coordinates.iter().enumerate() {
            point[i] = (tape.offsets[place] - solved[place] / pivots[place]) * pivots[place].sqrt();
        }
    }

    /// The block's normal for the drivers in `point`, as its means, log sds and L.
    pub fn normal(&self, point: &[f64]) -> Vec<f64> {
        let mut room = vec![0.0; self.tape_length()];
        let mut tape = self.tape(&mut room);
        self.factor(point, &mut tape);
        let [means, pivots, lower] = parts(tape.factors, self.origin.len());
        for (mean, pivot) in means.iter_mut().zip(pivots) {
            (*mean, *pivot) = (*mean / *pivot, -0.5 * pivot.ln());
        }
        self.envelope.solve_transposed(lower, means);
        add_scaled(means, 1.0, &self.origin);
        tape.factors.to_vec()
    }
}

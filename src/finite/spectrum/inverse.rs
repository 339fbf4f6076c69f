//! The eigenvalues nearest to 1 and to −1, from the inverses of I − P and I + P.
//!
//! Elimination never subtracts, so it finds a distance of 1e-100 from 1 to as many digits as one of
//! 0.1. I + P is I − P in disguise: on two copies of the class that swap at each step, it is what
//! acts on vectors that are opposite on the copies.

use super::class::{EIGENVALUE_SEARCH, ScaledClass, stored_class};
use crate::finite::model::{Method, Sparse, StoredMatrix, Weights};
use crate::finite::solve::{Budget, Factorisation, Side, System, factorise};
use crate::linalg::arnoldi::ArnoldiSearch;
use crate::linalg::eigen::RawEigenvalue;
use crate::linalg::scalar::Scalar;
use crate::linalg::vector::{add_scaled, dot};
use crate::linalg::wide::Wide;
use crate::support::sort;

/// About the most solves in one search. Those that succeed take some tens.
const MOST_SOLVES: f64 = 3000.0;

/// Scales whose products stay far inside the range of `f64`.
const MILD: std::ops::Range<f64> = 1e-60..1e60;

/// The eigenvalue `end` × (1 − `offset`), where `end` is 1 or −1.
#[derive(Clone, Copy)]
pub(super) struct Near {
    pub end: f64,
    /// If its error is infinite, it is only known to be at least this large.
    pub offset: RawEigenvalue,
}

impl Near {
    pub fn value(&self) -> RawEigenvalue {
        let RawEigenvalue { re, im, error } = self.offset;
        RawEigenvalue { re: self.end * (1.0 - re), im, error: error + f64::EPSILON }
    }

    /// One less the modulus, without cancellation.
    pub fn gap(&self) -> f64 {
        (2.0 * self.offset.re - self.offset.modulus().powi(2)) / (1.0 + self.value().modulus())
    }

    /// The larger comes first. Of two that only rounding tells apart, the positive one does.
    fn rank(&self, other: &Self) -> std::cmp::Ordering {
        let gap = |near: &Self| near.gap() * (1.0 - 1e-11 * near.end);
        gap(self).total_cmp(&gap(other))
    }

    /// A lower bound on the size of the offset.
    pub fn radius(&self) -> f64 {
        self.offset.modulus() - if self.offset.error.is_finite() { self.offset.error } else { 0.0 }
    }
}

impl ScaledClass<'_> {
    /// The `count` eigenvalues of largest modulus, less the 1 of a closed class, repeats included. It
    /// is `None` unless those [`near`](Self::near) the ends are known to be the largest.
    pub fn extremes(&self, count: usize, budget: Budget, shift: f64) -> Option<Vec<Near>> {
        let near = |end, sought, radius| self.near(end, (sought, count), radius, budget, shift);
        // The largest eigenvalue of a class that is left is real and positive (Perron).
        if !self.is_closed && count == 1 {
            return near(1.0, 1, f64::INFINITY);
        }
        let weights = self.weights();
        let stay = |state: usize| weights.self_loop(state) / weights.totals[state];
        // Every eigenvalue is within 1 − hold of hold (Gershgorin).
        let hold = (0..weights.states).map(stay).fold(1.0, f64::min);
        if !self.is_reversible && hold == 0.0 {
            return None;
        }
        let are_known = |found: &Vec<Near>| found.iter().all(|near| near.offset.error.is_finite());
        let sought = if self.is_reversible { count } else { 3 * count + 8 };
        let mut found = near(1.0, sought, f64::INFINITY).filter(are_known)?;
        let radius = found.last()?.radius();
        sort::by(&mut found, Near::rank);
        found.truncate(count);
        let gap = found.last()?.gap();

        if !self.is_reversible {
            return (hold * radius * radius >= 2.0 * (1.0 - hold) * gap).then_some(found);
        } else if radius >= 1.0 {
            return None;
        } else if self.period == 2 {
            found.extend(found.clone().into_iter().map(|near| Near { end: -1.0, ..near }));
            let minus_one = Near { end: -1.0, offset: RawEigenvalue::real(0.0, 0.0) };
            found.extend(self.is_closed.then_some(minus_one));
        } else if 2.0 * hold < gap {
            let negative = near(-1.0, count, gap).filter(are_known)?;
            found.extend(negative.into_iter().filter(|near| near.offset.re < 1.0));
        }
        sort::by(&mut found, Near::rank);
        found.truncate(count);
        Some(found)
    }

    /// The `count` eigenvalues nearest to `end`, nearest first, less the 1 of a closed class. Those
    /// further than `radius` may be left out. For −1, the period must be odd.
    ///
    /// The `shift` is added to every offset. With none, the least keeps its digits however small it
    /// is, but hides those that are 1e13 times as large.
    pub fn near(
        &self,
        end: f64,
        (count, copies): (usize, usize),
        radius: f64,
        budget: Budget,
        shift: f64,
    ) -> Option<Vec<Near>> {
        (self.is_exact || !self.is_closed).then_some(())?;
        let (size, watch) = (self.states(), self.watch);
        let doubled = (end < 0.0).then(|| self.doubled());
        let (matrix, mut leaks) = match &doubled {
            Some((matrix, leaks)) => (matrix, leaks.clone()),
            None => (&self.matrix, self.leaks.clone()),
        };
        let chain = Weights::of(matrix).whole();

        add_scaled(&mut leaks[..chain.weights.states], shift, &matrix.totals);
        if self.is_closed && shift == 0.0 {
            // A leak from one state makes the system regular, and changes no solution that has one.
            let likeliest = Wide::position_of_largest(&self.roots);
            leaks[likeliest] = matrix.totals[likeliest];
        }
        let system = System { chain, leaks: &leaks, side: Side::Right };
        let mut factors = factorise(system, budget, watch).ok()?;

        // The positive and the negative parts are solved apart, in two columns.
        let mut parts = Vec::new();
        let solve = |factors: &mut Factorisation, vector: &[f64], parts: &mut Vec<Wide>| {
            parts.clear();
            parts.resize(2 * leaks.len(), Wide::ZERO);
            for (state, (&entry, &root)) in vector.iter().zip(&self.roots).enumerate() {
                let column = usize::from(entry < 0.0);
                let weight = Wide::from(entry.abs()) / root * matrix.totals[state].into();
                parts[2 * state + column] = weight;
                if end < 0.0 {
                    parts[2 * (size + state) + 1 - column] = weight;
                }
            }
            factors.solve(system, parts, watch).ok()
        };
        solve(&mut factors, &vec![1.0; size], &mut parts)?;
        let sizes = parts.iter().step_by(2).zip(&self.roots).map(|(&part, &root)| part * root);
        let unit =
            sizes.fold(Wide::ZERO, |most, size| if size > most { size } else { most }).magnitude();

        let has_one = self.is_closed && end > 0.0;
        let trivial: Vec<f64> =
            self.roots.iter().filter(|_| has_one).map(|root| root.to_f64()).collect();
        let deflate = |vector: &mut [f64]| {
            if has_one {
                add_scaled(vector, -dot(&trivial, vector), &trivial);
            }
        };
        let floor = match radius {
            0.0 => f64::INFINITY,
            f64::INFINITY => 0.0,
            _ => (Wide::from(0.5) / (unit * (radius + shift).into())).to_f64(),
        };
        let (count, cost) =
            (count.min(size - usize::from(has_one)), 100.0 * chain.weights.step_cost());
        let (most_work, is_symmetric) = (MOST_SOLVES * cost, self.is_reversible);
        let search =
            ArnoldiSearch { size, cost, most_work, spare: 0, is_symmetric, count, copies, floor };
        watch.allow(EIGENVALUE_SEARCH, search.bytes()).ok()?;
        let scales = self.roots.iter().zip(&matrix.totals);
        let scales =
            scales.map(|(&root, &total)| [Wide::from(total) / root, root / unit].map(Wide::to_f64));
        let scales: Vec<[f64; 2]> = scales.collect();
        let is_mild = end > 0.0 && scales.as_flattened().iter().all(|scale| MILD.contains(scale));
        let values = if is_mild && watch.allow("", 2.0 * search.bytes()).is_ok() {
            // Nothing underflows, so one solve with its signs is as accurate as those two.
            search.run_shared(&|vector, image| {
                watch.look(Method::Elimination).ok()?;
                image.copy_from_slice(vector);
                deflate(image);
                let mut values: Vec<f64> =
                    image.iter().zip(&scales).map(|(entry, scales)| entry * scales[0]).collect();
                values.resize(leaks.len(), 0.0);
                factors.solve_signed(Side::Right, &mut values);
                (image.iter_mut().zip(values).zip(&scales))
                    .for_each(|((entry, value), scales)| *entry = value * scales[1]);
                deflate(image);
                Some(())
            })
        } else {
            search.run(&mut |vector, image| {
                image.copy_from_slice(vector);
                deflate(image);
                solve(&mut factors, image, &mut parts)?;
                for ((entry, parts), &root) in
                    image.iter_mut().zip(parts.chunks_exact(2)).zip(&self.roots)
                {
                    let [gain, loss] =
                        [parts[0], parts[1]].map(|part| (part * root / unit).to_f64());
                    *entry = gain - loss;
                }
                deflate(image);
                Some(())
            })
        };
        let per_unit = (Wide::from(1.0) / unit).to_f64();
        let near = |value| {
            let offset = reciprocal(value, per_unit);
            Near { end, offset: RawEigenvalue { re: offset.re - shift, ..offset } }
        };
        Some(values?.into_iter().map(near).collect())
    }

    /// Two copies of the class that swap at each step, and their leaks.
    fn doubled(&self) -> (StoredMatrix, Vec<f64>) {
        let weights = self.weights();
        let (states, nodes) = (weights.states, weights.nodes());
        let mut moves = Sparse::with_capacity(2 * nodes, 2 * weights.entries);
        let (mut totals, mut leaks) = (Vec::new(), Vec::new());
        for (copy, rows) in [(0, 0..states), (1, 0..states), (0, states..nodes), (1, states..nodes)]
        {
            for from in rows {
                // A step ends at a state, so a hub belongs to the copy that the step began in.
                weights.for_each(from, |to, weight| {
                    let to = if to < states {
                        to + (1 - copy) * states
                    } else {
                        to + states + copy * (nodes - states)
                    };
                    moves.add(to, weight);
                });
                moves.end_row();
                totals.push(weights.totals[from]);
                leaks.push(self.leaks[from]);
            }
        }
        (stored_class(moves, totals, 2 * (nodes - states)), leaks)
    }
}

/// `numerator / value`, or the least size of that if the value is lost in its error.
fn reciprocal(value: RawEigenvalue, numerator: f64) -> RawEigenvalue {
    let size = value.modulus();
    if value.error >= size / 2.0 {
        return RawEigenvalue::real(numerator / (size + value.error), f64::INFINITY);
    }
    let [re, im] = [value.re, value.im].map(|part| numerator * (part / size / size));
    RawEigenvalue { re, im, error: numerator * (value.error / size / (size - value.error)) }
}

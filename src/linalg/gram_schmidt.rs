//! Classical Gram-Schmidt, repeated where much has cancelled.

use std::ops::Range;

use super::vector::{CHUNK, add_scaled, dot, in_chunks, scale, vectorised, vectorised_dot};
use crate::support::parallel;

/// The vectors of the basis that share one pass over the new one.
const GROUP: usize = 4;

/// Takes the parts along `basis` out of `vector` and scales the rest to length one. Returns the
/// parts and that length, which is given as zero if it is not above `least` of the whole.
pub(crate) fn orthonormalise(
    vector: &mut [f64],
    basis: &[Vec<f64>],
    least: f64,
) -> (Vec<f64>, f64) {
    let norm = |vector: &[f64]| vectorised_dot(vector, vector).sqrt();
    let (whole, mut parts) = (norm(vector), vec![0.0; basis.len()]);
    let mut length = whole;
    // What is left after much has cancelled is not yet orthogonal.
    for _ in 0..4 {
        let mut found = vec![0.0; basis.len()];
        let of_chunks = in_chunks(vector.len(), |span| {
            let vector = &vector[span.clone()];
            let along = |group: &[Vec<f64>]| dots(&padded(group, span.clone()), vector);
            basis.chunks(GROUP).flat_map(along).collect::<Vec<f64>>()
        });
        of_chunks.iter().for_each(|chunk| add_scaled(&mut found, 1.0, chunk));
        parallel::for_each(vector.chunks_mut(CHUNK).enumerate(), |(index, chunk)| {
            for (group, parts) in basis.chunks(GROUP).zip(found.chunks(GROUP)) {
                let [a, b, c, d] = padded(group, index * CHUNK..index * CHUNK + chunk.len());
                let [p, q, r, s] = std::array::from_fn(|at| parts.get(at).copied().unwrap_or(0.0));
                vectorised(
                    #[inline(always)]
                    || {
                        for ((((value, a), b), c), d) in
                            chunk.iter_mut().zip(a).zip(b).zip(c).zip(d)
                        {
                            *value -= (p * a + q * b) + (r * c + s * d);
                        }
                    },
                );
            }
        });
        add_scaled(&mut parts, 1.0, &found);
        if std::mem::replace(&mut length, norm(vector)) < 1.5 * length {
            break;
        }
    }
    if length > least * whole {
        scale(vector, 1.0 / length);
        return (parts, length);
    }
    (parts, if length.is_nan() { length } else { 0.0 })
}

/// A `span` of each vector of a `group`, with the last repeated if they are too few.
fn padded(group: &[Vec<f64>], span: Range<usize>) -> [&[f64]; GROUP] {
    std::array::from_fn(|at| &group[at.min(group.len() - 1)][span.clone()])
}

fn dots(others: &[&[f64]; GROUP], vector: &[f64]) -> [f64; GROUP] {
    const LANES: usize = 8;
    let (chunks, rest) = vector.as_chunks::<LANES>();
    let [a, b, c, d] = others.map(|other| other.as_chunks::<LANES>().0);
    let sums = vectorised(
        #[inline(always)]
        || {
            let mut sums = [[0.0; LANES]; GROUP];
            for ((((chunk, a), b), c), d) in chunks.iter().zip(a).zip(b).zip(c).zip(d) {
                for (sums, other) in sums.iter_mut().zip([a, b, c, d]) {
                    *sums = std::array::from_fn(|lane| sums[lane] + chunk[lane] * other[lane]);
                }
            }
            sums
        },
    );
    let done = vector.len() - rest.len();
    std::array::from_fn(|at| sums[at].iter().sum::<f64>() + dot(rest, &others[at][done..]))
}

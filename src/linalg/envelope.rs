//! Cholesky's method for sparse symmetric matrices, stored by envelope.
//!
//! Each row holds every entry from its first nonzero up to the diagonal. Elimination fills nothing
//! else, and every inner loop is over a slice (George and Liu, 1981, chapter 4).

use std::ops::Range;

use super::vector::{add_scaled, dot, vectorised};

/// Where each row's entries below the diagonal are kept.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Envelope {
    starts: Vec<usize>,
}

impl Envelope {
    /// `neighbours[i]` lists the columns of row i's nonzeros.
    pub fn new(neighbours: &[Vec<usize>]) -> Self {
        let mut starts = vec![0];
        for (row, columns) in neighbours.iter().enumerate() {
            starts.push(starts[row] + row - columns.iter().fold(row, |least, &j| least.min(j)));
        }
        Self { starts }
    }

    #[inline(always)]
    pub fn entries(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// The place of an entry below the diagonal.
    pub fn place(&self, row: usize, column: usize) -> usize {
        self.starts[row + 1] - (row - column)
    }

    /// How many entries a row has below the diagonal.
    #[inline(always)]
    pub fn width(&self, row: usize) -> usize {
        self.starts[row + 1] - self.starts[row]
    }

    /// Each row that has entries, with their places and their columns.
    #[inline(always)]
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = (usize, Range<usize>, Range<usize>)> {
        let rows = if self.entries() == 0 { 0 } else { self.starts.len() - 1 };
        (0..rows).map(|row| {
            let places = self.starts[row]..self.starts[row + 1];
            (row, places.clone(), row - places.len()..row)
        })
    }

    /// Replaces a matrix by L and D of LDLᵀ, where L has a unit diagonal, and returns whether it is
    /// positive definite.
    pub fn factor(&self, lower: &mut [f64], diagonal: &mut [f64]) -> bool {
        vectorised(
            #[inline(always)]
            || self.eliminate(lower, diagonal),
        );
        diagonal.iter().all(|&pivot| pivot > 0.0 && pivot.is_finite())
    }

    #[inline(always)]
    fn eliminate(&self, lower: &mut [f64], diagonal: &mut [f64]) {
        for (row, places, columns) in self.rows() {
            let (earlier, own) = lower[..places.end].split_at_mut(places.start);
            for (done, column) in columns.clone().enumerate() {
                let other = &earlier[self.starts[column]..self.starts[column + 1]];
                let shared = done.min(other.len());
                own[done] -= dot(&own[done - shared..done], &other[other.len() - shared..]);
            }
            for (entry, column) in own.iter_mut().zip(columns) {
                let multiplier = *entry / diagonal[column];
                diagonal[row] -= multiplier * *entry;
                *entry = multiplier;
            }
        }
    }

    /// Replaces `x` by (LDLᵀ)⁻¹x.
    pub fn solve_factored(&self, lower: &[f64], diagonal: &[f64], x: &mut [f64]) {
        self.solve(lower, x);
        x.iter_mut().zip(diagonal).for_each(|(x, pivot)| *x /= pivot);
        self.solve_transposed(lower, x);
    }

    /// Replaces `x` by L⁻¹x.
    #[inline(always)]
    pub fn solve(&self, lower: &[f64], x: &mut [f64]) {
        for (row, places, columns) in self.rows() {
            x[row] -= dot(&lower[places], &x[columns]);
        }
    }

    /// Replaces `x` by L⁻ᵀx.
    #[inline(always)]
    pub fn solve_transposed(&self, lower: &[f64], x: &mut [f64]) {
        for (row, places, columns) in self.rows().rev() {
            let known = x[row];
            add_scaled(&mut x[columns], -known, &lower[places]);
        }
    }

    /// Replaces `x` by Lᵀx.
    #[inline(always)]
    pub fn multiply_transposed(&self, lower: &[f64], x: &mut [f64]) {
        for (row, places, columns) in self.rows() {
            let own = x[row];
            add_scaled(&mut x[columns], own, &lower[places]);
        }
    }
}

/// An order of a graph's nodes that keeps its envelope narrow: the reverse Cuthill-McKee order, and
/// then the hubs, which would widen every row after them.
pub(crate) fn narrow_order(neighbours: &[Vec<usize>], is_hub: &[bool]) -> Vec<usize> {
    let search = |root: usize, seen: &mut [bool]| {
        let (mut queue, mut next) = (vec![root], 0);
        seen[root] = true;
        while let Some(&node) = queue.get(next) {
            let unseen = |&&other: &&usize| !std::mem::replace(&mut seen[other], true);
            queue.extend(neighbours[node].iter().filter(unseen));
            next += 1;
        }
        queue
    };
    let (mut order, mut scouted, mut placed) = (Vec::new(), is_hub.to_vec(), is_hub.to_vec());
    for root in 0..neighbours.len() {
        if !placed[root] {
            // A first search ends at the rim of the component, where the second begins.
            let rim = search(root, &mut scouted).pop().unwrap_or(root);
            order.extend(search(rim, &mut placed).into_iter().rev());
        }
    }
    order.extend((0..neighbours.len()).filter(|&node| is_hub[node]));
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shuffled_path_with_a_hub_is_ordered_and_solved() {
        const PATH: [usize; 6] = [4, 0, 6, 2, 5, 1];
        let mut neighbours = vec![vec![3]; 7];
        neighbours[3] = PATH.to_vec();
        for pair in PATH.windows(2) {
            neighbours[pair[0]].push(pair[1]);
            neighbours[pair[1]].push(pair[0]);
        }
        let order = narrow_order(&neighbours, &[0, 1, 2, 3, 4, 5, 6].map(|node| node == 3));
        let place = |node: &usize| order.iter().position(|other| other == node).unwrap();
        let neighbours: Vec<Vec<usize>> =
            order.iter().map(|&node| neighbours[node].iter().map(place).collect()).collect();
        let envelope = Envelope::new(&neighbours);
        assert_eq!(envelope.entries(), 5 + 6);

        // The matrix has 7 on its diagonal, and −1 at each edge.
        let (mut lower, mut diagonal) = (vec![-1.0; 11], vec![7.0; 7]);
        assert!(envelope.factor(&mut lower, &mut diagonal));
        let exact = [1.0, -2.0, 3.0, 0.5, 4.0, -1.0, 2.0];
        let product =
            |i: usize| 7.0 * exact[i] - neighbours[i].iter().map(|&j| exact[j]).sum::<f64>();
        let mut x: Vec<f64> = (0..7).map(product).collect();
        envelope.solve_factored(&lower, &diagonal, &mut x);
        assert!(x.iter().zip(exact).all(|(x, exact)| (x - exact).abs() < 1e-14));
        envelope.multiply_transposed(&lower, &mut x);
        envelope.solve_transposed(&lower, &mut x);
        assert!(x.iter().zip(exact).all(|(x, exact)| (x - exact).abs() < 1e-14));

        assert!(!envelope.factor(&mut [-1.0; 11], &mut [2.0; 7]));
    }
}

//! Sparse precision matrices, whose Cholesky factors fill in only within their envelopes.

use super::math::dot;

/// A lower triangle, each row of which is stored from its first entry on.
#[derive(Clone)]
pub struct Envelope {
    /// Each row's first column, and where that is among the values.
    rows: Vec<(usize, usize)>,
    values: Vec<f64>,
}

impl Envelope {
    pub fn zeros(first_columns: &[usize]) -> Self {
        let (mut rows, mut length) = (Vec::with_capacity(first_columns.len()), 0);
        for (i, &first) in first_columns.iter().enumerate() {
            rows.push((first, length));
            length += i + 1 - first;
        }
        Self { rows, values: vec![0.0; length] }
    }

    fn place(&self, i: usize, j: usize) -> usize {
        let (first, start) = self.rows[i];
        start + j - first
    }

    fn get(&self, i: usize, j: usize) -> f64 {
        self.values[self.place(i, j)]
    }

    /// Row `i`, from column `from` to just before column `to`.
    fn part(&self, i: usize, from: usize, to: usize) -> &[f64] {
        &self.values[self.place(i, from)..self.place(i, to)]
    }

    pub fn add(&mut self, i: usize, j: usize, value: f64) {
        let place = self.place(i, j);
        self.values[place] += value;
    }

    /// The factor L of Q = LLᵀ. The methods below are for such a factor.
    pub fn cholesky(mut self) -> Self {
        for i in 0..self.rows.len() {
            for j in self.rows[i].0..=i {
                let from = self.rows[i].0.max(self.rows[j].0);
                let rest = self.get(i, j) - dot(self.part(i, from, j), self.part(j, from, j));
                let place = self.place(i, j);
                self.values[place] = if j < i { rest / self.get(j, j) } else { rest.sqrt() };
            }
        }
        self
    }

    pub fn log_determinant(&self) -> f64 {
        (0..self.rows.len()).map(|i| self.get(i, i).ln()).sum()
    }

    /// L⁻¹x.
    pub fn forward(&self, mut x: Vec<f64>) -> Vec<f64> {
        for (i, &(first, _)) in self.rows.iter().enumerate() {
            x[i] = (x[i] - dot(self.part(i, first, i), &x[first..i])) / self.get(i, i);
        }
        x
    }

    /// L⁻ᵀx.
    pub fn backward(&self, mut x: Vec<f64>) -> Vec<f64> {
        for (i, &(first, _)) in self.rows.iter().enumerate().rev() {
            x[i] /= self.get(i, i);
            let solved = x[i];
            x[first..i].iter_mut().zip(self.part(i, first, i)).for_each(|(x, l)| *x -= l * solved);
        }
        x
    }

    /// The diagonal of Q⁻¹, by Takahashi's recursion.
    pub fn variances(&self) -> Vec<f64> {
        let (size, mut inverse, mut below) = (self.rows.len(), self.clone(), vec![]);
        for j in (0..size).rev() {
            let pivot = self.get(j, j);
            below.clear();
            below.extend((j + 1..size).filter(|&i| self.rows[i].0 <= j));
            for &i in below.iter().chain([&j]) {
                let terms = below.iter().map(|&k| self.get(k, j) * inverse.get(i.max(k), i.min(k)));
                let value = (f64::from(i == j) / pivot - terms.sum::<f64>()) / pivot;
                inverse.values[self.place(i, j)] = value;
            }
        }
        (0..size).map(|i| inverse.get(i, i)).collect()
    }
}

//! Logistic regression on simulated, correlated predictors.

use ergodic::prelude::*;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::design::Design;
use super::math::{add_scaled, chances, cholesky, dot};
use super::{Formula, Model, Moments};

const PRIOR_PRECISION: f64 = 1.0 / (2.5 * 2.5);
const NEIGHBOUR_CORRELATION: f64 = 0.9;

#[derive(Clone)]
struct Logistic(Design);

pub fn simulated(rows: usize, predictors: usize) -> Model {
    let logistic = Logistic(design(rows, predictors));
    Model::new(logistic.clone(), move || logistic.moments())
}

pub fn design(rows: usize, predictors: usize) -> Design {
    let mut rng = ChainRng::new(1);
    let normals = |rng: &mut ChainRng, sd: f64| -> Vec<f64> {
        (0..rows).map(|_| sd * rng.sample::<f64, _>(StandardNormal)).collect()
    };
    let mut columns = vec![normals(&mut rng, 1.0)];
    for previous in 0..predictors - 1 {
        let mut column = normals(&mut rng, (1.0 - NEIGHBOUR_CORRELATION.powi(2)).sqrt());
        add_scaled(&mut column, NEIGHBOUR_CORRELATION, &columns[previous]);
        columns.push(column);
    }
    let mut log_odds = vec![0.0; rows];
    for column in &columns {
        add_scaled(&mut log_odds, rng.random_range(-0.5..0.5), column);
    }
    let outcomes = log_odds.iter().map(|&x| f64::from(rng.random_bool(chances(x).0))).collect();
    Design { columns, outcomes }
}

impl Formula for Logistic {
    fn dimension(&self) -> usize {
        self.0.columns.len()
    }

    fn evaluate<const GRADIENT: bool>(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let likelihood = self.0.sum::<GRADIENT>(x, gradient, |log_odds, y| {
            let odds = (-log_odds.abs()).exp();
            let chance = if log_odds >= 0.0 { 1.0 } else { odds } / (1.0 + odds);
            (y * log_odds - log_odds.max(0.0) - (1.0 + odds).ln(), y - chance)
        });
        add_scaled(gradient, -PRIOR_PRECISION, x);
        likelihood - 0.5 * PRIOR_PRECISION * dot(x, x)
    }
}

impl Logistic {
    /// Importance sampling from the normal at the mode, so that no Markov chain judges itself.
    fn moments(&self) -> Vec<Moments> {
        const DRAWS: usize = 40_000;
        const WIDENING: f64 = 1.05;
        let (mode, factor) = self.mode();
        let peak = self.evaluate::<false>(&mode, &mut []);
        let mut rng = ChainRng::new(2);
        let draw = |_| {
            let z: Vec<f64> = mode.iter().map(|_| rng.sample(StandardNormal)).collect();
            let mut x = mode.clone();
            add_scaled(&mut x, WIDENING, &solve_transposed(&factor, z.clone()));
            ((self.evaluate::<false>(&x, &mut []) - peak + 0.5 * dot(&z, &z)).exp(), x)
        };
        let draws: Vec<_> = (0..DRAWS).map(draw).collect();
        let total: f64 = draws.iter().map(|(weight, _)| weight).sum();
        let average = |f: &dyn Fn(&[f64]) -> f64| {
            let mean = draws.iter().map(|(weight, x)| weight * f(x)).sum::<f64>() / total;
            let squares: f64 = draws.iter().map(|(w, x)| (w * (f(x) - mean)).powi(2)).sum();
            (mean, squares.sqrt() / total)
        };
        let of_coordinate = |k: usize| {
            let (mean, mcse_mean) = average(&|x| x[k]);
            let (variance, error) = average(&|x| (x[k] - mean).powi(2));
            let sd = variance.sqrt();
            Moments { name: format!("x[{k}]"), mean, sd, mcse_mean, mcse_sd: 0.5 * error / sd }
        };
        (0..mode.len()).map(of_coordinate).collect()
    }

    /// The mode by Newton's method, and the Cholesky factor of the curvature there.
    fn mode(&self) -> (Vec<f64>, Vec<Vec<f64>>) {
        let Design { columns, outcomes } = &self.0;
        let (mut x, mut factor) = (vec![0.0; columns.len()], Vec::new());
        for _ in 0..10 {
            let mut log_odds = vec![0.0; outcomes.len()];
            columns.iter().zip(&x).for_each(|(column, &x)| add_scaled(&mut log_odds, x, column));
            let weights: Vec<_> = log_odds.into_iter().map(chances).map(|(p, q)| p * q).collect();
            factor = cholesky(x.len(), |i, j| {
                let terms = weights.iter().zip(&columns[i]).zip(&columns[j]);
                terms.map(|((w, a), b)| w * a * b).sum::<f64>()
                    + PRIOR_PRECISION * f64::from(i == j)
            });
            let mut step = vec![0.0; x.len()];
            self.evaluate::<true>(&x, &mut step);
            for (i, row) in factor.iter().enumerate() {
                step[i] = (step[i] - dot(&row[..i], &step[..i])) / row[i];
            }
            add_scaled(&mut x, 1.0, &solve_transposed(&factor, step));
        }
        (x, factor)
    }
}

fn solve_transposed(lower: &[Vec<f64>], mut x: Vec<f64>) -> Vec<f64> {
    for (i, row) in lower.iter().enumerate().rev() {
        let solved = x[i] / row[i];
        add_scaled(&mut x[..i], -solved, row);
        x[i] = solved;
    }
    x
}

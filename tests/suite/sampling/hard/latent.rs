//! Latent Gaussian models: normal once a few hyperparameters are given, and so exactly solvable.

use std::array::from_fn;
use std::sync::Arc;

use rand::rngs::StdRng;

use super::envelope::Envelope;
use super::hyper::Hyper;
use super::math::{BELOW_5_PERCENT, normal};
use super::mesh::Mesh;
use super::{Target, uneven};

/// The sd of a term.
#[derive(Clone, Copy)]
pub enum Noise {
    Known(f64),
    /// The value of this hyperparameter.
    Unknown(usize),
}

/// A linear combination of latent variables, which is normal about `mean`.
struct Term {
    entries: Vec<(usize, f64)>,
    /// One more variable and its factor, which is multiplied by the hyperparameter named first.
    product: Option<(usize, usize, f64)>,
    mean: f64,
    noise: Noise,
}

/// The coordinates are the `N` hyperparameters, and then the latent variables. Solving is quick if
/// those that meet many others come last.
pub struct Latent<const N: usize> {
    hypers: [Hyper; N],
    terms: Vec<Term>,
    /// The power of each sd in the normalising constant.
    pub ranks: [f64; N],
    first_columns: Vec<usize>,
}

/// The latent variables, given the hyperparameters.
struct Conditional {
    mean: Vec<f64>,
    factor: Envelope,
}

impl Conditional {
    fn draw(&self, rng: &mut StdRng) -> Vec<f64> {
        let noise = self.factor.backward(self.mean.iter().map(|_| normal(rng)).collect());
        self.mean.iter().zip(noise).map(|(mean, noise)| mean + noise).collect()
    }

    fn means_and_variances(&self) -> impl Iterator<Item = (f64, f64)> {
        self.mean.iter().copied().zip(self.factor.variances())
    }
}

impl Term {
    fn precision(&self, values: &[(f64, f64)]) -> f64 {
        match self.noise {
            Noise::Known(sd) => sd.powi(-2),
            Noise::Unknown(k) => values[k].0.powi(-2),
        }
    }

    fn factors(&self, values: &[(f64, f64)]) -> impl Iterator<Item = (usize, f64)> {
        let product = self.product.map(|(k, i, factor)| (i, factor * values[k].0));
        self.entries.iter().copied().chain(product)
    }
}

impl<const N: usize> Latent<N> {
    pub fn new(hypers: [Hyper; N], size: usize) -> Self {
        Self { hypers, terms: vec![], ranks: [0.0; N], first_columns: (0..size).collect() }
    }

    /// Adds Σ factor × variable ~ N(`mean`, `noise`).
    pub fn add(&mut self, entries: &[(usize, f64)], mean: f64, noise: Noise) {
        self.add_with(entries, None, mean, noise);
    }

    /// The same with a `product` of a hyperparameter, a variable and a factor in the sum.
    pub fn add_with(
        &mut self,
        entries: &[(usize, f64)],
        product: Option<(usize, usize, f64)>,
        mean: f64,
        noise: Noise,
    ) {
        let variables = entries.iter().map(|entry| entry.0).chain(product.map(|(_, i, _)| i));
        let first = variables.clone().min().unwrap();
        variables.for_each(|i| self.first_columns[i] = self.first_columns[i].min(first));
        if let Noise::Unknown(k) = noise {
            self.ranks[k] += 1.0;
        }
        self.terms.push(Term { entries: entries.to_vec(), product, mean, noise });
    }

    /// The log density and its slopes in `t`. The slopes in `x` are added to `g`.
    fn joint(&self, t: [f64; N], x: &[f64], g: &mut [f64]) -> (f64, [f64; N]) {
        let values: [_; N] = from_fn(|k| self.hypers[k].value(t[k]));
        let (mut log, mut slopes) = (0.0, [0.0; N]);
        for (k, hyper) in self.hypers.iter().enumerate() {
            let (prior, slope) = hyper.prior(t[k]);
            (log, slopes[k]) = (log + prior - self.ranks[k] * t[k], slope - self.ranks[k]);
        }
        for term in &self.terms {
            let gap = term.factors(&values).fold(term.mean, |gap, (i, by)| gap - by * x[i]);
            let pull = gap * term.precision(&values);
            log -= 0.5 * pull * gap;
            term.factors(&values).for_each(|(i, factor)| g[i] += pull * factor);
            if let Noise::Unknown(k) = term.noise {
                slopes[k] += pull * gap;
            }
            if let Some((k, i, factor)) = term.product {
                slopes[k] += pull * factor * x[i] * values[k].1;
            }
        }
        (log, slopes)
    }

    fn density(&self, x: &[f64], g: &mut [f64]) -> f64 {
        let changes: [_; N] = from_fn(|k| self.hypers[k].change(x[k]));
        if changes.iter().any(Option::is_none) {
            return f64::NEG_INFINITY;
        }
        let changes = changes.map(Option::unwrap);
        let (mut log, slopes) = self.joint(changes.map(|change| change.t), &x[N..], &mut g[N..]);
        for ((g, slope), change) in g.iter_mut().zip(slopes).zip(changes) {
            (log, *g) = (log + change.jacobian.0, slope * change.rate + change.jacobian.1);
        }
        log
    }

    fn given(&self, t: [f64; N]) -> Conditional {
        let values: [_; N] = from_fn(|k| self.hypers[k].value(t[k]));
        let mut precision = Envelope::zeros(&self.first_columns);
        let (mut pulls, mut factors) = (vec![0.0; self.first_columns.len()], vec![]);
        for term in &self.terms {
            let weight = term.precision(&values);
            factors.clear();
            factors.extend(term.factors(&values));
            for (count, &(i, a)) in (1..).zip(&factors) {
                pulls[i] += weight * a * term.mean;
                for &(j, b) in &factors[..count] {
                    precision.add(i.max(j), i.min(j), weight * a * b);
                }
            }
        }
        let factor = precision.cholesky();
        Conditional { mean: factor.backward(factor.forward(pulls)), factor }
    }

    fn log_marginal(&self, t: [f64; N]) -> f64 {
        let Conditional { mean, factor } = self.given(t);
        self.joint(t, &mean, &mut vec![0.0; mean.len()]).0 - factor.log_determinant()
    }

    /// Integrates the hyperparameters with so many `cells` for each.
    pub fn solve(self, cells: usize) -> Target {
        let (hypers, size) = (self.hypers, self.first_columns.len());
        let coordinates = move |t: [f64; N]| (0..N).map(move |k| hypers[k].coordinate(t[k]));
        let mesh = Mesh::around(hypers.map(Hyper::range), cells, |t| self.log_marginal(t));
        let moments = mesh.mixed(|t| {
            coordinates(t).map(|x| (x, 0.0)).chain(self.given(t).means_and_variances()).collect()
        });
        let necks: [_; N] = from_fn(|k| mesh.lowest(k));
        let model = Arc::new(self);
        let copy = model.clone();
        let draw = move |rng: &mut StdRng| {
            let t = mesh.draw(rng);
            coordinates(t).chain(copy.given(t).draw(rng)).collect()
        };
        let target = Target::new(N + size, move |x, g| model.density(x, g), draw).starting(uneven(
            N + size,
            0.1,
            0.05,
        ));
        let has_walls = hypers.iter().any(|hyper| hyper.has_guard());
        let mut target = Target { has_walls, ..target.coordinates(moments) };
        for (k, (edge, probability)) in necks.into_iter().enumerate() {
            let is_low = move |x: &[f64]| hypers[k].change(x[k]).is_some_and(|at| at.t < edge);
            target = target.event(format!("P(neck {k})"), probability, is_low);
        }
        target
    }
}

impl Latent<0> {
    /// The normal that is left when there are no hyperparameters.
    pub fn into_normal(self) -> Target {
        let normal = self.given([]);
        let moments: Vec<_> = normal.means_and_variances().map(|(m, v)| [m, v.sqrt()]).collect();
        let edge = moments[0][0] + BELOW_5_PERCENT.0 * moments[0][1];
        Target::new(moments.len(), move |x, g| self.density(x, g), move |rng| normal.draw(rng))
            .coordinates(moments)
            .event("P(tail)", BELOW_5_PERCENT.1, move |x| x[0] < edge)
    }
}

//! Models with known answers, for the tests and for the races in `benches/peers/samplers`.
//!
//! Each is a density on unconstrained coordinates with a hand-written gradient. None allocates
//! when it is evaluated.

#![allow(missing_debug_implementations)]

pub mod design;
mod garch;
mod hidden;
mod linear;
pub mod logistic;
pub mod math;
mod mixture;
pub mod posteriordb;
mod process;
mod reference;
mod schools;
mod synthetic;

use ergodic::ndarray::{Array3, ArrayView3};
use ergodic::prelude::*;
use rand::RngExt;

pub use posteriordb::NAMES as POSTERIORS;
pub use reference::{Moments, Reference};

/// The models that need no data from outside.
pub const SYNTHETIC: [&str; 7] =
    ["normal_100", "ar1_100", "logistic", "funnel", "banana", "rates_1000", "centred_schools"];

/// A log density, written once for both of its forms.
trait Formula: Sync + 'static {
    fn dimension(&self) -> usize;

    /// The log density. With `GRADIENT` it overwrites `gradient`, and otherwise leaves it alone.
    fn evaluate<const GRADIENT: bool>(&self, x: &[f64], gradient: &mut [f64]) -> f64;

    /// The numbers whose moments are known.
    fn quantities(&self, x: &[f64]) -> Vec<f64> {
        x.to_vec()
    }
}

/// A [`Formula`] as a trait object, so that each sampler is compiled once for all models.
trait Compiled: Sync {
    fn value(&self, x: &[f64]) -> f64;
    fn value_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64;
    fn natural(&self, x: &[f64]) -> Vec<f64>;
}

impl<F: Formula> Compiled for F {
    fn value(&self, x: &[f64]) -> f64 {
        self.evaluate::<false>(x, &mut [])
    }

    fn value_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.evaluate::<true>(x, gradient)
    }

    fn natural(&self, x: &[f64]) -> Vec<f64> {
        self.quantities(x)
    }
}

/// A density and its right answer. `&Model` is a [`TargetDensity`] and a [`GradientDensity`].
pub struct Model {
    pub dimension: usize,
    formula: Box<dyn Compiled>,
    moments: Box<dyn Fn() -> Vec<Moments> + Sync>,
}

impl Model {
    /// One of [`POSTERIORS`], read from the folder `ERGODIC_DATA`, or one of [`SYNTHETIC`].
    pub fn named(name: &str) -> Self {
        match name {
            "normal_100" => synthetic::normal(100),
            "ar1_100" => synthetic::autoregression(100, 0.9),
            "logistic" => logistic::simulated(1_000, 25),
            "funnel" => synthetic::funnel(10),
            "banana" => synthetic::banana(),
            "rates_1000" => Self::rates(1_000),
            "centred_schools" => schools::centred(),
            _ => posteriordb::load(name),
        }
    }

    /// A skewed and correlated model of any dimension.
    pub fn rates(dimension: usize) -> Self {
        synthetic::rates(dimension)
    }

    fn new(formula: impl Formula, moments: impl Fn() -> Vec<Moments> + Sync + 'static) -> Self {
        let dimension = formula.dimension();
        Self { dimension, formula: Box::new(formula), moments: Box::new(moments) }
    }

    /// The right answer. For `logistic` it takes about a second.
    pub fn reference(&self) -> Reference {
        Reference((self.moments)())
    }

    /// Points that are uniform on (−2, 2) in each coordinate.
    pub fn starts(&self, count: usize, seed: u64) -> Vec<Vec<f64>> {
        let mut rng = ChainRng::new(!seed);
        let mut point = || (0..self.dimension).map(|_| rng.random_range(-2.0..2.0)).collect();
        (0..count).map(|_| point()).collect()
    }

    /// The quantities of the reference, for points indexed by chain, draw and coordinate.
    pub fn quantities(&self, points: ArrayView3<'_, f64>) -> ergodic::Result<Draws> {
        let (chains, draws, _) = points.dim();
        let values: Vec<f64> =
            points.rows().into_iter().flat_map(|x| self.formula.natural(&x.to_vec())).collect();
        let shape = (chains, draws, values.len() / (chains * draws));
        Draws::from_array(Array3::from_shape_vec(shape, values).unwrap())
    }
}

impl TargetDensity<[f64]> for &Model {
    #[inline]
    fn log_density(&self, x: &[f64]) -> f64 {
        self.formula.value(x)
    }
}

impl GradientDensity for &Model {
    #[inline]
    fn log_density_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.formula.value_and_gradient(x, gradient)
    }
}

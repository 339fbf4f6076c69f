//! What a model asks of a distribution.

use super::Argument;
use crate::model::trace::{Real, select};
use crate::samplers::ChainRng;

/// A distribution of one number, whose arguments may depend on the parameters.
///
/// ```
/// use ergodic::model::{distributions::*, *};
/// use ergodic::prelude::*;
/// use rand::RngExt;
///
/// #[derive(Clone)]
/// struct Rayleigh(Real);
///
/// impl Univariate for Rayleigh {
///     fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
///         let name = "the scale of a Rayleigh";
///         Self(map(Argument { name, value: self.0, domain: Domain::Positive }))
///     }
///
///     fn support(&self) -> Support {
///         Support::between(0.0, f64::INFINITY)
///     }
///
///     fn log_density_inside(&self, x: Real) -> Real {
///         x.ln() - 0.5 * (x / self.0).square() - 2.0 * self.0.ln()
///     }
///
///     fn draw(&self, rng: &mut ChainRng) -> f64 {
///         self.0.value().unwrap_or(f64::NAN) * (-2.0 * (-rng.random::<f64>()).ln_1p()).sqrt()
///     }
/// }
///
/// Model::new(|m| {
///     let scale = m.scalar("scale", half_normal(5.0));
///     m.observe(2.5, Rayleigh(scale));
/// })?;
/// assert_eq!(Rayleigh(1.0.into()).log_density(1.0).value(), Some(-0.5));
/// # Ok::<(), ergodic::Error>(())
/// ```
pub trait Univariate: Clone + Send + Sync + 'static {
    /// The same distribution, with each argument replaced by what `map` makes of it. A model checks
    /// the arguments in this way, and turns them into constants before it draws.
    #[must_use]
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self;

    /// The values that it can take. A prior's support is its parameter's constraint.
    fn support(&self) -> Support;

    /// The log density or log probability of an `x` in the support, with its normalising constant. It
    /// is NaN where an argument that depends on the parameters is outside its [`Domain`](super::Domain).
    fn log_density_inside(&self, x: Real) -> Real;

    /// One draw, if the arguments are all constants in their domains and it is proper. Otherwise NaN.
    fn draw(&self, rng: &mut ChainRng) -> f64;

    /// Whether its density integrates to one.
    fn is_proper(&self) -> bool {
        true
    }

    /// The log density or log probability of any `x`, which is −∞ outside the support.
    #[doc(alias("lpdf", "lpmf", "logp", "log_prob", "ln_pdf"))]
    fn log_density(&self, x: impl Into<Real>) -> Real {
        let (x, Support { lower, upper, is_discrete }) = (x.into(), self.support());
        if is_discrete && x.value().is_some_and(|x| x.fract().abs() > 0.0) {
            return f64::NEG_INFINITY.into();
        }
        let mut log_density = self.log_density_inside(x);
        if lower.value() != Some(f64::NEG_INFINITY) {
            log_density = select(x.lt(lower), f64::NEG_INFINITY, log_density);
        }
        if upper.value() != Some(f64::INFINITY) {
            log_density = select(x.gt(upper), f64::NEG_INFINITY, log_density);
        }
        log_density
    }
}

/// A distribution of a vector, or of a square matrix by rows. The methods are as for [`Univariate`].
///
/// ```
/// use ergodic::model::*;
///
/// let shares = [0.2, 0.3, 0.5].map(Real::from);
/// let log_density = dirichlet([1.0; 3]).log_density(&shares).value().unwrap();
/// assert!((log_density - 2_f64.ln()).abs() < 1e-12);
/// ```
pub trait Multivariate: Clone + Send + Sync + 'static {
    /// The same distribution, with each argument replaced by what `map` makes of it.
    #[must_use]
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self;

    /// The values that it can take.
    fn support(&self) -> JointSupport;

    /// The log density of an `x` in the support, with its normalising constant.
    fn log_density(&self, x: &[Real]) -> Real;

    /// Overwrites `x` with one draw.
    fn draw(&self, x: &mut [f64], rng: &mut ChainRng);
}

/// An interval, or the whole numbers in one.
#[derive(Clone, Copy, Debug)]
pub struct Support {
    /// The least value, or −∞.
    pub lower: Real,
    /// The greatest value, or ∞.
    pub upper: Real,
    /// Whether it holds only whole numbers.
    pub is_discrete: bool,
}

impl Support {
    /// All numbers from `lower` to `upper`.
    pub fn between(lower: impl Into<Real>, upper: impl Into<Real>) -> Self {
        Self { lower: lower.into(), upper: upper.into(), is_discrete: false }
    }

    /// The whole numbers from 0 to `most`.
    pub fn counts(most: f64) -> Self {
        Self { is_discrete: true, ..Self::between(0.0, most) }
    }
}

/// The values of a [`Multivariate`] distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JointSupport {
    /// Any vector of this length.
    Vector(usize),
    /// So many positive numbers that sum to one.
    Simplex(usize),
    /// A correlation matrix with so many rows.
    Correlation(usize),
}

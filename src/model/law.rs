//! A distribution of any type, as a model keeps it.

use super::distributions::{Argument, Multivariate, Univariate};
use super::trace::Real;
use crate::error::{Error, Place, Result};
use crate::samplers::ChainRng;

/// Gives the number that a variable stands for.
pub(super) type ValueOf<'a> = dyn FnMut(Real) -> f64 + 'a;

pub(super) trait Law: Send + Sync {
    /// `visit` returns the argument or its value, from which later arguments may be computed.
    fn each_argument(&self, visit: &mut dyn FnMut(Argument) -> Real);

    /// The numbers in one draw.
    fn width(&self) -> usize;

    fn is_proper(&self) -> bool;

    /// Fills `out` with independent draws.
    fn draw(&self, value_of: &mut ValueOf<'_>, out: &mut [f64], rng: &mut ChainRng);

    /// The log density of one number, or NaN if the distribution is of several.
    fn log_density(&self, value_of: &mut ValueOf<'_>, x: f64) -> f64;
}

impl dyn Law {
    /// Checks the arguments that have a value. `place` is given the name of one that is wrong.
    pub fn check(
        &self,
        mut value_of: impl FnMut(Real) -> Option<f64>,
        place: impl FnOnce(&'static str) -> Place,
    ) -> Result<()> {
        let mut first = None;
        self.each_argument(&mut |Argument { name, value, domain }| {
            let Some(number) = value_of(value) else { return value };
            first = first.or(domain.refuses(number).map(|expected| (name, number, expected)));
            number.into()
        });
        let Some((name, value, expected)) = first else { return Ok(()) };
        Err(Error::InvalidValue { place: place(name), value, expected })
    }
}

pub(super) struct OfOne<D>(pub D);

impl<D: Univariate> OfOne<D> {
    fn fixed(&self, value_of: &mut ValueOf<'_>) -> D {
        self.0.map_arguments(&mut |argument| value_of(argument.value).into())
    }
}

impl<D: Univariate> Law for OfOne<D> {
    fn each_argument(&self, mut visit: &mut dyn FnMut(Argument) -> Real) {
        let _ = self.0.map_arguments(&mut visit);
    }

    fn width(&self) -> usize {
        1
    }

    fn is_proper(&self) -> bool {
        self.0.is_proper()
    }

    fn draw(&self, value_of: &mut ValueOf<'_>, out: &mut [f64], rng: &mut ChainRng) {
        let fixed = self.fixed(value_of);
        out.fill_with(|| fixed.draw(rng));
    }

    fn log_density(&self, value_of: &mut ValueOf<'_>, x: f64) -> f64 {
        self.fixed(value_of).log_density(x).value().unwrap_or(f64::NAN)
    }
}

pub(super) struct OfSeveral<D>(pub D);

impl<D: Multivariate> Law for OfSeveral<D> {
    fn each_argument(&self, mut visit: &mut dyn FnMut(Argument) -> Real) {
        let _ = self.0.map_arguments(&mut visit);
    }

    fn width(&self) -> usize {
        self.0.support().length()
    }

    fn is_proper(&self) -> bool {
        true
    }

    fn draw(&self, value_of: &mut ValueOf<'_>, out: &mut [f64], rng: &mut ChainRng) {
        let fixed = self.0.map_arguments(&mut |argument| value_of(argument.value).into());
        out.chunks_exact_mut(self.width()).for_each(|one| fixed.draw(one, rng));
    }

    fn log_density(&self, _: &mut ValueOf<'_>, _: f64) -> f64 {
        f64::NAN
    }
}

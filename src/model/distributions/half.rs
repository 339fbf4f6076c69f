//! The absolute values of distributions that are symmetric about 0.

use std::f64::consts::LN_2;

use super::{Argument, Cumulative, Normal, StudentT, Support, Tail, Univariate, normal, student_t};
use crate::model::trace::Real;
use crate::samplers::ChainRng;

/// The distribution of [`half_normal`], [`half_student_t`] and [`half_cauchy`].
#[derive(Clone, Copy, Debug)]
pub struct Half<D>(D);

/// The absolute value of a normal with mean 0 and this `sd`.
#[doc(alias = "halfnorm")]
pub fn half_normal(sd: impl Into<Real>) -> Half<Normal> {
    Half(normal(0.0, sd))
}

/// The absolute value of Student's t with `df` degrees of freedom, centre 0 and this `scale`.
pub fn half_student_t(df: impl Into<Real>, scale: impl Into<Real>) -> Half<StudentT> {
    Half(student_t(df, 0.0, scale))
}

/// The absolute value of a Cauchy with centre 0, whose median is `scale`.
#[doc(alias = "halfcauchy")]
pub fn half_cauchy(scale: impl Into<Real>) -> Half<StudentT> {
    half_student_t(1.0, scale)
}

impl<D: Univariate> Univariate for Half<D> {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        Self(self.0.map_arguments(map))
    }

    fn support(&self) -> Support {
        Support::between(0.0, f64::INFINITY)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        self.0.log_density_inside(x) + LN_2
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        self.0.draw(rng).abs()
    }
}

// The tails are those of the square, since twice the whole distribution's would cancel near 0.

impl Cumulative for Half<Normal> {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        tail.of_gamma(0.5 * (x / self.0.sd).square(), 0.5.into())
    }
}

impl Cumulative for Half<StudentT> {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        tail.of_beta((x / self.0.scale).square() / self.0.df, 0.5.into(), 0.5 * self.0.df)
    }
}

//! Symmetric distributions on the whole line.

use std::f64::consts::{LN_2, PI, TAU};

use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use super::arguments::{if_valid, number};
use super::cumulative::complement;
use super::positive::draw_ln_gamma;
use super::{Argument, Cumulative, Domain, Support, Tail, Univariate};
use crate::model::function::Function;
use crate::model::trace::{Real, select};
use crate::samplers::ChainRng;

/// The point at which the standard form's distribution function is this `tail` at `x`.
#[track_caller]
fn standardised(x: Real, centre: Real, scale: Real, tail: Tail) -> Real {
    tail.pick(1.0, -1.0) * ((x - centre) / scale)
}

/// The distribution of [`normal`].
#[derive(Clone, Copy, Debug)]
pub struct Normal {
    pub(super) mean: Real,
    pub(super) sd: Real,
}

/// The normal distribution with this `mean` and standard deviation `sd`.
#[doc(alias("gaussian", "norm"))]
pub fn normal(mean: impl Into<Real>, sd: impl Into<Real>) -> Normal {
    Normal { mean: mean.into(), sd: sd.into() }
}

impl Univariate for Normal {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let mean = map(Domain::Finite.of("the mean of a normal", self.mean));
        Self { mean, sd: map(Domain::Positive.of("the sd of a normal", self.sd)) }
    }

    fn support(&self) -> Support {
        Support::between(f64::NEG_INFINITY, f64::INFINITY)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        let z = (x - self.mean) * self.sd.recip();
        -0.5 * z.square() + (-0.5 * TAU.ln() - self.sd.ln())
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || number(self.mean + self.sd * rng.sample::<f64, _>(StandardNormal)))
    }
}

impl Cumulative for Normal {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        standardised(x, self.mean, self.sd, tail).ln_normal_cdf()
    }
}

/// The distribution of [`student_t`] and [`cauchy`].
#[derive(Clone, Copy, Debug)]
pub struct StudentT {
    pub(super) df: Real,
    centre: Real,
    pub(super) scale: Real,
}

/// Student's t distribution with `df` degrees of freedom, moved to `centre` and stretched by `scale`.
pub fn student_t(df: impl Into<Real>, centre: impl Into<Real>, scale: impl Into<Real>) -> StudentT {
    StudentT { df: df.into(), centre: centre.into(), scale: scale.into() }
}

/// The Cauchy distribution, which is Student's t with one degree of freedom.
pub fn cauchy(centre: impl Into<Real>, scale: impl Into<Real>) -> StudentT {
    student_t(1.0, centre, scale)
}

impl Univariate for StudentT {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        Self {
            df: map(Domain::Positive.of("the degrees of freedom of a Student-t", self.df)),
            centre: map(Domain::Finite.of("the centre of a Student-t or Cauchy", self.centre)),
            scale: map(Domain::Positive.of("the scale of a Student-t or Cauchy", self.scale)),
        }
    }

    fn support(&self) -> Support {
        Support::between(f64::NEG_INFINITY, f64::INFINITY)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        let width = self.scale * self.df.sqrt();
        let peak = (0.5 * self.df).ln_rising(0.5) - 0.5 * PI.ln() - width.ln();
        let z = (x - self.centre) * width.recip();
        -0.5 * (self.df + 1.0) * Real::apply(Function::Ln1pSquare, [z]) + peak
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || {
            let half = 0.5 * number(self.df);
            let spread = (0.5 * (half.ln() - draw_ln_gamma(half, rng))).exp();
            number(self.centre + self.scale * spread * rng.sample::<f64, _>(StandardNormal))
        })
    }
}

impl Cumulative for StudentT {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        Real::apply(
            Function::LnStudentCdf,
            [standardised(x, self.centre, self.scale, tail), self.df],
        )
    }
}

/// The distribution of [`laplace`].
#[derive(Clone, Copy, Debug)]
pub struct Laplace {
    centre: Real,
    scale: Real,
}

/// The Laplace distribution, whose density is proportional to exp(−|x − `centre`| / `scale`).
#[doc(alias = "double_exponential")]
pub fn laplace(centre: impl Into<Real>, scale: impl Into<Real>) -> Laplace {
    Laplace { centre: centre.into(), scale: scale.into() }
}

impl Univariate for Laplace {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let centre = map(Domain::Finite.of("the centre of a Laplace", self.centre));
        Self { centre, scale: map(Domain::Positive.of("the scale of a Laplace", self.scale)) }
    }

    fn support(&self) -> Support {
        Support::between(f64::NEG_INFINITY, f64::INFINITY)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        -(x - self.centre).abs() * self.scale.recip() - (2.0 * self.scale).ln()
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        let sign = if rng.random() { 1.0 } else { -1.0 };
        if_valid(self, || number(self.centre + self.scale * sign * rng.sample::<f64, _>(Exp1)))
    }
}

impl Cumulative for Laplace {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        let z = standardised(x, self.centre, self.scale, tail);
        select(z.lt(0.0), z - LN_2, complement(-z - LN_2))
    }
}

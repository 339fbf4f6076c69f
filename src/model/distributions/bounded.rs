//! Distributions on an interval.

use rand::RngExt;

use super::arguments::{if_valid, number};
use super::joint::{draw_dirichlet, ln_dirichlet};
use super::{Argument, Cumulative, Domain, Support, Tail, Univariate};
use crate::model::trace::Real;
use crate::samplers::ChainRng;

/// The distribution of [`beta`].
#[derive(Clone, Copy, Debug)]
pub struct Beta {
    a: Real,
    b: Real,
}

/// The beta distribution whose mean is `a`/(`a` + `b`).
pub fn beta(a: impl Into<Real>, b: impl Into<Real>) -> Beta {
    Beta { a: a.into(), b: b.into() }
}

impl Univariate for Beta {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let a = map(Domain::Positive.of("the first shape of a beta", self.a));
        Self { a, b: map(Domain::Positive.of("the second shape of a beta", self.b)) }
    }

    fn support(&self) -> Support {
        Support::between(0.0, 1.0)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        ln_dirichlet(&[self.a, self.b], &[x, 1.0 - x])
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || {
            let mut shares = [0.0; 2];
            draw_dirichlet(&[self.a, self.b], &mut shares, rng);
            shares[0]
        })
    }
}

impl Cumulative for Beta {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        tail.of_beta(x.odds(), self.a, self.b)
    }
}

/// The distribution of [`uniform`].
#[derive(Clone, Copy, Debug)]
pub struct Uniform {
    lower: Real,
    upper: Real,
}

/// The uniform distribution from `lower` to `upper`.
pub fn uniform(lower: impl Into<Real>, upper: impl Into<Real>) -> Uniform {
    Uniform { lower: lower.into(), upper: upper.into() }
}

impl Univariate for Uniform {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let lower = map(Domain::Finite.of("the lower bound of a uniform", self.lower));
        let upper = map(Domain::Finite.of("the upper bound of a uniform", self.upper));
        let _ = map(Domain::Positive.of("the width of a uniform", upper - lower));
        Self { lower, upper }
    }

    fn support(&self) -> Support {
        Support::between(self.lower, self.upper)
    }

    fn log_density_inside(&self, _: Real) -> Real {
        -Domain::Positive.guard(self.upper - self.lower).ln()
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || number(self.lower + (self.upper - self.lower) * rng.random::<f64>()))
    }
}

impl Cumulative for Uniform {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        let (before, after) = (x - self.lower, self.upper - x);
        -(tail.pick(after, before) / tail.pick(before, after)).ln_1p()
    }
}

//! Distributions of positive numbers.

use rand::RngExt;
use rand_distr::Exp1;

use super::arguments::{if_valid, number};
use super::cumulative::complement;
use super::saddle_point::{ln_poisson, refined};
use super::{Argument, Cumulative, Domain, Normal, Support, Tail, Univariate, normal};
use crate::model::trace::{Real, select};
use crate::samplers::ChainRng;

/// The distribution of [`exponential`].
#[derive(Clone, Copy, Debug)]
pub struct Exponential {
    rate: Real,
}

/// The exponential distribution whose mean is 1/`rate`.
#[doc(alias = "expon")]
pub fn exponential(rate: impl Into<Real>) -> Exponential {
    Exponential { rate: rate.into() }
}

impl Univariate for Exponential {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        Self { rate: map(Domain::Positive.of("the rate of an exponential", self.rate)) }
    }

    fn support(&self) -> Support {
        Support::between(0.0, f64::INFINITY)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        self.rate.ln() - self.rate * x
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || rng.sample::<f64, _>(Exp1) / number(self.rate))
    }
}

impl Cumulative for Exponential {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        let upper = -self.rate * x;
        if tail == Tail::Upper { upper } else { complement(upper) }
    }
}

/// The distribution of [`gamma`].
#[derive(Clone, Copy, Debug)]
pub struct Gamma {
    shape: Real,
    rate: Real,
}

/// The gamma distribution whose mean is `shape`/`rate`.
pub fn gamma(shape: impl Into<Real>, rate: impl Into<Real>) -> Gamma {
    Gamma { shape: shape.into(), rate: rate.into() }
}

/// The log of a draw from the gamma distribution of rate 1, which itself underflows for a small `shape`.
pub(super) fn draw_ln_gamma(shape: f64, rng: &mut ChainRng) -> f64 {
    // A draw of the next shape up, times a uniform to the power 1/shape.
    let Ok(next) = rand_distr::Gamma::new(shape + 1.0, 1.0) else { return f64::NAN };
    rng.sample(next).ln() - rng.sample::<f64, _>(Exp1) / shape
}

impl Univariate for Gamma {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let shape = map(Domain::Positive.of("the shape of a gamma", self.shape));
        Self { shape, rate: map(Domain::Positive.of("the rate of a gamma", self.rate)) }
    }

    fn support(&self) -> Support {
        Support::between(0.0, f64::INFINITY)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        let (shape, ln_rate) = (Domain::Positive.guard(self.shape), self.rate.ln());
        let (power, scaled) = (shape - 1.0, self.rate * x);
        let plain = power.times_ln(x) - scaled + (shape * ln_rate - shape.ln_gamma());
        refined(plain, shape, 0.0.into(), || ln_poisson(power, scaled) + ln_rate)
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || draw_ln_gamma(number(self.shape), rng).exp() / number(self.rate))
    }
}

impl Cumulative for Gamma {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        tail.of_gamma(self.rate * x, self.shape)
    }
}

/// The distribution of [`inverse_gamma`].
#[derive(Clone, Copy, Debug)]
pub struct InverseGamma(Gamma);

/// The reciprocal of a [`gamma`] with this `shape`, whose rate is `scale`.
#[doc(alias("inv_gamma", "invgamma"))]
pub fn inverse_gamma(shape: impl Into<Real>, scale: impl Into<Real>) -> InverseGamma {
    InverseGamma(gamma(shape, scale))
}

impl Univariate for InverseGamma {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let shape = map(Domain::Positive.of("the shape of an inverse gamma", self.0.shape));
        inverse_gamma(shape, map(Domain::Positive.of("the scale of an inverse gamma", self.0.rate)))
    }

    fn support(&self) -> Support {
        self.0.support()
    }

    fn log_density_inside(&self, x: Real) -> Real {
        select(x.le(0.0), f64::NEG_INFINITY, self.0.log_density_inside(x.recip()) - 2.0 * x.ln())
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        self.0.draw(rng).recip()
    }
}

impl Cumulative for InverseGamma {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        self.0.ln_tail_inside(x.recip(), tail.other())
    }
}

/// The distribution of [`log_normal`].
#[derive(Clone, Copy, Debug)]
pub struct LogNormal(Normal);

/// The distribution whose logarithm is normal with this `mean` and standard deviation `sd`.
#[doc(alias("lognormal", "lognorm"))]
pub fn log_normal(mean: impl Into<Real>, sd: impl Into<Real>) -> LogNormal {
    LogNormal(normal(mean, sd))
}

impl Univariate for LogNormal {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let mean = map(Domain::Finite.of("the mean of a log-normal's logarithm", self.0.mean));
        log_normal(mean, map(Domain::Positive.of("the sd of a log-normal's logarithm", self.0.sd)))
    }

    fn support(&self) -> Support {
        Support::between(0.0, f64::INFINITY)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        let ln = x.ln();
        select(x.le(0.0), f64::NEG_INFINITY, self.0.log_density_inside(ln) - ln)
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        self.0.draw(rng).exp()
    }
}

impl Cumulative for LogNormal {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        self.0.ln_tail_inside(x.ln(), tail)
    }
}

/// The distribution of [`weibull`].
#[derive(Clone, Copy, Debug)]
pub struct Weibull {
    shape: Real,
    scale: Real,
}

/// The Weibull distribution, for which (X/`scale`) to the power `shape` is exponential with rate 1.
#[doc(alias = "weibull_min")]
pub fn weibull(shape: impl Into<Real>, scale: impl Into<Real>) -> Weibull {
    Weibull { shape: shape.into(), scale: scale.into() }
}

impl Univariate for Weibull {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let shape = map(Domain::Positive.of("the shape of a Weibull", self.shape));
        Self { shape, scale: map(Domain::Positive.of("the scale of a Weibull", self.scale)) }
    }

    fn support(&self) -> Support {
        Support::between(0.0, f64::INFINITY)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        let z = x * self.scale.recip();
        (self.shape - 1.0).times_ln(z) - (self.shape * z.ln()).exp()
            + (self.shape.ln() - self.scale.ln())
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || {
            number(self.scale * exponential(1.0).draw(rng).powf(number(self.shape).recip()))
        })
    }
}

impl Cumulative for Weibull {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        let ln_hazard = self.shape * (x / self.scale).ln();
        let upper = -ln_hazard.exp();
        // A tiny cumulative hazard is the lower tail itself, and may underflow.
        tail.pick(select(upper.gt(-f64::EPSILON), ln_hazard, complement(upper)), upper)
    }
}

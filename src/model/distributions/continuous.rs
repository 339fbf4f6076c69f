//! Distributions on the whole line.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Argument, Domain, Support, Univariate};
use crate::model::trace::Real;
use crate::samplers::ChainRng;

/// The distribution of [`normal`].
#[derive(Clone, Copy, Debug)]
pub struct Normal {
    mean: Real,
    sd: Real,
}

/// The normal distribution with this `mean` and standard deviation `sd`.
pub fn normal(mean: impl Into<Real>, sd: impl Into<Real>) -> Normal {
    Normal { mean: mean.into(), sd: sd.into() }
}

impl Univariate for Normal {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let mean =
            Argument { name: "the mean of a normal", value: self.mean, domain: Domain::Finite };
        let sd = Argument { name: "the sd of a normal", value: self.sd, domain: Domain::Positive };
        Self { mean: map(mean), sd: map(sd) }
    }

    fn support(&self) -> Support {
        Support::between(f64::NEG_INFINITY, f64::INFINITY)
    }

    fn log_density_inside(&self, x: Real) -> Real {
        let z = (x - self.mean) * self.sd.recip();
        -0.5 * z.square() + (-0.5 * TAU.ln() - self.sd.ln())
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        (self.mean + self.sd * rng.sample::<f64, _>(StandardNormal)).value().unwrap_or(f64::NAN)
    }
}

//! Finite mixtures, with the choice of component summed out.

use std::sync::Arc;

use super::arguments::if_valid;
use super::cumulative::{ln_tail, sharpened};
use super::{
    Argument, Bernoulli, Categorical, Cumulative, Domain, Support, Tail, Univariate, bernoulli,
    categorical,
};
use crate::model::trace::Real;
use crate::samplers::ChainRng;

/// The distribution of [`mixture`], [`mixture_of_two`] and [`zero_inflated`].
#[derive(Clone, Debug)]
pub struct Mixture<D> {
    choice: Categorical,
    components: Arc<[D]>,
}

/// A draw from one of some `components`, which is chosen with these `weights`. They sum to one.
///
/// ```
/// use ergodic::model::*;
///
/// Model::new(|m| {
///     let (share, shift) = (m.scalar("share", beta(2.0, 2.0)), m.scalar("shift", half_normal(3.0)));
///     let two_humps = mixture([share, 1.0 - share], [normal(-shift, 1.0), normal(shift, 1.0)]);
///     for y in [-2.1, 1.7, 2.4] {
///         m.observe(y, two_humps.clone());
///     }
/// })?;
/// # Ok::<(), ergodic::Error>(())
/// ```
#[doc(alias = "log_mix")]
pub fn mixture<D: Univariate>(
    weights: impl IntoIterator<Item: Into<Real>>,
    components: impl IntoIterator<Item = D>,
) -> Mixture<D> {
    Mixture { choice: categorical(weights), components: components.into_iter().collect() }
}

/// A draw from the `first` distribution with probability `weight`, and otherwise from the `second`.
/// They may be of different families, but must be both discrete or both continuous.
pub fn mixture_of_two<A: Univariate, B: Univariate>(
    weight: impl Into<Real>,
    first: A,
    second: B,
) -> Mixture<OneOfTwo<A, B>> {
    let weight = weight.into();
    mixture([weight, 1.0 - weight], [OneOfTwo::First(first), OneOfTwo::Second(second)])
}

/// Zero with probability `weight`, and otherwise a draw from a distribution of `counts`.
pub fn zero_inflated<D: Univariate>(
    weight: impl Into<Real>,
    counts: D,
) -> Mixture<OneOfTwo<Bernoulli, D>> {
    mixture_of_two(weight, bernoulli(0.0), counts)
}

impl<D: Univariate> Mixture<D> {
    /// What must be 0 for the parts to fit together.
    fn misfits(&self) -> [Argument; 2] {
        let count = self.components.len();
        let discrete = self.components.iter().filter(|one| one.support().is_discrete).count();
        let surplus = self.choice.ln_weights.len() as f64 - count as f64;
        let odd_ones = if discrete < count { discrete as f64 } else { 0.0 };
        [
            Domain::Zero
                .of("the number of a mixture's weights less that of its components", surplus),
            Domain::Zero.of("the number of discrete components in a continuous mixture", odd_ones),
        ]
    }

    fn ln_mean(&self, ln_value: impl FnMut(&D) -> Real) -> Real {
        let fits = self.misfits().iter().all(|misfit| misfit.value.value() == Some(0.0));
        if fits {
            self.choice.ln_mean(self.components.iter().map(ln_value))
        } else {
            f64::NAN.into()
        }
    }
}

impl<D: Univariate> Univariate for Mixture<D> {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let _ = self.misfits().map(&mut *map);
        let choice = self.choice.map_arguments(map);
        Self {
            choice,
            components: self.components.iter().map(|one| one.map_arguments(map)).collect(),
        }
    }

    fn support(&self) -> Support {
        let hull = self.components.iter().map(D::support).reduce(|a, b| Support {
            lower: -outermost(-a.lower, -b.lower),
            upper: outermost(a.upper, b.upper),
            is_discrete: a.is_discrete && b.is_discrete,
        });
        hull.unwrap_or(Support::between(f64::NEG_INFINITY, f64::INFINITY))
    }

    fn log_density_inside(&self, x: Real) -> Real {
        self.ln_mean(|one| one.log_density(x))
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || self.components[self.choice.draw(rng) as usize].draw(rng))
    }

    fn is_proper(&self) -> bool {
        self.components.iter().all(D::is_proper)
    }
}

/// The greater of two upper bounds, which is a constant if it is infinite.
fn outermost(a: Real, b: Real) -> Real {
    if [a.value(), b.value()].contains(&Some(f64::INFINITY)) {
        f64::INFINITY.into()
    } else {
        a.max(b)
    }
}

impl<D: Cumulative> Cumulative for Mixture<D> {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        let own = self.ln_mean(|one| ln_tail(one, x, tail));
        sharpened(own, self.ln_mean(|one| ln_tail(one, x, tail.other())))
    }
}

/// A distribution of either of two families, so that they can share a [`mixture`]. Nest it for more.
#[derive(Clone, Copy, Debug)]
pub enum OneOfTwo<A, B> {
    /// One of the first family.
    First(A),
    /// One of the second family.
    Second(B),
}

/// Evaluates the same expression for either family.
macro_rules! either {
    ($which:expr, $one:ident => $body:expr) => {
        match $which {
            OneOfTwo::First($one) => $body,
            OneOfTwo::Second($one) => $body,
        }
    };
}

impl<A: Univariate, B: Univariate> Univariate for OneOfTwo<A, B> {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        match self {
            Self::First(one) => Self::First(one.map_arguments(map)),
            Self::Second(one) => Self::Second(one.map_arguments(map)),
        }
    }

    fn support(&self) -> Support {
        either!(self, one => one.support())
    }

    fn log_density_inside(&self, x: Real) -> Real {
        either!(self, one => one.log_density_inside(x))
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        either!(self, one => one.draw(rng))
    }

    fn is_proper(&self) -> bool {
        either!(self, one => one.is_proper())
    }
}

impl<A: Cumulative, B: Cumulative> Cumulative for OneOfTwo<A, B> {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        either!(self, one => one.ln_tail_inside(x, tail))
    }
}

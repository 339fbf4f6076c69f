//! Distributions that are cut off at bounds, and the flat one, which is seldom used whole.

use rand::RngExt;
use rand_distr::Open01;

use super::arguments::{if_valid, number};
use super::cumulative::{ln_tail, sharpened};
use super::{Argument, Cumulative, Domain, Support, Tail, Univariate, uniform};
use crate::model::trace::{Real, select};
use crate::samplers::ChainRng;

/// Rejection is given up after so many draws, which cost about a tenth of an inversion. Chosen by hand.
const MOST_REJECTIONS: usize = 16;

/// The distribution of [`flat`].
#[derive(Clone, Copy, Debug)]
pub struct Flat;

/// The improper density that is 1 on the whole line. It has no draws and no distribution function.
/// Truncated, it stays 1, unless both bounds are finite constants: then it is uniform.
pub fn flat() -> Flat {
    Flat
}

/// The improper density that is 1 on the positive numbers.
pub fn half_flat() -> Truncated<Flat> {
    flat().above(0.0)
}

impl Univariate for Flat {
    fn map_arguments(&self, _: &mut impl FnMut(Argument) -> Real) -> Self {
        Self
    }

    fn support(&self) -> Support {
        Support::between(f64::NEG_INFINITY, f64::INFINITY)
    }

    fn log_density_inside(&self, _: Real) -> Real {
        0.0.into()
    }

    fn draw(&self, _: &mut ChainRng) -> f64 {
        f64::NAN
    }

    fn is_proper(&self) -> bool {
        false
    }
}

impl Cumulative for Flat {
    fn ln_tail_inside(&self, _: Real, _: Tail) -> Real {
        f64::NAN.into()
    }

    /// The log of the interval's length.
    fn ln_probability_between(&self, lower: impl Into<Real>, upper: impl Into<Real>) -> Real {
        (upper.into() - lower).max(0.0).ln()
    }
}

/// A distribution given that it lies between two bounds, from [`Cumulative::between`] and its kin.
#[derive(Clone, Copy, Debug)]
pub struct Truncated<D> {
    whole: D,
    /// Within the support of the whole, and whole numbers if that is discrete.
    lower: Real,
    upper: Real,
    /// Decided once, since the bounds become constants for a draw.
    is_proper: bool,
}

/// The lesser of two upper bounds, of which an infinite one adds no node and a NaN is kept.
#[track_caller]
fn innermost(a: Real, b: Real) -> Real {
    match [a.value(), b.value()] {
        [Some(f64::INFINITY), _] => b,
        [_, Some(f64::INFINITY)] => a,
        _ => select(b.lt(a), b, a),
    }
}

impl<D: Cumulative> Truncated<D> {
    pub(super) fn new(whole: D, lower: Real, upper: Real) -> Self {
        let support = whole.support();
        let (lower, upper) =
            if support.is_discrete { (lower.ceil(), upper.floor()) } else { (lower, upper) };
        let (lower, upper) = (-innermost(-lower, -support.lower), innermost(upper, support.upper));
        let is_proper = whole.is_proper() || number(lower).is_finite() && number(upper).is_finite();
        Self { whole, lower, upper, is_proper }
    }

    /// The greatest value below those that are kept.
    fn before(&self) -> Real {
        if self.whole.support().is_discrete { self.lower - 1.0 } else { self.lower }
    }

    /// The log of what the whole distribution is divided by. It is NaN if nothing is left.
    fn ln_mass(&self) -> Real {
        match self.is_proper {
            true => {
                Domain::Finite.guard(self.whole.ln_probability_between(self.before(), self.upper))
            }
            false => Domain::Positive.penalty(self.width()),
        }
    }

    /// The distance between the bounds, or 1 if that is less.
    fn width(&self) -> Real {
        (self.upper - self.before()).min(1.0)
    }

    /// Inverts whichever tail is small at the bounds, by bisecting the 64 bits of the number.
    fn invert(&self, share: f64) -> f64 {
        let before = number(ln_tail(&self.whole, self.before(), Tail::Lower));
        let after = number(ln_tail(&self.whole, self.upper, Tail::Upper));
        let tail = if before < after { Tail::Lower } else { Tail::Upper };
        let level = number((self.ln_mass() + share.ln()).log_add_exp(tail.pick(before, after)));
        // This orders the bits as the numbers, and is its own inverse.
        let ordered = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
        let at = |rank: i64| f64::from_bits(ordered(rank) as u64);
        let [mut low, mut high] =
            [self.before(), self.upper].map(|bound| ordered(number(bound).to_bits() as i64));
        while low.abs_diff(high) > 1 {
            let middle = low.midpoint(high);
            let reached = number(ln_tail(&self.whole, at(middle).into(), tail));
            *(if tail.pick(reached >= level, reached <= level) { &mut high } else { &mut low }) =
                middle;
        }
        if level.is_nan() { level } else { at(high) + 0.0 }
    }
}

impl<D: Cumulative> Univariate for Truncated<D> {
    fn map_arguments(&self, map: &mut impl FnMut(Argument) -> Real) -> Self {
        let mapped = Self {
            whole: self.whole.map_arguments(map),
            lower: map(Domain::Extended.of("the lower bound of a truncation", self.lower)),
            upper: map(Domain::Extended.of("the upper bound of a truncation", self.upper)),
            is_proper: self.is_proper,
        };
        let _ = map(Domain::Positive.of("the width of what a truncation leaves", mapped.width()));
        mapped
    }

    fn support(&self) -> Support {
        Support { lower: self.lower, upper: self.upper, ..self.whole.support() }
    }

    fn log_density_inside(&self, x: Real) -> Real {
        self.whole.log_density_inside(x) - self.ln_mass()
    }

    fn draw(&self, rng: &mut ChainRng) -> f64 {
        if_valid(self, || match (self.is_proper, self.whole.is_proper()) {
            (false, _) => f64::NAN,
            (true, false) => uniform(self.lower, self.upper).draw(rng),
            (true, true) => {
                let kept = number(self.lower)..=number(self.upper);
                let found =
                    (0..MOST_REJECTIONS).map(|_| self.whole.draw(rng)).find(|x| kept.contains(x));
                found.unwrap_or_else(|| self.invert(rng.sample(Open01)))
            }
        })
    }

    fn is_proper(&self) -> bool {
        self.is_proper
    }
}

impl<D: Cumulative> Cumulative for Truncated<D> {
    fn ln_tail_inside(&self, x: Real, tail: Tail) -> Real {
        if !self.is_proper {
            return f64::NAN.into();
        }
        let ln_mass = self.ln_mass();
        let lower = self.whole.ln_probability_between(self.before(), x) - ln_mass;
        let upper = self.whole.ln_probability_between(x, self.upper) - ln_mass;
        sharpened(tail.pick(lower, upper), tail.pick(upper, lower))
    }

    fn ln_probability_between(&self, lower: impl Into<Real>, upper: impl Into<Real>) -> Real {
        let lower = -innermost(-lower.into(), -self.before());
        self.whole.ln_probability_between(lower, innermost(upper.into(), self.upper))
            - self.ln_mass()
    }
}

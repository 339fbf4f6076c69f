//! Hyperparameters, in the forms that people write them in.
//!
//! Whatever its form, each is integrated over a variable t: the logarithm of a scale's sd, or a
//! coefficient itself.

use super::math::log_half_cauchy;

#[derive(Clone, Copy)]
pub enum Hyper {
    Scale(Form, Belief),
    /// Uniform between −1 and 1, with a guard.
    Coefficient,
}

/// Which function of an sd is the coordinate. The last three have a guard at 0.
#[derive(Clone, Copy)]
pub enum Form {
    LogSd,
    LogPrecision,
    Sd,
    Variance,
    Precision,
}

/// The prior of a scale.
#[derive(Clone, Copy)]
pub enum Belief {
    HalfNormal(f64),
    HalfCauchy(f64),
    /// On the sd, with this mean.
    Exponential(f64),
    /// On the precision, with this shape and rate.
    Gamma(f64, f64),
}

impl Form {
    /// The power of the sd, and whether the coordinate is the logarithm of that.
    fn power(self) -> (f64, bool) {
        match self {
            Self::LogSd => (1.0, true),
            Self::LogPrecision => (-2.0, true),
            Self::Sd => (1.0, false),
            Self::Variance => (2.0, false),
            Self::Precision => (-2.0, false),
        }
    }
}

/// The variable t at some coordinate.
#[derive(Clone, Copy)]
pub struct Change {
    pub t: f64,
    /// The derivative of t by the coordinate.
    pub rate: f64,
    /// The logarithm of that derivative, but for a constant, and its slope.
    pub jacobian: (f64, f64),
}

impl Hyper {
    pub fn has_guard(self) -> bool {
        !matches!(self, Self::Scale(form, _) if form.power().1)
    }

    pub fn coordinate(self, t: f64) -> f64 {
        let Self::Scale(form, _) = self else { return t };
        let (power, is_log) = form.power();
        if is_log { power * t } else { (power * t).exp() }
    }

    /// `None` if the guard turns `x` away.
    pub fn change(self, x: f64) -> Option<Change> {
        let linear = |power: f64| Change { t: x / power, rate: 1.0 / power, jacobian: (0.0, 0.0) };
        let Self::Scale(form, _) = self else { return (x.abs() < 1.0).then(|| linear(1.0)) };
        let (power, is_log) = form.power();
        if is_log {
            return Some(linear(power));
        }
        let log = (x > 0.0).then(|| x.ln())?;
        Some(Change { t: log / power, rate: 1.0 / (power * x), jacobian: (-log, -1.0 / x) })
    }

    /// The sd or the coefficient, and its slope.
    pub fn value(self, t: f64) -> (f64, f64) {
        if let Self::Coefficient = self { (t, 1.0) } else { (t.exp(), t.exp()) }
    }

    /// The log prior of t, and its slope.
    pub fn prior(self, t: f64) -> (f64, f64) {
        let Self::Scale(_, belief) = self else { return (0.0, 0.0) };
        // Each of these makes a power of the sd gamma-distributed.
        let (power, shape, rate) = match belief {
            Belief::HalfCauchy(scale) => return log_half_cauchy(t, scale),
            Belief::HalfNormal(sd) => (2.0, 0.5, 0.5 / (sd * sd)),
            Belief::Exponential(mean) => (1.0, 1.0, 1.0 / mean),
            Belief::Gamma(shape, rate) => (-2.0, shape, rate),
        };
        let decay = rate * (power * t).exp();
        (shape * power * t - decay, power * (shape - decay))
    }

    /// The range of t. Any lower, and a precision matrix would lose its data to rounding.
    pub fn range(self) -> [f64; 2] {
        let Self::Scale(_, belief) = self else { return [-1.0, 1.0] };
        let (scale, reach) = match belief {
            Belief::HalfNormal(scale) | Belief::Exponential(scale) => (scale, [-14.0, 3.0]),
            Belief::HalfCauchy(scale) => (scale, [-14.0, 5.0]),
            Belief::Gamma(_, rate) => (rate.sqrt(), [-2.0, 7.0]),
        };
        reach.map(|reach| scale.ln() + reach)
    }
}

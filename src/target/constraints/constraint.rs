//! One constraint on neighbouring coordinates.

use super::bounds::{Bounds, log_gap};
use super::circle::Circle;
use super::matrix::PositiveDefinite;
use super::{Fault, START_TOLERANCE};
use crate::error::{Error, Result};

/// The methods are those of [`Constraints`](super::Constraints), on the constraint's own coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Constraint {
    Each(Bounds),
    /// The first coordinate has the bounds, and the other free ones are the logs of the gaps.
    Ordered(Bounds),
    /// A free coordinate is the log of an entry over the mean of those after it. Under a Dirichlet
    /// distribution these are independent.
    Simplex,
    /// Each coordinate has two free ones.
    Periodic(Circle),
    Matrix(PositiveDefinite),
}

impl Constraint {
    pub fn free_length(&self, count: usize) -> usize {
        match self {
            Self::Each(_) | Self::Ordered(_) => count,
            Self::Simplex => count.saturating_sub(1),
            Self::Periodic(_) => count.saturating_mul(2),
            Self::Matrix(matrix) => matrix.free_length(),
        }
    }

    pub fn natural_index(&self, index: usize) -> usize {
        match self {
            Self::Each(_) | Self::Ordered(_) | Self::Simplex => index,
            Self::Periodic(_) => index / 2,
            Self::Matrix(matrix) => matrix.natural_index(index),
        }
    }

    pub fn check_settings(&self, count: usize) -> Result<()> {
        match *self {
            Self::Each(Bounds { lower, upper, .. })
            | Self::Ordered(Bounds { lower, upper, .. }) => {
                let usable = upper > f64::NEG_INFINITY;
                Error::check_setting("an upper bound", upper, usable, "a number above -inf")?;
                Error::check_setting("a lower bound", lower, lower < upper, "below its upper bound")
            }
            Self::Simplex => {
                Error::check_whole("the size of a simplex", count, count > 1, "at least 2")
            }
            Self::Periodic(circle) => {
                Error::check_positive("the length of a period", circle.period())
            }
            Self::Matrix(_) => Ok(()),
        }
    }

    /// The first coordinate that breaks the constraint.
    #[inline]
    pub fn fault(&self, natural: &[f64]) -> Option<Fault> {
        for (index, &x) in natural.iter().enumerate() {
            let expected = match self {
                _ if !x.is_finite() => "finite",
                Self::Ordered(_) if index > 0 && x <= natural[index - 1] => {
                    "above the coordinate before it"
                }
                Self::Each(bounds) | Self::Ordered(bounds) if x <= bounds.lower => {
                    if bounds.lower == 0.0 { "positive" } else { "above its lower bound" }
                }
                Self::Each(bounds) if x >= bounds.upper => "below its upper bound",
                Self::Simplex if x <= 0.0 => "positive",
                _ => continue,
            };
            return Some((index, expected));
        }
        match self {
            Self::Simplex if (natural.iter().sum::<f64>() - 1.0).abs() > START_TOLERANCE => {
                Some((natural.len() - 1, "one minus the sum of the rest of its simplex"))
            }
            Self::Matrix(matrix) => matrix.fault(natural),
            _ => None,
        }
    }

    pub fn unconstrain(&self, natural: &[f64], free: &mut [f64]) {
        match self {
            Self::Each(bounds) => {
                free.iter_mut().zip(natural).for_each(|(y, &x)| *y = bounds.unconstrain(x));
            }
            Self::Ordered(bounds) => {
                for (index, y) in free.iter_mut().enumerate() {
                    *y = match index {
                        0 => bounds.unconstrain(natural[0]),
                        _ => log_gap(natural[index], natural[index - 1]),
                    };
                }
            }
            Self::Simplex => {
                let mut rest = 0.0;
                for (index, later) in (0..free.len()).rev().zip(1..) {
                    rest += natural[index + 1];
                    free[index] = natural[index].ln() - rest.ln() + f64::from(later).ln();
                }
            }
            Self::Periodic(circle) => {
                let points = free.as_chunks_mut().0.iter_mut();
                points.zip(natural).for_each(|(point, &x)| *point = circle.unconstrain(x));
            }
            Self::Matrix(matrix) => matrix.unconstrain(natural, free),
        }
    }

    #[inline]
    pub fn constrain(&self, free: &[f64], natural: &mut [f64]) -> f64 {
        let (mut log_jacobian, mut inside) = (0.0, true);
        match self {
            Self::Each(bounds) if bounds.is_whole_line() => {
                for (x, &y) in natural.iter_mut().zip(free) {
                    *x = y;
                    inside &= y.is_finite();
                }
            }
            Self::Each(bounds) => {
                for (x, &y) in natural.iter_mut().zip(free) {
                    let log_slope;
                    (*x, log_slope) = bounds.constrain(y);
                    log_jacobian += log_slope;
                    inside &= bounds.contains(*x);
                }
            }
            Self::Ordered(bounds) => {
                let mut previous = bounds.lower;
                for (index, (x, &y)) in natural.iter_mut().zip(free).enumerate() {
                    let log_slope;
                    (*x, log_slope) =
                        if index == 0 { bounds.constrain(y) } else { (previous + y.exp(), y) };
                    log_jacobian += log_slope;
                    inside &= previous < *x && x.is_finite();
                    previous = *x;
                }
            }
            Self::Simplex => {
                let mut rest = 1.0;
                for (index, y) in free.iter().enumerate() {
                    let odds = y.exp() / (free.len() - index) as f64;
                    natural[index] = rest * (odds / (1.0 + odds));
                    rest /= 1.0 + odds;
                }
                natural[free.len()] = rest;
                for x in natural {
                    log_jacobian += x.ln();
                    inside &= *x > 0.0;
                    // Sparse weights often leave one entry within rounding of 1, with the others
                    // still precise. Rejecting those points would lose real mass.
                    *x = x.min(1.0_f64.next_down());
                }
            }
            Self::Periodic(circle) => {
                for (x, &point) in natural.iter_mut().zip(free.as_chunks().0) {
                    let of_radius;
                    (*x, of_radius) = circle.constrain(point);
                    log_jacobian += of_radius;
                }
            }
            Self::Matrix(matrix) => return matrix.constrain(free, natural),
        }
        if inside { log_jacobian } else { f64::NEG_INFINITY }
    }

    #[inline]
    pub fn pull_back(&self, free: &[f64], natural: &[f64], gradient: &[f64], pulled: &mut [f64]) {
        match self {
            Self::Each(bounds) if bounds.is_whole_line() => pulled.copy_from_slice(gradient),
            Self::Each(bounds) => {
                for ((pulled, &x), &slope) in pulled.iter_mut().zip(natural).zip(gradient) {
                    *pulled = bounds.pull_back(x, slope);
                }
            }
            Self::Ordered(bounds) => {
                let mut slope = 0.0;
                for (index, &x) in natural.iter().enumerate().rev() {
                    slope += gradient[index];
                    pulled[index] = match index {
                        0 => bounds.pull_back(x, slope),
                        _ => slope * (x - natural[index - 1]) + 1.0,
                    };
                }
            }
            Self::Simplex => {
                // The slope along the log of an entry. The Jacobian is the entries' product.
                let pull = |index: usize| gradient[index] * natural[index] + 1.0;
                let (mut rest, mut rest_pull) = (0.0, 0.0);
                for index in (0..free.len()).rev() {
                    rest += natural[index + 1];
                    rest_pull += pull(index + 1);
                    let x = natural[index];
                    pulled[index] = rest / (x + rest) * pull(index) - x / (x + rest) * rest_pull;
                }
            }
            Self::Periodic(circle) => {
                let points = pulled.as_chunks_mut().0.iter_mut().zip(free.as_chunks().0);
                for ((pulled, &point), &slope) in points.zip(gradient) {
                    *pulled = circle.pull_back(point, slope);
                }
            }
            Self::Matrix(matrix) => matrix.pull_back(free, gradient, pulled),
        }
    }
}

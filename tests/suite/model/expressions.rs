//! Random programs give the same value traced as in plain `f64`, and the gradient of finite differences.

use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};

use ergodic::model::{Real, Traced, select};
use ergodic::prelude::*;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::finite::seeded;

trait Number:
    Copy
    + From<f64>
    + Sum
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// One of several smooth functions, each of moderate size and slope.
    fn function(self, kind: u8) -> Self;
}

macro_rules! number {
    ($number:ty, |$x:ident| $branching:expr) => {
        impl Number for $number {
            fn function(self, kind: u8) -> Self {
                let $x = self;
                match kind % 7 {
                    0 => $x.tanh(),
                    1 => (0.5 * $x).sin(),
                    2 => (-$x * $x).exp(),
                    3 => (1.0 + $x.powi(2)).ln(),
                    4 => (2.0 + $x * $x).sqrt(),
                    5 => 2.0 / (1.0 + $x * $x),
                    _ => $branching,
                }
            }
        }
    };
}

// The side that is not taken is NaN, and the two meet smoothly.
number!(f64, |x| if x > 0.0 { x.tanh().sqrt().powi(7) } else { 0.0 });
number!(Real, |x| select(x.gt(0.0), x.tanh().sqrt().powi(7), 0.0));

/// Each statement makes a vector from earlier ones, whose entries it reads in one of several patterns.
/// Sizes lie on both sides of a register, of a long pattern and of a tile.
fn program<T: Number>(seed: u64, statements: usize, x: &[T]) -> T {
    let rng = &mut StdRng::seed_from_u64(seed);
    let mut vectors = vec![x.to_vec()];
    let sizes = [(); 2].map(|()| [1, 2, 3, 5, 8, 13, 40, 129, 300][rng.random_range(0..9)]);
    for _ in 0..statements {
        let length: usize = sizes[rng.random_range(0..2)];
        let [a, b] = [(); 2].map(|()| {
            let from = &vectors[vectors.len() - 1 - rng.random_range(0..vectors.len().min(3))];
            let (pattern, shift) = (rng.random_range(0..7), rng.random_range(0..from.len()));
            let member = |row: usize| match pattern {
                0 | 1 => shift,
                2 => rng.random_range(0..from.len()),
                3 => row + shift,
                4 => row / 70,
                _ => row,
            };
            Vec::from_iter((0..length).map(member).map(|member| from[member % from.len()]))
        });
        let (kind, function, is_discrete) = (rng.random_range(0..11), rng.random(), rng.random());
        let mut datum = || match rng.random_range(-1.0..1.0_f64) {
            datum if is_discrete => T::from(datum.round()),
            datum => T::from(datum),
        };
        let (share, mut state) = (T::from(1.0 / length as f64), a[0]);
        let rows = a.iter().zip(&b).map(|(&a, &b)| match kind {
            0 => a * datum() + b,
            1 => datum() - a,
            2 => (a * b).function(0),
            3 => a / (T::from(1.5) + b.function(0)),
            4 | 5 => (a * datum()).function(function),
            6 => {
                state = (state * b.function(0) + a).function(0);
                state
            }
            7 => x.iter().take(9).map(|&x| x * datum()).sum::<T>() * T::from(0.3),
            8 => {
                let residual = (datum() - x[0] * datum() - a) / (T::from(2.0) + x[0].function(0));
                residual * residual * T::from(-0.2)
            }
            9 => {
                state = state + a * share;
                state
            }
            _ => a * share,
        });
        let rows: Vec<T> = rows.collect();
        vectors.push(match kind {
            9 if is_discrete => vec![state],
            10 => vec![rows.into_iter().sum::<T>().function(function)],
            _ => rows,
        });
    }
    let mut total = T::from(0.0);
    for vector in vectors.iter().rev().step_by(rng.random_range(1..5)) {
        let is_even = rng.random();
        for &term in vector {
            total = total + term * T::from(if is_even { 0.5 } else { rng.random_range(0.0..1.0) });
        }
    }
    total
}

proptest! {
    #![proptest_config(seeded(1_000))]

    #[test]
    fn random_programs_match_plain_arithmetic(
        seed: u64,
        statements in 1..9_usize,
        point in prop::collection::vec(-1.5..1.5_f64, 1..20),
    ) {
        let traced = Traced::new(point.len(), |x| program(seed, statements, x)).unwrap();
        let mut gradient = vec![f64::NAN; point.len()];
        let value = traced.log_density_and_gradient(&point, &mut gradient);
        let plain = program(seed, statements, &point);
        // Up to 2,400 terms of about unit size are added in another order.
        prop_assert!((value - plain).abs() < 1e-11 + 1e-13 * plain.abs(), "{value} for {plain}");
        prop_assert_eq!(traced.log_density(&point), value);
        for index in [0, point.len() / 2, point.len() - 1] {
            let at = |step: f64| {
                let mut moved = point.clone();
                moved[index] += step;
                program(seed, statements, &moved)
            };
            // Rounding of 1e-11 over this step is 1e-6, and the curvature's error is less.
            let (slope, exact) = ((at(1e-5) - at(-1e-5)) / 2e-5, gradient[index]);
            prop_assert!((slope - exact).abs() < 1e-5 * (1.0 + exact.abs()), "{exact} for {slope}");
        }
    }
}

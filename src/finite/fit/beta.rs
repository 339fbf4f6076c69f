//! Quantiles of the beta distribution, for counts of any size.
//!
//! Those of statrs 0.19 will not do. Its continued fraction stops after 140 terms, which leaves five
//! digits near the median for counts of 1e7; it gives 1e-18 for a quantile of 8e-62; and its search
//! has no bound.

use std::f64::consts::TAU;

use statrs::function::gamma::ln_gamma;

use crate::linalg::special::{self, STIRLING_FROM, beta_fraction};

/// The two shapes. If one is zero, all the mass is at that end.
#[derive(Clone, Copy)]
pub(super) struct BetaQuantiles(pub f64, pub f64);

impl BetaQuantiles {
    /// The point with the chance `tail` below it.
    pub fn below(self, tail: f64) -> f64 {
        self.first(|(below, _)| below >= tail)
    }

    /// The point with the chance `tail` above it.
    pub fn above(self, tail: f64) -> f64 {
        self.first(|(_, above)| above <= tail)
    }

    /// The least point whose tails are `reached`. Halving the bits takes 62 steps at any scale.
    fn first(self, reached: impl Fn((f64, f64)) -> bool) -> f64 {
        if self.0 == 0.0 || self.1 == 0.0 {
            return f64::from(self.0 > 0.0);
        }
        let (mut low, mut high) = (0, 1_f64.to_bits());
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            *(if reached(self.tails(f64::from_bits(middle))) { &mut high } else { &mut low }) =
                middle;
        }
        if low == 0 { 0.0 } else { f64::from_bits(high) }
    }

    /// The chances below and above `x`.
    fn tails(self, x: f64) -> (f64, f64) {
        let (Self(a, b), y) = (self, 1.0 - x);
        if x * (b + 1.0) < y * (a + 1.0) {
            let below = lower_tail(a, b, x, y);
            (below, 1.0 - below)
        } else {
            let above = lower_tail(b, a, y, x);
            (1.0 - above, above)
        }
    }
}

/// The incomplete beta function, for `x` below the mean or near it, and `y` = 1 − `x`.
fn lower_tail(a: f64, b: f64, x: f64, y: f64) -> f64 {
    let (sum, gap) = (a + b, a * y - b * x);
    // xᵃyᵇ / B(a, b), with the large parts of Stirling's formula already cancelled.
    let power = |shape: f64, point: f64, excess: f64| match excess / shape {
        ratio if ratio > -0.5 => shape * ratio.ln_1p(),
        _ => shape * (sum / shape * point).ln(),
    };
    let exponent = power(a, x, -gap) + power(b, y, gap) + stirling(sum) - stirling(a) - stirling(b);
    let front = exponent.exp() * (a / sum * b / TAU).sqrt();
    if front == 0.0 {
        return 0.0;
    }
    front / beta_fraction::<0>([a.into(), b.into()], [x, y], gap.into()).value
}

/// What Stirling's formula leaves out of ln Γ(z).
fn stirling(z: f64) -> f64 {
    if z < STIRLING_FROM {
        return ln_gamma(z + 1.0) - (z + 0.5) * z.ln() + z - 0.5 * TAU.ln();
    }
    special::stirling(z).0
}

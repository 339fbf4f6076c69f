//! Series, lattices and trees, on simulated data.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Target;
use super::hyper::Belief::{Exponential, Gamma, HalfNormal};
use super::hyper::Form::{LogPrecision, LogSd};
use super::hyper::Hyper::{Coefficient, Scale};
use super::latent::Latent;
use super::latent::Noise::{Known, Unknown};
use super::math::normal;

/// 60 noisy values of an AR(1) whose scale and coefficient are unknown.
pub fn autoregression() -> Target {
    let (rng, mut level) = (&mut StdRng::seed_from_u64(9), 0.0);
    let mut model = Latent::new([Scale(LogSd, HalfNormal(1.0)), Coefficient], 60);
    for time in 0..60_usize {
        level = 0.85 * level + 0.4 * normal(rng);
        let before = time.checked_sub(1).map(|before| (1, before, -1.0));
        model.add_with(&[(time, 1.0)], before, 0.0, Unknown(0));
        model.add(&[(time, 1.0)], level + normal(rng), Known(1.0));
    }
    model.solve(100)
}

/// A curve at 50 points whose second differences are normal. Their scale and the noise are unknown.
pub fn smoothing_spline() -> Target {
    let rng = &mut StdRng::seed_from_u64(10);
    let mut model = Latent::new([Scale(LogPrecision, Gamma(1.0, 5e-5)); 2], 50);
    for i in 0..50 {
        model.add(&[(i, 1.0)], (0.15 * i as f64).sin() + 0.4 * normal(rng), Unknown(1));
    }
    (2..50).for_each(|i| model.add(&[(i - 2, 1.0), (i - 1, -2.0), (i, 1.0)], 0.0, Unknown(0)));
    model.solve(100)
}

/// The differences between neighbours on a square lattice.
fn differences(side: usize) -> impl Iterator<Item = [(usize, f64); 2]> {
    let across = (0..side * side).filter(move |i| i % side > 0).map(|i| (i - 1, i));
    let down = (side..side * side).map(move |i| (i - side, i));
    across.chain(down).map(|(i, j)| [(i, 1.0), (j, -1.0)])
}

/// A smooth surface on a square lattice.
fn hills(i: usize, side: usize) -> f64 {
    let [x, y] = [i % side, i / side].map(|k| k as f64 / side as f64);
    (4.0 * x).sin() * (3.0 * y).cos()
}

/// Besag's intrinsic autoregression on 12 × 12 areas, with an unknown scale and a faint signal.
pub fn areal() -> Target {
    const SIDE: usize = 12;
    let rng = &mut StdRng::seed_from_u64(11);
    let mut model = Latent::new([Scale(LogPrecision, Exponential(0.5))], SIDE * SIDE);
    differences(SIDE).for_each(|pair| model.add(&pair, 0.0, Unknown(0)));
    model.ranks = [(SIDE * SIDE - 1) as f64];
    for i in 0..SIDE * SIDE {
        let error = rng.random_range(0.5..1.5);
        model.add(&[(i, 1.0)], 0.4 * hills(i, SIDE) + error * normal(rng), Known(error));
    }
    model.solve(400)
}

/// A smooth image of 40 × 40 pixels, of which one in 50 is seen.
pub fn image() -> Target {
    const SIDE: usize = 40;
    let rng = &mut StdRng::seed_from_u64(12);
    let mut model = Latent::new([], SIDE * SIDE);
    differences(SIDE).for_each(|pair| model.add(&pair, 0.0, Known(0.1)));
    for i in 0..SIDE * SIDE {
        if rng.random_bool(0.02) {
            model.add(&[(i, 1.0)], hills(i, SIDE) + normal(rng), Known(1.0));
        }
    }
    model.into_normal()
}

/// A trait that drifts along branches of very unequal lengths, and is seen at a tenth of the tips.
pub fn phylogeny() -> Target {
    /// Adds the subtree whose nodes come just before its `root`, which has this `value`.
    fn grow(model: &mut Latent<0>, root: usize, depth: u32, value: f64, rng: &mut StdRng) {
        if depth > 0 {
            for child in [root - (1 << depth), root - 1] {
                let sd = 10_f64.powf(rng.random_range(-2.0..0.0));
                model.add(&[(child, 1.0), (root, -1.0)], 0.0, Known(sd));
                grow(model, child, depth - 1, value + sd * normal(rng), rng);
            }
        } else if rng.random_bool(0.1) {
            model.add(&[(root, 1.0)], value + 0.5 * normal(rng), Known(0.5));
        }
    }
    let mut model = Latent::new([], 2047);
    model.add(&[(2046, 1.0)], 0.0, Known(10.0));
    grow(&mut model, 2046, 10, 3.0, &mut StdRng::seed_from_u64(13));
    model.into_normal()
}

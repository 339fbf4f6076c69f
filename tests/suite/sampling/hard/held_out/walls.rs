//! Walls that are not along the axes.

use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::Gamma;

use super::Target;

/// The first 7 of 8 shares, from Jeffreys's prior and counts of which two are 0 and so make poles.
pub fn simplex() -> Target {
    const SHAPES: [f64; 8] = [12.5, 0.5, 3.5, 25.5, 1.5, 0.5, 7.5, 1.5];
    let density = |x: &[f64], g: &mut [f64]| {
        let last = 1.0 - x.iter().sum::<f64>();
        if x.iter().chain([&last]).any(|&x| x <= 0.0) {
            return f64::NEG_INFINITY;
        }
        (0..7).for_each(|i| g[i] = (SHAPES[i] - 1.0) / x[i] - (SHAPES[7] - 1.0) / last);
        x.iter().chain([&last]).zip(SHAPES).map(|(x, shape)| (shape - 1.0) * x.ln()).sum()
    };
    let draw = |rng: &mut StdRng| {
        let parts = SHAPES.map(|shape| rng.sample(Gamma::new(shape, 1.0).unwrap()));
        parts[..7].iter().map(|part| part / parts.iter().sum::<f64>()).collect()
    };
    let total: f64 = SHAPES.iter().sum();
    let moments = SHAPES.map(|a| [a / total, (a * (total - a) / (total + 1.0)).sqrt() / total]);
    // The two empty shares split their sum by the arcsine law.
    let is_near_pole =
        |x: &[f64]| x[1] < (0.025 * std::f64::consts::PI).sin().powi(2) * (x[1] + x[5]);
    Target::new(7, density, draw)
        .walled()
        .coordinates(moments.into_iter().take(7))
        .quantity("last share", moments[7], |x| 1.0 - x.iter().sum::<f64>())
        .event("P(pole)", 0.05, is_near_pole)
}

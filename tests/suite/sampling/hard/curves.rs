//! Ridges that bend otherwise than a parabola.

use rand::SeedableRng;
use rand::rngs::StdRng;

use super::Target;
use super::math::{BELOW_5_PERCENT, normal};
use super::mesh::Mesh;

/// A curve (a, b) that is linear in b: y ~ N(b × shape(a, x), noise), with b ~ N(0, spread).
pub struct Curve {
    /// The log prior of a, and its slope.
    pub prior: fn(f64) -> (f64, f64),
    pub range: [f64; 2],
    /// The shape, and its slope in a.
    pub shape: fn(f64, f64) -> (f64, f64),
    pub noise: f64,
    pub spread: f64,
}

impl Curve {
    /// The posterior from data at the `xs`, simulated with the `truth`.
    pub fn fit(self, xs: impl IntoIterator<Item = f64>, truth: [f64; 2]) -> Target {
        let Self { prior, range, shape, noise, spread } = self;
        let rng = &mut StdRng::seed_from_u64(16);
        let measure = |x| (x, truth[1] * shape(truth[0], x).0 + noise * normal(rng));
        let data: &'static [(f64, f64)] = xs.into_iter().map(measure).collect::<Vec<_>>().leak();
        let density = move |at: &[f64], g: &mut [f64]| {
            let ((mut log, slope), b) = (prior(at[0]), at[1]);
            (g[0], g[1]) = (slope, -b / (spread * spread));
            for &(x, y) in data {
                let (value, slope) = shape(at[0], x);
                let pull = (y - b * value) / (noise * noise);
                (g[0], g[1]) = (g[0] + pull * b * slope, g[1] + pull * value);
                log -= 0.5 * pull * (y - b * value);
            }
            log - 0.5 * (b / spread).powi(2)
        };
        // The mean and variance of b.
        let given = move |a: f64| {
            let (mut squares, mut sum) = ((noise / spread).powi(2), 0.0);
            for (value, y) in data.iter().map(|&(x, y)| (shape(a, x).0, y)) {
                (squares, sum) = (squares + value * value, sum + value * y);
            }
            (sum / squares, noise * noise / squares)
        };
        let mesh = Mesh::over([range], 10_000, |[a]| {
            let (mean, variance) = given(a);
            density(&[a, mean], &mut [0.0; 2]) + 0.5 * variance.ln()
        });
        let moments = mesh.mixed(|[a]| vec![(a, 0.0), given(a)]);
        let (edge, probability) = mesh.lowest(0);
        let draw = move |rng: &mut StdRng| {
            let [a] = mesh.draw(rng);
            let (mean, variance) = given(a);
            vec![a, mean + variance.sqrt() * normal(rng)]
        };
        let target = Target::new(2, density, draw).coordinates(moments);
        target.event("P(low)", probability, move |x| x[0] < edge)
    }
}

/// Michaelis and Menten's (log K, V), from doses too low to saturate: an exponential ridge.
pub fn saturation() -> Target {
    let shape = |log_k: f64, dose: f64| {
        let share = dose / (dose + log_k.exp());
        (share, share * (share - 1.0))
    };
    let prior = |a: f64| (-(a - 2.0).powi(2) / 8.0, (2.0 - a) / 4.0);
    Curve { prior, range: [-5.0, 12.0], shape, noise: 0.4, spread: 300.0 }
        .fit((1..=8).map(|i| 0.25 * f64::from(i)), [3.0, 100.0])
}

/// The log rate and the size of an exponential decay that was first measured late.
pub fn decay() -> Target {
    let shape = |log_rate: f64, time: f64| {
        let lost = log_rate.exp() * time;
        ((-lost).exp(), -lost * (-lost).exp())
    };
    Curve { prior: |a| (-0.5 * a * a, -a), range: [-7.0, 4.0], shape, noise: 0.3, spread: 20.0 }
        .fit((0..8).map(|i| 2.0 + 0.25 * f64::from(i)), [-0.5, 6.0])
}

/// Only the product of a and b is measured, and a is positive: a hyperbola.
pub fn product() -> Target {
    let prior =
        |a: f64| if a > 0.0 { (a.ln() - a, 1.0 / a - 1.0) } else { (f64::NEG_INFINITY, 0.0) };
    Curve { prior, range: [0.0, 25.0], shape: |a, _| (a, 1.0), noise: 0.2, spread: 5.0 }
        .fit([0.0; 5], [1.5, 2.0])
        .walled()
}

/// A unit normal, and four values that each follow a sine of it to within 0.1.
pub fn wave() -> Target {
    const WAVES: [(f64, f64); 4] = [(1.0, 0.3), (1.5, 1.2), (2.0, 2.0), (2.5, -0.7)];
    const WIDTH: f64 = 0.1;
    let density = |x: &[f64], g: &mut [f64]| {
        let mut log = -0.5 * x[0] * x[0];
        g[0] = -x[0];
        for (i, (rate, phase)) in (1..).zip(WAVES) {
            let (sine, cosine) = (rate * x[0] + phase).sin_cos();
            g[i] = (sine - x[i]) / (WIDTH * WIDTH);
            g[0] -= g[i] * rate * cosine;
            log -= 0.5 * g[i] * (sine - x[i]);
        }
        log
    };
    let draw = |rng: &mut StdRng| {
        let root = normal(rng);
        let waves = WAVES.map(|(rate, phase)| (rate * root + phase).sin() + WIDTH * normal(rng));
        [root].into_iter().chain(waves).collect()
    };
    let moments = WAVES.map(|(rate, phase)| {
        let mean = phase.sin() * (-0.5 * rate * rate).exp();
        let square = 0.5 - 0.5 * (2.0 * phase).cos() * (-2.0 * rate * rate).exp();
        [mean, (square - mean * mean + WIDTH * WIDTH).sqrt()]
    });
    Target::new(5, density, draw).coordinates([[0.0, 1.0]].into_iter().chain(moments)).event(
        "P(tip)",
        BELOW_5_PERCENT.1,
        |x| x[0] < BELOW_5_PERCENT.0,
    )
}

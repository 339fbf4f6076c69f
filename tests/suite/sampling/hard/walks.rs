//! Random walks that are measured with noise.

use rand::SeedableRng;
use rand::rngs::StdRng;

use super::Target;
use super::grid::Grid;
use super::math::{BELOW_5_PERCENT, log_half_cauchy, normal};

/// Measurements, with unit errors, of every `gap`th value of a walk that starts from N(0, 1).
#[derive(Clone, Copy)]
struct Walk(&'static [Option<f64>]);

impl Walk {
    fn simulate(length: usize, step: f64, gap: usize) -> Self {
        let (rng, mut level) = (&mut StdRng::seed_from_u64(5), 0.0);
        let measure = |time: usize| {
            level += step * normal(rng);
            (time.is_multiple_of(gap)).then(|| level + normal(rng))
        };
        Self((0..length).map(measure).collect::<Vec<_>>().leak())
    }

    /// The log density for steps of variance `q`, without its constant, and the sum of steps² / q.
    fn density(self, q: f64, x: &[f64], g: &mut [f64]) -> (f64, f64) {
        let (mut log, mut misfit, precision) = (-0.5 * x[0] * x[0], 0.0, 1.0 / q);
        let mut pull = x[0];
        for (i, y) in self.0.iter().enumerate() {
            let step = x.get(i + 1).map_or(0.0, |next| next - x[i]);
            let error = y.map_or(0.0, |y| y - x[i]);
            (g[i], pull) = (step * precision - pull + error, step * precision);
            (log, misfit) = (log - 0.5 * error * error, misfit + step * pull);
        }
        (log - 0.5 * misfit, misfit)
    }

    /// Kalman's filter: the log likelihood, and each value's mean and variance given the past.
    fn filter(self, q: f64) -> (f64, Vec<(f64, f64)>) {
        let (mut log, mut mean, mut variance, mut states) = (0.0, 0.0, 1.0_f64, vec![]);
        for y in self.0 {
            if let Some(y) = y {
                let total = variance + 1.0;
                log -= 0.5 * (total.ln() + (y - mean) * (y - mean) / total);
                (mean, variance) = (mean + variance / total * (y - mean), variance / total);
            }
            states.push((mean, variance));
            variance += q;
        }
        (log, states)
    }

    /// Goes back through the filter, and lets `settle` keep or draw from each mean and variance.
    fn smooth(self, q: f64, mut settle: impl FnMut(f64, f64) -> (f64, f64)) -> Vec<(f64, f64)> {
        let (mut states, mut next) = (self.filter(q).1, None);
        for state in states.iter_mut().rev() {
            let (mean, variance) = *state;
            let k = variance / (variance + q);
            *state = match next {
                None => settle(mean, variance),
                Some((m, v)) => settle(mean + k * (m - mean), k * q + k * k * v),
            };
            next = Some(*state);
        }
        states
    }

    fn draw(self, q: f64, rng: &mut StdRng) -> impl Iterator<Item = f64> + use<> {
        self.smooth(q, |m, v| (m + v.sqrt() * normal(rng), 0.0)).into_iter().map(|state| state.0)
    }
}

/// A normal with a tridiagonal precision, whose slow modes are 200 times as wide as its fast ones.
pub fn long_walk() -> Target {
    let (walk, q) = (Walk::simulate(2000, 0.1, 100), 0.01);
    let moments: Vec<_> =
        walk.smooth(q, |m, v| (m, v)).iter().map(|(m, v)| [*m, v.sqrt()]).collect();
    let edge = moments[1050][0] + BELOW_5_PERCENT.0 * moments[1050][1];
    Target::new(2000, move |x, g| walk.density(q, x, g).0, move |rng| walk.draw(q, rng).collect())
        .coordinates(moments)
        .event("P(tail)", BELOW_5_PERCENT.1, move |x| x[1050] < edge)
}

/// A funnel whose members depend on each other: (log σ, x…), with steps of σ ~ half-Cauchy(1).
pub fn walk_of_unknown_scale() -> Target {
    let walk = Walk::simulate(200, 0.05, 1);
    let log = |t: f64| walk.filter((2.0 * t).exp()).0 + log_half_cauchy(t, 1.0).0;
    let grid = Grid::new([-25.0, 3.0], 4000, log);
    let moments =
        grid.mixed(|t| [vec![(t, 0.0)], walk.smooth((2.0 * t).exp(), |m, v| (m, v))].concat());
    let density = move |x: &[f64], g: &mut [f64]| {
        let (log, misfit) = walk.density((2.0 * x[0]).exp(), &x[1..], &mut g[1..]);
        let (prior, slope) = log_half_cauchy(x[0], 1.0);
        g[0] = slope + misfit - 199.0;
        log + prior - 199.0 * x[0]
    };
    let neck = grid.edge_near(0.05);
    let draw = move |rng: &mut StdRng| {
        let t = grid.draw(rng);
        [t].into_iter().chain(walk.draw((2.0 * t).exp(), rng)).collect()
    };
    Target::new(201, density, draw).coordinates(moments).neck(neck)
}

//! Hierarchies whose groups or data are not normal.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Binomial, Gamma, StudentT};

use super::hyper::{Belief, Form, Hyper};
use super::math::{log_sigmoid, normal, reject};
use super::mesh::Mesh;
use super::{Target, uneven};

/// The centred hierarchy (log τ, μ, θ…), with μ ~ N(0, 3) and τ ~ half-normal(1).
#[derive(Clone, Copy)]
pub struct Groups {
    /// The log density of (θ − μ) / τ, and its slope.
    pub shape: fn(f64) -> (f64, f64),
    pub draw: fn(&mut StdRng) -> f64,
    /// The log likelihood of a datum given θ, which is at most 0, and its slope.
    pub likelihood: fn(f64, f64) -> (f64, f64),
}

impl Groups {
    const SPREAD: Hyper = Hyper::Scale(Form::LogSd, Belief::HalfNormal(1.0));

    fn density(self, ys: &[f64], x: &[f64], g: &mut [f64]) -> f64 {
        let ((prior, slope), inverse) = (Self::SPREAD.prior(x[0]), (-x[0]).exp());
        let mut log = prior - x[1] * x[1] / 18.0;
        (g[0], g[1]) = (slope, -x[1] / 9.0);
        for (i, &y) in (2..).zip(ys) {
            let z = (x[i] - x[1]) * inverse;
            let ((shape, pull), (fit, slope)) = ((self.shape)(z), (self.likelihood)(y, x[i]));
            (g[0], g[1]) = (g[0] - 1.0 - pull * z, g[1] - pull * inverse);
            (log, g[i]) = (log + shape - x[0] + fit, pull * inverse + slope);
        }
        log
    }

    /// The time grows with the number of distinct values among the `ys`.
    pub fn solve(self, ys: Vec<f64>) -> Target {
        let mut distinct = ys.clone();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let kinds: Vec<_> = ys.iter().map(|y| distinct.partition_point(|x| x < y)).collect();
        // The nodes spread out, to reach heavy tails.
        let nodes = (-35..=35).map(|k| 0.15 * f64::from(k));
        let nodes = nodes.map(|u| (u.sinh(), u.cosh() * (self.shape)(u.sinh()).0.exp()));
        let nodes: Vec<_> = nodes.filter(|(_, weight)| *weight > 1e-20).collect();
        // For each distinct value: its log likelihood, and the mean and variance of its θ.
        let given = |[t, mu]: [f64; 2]| -> Vec<_> {
            let tau = t.exp();
            let integrate = |&y: &f64| {
                let (mut total, mut sum, mut squares) = (1e-300, 0.0, 0.0);
                for (z, weight) in &nodes {
                    let w = weight * (self.likelihood)(y, mu + tau * z).0.exp();
                    (total, sum, squares) = (total + w, sum + w * z, squares + w * z * z);
                }
                let z = sum / total;
                (total.ln(), (mu + tau * z, tau * tau * (squares / total - z * z)))
            };
            distinct.iter().map(integrate).collect()
        };
        let mesh = Mesh::around([Self::SPREAD.range(), [-4.0, 4.0]], 100, |[t, mu]| {
            let parts = given([t, mu]);
            Self::SPREAD.prior(t).0 - mu * mu / 18.0
                + kinds.iter().map(|&k| parts[k].0).sum::<f64>()
        });
        let moments = mesh.mixed(|at| {
            let parts = given(at);
            at.map(|x| (x, 0.0)).into_iter().chain(kinds.iter().map(|&k| parts[k].1)).collect()
        });
        let (d, neck, data) = (ys.len() + 2, mesh.lowest(0), ys.clone());
        let draw = move |rng: &mut StdRng| {
            let [t, mu] = mesh.draw(rng);
            let prior = |rng: &mut StdRng| mu + t.exp() * (self.draw)(rng);
            let thetas = ys.iter().map(|&y| reject(rng, prior, |x| (self.likelihood)(y, x).0));
            [t, mu].into_iter().chain(thetas).collect()
        };
        Target::new(d, move |x, g| self.density(&data, x, g), draw)
            .starting(uneven(d, 0.1, 0.05))
            .coordinates(moments)
            .neck(neck)
    }
}

/// The log odds of 40 groups, with 8 trials each.
pub fn binomial() -> Target {
    let rng = &mut StdRng::seed_from_u64(14);
    let count = |_| {
        let chance = log_sigmoid(-1.2 + 0.5 * normal(rng)).0.exp();
        rng.sample(Binomial::new(8, chance).unwrap()) as f64
    };
    let likelihood = |y: f64, theta: f64| {
        // The logarithms of the binomial coefficients bring the peak near 0.
        const WAYS: [f64; 5] = [0.0, 2.079, 3.332, 4.025, 4.248];
        let (log, miss) = log_sigmoid(theta);
        (WAYS[y.min(8.0 - y) as usize] + 8.0 * log - (8.0 - y) * theta, 8.0 * miss - (8.0 - y))
    };
    Groups { shape: |z| (-0.5 * z * z, -z), draw: normal, likelihood }
        .solve((0..40).map(count).collect())
}

/// 24 groups from Student's t with 4 degrees of freedom, measured with unit errors and rounded.
pub fn student() -> Target {
    let rng = &mut StdRng::seed_from_u64(15);
    let draw = |rng: &mut StdRng| rng.sample(StudentT::new(4.0).unwrap());
    let ys = (0..24).map(|_| (1.0 + 0.5 * draw(rng) + normal(rng)).round()).collect();
    let shape = |z: f64| (-2.5 * (0.25 * z * z).ln_1p(), -5.0 * z / (4.0 + z * z));
    Groups { shape, draw, likelihood: |y, theta| (-0.5 * (y - theta).powi(2), y - theta) }.solve(ys)
}

/// Failure rates (β, λ…) with guards: y ~ Poisson(λ × time), λ ~ Gamma(0.7, β) and β ~ Exp(1). A
/// machine that never failed has a pole at 0.
pub fn gamma_rates() -> Target {
    const SHAPE: f64 = 0.7;
    const FAILURES: [f64; 10] = [4.0, 0.0, 7.0, 12.0, 0.0, 21.0, 1.0, 0.0, 3.0, 17.0];
    const TIMES: [f64; 10] = [90.0, 15.0, 60.0, 130.0, 5.0, 30.0, 1.0, 0.5, 2.0, 10.0];
    // Each rate's shape and rate, given β.
    let given = |beta: f64| FAILURES.iter().zip(TIMES).map(move |(y, t)| (SHAPE + y, beta + t));
    let mesh = Mesh::around([[0.0, 30.0]], 2000, |[beta]| {
        given(beta).map(|(a, b)| SHAPE * beta.ln() - a * b.ln()).sum::<f64>() - beta
    });
    let moments = mesh.mixed(|[beta]| {
        [(beta, 0.0)].into_iter().chain(given(beta).map(|(a, b)| (a / b, a / (b * b)))).collect()
    });
    let density = move |x: &[f64], g: &mut [f64]| {
        if x.iter().any(|&x| x <= 0.0) {
            return f64::NEG_INFINITY;
        }
        let mut log = 10.0 * SHAPE * x[0].ln() - x[0];
        g[0] = 10.0 * SHAPE / x[0] - 1.0;
        for (i, (a, b)) in (1..).zip(given(x[0])) {
            (g[0], g[i]) = (g[0] - x[i], (a - 1.0) / x[i] - b);
            log += (a - 1.0) * x[i].ln() - b * x[i];
        }
        log
    };
    // Near 0 the distribution function is a power series. Γ(0.7) is the divisor.
    let near_pole = mesh.mixed(|[beta]| {
        let u = 0.001 * (beta + TIMES[1]);
        let series = 1.0 / SHAPE - u / (SHAPE + 1.0) + 0.5 * u * u / (SHAPE + 2.0);
        vec![(u.powf(SHAPE) * series / 1.298_055_332_647_558, 0.0)]
    });
    let draw = move |rng: &mut StdRng| {
        let [beta] = mesh.draw(rng);
        let rates = given(beta).map(|(a, b)| rng.sample(Gamma::new(a, 1.0 / b).unwrap()));
        [beta].into_iter().chain(rates).collect()
    };
    let target = Target::new(11, density, draw).walled().coordinates(moments);
    target.event("P(pole)", near_pole[0][0], |x| x[2] < 0.001)
}

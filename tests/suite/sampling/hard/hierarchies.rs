//! Centred hierarchies.

use std::f64::consts::PI;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::Poisson;

use super::Target;
use super::grid::Grid;
use super::math::{log_half_cauchy, normal, reject};

pub fn eight_schools() -> Target {
    let y = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    let errors = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0_f64];
    groups(y.into_iter().zip(errors).map(|(y, error)| (y, error * error)).collect())
}

/// Groups with spread `tau`, measured with errors from `least` to `most`.
pub fn simulated_groups(count: usize, tau: f64, [least, most]: [f64; 2]) -> Target {
    let rng = &mut StdRng::seed_from_u64(count as u64);
    let errors = (0..count).map(|j| least * (most / least).powf(j as f64 / (count - 1) as f64));
    groups(errors.map(|e| (1.0 + tau * normal(rng) + e * normal(rng), e * e)).collect())
}

/// The centred hierarchy (log τ, μ, θ…), for `data` of values and variances: y ~ N(θ, error),
/// θ ~ N(μ, τ), μ ~ N(0, 5) and τ ~ half-Cauchy(5).
fn groups(data: Vec<(f64, f64)>) -> Target {
    let data: &'static [(f64, f64)] = data.leak();
    // The log marginal of log τ, and the mean and variance of μ given it.
    let given = move |t: f64| {
        let (tau2, mut precision, mut sum, mut log) = ((2.0 * t).exp(), 1.0 / 25.0, 0.0, 0.0);
        for (y, variance) in data {
            let total = variance + tau2;
            (precision, sum) = (precision + 1.0 / total, sum + y / total);
            log -= 0.5 * (total.ln() + y * y / total);
        }
        log += 0.5 * (sum * sum / precision - precision.ln()) + log_half_cauchy(t, 5.0).0;
        (log, sum / precision, 1.0 / precision)
    };
    let grid = Grid::new([-25.0, 9.0], 4000, |t| given(t).0);
    let moments = grid.mixed(|t| {
        let ((_, mu, spread), tau2) = (given(t), (2.0 * t).exp());
        let thetas = data.iter().map(|(y, variance)| {
            let k = tau2 / (tau2 + variance);
            (k * y + (1.0 - k) * mu, k * variance + (1.0 - k).powi(2) * spread)
        });
        [(t, 0.0), (mu, spread)].into_iter().chain(thetas).collect()
    });
    let density = move |x: &[f64], g: &mut [f64]| {
        let mut log = population(x, g);
        for ((theta, g), (y, variance)) in x[2..].iter().zip(&mut g[2..]).zip(data) {
            let pull = (y - theta) / variance;
            *g += pull;
            log -= 0.5 * pull * (y - theta);
        }
        log
    };
    let neck = grid.edge_near(0.05);
    let draw = move |rng: &mut StdRng| {
        let t = grid.draw(rng);
        let ((_, mu, spread), tau2) = (given(t), (2.0 * t).exp());
        let mu = mu + spread.sqrt() * normal(rng);
        let thetas = data.iter().map(|(y, variance)| {
            let k = tau2 / (tau2 + variance);
            k * y + (1.0 - k) * mu + (k * variance).sqrt() * normal(rng)
        });
        [t, mu].into_iter().chain(thetas).collect()
    };
    Target::new(data.len() + 2, density, draw).coordinates(moments).neck(neck)
}

/// The prior of a centred hierarchy (log τ, μ, θ…).
fn population(x: &[f64], g: &mut [f64]) -> f64 {
    let (t, mu, count) = (x[0], x[1], (x.len() - 2) as f64);
    let (precision, mut sum, mut squares) = ((-2.0 * t).exp(), 0.0, 0.0);
    for (theta, g) in x[2..].iter().zip(&mut g[2..]) {
        *g = (mu - theta) * precision;
        (sum, squares) = (sum + (theta - mu), squares + (theta - mu).powi(2));
    }
    let (prior, slope) = log_half_cauchy(t, 5.0);
    (g[0], g[1]) = (slope - count + squares * precision, sum * precision - mu / 25.0);
    prior - mu * mu / 50.0 - count * t - 0.5 * squares * precision
}

/// The same hierarchy with y ~ Poisson(e^θ), so that no group is normal given the rest.
pub fn counts() -> Target {
    let rng = &mut StdRng::seed_from_u64(3);
    let count = |_| {
        let rate = (0.5 + 0.3 * normal(rng)).exp();
        rng.sample::<f64, _>(Poisson::new(rate).unwrap())
    };
    let ys: &'static [f64] = (0..100).map(count).collect::<Vec<_>>().leak();
    let mut tallies = [0.0; 16];
    ys.iter().for_each(|&y| tallies[y as usize] += 1.0);
    let means = move |t: f64| {
        let nodes = (-20..=20).map(|k| 0.35 * f64::from(k));
        let nodes: Vec<_> = nodes.map(|z| ((t.exp() * z).exp(), (-0.5 * z * z).exp())).collect();
        Grid::new([-2.0, 3.0], 100, |mu| {
            let (mut chances, centre) = ([1e-300; 16], mu.exp());
            for (factor, weight) in &nodes {
                let mut term = weight * (-centre * factor).exp();
                for chance in &mut chances {
                    (*chance, term) = (*chance + term, term * centre * factor);
                }
            }
            let seen = chances.iter().zip(tallies).filter(|(_, tally)| *tally > 0.0);
            seen.map(|(chance, tally)| tally * chance.ln()).sum::<f64>() - mu * mu / 50.0
        })
    };
    let grid = Grid::new([-20.0, 1.0], 1000, |t| means(t).log_total + log_half_cauchy(t, 5.0).0);
    let moments = grid.mixed(|t| vec![(t, 0.0), means(t).mean_and_variance(|mu| mu)]);
    let density = move |x: &[f64], g: &mut [f64]| {
        let mut log = population(x, g);
        for ((theta, g), y) in x[2..].iter().zip(&mut g[2..]).zip(ys) {
            let rate = theta.exp();
            *g += y - rate;
            log += y * theta - rate;
        }
        log
    };
    let neck = grid.edge_near(0.05);
    let draw = move |rng: &mut StdRng| {
        let t = grid.draw(rng);
        let mu = means(t).draw(rng);
        let thetas = ys.iter().map(|&y| {
            let top = y * y.max(1.0).ln() - y;
            reject(rng, |rng| mu + t.exp() * normal(rng), |theta| y * theta - theta.exp() - top)
        });
        [t, mu].into_iter().chain(thetas).collect()
    };
    Target::new(102, density, draw).coordinates(moments).neck(neck)
}

/// The centred horseshoe (log τ, log λ…, θ…): y ~ N(θ, 1), θ ~ N(0, τλ), τ and λ half-Cauchy.
pub fn horseshoe() -> Target {
    const COUNT: usize = 20;
    let rng = &mut StdRng::seed_from_u64(4);
    let mut ys: [f64; COUNT] = std::array::from_fn(|_| normal(rng));
    ys[..4].copy_from_slice(&[7.0, -5.0, 4.0, -3.0]);
    let likelihood = |y: f64, log_scale: f64| {
        let total = 1.0 + (2.0 * log_scale).exp();
        -0.5 * (total.ln() + y * y / total)
    };
    let kept = |log_scale: f64| 1.0 / (1.0 + (-2.0 * log_scale).exp());
    let local = move |y: f64, t: f64| {
        Grid::new([-25.0, 25.0], 120, |l| log_half_cauchy(l, 1.0).0 + likelihood(y, t + l))
    };
    let grid = Grid::new([-15.0, 8.0], 400, |t| {
        log_half_cauchy(t, 1.0).0 + ys.iter().map(|&y| local(y, t).log_total).sum::<f64>()
    });
    let moments = grid.mixed(|t| {
        let locals = ys.map(|y| local(y, t));
        let thetas = locals.iter().zip(ys).map(|(local, y)| {
            let (k, spread) = local.mean_and_variance(|l| kept(t + l));
            (k * y, k + spread * y * y)
        });
        let lambdas = locals.iter().map(|local| local.mean_and_variance(|l| l));
        [(t, 0.0)].into_iter().chain(lambdas).chain(thetas).collect()
    });
    let density = move |x: &[f64], g: &mut [f64]| {
        let mut log;
        (log, g[0]) = log_half_cauchy(x[0], 1.0);
        for (j, y) in ys.iter().enumerate() {
            let (scale, theta) = (x[0] + x[1 + j], x[1 + COUNT + j]);
            let (pull, (prior, slope)) =
                (theta * (-2.0 * scale).exp(), log_half_cauchy(x[1 + j], 1.0));
            g[0] += pull * theta - 1.0;
            (g[1 + j], g[1 + COUNT + j]) = (slope + pull * theta - 1.0, y - theta - pull);
            log += prior - scale - 0.5 * (pull * theta + (y - theta).powi(2));
        }
        log
    };
    let small = moments[5][0] - 3.0;
    let (chance, _) = grid.mean_and_variance(|t| {
        let log = |l| log_half_cauchy(l, 1.0).0 + likelihood(ys[4], t + l);
        (Grid::new([-25.0, small], 1000, log).log_total - local(ys[4], t).log_total).exp()
    });
    let neck = grid.edge_near(0.05);
    let draw = move |rng: &mut StdRng| {
        let t = grid.draw(rng);
        let prior = |rng: &mut StdRng| (0.5 * PI * rng.random::<f64>()).tan().ln();
        let lambdas = ys.map(|y| reject(rng, prior, |l| likelihood(y, t + l)));
        let ks = lambdas.iter().map(|l| kept(t + l));
        let thetas = ks.zip(ys).map(|(k, y)| k * y + k.sqrt() * normal(rng));
        [t].into_iter().chain(lambdas).chain(thetas).collect()
    };
    (Target::new(1 + 2 * COUNT, density, draw).coordinates(moments).neck(neck)).event(
        "P(local neck)",
        chance,
        move |x| x[5] < small,
    )
}

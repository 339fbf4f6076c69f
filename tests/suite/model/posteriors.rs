//! Sixteen posteriors, written as a user would, for the tests and for the race in `benches/peers/stan`.
//!
//! Thirteen are from posteriordb, by Magnusson, Bürkner, Vehtari and its contributors.

use ergodic::model::*;
use ergodic::ndarray::Array2;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Each posterior, with the quantities that are judged, in the order of its reference.
pub const POSTERIORS: [(&str, &[&str]); 16] = [
    ("arK", &["alpha", "beta", "sigma"]),
    ("diamonds", &["b", "Intercept", "sigma"]),
    ("eight_schools_noncentered", &["theta", "mu", "tau"]),
    ("garch11", &["mu", "alpha0", "alpha1", "beta1"]),
    ("gp_pois_regr", &["rho", "alpha", "f"]),
    ("hmm_example", &["theta1", "theta2", "mu"]),
    ("kidiq", &["beta", "sigma"]),
    ("kilpisjarvi", &["alpha", "beta", "sigma"]),
    ("lotka_volterra", &["theta", "z_init", "sigma"]),
    ("low_dim_gauss_mix", &["mu", "sigma", "theta"]),
    ("mesquite", &["beta", "sigma"]),
    ("radon_mn", &["mu_a", "mu_b", "sigma_a", "sigma_b", "sigma_y", "a", "b"]),
    ("sblrc_blr", &["beta", "sigma"]),
    ("logistic", &["beta"]),
    ("item_response", &["mu_b", "sigma_a", "sigma_b", "a", "b", "theta"]),
    ("volatility", &["mu", "phi", "sigma", "h"]),
];

/// Traces one of [`POSTERIORS`].
pub fn model(name: &str, data: &Value) -> ergodic::Result<Model> {
    let declare = match name {
        "arK" => autoregression,
        "diamonds" => diamonds,
        "eight_schools_noncentered" => eight_schools,
        "garch11" => garch,
        "gp_pois_regr" => gaussian_process,
        "hmm_example" => hidden_markov,
        "kidiq" => kidiq,
        "kilpisjarvi" => kilpisjarvi,
        "lotka_volterra" => lotka_volterra,
        "low_dim_gauss_mix" => two_normals,
        "mesquite" => mesquite,
        "radon_mn" => radon,
        "sblrc_blr" => correlated_regression,
        "logistic" => logistic,
        "item_response" => item_response,
        "volatility" => volatility,
        _ => panic!("no model is named {name}"),
    };
    Model::new(|m| declare(m, Data(data)))
}

struct Data<'a>(&'a Value);

impl Data<'_> {
    fn get<T: DeserializeOwned>(&self, key: &str) -> T {
        T::deserialize(&self.0[key]).unwrap()
    }

    fn vector(&self, key: &str) -> Vec<f64> {
        self.get(key)
    }

    fn rows(&self, key: &str) -> Vec<Vec<f64>> {
        self.get(key)
    }
}

fn autoregression(m: &mut ModelBuilder, data: Data<'_>) {
    let alpha = m.scalar("alpha", normal(0.0, 10.0));
    let beta = m.vector("beta", 5, normal(0.0, 10.0));
    let sigma = m.scalar("sigma", half_cauchy(2.5));
    for window in data.vector("y").windows(6) {
        m.observe(window[5], normal(alpha + dot(window[..5].iter().rev(), &beta), sigma));
    }
}

fn diamonds(m: &mut ModelBuilder, data: Data<'_>) {
    let rows = data.rows("X");
    let mean = |k: usize| rows.iter().map(|row| row[k]).sum::<f64>() / rows.len() as f64;
    let means: Vec<f64> = (1..25).map(mean).collect();
    let b = m.vector("b", 24, normal(0.0, 1.0));
    let intercept = m.scalar("Intercept", student_t(3.0, 8.0, 10.0));
    let sigma = m.scalar("sigma", half_student_t(3.0, 10.0));
    for (row, y) in rows.iter().zip(data.vector("Y")) {
        let centred = row[1..].iter().zip(&means).map(|(x, mean)| x - mean);
        m.observe(y, normal(intercept + dot(centred, &b), sigma));
    }
}

fn eight_schools(m: &mut ModelBuilder, data: Data<'_>) {
    let (mu, tau) = (m.scalar("mu", normal(0.0, 5.0)), m.scalar("tau", half_cauchy(5.0)));
    let theta = m.vector("theta", 8, normal(mu, tau));
    for ((y, sigma), theta) in data.vector("y").into_iter().zip(data.vector("sigma")).zip(theta) {
        m.observe(y, normal(theta, sigma));
    }
}

fn garch(m: &mut ModelBuilder, data: Data<'_>) {
    let (mu, alpha0) = (m.scalar("mu", flat()), m.scalar("alpha0", half_flat()));
    // Together these are uniform on the triangle.
    let alpha1 = m.scalar("alpha1", beta(1.0, 2.0));
    let beta1 = m.scalar("beta1", uniform(0.0, 1.0 - alpha1));
    let mut variance = Real::from(data.get::<f64>("sigma1").powi(2));
    for y in data.vector("y") {
        m.observe(y, normal(mu, variance.sqrt()));
        variance = alpha0 + alpha1 * (y - mu).square() + beta1 * variance;
    }
}

fn gaussian_process(m: &mut ModelBuilder, data: Data<'_>) {
    let x = data.vector("x");
    let (rho, alpha) = (m.scalar("rho", gamma(25.0, 4.0)), m.scalar("alpha", half_normal(2.0)));
    let z = m.vector("z", x.len(), normal(0.0, 1.0));
    let covariance = Array2::from_shape_fn((x.len(), x.len()), |(i, j)| {
        alpha.square() * (-0.5 * ((x[i] - x[j]) / rho).square()).exp() + 1e-10 * f64::from(i == j)
    });
    let f = mat_vec(&cholesky(&covariance), &z);
    m.derive_vector("f", &f);
    for (count, f) in data.vector("k").into_iter().zip(f) {
        m.observe(count, poisson_log(f));
    }
}

fn hidden_markov(m: &mut ModelBuilder, data: Data<'_>) {
    let moves = ["theta1", "theta2"].map(|name| m.joint(name, dirichlet([1.0, 1.0])));
    let low = m.scalar("mu[0]", normal(3.0, 1.0).above(0.0));
    // The joint prior is truncated as a whole, so this factor is not normalised.
    let high = m.scalar("mu[1]", flat().above(low));
    m.add_log_density(normal(10.0, 1.0).log_density(high));
    let mut forecast = [Real::from(0.5); 2];
    for y in data.vector("y") {
        let joint = [0, 1].map(|k| forecast[k] * normal([low, high][k], 1.0).log_density(y).exp());
        let evidence = joint[0] + joint[1];
        m.add_log_density(evidence.ln());
        forecast = [0, 1].map(|k| (joint[0] * moves[0][k] + joint[1] * moves[1][k]) / evidence);
    }
}

fn kidiq(m: &mut ModelBuilder, data: Data<'_>) {
    let [school, iq, score] = ["mom_hs", "mom_iq", "kid_score"].map(|key| data.vector(key));
    let (beta, sigma) = (m.vector("beta", 4, flat()), m.scalar("sigma", half_cauchy(2.5)));
    for i in 0..score.len() {
        m.observe(score[i], normal(dot([1.0, school[i], iq[i], school[i] * iq[i]], &beta), sigma));
    }
}

fn kilpisjarvi(m: &mut ModelBuilder, data: Data<'_>) {
    let prior = |mean, sd| normal(data.get::<f64>(mean), data.get::<f64>(sd));
    let alpha = m.scalar("alpha", prior("pmualpha", "psalpha"));
    let beta = m.scalar("beta", prior("pmubeta", "psbeta"));
    let sigma = m.scalar("sigma", half_flat());
    for (x, y) in data.vector("x").into_iter().zip(data.vector("y")) {
        m.observe(y, normal(alpha + beta * x, sigma));
    }
}

fn lotka_volterra(m: &mut ModelBuilder, data: Data<'_>) {
    const STEPS: usize = 5;
    let priors = [(1.0, 0.5), (0.05, 0.05), (1.0, 0.5), (0.05, 0.05)];
    let theta = m.vector_with("theta", 4, |before| {
        let (mean, sd) = priors[before.len()];
        normal(mean, sd).above(0.0)
    });
    let start = m.vector("z_init", 2, log_normal(10.0_f64.ln(), 1.0));
    let sigma = m.vector("sigma", 2, log_normal(-1.0, 1.0));

    let rates = |[u, v]: [Real; 2]| [(theta[0] - theta[1] * v) * u, (theta[3] * u - theta[2]) * v];
    let runge_kutta = |z: [Real; 2], h: f64| {
        let ahead = |rate: [Real; 2], time: f64| rates([0, 1].map(|k| z[k] + time * rate[k]));
        let first = rates(z);
        let second = ahead(first, h / 2.0);
        let third = ahead(second, h / 2.0);
        let fourth = ahead(third, h);
        [0, 1].map(|k| z[k] + h / 6.0 * (first[k] + 2.0 * (second[k] + third[k]) + fourth[k]))
    };
    let mut z = [start[0], start[1]];
    for (year, counts) in [data.vector("y_init")].into_iter().chain(data.rows("y")).enumerate() {
        if year > 0 {
            z = (0..STEPS).fold(z, |z, _| runge_kutta(z, 1.0 / STEPS as f64));
        }
        (0..2).for_each(|k| m.observe(counts[k], log_normal(z[k].ln(), sigma[k])));
    }
}

fn two_normals(m: &mut ModelBuilder, data: Data<'_>) {
    let (mu, sigma) =
        (m.ordered("mu", 2, normal(0.0, 2.0)), m.vector("sigma", 2, half_normal(2.0)));
    let theta = m.scalar("theta", beta(5.0, 5.0));
    for y in data.vector("y") {
        m.observe(y, mixture([theta, 1.0 - theta], [0, 1].map(|k| normal(mu[k], sigma[k]))));
    }
}

fn mesquite(m: &mut ModelBuilder, data: Data<'_>) {
    let sizes =
        ["diam1", "diam2", "canopy_height", "total_height", "density"].map(|key| data.vector(key));
    let (beta, sigma) = (m.vector("beta", 7, flat()), m.scalar("sigma", half_flat()));
    for (i, (weight, group)) in
        data.vector("weight").into_iter().zip(data.vector("group")).enumerate()
    {
        let of_sizes = dot(sizes.iter().map(|size| size[i].ln()), &beta[1..6]);
        m.observe(weight.ln(), normal(beta[0] + of_sizes + beta[6] * group, sigma));
    }
}

fn radon(m: &mut ModelBuilder, data: Data<'_>) {
    let [floor, y] = ["floor_measure", "log_radon"].map(|key| data.vector(key));
    let [mu_a, mu_b] = ["mu_a", "mu_b"].map(|name| m.scalar(name, normal(0.0, 10.0)));
    let [sigma_a, sigma_b, sigma_y] =
        ["sigma_a", "sigma_b", "sigma_y"].map(|name| m.scalar(name, half_normal(1.0)));
    let a = m.vector("a", data.get("J"), normal(mu_a, sigma_a));
    let b = m.vector("b", data.get("J"), normal(mu_b, sigma_b));
    for (i, county) in data.get::<Vec<usize>>("county_idx").into_iter().enumerate() {
        m.observe(y[i], normal(a[county - 1] + b[county - 1] * floor[i], sigma_y));
    }
}

fn correlated_regression(m: &mut ModelBuilder, data: Data<'_>) {
    let (beta, sigma) =
        (m.vector("beta", 5, normal(0.0, 10.0)), m.scalar("sigma", half_normal(10.0)));
    for (row, y) in data.rows("X").iter().zip(data.vector("y")) {
        m.observe(y, normal(dot(row, &beta), sigma));
    }
}

fn logistic(m: &mut ModelBuilder, data: Data<'_>) {
    let beta = m.vector("beta", data.get("D"), normal(0.0, 2.5));
    for (row, y) in data.rows("X").iter().zip(data.vector("y")) {
        m.observe(y, bernoulli_logit(dot(row, &beta)));
    }
}

fn item_response(m: &mut ModelBuilder, data: Data<'_>) {
    let mu_b = m.scalar("mu_b", normal(0.0, 5.0));
    let (sigma_a, sigma_b) =
        (m.scalar("sigma_a", half_normal(1.0)), m.scalar("sigma_b", half_normal(2.0)));
    let a = m.vector("a", data.get("I"), log_normal(0.0, sigma_a));
    let b = m.vector("b", data.get("I"), normal(mu_b, sigma_b));
    let theta = m.vector("theta", data.get("J"), normal(0.0, 1.0));
    for (item, answers) in data.rows("y").into_iter().enumerate() {
        for (answer, &theta) in answers.into_iter().zip(&theta) {
            m.observe(answer, bernoulli_logit(a[item] * (theta - b[item])));
        }
    }
}

fn volatility(m: &mut ModelBuilder, data: Data<'_>) {
    let (mu, phi) = (m.scalar("mu", cauchy(0.0, 10.0)), m.scalar("phi", uniform(-1.0, 1.0)));
    let sigma = m.scalar("sigma", half_cauchy(5.0));
    let h = m.vector_with("h", data.get("T"), |before| match before.last() {
        None => normal(mu, sigma / (1.0 - phi.square()).sqrt()),
        Some(&last) => normal(mu + phi * (last - mu), sigma),
    });
    for (y, h) in data.vector("y").into_iter().zip(h) {
        m.observe(y, normal(0.0, (0.5 * h).exp()));
    }
}

/// If Monte Carlo errors are normal, a right model fails this in one run of 100,000.
#[cfg(test)]
#[test]
#[ignore = "reads posteriordb from ERGODIC_DATA"]
fn each_posterior_matches_its_reference() {
    use ergodic::run::Run;

    use crate::sampling::models;

    for (name, quantities) in POSTERIORS {
        let model = model(name, &super::data::read(name)).unwrap();
        ergodic::verify::gradient(&model, &model.start())
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        if models::POSTERIORS.contains(&name) || models::SYNTHETIC.contains(&name) {
            let draws =
                Run::new().seed(1).fit(&model).unwrap_or_else(|error| panic!("{name}: {error}"));
            let reference = models::Model::named(name).reference();
            let miss = reference.worst_miss(&draws.select(quantities).unwrap());
            assert!(miss.errors < reference.tolerance(1e-5), "{name} is off by {miss}");
        }
    }
}

/// Each has tops that hold no mass: down the neck of a scale, or at a persistence near −1.
#[cfg(test)]
#[test]
#[ignore = "takes several seconds"]
fn the_search_for_modes_neither_refuses_nor_dwarfs_a_large_hierarchy() {
    for name in ["volatility", "item_response"] {
        let model = model(name, &super::data::read(name)).unwrap();
        for seed in 1..=2 {
            let draws = ergodic::run::Run::new().draws(10).seed(seed).fit(&model).unwrap();
            // Sampling 4 × 1,000 draws takes 30,000 gradients, and a warm-up down a neck over 150,000.
            let evaluations = draws.tally().evaluations;
            assert!(evaluations < 120_000, "{name}, seed {seed}: {evaluations}");
        }
    }
}

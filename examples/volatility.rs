//! Stochastic volatility: the log variance of daily returns follows an autoregression.
//!
//! The model is from Kim, Shephard and Chib (1998), "Stochastic volatility: likelihood inference and
//! comparison with ARCH models", Review of Economic Studies 65. The returns are simulated.

use ergodic::{model::*, prelude::*};

/// The mean of the log variance, its persistence, and the sd of its daily shock.
const TRUTH: [f64; 3] = [-1.0, 0.95, 0.25];

fn main() -> ergodic::Result<()> {
    let (rng, [mu, phi, sigma]) = (&mut ChainRng::new(1), TRUTH);
    let mut log_variance = mu;
    let mut next_return = || {
        log_variance = normal(mu + phi * (log_variance - mu), sigma).draw(rng);
        normal(0.0, (0.5 * log_variance).exp()).draw(rng)
    };
    let returns: Vec<f64> = (0..500).map(|_| next_return()).collect();

    let model = Model::new(|m| {
        let mu = m.scalar("mu", cauchy(0.0, 10.0));
        let phi = m.scalar("phi", uniform(-1.0, 1.0));
        let sigma = m.scalar("sigma", half_cauchy(5.0));
        let h = m.vector_with("h", returns.len(), |earlier| match earlier.last() {
            Some(last) => normal(mu + phi * (last - mu), sigma),
            None => normal(mu, sigma / (1.0 - phi * phi).sqrt()),
        });
        for (&today, h) in returns.iter().zip(&h) {
            m.observe(today, normal(0.0, (0.5 * h).exp()));
        }
        m.derive("last_sd", (0.5 * h[h.len() - 1]).exp());
    })?;

    let draws = Run::new().seed(1).fit(&model)?.select(["mu", "phi", "sigma", "last_sd"])?;
    println!("{}\n\nThe returns were simulated from {TRUTH:?}.", draws.summary());
    Ok(())
}

//! A density of your own, with its gradient by automatic differentiation.
//!
//! A logistic growth curve is fitted to simulated counts, with normal errors on the log scale.

use ergodic::model::{Real, Traced};
use ergodic::prelude::*;
use ergodic::rand::RngExt;
use rand_distr::StandardNormal;

/// Capacity, growth rate, the day of half capacity, and noise.
const TRUTH: [f64; 4] = [500.0, 0.4, 12.0, 0.1];

/// The median of each one's log-normal prior.
const GUESSES: [f64; 4] = [300.0, 0.3, 10.0, 0.2];

fn main() -> ergodic::Result<()> {
    let (mut rng, [capacity, rate, midpoint, noise]) = (ChainRng::new(1), TRUTH);
    let curve = |day: f64| capacity.ln() - (rate * (midpoint - day)).exp().ln_1p();
    let observe = |day| (day, curve(day) + noise * rng.sample::<f64, _>(StandardNormal));
    let log_counts: Vec<(f64, f64)> = (0..30).map(f64::from).map(observe).collect();

    let posterior = Traced::new(4, |x: &[Real]| {
        let (capacity, rate, midpoint, noise) = (x[0], x[1], x[2], x[3]);
        let mut total = Real::from(0.0);
        for (x, guess) in x.iter().zip(GUESSES) {
            total -= 0.5 * (x / guess).ln().powi(2) + x.ln();
        }
        for (day, observed) in &log_counts {
            let expected = capacity.ln() - (rate * (midpoint - day)).softplus();
            total -= 0.5 * ((observed - expected) / noise).powi(2) + noise.ln();
        }
        total
    })?;

    let sampler = Constrained::new(Constraints::new().positive(4), posterior, Auto::with_gradient);
    let run = Run::new().seed(1).names(["capacity", "rate", "midpoint", "noise"]);
    let draws = run.sample(&sampler, GUESSES.to_vec())?;
    println!("{}\n\nThe data were simulated from {TRUTH:?}.", draws.summary());
    Ok(())
}

//! The data of the posteriors, as Stan reads them: posteriordb's, or simulated.

use ergodic::prelude::*;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::{Value, json};

use crate::sampling::models::math::chances;
use crate::sampling::models::{logistic, posteriordb};

pub fn read(name: &str) -> Value {
    let rng = &mut ChainRng::new(1);
    match name {
        "logistic" => {
            let design = logistic::design(1_000, 25);
            let row = |i: usize| design.columns.iter().map(|column| column[i]).collect();
            let rows: Vec<Vec<f64>> = (0..design.outcomes.len()).map(row).collect();
            let y: Vec<u8> = design.outcomes.iter().map(|&y| y as u8).collect();
            json!({"N": rows.len(), "D": design.columns.len(), "X": rows, "y": y})
        }
        "item_response" => item_response(20, 100, rng),
        "volatility" => volatility(500, rng),
        _ => posteriordb::read(name, "data.json"),
    }
}

fn normal(rng: &mut ChainRng) -> f64 {
    rng.sample(StandardNormal)
}

/// Whether each person answers each item rightly, by item.
fn item_response(items: usize, people: usize, rng: &mut ChainRng) -> Value {
    let abilities: Vec<f64> = (0..people).map(|_| normal(rng)).collect();
    let mut answers = || -> Vec<u8> {
        let (discrimination, difficulty) = ((0.5 * normal(rng)).exp(), normal(rng));
        let chance = |ability: &f64| chances(discrimination * (ability - difficulty)).0;
        abilities.iter().map(|ability| rng.random_bool(chance(ability)).into()).collect()
    };
    json!({"I": items, "J": people, "y": Vec::from_iter((0..items).map(|_| answers()))})
}

/// Returns whose log variance is an autoregression.
fn volatility(length: usize, rng: &mut ChainRng) -> Value {
    let (mean, persistence, shock) = (-1.0, 0.95_f64, 0.25);
    let mut excess = shock * normal(rng) / (1.0 - persistence.powi(2)).sqrt();
    let next = |_| {
        excess = persistence * excess + shock * normal(rng);
        (0.5 * (mean + excess)).exp() * normal(rng)
    };
    json!({"T": length, "y": Vec::from_iter((0..length).map(next))})
}

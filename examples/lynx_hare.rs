//! The Lotka-Volterra equations, fitted to simulated yearly counts of hares and lynxes.
//!
//! A solver with fixed steps is traced like any other code. An adaptive one needs `model::custom`.

use ergodic::{model::*, prelude::*};

/// The hares' birth rate and their loss to each lynx; the lynxes' death rate and their gain from each hare.
const RATES: [f64; 4] = [0.55, 0.028, 0.8, 0.024];

/// The populations in each of 21 years, by four Runge-Kutta steps a year.
fn populations(rates: &[Real], start: [Real; 2]) -> Vec<[Real; 2]> {
    let growth = |[u, v]: [Real; 2]| [(rates[0] - rates[1] * v) * u, (rates[3] * u - rates[2]) * v];
    let step = |at: [Real; 2], _| {
        let ahead = |time: f64, slope: [Real; 2]| growth([0, 1].map(|i| at[i] + time * slope[i]));
        let first = growth(at);
        let second = ahead(0.125, first);
        let third = ahead(0.125, second);
        let last = ahead(0.25, third);
        [0, 1].map(|i| at[i] + (first[i] + 2.0 * second[i] + 2.0 * third[i] + last[i]) / 24.0)
    };
    std::iter::successors(Some(start), |&at| Some((0..4).fold(at, step))).take(21).collect()
}

fn main() -> ergodic::Result<()> {
    // On constants, `Real` is plain arithmetic.
    let rng = &mut ChainRng::new(1);
    let truth = populations(&RATES.map(Real::from), [34.0, 6.0].map(Real::from));
    let count = |year: &[Real; 2]| year.map(|size| log_normal(size.ln(), 0.25).draw(rng));
    let counts: Vec<[f64; 2]> = truth.iter().map(count).collect();

    let model = Model::new(|m| {
        let priors = [normal(1.0, 0.5), normal(0.05, 0.05)];
        let rates = m.vector_with("rates", 4, |earlier| priors[earlier.len() % 2].above(0.0));
        let start = m.vector("start", 2, log_normal(10_f64.ln(), 1.0));
        let noise = m.vector("noise", 2, log_normal(-1.0, 1.0));
        for (year, counted) in populations(&rates, [start[0], start[1]]).iter().zip(&counts) {
            (0..2).for_each(|i| m.observe(counted[i], log_normal(year[i].ln(), noise[i])));
        }
    })?;

    println!("{}\n\nThe true rates are {RATES:?}.", Run::new().seed(1).fit(&model)?.summary());
    Ok(())
}

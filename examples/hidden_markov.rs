//! A hidden Markov model of simulated readings. The forward algorithm sums the hidden states out.

use ergodic::{model::*, ndarray::array, prelude::*};

const STATES: usize = 2;
const MEANS: [f64; STATES] = [3.0, 7.0];

fn main() -> ergodic::Result<()> {
    let rng = &mut ChainRng::new(1);
    let hidden = MarkovChain::from_rows(array![[0.9, 0.1], [0.3, 0.7]])?.simulate(0, 300, rng)?;
    let readings: Vec<f64> =
        hidden.iter().map(|&state| normal(MEANS[state], 1.0).draw(rng)).collect();

    let model = Model::new(|m| {
        let transition = m.rows("transition", STATES, dirichlet([1.0; STATES]));
        let mean = m.ordered("mean", STATES, normal(5.0, 5.0));
        let sd = m.scalar("sd", half_normal(2.0));

        // The probability of each state, given the readings so far.
        let mut belief = vec![Real::from(1.0 / STATES as f64); STATES];
        for &reading in &readings {
            let emission = |state: usize| normal(mean[state], sd).log_density(reading).exp();
            let joint: Vec<Real> =
                (0..STATES).map(|state| belief[state] * emission(state)).collect();
            let likelihood: Real = joint.iter().sum();
            m.add_log_density(likelihood.ln());
            belief = mat_vec(transition.t(), &joint).iter().map(|next| next / likelihood).collect();
        }
        m.derive("next_is_high", belief[1]);
    })?;

    println!("{}", Run::new().seed(1).fit(&model)?.summary());
    Ok(())
}

//! Simulation-based calibration (Talts and others, 2018): if data is simulated from a draw of the
//! prior, that draw's rank among the posterior's is uniform.

use ergodic::model::*;
use ergodic::prelude::*;

const GROUPS: usize = 4;
const SIMULATIONS: usize = 200;

/// The last draw of each chain is kept, so the draws that are ranked are independent.
const CHAINS: usize = 9;

const CHECKED: [&str; 3] = ["mu", "tau", "theta[0]"];

/// Without its Jacobian, a scale that is sampled as its logarithm gains a factor of 1/τ.
fn hierarchy(data: &[f64], has_jacobian: bool) -> Model {
    let model = Model::new(|m| {
        let mu = m.scalar("mu", normal(0.0, 1.0));
        let tau = m.scalar("tau", log_normal(0.0, 1.0));
        if !has_jacobian {
            m.add_log_density(-tau.ln());
        }
        for (theta, &y) in m.vector("theta", GROUPS, normal(mu, tau)).into_iter().zip(data) {
            m.observe(y, normal(theta, 3.0));
        }
    });
    model.unwrap()
}

/// For each quantity, the largest gap between the distribution function of its ranks and the uniform one.
fn gaps(has_jacobian: bool) -> [f64; 3] {
    let simulated = hierarchy(&[0.0; GROUPS], true).prior_predictive(SIMULATIONS, 1).unwrap();
    let mut counts = [[0_usize; CHAINS + 1]; 3];
    for (seed, truth) in (0..).zip(simulated.view().rows()) {
        let model = hierarchy(&truth.to_vec()[2 + GROUPS..], has_jacobian);
        let draws = Run::new().chains(CHAINS).draws(30).seed(seed).threads(1).fit(&model).unwrap();
        for (counts, name) in counts.iter_mut().zip(CHECKED) {
            let (chains, truth) =
                (draws.parameter(name).unwrap(), truth[simulated.index_of(name).unwrap()]);
            counts[chains.column(29).iter().filter(|&&draw| draw < truth).count()] += 1;
        }
    }
    counts.map(|counts| {
        let share =
            |ranks: usize| counts[..ranks].iter().sum::<usize>() as f64 / SIMULATIONS as f64;
        let gap = |ranks: usize| (share(ranks) - ranks as f64 / (CHAINS + 1) as f64).abs();
        (1..=CHAINS).map(gap).fold(0.0, f64::max)
    })
}

/// By the Dvoretzky-Kiefer-Wolfowitz inequality, a right sampler exceeds this once in 10,000 times.
fn limit() -> f64 {
    ((2.0 / 1e-4_f64).ln() / (2 * SIMULATIONS) as f64).sqrt()
}

#[test]
fn a_centred_hierarchy_is_calibrated() {
    let gaps = gaps(true);
    assert!(gaps.iter().all(|&gap| gap < limit()), "{gaps:?}");
}

#[test]
fn calibration_fails_when_a_jacobian_is_left_out() {
    let gaps = gaps(false);
    assert!(gaps[1] > limit(), "{gaps:?}");
}

//! The parts of the tour that sample.

use ergodic::prelude::*;
use ergodic::rand::RngExt;
use rand_distr::StandardNormal;

/// Gibbs sampling of two standard normals with correlation 0.9.
pub fn correlated_pair() -> ergodic::Result<()> {
    let given = |other: f64, rng: &mut ChainRng| {
        0.9 * other + 0.19_f64.sqrt() * rng.sample::<f64, _>(StandardNormal)
    };
    let sweep = Gibbs::from_conditionals()
        .update(|(x, y): &mut (f64, f64), rng| *x = given(*y, rng))
        .update(|(x, y), rng| *y = given(*x, rng));
    let run = Run::new().draws(50_000).seed(1).names(["x", "y", "x*y"]);
    let draws = run.sample_with(&sweep, (5.0, -5.0), |&(x, y)| [x, y, x * y])?;
    println!("Each of x and y is drawn given the other. The mean of x*y should be 0.9.\n");
    println!("{}", draws.summary());
    draws.check()
}

/// A random walk over two humps, drawn against the true curve.
pub fn two_humps() -> ergodic::Result<()> {
    let log_density = |x: f64| {
        let hump = |centre: f64, width: f64| (-(x - centre).powi(2) / width).exp();
        (0.3 * hump(3.0, 10.0) + 0.7 * hump(10.0, 3.0)).ln()
    };
    let sampler = RandomWalkMH::new(|x: &[f64]| log_density(x[0])).step_size(10.0);
    let draws = Run::new().draws(25_000).seed(1).names(["x"]).sample(&sampler, vec![0.0])?;
    println!("p(x) = 0.3 exp(−(x−3)²/10) + 0.7 exp(−(x−10)²/3); ░ draws, ● the true curve\n");
    println!("{}\n", draws.histogram("x", 24)?.with_curve(log_density)?);

    let x = &draws.summary()["x"];
    println!("mean {:.2} (exact 6.93), variance {:.2} (exact 15.10)", x.mean, x.sd * x.sd);
    draws.check()
}

/// What an effective draw of a standard normal costs each method, as the dimension grows.
pub fn cost_of_dimension() -> ergodic::Result<()> {
    const PROPOSALS: usize = 40_000;
    let target = |x: &[f64]| -0.5 * x.iter().map(|x| x * x).sum::<f64>();
    let wider = |x: &[f64]| target(x) / 4.0;
    let rng = &mut ChainRng::new(1);

    println!("Density evaluations for each effective draw of a standard normal.");
    println!(
        "Rejection and resampling propose from a normal twice as wide; MCMC counts its warm-up.\n"
    );
    println!("{:>9} {:>12} {:>12} {:>12}", "dimension", "rejection", "resampling", "random walk");
    for dimension in [1, 2, 5, 10, 20, 40] {
        let draw = |rng: &mut ChainRng| -> Vec<f64> {
            (0..dimension).map(|_| 2.0 * rng.sample::<f64, _>(StandardNormal)).collect()
        };
        let rejection = Rejection::new(target, draw, wider, 0.0).max_attempts(PROPOSALS);
        let by_rejection = match rejection.sample(300, rng) {
            Ok(accepted) => format!("{:.1}", accepted.acceptance().recip()),
            Err(ergodic::Error::Undetermined { .. }) => "gives up".to_owned(),
            Err(other) => return Err(other),
        };

        let weighted = Importance::new(target, draw, wider).sample(PROPOSALS, rng)?;
        let by_resampling = match weighted.check() {
            Ok(()) => format!("{:.1}", PROPOSALS as f64 / weighted.ess()),
            Err(_) => "unreliable".to_owned(),
        };

        let draws = Run::new().seed(1).sample(&RandomWalkMH::new(target), vec![0.0; dimension])?;
        let ess = draws.summary().min_ess().expect("converged draws have an ESS");
        let by_walk = draws.tally().evaluations as f64 / ess;
        println!("{dimension:>9} {by_rejection:>12} {by_resampling:>12} {by_walk:>12.1}");
    }
    Ok(())
}

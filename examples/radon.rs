//! Radon in homes, with an intercept and a slope for each county that may be correlated.
//!
//! The model is from Gelman and Hill (2007), "Data Analysis Using Regression and
//! Multilevel/Hierarchical Models". The readings are simulated.

use ergodic::{model::*, ndarray::Array2, prelude::*, rand::RngExt};

const COUNTIES: usize = 40;

fn main() -> ergodic::Result<()> {
    let rng = &mut ChainRng::new(1);
    let mut homes = Vec::new();
    for county in 0..COUNTIES {
        let intercept = normal(1.5, 0.5).draw(rng);
        let slope = normal(-0.7 - 0.5 * (intercept - 1.5), 0.4).draw(rng);
        for _ in 0..rng.random_range(5..40) {
            let floor = bernoulli(0.3).draw(rng);
            homes.push((county, floor, normal(intercept + slope * floor, 0.7).draw(rng)));
        }
    }

    let model = Model::new(|m| {
        let mean = m.vector("mean", 2, normal(0.0, 10.0));
        let sd = m.vector("sd", 2, half_normal(1.0));
        let correlation = m.correlation("correlation", lkj(2, 2.0));
        let noise = m.scalar("noise", half_normal(1.0));
        let covariance =
            Array2::from_shape_fn((2, 2), |(i, j)| sd[i] * correlation[[i, j]] * sd[j]);
        let effects = m.rows("effects", COUNTIES, multivariate_normal(&mean, &covariance));
        for &(county, floor, log_radon) in &homes {
            m.observe(
                log_radon,
                normal(effects[[county, 0]] + effects[[county, 1]] * floor, noise),
            );
        }
    })?;

    let draws = Run::new().seed(1).fit(&model)?;
    println!("{}\n", draws.select(["mean", "sd", "correlation[0][1]", "noise"])?.summary());
    println!("{}", model.loo(&draws)?);
    Ok(())
}

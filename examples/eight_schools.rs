//! How much does coaching raise test scores? A hierarchical model of eight experiments, written centred.
//!
//! The data are from Rubin (1981), "Estimation in parallel randomized experiments", Journal of
//! Educational Statistics 6.

use ergodic::{draws::Loo, model::*, prelude::*};

const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

fn main() -> ergodic::Result<()> {
    let hierarchy = Model::new(|m| {
        let mu = m.scalar("mu", normal(0.0, 5.0));
        let tau = m.scalar("tau", half_cauchy(5.0));
        let theta = m.vector("theta", 8, normal(mu, tau));
        for school in 0..8 {
            m.observe(EFFECTS[school], normal(theta[school], ERRORS[school]));
        }
    })?;
    let pooled = Model::new(|m| {
        let mu = m.scalar("mu", normal(0.0, 5.0));
        for school in 0..8 {
            m.observe(EFFECTS[school], normal(mu, ERRORS[school]));
        }
    })?;

    let run = Run::new().seed(1);
    let draws = run.fit(&hierarchy)?;
    println!("{}\n", draws.summary());

    // Do the schools differ enough for that to help in predicting another?
    let (apart, together) = (hierarchy.loo(&draws)?, pooled.loo(&run.fit(&pooled)?)?);
    println!("{}", Loo::compare([("hierarchy", &apart), ("pooled", &together)])?);
    Ok(())
}

//! Runs where there are no threads, clock or entropy. A panic or an error fails it.

use std::time::Duration;

use ergodic::{model::*, prelude::*};

fn main() -> ergodic::Result<()> {
    let market = MarkovChain::from_rows([[0.7, 0.3], [0.4, 0.6]])?;
    assert!((market.stationary()?[0] - 4.0 / 7.0).abs() < 1e-15);
    assert!((market.spectral_gap()? - 0.7).abs() < 1e-12);
    assert!(market.using(&Solver::new().time_limit(Duration::from_secs(1))).stationary().is_err());
    let links = ergodic::io::parse_edges("a b\nb a\nc a")?.to_page_rank()?;
    assert!((links.stationary()?["c"] - 0.05).abs() < 1e-10);

    // Both have the mean 3. Five standard errors are a false alarm once in a million seeds.
    let density = Auto::new(|x: &[f64]| 2.0 * x[0].ln() - x[0]);
    let model = Model::new(|m| {
        let rate = m.scalar("rate", gamma(1.0, 1.0));
        m.observe(5.0, poisson(rate));
    })?;
    let run = Run::new().seed(1);
    for draws in [run.sample(&density, vec![1.0])?, run.fit(&model)?] {
        let row = &draws.summary()[0];
        assert!(row.mcse_mean.is_some_and(|error| (row.mean - 3.0).abs() < 5.0 * error));
    }
    assert_eq!(run.fit(&model)?.view(), run.fit(&model)?.view());
    Ok(())
}

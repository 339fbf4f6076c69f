//! How the time and memory of tracing grow with the rows of a regression.

use cpu_time::ProcessTime;
use ergodic::model::*;
use ergodic::prelude::*;
use peers::peak_memory;
use rand::RngExt;

use crate::Result;
use crate::table::{figure, header, row};

const COLUMNS: usize = 25;

type Rows = [([f64; COLUMNS], f64)];

fn linear(m: &mut ModelBuilder, rows: &Rows) {
    let beta = m.vector("beta", COLUMNS, normal(0.0, 2.5));
    let sigma = m.scalar("sigma", half_normal(1.0));
    rows.iter().for_each(|(x, y)| m.observe(*y, normal(dot(x, &beta), sigma)));
}

fn logistic(m: &mut ModelBuilder, rows: &Rows) {
    let beta = m.vector("beta", COLUMNS, normal(0.0, 2.5));
    rows.iter().for_each(|(x, y)| m.observe(*y, bernoulli_logit(dot(x, &beta))));
}

/// The figures include a first gradient, which makes its own room. The memory is that added to the data.
pub fn run() -> Result<()> {
    header(["Regression", "Rows", "CPU seconds", "Peak MB", "Times the data"]);
    let rng = &mut ChainRng::new(1);
    for (name, declare) in [("linear", linear as fn(&mut _, &_)), ("logistic", logistic)] {
        for count in [10_000, 100_000, 1_000_000] {
            let rows: Vec<_> =
                (0..count).map(|_| (rng.random(), f64::from(rng.random::<bool>()))).collect();
            let start = ProcessTime::now();
            let (model, bytes) = peak_memory(|| {
                let model = Model::new(|m| declare(m, &rows))?;
                model.log_density_and_gradient(&model.start(), &mut model.start());
                Ok::<_, ergodic::Error>(model)
            });
            let seconds = start.elapsed().as_secs_f64();
            model?;
            let figures = [seconds, bytes / 1e6, bytes / size_of_val(&rows[..]) as f64].map(figure);
            row([name.to_owned(), count.to_string()].into_iter().chain(figures));
        }
    }
    Ok(())
}

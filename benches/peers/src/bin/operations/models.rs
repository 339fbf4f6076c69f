//! A hierarchical model of counts, what follows its fit, and searches for modes.

use ergodic::draws::Loo;
use ergodic::ndarray::Array3;
use ergodic::rand::RngExt;
use ergodic::{Result, model::*, prelude::*};

use crate::inputs::{rng, scratch};
use crate::table::table;

const GROUPS: usize = 12;

struct Study {
    /// The group, a covariate and the count.
    rows: Vec<(usize, f64, f64)>,
    model: Model,
    draws: Draws,
    terms: Array3<f64>,
    loo: Loo,
}

fn model_of(rows: &[(usize, f64, f64)]) -> Result<Model> {
    Model::new(|m| {
        let (slope, sd) = (m.scalar("slope", normal(0.0, 1.0)), m.scalar("sd", half_normal(1.0)));
        let effects = m.vector("effects", GROUPS, normal(1.0, sd));
        for &(group, x, count) in rows {
            m.observe(count, poisson((effects[group] + slope * x).exp()));
        }
    })
}

fn run() -> Run {
    Run::new().draws(250).seed(1)
}

fn study(count: usize) -> Result<Study> {
    let rng = &mut rng();
    let row = |at: usize| {
        let (group, x) = (at % GROUPS, rng.random_range(-1.0..1.0));
        (group, x, poisson(f64::exp(0.15 * group as f64 + 0.4 * x)).draw(rng))
    };
    let rows: Vec<_> = (0..count).map(row).collect();
    let model = model_of(&rows)?;
    let draws = run().fit(&model)?;
    let (terms, loo) = (model.log_likelihood(&draws)?, model.loo(&draws)?);
    Ok(Study { rows, model, draws, terms, loo })
}

fn models() {
    let asked = operations![of: Study;
        model_of(&of.rows)?,
        Traced::new(2, |b: &[Real]| of.rows.iter().map(|row| (b[0] + b[1] * row.1).softplus()).sum())?,
        run().fit(&of.model)?,
        of.model.log_likelihood(&of.draws)?,
        of.model.loo(&of.draws)?,
        Loo::new(of.terms.view())?,
        Loo::compare([("one", &of.loo), ("other", &of.loo)])?,
        of.model.posterior_predictive(&of.draws, 1)?,
        of.model.prior_predictive(1_000, 1)?,
        of.model.write_inference_data(&of.draws, scratch("model.nc"))?,
    ];
    table("Model, observations", [100, 1_000, 10_000], study, &asked);
    let tempered = operations![of: Study; of.model.log_evidence(1)?, run().fit_with(&of.model, &of.model.tempering()?)?];
    table("Model, tempered", [24, 100, 1_000], study, &tempered);
}

/// A chain of coordinates, each pulled towards the one before.
fn linked(x: &[f64], gradient: &mut [f64]) -> f64 {
    let mut total = 0.0;
    for at in 0..x.len() {
        let gap = x[at] - at.checked_sub(1).map_or(1.0, |before| 0.8 * x[before]);
        total -= gap.cosh();
        gradient[at] -= gap.sinh();
        if at > 0 {
            gradient[at - 1] += 0.8 * gap.sinh();
        }
    }
    total
}

fn searches() {
    let level = |x: &[f64]| linked(x, &mut vec![0.0; x.len()]);
    let starts = |n: usize| (0..8).map(move |start| vec![0.1 * f64::from(start); n]);
    let asked = operations![n: usize;
        ModeSearch::new(level).find(vec![0.0; *n])?,
        ModeSearch::with_gradient(linked).find(vec![0.0; *n])?,
        ModeSearch::with_gradient(linked).find_all(starts(*n))?,
    ];
    table("Modes, dimension", [3, 30, 300], Ok, &asked);

    let matrix = |size: usize| {
        let flat = |_: &[f64], _: &mut [f64]| 0.0;
        let identity = Vec::from_iter((0..size * size).map(|at| f64::from(at % (size + 1) == 0)));
        let constraints = Constraints::new().correlation(size);
        run().sample(&Constrained::new(constraints, flat, Nuts::new), identity)
    };
    let tempered = operations![n: usize;
        run().sample(&ParallelTempering::with_gradient(linked), vec![0.0; *n])?,
        matrix(*n)?,
    ];
    table("Tempering and correlation matrices, size", [2, 6, 20], Ok, &tempered);
}

pub fn time() {
    models();
    searches();
}

//! Stored draws: their figures, files and pictures.

use std::path::PathBuf;

use ergodic::Result;
use ergodic::ndarray::Array3;
use ergodic::prelude::*;
use ergodic::rand::RngExt;

use crate::inputs::{rng, scratch};
use crate::table::table;

/// Four correlated chains, and their CSV files.
fn input(length: usize, width: usize) -> Result<(Draws, Vec<PathBuf>)> {
    let (rng, mut last) = (&mut rng(), vec![0.0; width]);
    let values = Array3::from_shape_fn((4, length, width), |(_, _, at)| {
        last[at] = 0.7 * last[at] + rng.random_range(-1.0..1.0);
        last[at]
    });
    let draws = Draws::from_array(values)?;
    let files = draws.write_csv(scratch(&format!("{length}x{width}.csv")))?;
    Ok((draws, files))
}

const FEW: [&str; 3] = ["x[0]", "x[1]", "x[2]"];

pub fn time() {
    let asked = operations![(draws, files): (Draws, Vec<PathBuf>);
        Draws::from_array(draws.view().to_owned())?,
        draws.summary().to_string(),
        draws.quantile("x[2]", 0.9)?,
        draws.hdi("x[2]", 0.9)?,
        draws.histogram("x[2]", 50)?,
        draws.autocorrelation("x[2]", 50)?,
        draws.covariance()?,
        draws.correlation()?,
        draws.select(["x"])?,
        draws.derive(|x| x[0] * x[1])?,
        Draws::merge([draws.clone()])?,
        draws.write_csv(scratch("draws.csv"))?,
        Draws::read_csv(files)?,
        draws.write_npy(scratch("draws.npy"))?,
        draws.write_inference_data(scratch("draws.nc"))?,
        serde_json::to_vec(draws),
        draws.plot_histogram_with_curve("x[2]", |x| -x * x)?,
        draws.plot_trace(FEW)?,
        draws.plot_rank(FEW)?,
        draws.plot_autocorrelation(FEW, 50)?,
        draws.plot_pairs(FEW)?,
    ];
    table("Draws a chain, of 10 parameters", [100, 10_000, 100_000], |n| input(n, 10), &asked);
    table("Parameters, of 1,000 draws a chain", [3, 100, 1_000], |n| input(1_000, n), &asked);

    let named = |n| {
        let names = (0..n).map(|at| format!("p{at}"));
        Draws::from_array(input(100, n)?.0.view().to_owned())?.with_names(names)
    };
    let handed = operations![draws: Draws; draws.write_inference_data(scratch("scalars.nc"))?];
    table("Scalars with their own names", [10, 300, 3_000], named, &handed);
}

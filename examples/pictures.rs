//! Writes one picture of each kind into a folder:
//! `cargo run --release --features plot --example pictures -- FOLDER`.

use std::path::PathBuf;

use ergodic::{ndarray::array, prelude::*};

fn two_humps(x: f64) -> f64 {
    let hump = |centre: f64, width: f64| (-(x - centre).powi(2) / width).exp();
    (0.3 * hump(3.0, 10.0) + 0.7 * hump(10.0, 3.0)).ln()
}

/// Neal's funnel: v ~ N(0, 3²), and x and y ~ N(0, eᵛ). Paths diverge in its neck.
fn funnel(point: &[f64], gradient: &mut [f64]) -> f64 {
    let (v, x, y) = (point[0], point[1], point[2]);
    let precision = (-v).exp();
    let energy = 0.5 * (x * x + y * y) * precision;
    gradient.copy_from_slice(&[energy - 1.0 - v / 9.0, -x * precision, -y * precision]);
    -v * v / 18.0 - v - energy
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: pictures FOLDER")?);
    std::fs::create_dir_all(&folder)?;

    let walk = RandomWalkMH::new(|x: &[f64]| two_humps(x[0])).step_size(10.0);
    let draws = Run::new().draws(25_000).seed(1).names(["x"]).sample(&walk, vec![0.0])?;
    draws.plot_histogram_with_curve("x", two_humps)?.write(folder.join("two-humps.svg"))?;

    let run = Run::new().draws(1_000).seed(1).names(["v", "x", "y"]);
    let draws = run.sample(&Nuts::new(funnel), vec![0.0, 1.0, -1.0])?;
    draws.plot_trace(["v", "x"])?.write(folder.join("trace.svg"))?;
    draws.plot_rank(["v", "x"])?.write(folder.join("rank.svg"))?;
    draws.plot_autocorrelation(["v", "x"], 100)?.write(folder.join("autocorrelation.svg"))?;
    draws.plot_pairs(draws.names())?.write(folder.join("pairs.svg"))?;

    let moves = array![[0.9, 0.075, 0.025], [0.15, 0.8, 0.05], [0.25, 0.25, 0.5]];
    let market = Named::new(MarkovChain::from_rows(moves)?, ["bull", "bear", "stagnant"])?;
    market.plot_approach(&"stagnant", 25)?.write(folder.join("approach.svg"))?;
    Ok(())
}

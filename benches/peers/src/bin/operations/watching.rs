//! What a callback, a time limit and checkpoints add to a run of about a minute.

use std::ops::ControlFlow;
use std::time::Duration;

use ergodic::Result;
use ergodic::prelude::*;

use crate::inputs::scratch;
use crate::table::{is_chosen, seconds};

pub fn time() -> Result<()> {
    const TITLE: &str = "A minute of sampling";
    if !is_chosen(TITLE) {
        return Ok(());
    }
    let normal = |x: &[f64]| -0.5 * x.iter().map(|x| x * x).sum::<f64>();
    let sampler = RandomWalkMH::new(normal).step_size(0.05);
    println!("\n| {TITLE}, s | Plain | Watched, with checkpoints | Added |\n|---|---|---|---|");
    for dimension in [10, 1_000] {
        let start = || vec![0.0; dimension];
        let plain = |thin: usize| Run::new().warmup(0).draws(1_000).thin(thin).seed(1);
        let trial = 1_000_000 / dimension;
        let pace = seconds(|| plain(trial).sample(&sampler, start()).map(drop)).0;
        let plain = plain((60.0 / pace * trial as f64) as usize);
        let watched = plain.clone().time_limit(Duration::from_secs(600));
        let watched = watched.progress(|_| ControlFlow::Continue(()));
        let path = scratch(&format!("{dimension}.checkpoint"));

        let (alone, outcome) = seconds(|| plain.sample(&sampler, start()).map(drop));
        outcome?;
        let (saved, outcome) =
            seconds(|| watched.prepare(&sampler, start())?.sample_with_checkpoint(&path).map(drop));
        outcome?;
        let added = 100.0 * (saved / alone - 1.0);
        println!("| {dimension} parameters | {alone:.2} | {saved:.2} | {added:.1}% |");
    }
    Ok(())
}

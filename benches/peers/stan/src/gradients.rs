//! The time of a gradient in free coordinates, Jacobian included.

use std::hint::black_box;

use cpu_time::ThreadTime;
use ergodic::model::Model;
use ergodic::prelude::*;

use crate::cache::Cache;
use crate::cmdstan::Program;
use crate::sampling::models;
use crate::table::{figure, geometric_mean, header, row};
use crate::{Posterior, Result, data, posteriors};

/// The best of 100 rounds of about 2 ms, as in `gradient.cpp`.
pub fn nanoseconds(density: &impl GradientDensity, point: &[f64]) -> f64 {
    let (mut gradient, mut best) = (point.to_vec(), 1e6_f64);
    assert!(density.log_density_and_gradient(point, &mut gradient).is_finite());
    for _ in 0..100 {
        let (count, start) = (1 + (2e6 / best) as usize, ThreadTime::now());
        for _ in 0..count {
            black_box(density.log_density_and_gradient(black_box(point), &mut gradient));
        }
        best = best.min(start.elapsed().as_nanos() as f64 / count as f64);
    }
    best
}

/// Times the density that the model's sampler is given, at the end of a short warm-up.
fn ours(model: &Model) -> Result<f64> {
    let mut density = None;
    let sampler = model.sampler_from(|free| Nuts::new(density.insert(free).clone()));
    let (rng, report) = (&mut ChainRng::new(1), &mut Report::default());
    let points =
        Run::new().chains(1).warmup(150).draws(1).seed(1).sample_points(&sampler, model.start())?;
    let state = sampler.start(points.concat().remove(0), rng, report)?;
    let point = sampler.coordinates(&state).ok_or("the sampler has no free point")?;
    Ok(nanoseconds(&density.ok_or("the sampler has no density")?, point))
}

fn by_hand(name: &str) -> Result<Option<f64>> {
    if !models::POSTERIORS.contains(&name) && !models::SYNTHETIC.contains(&name) {
        return Ok(None);
    }
    let model = &models::Model::named(name);
    let run = Run::new().chains(1).warmup(150).draws(1).seed(1);
    let points = run.sample_points(&Nuts::new(model), vec![0.0; model.dimension])?;
    Ok(Some(nanoseconds(&model, &points[0][0])))
}

pub fn race(posteriors: &[Posterior], cache: &mut Cache) -> Result<()> {
    header(["ns a gradient", "ergodic", "Stan's fastest form", "Ratio", "By hand", "Times that"]);
    let mut ratios = Vec::new();
    for &(name, _) in posteriors {
        let mut theirs = f64::INFINITY;
        for program in Program::forms(name)? {
            theirs = theirs.min(cache.recall(
                ("gradient", &program.form, 1),
                |_| true,
                || program.gradient(),
            )?);
        }
        let (own, hand) = (ours(&posteriors::model(name, &data::read(name))?)?, by_hand(name)?);
        let [hand, share] =
            hand.map_or_else(Default::default, |hand| [figure(hand), figure(own / hand)]);
        row([
            name.to_owned(),
            figure(own),
            figure(theirs),
            format!("{}×", figure(theirs / own)),
            hand,
            share,
        ]);
        ratios.push(theirs / own);
    }
    println!("\nThe geometric mean is {}×.", figure(geometric_mean(&ratios)));
    Ok(())
}

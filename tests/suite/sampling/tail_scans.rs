//! Scans for mass that no chain has reached, and what a run makes of them.

use ergodic::draws::{Flaw, TailScan};
use ergodic::prelude::*;
use ergodic::{Error, Result};

use super::hard::{Score, Target};
use super::harness::*;

/// The first coordinate is standard normal, and is the log sd of the others.
fn funnel(x: &[f64], gradient: &mut [f64]) -> f64 {
    let precision = (-2.0 * x[0]).exp();
    let (misfit, count) = (precision * standard_normal(&x[1..]), (x.len() - 1) as f64);
    gradient.iter_mut().zip(x).for_each(|(slope, own)| *slope = -precision * own);
    gradient[0] = -x[0] - count - 2.0 * misfit;
    -0.5 * x[0] * x[0] - count * x[0] + misfit
}

/// Holds the scans' mean mass below `edge`, which is three sds down, to five of its standard errors. By
/// Student's t for 32 independent scans, that is a false alarm twice in 100,000 seeds.
#[track_caller]
fn assert_finds_neck<S>(sampler: &S, edge: f64) -> Result<()>
where
    S: Sampler<Point = Vec<f64>>,
{
    let (rng, report) = (&mut ChainRng::new(1), &mut Report::default());
    let state = sampler.start(vec![0.5, 1.0, -1.0, 0.3], rng, report)?;
    let below = |scan: &TailScan<Vec<f64>>| {
        scan.points.iter().filter(|(x, _)| x[0] < edge).map(|(_, mass)| mass).sum::<f64>()
    };
    let masses = Vec::from_iter(sampler.scan_tails(&state, 4_000, rng, report)?.iter().map(below));
    let (count, truth) = (masses.len() as f64, normal_cdf(-3.0));
    let mean = masses.iter().sum::<f64>() / count;
    let error = masses.iter().fold(0.0, |sum, mass| (mass - mean).hypot(sum)) / count;
    assert!((mean - truth).abs() < 5.0 * error && error < 0.2 * truth, "{mean} ± {error}");
    Ok(())
}

#[test]
fn every_sampler_of_real_vectors_measures_a_neck() -> Result<()> {
    let level = |x: &[f64]| funnel(x, &mut [0.0; 4]);
    assert_finds_neck(&Nuts::new(funnel), -3.0)?;
    assert_finds_neck(&Hmc::new(funnel), -3.0)?;
    assert_finds_neck(&RandomWalkMH::new(level), -3.0)?;
    assert_finds_neck(&Slice::new(level), -3.0)?;
    assert_finds_neck(&Gibbs::new(level), -3.0)?;

    let of_sd = |x: &[f64]| level(&[x[0].ln(), x[1], x[2], x[3]]) - x[0].ln();
    let constraints = Constraints::new().positive(1).free(3);
    assert_finds_neck(&Constrained::new(constraints, of_sd, Slice::new), (-3_f64).exp())
}

/// Draws standard normals, and knows of so much more mass at 20.
struct Lump(f64);

impl Sampler for Lump {
    type Point = Vec<f64>;
    type State = Vec<f64>;

    fn start(&self, point: Vec<f64>, _: &mut ChainRng, _: &mut Report) -> Result<Vec<f64>> {
        Ok(point)
    }

    fn step(&self, point: &mut Vec<f64>, rng: &mut ChainRng, _: &mut Report) -> Result<()> {
        point[0] = normal(rng);
        Ok(())
    }

    fn point<'a>(&self, point: &'a Vec<f64>) -> &'a Vec<f64> {
        point
    }

    fn scan_tails(
        &self,
        _: &Vec<f64>,
        _: usize,
        _: &mut ChainRng,
        _: &mut Report,
    ) -> Result<Vec<TailScan<Vec<f64>>>> {
        let rest = (1.0 - self.0) / 2.0;
        let points = vec![(vec![-1.0], rest), (vec![1.0], rest), (vec![20.0], self.0)];
        Ok(vec![TailScan { direction: 0, points }])
    }
}

#[test]
fn a_missed_tail_is_refused_only_if_it_changes_what_is_recorded() -> Result<()> {
    let run = Run::new().seed(1).names(["x"]);
    let Err(Error::Biased { verdict, .. }) = run.sample(&Lump(0.004), vec![0.0]) else {
        panic!("the lump makes the sd 1.6");
    };
    let is_named = |flaw: &Flaw| matches!(flaw, Flaw::MissedTail { parameter, mass, .. } if parameter == "x" && *mass == 0.004);
    assert!(verdict.flaws().iter().any(is_named), "{verdict}");

    run.sample(&Lump(1e-6), vec![0.0])?;
    run.sample_with(&Lump(0.004), vec![0.0], |x| x[0].sin())?;
    Ok(())
}

/// A right run is called wrong once in 10,000. `Nuts` passes every other check on these, and is often wrong.
#[test]
#[ignore = "slow"]
fn the_thin_tail_of_a_scale_is_not_left_out_in_silence() {
    let mut refusals = 0;
    for target in ["twins", "errors_in_variables"].map(Target::named) {
        for seed in 1..=10 {
            let run = Run::new().seed(seed).max_steps(32_000);
            match run.sample(&Nuts::new(&target), target.start()) {
                Ok(draws) => assert!(Score::of(&draws, &target).is_right(), "seed {seed}"),
                Err(error) => {
                    refusals += usize::from(error.to_string().contains("beyond all draws"))
                }
            }
        }
    }
    assert!(refusals > 0);
}

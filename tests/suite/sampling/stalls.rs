//! Steps that halve themselves, radial moves, and runs that stall and tune again.

use ergodic::prelude::*;
use ergodic::samplers::{Tuning, Warmup};
use ergodic::verify::Invariance;
use ergodic::{Error, Result};
use rand::RngExt;
use rand_distr::ChiSquared;
use statrs::distribution::{ContinuousCDF, FisherSnedecor, StudentsT};

use super::harness::*;

/// Neal's funnel in three dimensions, reflected so that no coordinate is its axis.
struct Funnel;

fn reflect(x: &mut [f64]) {
    let shift = 2.0 * x.iter().sum::<f64>() / 3.0;
    x.iter_mut().for_each(|x| *x -= shift);
}

fn funnel(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.copy_from_slice(x);
    reflect(gradient);
    let (v, precision) = (gradient[0], (-gradient[0]).exp());
    let spread = precision * standard_normal(&gradient[1..]);
    gradient.iter_mut().for_each(|slope| *slope *= -precision);
    gradient[0] = -v / 9.0 - 1.0 - spread;
    reflect(gradient);
    -v * v / 18.0 - v + spread
}

impl Known for Funnel {
    type Point = Vec<f64>;

    fn draw(&self, rng: &mut ChainRng) -> Vec<f64> {
        let v = 3.0 * normal(rng);
        let mut x = vec![v, (0.5 * v).exp() * normal(rng), (0.5 * v).exp() * normal(rng)];
        reflect(&mut x);
        x
    }

    fn uniforms(&self, x: &Vec<f64>, _: &mut ChainRng) -> Vec<f64> {
        let mut x = x.clone();
        reflect(&mut x);
        let z = [x[1], x[2]].map(|other| other * (-0.5 * x[0]).exp());
        vec![normal_cdf(x[0] / 3.0), normal_cdf(z[0]), standard_normal(&z).exp()]
    }
}

/// The spherical Student-t with 3 degrees of freedom, in 6 dimensions.
struct Student;

fn student(x: &[f64], gradient: &mut [f64]) -> f64 {
    let total = 3.0 - 2.0 * standard_normal(x);
    gradient.iter_mut().zip(x).for_each(|(slope, x)| *slope = -9.0 * x / total);
    -4.5 * total.ln()
}

impl Known for Student {
    type Point = Vec<f64>;

    fn draw(&self, rng: &mut ChainRng) -> Vec<f64> {
        let scale = (3.0 / rng.sample::<f64, _>(ChiSquared::new(3.0).unwrap())).sqrt();
        (0..6).map(|_| scale * normal(rng)).collect()
    }

    fn uniforms(&self, x: &Vec<f64>, _: &mut ChainRng) -> Vec<f64> {
        let radial = FisherSnedecor::new(6.0, 3.0).unwrap().cdf(-standard_normal(x) / 3.0);
        vec![StudentsT::new(0.0, 1.0, 3.0).unwrap().cdf(x[0]), radial]
    }
}

#[test]
fn halved_steps_and_radial_moves_leave_the_target_invariant() {
    let test = Invariance::new().warmup(400).steps(10);
    assert!(drift_in(&test, &Funnel, &Auto::with_gradient(funnel)) <= 1.0);
    assert!(drift_in(&test, &Student, &Auto::with_gradient(student)) <= 1.0);
}

#[test]
fn halved_steps_reach_the_neck_of_a_funnel_that_lies_askew() -> Result<()> {
    // The axis mixes more slowly than the coordinates, by which the run ends.
    let run = Run::new().until_ess(2_000.0).seed(1);
    let draws = run.sample(&Auto::with_gradient(funnel), vec![0.1; 3])?;
    assert!(draws.description().unwrap().contains("halved"));
    let axis = draws.derive(|x| x[0] - 2.0 * x.iter().sum::<f64>() / 3.0)?;
    assert_moments(&axis.summary()[0], 0.0, 3.0);
    Ok(())
}

#[test]
fn radial_moves_reach_heavy_tails() -> Result<()> {
    let draws = Run::new().seed(1).sample(&Auto::with_gradient(student), vec![0.1; 6])?;
    let levels = draws.derive(|x| Student.uniforms(&x.to_vec(), &mut ChainRng::new(0)))?;
    assert_moments(&levels.summary()[1], 0.5, 12_f64.sqrt().recip());
    Ok(())
}

/// Draws from a normal, and diverges in every step until it has been tuned again so many times.
struct Learner(usize);

impl Sampler for Learner {
    type Point = f64;
    type State = (f64, usize);

    fn start(&self, x: f64, _: &mut ChainRng, _: &mut Report) -> Result<(f64, usize)> {
        Ok((x, 0))
    }

    fn step(
        &self,
        state: &mut (f64, usize),
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        state.0 = normal(rng);
        if state.1 < self.0 {
            report.count_divergence();
            report.note("early", 1.0);
        }
        Ok(())
    }

    fn point<'a>(&self, state: &'a (f64, usize)) -> &'a f64 {
        &state.0
    }

    fn move_to(
        &self,
        state: &mut (f64, usize),
        x: &f64,
        _: &mut ChainRng,
        _: &mut Report,
    ) -> Result<()> {
        state.0 = *x;
        Ok(())
    }

    fn pool(&self, _: &mut [&mut (f64, usize)], warmup: Warmup) -> Result<Tuning> {
        Ok(if warmup.done >= 20 { Tuning::Settled } else { Tuning::Learning })
    }

    fn retune(&self, states: &mut [&mut (f64, usize)]) -> bool {
        states.iter_mut().for_each(|state| state.1 += 1);
        true
    }
}

#[test]
fn a_run_that_stalls_drops_its_draws_and_tunes_again_up_to_three_times() -> Result<()> {
    let run = Run::new().seed(1);
    let draws = run.sample(&Learner(3), 0.0)?;
    assert_eq!((draws.warmup(), draws.view().dim().1), (3 * 1_020 + 20, 1_000));
    assert!(draws.tally().divergences == 0 && draws.statistic("early").is_none());
    for (run, needed) in [(run.clone(), 4), (run.clone().warmup(20), 1), (run.max_steps(2_000), 1)]
    {
        assert!(matches!(run.sample(&Learner(needed), 0.0), Err(Error::Biased { .. })));
    }
    Ok(())
}

#[test]
fn a_sampler_tunes_again_inside_a_sweep_or_a_ladder() -> Result<()> {
    let (run, flat) = (Run::new().seed(1), |_: &f64| 0.0);
    let whole = Gibbs::from_conditionals().sampler(Learner(1)).sampler(Learner(2));
    let block = Gibbs::from_conditionals().block(|x: &mut f64| x, flat, |_| Learner(2));
    let ladder = ParallelTempering::from_family(flat, |_| Learner(2));
    for draws in [run.sample(&whole, 0.0)?, run.sample(&block, 0.0)?, run.sample(&ladder, 0.0)?] {
        assert!(draws.tally().divergences == 0 && draws.warmup() > 2 * 1_000);
    }
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_checkpoint_resumes_through_retunings_and_keeps_draws_that_were_returned() -> Result<()> {
    use std::time::Duration;

    let (folder, run) = (tempfile::tempdir()?, Run::new().seed(1).threads(1));
    let saved = |run: &Run, needed, name: &str| {
        let sampler = Learner(needed);
        let open = run.prepare(&sampler, 0.0)?.sample_with_checkpoint(folder.path().join(name))?;
        Ok::<_, Error>(open.into_draws())
    };
    for (needed, name) in [(2, "mended"), (4, "refused")] {
        let brief =
            |attempt: u64| run.clone().time_limit(Duration::from_micros(50 * attempt.pow(2)));
        let resumed = (1..)
            .map(|attempt| saved(&brief(attempt), needed, name))
            .find(|outcome| !matches!(outcome, Err(Error::Interrupted { .. })));
        let [resumed, whole] = [resumed.unwrap(), run.sample(&Learner(needed), 0.0)]
            .map(|outcome| (outcome.is_ok(), outcome.map_or_else(Error::into_draws, Some)));
        assert_eq!(resumed, whole);
    }
    saved(&run.clone().draws(1_000), 1, "returned")?;
    assert!(matches!(saved(&run, 1, "returned"), Err(Error::Biased { .. })));
    Ok(())
}

//! A checkpoint resumes under its own model, and under no other.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ergodic::prelude::*;
use ergodic::rand::RngExt;
use ergodic::{Error, Result, ndarray::array};

use super::cases::*;
use super::stored::copy_of;
use super::{saved, scratch};

#[track_caller]
fn assert_refused(path: &Path, words: &str, resume: impl FnOnce() -> Result<Draws>) {
    let (before, outcome) = (fs::read(path).unwrap(), resume());
    let is_named = |error: &Error| {
        matches!(error, Error::Mismatch { .. }) && error.to_string().contains(words)
    };
    assert!(outcome.as_ref().is_err_and(is_named), "{outcome:?}");
    assert_eq!(fs::read(path).unwrap(), before);
}

/// A run of the model `stored` is refused under `changed`, finished or not, and goes on under its own.
#[track_caller]
fn assert_noticed<T: Copy, R>(words: &str, [stored, changed]: [T; 2], model: impl Fn(T) -> R)
where
    R: Fn(&Run, &Path) -> Result<Draws>,
{
    let ((_folder, path), run) = (scratch(), Run::new().warmup(100).draws(500).seed(1));
    model(stored)(&run, &path).unwrap();
    for run in [run.clone(), run.clone().draws(600)] {
        assert_refused(&path, words, || model(changed)(&run, &path));
    }
    model(stored)(&run.draws(600), &path).unwrap();
}

fn normal(x: &[f64]) -> f64 {
    -0.5 * x.iter().map(|x| x * x).sum::<f64>()
}

#[test]
fn a_change_to_the_support_or_to_a_tail_is_noticed() {
    // About 12 of the 2,000 draws are beyond the cut in any one coordinate.
    let beyond = |coordinate: usize, cut: f64, value: f64| {
        move |x: &[f64]| normal(x) + if x[coordinate].abs() > cut { value } else { 0.0 }
    };
    let cut = |dimension, cut| {
        resume(Slice::new(beyond(dimension - 1, cut, f64::NEG_INFINITY)), vec![0.1; dimension])
    };
    assert_noticed("support", [10.0, 2.75], |at| cut(1, at));
    assert_noticed("support", [10.0, 2.75], |at| cut(60, at));
    for coordinate in [0, 50, 99] {
        let tail = |by| resume(Slice::new(beyond(coordinate, 2.75, by)), vec![0.1; 100]);
        assert_noticed("log density", [0.0, -0.01], tail);
    }
    assert_noticed("log density", [0.0, -0.01], |by| {
        resume(Slice::new(beyond(2, 2.75, by)), vec![0.1; 3])
    });
    // The point cannot be told from what is recorded of it.
    assert_noticed("support", [10.0, 2.75], |at| {
        move |run: &Run, path: &Path| {
            let sampler = Slice::new(beyond(0, at, f64::NEG_INFINITY));
            let chains = run.prepare_with(&sampler, vec![0.1; 2], |x| x[0].exp())?;
            Ok(chains.sample_with_checkpoint(path)?.into_draws())
        }
    });
}

#[test]
fn another_conditional_proposal_or_matrix_is_noticed() {
    assert_noticed("moves differently", [0.5, 0.6], |chance| {
        resume(
            Gibbs::from_conditionals()
                .update(move |x: &mut bool, rng| *x = rng.random_bool(chance)),
            false,
        )
    });
    // The change has no effect at the start, where the block's coordinate is 0.
    assert_noticed("moves differently", [0.5, 0.6], |slope| {
        let exact =
            move |x: &mut Vec<f64>, rng: &mut ChainRng| x[0] = slope * x[1] + rng.random::<f64>();
        resume(
            Gibbs::from_conditionals().update(exact).block(
                |x| &mut x[1..],
                |x| normal(x),
                Slice::new,
            ),
            vec![0.0; 2],
        )
    });
    assert_noticed("moves differently", [1.0, 1.1], |reach: f64| {
        let nudge = move |x: &mut f64, rng: &mut ChainRng| *x += rng.random_range(-reach..reach);
        resume(MetropolisHastings::symmetric(|x: &f64| -x * x, nudge), 0.0)
    });
    assert_noticed("moves differently", [1.0, 1.1], |reach| resume(Uniform(reach), vec![0.0; 2]));
    assert_noticed("sampler", [0.4, 0.401], |back| {
        resume(MarkovChain::from_rows(array![[0.7, 0.3], [back, 1.0 - back]]).unwrap(), 0)
    });
}

#[test]
fn another_recorded_quantity_or_dimension_is_noticed() {
    let recording = |(factor, dimension): (f64, usize)| {
        move |run: &Run, path: &Path| {
            let sampler = Slice::new(move |x: &[f64]| normal(&x[..dimension]));
            let chains = run.prepare_with(&sampler, vec![0.0; dimension], |x| factor * x[0])?;
            Ok(chains.sample_with_checkpoint(path)?.into_draws())
        }
    };
    assert_noticed("quantity", [(1.0, 2), (100.0, 2)], recording);
    assert_noticed("start", [(1.0, 2), (1.0, 3)], recording);
}

#[test]
fn another_block_or_unrecorded_part_of_the_start_is_noticed() {
    let block = |(from, to): (usize, usize)| {
        let sweep = Gibbs::from_conditionals().block(
            move |x: &mut Vec<f64>| &mut x[from..to],
            |x| normal(x),
            Slice::new,
        );
        resume(sweep, vec![0.5; 4])
    };
    assert_noticed("block=3", [(1, 3), (1, 4)], block);
    assert_noticed("log density", [(1, 3), (2, 4)], block);
    assert_noticed("start", [0.1, 0.9], |chance| {
        move |run: &Run, path: &Path| {
            let sweep = Gibbs::from_conditionals()
                .update(|(chance, x): &mut (f64, bool), rng| *x = rng.random_bool(*chance));
            let chains = run.prepare_with(&sweep, (chance, false), |point| point.1)?;
            Ok(chains.sample_with_checkpoint(path)?.into_draws())
        }
    });
}

#[test]
fn another_sampler_or_setting_is_noticed() {
    let start = || vec![0.5, 0.25];
    assert_noticed("steps=50", [5, 50], |steps| resume(Hmc::new(SLOPED).steps(steps), start()));
    assert_noticed("acceptance", [0.8, 0.9], |rate| {
        resume(Nuts::new(SLOPED).acceptance(rate), start())
    });
    assert_noticed("reach", [10.0, 20.0], |reach| {
        resume(ParallelTempering::new(QUARTIC).reach(reach), start())
    });
    assert_noticed("random_scan", [false, true], |is_random| {
        resume(
            if is_random { Gibbs::new(QUARTIC).random_scan() } else { Gibbs::new(QUARTIC) },
            start(),
        )
    });
    assert_noticed("constraints", [5.0, 6.0], |upper| {
        resume(Constrained::new(Constraints::new().below(2, upper), QUARTIC, Auto::new), start())
    });
    let ((_folder, path), run) = (scratch(), Run::new().draws(20).seed(1));
    saved(&run, &Nuts::new(SLOPED), &path).unwrap();
    assert_refused(&path, "hmc", || saved(&run, &Hmc::new(SLOPED), &path));
    assert_refused(&path, "sampler", || saved(&run, &Auto::with_gradient(SLOPED), &path));
}

#[test]
fn another_model_is_noticed_in_the_files_of_other_builds() {
    let run = Run::new().chains(2).warmup(150).draws(40).seed(1);
    let steeper: Density = |x| 1.001 * quartic(x);
    let bounds = || Constraints::new().positive(1).interval(1, -1.0, 2.0);
    for version in ["v1", "v2"] {
        let refuse = |case: &str, words, resume: Resume<'_>| {
            let (_folder, path) = copy_of(&format!("{version}-{case}.bin"));
            assert_refused(&path, words, || resume(&run, &path));
        };
        let start = || vec![0.5, 0.25];
        refuse("walk", "log density", &resume(RandomWalkMH::new(steeper), start()));
        refuse("auto", "log density", &resume(Auto::new(steeper), start()));
        refuse("slice", "log density", &resume(Slice::new(steeper), start()));
        refuse("tempering", "log density", &resume(ParallelTempering::new(steeper), start()));
        refuse(
            "constrained",
            "log density",
            &resume(Constrained::new(bounds(), steeper, Auto::new), start()),
        );
        refuse("wrapper", "log density", &resume(Counting(RandomWalkMH::new(steeper)), start()));
        refuse("wrapped-quantities", "log density", &first_of_wrapped(steeper));
        let sweep =
            Gibbs::new(steeper).block(|x: &mut Vec<f64>| &mut x[1..], |x| quartic(x), Slice::new);
        refuse("gibbs", "log density", &resume(sweep, start()));
        let higher: Gradient = |x, gradient| sloped(x, gradient) + 1.0;
        refuse("gradient", "log density", &resume(Auto::with_gradient(higher), start()));

        // Only the lowest draw is cut off.
        let (_folder, path) = copy_of(&format!("{version}-slice.bin"));
        let lowest = Draws::read_checkpoint(path).unwrap().quantile("x[1]", 0.0).unwrap();
        let cut = |x: &[f64]| if x[1] > lowest { quartic(x) } else { f64::NEG_INFINITY };
        refuse("slice", "support", &resume(Slice::new(cut), start()));
    }
    let (_folder, path) = copy_of("v2-gibbs-mixed.bin");
    let fair =
        Gibbs::from_conditionals().update(|point: &mut Mixture, rng| point.right = rng.random());
    let fair =
        fair.block_with_gradient(|point| &mut point.level[..], Mixture::joint, Auto::with_gradient);
    assert_refused(&path, "moves differently", || {
        resume(fair.random_scan(), Mixture::start())(&run, &path)
    });
}

#[test]
fn rounding_and_a_conditionals_own_randomness_are_no_other_model() -> Result<()> {
    let run = Run::new().warmup(50).draws(50).seed(1);
    let [(_a, path), (_b, other), (_c, third)] = [(); 3].map(|()| scratch());
    for (draws, factor) in [(50, 1.0), (100, 1.0 + 1e-13)] {
        let density = move |x: &[f64]| factor * (quartic(x) - 1e6);
        saved(&run.clone().draws(draws), &Auto::new(density), &path)?;
        let logistic = move |x: &mut Vec<f64>, rng: &mut ChainRng| {
            (x[0], x[1]) = (factor * 3.9 * x[0] * (1.0 - x[0]), rng.random());
        };
        // The map is chaotic, so a replay magnifies its rounding.
        saved(&run.clone().draws(draws), &Gibbs::from_conditionals().update(logistic), &other)?;
    }
    let calls = AtomicUsize::new(0);
    let counting = |x: &mut Vec<f64>, rng: &mut ChainRng| {
        *x = vec![calls.fetch_add(1, Relaxed) as f64, rng.random()]
    };
    for draws in [50, 100] {
        saved(&run.clone().draws(draws), &Gibbs::from_conditionals().update(counting), &third)?;
    }
    Ok(())
}

#[test]
fn the_order_of_a_hash_table_is_no_other_model() -> Result<()> {
    type Point = std::collections::HashMap<u8, f64>;
    let sweep = Gibbs::from_conditionals()
        .update(|x: &mut Point, rng| x.values_mut().for_each(|x| *x = rng.random()));
    let ((_folder, path), run) = (scratch(), Run::new().warmup(0).draws(5).seed(1));
    // Each of four replays is wrongly refused once in 2²¹ times.
    (0..10).try_for_each(|_| {
        let chains = run.prepare_with(&sweep, Point::from([(0, 0.25), (1, 0.5)]), |x| x[&0])?;
        chains.sample_with_checkpoint(&path).map(drop)
    })
}

/// Its density is an estimate, which is 0 half of the time away from the start.
struct PseudoMarginal;

impl Sampler for PseudoMarginal {
    type Point = f64;
    type State = f64;

    fn start(&self, x: f64, rng: &mut ChainRng, report: &mut Report) -> Result<f64> {
        let estimate = if rng.random() || x == 0.0 { 0.0 } else { f64::NEG_INFINITY };
        report.evaluate_start(&|_: &f64| estimate, &x).map(|_| x)
    }

    fn step(&self, x: &mut f64, rng: &mut ChainRng, _: &mut Report) -> Result<()> {
        *x = rng.random();
        Ok(())
    }

    fn point<'a>(&self, x: &'a f64) -> &'a f64 {
        x
    }
}

#[test]
fn a_start_that_may_fail_by_chance_is_no_other_model() -> Result<()> {
    let ((_folder, path), run) = (scratch(), Run::new().warmup(10).seed(1));
    resume(PseudoMarginal, 0.0)(&run.clone().draws(50), &path)?;
    let run = run.draws(100);
    assert_eq!(resume(PseudoMarginal, 0.0)(&run, &path)?, run.sample(&PseudoMarginal, 0.0)?);
    Ok(())
}

//! Saving a run and resuming it.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use ergodic::prelude::*;
use ergodic::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};

/// Only sums and products, so that its values are the same on every processor.
fn quartic(x: &[f64]) -> f64 {
    -x.iter().map(|x| x * x * x * x + x * x).sum::<f64>() + x[0] * x[1]
}

fn sloped(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.iter_mut().zip(x).for_each(|(g, x)| *g = -4.0 * x * x * x - 2.0 * x);
    (gradient[0], gradient[1]) = (gradient[0] + x[1], gradient[1] + x[0]);
    quartic(x)
}

type Density = fn(&[f64]) -> f64;
type Gradient = fn(&[f64], &mut [f64]) -> f64;

fn walk() -> RandomWalkMH<Density> {
    RandomWalkMH::new(quartic)
}

fn saved<S>(run: &Run, sampler: &S, path: &Path) -> Result<Draws>
where
    S: Sampler<Point = Vec<f64>, State: Send + Serialize + DeserializeOwned> + Sync,
{
    Ok(run.prepare(sampler, vec![0.5, 0.25])?.sample_with_checkpoint(path)?.into_draws())
}

/// Stops the run every few steps, in warm-up too, and resumes it on another number of threads.
#[track_caller]
fn assert_resumes<S>(sampler: &S)
where
    S: Sampler<Point = Vec<f64>, State: Send + Serialize + DeserializeOwned> + Sync,
{
    let folder = tempfile::tempdir().unwrap();
    let run = Run::new().chains(2).warmup(90).draws(12).seed(1);
    let mut attempts = (1..2_000_u64).map(|attempt| {
        let limit = Duration::from_micros(200 * attempt);
        let brief = run
            .clone()
            .threads(1 + attempt as usize % 2)
            .checkpoint_every(Duration::ZERO)
            .time_limit(limit);
        saved(&brief, sampler, &folder.path().join("run"))
    });
    let resumed = attempts.find(|outcome| !matches!(outcome, Err(Error::Interrupted { .. })));
    assert_eq!(resumed.unwrap().unwrap(), run.sample(sampler, vec![0.5, 0.25]).unwrap());
    let longer = run.draws(30);
    assert_eq!(
        saved(&longer, sampler, &folder.path().join("run")).unwrap(),
        longer.sample(sampler, vec![0.5, 0.25]).unwrap()
    );
}

#[test]
fn every_sampler_resumes_to_the_same_draws() {
    assert_resumes(&walk());
    assert_resumes(&Auto::new(quartic as Density));
    assert_resumes(&Constrained::new(
        Constraints::new().positive(2),
        sloped as Gradient,
        Auto::with_gradient,
    ));
    assert_resumes(&ParallelTempering::new(quartic as Density));
    let sweep = Gibbs::new(quartic as Density).block(
        |x: &mut Vec<f64>| &mut x[1..],
        |x| quartic(x),
        Slice::new,
    );
    assert_resumes(&sweep.random_scan());
}

const CHILD: &str = "ERGODIC_TEST_CHECKPOINT";

/// It has no set length, so it is judged, extended and thinned on the way.
fn slow_run() -> (Run, RandomWalkMH<Density>) {
    (Run::new().seed(1).checkpoint_every(Duration::from_millis(1)), walk().step_size(0.03))
}

#[test]
fn a_process_that_is_killed_at_any_moment_resumes() {
    let (run, sampler) = slow_run();
    if let Some(path) = std::env::var_os(CHILD) {
        return drop(saved(&run, &sampler, path.as_ref()).unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, mut kills) = (folder.path().join("run"), 0);
    for wait in (0..).map(|attempt| Duration::from_micros(700 * attempt)) {
        let mut child = Command::new(std::env::current_exe().unwrap());
        let mut child = child
            .arg("a_process_that_is_killed")
            .env(CHILD, &path)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(wait);
        child.kill().unwrap();
        let status = child.wait().unwrap();
        assert_ne!(status.code(), Some(101), "the child could not resume");
        if status.success() {
            break;
        }
        kills += usize::from(path.exists());
    }
    let whole = run.sample(&sampler, vec![0.5, 0.25]).unwrap();
    assert!(kills >= 3 && whole.thin() > 1, "{kills} kills, thinning {}", whole.thin());
    let no_step = run.progress(|_| ControlFlow::Break(()));
    assert_eq!(saved(&no_step, &sampler, &path).unwrap(), whole);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a draft was left behind");
}

#[test]
fn a_damaged_or_foreign_file_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (path, run) = (folder.path().join("run"), Run::new().chains(2).warmup(10).draws(3).seed(1));
    saved(&run, &walk(), &path).unwrap();
    let good = fs::read(&path).unwrap();
    for place in (0..good.len()).step_by(7) {
        let mut altered = good.clone();
        altered[place] ^= 4;
        for bad in [&good[..place], &altered] {
            fs::write(&path, bad).unwrap();
            assert!(
                matches!(saved(&run, &walk(), &path), Err(Error::BadCheckpoint { .. })),
                "{place}"
            );
            assert_eq!(fs::read(&path).unwrap(), bad);
        }
    }

    fs::write(&path, &good).unwrap();
    let with = |change: fn(Run) -> Run| saved(&change(run.clone()), &walk(), &path);
    let outcomes = [
        with(|run| run.seed(2)),
        with(|run| run.chains(3)),
        with(|run| run.warmup(11)),
        with(|run| run.thin(2)),
        with(|run| run.draws(2)),
        with(|run| run.names(["a", "b"])),
        run.prepare(&walk(), vec![0.5, 0.5])
            .unwrap()
            .sample_with_checkpoint(&path)
            .map(|run| run.into_draws()),
        saved(&run, &walk().step_size(1.0), &path),
        saved(&run, &RandomWalkMH::new((|x| 1.001 * quartic(x)) as Density), &path),
        saved(&run, &Auto::new(quartic as Density), &path),
    ];
    for (index, outcome) in outcomes.into_iter().enumerate() {
        assert!(matches!(outcome, Err(Error::Mismatch { .. })), "{index}: {outcome:?}");
    }
    assert_eq!(fs::read(&path).unwrap(), good);
    assert!(matches!(saved(&run, &walk(), &folder.path().join("no/run")), Err(Error::Io { .. })));
}

/// The files hold 20 draws of each kind of sampler, as format version 1 stored them.
#[test]
fn stored_checkpoints_still_open_and_go_on() {
    fn check<S>(name: &str, sampler: &S)
    where
        S: Sampler<Point = Vec<f64>, State: Send + Serialize + DeserializeOwned> + Sync,
    {
        let (folder, run) =
            (tempfile::tempdir().unwrap(), Run::new().chains(2).warmup(150).draws(20).seed(1));
        let stored = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/fixtures/checkpoints/v1-{name}.bin"));
        let path = folder.path().join("run");
        fs::copy(stored, &path).unwrap();
        let old = saved(&run.clone().progress(|_| ControlFlow::Break(())), sampler, &path).unwrap();
        let longer = saved(&run.draws(40), sampler, &path).unwrap();
        assert_eq!(longer.view().slice(ndarray::s![.., ..20, ..]), old.view(), "{name}");
        assert_ne!(longer.view()[[0, 39, 0]], old.view()[[0, 19, 0]], "{name}");
    }
    check("walk", &walk());
    check("auto", &Auto::new(quartic as Density));
    check("gradient", &Auto::with_gradient(sloped as Gradient));
    check(
        "gibbs",
        &Gibbs::new(quartic as Density).block(
            |x: &mut Vec<f64>| &mut x[1..],
            |x| quartic(x),
            Slice::new,
        ),
    );
    check("tempering", &ParallelTempering::new(quartic as Density));
}

#[test]
fn draws_are_checked_when_they_are_read() {
    let draws = Run::new()
        .draws(5)
        .seed(1)
        .sample(&Auto::with_gradient(sloped as Gradient), vec![0.5, 0.25])
        .unwrap();
    let text = serde_json::to_string(&draws).unwrap();
    assert_eq!(serde_json::from_str::<Draws>(&text).unwrap(), draws);
    for wrong in ["\"draws\":4", "\"draws\":18446744073709551615"] {
        assert!(serde_json::from_str::<Draws>(&text.replace("\"draws\":5", wrong)).is_err());
    }
}

#[test]
fn extreme_settings_are_refused_at_once_or_work() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    let vast = Run::new().warmup(usize::MAX).draws(1 << 50);
    assert!(matches!(saved(&vast, &walk(), &path), Err(Error::TooLarge { .. })));
    assert!(!path.exists());
    let run = Run::new().draws(50).seed(1);
    let seldom = saved(&run.clone().checkpoint_every(Duration::MAX), &walk(), &path);
    assert_eq!(seldom.unwrap(), run.sample(&walk(), vec![0.5, 0.25]).unwrap());
}

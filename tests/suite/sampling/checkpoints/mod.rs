//! Saving a run and resuming it.

mod cases;
mod other_models;
mod stored;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use ergodic::prelude::*;
use ergodic::{Error, Result};
use serde::{Deserialize, Serialize};

use self::cases::*;

fn walk() -> RandomWalkMH<Density> {
    RandomWalkMH::new(quartic)
}

fn saved<S: Storable<Point = Vec<f64>>>(run: &Run, sampler: &S, path: &Path) -> Result<Draws> {
    Ok(run.prepare(sampler, vec![0.5, 0.25])?.sample_with_checkpoint(path)?.into_draws())
}

/// A path in a new folder, which lasts as long as the first value.
fn scratch() -> (tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    (folder, path)
}

/// Stops each run many times, in warm-up too, and resumes it on another number of threads.
#[test]
fn every_sampler_resumes_to_the_same_draws() {
    for_each(|name, run, resume| {
        let ((_folder, path), (_other, whole)) = (scratch(), scratch());
        let run = if name == "low-rank" { run } else { run.warmup(60).draws(12) };
        let mut attempts = (1..).map(|attempt| {
            // Saving every step is slow, so the first few attempts end early.
            let every = if attempt <= 20 { Duration::ZERO } else { Duration::MAX };
            let limit = Duration::from_micros(20 * attempt * attempt);
            let brief = run.clone().threads(1 + attempt as usize % 2).checkpoint_every(every);
            resume(&brief.time_limit(limit), &path)
        });
        let resumed = attempts.find(|outcome| !matches!(outcome, Err(Error::Interrupted { .. })));
        let resumed = resumed.unwrap().unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(resumed, resume(&run, &whole).unwrap(), "{name}");
        assert_eq!(Draws::read_checkpoint(&path).unwrap(), resumed, "{name}");
        fs::remove_file(&whole).unwrap();
        let longer = run.draws(30);
        assert_eq!(resume(&longer, &path).unwrap(), resume(&longer, &whole).unwrap(), "{name}");
    });
}

/// The failure leaves the file at a known step, whatever the speed of the machine.
#[test]
fn a_run_that_fails_at_any_stage_resumes_to_the_draws_of_a_plain_run() {
    let run = Run::new().chains(2).warmup(40).draws(15).seed(1).threads(1);
    let whole = run.sample(&Nuts::new(SLOPED), vec![0.5, 0.25]).unwrap();
    let ((_folder, path), left) = (scratch(), AtomicUsize::new(0));
    let tiring = Nuts::new(Fallible(|x: &[f64], gradient: &mut [f64]| {
        left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1))
            .map(|_| sloped(x, gradient))
            .or(Err("tired"))
    }));
    let mut stages = std::collections::BTreeSet::new();
    let resumed = (40..).find_map(|allowance| {
        left.store(allowance, Relaxed);
        let outcome = saved(&run.clone().checkpoint_every(Duration::ZERO), &tiring, &path);
        assert!(matches!(outcome, Ok(_) | Err(Error::DensityFailed { .. })), "{outcome:?}");
        stages.insert(Draws::read_checkpoint(&path).map_or(0, |draws| draws.view().dim().1));
        outcome.ok()
    });
    assert!(stages.contains(&0) && stages.len() >= 3, "{stages:?}");
    assert_eq!(resumed.unwrap(), whole);
}

const CHILD: &str = "ERGODIC_TEST_CHECKPOINT";

#[test]
fn a_process_that_is_killed_at_any_moment_resumes() {
    // It has no set length, so it is judged, extended and thinned on the way.
    let (run, sampler) =
        (Run::new().seed(1).checkpoint_every(Duration::from_millis(1)), walk().step_size(0.03));
    if let Some(path) = std::env::var_os(CHILD) {
        return drop(saved(&run, &sampler, path.as_ref()).unwrap());
    }
    let ((folder, path), mut kills) = (scratch(), 0);
    for wait in (0..).map(|attempt| Duration::from_micros(700 * attempt)) {
        let (before, mut child) =
            (fs::read(&path).ok(), Command::new(std::env::current_exe().unwrap()));
        let child = child.arg("a_process_that_is_killed").env(CHILD, &path).stdout(Stdio::null());
        let mut child = child.spawn().unwrap();
        // The wait begins at the child's first new save, so a fast machine kills it as often as a slow one.
        while fs::read(&path).ok() == before && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        std::thread::sleep(wait);
        child.kill().unwrap();
        let status = child.wait().unwrap();
        assert_ne!(status.code(), Some(101), "the child could not resume");
        if status.success() {
            break;
        }
        kills += 1;
    }
    let whole = run.sample(&sampler, vec![0.5, 0.25]).unwrap();
    assert!(kills >= 3 && whole.thin() > 1, "{kills} kills, thinning {}", whole.thin());
    assert_eq!(Draws::read_checkpoint(&path).unwrap(), whole);
    assert_eq!(saved(&run, &sampler, &path).unwrap(), whole);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a draft or a lock was left behind");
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
            assert!(matches!(Draws::read_checkpoint(&path), Err(Error::BadCheckpoint { .. })));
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

#[test]
fn an_extension_is_saved_unless_another_run_has_taken_the_file() -> Result<()> {
    let ((_folder, path), run, sampler) = (scratch(), Run::new().draws(50).seed(1), walk());
    let mut open = run.prepare(&sampler, vec![0.5, 0.25])?.sample_with_checkpoint(&path)?;
    open.extend(70)?;
    assert_eq!(
        Draws::read_checkpoint(&path)?,
        run.clone().draws(120).sample(&sampler, vec![0.5, 0.25])?
    );

    let longer = saved(&run.draws(500), &sampler, &path)?;
    assert!(matches!(open.extend(1), Err(Error::CheckpointInUse { .. })));
    assert_eq!((Draws::read_checkpoint(&path)?, open.draws().view().dim().1), (longer, 120));
    Ok(())
}

#[test]
fn a_program_that_extends_its_run_can_be_run_again() -> Result<()> {
    let sampler = Nuts::new(SLOPED);
    for run in [Run::new().draws(50).seed(1), Run::new().seed(1)] {
        let program = |path: &Path, extensions: &[usize]| {
            let mut open = run.prepare(&sampler, vec![0.5, 0.25])?.sample_with_checkpoint(path)?;
            let mut seen = vec![open.draws().clone()];
            for &more in extensions {
                open.extend(more)?;
                seen.push(open.draws().clone());
            }
            seen.push(open.into_draws());
            Result::<_>::Ok(seen)
        };
        let [(_a, path), (_b, whole)] = [(); 2].map(|()| scratch());
        let first = program(&path, &[20, 30])?;
        assert_eq!(program(&path, &[20, 30])?, first);
        assert_eq!(program(&path, &[20])?[2], first[1]);
        assert_eq!(program(&path, &[20, 3_000])?, program(&whole, &[20, 3_000])?);
    }
    Ok(())
}

/// A density that does something else once, in mid sampling.
fn interrupted_by(event: impl Fn() + Sync) -> impl Storable<Point = Vec<f64>> {
    let calls = AtomicUsize::new(0);
    let density = move |x: &[f64]| {
        if calls.fetch_add(1, Relaxed) == 100 {
            event();
        }
        quartic(x)
    };
    RandomWalkMH::new(density).step_size(1.0)
}

#[test]
fn a_second_run_on_a_file_in_use_is_refused() -> Result<()> {
    let ((_folder, path), run) = (scratch(), Run::new().warmup(0).draws(100).seed(1));
    let (second, plain) = (std::sync::OnceLock::new(), walk().step_size(1.0));
    let first = interrupted_by(|| _ = second.set(saved(&run.clone().draws(10), &plain, &path)));
    assert_eq!(saved(&run, &first, &path)?, Draws::read_checkpoint(&path)?);
    assert!(matches!(second.get(), Some(Err(Error::CheckpointInUse { .. }))), "{second:?}");
    Ok(())
}

#[test]
fn a_save_that_fails_loses_no_draw() -> Result<()> {
    let ((folder, path), run) = (scratch(), Run::new().warmup(0).draws(30).seed(1));
    let whole = run.sample(&walk().step_size(1.0), vec![0.5, 0.25])?;
    let error =
        saved(&run, &interrupted_by(|| fs::remove_dir_all(&folder).unwrap()), &path).unwrap_err();
    assert!(matches!(error, Error::NotSaved { .. }), "{error}");
    assert_eq!(error.into_draws().unwrap(), whole);

    fs::create_dir(&folder)?;
    let sampler = walk().step_size(1.0);
    let mut open =
        run.draws(10).prepare(&sampler, vec![0.5, 0.25])?.sample_with_checkpoint(&path)?;
    fs::remove_dir_all(&folder)?;
    assert_eq!(open.extend(20).unwrap_err().into_draws().unwrap(), whole);
    fs::create_dir(&folder)?;
    open.extend(0)?;
    assert_eq!(Draws::read_checkpoint(&path)?, whole);
    Ok(())
}

/// So a disk that is full or read-only does not matter.
#[test]
fn a_finished_run_writes_nothing() -> Result<()> {
    for run in [Run::new().draws(50).seed(1), Run::new().seed(1)] {
        let (_folder, path) = scratch();
        let whole = saved(&run, &walk(), &path)?;
        fs::File::options().write(true).open(&path)?.set_modified(std::time::UNIX_EPOCH)?;
        assert_eq!(saved(&run, &walk(), &path)?, whole);
        assert_eq!(fs::metadata(&path)?.modified()?, std::time::UNIX_EPOCH);
    }
    Ok(())
}

#[test]
fn a_deeply_nested_point_resumes_or_is_refused_before_any_work() {
    #[derive(Clone, Debug, Serialize, Deserialize)]
    enum Tree {
        Leaf(f64),
        Branch(Vec<Tree>),
    }
    fn leaf(tree: &mut Tree) -> &mut f64 {
        match tree {
            Tree::Leaf(value) => value,
            Tree::Branch(branches) => leaf(&mut branches[0]),
        }
    }
    let sweep =
        Gibbs::from_conditionals().update(|tree, rng| *leaf(tree) = rand::RngExt::random(rng));
    let sample = |depth, draws, path: &Path| {
        let start = (0..depth).fold(Tree::Leaf(0.0), |tree, _| Tree::Branch(vec![tree]));
        let run = Run::new().warmup(0).draws(draws).seed(1);
        let chains = run.prepare_with(&sweep, start, |tree| *leaf(&mut tree.clone()))?;
        chains.sample_with_checkpoint(path).map(|run| run.into_draws())
    };
    let [(_a, resumed), (_b, whole), (_c, refused)] = [(); 3].map(|()| scratch());
    sample(130, 5, &resumed).unwrap();
    assert_eq!(sample(130, 10, &resumed).unwrap(), sample(130, 10, &whole).unwrap());
    let error = sample(300, 5, &refused).unwrap_err();
    assert!(
        error.to_string().contains("nested more than 512 levels") && !refused.exists(),
        "{error}"
    );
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

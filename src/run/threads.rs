//! Gives each of some jobs a thread.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{panic, thread};

use crate::error::{Error, Result};

/// Behind a pointer, so that the code that starts threads is compiled once and not for each sampler.
type Job<'a> = Box<dyn FnOnce(&AtomicBool) -> Result<()> + Send + 'a>;

/// Runs `work` on each of `parts`, the first on the caller's own thread. One that fails or panics
/// raises the flag that tells the others to halt, and the panic goes on in the caller.
pub(super) fn on_threads<Part: Send>(
    parts: impl Iterator<Item = Part>,
    work: impl Fn(Part, &AtomicBool) -> Result<()> + Sync,
) -> Result<()> {
    let (work, mut jobs) = (&work, Vec::<Job<'_>>::new());
    for part in parts {
        jobs.push(Box::new(move |halt| work(part, halt)));
    }
    run(jobs)
}

fn run(jobs: Vec<Job<'_>>) -> Result<()> {
    let (halt, mut jobs) = (AtomicBool::new(false), jobs.into_iter());
    let watched = |job: Job<'_>| {
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| job(&halt)));
        if !matches!(outcome, Ok(Ok(()))) {
            halt.store(true, Relaxed);
        }
        outcome
    };
    let outcomes = thread::scope(|scope| {
        let own = jobs.next();
        let others = jobs
            .map(|job| thread::Builder::new().spawn_scoped(scope, || watched(job)))
            .collect::<std::io::Result<Vec<_>>>()
            .inspect_err(|_| halt.store(true, Relaxed))
            .map_err(|source| Error::NoThread { source })?;
        let joined = others.into_iter().map(|thread| thread.join().and_then(|outcome| outcome));
        Ok::<_, Error>(
            own.map(&watched).into_iter().chain(joined).collect::<thread::Result<Vec<_>>>(),
        )
    })?;
    outcomes.unwrap_or_else(|payload| panic::resume_unwind(payload)).into_iter().collect()
}

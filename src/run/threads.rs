//! Runs some jobs side by side.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, RwLock};
use std::{panic, thread};

use crate::error::{Error, Result};

/// Behind a pointer, so that the code that starts threads is compiled once and not for each sampler.
type Job<'a> = Box<dyn FnOnce(&AtomicBool) -> Result<()> + Send + 'a>;

/// Whether the caller is one of rayon's workers. Jobs then run on its pool, and may have to queue.
pub(super) fn is_inside_rayon() -> bool {
    rayon::current_thread_index().is_some()
}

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
    let halt = &AtomicBool::new(false);
    let mut outcomes: Vec<thread::Result<Result<()>>> = jobs.iter().map(|_| Ok(Ok(()))).collect();
    let mut tasks = jobs.into_iter().zip(&mut outcomes).map(|(job, outcome)| {
        move || {
            *outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| job(halt)));
            halt.fetch_or(!matches!(outcome, Ok(Ok(()))), Relaxed);
        }
    });
    let Some(own) = tasks.next() else { return Ok(()) };
    if is_inside_rayon() {
        // A worker that slept on a thread of ours could not serve a density that uses rayon, and once
        // all of them slept nothing would. So idle workers help, and this one takes the rest.
        let (helpers, queue, helping) = (tasks.len(), Mutex::new(tasks), RwLock::new(()));
        let next = || queue.lock().ok()?.next();
        let take_all = || std::iter::from_fn(next).for_each(|task| task());
        rayon::in_place_scope(|scope| {
            (0..helpers)
                .for_each(|_| scope.spawn(|_| _ = helping.try_read().map(|_held| take_all())));
            own();
            take_all();
            // Waiting in the scope could take up another long job, and so miss the time limit.
            drop(helping.write());
        });
    } else {
        // Threads of our own leave the pool free for the density, and for the program's other runs.
        thread::scope(|scope| {
            let spawned: Result<Vec<_>> = tasks.map(|task| spawn(scope, task)).collect();
            let others = spawned.inspect_err(|_| halt.store(true, Relaxed))?;
            own();
            // Unlike the scope, this waits until they are gone, so the next ones reuse their memory.
            others.into_iter().for_each(|thread| _ = thread.join());
            Result::<()>::Ok(())
        })?;
    }
    let outcomes = outcomes.into_iter().collect::<thread::Result<Vec<_>>>();
    outcomes.unwrap_or_else(|payload| panic::resume_unwind(payload)).into_iter().collect()
}

pub(super) fn spawn<'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    task: impl FnOnce() + Send + 'scope,
) -> Result<thread::ScopedJoinHandle<'scope, ()>> {
    let spawned = thread::Builder::new().spawn_scoped(scope, task);
    spawned.map_err(|source| Error::NoThread { source })
}

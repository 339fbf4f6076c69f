//! Reports a run's progress and stops it, without making its threads wait for each other.
//!
//! A timer thread rings an [`Alarm`] when a report or the time limit is due. The chains poll it at
//! each step and evaluation, so they never read a clock, however fast or slow the density is.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{fmt, thread};

use super::threads;
use crate::error::Result;
use crate::support::monitor::{Alarm, Monitor, Stop};

/// Often enough for a progress bar to move smoothly.
const REPORT_EVERY: Duration = Duration::from_millis(100);

/// How far a run has come. See [`Run::progress`](super::Run::progress).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What the chains are doing.
    pub stage: Stage,
    /// The steps that a chain has taken in this stage, on average.
    pub steps: usize,
    /// The steps at which the stage ends or, if the run has no set length, is next judged. `None` for
    /// a warm-up that ends itself.
    pub expected: Option<usize>,
    /// The time since the call that is sampling began.
    pub elapsed: Duration,
}

/// A part of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// The chains are tuning.
    Warmup,
    /// Their draws are being kept.
    Sampling,
    /// The run is over, for whatever reason. The callback's answer is ignored.
    Ended,
}

type Callback = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

/// The settings that can stop a run.
#[derive(Clone, Default)]
pub(super) struct Control {
    pub time_limit: Option<Duration>,
    /// The part of it that starting the chains has taken.
    pub spent: Duration,
    #[cfg(feature = "serde")]
    pub checkpoint_every: Option<Duration>,
    pub callbacks: Vec<Arc<Callback>>,
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control").field("time_limit", &self.time_limit).finish_non_exhaustive()
    }
}

/// The clock and the callbacks of one call that samples.
pub(super) struct Tracker {
    board: Arc<Board>,
    /// `None` if nothing can stop the run.
    pub alarm: Option<Arc<Alarm>>,
}

/// What the threads of a run share.
struct Board {
    monitor: Monitor,
    callbacks: Vec<Arc<Callback>>,
    status: Mutex<Status>,
    /// The steps of each thread's chains since the status was set.
    counters: Vec<Counter>,
}

struct Status {
    progress: Progress,
    chains: usize,
    /// `None` until the chains have begun.
    last_report: Option<Duration>,
    is_new_stage: bool,
}

#[derive(Default)]
#[repr(align(128))] // Counters of different threads must not share a cache line.
struct Counter(AtomicUsize);

impl Tracker {
    /// Does `work` on up to so many `threads`, with the time already `spent` taken off the limit.
    pub fn during<T>(
        control: &Control,
        threads: usize,
        spent: Duration,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let tracker = Self::new(control, threads, spent);
        let Some(alarm) = &tracker.alarm else { return work(&tracker) };
        thread::scope(|scope| {
            // Dropping the sender, also in a panic, wakes the timer and ends it.
            let ((_running, ended), tracker) = (mpsc::channel::<()>(), &tracker);
            threads::spawn(scope, move || {
                let mut pause = Duration::ZERO;
                while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let left = tracker.time_left().filter(|left| !left.is_zero());
                    pause = left.map_or(REPORT_EVERY, |left| left.min(REPORT_EVERY));
                    alarm.ring();
                }
            })?;
            work(tracker)
        })
    }

    fn new(control: &Control, threads: usize, spent: Duration) -> Self {
        let progress =
            Progress { stage: Stage::Warmup, steps: 0, expected: None, elapsed: Duration::ZERO };
        let board = Arc::new(Board {
            monitor: Monitor::new(control.time_limit.map(|limit| limit.saturating_sub(spent))),
            callbacks: control.callbacks.clone(),
            status: Mutex::new(Status {
                progress,
                chains: 1,
                last_report: None,
                is_new_stage: false,
            }),
            counters: (0..threads).map(|_| Counter::default()).collect(),
        });
        let can_stop = control.time_limit.is_some() || !control.callbacks.is_empty();
        let shared = Arc::clone(&board);
        Self { board, alarm: can_stop.then(|| Arc::new(Alarm::new(move || shared.look()))) }
    }

    pub fn elapsed(&self) -> Duration {
        self.board.monitor.elapsed()
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.board.monitor.time_left()
    }

    /// Notes that `chains` are about to go on from `steps`, unless the run must stop.
    pub fn begin(
        &self,
        stage: Stage,
        chains: usize,
        steps: usize,
        expected: Option<usize>,
    ) -> Result<()> {
        let Some(alarm) = &self.alarm else { return Ok(()) };
        {
            let mut status = self.board.status.lock().unwrap_or_else(PoisonError::into_inner);
            status.is_new_stage = status.progress.stage != stage || status.last_report.is_none();
            status.progress = Progress { stage, steps, expected, ..status.progress };
            status.chains = chains;
        }
        self.board.counters.iter().for_each(|counter| counter.0.store(0, Relaxed));
        alarm.answer()
    }

    /// Fails if the run must stop.
    pub fn check(&self) -> Result<()> {
        self.alarm.as_deref().map_or(Ok(()), Alarm::poll)
    }

    /// Tells the callbacks that the run is over.
    pub fn end(&self) {
        let status = self.board.status.lock().unwrap_or_else(PoisonError::into_inner);
        let progress =
            Progress { stage: Stage::Ended, ..self.board.progress(&status, self.elapsed()) };
        self.board.callbacks.iter().for_each(|callback| _ = callback(progress));
    }

    /// For the `thread` that steps so many `chains`, until another raises `halt`.
    pub fn pulse<'a>(&'a self, thread: usize, chains: usize, halt: &'a AtomicBool) -> Pulse<'a> {
        let counter = &self.board.counters[thread].0;
        Pulse { alarm: self.alarm.as_deref(), halt, counter, chains, steps: 0 }
    }
}

impl Board {
    fn look(&self) -> Option<Stop> {
        self.monitor.look(|elapsed| {
            // The lock keeps two threads out of the callbacks. Waiting for it could deadlock on rayon.
            let Ok(mut status) = self.status.try_lock() else { return ControlFlow::Continue(()) };
            let waited = elapsed.saturating_sub(status.last_report.unwrap_or_default());
            if !std::mem::take(&mut status.is_new_stage) && waited < REPORT_EVERY / 2 {
                return ControlFlow::Continue(());
            }
            status.last_report = Some(elapsed);
            self.callbacks.iter().try_for_each(|callback| callback(self.progress(&status, elapsed)))
        })
    }

    fn progress(&self, status: &Status, elapsed: Duration) -> Progress {
        let steps: usize = self.counters.iter().map(|counter| counter.0.load(Relaxed)).sum();
        Progress {
            steps: status.progress.steps + steps / status.chains,
            elapsed,
            ..status.progress
        }
    }
}

/// One thread's count of its steps.
pub(super) struct Pulse<'a> {
    alarm: Option<&'a Alarm>,
    halt: &'a AtomicBool,
    counter: &'a AtomicUsize,
    chains: usize,
    steps: usize,
}

impl Pulse<'_> {
    /// Asked before each step. False if another thread has stopped the run, and an error if this does.
    #[inline]
    pub fn goes_on(&mut self) -> Result<bool> {
        if let Some(alarm) = self.alarm {
            self.counter.store(self.steps, Relaxed);
            self.steps += self.chains;
            alarm.poll()?;
        }
        Ok(!self.halt.load(Relaxed))
    }
}

//! Reports a run's progress and stops it, without making its threads wait for each other.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::support::monitor::Stop;

/// About how often each thread looks at the clock, and the callback hears of it.
const LOOK_EVERY: Duration = Duration::from_millis(2);
const REPORT_EVERY: Duration = Duration::from_millis(100);

/// The most steps between looks, in case they suddenly become slow.
const LONGEST_STRIDE: usize = 1 << 10;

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
    #[cfg(feature = "serde")]
    pub checkpoint_every: Option<Duration>,
    pub callbacks: Vec<Arc<Callback>>,
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control").field("time_limit", &self.time_limit).finish_non_exhaustive()
    }
}

/// The clock of one call that samples.
pub(super) struct Watch {
    control: Control,
    began: Instant,
    count: Mutex<Count>,
}

struct Count {
    /// As of the last `resume`.
    progress: Progress,
    chains: usize,
    /// The steps of all chains since then.
    steps: usize,
    next_report: Duration,
}

impl Watch {
    pub fn new(control: &Control) -> Self {
        let progress =
            Progress { stage: Stage::Warmup, steps: 0, expected: None, elapsed: Duration::ZERO };
        let count = Count { progress, chains: 1, steps: 0, next_report: Duration::ZERO };
        Self { control: control.clone(), began: Instant::now(), count: Mutex::new(count) }
    }

    #[cfg(feature = "serde")]
    pub fn time_left(&self) -> Option<Duration> {
        self.control.time_limit.map(|limit| limit.saturating_sub(self.began.elapsed()))
    }

    /// Notes that `chains` are about to go on from `steps`.
    pub fn resume(&mut self, stage: Stage, chains: usize, steps: usize, expected: Option<usize>) {
        let count = self.count.get_mut().unwrap_or_else(PoisonError::into_inner);
        if count.progress.stage != stage {
            count.next_report = Duration::ZERO;
        }
        count.progress = Progress { stage, steps, expected, ..count.progress };
        (count.chains, count.steps) = (chains, 0);
    }

    pub fn end(&self) {
        let progress =
            self.count.lock().unwrap_or_else(PoisonError::into_inner).at(self.began.elapsed());
        for callback in &self.control.callbacks {
            let _ = callback(Progress { stage: Stage::Ended, ..progress });
        }
    }

    /// For a thread that steps this many `chains`, until another raises `halt`.
    pub fn pulse<'a>(&'a self, chains: usize, halt: &'a AtomicBool) -> Pulse<'a> {
        let is_watched = self.control.time_limit.is_some() || !self.control.callbacks.is_empty();
        let left = if is_watched { 0 } else { usize::MAX };
        Pulse { watch: self, halt, chains, left, stride: 0, looked: Duration::ZERO }
    }

    fn look(&self, steps: usize, elapsed: Duration) -> Result<()> {
        let stopped = |reason| Err(Error::Interrupted { reason, draws: None });
        // The lock is held through the callbacks, so that no two threads are in them at once.
        let mut count = self.count.lock().unwrap_or_else(PoisonError::into_inner);
        count.steps += steps;
        if elapsed >= count.next_report {
            count.next_report = elapsed + REPORT_EVERY;
            if self.control.callbacks.iter().any(|callback| callback(count.at(elapsed)).is_break())
            {
                return stopped(Stop::Cancelled);
            }
        }
        if self.control.time_limit.is_some_and(|limit| elapsed >= limit) {
            stopped(Stop::TimeLimit)
        } else {
            Ok(())
        }
    }
}

impl Count {
    fn at(&self, elapsed: Duration) -> Progress {
        Progress { steps: self.progress.steps + self.steps / self.chains, elapsed, ..self.progress }
    }
}

/// One thread's count of steps to its next look at the clock.
pub(super) struct Pulse<'a> {
    watch: &'a Watch,
    halt: &'a AtomicBool,
    chains: usize,
    left: usize,
    stride: usize,
    looked: Duration,
}

impl Pulse<'_> {
    /// Asked before each step. False if another thread has stopped the run, and an error if this does.
    #[inline]
    pub fn goes_on(&mut self) -> Result<bool> {
        if self.left == 0 {
            self.look()?;
        }
        self.left -= 1;
        Ok(!self.halt.load(Relaxed))
    }

    #[cold]
    fn look(&mut self) -> Result<()> {
        let (now, steps) = (self.watch.began.elapsed(), self.stride * self.chains);
        let was_quick = now - std::mem::replace(&mut self.looked, now) < LOOK_EVERY;
        self.stride =
            if was_quick { 2 * self.stride } else { self.stride / 2 }.clamp(1, LONGEST_STRIDE);
        self.left = self.stride;
        self.watch.look(steps, now)
    }
}

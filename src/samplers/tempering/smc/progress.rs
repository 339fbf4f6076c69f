//! Reports how far the particles have come, and stops them.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::error::Result;
use crate::support::monitor::{Alarm, Monitor};
use crate::target::{DensityError, TargetDensity};

/// As often as a run of chains reports.
const REPORT_EVERY: Duration = Duration::from_millis(100);

/// How far sequential Monte Carlo has come. See [`Smc::progress`](super::Smc::progress).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SmcProgress {
    /// The power of the likelihood that the particles are moving at, from 0 to 1.
    pub beta: f64,
    /// The number of particles. When it grows, β has started again from 0.
    pub particles: usize,
    /// The time since sampling began.
    pub elapsed: Duration,
}

pub(super) type SmcCallback = dyn Fn(SmcProgress) -> ControlFlow<()> + Send + Sync;

/// The clock and the callbacks of one call.
pub(super) struct SmcWatch {
    /// The stage, and when the next report of it is due.
    status: Arc<Mutex<(SmcProgress, Duration)>>,
    /// `None` if nothing can stop the call.
    pub alarm: Option<Arc<Alarm>>,
}

impl SmcWatch {
    pub fn new(time_limit: Option<Duration>, callbacks: Vec<Arc<SmcCallback>>) -> Self {
        let progress = SmcProgress { beta: 0.0, particles: 0, elapsed: Duration::ZERO };
        let status = Arc::new(Mutex::new((progress, Duration::ZERO)));
        let can_stop = time_limit.is_some() || !callbacks.is_empty();
        let (monitor, shared) = (Monitor::new(time_limit), Arc::clone(&status));
        let ask = move |elapsed| {
            // The lock keeps two threads out of the callbacks. Waiting for it could deadlock on rayon.
            let Some(mut status) = shared.try_lock().ok().filter(|status| elapsed >= status.1)
            else {
                return ControlFlow::Continue(());
            };
            status.1 = elapsed + REPORT_EVERY;
            callbacks.iter().try_for_each(|callback| callback(SmcProgress { elapsed, ..status.0 }))
        };
        Self { status, alarm: can_stop.then(|| Arc::new(Alarm::new(move || monitor.look(&ask)))) }
    }

    /// Reports a new stage, and fails if the call must stop.
    pub fn begin(&self, beta: f64, particles: usize) -> Result<()> {
        *self.status.lock().unwrap_or_else(PoisonError::into_inner) =
            (SmcProgress { beta, particles, elapsed: Duration::ZERO }, Duration::ZERO);
        self.alarm.as_deref().map_or(Ok(()), Alarm::answer)
    }
}

/// A likelihood that rings the alarm, if there is one, so that the clock is read after each evaluation.
pub(super) struct Watched<'a, T>(pub &'a T, pub &'a SmcWatch);

impl<T: TargetDensity<[f64]>> TargetDensity<[f64]> for Watched<'_, T> {
    fn log_density(&self, point: &[f64]) -> f64 {
        self.0.log_density(point)
    }

    #[inline]
    fn try_log_density(&self, point: &[f64]) -> Result<f64, DensityError> {
        self.1.alarm.iter().for_each(|alarm| alarm.ring());
        self.0.try_log_density(point)
    }

    fn natural_point(&self, point: &[f64]) -> Option<Vec<f64>> {
        self.0.natural_point(point)
    }
}

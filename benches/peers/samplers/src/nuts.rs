//! nuts-rs, a chain at a time on this thread, with its default warm-up and no trace storage.

use std::cell::Cell;
use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;
use std::{error, fmt};

use ergodic::ndarray::Array3;
use ergodic::prelude::{ChainRng, Draws, GradientDensity};
use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, KineticEnergyKind,
    LogpError, LowRankNutsSettings, NutsSettings, Settings,
};

use crate::Result;
use crate::outcome::{CHAINS, Outcome, Task};

pub fn diagonal(task: &Task, seed: u64) -> Result<Outcome> {
    sample(&DiagNutsSettings::default(), task, seed)
}

pub fn low_rank(task: &Task, seed: u64) -> Result<Outcome> {
    sample(&LowRankNutsSettings::default(), task, seed)
}

/// Steps are capped at a quarter turn, as nuts-rs caps them where these dynamics are its default.
pub fn exact_normal(task: &Task, seed: u64) -> Result<Outcome> {
    let trajectory_kind = KineticEnergyKind::ExactNormal;
    let mut settings = NutsSettings { trajectory_kind, ..LowRankNutsSettings::default() };
    settings.adapt_options.step_size_settings.adapt_options.dual_average.max_step_size = FRAC_PI_2;
    sample(&settings, task, seed)
}

fn sample(settings: &impl Settings, task: &Task, seed: u64) -> Result<Outcome> {
    let (model, starts) = (&task.model, task.model.starts(CHAINS, seed));
    let run = || -> Result<_> {
        let (evaluations, mut rng) = (Cell::new(0), ChainRng::new(seed));
        let mut values = Vec::with_capacity(CHAINS * task.draws * model.dimension);
        for (index, start) in (0..).zip(&starts) {
            let math = math(model.dimension, |x, gradient| {
                evaluations.set(evaluations.get() + 1);
                model.log_density_and_gradient(x, gradient)
            });
            let mut chain = settings.new_chain(index, math, &mut rng)?;
            chain.set_position(start)?;
            for _ in 0..settings.hint_num_tune() {
                chain.draw()?;
            }
            for _ in 0..task.draws {
                values.extend_from_slice(&chain.draw()?.0);
            }
        }
        Ok((values, evaluations.get()))
    };
    let ((values, evaluations), seconds) = match task.time(run) {
        (Ok(run), seconds) => (run, seconds),
        (Err(error), _) => return Ok(Outcome::failed(error)),
    };
    let values = Array3::from_shape_vec((CHAINS, task.draws, model.dimension), values)?;
    Ok(Outcome { seconds, ..task.judge(&Draws::from_array(values)?, evaluations) })
}

/// A log density as nuts-rs takes it. The function must overwrite the gradient.
pub fn math<F: Fn(&[f64], &mut [f64]) -> f64>(dimension: usize, log: F) -> CpuMath<Density<F>> {
    CpuMath::new(Density { dimension, log })
}

pub struct Density<F> {
    dimension: usize,
    log: F,
}

impl<F> HasDims for Density<F> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".to_owned(), self.dimension as u64)])
    }
}

impl<F: Fn(&[f64], &mut [f64]) -> f64> CpuLogpFunc for Density<F> {
    type LogpError = Never;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.dimension
    }

    fn logp(&mut self, x: &[f64], gradient: &mut [f64]) -> std::result::Result<f64, Never> {
        Ok((self.log)(x, gradient))
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        x: &[f64],
    ) -> std::result::Result<Vec<f64>, CpuMathError> {
        Ok(x.to_vec())
    }
}

/// No evaluation fails: nuts-rs takes a value that is not finite for a divergence.
#[derive(Debug)]
pub enum Never {}

impl fmt::Display for Never {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

impl error::Error for Never {}

impl LogpError for Never {
    fn is_recoverable(&self) -> bool {
        match *self {}
    }
}

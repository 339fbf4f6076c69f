//! A chain that moves within and between known modes.
//!
//! As in JAMS (Pompe, Holmes and Łatuszyński, 2020), the chain carries the label of a mode. Given the
//! point x, the label is k with a chance r(k | x) in proportion to that mode's claim. A step draws the
//! label afresh, tries a jump, and makes a local move with that mode's tuning. Each of the three keeps
//! p(x) r(k | x), so the draws are exact however poor the frames and the weights are.

use std::mem;
use std::sync::Arc;

use rand::RngExt;

use super::basin::{Frame, shares};
use super::terrain::{LocalKernel, Terrain};
use crate::error::{Error, Result};
use crate::samplers::core::{ChainRng, KernelOn, Report, passes};

/// What all chains know of the modes.
#[derive(Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Destinations {
    frames: Vec<Frame>,
    pub weights: Vec<f64>,
    /// The chance that a jump aims at each.
    chances: Vec<f64>,
}

/// What one chain holds besides its local kernel's state.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Jumper<State> {
    pub modes: Arc<Destinations>,
    /// The kernel's state for each mode. That of the label is lent out, and a spare has its place.
    pub parked: Vec<State>,
    pub label: usize,
}

impl Destinations {
    pub fn new(frames: Vec<Frame>, weights: Vec<f64>) -> Self {
        // The root favours light modes, since the weights are only rough.
        let chances = shares(weights.iter().map(|weight| 0.5 * weight.ln()));
        Self { frames, weights, chances }
    }

    /// The chance of each label at `point`.
    fn labels(&self, point: &[f64]) -> Vec<f64> {
        shares(self.frames.iter().map(|frame| frame.claim(point)))
    }
}

impl<State> Jumper<State> {
    pub fn step<T, K: LocalKernel<T, State = State>>(
        &mut self,
        (kernel, target): (&K, &T),
        local: &mut State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let mut labels = self.modes.labels(K::point(local));
        let label = pick(&labels, rng);
        if label != self.label {
            KernelOn::<T>::move_to(
                kernel,
                target,
                &mut self.parked[label],
                K::point(local),
                report,
            )?;
            self.relabel(label, local);
        }

        let to = pick(&self.modes.chances, rng);
        if to != label {
            let Destinations { frames, chances, .. } = &*self.modes;
            // One sign suits modes that are shifted copies, and the other those that are mirrored.
            let sign = if rng.random() { 1.0 } else { -1.0 };
            let (image, log_jacobian) = frames[label].carry(K::point(local), sign, &frames[to]);
            let level = land(kernel, target, &mut self.parked[to], &image, report)?;
            let there = self.modes.labels(&image);
            let odds = (there[to] * chances[label]) / (labels[label] * chances[to]);
            if passes(level - K::log_density(local) + log_jacobian + odds.ln(), rng) {
                self.relabel(to, local);
                labels = there;
            }
        }

        // The local move is reversible for p, so as a proposal it leaves only r in the ratio.
        let from = K::point(local).clone();
        KernelOn::<T>::step(kernel, target, local, rng, report)?;
        if *K::point(local) != from {
            let odds = self.modes.labels(K::point(local))[self.label] / labels[self.label];
            if !passes(odds.ln(), rng) {
                KernelOn::<T>::move_to(kernel, target, local, &from, report)?;
            }
        }
        Ok(())
    }

    fn relabel(&mut self, label: usize, local: &mut State) {
        mem::swap(local, &mut self.parked[self.label]);
        mem::swap(local, &mut self.parked[label]);
        self.label = label;
    }
}

/// Puts `state` at the end of a jump, and returns the log density there. The density counts as zero
/// where it fails, since only the jump has gone there.
fn land<T, K: LocalKernel<T>>(
    kernel: &K,
    target: &T,
    state: &mut K::State,
    point: &Vec<f64>,
    report: &mut Report,
) -> Result<f64> {
    let outcome = Terrain::of::<K, T, _>(target, |terrain| {
        kernel.move_to(&terrain.ground, state, point, &mut Report::default())
    });
    report.tally.evaluations += 1;
    report.check_interrupted()?;
    match outcome {
        Err(Error::InvalidStart { .. } | Error::InvalidValue { .. }) => Ok(f64::NEG_INFINITY),
        outcome => outcome.map(|()| K::log_density(state)),
    }
}

fn pick(chances: &[f64], rng: &mut ChainRng) -> usize {
    let mut left = rng.random::<f64>();
    let is_reached = |chance: &f64| {
        left -= chance;
        left < 0.0
    };
    chances.iter().position(is_reached).unwrap_or(0)
}

//! A chain that moves within and between known modes.
//!
//! As in JAMS (Pompe, Holmes and Łatuszyński, 2020), the chain carries the label of a mode. Given the
//! point x, the label is k with a chance r(k | x) in proportion to that mode's claim. A step draws the
//! label afresh, tries a jump, and makes a local move on p(x) r(k | x) with that mode's tuning. Each of
//! the three keeps that joint density, so the draws are exact however poor the frames and weights are.
//!
//! The gradient leaves out r, which is flat but between modes. A Hamiltonian path is exact with any force.

use std::mem;
use std::sync::Arc;

use rand::RngExt;

use super::basin::{Frame, shares};
use super::terrain::{Ground, LocalKernel, Terrain};
use crate::error::{Error, Result};
use crate::samplers::core::{ChainRng, Report, passes};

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
    parked: Vec<State>,
    label: usize,
    /// The log chance of each label at the chain's point. The local state's log density includes its
    /// own. `None` if that state has been evaluated on the target alone.
    log_labels: Option<Vec<f64>>,
}

impl Destinations {
    pub fn new(frames: Vec<Frame>, weights: Vec<f64>) -> Self {
        // The root favours light modes, since the weights are only rough.
        let chances = shares(weights.iter().map(|weight| 0.5 * weight.ln()));
        Self { frames, weights, chances }
    }

    /// The log chance of each label at `point`.
    fn log_labels(&self, point: &[f64]) -> Vec<f64> {
        let mut claims: Vec<f64> = self.frames.iter().map(|frame| frame.claim(point)).collect();
        let strongest = claims.iter().copied().fold(f64::MIN, f64::max);
        let total: f64 = claims.iter().map(|claim| (claim - strongest).exp()).sum();
        claims.iter_mut().for_each(|claim| *claim = *claim - strongest - total.ln());
        claims
    }

    /// Lends `work` the joint density of a point and `label`.
    fn with_label<K: LocalKernel<T>, T, R>(
        &self,
        (target, label): (&T, usize),
        work: impl FnOnce(&Ground<'_>) -> R,
    ) -> R {
        let density = &|point: &[f64], gradient: &mut [f64]| {
            Ok(K::evaluate(target, point, gradient)? + self.log_labels(point)[label])
        };
        work(&Ground { density, natural_point: &|point| K::natural_point(target, point) })
    }
}

impl<State> Jumper<State> {
    pub fn new(modes: Arc<Destinations>, parked: Vec<State>, label: usize) -> Self {
        Self { modes, parked, label, log_labels: None }
    }

    /// What the label adds to the local state's log density.
    pub fn log_label(&self) -> f64 {
        self.log_labels.as_ref().map_or(0.0, |logs| logs[self.label])
    }

    /// Must follow any evaluation of the local state on the target alone.
    pub fn forget_label(&mut self) {
        self.log_labels = None;
    }

    pub fn step<T, K: LocalKernel<T, State = State>>(
        &mut self,
        (kernel, target): (&K, &T),
        local: &mut State,
        rng: &mut ChainRng,
        report: &mut Report,
    ) -> Result<()> {
        let is_labelled = self.log_labels.is_some();
        let logs = self.log_labels.take().unwrap_or_else(|| self.modes.log_labels(K::point(local)));
        let label = pick(logs.iter().map(|log| log.exp()), rng);
        if label != self.label || !is_labelled {
            let point = K::point(local).clone();
            self.relabel(label, local);
            let refresh = |joint: &Ground<'_>| kernel.move_to(joint, local, &point, report);
            self.modes.with_label::<K, T, _>((target, label), refresh)?;
        }

        let to = pick(self.modes.chances.iter().copied(), rng);
        if to != label {
            let Destinations { frames, chances, .. } = &*self.modes;
            // One sign suits modes that are shifted copies, and the other those that are mirrored.
            let sign = if rng.random() { 1.0 } else { -1.0 };
            let (image, log_jacobian) = frames[label].carry(K::point(local), sign, &frames[to]);
            let log_odds = log_jacobian + (chances[label] / chances[to]).ln();
            let level = self.land((kernel, target), to, &image, report)?;
            if passes(level - K::log_density(local) + log_odds, rng) {
                self.relabel(to, local);
            }
        }

        let step = |joint: &Ground<'_>| kernel.step(joint, local, rng, report);
        self.modes.with_label::<K, T, _>((target, self.label), step)?;
        self.log_labels = Some(self.modes.log_labels(K::point(local)));
        Ok(())
    }

    fn relabel(&mut self, label: usize, local: &mut State) {
        mem::swap(local, &mut self.parked[self.label]);
        mem::swap(local, &mut self.parked[label]);
        self.label = label;
    }

    /// Puts the state of mode `label` at the end of a jump, and returns the joint log density there.
    /// The target counts as zero where it fails, since only the jump has gone there.
    fn land<T, K: LocalKernel<T, State = State>>(
        &mut self,
        (kernel, target): (&K, &T),
        label: usize,
        point: &Vec<f64>,
        report: &mut Report,
    ) -> Result<f64> {
        let (state, log_label) = (&mut self.parked[label], self.modes.log_labels(point)[label]);
        let outcome = Terrain::of::<K, T, _>(target, |terrain| {
            let density = &|point: &[f64], gradient: &mut [f64]| {
                Ok((terrain.density)(point, gradient) + log_label)
            };
            let joint = &Ground { density, natural_point: &|_| None };
            kernel.move_to(joint, state, point, &mut Report::default())
        });
        report.tally.evaluations += 1;
        report.check_interrupted()?;
        match outcome {
            Err(Error::InvalidStart { .. } | Error::InvalidValue { .. }) => Ok(f64::NEG_INFINITY),
            outcome => outcome.map(|()| K::log_density(state)),
        }
    }
}

fn pick(mut chances: impl Iterator<Item = f64>, rng: &mut ChainRng) -> usize {
    let mut left = rng.random::<f64>();
    let is_reached = |chance: f64| {
        left -= chance;
        left < 0.0
    };
    chances.position(is_reached).unwrap_or(0)
}

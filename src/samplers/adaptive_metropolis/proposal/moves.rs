//! The three kinds of move, how long each is, and how often each is made.

use rand::RngExt;

use super::fit::{FittedProposal, WhitenedPoint};
use crate::samplers::adapt::{StepFactor, acceptance};
use crate::samplers::core::{ChainRng, ziggurat};

/// From the one that trusts the fit most to the one that trusts it least.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum MoveKind {
    /// A draw from the fit, whatever the point.
    Independent,
    /// Part of the way to such a draw, which keeps the fit invariant: the preconditioned
    /// Crank-Nicolson move of Cotter, Roberts, Stuart and White (2013), given the Student-t's scale.
    CrankNicolson,
    /// A random-walk step, which uses only the fit's metric.
    Walk,
}

const MOVES: [MoveKind; 3] = [MoveKind::Independent, MoveKind::CrankNicolson, MoveKind::Walk];

/// Local moves free a chain from where the fit is too thin, which their mean distance hardly shows.
const LEAST_SHARES: [f64; 3] = [0.04, 0.12, 0.06];

const CRANK_NICOLSON_ACCEPTANCE: f64 = 0.35;

/// How far a kind of move has taken the chain.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct MoveScore {
    tries: f64,
    distance: f64,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct MoveMixture {
    /// The chance of each kind.
    pub shares: [f64; 3],
    /// The sine of the angle of a Crank-Nicolson move, and the length of a walk's step.
    sine: f64,
    pub stride: f64,
    angle: StepFactor,
    walk: StepFactor,
    scores: [MoveScore; 3],
}

impl MoveMixture {
    /// Walks only. Other moves would be drawn to the centre of a fit that is merely the start.
    pub fn walks(dimension: usize) -> Self {
        let (sine, stride) = (0.7, walk_scale(dimension));
        let [angle, walk] = [sine, stride].map(|length| StepFactor { log: length.ln(), steps: 0 });
        Self { shares: [0.0, 0.0, 1.0], sine, stride, angle, walk, scores: Default::default() }
    }

    pub fn even(dimension: usize) -> Self {
        Self { shares: [0.4, 0.3, 0.3], ..Self::walks(dimension) }
    }

    /// Picks a move, and proposes `to`, in whitened coordinates.
    #[inline]
    pub fn propose(
        &self,
        fit: &FittedProposal,
        from: &WhitenedPoint,
        to: &mut [f64],
        rng: &mut ChainRng,
    ) -> MoveKind {
        let (kind, kept, sd) = match rng.random::<f64>() - self.shares[0] {
            ..0.0 => (MoveKind::Independent, 0.0, fit.draw_sd(rng)),
            rest if rest < self.shares[1] => {
                let cosine = (1.0 - self.sine * self.sine).sqrt();
                (
                    MoveKind::CrankNicolson,
                    cosine,
                    self.sine * fit.body.draw_sd_given(from.square, rng),
                )
            }
            _ => (MoveKind::Walk, 1.0, self.stride),
        };
        ziggurat::for_each(to.iter_mut().zip(&from.point), rng, |(to, from), z| {
            *to = kept * from + sd * z
        });
        kind
    }

    /// Learns from a proposal whose squared length was `jump` in the mean coordinate. Returns the
    /// distance that it was expected to add.
    pub fn observe(&mut self, kind: MoveKind, log_ratio: f64, jump: f64, dimension: usize) -> f64 {
        let log_ratio = if log_ratio.is_nan() { f64::NEG_INFINITY } else { log_ratio };
        match kind {
            MoveKind::Independent => {}
            MoveKind::CrankNicolson => self.angle.observe(log_ratio, CRANK_NICOLSON_ACCEPTANCE),
            MoveKind::Walk => self.walk.observe(log_ratio, walk_acceptance(dimension)),
        }
        self.set_lengths();
        // Independent points are 2 apart on average. A rare, long jump must not count for many.
        let distance = acceptance(log_ratio) * jump.min(4.0);
        self.scores[kind as usize].tries += 1.0;
        self.scores[kind as usize].distance += distance;
        distance
    }

    fn set_lengths(&mut self) {
        self.angle.log = self.angle.log.min(0.0);
        (self.sine, self.stride) = (self.angle.log.exp(), self.walk.log.exp());
    }

    /// The mean of `mixes`, with most of the share given to the kinds that go furthest.
    pub fn pooled(mixes: &[&Self]) -> Self {
        let mean = |of: &dyn Fn(&Self) -> f64| {
            mixes.iter().map(|mix| of(mix)).sum::<f64>() / mixes.len() as f64
        };
        let mut pooled = mixes[0].clone();
        (pooled.angle.log, pooled.walk.log) =
            (mean(&|mix| mix.angle.log), mean(&|mix| mix.walk.log));
        pooled.set_lengths();
        let speeds = MOVES.map(|kind| {
            let distance = mean(&|mix| mix.scores[kind as usize].distance);
            distance / mean(&|mix| mix.scores[kind as usize].tries)
        });
        let fastest = speeds.into_iter().fold(0.0, f64::max);
        let merits = speeds.map(|speed| (speed / fastest).powi(4));
        let total: f64 = merits.iter().sum();
        if total.is_finite() {
            let spare = 1.0 - LEAST_SHARES.iter().sum::<f64>();
            pooled.shares = MOVES
                .map(|kind| LEAST_SHARES[kind as usize] + spare * merits[kind as usize] / total);
        }
        pooled
    }

    /// How far an independent proposal has gone on average, which measures the fit.
    pub fn independent_speed(&self) -> f64 {
        let MoveScore { tries, distance } = self.scores[MoveKind::Independent as usize];
        distance / (tries + 1.0)
    }

    pub fn with_shares_of(&self, other: &Self) -> Self {
        Self { shares: other.shares, ..self.clone() }
    }

    /// Forgets what held only for the last fit.
    pub fn restart(&mut self) {
        (self.angle.steps, self.walk.steps, self.scores) = (0, 0, Default::default());
    }
}

impl MoveKind {
    #[inline]
    pub fn log_hastings(
        self,
        fit: &FittedProposal,
        from: &WhitenedPoint,
        to: &WhitenedPoint,
    ) -> f64 {
        match self {
            Self::Independent => fit.log_density(from.square) - fit.log_density(to.square),
            Self::CrankNicolson => {
                fit.body.log_density(from.square) - fit.body.log_density(to.square)
            }
            Self::Walk => 0.0,
        }
    }
}

/// The best scale for a standard normal (Gelman, Roberts and Gilks, 1996).
fn walk_scale(dimension: usize) -> f64 {
    2.38 / (dimension as f64).sqrt()
}

/// The best rate falls from 0.44 in one dimension to 0.234 in many.
fn walk_acceptance(dimension: usize) -> f64 {
    0.234 + 0.206 / dimension as f64
}

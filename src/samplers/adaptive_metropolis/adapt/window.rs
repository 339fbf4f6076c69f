//! What a chain has seen since its fit last changed.

use crate::samplers::adaptive_metropolis::proposal::DENSE_LIMIT;

/// An effective draw takes about this much [`DrawWindow::progress`], if the fit is right.
pub(super) const PROGRESS_PER_DRAW: f64 = 3.0;

/// The length of the first window, chosen on the models of the tests. A walk does better with half.
const FIRST_LENGTH: f64 = 10.0 * PROGRESS_PER_DRAW;

/// The steps in which a walk tunes its length, where that is all it learns. Chosen by hand.
const STEPS_FOR_A_LENGTH: f64 = 200.0;

/// Evenly spaced points, in bounded memory, and the way that the chain has come.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct DrawWindow {
    /// How many windows came before.
    pub number: usize,
    /// The progress at which it is full.
    pub length: f64,
    /// Whether the last one ended the learning.
    pub settled: bool,
    steps: usize,
    /// The sum of the squared whitened jumps of the mean coordinate.
    distance: f64,
    dimension: usize,
    spacing: usize,
    first_spacing: usize,
    points: Vec<f64>,
}

impl DrawWindow {
    pub fn first(dimension: usize, only_walks: bool) -> Self {
        let length = match only_walks {
            true if dimension > DENSE_LIMIT => STEPS_FOR_A_LENGTH / dimension as f64,
            true => 0.5 * FIRST_LENGTH,
            false => FIRST_LENGTH,
        };
        // The neighbouring points of a walk say almost the same.
        let spacing = if only_walks { dimension.min(DENSE_LIMIT).div_ceil(4) } else { 1 };
        Self { length, dimension, spacing, first_spacing: spacing, ..Self::default() }
    }

    pub fn next(&self, length: f64, settled: bool) -> Self {
        let Self { dimension, first_spacing, .. } = *self;
        let (number, spacing) = (self.number + 1, first_spacing);
        Self { number, length, settled, dimension, spacing, first_spacing, ..Self::default() }
    }

    pub fn add(&mut self, point: &[f64], distance: f64) {
        self.steps += 1;
        self.distance += distance;
        if !self.steps.is_multiple_of(self.spacing) {
            return;
        }
        self.points.extend_from_slice(point);
        let (d, most) = (self.dimension, if self.dimension > DENSE_LIMIT { 64 } else { 2_048 });
        if self.points.len() == most * d {
            (0..most / 2)
                .for_each(|k| self.points.copy_within((2 * k + 1) * d..(2 * k + 2) * d, k * d));
            self.points.truncate(most / 2 * d);
            self.spacing *= 2;
        }
    }

    /// The distance, but at least what a random walk should make, so that a window also ends when
    /// a wrong fit keeps the chain from moving.
    pub fn progress(&self) -> f64 {
        self.distance.max(self.steps as f64 / (self.dimension as f64 + 2.0))
    }

    pub fn points(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.points.chunks_exact(self.dimension)
    }
}

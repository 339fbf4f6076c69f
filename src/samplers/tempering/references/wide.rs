//! A reference made from a start alone: a wide normal around the modes that are known.

use super::known_modes::KnownModes;
use super::mixture::{Component, NormalMixture};
use crate::samplers::core::Metric;

/// How many times as wide as a mode the normal is by default.
pub(crate) const REACH: f64 = 100.0;

/// A normal with no correlations, and what it has to cover.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct WideNormal {
    /// The least and greatest value of each coordinate at the target.
    ranges: Vec<[f64; 2]>,
    /// The mean and sd of each coordinate. Empty until the first [`cover`](Self::cover).
    axes: Vec<[f64; 2]>,
}

impl WideNormal {
    /// Has seen only `point`.
    pub fn at(point: &[f64]) -> Self {
        Self { ranges: point.iter().map(|&x| [x, x]).collect(), axes: Vec::new() }
    }

    pub fn observe(&mut self, point: &[f64]) {
        for ([low, high], &x) in self.ranges.iter_mut().zip(point) {
            (*low, *high) = (low.min(x), high.max(x));
        }
    }

    /// Takes in what another chain has seen.
    pub fn merge(&mut self, other: &Self) {
        for (all, own) in self.ranges.iter_mut().zip(&other.ranges) {
            *all = [all[0].min(own[0]), all[1].max(own[1])];
        }
    }

    /// Covers what has been seen, `reach` times as widely as the widest of the `modes`. Returns the normal
    /// if that changed it.
    pub fn cover(&mut self, modes: &KnownModes, reach: f64) -> Option<NormalMixture> {
        let widest = |index| modes.heavy().map(|mode| mode.sd(index)).fold(0.0, f64::max);
        modes.heavy().for_each(|mode| self.observe(&mode.centre));
        let is_first = self.axes.is_empty();
        self.axes.resize(self.ranges.len(), [0.0; 2]);
        let mut has_changed = false;
        for (index, ([mean, sd], &[low, high])) in
            self.axes.iter_mut().zip(&self.ranges).enumerate()
        {
            // A few dozen draws span about four standard deviations.
            let first = if is_first { (high - low) / 4.0 } else { 0.0 };
            let wanted =
                reach * widest(index).max(first).max(high.abs() * f64::EPSILON).max(1e-300);
            if wanted.max((high - *mean).max(*mean - low)) > 2.0 * *sd {
                (*mean, *sd, has_changed) =
                    (low.midpoint(high), sd.max(wanted).max(high - low), true);
            }
        }
        has_changed.then(|| {
            let metric = Metric::Diagonal(self.axes.iter().map(|axis| axis[1]).collect());
            let centre = self.axes.iter().map(|axis| axis[0]).collect();
            NormalMixture::new(vec![Component::with_mass(centre, metric, 0.0)])
        })
    }
}

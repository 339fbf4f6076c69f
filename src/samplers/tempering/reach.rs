//! A reference made from a start alone: a wide normal around it.

use super::path::{Evaluation, Reference, ReferenceSource};
use crate::error::{Error, Result};
use crate::samplers::core::{ChainRng, Identity, ziggurat};
use crate::target::TargetDensity;

/// Asks for a normal reference, this many times as wide as the mode that the chains start in.
#[derive(Clone, Copy, Debug)]
pub struct Reach(pub(super) Option<f64>);

impl Reach {
    fn widths(self) -> f64 {
        self.0.unwrap_or(100.0)
    }
}

/// One coordinate of that normal.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ReferenceAxis {
    mean: f64,
    sd: f64,
}

impl Reference for &[ReferenceAxis] {
    #[inline]
    fn read(self, target: &impl TargetDensity<[f64]>, point: &[f64]) -> (f64, Evaluation) {
        let squares = self.iter().zip(point).map(|(axis, x)| ((x - axis.mean) / axis.sd).powi(2));
        (-0.5 * squares.sum::<f64>(), target.try_log_density(point))
    }

    fn fill(self, point: &mut [f64], rng: &mut ChainRng) {
        let axes = point.iter_mut().zip(self);
        ziggurat::for_each(axes, rng, |(x, axis), z| *x = axis.mean + axis.sd * z);
    }
}

impl ReferenceSource for Reach {
    /// Empty until the first ranges are known.
    type Kept = Vec<ReferenceAxis>;

    fn start(&self, _: usize, _: bool) -> Result<Vec<ReferenceAxis>> {
        let usable = (1.0..=1e30).contains(&self.widths());
        Error::check_setting("the reach", self.widths(), usable, "from 1 to 1e30")
            .map(|()| Vec::new())
    }

    fn reference<'a>(&'a self, axes: &'a Vec<ReferenceAxis>) -> impl Reference + 'a {
        axes.as_slice()
    }

    fn cover(&self, axes: &mut Vec<ReferenceAxis>, ranges: &[[f64; 2]]) -> bool {
        let around =
            |&[low, high]: &[f64; 2], sd: f64| ReferenceAxis { mean: low.midpoint(high), sd };
        if axes.is_empty() {
            // A few dozen draws span about four standard deviations.
            axes.extend(ranges.iter().map(|r| around(r, self.widths() * (r[1] - r[0]) / 4.0)));
            return true;
        }
        let mut changed = false;
        for (axis, range) in axes.iter_mut().zip(ranges) {
            if range.iter().any(|end| (end - axis.mean).abs() > 2.0 * axis.sd) {
                (*axis, changed) = (around(range, axis.sd.max(range[1] - range[0])), true);
            }
        }
        changed
    }

    fn identify(
        &self,
        target: &impl TargetDensity<[f64]>,
        point: &[f64],
        identity: &mut Identity,
    ) -> Result<()> {
        identity.option("reach", self.0);
        identity.evaluate(target, point).map(drop)
    }

    fn describe(&self) -> String {
        format!("a normal {} times as wide as the first mode", self.widths())
    }
}

//! Slice sampling along one coordinate, by doubling and shrinking.
//!
//! Neal (2003), "Slice sampling", Annals of Statistics 31, figures 4 to 6.

use rand::RngExt;
use rand_distr::Exp1;

use crate::error::Result;
use crate::samplers::core::ChainRng;

/// An interval grows by at most 2¹⁰⁰ in one step. Stopping early leaves the step exact.
const MOST_DOUBLINGS: usize = 100;

/// Enough to shrink across the whole range of `f64`, so only a density that gives different values
/// at one point gets this far.
const MOST_SHRINKS: usize = 5_000;

/// Takes one step along coordinate `index`, and returns how far it went. `log_density` is that at the
/// point, before and after. Any `width` is exact; one that is off by a factor r costs O(log r)
/// evaluations more.
///
/// Working in offsets lets an interval grow even while it is narrower than the point's rounding.
#[inline]
pub(crate) fn along(
    point: &mut [f64],
    index: usize,
    log_density: &mut f64,
    width: f64,
    rng: &mut ChainRng,
    mut evaluate: impl FnMut(&[f64]) -> Result<f64>,
) -> Result<f64> {
    let origin = point[index];
    let level = *log_density - rng.sample::<f64, _>(Exp1);
    let found = search(width, MOST_DOUBLINGS, rng, |offset| {
        point[index] = origin + offset;
        evaluate(point).map(|there| (there >= level).then_some(there))
    });
    // A step that is interrupted leaves the chain where it was.
    point[index] = origin;
    let offset;
    (offset, *log_density) = found?.unwrap_or((0.0, *log_density));
    point[index] = origin + offset;
    Ok(offset)
}

/// Finds an offset in the slice, which is where `at` gives a reading. The last resort is none.
#[inline]
pub(crate) fn search<R>(
    width: f64,
    most_doublings: usize,
    rng: &mut ChainRng,
    mut at: impl FnMut(f64) -> Result<Option<R>>,
) -> Result<Option<(f64, R)>> {
    let left = -width * rng.random::<f64>();
    let mut outer = SliceInterval { ends: [left, left + width], inside: [None; 2] };
    let mut doublings = 0;
    while doublings < most_doublings && outer.touches(&mut at)? {
        let [left, right] = outer.ends;
        let side = usize::from(rng.random::<bool>());
        outer.move_end(side, [left - (right - left), right + (right - left)][side]);
        doublings += 1;
    }

    let mut ends = outer.ends;
    for _ in 0..MOST_SHRINKS {
        let offset = ends[0] + (ends[1] - ends[0]) * rng.random::<f64>();
        if let Some(there) = at(offset)?
            && outer.is_found_from(offset, doublings, &mut at)?
        {
            return Ok(Some((offset, there)));
        }
        ends[usize::from(offset >= 0.0)] = offset;
    }
    Ok(None)
}

/// An interval that evaluates each end at most once, and only if it must.
#[derive(Clone, Copy)]
struct SliceInterval {
    ends: [f64; 2],
    inside: [Option<bool>; 2],
}

impl SliceInterval {
    fn move_end(&mut self, side: usize, to: f64) {
        (self.ends[side], self.inside[side]) = (to, None);
    }

    /// Whether either end is in the slice.
    fn touches<R>(&mut self, at: &mut impl FnMut(f64) -> Result<Option<R>>) -> Result<bool> {
        for side in 0..2 {
            if self.inside[side].is_none() && !self.inside.contains(&Some(true)) {
                self.inside[side] = Some(at(self.ends[side])?.is_some());
            }
        }
        Ok(self.inside.contains(&Some(true)))
    }

    /// Whether doubling from `offset` could have reached this interval too, as reversibility needs.
    fn is_found_from<R>(
        mut self,
        offset: f64,
        doublings: usize,
        at: &mut impl FnMut(f64) -> Result<Option<R>>,
    ) -> Result<bool> {
        let mut parted = false;
        for _ in 0..doublings {
            let middle = self.ends[0].midpoint(self.ends[1]);
            parted |= (0.0 < middle) != (offset < middle);
            self.move_end(usize::from(offset < middle), middle);
            if parted && !self.touches(at)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

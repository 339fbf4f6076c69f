//! Finds a point at which the chains can start, or says what is wrong with the model.

use rand::RngExt;

use super::Model;
use super::declared::{Arrangement, Coordinate, PriorBlock};
use super::trace::{LazyValues, Real};
use crate::error::{Error, Place, Result};
use crate::samplers::ChainRng;
use crate::target::{Bounds, TargetDensity};

/// The draws whose median stands for a prior's centre.
const PRIOR_DRAWS: usize = 9;

/// A parameter starts where its free coordinate is 0, as in Stan, unless its prior's log density is
/// lower there than at its centre by more than this, which is two sd of a normal. A vague prior's centre
/// is a poor start: the median of gamma(0.001, 0.001) is about 1e-300.
const IMPLAUSIBLE: f64 = 2.0;

/// If the density is not finite there, so many other points are tried. The first is within ±2 of it in
/// each free coordinate, and the last within about ±20.
const TRIES: usize = 100;

impl Model {
    /// The start depends on the model alone, so its generator has a fixed seed.
    pub(super) fn find_start(&self) -> Result<Vec<f64>> {
        let mut rng = ChainRng::new(0);
        let central = self.central_point(&mut rng)?;
        if self.log_density(&central).is_finite() {
            return Ok(central);
        }
        if self.constraints.contains(&central) {
            let mut free = vec![0.0; self.constraints.free_length()];
            self.constraints.unconstrain(&central, &mut free);
            let mut point = central.clone();
            for reach in (0..TRIES).map(|tried| 2.0 + 0.2 * tried as f64) {
                let moved: Vec<f64> =
                    free.iter().map(|y| y + rng.random_range(-reach..reach)).collect();
                self.constraints.constrain(&moved, &mut point);
                self.declared.starts.keys().for_each(|&chosen| point[chosen] = central[chosen]);
                if self.log_density(&point).is_finite() {
                    return Ok(point);
                }
            }
        }
        self.find_culprit(&central)?;
        let place = Place::Named("the log prior at the start");
        let value = self.log_density(&central);
        Err(Error::InvalidValue { place, value, expected: FINITE })
    }

    fn central_point(&self, rng: &mut ChainRng) -> Result<Vec<f64>> {
        let (declared, mut values) = (&self.declared, LazyValues::new(&self.graph));
        let mut point = Vec::with_capacity(declared.coordinates.len());
        for block in &declared.priors {
            let medians = medians(block, &mut values, rng);
            for (entry, index) in block.coordinates.clone().enumerate() {
                let coordinate = &declared.coordinates[index];
                let input = match (declared.starts.get(&index), block.arrangement) {
                    (Some(&value), _) => {
                        let (input, (lower, upper)) =
                            (coordinate.input(value, &mut values), coordinate.bounds);
                        if !(lower < input && input < upper) {
                            let place = declared.parameter(index, "the start");
                            let expected = "inside the support of its prior";
                            return Err(Error::InvalidValue { place, value, expected });
                        }
                        input
                    }
                    (_, Arrangement::Joint(support)) => support.centre(entry % support.length()),
                    _ => plausible(block, coordinate, medians[entry % medians.len()], &mut values),
                };
                values.set(coordinate.input, input);
                point.push(input);
            }
        }
        Ok(point)
    }

    /// Fails with the first declaration that is not finite at `point`.
    fn find_culprit(&self, point: &[f64]) -> Result<()> {
        let (declared, mut values) = (&self.declared, LazyValues::new(&self.graph));
        declared.coordinates.iter().zip(point).for_each(|(at, &x)| values.set(at.input, x));
        let finite = |value: f64, place: &dyn Fn() -> Place| match value.is_finite() {
            true => Ok(()),
            false => Err(Error::InvalidValue { place: place(), value, expected: FINITE }),
        };
        for PriorBlock { coordinates, law, .. } in &declared.priors {
            let place = |part| declared.parameter(coordinates.start, part);
            law.check(|real| Some(values.of(real.term)), place)?;
        }
        self.constraints.check(point, 0)?;
        for (index, &term) in declared.log_likelihoods.iter().enumerate() {
            let (value, place) = (values.of(term), |part| declared.observation(index, part));
            if !value.is_finite() {
                declared.observations[index].law.check(|real| Some(values.of(real.term)), place)?;
            }
            finite(value, &|| place("the log likelihood at the start"))?;
        }
        let mut raw_terms = declared.raw_terms.iter().enumerate();
        raw_terms.try_for_each(|(index, &(term, site))| {
            finite(values.of(term), &|| Place::RawTerm { index, site })
        })
    }
}

const FINITE: &str = "finite; check the data, or choose the start with `start_at`";

/// The median of the prior, or of each of its order statistics if the block is sorted.
fn medians(block: &PriorBlock, values: &mut LazyValues<'_>, rng: &mut ChainRng) -> Vec<f64> {
    let count = match block.arrangement {
        Arrangement::Independent => 1,
        Arrangement::Sorted => block.coordinates.len(),
        Arrangement::Joint(_) => return Vec::new(),
    };
    let mut draws = vec![0.0; count * PRIOR_DRAWS];
    block.law.draw(&mut |real| values.of(real.term), &mut draws, rng);
    draws.sort_unstable_by(f64::total_cmp);
    draws.into_iter().skip(PRIOR_DRAWS / 2).step_by(PRIOR_DRAWS).collect()
}

/// The input at which a coordinate starts.
fn plausible(block: &PriorBlock, at: &Coordinate, median: f64, values: &mut LazyValues<'_>) -> f64 {
    let (bounds, median) = (Bounds::new(at.bounds.0, at.bounds.1), at.input(median, values));
    let mut height = |free: f64| {
        let (input, log_jacobian) = bounds.constrain(free);
        let value = at.value(input, values);
        block.law.log_density(&mut |real: Real| values.of(real.term), value) + log_jacobian
    };
    let origin = bounds.constrain(0.0).0;
    if !bounds.contains(median) {
        return origin;
    }
    let is_plausible = height(0.0) >= height(bounds.unconstrain(median)) - IMPLAUSIBLE;
    if is_plausible && bounds.contains(origin) { origin } else { median }
}

//! A prior under constraints, seen in free coordinates.

use crate::error::{Error, Place, Result};
use crate::samplers::core::ChainRng;
use crate::samplers::tempering::references::Reference;
use crate::target::{Constraints, DensityError, TargetDensity, with_buffer};

/// The prior carries the Jacobian, so the likelihood and the evidence stay as they are.
#[derive(Clone, Copy)]
pub(super) struct FreePrior<'a, R> {
    pub prior: R,
    pub constraints: &'a Constraints,
}

impl<R: Reference> Reference for FreePrior<'_, R> {
    fn dimension(self) -> usize {
        self.constraints.free_length()
    }

    #[inline]
    fn read(
        self,
        likelihood: &impl TargetDensity<[f64]>,
        free: &[f64],
    ) -> (f64, Result<f64, DensityError>) {
        with_buffer(self.prior.dimension(), |natural| {
            let log_jacobian = self.constraints.constrain(free, natural);
            if log_jacobian == f64::NEG_INFINITY {
                return (log_jacobian, Ok(log_jacobian));
            }
            let (prior, posterior) = self.prior.read(likelihood, natural);
            (prior + log_jacobian, posterior.map(|posterior| posterior + log_jacobian))
        })
    }

    fn fill(self, free: &mut [f64], rng: &mut ChainRng) -> Result<()> {
        with_buffer(self.prior.dimension(), |natural| {
            self.prior.fill(natural, rng)?;
            self.constraints.check(natural, 0).map_err(|mut error| {
                if let Error::InvalidValue { place, .. } = &mut error
                    && let Place::Start { coordinate, .. } = *place
                {
                    *place = Place::Entry("a draw from the prior", coordinate);
                }
                error
            })?;
            self.constraints.lift(natural, free, rng);
            Ok(())
        })
    }

    fn natural_point(self, free: &[f64]) -> Option<Vec<f64>> {
        let mut natural = vec![0.0; self.prior.dimension()];
        self.constraints.constrain(free, &mut natural);
        Some(natural)
    }
}

//! A number with its standard error.

use std::fmt;

/// An estimate with its standard error. It prints as `value ± standard_error`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The estimate.
    pub value: f64,
    /// Its standard deviation: over data sets in cross-validation, and otherwise over seeds. From the 32
    /// islands of SMC, that is itself known to about 15%.
    pub standard_error: f64,
}

impl Estimate {
    /// The sum of independent `terms`, of which there is at least one.
    pub(super) fn of_sum(terms: &[f64]) -> Self {
        let value: f64 = terms.iter().sum();
        let mean = value / terms.len() as f64;
        Self { value, standard_error: terms.iter().map(|term| term - mean).fold(0.0, f64::hypot) }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)?;
        f.write_str(" ± ")?;
        self.standard_error.fmt(f)
    }
}

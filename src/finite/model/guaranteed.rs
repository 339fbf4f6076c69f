//! Numbers that know how accurate they are.

use std::fmt;
use std::ops::Deref;

use ndarray::{Array2, aview1};

use super::probabilities::Guarantee;

/// A vector or a table of answers, with its [`Guarantee`]. It reads as what it holds: index it,
/// iterate over it.
///
/// An entry is infinite only where that is the truth. One that is finite but beyond the range of
/// `f64` is `f64::MAX`, which thus means "at least this".
#[derive(Clone, Debug, PartialEq)]
pub struct Guaranteed<T> {
    values: T,
    guarantee: Guarantee,
}

impl<T> Guaranteed<T> {
    pub(crate) fn new(values: T, guarantee: Guarantee) -> Self {
        Self { values, guarantee }
    }

    /// How close the entries are to the true ones.
    pub fn guarantee(&self) -> Guarantee {
        self.guarantee
    }

    /// The entries alone.
    pub fn into_values(self) -> T {
        self.values
    }
}

impl<T> Deref for Guaranteed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.values
    }
}

impl AsRef<[f64]> for Guaranteed<Vec<f64>> {
    fn as_ref(&self) -> &[f64] {
        &self.values
    }
}

impl<'a> IntoIterator for &'a Guaranteed<Vec<f64>> {
    type Item = &'a f64;
    type IntoIter = std::slice::Iter<'a, f64>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.iter()
    }
}

/// Prints as ndarray does: a precision applies to each entry, and a long vector is abridged.
impl fmt::Display for Guaranteed<Vec<f64>> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&aview1(&self.values), f)
    }
}

impl fmt::Display for Guaranteed<Array2<f64>> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.values, f)
    }
}

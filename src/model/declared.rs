//! What a model's closure has declared.

use std::ops::Range;
use std::panic::Location;

use super::law::Law;
use super::trace::{LazyValues, Term};
use crate::error::Place;

/// One coordinate of the point that a sampler moves.
#[derive(Clone, Copy)]
pub(super) struct Coordinate {
    pub input: Term,
    /// If the parameter's bounds depend on others, it is the first of these plus the second times the
    /// input. Otherwise it is the input.
    pub stretch: Option<[Term; 2]>,
    /// The bounds of the input.
    pub bounds: (f64, f64),
    /// The parameter's place among the model's names.
    pub column: usize,
}

impl Coordinate {
    /// The parameter for an `input`. The coordinates before this one have been set in `values`.
    pub fn value(&self, input: f64, values: &mut LazyValues<'_>) -> f64 {
        self.stretch.map_or(input, |[offset, width]| values.of(offset) + values.of(width) * input)
    }

    /// The inverse of [`value`](Self::value).
    pub fn input(&self, value: f64, values: &mut LazyValues<'_>) -> f64 {
        self.stretch.map_or(value, |[offset, width]| (value - values.of(offset)) / values.of(width))
    }
}

/// Replaces some `parameters` by their inputs, and sets those in `values` for the bounds of later ones.
pub(super) fn set_inputs(
    coordinates: &[Coordinate],
    parameters: &mut [f64],
    values: &mut LazyValues<'_>,
) {
    for (x, coordinate) in parameters.iter_mut().zip(coordinates) {
        *x = coordinate.input(*x, values);
        values.set(coordinate.input, *x);
    }
}

/// Parameters that are independent draws from one prior.
pub(super) struct PriorBlock {
    pub coordinates: Range<usize>,
    pub law: Box<dyn Law>,
    pub arrangement: Arrangement,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrangement {
    Independent,
    Sorted,
    Joint(super::distributions::JointSupport),
}

pub(super) struct Observation {
    pub law: Box<dyn Law>,
    pub site: &'static Location<'static>,
}

/// Parameters come in the order of their declaration, so each depends only on those before it.
#[derive(Default)]
pub(super) struct Declared {
    pub coordinates: Vec<Coordinate>,
    pub priors: Vec<PriorBlock>,
    /// Of the parameters and the derived quantities, and their terms.
    pub names: Vec<String>,
    pub recorded: Vec<Term>,
    pub observations: Vec<Observation>,
    pub log_likelihoods: Vec<Term>,
    pub raw_terms: Vec<(Term, &'static Location<'static>)>,
    /// The values that the caller has chosen for some coordinates to start at.
    pub starts: hashbrown::HashMap<usize, f64>,
}

impl Declared {
    pub fn parameter(&self, coordinate: usize, part: &'static str) -> Place {
        Place::Parameter { name: self.names[self.coordinates[coordinate].column].clone(), part }
    }

    pub fn observation(&self, index: usize, part: &'static str) -> Place {
        Place::Observation { index, site: self.observations[index].site, part }
    }
}

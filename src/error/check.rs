//! The checks that input of every kind shares.

use std::fmt;

use super::{Error, Place, Result, describe};

impl Error {
    /// Checks that there are `count` names, all different.
    pub(crate) fn check_names(names: &[String], count: usize) -> Result<()> {
        Self::check_length("the list of names", count, names.len())?;
        let mut seen = std::collections::HashSet::new();
        names
            .iter()
            .find(|name| !seen.insert(*name))
            .map_or(Ok(()), |name| Err(Self::RepeatedName { name: name.clone() }))
    }

    pub(crate) fn check_same<T: PartialEq + fmt::Debug>(
        what: &'static str,
        expected: &T,
        found: &T,
    ) -> Result<()> {
        if expected == found {
            Ok(())
        } else {
            Err(Self::Mismatch { what, expected: describe(expected), found: describe(found) })
        }
    }

    #[inline]
    pub(crate) fn check_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if found == expected { Ok(()) } else { Err(Self::LengthMismatch { what, expected, found }) }
    }

    /// Refuses the `value` called `name` unless it is `allowed`, as `expected` says in words.
    pub(crate) fn check_setting(
        name: &'static str,
        value: f64,
        allowed: bool,
        expected: &'static str,
    ) -> Result<()> {
        let place = Place::Named(name);
        if allowed { Ok(()) } else { Err(Self::InvalidValue { place, value, expected }) }
    }

    pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<()> {
        Self::check_setting(name, value, value > 0.0 && value.is_finite(), "positive and finite")
    }

    pub(crate) fn check_count(name: &'static str, count: usize) -> Result<()> {
        Self::check_whole(name, count, count > 0, "at least 1")
    }

    /// As [`check_setting`](Self::check_setting), for a whole number.
    pub(crate) fn check_whole(
        name: &'static str,
        count: usize,
        allowed: bool,
        expected: &'static str,
    ) -> Result<()> {
        let place = Place::Named(name);
        if allowed { Ok(()) } else { Err(Self::InvalidCount { place, count, expected }) }
    }

    /// Refuses the first of `values` that is not finite.
    pub(crate) fn check_finite(values: &[f64], place: impl Fn(usize) -> Place) -> Result<()> {
        values.iter().position(|value| !value.is_finite()).map_or(Ok(()), |index| {
            Err(Self::InvalidValue {
                place: place(index),
                value: values[index],
                expected: "finite",
            })
        })
    }
}

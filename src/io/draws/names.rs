//! The arrays that names such as `m[1][2]` make up, and names that other programs accept.

use std::collections::HashSet;

use crate::io::text::label::{id, is_one_of};
use crate::support::sort;

/// ArviZ's two dimensions, and the words that readers take for values.
const RESERVED: [&str; 8] = ["chain", "draw", "true", "false", "inf", "infinity", "nan", "na"];

/// The names that differ only in the values of their indices.
pub(super) struct NamedArray {
    pub stem: String,
    /// Each one's indices and its position among all names, in the order of the indices.
    pub elements: Vec<(Vec<usize>, usize)>,
}

impl NamedArray {
    /// In the order that they first appear.
    pub fn all(names: &[String]) -> Vec<Self> {
        let (mut arrays, mut numbers) = (Vec::new(), hashbrown::HashMap::new());
        for (position, name) in names.iter().enumerate() {
            let (stem, indices) = split(name);
            let number = *numbers.entry((stem.clone(), indices.len())).or_insert(arrays.len());
            if number == arrays.len() {
                arrays.push(Self { stem, elements: Vec::new() });
            }
            arrays[number].elements.push((indices, position));
        }
        arrays.iter_mut().for_each(|array| sort::by(&mut array.elements, Ord::cmp));
        arrays
    }

    /// The values of each index, if there is one element for every combination of them.
    pub fn axes(&self) -> Option<Vec<Vec<usize>>> {
        let values = |axis: usize| {
            let mut values: Vec<usize> =
                self.elements.iter().map(|element| element.0[axis]).collect();
            values.sort_unstable();
            values.dedup();
            values
        };
        let axes: Vec<Vec<usize>> = (0..self.elements[0].0.len()).map(values).collect();
        let combinations: f64 = axes.iter().map(|axis| axis.len() as f64).product();
        let are_distinct = self.elements.is_sorted_by(|a, b| a.0 < b.0);
        (are_distinct && combinations == self.elements.len() as f64).then_some(axes)
    }

    /// Whether every index runs from 0 without a gap, as in an array of Stan's.
    #[cfg(feature = "csv")]
    pub fn is_whole(&self) -> bool {
        self.axes()
            .is_some_and(|axes| axes.iter().all(|axis| axis[axis.len() - 1] + 1 == axis.len()))
    }
}

/// Takes the indices out of a name: `a[1].b[2]` gives `a.b` and 1, 2.
fn split(name: &str) -> (String, Vec<usize>) {
    let mut parts = name.split('[');
    let (mut stem, mut indices) = (parts.next().unwrap_or_default().to_owned(), Vec::new());
    for part in parts {
        match part.split_once(']').and_then(|(inside, rest)| Some((id(inside)?, rest))) {
            Some((index, rest)) => {
                indices.push(index as usize);
                stem += rest;
            }
            None => stem.extend(["[", part]),
        }
    }
    (stem, indices)
}

/// The words of `text` joined by `_`, beginning with a letter.
pub(super) fn identifier(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if joined.is_empty() {
        "x".to_owned()
    } else if !joined.starts_with(char::is_alphabetic) {
        format!("x_{joined}")
    } else if is_one_of(&joined, &RESERVED) {
        format!("{joined}_value")
    } else {
        joined
    }
}

/// The `name`, with `position` added if it is `taken`. Each try is longer, so one is free.
pub(super) fn claim(mut name: String, position: usize, taken: &mut HashSet<String>) -> String {
    while !taken.insert(name.clone()) {
        name += &format!("_{position}");
    }
    name
}

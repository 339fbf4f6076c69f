//! Our names and Stan's: `theta[0]` is the column `theta.1`, and a statistic ends in `__`.

use std::collections::HashSet;

use crate::io::draws::names::{NamedArray, claim, identifier};
use crate::io::text::label::id;
use crate::support::sort;

/// Stan's statistics in its order: our name, its name, and what fills the column of one that a run lacks.
const STATISTICS: [(&str, &str, f64); 7] = [
    ("log_density", "lp", 0.0),
    ("accept_stat", "accept_stat", f64::NAN),
    ("stepsize", "stepsize", f64::NAN),
    ("tree_depth", "treedepth", 0.0),
    ("leapfrog_steps", "n_leapfrog", 0.0),
    ("divergent", "divergent", 0.0),
    ("energy", "energy", f64::NAN),
];

/// A column that only numbers the rows, as some of our older files have.
pub(super) const COUNTER: &str = "draw__";

/// A column that ends in `__`.
#[derive(Debug)]
pub(super) struct StatisticColumn {
    pub name: String,
    pub title: String,
    /// Its every cell, if the run has no such statistic.
    pub filler: Option<f64>,
}

pub(super) fn is_statistic(column: &str) -> bool {
    column.ends_with("__")
}

/// Our name for a column.
pub(super) fn name_of(column: &str) -> String {
    if let Some(theirs) = column.strip_suffix("__") {
        let known = STATISTICS.iter().find(|pair| pair.1 == theirs);
        return known.map_or(theirs, |pair| pair.0).to_owned();
    }
    let mut parts = column.split('.');
    let stem = parts.next().unwrap_or_default().to_owned();
    parts.fold(stem, |name, part| match id(part) {
        Some(from_one @ 1..) => name + &format!("[{}]", from_one - 1),
        _ => name + "." + part,
    })
}

/// Stan's readers need `lp__` first, and all of Stan's statistics if there is any other.
pub(super) fn of_statistics(names: &[&String]) -> Vec<StatisticColumn> {
    let needed =
        if names.iter().all(|name| *name == STATISTICS[0].0) { 1 } else { STATISTICS.len() };
    let stans = STATISTICS[..needed].iter().map(|&(name, stem, filler)| StatisticColumn {
        name: name.to_owned(),
        title: format!("{stem}__"),
        filler: names.iter().all(|own| *own != name).then_some(filler),
    });
    let mut taken: HashSet<String> = STATISTICS.iter().map(|known| known.1.to_owned()).collect();
    let others = names.iter().filter(|name| STATISTICS.iter().all(|known| known.0 != **name));
    let others = others.enumerate().map(|(position, &name)| StatisticColumn {
        name: name.clone(),
        title: claim(identifier(name), position, &mut taken) + "__",
        filler: None,
    });
    stans.chain(others).collect()
}

/// Each parameter's position and its column, which is distinct and made of letters, digits, `_` and
/// indices. They are in Stan's order: an array's elements together, with the first index running fastest.
pub(super) fn of_parameters(names: &[String]) -> Vec<(usize, String)> {
    // Those that need no change choose first.
    let mut arrays = NamedArray::all(names);
    sort::by_key(&mut arrays, |array| (!array.is_whole(), identifier(&array.stem) != array.stem));
    let (mut columns, mut taken) = (Vec::new(), HashSet::new());
    for mut array in arrays {
        let first = array.elements.iter().map(|element| element.1).min().unwrap_or(0);
        // ArviZ would fill the gaps of an array with zeros, so its elements go one by one.
        let stem = array.is_whole().then(|| claim(identifier(&array.stem), first, &mut taken));
        sort::by(&mut array.elements, |a, b| a.0.iter().rev().cmp(b.0.iter().rev()));
        for (indices, position) in array.elements {
            let from_one = indices.iter().map(|index| format!(".{}", index + 1));
            columns.push(match &stem {
                Some(stem) => (first, position, stem.clone() + &from_one.collect::<String>()),
                None => {
                    (position, position, claim(identifier(&names[position]), position, &mut taken))
                }
            });
        }
    }
    sort::by_key(&mut columns, |column| column.0);
    columns.into_iter().map(|(_, position, title)| (position, title)).collect()
}

/// The setting that holds a column's name, where [`name_of`] would give another.
pub(super) fn name_key(column: &str) -> String {
    format!("name_of_{column}")
}

/// Percent-encodes a name, so that no reader finds a line, a cell or a setting in it.
pub(super) fn encoded(name: &str) -> String {
    let encode = |byte: u8| match byte {
        b'_' | b'.' | b'[' | b']' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    name.bytes().map(encode).collect()
}

pub(super) fn decoded(text: &str) -> Option<String> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (code, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(code, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}

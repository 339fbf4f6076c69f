//! Our names and Stan's: `theta[0]` is the column `theta.1`, and a statistic ends in `__`.

use std::collections::{BTreeMap, HashSet};

/// Our statistics that Stan has too, with its names, in its order.
const STATISTICS: [(&str, &str); 7] = [
    ("log_density", "lp"),
    ("accept_stat", "accept_stat"),
    ("stepsize", "stepsize"),
    ("tree_depth", "treedepth"),
    ("leapfrog_steps", "n_leapfrog"),
    ("divergent", "divergent"),
    ("energy", "energy"),
];

/// The column that only numbers the rows.
pub(super) const COUNTER: &str = "draw__";

/// ArviZ's two dimensions, and the words that readers take for values.
const RESERVED: [&str; 8] = ["chain", "draw", "true", "false", "inf", "infinity", "nan", "na"];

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
    parts.fold(stem, |name, part| match index(part) {
        Some(from_one @ 1..) => name + &format!("[{}]", from_one - 1),
        _ => name + "." + part,
    })
}

/// Each statistic with its column, Stan's own first.
pub(super) fn of_statistics<'a>(names: impl Iterator<Item = &'a String>) -> Vec<(String, String)> {
    let rank = |name: &str| STATISTICS.iter().position(|pair| pair.0 == name);
    let mut names: Vec<&String> = names.collect();
    names.sort_by_key(|name| rank(name).unwrap_or(usize::MAX));
    let mut taken: HashSet<String> = STATISTICS.iter().map(|pair| pair.1.to_owned()).collect();
    let column = |(position, name): (usize, &String)| {
        let stem = match rank(name) {
            Some(rank) => STATISTICS[rank].1.to_owned(),
            None => claim(name, position, &mut taken),
        };
        (name.clone(), stem + "__")
    };
    names.into_iter().enumerate().map(column).collect()
}

/// A column for each parameter, distinct and made of letters, digits, `_` and indices.
pub(super) fn of_parameters(names: &[String]) -> Vec<String> {
    let (stems, indices): (Vec<String>, Vec<Vec<usize>>) =
        names.iter().map(|name| split(name)).unzip();
    let mut variables: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (position, stem) in stems.iter().enumerate() {
        variables.entry((stem, indices[position].len())).or_default().push(position);
    }
    // Those that need no change choose first.
    let mut variables: Vec<_> = (variables.into_iter())
        .map(|((stem, _), members)| {
            let is_whole = fills_a_box(members.iter().map(|&member| &indices[member][..]));
            (!is_whole, identifier(stem) != *stem, stem, members)
        })
        .collect();
    variables.sort_by_key(|&(has_gaps, changes, ..)| (has_gaps, changes));

    let (mut columns, mut taken) = (vec![String::new(); names.len()], HashSet::new());
    for (has_gaps, _, stem, members) in variables {
        // ArviZ would fill the gaps of an array with zeros, so its elements go one by one.
        let shared = (!has_gaps).then(|| claim(stem, members[0], &mut taken));
        for member in members {
            let from_one = indices[member].iter().map(|index| format!(".{}", index + 1));
            columns[member] = match &shared {
                Some(stem) => stem.clone() + &from_one.collect::<String>(),
                None => claim(&names[member], member, &mut taken),
            };
        }
    }
    columns
}

/// A whole number in its one plain spelling.
fn index(text: &str) -> Option<usize> {
    crate::io::text::label::id(text).map(|index| index as usize)
}

/// Takes the indices out of a name: `a[1].b[2]` gives `a.b` and 1, 2.
fn split(name: &str) -> (String, Vec<usize>) {
    let mut parts = name.split('[');
    let (mut stem, mut indices) = (parts.next().unwrap_or_default().to_owned(), Vec::new());
    for part in parts {
        match part.split_once(']').and_then(|(inside, rest)| Some((index(inside)?, rest))) {
            Some((index, rest)) => {
                indices.push(index);
                stem += rest;
            }
            None => stem.extend(["[", part]),
        }
    }
    (stem, indices)
}

/// Whether these equally long indices are those of a whole array, each once.
fn fills_a_box<'a>(elements: impl ExactSizeIterator<Item = &'a [usize]>) -> bool {
    let count = elements.len();
    let distinct: HashSet<&[usize]> = elements.collect();
    let axes = distinct.iter().next().map_or(0, |element| element.len());
    let extent =
        |axis| distinct.iter().map(|element| element[axis]).max().unwrap_or(0) as f64 + 1.0;
    distinct.len() == count && (0..axes).map(extent).product::<f64>() == count as f64
}

/// The words of `text` joined by `_`, beginning with a letter.
fn identifier(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if joined.is_empty() {
        "x".to_owned()
    } else if !joined.starts_with(char::is_alphabetic) {
        format!("x_{joined}")
    } else if crate::io::text::label::is_one_of(&joined, &RESERVED) {
        format!("{joined}_value")
    } else {
        joined
    }
}

/// An identifier for `text` that is not yet `taken`. Each try is longer, so one is free.
fn claim(text: &str, position: usize, taken: &mut HashSet<String>) -> String {
    let mut stem = identifier(text);
    while !taken.insert(stem.clone()) {
        stem += &format!("_{position}");
    }
    stem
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

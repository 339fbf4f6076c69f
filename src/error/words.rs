//! The parts of messages, which stay short whatever the input.

use std::fmt::{self, Debug, Write};
use std::path::Path;

/// A size: in full if it is a modest whole number.
pub(super) fn amount(size: f64) -> String {
    if size < 1e7 && size.fract() == 0.0 { size.to_string() } else { format!("{size:.3e}") }
}

pub(super) fn in_file(path: Option<&Path>, line: Option<usize>) -> String {
    let path = path.map_or(String::new(), |path| format!("{}: ", path.display()));
    path + &line.map_or(String::new(), |line| format!("line {line}: "))
}

pub(super) fn others_too(others: usize) -> String {
    match others {
        0 => String::new(),
        1 => " (1 more is wrong too)".to_owned(),
        _ => format!(" ({others} more are wrong too)"),
    }
}

pub(super) fn nor_others(others: usize) -> String {
    if others == 0 { String::new() } else { format!(" (as is true of {others} more)") }
}

/// How many items of a list a message shows.
pub(crate) const ABRIDGED_LENGTH: usize = 6;

/// Prints the first few items of a list, so that a message stays short.
pub(crate) struct Abridged<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Abridged<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, item) in self.0.iter().take(ABRIDGED_LENGTH).enumerate() {
            write!(f, "{}{item}", if position > 0 { ", " } else { "" })?;
        }
        if self.0.len() > ABRIDGED_LENGTH {
            f.write_str(", …")?;
        }
        Ok(())
    }
}

/// Prints a set of states, abridged.
pub(super) struct Braced<'a>(pub &'a [usize]);

impl fmt::Display for Braced<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}}}", Abridged(self.0))
    }
}

/// Prints a point for a message, cut short if it is long.
pub(crate) fn describe(point: &(impl Debug + ?Sized)) -> String {
    struct Limited(String);

    impl Write for Limited {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            const LIMIT: usize = 240;
            self.0.extend(text.chars().take(LIMIT));
            if self.0.len() < LIMIT { Ok(()) } else { Err(std::fmt::Error) }
        }
    }

    let mut text = Limited(String::new());
    if write!(text, "{point:?}").is_err() {
        text.0.push('…');
    }
    text.0
}

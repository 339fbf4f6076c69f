//! Writes a picture in Graphviz's DOT language.

use std::io::{self, Write};

use super::Transitions;
use super::text::label::is_unprintable;
use super::text::number::rounded;
use crate::support::sort;

pub(super) fn write(all: &Transitions, output: &mut dyn Write) -> io::Result<()> {
    writeln!(output, "digraph chain {{")?;
    for (state, label) in all.labels().enumerate() {
        writeln!(output, "  {state} [label=\"{}\"];", escaped(&label))?;
    }
    let mut entries: Vec<_> = all.entries().filter(|entry| entry.2 > 0.0).collect();
    sort::by_key(&mut entries, |&(from, to, _)| (from, to));
    for repeats in entries.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let ((from, to, _), sum) = (repeats[0], repeats.iter().map(|entry| entry.2).sum());
        writeln!(output, "  {from} -> {to} [label=\"{}\"];", rounded(sum, 4))?;
    }
    writeln!(output, "}}")
}

/// Graphviz expands both backslash sequences and HTML entities in a label.
fn escaped(label: &str) -> String {
    let mut text = String::new();
    for letter in label.replace("\r\n", "\n").chars() {
        match letter {
            '"' | '\\' => text.extend(['\\', letter]),
            '&' => text.push_str("&amp;"),
            '\n' | '\r' => text.push_str("\\n"),
            // These would end the string early, or make the SVG invalid.
            _ if is_unprintable(letter) => text += &format!("\\{}", letter.escape_default()),
            _ => text.push(letter),
        }
    }
    text
}

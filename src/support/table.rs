//! Aligned columns of text.

use std::fmt;

/// The width of `text` in characters.
pub(crate) fn width(text: &str) -> usize {
    text.chars().count()
}

/// Writes rows under a header, as [`columns`] does, with a dash for what is missing.
pub(crate) fn rows<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    header: [&str; N],
    rows: impl Iterator<Item = [Option<String>; N]>,
) -> fmt::Result {
    let mut all = header.map(|title| vec![title.to_owned()]);
    for (position, cell) in rows.flat_map(|row| row.into_iter().enumerate()) {
        all[position].push(cell.unwrap_or_else(|| "-".to_owned()));
    }
    columns(f, &all)
}

/// Writes equally long columns, the first flush left and the others flush right.
pub(crate) fn columns(f: &mut fmt::Formatter<'_>, columns: &[Vec<String>]) -> fmt::Result {
    let widest = |column: &Vec<String>| column.iter().map(|text| width(text)).max().unwrap_or(0);
    let widths: Vec<usize> = columns.iter().map(widest).collect();
    for row in 0..columns[0].len() {
        let mut line = columns[0][row].clone() + &" ".repeat(widths[0] - width(&columns[0][row]));
        for (column, room) in columns.iter().zip(&widths).skip(1) {
            line = line + &" ".repeat(2 + room - width(&column[row])) + &column[row];
        }
        write!(f, "{}{}", if row > 0 { "\n" } else { "" }, line.trim_end())?;
    }
    Ok(())
}

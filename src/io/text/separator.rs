//! Detects the separator of a table or an edge list.

use super::tokenizer::{BLANKS, Dialect, Tokenizer};

/// The last of equals wins, since `0,5;0,5` has two fields that are numbers either way.
const CANDIDATES: [u8; 4] = [BLANKS, b',', b';', b'\t'];

/// A tokenizer with the separator that Excel's `sep=` line states, or else with the one whose rows
/// `rate` the highest.
pub(crate) fn detect<'a, Rating: Ord>(
    text: &'a str,
    dialect: Dialect,
    rate: impl Fn(Tokenizer<'a>) -> Rating,
) -> Tokenizer<'a> {
    let with = |separator| Tokenizer::new(text, separator, dialect);
    if let [b's', b'e', b'p', b'=', stated @ (b',' | b';' | b'\t' | b'|'), ..] = text.as_bytes() {
        let mut rows = with(*stated);
        rows.skip_line();
        return rows;
    }
    with(CANDIDATES.into_iter().max_by_key(|&separator| rate(with(separator))).unwrap_or(BLANKS))
}

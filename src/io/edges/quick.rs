//! The quick reader of edges, for lines of two ids and perhaps a plain weight.

use std::io::Read;

use rayon::prelude::*;

use super::ids;
use super::layout::EdgeLayout;
use crate::io::text::lines::{PIECE, is_line_end, line_ends, pieces};
use crate::io::text::number::plain_weight;
use crate::io::text::tokenizer::BLANKS;
use crate::io::transitions::{EntryLists, Transitions};
use crate::support::{memory, sort};

/// What each line holds.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::io) enum LineForm {
    Pair,
    Weighted,
    WeightAlone,
}

/// Reads the `length` bytes of edges in `source`, on threads. Anything unusual gives `None`, and is
/// for the general reader to accept or explain.
pub(super) fn read(
    layout: &EdgeLayout<'_>,
    source: &mut (dyn Read + Send),
    length: usize,
) -> Option<Transitions> {
    let (separator, is_weighted) = (layout.rows.separator, layout.weight == Some(2));
    let is_plain = (layout.from, layout.to) == (0, 1)
        && layout.weight.is_none_or(|column| column == 2)
        && layout.widths.contains(&(2 + usize::from(is_weighted)));
    // Among semicolons, 1.234 may be a thousand and more.
    if !is_plain || (is_weighted && separator == b';') {
        return None;
    }
    let form = if is_weighted { LineForm::Weighted } else { LineForm::Pair };
    let (mut ends, weights) = plain_entries(separator, form, source, length)?;
    Some(Transitions::new(ids::number(&mut ends), ends, weights))
}

/// As [`read`], with the ids as they are written.
pub(in crate::io) fn plain_entries(
    separator: u8,
    form: LineForm,
    source: &mut (dyn Read + Send),
    length: usize,
) -> Option<EntryLists> {
    let (has_ends, is_weighted) = (form != LineForm::WeightAlone, form != LineForm::Pair);
    let most_edges =
        |bytes: usize| (bytes + 1) / (4 * usize::from(has_ends) + 2 * usize::from(is_weighted));
    // The system gives no memory to the zeros that stay untouched.
    let room = most_edges(length + length / PIECE + 2);
    let mut ends = memory::filled([0; 2], if has_ends { room } else { 0 });
    let mut weights = memory::filled(0.0, if is_weighted { room } else { 0 });

    let (mut free_ends, mut free_weights, mut used) = (&mut ends[..], &mut weights[..], 0);
    let jobs = pieces(source).map(|piece| {
        let (text, start) = (piece.ok()?, used);
        let lines = line_ends(&text) + usize::from(!text.ends_with(b"\n"));
        let lines = lines.min(most_edges(text.len()));
        used += lines;
        let ends = free_ends.split_off_mut(..lines).unwrap_or_default();
        let weights = free_weights.split_off_mut(..lines).unwrap_or_default();
        (used <= room).then_some((start, text, ends, weights))
    });
    let done = jobs.par_bridge().map(|job| {
        let (start, text, ends, weights) = job?;
        Some((start, read_piece(&text, separator, has_ends.then_some(ends), weights)?))
    });
    let mut done = done.collect::<Option<Vec<_>>>()?;
    sort::by(&mut done, Ord::cmp);
    if has_ends {
        close_gaps(&mut ends, &done);
    }
    if is_weighted {
        close_gaps(&mut weights, &done);
    }
    Some((ends, weights))
}

/// Comments and empty lines leave some of a piece's room unused.
fn close_gaps<T: Copy>(items: &mut Vec<T>, pieces: &[(usize, usize)]) {
    let mut kept = 0;
    for &(start, count) in pieces {
        if start != kept {
            items.copy_within(start..start + count, kept);
        }
        kept += count;
    }
    items.truncate(kept);
    items.shrink_to_fit();
}

fn read_piece(
    text: &[u8],
    separator: u8,
    mut ends: Option<&mut [[u32; 2]]>,
    weights: &mut [f64],
) -> Option<usize> {
    let (mut cursor, mut count) = (EdgeCursor { text, at: 0, separator }, 0);
    while cursor.at < text.len() {
        match cursor.peek() {
            b'0'..=b'9' => {}
            b'#' | b'%' => {
                let start = cursor.at;
                cursor.skip(|byte| !is_line_end(byte));
                str::from_utf8(&text[start..cursor.at]).ok()?;
                continue;
            }
            byte if is_line_end(byte) || byte == b' ' || cursor.is_padding(byte) => {
                cursor.at += 1;
                continue;
            }
            _ => return None,
        }
        if let Some(ends) = &mut ends {
            let from = cursor.id()?;
            cursor.separator()?;
            *ends.get_mut(count)? = [from, cursor.id()?];
            if !weights.is_empty() {
                cursor.separator()?;
            }
        }
        if ends.is_none() || !weights.is_empty() {
            *weights.get_mut(count)? = cursor.weight()?;
        }
        cursor.line_end()?;
        count += 1;
    }
    Some(count)
}

struct EdgeCursor<'a> {
    text: &'a [u8],
    at: usize,
    separator: u8,
}

impl EdgeCursor<'_> {
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(b'\n')
    }

    /// Passes bytes of a `kind` that no line end is.
    #[inline(always)]
    fn skip(&mut self, kind: impl Fn(u8) -> bool) {
        while kind(self.peek()) {
            self.at += 1;
        }
    }

    #[inline(always)]
    fn is_padding(&self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self.separator != b'\t')
    }

    #[inline(always)]
    fn separator(&mut self) -> Option<()> {
        let byte = self.peek();
        if byte != self.separator && !(self.separator == BLANKS && byte == b'\t') {
            return None;
        }
        self.at += 1;
        while self.is_padding(self.peek()) {
            self.at += 1;
        }
        Some(())
    }

    #[inline(always)]
    fn line_end(&mut self) -> Option<()> {
        if self.peek() != b'\n' {
            let separator = self.separator;
            self.skip(|byte| byte == b' ' || byte == b'\t' || byte == separator);
            is_line_end(self.peek()).then_some(())?;
        }
        self.at += 1;
        Some(())
    }

    /// As [`label::id`](crate::io::text::label::id). The first eight bytes are read as one word, so that
    /// no branch depends on the number of digits.
    #[inline(always)]
    fn id(&mut self) -> Option<u32> {
        const EACH: u64 = 0x0101_0101_0101_0101;
        let (start, first, mut id) = (self.at, self.peek(), 0);
        if let Some(&word) = self.text.get(start..)?.first_chunk() {
            let digits = u64::from_le_bytes(word) ^ (EACH * 0x30);
            let others = (digits.wrapping_add(EACH * 0x76) | digits) & (EACH * 0x80);
            let length = others.trailing_zeros() / 8;
            let digits = digits.checked_shl(64 - 8 * length)?;
            let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
            let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
            id = (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32;
            self.at += length as usize;
        }
        while let digit @ b'0'..=b'9' = self.peek() {
            id = id.checked_mul(10)?.checked_add(u32::from(digit - b'0'))?;
            self.at += 1;
        }
        (self.at > start && (first != b'0' || self.at == start + 1)).then_some(id)
    }

    #[inline(always)]
    fn weight(&mut self) -> Option<f64> {
        let (weight, length) = plain_weight(self.text.get(self.at..)?)?;
        self.at += length;
        Some(weight)
    }
}

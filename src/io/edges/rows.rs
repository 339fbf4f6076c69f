//! Cuts an edge list into rows of fields. Unlike in CSV, a run of blanks can be one separator.

use std::borrow::Cow;

use crate::error::Result;
use crate::io::flaw::{FileFlaw, line_ends};

/// As a separator, any run of spaces and tabs.
pub(super) const BLANKS: u8 = b' ';

#[derive(Clone)]
pub(super) struct Rows<'a> {
    /// What is left to read. After a row it starts at the line's end.
    pub rest: &'a str,
    /// The line that `rest` starts on.
    pub line: usize,
    pub separator: u8,
    /// The first comment with no space after its mark, which could be an edge from a hashtag.
    pub tight_comment: Option<usize>,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: u8) -> Self {
        Self { rest: text, line: 1, separator, tight_comment: None }
    }

    /// Reads the next row that holds anything, less its trailing empty fields, and gives its line.
    pub fn read(&mut self, fields: &mut Vec<Cow<'a, str>>) -> Result<Option<usize>> {
        fields.clear();
        loop {
            self.skip_padding();
            match self.rest.as_bytes() {
                [] => return Ok(None),
                // Files that were joined end to end repeat their byte-order mark.
                [0xEF, 0xBB, 0xBF, ..] => _ = self.take(3),
                [b'\r', b'\n', ..] => _ = self.take(1),
                [b'\r' | b'\n', ..] => {
                    self.take(1);
                    self.line += 1;
                }
                [b'#' | b'%', after @ ..] => {
                    if after.first().is_some_and(|next| !b"#% \t\r\n".contains(next)) {
                        self.tight_comment.get_or_insert(self.line);
                    }
                    self.take_until(is_line_end);
                }
                _ => {
                    let line = self.line;
                    self.read_fields(fields)?;
                    while fields.pop_if(|field| field.is_empty()).is_some() {}
                    if !fields.is_empty() {
                        return Ok(Some(line));
                    }
                }
            }
        }
    }

    fn read_fields(&mut self, fields: &mut Vec<Cow<'a, str>>) -> Result<()> {
        let separator = self.separator;
        let other = if separator == BLANKS { b'\t' } else { separator };
        loop {
            fields.push(if self.rest.starts_with('"') {
                self.quoted()?
            } else {
                let ends = |byte| byte == separator || byte == other || is_line_end(byte);
                self.take_until(ends).trim().into()
            });
            self.skip_padding();
            match self.rest.as_bytes() {
                [] | [b'\r' | b'\n', ..] => return Ok(()),
                [b'#' | b'%', b' ', ..] if fields.len() >= 2 => {
                    self.take_until(is_line_end);
                    return Ok(());
                }
                _ if separator == BLANKS => {}
                [next, ..] if *next == separator => {
                    self.take(1);
                    self.skip_padding();
                }
                _ => {
                    let detail = "text follows a closing quote; double a quote inside a label";
                    return Err(FileFlaw::Label.at(self.line, detail));
                }
            }
        }
    }

    fn quoted(&mut self) -> Result<Cow<'a, str>> {
        let mut length = 0;
        while self.rest[length..].starts_with('"') {
            let inside = self.rest[length + 1..].find('"');
            length += 2 + inside
                .ok_or_else(|| FileFlaw::Label.at(self.line, "a quote is never closed"))?;
        }
        let inside = &self.take(length)[1..length - 1];
        self.line += line_ends(inside.as_bytes());
        let inside = inside.trim();
        Ok(if inside.contains('"') { inside.replace("\"\"", "\"").into() } else { inside.into() })
    }

    fn skip_padding(&mut self) {
        let pads_with_tabs = self.separator != b'\t';
        self.take_until(|byte| byte != b' ' && !(pads_with_tabs && byte == b'\t'));
    }

    fn take_until(&mut self, stops: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest.bytes().position(stops).unwrap_or(self.rest.len()))
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }
}

pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

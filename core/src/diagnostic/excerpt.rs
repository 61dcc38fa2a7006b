use std::ops::Range;

use serde::Serialize;

use super::escape;

/// Bytes shown on each side. A `.glb` has all of its JSON on one line.
const MARGIN: usize = 40;

/// The piece of a file's JSON that a [`Diagnostic`](super::Diagnostic) is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Excerpt {
    /// The line, from 1.
    pub line: usize,
    /// The byte within the line, from 1.
    pub column: usize,
    /// Part of that line, with control characters escaped.
    pub text: String,
    /// The bytes of `text` at fault.
    pub highlight: Range<usize>,
}

impl Excerpt {
    /// The bytes `at` of `line`, which is line `number` of its file.
    pub(crate) fn new(line: &str, number: usize, at: Range<usize>) -> Self {
        let start = line.floor_char_boundary(at.start);
        let end = line.ceil_char_boundary(at.end.clamp(start, start + MARGIN));
        let left = line.floor_char_boundary(start.saturating_sub(MARGIN));
        let right = line.ceil_char_boundary(end + MARGIN);

        let mut text = String::from(if left > 0 { "…" } else { "" });
        text += &escape(line[left..start].trim_start());
        let highlight_start = text.len();
        text += &escape(line[start..end].trim_end());
        let highlight = highlight_start..text.len();
        text += &escape(line[end..right].trim_end());
        text += if right < line.len() { "…" } else { "" };
        Self { line: number, column: start + 1, text, highlight }
    }
}

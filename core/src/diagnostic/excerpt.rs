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
    /// How far from the start of a fault the source is looked at.
    pub(crate) const REACH: usize = 3 * MARGIN;

    /// The fault is the first `length` bytes of `after`, and `before` precedes it on its line.
    pub(crate) fn new(
        line: usize,
        column: usize,
        before: &str,
        after: &str,
        length: usize,
    ) -> Self {
        let left = before.floor_char_boundary(before.len().saturating_sub(MARGIN));
        let end = after.ceil_char_boundary(length.min(MARGIN));
        let right = after.ceil_char_boundary(end + MARGIN);

        let mut text = String::from(if left > 0 { "…" } else { "" });
        text += &escape(before[left..].trim_start());
        let highlight_start = text.len();
        text += &escape(after[..end].trim_end());
        let highlight = highlight_start..text.len();
        text += &escape(after[end..right].trim_end());
        text += if right < after.len() { "…" } else { "" };
        Self { line, column, text, highlight }
    }
}

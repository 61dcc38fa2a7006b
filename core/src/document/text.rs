use std::ops::Range;
use std::sync::OnceLock;

use crate::diagnostic::Excerpt;

/// A run of bytes in a [`Text`], or of items in one of a document's flat lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// Files are refused well before their offsets could outgrow 32 bits.
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// Where `part` lies in `whole`, if it is a slice of it.
    pub(crate) fn within(whole: &str, part: &str) -> Option<Self> {
        let start = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
        (start + part.len() <= whole.len()).then(|| Self::new(start, start + part.len()))
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// A file's JSON, which names and values point into so that none needs an allocation.
#[derive(Default)]
pub(crate) struct Text {
    json: String,
    /// Strings that had escapes. Their spans carry on from the end of `json`.
    unescaped: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Text {
    pub(super) fn new(json: String, unescaped: String) -> Self {
        Self { json, unescaped, line_starts: OnceLock::new() }
    }

    pub(crate) fn get(&self, span: Span) -> &str {
        let Range { start, end } = span.range();
        match start.checked_sub(self.json.len()) {
            None => &self.json[start..end],
            Some(start) => &self.unescaped[start..end - self.json.len()],
        }
    }

    /// The surroundings of `part`, if it is a slice of this file.
    pub(crate) fn excerpt(&self, part: &str) -> Option<Excerpt> {
        let Range { start, end } = Span::within(&self.json, part)?.range();
        let line_starts = self.line_starts.get_or_init(|| {
            let breaks = self.json.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(breaks).collect()
        });
        let number = line_starts.partition_point(|&line_start| line_start <= start);
        let line_start = line_starts[number - 1];
        let line_end = line_starts.get(number).copied().unwrap_or(self.json.len());
        let line = self.json[line_start..line_end].trim_end();
        Some(Excerpt::new(line, number, start - line_start..end - line_start))
    }
}

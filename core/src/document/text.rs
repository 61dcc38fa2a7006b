use std::ops::Range;

/// A run of bytes in a document's text, or of items in one of its flat lists.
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

    pub(super) fn shifted(self, by: usize) -> Self {
        Self::new(self.start as usize + by, self.end as usize + by)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// Strings end to end, so that none needs an allocation of its own.
#[derive(Default)]
pub(crate) struct Text(pub(super) String);

impl Text {
    pub(super) fn keep(&mut self, text: &str) -> Span {
        let start = self.0.len();
        self.0.push_str(text);
        Span::new(start, self.0.len())
    }

    pub(crate) fn get(&self, span: Span) -> &str {
        &self.0[span.range()]
    }
}

//! Something that is wrong, before the loader has said where it is.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use super::code;
use super::wording::{escape, nearest, quote};

/// Something wrong, as a component sees it. The loader adds the file, the object and the source.
///
/// ```
/// # use gltf_components_file::Problem;
///
/// let problem = Problem::error("door-too-narrow", "a door of 0.2 m lets nobody through")
///     .key("width")
///     .help("make it at least 0.6 m wide");
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// All that is known of it. It is boxed, so that a `Result` with a `Problem` in it stays small.
    pub details: Box<Details>,
}

/// What a [`Problem`] says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Details {
    /// How much it matters.
    pub severity: Severity,
    /// The stable name for this kind of problem.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The field at fault.
    pub key: Option<String>,
    pub(crate) node: Option<String>,
    pub(crate) excerpt: Option<Excerpt>,
}

impl Problem {
    /// A problem that fails the load. `code` is a stable name in kebab case.
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message.into())
    }

    /// A problem that was worked around. The message should say how.
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message.into())
    }

    /// Something that is probably fine.
    pub fn note(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message.into())
    }

    /// Names the field at fault.
    #[must_use]
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.details.key = Some(key.into());
        self
    }

    /// Says what to do about it.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.details.help = Some(help.into());
        self
    }

    /// Replaces the help with a suggestion, if `typed` looks like a slip for one of `names`.
    #[must_use]
    pub fn did_you_mean<'a>(self, typed: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        self.suggest(nearest(typed, names))
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.details.severity
    }

    /// The stable name for this kind of problem.
    pub fn code(&self) -> &'static str {
        self.details.code
    }

    /// What is wrong. `Display` gives the same with control characters escaped.
    pub fn message(&self) -> &str {
        &self.details.message
    }

    fn new(severity: Severity, code: &'static str, message: String) -> Self {
        let (help, key, node, excerpt) = (None, None, None, None);
        Self { details: Box::new(Details { severity, code, message, help, key, node, excerpt }) }
    }

    // The loader alone needs the methods from here on.

    #[doc(hidden)]
    pub fn limit(what: &str, limit: usize, field: &str) -> Self {
        Self::error(code::LIMIT_EXCEEDED, format!("{what} is over the limit of {limit}"))
            .help(format!("if that is intended, raise the `{field}` limit"))
    }

    /// Whether it says that a load is over one of its [`Limits`](crate::Limits).
    pub fn is_limit(&self) -> bool {
        self.details.code == code::LIMIT_EXCEEDED
    }

    #[doc(hidden)]
    pub fn suggest(self, nearest: Option<&str>) -> Self {
        match nearest {
            Some(name) => self.help(format!("did you mean {}?", quote(name))),
            None => self,
        }
    }

    #[doc(hidden)]
    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.details.severity = severity;
        self
    }

    /// Makes a warning of an error.
    #[doc(hidden)]
    pub fn soften(&mut self) {
        self.details.severity = self.details.severity.min(Severity::Warning);
    }

    /// Names the object, material or scene at fault, if there is one.
    #[doc(hidden)]
    pub fn with_node(mut self, node: impl Into<Option<String>>) -> Self {
        self.details.node = node.into().or(self.details.node);
        self
    }

    pub(crate) fn with_excerpt(mut self, excerpt: Option<Excerpt>) -> Self {
        self.details.excerpt = excerpt;
        self
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_error(&self) -> bool {
        self.details.severity == Severity::Error
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escape(&self.details.message))
    }
}

impl std::error::Error for Problem {}

/// How much a [`Problem`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Probably fine.
    Note,
    /// The level loads, but perhaps not as its author meant.
    Warning,
    /// The load fails.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// The bytes shown on each side of a fault. A whole line is too much, since a `.glb` has only one.
const MARGIN: usize = 40;

/// The piece of a file's JSON that a [`Diagnostic`](crate::Diagnostic) is about.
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
    /// How many bytes of the file, on each side of the start of a fault, [`new`](Self::new) needs.
    pub(crate) const REACH: usize = 3 * MARGIN;

    /// The fault is the first `length` bytes of `after`, and `before` precedes it on its line.
    pub fn new(line: usize, column: usize, before: &str, after: &str, length: usize) -> Self {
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

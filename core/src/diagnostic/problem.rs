use std::fmt;

use super::{Excerpt, Severity, code, escape};

/// Something wrong, as a component sees it. The loader adds the file, the object and the source.
///
/// ```
/// use gltf_components::Problem;
///
/// let problem = Problem::error("door-too-narrow", "a door of 0.2 m lets nobody through")
///     .key("width")
///     .help("make it at least 0.6 m wide");
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Problem(pub(crate) Box<Details>);

// Boxed, so that a `Result` on the happy path stays small.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Details {
    pub(crate) severity: Severity,
    pub(crate) code: &'static str,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) key: Option<String>,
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
        self.0.key = Some(key.into());
        self
    }

    /// Says what to do about it.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Replaces the help with a suggestion, if `typed` looks like a slip for one of `names`.
    #[must_use]
    pub fn did_you_mean<'a>(self, typed: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        self.suggest(super::nearest(typed, names))
    }

    fn new(severity: Severity, code: &'static str, message: String) -> Self {
        let (help, key, node, excerpt) = (None, None, None, None);
        Self(Box::new(Details { severity, code, message, help, key, node, excerpt }))
    }

    pub(crate) fn limit(what: &str, limit: usize, field: &str) -> Self {
        Self::error(code::LIMIT_EXCEEDED, format!("{what} is over the limit of {limit}"))
            .help(format!("if that is intended, raise the `{field}` limit"))
    }

    pub(crate) fn suggest(self, nearest: Option<&str>) -> Self {
        match nearest {
            Some(name) => self.help(format!("did you mean {}?", super::quote(name))),
            None => self,
        }
    }

    pub(crate) fn severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    pub(crate) fn node(mut self, node: String) -> Self {
        self.0.node = Some(node);
        self
    }

    pub(crate) fn excerpt(mut self, excerpt: Option<Excerpt>) -> Self {
        self.0.excerpt = excerpt;
        self
    }

    pub(crate) fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escape(&self.0.message))
    }
}

impl std::error::Error for Problem {}

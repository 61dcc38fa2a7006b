//! What every stage says when something is wrong.

pub(crate) mod code;
mod excerpt;
mod log;
mod problem;
mod wording;

use std::fmt;

use serde::Serialize;

pub use excerpt::Excerpt;
pub(crate) use log::Log;
pub use problem::Problem;
pub(crate) use wording::{Suggestions, alternatives, clip, escape, nearest, quote, slips};

/// How much a [`Diagnostic`] matters.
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

/// A [`Problem`] and where it is. `Display` gives plain text with control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// A stable name for this kind of problem, such as `wrong-type`.
    pub code: &'static str,
    /// What was found, and what is allowed.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The file at fault, relative to the asset root.
    pub file: String,
    /// The object's name, `#3` for an unnamed one, or `material Tarmac`, or `scene Main`.
    pub node: Option<String>,
    /// The property, with the path to a nested value: `waves[2].count`.
    pub key: Option<String>,
    /// The objects that brought the file into the level, outermost first.
    pub prefab_chain: Vec<Holder>,
    /// The JSON at fault.
    pub excerpt: Option<Excerpt>,
    /// How many occurrences this stands for: 1, plus those that were counted and not listed.
    pub count: usize,
}

/// An object that instantiates a file: one link of [`Diagnostic::prefab_chain`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Holder {
    /// The file that the object is in.
    pub file: String,
    /// The object's name.
    pub node: String,
}

impl Diagnostic {
    /// A problem with `file` as a whole. For one with an object, see
    /// [`Level::diagnose`](crate::Level::diagnose).
    pub fn new(file: impl Into<String>, problem: Problem) -> Self {
        let problem::Details { severity, code, message, help, key, node, excerpt } = *problem.0;
        let (file, prefab_chain) = (file.into(), Vec::new());
        Self { severity, code, message, help, file, node, key, prefab_chain, excerpt, count: 1 }
    }

    /// File, object, property and message, on one line that is safe to print.
    pub fn headline(&self) -> String {
        let mut line = escape(&self.file).into_owned();
        if let Some(node) = &self.node {
            line += &format!(", {}", quote(node));
        }
        if let Some(key) = &self.key {
            line += &format!(", `{}`", clip(key));
        }
        format!("{line}: {}", escape(&self.message))
    }

    /// The lines that follow the headline, as label and text: help, prefab chain and count.
    pub fn footnotes(&self) -> Vec<(&'static str, String)> {
        let help = self.help.iter().map(|help| ("help", escape(help).into_owned()));
        let chain = self.prefab_chain.iter().rev().map(|Holder { file, node }| {
            ("note", format!("instantiated by {} in {}", quote(node), escape(file)))
        });
        let count =
            (self.count > 1).then(|| ("note", format!("and {} more like it", self.count - 1)));
        help.chain(chain).chain(count).collect()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: {}", self.severity, self.code, self.headline())?;
        self.footnotes().iter().try_for_each(|(label, text)| write!(f, "\n  {label}: {text}"))
    }
}

/// Implements `Error`, with `Debug` as `Display`, since that is what `main` prints.
macro_rules! readable_error {
    ($type:ty) => {
        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }

        impl std::error::Error for $type {}
    };
}
pub(crate) use readable_error;

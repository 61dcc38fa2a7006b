//! Diagnostics with their source excerpts.

use std::collections::HashSet;
use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use gltf_components::{Diagnostic, Severity};

use super::{Stream, count, escape};

impl Stream<'_> {
    pub(crate) fn diagnostics<'a>(
        &mut self,
        root: &Path,
        diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> io::Result<()> {
        let renderer = if self.colour { Renderer::styled() } else { Renderer::plain() };
        let current = Path::new(".").canonicalize().unwrap_or_default();
        let root = root.strip_prefix(current).unwrap_or(root);
        let mut said = HashSet::new();
        for diagnostic in diagnostics {
            let mut footnotes = diagnostic.footnotes();
            // Notes come in dozens, all with the same help.
            if diagnostic.severity == Severity::Note && !said.insert(&diagnostic.help) {
                footnotes.retain(|&(label, _)| label != "help");
            }
            let group =
                excerpt(root, diagnostic).elements(footnotes.iter().map(|(label, text)| {
                    if *label == "help" { Level::HELP } else { Level::NOTE }.message(text)
                }));
            writeln!(self, "{}\n", renderer.render(&[group]))?;
        }
        Ok(())
    }
}

fn excerpt<'a>(root: &Path, diagnostic: &'a Diagnostic) -> Group<'a> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let group = Group::with_title(level.primary_title(diagnostic.headline()).id(diagnostic.code));
    let Some(excerpt) = &diagnostic.excerpt else { return group };
    // A path from the current folder, which a terminal or an editor can follow.
    let path = escape(&root.join(&diagnostic.file).to_string_lossy()).to_string();
    let highlight = AnnotationKind::Primary.span(excerpt.highlight.clone());
    group
        .element(Origin::path(path).line(excerpt.line).char_column(excerpt.column))
        .element(Snippet::source(&excerpt.text).line_start(excerpt.line).annotation(highlight))
}

/// How many mistakes there are, the copies that were not listed included.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) errors: usize,
    pub(crate) warnings: usize,
}

impl Tally {
    pub(crate) fn of<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Self {
        let mut tally = Self::default();
        for diagnostic in diagnostics {
            match diagnostic.severity {
                Severity::Error => tally.errors += diagnostic.count,
                Severity::Warning => tally.warnings += diagnostic.count,
                Severity::Note => {}
            }
        }
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", count(self.errors, "error"), count(self.warnings, "warning"))
    }
}

//! Diagnostics with their source excerpts.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use gltf_components::{Diagnostic, Severity};

use super::{Printer, count, escape};

impl Printer<'_> {
    /// Each comes with the asset root that its file is relative to.
    pub(crate) fn diagnostics<'a>(
        &mut self,
        diagnostics: impl IntoIterator<Item = (&'a Path, &'a Diagnostic)>,
    ) -> io::Result<()> {
        let renderer = if self.colour { Renderer::styled() } else { Renderer::plain() };
        let current = Path::new(".").canonicalize().unwrap_or_default();
        let mut said = HashSet::new();
        for (root, diagnostic) in diagnostics {
            let root = root.strip_prefix(&current).unwrap_or(root);
            let mut footnotes = with_limit_flag(diagnostic).footnotes();
            // Notes come in dozens, all with the same help.
            if diagnostic.severity == Severity::Note && !said.insert(&diagnostic.help) {
                footnotes.retain(|&(label, _)| label != "help");
            }
            writeln!(self, "{}\n", renderer.render(&[group(root, diagnostic, footnotes)]))?;
        }
        Ok(())
    }
}

/// The library's help names a field of `Limits`. This adds the flag that sets that field.
pub(super) fn with_limit_flag(diagnostic: &Diagnostic) -> Cow<'_, Diagnostic> {
    let help = diagnostic.help.as_deref().filter(|_| diagnostic.code == "limit-exceeded");
    let flagged = help.and_then(|help| {
        let (_, field) = help.strip_suffix("` limit")?.rsplit_once('`')?;
        Some(format!("{help} with --max-{}", field.replace('_', "-")))
    });
    let mut diagnostic = Cow::Borrowed(diagnostic);
    if flagged.is_some() {
        diagnostic.to_mut().help = flagged;
    }
    diagnostic
}

fn group<'a>(root: &Path, diagnostic: &'a Diagnostic, footnotes: Vec<(&str, String)>) -> Group<'a> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(diagnostic.headline()).id(diagnostic.code);
    let footnotes = footnotes
        .into_iter()
        .map(|(label, text)| if label == "help" { Level::HELP } else { Level::NOTE }.message(text));
    let Some(excerpt) = &diagnostic.excerpt else { return title.elements(footnotes) };

    let highlight = AnnotationKind::Primary.span(excerpt.highlight.clone());
    let snippet = Snippet::source(&excerpt.text).line_start(excerpt.line).annotation(highlight);
    // Given the path, the snippet would count its column from the start of the excerpt.
    let path = root.join(&diagnostic.file);
    let place = format!("{}:{}:{}", escape(&path.to_string_lossy()), excerpt.line, excerpt.column);
    title.element(snippet).element(Level::NOTE.with_name("at").message(place)).elements(footnotes)
}

/// How many mistakes there are, the copies that were not listed included.
#[derive(Clone, Copy, Default, serde::Serialize)]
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

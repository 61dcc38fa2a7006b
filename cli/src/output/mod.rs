//! Everything that is printed. Text from a file is escaped on its way through here.

mod diagnostics;
mod json;
mod text;

use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use gltf_components::{Diagnostic, Severity};
use serde::Serialize;

pub(crate) use diagnostics::Tally;
pub(crate) use json::{Components, Each};
pub(crate) use text::{count, escape, terse};

pub(crate) const NAME: Style = Style::new().bold();
pub(crate) const KEY: Style = AnsiColor::Cyan.on_default();
pub(crate) const ASIDE: Style = Style::new().dimmed();

/// Where a command writes, and whether it has failed.
pub(crate) struct Console<'a> {
    pub(crate) out: Printer<'a>,
    pub(crate) err: Printer<'a>,
    /// Set before anything is written, so that a closed pipe cannot hide a failure.
    pub(crate) failed: bool,
}

impl<'a> Console<'a> {
    pub(crate) fn new(out: Printer<'a>, err: Printer<'a>) -> Self {
        Self { out, err, failed: false }
    }

    /// The whole output of `--json`: one object, of the members of `report` and the diagnostics.
    pub(crate) fn json(
        &mut self,
        diagnostics: &[Diagnostic],
        report: impl Serialize,
    ) -> io::Result<()> {
        #[derive(Serialize)]
        struct Whole<D, T> {
            diagnostics: D,
            #[serde(flatten)]
            report: T,
        }

        self.fail_on_errors(diagnostics);
        let diagnostics = Each(|| diagnostics.iter().map(diagnostics::with_limit_flag));
        json::write(&mut self.out, &Whole { diagnostics, report })?;
        writeln!(self.out)
    }

    /// Runs `print` on standard output, then puts the errors and warnings on standard error.
    pub(crate) fn text(
        &mut self,
        root: &Path,
        diagnostics: &[Diagnostic],
        print: impl FnOnce(&mut Printer<'a>) -> io::Result<()>,
    ) -> io::Result<()> {
        self.fail_on_errors(diagnostics);
        let printed = print(&mut self.out).and_then(|()| self.out.flush());
        let loud = diagnostics.iter().filter(|found| found.severity > Severity::Note);
        self.err.diagnostics(loud.map(|found| (root, found))).and(printed)
    }

    pub(crate) fn fail_on_errors(&mut self, diagnostics: &[Diagnostic]) {
        self.failed |= diagnostics.iter().any(|found| found.severity == Severity::Error);
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        self.out.flush().and(self.err.flush())
    }
}

/// A buffered output that may take colour.
pub(crate) struct Printer<'a> {
    writer: BufWriter<Box<dyn Write + 'a>>,
    colour: bool,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(writer: impl Write + 'a, colour: bool) -> Self {
        Self { writer: BufWriter::with_capacity(1 << 16, Box::new(writer)), colour }
    }

    pub(crate) fn paint<T: Display>(&self, style: Style, text: T) -> impl Display + use<T> {
        let style = if self.colour { style } else { Style::new() };
        fmt::from_fn(move |f| write!(f, "{style}{text}{style:#}"))
    }

    pub(crate) fn styled(&mut self, text: &clap::builder::StyledStr) -> io::Result<()> {
        if self.colour { write!(self, "{}", text.ansi()) } else { write!(self, "{text}") }
    }
}

impl Write for Printer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

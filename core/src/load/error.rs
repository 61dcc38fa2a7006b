use std::fmt;

use crate::diagnostic::{Diagnostic, Severity, escape, readable_error};
use crate::level::Level;

/// Everything that is wrong with a level that did not load.
#[derive(Clone)]
pub struct LoadError(pub(crate) Level);

impl LoadError {
    /// Every error, then the warnings and notes.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.0.diagnostics()
    }

    /// What did load, as [`Loader::load_lenient`](crate::Loader::load_lenient) would give it.
    pub fn into_partial(self) -> Level {
        self.0
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot load {}", escape(self.0.path()))?;
        let mut loud = self.diagnostics().iter().filter(|found| found.severity > Severity::Note);
        loud.try_for_each(|diagnostic| write!(f, "\n{diagnostic}"))
    }
}

readable_error!(LoadError);

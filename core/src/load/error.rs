//! A load that failed.

use std::fmt;

use crate::diagnostic::{Diagnostic, Problem, Severity, escape, readable_error};
use crate::level::Level;

/// Everything that is wrong with a level that did not load.
#[derive(Clone)]
pub struct LoadError(pub(crate) Level);

impl LoadError {
    /// The refusal of a request about `level` as a whole.
    pub(crate) fn new(level: &Level, problem: Problem) -> Self {
        let diagnostics = [Diagnostic::new(level.path(), problem)].into();
        Self(Level { data: level.data.clone(), diagnostics })
    }

    /// Every error, then the warnings and notes.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.0.diagnostics()
    }

    /// What did load, with these diagnostics.
    pub fn partial(&self) -> &Level {
        &self.0
    }

    /// What did load. During development, a game can go on with it and show the errors:
    /// `loader.load(path).unwrap_or_else(LoadError::into_partial)`.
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

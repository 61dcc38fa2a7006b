//! How the warnings of a load reach a programmer who has not asked for them.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use crate::cache::lock;
use crate::diagnostic::{Diagnostic, Severity, clip, code, escape};
use crate::hash::{HashMap, HashSet, hash};
use crate::level::{Level, Role};

type DiagnosticListener = dyn Fn(&[Diagnostic]) + Send + Sync;

/// Passes each diagnostic on once. Live reloads a level many times a second, and a game may spawn
/// a prefab as often.
#[derive(Clone)]
pub(super) struct Warnings {
    listener: Arc<DiagnosticListener>,
    /// For each level's path, the hashes of the diagnostics that it was last seen to have.
    told: Arc<Mutex<HashMap<String, HashSet<u64>>>>,
}

impl Warnings {
    pub(super) fn new(listener: impl Fn(&[Diagnostic]) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), told: Arc::default() }
    }

    /// Tells the listener what is new in a level that has loaded.
    pub(super) fn tell(&self, level: &Level) {
        // A fault that was mended is told again if it comes back. A spawn has only its own.
        let is_spawn = matches!(level.data.recipe.role, Role::Spawn(_));
        self.tell_new(level.path(), level.diagnostics(), !is_spawn);
    }

    /// Tells the listener those of a plugin's findings that it has not been told before.
    pub(super) fn tell_once(&self, diagnostics: &[Diagnostic]) {
        // No level has the empty path.
        self.tell_new("", diagnostics, false);
    }

    fn tell_new(&self, path: &str, diagnostics: &[Diagnostic], forgets_others: bool) {
        // The line does not count, since every export may move it.
        let identity = |it: &Diagnostic| hash((&it.file, &it.node, &it.key, &it.message));
        let mut told = lock(&self.told);
        let known = told.entry(path.to_owned()).or_default();
        let new = diagnostics.iter().filter(|found| !known.contains(&identity(found)));
        let new = Vec::from_iter(new.cloned());
        if forgets_others {
            known.clear();
        }
        known.extend(diagnostics.iter().map(identity));
        drop(told);
        if !new.is_empty() {
            (self.listener)(&new);
        }
    }
}

/// Prints the warnings. Of the notes it prints only the keys that nothing reads, on one line, since
/// they may be the components of a crate that is not linked.
pub(super) fn print(diagnostics: &[Diagnostic]) {
    let (notes, warnings): (Vec<_>, Vec<_>) =
        diagnostics.iter().partition(|found| found.severity == Severity::Note);
    warnings.iter().for_each(|warning| eprintln!("{warning}"));

    let unread = Vec::from_iter(notes.into_iter().filter(|note| note.code == code::UNKNOWN_KEY));
    let Some(first) = unread.first() else { return };
    let keys = unread.iter().filter_map(|note| Some(format!("`{}`", clip(note.key.as_ref()?))));
    let keys = Vec::from_iter(BTreeSet::from_iter(keys)).join(", ");
    eprintln!(
        "note[{}]: {}: no component reads {}\n  help: link or register the crate that has them, or \
         give another tool's keys to `Loader::ignore_keys`",
        first.code,
        escape(&first.file),
        escape(&keys),
    );
}

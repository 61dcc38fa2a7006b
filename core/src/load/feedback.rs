//! What a running game tells Blender. It does so through two files, and only if it asks to.

use std::path::Path;
use std::{fs, io, process};

use serde::Serialize;

use super::loader::Loader;
use crate::diagnostic::{Diagnostic, Severity};
use crate::document::checksum;
use crate::level::Level;
use crate::source::{Source, path, stamp_of};

impl Loader {
    /// Writes the registry's manifest to `file`, unless that has it already. Returns whether it wrote.
    ///
    /// Call it when a development build starts. The add-on follows the file, so a new component
    /// has its panel as soon as the game has run.
    pub fn write_manifest(&self, file: impl AsRef<Path>) -> io::Result<bool> {
        replace_if_changed(file.as_ref(), &self.registry().manifest())
    }

    /// Writes the level's diagnostics and the game's `own` beside its file, as
    /// `track.glb.report.json`. The add-on shows them in the Level panel. An error of the game's
    /// own says that it has refused the level.
    ///
    /// ```no_run
    /// # let loader = gltf_components::Loader::new(gltf_components::Registry::new(), "assets");
    /// let loaded = loader.load("track.glb");
    /// loader.write_report(loaded.as_ref().unwrap_or_else(|error| error.partial()), &[])?;
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn write_report(&self, level: &Level, own: &[Diagnostic]) -> io::Result<()> {
        #[derive(Serialize)]
        struct Report<'a> {
            version: u32,
            /// Which export of the file it is about. It is empty if the file has been replaced since.
            export: String,
            loaded: bool,
            diagnostics: Vec<&'a Diagnostic>,
        }

        let root = self.directory().ok_or_else(|| io::Error::other("the level is not on disk"))?;
        let file = path::resolve_from_root(level.path()).map_err(io::Error::other)?;
        let mut diagnostics = Vec::from_iter(level.diagnostics().iter().chain(own));
        diagnostics.sort_by_key(|found| std::cmp::Reverse(found.severity));
        let loaded = diagnostics.iter().all(|found| found.severity != Severity::Error);
        let export = self.export_of(level).unwrap_or_default();
        let report = Report { version: 1, export, loaded, diagnostics };
        replace_if_changed(&root.join(format!("{file}.report.json")), &report).map(drop)
    }

    /// The checksum of the file that `level` was loaded from.
    fn export_of(&self, level: &Level) -> Option<String> {
        let (path, data) = (level.path(), &level.data);
        if let Some(fetched) = &data.recipe.fetched {
            return checksum(&mut *fetched.open(path).ok()?).ok();
        }
        let sum = checksum(&mut *self.settings.source.open(path).ok()?).ok();
        let now = stamp_of(&self.directory()?.join(path));
        sum.filter(|_| data.files.get(path) == Some(&now))
    }
}

fn replace_if_changed(file: &Path, content: &impl Serialize) -> io::Result<bool> {
    let json = serde_json::to_string_pretty(content)? + "\n";
    // Git may have changed the line endings of a manifest that is committed.
    if fs::read_to_string(file).is_ok_and(|old| old.lines().eq(json.lines())) {
        return Ok(false);
    }
    replace_file(file, &json).map(|()| true)
}

/// Writes beside `file` and then renames, so that Blender never reads half of it.
pub(crate) fn replace_file(file: &Path, text: &str) -> io::Result<()> {
    let partial = file.with_added_extension(format!("{}.tmp", process::id()));
    fs::write(&partial, text).and_then(|()| fs::rename(&partial, file)).map_err(|error| {
        _ = fs::remove_file(&partial);
        io::Error::new(error.kind(), format!("cannot write {}: {error}", file.display()))
    })
}

//! What a program calls to load a level.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::builder::Settings;
use super::driver;
use crate::diagnostic::{Diagnostic, Problem, Severity, escape, readable_error};
use crate::field::NodeKey;
use crate::level::{Level, LoadRequest};
use crate::limits::Limits;
use crate::registry::Registry;
use crate::schema::{Layout, Type, spelling};
use crate::source::{Directory, ReadSeek, Source, path, unreadable};

/// Loads levels from under one asset root, with one registry. It is cheap to clone.
///
/// ```no_run
/// use gltf_components::{Loader, Registry};
///
/// let loader = Loader::new(Registry::linked()?, "assets").ignore_keys(["mask"]);
/// let level = loader.load("levels/track.glb")?;
/// for diagnostic in level.diagnostics() {
///     eprintln!("{diagnostic}");
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Loader {
    settings: Settings,
}

impl Loader {
    /// Reads from the folder `root`. No path in a level can lead out of it.
    pub fn new(registry: Registry, root: impl AsRef<Path>) -> Self {
        Self::with_source(registry, Directory::new(root.as_ref()))
    }

    /// Reads from [`Memory`](crate::Memory), or from a source of your own.
    pub fn with_source(registry: Registry, source: impl Source) -> Self {
        let (registry, source) = (Arc::new(registry), Arc::new(source));
        Self {
            settings: Settings {
                registry,
                source,
                limits: Limits::default(),
                ignored: Arc::default(),
            },
        }
    }

    /// Uses these limits in place of the defaults.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { settings: Settings { limits, ..self.settings } }
    }

    /// Passes over these keys without a word, however they are spelt.
    #[must_use]
    pub fn ignore_keys(mut self, keys: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Arc::make_mut(&mut self.settings.ignored)
            .extend(keys.into_iter().map(|key| spelling::normalize(key.as_ref())));
        self
    }

    /// The components that it builds.
    pub fn registry(&self) -> &Registry {
        &self.settings.registry
    }

    /// Opens any file under the asset root, such as one that an [`AssetPath`](crate::AssetPath) names.
    pub fn open(&self, path: &str) -> Result<Box<dyn ReadSeek + '_>, Problem> {
        let path = path::resolve_from_root(path)?;
        self.settings.source.open(&path).map_err(|error| unreadable(&path, &error))
    }

    /// Loads the default scene of the file at `path`, which is relative to the asset root.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Level, LoadError> {
        self.run(request(path.as_ref(), None))
    }

    /// Loads the scene called `scene`.
    pub fn load_scene(&self, path: impl AsRef<Path>, scene: &str) -> Result<Level, LoadError> {
        self.run(request(path.as_ref(), Some(scene)))
    }

    /// For development: loads what is good, and leaves the errors in [`Level::diagnostics`].
    pub fn load_lenient(&self, path: impl AsRef<Path>) -> Level {
        self.load(path).unwrap_or_else(LoadError::into_partial)
    }

    /// Loads `level` again from its files as they are now, with the same scene and edits.
    pub fn reload(&self, level: &Level) -> Result<Level, LoadError> {
        self.run(level.data.request.clone())
    }

    /// Reloads `level` with one property of one node set from code. Later reloads keep the edit.
    ///
    /// It wins over every file. A path in it is relative to the asset root, and `null` under a
    /// component's key removes the component. A table under a struct's key changes only the fields
    /// that it names. To drop all edits, [`load`](Self::load) the level afresh.
    ///
    /// The value is spelt as an artist would write it, so a `blender_axes` field has Z up. For a
    /// component that you have as a Rust value, use [`edit_component`](Self::edit_component).
    ///
    /// ```no_run
    /// # let loader = gltf_components::Loader::new(gltf_components::Registry::new(), "assets");
    /// let level = loader.load("track.glb")?;
    /// let holder = level.find("LampSpot").ok_or("no LampSpot")?.key();
    /// let swapped = loader.edit(&level, holder, "prefab", "props/cone.glb")?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn edit(
        &self,
        level: &Level,
        node: NodeKey,
        key: &str,
        value: impl Into<Value>,
    ) -> Result<Level, LoadError> {
        self.edit_properties(level, node, vec![(key.to_owned(), value.into())])
    }

    pub(super) fn edit_properties(
        &self,
        level: &Level,
        node: NodeKey,
        properties: Vec<(String, Value)>,
    ) -> Result<Level, LoadError> {
        let mut request = level.data.request.clone();
        let edits = request.edits.entry(node).or_default();
        for (key, value) in properties {
            add_edit(edits, &key, value, &self.settings.registry);
        }
        self.run(request)
    }

    #[cfg(feature = "watch")]
    pub(crate) fn directory(&self) -> Option<&Path> {
        self.settings.source.directory()
    }

    fn run(&self, request: LoadRequest) -> Result<Level, LoadError> {
        let level = driver::load(&self.settings, request);
        if level.has_errors() { Err(LoadError(level)) } else { Ok(level) }
    }
}

fn request(path: &Path, scene: Option<&str>) -> LoadRequest {
    let (path, scene) = (path.to_string_lossy().into_owned(), scene.map(str::to_owned));
    LoadRequest { path, scene, ..LoadRequest::default() }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("registry", &self.settings.registry)
            .field("directory", &self.settings.source.directory())
            .field("limits", &self.settings.limits)
            .finish_non_exhaustive()
    }
}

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

/// Adds an edit in place of an earlier one of that property, however either is spelt.
fn add_edit(edits: &mut Vec<(String, String)>, key: &str, mut value: Value, registry: &Registry) {
    let claim = |key| registry.claim(key, false).map(|claim| (claim.component, claim.slot));
    let meaning = |key| claim(key).ok_or_else(|| spelling::normalize(key));
    let earlier = edits.iter().position(|(other, _)| meaning(other) == meaning(key));
    let schema = claim(key).map(|(component, _)| registry.schema(component));
    let earlier = earlier.map(|position| edits.remove(position).1);

    if let Some((Layout::Value, Type::Struct { fields, .. })) =
        schema.map(|schema| (schema.layout, &schema.ty))
        && let Value::Object(table) = &mut value
        && let Some(Ok(mut kept)) = earlier.map(|json| serde_json::from_str::<Map<_, _>>(&json))
    {
        let set: Vec<_> = table.keys().map(|name| spelling::find(fields, name)).collect();
        kept.retain(|name, _| !set.contains(&spelling::find(fields, name)));
        table.append(&mut kept);
    }
    edits.push((key.to_owned(), value.to_string()));
}

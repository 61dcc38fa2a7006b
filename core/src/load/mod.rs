//! The loader: every step that can fail, from a path to a [`Level`].

mod dispatch;
mod edit;
mod error;
mod expand;
mod files;
mod gather;
mod links;
mod overlay;
mod run;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use error::LoadError;

use crate::diagnostic::Problem;
use crate::field::NodeKey;
use crate::hash::HashSet;
use crate::level::{Level, Request};
use crate::limits::Limits;
use crate::registry::Registry;
use crate::schema::spelling;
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
    registry: Arc<Registry>,
    pub(crate) source: Arc<dyn Source>,
    limits: Limits,
    /// Normalised.
    ignored: Arc<HashSet<String>>,
}

impl Loader {
    /// Reads from the folder `root`. No path in a level can lead out of it.
    pub fn new(registry: Registry, root: impl AsRef<Path>) -> Self {
        Self::with_source(registry, Directory::new(root.as_ref()))
    }

    /// Reads from [`Memory`](crate::Memory), or from a source of your own.
    pub fn with_source(registry: Registry, source: impl Source) -> Self {
        let (registry, source) = (Arc::new(registry), Arc::new(source));
        Self { registry, source, limits: Limits::default(), ignored: Arc::default() }
    }

    /// Uses these limits in place of the defaults.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Passes over these keys without a word, however they are spelt.
    #[must_use]
    pub fn ignore_keys(mut self, keys: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Arc::make_mut(&mut self.ignored)
            .extend(keys.into_iter().map(|key| spelling::normalize(key.as_ref())));
        self
    }

    /// The components that it builds.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Opens any file under the asset root, such as one that an [`AssetPath`](crate::AssetPath) names.
    pub fn open(&self, path: &str) -> Result<Box<dyn ReadSeek + '_>, Problem> {
        let path = path::resolve_from_root(path)?;
        self.source.open(&path).map_err(|error| unreadable(&path, &error))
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
        value: impl Into<serde_json::Value>,
    ) -> Result<Level, LoadError> {
        let mut request = level.data.request.clone();
        let edits = request.edits.entry(node).or_default();
        edit::add(edits, key, value.into(), &self.registry);
        self.run(request)
    }

    fn run(&self, request: Request) -> Result<Level, LoadError> {
        let level = run::load(self, request);
        if level.has_errors() { Err(LoadError(level)) } else { Ok(level) }
    }
}

fn request(path: &Path, scene: Option<&str>) -> Request {
    let (path, scene) = (path.to_string_lossy().into_owned(), scene.map(str::to_owned));
    Request { path, scene, ..Request::default() }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("registry", &self.registry)
            .field("directory", &self.source.directory())
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}

//! What a program calls to load a level.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::error::LoadError;
use super::request::{Request, Start};
use super::settings::Settings;
use super::warnings::{self, Warnings};
use crate::diagnostic::{Diagnostic, Problem};
use crate::level::Level;
use crate::limits::Limits;
use crate::registry::Registry;
use crate::schema::spelling::IgnoredKeys;
use crate::source::{Directory, Listings, ReadSeek, Source, path, unreadable};

/// Loads levels from under one asset root, with one registry. It is cheap to clone.
///
/// ```no_run
/// use gltf_components::{Loader, Registry};
///
/// let loader = Loader::new(Registry::linked()?, "assets").ignore_keys(["mask"]);
/// let level = loader.load("levels/track.glb")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Loader {
    pub(super) settings: Arc<Settings>,
}

impl Loader {
    /// Reads from the folder `root`. No path in a level can lead out of it.
    pub fn new(registry: Registry, root: impl AsRef<Path>) -> Self {
        let directory = Arc::new(Directory::new(root.as_ref()));
        let mut loader = Self::with_source(registry, directory.clone());
        Arc::make_mut(&mut loader.settings).directory = Some(directory);
        loader
    }

    /// Reads from [`Memory`](crate::Memory), or from a source of your own.
    pub fn with_source(registry: Registry, source: impl Source) -> Self {
        let settings = Settings {
            registry: Arc::new(registry),
            source: Arc::new(source),
            directory: None,
            limits: Limits::default(),
            ignored: IgnoredKeys::default(),
            assets: Default::default(),
            listings: Listings::default(),
            warnings: Warnings::new(warnings::print),
        };
        Self { settings: Arc::new(settings) }
    }

    /// Uses these limits in place of the defaults.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        Arc::make_mut(&mut self.settings).limits = limits;
        self
    }

    /// Gives the warnings and notes of each level that loads to `listener`, such as a game's log.
    /// Without one, the warnings are printed to standard error, in a release build too.
    ///
    /// It gets only those that the last load of that file did not have. It gets none from a load
    /// that fails, since the [`LoadError`] has them.
    #[must_use]
    pub fn on_diagnostics(
        mut self,
        listener: impl Fn(&[Diagnostic]) + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.settings).warnings = Warnings::new(listener);
        self
    }

    /// Passes over these keys without a word, however they are spelt.
    #[must_use]
    pub fn ignore_keys(mut self, keys: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let ignored = &mut Arc::make_mut(&mut self.settings).ignored;
        keys.into_iter().for_each(|key| ignored.insert(key.as_ref()));
        self
    }

    /// Has each level keep its files in memory, with their buffers and images, so that the game can
    /// [draw](crate::draw) it and sample its clips. A reload shares the files that are unchanged.
    ///
    /// It also makes every fingerprint exact, as [`compare_assets`](Self::compare_assets) does.
    #[must_use]
    pub fn keep_assets(mut self) -> Self {
        Arc::make_mut(&mut self.settings).assets.keeps = true;
        self
    }

    /// Gives exact [fingerprints](crate::draw::Mesh::fingerprint) to the assets of files that our
    /// add-on did not write, and keeps none of their data. It reads all their buffers and images,
    /// which are then among [`Level::files`]. Without it, every mesh, material and clip of such a
    /// file counts as changed when the file does.
    #[must_use]
    pub fn compare_assets(mut self) -> Self {
        Arc::make_mut(&mut self.settings).assets.compares = true;
        self
    }

    /// Reads no image that is a file of its own, for an engine that loads those by their paths.
    #[must_use]
    pub fn leave_image_files(mut self) -> Self {
        Arc::make_mut(&mut self.settings).assets.leaves_image_files = true;
        self
    }

    /// Passes on what a plugin has found wrong with a level, as the warnings of a load
    /// [are](Self::on_diagnostics). Each diagnostic is passed on only once.
    pub fn warn(&self, diagnostics: &[Diagnostic]) {
        self.settings.warnings.tell_once(diagnostics);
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
        self.request(path).load()
    }

    /// Loads `level` again from its files as they are now, with the same scene and edits.
    ///
    /// If this loader or a clone of it made `level`, only the files that have changed are read, and
    /// meshes, colliders and curves whose inputs are the same are not built again.
    pub fn reload(&self, level: &Level) -> Result<Level, LoadError> {
        self.request(level).load()
    }

    /// The long form of [`load`](Self::load) if given a path, and of [`reload`](Self::reload) if
    /// given a `&Level`: for another scene, edits, a prefab, or files that arrive asynchronously.
    pub fn request(&self, start: impl Into<Start>) -> Request {
        Request::new(self.settings.clone(), start.into())
    }

    /// Tells of the warnings that have been added to a level since its load.
    #[cfg(feature = "watch")]
    pub(crate) fn tell_warnings(&self, level: &Level) {
        self.settings.warnings.tell(level);
    }

    pub(crate) fn directory(&self) -> Option<&Path> {
        self.settings.source.directory()
    }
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

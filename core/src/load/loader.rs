//! What a program calls to load a level.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::driver;
use super::settings::Settings;
use crate::diagnostic::{Diagnostic, Problem, Severity, escape, readable_error};
use crate::field::NodeKey;
use crate::hash::HashSet;
use crate::level::{Level, LoadRequest};
use crate::limits::Limits;
use crate::registry::Registry;
use crate::schema::authored::authored_properties;
use crate::schema::property::Property;
use crate::schema::{ExtrasComponent, Layout, Type, spelling};
use crate::source::{
    AsyncSource, Directory, Fetched, Listings, ReadSeek, Source, path, unreadable,
};
use crate::value::invalid_value;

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
            ignored: HashSet::default(),
            compares_assets: false,
            listings: Listings::default(),
        };
        Self { settings: Arc::new(settings) }
    }

    /// Uses these limits in place of the defaults.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        Arc::make_mut(&mut self.settings).limits = limits;
        self
    }

    /// Passes over these keys without a word, however they are spelt.
    #[must_use]
    pub fn ignore_keys(mut self, keys: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let keys = keys.into_iter().map(|key| spelling::normalize(key.as_ref()));
        Arc::make_mut(&mut self.settings).ignored.extend(keys);
        self
    }

    /// Gives exact [fingerprints](crate::Mesh::fingerprint) to the meshes and materials of files
    /// that our add-on did not write. That reads all their data and textures, which are then among
    /// [`Level::files`]. Without it, all the meshes and materials of such a file count as changed
    /// when the file does.
    #[must_use]
    pub fn compare_assets(mut self) -> Self {
        Arc::make_mut(&mut self.settings).compares_assets = true;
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
        self.run(request(path.as_ref(), None), &[])
    }

    /// Loads the scene called `scene`.
    pub fn load_scene(&self, path: impl AsRef<Path>, scene: &str) -> Result<Level, LoadError> {
        self.run(request(path.as_ref(), Some(scene)), &[])
    }

    /// For development: loads what is good, and leaves the errors in [`Level::diagnostics`].
    pub fn load_lenient(&self, path: impl AsRef<Path>) -> Level {
        self.load(path).unwrap_or_else(LoadError::into_partial)
    }

    /// Loads `level` again from its files as they are now, with the same scene and edits.
    ///
    /// If this loader or a clone of it made `level`, only the files that have changed are read, and
    /// meshes, colliders and curves whose inputs are the same are not built again.
    pub fn reload(&self, level: &Level) -> Result<Level, LoadError> {
        self.run(level.data.request.clone(), &[level])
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
        self.run(self.edited(level, node, vec![(key.to_owned(), value.into())]), &[level])
    }

    /// As [`edit`](Self::edit), but gives the node a whole component, in any layout.
    ///
    /// The level then has just this value: its vectors are in glTF's axes already, and each of its
    /// references keeps its node. A type that is built from other properties cannot be given.
    pub fn edit_component<T: ExtrasComponent + Property>(
        &self,
        level: &Level,
        node: NodeKey,
        component: &T,
    ) -> Result<Level, LoadError> {
        let properties = authored_properties(component);
        let properties = properties.map_err(|error| LoadError::new(level, invalid_value(error)))?;
        self.run(self.edited(level, node, properties), &[level])
    }

    /// As [`load`](Self::load), or with `scene` as [`load_scene`](Self::load_scene), from files that
    /// arrive asynchronously. The loader's own source is not used.
    ///
    /// The level keeps the files, and [`reload`](Self::reload) and [`edit`](Self::edit) use those.
    /// A prefab is found only when its holder is built, so a build step may run more than once.
    ///
    /// ```
    /// use std::{io, sync::Arc};
    /// use gltf_components::{AsyncSource, Level, LoadError, Loader};
    ///
    /// struct Server;
    ///
    /// impl AsyncSource for Server {
    ///     async fn read(&mut self, path: &str) -> io::Result<Arc<[u8]>> {
    ///         Ok(download(path).await?.into())
    ///     }
    /// }
    ///
    /// async fn start(loader: &Loader) -> Result<Level, LoadError> {
    ///     loader.load_async(&mut Server, "track.glb", None).await
    /// }
    /// # async fn download(path: &str) -> io::Result<Vec<u8>> { std::fs::read(path) }
    /// ```
    pub async fn load_async(
        &self,
        source: &mut impl AsyncSource,
        path: &str,
        scene: Option<&str>,
    ) -> Result<Level, LoadError> {
        self.run_async(source, request(path.as_ref(), scene), None).await
    }

    /// As [`reload`](Self::reload), with every file fetched from `source` again.
    pub async fn reload_async(
        &self,
        source: &mut impl AsyncSource,
        level: &Level,
    ) -> Result<Level, LoadError> {
        self.run_async(source, level.data.request.clone(), Some(level)).await
    }

    /// As [`edit`](Self::edit), with every file fetched from `source` again.
    pub async fn edit_async(
        &self,
        source: &mut impl AsyncSource,
        level: &Level,
        node: NodeKey,
        key: &str,
        value: Value,
    ) -> Result<Level, LoadError> {
        self.run_async(source, self.edited(level, node, vec![(key.to_owned(), value)]), Some(level))
            .await
    }

    /// The request that made `level`, with these properties of one node set.
    fn edited(
        &self,
        level: &Level,
        node: NodeKey,
        properties: Vec<(String, Value)>,
    ) -> LoadRequest {
        let mut request = level.data.request.clone();
        let edits = request.edits.entry(node).or_default();
        for (key, value) in properties {
            add_edit(edits, &key, value, &self.settings.registry);
        }
        request
    }

    pub(crate) fn directory(&self) -> Option<&Path> {
        self.settings.source.directory()
    }

    fn run(&self, request: LoadRequest, earlier: &[&Level]) -> Result<Level, LoadError> {
        refuse_errors(driver::load(&self.settings, request, earlier))
    }

    /// Loads, and fetches what that asked for, until a load asks for nothing new.
    async fn run_async(
        &self,
        source: &mut impl AsyncSource,
        mut request: LoadRequest,
        old: Option<&Level>,
    ) -> Result<Level, LoadError> {
        let fetched = Arc::new(Fetched::default());
        let mut wanted = BTreeMap::new();
        // A reload will probably need the same files, and can then be done in one run.
        let fetched_before = request.fetched.replace(fetched.clone());
        if let Some((old, before)) = old.zip(fetched_before) {
            wanted.extend(old.files().map(|path| (path.to_owned(), before.need(path))));
        }
        let mut last = None;
        loop {
            for (path, need) in wanted {
                fetched.fetch(source, path, need).await;
            }
            let earlier = Vec::from_iter(old.into_iter().chain(&last));
            let level = driver::load(&self.settings, request.clone(), &earlier);
            wanted = fetched.take_wanted();
            if wanted.is_empty() {
                return refuse_errors(level);
            }
            last = Some(level);
        }
    }
}

pub(super) fn refuse_errors(level: Level) -> Result<Level, LoadError> {
    if level.has_errors() { Err(LoadError(level)) } else { Ok(level) }
}

pub(super) fn request(path: &Path, scene: Option<&str>) -> LoadRequest {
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
    /// The refusal of a request about `level` as a whole.
    pub(super) fn new(level: &Level, problem: Problem) -> Self {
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
pub(super) fn add_edit(
    edits: &mut Vec<(String, String)>,
    key: &str,
    mut value: Value,
    registry: &Registry,
) {
    let claim = |key: &str| registry.claim(key, false).map(|claim| (claim.component, claim.slot));
    let meaning = |key: &str| claim(key).ok_or_else(|| spelling::normalize(key));
    let position = edits.iter().position(|(other, _)| meaning(other) == meaning(key));

    // A table changes only the fields that it has, so it keeps the earlier edit's other fields.
    if let Some((_, earlier)) = position.map(|position| edits.remove(position))
        && let Value::Object(table) = &mut value
        && let Some(schema) = claim(key).map(|(component, _)| registry.schema(component))
        && let (Layout::Value, Type::Struct { fields, .. }) = (schema.layout, &schema.ty)
        && let Ok(mut kept) = serde_json::from_str::<Map<_, _>>(&earlier)
    {
        let set: Vec<_> = table.keys().map(|name| spelling::find(fields, name)).collect();
        kept.retain(|name, _| !set.contains(&spelling::find(fields, name)));
        table.append(&mut kept);
    }
    edits.push((key.to_owned(), value.to_string()));
}

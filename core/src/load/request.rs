//! One load, with all that can be said about it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::driver;
use super::error::LoadError;
use super::scouting::fetch_nested;
use super::settings::Settings;
use crate::edits::Edits;
use crate::level::{Level, Owner, Recipe, Role, Site};
use crate::source::{AsyncSource, Fetched};

/// A load that has not begun. [`Loader::request`](crate::Loader::request) makes one, and each
/// method works with every other.
///
/// ```no_run
/// use gltf_components::{Edits, Loader, Registry};
///
/// let loader = Loader::new(Registry::linked()?, "assets");
/// let night = loader.request("track.glb").scene("Night").load()?;
/// let dark = loader.request(&night).edit(&Edits::new().remove("Lamp", "prefab")).load()?;
/// let as_it_was = loader.request(&dark).without_edits().load()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use = "a request does nothing until it is loaded"]
pub struct Request {
    settings: Arc<Settings>,
    recipe: Recipe,
    /// The edits that are not in the recipe yet, since their objects must first be found.
    edits: Edits,
    /// The level that is being loaded again.
    earlier: Option<Level>,
}

/// What a [`Request`] starts from: a path from the asset root, or a `&Level` to load again.
pub struct Start(Recipe, Option<Level>);

impl<P: AsRef<Path>> From<P> for Start {
    fn from(path: P) -> Self {
        let path = path.as_ref().to_string_lossy().into_owned();
        Self(Recipe { path, ..Recipe::default() }, None)
    }
}

impl From<&Level> for Start {
    fn from(level: &Level) -> Self {
        Self(level.data.whole_recipe(), Some(level.clone()))
    }
}

impl Request {
    pub(super) fn new(settings: Arc<Settings>, Start(recipe, earlier): Start) -> Self {
        Self { settings, recipe, edits: Edits::new(), earlier }
    }

    /// Takes the scene with this name, in place of the file's default one.
    pub fn scene(mut self, name: impl Into<String>) -> Self {
        self.recipe.scene = Some(name.into());
        self
    }

    /// Makes these changes, on top of any that the level has. Later reloads keep them.
    ///
    /// A name must mean exactly one object, and the edit then follows that object through renames.
    /// Each request loads the level once, so put many edits into one.
    pub fn edit(mut self, edits: &Edits) -> Self {
        self.edits.0.extend_from_slice(&edits.0);
        self
    }

    /// Drops the edits so far, which resets a level to what its files say.
    pub fn without_edits(mut self) -> Self {
        (self.recipe.edits, self.edits) = Default::default();
        self
    }

    /// Loads the file as a prefab to [spawn](crate::SpawnedLevels::spawn_prefab).
    ///
    /// A reference to an object that is not in the file is then no error yet, and the level lacks
    /// the component that holds it. Each spawn looks for the object in the level that it goes into.
    pub fn prefab(mut self) -> Self {
        self.recipe.role = Role::Prefab;
        self
    }

    /// Loads the file as one spawn of a prefab, as [`Level::for_spawn`] makes it from a loaded one.
    pub(super) fn under(mut self, parent: Option<Owner<'_>>) -> Self {
        self.recipe.role = Role::Spawn(parent.map(Site::from));
        self
    }

    /// Loads from the loader's source. A level that was [fetched](Self::load_async) keeps its
    /// files, and is loaded again from those.
    pub fn load(mut self) -> Result<Level, LoadError> {
        self.readdress_edits();
        self.settings.deliver(self.run(None))
    }

    /// Loads from files that arrive asynchronously. The loader's own source is not used.
    ///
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
    ///     loader.request("track.glb").load_async(&mut Server).await
    /// }
    /// # async fn download(path: &str) -> io::Result<Vec<u8>> { std::fs::read(path) }
    /// ```
    pub async fn load_async(mut self, source: &mut impl AsyncSource) -> Result<Level, LoadError> {
        self.readdress_edits();
        let fetched = Arc::new(Fetched::default());
        let mut wanted = BTreeMap::new();
        // A reload will probably need the same files, and can then be done in one run.
        let fetched_before = self.recipe.fetched.replace(fetched.clone());
        if let Some((old, before)) = self.earlier.as_ref().zip(fetched_before) {
            wanted.extend(old.files().map(|path| (path.to_owned(), before.need(path))));
        }
        // The loader never waits. It runs on what has arrived, until it asks for nothing new.
        let mut last = None;
        loop {
            for (path, need) in wanted {
                fetched.fetch(source, path, need).await;
            }
            let level = self.run(last.as_ref());
            wanted = fetched.take_wanted();
            if wanted.is_empty() {
                return self.settings.deliver(level);
            }
            let nested =
                level.data.kept.unopened.iter().filter_map(|path| wanted.remove_entry(path));
            let nested = nested.map(|(path, _)| path).collect();
            fetch_nested(&self.settings, &fetched, source, nested).await;
            // What a scout has fetched whole must not be fetched again.
            wanted.retain(|path, _| !fetched.has_bytes(path));
            last = Some(level);
        }
    }

    fn run(&self, last_attempt: Option<&Level>) -> Level {
        let earlier = Vec::from_iter(self.earlier.iter().chain(last_attempt));
        driver::load(&self.settings, &self.recipe, &self.edits, &earlier)
    }

    /// A prefab's nodes have other keys than a level's. So when a level is loaded again as a
    /// prefab, the edits name their objects by path.
    fn readdress_edits(&mut self) {
        let becomes_prefab = |level: &&Level| !level.is_prefab() && self.recipe.is_prefab();
        let Some(level) = self.earlier.as_ref().filter(becomes_prefab) else { return };
        let mut edits = Vec::new();
        for (node, kept) in self.recipe.edits.drain() {
            edits.extend(kept.into_iter().map(|mut edit| {
                if let Some(node) = node {
                    Arc::make_mut(&mut edit).object = node.into();
                }
                edit
            }));
        }
        edits.append(&mut self.edits.0);
        for edit in &mut edits {
            if let Some(node) = edit.object.key().and_then(|key| level.node(key)) {
                Arc::make_mut(edit).object = node.path().as_str().into();
            }
        }
        self.edits = Edits(edits);
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("path", &self.recipe.path)
            .field("scene", &self.recipe.scene)
            .field("edits", &self.edits)
            .finish_non_exhaustive()
    }
}

//! The files of one load. Everything that the loader reads from a [`Source`] passes through here.

use std::sync::Arc;

use gltf_components_file::assets::AssetStore;

use super::importing::Importing;
use super::settings::Settings;
use crate::cache::Cache;
use crate::diagnostic::{Problem, Severity};
use crate::document::{self, Buffers, Document, MeshReader, MeshStore, SceneNodes};
use crate::hash::{HashMap, hash, known_or_unique};
use crate::ids::{FileId, IdVec, NodeId};
use crate::level::{KeptDocument, KeptWork, Recipe};
use crate::limits::Budget;
use crate::source::{Dependencies, Located, Locator, Memory, Pinned, Source, path};
use crate::tree::Tree;

/// How a load treats its files.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Run {
    First,
    /// A file was replaced during the first run, so this one keeps the files open.
    HoldingFiles,
    /// Only the first file is opened, and no prefab.
    Scouting,
}

/// Opens each file once, however many times it is instantiated. A file that has not changed since
/// an earlier load is not read at all.
pub(super) struct FileCache {
    settings: Arc<Settings>,
    source: Arc<dyn Source>,
    /// The source again, if it is a folder.
    pinned: Option<Arc<Pinned>>,
    pub(super) run: Run,
    pub(super) locator: Locator,
    /// Each path that has been opened, with `None` if its file could not be read.
    by_path: HashMap<Arc<str>, Option<FileId>>,
    files: IdVec<FileId, OpenFile>,
    /// For each file that lists moved prefabs, their first paths by their present ones.
    moved: HashMap<FileId, HashMap<String, String>>,
    json_budget: Budget,
    meshes: MeshStore,
    documents: Cache<KeptDocument>,
    assets: AssetStore,
}

/// What a load keeps about a file, beyond what the level will.
struct OpenFile {
    scene: SceneNodes,
    geometry: MeshReader,
}

impl FileCache {
    pub(super) fn new(settings: &Arc<Settings>, recipe: &Recipe, earlier: &[&KeptWork]) -> Self {
        let limits = &settings.limits;
        let meshes = Cache::new(earlier.iter().map(|work| &work.meshes));
        let directory = settings.directory.clone().filter(|_| recipe.fetched.is_none());
        let pinned = directory.map(|directory| Arc::new(Pinned::new(directory)));
        let source: Arc<dyn Source> = match (&recipe.fetched, &pinned) {
            (Some(fetched), _) => fetched.clone(),
            (_, Some(pinned)) => pinned.clone(),
            _ => settings.source.clone(),
        };
        let kept_assets = earlier.iter().map(|work| &work.assets);
        let assets = AssetStore::new(settings.assets, limits, source.clone(), kept_assets);
        Self {
            settings: settings.clone(),
            locator: Locator::new(source.clone(), settings.listings.clone()),
            source,
            pinned,
            run: Run::First,
            moved: HashMap::default(),
            by_path: HashMap::default(),
            files: IdVec::new(),
            json_budget: limits.json_budget(),
            meshes: MeshStore { budget: limits.mesh_budget(), cache: meshes },
            documents: Cache::new(earlier.iter().map(|work| &work.documents)),
            assets,
        }
    }

    /// Finds a file by a path from the asset root, which code may have given in any form.
    pub(super) fn locate_from_root(&mut self, path: &str) -> Result<Located, Problem> {
        // Most instances are of a file that is open, whose path is known to be resolved.
        if self.by_path.contains_key(path) {
            return self.locator.locate(path);
        }
        self.locator.depend_on(&path::resolve_from_root(path)?)
    }

    /// Adds a file to `tree`, unless it is there already. Returns its id if it can be used, and
    /// what is wrong with it if this is the first time that it is opened.
    pub(super) fn open(
        &mut self,
        tree: &mut Tree,
        file: &Located,
        scene: Option<&str>,
        holder: Option<NodeId>,
    ) -> (Option<FileId>, Vec<Problem>) {
        let mut problems = Vec::new();
        if let Some(&known) = self.by_path.get(&file.path) {
            return (known, problems);
        }
        let added = self.add(tree, file, scene, holder, &mut problems);
        if let Some(pinned) = self.pinned.as_ref().filter(|_| self.run != Run::HoldingFiles) {
            pinned.close(&file.path);
        }
        let id = added.as_ref().ok().copied();
        problems.extend(added.err());
        self.by_path.insert(file.path.clone(), id);
        (id, problems)
    }

    fn add(
        &mut self,
        tree: &mut Tree,
        file: &Located,
        scene: Option<&str>,
        holder: Option<NodeId>,
        problems: &mut Vec<Problem>,
    ) -> Result<FileId, Problem> {
        let version = self.pinned.as_ref().map_or(file.version, |pinned| pinned.pin(&file.path));
        let version = hash((&file.path, known_or_unique(version)));
        let document = self.document(&file.path, version, problems)?;
        // A prefab may well be a plain model.
        let severity = if holder.is_some() { Severity::Note } else { Severity::Warning };
        problems.extend(document.stripped().map(|problem| problem.with_severity(severity)));
        let mut scene = SceneNodes::new(&document, scene, problems)?;
        if holder.is_some() {
            scene.keep_transforms(&document);
        }

        let Self { source, assets, locator, .. } = self;
        let mut buffers = Buffers::new(document.clone(), source.clone(), locator, problems);
        let assets = assets.assets(&document, version, &mut buffers, locator, problems)?;
        let version = buffers.version(version);

        let id = tree.add_file(document.clone(), assets, version, &scene, holder);
        debug_assert_eq!(id, self.files.next_key());
        if !document.moved.is_empty() {
            let resolve = |typed| path::resolve_typed(&file.path, typed).ok();
            let paths = document.moved.iter().filter_map(|(now, first)| {
                Some((path::composed(&resolve(now)?).into_owned(), resolve(first)?))
            });
            self.moved.insert(id, paths.collect());
        }
        self.files.push(OpenFile { scene, geometry: MeshReader::new(document, buffers, version) });
        Ok(id)
    }

    /// Takes up the files of a finished `tree`, so that its components can be built again. A file
    /// may change at any time after that, so a mesh that the load did not read cannot be read.
    pub(super) fn reopen(&mut self, tree: &Tree) {
        for file in &tree.files {
            let (document, source) = (file.document.clone(), Arc::new(Memory::new()));
            // The load has reported the problems, and no nodes are placed again.
            let buffers = Buffers::new(document.clone(), source, &mut self.locator, &mut vec![]);
            let geometry = MeshReader::new(document, buffers, file.version);
            self.files.push(OpenFile { scene: SceneNodes::default(), geometry });
        }
    }

    /// Parses a file and runs its importers, unless an earlier load did so for this `version`.
    fn document(
        &mut self,
        path: &str,
        version: u64,
        problems: &mut Vec<Problem>,
    ) -> Result<Arc<Document>, Problem> {
        if let Some(KeptDocument { document, problems: found }) = self.documents.get(version) {
            self.json_budget.spend(document.json_len())?;
            problems.extend(found);
            return Ok(document);
        }
        let (source, budget) = (self.assets.source_for(path, version)?, &mut self.json_budget);
        let document =
            document::read_document(&source, path, &self.settings.limits, budget, problems)?;
        problems.extend(document.damage(|key| self.settings.reads(&document, key)));
        let Self { settings, source, locator, meshes, .. } = self;
        let (document, is_cacheable) =
            Importing { settings, source, locator, meshes, version }.run(document, problems);
        let is_imported = |name: &str| settings.registry.reads_extension(name);
        problems.extend(document::unread_extensions(&document, is_imported));
        let document = Arc::new(document);
        if is_cacheable {
            let kept = KeptDocument { document: document.clone(), problems: problems.clone() };
            self.documents.insert(version, kept);
        }
        Ok(document)
    }

    /// The path that a prefab had when `holder` first placed it. Its nodes' keys come from that, so
    /// that saved games outlast a move of the file. The outermost file that lists it decides.
    pub(super) fn first_path<'a>(&'a self, tree: &Tree, holder: NodeId, now: &'a str) -> &'a str {
        if self.moved.is_empty() {
            return now;
        }
        let composed = path::composed(now);
        let lists =
            tree.holders(Some(holder)).filter_map(|it| self.moved.get(&tree.instance(it).file));
        lists.filter_map(|moved| moved.get(&*composed)).last().map_or(now, String::as_str)
    }

    pub(super) fn scene(&self, file: FileId) -> &SceneNodes {
        &self.files[file].scene
    }

    /// Frees the list of the level's own nodes. Once they are placed, nothing needs it again.
    pub(super) fn forget_level_scene(&mut self) {
        self.files[FileId::LEVEL].scene = SceneNodes::default();
    }

    /// The meshes of a file, and what all the files of the load share for reading them.
    pub(super) fn geometry(&mut self, file: FileId) -> (&mut MeshReader, &mut MeshStore) {
        (&mut self.files[file].geometry, &mut self.meshes)
    }

    /// Leaves what a reload can use in `work`, and returns the paths that the level depends on.
    pub(super) fn finish(self, work: &mut KeptWork) -> Dependencies {
        (work.documents, work.assets) = (self.documents.finish(), self.assets.finish());
        work.meshes = self.meshes.cache.finish();
        work.was_interrupted = self.pinned.is_some_and(|pinned| pinned.release());
        self.locator.dependencies
    }
}

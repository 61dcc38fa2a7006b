//! The files of one load. Everything that the loader reads from a [`Source`] passes through here.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::diagnostic::Problem;
use crate::gltf::{Buffers, Document, Geometry, SceneNodes, read_document};
use crate::hash::HashMap;
use crate::ids::{FileId, IdVec, NodeId};
use crate::limits::{Budget, Limits};
use crate::source::{Located, Locator, Source};
use crate::tree::Tree;

/// Opens each file once, however many times it is instantiated.
pub(super) struct FileCache<'a> {
    source: &'a Arc<dyn Source>,
    limits: &'a Limits,
    pub(super) locator: Locator,
    /// Each path that has been opened, with `None` if its file could not be read.
    by_path: HashMap<String, Option<FileId>>,
    files: IdVec<FileId, OpenFile>,
    /// The paths that the level depends on, found or not.
    dependencies: BTreeSet<String>,
    json_budget: Budget,
    mesh_budget: Budget,
}

/// What a load keeps about a file, beyond what the level will.
struct OpenFile {
    scene: SceneNodes,
    geometry: Geometry,
}

impl<'a> FileCache<'a> {
    pub(super) fn new(source: &'a Arc<dyn Source>, limits: &'a Limits) -> Self {
        Self {
            source,
            limits,
            locator: Locator::new(source.clone()),
            by_path: HashMap::default(),
            files: IdVec::new(),
            dependencies: BTreeSet::new(),
            json_budget: limits.json_budget(),
            mesh_budget: limits.mesh_budget(),
        }
    }

    /// Finds a file, and records that the level depends on it.
    pub(super) fn locate(&mut self, path: &str) -> Result<Located, Problem> {
        let located = self.locator.locate(path);
        let real = located.as_ref().map_or(path, |file| &file.path);
        if !self.dependencies.contains(real) {
            self.dependencies.insert(real.to_owned());
        }
        located
    }

    /// Adds the file at `path` to `tree`, unless it is there already. Returns its id if it can be
    /// used, and what is wrong with it if this is the first time that it is opened.
    pub(super) fn open(
        &mut self,
        tree: &mut Tree,
        path: &str,
        scene: Option<&str>,
        holder: Option<NodeId>,
    ) -> (Option<FileId>, Vec<Problem>) {
        let mut problems = Vec::new();
        if let Some(&known) = self.by_path.get(path) {
            return (known, problems);
        }
        let read = self.read(path, scene, &mut problems).map_err(|fatal| problems.push(fatal));
        let id = read.ok().map(|(document, file)| {
            let id = tree.add_file(document, &file.scene, holder);
            debug_assert_eq!(id, self.files.next_key());
            self.files.push_and_get_key(file)
        });
        self.by_path.insert(path.to_owned(), id);
        (id, problems)
    }

    fn read(
        &mut self,
        path: &str,
        scene: Option<&str>,
        problems: &mut Vec<Problem>,
    ) -> Result<(Arc<Document>, OpenFile), Problem> {
        let source = self.source;
        let document = read_document(source, path, self.limits, &mut self.json_budget, problems)?;
        let scene = SceneNodes::new(&document, scene, problems)?;
        let document = Arc::new(document);
        let buffers =
            Buffers::new(document.clone(), source.clone(), |it| self.locate(it), problems);
        Ok((document.clone(), OpenFile { scene, geometry: Geometry::new(document, buffers) }))
    }

    pub(super) fn scene(&self, file: FileId) -> &SceneNodes {
        &self.files[file].scene
    }

    /// The meshes of a file, and how much more mesh data the whole load may read.
    pub(super) fn geometry(&mut self, file: FileId) -> (&mut Geometry, &mut Budget) {
        (&mut self.files[file].geometry, &mut self.mesh_budget)
    }

    pub(super) fn into_dependencies(self) -> BTreeSet<String> {
        self.dependencies
    }
}

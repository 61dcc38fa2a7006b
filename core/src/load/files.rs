//! Opening each file of a level once.

use std::sync::Arc;

use super::gather::Keys;
use super::run::Run;
use crate::diagnostic::Problem;
use crate::document::{Buffers, Document, Geometry, NONE, Span, Tree};
use crate::level::{File, Instance};
use crate::source::path;

/// What a load keeps about a file, beyond what the level will.
pub(super) struct OpenFile<'a> {
    pub(super) document: &'a Document,
    pub(super) tree: Tree,
    pub(super) geometry: Geometry<'a>,
    pub(super) keys: Keys<'a>,
    pub(super) first_holder: u32,
    pub(super) first_instance: u32,
    /// For each node whose components are the same in every instance, their run in `rows`.
    pub(super) built: Vec<Option<Span>>,
    /// A component, and a row of its column to copy.
    pub(super) rows: Vec<(u32, u32)>,
}

impl<'a> Run<'a> {
    pub(super) fn open_level(&mut self) {
        let request = &self.lasting.request;
        let located = path::resolve_from_root(&request.path).and_then(|path| self.locate(&path));
        let (path, warning) = match located {
            Ok(found) => found,
            Err(problem) => return self.report_file(&request.path, NONE, problem),
        };
        warning.into_iter().for_each(|warning| self.report_file(&path, NONE, warning));
        if let Some(file) = self.open(&path, request.scene.as_deref(), NONE) {
            let nodes = 0..self.files[file as usize].tree.branches.len() as u32;
            self.data.hierarchy.instances.push(Instance {
                file,
                holder: NONE,
                nodes,
                placement: None,
                salt: 0,
            });
            self.overlays.inherit(None, None);
        }
        self.data.request.path = path;
    }

    /// Finds a file that the level depends on. Gives its real path, and perhaps a warning.
    pub(super) fn locate(&mut self, path: &str) -> Result<(String, Option<Problem>), Problem> {
        let located = self.locator.locate(path);
        let real = located.as_ref().map_or(path, |file| &file.path);
        if !self.data.files.contains(real) {
            self.data.files.insert(real.to_owned());
        }
        located.map(|file| (file.path, file.warning))
    }

    /// The position of the file in `files`. What is wrong with it is reported the first time.
    pub(super) fn open(&mut self, path: &str, scene: Option<&str>, holder: u32) -> Option<u32> {
        if let Some(&known) = self.opened.get(path) {
            return known;
        }
        let mut problems = Vec::new();
        let file = self
            .read(path, scene, holder, &mut problems)
            .map_err(|fatal| problems.push(fatal))
            .ok();
        problems.into_iter().for_each(|problem| self.report_file(path, holder, problem));
        self.opened.insert(path.to_owned(), file);
        file
    }

    fn read(
        &mut self,
        path: &str,
        scene: Option<&str>,
        holder: u32,
        problems: &mut Vec<Problem>,
    ) -> Result<u32, Problem> {
        let (source, lasting) = (&*self.loader.source, self.lasting);
        let document = Document::read(
            &self.loader.source,
            path,
            &self.loader.limits,
            &lasting.json_bytes,
            problems,
        )?;
        let tree = Tree::new(&document, scene, problems)?;
        let document: &'a Arc<Document> = lasting.documents.alloc(Arc::new(document));
        let buffers =
            Buffers::new(document, source, &mut self.locator, &mut self.data.files, problems);

        let hierarchy = &mut self.data.hierarchy;
        hierarchy.files.push(File {
            document: document.clone(),
            scene_name: tree.scene_name.clone(),
            scene_extras: tree.scene_extras,
            first_material: hierarchy.material_count(),
        });
        self.files.push(OpenFile {
            document,
            geometry: Geometry::new(document, buffers, &lasting.mesh_elements),
            keys: Keys::new(document, self.loader),
            first_holder: holder,
            first_instance: self.data.hierarchy.instances.len() as u32,
            // The level itself has one instance, and nothing to copy.
            built: vec![None; if holder == NONE { 0 } else { document.lists.nodes.len() }],
            rows: Vec::new(),
            tree,
        });
        Ok(self.files.len() as u32 - 1)
    }
}

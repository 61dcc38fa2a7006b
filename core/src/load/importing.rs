//! Running a file's importers, and keeping their faults from failing the load.

use std::cell::OnceCell;
use std::sync::Arc;

use super::settings::Settings;
use crate::diagnostic::{Problem, code};
use crate::document::{Additions, Buffers, Document, MeshReader, MeshStore};
use crate::import::{Import, ImportHost};
use crate::registry::Registry;
use crate::source::{Locator, Source};

/// The parts of a load that importers use.
pub(super) struct Importing<'a> {
    pub(super) settings: &'a Settings,
    pub(super) source: &'a Arc<dyn Source>,
    pub(super) locator: &'a mut Locator,
    pub(super) meshes: &'a mut MeshStore,
    pub(super) version: u64,
}

struct ImportingHost<'a> {
    load: Importing<'a>,
    document: Arc<Document>,
    geometry: Option<MeshReader>,
    /// Whether an importer has depended on any file but the document's own.
    used_other_files: bool,
}

impl ImportHost for ImportingHost<'_> {
    fn find(&mut self, path: &str) -> Result<String, Problem> {
        self.used_other_files = true;
        Ok(self.load.locator.depend_on(path)?.path.to_string())
    }

    fn geometry(&mut self) -> (&mut MeshReader, &mut MeshStore) {
        let Self { load, document, geometry, used_other_files } = self;
        let geometry = geometry.get_or_insert_with(|| {
            // The load opens the buffers again, and reports their problems then.
            let buffers =
                Buffers::new(document.clone(), load.source.clone(), load.locator, &mut vec![]);
            *used_other_files |= buffers.names_files();
            let version = buffers.version(load.version);
            MeshReader::new(document.clone(), buffers, version)
        });
        (geometry, load.meshes)
    }

    fn reads(&self, component: &str, key: &str) -> bool {
        reads(&self.load.settings.registry, self.document.renumbers_keys, component, key)
    }
}

fn reads(registry: &Registry, renumbers: bool, component: &str, key: &str) -> bool {
    registry.claim(key, renumbers).is_some_and(|it| registry.schema(it.component).key == component)
}

impl Importing<'_> {
    /// Runs the importers that answer to `document`. Returns it with what they added, and whether
    /// that holds for as long as its own file stays the same.
    pub(super) fn run(self, document: Document, problems: &mut Vec<Problem>) -> (Document, bool) {
        let Settings { registry, ignored, limits, .. } = self.settings;
        let importers = registry.importers.iter().filter(|it| it.answers_to(&document, ignored));
        let importers = Vec::from_iter(importers);
        if importers.is_empty() {
            return (document, true);
        }
        let (document, json) = (Arc::new(document), OnceCell::new());
        let mut host = ImportingHost {
            load: self,
            document: document.clone(),
            geometry: None,
            used_other_files: false,
        };
        let schemas = Vec::from_iter(registry.schemas());
        let mut import = Import {
            document: &document,
            json: &json,
            schemas: &schemas,
            ignored,
            limits,
            host: &mut host,
            format: "",
            additions: Additions::default(),
            room: limits.import_budget(),
            steps: limits.node_budget(),
            is_over_a_limit: false,
            problems: Vec::new(),
        };
        for importer in importers {
            import.format = importer.format;
            (importer.translate)(&mut import);
        }
        if let Some(Err(why)) = json.get() {
            let message = format!("the data of other tools was not read: {why}");
            import.report(None, Problem::warning(code::NOT_IMPORTED, message));
        }
        if import.is_over_a_limit {
            import.additions = Additions::default();
        }
        let Import { additions, problems: found, .. } = import;
        problems.extend(found);

        let is_cacheable = !host.used_other_files;
        drop(host);
        let mut document = Arc::into_inner(document).expect("only the host shared it");
        let renumbers = document.renumbers_keys;
        document.add(additions, |component, key| reads(registry, renumbers, component, key));
        (document, is_cacheable)
    }
}

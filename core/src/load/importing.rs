//! Running a file's importers, and keeping their faults from failing the load.

use std::cell::OnceCell;
use std::sync::Arc;

use super::settings::Settings;
use crate::diagnostic::{Problem, Severity, code};
use crate::gltf::{Buffers, Document, Geometry, MeshStore};
use crate::hash::{hash, known_or_unique};
use crate::import::{Import, ImportHost};
use crate::registry::Registry;
use crate::source::{Located, Source};
use crate::value::{Finding, Origin};

/// The parts of a load that importers use.
pub(super) struct Importing<'a> {
    pub(super) settings: &'a Settings,
    pub(super) source: &'a Arc<dyn Source>,
    pub(super) locate: &'a mut dyn FnMut(&str) -> Result<Located, Problem>,
    pub(super) meshes: &'a mut MeshStore,
    pub(super) version: u64,
}

struct Host<'a> {
    load: Importing<'a>,
    document: Arc<Document>,
    geometry: Option<Geometry>,
    /// Whether an importer has depended on any file but the document's own.
    used_other_files: bool,
}

impl ImportHost for Host<'_> {
    fn find(&mut self, path: &str) -> Result<String, Problem> {
        self.used_other_files = true;
        Ok((self.load.locate)(path)?.path)
    }

    fn geometry(&mut self) -> (&mut Geometry, &mut MeshStore) {
        let Self { load, document, geometry, used_other_files } = self;
        let geometry = geometry.get_or_insert_with(|| {
            let mut version = load.version;
            let locate = |path: &str| {
                *used_other_files = true;
                let buffer = (load.locate)(path);
                let found = buffer.as_ref().ok().map(|it| known_or_unique(it.version));
                version = hash((version, found));
                buffer
            };
            // The load opens the buffers again, and reports their problems then.
            let buffers = Buffers::new(document.clone(), load.source.clone(), locate, &mut vec![]);
            Geometry::new(document.clone(), buffers, version)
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
        let mut host = Host {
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
            additions: Default::default(),
            // A place in a document's text is a `u32`.
            room: Some(limits.json_bytes.min(1 << 28)),
            problems: Vec::new(),
        };
        for importer in importers {
            import.format = importer.format;
            (importer.translate)(&mut import);
        }
        let too_large = import.room.is_none().then_some("its translation is too large");
        if let Some(why) = json.get().and_then(|it| it.as_ref().err()).map(|it| &**it).or(too_large)
        {
            let message = format!("the data of other tools was not read: {why}");
            import.report(None, Problem::warning(code::NOT_IMPORTED, message));
            import.additions = Default::default();
        }
        let Import { additions, problems: found, .. } = import;
        problems.extend(found);

        let is_lasting = !host.used_other_files;
        drop(host);
        let mut document = Arc::into_inner(document).expect("only the host shared it");
        let renumbers = document.renumbers_keys;
        document.add(additions, |component, key| reads(registry, renumbers, component, key));
        (document, is_lasting)
    }
}

/// Makes warnings of the errors in `findings`, which came of building a component with imported
/// properties. An edit or an override that is wrong stays an error.
pub(super) fn soften(findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|it| !origin(it).is_overlay()) {
        finding.problem.details.severity = finding.problem.details.severity.min(Severity::Warning);
    }
}

pub(super) fn origin(finding: &Finding) -> Origin {
    finding.at.as_ref().map_or(Origin::Own, |at| at.as_raw().place.origin)
}

//! The state of one load, and the order of its steps.

use std::sync::Arc;

use typed_arena::Arena;

use super::Loader;
use super::dispatch::{Pass, Scratch};
use super::files::OpenFile;
use super::links::References;
use super::overlay::Overlays;
use crate::diagnostic::{Log, Problem, Severity};
use crate::document::{Document, NONE, label_of};
use crate::hash::HashMap;
use crate::level::{Column, Data, Level, Request, Store};
use crate::limits::Budget;
use crate::properties::{Finding, Origin};
use crate::source::Locator;

/// What a property table belongs to.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Node(u32),
    Material(u32),
    Scene,
}

impl Owner {
    pub(super) fn node(self) -> u32 {
        if let Self::Node(node) = self { node } else { NONE }
    }

    /// Which of [`Run::columns`] it is in, and its number there.
    pub(super) fn place(self) -> (usize, u32) {
        match self {
            Self::Node(node) => (0, node),
            Self::Material(material) => (1, material),
            Self::Scene => (2, 0),
        }
    }
}

/// What the rest of a load borrows from, so that it can hold slices of files while it opens more.
pub(super) struct Lasting {
    pub(super) request: Request,
    pub(super) documents: Arena<Arc<Document>>,
    pub(super) strings: Arena<String>,
    pub(super) json_bytes: Budget,
    pub(super) mesh_elements: Budget,
}

pub(super) struct Run<'a> {
    pub(super) loader: &'a Loader,
    pub(super) lasting: &'a Lasting,
    pub(super) data: Data,
    pub(super) log: Log,
    pub(super) locator: Locator<'a>,
    /// Parallel to the hierarchy's files.
    pub(super) files: Vec<OpenFile<'a>>,
    /// `None` for a file that could not be read, which has been reported.
    pub(super) opened: HashMap<String, Option<u32>>,
    /// For nodes, materials and the scene: a column for each registered component that is in use.
    pub(super) columns: [Vec<Option<Column>>; 3],
    pub(super) overlays: Overlays<'a>,
    /// Each node and component whose files have been instantiated, with a hash of what it asked for.
    pub(super) instantiated: HashMap<(u32, u32), u64>,
    /// Owners with components that hold references.
    pub(super) waiting: Vec<Owner>,
    pub(super) references: References,
    pub(super) over_limit: bool,
    pub(super) scratch: Scratch<'a>,
}

pub(super) fn load(loader: &Loader, request: Request) -> Level {
    let lasting = Lasting {
        request,
        documents: Arena::new(),
        strings: Arena::new(),
        json_bytes: loader.limits.json_budget(),
        mesh_elements: loader.limits.mesh_budget(),
    };
    let mut run = Run::new(loader, &lasting);
    run.open_level();
    run.build_everything();
    run.finish()
}

impl<'a> Run<'a> {
    fn new(loader: &'a Loader, lasting: &'a Lasting) -> Self {
        let no_columns = || loader.registry.entries.iter().map(|_| None).collect();
        Self {
            loader,
            lasting,
            data: Data {
                request: lasting.request.clone(),
                #[cfg(feature = "watch")]
                started: loader.source.directory().map(|_| std::time::SystemTime::now()),
                ..Data::default()
            },
            log: Log::default(),
            locator: Locator::new(&*loader.source),
            files: Vec::new(),
            opened: HashMap::default(),
            columns: [no_columns(), no_columns(), no_columns()],
            overlays: Overlays::default(),
            instantiated: HashMap::default(),
            waiting: Vec::new(),
            references: References::default(),
            over_limit: false,
            scratch: Scratch::default(),
        }
    }

    /// Builds may instantiate more files, and references need them all, so this goes in rounds.
    fn build_everything(&mut self) {
        let (mut instances, mut materials) = (0, 0);
        if !self.files.is_empty() {
            self.dispatch(Owner::Scene, Pass::Plain);
        }
        loop {
            // Past the limit the load has failed, and only the level's own nodes are worth placing.
            while instances < self.data.hierarchy.instances.len() && !self.over_limit {
                self.expand(instances);
                instances += 1;
            }
            while materials < self.data.hierarchy.material_count() {
                self.dispatch(Owner::Material(materials), Pass::Plain);
                materials += 1;
            }
            if self.waiting.is_empty() || self.over_limit {
                return;
            }
            self.references.index(&self.data.hierarchy);
            for owner in std::mem::take(&mut self.waiting) {
                self.dispatch(owner, Pass::References);
            }
        }
    }

    fn finish(mut self) -> Level {
        if !self.over_limit {
            self.report_unmatched_overlays();
        }
        let Self { mut data, mut log, columns, overlays, loader, .. } = self;
        data.overlays = overlays.into_owned();
        [data.nodes, data.materials, data.scene] = columns.map(|columns| {
            let finished = columns.into_iter().flatten().map(Column::finish);
            Store(finished.filter(|column| !column.owners.is_empty()).collect())
        });

        let mut level = Level { data: Arc::new(data), diagnostics: Arc::default() };
        for entry in loader.registry.entries.iter() {
            entry.steps.check(&entry.schema, &level, &mut log);
        }
        level.diagnostics = log.finish().into();
        level
    }

    /// The position in `files` of the file that an owner is in.
    pub(super) fn file_of(&self, owner: Owner) -> usize {
        match owner {
            Owner::Node(node) => self.data.hierarchy.instance(node).file as usize,
            Owner::Material(material) => self.data.hierarchy.material(material).0,
            Owner::Scene => 0,
        }
    }

    pub(super) fn report(&mut self, owner: Owner, Finding { problem, at }: Finding<'a>) {
        let (hierarchy, home) = (&self.data.hierarchy, &self.files[self.file_of(owner)]);
        let (subject, holder) = match owner {
            Owner::Node(node) => (hierarchy.label(node), hierarchy.instance(node).holder),
            Owner::Material(material) => {
                let index = hierarchy.material(material).1;
                let name = home.document.materials[index].name.as_deref();
                (label_of("material", name, index), home.first_holder)
            }
            Owner::Scene => (label_of("scene", hierarchy.files[0].scene_name.as_deref(), 0), NONE),
        };
        let document = at.and_then(|raw| raw.layer.document).unwrap_or(home.document);
        let origin = at.map_or(Origin::Own, |raw| raw.layer.origin);
        let holder = if origin == Origin::PrefabScene { owner.node() } else { holder };

        let mut problem = problem.node(subject);
        problem.0.message += match origin {
            Origin::Own => "",
            Origin::Edit => " (set from code)",
            Origin::Override => " (set by an override)",
            Origin::Mesh => " (set on its mesh)",
            Origin::PrefabScene => " (set on the scene of its prefab)",
        };
        self.log.add(&document.path, problem, |diagnostic| {
            diagnostic.prefab_chain = hierarchy.prefab_chain(holder);
            // Finding a line means scanning the file, which a level with only notes is spared.
            if diagnostic.severity > Severity::Note {
                diagnostic.excerpt = at.and_then(|raw| document.excerpt(raw.json));
            }
        });
    }

    /// Reports a problem with a file as a whole, which `holder` brought in.
    pub(super) fn report_file(&mut self, path: &str, holder: u32, problem: Problem) {
        let hierarchy = &self.data.hierarchy;
        self.log.add(path, problem, |diagnostic| {
            diagnostic.prefab_chain = hierarchy.prefab_chain(holder)
        });
    }
}

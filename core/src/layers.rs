//! Which tables of properties reach a node, a material or a scene, and which of them wins.
//!
//! [`Layers::of`] is the only place that knows that order. The loader builds components from it,
//! and [`Node::properties`](crate::Node::properties) lists it.

use crate::diagnostic::{Log, Severity, code};
use crate::gltf::{Span, Target, label_of};
use crate::hash::HashMap;
use crate::ids::{FileId, InstanceId, NodeId, OwnerId};
use crate::schema::spelling;
use crate::tree::Tree;
use crate::value::{Finding, KeyedValue, Origin, OwnedRaw, Place, Raw, Scope};

impl OwnerId {
    pub(crate) fn file(self, tree: &Tree) -> FileId {
        match self {
            Self::Node(node) => tree.instance(node).file,
            Self::Material(material) => tree.material(material).0,
            Self::Scene => FileId::LEVEL,
        }
    }

    /// The node that brought the owner's file into the level.
    fn holder(self, tree: &Tree) -> Option<NodeId> {
        match self {
            Self::Node(node) => tree.instance(node).holder,
            _ => tree.files[self.file(tree)].first_holder,
        }
    }

    /// What messages call the owner.
    pub(crate) fn label(self, tree: &Tree) -> String {
        match self {
            Self::Node(node) => tree.label(node),
            Self::Material(material) => {
                let (_, index, material) = tree.material(material);
                label_of("material", material.name.as_deref(), index)
            }
            Self::Scene => {
                label_of("scene", tree.files.first().and_then(|it| it.scene_name.as_deref()), 0)
            }
        }
    }

    /// Logs a problem with one of the owner's properties, under the file where that is written.
    pub(crate) fn log(self, tree: &Tree, Finding { problem, at }: Finding, log: &mut Log) {
        let at = at.as_ref().map(OwnedRaw::as_raw);
        let home = &tree.files[self.file(tree)].document;
        let document = at.and_then(|raw| raw.place.document).unwrap_or(home);
        let origin = at.map_or(Origin::Own, |raw| raw.place.origin);
        let holder = if origin == Origin::PrefabScene { self.node() } else { self.holder(tree) };

        let mut problem = problem.with_node(self.label(tree));
        problem.details.message += match origin {
            Origin::Own => "",
            Origin::Edit => " (set from code)",
            Origin::Override => " (set by an override)",
            Origin::Mesh => " (set on its mesh)",
            Origin::Light => " (set on its light)",
            Origin::Camera => " (set on its camera)",
            Origin::PrefabScene => " (set on the scene of its prefab)",
            Origin::Imported => "",
        };
        let format = at.and_then(|raw| document.format_of(raw.json));
        problem.details.message.extend(format.map(|format| format!(" (read from {format})")));
        // A load that has reached a limit has stopped short, whatever the cause.
        if origin == Origin::Imported && problem.details.code != code::LIMIT_EXCEEDED {
            problem.details.severity = problem.details.severity.min(Severity::Warning);
        }
        log.add(&document.path, problem, |diagnostic| {
            diagnostic.prefab_chain = tree.prefab_chain(holder);
            // Finding a line means scanning the file, which a level with only notes is spared.
            if diagnostic.severity > Severity::Note {
                diagnostic.excerpt = at.and_then(|raw| document.excerpt(raw.json));
            }
        });
    }
}

/// One table of properties.
#[derive(Clone, Copy)]
pub(crate) enum Layer<'a> {
    /// An edit from code, or what the overrides of one holder give to one node.
    Overlay(&'a [KeyedValue]),
    Extras(ExtrasLayer),
}

/// The `extras` of a node, of its mesh, light or camera, of a material or of a scene.
#[derive(Clone, Copy)]
pub(crate) struct ExtrasLayer {
    pub(crate) file: FileId,
    pub(crate) table: Span,
    pub(crate) origin: Origin,
    scope: Scope,
}

impl ExtrasLayer {
    pub(crate) fn place(self, tree: &Tree) -> Place<'_> {
        let document = Some(&tree.files[self.file].document);
        Place { document, origin: self.origin, scope: self.scope }
    }
}

/// The layers that a load adds to those which a node has in its own file.
#[derive(Clone, Default)]
pub(crate) struct Layers {
    /// The overlays on a node, strongest first.
    overlays: HashMap<NodeId, Vec<Vec<KeyedValue>>>,
    /// For a holder, the instances whose scenes have extras for it.
    prefab_scenes: HashMap<NodeId, Vec<InstanceId>>,
}

impl Layers {
    /// Lays a table on `node`, beneath those that it has been given so far.
    pub(crate) fn add_overlay(&mut self, node: NodeId, table: Vec<KeyedValue>) {
        self.overlays.entry(node).or_default().push(table);
    }

    /// Lays a program's edits, each as key and JSON, on top of all that `node` has.
    pub(crate) fn add_edits(&mut self, node: NodeId, edits: &[(String, String)]) {
        let place = Place { document: None, origin: Origin::Edit, scope: Scope::Node(node) };
        let table = edits.iter().map(|(key, json)| KeyedValue::new(key, Raw { json, place }));
        self.overlays.entry(node).or_default().insert(0, table.collect());
    }

    /// Gives the extras of the scene of `instance` to the node that its roots hang from.
    pub(crate) fn add_prefab_scene(&mut self, tree: &Tree, id: InstanceId) {
        let instance = &tree.instances[id];
        if let Some(top) = instance.top()
            && let file = &tree.files[instance.file]
            && !(file.scene_extras.is_empty() && file.scene_imported.is_empty())
        {
            self.prefab_scenes.entry(top).or_default().push(id);
        }
    }

    pub(crate) fn has_overlay(&self, node: NodeId) -> bool {
        self.overlays.contains_key(&node)
    }

    /// Calls `visit` with each table that reaches `owner` and is not empty, strongest first.
    pub(crate) fn of<'a>(&'a self, tree: &Tree, owner: OwnerId, mut visit: impl FnMut(Layer<'a>)) {
        if let Some(overlays) = owner.node().and_then(|node| self.overlays.get(&node)) {
            overlays.iter().for_each(|table| visit(Layer::Overlay(table)));
        }
        let mut extras = |file, table: Span, origin, scope| {
            if !table.is_empty() {
                visit(Layer::Extras(ExtrasLayer { file, table, origin, scope }));
            }
        };
        let file = owner.file(tree);
        let Some(home) = tree.files.get(file) else { return };
        // A material or a scene is in no one instance, so its references start from the first.
        let whole_file = Scope::Instance(home.first_instance);
        match owner {
            OwnerId::Scene => {
                extras(file, home.scene_extras, Origin::Own, whole_file);
                extras(file, home.scene_imported, Origin::Imported, whole_file);
            }
            OwnerId::Material(id) => {
                let (_, index, material) = tree.material(id);
                extras(file, material.extras, Origin::Own, whole_file);
                let imported = home.document.imported(Target::Material(index));
                extras(file, imported, Origin::Imported, whole_file);
            }
            OwnerId::Node(id) => {
                let written = tree.gltf_id(id);
                if let Some((at, node)) = written.map(|at| (at, &home.document.nodes()[at])) {
                    extras(file, node.extras, Origin::Own, Scope::Node(id));
                    extras(file, home.document.mesh_tables(at)[0], Origin::Mesh, Scope::Node(id));
                    if let Some((light, camera)) = home.document.light_and_camera_extras(node) {
                        extras(file, light, Origin::Light, Scope::Node(id));
                        extras(file, camera, Origin::Camera, Scope::Node(id));
                    }
                }
                let scenes = self.prefab_scenes.get(&id).map_or(&[][..], Vec::as_slice);
                for &instance in scenes {
                    let file = tree.instances[instance].file;
                    let table = tree.files[file].scene_extras;
                    extras(file, table, Origin::PrefabScene, Scope::Instance(instance));
                }
                if let Some(node) = written.filter(|_| home.document.has_imports()) {
                    for table in home.document.imported_on(node) {
                        extras(file, table, Origin::Imported, Scope::Node(id));
                    }
                }
                for &instance in scenes {
                    let file = tree.instances[instance].file;
                    let table = tree.files[file].scene_imported;
                    extras(file, table, Origin::Imported, Scope::Instance(instance));
                }
            }
        }
    }

    /// Every property that reaches `owner`. Of two for one key, the one that wins is earlier.
    pub(crate) fn properties<'a>(&'a self, tree: &'a Tree, owner: OwnerId) -> Vec<RawProperty<'a>> {
        let mut all = Vec::new();
        self.of(tree, owner, |layer| {
            let start = all.len();
            match layer {
                Layer::Overlay(table) => {
                    all.extend(table.iter().map(|it| RawProperty::new(&it.key, it.value.as_raw())))
                }
                Layer::Extras(extras) => {
                    let (document, place) = (&tree.files[extras.file].document, extras.place(tree));
                    let table = document.extras(extras.table).map(|it| document.key_and_json(it));
                    all.extend(table.map(|(key, json)| RawProperty::new(key, Raw { json, place })));
                }
            }
            // Blender 5's `key.001` beats `key`.
            all[start..]
                .sort_by_key(|it| !spelling::strip_renumbering(it.key, it.file_renumbers).1);
        });
        all
    }
}

/// One member of a property table, as written, whether or not a component reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawProperty<'a> {
    /// The key as written.
    pub key: &'a str,
    /// The value as JSON text, ready for `serde_json::from_str`.
    pub json: &'a str,
    /// What it was set on.
    pub origin: Origin,
    /// The file that it stands in. An edit stands in none.
    pub file: Option<&'a str>,
    /// The format that it was translated from, if it was [imported](Origin::Imported).
    pub format: Option<&'static str>,
    pub(crate) file_renumbers: bool,
}

impl<'a> RawProperty<'a> {
    fn new(key: &'a str, value: Raw<'a>) -> Self {
        let Raw { json, place: Place { document, origin, .. } } = value;
        let file = document.map(|document| &*document.path);
        let format = document.and_then(|document| document.format_of(json));
        Self { key, json, origin, file, format, file_renumbers: value.renumbers_keys() }
    }
}

//! Which tables of properties reach a node, a material or a scene, and which of them wins.
//!
//! [`Layers::of`] is the only place that knows that order. The loader builds components from it,
//! and [`Node::properties`](crate::Node::properties) lists it.

use crate::document::{Span, Target};
use crate::edits::OwnerEdits;
use crate::hash::HashMap;
use crate::ids::{FileId, InstanceId, NodeId, OwnerId};
use crate::schema::spelling;
use crate::tree::Tree;
use crate::value::{Form, KeyedValue, Location, Origin, Raw, Scope};

/// One table of properties.
#[derive(Clone, Copy)]
pub(crate) enum Layer<'a> {
    /// One edit from code, with its key.
    Edit(&'a str, Raw<'a>),
    /// What the overrides of one holder give to one node.
    Overrides(&'a [KeyedValue]),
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
    pub(crate) fn place(self, tree: &Tree) -> Location<'_> {
        let document = Some(&tree.files[self.file].document);
        Location { document, origin: self.origin, scope: self.scope, form: Form::Authored }
    }
}

/// The layers that a load adds to those which a node has in its own file. An *overlay* is a table
/// that comes from an edit or from overrides, and it beats all that the files say.
#[derive(Clone, Default)]
pub(crate) struct Layers {
    /// The edits of each node. Those of the scene are under `None`.
    edits: HashMap<Option<NodeId>, OwnerEdits>,
    /// The tables of overrides on a node, strongest first.
    overrides: HashMap<NodeId, Vec<Vec<KeyedValue>>>,
    /// For a holder, the instances whose scenes have extras for it.
    prefab_scenes: HashMap<NodeId, Vec<InstanceId>>,
}

impl Layers {
    /// Lays overrides on `node`, beneath those that it has been given so far.
    pub(crate) fn add_overlay(&mut self, node: NodeId, table: Vec<KeyedValue>) {
        self.overrides.entry(node).or_default().push(table);
    }

    /// The edits that lie on top of all that a node or the scene has.
    pub(crate) fn edits_mut(&mut self, node: Option<NodeId>) -> &mut OwnerEdits {
        self.edits.entry(node).or_default()
    }

    pub(crate) fn edits(&self) -> impl ExactSizeIterator<Item = (Option<NodeId>, &OwnerEdits)> {
        self.edits.iter().map(|(&node, edits)| (node, edits))
    }

    /// Gives the extras of the scene of `instance` to the node that its roots hang from.
    pub(crate) fn add_prefab_scene(&mut self, tree: &Tree, id: InstanceId) {
        let instance = &tree.instances[id];
        let file = &tree.files[instance.file];
        let has_properties = !file.scene_extras.is_empty() || !file.scene_imported.is_empty();
        if has_properties && let Some(top) = instance.top() {
            self.prefab_scenes.entry(top).or_default().push(id);
        }
    }

    pub(crate) fn has_overlay(&self, node: NodeId) -> bool {
        self.overrides.contains_key(&node) || self.edits.contains_key(&Some(node))
    }

    /// Calls `visit` with each table that reaches `owner` and is not empty, strongest first.
    pub(crate) fn of<'a>(&'a self, tree: &Tree, owner: OwnerId, mut visit: impl FnMut(Layer<'a>)) {
        if !self.edits.is_empty() || !self.overrides.is_empty() {
            self.overlays_of(owner, &mut visit);
        }
        let mut extras = |file, table: Span, origin, scope| {
            if !table.is_empty() {
                visit(Layer::Extras(ExtrasLayer { file, table, origin, scope }));
            }
        };
        let file = owner.file(tree);
        // A level whose file could not be opened still has a scene.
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
            OwnerId::Node(id) => self.extras_of_node(tree, id, extras),
        }
    }

    /// Calls `visit` with each edit of `owner`, and then with each table of overrides.
    fn overlays_of<'a>(&'a self, owner: OwnerId, visit: &mut dyn FnMut(Layer<'a>)) {
        let scope = match owner {
            OwnerId::Node(node) => Scope::Node(node),
            OwnerId::Scene => Scope::Instance(InstanceId::LEVEL),
            OwnerId::Material(_) => return,
        };
        for edit in self.edits.get(&owner.node()).into_iter().flatten().rev() {
            let Some((form, json)) = edit.json() else { continue };
            let place = Location { document: None, origin: Origin::Edit, scope, form };
            visit(Layer::Edit(&edit.key, Raw { json, place }));
        }
        let overrides = owner.node().and_then(|node| self.overrides.get(&node));
        overrides.into_iter().flatten().for_each(|table| visit(Layer::Overrides(table)));
    }

    /// Calls `extras` with each table that the files have for a node, strongest first.
    #[inline]
    fn extras_of_node(
        &self,
        tree: &Tree,
        id: NodeId,
        mut extras: impl FnMut(FileId, Span, Origin, Scope),
    ) {
        let (file, gltf_id) = (tree.instance(id).file, tree.gltf_id(id));
        let document = &tree.files[file].document;
        let prefabs = self.prefab_scenes.get(&id).map_or(&[][..], Vec::as_slice);

        if let Some(gltf_id) = gltf_id {
            let node = &document.nodes()[gltf_id];
            extras(file, node.extras, Origin::Own, Scope::Node(id));
            extras(file, document.mesh_tables(gltf_id).extras, Origin::Mesh, Scope::Node(id));
            if let Some((light, camera)) = document.light_and_camera_extras(node) {
                extras(file, light, Origin::Light, Scope::Node(id));
                extras(file, camera, Origin::Camera, Scope::Node(id));
            }
        }
        for &prefab in prefabs {
            let file = tree.instances[prefab].file;
            let table = tree.files[file].scene_extras;
            extras(file, table, Origin::PrefabScene, Scope::Instance(prefab));
        }

        // What importers made of other tools' data lies beneath all of that, in the same order.
        if let Some(gltf_id) = gltf_id
            && document.has_imports()
        {
            for table in document.imported_on(gltf_id) {
                extras(file, table, Origin::Imported, Scope::Node(id));
            }
        }
        for &prefab in prefabs {
            let file = tree.instances[prefab].file;
            let table = tree.files[file].scene_imported;
            extras(file, table, Origin::Imported, Scope::Instance(prefab));
        }
    }

    /// Every property that reaches `owner`. Of two for one key, the one that wins is earlier.
    pub(crate) fn properties<'a>(&'a self, tree: &'a Tree, owner: OwnerId) -> Vec<RawProperty<'a>> {
        let mut all = Vec::new();
        self.of(tree, owner, |layer| {
            let start = all.len();
            match layer {
                Layer::Edit(key, value) => all.push(RawProperty::new(key, value)),
                Layer::Overrides(table) => {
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
        let Raw { json, place: Location { document, origin, .. } } = value;
        let file = document.map(|document| &*document.path);
        let format = document.and_then(|document| document.format_of(json));
        Self { key, json, origin, file, format, file_renumbers: value.renumbers_keys() }
    }
}

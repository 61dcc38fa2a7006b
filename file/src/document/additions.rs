//! What importers add to a [`Document`] once it is parsed: tables of properties, and nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use glam::Affine3A;
use serde::Deserialize;
use serde_json::Value;

use super::imports::{Imports, MeshTables, Target};
use super::lists::{GltfNode, Span};
use super::parsed::{Document, label_of};
use crate::hash::HashMap;
use crate::ids::{GltfNodeId, KeyId, MeshId};

/// What the importers of one file ask for.
#[derive(Default)]
pub struct Additions {
    /// For each key of each target, the format that the value came from and its JSON.
    pub properties: BTreeMap<Target, BTreeMap<String, (&'static str, String)>>,
    /// The keys of extras that were translated.
    pub consumed: BTreeMap<Target, BTreeSet<String>>,
    /// Their indices follow those of the file's own nodes.
    pub nodes: Vec<AddedNode>,
    pub repeats: Vec<AddedCopies>,
}

pub struct AddedNode {
    pub parent: usize,
    pub name: String,
    pub transform: Affine3A,
}

/// Added children that have some components in place of their parent.
pub struct AddedCopies {
    pub node: usize,
    pub copies: Range<usize>,
    pub components: Vec<String>,
}

impl Document {
    /// Parses all of the file's JSON, which the loader does not keep.
    pub fn read_json(&self) -> Result<Value, String> {
        let file = self.json_file.as_ref().ok_or("it has no JSON")?;
        let reader = file.reader().map_err(|error| error.to_string())?;
        Value::deserialize(&mut serde_json::Deserializer::from_reader(reader))
            .map_err(|error| error.to_string())
    }

    #[inline]
    pub fn has_imports(&self) -> bool {
        self.imports.is_some()
    }

    /// The properties that importers gave to `target`.
    #[inline]
    pub fn imported(&self, target: Target) -> Span {
        self.imports.as_ref().and_then(|it| it.tables.get(&target).copied()).unwrap_or_default()
    }

    /// The imported tables that reach a node: its own, its mesh's, its light's and its camera's.
    pub fn imported_on(&self, id: GltfNodeId) -> [Span; 4] {
        let rare = self.lists.rare(&self.nodes()[id]);
        let light = rare.and_then(|rare| Some(Target::Light(rare.light?.index())));
        let camera = rare.and_then(|rare| Some(Target::Camera(rare.camera?.index())));
        let [light, camera] = [light, camera].map(|it| it.map(|it| self.imported(it)));
        let (own, mesh) = (self.imported(Target::Node(id.index())), self.mesh_tables(id).imported);
        [own, mesh, light.unwrap_or_default(), camera.unwrap_or_default()]
    }

    #[inline]
    pub fn mesh_tables(&self, id: GltfNodeId) -> MeshTables {
        let node = &self.nodes()[id];
        let extras = self.mesh_extras(node);
        let Some(imports) = &self.imports else {
            return MeshTables { extras, imported: Span::default() };
        };
        imports.mesh_tables.get(&id).copied().unwrap_or_else(|| {
            let imported = node.mesh.map(|mesh| self.imported(Target::Mesh(mesh.index())));
            MeshTables { extras, imported: imported.unwrap_or_default() }
        })
    }

    /// The mesh that gives the node its shape, also if it is an importer's copy of another.
    #[inline]
    pub fn shape_of(&self, id: GltfNodeId) -> Option<MeshId> {
        let copied = || self.imports.as_ref()?.shapes.get(&id).copied();
        self.shape_mesh(&self.nodes()[id]).or_else(copied)
    }

    /// Whether the node is in the file, and was not added by an importer.
    #[inline]
    pub fn is_written(&self, id: GltfNodeId) -> bool {
        self.imports.as_ref().is_none_or(|imports| id.index() < imports.written_nodes)
    }

    /// The format that `json` was translated from, if it is a slice of an imported value.
    pub fn format_of(&self, json: &str) -> Option<&'static str> {
        let (formats, start) = (&self.imports.as_ref()?.formats, self.span_of(json)?.range().start);
        let (range, format) = formats.get(formats.partition_point(|it| it.0.end <= start))?;
        range.contains(&start).then_some(format)
    }

    /// What messages call `target`, if the file has it.
    pub fn target_label(&self, target: Target) -> Option<String> {
        let (kind, name, index) = match target {
            Target::Node(at) => return (at < self.nodes().len()).then(|| self.label(at.into())),
            Target::Mesh(at) => ("mesh", &self.meshes.raw.get(at)?.name, at),
            Target::Material(at) => ("material", &self.materials.get(at)?.name, at),
            Target::Scene(at) => ("scene", &self.scenes.get(at)?.name, at),
            Target::Camera(at) => ("camera", &None, at),
            Target::Light(at) => ("light", &None, at),
        };
        Some(label_of(kind, name.as_deref(), index))
    }

    /// Makes the additions. `reads` says whether the component with a key reads a property.
    pub fn add(&mut self, additions: Additions, reads: impl Fn(&str, &str) -> bool) {
        let Additions { properties, consumed, nodes, repeats } = additions;
        if properties.is_empty() && consumed.is_empty() && nodes.is_empty() {
            return;
        }
        self.imports =
            Some(Box::new(Imports { written_nodes: self.nodes().len(), ..Imports::default() }));
        self.add_nodes(nodes);
        for (target, keys) in consumed {
            if let Some(&mut table) = self.extras_mut(target) {
                let rest = self.copy_table(table, |key| !keys.contains(key));
                *self.extras_mut(target).expect("it was there above") = rest;
            }
        }
        let mut ids = HashMap::from_iter(self.keys.iter().cloned().zip(self.keys.keys()));
        for (target, table) in properties {
            let start = self.lists.extras.len();
            for (key, (format, json)) in table {
                let entry = ids.entry(key.into());
                let key = *entry.or_insert_with_key(|key| self.keys.push_and_get_key(key.clone()));
                self.push_extra(key, &json, 0, Some(format));
            }
            let table = Span::new(start, self.lists.extras.len());
            self.imports_mut().tables.insert(target, table);
        }
        for AddedCopies { node, copies, components } in repeats {
            self.repeat(node, copies, |key| components.iter().any(|it| reads(it, key)));
        }
    }

    fn add_nodes(&mut self, nodes: Vec<AddedNode>) {
        let (lists, mut children) = (&mut self.lists, BTreeMap::<_, Vec<_>>::new());
        for AddedNode { parent, name, transform } in nodes {
            let mut node = GltfNode { name: lists.names.push(&name), ..GltfNode::EMPTY };
            lists.rare_mut(&mut node).matrix = Some(transform);
            children.entry(parent).or_default().push(lists.nodes.push_and_get_key(node));
        }
        for (parent, added) in children {
            let Some(parent) = lists.nodes.raw.get_mut(parent) else { continue };
            let start = lists.children.len();
            lists.children.extend_from_within(parent.children.range());
            lists.children.extend(added);
            parent.children = Span::new(start, lists.children.len());
        }
    }

    /// Moves the properties whose keys are `moved` from `node` to each of its copies.
    fn repeat(&mut self, node: usize, copies: Range<usize>, moved: impl Fn(&str) -> bool) {
        let (id, shape) = (GltfNodeId::from(node), self.shape_of(node.into()));
        let (own, imported) = (self.nodes()[id].extras, self.imported(Target::Node(node)));
        let mesh = self.mesh_tables(id);
        for (nodes, is_copy) in [(node..node + 1, false), (copies, true)] {
            let mut part_of = |table| self.copy_table(table, |key| moved(key) == is_copy);
            let (own, imported) = (part_of(own), part_of(imported));
            let mesh =
                MeshTables { extras: part_of(mesh.extras), imported: part_of(mesh.imported) };
            for node in nodes {
                self.lists.nodes.raw[node].extras = own;
                let imports = self.imports_mut();
                imports.tables.insert(Target::Node(node), imported);
                imports.mesh_tables.insert(node.into(), mesh);
                imports.shapes.extend(shape.map(|shape| (node.into(), shape)));
            }
        }
    }

    /// Adds a table with those members of `table` whose keys it `keeps`.
    fn copy_table(&mut self, table: Span, keeps: impl Fn(&str) -> bool) -> Span {
        let start = self.lists.extras.len();
        for extra in Vec::from_iter(self.extras(table)) {
            let (key, json) = self.key_and_json(extra);
            if keeps(key) {
                let (format, json) = (self.format_of(json), json.to_owned());
                self.push_extra(extra.key, &json, extra.offset, format);
            }
        }
        Span::new(start, self.lists.extras.len())
    }

    fn push_extra(&mut self, key: KeyId, json: &str, offset: usize, format: Option<&'static str>) {
        let value = self.lists.extras.push(key, json, offset);
        self.imports_mut().formats.extend(format.map(|format| (value.range(), format)));
    }

    fn extras_mut(&mut self, target: Target) -> Option<&mut Span> {
        Some(match target {
            Target::Node(at) => &mut self.lists.nodes.raw.get_mut(at)?.extras,
            Target::Mesh(at) => &mut self.meshes.raw.get_mut(at)?.extras,
            Target::Material(at) => &mut self.materials.get_mut(at)?.extras,
            Target::Scene(at) => &mut self.scenes.get_mut(at)?.extras,
            Target::Camera(at) => &mut self.cameras.get_mut(at)?.extras,
            Target::Light(at) => &mut self.lights.get_mut(at)?.extras,
        })
    }

    fn imports_mut(&mut self) -> &mut Imports {
        self.imports.get_or_insert_default()
    }
}

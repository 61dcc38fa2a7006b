//! What the loader keeps of a glTF file.

use std::collections::BTreeSet;
use std::ops::Range;

use glam::Affine3A;
use serde::Deserialize;

use super::imports::Imports;
use super::json::{Accessor, BufferJson, NodeMeta, Primitive, Skin, Uint, View};
use super::json_file::JsonFile;
use super::lists::{Extra, GltfNode, Lists, Span};
use super::record::Record;
use crate::diagnostic::Excerpt;
use crate::hash::hash;
use crate::ids::{GltfNodeId, IdVec, KeyId, MeshId};

/// A parsed glTF file. Every [`MeshId`] in its nodes is one of its meshes.
#[derive(Default)]
pub struct Document {
    pub path: String,
    pub(super) json_file: Option<JsonFile>,
    pub generator: Option<String>,
    pub(super) record: Option<Record>,
    /// Whether each `extras_meta.mesh` still means the mesh that the add-on meant.
    pub(super) trusts_instance_meshes: bool,
    /// Whether the file may be from Blender 5, which writes an edited value as `key.001` beside a
    /// stale `key`.
    pub renumbers_keys: bool,
    /// Each distinct key of the file's extras, so that each is looked up in the registry once.
    pub keys: IdVec<KeyId, Box<str>>,
    pub(super) meta_key: Option<KeyId>,
    pub(super) used_extensions: Vec<String>,
    pub(super) required_extensions: Vec<String>,
    /// What importers added, if anything.
    pub(super) imports: Option<Box<Imports>>,
    pub(super) lists: Lists,
    pub meshes: IdVec<MeshId, GltfMesh>,
    pub materials: Vec<GltfMaterial>,
    /// The extras of each camera, and of each light.
    pub(super) cameras: Vec<Span>,
    pub(super) lights: Vec<Span>,
    pub(super) skins: Vec<Skin>,
    pub(super) default_scene: Option<Uint>,
    pub(super) scenes: Vec<GltfScene>,
    pub(super) accessors: Vec<Accessor>,
    pub(super) views: Vec<View>,
    pub(super) buffers: Vec<BufferJson>,
    /// Where a `.glb` has its binary chunk.
    pub(super) binary: Option<Range<u64>>,
}

pub(super) struct GltfScene {
    pub(super) name: Option<String>,
    pub(super) roots: Vec<Uint>,
    pub(super) extras: Span,
}

pub struct GltfMesh {
    pub name: Option<String>,
    pub primitives: Vec<Primitive>,
    pub(super) weights: Vec<f32>,
    pub extras: Span,
}

pub struct GltfMaterial {
    pub name: Option<String>,
    pub extras: Span,
}

impl Document {
    #[inline]
    pub fn nodes(&self) -> &IdVec<GltfNodeId, GltfNode> {
        &self.lists.nodes
    }

    /// The extensions that the file lists as used or as required, each once.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        let all = self.used_extensions.iter().chain(&self.required_extensions);
        BTreeSet::from_iter(all.map(String::as_str)).into_iter()
    }

    pub fn gpu_instanced_nodes(&self) -> impl Iterator<Item = GltfNodeId> {
        let has_any = self.lists.rare.iter().any(|rare| rare.is_gpu_instanced);
        let nodes = self.nodes().iter_enumerated().take_while(move |_| has_any);
        let is_instanced = |node| self.lists.rare(node).is_some_and(|rare| rare.is_gpu_instanced);
        nodes.filter_map(move |(id, node)| is_instanced(node).then_some(id))
    }

    pub fn scene_names(&self) -> impl Iterator<Item = &str> {
        self.scenes.iter().filter_map(|scene| scene.name.as_deref())
    }

    #[inline]
    pub fn name(&self, node: &GltfNode) -> Option<&str> {
        (!node.name.is_empty()).then(|| self.lists.names.get(node.name))
    }

    /// What messages call a node.
    pub(super) fn label(&self, node: GltfNodeId) -> String {
        label(self.name(&self.lists.nodes[node]), node.index())
    }

    /// The node's transform relative to its parent. It may not be finite.
    #[inline]
    pub fn transform(&self, node: &GltfNode) -> Affine3A {
        self.lists.transform(node)
    }

    /// The extras of the node's mesh, which are empty if it has no mesh.
    #[inline]
    pub fn mesh_extras(&self, node: &GltfNode) -> Span {
        node.mesh.map_or_else(Span::default, |mesh| self.meshes[mesh].extras)
    }

    /// The extras of the node's light and of its camera, if it may have either.
    #[inline]
    pub fn light_and_camera_extras(&self, node: &GltfNode) -> Option<(Span, Span)> {
        let of = |all: &[Span], index: Option<Uint>| all.get(index?.index()).copied();
        let rare = self.lists.rare(node)?;
        let (light, camera) = (of(&self.lights, rare.light), of(&self.cameras, rare.camera));
        Some((light.unwrap_or_default(), camera.unwrap_or_default()))
    }

    /// Whether our add-on was the last to write the file. Another tool may keep `extras_meta`, and
    /// change the meshes that it speaks of.
    pub(super) fn is_from_add_on(&self) -> bool {
        self.generator.as_deref().is_some_and(|name| name.starts_with("gltf-components"))
    }

    /// The hash that the add-on wrote in the extras of a mesh or a material.
    pub fn content_hash(&self, extras: Span) -> Option<u64> {
        #[derive(Deserialize)]
        struct AssetMeta<'a> {
            hash: &'a str,
        }

        let json = self.meta_in(extras).filter(|_| self.is_from_add_on())?;
        Some(hash(serde_json::from_str::<AssetMeta<'_>>(json).ok()?.hash))
    }

    pub fn has_every_hash(&self) -> bool {
        let meshes = self.meshes.iter().map(|mesh| mesh.extras);
        let materials = self.materials.iter().map(|material| material.extras);
        meshes.chain(materials).all(|extras| self.content_hash(extras).is_some())
    }

    pub fn json_len(&self) -> u64 {
        self.json_file.as_ref().map_or(0, |json| json.len() as u64)
    }

    /// The mesh that gives the node its shape: its own, or what its collection shows.
    #[inline]
    pub(super) fn shape_mesh(&self, node: &GltfNode) -> Option<MeshId> {
        if node.mesh.is_some() || !self.trusts_instance_meshes {
            return node.mesh;
        }
        let shown = self.meta(node).mesh?.index();
        (shown < self.meshes.len()).then(|| shown.into())
    }

    #[inline]
    pub fn extras(&self, table: Span) -> impl Iterator<Item = Extra> {
        self.lists.extras.table(table)
    }

    /// The members of every table of the file, as if they were one table.
    #[inline]
    pub fn all_extras(&self) -> Span {
        Span::new(0, self.lists.extras.len())
    }

    /// How many members of `tables` have each key.
    pub fn key_counts(&self, tables: impl IntoIterator<Item = Span>) -> IdVec<KeyId, usize> {
        let mut counts: IdVec<KeyId, usize> = vec![0; self.keys.len()].into();
        tables.into_iter().flat_map(|table| self.extras(table)).for_each(|it| counts[it.key] += 1);
        counts
    }

    /// The key and the JSON of one property.
    #[inline]
    pub fn key_and_json(&self, extra: Extra) -> (&str, &str) {
        (&self.keys[extra.key], self.json_at(extra.value))
    }

    /// Where `json` lies among this file's property values, if it is a slice of one.
    #[inline]
    pub fn span_of(&self, json: &str) -> Option<Span> {
        Span::within(&self.lists.extras.values.0, json)
    }

    /// The reverse of [`span_of`](Self::span_of).
    #[inline]
    pub fn json_at(&self, span: Span) -> &str {
        self.lists.extras.values.get(span)
    }

    /// The source around `json`, if that is a slice of one of this file's property values.
    pub fn excerpt(&self, json: &str) -> Option<Excerpt> {
        let offset = self.lists.extras.offset_in_file(self.span_of(json)?.range().start)?;
        self.json_file.as_ref()?.excerpt(offset, json)
    }

    /// Whether anything in the file has an `extras_meta`.
    #[inline]
    pub fn has_meta(&self) -> bool {
        self.meta_key.is_some()
    }

    #[inline]
    pub fn meta_json(&self, node: &GltfNode) -> Option<&str> {
        self.meta_in(node.extras)
    }

    #[inline]
    fn meta_in(&self, table: Span) -> Option<&str> {
        let key = self.meta_key?;
        let extra = self.extras(table).find(|extra| extra.key == key)?;
        Some(self.json_at(extra.value))
    }

    /// Parses the node's `extras_meta`. Returns the default if it is malformed; `Claims` reports
    /// that error.
    pub fn meta(&self, node: &GltfNode) -> NodeMeta<'_> {
        self.meta_json(node).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }
}

/// What messages call a node: its name, or `#3` for the node at index 3 if it has none.
pub fn label(name: Option<&str>, index: usize) -> String {
    name.filter(|name| !name.is_empty()).map_or_else(|| format!("#{index}"), str::to_owned)
}

/// What messages call a scene, a mesh or a material, such as `material Tarmac`.
pub fn label_of(kind: &str, name: Option<&str>, index: usize) -> String {
    format!("{kind} {}", label(name, index))
}

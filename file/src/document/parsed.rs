//! What the loader keeps of a glTF file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::OnceLock;

use glam::{Affine3A, Quat, Vec3};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::imports::Imports;
use super::json::{
    Accessor, AnimationJson, AssetMeta, BufferJson, BufferView, NodeMeta, Primitive, Skin, Uint,
};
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
    /// For each prefab that has been moved, its path now and its first path, as this file types them.
    pub moved: BTreeMap<String, String>,
    /// Whether each `extras_meta.mesh` still means the mesh that the add-on meant.
    pub(crate) trusts_instance_meshes: bool,
    /// Whether the file may be from Blender 5, which writes an edited value as `key.001` beside a
    /// stale `key`.
    pub renumbers_keys: bool,
    /// Each distinct key of the file's extras, so that each is looked up in the registry once.
    pub keys: IdVec<KeyId, Box<str>>,
    pub(crate) meta_key: Option<KeyId>,
    pub(crate) used_extensions: Vec<String>,
    pub(crate) required_extensions: Vec<String>,
    /// What importers added, if anything.
    pub(super) imports: Option<Box<Imports>>,
    pub(super) lists: Lists,
    pub meshes: IdVec<MeshId, GltfMesh>,
    pub materials: Vec<GltfMaterial>,
    pub(crate) cameras: Vec<GltfDevice>,
    pub(crate) lights: Vec<GltfDevice>,
    pub(crate) images: Vec<GltfImage>,
    pub(crate) animations: Vec<GltfAnimation>,
    pub(crate) skins: Vec<Skin>,
    pub(crate) default_scene: Option<Uint>,
    pub(crate) scenes: Vec<GltfScene>,
    pub(crate) accessors: Vec<Accessor>,
    pub(crate) views: Vec<BufferView>,
    pub(crate) buffers: Vec<BufferJson>,
    /// Where a `.glb` has its binary chunk.
    pub(crate) binary: Option<Range<u64>>,
}

pub(crate) struct GltfScene {
    pub(crate) name: Option<String>,
    pub(crate) roots: Vec<Uint>,
    pub(crate) extras: Span,
}

pub struct GltfMesh {
    pub name: Option<String>,
    pub primitives: Vec<Primitive>,
    pub(crate) weights: Vec<f32>,
    pub extras: Span,
}

pub struct GltfMaterial {
    pub name: Option<String>,
    pub extras: Span,
}

/// A camera or a light.
pub(crate) struct GltfDevice {
    pub(crate) json: Box<RawValue>,
    pub(crate) extras: Span,
}

pub(crate) struct GltfImage {
    pub(crate) name: Option<String>,
    pub(crate) file_uri: Option<String>,
    /// Where its URI is in the file's JSON, if that holds the image itself. It may be very long.
    pub(crate) data_uri: Option<Range<usize>>,
    pub(crate) buffer_view: Option<Uint>,
    pub(crate) extras: Option<Box<RawValue>>,
}

/// What a node has beside a mesh, each by its index in the file.
#[derive(Clone, Copy, Default)]
pub struct Attachments {
    pub light: Option<usize>,
    pub camera: Option<usize>,
    pub skin: Option<usize>,
}

/// An animation, which is parsed on first use.
pub(crate) struct GltfAnimation {
    pub(super) json: Box<RawValue>,
    pub(super) parsed: OnceLock<Option<AnimationJson>>,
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
    pub(crate) fn label(&self, node: GltfNodeId) -> String {
        label(self.name(&self.lists.nodes[node]), node.index())
    }

    /// The node's transform relative to its parent. It may not be finite.
    #[inline]
    pub fn transform(&self, node: &GltfNode) -> Affine3A {
        self.lists.transform(node)
    }

    /// The node's scale, rotation and translation, which an animation replaces one by one.
    pub fn rest_pose(&self, node: GltfNodeId) -> (Vec3, Quat, Vec3) {
        let node = &self.nodes()[node];
        match self.lists.rare(node).and_then(|rare| rare.matrix) {
            Some(matrix) => matrix.to_scale_rotation_translation(),
            None => {
                let rotation = glam::Vec4::from(node.rotation).try_normalize();
                let rotation = rotation.map_or(Quat::IDENTITY, Quat::from_vec4);
                (node.scale.into(), rotation, node.translation.into())
            }
        }
    }

    /// The indices of the node's light, camera and skin.
    #[inline]
    pub fn attachments(&self, node: &GltfNode) -> Attachments {
        let Some(rare) = self.lists.rare(node) else { return Attachments::default() };
        let within = |index: Option<Uint>, count| index.map(Uint::index).filter(|&it| it < count);
        Attachments {
            light: within(rare.light, self.lights.len()),
            camera: within(rare.camera, self.cameras.len()),
            skin: within(rare.skin, self.skins.len()),
        }
    }

    /// The nodes that are the joints of a skin. They may be out of range.
    pub fn joints(&self, skin: usize) -> impl ExactSizeIterator<Item = GltfNodeId> {
        self.skins[skin].joints.iter().map(|joint| joint.index().into())
    }

    /// The weights of the morph targets of the node's mesh: its own, or else the mesh's.
    #[inline]
    pub fn morph_weights<'a>(&'a self, node: &GltfNode) -> &'a [f32] {
        let own = self.lists.rare(node).and_then(|rare| rare.weights.as_deref());
        node.mesh.map_or(&[], |mesh| own.unwrap_or(&self.meshes[mesh].weights))
    }

    /// The animation at `index`, unless it is malformed.
    pub(crate) fn animation(&self, index: usize) -> Option<&AnimationJson> {
        let GltfAnimation { json, parsed } = self.animations.get(index)?;
        parsed.get_or_init(|| serde_json::from_str(json.get()).ok()).as_ref()
    }

    /// The extras of the node's mesh, which are empty if it has no mesh.
    #[inline]
    pub fn mesh_extras(&self, node: &GltfNode) -> Span {
        node.mesh.map_or_else(Span::default, |mesh| self.meshes[mesh].extras)
    }

    /// The extras of the node's light and of its camera, if it may have either.
    #[inline]
    pub fn light_and_camera_extras(&self, node: &GltfNode) -> Option<(Span, Span)> {
        let of = |all: &[GltfDevice], index: Option<Uint>| Some(all.get(index?.index())?.extras);
        let rare = self.lists.rare(node)?;
        let (light, camera) = (of(&self.lights, rare.light), of(&self.cameras, rare.camera));
        Some((light.unwrap_or_default(), camera.unwrap_or_default()))
    }

    /// Whether our add-on was the last to write the file. Another tool may keep `extras_meta`, and
    /// change the meshes that it speaks of.
    pub(crate) fn is_from_add_on(&self) -> bool {
        self.generator.as_deref().is_some_and(|name| name.starts_with("gltf-components"))
    }

    /// The hash that the add-on wrote in the extras of a mesh or a material.
    pub(crate) fn stated_hash(&self, extras: Span) -> Option<u64> {
        let json = self.meta_in(extras).filter(|_| self.is_from_add_on())?;
        Some(hash(serde_json::from_str::<AssetMeta<'_>>(json).ok()?.hash))
    }

    /// The same for something that has no components, so that its extras are still JSON.
    pub(crate) fn stated_hash_in(&self, extras: Option<&RawValue>) -> Option<u64> {
        #[derive(Deserialize)]
        struct Extras<'a> {
            #[serde(borrow)]
            extras_meta: AssetMeta<'a>,
        }

        let json = extras.filter(|_| self.is_from_add_on())?.get();
        Some(hash(serde_json::from_str::<Extras<'_>>(json).ok()?.extras_meta.hash))
    }

    /// Where the JSON lies in the file.
    pub(crate) fn json_range(&self) -> Range<usize> {
        self.json_file.as_ref().map_or(0..0, JsonFile::range)
    }

    pub fn json_len(&self) -> u64 {
        self.json_file.as_ref().map_or(0, |json| json.len() as u64)
    }

    /// The mesh that gives the node its shape: its own, or what its collection shows.
    #[inline]
    pub(crate) fn shape_mesh(&self, node: &GltfNode) -> Option<MeshId> {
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

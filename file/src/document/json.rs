//! The small parts of glTF that the loader reads, as serde sees them. The rest is skipped.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny};
use serde_json::value::RawValue;

use crate::ids::GltfNodeId;

/// The key of `extras` that the Blender add-on keeps for itself.
pub const META_KEY: &str = "extras_meta";

/// An index, a count or an offset. JSON has one kind of number, so `3.0` is `3`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uint(pub u64);

impl Uint {
    /// A number too large for `usize` stays too large for any list.
    #[inline]
    pub fn index(self) -> usize {
        usize::try_from(self.0).unwrap_or(usize::MAX)
    }
}

impl<'de> Deserialize<'de> for Uint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Uint;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a whole number from 0")
            }

            fn visit_u64<E>(self, value: u64) -> Result<Uint, E> {
                Ok(Uint(value))
            }

            fn visit_f64<E: de::Error>(self, value: f64) -> Result<Uint, E> {
                if value >= 0.0 && value.fract() == 0.0 {
                    Ok(Uint(value as u64))
                } else {
                    Err(E::invalid_value(de::Unexpected::Float(value), &self))
                }
            }
        }

        deserializer.deserialize_u64(Visitor)
    }
}

/// A string, borrowed unless it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Str<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "the asset's description")]
pub(crate) struct Asset {
    pub(crate) version: Option<Box<RawValue>>,
    pub(crate) min_version: Option<Box<RawValue>>,
    pub(crate) generator: Option<String>,
    pub(crate) extras: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a scene")]
pub(crate) struct SceneJson<'a> {
    pub(crate) name: Option<String>,
    pub(crate) nodes: Option<Vec<Uint>>,
    #[serde(borrow)]
    pub(crate) extras: Option<&'a RawValue>,
}

/// A material, a camera or a light.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a material, a camera or a light")]
pub(crate) struct NamedExtras<'a> {
    pub(crate) name: Option<String>,
    #[serde(borrow)]
    pub(crate) extras: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
pub(crate) struct RootExtensions<'a> {
    #[serde(borrow, rename = "KHR_lights_punctual")]
    pub(crate) lights: Option<Lights<'a>>,
}

#[derive(Deserialize)]
pub(crate) struct Lights<'a> {
    #[serde(borrow)]
    pub(crate) lights: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize)]
pub(crate) struct NodeExtensions {
    #[serde(rename = "KHR_lights_punctual")]
    pub(crate) light: Option<NodeLight>,
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub(crate) gpu_instancing: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(crate) struct NodeLight {
    pub(crate) light: Uint,
}

/// Reads a part of a file that a level can do without. If it is malformed, it counts as absent.
pub(crate) fn lenient<'a, T: Default + Deserialize<'a>>(json: &'a RawValue) -> T {
    serde_json::from_str(json.get()).unwrap_or_default()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a skin")]
pub(crate) struct Skin {
    pub(crate) joints: Vec<Uint>,
    pub(crate) inverse_bind_matrices: Option<Uint>,
    pub(crate) extras: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ImageJson<'a> {
    pub(crate) name: Option<String>,
    #[serde(borrow)]
    pub(crate) uri: Option<&'a RawValue>,
    pub(crate) buffer_view: Option<Uint>,
    pub(crate) extras: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct AnimationJson {
    pub(crate) name: Option<String>,
    channels: Vec<AnimationChannel>,
    samplers: Vec<AnimationSampler>,
    pub(crate) extras: Option<Box<RawValue>>,
}

impl AnimationJson {
    /// The channels that move one of a file's nodes. Those of extensions are left out.
    pub(crate) fn node_channels(
        &self,
        node_count: usize,
    ) -> impl Iterator<Item = (GltfNodeId, AnimatedProperty, Option<&AnimationSampler>)> {
        self.channels.iter().filter_map(move |AnimationChannel { sampler, target }| {
            let node = target.node.map(Uint::index).filter(|&node| node < node_count)?;
            let property = match target.path.as_str() {
                "translation" => AnimatedProperty::Translation,
                "rotation" => AnimatedProperty::Rotation,
                "scale" => AnimatedProperty::Scale,
                "weights" => AnimatedProperty::Weights,
                _ => return None,
            };
            Some((node.into(), property, self.samplers.get(sampler.index())))
        })
    }
}

#[derive(Deserialize)]
struct AnimationChannel {
    sampler: Uint,
    target: ChannelTarget,
}

#[derive(Deserialize)]
struct ChannelTarget {
    node: Option<Uint>,
    path: String,
}

#[derive(Clone, Copy)]
pub(crate) enum AnimatedProperty {
    Translation,
    Rotation,
    Scale,
    Weights,
}

#[derive(Deserialize)]
pub(crate) struct AnimationSampler {
    pub(crate) input: Uint,
    pub(crate) output: Uint,
    pub(crate) interpolation: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mesh")]
pub(crate) struct MeshJson<'a> {
    pub(crate) name: Option<String>,
    pub(crate) primitives: Vec<Primitive>,
    pub(crate) weights: Option<Vec<f32>>,
    #[serde(borrow)]
    pub(crate) extras: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mesh primitive")]
pub struct Primitive {
    pub(crate) attributes: VertexAttributes,
    pub(crate) indices: Option<Uint>,
    pub material: Option<Uint>,
    pub(crate) mode: Option<Uint>,
    pub(crate) targets: Option<Vec<VertexAttributes>>,
    #[cfg(feature = "draco")]
    pub(crate) extensions: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE", expecting = "vertex attributes")]
pub(crate) struct VertexAttributes {
    pub(crate) position: Option<Uint>,
    pub(crate) joints_0: Option<Uint>,
    pub(crate) weights_0: Option<Uint>,
    pub(crate) joints_1: Option<Uint>,
    pub(crate) weights_1: Option<Uint>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an accessor")]
pub(crate) struct Accessor {
    pub(crate) buffer_view: Option<Uint>,
    pub(crate) byte_offset: Uint,
    pub(crate) component_type: Uint,
    pub(crate) normalized: bool,
    pub(crate) count: Uint,
    #[serde(rename = "type")]
    pub(crate) shape: String,
    /// JavaScript writes an infinite bound as `null`.
    pub(crate) min: Option<Vec<Option<f32>>>,
    pub(crate) max: Option<Vec<Option<f32>>>,
    pub(crate) sparse: Option<Box<Sparse>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a sparse accessor")]
pub(crate) struct Sparse {
    pub(crate) count: Uint,
    pub(crate) indices: SparseArray,
    pub(crate) values: SparseArray,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "part of a sparse accessor")]
pub(crate) struct SparseArray {
    pub(crate) buffer_view: Uint,
    pub(crate) byte_offset: Uint,
    pub(crate) component_type: Uint,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a buffer view")]
pub(crate) struct BufferView {
    pub(crate) buffer: Uint,
    pub(crate) byte_offset: Uint,
    pub(crate) byte_length: Uint,
    pub(crate) byte_stride: Option<Uint>,
    pub(crate) extensions: Option<ViewExtensions>,
}

impl BufferView {
    /// Where it lies in its buffer.
    pub(crate) fn range(&self) -> Range<u64> {
        self.byte_offset.0..self.byte_offset.0.saturating_add(self.byte_length.0)
    }

    pub(crate) fn meshopt(&self) -> Option<&RawValue> {
        self.extensions.as_ref()?.meshopt.as_deref()
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a buffer view's extensions")]
pub(crate) struct ViewExtensions {
    #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
    pub(crate) meshopt: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a buffer")]
pub(crate) struct BufferJson {
    pub(crate) uri: Option<String>,
    pub(crate) extras: Option<Box<RawValue>>,
}

/// What the Blender add-on says about a node, under `extras_meta`.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct NodeMeta<'a> {
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    pub size: Option<f32>,
    /// Whether the node instances a collection, whose ids then need be unique only below it.
    pub instance: bool,
    /// Whether the node only holds the part of its child's transform that glTF cannot give one node.
    pub shear: bool,
    /// A mesh that no node draws, of all that this node's collection shows.
    pub(crate) mesh: Option<Uint>,
    /// For a key of the node's overrides, the ids on the way to the object that it means.
    #[serde(borrow)]
    pub targets: BTreeMap<String, Vec<&'a RawValue>>,
}

/// What it says about a mesh, an image or another asset.
#[derive(Deserialize)]
pub(crate) struct AssetMeta<'a> {
    pub(crate) hash: &'a str,
}

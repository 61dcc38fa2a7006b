//! The small parts of glTF that the loader reads, as serde sees them. The rest is skipped.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny};
use serde_json::value::RawValue;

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
pub(super) struct Asset {
    pub(super) version: Option<Box<RawValue>>,
    pub(super) min_version: Option<Box<RawValue>>,
    pub(super) generator: Option<String>,
    pub(super) extras: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a scene")]
pub(super) struct SceneJson<'a> {
    pub(super) name: Option<String>,
    pub(super) nodes: Option<Vec<Uint>>,
    #[serde(borrow)]
    pub(super) extras: Option<&'a RawValue>,
}

/// A material, a camera or a light.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a material, a camera or a light")]
pub(super) struct NamedExtras<'a> {
    pub(super) name: Option<String>,
    #[serde(borrow)]
    pub(super) extras: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
pub(super) struct RootExtensions<'a> {
    #[serde(borrow, rename = "KHR_lights_punctual")]
    pub(super) lights: Option<Lights<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Lights<'a> {
    #[serde(borrow)]
    pub(super) lights: Vec<NamedExtras<'a>>,
}

#[derive(Default, Deserialize)]
pub(super) struct NodeExtensions {
    #[serde(rename = "KHR_lights_punctual")]
    pub(super) light: Option<NodeLight>,
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub(super) gpu_instancing: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct NodeLight {
    pub(super) light: Uint,
}

/// Reads a part of a file that a level can do without. If it is malformed, it counts as absent.
pub(super) fn lenient<'a, T: Default + Deserialize<'a>>(json: &'a RawValue) -> T {
    serde_json::from_str(json.get()).unwrap_or_default()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a skin")]
pub(super) struct Skin {
    pub(super) joints: Vec<Uint>,
    pub(super) inverse_bind_matrices: Option<Uint>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mesh")]
pub(super) struct MeshJson<'a> {
    pub(super) name: Option<String>,
    pub(super) primitives: Vec<Primitive>,
    pub(super) weights: Option<Vec<f32>>,
    #[serde(borrow)]
    pub(super) extras: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mesh primitive")]
pub struct Primitive {
    pub(super) attributes: Attributes,
    pub(super) indices: Option<Uint>,
    pub material: Option<Uint>,
    pub(super) mode: Option<Uint>,
    pub(super) targets: Option<Vec<Attributes>>,
    #[cfg(feature = "draco")]
    pub(super) extensions: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE", expecting = "vertex attributes")]
pub(super) struct Attributes {
    pub(super) position: Option<Uint>,
    pub(super) joints_0: Option<Uint>,
    pub(super) weights_0: Option<Uint>,
    pub(super) joints_1: Option<Uint>,
    pub(super) weights_1: Option<Uint>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an accessor")]
pub(super) struct Accessor {
    pub(super) buffer_view: Option<Uint>,
    pub(super) byte_offset: Uint,
    pub(super) component_type: Uint,
    pub(super) normalized: bool,
    pub(super) count: Uint,
    #[serde(rename = "type")]
    pub(super) shape: String,
    /// JavaScript writes an infinite bound as `null`.
    pub(super) min: Option<Vec<Option<f32>>>,
    pub(super) max: Option<Vec<Option<f32>>>,
    pub(super) sparse: Option<Box<Sparse>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a sparse accessor")]
pub(super) struct Sparse {
    pub(super) count: Uint,
    pub(super) indices: SparsePart,
    pub(super) values: SparsePart,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "part of a sparse accessor")]
pub(super) struct SparsePart {
    pub(super) buffer_view: Uint,
    pub(super) byte_offset: Uint,
    pub(super) component_type: Uint,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a buffer view")]
pub(super) struct View {
    pub(super) buffer: Uint,
    pub(super) byte_offset: Uint,
    pub(super) byte_length: Uint,
    pub(super) byte_stride: Option<Uint>,
    pub(super) extensions: Option<ViewExtensions>,
}

impl View {
    pub(super) fn meshopt(&self) -> Option<&RawValue> {
        self.extensions.as_ref()?.meshopt.as_deref()
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a buffer view's extensions")]
pub(super) struct ViewExtensions {
    #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
    pub(super) meshopt: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a buffer")]
pub(super) struct BufferJson {
    pub(super) uri: Option<String>,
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
    /// A mesh that no node draws, of all that this node's collection shows.
    pub(super) mesh: Option<Uint>,
    /// For a key of the node's overrides, the ids on the way to the object that it means.
    #[serde(borrow)]
    pub targets: BTreeMap<String, Vec<&'a RawValue>>,
}

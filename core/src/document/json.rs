//! The small parts of glTF that the loader reads, as serde sees them. The rest is skipped.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny};
use serde_json::value::RawValue;

/// An index, a count or an offset. JSON has one kind of number, so `3.0` is `3`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Whole(pub(crate) u64);

impl Whole {
    /// One too large for `usize` stays too large for any list.
    pub(crate) fn index(self) -> usize {
        usize::try_from(self.0).unwrap_or(usize::MAX)
    }
}

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Whole;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a whole number from 0")
            }

            fn visit_u64<E>(self, value: u64) -> Result<Whole, E> {
                Ok(Whole(value))
            }

            fn visit_f64<E: de::Error>(self, value: f64) -> Result<Whole, E> {
                if value >= 0.0 && value.fract() == 0.0 {
                    Ok(Whole(value as u64))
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
pub(crate) struct Str<'a>(#[serde(borrow)] pub(crate) Cow<'a, str>);

#[derive(Default, Deserialize)]
#[serde(default, expecting = "the asset's description")]
pub(super) struct Asset {
    pub(super) version: Option<Box<RawValue>>,
    pub(super) generator: Option<String>,
    pub(super) extras: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a scene")]
pub(super) struct Scene<'a> {
    pub(super) name: Option<String>,
    pub(super) nodes: Option<Vec<Whole>>,
    #[serde(borrow)]
    pub(super) extras: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a material")]
pub(super) struct Material<'a> {
    pub(super) name: Option<String>,
    #[serde(borrow)]
    pub(super) extras: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mesh")]
pub(super) struct Mesh<'a> {
    pub(super) name: Option<String>,
    pub(super) primitives: Vec<Primitive>,
    #[serde(borrow)]
    pub(super) extras: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mesh primitive")]
pub(crate) struct Primitive {
    pub(super) attributes: Attributes,
    pub(super) indices: Option<Whole>,
    pub(crate) material: Option<Whole>,
    pub(super) mode: Option<Whole>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "vertex attributes")]
pub(super) struct Attributes {
    #[serde(rename = "POSITION")]
    pub(super) position: Option<Whole>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an accessor")]
pub(super) struct Accessor {
    pub(super) buffer_view: Option<Whole>,
    pub(super) byte_offset: Whole,
    pub(super) component_type: Whole,
    pub(super) normalized: bool,
    pub(super) count: Whole,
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
    pub(super) count: Whole,
    pub(super) indices: SparsePart,
    pub(super) values: SparsePart,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "part of a sparse accessor")]
pub(super) struct SparsePart {
    pub(super) buffer_view: Whole,
    pub(super) byte_offset: Whole,
    pub(super) component_type: Whole,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a buffer view")]
pub(super) struct View {
    pub(super) buffer: Whole,
    pub(super) byte_offset: Whole,
    pub(super) byte_length: Whole,
    pub(super) byte_stride: Option<Whole>,
    pub(super) extensions: Option<ViewExtensions>,
}

#[derive(Deserialize)]
#[serde(expecting = "a buffer view's extensions")]
pub(super) struct ViewExtensions {
    #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
    pub(super) meshopt: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(expecting = "a buffer")]
pub(super) struct Buffer {
    pub(super) uri: Option<String>,
}

/// What the Blender add-on says about a node, under `extras_meta`.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table")]
pub(crate) struct NodeMeta<'a> {
    #[serde(borrow)]
    pub(crate) id: Option<&'a RawValue>,
    pub(crate) size: Option<f32>,
    /// Whether the node instances a collection, whose ids then need be unique only below it.
    pub(crate) instance: bool,
}

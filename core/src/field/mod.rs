//! Field types that mean something to the loader and to Blender.

mod links;
mod reference;

use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer, ser};
use serde_json::{Map, Value};

pub(crate) use links::{Entered, Links};
pub(crate) use reference::Referent;
pub use reference::{NodeKey, NodeRef, WithoutKeys};

use crate::diagnostic::Problem;
use crate::source::path;

/// A file under the asset root. In Blender it gets a file picker.
///
/// A level spells it relative to itself. Once loaded it is relative to the asset root, with `/`
/// between folders and the letter case that the file really has. A missing file is a warning,
/// unless the component instantiates it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetPath(Arc<str>);

impl AssetPath {
    /// The path from the asset root.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Resolves a path that was typed in this file, as an `AssetPath` field is in a level.
    pub fn resolve(&self, typed: &str) -> Result<Self, Problem> {
        Ok(Self(path::resolve_typed(self.as_str(), typed)?.into()))
    }
}

/// Takes a path relative to the asset root.
impl From<&str> for AssetPath {
    fn from(path: &str) -> Self {
        Self(path.into())
    }
}

impl Serialize for AssetPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for AssetPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = AssetPath;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the path of a file")
            }

            fn visit_str<E>(self, path: &str) -> Result<AssetPath, E> {
                Ok(Links::meet(path).unwrap_or_else(|| path.into()))
            }
        }

        deserializer.deserialize_string(Visitor)
    }
}

impl AsRef<std::path::Path> for AssetPath {
    fn as_ref(&self) -> &std::path::Path {
        self.as_str().as_ref()
    }
}

impl fmt::Display for AssetPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A colour in linear light. In Blender it gets a colour picker; without an alpha it is opaque.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 4]", into = "[f32; 4]")]
pub struct Color {
    /// Red. Above 1 is brighter than white.
    pub r: f32,
    /// Green.
    pub g: f32,
    /// Blue.
    pub b: f32,
    /// Opacity, from 0 to 1.
    pub a: f32,
}

impl Color {
    /// Opaque white, the default.
    pub const WHITE: Self = Self::rgb(1.0, 1.0, 1.0);

    /// An opaque colour.
    pub const fn rgb(r: f32, g: f32, b: f32) -> Self {
        Self { r, g, b, a: 1.0 }
    }
}

impl Default for Color {
    fn default() -> Self {
        Self::WHITE
    }
}

impl From<[f32; 4]> for Color {
    fn from([r, g, b, a]: [f32; 4]) -> Self {
        Self { r, g, b, a }
    }
}

impl From<Color> for [f32; 4] {
    fn from(Color { r, g, b, a }: Color) -> Self {
        [r, g, b, a]
    }
}

/// Properties to lay over those of the objects in an instantiated file.
///
/// It is a table from an object's name, or a path of names, to a table of properties:
/// `{"Pole": {"mass": 5}, "Socket/Bulb": {"sound": false}}`. See [`Instance`](crate::Instance).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// The table is kept as the file spells it, so that a mistake in it can be shown there.
    pub(crate) json: Option<Arc<str>>,
}

impl Overrides {
    /// Whether it overrides nothing.
    pub fn is_empty(&self) -> bool {
        self.json.is_none()
    }
}

impl Serialize for Overrides {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tables = serde_json::from_str::<Value>(self.json.as_deref().unwrap_or("{}"));
        tables.map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Overrides {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Overrides;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a table of overrides")
            }

            // The loader answers with the JSON text.
            fn visit_str<E>(self, json: &str) -> Result<Overrides, E> {
                let is_empty = json.bytes().all(|byte| b"{} \t\r\n".contains(&byte));
                Ok(Overrides { json: (!is_empty).then(|| json.into()) })
            }

            fn visit_map<A: de::MapAccess<'de>>(self, tables: A) -> Result<Overrides, A::Error> {
                let tables = Map::deserialize(de::value::MapAccessDeserializer::new(tables))?;
                self.visit_str(&Value::Object(tables).to_string())
            }
        }

        // Under a tag or `flatten`, serde gives the loader's text only to a type that takes anything.
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(Visitor)
        } else {
            deserializer.deserialize_map(Visitor)
        }
    }
}

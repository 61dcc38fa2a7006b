//! Field types that mean something to the loader and to Blender.

use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserializer, SeqAccess};
use serde::{Deserialize, Serialize, Serializer, ser};
use serde_json::{Map, Value};

/// A node's identity, which stays the same when its level is reloaded.
///
/// It comes from the chain of prefab holders and the id that the add-on gave the object, or else
/// from its path of names. It holds for one run of a program, so save names, not keys.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeKey(pub(crate) u64);

impl fmt::Debug for NodeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NodeKey({:016x})", self.0)
    }
}

/// A reference to another object. In Blender it gets an object picker.
///
/// The loader has checked that it means exactly one node, which
/// [`Level::resolve`](crate::Level::resolve) gives, after a reload too. It serialises as its name.
///
/// ```
/// # use gltf_components::{Loader, Memory, NodeRef, Registry, extras_component};
/// #[extras_component(key = "opens")]
/// #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// struct Opens(NodeRef);
///
/// let file = r#"{"asset": {"version": "2.0"},
///     "nodes": [{"name": "Switch", "extras": {"opens": "Door"}}, {"name": "Door"}]}"#;
/// let files = Memory::new().with("room.gltf", file);
/// let level = Loader::with_source(Registry::linked()?, files).load("room.gltf")?;
/// let (_, Opens(door)) = level.query::<Opens>().next().unwrap();
/// assert_eq!(level.resolve(door), level.find("Door"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeRef {
    name: Box<str>,
    pub(crate) key: Option<NodeKey>,
}

impl NodeRef {
    /// The name as the level spells it.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// A reference that no loader has seen, which resolves as [`Level::find`](crate::Level::find) does.
impl From<&str> for NodeRef {
    fn from(name: &str) -> Self {
        Self { name: name.into(), key: None }
    }
}

impl fmt::Display for NodeRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl Serialize for NodeRef {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name)
    }
}

impl<'de> Deserialize<'de> for NodeRef {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = NodeRef;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the name of an object")
            }

            fn visit_str<E>(self, name: &str) -> Result<NodeRef, E> {
                Ok(name.into())
            }

            // The loader answers with the name and the key that it resolved to.
            fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<NodeRef, A::Error> {
                let name =
                    pair.next_element()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
                Ok(NodeRef { name, key: pair.next_element()?.map(NodeKey) })
            }
        }

        deserializer.deserialize_str(Visitor)
    }
}

/// A file under the asset root. In Blender it gets a file picker.
///
/// A level spells it relative to itself. Once loaded it is relative to the asset root, with `/`
/// between folders and the letter case that the file really has. A missing file is a warning,
/// unless the component instantiates it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AssetPath(String);

impl AssetPath {
    /// The path from the asset root.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Takes a path relative to the asset root.
impl From<&str> for AssetPath {
    fn from(path: &str) -> Self {
        Self(path.to_owned())
    }
}

impl AsRef<std::path::Path> for AssetPath {
    fn as_ref(&self) -> &std::path::Path {
        self.0.as_ref()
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

        deserializer.deserialize_map(Visitor)
    }
}

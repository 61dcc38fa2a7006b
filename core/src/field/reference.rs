//! The identity of a node, references to nodes, and how both are saved.

use std::cell::Cell;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};

use super::links::Links;

/// A node's address. It stays the same through a reload, a restart and an edit of the level, on
/// every platform and in every release, so a saved game can hold it.
///
/// It comes from the chain of prefab holders and the id that the add-on gave the object, or else
/// from its path of names. It displays and serialises as 16 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeKey(pub(crate) u64);

impl NodeKey {
    fn parse(text: &str) -> Option<Self> {
        let is_key = text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        u64::from_str_radix(text, 16).ok().filter(|_| is_key).map(Self)
    }
}

impl fmt::Display for NodeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for NodeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NodeKey({self})")
    }
}

// It is text, since JSON's keys must be, and many readers would round a number of 64 bits.
impl Serialize for NodeKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_string())
    }
}

impl<'de> Deserialize<'de> for NodeKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let expected = &"the 16 hexadecimal digits of a node's key";
        Self::parse(&text)
            .ok_or_else(|| de::Error::invalid_value(de::Unexpected::Str(&text), expected))
    }
}

/// A reference to another object. In Blender it gets an object picker.
///
/// The loader has checked that it means exactly one node, which
/// [`Level::resolve`](crate::Level::resolve) gives, after a reload too.
///
/// It serialises as its name. If the name alone would not lead back to that node, the node's key
/// follows, as in `Door#9f3c0a17d2b84e65`. To outlast a rename as well, save it [`WithKeys`].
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
#[derive(Clone, Debug)]
pub struct NodeRef {
    name: Box<str>,
    pub(crate) key: Option<NodeKey>,
    /// Whether the name is taken to mean just one node of the level.
    pub(crate) is_unique: bool,
}

/// Ends the [exact form](NodeRef::exact) of a reference whose name is unique.
const UNIQUE: char = '=';

impl NodeRef {
    /// The name as the level spells it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A reference to the node with `key`. `is_unique` says whether `name` alone leads there too.
    pub(crate) fn resolved(name: &str, key: NodeKey, is_unique: bool) -> Self {
        // A name that ends like a key would be read back as one.
        let is_unique = is_unique && split(name).is_none();
        Self { name: name.into(), key: Some(key), is_unique }
    }

    /// Reads any form in which a reference is written.
    pub(crate) fn parse(text: &str) -> Self {
        match split(text) {
            Some((name, key, is_unique)) => Self { name: name.into(), key: Some(key), is_unique },
            None => Self { name: text.into(), key: None, is_unique: true },
        }
    }

    /// The text from which [`parse`](Self::parse) gives all of it back. The loader hands serde this.
    pub(crate) fn exact(&self) -> String {
        let mut text = self.with_key();
        text.extend((self.key.is_some() && self.is_unique).then_some(UNIQUE));
        text
    }

    /// The part of an [exact form](Self::exact) that other objects' names have no bearing on.
    pub(crate) fn identity(exact: &str) -> &str {
        exact.strip_suffix(UNIQUE).unwrap_or(exact)
    }

    fn with_key(&self) -> String {
        self.key.map_or_else(|| self.name.to_string(), |key| format!("{}#{key}", self.name))
    }
}

/// The name, the key and the mark of a unique name, if `text` has a key.
fn split(text: &str) -> Option<(&str, NodeKey, bool)> {
    let (name, key) = NodeRef::identity(text).rsplit_once('#')?;
    Some((name, NodeKey::parse(key)?, text.ends_with(UNIQUE)))
}

/// A reference that no loader has seen, which resolves as [`Level::find`](crate::Level::find) does.
impl From<&str> for NodeRef {
    fn from(name: &str) -> Self {
        Self { name: name.into(), key: None, is_unique: false }
    }
}

/// The value that gives this very reference to [`Loader::edit`](crate::Loader::edit).
impl From<NodeRef> for serde_json::Value {
    fn from(reference: NodeRef) -> Self {
        reference.with_key().into()
    }
}

impl PartialEq for NodeRef {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.key) == (&other.name, other.key)
    }
}

impl Eq for NodeRef {}

impl Hash for NodeRef {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.name, self.key).hash(hasher);
    }
}

impl fmt::Display for NodeRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl Serialize for NodeRef {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if WRITES_KEYS.get().unwrap_or(!self.is_unique) {
            serializer.serialize_str(&self.with_key())
        } else {
            serializer.serialize_str(&self.name)
        }
    }
}

impl<'de> Deserialize<'de> for NodeRef {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = NodeRef;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the name of an object")
            }

            fn visit_str<E>(self, text: &str) -> Result<NodeRef, E> {
                Ok(Links::meet(text).unwrap_or_else(|| NodeRef::parse(text)))
            }
        }

        deserializer.deserialize_str(Visitor)
    }
}

/// Serialises a value with the key of every [`NodeRef`] in it, as a saved game should.
///
/// Each reference then finds its node after that is renamed, and never finds another. Read the
/// value back as it is, with no wrapper.
///
/// ```
/// # fn save(game: &Vec<gltf_components::NodeRef>) -> serde_json::Result<String> {
/// serde_json::to_string(&gltf_components::WithKeys(game))
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct WithKeys<T>(pub T);

/// Serialises a value with only the name of every [`NodeRef`] in it, for people to read.
#[derive(Clone, Copy, Debug)]
pub struct WithoutKeys<T>(pub T);

impl<T: Serialize> Serialize for WithKeys<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let _restore = Restore(WRITES_KEYS.replace(Some(true)));
        self.0.serialize(serializer)
    }
}

impl<T: Serialize> Serialize for WithoutKeys<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let _restore = Restore(WRITES_KEYS.replace(Some(false)));
        self.0.serialize(serializer)
    }
}

thread_local! {
    /// What the innermost wrapper asks for. serde has no other way to tell a nested value.
    static WRITES_KEYS: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Puts [`WRITES_KEYS`] back, after a panic too.
struct Restore(Option<bool>);

impl Drop for Restore {
    fn drop(&mut self) {
        WRITES_KEYS.set(self.0);
    }
}

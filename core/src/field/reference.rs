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
/// [`Level::resolve`](crate::Level::resolve) gives, after a reload too. With
/// `#[extras(other_level)]` that node may be missing, and the reference then finds it by its name
/// [in whichever level has it](crate::SpawnedLevels::resolve).
///
/// It serialises as its name and its node's key, as in `Door#9f3c0a17d2b84e65`. So in a saved game
/// it finds that node after a rename, and never finds another.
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
    pub(crate) referent: Referent,
}

/// How a reference picks its node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Referent {
    Key(NodeKey),
    /// By a name that a file or a saved game has. If several nodes have it, any may be the wrong one.
    OnlyNamed,
    /// By a name that the program gave.
    FirstNamed,
}

impl NodeRef {
    /// The name as the level spells it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn key(&self) -> Option<NodeKey> {
        if let Referent::Key(key) = self.referent { Some(key) } else { None }
    }

    pub(crate) fn resolved(name: &str, key: NodeKey) -> Self {
        Self { name: name.into(), referent: Referent::Key(key) }
    }

    /// A reference to an object that has not been found yet.
    pub(crate) fn unresolved(name: &str) -> Self {
        Self { name: name.into(), referent: Referent::OnlyNamed }
    }

    /// The text from which [`parse`](Self::parse) gives it back. The loader hands serde this.
    pub(crate) fn saved(&self) -> String {
        self.key().map_or_else(|| self.name.to_string(), |key| format!("{}#{key}", self.name))
    }

    pub(crate) fn parse(text: &str) -> Self {
        let keyed = |(name, key)| Some(Self::resolved(name, NodeKey::parse(key)?));
        text.rsplit_once('#').and_then(keyed).unwrap_or_else(|| Self::unresolved(text))
    }
}

/// A reference that no loader has seen, which resolves as [`Level::find`](crate::Level::find) does.
impl From<&str> for NodeRef {
    fn from(name: &str) -> Self {
        Self { name: name.into(), referent: Referent::FirstNamed }
    }
}

impl From<&String> for NodeRef {
    fn from(name: &String) -> Self {
        name.as_str().into()
    }
}

impl From<&Self> for NodeRef {
    fn from(reference: &Self) -> Self {
        reference.clone()
    }
}

impl PartialEq for NodeRef {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.key()) == (&other.name, other.key())
    }
}

impl Eq for NodeRef {}

impl Hash for NodeRef {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.name, self.key()).hash(hasher);
    }
}

/// Displays as its name, or as its key if it has no name.
impl fmt::Display for NodeRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.key().filter(|_| self.name.is_empty()) {
            Some(key) => key.fmt(f),
            None => self.name.fmt(f),
        }
    }
}

impl Serialize for NodeRef {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if OMITS_KEYS.get() {
            serializer.serialize_str(&self.name)
        } else {
            serializer.serialize_str(&self.saved())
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

/// Serialises a value with only the name of every [`NodeRef`] in it, for people to read, or for
/// the `extras` of a file.
#[derive(Clone, Copy, Debug)]
pub struct WithoutKeys<T>(pub T);

impl<T: Serialize> Serialize for WithoutKeys<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let _restore = Restore(OMITS_KEYS.replace(true));
        self.0.serialize(serializer)
    }
}

thread_local! {
    /// Whether a [`WithoutKeys`] is being serialised. serde has no other way to tell a nested value.
    static OMITS_KEYS: Cell<bool> = const { Cell::new(false) };
}

/// Puts [`OMITS_KEYS`] back, after a panic too.
struct Restore(bool);

impl Drop for Restore {
    fn drop(&mut self) {
        OMITS_KEYS.set(self.0);
    }
}

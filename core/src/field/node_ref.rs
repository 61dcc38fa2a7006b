use std::fmt;

use serde::de::{self, Deserializer, SeqAccess};
use serde::{Deserialize, Serialize, Serializer};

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

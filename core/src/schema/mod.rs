//! What a component's properties look like: the one source for defaults, validation, Blender's
//! panels and the conformance kit. The macros fill it in.

pub(crate) mod authored;
mod compatibility;
pub(crate) mod describe;
mod manifest;
pub(crate) mod property;
pub(crate) mod spelling;
mod types;
mod validate;

use serde::{Deserialize, Serialize};

pub use manifest::{Manifest, ManifestError};
pub(crate) use property::{ExtrasComponent, Property};
pub(crate) use types::{Absence, Named};
pub use types::{Field, Float, Integer, Recursion, Type, Variant};

/// Everything that can be said about a component without building one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ComponentSchema {
    /// The key of `extras` that it answers to.
    pub key: String,
    /// Former keys, which still load.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The Rust type, with its module path.
    pub type_name: String,
    /// Its doc comment.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// Where its fields stand.
    pub layout: Layout,
    /// What it reads.
    #[serde(rename = "type")]
    pub ty: Type,
}

/// How a component's properties stand in a node's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layout {
    /// One value under the key: `{"checkpoint": {"order": 1}}`.
    Value,
    /// A boolean under the key, and the fields beside it: `{"boost": true, "boost_speed": 25}`.
    Flag,
    /// Fields side by side, of which the key is one: `{"prefab": "a.glb", "prefab_overrides": {}}`.
    Siblings,
}

impl ComponentSchema {
    /// The fields that stand directly in a node's table. The value layout has none.
    pub fn sibling_fields(&self) -> &[Field] {
        match (self.layout, &self.ty) {
            (Layout::Flag | Layout::Siblings, Type::Struct { fields, .. }) => fields,
            _ => &[],
        }
    }

    /// The property to blame for a problem that names one of the fields, or none.
    pub(crate) fn blamed(&self, field: Option<String>) -> String {
        let Some(field) = field else { return self.key.clone() };
        let name = field.split(['.', '[']).next().unwrap_or_default();
        let is_nested = self.layout == Layout::Value && name != self.key;
        if is_nested { format!("{}.{field}", self.key) } else { field }
    }
}

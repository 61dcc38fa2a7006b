//! The description of a component as a whole. `types.rs` has that of its fields.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::figure::Figure;
use super::rules::OwnerKind;
use super::spelling::{self, Named, first_key};
use super::types::{Absence, Field, Type, is_false};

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
    /// The name of one of Blender's icons, such as `SPEAKER`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub icon: Option<String>,
    /// The colour of its icon and figures in the viewport, as `#rrggbb`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    /// What the viewport draws for its value as a whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draw: Option<Figure>,
    /// The value that a newtype starts with in Blender, and that `true` under its key stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// The keys of the components that its owner must have too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<String>,
    /// What it can be on. With none listed, it can be on anything.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub on: Vec<OwnerKind>,
    /// Whether a `try_from` in it may refuse a value that the schema allows.
    #[serde(default, skip_serializing_if = "is_false")]
    pub fallible: bool,
    #[serde(skip)]
    pub(crate) absence: Absence,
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

    /// Whether it can be on this kind of owner.
    pub(crate) fn can_be_on(&self, kind: OwnerKind) -> bool {
        self.on.is_empty() || self.on.contains(&kind)
    }

    /// The property to blame for a problem that names one of the fields, or none.
    pub(crate) fn blamed_key(&self, field: Option<String>) -> String {
        let Some(field) = field else { return self.key.clone() };
        let is_nested = self.layout == Layout::Value && first_key(&field) != self.key;
        if is_nested { spelling::join(&self.key, &field) } else { field }
    }
}

impl Named for ComponentSchema {
    fn name(&self) -> &str {
        &self.key
    }

    fn aliases(&self) -> &[String] {
        &self.aliases
    }
}

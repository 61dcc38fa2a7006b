//! Writing a schema by hand, for [`Registry::add_schema`](crate::Registry::add_schema).

use super::component::{ComponentSchema, Layout};
use super::describe;
use super::types::{Absence, Field, Type, Variant};

impl ComponentSchema {
    /// A component that reads one value under `key`. Its type name is the key until you set one.
    pub fn new(key: impl Into<String>, ty: Type) -> Self {
        let key = key.into();
        describe::component(&key, &key, &[], "", Layout::Value, ty)
    }

    /// Has the loader fill in every default, since no `Deserialize` may know them.
    pub(crate) fn supply_defaults(&mut self) {
        self.absence = Absence::of(self.default.as_ref());
        self.ty.supply_defaults();
    }
}

impl Field {
    /// A field with no default, aliases or description.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        describe::field(&name.into(), &[], "", ty, describe::Default::None)
    }

    /// Gives it a default, spelt as an artist would write it.
    #[must_use]
    pub fn with_default(self, default: impl Into<serde_json::Value>) -> Self {
        Self { default: Some(default.into()), ..self }
    }
}

impl Variant {
    /// A variant with no aliases or description. A level can spell it as its name or its `number`.
    pub fn new(name: impl Into<String>, number: i64, data: Option<Type>) -> Self {
        Self { name: name.into(), aliases: Vec::new(), description: String::new(), number, data }
    }
}

/// The types that hold others. Get the rest from Rust types, as in `<f32 as Property>::schema()`.
impl Type {
    /// Named fields. An unknown one gets a warning.
    pub fn structure(fields: impl IntoIterator<Item = Field>) -> Self {
        Self::Struct { fields: fields.into_iter().collect(), strict: false }
    }

    /// One of several variants.
    pub fn enumeration(variants: impl IntoIterator<Item = Variant>) -> Self {
        Self::Enum { variants: variants.into_iter().collect(), tag: None, content: None }
    }

    /// An `item` or `null`.
    pub fn optional(item: Self) -> Self {
        Self::Optional { item: item.into() }
    }

    /// Any number of values.
    pub fn list(item: Self) -> Self {
        Self::List { item: item.into(), unique: false, bits: false }
    }

    /// Exactly `length` values.
    pub fn array(item: Self, length: usize) -> Self {
        Self::Array { item: item.into(), length, range: false }
    }

    /// A fixed list of values of different types.
    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple { items: items.into_iter().collect() }
    }

    /// Values under names.
    pub fn map(item: Self) -> Self {
        Self::Map { item: item.into(), key: None }
    }

    fn supply_defaults(&mut self) {
        // No arm is a wildcard, so that a new kind of container cannot be forgotten.
        match self {
            Self::Struct { fields, .. } => {
                for field in fields {
                    if !matches!(field.absence, Absence::NotFinite) {
                        field.absence = Absence::of(field.default.as_ref());
                    }
                    field.ty.supply_defaults();
                }
            }
            Self::Enum { variants, .. } => {
                variants.iter_mut().flat_map(|it| &mut it.data).for_each(Self::supply_defaults);
            }
            Self::Tuple { items } => items.iter_mut().for_each(Self::supply_defaults),
            Self::Optional { item }
            | Self::List { item, .. }
            | Self::Array { item, .. }
            | Self::Map { item, .. } => item.supply_defaults(),
            Self::Bool
            | Self::Integer(_)
            | Self::Float(_)
            | Self::Text
            | Self::Vector { .. }
            | Self::Quaternion { .. }
            | Self::Color { .. }
            | Self::Node { .. }
            | Self::Asset { .. }
            | Self::Marker
            | Self::Overrides
            | Self::Opaque
            | Self::Recursive(_) => {}
        }
    }
}

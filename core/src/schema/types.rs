//! The description of a component and of its fields.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::figure::Figure;
use super::spelling::{Named, first_key};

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
    pub(crate) fn blamed_key(&self, field: Option<String>) -> String {
        let Some(field) = field else { return self.key.clone() };
        let is_nested = self.layout == Layout::Value && first_key(&field) != self.key;
        if is_nested { format!("{}.{field}", self.key) } else { field }
    }
}

/// The shape of a property's value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Type {
    /// True or false.
    Bool,
    /// A whole number.
    Integer(Integer),
    /// A finite number.
    Float(Float),
    /// A string.
    Text,
    /// A list of numbers, or `{x, y, z}`.
    #[non_exhaustive]
    Vector {
        /// How many numbers.
        size: usize,
        /// What each is, as authored.
        #[serde(flatten)]
        number: Float,
        /// Whether it is authored with Z up, and converted on loading.
        #[serde(default, skip_serializing_if = "is_false")]
        blender_axes: bool,
    },
    /// A rotation as `x, y, z, w`.
    #[non_exhaustive]
    Quaternion {
        /// Whether it is authored as Blender's `w, x, y, z` with Z up, and converted on loading.
        #[serde(default, skip_serializing_if = "is_false")]
        blender_axes: bool,
    },
    /// A [`Color`](crate::Color).
    Color,
    /// A [`NodeRef`](crate::NodeRef).
    Node,
    /// An [`AssetPath`](crate::AssetPath).
    Asset,
    /// A value or `null`.
    #[non_exhaustive]
    Optional {
        /// The value.
        item: Box<Type>,
    },
    /// Any number of values.
    #[non_exhaustive]
    List {
        /// Each value.
        item: Box<Type>,
    },
    /// A fixed number of values.
    #[non_exhaustive]
    Array {
        /// Each value.
        item: Box<Type>,
        /// How many.
        length: usize,
    },
    /// A fixed list of values of different types.
    #[non_exhaustive]
    Tuple {
        /// The values.
        items: Vec<Type>,
    },
    /// Values under names, which are taken exactly.
    #[non_exhaustive]
    Map {
        /// Each value.
        item: Box<Type>,
    },
    /// Named fields.
    #[non_exhaustive]
    Struct {
        /// In the order of declaration.
        fields: Vec<Field>,
        /// Whether an unknown field is an error, not a warning.
        #[serde(default, skip_serializing_if = "is_false")]
        strict: bool,
    },
    /// One of several variants.
    #[non_exhaustive]
    Enum {
        /// In the order of declaration.
        variants: Vec<Variant>,
    },
    /// No data: `true` or `{}`.
    Marker,
    /// [`Overrides`](crate::Overrides).
    Overrides,
    /// JSON that goes to serde as it stands.
    Opaque,
    /// A type inside itself.
    Recursive(Recursion),
}

/// The range and unit of a whole number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Integer {
    /// The least value allowed.
    #[serde(deserialize_with = "wide")]
    pub min: i128,
    /// The greatest value allowed.
    #[serde(deserialize_with = "wide")]
    pub max: i128,
    /// Shown beside the value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

/// The range and unit of a number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Float {
    /// The least value allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    /// The greatest value allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    /// Shown beside the value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// Whether it is an `f64`, not an `f32`.
    #[serde(default, skip_serializing_if = "is_false")]
    pub double: bool,
}

/// A named part of a struct.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Field {
    /// Its key, after serde's renaming.
    pub name: String,
    /// Former names, which still load.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// Its doc comment.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// What it holds.
    #[serde(rename = "type")]
    pub ty: Type,
    /// Its value when absent, as it would be authored. With none it is required, unless optional.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// What the viewport draws for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draw: Option<Figure>,
    #[serde(skip)]
    pub(crate) absence: Absence,
}

impl Field {
    /// What the field is when a level leaves it out, or `None` if it is required.
    pub(crate) fn when_absent(&self) -> Option<&Value> {
        self.default.as_ref().or(matches!(self.ty, Type::Optional { .. }).then_some(&Value::Null))
    }
}

/// What the loader does about a field that is not there.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Absence {
    #[default]
    NoDefault,
    /// serde knows the default.
    LeftToSerde,
    /// The loader reads this JSON in its place.
    Read(String),
}

/// One choice of an enum.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Variant {
    /// Its name, after serde's renaming.
    pub name: String,
    /// Former names, which still load.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// Its doc comment.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// Its discriminant.
    pub number: i64,
    /// What it carries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Type>,
}

impl Type {
    /// The types directly inside this one.
    pub(crate) fn parts(&self) -> Vec<&Type> {
        match self {
            Self::Optional { item }
            | Self::List { item }
            | Self::Array { item, .. }
            | Self::Map { item } => vec![item],
            Self::Tuple { items } => items.iter().collect(),
            Self::Struct { fields, .. } => fields.iter().map(|field| &field.ty).collect(),
            Self::Enum { variants } => variants.iter().flat_map(|variant| &variant.data).collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn holds_references(&self) -> bool {
        matches!(self, Self::Node) || self.parts().into_iter().any(Self::holds_references)
    }
}

macro_rules! named {
    ($($type:ty: $name:ident),*) => {$(
        impl Named for $type {
            fn name(&self) -> &str {
                &self.$name
            }

            fn aliases(&self) -> &[String] {
                &self.aliases
            }
        }
    )*};
}

named!(Field: name, Variant: name, ComponentSchema: key);

/// The place where a type holds itself, unrolled only as deep as values go.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recursion {
    name: String,
    #[serde(skip)]
    describe: Option<fn() -> Type>,
    #[serde(skip)]
    unrolled: OnceLock<Box<Type>>,
}

impl Recursion {
    fn new(name: &str, describe: fn() -> Type) -> Self {
        Self { name: name.to_owned(), describe: Some(describe), unrolled: OnceLock::new() }
    }

    /// The type. One read from a manifest is [`Type::Opaque`].
    pub fn get(&self) -> &Type {
        self.unrolled.get_or_init(|| Box::new(self.describe.map_or(Type::Opaque, |f| f())))
    }

    /// The type, even while it is being described. It has no defaults, since a default can hold
    /// the type again, without end.
    pub(super) fn without_defaults(&self) -> Type {
        self.describe.map_or(Type::Opaque, without_defaults)
    }
}

impl PartialEq for Recursion {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Recursion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

thread_local! {
    /// The names of the types that are being described, outermost first.
    static BEING_DESCRIBED: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
    /// Whether fields are being described without their defaults.
    pub(super) static SKIPS_DEFAULTS: Cell<bool> = const { Cell::new(false) };
}

fn without_defaults(schema: fn() -> Type) -> Type {
    let (open, skipped) = (BEING_DESCRIBED.take(), SKIPS_DEFAULTS.replace(true));
    let ty = schema();
    BEING_DESCRIBED.set(open);
    SKIPS_DEFAULTS.set(skipped);
    ty
}

/// Calls `describe`, unless the type called `name` is already being described further out.
pub(super) fn describe_once(
    name: &'static str,
    schema: fn() -> Type,
    describe: fn() -> Type,
) -> Type {
    struct Close;
    impl Drop for Close {
        fn drop(&mut self) {
            BEING_DESCRIBED.with_borrow_mut(Vec::pop);
        }
    }

    if BEING_DESCRIBED.with_borrow(|open| open.contains(&name)) {
        return Type::Recursive(Recursion::new(name, schema));
    }
    BEING_DESCRIBED.with_borrow_mut(|open| open.push(name));
    let _close = Close;
    describe()
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// serde cannot buffer an `i128`, as it must under a tag.
fn wide<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<i128, D::Error> {
    let number = serde_json::Number::deserialize(deserializer)?;
    let whole = number.as_i64().map(i128::from).or(number.as_u64().map(i128::from));
    whole.ok_or_else(|| serde::de::Error::custom(format!("{number} is not a whole number")))
}

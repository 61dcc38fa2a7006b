//! The description of the values that a component reads.

use std::fmt;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::figure::Figure;
use super::rules::{Channels, Condition};
use super::slider::Slider;
use super::spelling::{self, Named};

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
    #[non_exhaustive]
    Color {
        /// The form in which serde reads it, if that is not a list. A level spells all alike.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        channels: Option<Channels>,
    },
    /// A [`NodeRef`](crate::NodeRef).
    #[non_exhaustive]
    Node {
        /// The key of a component that its object must have.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        target: Option<String>,
        /// Whether its object may be in another level, and so need not be there at the load.
        #[serde(default, skip_serializing_if = "is_false")]
        other_level: bool,
    },
    /// An [`AssetPath`](crate::AssetPath).
    #[non_exhaustive]
    Asset {
        /// If there are any, the path ends with one. They are in lower case, with no dot in front.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        extensions: Vec<String>,
    },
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
        /// Whether it is a set. A set of variants without data is a set of flags.
        #[serde(default, skip_serializing_if = "is_false")]
        unique: bool,
        /// Whether it is a `bitflags!` type, whose variants have their bits as their numbers.
        #[serde(default, skip_serializing_if = "is_false")]
        bits: bool,
    },
    /// A fixed number of values.
    #[non_exhaustive]
    Array {
        /// Each value.
        item: Box<Type>,
        /// How many.
        length: usize,
        /// Whether it is the start and the end of a range.
        #[serde(default, skip_serializing_if = "is_false")]
        range: bool,
    },
    /// A fixed list of values of different types.
    #[non_exhaustive]
    Tuple {
        /// The values.
        items: Vec<Type>,
    },
    /// Values under keys.
    #[non_exhaustive]
    Map {
        /// Each value.
        item: Box<Type>,
        /// A whole number or an enum. With none, the keys are text, and are taken exactly.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        key: Option<Box<Type>>,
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
        /// The key that names the variant, as in `serde(tag)`. The data stands beside it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tag: Option<String>,
        /// The key of the data, as in `serde(content)`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        content: Option<String>,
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
    /// Whether zero is left out of the range.
    #[serde(default, skip_serializing_if = "is_false")]
    pub nonzero: bool,
    /// How Blender drags it.
    #[serde(flatten)]
    pub slider: Slider,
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
    /// Whether it is the seconds of a `Duration`.
    #[serde(default, skip_serializing_if = "is_false")]
    pub duration: bool,
    /// How Blender drags it.
    #[serde(flatten)]
    pub slider: Slider,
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
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "even_null")]
    pub default: Option<Value>,
    /// What the viewport draws for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draw: Option<Figure>,
    /// When Blender shows it. With no condition, it always does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown_if: Option<Condition>,
    /// The heading that Blender shows it under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Whether Blender keeps it folded away until the artist asks for it.
    #[serde(default, skip_serializing_if = "is_false")]
    pub advanced: bool,
    /// What its text is the name of, such as `mesh`. Blender then offers a list of those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pick: Option<String>,
    /// Whether its members stand among the other fields, as in `serde(flatten)`. Its name then has
    /// `*` in front. The fields of a flattened struct are simply listed in its place.
    #[serde(default, skip_serializing_if = "is_false")]
    pub flatten: bool,
    #[serde(skip)]
    pub(crate) absence: Absence,
}

impl Field {
    /// What the field is when a level leaves it out, or `None` if it is required.
    pub(crate) fn when_absent(&self) -> Option<&Value> {
        self.default.as_ref().or(matches!(self.ty, Type::Optional { .. }).then_some(&Value::Null))
    }
}

/// What the loader does about a field that is not there, or a newtype that is only `true`.
#[derive(Clone, Debug, Default)]
pub(crate) enum Absence {
    #[default]
    NoDefault,
    /// serde knows the default.
    LeftToSerde,
    /// The loader reads this JSON in its place.
    Read(String),
    /// JSON cannot hold the default, so the registry refuses the component.
    NotFinite,
}

impl Absence {
    /// The loader is to supply this default, if there is one.
    pub(super) fn of(default: Option<&Value>) -> Self {
        default.map_or(Self::NoDefault, |default| Self::Read(default.to_string()))
    }
}

/// Who supplies a default is no part of a field's meaning, and a manifest does not say.
impl PartialEq for Absence {
    fn eq(&self, _: &Self) -> bool {
        true
    }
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
    /// The variants, if it is an enum.
    pub(crate) fn variants(&self) -> &[Variant] {
        if let Self::Enum { variants, .. } = self { variants } else { &[] }
    }

    /// Whether this type reads `key` when its members stand in another's table.
    pub(crate) fn reads_key(&self, key: &str) -> bool {
        let is_key = |name: &String| spelling::find(&[name.as_str()], key).is_some();
        match self {
            Self::Struct { fields, .. } => {
                spelling::find(fields, key).is_some() || flattened_reader(fields, key).is_some()
            }
            Self::Enum { tag: Some(tag), content: Some(content), .. } => {
                is_key(tag) || is_key(content)
            }
            Self::Enum { tag: Some(tag), .. } => {
                is_key(tag) || self.parts().into_iter().any(|data| data.reads_key(key))
            }
            Self::Enum { variants, .. } => spelling::find(variants, key).is_some(),
            Self::Optional { item } => item.reads_key(key),
            Self::Map { .. } => true,
            _ => false,
        }
    }

    /// The types directly inside this one.
    pub(crate) fn parts(&self) -> Vec<&Type> {
        match self {
            Self::Optional { item }
            | Self::List { item, .. }
            | Self::Array { item, .. }
            | Self::Map { item, .. } => vec![item],
            Self::Tuple { items } => items.iter().collect(),
            Self::Struct { fields, .. } => fields.iter().map(|field| &field.ty).collect(),
            Self::Enum { variants, .. } => {
                variants.iter().flat_map(|variant| &variant.data).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn holds_references(&self) -> bool {
        matches!(self, Self::Node { .. }) || self.parts().into_iter().any(Self::holds_references)
    }

    pub(crate) fn holds_opaque(&self) -> bool {
        matches!(self, Self::Opaque) || self.parts().into_iter().any(Self::holds_opaque)
    }
}

/// The position of the flattened field that `key` is for, unless it is for an ordinary one.
pub(crate) fn flattened_reader(fields: &[Field], key: &str) -> Option<usize> {
    if let Some(named) = spelling::find(fields, key) {
        return fields[named].flatten.then_some(named);
    }
    // A map takes only what no other field reads. Only a map reads the empty key, so it comes last.
    let readers =
        (0..fields.len()).filter(|&at| fields[at].flatten && fields[at].ty.reads_key(key));
    readers.min_by_key(|&at| fields[at].ty.reads_key(""))
}

macro_rules! named {
    ($($type:ty),*) => {$(
        impl Named for $type {
            fn name(&self) -> &str {
                &self.name
            }

            fn aliases(&self) -> &[String] {
                &self.aliases
            }
        }
    )*};
}

named!(Field, Variant);

/// The place where a type holds itself, unrolled only as deep as values go.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recursion {
    name: String,
    #[serde(skip)]
    pub(super) describe: Option<fn() -> Type>,
    #[serde(skip)]
    unrolled: OnceLock<Box<Type>>,
}

impl Recursion {
    pub(super) fn new(name: &str, describe: fn() -> Type) -> Self {
        Self { name: name.to_owned(), describe: Some(describe), unrolled: OnceLock::new() }
    }

    /// The type. One read from a manifest is [`Type::Opaque`].
    pub fn get(&self) -> &Type {
        self.unrolled.get_or_init(|| Box::new(self.describe.map_or(Type::Opaque, |f| f())))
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

pub(super) fn is_false(flag: &bool) -> bool {
    !flag
}

/// Reads `null` as a value that is there.
fn even_null<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// serde cannot buffer an `i128`, as it must under a tag.
fn wide<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<i128, D::Error> {
    let number = serde_json::Number::deserialize(deserializer)?;
    let whole = number.as_i64().map(i128::from).or(number.as_u64().map(i128::from));
    whole.ok_or_else(|| serde::de::Error::custom(format!("{number} is not a whole number")))
}

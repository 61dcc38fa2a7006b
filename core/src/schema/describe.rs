//! What the macros' expansions call to build a schema. Not public API.
#![allow(missing_docs)]

use std::any::type_name;

use serde_json::Value;

use super::authored::{any_leaf, authored};
use super::figure::Figure;
use super::property::Property;
use super::types::{
    Absence, ComponentSchema, Field, Float, Layout, SKIPS_DEFAULTS, Type, Variant, describe_once,
};

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take `min`, `max` or `unit`",
    label = "not a number that the loader knows",
    note = "they apply to numbers of up to 64 bits and to vectors, and to options, lists and maps of those"
)]
pub trait Numeric: Property {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take `blender_axes`",
    label = "not a direction, a position or a rotation",
    note = "it applies to `Vec3`, `[f32; 3]` and `Quat`, and to options, lists and maps of those"
)]
pub trait Spatial: Property {}

#[diagnostic::on_unimplemented(
    message = "the default of a `{Self}` cannot be text",
    label = "write a Rust expression here, without the quotes"
)]
pub trait FromText {
    fn from_text(text: &'static str) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: From<&'static str>> FromText for T {
    fn from_text(text: &'static str) -> Self {
        text.into()
    }
}

/// Stands in for a field marked `#[extras(opaque)]`.
pub struct Opaque;

impl Property for Opaque {
    fn schema() -> Type {
        Type::Opaque
    }
}

pub enum Default {
    None,
    /// Only the schema knows this default, so the loader must supply it.
    Extras(serde_json::Result<Value>),
    Serde(serde_json::Result<Value>),
}

/// Describes `T`, unless it is already being described further out.
pub fn nested<T: Property + ?Sized>(describe: fn() -> Type) -> Type {
    describe_once(type_name::<T>(), T::schema, describe)
}

pub fn component<T>(
    key: &str,
    aliases: &[&str],
    doc: &str,
    layout: Layout,
    ty: Type,
) -> ComponentSchema {
    let (key, aliases, description) = (key.to_owned(), owned(aliases), doc.to_owned());
    ComponentSchema {
        key,
        aliases,
        type_name: type_name::<T>().to_owned(),
        description,
        layout,
        ty,
        icon: None,
        color: None,
        draw: None,
    }
}

/// Says how a component looks in an editor.
pub fn with_look(
    schema: ComponentSchema,
    icon: Option<&str>,
    color: Option<&str>,
    draw: Option<Figure>,
) -> ComponentSchema {
    let (icon, color) = (icon.map(str::to_owned), color.map(str::to_owned));
    ComponentSchema { icon, color, draw, ..schema }
}

pub fn structure(fields: impl Into<Vec<Field>>, strict: bool) -> Type {
    Type::Struct { fields: fields.into(), strict }
}

pub fn tuple(items: impl Into<Vec<Type>>) -> Type {
    Type::Tuple { items: items.into() }
}

pub fn enumeration(variants: impl Into<Vec<Variant>>) -> Type {
    Type::Enum { variants: variants.into() }
}

pub fn variant(
    name: &str,
    aliases: &[&str],
    doc: &str,
    number: i64,
    data: Option<Type>,
) -> Variant {
    let (name, aliases, description) = (name.to_owned(), owned(aliases), doc.to_owned());
    Variant { name, aliases, description, number, data }
}

pub fn field(name: &str, aliases: &[&str], doc: &str, ty: Type, default: Default) -> Field {
    let author = |value: serde_json::Result<Value>| authored(&ty, value.unwrap_or_default());
    let (default, serde_knows_it) = match default {
        _ if SKIPS_DEFAULTS.get() => (None, false),
        Default::None => (None, false),
        Default::Serde(value) => (Some(author(value)), true),
        Default::Extras(value) => (Some(author(value)), false),
    };
    // Only the loader can resolve a reference or a path.
    let is_link = |ty: &Type, _: &Value| matches!(ty, Type::Node | Type::Asset);
    let absence = match &default {
        None => Absence::NoDefault,
        Some(value) if serde_knows_it && !any_leaf(&ty, value, is_link) => Absence::LeftToSerde,
        Some(value) => Absence::Read(value.to_string()),
    };
    let (name, aliases, description) = (name.to_owned(), owned(aliases), doc.to_owned());
    Field { name, aliases, description, ty, default, draw: None, absence }
}

pub fn drawn_as(field: Field, figure: Figure) -> Field {
    Field { draw: Some(figure), ..field }
}

pub(super) fn vector(size: usize, number: Float) -> Type {
    Type::Vector { size, number, blender_axes: false }
}

/// The schema of a field read through [`as_vector`](crate::as_vector).
pub fn foreign_vector<T: From<[f32; N]>, const N: usize>() -> Type {
    vector(N, Float::default())
}

pub fn in_range<T: Numeric + ?Sized>(
    mut ty: Type,
    min: Option<f64>,
    max: Option<f64>,
    unit: Option<&str>,
) -> Type {
    let unit = unit.map(str::to_owned);
    match innermost(&mut ty, |_| false) {
        Type::Integer(integer) => {
            integer.min = min.map_or(integer.min, |min| integer.min.max(min.ceil() as i128));
            integer.max = max.map_or(integer.max, |max| integer.max.min(max.floor() as i128));
            integer.unit = unit;
        }
        Type::Float(number) | Type::Vector { number, .. } => {
            let finite = |bound: Option<f64>| bound.filter(|bound| bound.is_finite());
            (number.min, number.max, number.unit) = (finite(min), finite(max), unit);
        }
        _ => {}
    }
    ty
}

pub fn in_blender_axes<T: Spatial + ?Sized>(mut ty: Type) -> Type {
    let inner = innermost(&mut ty, |item| matches!(item, Type::Float(_)));
    if let Type::Array { item, length } = inner
        && let Type::Float(number) = &**item
    {
        *inner = vector(*length, number.clone());
    }
    if let Type::Vector { blender_axes, .. } | Type::Quaternion { blender_axes } = inner {
        *blender_axes = true;
    }
    ty
}

/// The item inside all the containers of `ty`, or the first container whose item is `stop_at`.
fn innermost(ty: &mut Type, stop_at: fn(&Type) -> bool) -> &mut Type {
    if ty.parts().into_iter().any(stop_at) {
        return ty;
    }
    match ty {
        Type::Optional { item }
        | Type::List { item }
        | Type::Array { item, .. }
        | Type::Map { item } => innermost(item, stop_at),
        leaf => leaf,
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

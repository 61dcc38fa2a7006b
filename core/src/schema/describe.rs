//! What the macros' expansions call to build a schema. Not public API.
#![allow(missing_docs)]

use std::any::type_name;
use std::cell::Cell;

use serde_json::Value;

use super::authored::{any_part, authored};
use super::bounds::{Filed, Numeric, Referring, Spatial, Textual};
use super::component::{ComponentSchema, Layout};
use super::figure::Figure;
use super::property::Property;
use super::rules::{Condition, OwnerKind};
use super::types::{Absence, Field, Float, Integer, Type, Variant};
use super::{recursion, spelling};

/// Stands in for a field marked `#[extras(opaque)]`.
pub struct Opaque;

impl Property for Opaque {
    fn schema() -> Type {
        Type::Opaque
    }
}

pub enum Default {
    None,
    /// The field has none, but its type may.
    OfType(Option<serde_json::Result<Value>>),
    /// Only the schema knows this default, so the loader must supply it.
    Extras(serde_json::Result<Value>),
    Serde(serde_json::Result<Value>),
}

/// Describes `T`, unless it is already being described further out.
pub fn nested<T: Property + ?Sized>(describe: fn() -> Type) -> Type {
    recursion::describe_once(type_name::<T>(), T::schema, describe)
}

pub fn component(
    type_name: &str,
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
        type_name: type_name.to_owned(),
        description,
        layout,
        ty,
        icon: None,
        color: None,
        draw: None,
        default: None,
        requires: Vec::new(),
        on: Vec::new(),
        fallible: false,
        absence: Absence::NoDefault,
    }
}

thread_local! {
    /// Whether a type with `try_from` has been described.
    static MET_TRY_FROM: Cell<bool> = const { Cell::new(false) };
}

/// Gives a component the type that it reads, and its rules.
pub fn reading(
    schema: ComponentSchema,
    describe: fn() -> Type,
    default: Option<serde_json::Result<Value>>,
    requires: &[&str],
    on: &[OwnerKind],
) -> ComponentSchema {
    MET_TRY_FROM.set(false);
    let ty = describe();
    let (default, absence) = read_default(&ty, default);
    let (requires, on, fallible) = (owned(requires), on.to_vec(), MET_TRY_FROM.get());
    ComponentSchema { ty, default, absence, requires, on, fallible, ..schema }
}

/// The schema of a type that serde makes with `try_from`, given that of its source.
pub fn fallible(source: Type) -> Type {
    MET_TRY_FROM.set(true);
    source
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
    Type::Struct { fields: inline_flattened(fields.into()), strict }
}

/// Puts the fields of each flattened struct in its place.
fn inline_flattened(fields: Vec<Field>) -> Vec<Field> {
    let inline = |field: Field| match field.ty {
        Type::Struct { fields, .. } if field.flatten => fields,
        Type::Marker if field.flatten => Vec::new(),
        Type::Opaque if field.flatten => vec![Field { ty: Type::map(Type::Opaque), ..field }],
        _ => vec![field],
    };
    fields.into_iter().flat_map(inline).collect()
}

pub fn flattened(field: Field) -> Field {
    // The `*` keeps the name apart from every key that serde would read.
    Field { name: format!("*{}", field.name), flatten: true, ..field }
}

/// `sibling` is the type of the field `name`. `values` are as serde writes them, or else names.
pub fn shown_if(
    field: Field,
    name: &str,
    sibling: Type,
    values: impl Into<Vec<serde_json::Result<Value>>>,
) -> Field {
    let sibling = if let Type::Optional { item } = sibling { *item } else { sibling };
    let variants = sibling.variants();
    let plain = |value: serde_json::Result<Value>| {
        let value = authored(&sibling, value.unwrap_or_default());
        let name = value.as_object().and_then(|table| table.keys().next());
        let variant =
            name.map(String::as_str).or(value.as_str()).and_then(|it| spelling::find(variants, it));
        variant.map_or(value, |at| variants[at].name.as_str().into())
    };
    let values = values.into().into_iter().map(plain).collect();
    Field { shown_if: Some(Condition { field: name.to_owned(), values }), ..field }
}

pub fn tuple(items: impl Into<Vec<Type>>) -> Type {
    Type::Tuple { items: items.into() }
}

pub fn enumeration(
    variants: impl Into<Vec<Variant>>,
    tag: Option<&str>,
    content: Option<&str>,
) -> Type {
    let (tag, content) = (tag.map(str::to_owned), content.map(str::to_owned));
    Type::Enum { variants: variants.into(), tag, content }
}

/// The schema of a `bitflags!` type, from the name and the bits of each flag.
pub fn flags(flags: &mut dyn Iterator<Item = (&str, i64)>) -> Type {
    let named = flags.filter(|(name, _)| !name.is_empty());
    let item = Type::enumeration(named.map(|(name, bits)| variant(name, &[], "", bits, None)));
    Type::List { item: item.into(), unique: true, bits: true }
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
    // Only the loader can resolve a reference or a path.
    let is_link = |ty: &Type, _: &Value| matches!(ty, Type::Node { .. } | Type::Asset { .. });
    let (default, absence) = match default {
        _ if recursion::skips_defaults() => read_default(&ty, None),
        Default::None => read_default(&ty, None),
        Default::OfType(value) => read_default(&ty, value),
        Default::Extras(value) => read_default(&ty, Some(value)),
        // serde has no need of JSON for it, and Blender has no widget that could show it.
        Default::Serde(Err(_)) if ty.holds_opaque() => (Some(Value::Null), Absence::LeftToSerde),
        Default::Serde(value) => match read_default(&ty, Some(value)) {
            (Some(value), _) if !any_part(&ty, &value, is_link) => {
                (Some(value), Absence::LeftToSerde)
            }
            read => read,
        },
    };
    let (name, aliases, description) = (name.to_owned(), owned(aliases), doc.to_owned());
    Field {
        name,
        aliases,
        description,
        ty,
        default,
        draw: None,
        shown_if: None,
        group: None,
        advanced: false,
        pick: None,
        flatten: false,
        absence,
    }
}

/// A default as an artist would write it, and as the loader then reads it.
fn read_default(ty: &Type, default: Option<serde_json::Result<Value>>) -> (Option<Value>, Absence) {
    let Ok(default) = default.transpose() else { return (None, Absence::NotFinite) };
    let default = default.map(|value| authored(ty, value));
    let absence = Absence::of(default.as_ref());
    (default, absence)
}

pub fn drawn_as(field: Field, figure: Figure) -> Field {
    Field { draw: Some(figure), ..field }
}

pub fn grouped(field: Field, group: Option<&str>, advanced: bool) -> Field {
    Field { group: group.map(str::to_owned), advanced, ..field }
}

pub fn picked<T: Textual + ?Sized>(field: Field, what: &str) -> Field {
    Field { pick: Some(what.to_owned()), ..field }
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
            integer.unit = unit.or(integer.unit.take());
        }
        Type::Float(number) | Type::Vector { number, .. } => {
            // A newtype or a duration may have a range already, and both hold.
            let both =
                |ours: Option<f64>, its| ours.filter(|it| it.is_finite()).into_iter().chain(its);
            number.min = both(min, number.min).reduce(f64::max);
            number.max = both(max, number.max).reduce(f64::min);
            number.unit = unit.or(number.unit.take());
        }
        _ => {}
    }
    ty
}

pub fn with_slider<T: Numeric + ?Sized>(
    mut ty: Type,
    step: Option<f64>,
    soft_min: Option<f64>,
    soft_max: Option<f64>,
) -> Type {
    if let Type::Integer(Integer { slider, .. })
    | Type::Float(Float { slider, .. })
    | Type::Vector { number: Float { slider, .. }, .. } = innermost(&mut ty, |_| false)
    {
        // A newtype may have some already, and the field's own win.
        slider.step = step.or(slider.step);
        slider.soft_min = soft_min.or(slider.soft_min);
        slider.soft_max = soft_max.or(slider.soft_max);
    }
    ty
}

pub fn in_blender_axes<T: Spatial + ?Sized>(mut ty: Type) -> Type {
    let inner = innermost(&mut ty, |item| matches!(item, Type::Float(_)));
    if let Type::Array { item, length, .. } = inner
        && let Type::Float(number) = &**item
    {
        *inner = vector(*length, number.clone());
    }
    if let Type::Vector { blender_axes, .. } | Type::Quaternion { blender_axes } = inner {
        *blender_axes = true;
    }
    ty
}

pub fn with_target<T: Referring + ?Sized>(mut ty: Type, key: &str) -> Type {
    if let Type::Node { target, .. } = innermost(&mut ty, |_| false) {
        *target = Some(key.to_owned());
    }
    ty
}

pub fn in_other_level<T: Referring + ?Sized>(mut ty: Type) -> Type {
    if let Type::Node { other_level, .. } = innermost(&mut ty, |_| false) {
        *other_level = true;
    }
    ty
}

pub fn with_extensions<T: Filed + ?Sized>(mut ty: Type, allowed: &[&str]) -> Type {
    if let Type::Asset { extensions } = innermost(&mut ty, |_| false) {
        *extensions = allowed.iter().map(|it| it.trim_start_matches('.').to_lowercase()).collect();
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
        | Type::List { item, .. }
        | Type::Array { item, .. }
        | Type::Map { item, .. } => innermost(item, stop_at),
        leaf => leaf,
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

//! Mistakes in a component's definition that the macro cannot see, since it sees one type at a time.

use serde_json::Value;

use super::component::{ComponentSchema, Layout};
use super::figure::Figure;
use super::rules::Condition;
use super::spelling::{self, Named};
use super::types::{Absence, Field, Float, Type, Variant};
use crate::hash::HashMap;

impl ComponentSchema {
    /// The keys of the components that its rules name: in `requires`, and as a `target`.
    pub(crate) fn named_keys(&self) -> Vec<&str> {
        let mut keys = Vec::from_iter(self.requires.iter().map(String::as_str));
        let mut pending = vec![&self.ty];
        while let Some(ty) = pending.pop() {
            if let Type::Node { target: Some(key), .. } = ty {
                keys.push(key);
            }
            pending.extend(ty.parts());
        }
        keys
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        let is_key = |field: &Field| field.name == self.key;
        match (self.layout, &self.ty) {
            (Layout::Value, _) | (Layout::Flag, Type::Struct { .. } | Type::Marker) => {}
            (Layout::Siblings, Type::Struct { fields, .. }) if fields.iter().any(is_key) => {}
            (Layout::Flag, _) => return Err("`flag` needs a struct with named fields".into()),
            (Layout::Siblings, _) => {
                return Err(format!("`siblings` needs a struct with a field `{}`", self.key));
            }
        }
        if self.layout != Layout::Value && matches!(self.ty, Type::Struct { strict: true, .. }) {
            return Err("`deny_unknown_fields` cannot hold for fields that share a table".into());
        }
        if let Some(Field { name, .. }) = self.sibling_fields().iter().find(|it| it.flatten) {
            return Err(format!(
                "`{name}` is no plain struct, so its keys cannot share an object's table"
            ));
        }
        if matches!(self.absence, Absence::NotFinite) {
            return Err("its default is not finite".into());
        }
        self.draw.map_or(Ok(()), |figure| figure.validate(&self.key, &self.ty))?;
        validate(&self.ty)
    }
}

fn validate(ty: &Type) -> Result<(), String> {
    match ty {
        Type::Integer(range) if range.min > range.max => return Err(EMPTY_RANGE.into()),
        Type::Float(Float { min: Some(min), max: Some(max), .. })
        | Type::Vector { number: Float { min: Some(min), max: Some(max), .. }, .. }
            if min > max =>
        {
            return Err(EMPTY_RANGE.into());
        }
        Type::Vector { size, blender_axes: true, .. } if *size != 3 => {
            return Err("`blender_axes` is on a vector that does not have three parts".into());
        }
        Type::Float(Float { duration: true, unit, .. }) if unit.as_deref() != Some("s") => {
            return Err("a `Duration` is in seconds, and can have no other `unit`".into());
        }
        Type::Integer(number) => number.slider.validate()?,
        Type::Float(number) | Type::Vector { number, .. } => number.slider.validate()?,
        Type::Map { key: Some(key), .. } if !is_map_key(key) => {
            return Err("a map's keys must be text, whole numbers or variants without data".into());
        }
        Type::Enum { variants, tag, content } => {
            distinct(variants)?;
            if let (Some(tag), None) = (tag, content) {
                variants.iter().try_for_each(|variant| validate_beside_tag(variant, tag))?;
            }
        }
        Type::Struct { fields, .. } => validate_fields(fields)?,
        _ => {}
    }
    ty.parts().into_iter().try_for_each(validate)
}

/// Checks that the data of a variant can share a table with the `tag` of its enum.
fn validate_beside_tag(Variant { name, data, .. }: &Variant, tag: &str) -> Result<(), String> {
    match data {
        Some(data) if !has_members(data) => {
            Err(format!("the data of `{name}` cannot stand beside a tag; add `serde(content)`"))
        }
        Some(Type::Struct { fields, .. }) if spelling::find(fields, tag).is_some() => {
            Err(format!("`{name}` has a field that is spelt as its tag; rename one"))
        }
        _ => Ok(()),
    }
}

fn validate_fields(fields: &[Field]) -> Result<(), String> {
    distinct(fields)?;
    for field @ Field { name, ty, draw, shown_if, .. } in fields {
        if matches!(field.absence, Absence::NotFinite) {
            return Err(format!(
                "the default of `{name}` is not finite; make it an `Option` that is `None`"
            ));
        }
        draw.map_or(Ok(()), |figure| figure.validate(name, ty))?;
        shown_if.as_ref().map_or(Ok(()), |it| validate_condition(it, field, fields))?;
        if field.flatten && !has_members(ty) {
            return Err(format!(
                "only a struct, an enum or a map can be flattened, and `{name}` is none"
            ));
        }
    }
    Ok(())
}

fn is_map_key(ty: &Type) -> bool {
    match ty {
        Type::Enum { variants, tag: None, .. } => variants.iter().all(|it| it.data.is_none()),
        _ => matches!(ty, Type::Integer(_)),
    }
}

/// Whether serde can put the value among the members of another table.
fn has_members(ty: &Type) -> bool {
    match ty {
        Type::Optional { item } => has_members(item),
        Type::Struct { .. } | Type::Enum { .. } | Type::Map { .. } => true,
        _ => matches!(ty, Type::Marker | Type::Recursive(_) | Type::Opaque),
    }
}

fn validate_condition(
    condition: &Condition,
    field: &Field,
    fields: &[Field],
) -> Result<(), String> {
    let (name, other) = (&field.name, &condition.field);
    if field.when_absent().is_none() {
        return Err(format!("`{name}` is not always shown, so it needs a default"));
    }
    let sibling = fields.iter().find(|it| it.name == *other);
    let Some(Field { ty, .. }) = sibling else {
        return Err(format!("`{name}` is shown according to `{other}`, which is no field"));
    };
    let when_present = if let Type::Optional { item } = ty { item } else { ty };
    let fits = |value: &&Value| match when_present {
        _ if value.is_null() => matches!(ty, Type::Optional { .. }),
        Type::Enum { variants, .. } => variants.iter().any(|variant| **value == variant.name),
        Type::Bool => value.is_boolean(),
        Type::Integer(_) | Type::Float(_) => value.is_number(),
        plain => *plain == Type::Text && value.is_string(),
    };
    match condition.values.iter().find(|value| !fits(value)) {
        Some(value) => Err(format!(
            "`{name}` is shown if `{other}` is {value}, which is no boolean, number, text or variant of that"
        )),
        None => Ok(()),
    }
}

const EMPTY_RANGE: &str = "a field's `min` is above its `max`";

fn distinct(items: &[impl Named]) -> Result<(), String> {
    let mut seen = HashMap::default();
    for item in items {
        for name in item.names() {
            let earlier = seen.insert(spelling::normalize(name), item.name());
            if let Some(other) = earlier.filter(|&other| other != item.name()) {
                let this = item.name();
                return Err(format!("`{other}` and `{this}` both answer to `{name}`; rename one"));
            }
        }
    }
    Ok(())
}

impl Figure {
    /// Checks that this figure can be drawn for the field or the component `name`.
    fn validate(self, name: &str, ty: &Type) -> Result<(), String> {
        let needed = match self {
            Self::Radius if !holds(ty, is_number) => "a number",
            Self::Box | Self::Point | Self::Direction if !holds(ty, is_point) => "a 3D vector",
            Self::Path if !holds(ty, is_path) => "a list of 3D vectors or of references",
            _ => return Ok(()),
        };
        Err(format!("`draw` on `{name}` needs {needed}"))
    }
}

/// Whether `ty` is a wanted type, or a container of one.
fn holds(ty: &Type, is_wanted: fn(&Type) -> bool) -> bool {
    match ty {
        _ if is_wanted(ty) => true,
        Type::Optional { item }
        | Type::List { item, .. }
        | Type::Array { item, .. }
        | Type::Map { item, .. } => holds(item, is_wanted),
        _ => false,
    }
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Float(_) | Type::Integer(_))
}

fn is_point(ty: &Type) -> bool {
    match ty {
        Type::Array { item, length: 3, .. } => is_number(item),
        _ => matches!(ty, Type::Vector { size: 3, .. }),
    }
}

fn is_path(ty: &Type) -> bool {
    let is_stop = |item: &Type| is_point(item) || matches!(item, Type::Node { .. });
    matches!(ty, Type::List { item, .. } | Type::Array { item, .. } if is_stop(item))
}

//! Mistakes in a component's definition that the macro cannot see, since it sees one type at a time.

use serde_json::Value;

use super::authored::any_leaf;
use super::figure::Figure;
use super::spelling::{self, Named};
use super::types::{ComponentSchema, Field, Float, Layout, Type};
use crate::hash::HashMap;

impl ComponentSchema {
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
        Type::Enum { variants } => distinct(variants)?,
        Type::Struct { fields, .. } => {
            distinct(fields)?;
            for Field { name, ty, draw, .. } in fields {
                draw.map_or(Ok(()), |figure| figure.validate(name, ty))?;
            }
            let is_lost = |field: &&Field| {
                field.default.as_ref().is_some_and(|it| any_leaf(&field.ty, it, is_not_finite))
            };
            if let Some(Field { name, .. }) = fields.iter().find(is_lost) {
                return Err(format!("the default of `{name}` is not finite; make it an `Option`"));
            }
        }
        _ => {}
    }
    ty.parts().into_iter().try_for_each(validate)
}

/// Whether `value` was NaN or infinite, which serde_json writes as `null`.
fn is_not_finite(ty: &Type, value: &Value) -> bool {
    match ty {
        Type::Float(_) => value.is_null(),
        Type::Vector { .. } | Type::Quaternion { .. } | Type::Color => {
            value.as_array().is_some_and(|numbers| numbers.contains(&Value::Null))
        }
        _ => false,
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
        | Type::List { item }
        | Type::Array { item, .. }
        | Type::Map { item } => holds(item, is_wanted),
        _ => false,
    }
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Float(_) | Type::Integer(_))
}

fn is_point(ty: &Type) -> bool {
    match ty {
        Type::Array { item, length: 3 } => is_number(item),
        _ => matches!(ty, Type::Vector { size: 3, .. }),
    }
}

fn is_path(ty: &Type) -> bool {
    let is_stop = |item: &Type| is_point(item) || matches!(item, Type::Node);
    matches!(ty, Type::List { item } | Type::Array { item, .. } if is_stop(item))
}

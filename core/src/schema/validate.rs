//! Mistakes in a component's definition that the macro cannot see, since it sees one type at a time.

use serde_json::Value;

use super::authored::any_leaf;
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

//! From a value as serde writes it to the JSON that loads as that value.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::component::{ComponentSchema, Layout};
use super::finite;
use super::spelling;
use super::types::{Field, Type, flattened_reader};

/// Blender has Z up and glTF has Y up.
pub(crate) fn from_blender_axes([x, y, z]: [f64; 3]) -> [f64; 3] {
    [x, z, 0.0 - y]
}

fn to_blender_axes([x, y, z]: [f64; 3]) -> [f64; 3] {
    [x, 0.0 - z, y]
}

/// Returns the JSON that an artist would write for `value`, which is as serde wrote it.
///
/// Of the spellings that load, it gives the one that follows the schema: a variant is
/// `{"Name": data}` even if it has a tag, and a flattened field stands under its name.
pub(crate) fn authored(ty: &Type, mut value: Value) -> Value {
    each_part(ty, &mut value, &mut rewrite);
    value
}

/// As [`authored`], with the default of each field that serde skipped.
pub(crate) fn authored_in_full(ty: &Type, value: Value) -> Value {
    let mut value = authored(ty, value);
    if let (Type::Struct { fields, .. }, Value::Object(table)) = (ty, &mut value) {
        for (field, default) in fields.iter().filter_map(|it| Some((it, it.when_absent()?))) {
            table.entry(&field.name).or_insert_with(|| default.clone());
        }
    }
    value
}

/// The properties that load as `component`.
pub(crate) fn authored_properties(
    schema: &ComponentSchema,
    component: &impl Serialize,
) -> serde_json::Result<Map<String, Value>> {
    finite::check(component)?;
    // A field that serde skipped must not keep what the file says.
    let value = authored_in_full(&schema.ty, serde_json::to_value(component)?);
    let flag = (schema.layout == Layout::Flag).then(|| (schema.key.clone(), true.into()));
    Ok(match value {
        Value::Object(table) if schema.layout != Layout::Value => {
            table.into_iter().chain(flag).collect()
        }
        value => Map::from_iter([(schema.key.clone(), value)]),
    })
}

/// Whether `test` holds for `value` or a part of it.
pub(super) fn any_part(ty: &Type, value: &Value, test: fn(&Type, &Value) -> bool) -> bool {
    let mut found = false;
    each_part(ty, &mut value.clone(), &mut |ty, part| found |= test(ty, part));
    found
}

/// Visits `value`, and then each of its parts. It passes over an absent optional value, and drops
/// the members that are no field, which serde never reads back.
pub(crate) fn each_part(ty: &Type, value: &mut Value, visit: &mut dyn FnMut(&Type, &mut Value)) {
    visit(ty, value);
    match (ty, value) {
        (Type::Recursive(inner), value) => each_part(&inner.without_defaults(), value, visit),
        (Type::Optional { item }, value) if !value.is_null() => each_part(item, value, visit),
        (Type::List { item, .. } | Type::Array { item, .. }, Value::Array(values)) => {
            values.iter_mut().for_each(|value| each_part(item, value, visit));
        }
        (Type::Tuple { items }, Value::Array(values)) => {
            items.iter().zip(values).for_each(|(item, value)| each_part(item, value, visit));
        }
        (Type::Map { item, .. }, Value::Object(table)) => {
            table.values_mut().for_each(|value| each_part(item, value, visit));
        }
        (Type::Struct { fields, .. }, Value::Object(table)) => table.retain(|name, value| {
            let Some(at) = spelling::find(fields, name) else { return false };
            each_part(&fields[at].ty, value, visit);
            true
        }),
        (Type::Enum { variants, .. }, Value::Object(table)) => {
            for (name, value) in table {
                let variant = spelling::find(variants, name).map(|at| &variants[at]);
                if let Some(data) = variant.and_then(|variant| variant.data.as_ref()) {
                    each_part(data, value, visit);
                }
            }
        }
        _ => {}
    }
}

fn rewrite(ty: &Type, value: &mut Value) {
    if let Some(reshaped) = reshaped(ty, value) {
        *value = reshaped;
    }
    match (ty, value) {
        (Type::Float(number), value) if !number.double => shorten(value),
        (Type::Color { .. }, Value::Array(channels)) => channels.iter_mut().for_each(shorten),
        (
            Type::Vector { blender_axes, .. } | Type::Quaternion { blender_axes },
            Value::Array(list),
        ) => {
            if *blender_axes {
                reorder_for_blender(list);
            }
            if !matches!(ty, Type::Vector { number, .. } if number.double) {
                list.iter_mut().for_each(shorten);
            }
        }
        // A hash set has no order, and a manifest must be the same on every run.
        (Type::List { unique: true, bits: false, .. }, Value::Array(items)) => {
            items.sort_by_cached_key(Value::to_string);
        }
        (Type::Struct { fields, .. }, Value::Object(table)) => nest_flattened(fields, table),
        _ => {}
    }
}

/// The value in its authored shape, if serde writes it in another.
fn reshaped(ty: &Type, value: &Value) -> Option<Value> {
    Some(match ty {
        Type::Marker => true.into(),
        Type::Float(number) if number.duration => {
            Duration::deserialize(value).ok()?.as_secs_f64().into()
        }
        Type::Array { range: true, .. } => json!([value.get("start")?, value.get("end")?]),
        Type::List { bits: true, .. } => flag_names(value.as_str()?).collect(),
        Type::Color { channels: Some(form) } => json!(form.decode(value)?),
        Type::Enum { variants, tag, content } => {
            let mut table = value.as_object()?.clone();
            let (name, data) = match tag {
                Some(tag) => match (table.remove(tag)?.as_str()?.to_owned(), content) {
                    (name, Some(content)) => (name, table.remove(content).unwrap_or_default()),
                    (name, None) => (name, table.into()),
                },
                None => table.into_iter().next()?,
            };
            let has_data = variants[spelling::find(variants, &name)?].data.is_some();
            if has_data { json!({name: data}) } else { name.into() }
        }
        _ => return None,
    })
}

/// The names in `A | B`, which is how `bitflags!` writes them.
pub(crate) fn flag_names(text: &str) -> impl Iterator<Item = &str> {
    text.split('|').map(str::trim).filter(|name| !name.is_empty())
}

/// Moves the members of each flattened field under its name.
fn nest_flattened(fields: &[Field], table: &mut Map<String, Value>) {
    for (at, field) in fields.iter().enumerate().filter(|(_, field)| field.flatten) {
        if table.contains_key(&field.name) {
            continue;
        }
        let members = std::mem::take(table).into_iter();
        let its: Map<_, _>;
        (its, *table) = members.partition(|(key, _)| flattened_reader(fields, key) == Some(at));
        let is_none = its.is_empty() && matches!(field.ty, Type::Optional { .. });
        table.insert(field.name.clone(), if is_none { Value::Null } else { its.into() });
    }
}

fn reorder_for_blender(list: &mut Vec<Value>) {
    let numbers: Option<Vec<f64>> = list.iter().map(Value::as_f64).collect();
    if let Some(&[x, y, z, ref w @ ..]) = numbers.as_deref() {
        *list = w.iter().copied().chain(to_blender_axes([x, y, z])).map(Value::from).collect();
    }
}

/// An `f32` widened to `f64` prints as 0.10000000149011612. People typed 0.1.
fn shorten(value: &mut Value) {
    let Some(long) = value.as_f64() else { return };
    if let Ok(short) = (long as f32).to_string().parse::<f64>() {
        *value = short.into();
    }
}

//! From a value as serde writes it to the JSON that loads as that value.

use serde_json::Value;

use super::spelling;
use super::types::Type;

/// Blender has Z up and glTF has Y up.
pub(crate) fn from_blender_axes([x, y, z]: [f64; 3]) -> [f64; 3] {
    [x, z, 0.0 - y]
}

fn to_blender_axes([x, y, z]: [f64; 3]) -> [f64; 3] {
    [x, 0.0 - z, y]
}

/// Returns the JSON that an artist would write for `value`, which is as serde wrote it.
pub(crate) fn authored(ty: &Type, mut value: Value) -> Value {
    each_leaf(ty, &mut value, &mut rewrite);
    value
}

/// Whether `test` holds for a part of `value` that has no parts of another type.
pub(super) fn any_leaf(ty: &Type, value: &Value, test: fn(&Type, &Value) -> bool) -> bool {
    let mut found = false;
    each_leaf(ty, &mut value.clone(), &mut |ty, leaf| found |= test(ty, leaf));
    found
}

/// Visits each leaf of `value`. Drops the members that are no field, which serde never reads back.
fn each_leaf(ty: &Type, value: &mut Value, visit: &mut dyn FnMut(&Type, &mut Value)) {
    match (ty, value) {
        (Type::Recursive(inner), value) => each_leaf(&inner.without_defaults(), value, visit),
        (Type::Optional { item }, value) if !value.is_null() => each_leaf(item, value, visit),
        (Type::List { item } | Type::Array { item, .. }, Value::Array(values)) => {
            values.iter_mut().for_each(|value| each_leaf(item, value, visit));
        }
        (Type::Tuple { items }, Value::Array(values)) => {
            items.iter().zip(values).for_each(|(item, value)| each_leaf(item, value, visit));
        }
        (Type::Map { item }, Value::Object(table)) => {
            table.values_mut().for_each(|value| each_leaf(item, value, visit));
        }
        (Type::Struct { fields, .. }, Value::Object(table)) => table.retain(|name, value| {
            let field = spelling::find(fields, name).map(|at| &fields[at]);
            field.inspect(|field| each_leaf(&field.ty, value, visit)).is_some()
        }),
        (Type::Enum { variants }, Value::Object(table)) => {
            for (name, value) in table {
                let data = spelling::find(variants, name).and_then(|at| variants[at].data.as_ref());
                data.into_iter().for_each(|data| each_leaf(data, value, visit));
            }
        }
        (leaf, value) => visit(leaf, value),
    }
}

fn rewrite(ty: &Type, value: &mut Value) {
    match (ty, value) {
        (Type::Marker, value) => *value = true.into(),
        (Type::Float(number), value) if !number.double => shorten(value),
        (Type::Color, Value::Array(channels)) => channels.iter_mut().for_each(shorten),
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
        _ => {}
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
    if let Some(short) =
        value.as_f64().and_then(|long| (long as f32).to_string().parse::<f64>().ok())
    {
        *value = short.into();
    }
}

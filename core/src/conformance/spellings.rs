//! Ways of writing the same properties, all of which must read the same.

use serde_json::{Map, Value, json};

use super::agreement::comparable;
use super::failures::{Outcome, ensure};
use super::samples::rename;
use super::subject::Subject;
use crate::schema::{Field, Layout, Named, Type, Variant};

pub(super) fn spellings(subject: &Subject<'_>) -> Outcome {
    let tables = |wholes: Vec<Value>| wholes.into_iter().filter_map(|whole| subject.table(&whole));
    for spot in &subject.spots {
        for value in spot.sampler.values() {
            let others =
                of_value(spot.sampler.ty, &value).into_iter().map(|other| spot.with(other));
            read_alike(subject, &spot.with(value), tables(others.collect()))?;
        }
        let keys = spot.field.filter(|field| !field.flatten).into_iter().flat_map(of_key);
        let renamed = keys.map(|key| spot.with_key(Some(&key)));
        read_alike(subject, &spot.whole, tables(renamed.collect()))?;
    }

    let (key, whole) = (&subject.schema.key, &subject.spots[0].whole);
    let Some(table) = subject.table(whole) else { return Ok(()) };
    let changed = |change: &dyn Fn(&mut Value)| {
        let mut table = table.clone();
        change(&mut table);
        table
    };
    let keys = of_key(subject.schema).map(|new| changed(&|table| rename(table, key, Some(&new))));
    read_alike(subject, whole, keys)?;
    let flags = of_value(&Type::Bool, &json!(true)).into_iter();
    let flags = flags.filter(|_| subject.schema.layout == Layout::Flag);
    read_alike(subject, whole, flags.map(|flag| changed(&|table| table[key] = flag.clone())))
}

pub(super) fn order(subject: &Subject<'_>) -> Outcome {
    for spot in &subject.spots {
        let Some(mut table) = subject.table(&spot.whole) else { continue };
        let reversed = in_reverse(&table);
        table["another tool's key"] = json!({"settings": [1, "two", null]});
        table["~ yet another"] = json!(3);
        read_alike(subject, &spot.whole, [reversed, table.to_string()].into_iter())?;
    }
    Ok(())
}

fn read_alike(
    subject: &Subject<'_>,
    whole: &Value,
    others: impl Iterator<Item = impl std::fmt::Display>,
) -> Outcome {
    // The `schema` check reports a plain spelling that does not load.
    let Some(plain) = subject.table(whole) else { return Ok(()) };
    let Ok(expected) = subject.read(&plain) else { return Ok(()) };
    for other in others {
        let found = subject.read(&other)?;
        let [a, b] = [&found, &expected].map(|it| comparable(&subject.schema.ty, it.clone()));
        ensure!(a == b, "{plain} reads as {expected}, but {other} as {found}");
    }
    Ok(())
}

fn of_name(named: &impl Named) -> impl Iterator<Item = String> {
    let name = named.name();
    let loose =
        [name.to_ascii_uppercase().replace('_', " "), name.to_ascii_lowercase().replace('_', "-")];
    named.aliases().iter().cloned().chain(loose)
}

fn of_key(named: &impl Named) -> impl Iterator<Item = String> {
    of_name(named).chain([format!("{}.001", named.name())])
}

/// The other spellings of a valid value.
fn of_value(ty: &Type, value: &Value) -> Vec<Value> {
    let named = |names: &str| {
        let parts = value.as_array().into_iter().flatten().cloned();
        Value::Object(names.chars().map(String::from).zip(parts).collect())
    };
    let text = value.as_str().unwrap_or_default();
    match ty {
        Type::Bool if *value == true => vec![json!(1), json!(1.0), json!("True")],
        Type::Bool => vec![json!(0), json!(0.0), json!("False")],
        Type::Marker => vec![json!(1), json!({})],
        Type::Array { range: true, .. } => vec![json!({"start": value[0], "End": value[1]})],
        Type::List { bits: true, .. } => {
            let names = value.as_array().into_iter().flatten().filter_map(Value::as_str);
            vec![json!(Vec::from_iter(names).join(" | ").to_lowercase())]
        }
        Type::Map { key: Some(ty), .. } => {
            let respell = |(key, item): (&String, &Value)| {
                let number = ty.variants().iter().find(|variant| variant.name == *key);
                (number.map_or(format!(" {key}"), |it| it.number.to_string()), item.clone())
            };
            vec![value.as_object().into_iter().flatten().map(respell).collect()]
        }
        Type::Struct { fields, .. } if fields.iter().any(|it| it.flatten) => {
            vec![as_serde_has_it(ty, value)]
        }
        Type::Integer(_) | Type::Float(_) => of_number(value),
        Type::Vector { .. } | Type::Quaternion { blender_axes: false } => vec![named("xyzw")],
        Type::Quaternion { blender_axes: true } => vec![named("wxyz")],
        Type::Color { .. } if value[3] == 1 => {
            vec![named("rgb"), json!([value[0], value[1], value[2]])]
        }
        Type::Node { .. } => vec![json!({"name": value, "type": "Object"})],
        Type::Asset { .. } => vec![json!(format!("//{text}")), json!(text.replace('/', "\\"))],
        Type::Optional { item }
            if value.is_null() && matches!(**item, Type::Node { .. } | Type::Asset { .. }) =>
        {
            vec![json!("")]
        }
        Type::Enum { variants, tag, .. } => {
            let tagged = tag.as_ref().map(|_| as_serde_has_it(ty, value));
            variants.iter().flat_map(|v| of_variant(v, value)).chain(tagged).collect()
        }
        _ => Vec::new(),
    }
}

/// The one table that `value` is under `serde(tag)` or `serde(flatten)`.
fn as_serde_has_it(ty: &Type, value: &Value) -> Value {
    let members = |ty, value| as_serde_has_it(ty, value).as_object().cloned().unwrap_or_default();
    match ty {
        Type::Optional { item } if !value.is_null() => as_serde_has_it(item, value),
        Type::Struct { fields, .. } => {
            let spread = |field: &Field| match value.get(&field.name) {
                Some(inner) if field.flatten => {
                    as_serde_has_it(&field.ty, inner).as_object().cloned().unwrap_or_default()
                }
                inner => inner.map(|it| (field.name.clone(), it.clone())).into_iter().collect(),
            };
            fields.iter().flat_map(spread).collect()
        }
        Type::Enum { variants, tag, content } => {
            let is_chosen = |it: &&Variant| *value == it.name || value.get(&it.name).is_some();
            let Some(Variant { name, data, .. }) = variants.iter().find(is_chosen) else {
                return value.clone();
            };
            let Some(tag) = tag else { return json!({name: value[name]}) };
            let mut table = match (data, content) {
                (Some(_), Some(content)) => {
                    Map::from_iter([(content.clone(), value[name].clone())])
                }
                (Some(data), None) => members(data, &value[name]),
                (None, _) => Map::new(),
            };
            table.insert(tag.clone(), json!(name));
            table.into()
        }
        _ => value.clone(),
    }
}

fn of_number(value: &Value) -> Vec<Value> {
    let small = value.as_f64().filter(|number| number.abs() < 1e15 && number.fract() == 0.0);
    let whole = small.into_iter().flat_map(|number| [json!(number), json!(number as i64)]);
    whole.chain([json!(value.to_string())]).collect()
}

/// The other spellings of `value` if it is this variant, or else none.
fn of_variant(variant: &Variant, value: &Value) -> Vec<Value> {
    if let Some(data) = value.get(&variant.name) {
        of_name(variant).map(|name| json!({name: data})).collect()
    } else if *value == variant.name {
        let number = json!(variant.number);
        of_name(variant).map(Value::from).chain(of_number(&number)).chain([number]).collect()
    } else {
        Vec::new()
    }
}

/// Writes `value` as JSON, with the members of every table the other way round.
fn in_reverse(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(in_reverse)).join(","))
        }
        Value::Object(table) => {
            let member = |(key, value)| format!("{}:{}", json!(key), in_reverse(value));
            format!("{{{}}}", Vec::from_iter(table.iter().rev().map(member)).join(","))
        }
        plain => plain.to_string(),
    }
}

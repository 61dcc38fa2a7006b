//! Giving a value from Bevy's reflection to the game's type of that name.

use std::collections::BTreeSet;

use gltf_components::file::Target;
use gltf_components::schema::{ComponentSchema, Layout, Type};
use gltf_components::{Import, Problem};
use serde_json::{Map, Value, json};

use crate::reading::not_imported;

/// Returns `Player` for `game::Player`, and `Pool` for `game::Pool<game::Mana>`.
pub(crate) fn short_name(path: &str) -> &str {
    path.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or(path)
}

/// Matches the type paths of one file to components.
#[derive(Default)]
pub(crate) struct Types {
    unknown: BTreeSet<String>,
}

impl Types {
    /// Whether the component's type is called `name`. Another tool's `Sound` is never our built-in.
    pub(crate) fn is_named(schema: &ComponentSchema, name: &str) -> bool {
        short_name(&schema.type_name) == name
            && !schema.type_name.starts_with("gltf_components_std::")
    }

    /// Sets the component whose type has `path`, or else the only one with its last segment.
    pub(crate) fn set(&mut self, file: &mut Import<'_>, target: Target, path: &str, value: Value) {
        let (name, schemas) = (short_name(path), file.schemas().iter());
        let exact = schemas.clone().find(|schema| schema.type_name == path);
        let alike = Vec::from_iter(schemas.filter(|schema| Self::is_named(schema, name)));
        match (exact, &*alike) {
            _ if file.is_ignored(name) => {}
            (Some(schema), _) | (None, &[schema]) => set(file, target, schema, value),
            (None, []) => _ = self.unknown.insert(path.to_owned()),
            (None, _) => {
                let what = format!("`{path}`, a name that several components have,");
                file.report(target, not_imported(&what, "it is left out"));
            }
        }
    }

    /// Gives one warning for all the types that the program has no component for.
    pub(crate) fn report_unknown(self, file: &mut Import<'_>) {
        const LISTED: usize = 20;
        let mut names =
            Vec::from_iter(self.unknown.iter().take(LISTED).map(|it| format!("`{it}`")));
        names.extend((self.unknown.len() > LISTED).then(|| "others".to_owned()));
        if !names.is_empty() {
            let message = format!("this program has no component for {}", names.join(", "));
            let help = "make a component of a type with that name, or put the name on the ignore \
                        list. The installed command knows only the built-ins";
            file.report(None, Problem::warning("unknown-type", message).help(help));
        }
    }
}

fn set(file: &mut Import<'_>, target: Target, schema: &ComponentSchema, value: Value) {
    match (schema.layout, respell(&schema.ty, value)) {
        (Layout::Flag | Layout::Siblings, Value::Object(fields)) => {
            if schema.layout == Layout::Flag {
                file.set(target, &schema.key, true);
            }
            fields.into_iter().for_each(|(key, value)| file.set(target, &key, value));
        }
        (_, value) => file.set(target, &schema.key, value),
    }
}

/// Spells a reflected value as a property of type `ty`. What does not fit is left for the loader,
/// which says why.
fn respell(ty: &Type, value: Value) -> Value {
    match (ty, value) {
        (_, Value::Null) => Value::Null,
        (Type::Marker, Value::Object(table)) if table.is_empty() => json!(true),
        (Type::Optional { item, .. }, value) => respell(item, value),
        (Type::Color { .. }, value) => color(&value).unwrap_or(value),
        (Type::Vector { blender_axes, .. } | Type::Quaternion { blender_axes, .. }, value) => {
            vector(without_type_name(value), *blender_axes)
        }
        (Type::List { item, .. } | Type::Array { item, .. }, Value::Array(items)) => {
            items.into_iter().map(|value| respell(item, value)).collect()
        }
        (Type::Tuple { items: types, .. }, Value::Array(items)) if types.len() == items.len() => {
            types.iter().zip(items).map(|(ty, value)| respell(ty, value)).collect()
        }
        (Type::Map { item, .. }, Value::Object(table)) => members(table, |_| Some(item)),
        (Type::Enum { variants, .. }, Value::Object(table)) => {
            members(table, |key| variants.iter().find(|it| it.name == key)?.data.as_ref())
        }
        (Type::Struct { fields, .. }, value) => {
            let ty = |key: &str| fields.iter().find(|it| it.name == key).map(|it| &it.ty);
            let is_plain =
                value.as_object().is_some_and(|it| it.keys().any(|key| ty(key).is_some()));
            match if is_plain { value } else { without_type_name(value) } {
                Value::Object(table) => members(table, ty),
                other => other,
            }
        }
        (_, value) => value,
    }
}

fn members<'t>(table: Map<String, Value>, ty: impl Fn(&str) -> Option<&'t Type>) -> Value {
    let member = |(key, value): (String, Value)| match ty(&key) {
        Some(ty) => (key, respell(ty, value)),
        None => (key, value),
    };
    Value::Object(table.into_iter().map(member).collect())
}

/// RON may name a struct, as in `Vec3(x: 1, y: 2, z: 3)`, which then looks like a variant.
fn without_type_name(value: Value) -> Value {
    let only = value.as_object().filter(|table| table.len() == 1).and_then(|it| it.iter().next());
    let named = only.filter(|(name, _)| name.starts_with(char::is_uppercase));
    named.map(|(_, inner)| inner.clone()).unwrap_or(value)
}

/// These tools convert no axes, so a field that the loader converts is first turned the other way.
fn vector(value: Value, blender_axes: bool) -> Value {
    let by_name = || ["x", "y", "z", "w"].iter().map_while(|it| value.get(it)).cloned().collect();
    let mut parts: Vec<Value> = value.as_array().cloned().unwrap_or_else(by_name);
    let Some(z) = parts.get(2).and_then(Value::as_f64).filter(|_| blender_axes) else {
        return value;
    };
    parts[2] = std::mem::replace(&mut parts[1], json!(0.0 - z));
    if parts.len() == 4 {
        // Blender's quaternions start with w.
        parts.rotate_right(1);
    }
    parts.into()
}

/// A Bevy colour in linear or sRGB form, as a linear list.
fn color(value: &Value) -> Option<Value> {
    let srgb = value.get("Srgba").or(value.get("Rgba"));
    let table = srgb.or(value.get("LinearRgba")).or(value.get("RgbaLinear")).unwrap_or(value);
    // Blenvy names both the variant and the struct in it.
    let table = without_type_name(table.clone());
    let linear = |channel: &str| {
        Some(match table[channel].as_f64()? {
            linear if srgb.is_none() => linear,
            dark @ ..=0.04045 => dark / 12.92,
            light => ((light + 0.055) / 1.055).powf(2.4),
        })
    };
    Some(json!([linear("red")?, linear("green")?, linear("blue")?, table["alpha"].as_f64()?]))
}

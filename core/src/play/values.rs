//! How a running component differs from its level's, in the spelling of a file.

use serde_json::{Map, Value};

use super::state::RunningValue;
use crate::field::NodeRef;
use crate::level::{AnyComponent, Level};
use crate::schema::authored::{authored_in_full, each_part};
use crate::schema::{self, ComponentSchema, Layout, Type};

/// Numbers that differ by less than this share differ only by the rounding of an `f32`.
const ROUNDING: f64 = 1e-6;

/// What the game has changed in one component.
pub(super) struct Change<'a> {
    pub(super) schema: &'a ComponentSchema,
    /// Of a struct only the changed fields, and of any other type the whole value.
    value: Value,
}

/// Compares a component of `level` with its running value. Returns what can be kept, and why
/// something else cannot.
pub(super) fn compare<'a>(
    level: &Level,
    loaded: AnyComponent<'a>,
    running: &RunningValue,
) -> (Option<Change<'a>>, Option<String>) {
    let (schema, before) = (loaded.schema(), RunningValue::new(&loaded).json);
    if before == running.json {
        return (None, None);
    } else if running.fault.is_some() {
        return (None, running.fault.clone());
    }
    let [old, mut new] = [&before, &running.json].map(|json| canonical(level, schema, json));
    if !matches!(schema.ty, Type::Struct { .. }) {
        return ((!is_same(&old, &new)).then_some(Change { schema, value: new }), None);
    }
    let (Some(table), Some(written)) = (new.as_object_mut(), running.json.as_object()) else {
        return (None, Some("a build step makes it from other properties".into()));
    };
    table.retain(|name, value| !is_same(&old[name], value));

    let mut built = written.iter().filter(|(name, _)| !schema.ty.reads_key(name));
    let lost = built.find(|(name, value)| !is_same(&before[name], value));
    let why = lost.map(|(name, _)| format!("a build step makes `{name}` from other properties"));
    ((!table.is_empty()).then_some(Change { schema, value: new }), why)
}

impl Change<'_> {
    /// The properties that make this change, for an edit.
    pub(super) fn properties(&self) -> Map<String, Value> {
        match &self.value {
            Value::Object(table) if self.schema.layout != Layout::Value => table.clone(),
            value => Map::from_iter([(self.schema.key.clone(), value.clone())]),
        }
    }

    /// Whether a component of `level` has the changed values.
    pub(super) fn is_in(&self, level: &Level, component: AnyComponent<'_>) -> bool {
        let loaded = canonical(level, self.schema, &RunningValue::new(&component).json);
        match (&self.schema.ty, &self.value) {
            (Type::Struct { .. }, Value::Object(table)) => {
                table.iter().all(|(name, value)| is_same(&loaded[name], value))
            }
            (_, value) => is_same(&loaded, value),
        }
    }

    /// The value with its references and paths as the level's own file would have them.
    pub(super) fn into_written(mut self, level: &Level) -> Value {
        each_part(&self.schema.ty, &mut self.value, &mut |ty, value| match (ty, value) {
            (Type::Asset { .. }, Value::String(path)) if !path.is_empty() => {
                *path = relative_path(level.path(), path);
            }
            (Type::Node { .. } | Type::Opaque, value) => write_references(level, value),
            _ => {}
        });
        self.value
    }
}

/// The one spelling of a value that serde wrote: Blender's axes, every default, references by key.
fn canonical(level: &Level, schema: &ComponentSchema, json: &Value) -> Value {
    let mut value = authored_in_full(&schema.ty, json.clone());
    each_part(&schema.ty, &mut value, &mut |ty, value| {
        if let (Type::Node { .. }, Value::String(text)) = (ty, value)
            && let Some(node) = level.resolve(&NodeRef::parse(text))
        {
            *text = node.reference().saved();
        }
    });
    value
}

fn is_same(a: &Value, b: &Value) -> bool {
    schema::is_same(a, b, |a, b| (a - b).abs() <= ROUNDING * a.abs().max(b.abs()))
}

/// Gives each reference in `value` as a name, or as an exact path if several objects have that name.
fn write_references(level: &Level, value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Some(node) = NodeRef::parse(text).key().and_then(|key| level.node(key)) {
                let is_unique = |name: &&str| level.find_all(name).eq([node]);
                *text = node.name().filter(is_unique).map_or_else(|| node.path(), String::from);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| write_references(level, item)),
        Value::Object(table) => table.values_mut().for_each(|item| write_references(level, item)),
        _ => {}
    }
}

/// The way from the folder of the file `from` to the file `to`. Both start at the asset root.
fn relative_path(from: &str, to: &str) -> String {
    let (from, to) = (Vec::from_iter(from.split('/')), Vec::from_iter(to.split('/')));
    let folders = &from[..from.len() - 1];
    let shared = folders.iter().zip(&to[..to.len() - 1]).take_while(|(a, b)| a == b).count();
    "../".repeat(folders.len() - shared) + &to[shared..].join("/")
}

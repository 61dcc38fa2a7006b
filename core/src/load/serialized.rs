//! From a component as Rust has it, to the properties that an artist would write for it.

use serde_json::Value;

use crate::field::WithKeys;
use crate::schema::authored::authored;
use crate::schema::{ComponentSchema, ExtrasComponent, Layout, Type};

/// The properties that load as `component`.
pub(super) fn authored_properties<T: ExtrasComponent>(
    component: &T,
) -> serde_json::Result<Vec<(String, Value)>> {
    Ok(properties(&T::schema(), serde_json::to_value(WithKeys(component))?))
}

/// The properties that load as `value`, which is as serde wrote it.
fn properties(schema: &ComponentSchema, value: Value) -> Vec<(String, Value)> {
    let mut value = authored(&schema.ty, value);
    // A field that serde skipped has its default, and must not keep what the file says.
    if let (Type::Struct { fields, .. }, Value::Object(table)) = (&schema.ty, &mut value) {
        for (field, default) in fields.iter().filter_map(|it| Some((it, it.when_absent()?))) {
            table.entry(&field.name).or_insert_with(|| default.clone());
        }
    }
    let flag = (schema.layout == Layout::Flag).then(|| (schema.key.clone(), true.into()));
    match value {
        Value::Object(table) if schema.layout != Layout::Value => {
            table.into_iter().chain(flag).collect()
        }
        value => vec![(schema.key.clone(), value)],
    }
}

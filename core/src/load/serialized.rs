//! Editing a level with a component as Rust has it, not as an artist would write it.

use serde_json::Value;

use super::loader::{LoadError, Loader};
use crate::field::{NodeKey, WithKeys};
use crate::level::Level;
use crate::schema::authored::authored;
use crate::schema::property::Property;
use crate::schema::{ComponentSchema, ExtrasComponent, Layout, Type};
use crate::value::invalid_value;

impl Loader {
    /// As [`edit`](Self::edit), but gives the node a whole component, in any layout.
    ///
    /// The level then has just this value: its vectors are in glTF's axes already, and each of its
    /// references keeps its node. A type that is built from other properties cannot be given.
    pub fn edit_component<T: ExtrasComponent + Property>(
        &self,
        level: &Level,
        node: NodeKey,
        component: &T,
    ) -> Result<Level, LoadError> {
        let properties = authored_properties(component);
        let properties = properties.map_err(|error| LoadError::new(level, invalid_value(error)))?;
        self.edit_properties(level, node, properties)
    }
}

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

//! Keeping the edits that a program makes to one node.

use serde_json::{Map, Value};

use crate::registry::{Claim, Registry};
use crate::schema::{Layout, Type, spelling};

/// Adds an edit in place of an earlier one of that property, however either is spelt.
pub(super) fn add(
    edits: &mut Vec<(String, String)>,
    key: &str,
    mut value: Value,
    registry: &Registry,
) {
    let claim = |key| registry.claim(key, false).map(|Claim { entry, slot, .. }| (entry, slot));
    let meaning = |key| claim(key).ok_or_else(|| spelling::normalize(key));
    let earlier = edits.iter().position(|(other, _)| meaning(other) == meaning(key));
    let schema = claim(key).map(|(entry, _)| &registry.entries[entry as usize].schema);
    let earlier = earlier.map(|position| edits.remove(position).1);

    if let Some((Layout::Value, Type::Struct { fields, .. })) =
        schema.map(|schema| (schema.layout, &schema.ty))
        && let Value::Object(table) = &mut value
        && let Some(Ok(mut kept)) = earlier.map(|json| serde_json::from_str::<Map<_, _>>(&json))
    {
        let set: Vec<_> = table.keys().map(|name| spelling::find(fields, name)).collect();
        kept.retain(|name, _| !set.contains(&spelling::find(fields, name)));
        table.append(&mut kept);
    }
    edits.push((key.to_owned(), value.to_string()));
}

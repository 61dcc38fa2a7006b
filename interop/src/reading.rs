//! What the importers share: typed reading of JSON, and the wording of their warnings.

use glam::Vec3;
use gltf_components::Problem;
use serde::Deserialize;
use serde_json::{Value, json};

/// The data breaks the rules of its own format.
pub(crate) fn invalid(message: impl Into<String>) -> Problem {
    Problem::warning("invalid-import", message)
}

/// The data is sound, and our components cannot express it.
pub(crate) fn not_imported(what: &str, outcome: &str) -> Problem {
    Problem::warning("not-imported", format!("{what} cannot be imported, so {outcome}"))
}

/// Reads `json`, which messages call `what`.
pub(crate) fn parse<'a, T: Deserialize<'a>>(json: &'a Value, what: &str) -> Result<T, Problem> {
    T::deserialize(json).map_err(|error| invalid(format!("{what} cannot be read: {error}")))
}

/// Reads the entry at `index` of the list that `table` has under `list`.
pub(crate) fn entry<'a, T: Deserialize<'a>>(
    table: &'a Value,
    list: &str,
    index: usize,
) -> Result<T, Problem> {
    let what = format!("`{list}[{index}]`");
    let json = table[list].get(index).ok_or_else(|| invalid(format!("there is no {what}")))?;
    parse(json, &what)
}

/// A vector of the file as an artist would type it, with Z up.
pub(crate) fn in_blender_axes(Vec3 { x, y, z }: Vec3) -> Value {
    json!([x, 0.0 - z, y])
}

/// The node's name, or `#3` if it has none.
pub(crate) fn node_name(root: &Value, node: usize) -> String {
    root["nodes"][node]["name"].as_str().map_or_else(|| format!("#{node}"), str::to_owned)
}

/// The indices of a node's children.
pub(crate) fn children(node: &Value) -> impl Iterator<Item = usize> {
    node["children"].as_array().into_iter().flatten().filter_map(index)
}

pub(crate) fn index(json: &Value) -> Option<usize> {
    json.as_u64()?.try_into().ok()
}

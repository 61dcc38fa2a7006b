//! Which objects an override reaches. The Blender add-on's tests run the same table.

use std::collections::BTreeMap;

use gltf_components::{Node, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::support::{document, load, registry};

#[extras_component(key = "reached")]
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Reached;

#[derive(Deserialize)]
struct Table {
    files: BTreeMap<String, Value>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    what: String,
    prefab: String,
    #[serde(default)]
    swaps: BTreeMap<String, Option<String>>,
    #[serde(rename = "override")]
    target: String,
    reaches: Vec<String>,
}

/// A node's path from the roots of the prefab that the level's one object holds.
fn path_in_prefab(node: Node<'_>) -> String {
    let Some(parent) = node.parent() else { return String::new() };
    let name =
        node.name().map_or_else(|| format!("#{}", node.gltf_index().unwrap()), str::to_owned);
    format!("{}/{name}", path_in_prefab(parent))
}

#[test]
fn each_override_reaches_the_objects_that_the_table_lists() {
    let table: Table =
        serde_json::from_str(include_str!("../../data/override-rules.json")).unwrap();
    let mut wrong = Vec::new();
    for case in table.cases {
        let swaps = case.swaps.into_iter().map(|(name, path)| (name, json!({"prefab": path})));
        let mut overrides = Map::from_iter(swaps);
        overrides.insert(case.target, json!({"reached": true}));
        let extras = json!({"prefab": case.prefab, "prefab_overrides": overrides});
        let mut files =
            vec![("level.gltf", document(json!([{"name": "Holder", "extras": extras}])))];
        files.extend(table.files.iter().map(|(name, json)| (name.as_str(), json.clone())));

        let level = load(registry!(Reached), &files);
        let mut reached: Vec<_> =
            level.query::<Reached>().map(|(node, _)| path_in_prefab(node)).collect();
        reached.sort();
        if reached != case.reaches {
            wrong.push(format!("{}: {reached:?}, not {:?}", case.what, case.reaches));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
